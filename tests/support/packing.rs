//! Compressed files and archives.

use std::io::{Cursor, Write};

pub type Compress = fn(&[u8]) -> Vec<u8>;

pub const COMPRESSIONS: [(&str, Compress); 5] =
    [("gzip", gzip), ("zstd", zstd), ("xz", xz), ("bzip2", bzip2), ("lz4", lz4)];

fn fed<W: Write>(mut encoder: W, bytes: &[u8]) -> W {
    encoder.write_all(bytes).unwrap();
    encoder
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    fed(encoder, bytes).finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    let encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0));
    fed(encoder.unwrap(), bytes).finish().unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    fed(encoder, bytes).finish().unwrap()
}

pub fn lz4(bytes: &[u8]) -> Vec<u8> {
    fed(lz4_flex::frame::FrameEncoder::new(Vec::new()), bytes).finish().unwrap()
}

pub fn tar(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, contents) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(contents.as_ref().len() as u64);
        archive.append_data(&mut header, path, contents.as_ref()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// One file in each kind of container.
pub fn in_every_container(bytes: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let alone = [("folder/data", bytes)];
    let archives = [
        ("zip", zip(&alone)),
        ("tar", tar(&alone)),
        ("tar.xz", xz(&tar(&alone))),
        ("gzip in zip", zip(&[("data.gz", gzip(bytes))])),
    ];
    COMPRESSIONS.iter().map(|(name, compress)| (*name, compress(bytes))).chain(archives).collect()
}
