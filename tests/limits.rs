//! Inputs past a limit, or made to be slow, in a process whose memory and CPU time are capped.

use std::io::Write;
use std::process::Command;

use crate::code_files::npy;
use crate::support::{Folder, Output, program};

/// Far more than any case needs, and far less than it would need without its limit.
const CAPS: &str = "ulimit -d 800000; ulimit -t 60";

/// For work that goes up to a limit of about 1 GiB.
const WIDE_CAPS: &str = "ulimit -d 1900000; ulimit -t 300";

fn run_capped(folder: &Folder, command: &str) -> Output {
    run_within(CAPS, folder, command)
}

fn run_within(caps: &str, folder: &Folder, command: &str) -> Output {
    let script = format!("{caps}; exec \"$0\" {command} --device=cpu --threads=2");
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path()).args(["-c", &script]).arg(program().get_program());
    Output::of(&mut shell, b"")
}

/// A zstd frame of 128 GiB of one letter, in 4 MiB, whose window is 2^`window_log` bytes.
fn zstd_bomb(window_log: u8) -> Vec<u8> {
    let header = [0x28, 0xB5, 0x2F, 0xFD, 0, (window_log - 10) << 3];
    let run_of_128_kibibytes = [0x02, 0x00, 0x10, b'a'];
    [&header[..], &run_of_128_kibibytes.repeat(1 << 20)].concat()
}

#[test]
fn archives_that_expand_too_far_are_refused() {
    let folder = Folder::new();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&[b'a'; 8 << 20]).unwrap();
    folder.write("gzip", encoder.finish().unwrap().repeat(2000));
    folder.write("zstd", zstd_bomb(20));
    folder.write("window", zstd_bomb(40));
    for command in ["hamming gzip", "triangles zstd", "grep b zstd"] {
        run_capped(&folder, command).assert_fails_with("expands to more than 500 times its size");
    }
    run_capped(&folder, "histogram --by=char window").assert_fails_with("too much memory");
}

#[test]
fn zstd_frames_with_long_windows_are_read() {
    let frame = [0x28, 0xB5, 0x2F, 0xFD, 0, (31 - 10) << 3, 2 << 3 | 1, 0, 0, b'a', b'\n'];
    let folder = Folder::new();
    folder.write("long", frame.repeat(2));
    assert_eq!(folder.run(&["grep", "-c", "a", "long"]).text(), "2\n");
    run_capped(&folder, "grep -c a long").assert_fails_with("out of memory");
}

#[test]
fn stated_limits_are_refused() {
    let folder = Folder::new();
    folder.write("short", "0\n1\n");
    folder.write("patterns", "abcdefg\n".repeat(3 << 20));
    folder.write("wide", "01".repeat(40_000));
    let header = npy("|u1", "False", "(1073741825,)", &[]);
    let sparse = std::fs::File::options().write(true).open(folder.write("many", &header)).unwrap();
    sparse.set_len(header.len() as u64 + (1 << 30) + 1).unwrap();
    for (command, refusal) in [
        ("hamming many", "more than 1,073,741,824 codes"),
        ("grep -f patterns short", "longer than 16.0 MiB"),
        ("grep '((a{1000}){1000}){1000}' short", "too large"),
        (r"grep '\w{100000}' short", "too large"),
        (&format!("shift --crack --crib {} short", "a".repeat(1025)), "at most 1024 bytes"),
        ("shift --key=1 --random=1073741825", "at most 1,073,741,824"),
        ("hamming wide", "the limit is 65,536"),
        ("hamming --bits=4000000000 short", "the limit is 65,536"),
        ("hamming --within=4000000000 short", "at most 65536"),
    ] {
        run_capped(&folder, command).assert_fails_with(refusal);
    }
}

#[test]
fn the_longest_timelines_fit_and_longer_ones_are_refused() {
    let folder = Folder::new();
    let timeline = |last: &str, flags: &str| {
        folder.write("log", format!("2020-01-01T00:00:00.000Z a\n2020-01-01T{last}Z b\n"));
        run_capped(&folder, &format!("grep '' log --timeline 1ms {flags}"))
    };
    assert_eq!(timeline("02:46:39.999", ">rows").text(), "");
    assert!(folder.read("rows").ends_with(b"2020-01-01T02:46:39.999Z,1\n"));
    timeline("02:46:40.000", "").assert_fails_with("the most is 10,000,000");
    assert!(timeline("00:16:39.999", "--json").text().contains("2020-01-01T00:16:39.999Z"));
    timeline("00:16:40.000", "--json").assert_fails_with("the most in JSON is 1,000,000");
}

#[test]
fn millions_of_distinct_values_take_the_stated_memory() {
    let folder = Folder::new();
    folder.write("log", String::from_iter((1..=2_000_000).map(|id| format!("id={id}\n"))));
    let stats = run_within("ulimit -d 300000", &folder, "grep '' log --stats id");
    assert!(stats.text().contains("\n2000000,1,2000000,2000001000000,1000000.5,1000000,"));
}

#[test]
#[ignore = "needs a minute and 1 GiB"]
fn directional_groups_hold_no_links_and_refuse_too_many_to_follow() {
    let (folder, command) = (Folder::new(), "hamming --within=16 --groups --directional -c");
    let codes = |len: usize| String::from_iter((0..len).map(|code| format!("{code:016b}\n")));
    folder.write("alike", codes(16_400));
    assert_eq!(run_capped(&folder, &format!("{command} alike")).text(), "1\n");
    folder.write("unlike", codes(32_800) + &codes(16_400));
    run_within(WIDE_CAPS, &folder, &format!("{command} unlike"))
        .assert_fails_with("more than 268,435,456 pairs of a common and a rare code");
}

#[test]
#[ignore = "needs a minute and 1 GiB"]
fn the_largest_sheet_is_listed_when_all_its_samples_collide() {
    let folder = Folder::new();
    let samples = String::from_iter((0..10_000).map(|sample| format!("s{sample},ACGT\n")));
    folder.write("sheet", format!("Sample_ID,index\n{samples}"));
    let listing = run_within(WIDE_CAPS, &folder, "hamming --within=0 --json -o /dev/null sheet");
    assert!(listing.text().contains("49995000"));
}

#[test]
fn the_end_of_a_cut_archive_is_not_sought_again_from_every_member() {
    let folder = Folder::new();
    let mut header = tar::Header::new_ustar();
    header.set_path("member").unwrap();
    header.set_size(1);
    header.set_cksum();
    let members = [&header.as_bytes()[..], &[b'x'; 512]].concat().repeat(30_000);
    folder.write("cut", &members[..members.len() - 100]);
    let listed = run_capped(&folder, "histogram --regions cut");
    assert_eq!(listed.text().lines().filter(|region| region.ends_with(",tar")).count(), 30_000);
}

#[test]
fn no_header_is_believed_beyond_what_the_file_holds() {
    let folder = Folder::new();
    let matrix = |rest: &str| format!("%%MatrixMarket matrix {rest}\n");
    folder.write("entries", matrix("coordinate pattern general\n9 9 3999999999\n1 2"));
    folder.write("dense", matrix("array real general\n4000000000 4000000000\n1"));
    folder.write("rows", npy("<u8", "False", "(1000000000, 4)", &[0; 32]));
    for command in ["triangles entries", "triangles dense"] {
        run_capped(&folder, command).assert_fails_with("the file is cut short");
    }
    run_capped(&folder, "hamming rows").assert_fails_with("but 32 bytes follow");
    let far_apart = "4000000000 4000000000 3\n1 2\n2 4000000000\n4000000000 1";
    folder.write("sparse", matrix(&format!("coordinate pattern general\n{far_apart}")));
    assert_eq!(run_capped(&folder, "triangles -c sparse").text(), "1\n");
}

#[test]
fn patterns_that_make_other_engines_explode_stay_linear() {
    let (folder, random) = (Folder::new(), &mut fastrand::Rng::with_seed(1));
    folder.write("one", "a".repeat(8 << 20));
    let run = |_| (0..30).map(|_| random.choice(['a', 'b']).unwrap()).collect::<String>() + "c";
    folder.write("two", (0..1 << 15).map(run).collect::<String>());
    assert_eq!(run_capped(&folder, "grep -c '(a*)*b' one").text(), "0\n");
    assert_eq!(run_capped(&folder, "grep -c '[ab]*a[ab]{30}' two").text(), "0\n");
}
