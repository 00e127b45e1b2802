//! What survives a restart: one JSON object.
//!
//! Later versions may add fields. A field that is missing, unknown or damaged falls back to its
//! default on its own, so the rest is kept. Version 1 had no documents and no layout.

mod keeper;
mod merge;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use keeper::Keeper;

use super::tab::TabId;
use super::widgets::MAX_TYPED;
use crate::engine::Device;

pub const VERSION: u32 = 2;
const RECENT_FILES: usize = 8;
const HISTORY_LEN: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    pub tab: String,
    pub theme: egui::ThemePreference,
    pub device: Device,
    pub gpu_ordinal: Option<usize>,
    /// By the tab's name, newest first.
    recent: Vec<(String, PathBuf)>,
}

impl Settings {
    pub fn remember(&mut self, tab: TabId, path: &Path) {
        // JSON cannot hold a path that is not Unicode.
        if path.to_str().is_some() {
            let entry = (tab.name.to_owned(), path.to_owned());
            self.recent.retain(|other| *other != entry);
            self.recent.insert(0, entry);
            let mut seen = 0;
            self.recent.retain(|entry| {
                seen += usize::from(entry.0 == tab.name);
                entry.0 != tab.name || seen <= RECENT_FILES
            });
        }
    }

    pub fn latest_file(&self) -> Option<&Path> {
        self.recent.first().map(|entry| entry.1.as_path())
    }

    pub fn recent_in(&self, tab: TabId) -> impl Iterator<Item = &PathBuf> {
        self.recent.iter().filter(|entry| entry.0 == tab.name).map(|entry| &entry.1)
    }
}

/// What all documents of one kind have in common.
#[derive(Default, Serialize, Deserialize)]
pub struct Preferences {
    /// Those of the document that was seen last.
    #[serde(flatten)]
    pub settings: serde_json::Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<String>,
    /// In a form that the tab chooses, with a version of its own.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub kept: Value,
}

pub fn preferences(stored: &Value, kinds: &[TabId]) -> BTreeMap<&'static str, Preferences> {
    let of_kind = |kind: &TabId| {
        let mut preferences: Preferences = restore(&stored[kind.name]);
        preferences.history.retain(|query| query.chars().count() <= MAX_TYPED);
        (kind.name, preferences)
    };
    kinds.iter().map(of_kind).collect()
}

/// For an entry of a stored list. It is random, so that windows that share the settings never give
/// one out twice.
pub fn new_id() -> u64 {
    // JSON readers keep whole numbers exact only up to 53 bits.
    fastrand::u64(..1 << 53)
}

pub fn add_to_history(history: &mut Vec<String>, query: &str) {
    history.retain(|earlier| earlier != query);
    history.insert(0, query.to_owned());
    history.truncate(HISTORY_LEN);
}

/// The defaults, with each of the `stored` fields that fits.
pub fn restore<T: Default + Serialize + DeserializeOwned>(stored: &Value) -> T {
    let mut merged = json!(T::default());
    for (name, value) in stored.as_object().into_iter().flatten() {
        let mut tried = merged.clone();
        tried[name] = value.clone();
        if T::deserialize(&tried).is_ok() {
            merged = tried;
        }
    }
    T::deserialize(merged).unwrap_or_default()
}
