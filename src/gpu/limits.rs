//! Measuring the rates that bound every kernel and upload.

use std::time::Instant;

use cudarc::driver::result;
use cudarc::driver::sys::CUevent_flags;
use serde::Serialize;

use super::{Grid, Module, Queue};
use crate::error::Result;

const KERNELS: Module = crate::gpu::ptx_module!("limits");
const RUNS: usize = 7;

/// In GB/s. A copy counts each byte once.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    pub read: f64,
    pub copy: f64,
    pub link: f64,
}

impl Queue<'_> {
    pub fn measure_limits(&self) -> Result<Limits> {
        const LINK_LEN: usize = 256 << 20;
        let len = (self.gpu.memory.available()? / 2).clamp(2 * LINK_LEN, 4 << 30) / 4096 * 4096;
        let (bytes, sink) = (self.filled::<u8>(len, 1)?, self.zeros::<u32>(1)?);
        let (start, stream) = (bytes.at(0), self.gpu.stream.cu_stream());
        let read = self.median_rate(len, || {
            self.launch(&KERNELS, "read_memory", Grid::filling(1024), &[&bytes, &(len / 16), &sink])
        })?;
        let copied = len / 4;
        let copy = self.median_rate(copied, || {
            // SAFETY: both ranges are inside `bytes`, and they do not overlap.
            Ok(unsafe { result::memcpy_dtod_async(bytes.at(copied).0, start.0, copied, stream) }?)
        })?;
        // SAFETY: the memory is filled before it is read.
        let mut pinned = unsafe { self.gpu.context.alloc_pinned_with_flags::<u8>(LINK_LEN, 0) }?;
        let pinned = pinned.as_mut_slice()?;
        pinned.fill(1);
        // SAFETY: `bytes` is longer than `pinned`, which outlives the wait in `median_rate`.
        let send = || Ok(unsafe { result::memcpy_htod_async(start.0, pinned, stream) }?);
        Ok(Limits { read, copy, link: self.median_rate(LINK_LEN, send)? })
    }

    fn median_rate(&self, len: usize, work: impl Fn() -> Result<()>) -> Result<f64> {
        let now = || self.gpu.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        // An idle card needs a moment to raise its clocks.
        let warming = Instant::now();
        while warming.elapsed().as_millis() < 50 {
            work().and_then(|()| self.wait())?;
        }
        let mut rates = Vec::new();
        for _ in 0..RUNS {
            let started = now()?;
            work()?;
            let ended = now()?;
            self.wait()?;
            rates.push(len as f64 / f64::from(started.elapsed_ms(&ended)?) / 1e6);
        }
        rates.sort_by(f64::total_cmp);
        Ok(rates[RUNS / 2])
    }
}
