//! Reading graphs from files as people have them.

use warpdesk::unstable::triangles::{self, ReadOptions};
use warpdesk::unstable::{Device, Result, Warning};

use crate::support::packing::tar;
use crate::support::{Rig, as_people_save, gzip, lines, run_with_input, text};

const PATTERN: &str = "%%MatrixMarket matrix coordinate pattern general";
const REAL: &str = "%%MatrixMarket matrix coordinate real general";

#[derive(Debug)]
pub struct Found {
    /// Edges and triangles.
    pub counts: (u64, u64),
    /// The description and the notes.
    pub said: String,
    pub warnings: Vec<Warning>,
}

fn read_with(input: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Found> {
    let text = text(input);
    Rig::new(Device::Cpu, None).try_run(|engine, job| {
        let edges = triangles::read(&text, options, job)?;
        let (counts, report) = (triangles::run(engine, &edges, false, job)?, job.report());
        let said = format!("{}: {} {:?}", edges.name, edges.description, report.notes);
        Ok(Found { counts: (counts.edges, counts.triangles), said, warnings: report.warnings })
    })
}

pub fn read(input: impl AsRef<[u8]>) -> Result<Found> {
    read_with(input, &ReadOptions::default())
}

/// However it is saved, and without a warning.
#[track_caller]
fn assert_holds(input: &str, counts: (u64, u64), said: &str) {
    for (form, saved) in
        as_people_save(&lines(input)).into_iter().chain([("clean", lines(input).into())])
    {
        let found = read(saved).unwrap_or_else(|error| panic!("{input:?}, {form}: {error}"));
        let is_right = found.counts == counts && found.said.contains(said);
        assert!(is_right && found.warnings.is_empty(), "{input:?}, {form}: {found:?}");
    }
}

#[track_caller]
fn assert_is_one_triangle(input: &str, said: &str) {
    assert_holds(input, (3, 1), said);
}

#[track_caller]
fn assert_refuses(input: &str, words: &str) {
    let message = read(lines(input)).unwrap_err().to_string();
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
        read_with(lines(input), &ReadOptions { drop_zeros, header, ..Default::default() })
            .unwrap()
            .counts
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
    let side_file =
        format!("{REAL} / % a long comment, which makes this the larger file / 3 1 1 / 1 1 5");
    let main_file = format!("{PATTERN} / 3 3 3 / 1 2 / 2 3 / 3 1");
    let archive = tar(&[("g/g_b.mtx", lines(&side_file)), ("g/g.mtx", lines(&main_file))]);
    let found = read(gzip(&archive)).unwrap();
    assert!(found.counts == (3, 1) && found.said.contains("g/g.mtx"), "{found:?}");
}

#[test]
fn tables_that_look_like_others_are_told_apart() {
    for input in [
        "A pp B / B pp C / A pp C",
        "a -> b / b -> c / a -> c",
        "0,1,1 / 1,0,1 / 1,1,0",
        "0 2.5 1 / 2.5 0 4 / 1 4 0",
        ",a,b,c / a,0,1,1 / b,1,0,1 / c,1,1,0",
        "1 2 {'w': 1, 'c': 'x'} / 2 3 {'w': 2, 'c': 'y'} / 1 3 {'w': 3, 'c': 'x'}",
        "1 2 0,5 / 2 3 0,7 / 1 3 0,9",
        "source,target,tags / 1,2,x;y / 2,3,x;y / 1,3,x;y",
        "sp|P1|A sp|P2|B / sp|P2|B sp|P3|C / sp|P1|A sp|P3|C",
        ",u,v / 0,10,20 / 1,20,30 / 2,30,10",
        "Source,Target / ann,bob / ann,#rust / #rust,bob",
        "1,2.0 / 2,3.0 / 1,3.0",
        "11,12,13 / 0,4,5 / 4,0,6 / 5,6,0",
        "11,0,4,5 / 12,4,0,6 / 13,5,6,0",
        "11 12 13 / 11 0 1 1 / 12 1 0 1 / 13 1 1 0",
        "user1,user2,user3 / 0,1,1 / 1,0,1 / 1,1,0",
        "0,1 / 5001,5002 / 5002,5003 / 5003,5001",
        "a 2 / b {'w': 1} / c {'w': 2} / b 1 / c {'w': 3} / c 0",
        "1e+05 2 / 2 3 / 3 100000",
    ] {
        assert_is_one_triangle(input, "");
    }
    assert_holds("a;b;c;d / b;c;d / c;d", (6, 4), "adjacency list");
    assert_holds("% bip unweighted / % 3 2 3 / 1 2 / 1 3 / 2 3", (3, 0), "bipartite");
}

#[test]
fn names_are_not_split_at_their_spaces() {
    let word =
        |number: usize| String::from_iter(number.to_string().bytes().map(|it| char::from(it + 49)));
    let name = |vertex: usize| format!("{} {}", ["Ann", "Bo", "Cy"][vertex % 3], word(vertex));
    let ring = (0..5000).map(|at| format!("{}\t{}\n", name(at), name((at + 1237) % 5000)));
    assert_eq!(read(String::from_iter(ring)).unwrap().counts.0, 5000);
}

#[test]
fn formats_with_counts_are_proved_by_them() {
    assert_is_one_triangle("c demo / p edge 3 3 / e 1 2 / e 2 3 / e 1 3", "DIMACS");
    assert_is_one_triangle("p sp 3 3 / a 1 2 5 / a 2 3 5 / a 3 1 5", "DIMACS");
    assert_refuses("p edge 3 5 / e 1 2 / e 2 3", "cut short");
    assert_holds("4 6 / 2 3 4 / 1 3 4 / 1 2 4 / 1 2 3", (6, 4), "METIS");
    assert_is_one_triangle("3 3 1 / 2 7 3 8 / 1 7 3 9 / 1 8 2 9", "METIS");
    assert_eq!(read("4 3\n3 4\n\n1 4\n1 3\n").unwrap().counts, (3, 1));
    // As METIS, vertex 3 would have a neighbour that does not have it.
    assert_holds("4 4 / 2 3 / 3 4 / 4 1 / 2 4", (4, 1), "edge list");
}

#[test]
fn a_late_line_break_in_quotes_is_part_of_its_field() {
    let row = |at: u32| {
        format!("{at},{},\"{}\"\n", at + 1, if at % 1000 == 299 { "a\n7,9,b" } else { "" })
    };
    let table = format!("source,target,note\n{}", String::from_iter((0..100_000).map(row)));
    assert_eq!(read(table).unwrap().counts, (100_000, 0));
}

#[test]
fn a_stray_word_among_numbered_vertices_gets_a_warning() {
    for word in ["#REF!", "n/a", "approx. 7"] {
        let found = read(lines(&format!("from,to / 1,2 / {word},3 / 3,1 / 3,4 / 4,5"))).unwrap();
        assert!(found.counts.0 == 5 && found.warnings[0].cause.contains(word), "{found:?}");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    assert_refuses(r#"{"directed": false, "nodes": [{"id": 1}], "links": []}"#, "node-link JSON");
    assert_refuses("graph G { / a -- b; / }", "DOT");
    assert_refuses(
        "Title  KEY / 4 1 1 2 0 / RSA  3 3 3 0 / (16I5) (16I5) / 1 2 3",
        "Harwell-Boeing",
    );
    let log = "2026-01-05 10:00:01 INFO started / 2026-01-05 10:00:02 WARN slow disk";
    assert_refuses(log, "a log");
    assert_refuses("Id,Label / 1,Ann / 2,Bo", "table of vertices");
    assert_refuses(&"1 ".repeat(3 << 20), "no row ends");
}

#[test]
fn a_second_reading_is_named_with_the_flag_that_settles_it() {
    for (input, flags, triangles) in [
        ("0 1 2 3 / 1 2 3 4 / 2 3 4 0 / 3 4 0 2 / 4 0 1 2", "--format adjlist", [0, 10]),
        ("4 3 / 1 2 / 2 3 / 2 4", "--header yes", [1, 0]),
        ("0,1,2 / 1,2,3 / 2,3,1 / 3,0,1", "--columns 2,3", [0, 1]),
    ] {
        let plain = run_with_input(&["triangles", "-c"], lines(input));
        assert!(plain.stderr.contains("warning: ") && plain.stderr.contains(flags), "{plain:?}");
        let words = Vec::from_iter(["triangles", "-c"].into_iter().chain(flags.split(' ')));
        let settled = run_with_input(&words, lines(input));
        assert!(!settled.stderr.contains("warning"), "{settled:?}");
        assert_eq!([plain, settled].map(|it| it.text().trim().parse::<u32>().unwrap()), triangles);
    }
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
    assert_refuses("0,1,1,0,1 / 1,0,1,0,0 / 1,1,0,0,1", "grid");
    assert_refuses(&["0101"; 30].join(" / "), "line 1:");
}

#[test]
fn a_matrix_pairs_its_rows_and_columns_by_their_names() {
    let matrix = |columns: &str, rows: [&str; 4]| {
        let [a, b, c, d] = rows;
        format!(",{columns} / {a},0,1,1,0 / {b},0,1,0,1 / {c},0,0,1,1 / {d},0,0,0,0")
    };
    assert_is_one_triangle(&matrix("г,в,б,а", ["а", "б", "в", "г"]), "4 x 4");
    assert_is_one_triangle(&matrix("w,v,u,t", ["t", "u", "v", "w"]), "4 x 4");
    assert_is_one_triangle(&matrix("to,in,of,from", ["from", "of", "in", "to"]), "4 x 4");
    assert_is_one_triangle(&matrix("A,A*,A-,A+", ["A+", "A-", "A*", "A"]), "4 x 4");
    assert_is_one_triangle(&matrix("d,c,b,a", ["a", "b", "c", "e"]), "have only a row");
    assert_is_one_triangle(",a,b,c, / a,0,1,1, / b,1,0,1, / c,1,1,0,", "3 x 3");
    for (doubtful, words) in [
        (matrix("D,C,B,A", ["a", "b", "c", "d"]), "look alike"),
        (matrix("d,c,b,a", ["a", "b", "c", "Total"]), "sums"),
        (matrix("d,b,b,a", ["a", "b", "c", "d"]), "one vertex"),
    ] {
        let found = read(lines(&doubtful)).unwrap();
        assert!(found.warnings.iter().any(|it| it.cause.contains(words)), "{found:?}");
    }
    let with_remarks = ",a,b,c,d,note / a,0,1,1,0,ok / b,1,0,1,0,ok / c,1,1,0,1,ok / d,0,0,1,0,ok";
    assert_refuses(with_remarks, "no two columns");
}
