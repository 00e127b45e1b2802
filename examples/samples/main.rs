//! Makes the window's samples again, from fixed seeds: `cargo run --example samples [NAME]`.

mod firmware;
mod landscape;
mod outage;
mod photos;
mod services;

use std::fs;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Make = fn() -> Result<Vec<u8>>;

const SAMPLES: &[(&str, Make)] = &[
    ("firmware.bin", firmware::image),
    ("holiday.tar", photos::archive),
    ("note.bin", || Ok(firmware::hidden_note())),
    ("server.log", || Ok(outage::log().into())),
    ("services.csv", || Ok(services::calls().into())),
];

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/samples");
    let only = std::env::args().nth(1);
    for (name, make) in SAMPLES.iter().filter(|it| only.as_deref().is_none_or(|only| only == it.0))
    {
        fs::write(folder.join(name), make()?)?;
    }
    Ok(())
}

/// Adds a file that last changed at `time`, in seconds from 1970.
fn append(tar: &mut tar::Builder<Vec<u8>>, path: &str, time: u64, bytes: &[u8]) -> Result<()> {
    let mut header = tar::Header::new_ustar();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    header.set_mtime(time);
    Ok(tar.append_data(&mut header, path, bytes)?)
}
