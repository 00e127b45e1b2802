//! The first rows of a file as they are read, for the user to check and to correct.

use super::body::Body;
use super::sample::Sample;
use super::sheet::{Expectation, Sheet};
use super::{GraphFormat, Mark, ReadOptions, codes, graph};
use crate::error::Result;
use crate::input::table::{Rows, Separator};
use crate::input::{Text, lines};
use crate::job::Job;

const ROWS: usize = 40;
const COLUMNS: usize = 300;
const CELL_LEN: usize = 300;

#[derive(Default)]
pub struct Preview {
    /// The paths of an archive's files, and that of the one shown.
    pub members: Vec<String>,
    pub member: Option<String>,
    /// `None` if the file is no table, and each row is one line.
    pub separator: Option<Separator>,
    pub format: Option<GraphFormat>,
    pub has_header: bool,
    /// One for each column; empty for a column without a name.
    pub names: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Those of the codes or of the two vertices.
    pub columns: Vec<usize>,
    pub label: Option<usize>,
    pub counts: Option<usize>,
}

impl Preview {
    pub fn of_graph(whole: &Text, options: &ReadOptions, read_as: Option<GraphFormat>) -> Self {
        let text = graph::data_in(whole, options);
        let mut preview = Self::of_member(whole, &text);
        let Ok(text) = text else { return preview };
        let options = ReadOptions { format: read_as.or(options.format), ..options.clone() };
        let findings = graph::detect(&text, &options).ok();
        let reading = findings.and_then(|findings| findings.into_first());
        preview.format = reading.as_ref().map(graph::Reading::format).or(options.format);
        match &reading {
            Some(graph::Reading::Edges(list)) => {
                preview.columns = list.ends.to_vec();
                preview.fill(&text, &list.body)
            }
            Some(graph::Reading::Lists(lists)) => preview.fill(&text, &lists.body),
            Some(graph::Reading::Matrix(matrix)) => preview.fill(&text, &matrix.body),
            Some(graph::Reading::Declared(_)) => preview.fill_with_lines(&text),
            None => preview.fill_as_it_splits(&text, &options),
        }
        preview
    }

    pub fn of_codes(whole: &Text, options: &ReadOptions, job: &Job) -> Self {
        let text = codes::data_in(whole, options);
        let mut preview = Self::of_member(whole, &text);
        let Ok(text) = text else { return preview };
        match codes::detect(&text, options, job).map(|verdict| verdict.reading) {
            Ok(codes::Reading::Table(table)) => {
                preview.columns = table.columns.clone();
                (preview.label, preview.counts) = (table.label, table.counts);
                preview.fill(&table.text, &table.body)
            }
            Ok(_) => preview.fill_with_lines(&text),
            Err(_) => preview.fill_as_it_splits(&text, options),
        }
        preview
    }

    fn of_member(whole: &Text, text: &Result<Text>) -> Self {
        let members: Vec<String> = whole.members.iter().map(|it| it.path.clone()).collect();
        let inner = text.as_ref().ok().and_then(|text| text.name().strip_prefix(whole.name()));
        let member = inner.and_then(|path| path.strip_prefix('/')).map(str::to_owned);
        Self { members, member, ..Self::default() }
    }

    fn fill(&mut self, text: &Text, body: &Body) {
        let mut rows = Rows::new(text.bytes(), body.dialect);
        rows.seek(body.start);
        while self.rows.len() < ROWS
            && let Ok(Some(row)) = rows.next_row()
        {
            let columns = 0..row.fields.len().min(COLUMNS);
            self.rows.push(columns.map(|column| shown(body.field(row, column))).collect());
        }
        let width = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = width.max(body.names.len().min(COLUMNS));
        self.names = (0..width).map(|column| shown(body.name(column))).collect();
        (self.separator, self.has_header) = (Some(body.dialect.separator), body.header.is_some());
    }

    fn fill_with_lines(&mut self, text: &Text) {
        let head = &text.bytes()[..text.range.len().min(ROWS * CELL_LEN)];
        if !Mark::of(head).is_some_and(Mark::is_certain) {
            self.rows = lines(head).take(ROWS).map(|(_, line)| vec![shown(line)]).collect();
            self.names = vec![String::new()];
        }
    }

    /// No reading fits, so the user gets the most regular split to choose from.
    fn fill_as_it_splits(&mut self, text: &Text, options: &ReadOptions) {
        let Ok(super::Detected::Table(samples)) = super::detect(text, options) else {
            return self.fill_with_lines(text);
        };
        let rank = |sample: &&Sample| (sample.columns > 1, (sample.agreement * 10.0) as u32);
        let expectation = Expectation { is_known_header: &|_| false, has_short_codes: true };
        if let Some(sample) = samples.iter().rev().max_by_key(rank) {
            self.fill(text, &Sheet::new(text, sample, options, &expectation).body);
        }
    }
}

fn shown(field: &[u8]) -> String {
    String::from_utf8_lossy(&field[..field.len().min(CELL_LEN)]).into_owned()
}
