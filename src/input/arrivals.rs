//! Reading on a thread of its own: decompression overlaps the work on earlier bytes, and a job
//! that waits for a silent pipe can still be cancelled.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::error::{About, Result, contain_panic};
use crate::job::Job;

const READ_LEN: usize = 256 << 10;
const READS_PER_BATCH: usize = 64;
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Arrivals {
    name: String,
    receiver: mpsc::Receiver<io::Result<Vec<u8>>>,
    /// Held back until the data before it has been handed over.
    failure: Option<io::Error>,
}

impl Arrivals {
    pub fn of<R: Read>(name: &str, open: impl FnOnce() -> io::Result<R> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(READS_PER_BATCH);
        std::thread::spawn(move || {
            let send_all = |mut reader: R| {
                let mut buffer = vec![0; READ_LEN];
                while let len @ 1.. = reader.read(&mut buffer)?
                    && sender.send(Ok(buffer[..len].to_vec())).is_ok()
                {}
                Ok(())
            };
            // A decoder that panics on damaged data must not pass for the end of the input.
            let outcome = contain_panic(|| Ok(open().and_then(send_all)))
                .unwrap_or_else(|_| Err(io::Error::other("internal error while reading")));
            if let Err(failure) = outcome {
                _ = sender.send(Err(failure));
            }
        });
        Self { name: name.to_owned(), receiver, failure: None }
    }

    /// Waits for some bytes and appends all that are there. `false` at the end of the input.
    pub fn append_available(&mut self, batch: &mut Vec<u8>, job: &Job) -> Result<bool> {
        let first = loop {
            job.check()?;
            match self.receiver.recv_timeout(CANCEL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                first => break first.ok(),
            }
        };
        let len_before = batch.len();
        for piece in first.into_iter().chain(self.receiver.try_iter().take(READS_PER_BATCH)) {
            match piece {
                Ok(piece) => batch.extend(piece),
                Err(failure) => self.failure = Some(failure),
            }
        }
        if batch.len() > len_before {
            return Ok(true);
        }
        self.failure.take().map_or(Ok(false), Err).about(&self.name)
    }
}
