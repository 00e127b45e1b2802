//! Choosing the one file of an archive that holds the data.

use std::path::Path;

use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::input::{Member, Text};

/// A message names at most this many files.
const LISTED: usize = 12;
/// An archive of more files is not looked through.
const MAX_WEIGHED: usize = 1000;

/// Files that make a zip the document of some program.
const DOCUMENTS: [(&str, &str); 4] = [
    ("xl/workbook.xml", "an Excel workbook; save the sheet as CSV"),
    ("word/document.xml", "a Word document; save the table as CSV"),
    ("META-INF/manifest.xml", "an OpenDocument file; save the sheet as CSV"),
    ("Project_xml", "a Gephi project; export the graph as GEXF"),
];

/// How far a file looks like the data that is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    Parses,
    Evident,
}

/// The member that is `chosen` or that holds the data, or `text` itself if it is no archive.
/// Its line ends are LF or CRLF.
pub(super) fn data_in(
    text: &Text,
    chosen: Option<&str>,
    wanted: &str,
    fit: impl Fn(&Text) -> Fit,
) -> Result<Text> {
    let (name, all) = (text.name(), &text.members[..]);
    let open = |member: &Member| text.member(member).with_lf_line_ends();
    let ask = |cause: String, members: Vec<&Member>| {
        let more = members.len().checked_sub(LISTED).filter(|&more| more > 0);
        let more =
            more.map_or(String::new(), |more| format!(" ({} not named here)", format::count(more)));
        let paths = members.iter().take(LISTED).map(|member| &member.path);
        Err(Error::Unclear { cause: cause + &more, hint: Setting::Member.one_of(paths) })
    };
    if all.is_empty() {
        return Ok(text.clone().with_lf_line_ends());
    }
    if let Some(chosen) = chosen {
        let by_path = all.iter().find(|member| member.path == chosen);
        let by_name = Vec::from_iter(all.iter().filter(|it| Path::new(&it.path).ends_with(chosen)));
        return match (by_path, &by_name[..]) {
            (Some(member), _) | (_, &[member]) => Ok(open(member)),
            (_, []) => ask(format!("{name} holds no file \"{chosen}\""), all.iter().collect()),
            _ => ask(format!("{name} holds several files \"{chosen}\""), by_name),
        };
    }
    if let Some((_, what)) =
        DOCUMENTS.iter().find(|it| all.iter().any(|member| member.path == it.0))
    {
        return Err(Error::invalid(format!("{name} is {what}")));
    }
    if let [only] = all {
        return Ok(open(only));
    }
    if all.len() > MAX_WEIGHED {
        return ask(
            format!("{name} holds {}", format::counted(all.len(), "file")),
            all.iter().collect(),
        );
    }
    let fit_of = |member: &Member| {
        if is_about_data(member) || member.range.is_empty() { Fit::No } else { fit(&open(member)) }
    };
    let fits: Vec<Fit> = all.iter().map(fit_of).collect();
    let best = fits.iter().copied().max().unwrap_or(Fit::No);
    let mut fitting: Vec<&Member> =
        all.iter().zip(fits).filter(|it| it.1 == best).map(|it| it.0).collect();
    if best != Fit::No && fitting.iter().any(is_main_matrix) {
        fitting.retain(is_main_matrix);
    }
    match fitting[..] {
        _ if best == Fit::No => ask(format!("no file in {name} looks like {wanted}"), fitting),
        [only] => Ok(open(only)),
        _ => ask(
            format!("{} in {name} could each be {wanted}", format::counted(fitting.len(), "file")),
            fitting,
        ),
    }
}

/// Collections put notes beside their data, and a few words of those can parse as a table.
fn is_about_data(member: &Member) -> bool {
    let name = member.path.rsplit('/').next().unwrap_or_default().to_lowercase();
    [".", "readme", "license", "licence", "meta."].iter().any(|start| name.starts_with(start))
}

/// Beside SuiteSparse's `name/name.mtx` there may be right-hand sides, coordinates and labels.
fn is_main_matrix(member: &&Member) -> bool {
    let path = Path::new(&member.path);
    path.extension().is_some_and(|extension| extension == "mtx")
        && path.file_stem() == path.parent().and_then(Path::file_name)
}
