//! Any number of files as one run of lines, which can grow at its end.
//!
//! A [`Corpus`] is a snapshot. Its bytes lie in *volumes*, each of which is scanned, and kept on the
//! GPU, as one text. The first volume holds all files as they were opened, joined without a copy.
//! What arrives later is added as further volumes, so that nothing known about the earlier ones has
//! to be worked out again. A [`Feed`] makes the snapshots.

mod feed;
mod follow;
mod open;
mod rotation;
mod tail;

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

pub use feed::Feed;
pub use open::{allow_open_files, files_of};

use super::{Key, Origin, Part, Source, Text};
use crate::error::Result;
use crate::hint::Warning;

/// Small volumes are copied together up to this length, and then moved to the temporary folder.
const MERGED_LEN: usize = 16 << 20;
/// So many volumes in a row that are each shorter than `JOINED_LEN` are joined into one.
const JOINED_AT_ONCE: usize = 32;
const JOINED_LEN: usize = 8 * MERGED_LEN;

/// Whole lines of one file.
#[derive(Clone, Debug)]
pub struct Segment {
    pub file: usize,
    pub volume: usize,
    /// In the volume's source. It ends with a line feed unless it is the last of its volume.
    pub range: Range<usize>,
    /// Its last line was still being written, and has come again in the file's next segment.
    pub last_line_is_replaced: bool,
}

#[derive(Clone)]
pub struct Corpus {
    /// From the folder that all files are in.
    pub names: Vec<Arc<str>>,
    /// At least one.
    pub volumes: Vec<Text>,
    /// In the order of their bytes, which they cover. None is empty.
    pub segments: Vec<Segment>,
    /// About files and lines that are missing.
    pub warnings: Vec<Warning>,
    /// When each of the files that were opened had last been written to.
    dates: Vec<Option<SystemTime>>,
}

impl Corpus {
    /// One volume of the given texts, each with the number of its file.
    fn new(names: Vec<Arc<str>>, texts: &[(usize, Text)]) -> Self {
        let title = match &names[..] {
            [only] => only.to_string(),
            _ => crate::format::counted(names.len(), "file"),
        };
        let (mut parts, mut segments) = (Vec::new(), Vec::new());
        let mut add_segment = |file, range: Range<usize>| {
            if !range.is_empty() {
                segments.push(Segment { file, volume: 0, range, last_line_is_replaced: false });
            }
        };
        let volume = if let [(file, text)] = texts {
            // With the source's own bytes and identity, other tabs share its copy on the GPU.
            add_segment(*file, text.range.clone());
            let parts = vec![Part::whole(&text.source)];
            let source = Source::joined(&title, parts, text.source.identity().clone());
            Text::verbatim(source).within(text.range.clone())
        } else {
            let (line_feed, mut end) = (Source::from_bytes("", b"\n"), 0);
            for (file, text) in texts {
                let is_unended = text.is_unended();
                parts.push(Part { source: text.source.clone(), range: text.range.clone() });
                parts.extend(is_unended.then(|| Part::whole(&line_feed)));
                let len = text.range.len() + usize::from(is_unended);
                add_segment(*file, end..end + len);
                end += len;
            }
            Text::verbatim(Source::joined(&title, parts, Key::unique()))
        };
        let mut dates = vec![None; names.len()];
        texts
            .iter()
            .for_each(|(file, it)| dates[*file] = it.source.origin().and_then(Origin::modified));
        Self { names, volumes: vec![volume], segments, warnings: Vec::new(), dates }
    }

    /// Files in the order given, each with its name.
    pub fn of_files(files: Vec<(String, Text)>) -> Self {
        let (names, texts): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let names = names.into_iter().map(Arc::from).collect();
        Self::new(names, &Vec::from_iter(texts.into_iter().enumerate()))
    }

    /// `None` for a pipe, and for a file that has appeared since the others were opened.
    pub fn date_of(&self, file: usize) -> Option<SystemTime> {
        *self.dates.get(file)?
    }

    pub fn byte_len(&self) -> usize {
        self.volumes.iter().map(|volume| volume.range.len()).sum()
    }

    /// A segment as a text with its file's name.
    pub fn text_of(&self, segment: &Segment) -> Text {
        self.volumes[segment.volume].within(segment.range.clone()).named(&self.names[segment.file])
    }

    /// All of the text, for a tab that reads one source.
    pub fn as_source(&self, name: &str) -> Arc<Source> {
        Source::joined(name, self.parts_from(0), Key::unique())
    }

    fn parts_from(&self, volume: usize) -> Vec<Part> {
        let part = |text: &Text| Part { source: text.source.clone(), range: text.range.clone() };
        self.volumes[volume..].iter().map(part).collect()
    }

    fn add_file(&mut self, name: &str) -> usize {
        self.names.push(name.into());
        self.names.len() - 1
    }

    fn warn(&mut self, cause: String) {
        let warning = Warning { cause, hint: None };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds lines of `file` at the end. If they repeat its last line, that one is marked as replaced.
    fn append(&mut self, file: usize, text: &Text, repeats_last_line: bool) -> Result<()> {
        if text.range.is_empty() {
            return Ok(());
        }
        if repeats_last_line
            && let Some(last) = self.segments.iter_mut().rfind(|it| it.file == file)
        {
            last.last_line_is_replaced = true;
        }
        let mut parts = vec![Part { source: text.source.clone(), range: text.range.clone() }];
        parts.extend(text.is_unended().then(|| Part::whole(&Source::from_bytes("", b"\n"))));
        let source = Source::joined(&self.names[file], parts, Key::unique());
        let (volume, range) = (self.volumes.len(), 0..source.len());
        self.segments.push(Segment { file, volume, range, last_line_is_replaced: false });
        self.volumes.push(Text::verbatim(source));
        self.keep_volumes_few()
    }

    /// Each volume costs a search a launch of its own. Merging the last two while they are about
    /// equal, as a binary counter carries, copies each byte only a few times.
    fn keep_volumes_few(&mut self) -> Result<()> {
        let len_of = |volume: &Text| volume.range.len();
        let (mut first, mut len) = (self.volumes.len() - 1, self.volumes.last().map_or(0, len_of));
        while let [_, .., before] = &self.volumes[..first]
            && len_of(before) <= (2 * len).min(MERGED_LEN / 2)
            && len_of(before) + len <= MERGED_LEN
        {
            (first, len) = (first - 1, len + len_of(before));
        }
        let merged = Source::joined("new lines", self.parts_from(first), Key::unique());
        let merged = match len > MERGED_LEN / 2 {
            true => merged.copied_to_disk()?,
            false => Source::from_bytes(merged.name(), merged.slice(0..len).into_owned()),
        };
        self.replace_volumes_from(first, merged);
        let short = self.volumes[1..].iter().rev().take_while(|it| len_of(it) < JOINED_LEN).count();
        if short >= JOINED_AT_ONCE {
            self.join_volumes_from(self.volumes.len() - short);
        }
        Ok(())
    }

    fn join_volumes_from(&mut self, first: usize) {
        if let Some(name) = self.volumes.get(first).map(Text::name) {
            let joined = Source::joined(name, self.parts_from(first), Key::unique());
            self.replace_volumes_from(first, joined);
        }
    }

    /// `merged` holds the text of the volumes from `first` on.
    fn replace_volumes_from(&mut self, first: usize, merged: Arc<Source>) {
        let moved = self.segments.partition_point(|segment| segment.volume < first);
        let mut end = 0;
        for segment in self.segments.split_off(moved) {
            let range = end..end + segment.range.len();
            end = range.end;
            match self.segments[moved..].last_mut() {
                Some(last) if last.file == segment.file && !last.last_line_is_replaced => {
                    *last = Segment { volume: first, range: last.range.start..end, ..segment };
                }
                _ => self.segments.push(Segment { volume: first, range, ..segment }),
            }
        }
        self.volumes.truncate(first);
        self.volumes.push(Text::verbatim(merged));
    }

    /// Reads `copy`, which starts with the same bytes, wherever the first volume read `original`.
    fn read_instead(&mut self, original: &Arc<Source>, copy: &Arc<Source>) {
        let volume = &mut self.volumes[0];
        let mut parts = volume.source.parts().to_vec();
        let own = parts.iter_mut().filter(|part| Arc::ptr_eq(&part.source, original));
        own.for_each(|part| part.source = copy.clone());
        volume.source = Source::joined(volume.name(), parts, volume.source.identity().clone());
    }

    /// Takes the lines that `file` had when it was opened out of the first volume.
    fn lose_start_of(&mut self, file: usize) {
        let (volume, mut parts, mut end) = (self.volumes[0].clone(), Vec::new(), 0);
        self.segments.retain(|segment| (segment.volume, segment.file) != (0, file));
        for segment in self.segments.iter_mut().take_while(|segment| segment.volume == 0) {
            parts.extend(volume.source.parts_in(segment.range.clone()));
            segment.range = end..end + segment.range.len();
            end = segment.range.end;
        }
        self.volumes[0] = Text::verbatim(Source::joined(volume.name(), parts, Key::unique()));
    }
}

#[test]
fn many_small_arrivals_make_few_volumes_and_keep_their_order() {
    let mut corpus = Corpus::new(vec!["a".into(), "b".into()], &[]);
    let mut expected = [String::new(), String::new()];
    for number in 0..5000 {
        let (file, line) = (number / 7 % 2, format!("{number}\n"));
        let text = Text::verbatim(Source::from_bytes("", line.clone().into_bytes()));
        corpus.append(file, &text, false).unwrap();
        expected[file] += &line;
        assert!(corpus.volumes.len() < 16);
    }
    for (file, expected) in expected.iter().enumerate() {
        let own = corpus.segments.iter().filter(|segment| segment.file == file);
        let bytes = own.flat_map(|segment| corpus.text_of(segment).bytes().to_vec());
        assert!(bytes.eq(expected.bytes()));
    }
}
