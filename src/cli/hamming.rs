//! `warpdesk hamming`

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Status;
use super::common::{Common, Outcome, Run, loaded, refuse_shared_outputs};
use super::reading::Reading;
use super::terminal::write_to;
use crate::detect::parse_positions;
use crate::error::{About, Error, OUTPUT, Result};
use crate::input::Text;
use crate::job::Job;
use crate::output::Out;
use crate::workloads::hamming::photos::{self, Hash};
use crate::workloads::hamming::{
    self, Codes, Detail, Matches, NearestQuery, Notation, PairCsv, Pairs, Query, ReadOptions,
    Verdict,
};

/// What the window lists at once, and so what a timed run includes.
const FIRST_PAGE: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk hamming --within 10 --column phash photos.csv
  warpdesk hamming --within 1 --groups barcodes.fasta
  warpdesk hamming --within 31 --groups Pictures
  warpdesk hamming --positions 0..16 --against whitelist.txt --within 1 --match reads.fastq.gz
  warpdesk hamming --within 1 --groups --directional umis.txt
  warpdesk hamming --within 2 SampleSheet.csv
  warpdesk hamming --nearest 10 embeddings.npy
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
    /// With --groups: a code takes only neighbours that are about half as common or less
    #[arg(long, requires = "groups", conflicts_with_all = ["against", "distance"])]
    directional: bool,
    /// Give each record its one nearest code in --against, or say why there is none
    #[arg(long = "match", requires = "against", conflicts_with_all = ["groups", "distance"])]
    matches: bool,
    /// For each record its K nearest, no farther than --within if that is given
    #[arg(long, value_name = "K", conflicts_with_all = ["groups", "matches", "distance"])]
    nearest: Option<usize>,
    /// Add the codes to the listing
    #[arg(long)]
    with_codes: bool,
    /// Also write the first input's labels and codes to FILE
    #[arg(long, value_name = "FILE")]
    save_codes: Option<PathBuf>,
    /// Only this part of each code of the first input; from 0, END excluded
    #[arg(long, value_name = "START..END", value_parser = parse_positions)]
    positions: Option<Range<usize>>,
    /// The column of the first input that says how often each code was seen
    #[arg(long, value_name = "NAME|NUMBER")]
    counts: Option<String>,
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
        counts: arguments.counts.clone(),
        positions: arguments.positions.clone(),
        bits: arguments.bits,
        ..arguments.reading.options()
    };
    if is_folder(&arguments.file) && (options.positions.is_some() || options.counts.is_some()) {
        return Err(Error::invalid("--positions and --counts do not go with a folder of photos"));
    }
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
    // Both may go to a stream, such as standard output.
    let is_file = |path: &&Path| *path != "-" && (path.is_file() || !path.exists());
    let outputs = [&arguments.output, &arguments.save_codes].map(Option::as_deref);
    refuse_shared_outputs(&Vec::from_iter(outputs.into_iter().flatten().filter(is_file)))?;
    let mut input = None;
    arguments.common.execute("hamming", |run| {
        let (first, second, input_bytes) = loaded(&mut input, || {
            let _kernels = hamming::prepare(run.engine);
            load(arguments, run.job)
        })?;
        if let Some(path) = arguments.save_codes.as_deref().filter(|_| run.is_last) {
            write_to(Some(path), |out| first.write_csv(out, run.job))?;
        }
        let answer = Answer { arguments, run, first, second: second.as_ref() };
        let mut result = json!({ "records": first.len(), "width": first.width() });
        match arguments.nearest {
            Some(k) => answer.nearest(k, &mut result)?,
            None => answer.pairs(&mut result)?,
        }
        if let Some(second) = second {
            result["against_records"] = second.len().into();
        }
        if first.is_sample_sheet() {
            // With nothing to be taken for, any read of a lane is its one sample's.
            let alone = Some(first.width() as u32);
            result["safe_mismatches"] =
                json!(first.closest_samples().map_or(alone, |it| it.safe_mismatches()));
        }
        Ok(Outcome { result, input_bytes: *input_bytes })
    })?;
    Ok(Status::Done)
}

/// Each method lists one kind of answer, and adds its fields to the `result`.
struct Answer<'a> {
    arguments: &'a Arguments,
    run: &'a Run<'a>,
    first: &'a Arc<Codes>,
    second: Option<&'a Arc<Codes>>,
}

impl Answer<'_> {
    fn detail(&self) -> Detail {
        if self.arguments.with_codes { Detail::LabelsAndCodes } else { Detail::Labels }
    }

    fn is_written(&self) -> bool {
        self.run.is_last && (!self.arguments.common.json || self.arguments.output.is_some())
    }

    /// Writes the listing, or the `count` that stands for it, if this run writes anything.
    fn write(&self, count: u64, list: impl FnOnce(Out) -> Result<()>) -> Result<()> {
        if !self.is_written() {
            return Ok(());
        }
        write_to(self.arguments.output.as_deref(), |out| match self.arguments.count {
            true => writeln!(out, "{count}").about(OUTPUT),
            false => list(out),
        })
    }

    fn pairs(&self, result: &mut Value) -> Result<()> {
        let (arguments, Run { engine, job, .. }) = (self.arguments, self.run);
        let query = Query {
            distance: arguments.within.unwrap_or(arguments.distance),
            exactly: arguments.within.is_none() && !arguments.matches && !arguments.directional,
            groups: arguments.groups,
            directional: arguments.directional,
            ..Query::default()
        };
        let pairs = hamming::run(engine, self.first, self.second, query, job)?;
        result["pairs"] = pairs.count().into();
        result["by_distance"] = json!(pairs.by_distance);
        if arguments.matches {
            return self.matches(&pairs, result);
        }
        if !self.is_written() && !arguments.count && pairs.clusters.is_none() {
            pairs.page(engine, None, FIRST_PAGE, job)?;
        }
        let Some(groups) = &pairs.groups else {
            return self
                .write(pairs.count(), |out| pairs.write_csv(engine, self.detail(), out, job));
        };
        result["groups"] = groups.len().into();
        pairs.clusters.into_iter().for_each(|clusters| result["clusters"] = clusters.into());
        let count = pairs.clusters.unwrap_or(groups.len()) as u64;
        self.write(count, |out| pairs.write_groups_csv(self.detail(), out, job))
    }

    fn matches(&self, pairs: &Pairs, result: &mut Value) -> Result<()> {
        let matches = Matches::of(pairs, self.run.engine, self.run.job)?;
        for (verdict, count) in Verdict::ALL.into_iter().zip(matches.counts) {
            result[verdict.name()] = count.into();
        }
        let [exact, corrected, ..] = matches.counts;
        self.write(exact.saturating_add(corrected), |out| {
            matches.write_csv(self.detail(), out, self.run.job)
        })
    }

    fn nearest(&self, k: usize, result: &mut Value) -> Result<()> {
        let (first, second, Run { engine, job, .. }) = (self.first, self.second, self.run);
        let query = NearestQuery { k, within: self.arguments.within, ..NearestQuery::default() };
        // They are listed as they are found, since all of them may not fit in memory.
        let by_distance = if self.is_written() && !self.arguments.count {
            write_to(self.arguments.output.as_deref(), |out| {
                let mut csv = PairCsv::new(out, [first, second.unwrap_or(first)], self.detail())?;
                let counts =
                    hamming::nearest(engine, first, second, query, job, |it| csv.write(it))?;
                csv.finish().map(|()| counts)
            })?
        } else {
            let counts = hamming::nearest(engine, first, second, query, job, |_| Ok(()))?;
            self.write(counts.iter().sum(), |_| Ok(())).map(|()| counts)?
        };
        result["pairs"] = by_distance.iter().sum::<u64>().into();
        result["by_distance"] = json!(by_distance);
        Ok(())
    }
}
