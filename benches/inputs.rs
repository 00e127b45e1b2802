//! The benchmark's inputs, generated from fixed seeds and kept for the next run.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::{barcodes, log_lines};

const BLOCK_LEN: usize = 4 << 20;
const RECORDS_PER_BLOCK: usize = 10_000;
pub const HIDING_KEY: &str = "Zx8#qL2!vR5^mK9&";

const ENGLISH: &str = "the of and to in is for on with from at by after before was not new old all one request response \
    client server user session cache queue table index file disk memory thread socket packet token header body query \
    record batch shard replica leader follower cluster region bucket object stream event metric retry limit quota \
    policy config schema version commit branch lock lease route proxy gateway backend frontend upstream downstream \
    connection transaction checkpoint certificate credential partition compaction heartbeat snapshot migration \
    scheduler allocation permission validation threshold throughput dependency container namespace subscription \
    starting stopping reading writing loading saving sending waiting opening closing parsing flushing merging \
    building checking updating removing creating polling syncing accepted rejected finished completed started \
    skipped expired granted renewed resolved received returned selected assigned released restored verified slow \
    fast large small empty full ready idle busy stale fresh local remote primary secondary internal external";
const RUSSIAN_STEMS: &str = "сервер запрос ответ файл диск поток пакет клиент процесс документ результат параметр \
    интерфейс компьютер протокол сертификат администратор идентификатор маршрутизатор дом город вопрос журнал архив \
    каталог модул пользовател производител переключател процессор объект элемент символ формат адрес канал сигнал \
    отчёт доступ запуск";
const RUSSIAN_ENDINGS: [&str; 7] = ["", "а", "у", "ом", "ы", "ов", "ами"];
const RUSSIAN_SHORT_WORDS: &str = "и в на с к о по из за не но от до для при это уже был нет все";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Log(usize),
    /// Of about so many bytes, as is the next.
    AccessLog(usize),
    JsonLog(usize),
    /// An eighth of random bytes, and then a log XORed with [`HIDING_KEY`].
    HiddenLog(usize),
    /// Every 4 MiB has text, padding, a gzip of 64 KiB of text, records and random bytes.
    Image(usize),
    Russian(usize),
    /// Two characters of four bytes, which ask for the same counter on the GPU.
    Emoji(usize),
    Zeros(usize),
    RandomBytes(usize),
    /// `u32` values up to the default maximum.
    Values(usize),
    OneLine(usize),
    /// The log, with so many of its lines joined into one.
    LongLines(usize, usize),
    /// So many times the same code.
    OneCode(usize),
    OneEdge(usize),
    TinyLines(usize),
    FixedStrings(usize),
    /// So many codes of so many bits, in hex, or in 0 and 1 if the width is no multiple of 64.
    Codes(usize, usize),
    /// 64-bit codes whose first 40 bits take only a few values.
    SkewedCodes(usize),
    /// 256-bit codes, of which 1 in 25 has at most 4 bits set, like the hashes of blank pictures.
    ClusteredCodes(usize),
    /// 64-bit codes in scattered families of 21, which make ten pairs a code at distance 2.
    Families(usize),
    Barcodes(usize),
    /// So many reads of so many barcodes.
    Reads(usize, usize),
    /// Five reads of each molecule, on average.
    Umis(usize),
    Kronecker(u32),
    Uniform(u32),
    /// A triangulated square grid of about 2^scale vertices.
    Mesh(u32),
    Clique(u32),
    Path(u32),
    /// A mesh with a border, from which peeling works its way in.
    Grid(u32),
}

impl Input {
    pub fn path(self, folder: &Path) -> PathBuf {
        let name =
            format!("{self:?}").to_lowercase().replace(['(', ','], "-").replace([')', ' '], "");
        kept(folder, &name, |file| {
            self.write(file);
            Ok(())
        })
    }

    fn write(self, file: &mut File) {
        let english: Vec<&str> = ENGLISH.split_whitespace().collect();
        let forms = |stem| RUSSIAN_ENDINGS.map(|ending| format!("{stem}{ending}"));
        let mut russian: Vec<String> = RUSSIAN_STEMS.split_whitespace().flat_map(forms).collect();
        russian.extend(RUSSIAN_SHORT_WORDS.split(' ').cycle().take(100).map(str::to_owned));
        let messages = log_lines::messages(&english);
        match self {
            Self::Log(len) => {
                write_lines(file, len, |random, line| log_line(random, &english, line))
            }
            Self::AccessLog(len) => {
                write_records(file, len / log_lines::ACCESS_LEN, |random, index, line| {
                    log_lines::access(random, index, &messages, line)
                })
            }
            Self::JsonLog(len) => {
                write_records(file, len / log_lines::JSON_LEN, |random, index, line| {
                    log_lines::json(random, index, &messages, line)
                })
            }
            Self::HiddenLog(len) => {
                write_bytes(file, len / 8, Rng::fill);
                write_bytes(file, len - len / 8, |random, block| {
                    fill_with_lines(random, block, |random, line| log_line(random, &english, line));
                    let key = HIDING_KEY.bytes().cycle();
                    block.iter_mut().zip(key).for_each(|(byte, step)| *byte ^= step);
                });
            }
            Self::Image(len) => write_bytes(file, len, |random, block| {
                fill_as_image(random, block, |random, line| log_line(random, &english, line))
            }),
            Self::Russian(len) => write_lines(file, len, |random, line| {
                line.extend(if random.u32(..5000) == 0 { "Ошибка " } else { "" }.bytes());
                append_words(random, &russian, line);
            }),
            Self::Emoji(len) => write_lines(file, len, |random, line| {
                (0..40).for_each(|_| {
                    line.extend(if random.bool() { "😀" } else { "\u{1FA00}" }.bytes())
                })
            }),
            Self::Zeros(len) => write_bytes(file, len, |_, _| ()),
            Self::RandomBytes(len) => write_bytes(file, len, Rng::fill),
            Self::Values(len) => write_bytes(file, len, |random, block| {
                block.as_chunks_mut().0.fill_with(|| random.u32(..=45_647).to_le_bytes())
            }),
            Self::OneLine(len) => {
                write_bytes(file, len, |random, block| block.fill_with(|| random.u8(b'a'..=b'y')))
            }
            Self::LongLines(len, joined) => write_lines(file, len, |random, line| {
                (0..joined).for_each(|_| log_line(random, &english, line))
            }),
            Self::OneCode(count) => {
                write_records(file, count, |_, _, line| line.extend(b"c0de4a11c0de4a11"))
            }
            Self::OneEdge(count) => write_records(file, count, |_, _, line| line.extend(b"1 2")),
            Self::TinyLines(len) => {
                write_bytes(file, len, |_, block| block.as_chunks_mut().0.fill(*b"x\n"))
            }
            Self::FixedStrings(count) => {
                write_records(file, count, |random, index, line| match index % 10 {
                    0 => {
                        _ = write!(
                            line,
                            " 10.{}.{}.{} ",
                            random.u8(..),
                            random.u8(..),
                            random.u8(..)
                        )
                    }
                    _ => line.extend((0..random.u8(6..13)).map(|_| random.u8(b'a'..=b'z'))),
                })
            }
            Self::Codes(count, width) => {
                write_records(file, count, |random, index, line| code(random, index, width, line))
            }
            Self::SkewedCodes(count) => write_records(file, count, |random, _, line| {
                _ = write!(
                    line,
                    "{:010x}{:06x}",
                    seeded(random.usize(..8)).u64(..) >> 24,
                    random.u32(..) >> 8
                );
            }),
            Self::ClusteredCodes(count) => write_records(file, count, |random, index, line| {
                for _ in 0..4 {
                    let word = if index % 25 == 0 { 1 << random.u8(..64) } else { random.u64(..) };
                    _ = write!(line, "{word:016x}");
                }
            }),
            Self::Families(count) => write_records(file, count, |_, index, line| {
                let families = count.div_ceil(21);
                _ = write!(
                    line,
                    "{:016x}",
                    seeded(index % families).u64(..) ^ 1 << (index / families * 3)
                );
            }),
            Self::Barcodes(count) => {
                write_records(file, count, |_, index, line| barcodes::barcode(index, line))
            }
            Self::Reads(count, known) => {
                write_records(file, count, |random, _, line| barcodes::read(random, known, line))
            }
            Self::Umis(count) => {
                write_records(file, count, |random, _, line| barcodes::umi(random, count / 5, line))
            }
            Self::Kronecker(scale) => {
                let mut ids: Vec<u32> = (0..1 << scale).collect();
                seeded(0).shuffle(&mut ids);
                write_graph(file, scale, 16, |random, _| {
                    kronecker_edge(random, scale).map(|end| ids[end])
                });
            }
            Self::Uniform(scale) => {
                write_graph(file, scale, 16, |random, _| [(); 2].map(|()| random.u32(..1 << scale)))
            }
            Self::Clique(scale) => write_graph(file, scale, 1 << scale, |_, index| {
                [index >> scale, index % (1 << scale)].map(|end| end as u32)
            }),
            Self::Path(scale) => write_graph(file, scale, 1, |_, index| {
                [index, index.saturating_sub(1)].map(|end| end as u32)
            }),
            Self::Grid(scale) => write_graph(file, scale, 3, |_, index| {
                let (vertex, side) = (index as u32 / 3, 1 << (scale / 2));
                let [right, down] = [[1, 0], [0, 1], [1, 1]][index % 3];
                let other = vertex + right + down * side;
                let is_inside = vertex % side + right < side && other < 1 << scale;
                [vertex, if is_inside { other } else { vertex }]
            }),
            Self::Mesh(scale) => write_graph(file, scale, 3, |_, index| {
                let (vertex, side) = (index as u32 / 3, 1 << (scale / 2));
                [vertex, (vertex + [1, side, side + 1][index % 3]) % (1 << scale)]
            }),
        }
    }
}

/// A few at a time, since one thread writes each, and each holds 256 MB meanwhile.
pub fn generate(inputs: impl Iterator<Item = Input>, folder: &Path) {
    let waiting = Mutex::new(HashSet::<_>::from_iter(inputs).into_iter());
    let write_all =
        || std::iter::from_fn(|| waiting.lock().next()).for_each(|it| _ = it.path(folder));
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(write_all)));
}

/// The path of an input, which is written unless an earlier run has left it.
pub fn kept(folder: &Path, name: &str, write: impl FnOnce(&mut File) -> io::Result<()>) -> PathBuf {
    let (path, draft) = (folder.join(name), folder.join(format!("draft-of-{name}")));
    if !path.exists() {
        let mut file = File::create(&draft).expect("the input folder is writable");
        // Unless it is synced, the system would still be writing it out during the measurements.
        write(&mut file).and_then(|()| file.sync_all()).expect("there is room for the inputs");
        fs::rename(draft, &path).expect("the draft can be renamed");
    }
    path
}

fn seeded(seed: usize) -> Rng {
    Rng::with_seed(Rng::with_seed(seed as u64).u64(..))
}

fn write_blocks(file: &mut File, blocks: usize, make: impl Fn(usize) -> Vec<u8> + Sync) {
    for first in (0..blocks).step_by(64) {
        let made: Vec<_> = (first..blocks.min(first + 64)).into_par_iter().map(&make).collect();
        made.iter().for_each(|block| file.write_all(block).expect("there is room for the inputs"));
    }
}

fn write_bytes(file: &mut File, len: usize, fill: impl Fn(&mut Rng, &mut [u8]) + Sync) {
    write_blocks(file, len.div_ceil(BLOCK_LEN), |index| {
        let mut block = vec![0; BLOCK_LEN.min(len - index * BLOCK_LEN)];
        fill(&mut seeded(index), &mut block);
        block
    });
}

fn write_lines(file: &mut File, len: usize, make: impl Fn(&mut Rng, &mut Vec<u8>) + Sync) {
    write_bytes(file, len, |random, block| fill_with_lines(random, block, &make));
}

/// The block ends with a whole line, padded with spaces.
fn fill_with_lines(random: &mut Rng, block: &mut [u8], make: impl Fn(&mut Rng, &mut Vec<u8>)) {
    let (mut line, mut at) = (Vec::new(), 0);
    block.fill(b' ');
    loop {
        line.clear();
        make(random, &mut line);
        line.push(b'\n');
        let Some(place) = block.get_mut(at..at + line.len()) else { break };
        place.copy_from_slice(&line);
        at += line.len();
    }
    block[block.len() - 1] = b'\n';
}

fn fill_as_image(random: &mut Rng, block: &mut [u8], make: impl Fn(&mut Rng, &mut Vec<u8>)) {
    let (text, rest) = block.split_at_mut(random.usize(100_000..1_000_000));
    fill_with_lines(random, text, make);
    let mut rest = &mut rest[random.usize(5000..500_000)..];
    let mut gzip = flate2::write::GzEncoder::new(&mut rest, flate2::Compression::fast());
    gzip.write_all(&text[..64 << 10]).and_then(|()| gzip.finish()).expect("the block has room");
    let (records, noise) = rest.split_at_mut(random.usize(100_000..1_000_000));
    records.as_chunks_mut().0.fill_with(|| random.u32(..100_000).to_le_bytes());
    random.fill(noise);
}

fn write_records(
    file: &mut File,
    count: usize,
    make: impl Fn(&mut Rng, usize, &mut Vec<u8>) + Sync,
) {
    write_blocks(file, count.div_ceil(RECORDS_PER_BLOCK), |index| {
        let (random, mut block) = (&mut seeded(usize::MAX - index), Vec::new());
        for record in index * RECORDS_PER_BLOCK..count.min((index + 1) * RECORDS_PER_BLOCK) {
            make(random, record, &mut block);
            block.push(b'\n');
        }
        block
    });
}

fn append_words(random: &mut Rng, words: &[impl AsRef<str>], line: &mut Vec<u8>) {
    for _ in 0..random.u8(3..=12) {
        line.extend(words[random.usize(..words.len())].as_ref().bytes());
        line.push(b' ');
    }
    line.pop();
}

fn log_line(random: &mut Rng, words: &[&str], line: &mut Vec<u8>) {
    let level = match random.u32(..5000) {
        0 => "ERROR",
        1..250 => "WARN ",
        250..1500 => "DEBUG",
        _ => "INFO ",
    };
    let [day, hour, minute, second, millis, worker] =
        [28, 24, 60, 60, 1000, 32].map(|end| random.u32(..end));
    let [_, b, c, d] = random.u32(..).to_le_bytes();
    _ = write!(
        line,
        "2026-03-{:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}Z {level} [worker-{worker:02}] 10.{b}.{c}.{d} ",
        day + 1
    );
    append_words(random, words, line);
    if random.u32(..20_000) == 0 {
        line.extend(b" upstream timeout");
    }
}

/// Every tenth code is the one before it with one bit flipped.
fn code(random: &mut Rng, index: usize, width: usize, line: &mut Vec<u8>) {
    let is_near_copy = index % 10 == 9;
    let own = &mut seeded(index - usize::from(is_near_copy));
    let mut words: Vec<u64> = (0..width.div_ceil(64)).map(|_| own.u64(..)).collect();
    let flipped = random.usize(..width);
    words[flipped / 64] ^= u64::from(is_near_copy) << (flipped % 64);
    if width.is_multiple_of(64) {
        words.iter().for_each(|word| _ = write!(line, "{word:016x}"));
    } else {
        line.extend((0..width).map(|bit| b'0' + (words[bit / 64] >> (bit % 64) & 1) as u8));
    }
}

/// With the Graph500 shares of the four quadrants: 57, 19, 19 and 5 in 100.
fn kronecker_edge(random: &mut Rng, scale: u32) -> [usize; 2] {
    (0..scale).fold([0, 0], |[row, column], _| {
        let draw = random.u32(..100);
        [2 * row + usize::from(draw >= 76), 2 * column + usize::from(matches!(draw, 57..76 | 95..))]
    })
}

fn write_graph(
    file: &mut File,
    scale: u32,
    edges_per_vertex: usize,
    draw: impl Fn(&mut Rng, usize) -> [u32; 2] + Sync,
) {
    let mut edges = vec![0u64; edges_per_vertex << scale];
    edges.par_chunks_mut(RECORDS_PER_BLOCK).enumerate().for_each(|(block, edges)| {
        let random = &mut seeded(block);
        for (index, edge) in (block * RECORDS_PER_BLOCK..).zip(edges) {
            let [a, b] = draw(random, index);
            *edge = u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        }
    });
    edges.retain(|&edge| edge >> 32 != u64::from(edge as u32));
    edges.par_sort_unstable();
    edges.dedup();
    let size = 1u64 << scale;
    writeln!(
        file,
        "%%MatrixMarket matrix coordinate pattern symmetric\n{size} {size} {}",
        edges.len()
    )
    .expect("there is room for the inputs");
    write_records(file, edges.len(), |_, index, line| {
        _ = write!(line, "{} {}", edges[index] as u32 + 1, (edges[index] >> 32) + 1)
    });
}
