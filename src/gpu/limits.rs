//! Measuring the rates that bound every kernel and upload.

use std::time::Instant;

use serde::Serialize;

use super::driver::{Event, Pinned};
use super::{Grid, Ptr, Queue, interface};
use crate::error::Result;

const RUNS: usize = 7;

interface! {
    source "limits";
    structs {
        struct Reading { vectors: Ptr<[u32; 4]>, len: usize, sink: Ptr<u32> }
    }
    kernels { READ_MEMORY = read_memory(Reading); }
}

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
        let (context, available) = (&self.workspace.context, self.workspace.memory.available()?);
        let len = (available / 2).clamp(2 * LINK_LEN, 4 << 30) / 4096 * 4096;
        let (bytes, sink) = (self.filled::<u8>(len, 1)?, self.zeros::<u32>(1)?);
        let reading = Reading { vectors: bytes.ptr().cast(), len: len / 16, sink: sink.ptr() };
        let read =
            self.median_rate(len, || self.launch(&READ_MEMORY, Grid::filling(1024), reading))?;
        let (start, copied) = (bytes.ptr().0, len / 4);
        let copy =
            self.median_rate(copied, || Ok(context.copy(bytes.at(copied).0, start, copied)?))?;
        let mut pinned = Pinned::new(context, LINK_LEN)?;
        let pinned = pinned.bytes();
        pinned.fill(1);
        // SAFETY: nothing writes to `pinned` again, and it waits for the card before it is freed.
        let send = || Ok(unsafe { context.send(start, pinned) }?);
        Ok(Limits { read, copy, link: self.median_rate(LINK_LEN, send)? })
    }

    fn median_rate(&self, len: usize, work: impl Fn() -> Result<()>) -> Result<f64> {
        // An idle card needs a moment to raise its clocks.
        let warming = Instant::now();
        while warming.elapsed().as_millis() < 50 {
            work().and_then(|()| self.wait())?;
        }
        let mut rates = Vec::new();
        for _ in 0..RUNS {
            let started = Event::now(&self.workspace.context)?;
            work()?;
            let ended = Event::now(&self.workspace.context)?;
            self.wait()?;
            rates.push(len as f64 / started.ms_until(&ended)? / 1e6);
        }
        rates.sort_by(f64::total_cmp);
        Ok(rates[RUNS / 2])
    }
}
