//! The members of the JSON object that starts at a line's first `{`.
//!
//! Only what lies before a member is looked at, and nothing is validated, so a line that is cut
//! short still has its whole members.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::signs::find_in_own_strings;

/// Objects within objects are listed to this depth.
const MAX_LISTED_DEPTH: usize = 6;

/// The length of the string that `text` starts with, and of its quotes.
#[inline]
pub fn string_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += find_either(text[0], b'\\', text.get(at..)?)?;
        if text[at] != b'\\' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Most strings end within a word or two, sooner than a call to `memchr2` pays.
#[inline]
fn find_either(first: u8, second: u8, text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let words = text.as_chunks::<8>().0;
    let near = words.len().min(4);
    for (index, &word) in words[..near].iter().enumerate() {
        let equal = |byte: u8| {
            let differences = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences & (ONES << 7)
        };
        if let found @ 1.. = equal(first) | equal(second) {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    memchr2(first, second, &text[8 * near..]).map(|at| 8 * near + at)
}

#[inline]
fn value_len(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'"' => string_len(text),
        b'{' | b'[' => nested_len(text),
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
    }
}

fn nested_len(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match text.get(at)? {
            b'"' => at += string_len(&text[at..])? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// A string without its quotes and escapes. One that is not JSON keeps its escapes.
#[inline]
pub fn unquoted(string: &[u8]) -> Cow<'_, [u8]> {
    let inner = &string[1..string.len() - 1];
    let decoded = || serde_json::from_slice::<String>(string).ok();
    match find_either(b'\\', b'\\', inner).and_then(|_| decoded()) {
        Some(text) => text.into_bytes().into(),
        None => inner.into(),
    }
}

/// Stands before a member: at the object's brace, or after a value.
struct Members<'a>(&'a [u8]);

impl<'a> Members<'a> {
    /// Returns it with its quotes, and then stands at its value.
    #[inline]
    fn key(&mut self) -> Option<&'a [u8]> {
        let [b'{' | b',', rest @ ..] = self.0.trim_ascii_start() else { return None };
        self.0 = Some(rest.trim_ascii_start()).filter(|rest| rest.starts_with(b"\""))?;
        self.key_at_quote()
    }

    /// The same from a string's start. `None` if that is a value.
    #[inline]
    fn key_at_quote(&mut self) -> Option<&'a [u8]> {
        let (key, rest) = self.0.split_at(string_len(self.0)?);
        self.0 = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
        Some(key)
    }

    #[inline]
    fn value(&mut self) -> Option<&'a [u8]> {
        self.0.split_off(..value_len(self.0)?)
    }
}

fn member<'a>(object: &'a [u8], path: &[u8]) -> Option<&'a [u8]> {
    let is_plain = !path.iter().any(|byte| matches!(byte, b'"' | b'\\'));
    find_in_own_strings(object, *path.first()?, |start| {
        // Most keys are written just as they are asked for.
        if let Some([b'"', b':', rest @ ..]) = object[start + 1..].strip_prefix(path)
            && is_plain
        {
            return Members(rest.trim_ascii_start()).value();
        }
        let mut members = Members(&object[start..]);
        // A key can have dots of its own.
        match path.strip_prefix(&*unquoted(members.key_at_quote()?))? {
            [] => members.value(),
            [b'.', rest @ ..] if members.0.starts_with(b"{") => member(members.0, rest),
            _ => None,
        }
    })
}

/// As it is written. `path` is keys with dots between them.
pub fn raw_value<'a>(line: &'a [u8], path: &[u8]) -> Option<&'a [u8]> {
    member(&line[memchr(b'{', line)?..], path)
}

/// A string is decoded, `null` is empty, and anything else is as written.
pub fn value<'a>(line: &'a [u8], path: &[u8]) -> Option<Cow<'a, [u8]>> {
    Some(match raw_value(line, path)? {
        string @ [b'"', ..] => unquoted(string),
        b"null" => Cow::default(),
        other => other.into(),
    })
}

/// The paths of all values that are not objects.
pub fn paths(line: &[u8]) -> Vec<Vec<u8>> {
    fn add(object: &[u8], prefix: &[u8], depth: usize, paths: &mut Vec<Vec<u8>>) {
        let mut members = Members(object);
        while let Some((key, value)) = members.key().zip(members.value()) {
            let path = [prefix, &unquoted(key)].concat();
            match value {
                [b'{', ..] if depth < MAX_LISTED_DEPTH => {
                    add(value, &[&path[..], b"."].concat(), depth + 1, paths)
                }
                _ => paths.push(path),
            }
        }
    }
    let mut paths = Vec::new();
    memchr(b'{', line).inspect(|&brace| add(&line[brace..], b"", 1, &mut paths));
    paths
}

pub fn has_object(line: &[u8]) -> bool {
    memchr(b'{', line).is_some_and(|brace| Members(&line[brace..]).key().is_some())
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::*;

    fn random_text(random: &mut fastrand::Rng, most: usize) -> String {
        let signs = ['a', 'b', 'é', '"', '\\', '{', '}', ']', ',', ':', ' ', '\n', '😀'];
        (0..random.usize(1..most)).map(|_| random.choice(signs).unwrap()).collect()
    }

    fn random_object(random: &mut fastrand::Rng, depth: usize) -> Map<String, Value> {
        let member = |_| {
            let value = match random.u8(..7) {
                0 if depth < 3 => random_object(random, depth + 1).into(),
                1 => json!([random_text(random, 9), [], { "a": 1 }]),
                2 => json!(random.f64() - 0.5),
                3 => json!(random.choice([None, Some(true)]).unwrap()),
                _ => json!(random_text(random, 60)),
            };
            (random_text(random, 4), value)
        };
        (0..4).map(member).collect()
    }

    fn leaves(object: &Map<String, Value>, prefix: &str) -> Vec<(String, Value)> {
        let of_member = |(key, value): (&String, &Value)| match value {
            Value::Object(inner) => leaves(inner, &format!("{prefix}{key}.")),
            _ => vec![(format!("{prefix}{key}"), value.clone())],
        };
        object.iter().flat_map(of_member).collect()
    }

    #[test]
    fn members_are_those_that_serde_json_wrote() {
        for seed in 0..2000 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let object = random_object(random, 0);
            let written = match seed % 3 {
                0 => format!("{:#}", json!(object)).replace('\n', ""),
                1 => json!(object).to_string().replace('é', r"\u00e9"),
                _ => json!(object).to_string().replace('😀', r"\ud83d\ude00"),
            };
            let (line, leaves) = (format!("web | {written} done"), leaves(&object, ""));
            assert!(paths(line.as_bytes()).iter().eq(leaves.iter().map(|it| it.0.as_bytes())));
            let cut = &line.as_bytes()[..random.usize(..line.len())];
            for (path, expected) in leaves {
                let found = value(line.as_bytes(), path.as_bytes()).unwrap();
                match expected {
                    Value::String(text) => assert_eq!(found, text.as_bytes()),
                    Value::Null => assert!(found.is_empty()),
                    Value::Number(number) => assert_eq!(found, number.to_string().as_bytes()),
                    other => assert_eq!(serde_json::from_slice::<Value>(&found).unwrap(), other),
                }
                assert!(value(cut, path.as_bytes()).is_none_or(|of_cut| of_cut == found));
            }
        }
    }

    #[test]
    fn a_dot_is_part_of_a_key_or_stands_between_two() {
        let line = br#"{"id":{"a":1},"id.orig_h":"x","log":{"origin.file":{"line":7}}}"#;
        assert_eq!(value(line, b"id.orig_h").unwrap(), &b"x"[..]);
        assert_eq!(value(line, b"log.origin.file.line").unwrap(), &b"7"[..]);
        assert_eq!(value(line, b"id").unwrap(), &br#"{"a":1}"#[..]);
        assert_eq!(value(line, b"a"), None);
    }
}
