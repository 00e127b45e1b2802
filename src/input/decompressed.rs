//! The bytes of a compressed stream, exactly as they were before compression.

use std::io::Read;
use std::sync::Arc;

use super::Source;
use super::compression::{Compression, Reader};
use super::expansion::{Counted, Limited, Meter};
use super::spool::Spool;
use crate::error::{About, Result};
use crate::job::{Job, Stage};

/// Takes off one layer of compression, zlib's too. Anything else is returned as it is.
pub fn decompressed(source: &Arc<Source>, job: &Job) -> Result<Arc<Source>> {
    let _phase = job.phase(Stage::Load, "decompress");
    let (bytes, name, meter) = (source.bytes(), source.name(), Meter::new(Some(source.len())));
    let stored = Box::new(std::io::BufReader::new(Counted(bytes, meter.clone())));
    let (format, decoder): (_, Reader) = match (Compression::of(bytes), bytes) {
        (Some(compression), _) => (compression.name, compression.decoder(stored).about(name)?),
        (None, [0x78, 0x01 | 0x5E | 0x9C | 0xDA, ..]) => {
            ("zlib", Box::new(flate2::bufread::ZlibDecoder::new(stored)))
        }
        _ => return Ok(source.clone()),
    };
    let mut limited = Limited { format, decoder, meter: Some(&meter) };
    let (mut spool, mut buffer) = (Spool::new(&format!("{name}, decompressed")), vec![0; 1 << 18]);
    while let len @ 1.. = limited.read(&mut buffer).about(name)? {
        job.check()?;
        spool.push(&buffer[..len])?;
    }
    source.if_intact(Source::from_spool(spool, None), job)
}
