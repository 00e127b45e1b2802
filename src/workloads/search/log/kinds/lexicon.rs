//! What is known about words before any log is seen.

use super::super::fields::Level;

/// Declares some words once, for a quick test and for the kernels' table.
macro_rules! word_list {
    ($(#[$attribute:meta])* $list:ident, $test:ident: $($word:literal)*) => {
        $(#[$attribute])*
        pub const $list: &[&[u8]] = &[$($word),*];

        #[inline]
        pub fn $test(word: &[u8]) -> bool {
            matches!(word, $($word)|*)
        }
    };
}

word_list! {
    CALENDAR_NAMES, is_calendar_name:
    b"Jan" b"Feb" b"Mar" b"Apr" b"May" b"Jun" b"Jul" b"Aug" b"Sep" b"Oct" b"Nov" b"Dec"
    b"Mon" b"Tue" b"Wed" b"Thu" b"Fri" b"Sat" b"Sun"
    b"January" b"February" b"March" b"April" b"June" b"July" b"August" b"September"
    b"October" b"November" b"December"
    b"Monday" b"Tuesday" b"Wednesday" b"Thursday" b"Friday" b"Saturday" b"Sunday"
}

word_list! {
    /// Words that belong to the number before them, and change with it.
    UNITS_AND_ZONES, is_unit_or_zone:
    b"B" b"kB" b"KB" b"MB" b"GB" b"TB" b"KiB" b"MiB" b"GiB" b"TiB"
    b"ns" b"us" b"\xc2\xb5s" b"ms" b"s" b"sec" b"secs" b"min" b"mins" b"h"
    b"AM" b"PM" b"UTC" b"GMT" b"BST" b"CET" b"CEST" b"EET" b"EEST"
    b"EST" b"EDT" b"CST" b"CDT" b"MST" b"MDT" b"PST" b"PDT"
}

word_list! {
    HOST_ENDINGS, is_host_ending: b"com" b"org" b"net" b"edu" b"gov" b"local" b"internal"
}

pub const ERROR_KEYS: &str = "err error exception cause";

pub fn ends_as_host(word: &[u8]) -> bool {
    is_host_ending(last_part(word))
}

fn last_part(word: &[u8]) -> &[u8] {
    word.rsplit(|&byte| byte == b'.').next().unwrap_or(word)
}

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|entry| entry.as_bytes().eq_ignore_ascii_case(word))
}

pub fn is_level(word: &[u8]) -> bool {
    matches!(word, b"V" | b"D" | b"I" | b"W" | b"E" | b"F" | b"LOG")
        || Level::of_word(word).is_some()
}

/// Keys under which structured logs put the message.
pub fn is_message_key(word: &[u8]) -> bool {
    is_among(word, "msg message event log text")
}

pub fn is_error_key(word: &[u8]) -> bool {
    is_among(word, ERROR_KEYS)
}

/// Nouns that a name tends to follow.
pub fn introduces_name(word: &[u8]) -> bool {
    const NOUNS: &str =
        "user username account group host node table database topic queue bucket name named";
    is_among(word, NOUNS)
}

/// Stands for a value that is absent.
pub fn is_null(word: &[u8]) -> bool {
    is_among(word, "null nil none")
}

/// What a word's spelling says about its chance of being a variable.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spelling {
    /// Says what happened: `stopped`, `true`, `TIMED_OUT`.
    State,
    Plain,
    /// Put together as names are: `eu-west`, `report.pdf`.
    Compound,
}

pub fn spelling(word: &[u8]) -> Spelling {
    const OUTCOMES: &str =
        "true false yes no not on off up down ok success failure error start stop begin end";
    let last_part = last_part(word);
    let is_constant = last_part.len() > 1
        && last_part.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    if is_constant || word.ends_with(b"Exception") || word.ends_with(b"Error") {
        Spelling::State
    } else if word.iter().any(|byte| matches!(byte, b'.' | b'-' | b'_')) {
        Spelling::Compound
    } else if word.len() > 5 && (word.ends_with(b"ed") || word.ends_with(b"ing"))
        || is_among(word, OUTCOMES)
    {
        Spelling::State
    } else {
        Spelling::Plain
    }
}
