//! Writing results so that no failure damages a file and no text becomes a formula.

mod csv;
mod exit;
mod pieces;
mod save;

use std::io::{self, BufWriter, Write};

pub use self::csv::{Csv, looks_like_formula};
pub use exit::{before_exit, exit, exit_cleanly_on_interrupt};
pub use pieces::{ROWS_PER_PIECE, write_pieces};
pub use save::save;

pub type Out<'a> = &'a mut (dyn Write + Send);

const BUFFER_LEN: usize = 1 << 16;

pub fn buffered(out: impl Write + Send) -> impl Write + Send {
    Buffered(BufWriter::with_capacity(BUFFER_LEN, out))
}

/// On Windows a source's bytes are filled in when first touched, and the system cannot touch them
/// that way. So there, even a long slice goes through the buffer.
struct Buffered<W: Write>(BufWriter<W>);

impl<W: Write> Write for Buffered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(if cfg!(windows) { &bytes[..bytes.len().min(BUFFER_LEN - 1)] } else { bytes })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
