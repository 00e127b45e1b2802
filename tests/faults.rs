//! Files that change, devices that fail, and output that cannot be finished.

use std::fs::File;
use std::io::Write;

use warpdesk::unstable::histogram::{self, Unit};
use warpdesk::unstable::{
    Change, Device, Error, Job, Source, Text, hamming, save, search, shift, triangles,
};

use crate::search::{query, scan};
use crate::support::{Folder, Output, Rig, gzip, program, text};

const WORKLOADS: [&str; 5] =
    ["grep a", "histogram --by=char", "shift --key=1", "hamming", "triangles"];

fn open(path: &std::path::Path) -> Text {
    Text::open(path, &Job::default()).unwrap()
}

on_both_devices! {
    fn a_truncated_file_fails_every_workload_with_a_message(rig) {
        let folder = Folder::new();
        let path = folder.write("log", "10 11\n".repeat(200_000));
        let text = open(&path);
        let matches = scan(rig, &text, &query("1"));
        File::create(&path).unwrap();
        // Reading the mapping, as the window does for every frame, must not raise SIGBUS.
        assert_eq!(text.bytes()[1 << 20], 0);
        assert!(matches.selected(150_000..150_010).len() <= 10);
        let cipher = crate::shift::cipher(shift::Alphabet::Bytes, 1);
        let outcomes = [
            rig.try_run(|engine, job| search::run(engine, &text, &matches.searcher, None, job).map(drop)),
            rig.try_run(|engine, job| histogram::run(engine, &text, Unit::Byte, None, job).map(drop)),
            rig.try_run(|engine, job| shift::run(engine, &text.source, &cipher, false, None, job).map(drop)),
            rig.try_run(|_, job| hamming::read(&text, &hamming::ReadOptions::default(), job).map(drop)),
            rig.try_run(|_, job| triangles::read(&text, triangles::ReadOptions::default(), job).map(drop)),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Changed(_)))), "{outcomes:?}");
    }

    fn each_version_of_a_file_gets_its_own_answer(rig) {
        let folder = Folder::new();
        let path = folder.write("log", "old\n".repeat(100_000));
        let (first, count) = (open(&path), |text: &Text| scan(rig, text, &query("old")).selected_count());
        let change = |text: &Text| text.source.origin().unwrap().change();
        assert_eq!((count(&first), change(&first)), (100_000, None));

        File::options().append(true).open(&path).unwrap().write_all(b"old\n").unwrap();
        let grown = open(&path);
        assert_eq!((count(&first), change(&first), count(&grown)), (100_000, Some(Change::Grew), 100_001));

        std::fs::rename(folder.write("next", "new\n".repeat(100_001)), &path).unwrap();
        let replaced = open(&path);
        assert_eq!((change(&grown), count(&replaced)), (Some(Change::Replaced), 0));

        folder.write("log", "old\n".repeat(200_000));
        let stale = rig.try_run(|engine, job| histogram::run(engine, &replaced, Unit::Byte, None, job));
        assert!(matches!(stale, Err(Error::Changed(_))) && change(&replaced) == Some(Change::Rewritten));
        std::fs::remove_file(&path).unwrap();
        assert_eq!(change(&replaced), Some(Change::Deleted));
    }

    fn too_little_gpu_memory_changes_no_answer(rig) {
        let ring: String = (0..300_000u64).map(|a| format!("{a} {}\n{a} {}\n", (a + 1) % 300_000, (a + 2) % 300_000)).collect();
        let numbers: String = (0..1 << 17).map(|number| format!("{number}\n")).collect();
        let counts = rig.with_gpu_memory(1 << 20).try_run(|engine, job| {
            let edges = triangles::read(&text(&ring), triangles::ReadOptions::default(), job)?;
            let codes = hamming::read(&text(&numbers), &hamming::ReadOptions::default(), job)?;
            let pairs = hamming::run(engine, &codes, None, crate::hamming::within(1), job)?;
            let counts = (triangles::run(engine, &edges, false, job)?.triangles, pairs.count());
            Ok((counts, job.report().notes.iter().any(|note| note.contains("not enough GPU memory"))))
        });
        assert_eq!(counts.unwrap(), ((300_000, 17 << 16), rig.engine.device() == Device::Gpu));
    }

    fn a_cancelled_or_panicking_job_leaves_the_engine_working(rig) {
        let input = text("a\n".repeat(3_000_000));
        let cancelled = rig.try_run(|engine, job| {
            job.cancel();
            histogram::run(engine, &input, Unit::Byte, None, job)
        });
        assert!(matches!(cancelled, Err(Error::Cancelled)));
        let panicked = rig.try_run::<()>(|engine, job| engine.run(job, Default::default, |_| panic!("on purpose"), || panic!("on purpose")));
        assert_eq!(panicked.unwrap_err().to_string(), "internal error: on purpose");
        assert_eq!(scan(rig, &input, &query("a")).selected_count(), 3_000_000);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_that_fails_auto_goes_on_with_the_cpu() {
    let rig = Rig::new(Device::Gpu, None);
    let attempt = || {
        rig.try_run(|engine, job| {
            let value = engine.run(
                job,
                Default::default,
                |_| Err(Error::Gpu("a launch failed".to_owned())),
                || Ok(7),
            )?;
            Ok((value, job.report().gpu, job.report().notes))
        })
    };
    assert!(attempt().is_err());
    rig.engine.set_device(Device::Auto);
    assert_eq!(
        attempt().unwrap(),
        (7, None, vec!["ran on the CPU, since a launch failed".to_owned()])
    );
}

#[test]
fn without_a_gpu_asking_for_one_fails_and_devices_says_why() {
    let run = |command: &str| {
        Output::of(program().env("CUDA_VISIBLE_DEVICES", "").args(command.split(' ')), b"")
    };
    WORKLOADS.iter().for_each(|workload| {
        run(&format!("{workload} --device=gpu")).assert_fails_with("no GPU can be used: ")
    });
    assert!(run("devices").text().contains("No GPU can be used: "));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a C compiler"]
fn an_unusable_driver_is_named() {
    let version =
        |version| format!("int cuDriverGetVersion(int *out) {{ *out = {version}; return 0; }}");
    let old_card = "int cuInit() { return 0; } int cuDeviceGetCount(int *out) { *out = 1; return 0; }
        int cuDeviceGet(int *out) { *out = 0; return 0; } int cuDeviceGetAttribute(int *out) { *out = 6; return 0; }
        int cuDeviceTotalMem_v2(long *out) { *out = 1; return 0; } int cuDeviceGetName(char *out) { *out = 0; return 0; }";
    let drivers = [
        (version(11_040), "for CUDA 11.4"),
        (version(12_000) + "int cuInit() { return 34; }", "stub"),
        ("int unrelated;".to_owned(), "stub"),
        (version(12_000) + old_card, "compute capability is 6.6"),
    ];
    for (code, reason) in drivers {
        let folder = Folder::new();
        let compile = ["-shared", "-fPIC", "-xc", "-", "-o", "libcuda.so"];
        Output::of(
            std::process::Command::new("cc").current_dir(folder.path()).args(compile),
            code.as_bytes(),
        )
        .text();
        let run = |command: &str| {
            Output::of(
                program().env("LD_LIBRARY_PATH", folder.path()).args(command.split(' ')),
                &[b'a'; 9999],
            )
        };
        assert!(run("devices").text().contains(reason), "{reason}: {:?}", run("devices"));
        run("histogram --device=gpu").assert_fails_with(reason);
        assert!(!run("devices").stderr.contains("panicked"));
    }
}

#[test]
fn missing_files_folders_and_cut_archives_are_named() {
    let folder = Folder::new();
    folder.write("inner/cut.gz", &gzip("10 11\n".repeat(9999).as_bytes())[..60]);
    for workload in WORKLOADS {
        let run = |path| folder.run(&Vec::from_iter(workload.split(' ').chain([path])));
        run("absent").assert_fails_with("absent: ");
        run("inner").assert_fails_with("inner is a folder");
        if !workload.starts_with("shift") {
            run("inner/cut.gz").assert_fails_with("damaged or cut short");
        }
    }
}

#[test]
fn a_failed_save_keeps_the_old_file_and_leaves_no_other() {
    let folder = Folder::new();
    let path = folder.write("result", "old");
    let failed =
        save(&path, |out| out.write_all(&[0; 1 << 20]).map_or(Ok(()), |()| Err(Error::Cancelled)));
    assert!(matches!(failed, Err(Error::Cancelled)));
    assert_eq!(
        (folder.names(), folder.read("result")),
        (vec!["result".to_owned()], b"old".to_vec())
    );
}

#[test]
fn the_input_can_be_its_own_output() {
    let folder = Folder::new();
    folder.write("text", "abc\n".repeat(3_000_000));
    folder.run(&["shift", "--key=1", "text", "-o", "text"]).text();
    assert!(folder.read("text") == "bcd\n".repeat(3_000_000).as_bytes());
    assert_eq!(
        Source::open(&folder.path().join("text"), &Job::default()).unwrap().len(),
        12_000_000
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_the_old_output_survives() {
    let folder = Folder::new();
    folder.write("text", "abc\n".repeat(100_000));
    folder.write("result", "old");
    folder
        .run(&["shift", "--key=1", "text", "-o", "/dev/full"])
        .assert_fails_with("/dev/full: No space left");
    // A limit on file size fails a write part-way, as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" shift --key=1 text -o result";
    let mut limited = std::process::Command::new("sh");
    Output::of(
        limited.current_dir(folder.path()).args(["-c", script]).arg(program().get_program()),
        b"",
    )
    .assert_fails_with("result: File too large");
    assert_eq!((folder.names().len(), folder.read("result")), (2, b"old".to_vec()));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_half_written_file() {
    let folder = Folder::new();
    folder.write("result", "old");
    let mut child = program()
        .current_dir(folder.path())
        .args(["shift", "--key=1", "-o", "result"])
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // More than a pipe holds, so the program is under way when this returns.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&[b'a'; 1 << 20]).unwrap();
    assert_eq!(folder.names().len(), 2);
    // SAFETY: signals our own child, which has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(
        (folder.names(), folder.read("result")),
        (vec!["result".to_owned()], b"old".to_vec())
    );
}
