//! What a question would take the CPU, which `auto` weighs against starting the GPU.

use super::super::Values;
use super::super::column::Supply;
use super::fields::has_kernel;

/// What has to be read from the text.
#[derive(Clone, Copy)]
pub enum Cost<'a> {
    Times,
    Kinds,
    Values(&'a Values),
}

impl Cost<'_> {
    /// On one core.
    pub(super) fn seconds_per_byte(self) -> f64 {
        const READING: f64 = 1e-9;
        /// Added if every line has another value, which misses the caches in the dictionary.
        const LOOKING_UP: f64 = 1e-9;
        match self {
            Self::Times => READING,
            Self::Kinds => 4.5e-9,
            Self::Values(values) => match &values.column.supply {
                Supply::Text(extractor) if has_kernel(extractor) => {
                    // Whatever keeps the first lines from being read fails the question itself.
                    READING + LOOKING_UP * values.variety().unwrap_or(0.0)
                }
                // The card would decline, or the kinds have been weighed already.
                _ => 0.0,
            },
        }
    }
}
