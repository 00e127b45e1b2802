//! The kernels' readers of times, fields and kinds against the CPU's, on lines of every format, whole
//! and damaged.

use std::fmt::Debug;
use std::sync::Arc;

use warpdesk::unstable::search::log::{Buckets, Field, Relation};
use warpdesk::unstable::search::{Selection, Sifted};
use warpdesk::unstable::{Corpus, Device, Job};

use crate::filters::{corpus_of, open, sift};
use crate::search::query;
use crate::support::{Folder, Rig, seeds};

/// A header if there is one, and then lines. `%` becomes a digit and `~` a word.
const FORMATS: [&[&str]; 22] = [
    &[
        r#"10.0.%.% - - [1%/May/2015:1%:0%:03 -0%30] "GET /~?a=[%] HTTP/1.1" 20% %% "~" "x \"~\"" a=% ~"#,
        r#"h:80 ::% - ~ ~ [2%/Feb/2015:01:02:0% +0000] "~ /a b" 404 - WARN ~"#,
        r#"web | 10.0.0.% id ~ [1/May/2015:1:2:3] "\x16\x03 z" 400 0 "-" "cut"#,
    ],
    &[
        r#"{"time":"2020-0%-2%T0%:04:05.%%Z","level":"~","msg":"~ ~ %","b":{"c":"~","d.e":{"f":%}},"a":"~"}"#,
        r#"p | { "b" : [ "a", {"a":%} ], "time" : "2020-01-02T03:0%:05+0%:00", "a" : "\u00e%\n~", "level": %0 }"#,
        r#"{"msg":"~ a=~","err":{"~":"~"},"h":{"~":"}\""},"\u0061":null,"b.c":true,"time":"x"}"#,
    ],
    &[r#"{"ts":16%%%%%%%%%%%,"severity":"~","a":null,"message":"~ ~","b":{"c":[%]}}"#],
    &[
        r#"2015-10-1% 18:0%:47,%%8 ~ [~] ~: ~ ~ a=~ b.c="~ \"~\"" name='~ %' time: %.%"#,
        r#"2015-10-18 1:0%:4% PM ~ ~ msg="x a=~" level=~ ra=% a="#,
        "\tat org.~.~.run(~.java:%%) ~ /usr/~/~, C:\\~\\~ http://~.com/~). ~...%",
    ],
    &["a,name,level,when", r#"~,"~ ""~"", %", ~ ,2020-01-0% 03:04:05,%"#, r#""~",~,"~"#, "~,~,%,"],
    &["Report", "a;name;b.c", "~;~;%", r#" "~" ;"~;";%"#],
    &["#Fields: date time a level", "2020-01-0% 03:04:0% ~ ~", "#Fields: level a", "~\t\"~ %\""],
    &["#fields\tts\ta\tname", "132027956%.45%687\t~\t\"~", "#close\t~"],
    &["<%%>Jul  % 09:0%:55 ~ ~[%]: ~ ~ %ms % MB ab:cd:%f ~@~.org", "~ ~"],
    &["E010% 15:04:05.%00000 7 main.go:%] ~ ~", "I0230 15:04:05.1 ~ I/O <~> {~}"],
    &["03-1% 16:13:38.8%1  1702  2395 W ~: ~", "D/~( 17): ~|~|%"],
    &["[Sun Dec 0% 04:47:4%.25 2005] [core:~] ~ ~ = %"],
    &[
        "Mar %, 2021 1%:07:09 AM ~.Main ~",
        "Mar %, 2021 %:07:09\u{202F}PM GMT+% ~",
        "Mar %, 2021 %:07 p.m.~",
        "~: ~",
    ],
    &["08110% 20361% 148 ~ ~_%: ~"],
    &["2017122%-0:%:3:%%|~|3000%|~"],
    &["2%/03/2021 1:0%:03 ~ +0%%0 ~"],
    &["2%:10:0%.120 [~] ~ ~", "[1:0% ~"],
    &["- 111783857% 2005.06.03 ~ 2005-06-03-15.42.5%.675872 ~"],
    &["~ 132027956645268712% ~", "x-1320279566 ts=132027956%452.% ~"],
    &["2024-05-17 20:39:%% ~ [7] LOG:  ~ ~", "2024-05-17T20:39+0% ~"],
    &["\x1b[2m2020/01/02 03:04:0%\x1b[0m \x1b[1;3%m~\x1b[0m a=\x1b[1m~\x1b[0m~ \x1b~ \x1b[%"],
    &["~ ~ ~", "", " \t"],
];
const WORDS: &str =
    "INFO warn Error fatal I crit UTC CEST pm Jan ms disk open closed beef a.b é msg level";
const DAMAGE: &[u8] = b" \t\"'\\{}[]<>(),;:|=./-+_@#0159aTZ\r\x0c\x1b\0\xff";
const FIELDS: &str = "level kind 0 1 4 a b b.c b.d.e.f name time: client user method path status bytes referrer agent";

fn random_line(random: &mut fastrand::Rng, pattern: &str, damage: usize) -> Vec<u8> {
    let mut line = Vec::new();
    for byte in pattern.bytes() {
        match byte {
            b'%' => line.push(random.u8(b'0'..=b'9')),
            b'~' => line.extend(random.choice(Vec::from_iter(WORDS.split(' '))).unwrap().bytes()),
            _ => line.push(byte),
        }
    }
    for _ in 0..damage {
        let (at, sign) = (random.usize(..=line.len()), *random.choice(DAMAGE).unwrap());
        let end = line.len().min(at + random.choice([0, 0, 1, 1, 3, 200]).unwrap());
        let times = random.choice([0, 1, 1, 1, 1, 1, 2]).unwrap();
        line.splice(at..end, [sign].repeat(times));
    }
    if damage > 0 && random.u8(..40) == 0 {
        line = line.repeat(random.usize(..60));
    }
    line
}

fn random_log(random: &mut fastrand::Rng, format: &[&str], len: usize) -> Vec<u8> {
    let mut lines = Vec::from_iter(format.iter().map(|it| random_line(random, it, 0)));
    for _ in 0..len {
        let pattern = random.choice(format).unwrap();
        // A file's format is told from its start and its end, among other places.
        let damage = if random.u8(..4) == 0 { random.usize(1..4) } else { 0 };
        let pattern = if pattern.contains('~') || random.u8(..9) == 0 {
            pattern
        } else {
            format[format.len() - 1]
        };
        lines.push(random_line(random, pattern, damage));
    }
    lines.extend(random.bool().then(Vec::new));
    lines.join(random.choice([&b"\n"[..], b"\r\n"]).unwrap())
}

/// Everything that is asked of one field, or of the times.
fn answers(sifted: &Sifted, field: Option<&Field>, job: &Job) -> impl PartialEq + Debug + use<> {
    let (log, some) = (sifted.log(job).unwrap(), &sifted.selected);
    let members = |lines: Selection| {
        let lines = lines.and(&sifted.visible);
        Vec::from_iter((0..).map_while(|rank| lines.select(rank)))
    };
    let span = log.span(some, job).unwrap();
    let buckets = span.as_ref().map(|span| Buckets::dividing(span, 7));
    let of_field = field.map(|field| {
        let values = log.values(field, false, job).unwrap();
        let all = values.tally(&sifted.visible, None, job).unwrap().top(usize::MAX);
        let of_some = values.tally(some, buckets.as_ref(), job).unwrap();
        let commonest = Relation::Is(all.first().map(|it| it.value.clone()).unwrap_or_default());
        (
            all,
            of_some.top(5),
            of_some.missing(),
            members(values.lines_where(&commonest, job).unwrap()),
        )
    });
    let of_times = buckets.filter(|_| field.is_none()).map(|buckets| {
        let heads = members(log.times(job).unwrap().heads(job).unwrap());
        let times = members(sifted.visible.clone()).into_iter().map(|line| log.time_of(line));
        let period = buckets.start_of(1)..buckets.start_of(5);
        let counts = log.count(some, &buckets, job).unwrap();
        (heads, Vec::from_iter(times), counts, members(log.lines_in(&period, job).unwrap()))
    });
    (span, of_field, of_times)
}

/// Returns the notes of the GPU's jobs.
fn compare(gpu: &Rig, corpus: &Arc<Corpus>, names: &str, case: &str) -> Vec<String> {
    let [on_gpu, on_cpu] =
        [gpu, &Rig::new(Device::Cpu, None)].map(|rig| sift(rig, corpus, &[query("[1-4]")]));
    let (fields, mut notes) =
        (names.split(' ').map(|name| Some(Field::parse(name, []))), Vec::new());
    for field in fields.chain([None]) {
        let job = Job::default();
        let found = answers(&on_gpu, field.as_ref(), &job);
        let expected = answers(&on_cpu, field.as_ref(), &Job::default());
        if found != expected {
            let [found, expected] = [found, expected].map(|it| format!("{it:?}"));
            let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count();
            let [found, expected] =
                [&found, &expected].map(|it| &it[same.max(300) - 300..it.len().min(same + 300)]);
            panic!("{case}, {field:?}:\n{found}\n{expected}");
        }
        let report = job.report();
        assert!(report.gpu.is_some() || !report.notes.is_empty(), "{case}, {field:?}");
        notes.extend(report.notes);
    }
    notes
}

#[test]
#[ignore = "needs a GPU"]
fn every_format_is_read_alike_on_a_gpu() {
    let gpu = Rig::new(Device::Gpu, None);
    for seed in seeds(40) {
        let (random, folder) = (&mut fastrand::Rng::with_seed(seed), Folder::new());
        for (index, format) in FORMATS.iter().enumerate() {
            let len = random.choice([0, 40, 300]).unwrap();
            folder.write(&format!("part{index}"), random_log(random, format, len));
        }
        let corpus = open(&[folder.path().to_owned()]).latest();
        assert_eq!(compare(&gpu, &corpus, FIELDS, &format!("seed {seed}")), [""; 0]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_log_that_the_card_holds_a_part_of_is_read_alike_on_a_gpu() {
    let random = &mut fastrand::Rng::with_seed(1);
    let line = |index: usize| match random.u32(..50) {
        0 => format!("\tat line {index} of {}\n", "x".repeat(random.usize(..9000))),
        _ => format!(
            "{} INFO a={index} name={}\n",
            1_700_000_000 + index / 9,
            "n".repeat(random.usize(..900))
        ),
    };
    let corpus = corpus_of(String::from_iter((0..12_000).map(line)));
    let notes = compare(&Rig::new(Device::Gpu, Some(6 << 20)), &corpus, "a kind", "a part");
    assert!(notes.iter().all(|it| it.ends_with("the rest was read by the CPU")), "{notes:?}");
    assert!(!notes.is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn lines_that_the_kernels_leave_go_to_the_cpu_with_a_note_on_a_gpu() {
    let lines = (0..5000).map(|index| format!("{{\"log\":\"a={} b\"}}\n", index % 7));
    let notes =
        compare(&Rig::new(Device::Gpu, None), &corpus_of(String::from_iter(lines)), "a", "quoted");
    assert!(matches!(&notes[..], [note] if note.starts_with("ran on the CPU")), "{notes:?}");
}
