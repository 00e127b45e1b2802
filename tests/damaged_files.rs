//! Fuzzing the readers and the pattern compiler: damaged input gets an answer or a message.

use clap::ValueEnum;
use fastrand::Rng;
use warpdesk::unstable::hamming::{self, Notation};
use warpdesk::unstable::{
    Device, Engine, Error, GraphFormat, Job, Purpose, Result, Source, Text, search, triangles,
};

use crate::code_files::npy;
use crate::support::packing::in_every_container;
use crate::support::{Rig, lines, random_text, seeds, utf16, zstd};

const FRAGMENTS: &[&[u8]] = &[
    b"\n",
    b"\r",
    b"\"",
    b",",
    b";",
    b"\t",
    b" ",
    b"#",
    b"%",
    b">",
    b"0",
    b"1",
    b"0x",
    b"-",
    b"\0",
    b"\xFF",
    b"1.2E+15",
    b"99999999999999999999",
    b"4294967295",
    b"(",
    b")",
    b"[",
    b"\\",
    b"{",
    b"*",
    b"|",
    b"ustar",
    b"]",
    b"}",
    b"<",
    b"&",
    b"=",
    b"@",
    b"+",
];

fn damage(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..random.u8(1..5) {
        let start = random.usize(..=bytes.len());
        let end = (start + random.choice([0, 0, 1, 1, 3, 20]).unwrap()).min(bytes.len());
        match random.u8(..6) {
            0 => bytes.truncate(start),
            1 => bytes.extend_from_within(start..),
            2 => _ = bytes.splice(start..end, [random.u8(..)]),
            3 => _ = bytes.drain(start..end),
            _ => _ = bytes.splice(start..end, random.choice(FRAGMENTS).unwrap().iter().copied()),
        }
    }
    bytes
}

fn fuzz(samples: &[Vec<u8>], read: impl Fn(&Engine, &Text, &mut Rng, &Job) -> Result<()> + Sync) {
    let (rig, mut answered) = (Rig::new(Device::Cpu, None), 0);
    for seed in seeds(3000) {
        let random = &mut Rng::with_seed(seed);
        let sample = random.choice(samples).unwrap().clone();
        let source = Source::from_bytes("input", damage(random, sample));
        match rig
            .try_run(|engine, job| read(engine, &Text::decode(&source, None, job)?, random, job))
        {
            Ok(()) => answered += 1,
            Err(Error::Invalid(_) | Error::Unclear { .. } | Error::Io { .. }) => {}
            Err(error) => panic!("seed {seed}: {error} on \"{}\"", source.bytes().escape_ascii()),
        }
    }
    assert!(answered > seeds(3000).count() as u64 / 50, "nearly everything was refused");
}

#[test]
fn code_files() {
    let texts = [
        "0110 / 0111 / 1111",
        "Title / path,hash,size / \"a, b\",a1f0,1 / c,00ff,2",
        "5 / -2 / 77",
        ">a / ACGT / >b / AC / GA",
        "0 1 1 / 1 1 0",
        "a1 x y / # c / a2 z",
        "[Header] / Date,1 / [Data] / Lane,Sample_ID,index,index2 / 1,a,ACGT,AA / 1+2,b,ACG,",
    ];
    let mut samples: Vec<Vec<u8>> = texts.iter().map(|text| lines(text).into()).collect();
    samples.extend([
        npy("|u1", "False", "(2, 2)", &[1, 2, 3, 4]),
        npy("<u8", "True", "(1,)", &[0; 8]),
        utf16("ACGT\nACGA\n"),
        zstd(b"01\n10\n"),
    ]);
    samples.extend(crate::code_formats::samples());
    fuzz(&samples, |engine, text, random, job| {
        let options = hamming::ReadOptions {
            notation: random
                .choice([
                    None,
                    None,
                    None,
                    Some(Notation::Bits),
                    Some(Notation::Hex),
                    Some(Notation::Int),
                    Some(Notation::Letters),
                ])
                .unwrap(),
            column: random
                .choice([None, None, None, Some("2"), Some("hash"), Some("1,3"), Some("2-4")])
                .unwrap()
                .map(str::to_owned),
            bits: (random.u8(..10) == 0).then_some(2),
            positions: (random.u8(..8) == 0).then_some(1..3),
            counts: (random.u8(..8) == 0).then(|| "3".to_owned()),
            ..Default::default()
        };
        let codes = hamming::read(text, &options, job)?;
        let others = random
            .bool()
            .then(|| hamming::read_to_match(text, &codes, &hamming::ReadOptions::default(), job))
            .transpose()?;
        hamming::run(engine, &codes, others.as_ref(), crate::hamming::within(2), job)?.write_csv(
            engine,
            hamming::Detail::LabelsAndCodes,
            &mut Vec::new(),
            job,
        )
    });
}

#[test]
fn graph_files() {
    let texts = [
        "%%MatrixMarket matrix coordinate real general / % c / 4 4 4 / 1 2 1.5 / 2 3 0 / 3 1 1e3 / 4 1 -2",
        "%%MatrixMarket matrix coordinate pattern symmetric / 2 1 / 3 1 / 3 2 / 1 4 / 2 4 / 3 4 / 4 5",
        "%%MatrixMarket matrix array complex hermitian / 2 2 / 0 0 / 1 0 / 0 0",
        "Title / source,target,weight / \"a b\",c,1 / c,d,0 / d,\"a b\",2",
        "# c / 1 2 / 2 3 / 3 1 / 100000 20000000000 / 5 6 / 6 7 / 7 5",
    ];
    let mut samples: Vec<Vec<u8>> = texts.iter().map(|text| lines(text).into()).collect();
    samples.extend(crate::graph_formats::samples().into_iter().map(String::into_bytes));
    fuzz(&samples, |engine, text, random, job| {
        let options = triangles::ReadOptions {
            drop_zeros: random.bool(),
            header: random.choice([None, None, Some(true), Some(false)]).unwrap(),
            format: random
                .choice(GraphFormat::value_variants())
                .copied()
                .filter(|_| random.u8(..4) == 0),
            ..Default::default()
        };
        let edges = triangles::read(text, &options, job)?;
        triangles::run(engine, &edges, true, job)?.per_vertex.unwrap().write_csv(
            &edges,
            None,
            &mut Vec::new(),
            job,
        )
    });
}

#[test]
fn containers() {
    let packed = in_every_container(lines("1 2 / 2 3 / 3 1").as_bytes());
    fuzz(&Vec::from_iter(packed.into_iter().map(|packed| packed.1)), |_, text, _, job| {
        Purpose::of(text);
        triangles::read(text, &triangles::ReadOptions::default(), job).map(drop)
    });
}

#[test]
fn patterns() {
    let random = &mut Rng::with_seed(7);
    let samples: Vec<Vec<u8>> =
        (0..200).map(|_| random_text::pattern(random).typed.into()).collect();
    fuzz(&samples, |engine, typed, random, job| {
        let syntax = random
            .choice([search::Syntax::Regex, search::Syntax::Regex, search::Syntax::Wildcard])
            .unwrap();
        let query = search::Query {
            syntax,
            ..crate::search::query(&String::from_utf8_lossy(typed.bytes()))
        };
        search::run(engine, typed, &search::compile(&query, job)?, None, job)
            .map(|matches| _ = matches.first_selected(10))
    });
}
