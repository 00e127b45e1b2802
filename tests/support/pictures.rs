//! Made-up photos. The benchmark uses these too.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, ImageFormat, Rgb, RgbImage};

/// Overlapping coloured discs. One seed gives the same scene at any size.
pub fn scene(seed: u64, width: u32, height: u32) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..));
    let mut picture = RgbImage::from_pixel(width, height, Rgb([120, 140, 160]));
    for _ in 0..40 {
        let [x, y, radius] = [random.f32(), random.f32(), 0.04 + 0.16 * random.f32()];
        let colour = [(); 3].map(|()| random.u8(..)).repeat(width as usize);
        for (index, row) in picture.chunks_exact_mut(3 * width as usize).enumerate() {
            let rise = (index as f32 + 0.5) / height as f32 - y;
            let reach = (radius * radius - rise * rise).max(0.0).sqrt();
            let [left, right] = [x - reach, x + reach]
                .map(|edge| 3 * (edge.clamp(0.0, 1.0) * width as f32).round() as usize);
            row[left..right].copy_from_slice(&colour[left..right]);
        }
    }
    picture
}

pub fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// With one of EXIF's orientations, from 1 to 8.
pub fn jpeg(picture: &RgbImage, quality: u8, orientation: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
    let entry = [0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    encoder.set_exif_metadata([&b"II*\0\x08\0\0\0\x01\0"[..], &entry, &[0; 4]].concat()).unwrap();
    let (width, height) = picture.dimensions();
    encoder.write_image(picture, width, height, image::ExtendedColorType::Rgb8).unwrap();
    bytes
}

/// A JPEG of a scene, in the shape of 4 to 3.
pub fn photo(seed: u64, width: u32) -> Vec<u8> {
    jpeg(&scene(seed, width, width / 4 * 3), 85, 1)
}
