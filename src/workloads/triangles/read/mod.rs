//! Reading a graph from Matrix Market or an edge list. The contents decide, not the name.

mod edge_list;
mod entries;
mod matrix_market;

use std::sync::Arc;

use super::Edges;
use crate::error::{About, Error, Result};
use crate::format;
use crate::input::{Key, Text};
use crate::job::{Job, Stage};

pub use matrix_market::has_banner;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    pub drop_zeros: bool,
    /// Whether an edge list's first row is a header; `None` reads that off the file.
    pub header: Option<bool>,
}

pub fn read(text: &Text, options: ReadOptions, job: &Job) -> Result<Arc<Edges>> {
    let _phase = job.phase(Stage::Load, "parse");
    let parse = || {
        let text = unpack_tar(text, job)?.with_lf_line_ends();
        let read = if has_banner(text.bytes()) { matrix_market::read } else { edge_list::read };
        read(&text, options, job)
    };
    let (entries, description) = text.source.if_intact(parse(), job)?;
    if entries.zeros > 0 {
        job.note(format!("{} with the value 0 dropped", format::counted(entries.zeros, "entry")));
    }
    let entries::Entries { parts, names, vertex_slots, .. } = entries;
    let edges = Edges {
        name: text.name().to_owned(),
        description,
        identity: Key::unique(),
        parts,
        names,
        vertex_slots,
    };
    if edges.len() > entries::MAX_ENTRIES {
        return Err(entries::too_many(text));
    }
    Ok(Arc::new(edges))
}

pub fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar")
}

/// The matrix in a SuiteSparse archive, or `text` itself if it is no archive.
fn unpack_tar(text: &Text, job: &Job) -> Result<Text> {
    if !is_tar(text.bytes()) {
        return Ok(text.clone());
    }
    let mut archive = tar::Archive::new(std::io::Cursor::new(text.bytes()));
    let mut members = Vec::new();
    for member in archive.entries_with_seek().about(text.name())? {
        let member = member.about(text.name())?;
        let (path, start) =
            (member.path().about(text.name())?.into_owned(), member.raw_file_position() as usize);
        let range = start..start.saturating_add(member.size() as usize);
        let Some(bytes) = text.bytes().get(range.clone()) else {
            return Err(Error::invalid(format!(
                "{} is cut short in {}",
                text.name(),
                path.display()
            )));
        };
        if member.header().entry_type().is_file() {
            // Beside `name/name.mtx` there may be right-hand sides, coordinates and labels.
            let is_main = path.file_stem() == path.parent().and_then(|folder| folder.file_name());
            members.push(((has_banner(bytes), is_main, range.len()), path, range));
        }
    }
    let best = members.into_iter().max_by_key(|member| member.0);
    let (_, path, range) =
        best.ok_or_else(|| Error::invalid(format!("{} holds no file", text.name())))?;
    job.note(format!("read {} from the archive", path.display()));
    Ok(Text {
        source: text.source.clone(),
        range: text.range.start + range.start..text.range.start + range.end,
    })
}
