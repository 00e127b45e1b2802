//! `warpdesk hamming`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::Status;
use super::common::{Common, Outcome, loaded};
use super::reading::Reading;
use super::terminal::write_to;
use crate::error::{About, OUTPUT, Result};
use crate::input::Text;
use crate::job::Job;
use crate::workloads::hamming::photos::{self, Hash};
use crate::workloads::hamming::{self, Codes, Notation, Query, ReadOptions};

/// What the window lists at once, and so what a timed run includes.
const FIRST_PAGE: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk hamming --within 10 --column phash photos.csv
  warpdesk hamming --within 1 --groups barcodes.fasta
  warpdesk hamming --within 31 --groups Pictures
  warpdesk hamming --within 31 --against needles.txt -c haystack.txt")]
pub struct Arguments {
    /// The file, a folder of photos, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Pairs at exactly this distance
    #[arg(long, value_name = "D", default_value_t = 1)]
    distance: u32,
    /// Pairs at any distance from 0 to D
    #[arg(long, value_name = "D", conflicts_with = "distance")]
    within: Option<u32>,
    /// Print the count alone
    #[arg(short, long)]
    count: bool,
    /// Only pairs with a from the first file and b from this one
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Connected groups in place of pairs
    #[arg(long)]
    groups: bool,
    /// How the photos of a folder are hashed
    #[arg(long, value_enum, default_value_t)]
    hash: Hash,
    /// How the codes are written, if the file does not show it
    #[arg(long, value_enum)]
    codes: Option<Notation>,
    /// The column of the codes, by header or counted from 1; several, as in A,B or 2-65, are joined
    #[arg(long, value_name = "NAME|NUMBER")]
    column: Option<String>,
    /// The column of the labels
    #[arg(long, value_name = "NAME|NUMBER")]
    label: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Read one stream of 0 and 1, N to a record
    #[arg(long, value_name = "N", conflicts_with = "column")]
    bits: Option<usize>,
    /// Write to FILE in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// The codes of both files, and the length of the first.
type Input = (Arc<Codes>, Option<Arc<Codes>>, usize);

fn load(arguments: &Arguments, job: &Job) -> Result<Input> {
    let options = ReadOptions {
        notation: arguments.codes,
        column: arguments.column.clone(),
        label: arguments.label.clone(),
        bits: arguments.bits,
        ..arguments.reading.options()
    };
    let paths = std::iter::once(&arguments.file).chain(&arguments.against);
    let folders = Vec::from_iter(paths.map(PathBuf::as_path).filter(|path| is_folder(path)));
    let mut albums = photos::read_codes(&folders, arguments.hash, job)?.into_iter();
    let mut album_at = |path: &Path| is_folder(path).then(|| albums.next()).flatten();
    let (first, len) = match album_at(&arguments.file) {
        Some(album) => album,
        None => {
            let text = Text::open(&arguments.file, job)?;
            (hamming::read(&text, &options, job)?, text.range.len())
        }
    };
    let read_second = |path: &PathBuf| match album_at(path) {
        Some((codes, _)) => Ok(codes),
        None => hamming::read_to_match(&Text::open(path, job)?, &first, &options, job),
    };
    let second = arguments.against.as_ref().map(read_second).transpose()?;
    for codes in std::iter::once(&first).chain(&second) {
        job.note(format!("{}: {}", codes.name, codes.description));
    }
    Ok((first, second, len))
}

fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let query = Query {
        distance: arguments.within.unwrap_or(arguments.distance),
        exactly: arguments.within.is_none(),
        groups: arguments.groups,
        ..Query::default()
    };
    let mut input = None;
    arguments.common.execute("hamming", |run| {
        let (engine, job) = (run.engine, run.job);
        let (first, second, input_bytes) = loaded(&mut input, || {
            let _kernels = hamming::prepare(engine);
            load(arguments, job)
        })?;
        let pairs = hamming::run(engine, first, second.as_ref(), query, job)?;
        let group_count = pairs.groups.as_ref().map(|groups| groups.len() as u64);
        if run.is_last && (!arguments.common.json || arguments.output.is_some()) {
            let count = group_count.unwrap_or(pairs.count());
            write_to(arguments.output.as_deref(), |out| match (arguments.count, query.groups) {
                (true, _) => writeln!(out, "{count}").about(OUTPUT),
                (false, true) => pairs.write_groups_csv(out, job),
                (false, false) => pairs.write_csv(engine, out, job),
            })?;
        } else if !arguments.count {
            pairs.page(engine, None, FIRST_PAGE, job)?;
        }
        let mut result = json!({
            "records": first.len(),
            "width": first.width(),
            "pairs": pairs.count(),
            "by_distance": pairs.by_distance,
        });
        if let Some(groups) = group_count {
            result["groups"] = groups.into();
        }
        if let Some(second) = second {
            result["against_records"] = second.len().into();
        }
        Ok(Outcome { result, input_bytes: *input_bytes })
    })?;
    Ok(Status::Done)
}
