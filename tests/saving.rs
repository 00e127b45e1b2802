//! Saving never loses what was there.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::support::{Folder, Output, program};

/// Runs `script` in the folder, with the program as `$0`.
fn shell(folder: &Folder, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path()).args(["-c", script]).arg(program().get_program());
    shell
}

#[test]
fn a_descriptor_is_written_to_where_it_stands() {
    let folder = Folder::new();
    folder.write("kept", "old\n");
    let script =
        r#""$0" shift -k 1 -o /dev/stdout >> kept; echo b | "$0" shift -k 1 -o /dev/fd/5 5>> kept"#;
    Output::of(&mut shell(&folder, script), b"a\n").text();
    assert_eq!(folder.read("kept"), b"old\nb\nc\n");
}

#[test]
fn a_hang_up_that_is_ignored_stays_ignored() {
    let folder = Folder::new();
    let mut nohup = shell(&folder, r#"trap '' HUP; exec "$0" shift -k 1 -o out"#);
    let mut child = nohup.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so that the program is at work when the signal comes.
    input.write_all(&[b'a'; 1 << 20]).unwrap();
    assert!(
        Command::new("kill").args(["-HUP", &child.id().to_string()]).status().unwrap().success()
    );
    input.write_all(&[b'a'; 1 << 20]).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
    assert!(folder.read("out") == [b'b'; 2 << 20]);
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = Folder::new();
    fs::set_permissions(folder.write("kept", "abc"), Permissions::from_mode(0o444)).unwrap();
    folder.run(&["shift", "-k1", "kept", "-o", "kept"]).assert_fails_with("read-only");
    assert_eq!((folder.read("kept"), folder.names().len()), (b"abc".to_vec(), 1));
}

#[test]
fn a_replaced_file_keeps_its_owner_its_permissions_and_its_link() {
    let folder = Folder::new();
    let path = folder.write("real", "abc");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    symlink("real", folder.path().join("link")).unwrap();
    if path.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&path, Some(1234), Some(5678)).unwrap();
    }
    let rights = || path.metadata().map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    let before = rights();
    folder.run(&["shift", "-k1", "link", "-o", "link"]).text();
    assert_eq!((folder.read("real"), rights()), (b"bcd".to_vec(), before));
    assert!(folder.path().join("link").is_symlink());
}

#[test]
fn more_random_values_than_memory_holds_get_a_message() {
    let script = r#"ulimit -d 800000; exec "$0" shift -k1 --device=cpu --threads=2 --random=1073741824 --json"#;
    Output::of(&mut shell(&Folder::new(), script), b"").assert_fails_with("memory");
}
