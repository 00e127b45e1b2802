//! Reading on a thread of its own: decompression overlaps the work on earlier bytes, and a job
//! that waits for a silent pipe can still be cancelled.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Entry;
use crate::error::{About, Error, Result, contain_panic};
use crate::job::Job;

const READ_LEN: usize = 256 << 10;
const READS_PER_BATCH: usize = 64;
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

enum Arrival {
    Bytes(Vec<u8>),
    /// The bytes that follow are those of this file in an archive.
    Entry(Entry),
    Failure(Error),
}

/// The reading thread's end. Sending fails once nobody listens.
pub(super) struct Sender {
    name: String,
    channel: mpsc::SyncSender<Arrival>,
    buffer: Vec<u8>,
}

impl Sender {
    pub fn send_all(&mut self, entry: Option<&Entry>, mut reader: impl Read) -> Result<()> {
        let send = |arrival| self.channel.send(arrival).map_err(|_| Error::Cancelled);
        entry.cloned().map(Arrival::Entry).map_or(Ok(()), send)?;
        while let len @ 1.. = reader.read(&mut self.buffer).about(&self.name)? {
            send(Arrival::Bytes(self.buffer[..len].to_vec()))?;
        }
        Ok(())
    }
}

pub(super) struct Arrivals {
    receiver: mpsc::Receiver<Arrival>,
    /// An entry or a failure, held back until the bytes before it have been handed over.
    held: Option<Arrival>,
}

impl Arrivals {
    pub fn of<R: Read>(name: &str, open: impl FnOnce() -> io::Result<R> + Send + 'static) -> Self {
        Self::sent_by(name, |sender| sender.send_all(None, open().about(&sender.name)?))
    }

    pub fn sent_by(
        name: &str,
        read: impl FnOnce(&mut Sender) -> Result<()> + Send + 'static,
    ) -> Self {
        let (channel, receiver) = mpsc::sync_channel(READS_PER_BATCH);
        let mut sender = Sender { name: name.to_owned(), channel, buffer: vec![0; READ_LEN] };
        // A decoder that panics on damaged data must not pass for the end of the input.
        std::thread::spawn(move || {
            if let Err(failure) = contain_panic(|| read(&mut sender)) {
                _ = sender.channel.send(Arrival::Failure(failure));
            }
        });
        Self { receiver, held: None }
    }

    /// Waits for some bytes and appends all that are there. `false` at the end of a file.
    pub fn append_available(&mut self, batch: &mut Vec<u8>, job: &Job) -> Result<bool> {
        let first = match self.held.take() {
            None => self.wait(job)?,
            held => held,
        };
        let len_before = batch.len();
        for arrival in first.into_iter().chain(self.receiver.try_iter().take(READS_PER_BATCH)) {
            let Arrival::Bytes(bytes) = arrival else {
                self.held = Some(arrival);
                break;
            };
            batch.extend(bytes);
        }
        let has_grown = batch.len() > len_before;
        match self.held.take_if(|held| !has_grown && matches!(held, Arrival::Failure(_))) {
            Some(Arrival::Failure(failure)) => Err(failure),
            _ => Ok(has_grown),
        }
    }

    /// After the end of a file, the next one of its archive.
    pub fn next_entry(&mut self) -> Option<Entry> {
        if let Some(Arrival::Entry(entry)) = self.held.take() { Some(entry) } else { None }
    }

    fn wait(&self, job: &Job) -> Result<Option<Arrival>> {
        loop {
            job.check()?;
            match self.receiver.recv_timeout(CANCEL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                arrival => return Ok(arrival.ok()),
            }
        }
    }
}
