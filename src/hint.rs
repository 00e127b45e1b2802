//! The way out of a doubt about a file: which setting settles it. Each face words that itself.

/// Something that the user can say about how a file is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Codes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub setting: Setting,
    /// As it is typed on the command line; `None` if only the user can know it.
    pub value: Option<String>,
}

impl Setting {
    pub fn hint(self) -> Hint {
        Hint { setting: self, value: None }
    }
}

/// The answer may not be what the user meant. A note, by contrast, only informs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub cause: String,
    pub hint: Option<Hint>,
}
