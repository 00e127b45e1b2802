//! Having the driver compile each kernel once: when it is first launched, or in the background
//! while an input loads.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use super::Entry;
use crate::error::Result;
use crate::gpu::driver::{Context, Function};

/// Locked while its kernel is being compiled.
type Slot = Mutex<Option<Arc<Function>>>;

pub struct Compiler {
    context: Arc<Context>,
    slots: Mutex<HashMap<&'static str, Arc<Slot>>>,
}

/// Kernels that are being compiled in the background. Dropping this gives up those that have not
/// been started and waits for the rest, since a process must not end inside the driver's compiler.
#[derive(Default)]
#[must_use = "compiling stops when this is dropped"]
pub struct Preparing {
    waiting: Arc<Mutex<std::vec::IntoIter<Entry>>>,
    thread: Option<JoinHandle<()>>,
}

impl Compiler {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, slots: Mutex::default() }
    }

    fn slot(&self, entry: Entry) -> Arc<Slot> {
        self.slots.lock().entry(entry.name).or_default().clone()
    }

    /// The kernel, if it can be had without waiting.
    pub fn ready(&self, entry: Entry) -> Option<Arc<Function>> {
        self.slot(entry).try_lock()?.clone()
    }

    pub fn compile(&self, entry: Entry) -> Result<Arc<Function>> {
        let slot = self.slot(entry);
        let mut slot = slot.lock();
        if let Some(function) = &*slot {
            return Ok(function.clone());
        }
        self.context.bind()?;
        let function = Function::compile(&self.context, &entry.own_ptx(), entry.name)?;
        Ok(slot.insert(Arc::new(function)).clone())
    }

    /// Compiles `entries` in their order. An error is left for the launch to meet again.
    pub fn prepare(self: &Arc<Self>, entries: &[Entry]) -> Preparing {
        let missing: Vec<Entry> =
            entries.iter().copied().filter(|&entry| self.ready(entry).is_none()).collect();
        if missing.is_empty() {
            return Preparing::default();
        }
        let waiting = Arc::new(Mutex::new(missing.into_iter()));
        let (compiler, queue) = (self.clone(), waiting.clone());
        let compile_all = move || {
            std::iter::from_fn(|| queue.lock().next())
                .for_each(|entry| _ = compiler.compile(entry));
        };
        let thread = std::thread::Builder::new().name("kernels".to_owned()).spawn(compile_all);
        Preparing { waiting, thread: thread.ok() }
    }
}

impl Drop for Preparing {
    fn drop(&mut self) {
        *self.waiting.lock() = Default::default();
        _ = self.thread.take().map(JoinHandle::join);
    }
}
