//! What survives a restart: one JSON object in eframe's storage.
//!
//! Later versions may add fields. A field that is missing, unknown or damaged falls back to its
//! default on its own, so the rest is kept.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tabs::TabId;
use crate::engine::Device;

const KEY: &str = "settings";
const VERSION: u32 = 1;
const RECENT_FILES: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    pub tab: TabId,
    pub theme: egui::ThemePreference,
    pub device: Device,
    pub gpu_ordinal: Option<usize>,
    /// Newest first.
    pub recent: Vec<(TabId, PathBuf)>,
}

impl Settings {
    pub fn remember(&mut self, tab: TabId, path: &Path) {
        // JSON cannot hold a path that is not Unicode.
        if let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some()) {
            self.recent.retain(|entry| *entry != (tab, path.clone()));
            self.recent.insert(0, (tab, path));
            let mut seen = 0;
            self.recent.retain(|entry| {
                seen += usize::from(entry.0 == tab);
                entry.0 != tab || seen <= RECENT_FILES
            });
        }
    }

    pub fn recent_in(&self, tab: TabId) -> impl Iterator<Item = &PathBuf> {
        self.recent.iter().filter(move |entry| entry.0 == tab).map(|entry| &entry.1)
    }
}

/// An object with a member for the window and one for each tab; null if nothing usable is stored.
pub fn load(storage: Option<&dyn eframe::Storage>) -> Value {
    storage
        .and_then(|storage| serde_json::from_str(&storage.get_string(KEY)?).ok())
        .unwrap_or_default()
}

pub fn store(
    storage: &mut dyn eframe::Storage,
    window: &Settings,
    tabs: impl Iterator<Item = (TabId, Value)>,
) {
    let mut all = json!({ "version": VERSION, "window": window });
    tabs.for_each(|(tab, settings)| all[tab.name()] = settings);
    storage.set_string(KEY, all.to_string());
}

/// The defaults, with each of the `stored` fields that fits.
pub fn restore<T: Default + Serialize + DeserializeOwned>(stored: &Value) -> T {
    let mut merged = json!(T::default());
    for (name, value) in stored.as_object().into_iter().flatten() {
        let default = std::mem::replace(&mut merged[name], value.clone());
        if T::deserialize(&merged).is_err() {
            merged[name] = default;
        }
    }
    T::deserialize(merged).unwrap_or_default()
}
