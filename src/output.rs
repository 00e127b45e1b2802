//! Writing results so that no failure damages a file and no text becomes a formula.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::error::{About, Error, OUTPUT, Result};

pub type Out<'a> = &'a mut (dyn Write + Send);

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static BEFORE_EXIT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Writes beside `path` and renames when whole; on any failure the old file is untouched.
pub fn save<T>(path: &Path, write: impl FnOnce(Out) -> Result<T>) -> Result<T> {
    let name = path.display();
    let write_to = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        let value = write(&mut out).map_err(|error| match error {
            Error::Output(source) => Error::Io { subject: name.to_string(), source },
            other => other,
        })?;
        out.flush().about(&name).map(|()| value)
    };
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a FIFO must not be replaced by a file.
        return write_to(&File::create(path).about(&name)?);
    }
    // Resolving links first replaces the file that they point to, not the link.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).about(&name)?;
    let draft = {
        let mut unfinished = UNFINISHED.lock();
        let draft = tempfile::Builder::new()
            .prefix(".warpdesk-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))
            .about(&name)?;
        unfinished.retain(|path| path.exists());
        unfinished.push(draft.path().to_owned());
        draft
    };
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions()).about(&name)?;
    }
    let value = write_to(draft.as_file())?;
    draft.persist(&target).map_err(io::Error::from).about(&name)?;
    Ok(value)
}

/// Makes Ctrl-C and a request to terminate go through [`exit`].
pub fn exit_cleanly_on_interrupt() {
    // The only failure is that the handler is there already.
    _ = ctrlc::set_handler(|| exit(130));
}

/// Has [`exit`] run `hook` first, while files can still be saved. There is one hook at most.
pub fn before_exit(hook: impl Fn() + Send + Sync + 'static) {
    _ = BEFORE_EXIT.set(Box::new(hook));
}

/// Ends the process without waiting for running jobs, and without leaving their drafts behind.
pub fn exit(status: i32) -> ! {
    BEFORE_EXIT.get().into_iter().for_each(|hook| hook());
    let unfinished = UNFINISHED.lock();
    for path in unfinished.iter() {
        _ = fs::remove_file(path);
    }
    std::process::exit(status)
}

/// `text` with a leading `'` if a spreadsheet would take it for a formula.
fn as_plain_text(text: &[u8]) -> Cow<'_, [u8]> {
    let is_number = || {
        let digits_only = text.iter().all(|byte| b"0123456789+-.eE".contains(byte));
        digits_only && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
    };
    let starts_formula = text.trim_ascii_start().first().is_some_and(|b| b"=+-@".contains(b));
    if starts_formula && !is_number() { [b"'", text].concat().into() } else { text.into() }
}

pub struct Csv<'a>(csv::Writer<Out<'a>>);

impl<'a> Csv<'a> {
    pub fn new(out: Out<'a>, header: &[&str]) -> Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(out));
        header.iter().try_for_each(|name| csv.text(name))?;
        csv.end_row()?;
        Ok(csv)
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        Self::checked(self.0.write_field(as_plain_text(text.as_ref())))
    }

    pub fn integer(&mut self, value: impl itoa::Integer) -> Result<()> {
        Self::checked(self.0.write_field(itoa::Buffer::new().format(value)))
    }

    pub fn end_row(&mut self) -> Result<()> {
        Self::checked(self.0.write_record(None::<&[u8]>))
    }

    pub fn finish(mut self) -> Result<()> {
        self.0.flush().about(OUTPUT)
    }

    /// Keeps the I/O error's kind, by which a closed pipe is recognised.
    fn checked(result: csv::Result<()>) -> Result<()> {
        let as_io = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        result.map_err(as_io).about(OUTPUT)
    }
}
