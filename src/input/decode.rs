//! From stored bytes to UTF-8: gzip, zstd, byte order marks and named encodings.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::error::{Error, Result};

pub type Encoding = &'static encoding_rs::Encoding;
pub(super) type Reader<'a> = Box<dyn Read + Send + 'a>;

pub(super) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// An archive may expand to so many times what has been read of it, plus `FREE_EXPANSION`.
const MAX_RATIO: usize = 500;
const FREE_EXPANSION: usize = 512 << 20;
/// The same for what the zstd decoder holds in memory.
const FREE_WINDOW: usize = 128 << 20;
const ZSTD_BLOCK: usize = 128 << 10;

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
    let stored_len = Arc::<AtomicUsize>::default();
    let mut stored = BufReader::with_capacity(1 << 16, Counted(stored, stored_len.clone()));
    let archive = |format, reader| Box::new(Archive { format, reader, stored_len, len: 0 });
    let expanded: Reader = match stored.fill_buf()? {
        head if is_gzip(head) => archive("gzip", Box::new(MultiGzDecoder::new(stored))),
        head if is_zstd(head) => archive("zstd", Box::new(ZstdFrames(stored, FrameDecoder::new()))),
        _ => Box::new(stored),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).bom_override(true);
    Ok(Box::new(decoder.build(expanded)))
}

struct Counted<'a>(Reader<'a>, Arc<AtomicUsize>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| _ = self.1.fetch_add(len, Relaxed))
    }
}

/// Holds a decompressor to the limit, and puts its errors in the user's words.
struct Archive<'a> {
    format: &'static str,
    reader: Reader<'a>,
    /// The bytes that have gone in and come out so far.
    stored_len: Arc<AtomicUsize>,
    len: usize,
}

impl Read for Archive<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = check_expansion(self.len, self.stored_len.load(Relaxed), FREE_EXPANSION)
            .and_then(|()| self.reader.read(buffer));
        read.inspect(|len| self.len += len).map_err(|cause| {
            io::Error::other(match cause.kind() {
                io::ErrorKind::FileTooLarge => format!(
                    "the {} data expands to more than {MAX_RATIO} times its size; decompress it first",
                    self.format
                ),
                _ => format!("the {} data is damaged or cut short ({cause})", self.format),
            })
        })
    }
}

fn check_expansion(len: usize, stored_len: usize, free_len: usize) -> io::Result<()> {
    let is_allowed = len <= free_len + MAX_RATIO * stored_len;
    if is_allowed { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

/// ruzstd's own reader stops after one frame and leaves its checksum to the caller.
struct ZstdFrames<R>(R, FrameDecoder);

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(stored, frame) = self;
        // Nothing comes out until the frame's window is full, and a header can make that terabytes.
        let mut held = 0;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                check_expansion(held, frame.bytes_read_from_source() as usize, FREE_WINDOW)?;
                held += ZSTD_BLOCK;
                let strategy = BlockDecodingStrategy::UptoBytes(ZSTD_BLOCK);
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
            // A reused decoder would allocate the whole window at once, or refuse a large one.
            (*frame, held) = (FrameDecoder::new(), 0);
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
