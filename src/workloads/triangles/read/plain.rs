//! Lines in their plainest form, which are most of any large graph. Most of its loading time is here.
//!
//! Each function reads on while lines are plain, and leaves the first other one to the full parser.

use std::ops::RangeInclusive;

use crate::input::table::Separator;

/// For a format in which a line that starts with two plain fields is that edge.
#[derive(Clone, Copy, Default)]
pub struct Plain<'a> {
    /// What starts each such line, before the first vertex.
    pub tag: &'static [u8],
    /// How many numbers must follow the vertices.
    pub values: usize,
    /// The first field of the header, which may come again.
    pub header_start: Option<&'a [u8]>,
}

#[derive(Clone, Copy)]
pub struct PlainLines<'a> {
    form: Plain<'a>,
    separators: [u8; 2],
}

impl<'a> PlainLines<'a> {
    /// `None` for a separator of several bytes.
    pub fn new(form: Plain<'a>, separator: Separator) -> Option<Self> {
        let separators = match separator {
            Separator::Space => *b" \t",
            Separator::Byte(byte) => [byte; 2],
            Separator::Arrow => return None,
        };
        Some(Self { form, separators })
    }

    /// Appends the edges from offset `at` on whose ends are `valid`. Returns where it stopped.
    pub fn read_numbers<T: TryFrom<u64>>(
        self,
        bytes: &[u8],
        at: usize,
        valid: &RangeInclusive<u64>,
        entries: &mut Vec<[T; 2]>,
    ) -> usize {
        // With the tag a constant, the usual loop has no trace of it.
        match self.form.tag {
            b"" => self.read_tagged(b"", bytes, at, valid, entries),
            tag => self.read_tagged(tag, bytes, at, valid, entries),
        }
    }

    #[inline(always)]
    fn read_tagged<T: TryFrom<u64>>(
        self,
        tag: &[u8],
        bytes: &[u8],
        mut at: usize,
        valid: &RangeInclusive<u64>,
        entries: &mut Vec<[T; 2]>,
    ) -> usize {
        let (least, span) = (*valid.start(), valid.end().saturating_sub(*valid.start()));
        while !valid.is_empty()
            && (tag.is_empty() || bytes[at..].starts_with(tag))
            && let Some(([a, b], next)) = self.numbers(bytes, at + tag.len())
            && a.wrapping_sub(least).max(b.wrapping_sub(least)) <= span
            && let (Ok(a), Ok(b)) = (T::try_from(a), T::try_from(b))
        {
            entries.push([a, b]);
            at = next;
        }
        at
    }

    /// The same for names that need no trimming, unquoting or checking.
    pub fn read_names(self, bytes: &[u8], mut at: usize, mut add: impl FnMut(&[u8])) -> usize {
        while let Some((ends, next)) = self.names(bytes, at)
            && self.form.header_start != Some(ends[0])
        {
            ends.into_iter().for_each(&mut add);
            at = next;
        }
        at
    }

    #[inline(always)]
    fn is_separator(self, byte: u8) -> bool {
        byte == self.separators[0] || byte == self.separators[1]
    }

    /// The ids of the line at `at`, and where the next line starts.
    #[inline(always)]
    fn numbers(self, bytes: &[u8], at: usize) -> Option<([u64; 2], usize)> {
        let (a, at) = plain_number(bytes, at).filter(|&(_, end)| self.is_separator(bytes[end]))?;
        let (b, at) = plain_number(bytes, at + 1)?;
        let next = match bytes[at] {
            b'\n' => (self.form.values == 0).then_some(at + 1),
            _ => self.after_values(bytes, at),
        };
        Some(([a, b], next?))
    }

    /// Where the next line starts, if the ids end at `at` and the values that must follow do.
    #[inline(never)]
    fn after_values(self, bytes: &[u8], at: usize) -> Option<usize> {
        let next = self.after_rest(bytes, at)?;
        let rest = &bytes[at..next - 1];
        let is_numeric = |&byte: &u8| {
            matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E' | b'\r')
                || self.is_separator(byte)
        };
        let starts = rest.windows(2).filter(|pair| self.is_separator(pair[0]) && pair[1] > b' ');
        let values = self.form.values;
        (values == 0 || (rest.iter().all(is_numeric) && starts.count() >= values)).then_some(next)
    }

    #[inline(always)]
    fn names(self, bytes: &[u8], at: usize) -> Option<([&[u8]; 2], usize)> {
        let name_at = |start: usize| {
            let rest = &bytes[start..];
            let is_end = |&byte: &u8| byte <= b'\r' || self.is_separator(byte);
            let name = &rest[..rest.iter().position(is_end)?];
            let is_plain = matches!(name, [first, .., last] | [first @ last]
                if first.is_ascii_alphanumeric() && (last.is_ascii_graphic() || *last > 0xA0));
            let may_be_rounded_number = matches!(name, [.., b'+', _, _]);
            (is_plain && !may_be_rounded_number).then_some(name)
        };
        let first = name_at(at).filter(|name| self.is_separator(bytes[at + name.len()]))?;
        let second = name_at(at + first.len() + 1)?;
        let end = at + first.len() + 1 + second.len();
        let next = if bytes[end] == b'\n' { end + 1 } else { self.after_rest(bytes, end)? };
        Some(([first, second], next))
    }

    /// Where the next line starts, if a field ends at `at` and no quote follows on its line.
    #[inline(always)]
    fn after_rest(self, bytes: &[u8], at: usize) -> Option<usize> {
        let len =
            memchr::memchr2(b'\n', b'"', &bytes[at..]).filter(|len| bytes[at + len] == b'\n')?;
        (self.is_separator(bytes[at]) || (bytes[at] == b'\r' && len == 1)).then_some(at + len + 1)
    }
}

/// A number without sign or leading zero at `at`, and its end, where there is at least one more byte.
#[inline(always)]
pub fn plain_number(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let window: &[u8; 20] = bytes.get(at..)?.first_chunk()?;
    let digits = u64::from_le_bytes(*window.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let not_digits = (((digits & (ONES * 0x7F)) + ONES * 0x76) | digits) & (ONES * 0x80);
    let mut len = not_digits.trailing_zeros() as usize / 8;
    if len == 0 || (len > 1 && window[0] == b'0') {
        return None;
    }
    // Up to eight digits at once: pairs, then fours, then the whole.
    let value = (digits << (64 - 8 * len)).wrapping_mul(1 + (10 << 8)) >> 8 & 0x00FF_00FF_00FF_00FF;
    let value = value.wrapping_mul(1 + (100 << 16)) >> 16 & 0x0000_FFFF_0000_FFFF;
    let mut value = value.wrapping_mul(1 + (10_000 << 32)) >> 32;
    while (8..19).contains(&len) && window[len].is_ascii_digit() {
        value = value * 10 + u64::from(window[len] - b'0');
        len += 1;
    }
    Some((value, at + len))
}
