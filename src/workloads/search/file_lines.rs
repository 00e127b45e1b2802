//! Which file a line of several joined files is from.

use super::Matches;

/// Each file's name and first line, in order. Empty for a text that is one file.
#[derive(Default)]
pub struct FileLines(Vec<(String, u64)>);

impl FileLines {
    pub fn new(matches: &Matches) -> Self {
        let members = &matches.text.members;
        let files = members.iter().filter(|member| members.len() > 1 && !member.range.is_empty());
        Self(files.map(|file| (file.path.clone(), matches.line_at(file.range.start))).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|file| &file.0[..])
    }

    /// The file of the text's line `number`, and the number that the line has there.
    pub fn locate(&self, number: u64) -> (Option<&str>, u64) {
        match self.0[..self.0.partition_point(|file| file.1 <= number)].last() {
            Some((name, first)) => (Some(name), number - first + 1),
            None => (None, number),
        }
    }
}
