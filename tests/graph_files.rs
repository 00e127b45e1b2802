//! Reading graphs from files as people have them.

use warpdesk::unstable::triangles::{self, ReadOptions};
use warpdesk::unstable::{Device, Result};

use crate::support::{Rig, as_people_save, gzip, lines, text};

const PATTERN: &str = "%%MatrixMarket matrix coordinate pattern general";
const REAL: &str = "%%MatrixMarket matrix coordinate real general";

/// Edges and triangles, and all that was said about the file.
fn read_with(input: impl AsRef<[u8]>, options: ReadOptions) -> Result<((u64, u64), String)> {
    let text = text(input);
    Rig::new(Device::Cpu, None).try_run(|engine, job| {
        let edges = triangles::read(&text, &options, job)?;
        let counts = triangles::run(engine, &edges, false, job)?;
        Ok((
            (counts.edges, counts.triangles),
            format!("{} {:?}", edges.description, job.report().notes),
        ))
    })
}

#[track_caller]
fn assert_is_one_triangle(input: &str, said: &str) {
    for (form, saved) in
        as_people_save(&lines(input)).into_iter().chain([("clean", lines(input).into())])
    {
        let (counts, notes) = read_with(saved, ReadOptions::default())
            .unwrap_or_else(|error| panic!("{input:?}, {form}: {error}"));
        assert!(counts == (3, 1) && notes.contains(said), "{input:?}, {form}: {counts:?}, {notes}");
    }
}

#[track_caller]
fn assert_refuses(input: &str, words: &str) {
    let message = read_with(lines(input), ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains(words), "expected {words:?} in {message:?}");
}

#[test]
fn matrix_market_is_read_in_every_form() {
    assert_is_one_triangle(
        &format!("{PATTERN} / % note / 3 3 3 / 1 2 / % more / 2 3 / 3 1"),
        "3 entries",
    );
    assert_is_one_triangle(
        "%%matrixmarket MATRIX Coordinate Complex Hermitian / 3 3 3 / 2 1 1 0 / 3 1 0 1.5D0 / 3 2 -1e3 2",
        "complex hermitian",
    );
    assert_is_one_triangle(&format!("{} / 3 3 3 / 1 2 / 2 3 / 3 1", &PATTERN[1..]), "one %");
    assert_is_one_triangle(&format!("{PATTERN} / 2 1 / 3 1 / 3 2"), "no size line");
    assert_is_one_triangle(
        &format!("{PATTERN} / 9000000000 9000000000 3 / 1 8999999999 / 8999999999 5 / 5 1"),
        "",
    );
    assert_is_one_triangle(
        "%%MatrixMarket matrix array real general / 3 3 / 0 / 1 / 0 / 0 / 0 / 1 / 2.5 / 0 / 0",
        "3 x 3",
    );
    assert_is_one_triangle(
        "%%MatrixMarket matrix array integer skew-symmetric / 4 4 / 1 / 1 / 0 / 1 / 0 / 0",
        "",
    );
    assert_is_one_triangle(
        "%%MatrixMarket matrix array complex hermitian / 3 3 / 0 0 / 0 1 / 1 0 / 0 0 / 1 1 / 0 0",
        "",
    );
}

#[test]
fn edge_lists_are_read_in_every_form() {
    assert_is_one_triangle("0 1 / 1\t2 /   2   0", "3 rows");
    assert_is_one_triangle("# nodes: 3 / % edges: 3 / 1,2,0.5 / 2,3,1 / 3,1,7", "2 comments");
    assert_is_one_triangle(
        "Friends in 2026 / who;whom;weight / 1;2;0,5 / 2;3;1,5 / 3;1;2",
        "2 lines above",
    );
    assert_is_one_triangle(
        "Source,Target / \"Lee, Ann\",Bo Yu / Bo Yu,\"Я\" / Я,\"Lee, Ann\"",
        "names",
    );
    assert_is_one_triangle("ann bo / bo cy / cy ann", "names");
    assert_is_one_triangle("id,from,to / 7,a,b / 8,b,c / 9,c,a", "columns 2 and 3");
    assert_is_one_triangle("1 2 / 2 x / x 1", "\"x\"");
    assert_is_one_triangle("007 7 / 7 -1 / -1 007", "look alike");
    assert_is_one_triangle("René x / x RENE\u{301} / RENE\u{301} René", "look alike");
    assert_is_one_triangle(",a,b / ,1,2 / ,2,3 / ,3,1", "columns 2 and 3");
    assert_is_one_triangle(
        "18446744073709551615 1 / 1 4294967296 / 4294967296 18446744073709551615",
        "",
    );
}

#[test]
fn options_settle_headers_and_zeros() {
    let counts = |input: &str, drop_zeros, header| {
        read_with(lines(input), ReadOptions { drop_zeros, header, ..Default::default() }).unwrap().0
    };
    assert_eq!(counts("from to / to x / x from", false, Some(false)), (3, 1));
    assert_eq!(counts("p q / a b / b c", false, Some(true)), (2, 0));
    for input in
        ["2 1 0 / 3 1 1 / 3 2 1".to_owned(), format!("{REAL} / 3 3 3 / 2 1 -0.0 / 3 1 1 / 3 2 1")]
    {
        assert_eq!((counts(&input, false, None), counts(&input, true, None)), ((3, 1), (2, 0)));
    }
}

#[test]
fn the_main_matrix_of_an_archive_is_read() {
    let mut archive = tar::Builder::new(Vec::new());
    let side_file = lines(&format!(
        "{REAL} / % a long comment, which makes this the larger file / 3 1 1 / 1 1 5"
    ));
    for (name, contents) in [
        ("g/g_b.mtx", side_file),
        ("g/g.mtx", lines(&format!("{PATTERN} / 3 3 3 / 1 2 / 2 3 / 3 1"))),
    ] {
        let mut header = tar::Header::new_ustar();
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, name, contents.as_bytes()).unwrap();
    }
    let (counts, notes) =
        read_with(gzip(&archive.into_inner().unwrap()), ReadOptions::default()).unwrap();
    assert!(counts == (3, 1) && notes.contains("g/g.mtx"), "{notes}");
}

#[test]
fn faults_are_named_with_the_line_or_the_counts() {
    assert_refuses(&format!("{PATTERN} / 3 4 1 / 1 2"), "line 2: the matrix is 3 x 4");
    assert_refuses(&format!("{PATTERN} / 3 3 2 / 1 2 / 0 1"), "line 4: the index \"0\"");
    assert_refuses(
        &format!("{PATTERN} / 3 3 9 / 4 1{}", " / 1 2".repeat(8)),
        "line 3: the index \"4\"",
    );
    assert_refuses(
        &format!("{PATTERN} / 3 3 1000000000000000 / 1 2 / 2 3 / 3 1"),
        "1,000,000,000,000,000 entries, but the file has 3",
    );
    assert_refuses(&format!("{PATTERN} / 3 3 1 / 1 2 / 2 3"), "1 entry, but the file has 2");
    assert_refuses(
        &format!("{REAL} / 3 3 2 / 1 2 1.0 / 2 3"),
        "line 4: the entry's value is missing",
    );
    assert_refuses(
        "%%MatrixMarket matrix array real general / 4000000000 4000000000 / 1",
        "cut short",
    );
    assert_refuses("%%MatrixMarket matrix coordinate real odd / 1 1 0", "\"odd\"");
    assert_refuses("1 2 / 2 3 / 7 / 3 1", "line 3");
    assert_refuses("a,b / 1.23E+15,2 / 2,3", "spreadsheet");
    assert_refuses("0,1,1,0 / 1,0,1,0 / 1,1,0,0 / 0,0,0,0", "grid");
    assert_refuses(&["0101"; 30].join(" / "), "line 1:");
}
