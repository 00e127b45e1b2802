//! One random set of codes, written in every format and dialect, is read as those codes.

use fastrand::Rng;

use crate::code_files::{npy, read};
use crate::support::packing::in_every_container;
use crate::support::{as_people_save, seeds};

/// What stands above the rows, and a row with the code as `<C>` and its number as `<N>`.
const TABLES: [(&str, &str); 12] = [
    ("", "<C>"),
    ("", "<C>  photos/IMG <N>.jpg"),
    ("", "<N>,<C>"),
    ("", "<C>\t<N>00"),
    (",code\n", "<N>,<C>"),
    ("\"\",\"name\",\"code\"\n", "\"<N>\",\"a, b <N>\",\"<C>\""),
    ("path,md5,phash\n", "<N>.jpg,<M>,<C>"),
    ("path,hash,tags\n", "<N>.jpg,<C>,cat;dog"),
    ("Run of March;;\nposition;umi;share\n", "1234567<N>;<C>;0,5"),
    ("", "<C>\tAATGATACGGCGACCACCGAGATCTACACTCTTTCCCTACACGACGCTCTTCCGATCTAATGATACG"),
    ("", "hash=<C>,quality=100,filename=<N>.jpg"),
    ("", "{\"file\": \"<N>.jpg\", \"hash\": \"<C>\"}"),
];

fn rows(row: &str, codes: &[String], random: &mut Rng) -> String {
    let line = |(number, code): (usize, &String)| {
        let checksum = format!("{:032x}", random.u128(..));
        row.replace("<N>", &number.to_string()).replace("<M>", &checksum).replace("<C>", code)
            + "\n"
    };
    codes.iter().enumerate().map(line).collect()
}

fn in_every_table(codes: &[String], random: &mut Rng) -> Vec<String> {
    let mut files =
        Vec::from_iter(TABLES.map(|(above, row)| above.to_owned() + &rows(row, codes, random)));
    let members = rows("  \"<N>.jpg\": \"<C>\",", codes, random);
    files.push(format!("{{\n{}\n}}\n", members.trim_end_matches([',', '\n'])));
    files
}

fn bits_in_every_format(words: &[u64], random: &mut Rng) -> Vec<String> {
    let each = |write: &dyn Fn(u64) -> String| Vec::from_iter(words.iter().map(|&it| write(it)));
    let cells = |cells: [&str; 2], separator: &str| {
        each(&|word| {
            Vec::from_iter((0..64).rev().map(|at| cells[(word >> at & 1) as usize])).join(separator)
        })
    };
    let bytes = each(&|word| word.to_be_bytes().map(|byte| byte.to_string()).join(","));
    let numbered = Vec::from_iter((0..64).map(|column| column.to_string())).join(",");
    let mut files = vec![
        rows("<C>", &cells(["0", "1"], " "), random),
        rows("<C>", &cells(["-1.0e+00", "1.0e+00"], " "), random),
        rows("<N>.jpg;<C>", &cells(["-1", "+1"], ";"), random),
        format!(",{numbered}\n{}", rows("<N>,<C>", &cells(["False", "True"], ","), random)),
        rows("<C>", &bytes, random),
        rows("<C>,<N>.jpg", &bytes, random),
    ];
    for codes in [
        each(&|word| format!("{word:016x}")),
        each(&|word| format!("0x{word:016X}")),
        each(&|word| format!("{word:064b}")),
        each(&|word| word.cast_signed().to_string()),
    ] {
        files.extend(in_every_table(&codes, random));
    }
    files
}

fn barcodes_in_every_format(barcodes: &[String], random: &mut Rng) -> Vec<String> {
    let halves =
        |mark: &str| Vec::from_iter(barcodes.iter().map(|it| [&it[..8], &it[8..]].join(mark)));
    let mut files = in_every_table(barcodes, random);
    files.extend([
        rows("<C>-1", barcodes, random),
        format!("Barcode,Cluster\n{}", rows("<C>-1,<N>", barcodes, random)),
        format!("barcode,reads\n{}", rows("<C>,9<N>", &halves("+"), random)),
        format!("Sample_ID,index,index2\n{}", rows("S<N>,<C>", &halves(","), random)),
        rows(">read <N>\n<C>", &halves("\n"), random),
        rows("@read <N>\n<C>\n+\n@FFF:FFF,FFF#FFF", barcodes, random),
    ]);
    files
}

fn arrays(words: &[u64]) -> Vec<Vec<u8>> {
    let bits = || words.iter().flat_map(|word| (0..64).rev().map(move |at| word >> at & 1 == 1));
    let array = |kind, columns: usize, data: Vec<u8>| {
        npy(kind, "False", &format!("({}, {columns})", words.len()), &data)
    };
    vec![
        array("|u1", 8, words.iter().flat_map(|word| word.to_be_bytes()).collect()),
        array("<u8", 1, words.iter().flat_map(|word| word.to_le_bytes()).collect()),
        array("|b1", 64, bits().map(u8::from).collect()),
        array("|i1", 64, bits().map(|bit| if bit { 1 } else { 0xFF }).collect()),
        array(
            "<f4",
            64,
            bits().flat_map(|bit| if bit { 0.3f32 } else { -2.0 }.to_le_bytes()).collect(),
        ),
    ]
}

fn random_codes(count: usize, random: &mut Rng) -> (Vec<u64>, Vec<String>) {
    let words = Vec::from_iter((0..count).map(|_| random.u64(..)));
    let letter = |word: u64, at: u32| ['A', 'C', 'G', 'T'][(word >> (2 * at) & 3) as usize];
    let barcodes = words.iter().map(|&word| (0..16).map(|at| letter(word, at)).collect()).collect();
    (words, barcodes)
}

pub fn samples() -> Vec<Vec<u8>> {
    let random = &mut Rng::with_seed(1);
    let (words, barcodes) = random_codes(4, random);
    let texts = [bits_in_every_format(&words, random), barcodes_in_every_format(&barcodes, random)];
    texts.into_iter().flatten().map(String::into_bytes).chain(arrays(&words)).collect()
}

#[track_caller]
fn assert_holds(file: &[u8], expected: &[String], case: &str) {
    let start = file[..file.len().min(300)].escape_ascii();
    let found = read(file).unwrap_or_else(|error| panic!("{case}: {error}\n{start}"));
    assert!(
        found.symbols() == expected && found.warnings.is_empty(),
        "{case}: {:?}\n{start}",
        found.warnings
    );
}

#[test]
fn every_format_gives_the_same_codes_and_no_warning() {
    for seed in seeds(20) {
        let random = &mut Rng::with_seed(seed);
        let (words, barcodes) = random_codes(random.choice([4, 30, 700]).unwrap(), random);
        let bits = Vec::from_iter(words.iter().map(|word| format!("{word:064b}")));
        arrays(&words).iter().for_each(|array| assert_holds(array, &bits, &seed.to_string()));
        for (files, expected) in [
            (bits_in_every_format(&words, random), &bits),
            (barcodes_in_every_format(&barcodes, random), &barcodes),
        ] {
            for file in files {
                assert_holds(file.as_bytes(), expected, &seed.to_string());
                let is_packed = random.u8(..8) == 0;
                let forms = if is_packed {
                    in_every_container(file.as_bytes())
                } else {
                    as_people_save(&file)
                };
                let (form, saved) = random.choice(forms).unwrap();
                assert_holds(&saved, expected, &format!("{seed}, {form}"));
            }
        }
    }
}
