//! Stacks of filters over a corpus of files.

use std::path::PathBuf;
use std::sync::Arc;

use warpdesk::unstable::search::print::Style;
use warpdesk::unstable::search::{Filter, Place, Query, Question, Sieve, Sifted, Test};
use warpdesk::unstable::{Corpus, Feed, Job, Source};

use crate::search::query;
use crate::support::{Folder, Rig, gzip, seeds, utf16};

pub fn corpus_of(bytes: impl AsRef<[u8]>) -> Arc<Corpus> {
    let source = Source::from_bytes("input", bytes.as_ref().to_vec());
    Feed::of_source(&source, None, &Job::default()).unwrap().latest()
}

pub fn open(roots: &[PathBuf]) -> Feed {
    Feed::of_paths(roots, None, None, &Job::default()).unwrap()
}

pub fn question(queries: &[Query]) -> Question {
    let filter = |query: &Query| Filter::new(Test::Pattern(query.clone()), false);
    Question { filters: queries.iter().map(filter).collect(), ..Question::default() }
}

pub fn sift(rig: &Rig, corpus: &Arc<Corpus>, queries: &[Query]) -> Sifted {
    rig.run(|engine, job| Sieve::default().sift(engine, corpus, &question(queries), job, &drop))
}

/// Each shown line with its place.
pub fn shown(sifted: &Sifted) -> Vec<(Place, String)> {
    let lines = (0..).map_while(|rank| sifted.shown.select(rank));
    let text = |line| String::from_utf8(sifted.line_start(line, usize::MAX).unwrap()).unwrap();
    lines.map(|line| (sifted.place_of(line), text(line))).collect()
}

pub fn printed(sifted: &Sifted) -> String {
    let (context, mut out) = (sifted.context, Vec::new());
    let style = Style {
        shows_names: true,
        shows_numbers: true,
        before: context,
        after: context,
        separates_groups: context > 0,
        ..Style::default()
    };
    sifted.print_selected(&style, &mut out, &Job::default()).unwrap();
    String::from_utf8(out).unwrap().replace('\\', "/")
}

on_both_devices! {
    fn any_stack_of_filters_over_any_files_agrees_with_a_plain_loop(rig) {
        for seed in seeds(12) {
            let (random, folder) = (&mut fastrand::Rng::with_seed(seed), Folder::new());
            let mut files: Vec<Vec<String>> = Vec::new();
            for file in 0..random.usize(1..6) {
                let len = random.choice([0, 1, 2, 70, 3000, 30_000]).unwrap();
                let lines = Vec::from_iter((0..len).map(|_| format!("line {}", random.u32(..1_000_000))));
                let stored = lines.join("\n") + if len > 0 && random.bool() { "\n" } else { "" };
                let forms = [stored.clone().into_bytes(), format!("\u{FEFF}{stored}").into_bytes(), gzip(stored.as_bytes()), utf16(&stored)];
                folder.write(&format!("part{file}"), &forms[random.usize(..forms.len())]);
                files.push(lines);
            }
            let (corpus, mut sieve, mut asked) = (open(&[folder.path().to_owned()]).latest(), Sieve::default(), Question::default());
            for _ in 0..12 {
                let at = random.usize(..asked.filters.len().max(1));
                match (random.u8(..7), asked.filters.get_mut(at)) {
                    (0, Some(filter)) => filter.is_on ^= true,
                    (1, Some(filter)) => filter.excludes ^= true,
                    (2, Some(_)) => _ = asked.filters.remove(at),
                    (3, _) => asked.hidden_files = (0..files.len()).filter(|_| random.u8(..3) == 0).collect(),
                    (4, _) => asked.context = random.choice([0, 1, 3, 30]).unwrap(),
                    _ => asked.filters.push(Filter::new(Test::Pattern(query(&random.u8(..14).to_string())), random.bool())),
                }
                let sifted = rig.run(|engine, job| sieve.sift(engine, &corpus, &asked, job, &drop));
                let matches = |filter: &Filter, line: &str| line.contains(&filter.query().unwrap().patterns[0]);
                let passes = |line: &String| asked.filters.iter().all(|it| !it.is_on || matches(it, line) != it.excludes);
                let visible = || files.iter().enumerate().filter(|file| !asked.hidden_files.contains(&file.0));
                let (mut expected, reach) = (Vec::new(), asked.context as usize);
                for (file, lines) in visible() {
                    let passed = Vec::from_iter(lines.iter().map(passes));
                    let is_near = |&at: &usize| passed[at.saturating_sub(reach)..lines.len().min(at + reach + 1)].contains(&true);
                    expected.extend((0..lines.len()).filter(is_near).map(|at| Place { file, number: at as u64 + 1 }));
                    assert_eq!(sifted.by_file()[file], (lines.len() as u64, passed.iter().filter(|it| **it).count() as u64));
                }
                let lines = Vec::from_iter((0..).map_while(|rank| sifted.shown.select(rank)));
                assert!(lines.iter().map(|&line| sifted.place_of(line)).eq(expected.iter().copied()), "seed {seed}: {asked:?}");
                for (&line, place) in lines.iter().zip(&expected).step_by(97) {
                    assert_eq!(sifted.line_start(line, 100).unwrap(), files[place.file][place.number as usize - 1].as_bytes());
                    assert_eq!(sifted.line_at(*place), Some(line));
                }
                let count = |filter| visible().flat_map(|file| file.1).filter(|line| matches(filter, line)).count() as u64;
                assert_eq!(sifted.counts, Vec::from_iter(asked.filters.iter().map(count)), "seed {seed}");
                assert_eq!(printed(&sifted).lines().filter(|line| *line != "--").count(), expected.len());
            }
        }
    }

    fn only_a_new_pattern_is_scanned_for(rig) {
        let (corpus, mut sieve) = (corpus_of("a\nab\nb\n"), Sieve::default());
        let mut ask = |question: &Question| {
            let sifted = rig.run(|engine, job| sieve.sift(engine, &corpus, question, job, &drop));
            (sifted.selected.count(), sifted.scanned_len)
        };
        let mut both = question(&[query("a"), query("b")]);
        assert_eq!([ask(&question(&[query("a")])), ask(&both)], [(2, 7), (1, 7)]);
        both.filters[0].is_on = false;
        assert_eq!(ask(&both), (2, 0));
        both.filters[1].excludes = true;
        assert_eq!(ask(&both), (1, 0));
    }

    fn more_large_files_than_a_process_usually_may_open_are_one_corpus(rig) {
        let folder = Folder::new();
        let first = folder.write("0.log", "filler line\n".repeat(22_000) + "hit");
        (1..1100).for_each(|number| std::fs::hard_link(&first, folder.path().join(format!("{number}.log"))).unwrap());
        let corpus = open(&[folder.path().to_owned()]).latest();
        assert_eq!((corpus.warnings.len(), &*corpus.names[1099]), (0, "1099.log"));
        assert_eq!(sift(rig, &corpus, &[query("^hit$")]).by_file(), [(22_001, 1); 1100]);
    }
}

#[test]
fn rotated_files_and_archives_come_oldest_first_and_a_damaged_one_is_a_warning() {
    let (folder, mut archive) = (Folder::new(), tar::Builder::new(Vec::new()));
    for (name, line) in [("app.log", "b\n"), ("app.log.1", "a")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(line.len() as u64);
        archive.append_data(&mut header, name, line.as_bytes()).unwrap();
    }
    folder.write("backup.tar.gz", gzip(&archive.into_inner().unwrap()));
    folder.write("a-damaged.gz", &gzip(b"lost\n")[..15]);
    for (name, line) in [("log", "f\n"), ("log.1", "e\n"), ("log.2", "d\n")] {
        folder.write(name, line);
    }
    folder.write("log.10.gz", gzip(b"c\n"));
    let corpus = open(&[folder.path().to_owned()]).latest();
    assert_eq!(
        printed(&sift(&Rig::new(warpdesk::unstable::Device::Cpu, None), &corpus, &[])),
        "backup.tar.gz/app.log.1:1:a\nbackup.tar.gz/app.log:1:b\nlog.10.gz:1:c\nlog.2:1:d\nlog.1:1:e\nlog:1:f\n"
    );
    assert!(
        matches!(&corpus.warnings[..], [only] if only.cause.contains("a-damaged.gz")),
        "{:?}",
        corpus.warnings
    );
}
