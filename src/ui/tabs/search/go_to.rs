//! What can be typed into "Go to line": a number, a file with a number, or a time.

use super::choices::Rule;
use super::found::Found;
use crate::engine::Engine;
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::workloads::search::{Filter, Place, Question, Sieve, Syntax, Test};

pub enum Destination {
    Line(u64),
    /// The next line that has this text.
    Time(String),
}

/// A bare number is one of the file of line `from`. The error says what is wrong.
pub fn destination(typed: &str, found: &Found, from: u64) -> Result<Destination, String> {
    let (sifted, typed) = (&found.sifted, typed.trim());
    let number_in = |text: &str| text.replace([',', ' '], "").parse::<u64>().ok();
    let file_named = |name: &str| {
        let names = &sifted.corpus.names;
        let is_named = |&file: &usize| {
            *names[file] == *name || found.labels.get(file).is_some_and(|it| it == name)
        };
        (0..names.len()).find(is_named)
    };
    let named = typed
        .rsplit_once([':', ' '])
        .and_then(|(name, number)| file_named(name.trim()).zip(number_in(number)));
    let own = || {
        Some((
            sifted.place_of(sifted.visible.select(sifted.visible.rank(from))?).file,
            number_in(typed)?,
        ))
    };
    match named.or_else(own) {
        Some((file, number)) => {
            let number = number.clamp(1, found.by_file[file].0.max(1));
            let line = sifted
                .line_at(Place { file, number })
                .filter(|&line| sifted.visible.contains(line));
            line.map(Destination::Line)
                .ok_or_else(|| "That file is empty or switched off.".to_owned())
        }
        None if typed.contains(|it: char| it.is_ascii_digit())
            && typed.contains([':', '-', '/']) =>
        {
            Ok(Destination::Time(typed.to_owned()))
        }
        None => Err(format!(
            "{} is no line number, FILE:LINE or time.",
            format::quoted(typed.as_bytes())
        )),
    }
}

/// The first line after `from`, or else the first of all, in which `time` is written.
pub fn find_time(
    found: &Found,
    time: &str,
    from: Option<u64>,
    engine: &Engine,
    job: &Job,
) -> Result<Option<u64>> {
    // `20:39` is not the end of `16:20:39`, but is that of an access log's `2015:20:39`.
    let text = format!(
        "(?:^|[^0-9:]|[0-9]{{4}}:){}",
        regex_syntax::escape(time).replace([' ', 'T'], "[ T]+")
    );
    let query = Rule { text, syntax: Syntax::Regex, ..Rule::default() }.query();
    let question = Question {
        filters: vec![Filter::new(Test::Pattern(query), false)],
        hidden_files: found.question.hidden_files.clone(),
        ..Question::default()
    };
    let lines =
        Sieve::default().sift(engine, &found.sifted.corpus, &question, job, &drop)?.selected;
    Ok(from.and_then(|from| lines.select(lines.rank(from + 1))).or_else(|| lines.select(0)))
}
