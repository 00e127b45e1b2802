//! Whether a header that starts with a format's magic number holds up; `None` if it is cut short.

use std::io::Read;

/// The little-endian number in `len` bytes at `at`.
pub fn little(bytes: &[u8], at: usize, len: usize) -> Option<usize> {
    let field = bytes.get(at..)?.get(..len)?;
    Some(field.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

pub fn big(bytes: &[u8], at: usize, len: usize) -> Option<usize> {
    let field = bytes.get(at..)?.get(..len)?;
    Some(field.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

pub fn crc32(bytes: &[u8]) -> usize {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum() as usize
}

/// Whether a stream ends with a right checksum, or goes on for longer than chance would let it.
fn decodes(mut decoder: impl Read, enough: usize) -> bool {
    let (mut buffer, mut total) = ([0; 4096], 0);
    while total < enough {
        match decoder.read(&mut buffer) {
            Ok(0) => return true,
            Ok(len) => total += len,
            Err(_) => return false,
        }
    }
    true
}

pub fn gzip(bytes: &[u8]) -> Option<bool> {
    Some(*bytes.get(3)? < 0x20 && decodes(flate2::bufread::GzDecoder::new(bytes), 8 << 10))
}

pub fn zlib(bytes: &[u8]) -> Option<bool> {
    // Two bytes of magic are met so often that one stored block, of up to 64 KiB, proves nothing.
    const ENOUGH: u64 = 80 << 10;
    let (mut inflater, mut buffer) = (flate2::Decompress::new(true), [0; 4096]);
    while inflater.total_out() < ENOUGH {
        let rest = &bytes[inflater.total_in() as usize..];
        match inflater.decompress(rest, &mut buffer, flate2::FlushDecompress::None).ok()? {
            flate2::Status::Ok => {}
            flate2::Status::BufError => return None,
            flate2::Status::StreamEnd => return Some(inflater.total_out() > 0),
        }
    }
    Some(true)
}

pub fn xz(bytes: &[u8]) -> Option<bool> {
    Some(crc32(bytes.get(6..8)?) == little(bytes, 8, 4)?)
}

pub fn zstd(bytes: &[u8]) -> Option<bool> {
    let decoder = zstd::Decoder::with_buffer(bytes).ok()?.single_frame();
    Some(decodes(decoder, 256 << 10))
}

pub fn bzip2(bytes: &[u8]) -> Option<bool> {
    Some(matches!(bytes.get(3)?, b'1'..=b'9') && bytes.get(4..10)? == b"1AY&SY")
}

pub fn lz4(bytes: &[u8]) -> Option<bool> {
    let (flags, sizes) = (*bytes.get(4)?, *bytes.get(5)?);
    let first_block = little(bytes, super::lengths::lz4_header(flags), 4)? & 0x7FFF_FFFF;
    Some(flags & 0xC2 == 0x40 && sizes & 0xCF == 0x40 && first_block <= 4 << 20)
}

pub fn zip(bytes: &[u8]) -> Option<bool> {
    let (version, method, name_len) =
        (little(bytes, 4, 1)?, little(bytes, 8, 2)?, little(bytes, 26, 2)?);
    let has_name = name_len > 0 && !bytes.get(30..30 + name_len)?.contains(&0);
    Some(version <= 63 && matches!(method, 0..=20 | 93..=99) && has_name)
}

pub fn tar(bytes: &[u8]) -> Option<bool> {
    let header = bytes.get(..512)?;
    let counted = header[..148].iter().chain(&[b' '; 8]).chain(&header[156..]);
    let sum: u32 = counted.map(|&byte| u32::from(byte)).sum();
    Some(tar::Header::from_byte_slice(header).cksum().ok()? == sum)
}

pub fn seven_zip(bytes: &[u8]) -> Option<bool> {
    Some(crc32(bytes.get(12..32)?) == little(bytes, 8, 4)?)
}

pub fn elf(bytes: &[u8]) -> Option<bool> {
    let &[class @ 1..=2, order @ 1..=2, 1] = bytes.get(4..7)? else { return Some(false) };
    let number = if order == 1 { little } else { big };
    let (size_at, size) = if class == 1 { (40, 52) } else { (52, 64) };
    Some(number(bytes, 20, 4)? == 1 && number(bytes, size_at, 2)? == size)
}

pub fn pe(bytes: &[u8]) -> Option<bool> {
    let header = little(bytes, 0x3C, 4).filter(|&at| at < 4096)?;
    let is_known = matches!(little(bytes, header + 24, 2)?, 0x10B | 0x20B);
    Some(bytes[header..].starts_with(b"PE\0\0") && is_known)
}

pub fn png(bytes: &[u8]) -> Option<bool> {
    Some(crc32(bytes.get(12..29)?) == big(bytes, 29, 4)?)
}

pub fn jpeg(bytes: &[u8]) -> Option<bool> {
    super::lengths::jpeg_first_scan(bytes).map(|_| true)
}

pub fn pdf(bytes: &[u8]) -> Option<bool> {
    Some(matches!(bytes.get(5..9)?, [b'1' | b'2', b'.', b'0'..=b'9', b'\r' | b'\n' | b' ']))
}

pub fn sqlite(bytes: &[u8]) -> Option<bool> {
    Some(big(bytes, 16, 2)?.is_power_of_two() && bytes.get(21..24)? == [64, 32, 32])
}

pub fn squashfs(bytes: &[u8]) -> Option<bool> {
    let block_log = little(bytes, 22, 2).filter(|log| (12..=20).contains(log))?;
    Some(little(bytes, 28, 2)? == 4 && little(bytes, 12, 4)? == 1 << block_log)
}

pub fn uimage(bytes: &[u8]) -> Option<bool> {
    let mut header = bytes.get(..64)?.to_vec();
    header[4..8].fill(0);
    Some(crc32(&header) == big(bytes, 4, 4)?)
}
