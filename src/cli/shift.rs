//! `warpdesk shift`

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::Status;
use super::common::{Common, Outcome, Run, check_not_cut, loaded, parse_range};
use super::terminal::write_to;
use crate::error::{About, Error, OUTPUT, Result};
use crate::format;
use crate::input::{Source, Stream, is_read_once};
use crate::output::Out;
use crate::workloads::histogram;
use crate::workloads::shift::{self, Alphabet, Cipher, Doubt, Guess, Keyword, Sampled, Shifted};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk shift --key 13 -o secret.txt letter.txt
  warpdesk shift --crack --crib 'dear' secret.txt
  warpdesk shift --crack --all --range 0x2000.. firmware.bin
  warpdesk shift --xor --keyword-hex deadbeef -o plain.bin hidden.bin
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
        value_parser = parse_key,
        required_unless_present_any = ["crack", "keyword", "keyword_hex"]
    )]
    key: Option<i128>,
    /// A repeating key; with letters it is Vigenère's cipher, in which A adds 0
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["key", "crack", "digits"])]
    keyword: Option<String>,
    /// The bytes of a repeating key, as in deadbeef
    #[arg(long, value_name = "HEX", conflicts_with_all = ["key", "keyword", "crack", "digits"])]
    keyword_hex: Option<String>,
    /// XOR bytes in place of adding
    #[arg(long, conflicts_with = "digits")]
    xor: bool,
    /// Take only these bytes; END is excluded, and either may be left out
    #[arg(long, value_name = "START..END", value_parser = parse_range)]
    range: Option<Range<usize>>,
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
    /// Try every cipher, and repeating keys of up to 64 bytes
    #[arg(long, requires = "crack", conflicts_with_all = ["alphabet", "xor", "digits"])]
    all: bool,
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

fn parse_key(text: &str) -> Result<i128, std::num::ParseIntError> {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    hex.map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16))
}

impl Arguments {
    fn cipher(&self) -> Result<Cipher> {
        let alphabet = match self.alphabet {
            None | Some(Alphabet::Bytes) if self.xor => Alphabet::Xor,
            Some(_) if self.xor => {
                return Err(Error::invalid("--xor takes only the alphabet bytes"));
            }
            Some(alphabet) => alphabet,
            None if self.random.is_some() => Alphabet::U32,
            None => Alphabet::Letters,
        };
        let keyword = match (&self.keyword, &self.keyword_hex) {
            (Some(text), _) => Some(Keyword::new(text.as_bytes(), alphabet)?),
            (_, Some(hex)) => Some(Keyword::from_hex(hex, alphabet)?),
            _ => None,
        };
        let key = self.key.unwrap_or(0);
        if self.xor && !(0..256).contains(&key) {
            return Err(Error::invalid(
                "an XOR key is one byte, 0 to 255; give more with --keyword-hex",
            ));
        }
        let cipher = Cipher { alphabet, digits: self.digits, max: self.max, key, keyword };
        Ok(if self.decode { cipher.reversed() } else { cipher })
    }

    fn note_idle_flags(&self, cipher: &Cipher, run: &Run) {
        if self.digits && cipher.alphabet != Alphabet::Letters {
            run.job.note("--digits changes nothing here: it is for the alphabet letters");
        }
        if self.max != shift::DEFAULT_MAX
            && cipher.alphabet != Alphabet::U32
            && self.random.is_none()
        {
            run.job.note("--max changes nothing here: it is for --alphabet u32");
        }
    }

    fn open(&self, run: &Run) -> Result<Arc<Source>> {
        let whole = match self.random {
            Some(count) => shift::random_values(count, self.max, run.job)?,
            None => Source::open(&self.file, run.job)?,
        };
        whole.part(self.range.clone().unwrap_or(0..usize::MAX))
    }

    /// Where the bytes that are taken start in the file.
    fn offset(&self) -> usize {
        self.range.as_ref().map_or(0, |range| range.start)
    }

    fn writes_output(&self, run: &Run) -> bool {
        run.is_last && (!self.common.json || self.output.is_some())
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (cipher, mut source) = (arguments.cipher()?, None);
    if arguments.range.is_some() {
        check_not_cut(&arguments.file, arguments.output.as_deref())?;
    }
    arguments.common.execute("shift", |run| {
        arguments.note_idle_flags(&cipher, run);
        if arguments.crack {
            let source = loaded(&mut source, || arguments.open(run))?;
            return match arguments.all {
                true => crack_all(arguments, source, run),
                false => crack(arguments, &cipher, source, run),
            };
        }
        let is_streamed = arguments.random.is_none()
            && arguments.range.is_none()
            && !run.is_repeated
            && is_read_once(&arguments.file);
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
        let cipher = cipher.after(total.symbols);
        total.add(shift::run(run.engine, &batch, &cipher, arguments.verify, batch_out, run.job)?);
        out.as_mut().map_or(Ok(()), |out| out.flush()).about(OUTPUT).map(|()| true)
    })?;
    Ok((total, len))
}

fn crack(arguments: &Arguments, cipher: &Cipher, source: &Source, run: &Run) -> Result<Outcome> {
    let counts = histogram::byte_counts(run.engine, source, run.job)?;
    let crib = arguments.crib.as_deref().unwrap_or("");
    let cracked = shift::crack(source, &counts, cipher, crib, run.job)?;
    note_limits(cracked.doubt, &cracked.sample, arguments, run);
    if arguments.writes_output(run) {
        write_to(arguments.output.as_deref(), |out| {
            writeln!(out, "key   score  decoded").about(OUTPUT)?;
            cracked.candidates.iter().try_for_each(|candidate| {
                writeln!(
                    out,
                    "{:>3}  {:>6.2}  {}",
                    candidate.key,
                    candidate.score,
                    one_line(&candidate.preview)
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

fn crack_all(arguments: &Arguments, source: &Source, run: &Run) -> Result<Outcome> {
    let crib = arguments.crib.as_deref().unwrap_or("");
    let guessed = shift::crack_all(run.engine, source, crib, run.job)?;
    if let Some(format) = guessed.guesses[0].signature {
        run.job.note(match guessed.guesses[0].changes_nothing() {
            true => {
                format!("it has a header of {format} without any key; its contents were not tried")
            }
            false => format!("the best key gives a header of {format}"),
        });
    }
    note_limits(guessed.doubt, &guessed.sample, arguments, run);
    if arguments.writes_output(run) {
        // Wrong keys can be very long, so the others are cut to the best one's room.
        let width = guessed.guesses[0].key_text().len().max(16);
        write_to(arguments.output.as_deref(), |out| {
            writeln!(out, "cipher     {:width$}   score  decoded", "key").about(OUTPUT)?;
            guessed.guesses.iter().try_for_each(|guess| {
                let (cipher, key) = (guess.cipher.alphabet.name(), guess.key_text());
                let key = if key.len() > width { format!("{}…", &key[..width - 1]) } else { key };
                let (score, preview) = (guess.score, one_line(&guess.preview));
                writeln!(out, "{cipher:9}  {key:width$}  {score:>6.2}  {preview}").about(OUTPUT)
            })
        })?;
    }
    let described = |guess: &Guess| {
        let (alphabet, key) = (guess.cipher.alphabet, guess.key_bytes());
        let mut fields = json!({ "cipher": alphabet.name(), "keyword_hex": format::hex(&key) });
        if alphabet == Alphabet::Letters {
            fields["keyword"] = String::from_utf8_lossy(&key).into();
        }
        fields
    };
    let mut result = described(&guessed.guesses[0]);
    result["sure"] = guessed.doubt.is_none().into();
    let (offset, sample) = (arguments.offset(), &guessed.sample.range);
    result["sample"] = json!({ "start": offset + sample.start, "end": offset + sample.end });
    result["candidates"] = guessed.guesses.iter().map(described).collect();
    Ok(Outcome { result, input_bytes: source.len() })
}

fn note_limits(doubt: Option<Doubt>, sample: &Sampled, arguments: &Arguments, run: &Run) {
    if let Some(place) = sample.place(arguments.offset()) {
        run.job.note(format!("the key was found in {place}; other bytes may not be under it"));
    }
    if let Some(doubt) = doubt {
        let way_out = if doubt == Doubt::OtherCipher { "; try --crack --all" } else { "" };
        run.job.note(format!("unsure of the key: {doubt}{way_out}"));
    }
}

fn one_line(preview: &[u8]) -> String {
    String::from_utf8_lossy(preview).replace(char::is_control, " ").trim_end().to_owned()
}
