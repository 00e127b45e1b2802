//! Reading codes from files as people have them.

use warpdesk::unstable::hamming::{self, Notation, ReadOptions};
use warpdesk::unstable::{Job, Result, Warning};

use crate::support::{as_people_save, lines, run_with_input, text};

#[derive(Debug)]
pub struct Found {
    /// Each as `symbols` or `symbols=label`.
    records: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl Found {
    pub fn symbols(&self) -> Vec<&str> {
        self.records.iter().map(|record| record.split('=').next().unwrap()).collect()
    }
}

fn read_all(input: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Found> {
    let job = Job::default();
    let codes = hamming::read(&text(input), options, &job)?;
    let record = |record| [codes.symbols(record), codes.label(record).to_vec()].join(&b'=');
    let records = (0..codes.len() as u32)
        .map(|at| String::from_utf8(record(at)).unwrap().trim_end_matches('=').to_owned());
    Ok(Found { records: records.collect(), warnings: job.report().warnings })
}

pub fn read(input: impl AsRef<[u8]>) -> Result<Found> {
    read_all(input, &ReadOptions::default())
}

fn read_with(input: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Vec<String>> {
    read_all(input, options).map(|found| found.records)
}

/// However it is saved, and without a warning.
#[track_caller]
fn assert_reads(input: &str, expected: &[&str]) {
    for (form, saved) in
        as_people_save(&lines(input)).into_iter().chain([("clean", lines(input).into())])
    {
        let found = read(saved).unwrap_or_else(|error| panic!("{input:?}, {form}: {error}"));
        assert!(
            found.records == expected && found.warnings.is_empty(),
            "{input:?}, {form}: {found:?}"
        );
    }
}

#[track_caller]
fn assert_refuses(input: impl AsRef<[u8]>, words: &str) {
    let message = read_with(input, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains(words), "expected {words:?} in {message:?}");
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn the_notation_is_read_off_the_file() {
    assert_reads("0110 / 0111", &["0110", "0111"]);
    assert_reads("0 1 1 0 / 0 1 1 1", &["0110", "0111"]);
    assert_reads("a1 / 0xA2 / 10 / 01", &["10100001", "10100010", "00010000", "00000001"]);
    assert_reads("acgn / ACCA", &["ACGN", "ACCA"]);
    assert_reads("MKVL / ACGT / ACGA", &["MKVL", "ACGT", "ACGA"]);
    assert_reads("5 / -2", &[&format!("{:064b}", 5), &format!("{:064b}", -2i64)]);
    assert_reads(">one first / AC / GT / >two / acga", &["ACGT=one first", "ACGA=two"]);
}

#[test]
fn tables_keep_their_labels_and_lose_their_headings() {
    let expected = ["1010000111110000=a.jpg", "0000000011111111=b c.jpg"];
    assert_reads("path,hash / a.jpg,a1f0 / b c.jpg,00ff", &expected);
    assert_reads("a.jpg\tA1F0\t12 / b c.jpg\t00FF\t7", &expected);
    assert_reads(
        "Hashes of March 2026 / size;Phash;File name / 1,5;a1f0;a.jpg / 2,5;00ff;b c.jpg",
        &expected,
    );
    assert_reads(
        "sep=, / \"file\",\"h\" / \"a.jpg\",\"a1f0\" / \"b c.jpg\",\"00ff\" / ,",
        &expected,
    );
    assert_reads("# made by a tool / a1f0  a.jpg / # more / 00ff  b c.jpg", &expected);
    assert_reads("path,phash", &[]);
    assert_reads("path,phash,size", &[]);
    assert_reads("barcode / ACGTACG / ACGTACC", &["ACGTACG", "ACGTACC"]);
    assert_reads(
        "name,code / #1 fan,a1 / \"say \"\"hi\"\", x\",a2",
        &["10100001=#1 fan", "10100010=say \"hi\", x"],
    );
    assert_eq!(
        read_with("name,code\n\"two\nlines\",a1\n", &ReadOptions::default()).unwrap(),
        ["10100001=two\nlines"]
    );
}

#[test]
fn options_settle_what_the_file_leaves_open() {
    let table = lines("short,long / a,bbbb / e,dddd");
    for column in ["1", "Short"] {
        let options = ReadOptions { column: Some(column.to_owned()), ..ReadOptions::default() };
        assert_eq!(read_with(&table, &options).unwrap(), ["1010=bbbb", "1110=dddd"]);
    }
    let missing = ReadOptions { column: Some("3".to_owned()), ..ReadOptions::default() };
    assert!(read_with(&table, &missing).unwrap_err().to_string().contains("no column \"3\""));
    let as_hex = ReadOptions { notation: Some(Notation::Hex), ..ReadOptions::default() };
    assert_eq!(read_with("10\n01\n", &as_hex).unwrap(), ["00010000", "00000001"]);
    let stream = ReadOptions { bits: Some(3), ..ReadOptions::default() };
    assert_eq!(read_with("0\n1\n1\n10 0\n", &stream).unwrap(), ["011", "100"]);
    assert!(read_with("0110", &stream).unwrap_err().to_string().contains("4 bits"));
}

#[test]
fn counts_checksums_and_constants_are_not_codes() {
    let md5 = ["9e107d9d372bb6826bd81d3542a419d6", "e4d909c290d0fb1ca068ffaddf22cbd0"];
    let hashes = ["1010000111110000=a.jpg", "0000000011111111=b.jpg"];
    assert_reads(
        &format!("path,md5,phash / a.jpg,{},a1f0 / b.jpg,{},00ff", md5[0], md5[1]),
        &hashes,
    );
    assert_reads("path,hash,tags / a.jpg,a1f0,cat;dog / b.jpg,00ff,cat;fox", &hashes);
    assert_reads(
        "hash=a1f0,quality=100,filename=a.jpg / hash=00ff,quality=90,filename=b.jpg",
        &hashes,
    );
    assert_reads(
        r#"{"columns": ["file", "hash"], "data": [["a.jpg", "a1f0"], ["b.jpg", "00ff"]]}"#,
        &hashes,
    );
    assert_reads(r#"{"a.jpg": "a1f0", "b.jpg": "00ff"}"#, &hashes);
    for input in [
        "Barcode,Cluster / ACGTACGT-1,3 / ACGTACGA-1,12",
        "ACGTACGT-1 / ACGTACGA-1",
        "barcode,reads / ACGT+ACGT,900 / ACGT+ACGA,800",
        "position,umi / 123456789012,ACGTACGT / 123456789013,ACGTACGA",
        "index,index2 / ACGT,ACGT / ACGT,ACGA",
        "ACGTACGT\tTCGTACGT,ACGTNCGT\t900\t3,1 / ACGTACGA\tACGTACTA,CCGTACGA,ACCTACGA\t800\t2,2,1",
    ] {
        assert_reads(input, &["ACGTACGT", "ACGTACGA"]);
    }
    let with_primer = read(lines("ACGT,GGGGCCCCAAAATT / ACGA,GGGGCCCCAAAATT")).unwrap();
    assert!(with_primer.symbols() == ["ACGT", "ACGA"] && with_primer.warnings.is_empty());
    let unnamed = format!("{},-8106156302647677328 / {},-8106156302647677327", md5[0], md5[1]);
    let found = read(lines(&unnamed)).unwrap();
    assert!(found.symbols()[0].len() == 64 && found.warnings.is_empty(), "{found:?}");
    assert_refuses(lines("ACGTAC,900 / ACGTA,800 / ACGTAA,700"), "line 2");
}

#[test]
fn a_code_may_be_spread_over_the_row() {
    assert_reads(",a,b,c,d / 0,0,1,1,0 / 1,0,1,1,1 / 2,1,1,1,1", &["0110", "0111", "1111"]);
    assert_reads("[0, 1, 1, 0, 1] / [0, 1, 1, 1, 1]", &["01101", "01111"]);
    assert_reads("b0,b1,b2,b3,b4 / -1,1,1,-1,1 / -1,1,1,1,1", &["01101", "01111"]);
    assert_reads("x,-1,+1,+1,-1 / y,-1,+1,+1,+1", &["0110=x", "0111=y"]);
    assert_reads(
        "x 255 0 128 1 / y 255 0 128 3",
        &["11111111000000001000000000000001=x", "11111111000000001000000000000011=y"],
    );
}

#[test]
fn reads_are_codes() {
    assert_reads(
        "@one 1:N / ACGT / + / @FF: / @two / ACGA / +two / FFFF",
        &["ACGT=one 1:N", "ACGA=two"],
    );
    assert_refuses(lines("@one / ACGT / + / FFFF / @two / ACGA"), "cut short");
    assert_refuses("a1,".repeat(2 << 20), "no row ends");
}

#[test]
fn a_late_line_break_in_quotes_is_part_of_its_label() {
    let row =
        |at: u32| format!("\"{}\",{:08x}\n", if at % 1000 == 299 { "a\nb,ff" } else { "c" }, !at);
    let records =
        read(format!("name,hash\n{}", String::from_iter((0..100_000).map(row)))).unwrap().records;
    assert!(records.len() == 100_000 && records[99_299].ends_with("=a\nb,ff"));
}

#[test]
fn a_guess_is_named_with_the_flag_that_settles_it() {
    let table = lines("file,phash,dhash / a,a1f0a1f0,00ff00ff / b,a1f0a1f1,ff00ff00");
    let guessed = run_with_input(&["hamming", "-c"], &table);
    assert!(guessed.text() == "1\n" && guessed.stderr.contains("--column dhash"), "{guessed:?}");
    let settled = run_with_input(&["hamming", "-c", "--column=dhash"], &table);
    assert!(settled.text() == "0\n" && !settled.stderr.contains("warning"), "{settled:?}");
    let joined =
        ["hamming", "--within=64", "--column=phash,dhash", "--label=dhash", "--separator=,"];
    assert!(run_with_input(&joined, &table).text().ends_with("1,2,33,00ff00ff,ff00ff00\n"));

    let counts = run_with_input(&["hamming"], lines("name,reads / a.1,900 / b.2,15"));
    assert!(counts.stderr.contains("no column clearly holds codes"), "{counts:?}");

    let as_hex = ReadOptions { notation: Some(Notation::Hex), ..ReadOptions::default() };
    let padded = read_all(lines("1a1 / a1"), &as_hex).unwrap();
    assert!(padded.records == ["000110100001", "000010100001"] && padded.warnings.len() == 1);
}

#[test]
fn late_rows_can_change_the_notation() {
    let input = format!("{}00000000000000ff\n", "0000000000000012\n".repeat(500));
    assert_eq!(read_with(input, &ReadOptions::default()).unwrap()[0], format!("{:064b}", 0x12));
}

#[test]
fn numpy_arrays_are_read_in_any_order() {
    let read = |file| read_with(file, &ReadOptions::default()).unwrap();
    let expected = ["0000000100000010", "0000001100000100"];
    assert_eq!(read(npy("|u1", "False", "(2, 2)", &[1, 2, 3, 4])), expected);
    assert_eq!(read(npy("|u1", "True", "(2, 2)", &[1, 3, 2, 4])), expected);
    assert_eq!(read(npy("<u8", "False", "(1,)", &5u64.to_le_bytes())), [format!("{:064b}", 5)]);
    assert_eq!(read(npy(">u8", "False", "(1,)", &5u64.to_be_bytes())), [format!("{:064b}", 5)]);
    assert_refuses(npy("<c8", "False", "(1,)", &[0; 8]), "<c8");
    assert_refuses(npy("|u1", "False", "(1000000000000000, 8)", &[0; 8]), "promises");
}

#[test]
fn numpy_headers_are_read_as_their_format_says() {
    let file = |major: u8, header: &str| {
        let len = (header.len() as u32).to_le_bytes();
        let len = &len[..if major == 1 { 2 } else { 4 }];
        [&b"\x93NUMPY"[..], &[major, 0], len, header.as_bytes(), &[5]].concat()
    };
    for (major, header) in [
        (1, r#"{"shape":(1L,1L),"fortran_order":False,"descr":"uint8"}"#),
        (2, "{'descr': 'B', 'fortran_order': False, 'shape': ()}"),
        (3, "{'descr': '|i1', 'fortran_order': True, 'shape': (1,), }   \n"),
    ] {
        assert_eq!(read_with(file(major, header), &ReadOptions::default()).unwrap(), ["00000101"]);
    }
    let named = "{'descr': [('u1', '|b1')], 'fortran_order': False, 'shape': (1,)}";
    assert_refuses(file(1, named), "named fields");
    assert_refuses(file(4, named), "only versions");
    assert_refuses(&file(2, named)[..11], "cut short");
}

#[test]
fn doubt_and_damage_are_named() {
    run_with_input(&["hamming"], lines("0000000000000019 / 0000000000000020"))
        .assert_fails_with("--codes hex");
    assert_refuses(lines("ACGT / ACGTA"), "line 2");
    assert_refuses(lines("0101 / 0111 / 011 / 0000"), "line 3");
    assert_refuses(lines("path,hash / a,oops / b,00ff00ff / c,00ff00f0 / d,00ff00f1"), "line 2");
    assert_refuses(lines("01x1 / 0111 / 0110"), "line 1");
    assert_refuses(format!("{}01210101\n", "01010101\n".repeat(300)), "line 301");
    assert_refuses(
        lines("id,hash / 1,a1f0a1f0 / 2, / 3,00ff00ff / 4,00ff00f0"),
        "line 3: the code is missing",
    );
    assert_refuses(lines("id,hash / 1,1.23E+15 / 2,4.56E+15"), "spreadsheet");
    assert_refuses(
        lines("id,hash / 1,123456789012 / 2,4,56E+15 / 3,987654321098")
            .replace(',', ";")
            .replace("4;5", "4,5"),
        "spreadsheet",
    );
    assert_refuses(lines(">a / ACGT / >b / ACG"), "line 3");
    assert_refuses("0".repeat(65_537), "limit is 65,536");
    assert_refuses(b"\x7FELF\0\0\0", "not text");
    assert_refuses(
        lines("%%MatrixMarket matrix coordinate pattern general / 3 3 1 / 1 2"),
        "Matrix Market",
    );
}

#[test]
fn json_loses_no_record_and_no_rival_to_nesting() {
    let [a, b] = [("a", "a1"), ("b", "a2")]
        .map(|(file, hash)| format!(r#"{{"file": "{file}", "hash": "{hash}"}}"#));
    for document in [
        format!(r#"{{"results": [{a}, {b}]}}"#),
        format!(r#"{{"code": 200, "meta": {{"page": 1}}, "images": [{a}, {b}]}}"#),
        format!(r#"{{"train": [{a}], "test": [{b}]}}"#),
    ] {
        assert_reads(&document, &["10100001=a", "10100010=b"]);
    }
    let record = r#"{"first": {"hash": "aaaa1111"}, "second": {"hash": "bbbb2222"}}"#;
    let found = read(format!("[{record}, {}]", record.replace('2', "3").replace('1', "4")));
    assert!(found.unwrap().warnings[0].cause.contains("hash_2"));
}

#[test]
fn a_table_that_numbers_its_samples_is_no_sample_sheet() {
    assert_reads("index,sample_id,barcode / 0,a,ACGT / 1,b,ACGA", &["ACGT=a", "ACGA=b"]);
}

#[test]
fn a_read_without_letters_is_named_as_such() {
    assert_refuses("@a\nAC\n+\nII\n@b\n\n+\n\n@c\nAC\n+\nII\n", "reads that have none");
}
