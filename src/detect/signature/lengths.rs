//! Where each format ends, given the bytes from its checked header to the end of the file.

use std::io::{self, Read};

use memchr::memmem;

use super::headers::{self, big, crc32, little};

/// Some streams show their end only by being decoded, which is given up after so many bytes.
const MAX_DECODED: u64 = 64 << 20;
/// How far to look for a closing mark, so that many headers without one stay quick.
const MAX_SEARCHED: usize = 256 << 20;

fn is_decoded_whole(decoder: impl Read) -> bool {
    // Decoders are slower into small buffers, since they copy each into their window.
    let mut decoded = io::BufReader::with_capacity(128 << 10, decoder.take(MAX_DECODED));
    io::copy(&mut decoded, &mut io::sink()).is_ok_and(|len| len < MAX_DECODED)
}

fn marks<'a>(bytes: &'a [u8], mark: &'static [u8]) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(&bytes[..bytes.len().min(MAX_SEARCHED)], mark)
}

pub fn gzip(bytes: &[u8]) -> Option<usize> {
    let mut rest = bytes;
    is_decoded_whole(flate2::bufread::GzDecoder::new(&mut rest)).then(|| bytes.len() - rest.len())
}

pub fn zlib(bytes: &[u8]) -> Option<usize> {
    let mut rest = bytes;
    is_decoded_whole(flate2::bufread::ZlibDecoder::new(&mut rest)).then(|| bytes.len() - rest.len())
}

pub fn bzip2(bytes: &[u8]) -> Option<usize> {
    let mut rest = bytes;
    is_decoded_whole(bzip2::bufread::BzDecoder::new(&mut rest)).then(|| bytes.len() - rest.len())
}

/// A footer that follows another header is not this stream's. Both have a Z.
pub fn xz(bytes: &[u8]) -> Option<usize> {
    let is_header = |end: usize| bytes[..end].ends_with(b"\xFD7zXZ");
    let is_footer = |&end: &usize| {
        bytes[end - 2] == b'Y'
            && Some(crc32(&bytes[end - 8..end - 2])) == little(bytes, end - 12, 4)
    };
    let ends = marks(bytes, b"Z").map(|at| at + 1).skip_while(|&end| end < 24);
    ends.take_while(|&end| !is_header(end)).find(is_footer)
}

pub fn zstd(bytes: &[u8]) -> Option<usize> {
    zstd::zstd_safe::find_frame_compressed_size(bytes).ok()
}

pub fn lz4_header(flags: u8) -> usize {
    7 + usize::from(flags & 8) + 4 * usize::from(flags & 1)
}

pub fn lz4(bytes: &[u8]) -> Option<usize> {
    let flags = bytes[4];
    let [block_sum, content_sum] = [16, 4].map(|bit| if flags & bit == 0 { 0 } else { 4 });
    let mut at = lz4_header(flags);
    while let block @ 1.. = little(bytes, at, 4)? {
        at += 4 + (block & 0x7FFF_FFFF) + block_sum;
    }
    Some(at + 4 + content_sum)
}

pub fn zip(bytes: &[u8]) -> Option<usize> {
    // A stored member can be a zip too, but its directory's offset counts from its own start.
    let is_own = |&at: &usize| match (little(bytes, at + 12, 4), little(bytes, at + 16, 4)) {
        (Some(len), Some(start)) => start + len + 76 >= at,
        _ => false,
    };
    let end = marks(bytes, b"PK\x05\x06").find(is_own)?;
    Some(end + 22 + little(bytes, end + 20, 2)?)
}

pub fn tar(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while headers::tar(bytes.get(at..)?) == Some(true) {
        let len = tar::Header::from_byte_slice(&bytes[at..at + 512]).entry_size().ok()?;
        at = at.checked_add((len as usize).checked_next_multiple_of(512)?)?.checked_add(512)?;
    }
    let has_end_mark = bytes[at..].starts_with(&[0; 1024]);
    Some(if has_end_mark { at + 1024 } else { at })
}

pub fn seven_zip(bytes: &[u8]) -> Option<usize> {
    little(bytes, 12, 8)?.checked_add(little(bytes, 20, 8)?)?.checked_add(32)
}

/// The end of the table of sections, or of the last segment.
pub fn elf(bytes: &[u8]) -> Option<usize> {
    let (word, read) = (4 * usize::from(bytes[4]), if bytes[5] == 1 { little } else { big });
    let (segments, sections) = (read(bytes, 24 + word, word)?, read(bytes, 24 + 2 * word, word)?);
    let short = |index: usize| read(bytes, 30 + 3 * word + 2 * index, 2);
    let mut end = sections.checked_add(short(2)? * short(3)?)?;
    for index in 0..short(1)? {
        let entry = bytes.get(segments.checked_add(index * short(0)?)?..)?;
        end = end.max(read(entry, word, word)?.checked_add(read(entry, 4 * word, word)?)?);
    }
    Some(end)
}

/// The end of the last section, or of the symbols or the certificate that follow it.
pub fn pe(bytes: &[u8]) -> Option<usize> {
    let header = little(bytes, 0x3C, 4)?;
    let table = header + 24 + little(bytes, header + 20, 2)?;
    let mut entries = (0..little(bytes, header + 6, 2)?).map(|index| table + 40 * index);
    let names = match little(bytes, header + 12, 4)? {
        0 => None,
        symbols => Some(symbols + 18 * little(bytes, header + 16, 4)?),
    };
    let names_end = names.and_then(|names| Some(names + little(bytes, names, 4)?));
    let certificate = header + if little(bytes, header + 24, 2)? == 0x20B { 168 } else { 152 };
    let certificate_end = little(bytes, certificate, 4)? + little(bytes, certificate + 4, 4)?;
    entries.try_fold(table.max(names_end.unwrap_or(0)).max(certificate_end), |end, at| {
        Some(end.max(little(bytes, at + 16, 4)? + little(bytes, at + 20, 4)?))
    })
}

pub fn png(bytes: &[u8]) -> Option<usize> {
    let mut at = 8;
    loop {
        let name = bytes.get(at + 4..at + 8).filter(|it| it.iter().all(u8::is_ascii_alphabetic))?;
        at += 12 + big(bytes, at, 4)?;
        if name == b"IEND" {
            return Some(at);
        }
    }
}

/// Follows the segments, past a frame header, to the first scan.
pub fn jpeg_first_scan(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut has_frame) = (2, false);
    loop {
        match *bytes.get(at..at + 2)? {
            [0xFF, 0xDA] => return has_frame.then_some(at),
            [0xFF, 0xC0..=0xC3 | 0xC9..=0xCB] => has_frame = true,
            [0xFF, 0xC4 | 0xCC | 0xDB..=0xFE] => {}
            _ => return None,
        }
        at += 2 + big(bytes, at + 2, 2)?;
    }
}

pub fn jpeg(bytes: &[u8]) -> Option<usize> {
    let scan = jpeg_first_scan(bytes)?;
    marks(&bytes[scan..], b"\xFF\xD9").next().map(|at| scan + at + 2)
}

/// The last end mark that is not followed by more objects, as it is in an updated file.
pub fn pdf(bytes: &[u8]) -> Option<usize> {
    let line_end =
        |at: usize| bytes[at..].iter().take(2).take_while(|it| b"\r\n".contains(it)).count();
    let goes_on = |&end: &usize| {
        let next = &bytes[end..bytes.len().min(end + 32)];
        next.trim_ascii_start().starts_with(b"xref")
            || (next.trim_ascii_start().first().is_some_and(u8::is_ascii_digit)
                && memmem::find(next, b" obj").is_some())
    };
    marks(bytes, b"%%EOF").map(|at| at + 5 + line_end(at + 5)).find(|end| !goes_on(end))
}

pub fn sqlite(bytes: &[u8]) -> Option<usize> {
    let page = big(bytes, 16, 2).map(|len| if len == 1 { 1 << 16 } else { len })?;
    Some(page * big(bytes, 28, 4)?)
}

pub fn squashfs(bytes: &[u8]) -> Option<usize> {
    little(bytes, 40, 8)
}

pub fn uimage(bytes: &[u8]) -> Option<usize> {
    Some(64 + big(bytes, 12, 4)?)
}
