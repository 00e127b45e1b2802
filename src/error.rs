//! The one error type. Its text is written for the user: the cause, then the way out.

use std::any::Any;
use std::fmt::Display;
use std::io;

use crate::hint::Hint;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The subject of errors from a writer whose name the caller does not know.
pub const OUTPUT: &str = "output";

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
    #[error("{subject}: {source}")]
    Io { subject: String, source: io::Error },
    #[error("{0} changed while it was being read; open it again")]
    Changed(String),
    #[error("{0}")]
    Gpu(String),
    #[error("there is not enough GPU memory for this input")]
    GpuMemory,
    #[error("internal error: {0}")]
    Panic(String),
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
        match self {
            Self::Io { subject, .. } => subject != OUTPUT,
            other => matches!(other, Self::Invalid(_) | Self::Unclear { .. } | Self::Changed(_)),
        }
    }

    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Names the file or stream that an I/O error is about.
pub trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T> About<T> for io::Result<T> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|source| Error::Io { subject: subject.to_string(), source })
    }
}

/// Turns a panic in `work` into an error, so that it fails one job and not the program.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(Error::from_panic(payload)))
}
