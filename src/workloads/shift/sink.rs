//! Where shifted bytes go: each batch is verified if asked, and written while the next is made.

use std::ops::Range;
use std::time::Instant;

use super::Cipher;
use crate::error::{About, Error, OUTPUT, Result};
use crate::input::Source;
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::parallel::{pieces, prefer_huge_pages};

pub struct Sink<'a, 'o> {
    source: &'a Source,
    /// For the next byte that is verified.
    cipher: Cipher,
    job: &'a Job,
    out: Option<Out<'o>>,
    /// `None` unless batches are verified.
    verified_in_ms: Option<f64>,
    /// Where the batches so far end. If the GPU fails, the CPU offers them again.
    taken: usize,
    spare: Vec<u8>,
    unwritten: Vec<u8>,
}

impl<'a, 'o> Sink<'a, 'o> {
    pub fn new(
        source: &'a Source,
        cipher: &'a Cipher,
        verify: bool,
        out: Option<Out<'o>>,
        job: &'a Job,
    ) -> Self {
        let (verified_in_ms, spare, unwritten) = (verify.then_some(0.0), Vec::new(), Vec::new());
        Self { source, cipher: *cipher, job, out, verified_in_ms, taken: 0, spare, unwritten }
    }

    /// Whether anything would look at the shifted bytes.
    pub fn reads_bytes(&self) -> bool {
        self.out.is_some() || self.verified_in_ms.is_some()
    }

    /// Takes the shifted bytes of `batch`, which `fill` makes.
    pub fn take<T>(
        &mut self,
        batch: Range<usize>,
        fill: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<T> {
        let mut bytes = std::mem::take(&mut self.spare);
        if bytes.len() < batch.len() {
            bytes = vec![0; batch.len()];
            prefer_huge_pages(&mut bytes);
        }
        bytes.truncate(batch.len());
        let mut written = Ok(());
        let filled = rayon::in_place_scope(|scope| {
            scope.spawn(|_| written = self.write());
            fill(&mut bytes)
        });
        self.spare = std::mem::take(&mut self.unwritten);
        let first_new = self.taken.clamp(batch.start, batch.end);
        bytes.drain(..first_new - batch.start);
        let checked =
            written.and(filled).and_then(|value| self.verify(first_new, &bytes).and(Ok(value)));
        let value = self.source.if_intact(checked, self.job)?;
        (self.unwritten, self.taken) = (bytes, self.taken.max(batch.end));
        self.job.check().map(|()| value)
    }

    /// Returns the time of the plain loop, if it ran.
    pub fn finish(mut self) -> Result<Option<f64>> {
        self.write().map(|()| self.verified_in_ms)
    }

    fn write(&mut self) -> Result<()> {
        self.out.as_mut().map_or(Ok(()), |out| out.write_all(&self.unwritten).about(OUTPUT))
    }

    fn verify(&mut self, start: usize, shifted: &[u8]) -> Result<()> {
        let Some(ms) = &mut self.verified_in_ms else { return Ok(()) };
        let (_phase, started) = (self.job.phase(Stage::Compute, "verify"), Instant::now());
        for piece in pieces(0..shifted.len(), 1 << 20) {
            self.job.check()?;
            let input = start + piece.start..start + piece.end;
            let plainly = |input: &[u8]| {
                let output = self.cipher.apply_plainly(input);
                if self.cipher.keyword.is_some() {
                    self.cipher = self.cipher.after(self.cipher.symbols_in(input));
                }
                output
            };
            if self.source.with_range(input.clone(), plainly)? != shifted[piece] {
                return Err(Error::invalid(format!("verification failed within bytes {input:?}")));
            }
        }
        *ms += started.elapsed().as_secs_f64() * 1e3;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workloads::shift::{Alphabet, Keyword, cpu};

    #[test]
    fn the_cpu_takes_over_part_way_without_repeating_or_losing_a_byte() {
        let (source, job) = (Source::from_bytes("input", &b"abcdefghij"[..]), Job::default());
        let keyword = Some(Keyword::of_steps(&[1, 2]));
        let cipher = Cipher { keyword, ..Cipher::new(Alphabet::Letters, 0) };
        let mut out = Vec::new();
        let mut sink = Sink::new(&source, &cipher, true, Some(&mut out), &job);
        sink.take(0..3, |bytes| std::io::Read::read_exact(&mut &b"bdd"[..], bytes).about(""))
            .unwrap();
        assert!(sink.take(3..6, |_| Err::<(), _>(Error::GpuMemory)).is_err());
        assert_eq!(cpu::shift(&source, &cipher, &mut sink, &job).unwrap(), 10);
        sink.finish().unwrap();
        assert_eq!(out, b"bddffhhjjl");
    }
}
