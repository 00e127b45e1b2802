//! Inputs that stay on the card between queries, least recently used out first.

use std::any::Any;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::{Buffer, Queue};
use crate::error::Result;
use crate::input::{Identity, Key};
use crate::job::Stage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResidentInfo {
    pub name: String,
    pub bytes: usize,
}

struct Entry {
    key: Key,
    owner: Weak<Key>,
    info: ResidentInfo,
    buffer: Arc<dyn Any + Send + Sync>,
}

#[derive(Default)]
pub(super) struct Residents(Mutex<Vec<Entry>>);

impl Residents {
    pub fn list(&self) -> Vec<ResidentInfo> {
        self.0.lock().iter().rev().map(|entry| entry.info.clone()).collect()
    }

    /// Drops the oldest input that no running job holds; `false` if there is none.
    pub fn evict_one(&self) -> bool {
        let mut entries = self.0.lock();
        let idle = entries.iter().position(|entry| Arc::strong_count(&entry.buffer) == 1);
        idle.map(|idle| entries.remove(idle)).is_some()
    }

    pub fn drop_closed(&self) -> bool {
        let is_closed = |entry: &mut Entry| entry.owner.strong_count() == 0;
        let closed: Vec<Entry> = self.0.lock().extract_if(.., is_closed).collect();
        !closed.is_empty()
    }

    pub fn touch(&self, identity: &Identity) -> Option<Arc<dyn Any + Send + Sync>> {
        let mut entries = self.0.lock();
        let index = entries.iter().position(|entry| entry.key == **identity)?;
        let mut entry = entries.remove(index);
        if entry.owner.strong_count() == 0 {
            entry.owner = Arc::downgrade(identity);
        }
        Some(entries.push_mut(entry).buffer.clone())
    }
}

impl Queue<'_> {
    /// The card's copy of an input, made by `upload` unless it is still there.
    pub fn resident<T: Pod + Send + Sync>(
        &self,
        identity: &Identity,
        name: &str,
        upload: impl FnOnce() -> Result<Buffer<T>>,
    ) -> Result<Arc<Buffer<T>>> {
        let residents = &self.gpu.residents;
        if let Some(Ok(buffer)) = residents.touch(identity).map(Arc::downcast) {
            return Ok(buffer);
        }
        let _phase = self.job.phase(Stage::Load, "upload");
        // Closed inputs and the scratch that was sized for them are of no more use.
        residents.drop_closed();
        self.gpu.memory.release_spares();
        let buffer = Arc::new(upload()?);
        residents.0.lock().push(Entry {
            key: Key::clone(identity),
            owner: Arc::downgrade(identity),
            info: ResidentInfo { name: name.to_owned(), bytes: buffer.len() * size_of::<T>() },
            buffer: buffer.clone(),
        });
        Ok(buffer)
    }
}
