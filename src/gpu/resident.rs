//! Inputs that stay on the card between queries. The one least recently used or seen leaves first.

use std::any::Any;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::{Buffer, Queue};
use crate::error::Result;
use crate::input::{Identity, Key};
use crate::job::Stage;

/// What the card keeps of an input. An input can have one of each type.
pub trait Resident: Any + Send + Sync {
    /// The window asks while it draws, so this must not wait for anything.
    fn bytes(&self) -> usize;
}

impl<T: Pod + Send + Sync> Resident for Buffer<T> {
    fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResidentInfo {
    pub name: String,
    pub bytes: usize,
}

struct Entry {
    key: Key,
    /// Each time that the input was opened.
    owners: Vec<Weak<Key>>,
    name: String,
    value: Arc<dyn Resident>,
}

/// In the order in which they leave. Dropping an entry can wait for the card, so that is never done
/// under the lock, which the window takes too.
#[derive(Default)]
pub(super) struct Residents(Mutex<Vec<Entry>>);

impl Residents {
    pub fn list(&self) -> Vec<ResidentInfo> {
        let info =
            |entry: &Entry| ResidentInfo { name: entry.name.clone(), bytes: entry.value.bytes() };
        self.0.lock().iter().rev().map(info).collect()
    }

    /// Drops the oldest input that no running job holds; `false` if there is none.
    pub fn evict_one(&self) -> bool {
        let is_idle = |entry: &mut Entry| Arc::strong_count(&entry.value) == 1;
        let evicted = self.0.lock().extract_if(.., is_idle).next();
        evicted.is_some()
    }

    /// Drops the inputs that have no owner left; `false` if there are none.
    pub fn drop_closed(&self) -> bool {
        let is_closed = |entry: &mut Entry| {
            entry.owners.retain(|owner| owner.strong_count() > 0);
            entry.owners.is_empty()
        };
        let closed: Vec<Entry> = self.0.lock().extract_if(.., is_closed).collect();
        !closed.is_empty()
    }

    /// Makes all that is kept of an input the last to leave.
    pub fn touch(&self, identity: &Identity) {
        let (mut entries, owner) = (self.0.lock(), Arc::downgrade(identity));
        entries.sort_by_key(|entry| entry.key == **identity);
        for entry in entries.iter_mut().rev().take_while(|entry| entry.key == **identity) {
            if !entry.owners.iter().any(|known| known.ptr_eq(&owner)) {
                entry.owners.push(owner.clone());
            }
        }
    }

    fn get<T: Resident>(&self, identity: &Identity) -> Option<Arc<T>> {
        self.touch(identity);
        find(&self.0.lock(), identity)
    }

    /// If another job has been quicker, its value stays and is returned.
    fn insert<T: Resident>(&self, identity: &Identity, name: &str, value: &Arc<T>) -> Arc<T> {
        let mut entries = self.0.lock();
        find(&entries, identity).unwrap_or_else(|| {
            let (key, owners) = (Key::clone(identity), vec![Arc::downgrade(identity)]);
            entries.push(Entry { key, owners, name: name.to_owned(), value: value.clone() });
            value.clone()
        })
    }
}

fn find<T: Resident>(entries: &[Entry], key: &Key) -> Option<Arc<T>> {
    let mut own = entries.iter().filter(|entry| entry.key == *key);
    own.find_map(|entry| (entry.value.clone() as Arc<dyn Any + Send + Sync>).downcast().ok())
}

impl Queue<'_> {
    /// What the card keeps of an input, made by `make` unless it is still there.
    pub fn resident<T: Resident>(
        &self,
        identity: &Identity,
        name: &str,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let residents = &self.workspace.residents;
        if let Some(kept) = residents.get(identity) {
            return Ok(kept);
        }
        let _phase = self.job.phase(Stage::Load, "upload");
        // Closed inputs and the scratch that was sized for them are of no more use.
        residents.drop_closed();
        self.workspace.memory.release_spares();
        Ok(residents.insert(identity, name, &Arc::new(make()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Resident for usize {
        fn bytes(&self) -> usize {
            *self
        }
    }

    #[test]
    fn the_least_recently_seen_leaves_first_unless_a_job_holds_it() {
        let (residents, inputs) = (Residents::default(), [(); 3].map(|()| Key::unique()));
        let left = || Vec::from_iter(residents.list().iter().map(|info| info.bytes));
        let mut held =
            Vec::from_iter((0..3usize).map(|at| residents.insert(&inputs[at], "", &Arc::new(at))));
        held.truncate(1);
        residents.touch(&inputs[1]);
        assert_eq!(left(), [1, 2, 0]);
        assert_eq!((residents.evict_one(), left()), (true, vec![1, 0]));
        assert_eq!([residents.evict_one(), residents.evict_one()], [true, false]);
    }

    #[test]
    fn an_input_is_closed_once_all_who_opened_it_have_dropped_it() {
        let (residents, first) = (Residents::default(), Key::unique());
        let second = Arc::new(Key::clone(&first));
        residents.insert(&first, "", &Arc::new(7usize));
        assert_eq!(residents.get::<usize>(&second).as_deref(), Some(&7));
        drop(first);
        assert!(!residents.drop_closed());
        drop(second);
        assert!(residents.drop_closed() && residents.list().is_empty());
    }
}
