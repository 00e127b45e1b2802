//! The common and the combined format of web servers' access logs.

use memchr::{memchr, memchr_iter, memrchr};

use super::json::string_len;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Client,
    User,
    Method,
    Path,
    Status,
    Bytes,
    Referrer,
    Agent,
}

/// In the order in which they are offered. The first three are always worth a look.
pub const PARTS: [(&str, Part); 8] = [
    ("status", Part::Status),
    ("path", Part::Path),
    ("client", Part::Client),
    ("method", Part::Method),
    ("bytes", Part::Bytes),
    ("agent", Part::Agent),
    ("referrer", Part::Referrer),
    ("user", Part::User),
];

/// A line that reads `client ident user [time] "request" …`, maybe after a host or another prefix.
pub struct Entry<'a> {
    before_time: &'a [u8],
    request: &'a [u8],
    after_request: &'a [u8],
}

/// What is between the quotes that `text` starts with, escapes and all, and what follows.
fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let len = text.starts_with(b"\"").then(|| string_len(text))??;
    Some((&text[1..len - 1], text[len..].trim_ascii_start()))
}

fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(|&it| it == b' ').unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let quote = memchr_iter(b'"', line).find(|&at| line[..at].ends_with(b"] "))?;
        let bracket = memrchr(b'[', &line[..quote]).filter(|&at| line[at + 1].is_ascii_digit())?;
        let (request, after_request) = quoted(&line[quote..])?;
        let entry = Self { before_time: line[..bracket].trim_ascii(), request, after_request };
        let has_status =
            matches!(after_request, [b'0'..=b'9', _, _] | [b'0'..=b'9', _, _, b' ', ..]);
        has_status.then_some(entry)
    }

    /// Empty if the line lacks it.
    #[inline]
    pub fn part(&self, part: Part) -> &'a [u8] {
        let strings = || quoted(word(word(self.after_request).1).1);
        match part {
            Part::Client => self.client_and_user().0,
            Part::User => self.client_and_user().1,
            Part::Method => self.method_and_path().0,
            Part::Path => self.method_and_path().1,
            Part::Status => &self.after_request[..3],
            Part::Bytes => word(word(self.after_request).1).0,
            Part::Referrer => strings().unwrap_or_default().0,
            Part::Agent => strings().and_then(|first| quoted(first.1)).unwrap_or_default().0,
        }
    }

    /// What a server's own format adds at the end.
    pub fn extras(&self) -> &'a [u8] {
        let after_bytes = word(word(self.after_request).1).1;
        quoted(after_bytes).and_then(|first| quoted(first.1)).map_or(after_bytes, |agent| agent.1)
    }

    /// The ident between them is nearly always `-`, and a user's name may have spaces.
    fn client_and_user(&self) -> (&'a [u8], &'a [u8]) {
        let text = self.before_time;
        let last_word = |text: &'a [u8]| {
            let (before, word) = text.split_at(memrchr(b' ', text).map_or(0, |at| at + 1));
            (before.trim_ascii_end(), word)
        };
        match text.windows(3).position(|three| three == b" - ") {
            Some(ident) => (last_word(&text[..ident]).1, &text[ident + 3..]),
            None => {
                let (before, user) = last_word(text);
                (last_word(last_word(before).0).1, user)
            }
        }
    }

    /// What is no request, such as `-` or a TLS handshake, has neither.
    fn method_and_path(&self) -> (&'a [u8], &'a [u8]) {
        let Some(space) = memchr(b' ', self.request) else { return Default::default() };
        let (method, rest) = (&self.request[..space], &self.request[space + 1..]);
        let protocol = memrchr(b' ', rest).filter(|&at| rest[at + 1..].starts_with(b"HTTP/"));
        match method.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-') {
            true => (method, &rest[..protocol.unwrap_or(rest.len())]),
            false => Default::default(),
        }
    }
}

#[test]
fn entries_have_their_parts() {
    let parts = |line: &str| {
        let entry = Entry::of(line.as_bytes())?;
        Some(PARTS.map(|(_, part)| str::from_utf8(entry.part(part)).unwrap()).join("|"))
    };
    for (line, expected) in [
        (
            r#"::1 - - [1/May/2015:1:2:3 +0000] "GET /?a=[1] HTTP/1.1" 200 5 "r" "x \"y\"""#,
            Some(r#"200|/?a=[1]|::1|GET|5|x \"y\"|r|-"#),
        ),
        (
            r#"host:80 10.0.0.1 - jo e [1/May/2015:1:2:3] "GET /a b" 404 -"#,
            Some("404|/a b|10.0.0.1|GET|-|||jo e"),
        ),
        (
            r#"web | 10.0.0.1 id jo [2015-05-01T01:02:03] "\x16\x03 z" 400 0 "-" "cut"#,
            Some("400||10.0.0.1||0||-|jo"),
        ),
        (r#"10.0.0.1 - - [1/May/2015:1:2:3] "GET /cut"#, None),
        (r#"INFO [main] "quoted" 200"#, None),
    ] {
        assert_eq!(parts(line).as_deref(), expected);
    }
}
