//! Warpdesk puts a very large file on the GPU and answers questions about it within a frame.
//!
//! Imports run one way:
//!
//! ```text
//! ui, cli  ->  workloads  ->  engine  ->  gpu, detect  ->  input, output, job
//! ```
//!
//! The interface that programs can rely on is the command line, and [`main`], which runs it.

mod cli;
mod detect;
mod engine;
mod english;
mod error;
mod format;
mod gpu;
mod hint;
mod input;
mod job;
mod output;
mod parallel;
mod turns;
mod ui;
mod workloads;

/// For this package's own tests and benchmark. Any release may change any of it.
#[doc(hidden)]
pub mod unstable {
    pub use crate::detect::{GraphFormat, Purpose};
    pub use crate::engine::{Device, Engine, EngineOptions};
    pub use crate::error::{Error, Result};
    pub use crate::gpu::{DISPLAY_RESERVE, Profile, Support};
    pub use crate::hint::{Hint, Setting, Warning};
    pub use crate::input::{Change, Corpus, Feed, Source, Text};
    pub use crate::job::{Job, Report};
    pub use crate::output::save;
    pub use crate::ui::{App, Launch};
    pub use crate::workloads::{hamming, histogram, search, shift, triangles};
}

/// Runs the subcommand in the process's arguments, or else opens the window; then exits.
pub fn main() -> ! {
    #[cfg(windows)]
    // SAFETY: the call takes no pointers, and fails harmlessly if there is no parent console.
    unsafe {
        use windows_sys::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};
        AttachConsole(ATTACH_PARENT_PROCESS);
    }
    let arguments = cli::Arguments::of_process();
    let status = match arguments.command {
        Some(command) => cli::run(command),
        None => {
            ui::run(arguments.files).map_or_else(|error| cli::fail(&error), |()| cli::Status::Done)
        }
    };
    output::exit(status as i32)
}
