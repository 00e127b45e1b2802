//! The flags that `hamming` and `triangles` share, on how to read a file.

use crate::detect::ReadOptions;
use crate::input::table::Separator;

#[derive(clap::Args)]
#[group(id = "reading")]
pub struct Reading {
    /// What stands between the columns, if the file does not show it
    #[arg(long, value_name = "CHAR|tab|space", allow_hyphen_values = true)]
    separator: Option<Separator>,
    /// Whether a table starts with a header, if the file does not show it
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new())]
    header: Option<bool>,
    /// The file to read from a tar or zip archive that holds several
    #[arg(long, value_name = "PATH")]
    member: Option<String>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let (separator, header, member) = (self.separator, self.header, self.member.clone());
        ReadOptions { separator, header, member, ..ReadOptions::default() }
    }
}
