//! The settings' file, which several windows may share.

use std::fs::{self, File};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::Value;

use super::merge::merge;
use crate::error::{About, OUTPUT, Result};
use crate::output;

const FILE: &str = "settings.json";
const LOCK_FILE: &str = "settings.lock";
/// Where version 1 lies in eframe's storage. It is only ever read.
const VERSION_1_KEY: &str = "settings";

pub struct Store {
    folder: Option<PathBuf>,
    /// Apart from `written`, so that a frame never waits for the disk.
    latest: Mutex<Value>,
    /// What this window held when it last agreed with the file.
    written: Mutex<Value>,
}

impl Store {
    /// Without a folder, nothing is kept.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, latest: Mutex::default(), written: Mutex::default() }
    }

    fn read_file(&self) -> Option<Value> {
        let bytes = fs::read(self.folder.as_ref()?.join(FILE)).ok()?;
        serde_json::from_slice(&bytes).ok().filter(Value::is_object)
    }

    /// Null if nothing usable is stored.
    pub fn load(&self, storage: Option<&dyn eframe::Storage>) -> Value {
        let version_1 = || serde_json::from_str(&storage?.get_string(VERSION_1_KEY)?).ok();
        self.read_file().or_else(version_1).unwrap_or_default()
    }

    /// Takes the window's settings as they are now, and returns whether they have changed. The
    /// first ones count as stored already.
    pub fn note(&self, settings: Value) -> bool {
        let mut latest = self.latest.lock();
        let is_first = latest.is_null();
        if is_first {
            *self.written.lock() = settings.clone();
        }
        let has_changed = *latest != settings && !is_first;
        *latest = settings;
        has_changed
    }

    /// Adds this window's changes to the file, which is replaced whole or not at all.
    pub fn flush(&self) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let mut written = self.written.lock();
        let latest = self.latest.lock().clone();
        if latest == *written {
            return Ok(());
        }
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK_FILE)));
        let lock = lock.about(folder.display())?;
        // Where files cannot be locked, only two windows that save in the same moment lose.
        _ = lock.lock();
        let merged = merge(&written, &latest, &self.read_file().unwrap_or_default());
        output::save(&folder.join(FILE), |out| writeln!(out, "{merged:#}").about(OUTPUT))?;
        *written = latest;
        Ok(())
    }
}
