//! Cutting files into regions, and getting their bytes out.

use std::io::Write;

use serde_json::json;

use crate::cracking::letter;
use crate::support::{Folder, gzip, run_with_input, zstd};

pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

fn regions(bytes: &[u8]) -> String {
    run_with_input(&["histogram", "--regions"], bytes).text().to_owned()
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

#[test]
fn formats_between_noise_are_found_to_the_byte() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("letter", zip::write::SimpleFileOptions::default()).unwrap();
    let (mut tar, mut header, member) =
        (tar::Builder::new(Vec::new()), tar::Header::new_gnu(), gzip(b"a"));
    header.set_size(member.len() as u64);
    tar.append_data(&mut header, "a.gz", &member[..]).unwrap();
    let formats = [
        ("gzip", gzip(&letter())),
        ("zstd", zstd(&letter())),
        (
            "zlib",
            written(flate2::write::ZlibEncoder::new(Vec::new(), Default::default()))
                .finish()
                .unwrap(),
        ),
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
    for (name, bytes) in formats {
        file.extend(noise(1001 + file.len() % 700));
        let kind = if name == "tar" { "data" } else { "compressed" };
        expected.push(format!("{},{},{kind},{name}", file.len(), file.len() + bytes.len()));
        file.extend(bytes);
    }
    let listed = regions(&file);
    assert_eq!(
        Vec::from_iter(listed.lines().skip(1).filter(|line| !line.ends_with(','))),
        expected
    );
}

#[test]
fn padding_and_text_have_exact_edges() {
    let file = [vec![0; 3001], letter().repeat(8), vec![0xFF; 4099], noise(9000)].concat();
    let [text, padding] = [3001 + 8 * letter().len(), 7100 + 8 * letter().len()];
    let expected = format!(
        "start,end,kind,signature 0,3001,constant, 3001,{text},text, {text},{padding},constant, {padding},{},compressed,",
        file.len()
    );
    assert_eq!(Vec::from_iter(regions(&file).lines()).join(" "), expected);
    assert_eq!(regions(b"").lines().count(), 1);
}

#[test]
fn magic_numbers_without_headers_are_no_signatures() {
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
        Vec::from_iter(regions(&file).lines().skip(1)),
        [format!("0,{},compressed,", file.len())]
    );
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
    let summary =
        folder.run(&["histogram", "--range", &range, "--regions", "--json", "file"]).json();
    let region = json!({ "start": 300_000, "end": 300_000 + packed.len(), "kind": "compressed", "signature": "gzip" });
    assert_eq!(summary["result"]["regions"], json!([region]));
}
