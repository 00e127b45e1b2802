//! The way out of a doubt about a file: which setting settles it. Each face words that itself.

/// Something that the user can say about how a file is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The file to read from an archive.
    Member,
    /// Of a graph.
    Format,
    Separator,
    Header,
    /// The two columns of an edge list's vertices.
    Ends,
    /// The columns of the codes.
    Column,
    Label,
    Counts,
    Positions,
    /// The notation of the codes.
    Codes,
    Bits,
    Encoding,
    /// How a log writes its times.
    TimeFormat,
    Zone,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub setting: Setting,
    /// As they are typed on the command line; none if only the user can know. In a warning, the
    /// first is the reading that was not taken.
    pub values: Vec<String>,
}

impl Setting {
    pub fn hint(self) -> Hint {
        Hint { setting: self, values: Vec::new() }
    }

    pub fn one_of(self, values: impl IntoIterator<Item = impl ToString>) -> Hint {
        Hint { setting: self, values: values.into_iter().map(|value| value.to_string()).collect() }
    }
}

/// The answer may not be what the user meant. A note, by contrast, only informs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub cause: String,
    pub hint: Option<Hint>,
}

impl Warning {
    pub fn new(cause: impl Into<String>, hint: Hint) -> Self {
        Self { cause: cause.into(), hint: Some(hint) }
    }
}
