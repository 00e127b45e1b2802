//! The one error type. Its text is written for the user: the cause, then the way out.

use std::any::Any;
use std::fmt::Display;
use std::io;

use crate::hint::Hint;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The subject of errors from a writer whose name the caller does not know.
pub const OUTPUT: UnnamedOutput = UnnamedOutput;

pub struct UnnamedOutput;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    /// A file, pattern or parameter that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A file that another setting might read.
    #[error("{cause}")]
    Unclear { cause: String, hint: Hint },
    #[error("{subject}: {}", in_words(source))]
    Io { subject: String, source: io::Error },
    /// Whoever opened the writer turns this into [`Self::Io`], if it has a name.
    #[error("output: {0}")]
    Output(io::Error),
    #[error("{0} changed while it was being read; open it again")]
    Changed(String),
    #[error("{0}")]
    Gpu(String),
    #[error("there is not enough GPU memory for this input")]
    GpuMemory,
    #[error("internal error: {0}")]
    Panic(String),
}

/// Without the system's number for it.
fn in_words(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

impl Error {
    pub fn invalid(message: impl Display) -> Self {
        Self::Invalid(message.to_string())
    }

    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Self::Panic(text.unwrap_or("unknown cause").to_owned())
    }

    /// Whether another input could still be worked on.
    pub fn is_about_input(&self) -> bool {
        matches!(self, Self::Io { .. } | Self::Invalid(_) | Self::Unclear { .. } | Self::Changed(_))
    }

    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io { source, .. } | Self::Output(source)
            if source.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// What an I/O error can be about: anything with a name, or [`OUTPUT`].
pub trait Subject {
    fn failed_with(self, source: io::Error) -> Error;
}

impl<Name: Display> Subject for Name {
    fn failed_with(self, source: io::Error) -> Error {
        Error::Io { subject: self.to_string(), source }
    }
}

impl Subject for UnnamedOutput {
    fn failed_with(self, source: io::Error) -> Error {
        Error::Output(source)
    }
}

/// Names the file or stream that an I/O error is about.
pub trait About<T> {
    fn about(self, subject: impl Subject) -> Result<T>;
}

impl<T> About<T> for io::Result<T> {
    fn about(self, subject: impl Subject) -> Result<T> {
        self.map_err(|source| subject.failed_with(source))
    }
}

/// Turns a panic in `work` into an error, so that it fails one job and not the program.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(Error::from_panic(payload)))
}
