//! The GPU.
//!
//! A [`Gpu`] is one started card. A job talks to it through a [`Queue`], whose allocations, copies
//! and launches take effect in order. A workload declares its kernels with [`interface!`], sizes
//! them by the card's [`Profile`], and leaves it to the slicer to cut its [`Work`] into launches.

mod buckets;
mod bytes;
mod driver;
mod kernel;
mod limits;
mod memory;
mod probe;
mod profile;
mod queue;
mod resident;
mod slicer;
mod transfer;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use buckets::{Buckets, SCATTERED_SECONDS};
pub use bytes::{Bytes, Stretch};
#[cfg(test)]
pub use kernel::check;
pub(crate) use kernel::interface;
pub use kernel::{Entry, Kernel, Preparing};
pub use memory::{Buffer, DISPLAY_RESERVE, Ptr};
pub use probe::{Card, cards};
pub use profile::{Profile, Support};
pub use queue::{Grid, Queue};
pub use resident::{Resident, ResidentInfo};
pub use slicer::{Items, Tiles, Work, even_stride};

use crate::error::{Error, Result};
use crate::input::Identity;
use crate::job::{Job, Stage};
use crate::turns::Turns;
use driver::Context;

/// A card that could not be started again is left alone for this long, since trying can be slow.
const RESTART_PAUSE: Duration = Duration::from_secs(5);

/// What a caller may ask of [`Gpu::start`].
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    /// `None` takes the first card that works.
    pub ordinal: Option<usize>,
    pub memory_cap: Option<usize>,
    /// The card acts as if it had no more than this.
    pub profile: Option<Profile>,
}

pub struct Gpu {
    pub card: Card,
    /// All of the machine's cards, this one included.
    pub siblings: Vec<Card>,
    pub profile: Profile,
    memory_cap: Option<usize>,
    usage: Arc<memory::Usage>,
    turns: Turns,
    /// `None` once the context is lost. The window takes this lock, so no job holds it for long.
    workspace: Mutex<Option<Arc<Workspace>>>,
    /// Held while a new context is made: when that last failed, and why.
    failed_restart: Mutex<Option<(Instant, String)>>,
}

/// A context, and all that is lost with it.
struct Workspace {
    context: Arc<Context>,
    compiler: Arc<kernel::Compiler>,
    memory: Arc<memory::Pool>,
    residents: resident::Residents,
    idle_lanes: Mutex<Vec<transfer::Lane>>,
    /// Keeps other jobs' launches from between a launch and the events that time it.
    launching: Mutex<()>,
}

/// For a card that fails to start.
fn reason_for(error: Error) -> String {
    match error {
        Error::GpuMemory => "other programs have taken its memory".to_owned(),
        other => other.to_string(),
    }
}

impl Gpu {
    /// The error says why no card can be used.
    pub fn start(wishes: Wishes) -> Result<Self, String> {
        let cards = cards()?;
        let mut reason = "the chosen GPU is no longer there".to_owned();
        for card in cards.iter().filter(|card| wishes.ordinal.is_none_or(|it| card.ordinal == it)) {
            match Self::start_card(card, &cards, wishes) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => reason = format!("{}: {}", card.name, reason_for(error)),
            }
        }
        Err(reason)
    }

    fn start_card(card: &Card, siblings: &[Card], wishes: Wishes) -> Result<Self> {
        if let Some(obstacle) = card.obstacle() {
            return Err(Error::Gpu(obstacle));
        }
        let gpu = Self {
            card: card.clone(),
            siblings: siblings.to_vec(),
            profile: Profile::of(card, wishes.profile)?,
            memory_cap: wishes.memory_cap,
            usage: Arc::default(),
            turns: Turns::default(),
            workspace: Mutex::default(),
            failed_restart: Mutex::default(),
        };
        gpu.move_into(Context::primary(card.device)?);
        Ok(gpu)
    }

    fn move_into(&self, context: Arc<Context>) -> Arc<Workspace> {
        let pool =
            memory::Pool::new(context.clone(), &self.profile, self.memory_cap, self.usage.clone());
        let workspace = Arc::new(Workspace {
            compiler: Arc::new(kernel::Compiler::new(context.clone())),
            memory: Arc::new(pool),
            residents: resident::Residents::default(),
            idle_lanes: Mutex::default(),
            launching: Mutex::default(),
            context,
        });
        self.workspace.lock().insert(workspace).clone()
    }

    fn current_workspace(&self) -> Option<Arc<Workspace>> {
        self.workspace.lock().clone()
    }

    /// Makes a new context in place of a lost one.
    fn restart(&self, job: &Job) -> Result<Arc<Workspace>> {
        let _phase = job.phase(Stage::Setup, "start GPU");
        let mut failure = self.failed_restart.lock();
        if let Some(restarted_meanwhile) = self.current_workspace() {
            return Ok(restarted_meanwhile);
        }
        let (_, reason) = match &*failure {
            Some(recent) if recent.0.elapsed() < RESTART_PAUSE => recent,
            _ => match Context::separate(self.card.device) {
                Ok(context) => return Ok(self.move_into(context)),
                Err(code) => failure.insert((Instant::now(), reason_for(code.into()))),
            },
        };
        Err(Error::Gpu(format!("the GPU was lost and did not start again: {reason}")))
    }

    /// Runs `work` and waits until the card has finished it. If that loses the context, the next
    /// job gets a new one.
    pub fn run<T>(&self, job: &Job, work: impl FnOnce(&Queue) -> Result<T>) -> Result<T> {
        let workspace = self.current_workspace().map_or_else(|| self.restart(job), Ok)?;
        job.set_gpu(Some(&self.card.name));
        let queue = Queue::new(self, &workspace, job);
        let outcome = workspace.context.bind().map_err(Error::from).and_then(|()| work(&queue));
        // A context that is lost fails every call, and one that is not has nothing to fail at here.
        if let Err(error) = queue.time_launches() {
            self.workspace.lock().take_if(|current| Arc::ptr_eq(current, &workspace));
            return Err(error);
        }
        outcome
    }

    /// Compiles kernels in the background, so that loading an input hides the wait for them.
    pub fn prepare(&self, kernels: &[Entry]) -> Preparing {
        self.current_workspace().map(|found| found.compiler.prepare(kernels)).unwrap_or_default()
    }

    pub fn memory_in_use(&self) -> usize {
        self.usage.held.load(Relaxed)
    }

    pub fn peak_memory(&self) -> usize {
        self.usage.peak.load(Relaxed)
    }

    /// Most recently seen first.
    pub fn resident_inputs(&self) -> Vec<ResidentInfo> {
        self.workspace.lock().as_ref().map(|found| found.residents.list()).unwrap_or_default()
    }

    pub fn mark_seen(&self, input: &Identity) {
        self.workspace.lock().as_ref().inspect(|found| found.residents.touch(input));
    }

    /// Frees the inputs that have been dropped, and the scratch that was sized for them; `false` if
    /// there are none.
    pub fn free_closed(&self) -> bool {
        let with_closed = self.current_workspace().filter(|found| found.residents.drop_closed());
        with_closed.inspect(|found| found.memory.release_spares()).is_some()
    }

    /// Frees all that no running job holds.
    pub fn free_memory(&self) {
        if let Some(workspace) = self.current_workspace() {
            while workspace.residents.evict_one() {}
            workspace.memory.release_spares();
        }
    }
}
