//! Patterns that are valid, and very likely not what was meant.

use regex_syntax::ast::{self, Ast};

use super::{Query, Syntax};
use crate::hint::Warning;

/// A longer list of patterns comes from a program, not from a slip of the hand.
const MAX_PATTERNS: usize = 100;
const CLASS_NAMES: [&str; 13] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space",
    "upper", "word", "xdigit",
];

/// Each with the spelling that does what was meant. Most are doubts only if nothing has matched.
pub fn pattern_doubts(query: &Query, has_match: bool) -> impl Iterator<Item = Warning> {
    let patterns =
        query.patterns.iter().take(MAX_PATTERNS).filter(|_| query.syntax == Syntax::Regex);
    patterns.filter_map(move |pattern| {
        let tree = ast::parse::Parser::new().parse(pattern).ok()?;
        let slips = ast::visit(&tree, Slips { pattern, ..Slips::default() }).ok()?;
        let cause = slips.bare_class().or_else(|| (!has_match).then(|| slips.unmatched())?)?;
        Some(Warning { cause, hint: None })
    })
}

#[derive(Default)]
struct Slips<'a> {
    pattern: &'a str,
    /// The offsets of the backslashes before `|(){}+?`, which make those operators in basic grep.
    escapes: Vec<usize>,
    has_line_feed: bool,
    /// The first `[:name:]` outside brackets.
    class: Option<&'a str>,
}

impl ast::Visitor for Slips<'_> {
    type Output = Self;
    type Err = ();

    fn finish(self) -> Result<Self, ()> {
        Ok(self)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), ()> {
        let written = &self.pattern[node.span().start.offset..node.span().end.offset];
        match node {
            Ast::Literal(literal) if literal.c == '\n' => self.has_line_feed |= written != "\n",
            Ast::Literal(literal) if "|(){}+?".contains(literal.c) && written.len() == 2 => {
                self.escapes.push(literal.span.start.offset)
            }
            Ast::ClassBracketed(_) => {
                let name = written.strip_prefix("[:").and_then(|rest| rest.strip_suffix(":]"));
                self.class = self
                    .class
                    .or(name.filter(|name| CLASS_NAMES.contains(name)).and(Some(written)));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Slips<'_> {
    fn bare_class(&self) -> Option<String> {
        self.class.map(|class| {
            format!("{class} matches one of those very characters; the class is written [{class}]")
        })
    }

    fn unmatched(&self) -> Option<String> {
        if self.has_line_feed {
            return Some(r"\n never matches, since a pattern sees one line at a time; write $ for the end of a line, or \\n for a backslash and an n".to_owned());
        }
        // A lone `\(` or `\+` is usually just that character, and finding none is an answer.
        let is_operator = |&at: &usize| {
            let (before, after) = (&self.pattern[..at], &self.pattern[at + 2..]);
            match self.pattern.as_bytes()[at + 1] {
                b'|' => !before.is_empty() && !after.is_empty(),
                b'{' => {
                    !before.is_empty()
                        && after.starts_with(|c: char| c.is_ascii_digit())
                        && after.contains(r"\}")
                }
                b'+' | b'?' => {
                    before.ends_with(']')
                        || [r"\)", r"\w", r"\s", r"\S"].iter().any(|it| before.ends_with(it))
                }
                _ => false,
            }
        };
        let first = self.escapes.iter().copied().find(is_operator)?;
        let kept = self.pattern.char_indices().filter(|(at, _)| !self.escapes.contains(at));
        let (escape, spelling) =
            (&self.pattern[first..first + 2], String::from_iter(kept.map(|it| it.1)));
        Some(format!(
            "{escape} matches a plain {} here, unlike in basic grep; the operator is written without the backslash: {spelling}",
            &escape[1..]
        ))
    }
}
