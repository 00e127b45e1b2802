//! Results on standard output, and notes and a progress bar on standard error, kept apart.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::error::{About, OUTPUT, Result};
use crate::job::Job;
use crate::output::{self, Out};

/// Shorter jobs show no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);

/// Cleared for good before the first result is printed to the same terminal.
static PROGRESS: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn with_progress<T>(job: &Job, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let style = ProgressStyle::with_template("{msg:14} {bar:32} {percent:>3}%  {elapsed}");
    *PROGRESS.lock() = style.ok().map(|style| ProgressBar::new(1000).with_style(style));
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = PROGRESS_DELAY;
            while finished.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let Some(bar) = &*PROGRESS.lock() {
                    bar.set_message(job.current_phase().unwrap_or(""));
                    bar.set_position((job.fraction_done().unwrap_or(0.0) * 1000.0) as u64);
                }
                pause = Duration::from_millis(100);
            }
            hide_progress();
        });
        let _running = running;
        work()
    })
}

fn hide_progress() {
    if let Some(bar) = PROGRESS.lock().take() {
        bar.finish_and_clear();
    }
}

/// A line on standard error. If that is closed, there is no one left to tell.
pub fn tell(line: impl Display) {
    hide_progress();
    _ = writeln!(io::stderr(), "{line}");
}

pub fn print(line: impl Display) -> Result<()> {
    write_to(None, |out| writeln!(out, "{line}").about(OUTPUT))
}

/// Writes to the file, or without one (or for `-`) to standard output.
pub fn write_to<T>(path: Option<&Path>, write: impl FnOnce(Out) -> Result<T>) -> Result<T> {
    if let Some(path) = path.filter(|&path| path != "-") {
        output::exit_cleanly_on_interrupt();
        return output::save(path, write);
    }
    let mut out = output::buffered(Stdout);
    let value = write(&mut out)?;
    out.flush().about(OUTPUT).map(|()| value)
}

struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if PROGRESS.lock().is_some() && io::stdout().is_terminal() {
            hide_progress();
        }
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
