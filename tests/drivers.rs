//! Drivers that are old, broken or newer than we are, and contexts that are lost.

use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Output, Rig, program};

/// A CUDA library that the program finds before any real one.
struct Driver(Folder);

impl Driver {
    fn new(code: &str) -> Self {
        let driver = Self(Folder::new());
        driver.compile(code, &["-o", "libcuda.so"]);
        driver
    }

    fn compile(&self, code: &str, flags: &[&str]) {
        let mut compiler = Command::new("cc");
        compiler.current_dir(self.0.path()).args(["-shared", "-fPIC", "-xc", "-", "-xnone"]);
        let output = Output::of(compiler.args(flags), code.as_bytes());
        assert_eq!(output.status, 0, "{}", output.stderr);
    }

    fn run(&self, command: &str) -> Output {
        let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = format!("{}:{others}", self.0.path().display());
        let mut program = program();
        program.current_dir(self.0.path()).env("LD_LIBRARY_PATH", folders);
        Output::of(program.args(command.split(' ')), &[b'a'; 9999])
    }

    /// Jobs in one process that `auto` gives to the GPU, and whether each was finished there.
    fn run_jobs(&self) -> (Value, Vec<bool>) {
        self.0.write("text", "я\n".repeat(12_000_000));
        let summary = self.run("histogram --by=char --threads=1 --repeat=4 --json text").json();
        let has_kernels = |run: &Value| run["kernels"] != Value::Array(Vec::new());
        let on_gpu = summary["runs"].as_array().unwrap().iter().map(has_kernels).collect();
        (summary, on_gpu)
    }
}

fn version(version: u32) -> String {
    format!("int cuDriverGetVersion(int *out) {{ *out = {version}; return 0; }}")
}

fn failing_with(code: u32) -> String {
    format!("{} int cuInit() {{ return {code}; }}", version(13_000))
}

#[test]
#[ignore = "needs a C compiler"]
fn an_unusable_driver_is_named_with_the_way_out() {
    let old_card = "int cuInit() { return 0; } int cuDeviceGetCount(int *out) { *out = 1; return 0; }
        int cuDeviceGet(int *out) { *out = 0; return 0; } int cuDeviceGetAttribute(int *out) { *out = 6; return 0; }
        int cuDeviceTotalMem_v2(long *out) { *out = 1; return 0; } int cuDeviceGetName(char *out) { *out = 0; return 0; }";
    let naming = r#"int cuGetErrorName(int code, char **name) { *name = "CUDA_ERROR_CONTAINED"; return 0; }"#;
    let drivers = [
        (version(11_040), "for CUDA 11.4"),
        (failing_with(34), "stub"),
        ("int unrelated;".to_owned(), "stub"),
        (version(12_000) + old_card, "compute capability is 6.6"),
        (
            failing_with(226) + naming,
            "226 (CUDA_ERROR_CONTAINED): the card had a hardware fault; restart",
        ),
        (failing_with(721), "721: a kernel failed; start Warpdesk again"),
        (
            failing_with(803),
            "803: the driver has been updated but not loaded; restart the computer",
        ),
        (failing_with(54_321), "54321: try again, and if it recurs update the NVIDIA driver"),
    ];
    for (code, reason) in drivers {
        let driver = Driver::new(&code);
        let devices = driver.run("devices");
        assert!(devices.text().contains(reason) && devices.stderr.is_empty(), "{devices:?}");
        driver.run("histogram --device=gpu").assert_fails_with(reason);
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn with_the_device_set_to_cpu_the_driver_is_not_even_loaded() {
    let driver =
        Driver::new("void _exit(int); __attribute__((constructor)) void end() { _exit(9); }");
    let status = |device| driver.run(&format!("histogram --repeat=99 --device={device}")).status;
    assert_eq!(["cpu", "gpu"].map(status), [0, 9]);
}

const MOCK_DRIVER: &str = include_str!("support/mock_driver.c");

#[test]
#[ignore = "needs a C compiler"]
fn after_a_lost_context_the_next_job_makes_a_new_one() {
    let (summary, on_gpu) = Driver::new(MOCK_DRIVER).run_jobs();
    assert_eq!(on_gpu, [false, true, true, true]);
    let note = summary["notes"][0].as_str().unwrap();
    assert!(note.starts_with("ran on the CPU") && note.contains("as after a suspend"), "{note}");
}

#[test]
#[ignore = "needs a C compiler"]
fn if_no_new_context_can_be_made_the_cpu_answers_with_a_note() {
    let driver = Driver::new(&format!("#define CANNOT_RESTART\n{MOCK_DRIVER}"));
    let (summary, on_gpu) = driver.run_jobs();
    assert_eq!(on_gpu, [false; 4]);
    assert!(summary["notes"][1].to_string().contains("did not start again"), "{summary}");
    assert_eq!(
        summary["result"],
        driver.run("histogram --by=char --device=cpu --json text").json()["result"]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_a_new_context_gives_the_right_answer() {
    // The real driver, but that waiting fails until a new context has been made.
    let failing_wait = r#"
        #include <dlfcn.h>
        #define REAL(name) ((int (*)(void *, long, long))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))
        static int is_lost = 1;
        int cuStreamSynchronize(void *stream) {
            int status = REAL("cuStreamSynchronize")(stream, 0, 0);
            return is_lost ? 999 : status;
        }
        int cuCtxCreate_v2(void *context, int flags, int device) {
            is_lost = 0;
            return REAL("cuCtxCreate_v2")(context, flags, device);
        }"#;
    let _rig = Rig::new(warpdesk::unstable::Device::Gpu, None);
    let driver = Driver(Folder::new());
    // Only there to give the real library's name to the linker.
    driver.compile("", &["-Wl,-soname,libcuda.so.1", "-o", "named"]);
    driver.compile(failing_wait, &["-Wl,--no-as-needed", "./named", "-ldl", "-o", "libcuda.so"]);
    let (summary, on_gpu) = driver.run_jobs();
    assert_eq!(on_gpu, [false, true, true, true]);
    assert_eq!(
        summary["result"],
        driver.run("histogram --by=char --device=cpu --json text").json()["result"]
    );
}
