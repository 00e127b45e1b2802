//! Cutting files into regions, and getting their bytes out.

use std::io::Write;

use fastrand::Rng;
use serde_json::json;
use warpdesk::unstable::{Device, Source, histogram};

use crate::cracking::letter;
use crate::support::{Folder, Rig, gzip, seeds, zstd};

pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

fn regions(rig: &Rig, bytes: &[u8]) -> String {
    let (source, mut csv) = (Source::from_bytes("input", bytes.to_vec()), Vec::new());
    let regions = rig.run(|engine, job| histogram::regions(engine, &source, job));
    histogram::write_regions(&regions, &mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

fn written<W: Write>(mut writer: W) -> W {
    writer.write_all(&letter()).unwrap();
    writer
}

fn picture(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::GrayImage::from_raw(40, 40, noise(1600)).unwrap().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn zlib(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// With stored, fixed or dynamic blocks, and matches of all lengths.
fn some_zlib(random: &mut Rng) -> Vec<u8> {
    let level = flate2::Compression::new(random.u32(..10));
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), level);
    for _ in 0..random.usize(1..6) {
        let top = random.u8(..);
        let word = Vec::from_iter((0..random.usize(1..30)).map(|_| random.u8(..=top)));
        match random.u8(..8) {
            0 => encoder.write_all(&letter()).unwrap(),
            1 => encoder.write_all(&word).and_then(|()| encoder.flush()).unwrap(),
            _ => encoder.write_all(&word.repeat(random.usize(1..40))).unwrap(),
        }
    }
    encoder.finish().unwrap()
}

/// The formats that no library here writes, with the fields that give their lengths.
fn bare_headers() -> [(&'static str, Vec<u8>); 7] {
    let of = |len: usize, fields: &[(usize, &[u8])]| {
        let mut bytes = vec![0; len];
        fields.iter().for_each(|(at, field)| bytes[*at..][..field.len()].copy_from_slice(field));
        bytes
    };
    let crc = |bytes: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(bytes);
        crc.sum()
    };
    let (mut seven_zip, mut uimage) = (
        of(40, &[(0, b"7z\xBC\xAF\x27\x1C"), (20, &[8])]),
        of(80, &[(0, b"\x27\x05\x19\x56"), (15, &[16])]),
    );
    let sums = [crc(&seven_zip[12..32]).to_le_bytes(), crc(&uimage[..64]).to_be_bytes()];
    seven_zip[8..12].copy_from_slice(&sums[0]);
    uimage[4..8].copy_from_slice(&sums[1]);
    [
        ("7z", seven_zip),
        ("uImage", uimage),
        (
            "ELF",
            of(
                128,
                &[
                    (0, b"\x7FELF\x02\x01\x01"),
                    (20, &[1]),
                    (40, &[64]),
                    (52, &[64]),
                    (58, &[64, 0, 1]),
                ],
            ),
        ),
        ("PE", of(328, &[(0, b"MZ"), (0x3C, &[64]), (64, b"PE"), (84, &[240]), (88, &[0x0B, 2])])),
        ("PDF", b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n%%EOF\r\n".to_vec()),
        (
            "SQLite",
            of(512, &[(0, b"SQLite format 3"), (16, &[2]), (21, &[64, 32, 32]), (31, &[1])]),
        ),
        ("SquashFS", of(96, &[(0, b"hsqs"), (13, &[16]), (22, &[12]), (28, &[4]), (40, &[96])])),
    ]
}

/// Something of any kind, or just short of being of one.
fn some_part(random: &mut Rng) -> Vec<u8> {
    const EDGE_BYTES: &[u8] =
        b"\0\t\x0B\x1B\x1F\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xF5\xFF";
    const EDGE_CHARACTERS: &str = "a \n\u{80}\u{7FF}\u{800}\u{D7FF}\u{E000}\u{10000}\u{10FFFF}";
    let (len, characters) = (random.usize(1..9000), Vec::from_iter(EDGE_CHARACTERS.chars()));
    let mut part = match random.u8(..8) {
        0 => vec![random.u8(..); len],
        // Around the fewest values that pass as compressed.
        1 | 2 => {
            let top = random.u8(175..=215);
            Vec::from_iter((0..len).map(|_| random.u8(..=top)))
        }
        3 => random.choice([b"MZ", b"x^", b"x\x01"]).unwrap().repeat(len / 60),
        4 => return some_zlib(random),
        _ => String::from_iter((0..len).filter_map(|_| random.choice(&characters))).into(),
    };
    for _ in 0..part.len() / 1500 {
        let at = random.usize(..part.len());
        part[at] = *random.choice(EDGE_BYTES).unwrap();
    }
    part
}

on_both_devices! {
    fn formats_between_noise_are_found_to_the_byte(rig) {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file("letter", zip::write::SimpleFileOptions::default()).unwrap();
        let (mut tar, mut header, member) =
            (tar::Builder::new(Vec::new()), tar::Header::new_gnu(), gzip(b"a"));
        header.set_size(member.len() as u64);
        tar.append_data(&mut header, "a.gz", &member[..]).unwrap();
        let formats = [
            ("gzip", gzip(&letter())),
            ("zstd", zstd(&letter())),
            ("zlib", zlib(&letter(), 6)),
            (
                "bzip2",
                written(bzip2::write::BzEncoder::new(Vec::new(), Default::default())).finish().unwrap(),
            ),
            (
                "xz",
                written(lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap())
                    .finish()
                    .unwrap(),
            ),
            ("lz4", written(lz4_flex::frame::FrameEncoder::new(Vec::new())).finish().unwrap()),
            ("zip", written(zip).finish().unwrap().into_inner()),
            ("tar", tar.into_inner().unwrap()),
            ("PNG", picture(image::ImageFormat::Png)),
            ("JPEG", picture(image::ImageFormat::Jpeg)),
        ];
        let (mut file, mut expected) = (Vec::new(), Vec::new());
        for (name, bytes) in formats.into_iter().chain(bare_headers()) {
            file.extend(noise(1001 + file.len() % 700));
            let kind = if ["tar", "ELF", "PE", "PDF", "SQLite", "uImage"].contains(&name) { "data" } else { "compressed" };
            expected.push(format!("{},{},{kind},{name}", file.len(), file.len() + bytes.len()));
            file.extend(bytes);
        }
        let listed = regions(rig, &file);
        assert_eq!(
            Vec::from_iter(listed.lines().skip(1).filter(|line| !line.ends_with(','))),
            expected
        );
    }

    fn an_xz_stream_that_is_cut_short_does_not_take_in_the_next(rig) {
        let whole = written(lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap()).finish().unwrap();
        let file = [&whole[..whole.len() - 20], &whole].concat();
        let second = format!("{},{},compressed,xz", whole.len() - 20, file.len());
        assert_eq!(regions(rig, &file).lines().last(), Some(second.as_str()));
    }

    fn padding_and_text_have_exact_edges(rig) {
        let file = [vec![0; 3001], letter().repeat(8), vec![0xFF; 4099], noise(9000)].concat();
        let [text, padding] = [3001 + 8 * letter().len(), 7100 + 8 * letter().len()];
        let expected = format!(
            "start,end,kind,signature 0,3001,constant, 3001,{text},text, {text},{padding},constant, {padding},{},compressed,",
            file.len()
        );
        assert_eq!(Vec::from_iter(regions(rig, &file).lines()).join(" "), expected);
        assert_eq!(regions(rig, b"").lines().count(), 1);
    }

    fn magic_numbers_without_headers_are_no_signatures(rig) {
        let magics: [&[u8]; 12] = [
            b"\x1F\x8B\x08\0",
            b"\x78\x9C",
            b"\xFD7zXZ\0\0",
            b"\x28\xB5\x2F\xFD",
            b"BZh9",
            b"\x04\x22\x4D\x18",
            b"PK\x03\x04",
            b"ustar",
            b"\x7FELF",
            b"MZ",
            b"\xFF\xD8\xFF",
            b"hsqs",
        ];
        let file = Vec::from_iter(
            (0..240).flat_map(|at| [noise(3000 + at), magics[at % 12].to_vec()].concat()),
        );
        assert_eq!(
            Vec::from_iter(regions(rig, &file).lines().skip(1)),
            [format!("0,{},compressed,", file.len())]
        );
    }

    fn compressed_bytes_without_a_signature_are_one_region(rig) {
        let lines = String::from_iter((0..9000u64).map(|at| format!("{} {:x}\n", at * at, at.pow(3) % 9973)));
        let bare = zlib(lines.as_bytes(), 6).split_off(2);
        let file = [&[0; 5000][..], &bare, &[0; 5000]].concat();
        let expected = format!("5000,{},compressed,", 5000 + bare.len());
        assert_eq!(Vec::from_iter(regions(rig, &file).lines())[2..4], [expected, format!("{},{},constant,", file.len() - 5000, file.len())]);
    }

    fn zlib_streams_of_any_shape_are_found_across_the_ends_of_blocks(rig) {
        let (mut file, mut expected) = (Vec::new(), Vec::new());
        for seed in 0..600 {
            let random = &mut Rng::with_seed(seed);
            // The magic number crosses the ends of blocks, and of their lanes' shares.
            let start = (file.len() + 40).next_multiple_of([32, 1024][random.usize(..2)]) - random.usize(..3);
            file.resize(start, 0xEE);
            file.extend(some_zlib(random));
            expected.push(format!("{start},{},compressed,zlib", file.len()));
        }
        assert_eq!(Vec::from_iter(regions(rig, &file).lines().filter(|line| line.ends_with("zlib"))), expected);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_mixtures_have_the_regions_of_the_cpu() {
    let [gpu, cpu] = [Device::Gpu, Device::Cpu].map(|device| Rig::new(device, None));
    for seed in seeds(200) {
        let random = &mut Rng::with_seed(seed);
        let file = Vec::from_iter((0..random.usize(..30)).flat_map(|_| some_part(random)));
        assert_eq!(regions(&gpu, &file), regions(&cpu, &file), "seed {seed}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_regions_beyond_gpu_memory_are_those_of_the_cpu() {
    let random = &mut Rng::with_seed(1);
    let file = Vec::from_iter((0..3000).flat_map(|_| some_part(random)));
    let expected = regions(&Rig::new(Device::Cpu, None), &file);
    assert!(regions(&Rig::new(Device::Gpu, Some(4 << 20)), &file) == expected);
}

#[test]
fn a_range_keeps_the_files_offsets_and_gives_its_bytes() {
    let (folder, packed) = (Folder::new(), gzip(&letter()));
    folder.write("file", [&noise(300_000)[..], &packed, &[7; 50]].concat());
    let range = format!("300000..{}", 300_000 + packed.len());
    assert_eq!(
        folder.run(&["histogram", "--range", &range, "--format", "raw", "file"]).stdout,
        packed
    );
    assert_eq!(
        folder.run(&["histogram", "--range", &range, "--regions", "file"]).text(),
        format!("start,end,kind,signature\n{},compressed,gzip\n", range.replace("..", ","))
    );
    let summary =
        folder.run(&["histogram", "--range", &range, "--regions", "--json", "file"]).json();
    let region = json!({ "start": 300_000, "end": 300_000 + packed.len(), "kind": "compressed", "signature": "gzip" });
    assert_eq!(summary["result"]["regions"], json!([region]));
}
