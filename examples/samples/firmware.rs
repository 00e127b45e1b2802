//! The firmware of a weather station: settings, two archives, a picture, and a note that is
//! hidden by XOR with a repeating key.

use std::io::{Cursor, Write};

use fastrand::Rng;
use flate2::write::GzEncoder;
use image::ImageFormat;
use zip::write::SimpleFileOptions;

use crate::landscape::Landscape;
use crate::{Result, append};

const NOTE: &[u8] = include_bytes!("note.txt");
const KEY: [u8; 4] = [0xc3, 0x9a, 0xe7, 0xb5];
/// 2025-03-04
const BUILT: u64 = 1_741_046_400;

pub fn image() -> Result<Vec<u8>> {
    let random = &mut Rng::with_seed(3);
    Ok([settings(random), system(random)?, splash()?, hidden_note(), pages(random)?].concat())
}

pub fn hidden_note() -> Vec<u8> {
    NOTE.iter().zip(KEY.iter().cycle()).map(|(byte, key)| byte ^ key).collect()
}

fn settings(random: &mut Rng) -> Vec<u8> {
    let mut text = "model=WS-200 weather station\nboard=C\nfirmware=2.4.1\nbootdelay=1\n\
        console=ttyS0,115200\nbootcmd=load system; show splash; run station\n"
        .to_owned();
    for sensor in ["temperature", "humidity", "pressure", "wind", "rain", "light"] {
        for point in 0..16 {
            let raw = 256 * point + random.u32(..40);
            text +=
                &format!("calibration.{sensor}.{point}={raw},{:.3}\n", 0.98 + 0.04 * random.f32());
        }
    }
    text.into_bytes()
}

fn readings(random: &mut Rng, hours: u32) -> String {
    let (mut csv, mut pressure) = ("hour,celsius,hectopascal,wind\n".to_owned(), 1013.0);
    for hour in 0..hours {
        let celsius = 9.0 - 5.0 * (hour as f32 * std::f32::consts::TAU / 24.0).cos() + random.f32();
        pressure += random.f32() - 0.5;
        csv += &format!("{hour},{celsius:.1},{pressure:.1},{}\n", random.u32(..30));
    }
    csv
}

/// A tar.gz
fn system(random: &mut Rng) -> Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    append(&mut tar, "etc/hostname", BUILT, b"weather-station\n")?;
    append(&mut tar, "etc/station.conf", BUILT, b"interval = 60\nunits = metric\nradio = on\n")?;
    append(&mut tar, "var/burn-in.csv", BUILT, readings(random, 2000).as_bytes())?;
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(&tar.into_inner()?)?;
    Ok(gzip.finish()?)
}

fn splash() -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    Landscape::new(4).photo(80, 0.0).write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

/// A zip
fn pages(random: &mut Rng) -> Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let page =
        "<!doctype html>\n<title>Weather station</title>\n<a href=\"demo.csv\">Readings</a>\n";
    for (name, text) in [("www/index.html", page), ("www/demo.csv", &readings(random, 1000))] {
        zip.start_file(
            name,
            SimpleFileOptions::default().last_modified_time(zip::DateTime::default()),
        )?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
