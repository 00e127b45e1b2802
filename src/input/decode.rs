//! From stored bytes to UTF-8: gzip, zstd, byte order marks and named encodings.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::error::{Error, Result};

pub type Encoding = &'static encoding_rs::Encoding;
pub(super) type Reader<'a> = Box<dyn Read + Send + 'a>;

pub(super) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub fn encoding_by_name(name: &str) -> Result<Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        Error::invalid(format!("unknown encoding \"{name}\"; try latin1, utf-16le or shift_jis"))
    })
}

pub fn has_utf16_mark(head: &[u8]) -> bool {
    matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

fn is_gzip(head: &[u8]) -> bool {
    head.starts_with(&[0x1F, 0x8B])
}

fn is_zstd(head: &[u8]) -> bool {
    matches!(head, [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
}

pub(super) fn needs_decoding(head: &[u8], encoding: Option<Encoding>) -> bool {
    let is_foreign = encoding.is_some_and(|encoding| encoding != encoding_rs::UTF_8);
    is_gzip(head) || is_zstd(head) || has_utf16_mark(head) || is_foreign
}

/// The text in `stored`, without a byte order mark. Invalid UTF-8 passes through as it is.
pub(super) fn decode<'a>(stored: Reader<'a>, encoding: Option<Encoding>) -> io::Result<Reader<'a>> {
    let mut stored = BufReader::with_capacity(1 << 16, stored);
    let expanded: Reader = match stored.fill_buf()? {
        head if is_gzip(head) => Box::new(Archive("gzip", MultiGzDecoder::new(stored))),
        head if is_zstd(head) => Box::new(Archive("zstd", ZstdFrames(stored, FrameDecoder::new()))),
        _ => Box::new(stored),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).bom_override(true);
    Ok(Box::new(decoder.build(expanded)))
}

/// Puts a decompressor's errors in the user's words.
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let describe = |cause| format!("the {} data is damaged or cut short ({cause})", self.0);
        self.1.read(buffer).map_err(|cause| io::Error::other(describe(cause)))
    }
}

/// ruzstd's own reader stops after one frame and leaves its checksum to the caller.
struct ZstdFrames<R>(R, FrameDecoder);

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(stored, frame) = self;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBlocks(1);
                frame.decode_blocks(&mut *stored, strategy).map_err(io::Error::other)?;
                continue;
            }
            let stated = frame.get_checksum_from_data();
            if stated.is_some() && stated != frame.get_calculated_checksum() {
                return Err(io::Error::other("wrong checksum"));
            }
            if stored.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match frame.reset(&mut *stored) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => _ = io::copy(&mut stored.take(length.into()), &mut io::sink())?,
                result => result.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}
