//! Times, records, fields and kinds, against plain loops over the entries that were written.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use jiff::Timestamp;
use serde_json::json;
use warpdesk::unstable::search::log::{self, Buckets, Condition, Field, Nature, Relation, Sorting};
use warpdesk::unstable::search::{Filter, Place, Question, Sieve, Sifted, Test, Unit};
use warpdesk::unstable::{Device, Job};

use crate::filters::{corpus_of, open, sift};
use crate::following::append;
use crate::search::query;
use crate::support::{Folder, Rig, seeds};

const START: i64 = 1_700_000_000_000_000_000;
const MILLISECOND: i64 = 1_000_000;

/// A line with what it was made from.
struct Line {
    text: String,
    /// Its own.
    stamp: Option<i64>,
    user: Option<String>,
    ms: Option<f64>,
}

fn random_lines(random: &mut fastrand::Rng, len: usize) -> Vec<Line> {
    let (is_json, users, mut time) = (random.bool(), random.choice([3, 50_000]).unwrap(), START);
    let mut tails_left = 0;
    let line = |index: usize| {
        time += random.i64(-200..300) * MILLISECOND;
        let stamp = (tails_left == 0 || index == len - 1).then_some(time);
        tails_left = match tails_left {
            // A record may be longer than a page.
            0 if random.u32(..20_000) == 0 => 40_000,
            0 if random.u8(..9) == 0 => random.usize(..6),
            left => left.max(1) - 1,
        };
        let has_user = random.u32(..if stamp.is_some() { 2 } else { 9000 }) == 0;
        let user = has_user.then(|| format!("u \"{}\"", random.u32(..users)));
        let ms = (stamp.is_some() && random.bool()).then(|| f64::from(random.i16(..)) / 4.0);
        let (word, at) = (format!("w{}", random.u16(..9000)), stamp.map(timestamp));
        let pairs = [("user", user.as_ref().map(|it| json!(it))), ("ms", ms.map(|it| json!(it)))];
        let pairs = pairs.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let text = match at {
            Some(at) if is_json => {
                let members = [("time", json!(at)), ("msg", json!(word))].into_iter().chain(pairs);
                json!(serde_json::Map::from_iter(members.map(|it| (it.0.to_owned(), it.1))))
                    .to_string()
            }
            at => pairs.fold(format!("{} {word}", at.unwrap_or_default()), |text, (key, value)| {
                format!("{text} {key}={value}")
            }),
        };
        Line { text, stamp, user, ms }
    };
    (0..len).map(line).collect()
}

fn timestamp(time: i64) -> String {
    Timestamp::from_nanosecond(time.into()).unwrap().to_string()
}

/// A line, or a record.
struct Piece<'a> {
    first: Place,
    time: i64,
    lines: &'a [Line],
}

impl Piece<'_> {
    fn user(&self) -> &str {
        self.lines.iter().find_map(|line| line.user.as_deref()).unwrap_or_default()
    }

    fn order(&self, other: &Self, Sorting { field, is_falling }: &Sorting) -> Ordering {
        let key = |piece: &Self| match field {
            Field::Time => Some((piece.time, String::new())),
            _ if *field == named("ms") => {
                piece.lines[0].ms.map(|ms| ((4.0 * ms) as i64, String::new()))
            }
            _ => Some((0, piece.user().to_owned())).filter(|key| !key.1.is_empty()),
        };
        let [a, b] = [self, other].map(|it| (key(it), it.first.file, it.first.number));
        let by_key = if *is_falling { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) };
        a.0.is_none().cmp(&b.0.is_none()).then(by_key).then(a.cmp(&b))
    }

    fn passes(&self, test: &Test) -> bool {
        match test {
            Test::Pattern(query) => {
                self.lines.iter().any(|it| it.text.contains(&query.patterns[0]))
            }
            Test::Period(period) => period.contains(&self.time),
            Test::Where(Condition { relation: Relation::Is(user), .. }) => {
                self.user().as_bytes() == user
            }
            Test::Where(_) => self.lines[0].ms.is_some_and(|ms| ms > 100.0),
        }
    }
}

fn pieces_of(files: &[Vec<Line>], unit: Unit) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for (file, lines) in files.iter().enumerate() {
        let (mut number, mut time) = (1, 0);
        for lines in lines.chunk_by(|_, next| unit != Unit::Line && next.stamp.is_none()) {
            time = lines[0].stamp.unwrap_or(time);
            pieces.push(Piece { first: Place { file, number }, time, lines });
            number += lines.len() as u64;
        }
    }
    pieces
}

fn named(name: &str) -> Field {
    Field::Named(name.to_owned())
}

fn random_question(random: &mut fastrand::Rng) -> Question {
    let unit = random.choice([Unit::Line, Unit::Record, Unit::FoldedRecord]).unwrap();
    let filter = |_| {
        let from = START + random.i64(-1000..300_000) * MILLISECOND;
        let of = |name, relation| Test::Where(Condition { field: named(name), relation });
        let test = match random.u8(..5) {
            0 => Test::Period(from..from + random.i64(0..900_000) * MILLISECOND),
            1 => of("user", Relation::Is(random.choice(["", "u \"1\""]).unwrap().into())),
            2 => of("ms", Relation::Within(Bound::Excluded(100.0), Bound::Unbounded)),
            _ => Test::Pattern(query(random.choice(["w1", "w8888", "user"]).unwrap())),
        };
        Filter::new(test, random.u8(..3) == 0)
    };
    let filters = (0..2).map(filter).skip(usize::from(unit == Unit::Record)).collect();
    let field = random.choice([None, Some(Field::Time), Some(named("ms")), Some(named("user"))]);
    let sorting = field.flatten().map(|field| Sorting { field, is_falling: random.bool() });
    Question { filters, unit, sorting, ..Question::default() }
}

fn check(sifted: &Sifted, question: &Question, files: &[Vec<Line>]) {
    let (all, job) = (pieces_of(files, question.unit), &Job::default());
    let passes =
        |piece: &&Piece| question.filters.iter().all(|it| piece.passes(&it.test) != it.excludes);
    let mut pieces = Vec::from_iter(all.iter().filter(passes));
    let count_of = |filter: &Filter| all.iter().filter(|it| it.passes(&filter.test)).count() as u64;
    assert_eq!(sifted.counts, Vec::from_iter(question.filters.iter().map(count_of)));
    assert_eq!(sifted.units.count(), pieces.len() as u64);
    assert_eq!(sifted.selected.count(), pieces.iter().map(|it| it.lines.len() as u64).sum::<u64>());

    let log = sifted.log(job).unwrap();
    let values = |name| log.values(&named(name), question.is_by_records(), job).unwrap();
    let mut users = HashMap::<&str, u64>::new();
    pieces.iter().for_each(|piece| *users.entry(piece.user()).or_default() += 1);
    let tally = values("user").tally(&sifted.units, None, job).unwrap();
    assert_eq!(
        (tally.missing().count, tally.distinct()),
        (users.remove("").unwrap_or(0), users.len())
    );
    let mut users =
        Vec::from_iter(users.into_iter().map(|(user, count)| (user.as_bytes().to_vec(), count)));
    users.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    assert!(
        tally.top(40).into_iter().map(|it| (it.value, it.count)).eq(users.into_iter().take(40))
    );

    let mut numbers = Vec::from_iter(pieces.iter().filter_map(|piece| piece.lines[0].ms));
    numbers.sort_by(f64::total_cmp);
    let stats =
        values("ms").tally(&sifted.units, None, job).unwrap().numbers().map(|it| it.stats());
    let at_rank = |share: usize| numbers[(numbers.len() * share).div_ceil(100) - 1];
    let expected =
        numbers.first().map(|&min| (min, numbers.iter().sum(), [50, 90, 95, 99].map(at_rank)));
    assert_eq!(stats.map(|it| (it.min, it.sum, it.percentiles)), expected);

    let (width, mut by_start) = (7000 * MILLISECOND, BTreeMap::new());
    pieces
        .iter()
        .for_each(|piece| *by_start.entry(piece.time - piece.time % width).or_insert(0) += 1);
    let counted = log.span(&sifted.units, job).unwrap().into_iter().flat_map(|span| {
        let buckets = Buckets::over(&span, width, 0).unwrap();
        (0..)
            .map(move |at| buckets.start_of(at))
            .zip(log.count(&sifted.units, &buckets, job).unwrap())
    });
    assert_eq!(BTreeMap::from_iter(counted.filter(|it| it.1 > 0)), by_start);

    for piece in pieces.iter().step_by(9001) {
        let later = pieces.iter().filter(|it| it.time > piece.time);
        let nearest = later.map(|it| it.time).min().or(pieces.iter().map(|it| it.time).max());
        let found = log.line_from(piece.time + 1, &sifted.units, job).unwrap();
        assert_eq!(found.map(|line| log.time_of(line)), nearest);
    }

    // Lines that have arrived later come after those of all files.
    match &question.sorting {
        Some(sorting) => pieces.sort_by(|a, b| a.order(b, sorting)),
        None => pieces.sort_by_cached_key(|piece| sifted.line_at(piece.first)),
    }
    let mut written = Vec::new();
    sifted.write_units(&[values("user")], &mut written, job).unwrap();
    let rows =
        csv::Reader::from_reader(&written[..]).into_records().map(|row| row.unwrap()[0].to_owned());
    assert!(rows.eq(pieces.iter().map(|piece| piece.user())));
    if question.unit == Unit::Record {
        let rows = sifted.shown_rows();
        let mut places = (0..rows.count()).map(|row| sifted.place_of(rows.select(row).unwrap()));
        for Piece { first, lines, .. } in pieces.iter().filter(|_| question.sorting.is_some()) {
            let own = (first.number..).map(|number| Place { number, ..*first }).take(lines.len());
            assert!(places.by_ref().take(lines.len()).eq(own), "a record stays together");
        }
    } else {
        for (row, piece) in pieces.iter().enumerate().step_by(101) {
            let line = sifted.shown_rows().select(row as u64).unwrap();
            assert_eq!(
                (sifted.place_of(line), sifted.shown_rows().rank(line)),
                (piece.first, row as u64)
            );
        }
    }
}

fn stored(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{}\n", line.text)).collect()
}

on_both_devices! {
    fn any_question_about_any_logs_agrees_with_plain_loops(rig) {
        for seed in seeds(5) {
            let (random, folder) = (&mut fastrand::Rng::with_seed(seed), Folder::new());
            let lens = Vec::from_iter((0..random.usize(1..4)).map(|_| random.choice([1, 300, 50_000]).unwrap()));
            let files = Vec::from_iter(lens.iter().map(|&len| random_lines(random, len)));
            files.iter().enumerate().for_each(|(at, lines)| _ = folder.write(&format!("part{at}"), stored(lines)));
            let (corpus, mut sieve) = (open(&[folder.path().to_owned()]).latest(), Sieve::default());
            for _ in 0..5 {
                let question = random_question(random);
                println!("seed {seed}: {question:?}");
                check(&rig.try_run(|engine, job| sieve.sift(engine, &corpus, &question, job, &drop)).unwrap(), &question, &files);
            }
        }
    }

    fn logs_that_grow_give_what_they_would_have_given_whole(rig) {
        for seed in seeds(4) {
            let (random, folder) = (&mut fastrand::Rng::with_seed(seed), Folder::new());
            let mut rests = [0, 1].map(|_| random_lines(random, 1500));
            let mut files = rests.each_mut().map(|rest| Vec::from_iter(rest.drain(..1)));
            let paths = [0, 1].map(|at| folder.write(&format!("part{at}"), stored(&files[at])));
            let (feed, mut sieve) = (open(&paths), Sieve::default());
            for _ in 0..12 {
                let (at, len) = (random.usize(..2), random.choice([1, 2, 100]).unwrap());
                append(&paths[at], stored(&rests[at][..len]));
                files[at].extend(rests[at].drain(..len));
                feed.catch_up(&Job::default()).unwrap();
                let question = random_question(random);
                println!("seed {seed}: {question:?}");
                check(&rig.try_run(|engine, job| sieve.sift(engine, &feed.latest(), &question, job, &drop)).unwrap(), &question, &files);
            }
        }
    }
}

/// A quiet service, in whose seventh minute the disk fills up and one host grows busy.
pub fn outage() -> String {
    let line = |second: i64| {
        let (time, host) = (timestamp(START + second * 10 * MILLISECOND), second % 7);
        match second {
            36_123 => format!("{time} ERROR disk /var is full, giving up\n"),
            36_000..42_000 if second % 3 == 0 => {
                format!("{time} WARN upstream refused host=web3 ms={}\n", 900 + second % 99)
            }
            _ => format!("{time} INFO request served host=web{host} ms={}\n", second % 90),
        }
    };
    (0..60_000).map(line).collect()
}

#[test]
fn a_line_like_no_other_gets_its_kind_and_leads_the_changes() {
    let (rig, job) = (Rig::new(Device::Cpu, None), &Job::default());
    let sifted = sift(&rig, &corpus_of(outage()), &[]);
    let log = sifted.log(job).unwrap();
    let cancelled = Job::default();
    cancelled.cancel();
    assert!(log.values(&Field::Kind, false, &cancelled).is_err());
    let fields = [Field::Kind, named("host")].map(|it| log.values(&it, false, job).unwrap());
    let kinds = fields[0].tally(&sifted.units, None, job).unwrap().top(9);
    assert_eq!(Vec::from_iter(kinds.iter().map(|it| it.count)), [58_000, 1999, 1]);

    let minute = START + 360_000 * MILLISECOND..START + 420_000 * MILLISECOND;
    let inside = log.lines_in(&minute, job).unwrap();
    let changes = log::changes(&fields, &inside, &sifted.units, None, job).unwrap();
    let values = Vec::from_iter(changes.iter().map(|it| String::from_utf8_lossy(&it.value)));
    assert!(
        matches!(&values[..], [a, b, c] if a.contains("refused") && b.contains("is full") && c == "web3"),
        "{values:?}"
    );
}

#[test]
fn only_logs_and_tables_seem_logs() {
    let rig = Rig::new(Device::Cpu, None);
    for (text, expected) in [
        ("It was 2020-01-02 10:00.\nIt rained, and then some.\nSo it goes.\n", Nature::Text),
        ("fn main() {\n    let a = 1;\n}\n", Nature::Text),
        ("", Nature::Text),
        ("{\"a\":1}\n{\"a\":2}\n", Nature::Fields),
        ("name,size\nx,1\ny,2\n", Nature::Fields),
        ("Jul  1 09:00:55 host up\n", Nature::Timed),
    ] {
        assert_eq!(sift(&rig, &corpus_of(text), &[]).nature().unwrap(), expected, "{text}");
    }
}

#[test]
fn what_goes_on_after_a_stretch_begins_in_it_and_onsets_are_told_to_the_millisecond() {
    let (rig, job) = (Rig::new(Device::Cpu, None), &Job::default());
    let line = |second: i64, millisecond: u32, text: &str| {
        format!("{}.{millisecond:03} {text}\n", 1_700_000_000 + second)
    };
    let of_second = |second: i64| match second {
        ..2000 => line(second, 0, "INFO all is well"),
        _ => [
            (0, "INFO all is well"),
            (1, "WARN lease was lost"),
            (2, "ERROR cannot reach its manager"),
        ]
        .map(|(millisecond, text)| line(second, millisecond, text))
        .concat(),
    };
    let sifted = sift(&rig, &corpus_of(String::from_iter((0..9000).map(of_second))), &[]);
    let (log, at) =
        (sifted.log(job).unwrap(), |second: i64| (1_700_000_000 + second) * 1000 * MILLISECOND);
    let inside = log.lines_in(&(at(1500)..at(2100)), job).unwrap();
    let buckets = log::Buckets::dividing(&log.span(&inside, job).unwrap().unwrap(), 100);
    let kinds = [log.values(&Field::Kind, false, job).unwrap()];
    let mut changes = log::changes(&kinds, &inside, &sifted.units, Some(&buckets), job).unwrap();
    changes.retain(|change| change.begins);
    changes.sort_by_key(|change| change.onset);
    let found =
        changes.iter().map(|it| (str::from_utf8(&it.value[..4]).unwrap(), it.inside, it.outside));
    assert_eq!(Vec::from_iter(found), [("WARN", 100, 6900), ("ERRO", 100, 6900)]);
    assert!(changes[0].onset < changes[1].onset);
}
