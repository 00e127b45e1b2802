//! What a file is for, which decides where a dropped one goes.

use super::text::is_scrambled;
use super::{Mark, ReadOptions, codes, graph};
use crate::input::Text;
use crate::job::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Text,
    Bytes,
    Codes,
    Graph,
}

impl Purpose {
    /// Also whether the file declares it, so that it is of no use for anything else.
    pub fn of(text: &Text) -> (Self, bool) {
        let (options, job) = (ReadOptions::default(), Job::default());
        let (graph_text, code_text) =
            (graph::data_in(text, &options), codes::data_in(text, &options));
        let mark = |text: &Text| Mark::of(text.bytes());
        let (graph_text, code_text) = (graph_text.ok(), code_text.ok());
        match (graph_text.as_ref().and_then(mark), code_text.as_ref().and_then(mark)) {
            (Some(Mark::Graph(_)), _) => return (Self::Graph, true),
            (_, Some(Mark::Fasta | Mark::Fastq | Mark::Npy | Mark::SampleSheet)) => {
                return (Self::Codes, true);
            }
            (Some(Mark::Binary(_)), _) => return (Self::Bytes, false),
            _ => {}
        }
        // A log has columns of ids and hashes too, so only a narrow table is taken for its data.
        const MAX_COLUMNS: usize = 8;
        const MAX_JSON_LEN: usize = 1 << 20;
        let has_codes = code_text.is_some_and(|text| {
            let is_quick = mark(&text) != Some(Mark::Json) || text.range.len() <= MAX_JSON_LEN;
            let verdict = is_quick.then(|| codes::detect(&text, &options, &job).ok()).flatten();
            verdict.is_some_and(|it| it.is_evident && it.reading.other_columns() < MAX_COLUMNS)
        });
        let has_graph = || {
            let findings = graph_text.and_then(|text| graph::detect(&text, &options).ok());
            findings.is_some_and(|findings| findings.is_evident())
        };
        let purpose = if has_codes {
            Self::Codes
        } else if has_graph() {
            Self::Graph
        } else if is_scrambled(text) {
            Self::Bytes
        } else {
            Self::Text
        };
        (purpose, false)
    }
}
