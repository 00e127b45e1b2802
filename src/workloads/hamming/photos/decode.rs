//! From a file to upright pixels, within the shared budget of memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{
    DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage,
    RgbaImage,
};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::budget::{BUDGET, Share};
use crate::error::contain_panic;
use crate::format;
use crate::job::Job;

pub const UNSUPPORTED: &str = "its format is not supported";
const MAX_PIXELS: u64 = 500_000_000;
/// The filters grow with the sides, and the budget does not count them.
const MAX_SIDE: u32 = 200_000;
/// Room for a decoder's own buffers, and for a copy in another colour type or turned.
const SPARE_BYTES_PER_PIXEL: u64 = 6;

/// What will be made of the pixels, so that a JPEG is decoded no finer than that.
#[derive(Clone, Copy)]
pub enum Need {
    /// With at least this many pixels on the shorter side.
    Brightness(usize),
    /// With at least this many pixels on the longer side.
    Colour(usize),
}

pub struct Decoded {
    /// Upright, and perhaps reduced.
    pub pixels: DynamicImage,
    /// Of the upright picture, before any reduction.
    pub size: [u32; 2],
    pub reduction: Reduction,
    /// The file is an animation or has several pages, and this is the first.
    pub has_more_frames: bool,
    _share: Share,
}

/// Each pixel stands for a square of the whole picture's. Those along two edges overhang it.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub by: usize,
    /// At the left and at the top, in pixels of the whole picture.
    pub overhang: [usize; 2],
}

impl Decoded {
    fn as_stored(pixels: DynamicImage, size: [u32; 2], by: usize, _share: Share) -> Self {
        Self {
            pixels,
            size,
            reduction: Reduction { by, overhang: [0; 2] },
            has_more_frames: false,
            _share,
        }
    }

    fn set_upright(&mut self, orientation: Orientation) {
        use Orientation::*;
        self.pixels.apply_orientation(orientation);
        if matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH) {
            self.size.reverse();
        }
        // As stored, the squares overhang at the right and at the bottom.
        let is_reversed = [
            matches!(orientation, FlipHorizontal | Rotate180 | Rotate90 | Rotate270FlipH),
            matches!(orientation, FlipVertical | Rotate180 | Rotate270 | Rotate270FlipH),
        ];
        for axis in (0..2).filter(|&axis| is_reversed[axis]) {
            let len = self.size[axis] as usize;
            self.reduction.overhang[axis] = len.next_multiple_of(self.reduction.by) - len;
        }
    }
}

/// Why a file gives no picture, as the end of a sentence about it.
pub type Reason = String;

/// Gives the picture at `path` to `work`, which must not use the thread pool.
pub fn with_picture<T>(
    path: &Path,
    need: Need,
    job: &Job,
    work: impl FnOnce(Decoded) -> T,
) -> Result<T, Reason> {
    contain_panic(|| Ok(decode(path, need, job).map(work))).unwrap_or_else(|it| Err(damaged(it)))
}

/// The upright picture, at most `side` pixels wide and high.
pub fn thumbnail(path: &Path, side: u32, job: &Job) -> Result<RgbaImage, Reason> {
    with_picture(path, Need::Colour(side as usize), job, |decoded| {
        let is_small = decoded.pixels.width().max(decoded.pixels.height()) <= side;
        if is_small { decoded.pixels } else { decoded.pixels.thumbnail(side, side) }.into_rgba8()
    })
}

fn decode(path: &Path, need: Need, job: &Job) -> Result<Decoded, Reason> {
    let open = || {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        let mut reader = BufReader::with_capacity(1 << 16, Cancellable { file, job });
        io::Result::Ok((image::guess_format(reader.fill_buf()?).ok(), len, reader))
    };
    let (format, len, reader) = open().map_err(|error| error.to_string())?;
    let (mut decoded, orientation) = match format {
        Some(ImageFormat::Jpeg) => decode_jpeg(reader, len, need)?,
        Some(format) => decode_other(reader, format)?,
        None if len == 0 => return Err("it is empty".to_owned()),
        None => return Err("it is damaged, or of a format that is not supported".to_owned()),
    };
    if decoded.size.contains(&0) {
        return Err(damaged("it has no pixels"));
    }
    decoded.set_upright(orientation);
    Ok(decoded)
}

fn damaged(cause: impl ToString) -> Reason {
    let cause = cause.to_string();
    format!("it is damaged ({})", cause.lines().next().unwrap_or_default().trim())
}

fn reserve([width, height]: [u32; 2], bytes: impl FnOnce(u64) -> u64) -> Result<Share, Reason> {
    let pixels = u64::from(width) * u64::from(height);
    (pixels <= MAX_PIXELS && width.max(height) <= MAX_SIDE)
        .then(|| Share::take(bytes(pixels)))
        .flatten()
        .ok_or_else(|| {
            let [width, height] = [width, height].map(format::count);
            format!("it is too large ({width} x {height} pixels)")
        })
}

fn decode_other(
    mut file: impl BufRead + Seek,
    format: ImageFormat,
) -> Result<(Decoded, Orientation), Reason> {
    let explain = |error| match error {
        ImageError::Unsupported(_) => UNSUPPORTED.to_owned(),
        ImageError::Limits(_) => "it is too large".to_owned(),
        other => damaged(other),
    };
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(BUDGET);
    let mut reader = ImageReader::with_format(&mut file, format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (size, bytes) = (decoder.dimensions().into(), decoder.total_bytes());
    let share = reserve(size, |pixels| bytes + bytes.max(SPARE_BYTES_PER_PIXEL * pixels))?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let pixels = DynamicImage::from_decoder(decoder).map_err(explain)?;
    let decoded = Decoded::as_stored(pixels, size, 1, share);
    // What cannot be told is taken to have more.
    let has_more_frames = file.rewind().is_err() || has_more_frames(file, format).unwrap_or(true);
    Ok((Decoded { has_more_frames, ..decoded }, orientation))
}

fn has_more_frames(file: impl BufRead + Seek, format: ImageFormat) -> Option<bool> {
    Some(match format {
        ImageFormat::Png => PngDecoder::new(file).ok()?.is_apng().ok()?,
        ImageFormat::WebP => WebPDecoder::new(file).ok()?.has_animation(),
        ImageFormat::Tiff => tiff::decoder::Decoder::new(file).ok()?.more_images(),
        ImageFormat::Gif => {
            let mut frames = gif::Decoder::new(file).ok()?;
            frames.next_frame_info().ok()?;
            frames.next_frame_info().ok()?.is_some()
        }
        _ => false,
    })
}

/// `image` would decode every pixel in colour, and fill what is missing of a cut-off file with grey.
fn decode_jpeg(
    mut reader: impl BufRead + Seek,
    len: u64,
    need: Need,
) -> Result<(Decoded, Orientation), Reason> {
    let any_size = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Cameras write odd headers, which do no harm. Damage to the picture itself does.
    let lenient = any_size.set_strict_mode(false);
    let mut headers = JpegDecoder::new_with_options(&mut reader, lenient);
    headers.decode_headers().map_err(damaged)?;
    let (width, height) = headers.dimensions().expect("the headers are decoded");
    let orientation = headers.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let has_brightness =
        matches!(headers.input_colorspace(), Some(ColorSpace::YCbCr | ColorSpace::Luma));
    let holds_coefficients = headers.buffers_all_coefficients() == Some(true);
    let (room, needs_colour) = match need {
        Need::Brightness(side) => (width.min(height) / side, false),
        Need::Colour(side) => (width.max(height) / side, true),
    };
    // A small picture's hash feels the rounding of its colours, which other programs hash too.
    let skips_colour = has_brightness && !needs_colour && room >= 2;
    let colours = if skips_colour { ColorSpace::Luma } else { ColorSpace::RGB };
    let (scale, shrink) = match room {
        8.. => (Some(JpegScale::Eighth), 8),
        4.. => (Some(JpegScale::Quarter), 4),
        2.. => (Some(JpegScale::Half), 2),
        _ => (None, 1),
    };
    let size = [width as u32, height as u32];
    let share = reserve(size, |pixels| {
        // Up to three of 2 bytes for each pixel, in a progressive file.
        let coefficients = if holds_coefficients { 6 * pixels } else { 0 };
        len + coefficients + (3 + SPARE_BYTES_PER_PIXEL) * pixels / (shrink * shrink)
    })?;

    let mut bytes = Vec::with_capacity(len as usize);
    let read = reader.rewind().and_then(|()| reader.take(len).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    let options = lenient.jpeg_set_out_colorspace(colours).jpeg_set_scale(scale);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&bytes[..]), options);
    decoder.decode_headers().map_err(damaged)?;
    decoder.set_options(options.set_strict_mode(true));
    let samples = decoder.decode().map_err(damaged)?;
    let (width, height) = decoder.output_dimensions().expect("the picture is decoded");
    let pixels = match colours {
        ColorSpace::Luma => {
            GrayImage::from_raw(width as u32, height as u32, samples).map(DynamicImage::from)
        }
        _ => RgbImage::from_raw(width as u32, height as u32, samples).map(DynamicImage::from),
    };
    let decoded = Decoded::as_stored(pixels.ok_or(UNSUPPORTED)?, size, shrink as usize, share);
    Ok((decoded, orientation.unwrap_or(Orientation::NoTransforms)))
}

/// Stops a decoder in the middle of a large file.
struct Cancellable<'a> {
    file: File,
    job: &'a Job,
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.job.check().map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}

impl Seek for Cancellable<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
