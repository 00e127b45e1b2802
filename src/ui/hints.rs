//! The window's words for a hint: they name controls where the command line names flags.

use crate::hint::{Hint, Setting};

/// A whole sentence.
pub fn advice(hint: &Hint) -> String {
    match hint.setting {
        Setting::Codes => "Say what the codes are with \"Read as\" above.".to_owned(),
    }
}
