//! The window's words for a hint: they name controls where the command line names flags.

use clap::ValueEnum;

use super::widgets::sentence;
use crate::detect::{GraphFormat, Notation};
use crate::format;
use crate::hint::{Hint, Setting, Warning};
use crate::input::table::Separator;

/// The warning's cause, and the way out if it has one.
pub fn with_advice(warning: &Warning) -> String {
    let cause = sentence(&warning.cause);
    warning.hint.iter().fold(cause, |cause, hint| format!("{cause}. {}", advice(hint)))
}

/// A whole sentence.
pub fn advice(hint: &Hint) -> String {
    let what = match (hint.setting, &hint.values[..]) {
        (Setting::Encoding, [name]) => {
            return format!("Choose the encoding {} in the document's menu.", name.to_uppercase());
        }
        (Setting::Encoding, _) => return "Choose its encoding in the document's menu.".to_owned(),
        (Setting::TimeFormat, [format]) => {
            return format!("For that, set the format {format} under \"Times\".");
        }
        (Setting::TimeFormat, _) => return "Set their format under \"Times\".".to_owned(),
        (Setting::Zone, _) => return "Set their zone under \"Times\".".to_owned(),
        (Setting::Member, _) => "the file",
        (Setting::Format, _) => "the format",
        (Setting::Separator, _) => "the separator",
        (Setting::Header, _) => "whether there is a header",
        (Setting::Ends, _) => "the two columns of vertices",
        (Setting::Column, _) => "the column of the codes",
        (Setting::Label, _) => "the column of the labels",
        (Setting::Counts, _) => "the column of the counts",
        (Setting::Positions, _) => "the positions",
        (Setting::Codes, _) => "how the codes are written",
        (Setting::Bits, _) => "the bits to a code",
    };
    format!("Choose {what} under \"Read as\".")
}

/// For a button that gives `setting` one of a hint's values.
pub fn choice_label(setting: Setting, value: &str) -> Option<String> {
    Some(match setting {
        Setting::Member => format!("Read {value}"),
        Setting::Format => format!("Read as {}", GraphFormat::from_str(value, true).ok()?.title()),
        Setting::Separator => format!("Split at {}", value.parse::<Separator>().ok()?.plural()),
        Setting::Header if value == "yes" => "First row is a header".to_owned(),
        Setting::Header => "First row is data".to_owned(),
        Setting::Ends => format!("Use columns {}", value.replace(',', " and ")),
        Setting::Column => format!("Use column {value}"),
        Setting::Positions => {
            let len: usize = value.strip_prefix("0..")?.parse().ok()?;
            format!("Use the first {}", format::counted(len, "letter"))
        }
        Setting::Codes => {
            format!("Read as {}", notation_name(Notation::from_str(value, true).ok()?))
        }
        Setting::Label
        | Setting::Counts
        | Setting::Bits
        | Setting::Encoding
        | Setting::TimeFormat
        | Setting::Zone => return None,
    })
}

pub fn notation_name(notation: Notation) -> &'static str {
    match notation {
        Notation::Bits => "0 and 1",
        Notation::Hex => "hex",
        Notation::Int => "decimals",
        Notation::Letters => "letters",
    }
}
