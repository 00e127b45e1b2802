//! `warpdesk shift`

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::Status;
use super::common::{Common, Outcome, Run, loaded};
use super::terminal::write_to;
use crate::error::{About, OUTPUT, Result};
use crate::format;
use crate::input::{Source, Stream, is_read_once};
use crate::output::Out;
use crate::workloads::histogram;
use crate::workloads::shift::{self, Alphabet, Cipher, Shifted};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk shift --key 13 -o secret.txt letter.txt
  warpdesk shift --crack --crib 'dear' secret.txt
  warpdesk shift --random 16777216 --key 7 --verify --json")]
pub struct Arguments {
    /// The file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// What to add to each symbol; may be negative or larger than the alphabet
    #[arg(
        short,
        long,
        value_name = "N",
        allow_negative_numbers = true,
        required_unless_present = "crack"
    )]
    key: Option<i128>,
    /// Subtract the key
    #[arg(short, long)]
    decode: bool,
    /// [default: letters, or u32 with --random]
    #[arg(long, value_enum)]
    alphabet: Option<Alphabet>,
    /// With letters, also shift 0-9 among themselves
    #[arg(long)]
    digits: bool,
    /// The largest u32 symbol
    #[arg(long, value_name = "M", default_value_t = shift::DEFAULT_MAX, value_parser = parse_max)]
    max: u32,
    /// Take N random u32 values from 0 to the maximum in place of a file
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "crack"])]
    random: Option<usize>,
    /// Compare with a plain sequential loop, and report its time
    #[arg(long)]
    verify: bool,
    /// Rank the keys that may have made this text, best first
    #[arg(long, conflicts_with_all = ["key", "verify"])]
    crack: bool,
    /// Keep only the keys that reveal TEXT
    #[arg(long, value_name = "TEXT", requires = "crack")]
    crib: Option<String>,
    /// Write to FILE in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

fn parse_max(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16))
}

impl Arguments {
    fn cipher(&self) -> Cipher {
        let alphabet = self.alphabet.unwrap_or(if self.random.is_some() {
            Alphabet::U32
        } else {
            Alphabet::Letters
        });
        let cipher =
            Cipher { alphabet, digits: self.digits, max: self.max, key: self.key.unwrap_or(0) };
        if self.decode { cipher.reversed() } else { cipher }
    }

    fn open(&self, run: &Run) -> Result<Arc<Source>> {
        match self.random {
            Some(count) => shift::random_values(count, self.max, run.job),
            None => Source::open(&self.file, run.job),
        }
    }

    fn writes_output(&self, run: &Run) -> bool {
        run.is_last && (!self.common.json || self.output.is_some())
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (cipher, mut source) = (arguments.cipher(), None);
    arguments.common.execute("shift", |run| {
        if arguments.crack {
            return crack(arguments, loaded(&mut source, || arguments.open(run))?, run);
        }
        let is_streamed =
            arguments.random.is_none() && !run.is_repeated && is_read_once(&arguments.file);
        let source =
            (!is_streamed).then(|| loaded(&mut source, || arguments.open(run))).transpose()?;
        let shift_into = |out: Option<Out>| match source {
            None => shift_stream(arguments, &cipher, out, run),
            Some(source) => {
                cipher.check_start(source)?;
                Ok((
                    shift::run(run.engine, source, &cipher, arguments.verify, out, run.job)?,
                    source.len(),
                ))
            }
        };
        let (shifted, input_bytes) = match arguments.writes_output(run) {
            true => write_to(arguments.output.as_deref(), |out| shift_into(Some(out)))?,
            false => shift_into(None)?,
        };
        shifted.note(&cipher).into_iter().for_each(|note| run.job.note(note));
        let mut result = json!({ "symbols": shifted.symbols });
        if let Some(ms) =
            shifted.verified_in_ms.or(arguments.verify.then_some(0.0)).filter(|_| run.is_last)
        {
            run.job.note(format!(
                "verified against a plain loop, which took {}",
                format::milliseconds(ms)
            ));
            (result["verified"], result["verify_ms"]) = (true.into(), ms.into());
        }
        Ok(Outcome { result, input_bytes })
    })?;
    Ok(Status::Done)
}

fn shift_stream(
    arguments: &Arguments,
    cipher: &Cipher,
    mut out: Option<Out>,
    run: &Run,
) -> Result<(Shifted, usize)> {
    let (mut total, mut len) = (Shifted::default(), 0);
    let whole_len = |bytes: &[u8]| {
        if cipher.alphabet == Alphabet::U32 { bytes.len() / 4 * 4 } else { bytes.len() }
    };
    Stream::of_pipe(&arguments.file).for_each_batch(run.job, whole_len, |batch| {
        if len == 0 {
            cipher.check_start(&batch)?;
        }
        len += batch.len();
        cipher.check_len(batch.name(), len)?;
        let batch_out = out.as_mut().map(|out| &mut **out as Out);
        total.add(shift::run(run.engine, &batch, cipher, arguments.verify, batch_out, run.job)?);
        out.as_mut().map_or(Ok(()), |out| out.flush()).about(OUTPUT).map(|()| true)
    })?;
    Ok((total, len))
}

fn crack(arguments: &Arguments, source: &Source, run: &Run) -> Result<Outcome> {
    let counts = histogram::byte_counts(run.engine, source, run.job)?;
    let crib = arguments.crib.as_deref().unwrap_or("");
    let cracked = shift::crack(source, &counts, &arguments.cipher(), crib, run.job)?;
    if let Some(doubt) = cracked.doubt {
        run.job.note(format!("unsure of the key: {doubt}"));
    }
    if arguments.writes_output(run) {
        write_to(arguments.output.as_deref(), |out| {
            writeln!(out, "key   score  decoded").about(OUTPUT)?;
            cracked.candidates.iter().try_for_each(|candidate| {
                let preview =
                    String::from_utf8_lossy(&candidate.preview).replace(char::is_control, " ");
                writeln!(
                    out,
                    "{:>3}  {:>6.2}  {}",
                    candidate.key,
                    candidate.score,
                    preview.trim_end()
                )
                .about(OUTPUT)
            })
        })?;
    }
    let keys: Vec<u64> = cracked.candidates.iter().map(|candidate| candidate.key).collect();
    let result = json!({
        "symbols": cracked.symbols,
        "key": keys[0],
        "sure": cracked.doubt.is_none(),
        "keys": keys,
    });
    Ok(Outcome { result, input_bytes: source.len() })
}
