//! The one table of decompressors, by their magic numbers.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use rapidgzip_core::{DecodeError, DecoderReader, GzipErrorKind};

pub(super) type Reader<'a> = Box<dyn Read + 'a>;
pub(super) type Buffered<'a> = Box<dyn BufRead + 'a>;

/// A decoder may keep 2^this bytes of history, which is the most that `zstd --long` asks for.
const MAX_HISTORY_LOG: u32 = 31;

pub(super) struct Compression {
    pub name: &'static str,
    starts: fn(&[u8]) -> bool,
    open_frame: for<'a> fn(Buffered<'a>) -> io::Result<Box<dyn Frame<'a> + 'a>>,
}

pub(super) static GZIP: Compression = Compression {
    name: "gzip",
    starts: |head| head.starts_with(&[0x1F, 0x8B]),
    open_frame: |stored| Ok(Box::new(flate2::bufread::GzDecoder::new(stored))),
};

static ALL: [&Compression; 5] = [
    &GZIP,
    &Compression {
        name: "zstd",
        starts: |head| {
            matches!(head, [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
        },
        open_frame: |stored| {
            let mut frame = zstd::Decoder::with_buffer(stored)?.single_frame();
            frame.window_log_max(MAX_HISTORY_LOG).map(|()| Box::new(frame) as _)
        },
    },
    &Compression {
        name: "xz",
        starts: |head| head.starts_with(b"\xFD7zXZ\0"),
        open_frame: |stored| {
            let kibibytes = 1 << (MAX_HISTORY_LOG - 10);
            Ok(Box::new(lzma_rust2::XzReader::new_mem_limit(stored, true, kibibytes)))
        },
    },
    &Compression {
        name: "bzip2",
        // A text can start with the first four bytes, so the mark of a block or of the end counts too.
        starts: |head| match head {
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] => {
                rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17\x72\x45\x38\x50\x90")
            }
            _ => false,
        },
        open_frame: |stored| Ok(Box::new(bzip2::bufread::BzDecoder::new(stored))),
    },
    &Compression {
        name: "lz4",
        starts: |head| head.starts_with(b"\x04\x22\x4D\x18") || head.starts_with(LZ4_LEGACY),
        open_frame: |mut stored| {
            let has_end_mark = stored.fill_buf()?.first() != LZ4_LEGACY.first();
            Ok(Box::new(lz4_flex::frame::FrameDecoder::new(Lz4Input { stored, has_end_mark })))
        },
    },
];

const LZ4_LEGACY: &[u8] = b"\x02\x21\x4C\x18";

impl Compression {
    pub fn of(head: &[u8]) -> Option<&'static Self> {
        ALL.into_iter().find(|compression| (compression.starts)(head))
    }

    pub fn decoder<'a>(&'static self, stored: Buffered<'a>) -> io::Result<Reader<'a>> {
        Ok(Box::new(Frames { compression: self, frame: Some((self.open_frame)(stored)?) }))
    }
}

/// A decoder that stops at the end of one frame.
trait Frame<'a>: Read {
    fn into_rest(self: Box<Self>) -> Buffered<'a>;
}

macro_rules! frames {
    ($($decoder:ty: |$frame:ident| $rest:expr,)*) => {$(
        impl<'a> Frame<'a> for $decoder {
            fn into_rest(self: Box<Self>) -> Buffered<'a> {
                let $frame = *self;
                $rest
            }
        }
    )*};
}

frames! {
    flate2::bufread::GzDecoder<Buffered<'a>>: |frame| frame.into_inner(),
    zstd::Decoder<'static, Buffered<'a>>: |frame| frame.finish(),
    lzma_rust2::XzReader<Buffered<'a>>: |frame| frame.into_inner(),
    bzip2::bufread::BzDecoder<Buffered<'a>>: |frame| frame.into_inner(),
    lz4_flex::frame::FrameDecoder<Lz4Input<'a>>: |frame| frame.into_inner().stored,
}

/// Frames one after another, as `cat` joins them, and the zeros with which tar programs pad them.
struct Frames<'a> {
    compression: &'static Compression,
    frame: Option<Box<dyn Frame<'a> + 'a>>,
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut frame) = self.frame.take_if(|_| !buffer.is_empty()) {
            if let len @ 1.. = frame.read(buffer)? {
                self.frame = Some(frame);
                return Ok(len);
            }
            let mut rest = frame.into_rest();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            if !rest.fill_buf()?.is_empty() {
                self.frame = Some((self.compression.open_frame)(rest)?);
            }
        }
        Ok(0)
    }
}

/// The decoder takes a file that is cut between two blocks for a whole one, unless a read fails.
struct Lz4Input<'a> {
    stored: Buffered<'a>,
    has_end_mark: bool,
}

impl Read for Lz4Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stored.read(buffer)? {
            0 if self.has_end_mark && !buffer.is_empty() => Err(io::Error::other("no end mark")),
            len => Ok(len),
        }
    }
}

/// gzip with random access, which all cores can share.
pub(super) struct ParallelGzip<S> {
    stored: Arc<S>,
    reader: DecoderReader,
}

impl<S: rapidgzip_core::ReadAt + 'static> ParallelGzip<S> {
    pub fn new(stored: S, threads: usize) -> io::Result<Self> {
        let stored = Arc::new(stored);
        let decoder = rapidgzip_core::Decoder::builder().decoder_threads(threads).build();
        let reader = decoder.map_err(io::Error::other)?.reader(stored.clone());
        let reader = reader.map_err(io::Error::other)?;
        // Left to itself, it takes longer to find its width than most files take.
        reader.request_workers(threads).map_err(io::Error::other)?;
        Ok(Self { stored, reader })
    }

    fn is_about_padding(&self, error: &io::Error) -> io::Result<bool> {
        let Some(&DecodeError::InvalidGzip {
            mut offset,
            reason: GzipErrorKind::TrailingGarbage | GzipErrorKind::Truncated,
        }) = error.get_ref().and_then(|cause| cause.downcast_ref())
        else {
            return Ok(false);
        };
        let (mut buffer, mut zeros) = ([0; 4096], 0);
        while let len @ 1.. = self.stored.read_at(offset, &mut buffer)? {
            if buffer[..len].iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
            (offset, zeros) = (offset + len as u64, zeros + len);
        }
        Ok(zeros > 0)
    }
}

impl<S: rapidgzip_core::ReadAt + 'static> Read for ParallelGzip<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.reader.read(buffer) {
            Err(error) if self.is_about_padding(&error)? => Ok(0),
            outcome => outcome,
        }
    }
}
