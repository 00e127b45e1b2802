//! Searches whose answer is not what their user will have meant.

use crate::support::{Folder, Output, program, run_with_input};

fn warnings(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let summary = run_with_input(&[&["grep", "--json"], arguments].concat(), input).json();
    let each = summary["warnings"].as_array().unwrap().iter();
    Vec::from_iter(each.map(|warning| warning.as_str().unwrap())).join("\n")
}

#[test]
fn a_pattern_in_another_dialect_gets_its_spelling() {
    for (pattern, spelling) in [
        (r"a\|b", "backslash: a|b"),
        (r"\(ab\)\{2\}", "backslash: (ab){2}"),
        ("[:digit:]", "[[:digit:]]"),
        (r"a\nb", "one line at a time"),
    ] {
        let output = run_with_input(&["grep", pattern], "a\nb 1\n");
        assert_eq!((output.status, output.text()), (1, ""), "{pattern}");
        assert!(output.stderr.contains("warning: "), "{output:?}");
        assert!(warnings(&[pattern], "a\nb 1\n").contains(spelling), "{output:?}");
    }
}

#[test]
fn a_pattern_that_is_meant_as_written_gets_no_warning() {
    for arguments in [
        &[r"a\|b"][..],
        &["-v", r"a\|b"],
        &["-F", r"x\|y"],
        &[r"f\(\)"],
        &[r"c\+\+"],
        &["[[:digit:]]"],
    ] {
        assert_eq!(warnings(arguments, "a|b\n"), "", "{arguments:?}");
    }
}

#[test]
fn text_that_cannot_match_as_it_is_stored_is_named() {
    let units = || "one error\r\ntwo\r\n".encode_utf16();
    for (input, cause) in [
        (Vec::from_iter(units().flat_map(u16::to_le_bytes)), "--encoding utf-16le"),
        (Vec::from_iter(units().flat_map(u16::to_be_bytes)), "--encoding utf-16be"),
        (b"one error\rtwo\r".to_vec(), "CR alone"),
        (b"7z\xBC\xAF\x27\x1C\0\x04".to_vec(), "7z archive"),
    ] {
        assert!(warnings(&["^two"], &input).contains(cause), "{cause}");
    }
    let little_endian = Vec::from_iter(units().flat_map(u16::to_le_bytes));
    assert_eq!(warnings(&["--encoding=utf-16le", "none"], little_endian), "");
    assert_eq!(warnings(&["none"], "10%\r50%\r100%\n"), "");
}

#[test]
fn the_output_is_not_searched() {
    let folder = Folder::new();
    let append = |arguments: &[&str], name: &str| {
        let path = folder.path().join(name);
        let out = std::fs::File::options().append(true).create(true).open(path).unwrap();
        let output = program().current_dir(folder.path()).args(arguments).stdout(out).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    folder.write("a", "x\n".repeat(100_000));
    assert!(append(&["grep", "x", "a"], "a").contains("a was not searched"));
    assert!(append(&["grep", "-rh", "x", "."], "out").contains("out was not searched"));
    assert_eq!([folder.read("a").len(), folder.read("out").len()], [200_000; 2]);
}

#[test]
fn a_missing_file_of_any_name_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("b.log", "x\n");
    let output = folder.run(&["grep", "x", "output", "b.log"]);
    output.assert_fails_with("output");
    assert_eq!(output.stdout, b"b.log:x\n");
}

#[test]
fn a_file_cut_while_it_is_printed_gives_no_byte_that_it_never_held() {
    use std::io::Read;
    use std::process::Stdio;
    let folder = Folder::new();
    let path = folder.write("log", format!("x{}\n", "-".repeat(100_000)).repeat(200));
    let mut grep = program();
    grep.args(["grep", "x"]).arg(&path).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = grep.spawn().unwrap();
    // The full pipe holds the printer still, in the middle of the file.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    std::fs::write(&path, "").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(!output.stdout.contains(&0));
    let stderr = String::from_utf8(output.stderr).unwrap();
    Output { status: output.status.code().unwrap(), stdout: Vec::new(), stderr }
        .assert_fails_with("while it was");
}
