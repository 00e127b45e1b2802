//! Reading codes from files as people have them.

use warpdesk::unstable::hamming::{self, Notation, ReadOptions};
use warpdesk::unstable::{Job, Result};

use crate::support::{as_people_save, lines, text};

/// Each record as `symbols` or `symbols=label`.
fn read_with(input: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Vec<String>> {
    let codes = hamming::read(&text(input), options, &Job::default())?;
    let record = |record| [codes.symbols(record), codes.label(record).to_vec()].join(&b'=');
    Ok((0..codes.len() as u32)
        .map(|at| String::from_utf8(record(at)).unwrap().trim_end_matches('=').to_owned())
        .collect())
}

#[track_caller]
fn assert_reads(input: &str, expected: &[&str]) {
    for (form, saved) in
        as_people_save(&lines(input)).into_iter().chain([("clean", lines(input).into())])
    {
        let read = read_with(saved, &ReadOptions::default())
            .unwrap_or_else(|error| panic!("{input:?}, {form}: {error}"));
        assert_eq!(read, expected, "{input:?}, {form}");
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
    assert_refuses(npy("<f4", "False", "(1,)", &[0; 4]), "holds <f4");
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
    assert_refuses(lines("0000000000000019 / 0000000000000020"), "--codes");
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
