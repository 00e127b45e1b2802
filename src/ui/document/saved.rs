//! A document as it is kept between starts.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub id: u64,
    pub tab: String,
    /// Empty for the tab's sample.
    pub paths: Vec<PathBuf>,
    #[serde(default)]
    pub settings: Value,
    #[serde(default)]
    pub query: Value,
}
