//! The command line's words for a hint: the flag that settles it.

use crate::error::Error;
use crate::hint::{Hint, Setting, Warning};

fn flag(setting: Setting) -> &'static str {
    match setting {
        Setting::Member => "--member",
        Setting::Format => "--format",
        Setting::Separator => "--separator",
        Setting::Header => "--header",
        Setting::Ends => "--columns",
        Setting::Column => "--column",
        Setting::Label => "--label",
        Setting::Counts => "--counts",
        Setting::Positions => "--positions",
        Setting::Codes => "--codes",
        Setting::Bits => "--bits",
        Setting::Encoding => "--encoding",
        Setting::TimeFormat => "--time-format",
        Setting::Zone => "--zone",
    }
}

/// In quotes, if a shell would make something else of it.
fn as_argument(value: &str) -> String {
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || "_-.,/".contains(c));
    if is_plain { value.to_owned() } else { format!("'{}'", value.replace(char::is_control, " ")) }
}

fn with_hint(cause: &str, hint: &Hint) -> String {
    let flag = flag(hint.setting);
    let choices = hint.values.iter().map(|value| format!("{flag} {}", as_argument(value)));
    match &Vec::from_iter(choices)[..] {
        [] => format!("{cause}; {flag} says how to read it"),
        [only] => format!("{cause}; try {only}"),
        [others @ .., last] => format!("{cause}; choose with {} or {last}", others.join(", ")),
    }
}

pub fn worded_error(error: &Error) -> String {
    match error {
        Error::Unclear { cause, hint } => with_hint(cause, hint),
        other => other.to_string(),
    }
}

pub fn worded_warning(Warning { cause, hint }: &Warning) -> String {
    hint.as_ref().map_or_else(|| cause.clone(), |hint| with_hint(cause, hint))
}
