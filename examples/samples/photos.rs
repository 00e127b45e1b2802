//! A holiday's photos, and the copies that sharing, editing and a backup have left of some.

use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::{ImageEncoder, RgbImage};

use crate::landscape::Landscape;
use crate::{Result, append};

const SCENES: u64 = 10;
const WIDTH: u32 = 640;
/// 2025-08-09, in the morning.
const FIRST_DAY: u64 = 1_754_726_400;
const DAY: u64 = 86_400;
/// As EXIF numbers them.
const UPRIGHT: u8 = 1;
const TURN_RIGHT: u8 = 6;

pub fn archive() -> Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for scene in 0..SCENES {
        let (landscape, number) = (Landscape::new(scene), 2041 + 7 * scene);
        let (photo, taken) = (landscape.photo(WIDTH, 0.0), FIRST_DAY + scene * DAY / 3);
        let mut add = |path: String, days_later: u64, bytes: &[u8]| {
            append(&mut tar, &path, taken + days_later * DAY, bytes)
        };
        let original = jpeg(&photo, 78, UPRIGHT)?;
        add(format!("Camera/IMG_{number}.jpg"), 0, &original)?;
        if [1, 2, 4, 7].contains(&scene) {
            let small = imageops::resize(&photo, WIDTH / 2, WIDTH / 8 * 3, FilterType::Triangle);
            add(format!("Messages/received_{}.jpg", 310 + scene), 2, &jpeg(&small, 60, UPRIGHT)?)?;
        }
        if [1, 5].contains(&scene) {
            let brighter = jpeg(&imageops::brighten(&photo, 22), 65, UPRIGHT)?;
            add(format!("Edited/IMG_{number}-bright.jpg"), 9, &brighter)?;
        }
        if [1, 8].contains(&scene) {
            add(format!("Backup/IMG_{number} (1).jpg"), 40, &original)?;
        }
        if scene == 2 {
            let on_its_side = jpeg(&imageops::rotate270(&photo), 65, TURN_RIGHT)?;
            add(format!("Backup/IMG_{number}.jpg"), 40, &on_its_side)?;
        }
        // A second shot of the same view, which only a larger distance finds.
        if scene == 3 {
            let again = jpeg(&landscape.photo(WIDTH, 0.025), 78, UPRIGHT)?;
            add(format!("Camera/IMG_{}.jpg", number + 1), 0, &again)?;
        }
    }
    Ok(tar.into_inner()?)
}

fn jpeg(picture: &RgbImage, quality: u8, orientation: u8) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
    let entry = [0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    encoder.set_exif_metadata([&b"II*\0\x08\0\0\0\x01\0"[..], &entry, &[0; 4]].concat())?;
    let (width, height) = picture.dimensions();
    encoder.write_image(picture, width, height, image::ExtendedColorType::Rgb8)?;
    Ok(bytes)
}
