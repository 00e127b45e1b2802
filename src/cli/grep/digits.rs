//! `-NUM`, which no parser of arguments knows.

use std::ffi::OsString;

use clap::{Arg, Command};

/// The words after `grep`, with each `-NUM` as `--context=NUM`, also among other short flags.
pub fn spelled_out(words: impl Iterator<Item = OsString>, grep: &Command) -> Vec<OsString> {
    let takes_value = |is_meant: &dyn Fn(&Arg) -> bool| {
        grep.get_arguments()
            .any(|it| is_meant(it) && it.get_action().takes_values() && !it.is_require_equals_set())
    };
    let (mut spelled, mut words) = (Vec::new(), words);
    while let Some(word) = words.next() {
        let Some(flags) =
            word.to_str().and_then(|word| word.strip_prefix('-')).filter(|it| !it.is_empty())
        else {
            spelled.push(word);
            continue;
        };
        let needs_next = match flags.strip_prefix('-') {
            Some("") => return spelled.into_iter().chain([word]).chain(words).collect(),
            Some(long) => {
                spelled.push(word.clone());
                takes_value(&|it| it.get_long() == Some(long))
            }
            None => {
                let valued = flags.find(|flag| takes_value(&|it| it.get_short() == Some(flag)));
                let (plain, valued) = flags.split_at(valued.unwrap_or(flags.len()));
                let numbers =
                    plain.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
                spelled.extend(numbers.map(|number| format!("--context={number}").into()));
                let others = plain.replace(|it: char| it.is_ascii_digit(), "") + valued;
                spelled.extend((!others.is_empty()).then(|| format!("-{others}").into()));
                valued.len() == 1
            }
        };
        spelled.extend(needs_next.then(|| words.next()).flatten());
    }
    spelled
}
