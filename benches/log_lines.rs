//! The lines of a made-up access log and JSON log. Both tell of the same requests.

use std::io::Write;

use fastrand::Rng;
use jiff::Timestamp;

/// About how many bytes a line has.
pub const ACCESS_LEN: usize = 151;
pub const JSON_LEN: usize = 227;
const KINDS: usize = 200;
const PATHS: f64 = 100_000.0;
const CLIENTS: u32 = 1_000_000;
/// 2026-03-12, at midnight.
const START_MS: i64 = 1_773_273_600_000;
const MS_BETWEEN_LINES: i64 = 3;
const JITTER_MS: i64 = 500;
const AGENTS: [&str; 4] = ["Mozilla/5.0", "curl/8.5.0", "okhttp/4.12", "Wget/1.21"];

struct Request<'a> {
    time: Timestamp,
    client: [u8; 4],
    method: &'static str,
    path: u32,
    status: u32,
    bytes: u32,
    agent: &'static str,
    latency: u32,
    message: &'a str,
    /// Ends the message.
    number: u32,
}

/// One for each kind, of three to five `words`.
pub fn messages(words: &[&str]) -> Vec<String> {
    let mut random = Rng::with_seed(1);
    let message = |_| {
        let count = random.usize(3..=5);
        Vec::from_iter((0..count).map(|_| words[random.usize(..words.len())])).join(" ")
    };
    (0..KINDS).map(message).collect()
}

/// A number below `end`, whose chance is about in inverse proportion to it.
fn zipf(random: &mut Rng, end: f64) -> u32 {
    (end + 1.0).powf(random.f64()) as u32 - 1
}

impl<'a> Request<'a> {
    fn draw(random: &mut Rng, index: usize, messages: &'a [String]) -> Self {
        let time = START_MS + index as i64 * MS_BETWEEN_LINES + random.i64(0..JITTER_MS);
        let kind = zipf(random, KINDS as f64) as usize;
        Self {
            time: Timestamp::from_millisecond(time).expect("the time is in this century"),
            client: (10 << 24 | (13 * random.u32(..CLIENTS))).to_be_bytes(),
            method: if kind % 5 == 4 { "POST" } else { "GET" },
            path: zipf(random, PATHS),
            status: match random.u32(..1000) {
                ..800 => 200,
                800..880 => 304,
                880..930 => 404,
                930..960 => 301,
                960..980 => 201,
                980..992 => 403,
                992..998 => 500,
                _ => 503,
            },
            bytes: random.u32(200..60_000),
            agent: AGENTS[random.usize(..AGENTS.len())],
            latency: (20.0 / (random.f64() + 0.001)) as u32,
            message: &messages[kind],
            number: random.u32(..10_000),
        }
    }
}

/// The combined format, followed by the latency and a message.
pub fn access(random: &mut Rng, index: usize, messages: &[String], line: &mut Vec<u8>) {
    let request = Request::draw(random, index, messages);
    let Request { time, client: [a, b, c, d], method, path, status, bytes, .. } = request;
    let Request { agent, latency, message, number, .. } = request;
    _ = write!(
        line,
        "{a}.{b}.{c}.{d} - - [{} +0000] \"{method} /api/items/{path} HTTP/1.1\" {status} {bytes} \"-\" \"{agent}\" \
         latency={latency} \"{message} {number}\"",
        time.strftime("%d/%b/%Y:%H:%M:%S"),
    );
}

/// One agent in 100 has escapes.
pub fn json(random: &mut Rng, index: usize, messages: &[String], line: &mut Vec<u8>) {
    let request = Request::draw(random, index, messages);
    let Request { time, client: [a, b, c, d], method, path, status, bytes, .. } = request;
    let Request { agent, latency, message, number, .. } = request;
    let agent = if random.u32(..100) == 0 { r#"\"caf\u00e9\"\/1.0"# } else { agent };
    let level = match status {
        ..400 => "INFO",
        400..500 => "WARN",
        _ => "ERROR",
    };
    _ = write!(
        line,
        "{{\"time\":\"{time:.3}\",\"level\":\"{level}\",\"msg\":\"{message} {number}\",\"client\":\"{a}.{b}.{c}.{d}\",\
         \"http\":{{\"method\":\"{method}\",\"path\":\"/api/items/{path}\",\"agent\":\"{agent}\"}},\
         \"status\":{status},\"bytes\":{bytes},\"latency\":{latency}}}"
    );
}
