//! From what the user typed to syntax trees that follow the line rules.

use rayon::prelude::*;
use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::{
    self, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind,
    Look, Repetition,
};

use super::{Case, Query, Syntax};
use crate::error::{Error, Result};
use crate::format;

const MAX_PATTERN_BYTES: usize = 16 << 20;
/// In units of [`expanded_size`]; `\w{2000}` is still below it.
const MAX_EXPANDED_SIZE: usize = 16 << 20;

/// Neither tree can match a line feed, has a capture, or has an anchor other than `StartLF` and
/// `EndLF`. A line is selected if `include` matches and `exclude` does not, or with `invert` if
/// that is not so.
pub struct Pattern {
    pub include: Hir,
    pub exclude: Option<Hir>,
    pub invert: bool,
    pub hides_escapes: bool,
}

impl Pattern {
    pub fn parse(query: &Query) -> Result<Self> {
        let mut include = as_whole(parse_any_of(&query.patterns, query)?, query);
        let exclude = query.exclude.as_ref().map(std::slice::from_ref);
        let mut exclude = exclude.map(|exclude| parse_any_of(exclude, query)).transpose()?;
        if let Some(exclude) = exclude.take_if(|_| query.invert) {
            include = Hir::alternation(vec![include, exclude]);
        }
        Ok(Self { include, exclude, invert: query.invert, hides_escapes: query.hides_escapes })
    }

    /// Such a pattern is scanned for to find the lines.
    pub fn matches_nothing(&self) -> bool {
        self.include == Hir::fail()
    }

    /// Whether matches have a greatest length.
    pub fn is_bounded(&self) -> bool {
        let mut trees = self.exclude.iter().chain([&self.include]);
        trees.all(|tree| tree.properties().maximum_len().is_some())
    }
}

/// `tree` as a whole line or word, if the query asks for that.
fn as_whole(tree: Hir, query: &Query) -> Hir {
    if query.whole_line {
        Hir::concat(vec![Hir::look(Look::StartLF), tree, Hir::look(Look::EndLF)])
    } else if query.whole_word {
        // The half boundaries alone do not hold next to invalid UTF-8.
        let either = |a, b| Hir::alternation(vec![Hir::look(a), Hir::look(b)]);
        let start = either(Look::WordStartHalfUnicode, Look::WordStartUnicode);
        let end = either(Look::WordEndHalfUnicode, Look::WordEndUnicode);
        Hir::concat(vec![start, tree, end])
    } else {
        tree
    }
}

fn lines_of(patterns: &[String]) -> Vec<&str> {
    patterns.iter().flat_map(|pattern| pattern.split('\n')).collect()
}

fn ignores_case(lines: &[&str], query: &Query) -> bool {
    match query.case {
        Case::Smart => !lines.iter().any(|line| has_upper_case(&as_regex(line, query.syntax))),
        case => case == Case::Insensitive,
    }
}

fn parse_one(line: &str, syntax: Syntax, ignore_case: bool) -> Result<Hir> {
    let mut parser = regex_syntax::ParserBuilder::new();
    parser.utf8(false).case_insensitive(ignore_case);
    parser.build().parse(&as_regex(line, syntax)).map_err(|error| describe(&error, line))
}

/// The query's patterns that may have named groups, with those, for a line without its end.
pub fn with_groups(query: &Query) -> Result<Vec<Hir>> {
    let lines = lines_of(&query.patterns);
    let may_have_some = |line: &&&str| query.syntax == Syntax::Regex && line.contains('<');
    let mut candidates = lines.iter().filter(may_have_some).peekable();
    let ignore_case = candidates.peek().is_some() && ignores_case(&lines, query);
    let parse = |line: &&str| Ok(as_whole(parse_one(line, query.syntax, ignore_case)?, query));
    candidates.map(parse).collect()
}

pub fn group_names(query: &Query) -> Vec<String> {
    fn add(tree: &Hir, names: &mut Vec<String>) {
        if let HirKind::Capture(hir::Capture { name: Some(name), .. }) = tree.kind()
            && names.iter().all(|known| **known != **name)
        {
            names.push(name.to_string());
        }
        tree.kind().subs().iter().for_each(|tree| add(tree, names));
    }
    let mut names = Vec::new();
    with_groups(query).iter().flatten().for_each(|tree| add(tree, &mut names));
    names
}

fn parse_any_of(patterns: &[String], query: &Query) -> Result<Hir> {
    if patterns.iter().map(String::len).sum::<usize>() > MAX_PATTERN_BYTES {
        let limit = format::bytes(MAX_PATTERN_BYTES);
        return Err(Error::invalid(format!("the patterns are longer than {limit} in all")));
    }
    let lines = lines_of(patterns);
    let ignore_case = ignores_case(&lines, query);
    let parse = |&line: &&str| {
        if query.syntax == Syntax::Fixed && !ignore_case {
            return Ok(Hir::literal(line.as_bytes()));
        }
        Ok(follow_line_rules(&parse_one(line, query.syntax, ignore_case)?))
    };
    let branches: Vec<Result<Hir>> = lines.par_iter().with_min_len(64).map(parse).collect();
    let tree = Hir::alternation(branches.into_iter().collect::<Result<_>>()?);
    if expanded_size(&tree, 1) > MAX_EXPANDED_SIZE {
        return Err(Error::invalid("the pattern is too large once its repeats are written out"));
    }
    Ok(tree)
}

fn as_regex(pattern: &str, syntax: Syntax) -> String {
    let translate_wildcard = |(at, character): (usize, char)| match character {
        '^' if at == 0 => "^".to_owned(),
        '$' if at + 1 == pattern.len() => "$".to_owned(),
        '.' => ".".to_owned(),
        '*' => r"(?-u:\S)*".to_owned(),
        _ => regex_syntax::escape(&character.to_string()),
    };
    match syntax {
        Syntax::Regex => pattern.to_owned(),
        Syntax::Fixed => regex_syntax::escape(pattern),
        Syntax::Wildcard => pattern.char_indices().map(translate_wildcard).collect(),
    }
}

fn describe(error: &regex_syntax::Error, pattern: &str) -> Error {
    let (cause, span) = match error {
        regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span()),
        regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span()),
        other => return Error::invalid(other),
    };
    let (shown, column) =
        (format::quoted(pattern.as_bytes()).replace(r"\\", r"\"), span.start.column);
    Error::invalid(format!("invalid pattern {shown}: {cause} at character {column}"))
}

/// Only literal letters count: `\W` and `\p{Lu}` do not.
fn has_upper_case(pattern: &str) -> bool {
    struct Finder(bool);
    impl ast::Visitor for Finder {
        type Output = bool;
        type Err = ();

        fn finish(self) -> Result<bool, ()> {
            Ok(self.0)
        }

        fn visit_pre(&mut self, node: &Ast) -> Result<(), ()> {
            self.0 |= matches!(node, Ast::Literal(literal) if literal.c.is_uppercase());
            Ok(())
        }

        fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<(), ()> {
            self.0 |= match item {
                ast::ClassSetItem::Literal(literal) => literal.c.is_uppercase(),
                ast::ClassSetItem::Range(range) => range.start.c.is_uppercase(),
                _ => false,
            };
            Ok(())
        }
    }
    let tree = ast::parse::Parser::new().parse(pattern);
    tree.is_ok_and(|tree| ast::visit(&tree, Finder(false)) == Ok(true))
}

/// A copy of `tree` without captures, in which `replace` has had its say on each node, leaves first.
pub fn rewrite(tree: &Hir, replace: &impl Fn(&Hir) -> Option<Hir>) -> Hir {
    let children = |trees: &[Hir]| trees.iter().map(|tree| rewrite(tree, replace)).collect();
    let rebuilt = match tree.kind() {
        HirKind::Capture(hir::Capture { sub, .. }) => return rewrite(sub, replace),
        HirKind::Repetition(repeat) => Hir::repetition(repeat.with(rewrite(&repeat.sub, replace))),
        HirKind::Concat(parts) => Hir::concat(children(parts)),
        HirKind::Alternation(branches) => Hir::alternation(children(branches)),
        _ => tree.clone(),
    };
    replace(&rebuilt).unwrap_or(rebuilt)
}

fn follow_line_rules(tree: &Hir) -> Hir {
    rewrite(tree, &|node| match node.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Some(Hir::fail()),
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Some(Hir::class(Class::Unicode(class)))
        }
        HirKind::Class(Class::Bytes(class)) => {
            let mut class = class.clone();
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Some(Hir::class(Class::Bytes(class)))
        }
        HirKind::Look(Look::Start | Look::StartCRLF) => Some(Hir::look(Look::StartLF)),
        HirKind::Look(Look::End | Look::EndCRLF) => Some(Hir::look(Look::EndLF)),
        // `.*` runs across any bytes, and `.{n,}` is `.{n}.*`.
        HirKind::Repetition(repeat @ Repetition { max: None, sub, .. })
            if **sub == Hir::dot(Dot::AnyCharExceptLF) =>
        {
            let least = Repetition { max: Some(repeat.min), ..repeat.clone() };
            let more = Repetition { min: 0, ..repeat.with(Hir::dot(Dot::AnyByteExceptLF)) };
            Some(Hir::concat(vec![Hir::repetition(least), Hir::repetition(more)]))
        }
        _ => None,
    })
}

/// Roughly the bytes of a compiled pattern over four. Plain text outside repeats costs `text_cost`.
fn expanded_size(tree: &Hir, text_cost: usize) -> usize {
    const NODE: usize = 8;
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.len() * text_cost,
        HirKind::Class(Class::Unicode(class)) if class.ranges().len() > 4 => {
            NODE * class.ranges().len()
        }
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1) as usize;
            expanded_size(&repeat.sub, NODE).saturating_mul(copies)
        }
        HirKind::Concat(trees) | HirKind::Alternation(trees) => {
            trees.iter().fold(0, |sum, tree| sum.saturating_add(expanded_size(tree, text_cost)))
        }
        _ => NODE,
    }
}

/// Whether the pattern needs to know about characters, and not only about bytes.
pub fn needs_characters(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) => !class.is_ascii(),
        HirKind::Look(look) => ascii_twin(*look).is_some(),
        other => other.subs().iter().any(needs_characters),
    }
}

/// What a Unicode word boundary comes to on ASCII text; `None` for any other assertion.
pub fn ascii_twin(look: Look) -> Option<Look> {
    Some(match look {
        Look::WordUnicode => Look::WordAscii,
        Look::WordUnicodeNegate => Look::WordAsciiNegate,
        Look::WordStartUnicode => Look::WordStartAscii,
        Look::WordEndUnicode => Look::WordEndAscii,
        Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
        Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
        _ => return None,
    })
}
