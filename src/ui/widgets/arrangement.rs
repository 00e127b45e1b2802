//! Where the user has put dividers and column edges. It is the same for all documents.

use std::collections::BTreeMap;

use egui::{Context, Id};
use serde::{Deserialize, Serialize};

/// Holds only what differs from the defaults, by the name of the pane or table.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Arrangement {
    /// Each side pane's share of the area that it was cut from.
    pub(super) panes: BTreeMap<String, f32>,
    /// Whether the user last folded or unfolded it.
    pub(super) folded: BTreeMap<String, bool>,
    /// Each column's share of its table, by its place.
    pub(super) columns: BTreeMap<String, BTreeMap<usize, f32>>,
}

impl Arrangement {
    pub fn with<R>(context: &Context, visit: impl FnOnce(&mut Self) -> R) -> R {
        context.data_mut(|data| visit(data.get_temp_mut_or_default(Id::NULL)))
    }
}
