//! The graph that figures, lists and exports describe: the whole one, or its K-core or K-truss.
//!
//! Vertices have the same numbers in both. K itself is always chosen on the whole graph.

use super::counted::Counted;
use super::decomposed::{Decomposed, DensePart, decompose};
use super::measures::Measured;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};

/// A graph with more edges is decomposed only for a view that needs it.
const DECOMPOSED_UNASKED: u64 = 250_000;

/// How much a graph's cores and trusses are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    NotYet,
    IfSmall,
    Now,
}

/// A counted graph, and the task that decomposes it.
#[derive(Default)]
pub struct Studied {
    counted: Option<Shared<Counted>>,
    decomposed: Task<Shared<Counted>, Decomposed>,
}

impl Studied {
    pub fn update(&mut self, counted: Option<&Shared<Counted>>, need: Need, worker: &Worker) {
        if self.counted.as_ref() != counted {
            *self = Self { counted: counted.cloned(), ..Self::default() };
        }
        let Some(counted) = counted else { return };
        let is_small = counted.totals.edges <= DECOMPOSED_UNASKED;
        if need == Need::Now || (need == Need::IfSmall && is_small) {
            self.decomposed.want(worker, Lane::Gpu, counted.clone(), decompose);
        } else if self.decomposed.progress().is_some() {
            self.decomposed.clear();
        }
    }

    pub fn measured(&self) -> Option<Measured> {
        let decomposed = self.decomposed.current().cloned();
        Some(Measured { counted: self.counted.clone()?, decomposed })
    }
}

#[derive(Default)]
pub struct Scope {
    pub whole: Studied,
    pub part: Studied,
    counted_part: Task<DensePart, Counted>,
}

impl Scope {
    pub fn tasks(&mut self) -> [&mut dyn Activity; 3] {
        [&mut self.whole.decomposed, &mut self.counted_part, &mut self.part.decomposed]
    }

    pub fn update_part(&mut self, part: Option<DensePart>, need: Need, worker: &Worker) {
        if part.is_none() {
            self.counted_part.clear();
        }
        // What builds on the last K's count would keep the next K's waiting.
        let counted =
            part.and_then(|it| self.counted_part.want_computed(worker, it, DensePart::count));
        self.part.update(counted.as_ref(), need, worker);
    }

    /// The latest count of a part, which may be that of an earlier K.
    pub fn latest_part(&self) -> Option<&Shared<Counted>> {
        self.counted_part.value()
    }
}
