//! A line's level, however it is spelled.

use std::ops::Range;

use super::json;

/// A level is looked for among so many first bytes, unless it has a JSON key.
pub const REACH: usize = 256;
/// What JSON keys, table columns and `key=value` call it, in the order in which they are preferred.
pub const KEYS: [&str; 13] = [
    "level",
    "severity",
    "lvl",
    "log.level",
    "levelname",
    "loglevel",
    "log_level",
    "logLevel",
    "LogLevel",
    "Level",
    "severity_text",
    "severityText",
    "@l",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

/// Declares the words of each level once, for a `match` and for the kernels' table.
macro_rules! level_words {
    ($($level:ident: $($word:literal)|*,)*) => {
        pub const WORDS: &[(&[u8], Self)] = &[$($(($word, Self::$level)),*),*];

        fn of_capitals(word: &[u8]) -> Option<Self> {
            match word {
                $($($word)|* => Some(Self::$level),)*
                _ => None,
            }
        }
    };
}

impl Level {
    pub const ALL: [Self; 6] =
        [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];

    level_words! {
        Trace: b"TRACE" | b"TRC" | b"FINEST" | b"FINER" | b"VERBOSE" | b"VRB",
        Debug: b"DEBUG" | b"DBG" | b"DEBU" | b"FINE",
        Info: b"INFO" | b"INF" | b"INFORMATION" | b"INFORMATIONAL" | b"NOTICE",
        Warn: b"WARN" | b"WARNING" | b"WRN",
        Error: b"ERROR" | b"ERR" | b"ERRO" | b"SEVERE",
        Fatal: b"FATAL" | b"FTL" | b"FATA" | b"CRITICAL" | b"CRIT" | b"PANIC" | b"DPANIC",
        Fatal: b"ALERT" | b"EMERG" | b"EMERGENCY",
    }

    pub fn name(self) -> &'static str {
        ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"][self as usize]
    }

    pub fn of_word(word: &[u8]) -> Option<Self> {
        let mut upper = [0; 13];
        let upper = upper.get_mut(..word.len()).filter(|it| it.len() >= 3)?;
        upper.iter_mut().zip(word).for_each(|(upper, byte)| *upper = byte & !0x20);
        Self::of_capitals(upper)
    }

    fn of_letter(letter: u8) -> Option<Self> {
        b"VDIWEF".iter().position(|&own| own == letter).map(|at| Self::ALL[at])
    }

    /// For a value that is known to be a level, which can then be a letter, a number of Pino and
    /// Bunyan, or one of syslog.
    pub fn of_value(value: &[u8]) -> Option<Self> {
        match *value.trim_ascii() {
            [tens @ b'1'..=b'6', b'0'] => Some(Self::ALL[usize::from(tens - b'1')]),
            [b'0'..=b'2'] => Some(Self::Fatal),
            [b'3'] => Some(Self::Error),
            [b'4'] => Some(Self::Warn),
            [b'5' | b'6'] => Some(Self::Info),
            [b'7'] => Some(Self::Debug),
            [letter] => Self::of_letter(letter),
            ref word => Self::of_word(word),
        }
    }

    pub fn in_json(line: &[u8], key: &str) -> Option<Self> {
        Self::of_value(&json::value(line, key.as_bytes())?)
    }

    /// The first word that names a level as loggers write it, and where that is.
    pub fn find(line: &[u8]) -> Option<(Range<usize>, Self)> {
        let line = &line[..line.len().min(REACH)];
        if let Some(priority) = Self::of_priority(line) {
            return Some(priority);
        }
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let (mut at, mut words) = (0, 0);
        while at < line.len() {
            let len = line[at..].iter().take_while(|byte| is_in_word(byte)).count();
            if line[at].is_ascii_alphabetic() {
                let (before, word, after) = (&line[..at], &line[at..at + len], &line[at + len..]);
                if let Some(level) = Self::as_letter(before, word, after, words) {
                    return Some((at..at + 1, level));
                }
                // PostgreSQL's word for it.
                if word == b"LOG" && after.starts_with(b":  ") {
                    return Some((at..at + len, Self::Info));
                }
                if let Some(level) = Self::of_word(word)
                    && is_written_as_level(before, word, after, words)
                {
                    return Some((at..at + len, level));
                }
                words += 1;
            }
            at += len + 1;
        }
        None
    }

    /// Syslog's `<11>`, which is eight times a facility and the level.
    fn of_priority(line: &[u8]) -> Option<(Range<usize>, Self)> {
        let rest = line.strip_prefix(b"<")?;
        let len = rest.iter().take(4).position(|&byte| byte == b'>')?;
        let priority: u8 = str::from_utf8(&rest[..len]).ok()?.parse().ok()?;
        Some(0..len + 2).zip(Self::of_value(&[b'0' + priority % 8]))
    }

    /// glog has it before the date, and Android after the thread or before the tag.
    fn as_letter(before: &[u8], word: &[u8], after: &[u8], words_before: usize) -> Option<Self> {
        let follows_numbers = || matches!(before, [b'0'..=b'9', .., b'0'..=b'9', b' ']);
        let is_level = words_before == 0
            && match (word, after) {
                ([_], [b' ', ..]) => follows_numbers() && before.contains(&b':'),
                ([_], [b'/', ..]) => before.is_empty() || follows_numbers(),
                ([_, date @ ..], [b' ', _, _, b':', ..]) => {
                    before.is_empty() && date.len() >= 4 && date.iter().all(u8::is_ascii_digit)
                }
                _ => false,
            };
        Self::of_letter(word[0]).filter(|_| is_level)
    }
}

/// In capitals, in brackets, before a colon, straight after the time, or after its key.
fn is_written_as_level(before: &[u8], word: &[u8], after: &[u8], words_before: usize) -> bool {
    let is_in_name = matches!(before, [.., b'/']) || matches!(after, [b'.', b'a'..=b'z', ..]);
    let is_capitals = word.iter().all(u8::is_ascii_uppercase);
    let is_enclosed = matches!(before, [.., b'[' | b':' | b'<' | b'|' | b'\t'])
        && matches!(after.trim_ascii_start(), [b']' | b'>' | b'|', ..]);
    let is_label = after.starts_with(b": ") && !matches!(before, [.., b'a'..=b'z', b' ']);
    let follows_time = words_before == 0 && matches!(before, [b'0'..=b'9' | b'[', ..]);
    let has_key = || {
        let key_len =
            before.iter().rposition(|byte| !b"\"=: ".contains(byte)).map_or(0, |at| at + 1);
        let (key, sign) = before.split_at(key_len);
        sign.iter().any(|byte| b"=:".contains(byte))
            && KEYS.iter().any(|name| key.ends_with(name.as_bytes()))
    };
    !is_in_name && (is_capitals || is_enclosed || is_label || follows_time || has_key())
}

#[test]
fn levels_are_found_as_loggers_write_them() {
    for (line, expected) in [
        ("[2016-12-19 20:39:00,123] WARN lost INFO", Some(("WARN", Level::Warn))),
        (r#"{"level": "error","msg":"x"}"#, Some(("error", Level::Error))),
        ("ts=1 level=debug", Some(("debug", Level::Debug))),
        ("[Mon Dec 05] [core:notice] up", Some(("notice", Level::Info))),
        ("2020/01/02 03:04:05 [crit] 7#7: x", Some(("crit", Level::Fatal))),
        ("2020-01-02T03:04:05Z\twarn\tslow", Some(("warn", Level::Warn))),
        ("2016-09-28 04:30:30, Info    CBS", Some(("Info", Level::Info))),
        ("Dec 10 06:55:46 lab sshd[2]: fatal: Read failed", Some(("fatal", Level::Fatal))),
        ("E0102 15:04:05.1 main.go", Some(("E", Level::Error))),
        ("03-17 16:13:38.811  1702  2395 W Window: x", Some(("W", Level::Warn))),
        ("D/Window( 17): x", Some(("D", Level::Debug))),
        ("<11>May 17 20:39:05 lab app: x", Some(("<11>", Level::Error))),
        ("2024-05-17 20:39:05 CEST [7] LOG:  ready", Some(("LOG", Level::Info))),
        ("GET /error.html /ERROR no ERRORS, for info", None),
        ("Dec 10 06:55:46 lab app: there was an error: none", None),
    ] {
        let found = Level::find(line.as_bytes());
        assert_eq!(found.map(|(word, level)| (&line[word], level)), expected, "{line}");
    }
}
