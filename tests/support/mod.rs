//! What the tests share: devices, inputs, the program itself, and slow references.

pub mod packing;
pub mod pictures;
pub mod random_text;
pub mod reference;
pub mod window;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use packing::{gzip, zstd};
use parking_lot::{RwLock, RwLockReadGuard};
pub use random_text::seeds;
use warpdesk::unstable::{Device, Engine, EngineOptions, Job, Profile, Result, Source, Text};

/// Makes a CPU test and a GPU test of each function. The GPU test fails where there is no GPU.
macro_rules! on_both_devices {
    ($($(#[$attribute:meta])* fn $name:ident($rig:ident) $body:block)*) => {$(
        mod $name {
            use super::*;
            use warpdesk::unstable::Device;

            fn body($rig: &crate::support::Rig) $body

            #[test]
            $(#[$attribute])*
            fn cpu() {
                body(&crate::support::Rig::new(Device::Cpu, None));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() {
                body(&crate::support::Rig::new(Device::Gpu, None));
            }
        }
    )*};
}

pub struct Rig {
    pub engine: Engine,
    _share: Option<RwLockReadGuard<'static, ()>>,
}

/// Tests share the GPU, except the one that takes all its memory.
pub static GPU: RwLock<()> = RwLock::new(());

impl Rig {
    pub fn new(device: Device, gpu_memory: Option<usize>) -> Self {
        Self::with_options(EngineOptions { device, gpu_memory, ..EngineOptions::default() }, None)
    }

    /// A GPU that has no more than `profile`.
    pub fn acting_as(profile: Profile) -> Self {
        Self::with_options(
            EngineOptions { device: Device::Gpu, ..Default::default() },
            Some(profile),
        )
    }

    fn with_options(options: EngineOptions, profile: Option<Profile>) -> Self {
        let device = options.device;
        let _share = (device == Device::Gpu).then(|| GPU.read_recursive());
        let engine = Engine::with_profile(options, profile).unwrap();
        if device == Device::Gpu {
            engine.required_gpu(&Job::default()).unwrap();
        }
        Self { engine, _share }
    }

    pub fn with_gpu_memory(&self, bytes: usize) -> Self {
        Self::new(self.engine.device(), Some(bytes))
    }

    pub fn try_run<T: Send>(
        &self,
        work: impl FnOnce(&Engine, &Job) -> Result<T> + Send,
    ) -> Result<T> {
        let engine = &self.engine;
        engine.install(|| work(engine, &Job::default()))
    }

    /// Also checks that the work did not fall back to the CPU.
    pub fn run<T: Send>(&self, work: impl FnOnce(&Engine, &Job) -> Result<T> + Send) -> T {
        let (engine, job) = (&self.engine, Job::default());
        let value = engine.install(|| work(engine, &job)).unwrap();
        let notes = job.report().notes;
        assert!(!notes.iter().any(|note| note.starts_with("ran on the CPU")), "{notes:?}");
        value
    }

    pub fn is_gpu(&self) -> bool {
        self.engine.device() == Device::Gpu
    }

    pub fn device_flag(&self) -> &'static str {
        if self.is_gpu() { "--device=gpu" } else { "--device=cpu" }
    }
}

pub fn text(bytes: impl AsRef<[u8]>) -> Text {
    Text::decode(&Source::from_bytes("input", bytes.as_ref().to_vec()), None, &Job::default())
        .unwrap()
}

/// `a / b` as two lines.
pub fn lines(slashed: &str) -> String {
    slashed.replace(" / ", "\n") + "\n"
}

pub fn utf16(text: &str) -> Vec<u8> {
    "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// A clean text as people and their programs also save it.
pub fn as_people_save(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("byte order mark", format!("\u{FEFF}{clean}").into()),
        ("UTF-16", utf16(&clean.replace('\n', "\r\n"))),
        ("no final newline", clean.trim_end().into()),
        ("blank lines", format!("\n{}", clean.replace('\n', "\n\n")).into()),
        ("trailing spaces", clean.replace('\n', " \t \n").into()),
        ("gzip", gzip(clean.as_bytes())),
        ("zstd", zstd(clean.as_bytes())),
    ]
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path().join(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = std::fs::read_dir(self.path()).unwrap().map(name).collect();
        names.sort();
        names
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(program().current_dir(self.path()).args(arguments), b"")
    }
}

/// `WARPDESK_PROGRAM` names the program when the tests have been copied to another machine.
pub fn program() -> Command {
    Command::new(
        std::env::var_os("WARPDESK_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_warpdesk").into()),
    )
}

pub fn run_with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    Output::of(program().args(arguments), input.as_ref())
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self {
            status: output.status.code().expect("ended by a signal"),
            stdout: output.stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        assert!(self.status < 2, "{}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn assert_fails_with(&self, words: &str) {
        assert!(self.status == 2 && self.stderr.contains(words), "expected {words:?} in {self:?}");
    }
}
