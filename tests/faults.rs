//! Files that change or cannot be read, and output that cannot be finished.

use std::fs::File;
use std::io::Write;

use warpdesk::unstable::histogram::{self, Unit};
use warpdesk::unstable::{
    Change, Error, Job, Source, Text, hamming, save, search, shift, triangles,
};

use crate::search::{query, scan};
use crate::support::{Folder, Output, gzip, program, text};

pub const WORKLOADS: [&str; 5] =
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
        assert!(matches!(matches.lines().bytes_of(5..6), Err(Error::Changed(_))));
        let cipher = crate::shift::cipher(shift::Alphabet::Bytes, 1);
        let outcomes = [
            rig.try_run(|engine, job| search::run(engine, &text, &matches.searcher, None, job).map(drop)),
            rig.try_run(|engine, job| histogram::run(engine, &text, Unit::Byte, None, job).map(drop)),
            rig.try_run(|engine, job| shift::run(engine, &text.source, &cipher, false, None, job).map(drop)),
            rig.try_run(|_, job| hamming::read(&text, &hamming::ReadOptions::default(), job).map(drop)),
            rig.try_run(|_, job| triangles::read(&text, &triangles::ReadOptions::default(), job).map(drop)),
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

    #[cfg(unix)]
    fn a_rewrite_that_keeps_length_ends_and_date_is_noticed(rig) {
        use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
        let folder = Folder::new();
        let path = folder.write("log", "old\n".repeat(100_000));
        let (before, first) = (path.metadata().unwrap(), open(&path));
        assert_eq!(scan(rig, &first, &query("new")).selected_count(), 0);
        let file = File::options().write(true).open(&path).unwrap();
        // The file system's clock moves in ticks.
        while file.metadata().unwrap().ctime_nsec() == before.ctime_nsec() {
            file.write_all_at(b"new", 200_000).unwrap();
            file.set_modified(before.modified().unwrap()).unwrap();
        }
        assert_eq!(first.source.origin().unwrap().change(), Some(Change::Rewritten));
        let second = open(&path);
        assert_eq!(scan(rig, &second, &query("new")).selected_count(), 1);

        file.set_permissions(PermissionsExt::from_mode(0o400)).unwrap();
        assert_eq!(second.source.origin().unwrap().change(), None);
        std::fs::rename(&path, folder.path().join("log.1")).unwrap();
        assert_eq!(scan(rig, &second, &query("new")).selected_count(), 1);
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
fn missing_files_folders_and_cut_archives_are_named() {
    let folder = Folder::new();
    folder.write("inner/cut.gz", &gzip("10 11\n".repeat(9999).as_bytes())[..60]);
    for workload in WORKLOADS {
        let run = |path| folder.run(&Vec::from_iter(workload.split(' ').chain([path])));
        run("absent").assert_fails_with("absent: ");
        let about_folder =
            if workload == "hamming" { "inner holds no JPEG" } else { "inner is a folder" };
        run("inner").assert_fails_with(about_folder);
        if !workload.starts_with("shift") {
            run("inner/cut.gz").assert_fails_with("damaged or cut short");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_file_is_named() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    /// With these two, root reads any file.
    const OVERRIDING_CAPABILITIES: [libc::c_ulong; 2] = [1, 2];
    let folder = Folder::new();
    let path = folder.write("locked", "10 11\n");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o000)).unwrap();
    for workload in WORKLOADS {
        let mut command = program();
        // SAFETY: between fork and exec, the closure only makes system calls that take no pointer.
        unsafe {
            command.pre_exec(|| {
                OVERRIDING_CAPABILITIES
                    .iter()
                    .for_each(|&it| _ = libc::prctl(libc::PR_CAPBSET_DROP, it));
                Ok(())
            })
        };
        Output::of(command.args(workload.split(' ')).arg(&path), b"")
            .assert_fails_with("locked: Permission denied");
    }
}

#[test]
fn an_empty_file_is_answered_and_one_of_the_wrong_kind_is_named() {
    let folder = Folder::new();
    folder.write("empty", "");
    for (workload, field) in
        WORKLOADS.into_iter().zip(["lines", "total", "symbols", "pairs", "edges"])
    {
        let output = folder.run(&Vec::from_iter(workload.split(' ').chain(["empty", "--json"])));
        assert_eq!(output.json()["result"][field], 0, "{workload}");
    }
    folder.write("picture", b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR");
    folder.write("sheet", b"PK\x03\x04\x14\0");
    for workload in ["hamming", "triangles"] {
        folder.run(&[workload, "picture"]).assert_fails_with("this is not text");
        folder.run(&[workload, "sheet"]).assert_fails_with("the zip data is damaged");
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
    let mut shift = program();
    // SAFETY: `signal` may be called between fork and exec. Tests that run in the background would
    // pass on an ignored interrupt.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut shift, || {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = shift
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
