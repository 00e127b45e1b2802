//! What is measured, and beside which peers.

use serde_json::Value;

use crate::inputs::{HIDING_KEY, Input};
use crate::peers::Peer;

const PATTERNS: [&str; 5] = [
    "upstream timeout",
    "(?i)upstream TIMEOUT",
    "ERROR|FATAL|panic|timeout",
    r"\d+\.\d+\.25[0-5]\.\d{3} \w+ing",
    "[a-z]{9,} [a-z]{9,} [a-z]{9,}$",
];

/// Their tables would be far too large. The first has few candidates, and the second many.
pub const EXPLODING: [&str; 4] = [
    r":5\d\.9\d{2}Z? (WARN|ERROR) .{60,}",
    r"\d.{20}\d.{20}x$",
    r"\d.{20}\d.{20}e$",
    r"\b\d+ .{0,40}ing\b.{30}e",
];

/// Nearly the most positions and jumps that stay on the GPU.
const WIDEST: &str = r"\d.{0,300}(a+|b)(c+|e) .{0,300}(s|t+)(e|i+)(n|r+).{300}|\d.{20}\d.{20}e$";

/// The machine's rate that bounds a case's kernels.
#[derive(Clone, Copy)]
pub enum Limit {
    Read,
    Copy,
}

/// Where a case is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    /// The work has no kernels.
    Cpu,
    /// The CPU would take minutes, so it only checks the answer for a small input.
    Gpu,
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub input: Input,
    /// The subcommand and its flags, without the input.
    pub words: Vec<String>,
    /// A second input, given after the last word.
    pub extra_input: Option<Input>,
    /// A tenth of the input, to see how the time to the answer grows.
    pub tenth: Option<Input>,
    pub limit: Option<Limit>,
    pub peers: Vec<Peer>,
    pub place: Place,
    /// The input is dropped from the page cache before each process.
    pub is_cold: bool,
    /// Whether a `result` is what the input was made to give.
    pub is_right: fn(&Value) -> bool,
}

impl Case {
    pub fn new(name: impl Into<String>, input: Input, words: &[&str]) -> Self {
        let words = words.iter().map(|word| word.to_string()).collect();
        Self {
            name: name.into(),
            input,
            words,
            extra_input: None,
            tenth: None,
            limit: None,
            peers: Vec::new(),
            place: Place::Anywhere,
            is_cold: false,
            is_right: |_| true,
        }
    }

    fn on_cpu(name: impl Into<String>, input: Input, words: &[&str]) -> Self {
        Self { place: Place::Cpu, ..Self::new(name, input, words) }
    }

    fn on_gpu(self) -> Self {
        Self { place: Place::Gpu, ..self }
    }

    fn checked(self, is_right: fn(&Value) -> bool) -> Self {
        Self { is_right, ..self }
    }

    fn bound_by(self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self }
    }

    fn beside(self, peers: &[Peer]) -> Self {
        Self { peers: peers.to_vec(), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Usual,
    Tenfold,
}

/// Cases are named after their usual size. Graphs come in powers of two, so they grow eightfold.
pub fn all(size: Size) -> Vec<Case> {
    let (gibibyte, million, more_scale): (usize, usize, i32) = match size {
        Size::Small => (4 << 20, 20_000, -7),
        Size::Usual => (1 << 30, 1_000_000, 0),
        Size::Tenfold => (10 << 30, 10_000_000, 3),
    };
    let scale = |usual: u32| usual.saturating_add_signed(more_scale);
    let (log, russian) = (Input::Log(4 * gibibyte), Input::Russian(4 * gibibyte));
    let mut cases = Vec::new();

    let grep = |name: &str, input, pattern| {
        Case::new(format!("grep {name}"), input, &["grep", "-e", pattern]).bound_by(Limit::Read)
    };
    for (number, pattern) in (1..).zip(PATTERNS) {
        cases.push(
            grep(&format!("pattern {number}"), log, pattern)
                .beside(&[Peer::Ripgrep, Peer::RipgrepOnPieces]),
        );
    }
    cases.extend(
        (1..)
            .zip(EXPLODING)
            .map(|(number, pattern)| grep(&format!("exploding {number}"), log, pattern).on_gpu()),
    );
    let fixed = Case::new("grep 5,000 fixed strings", log, &["grep", "-F", "-f"])
        .beside(&[Peer::RipgrepOnPieces]);
    cases.extend([
        grep("widest exploding", Input::Log(gibibyte), WIDEST).on_gpu(),
        grep("widest exploding, 6 KB lines", Input::LongLines(gibibyte, 55), WIDEST).on_gpu(),
        grep("exploding 3, 60 KB lines", Input::LongLines(gibibyte, 550), EXPLODING[2]).on_gpu(),
        grep("every line", log, "worker").beside(&[Peer::RipgrepOnPieces]),
        Case { extra_input: Some(Input::FixedStrings(5000)), ..fixed },
        grep("Russian word", russian, "(?i)ошибка").beside(&[Peer::RipgrepOnPieces]),
        grep("Russian long words", russian, r"\w{12,}").beside(&[Peer::RipgrepOnPieces]),
        grep("one long line", Input::OneLine(gibibyte), "abc.*xyz"),
        grep("one-byte lines", Input::TinyLines(gibibyte / 5 * 2), "x"),
        grep("pattern 5, 1 KB", Input::Log(1000), PATTERNS[4]),
        grep("pattern 5, a tenth", Input::Log(4 * gibibyte / 10), PATTERNS[4]),
        grep("pattern 5, a thousandth", Input::Log(4 * gibibyte / 1000), PATTERNS[4]),
    ]);

    if size != Size::Tenfold {
        let cold = grep("cold", log, PATTERNS[0]).beside(&[Peer::Ripgrep]);
        let large = grep("16 GiB", Input::Log(16 * gibibyte), PATTERNS[0]);
        cases.extend([large, Case { is_cold: true, ..cold }]);
    }

    for (name, input) in [
        ("text", log),
        ("zeros", Input::Zeros(4 * gibibyte)),
        ("random", Input::RandomBytes(4 * gibibyte)),
    ] {
        cases.push(
            Case::new(format!("histogram {name}"), input, &["histogram"])
                .bound_by(Limit::Read)
                .beside(&[Peer::Cub]),
        );
    }
    cases.extend([
        Case::new("histogram Russian characters", russian, &["histogram", "--by=char"]),
        Case::new("histogram emoji", Input::Emoji(gibibyte), &["histogram", "--by=char"]),
        Case::new("histogram and byte pairs", log, &["histogram", "--pairs"]),
        Case::new("histogram and entropy profile", log, &["histogram", "--profile=512"]),
        Case::new("histogram text, a tenth", Input::Log(4 * gibibyte / 10), &["histogram"]),
    ]);

    for alphabet in ["letters", "printable", "bytes", "u32"] {
        let input = if alphabet == "u32" { Input::Values(gibibyte) } else { Input::Log(gibibyte) };
        cases.push(
            Case::new(
                format!("shift {alphabet}"),
                input,
                &["shift", "--key=7", "--alphabet", alphabet],
            )
            .bound_by(Limit::Copy),
        );
    }
    cases.push(Case::new(
        "shift letters, a tenth",
        Input::Log(gibibyte / 10),
        &["shift", "--key=7"],
    ));
    cases.push(
        Case::new(
            "shift file to file",
            Input::Log(gibibyte),
            &["shift", "--key=7", "-o", crate::OUTPUT_FILE],
        )
        .beside(&[Peer::Copy]),
    );
    cases.extend(taking_apart(gibibyte));

    let hamming = |name: &str, input, within: u32| {
        Case::new(
            format!("hamming {name} within {within}"),
            input,
            &["hamming", "--within", &within.to_string()],
        )
    };
    cases.extend([
        Case::new(
            "hamming 100,000 x 1,000 at 1",
            Input::Codes(million / 10, 1000),
            &["hamming", "--distance", "1"],
        ),
        hamming("1 M x 64", Input::Codes(million, 64), 4).beside(&[Peer::FaissMultiHash]),
        hamming("1 M x 64", Input::Codes(million, 64), 10).beside(&[Peer::FaissFlat]),
        hamming("100,000 x 256", Input::Codes(million / 10, 256), 80),
        hamming("10 M x 64", Input::Codes(10 * million, 64), 4),
        hamming("1 M x 256", Input::Codes(million, 256), 31).beside(&[Peer::FaissFlat]),
        hamming("1 M x 256", Input::Codes(million, 256), 80).on_gpu(),
        hamming("1 M x 64 skewed", Input::SkewedCodes(million), 2),
        hamming("1 M x 64", Input::Codes(million, 64), 24).on_gpu(),
        hamming("1 M x 64", Input::Codes(million, 64), 32).on_gpu(),
        hamming("1 M x 64 skewed", Input::SkewedCodes(million), 12).on_gpu(),
        hamming("100,000 x 1,000", Input::Codes(million / 10, 1000), 500).on_gpu(),
        Case::new(
            "hamming 1 M x 256 clustered, grouped within 40",
            Input::ClusteredCodes(million),
            &["hamming", "--within=40", "--groups"],
        )
        .on_gpu(),
        hamming("80 M equal", Input::OneCode(80 * million), 1).on_gpu(),
        Case::new(
            "hamming 300,000 x 64 grouped within 64",
            Input::Codes(million / 10 * 3, 64),
            &["hamming", "--within=64", "--groups"],
        )
        .on_gpu(),
        Case {
            extra_input: Some(Input::Codes(10 * million, 64)),
            ..Case::new(
                "hamming 10 against 10 M x 64 within 20",
                Input::Codes(10, 64),
                &["hamming", "--within=20", "--against"],
            )
        },
    ]);

    cases.extend(hamming_jobs(million));

    let kronecker = |full| Input::Kronecker(scale(full));
    cases.extend([
        Case::new("triangles kron 20", kronecker(20), &["triangles"]).beside(&[Peer::SciPy]),
        Case::new("triangles kron 22", kronecker(22), &["triangles"])
            .beside(&[Peer::NetworKit, Peer::GraphBlas]),
        Case::new(
            "triangles kron 22 per vertex",
            kronecker(22),
            &["triangles", "--per-vertex", crate::OUTPUT_FILE],
        ),
        Case::new("triangles kron 17", kronecker(17), &["triangles"]),
        Case::new("triangles uniform 22", Input::Uniform(scale(22)), &["triangles"]),
        Case::new("triangles mesh 24", Input::Mesh(scale(24)), &["triangles"]),
        Case::new("triangles one edge 80 M times", Input::OneEdge(80 * million), &["triangles"])
            .on_gpu(),
        Case::new("triangles clique of 8,192", Input::Clique(scale(26) / 2), &["triangles"])
            .on_gpu(),
    ]);
    cases.extend(dense_parts(scale, size));
    cases
}

/// The Hamming cases that go on from pairs to an answer.
fn hamming_jobs(million: usize) -> [Case; 6] {
    let against = |input, case| Case { extra_input: Some(input), ..case };
    let umis = |name: &str, count| {
        Case::new(
            format!("hamming {name} UMIs in directional clusters"),
            Input::Umis(count),
            &["hamming", "--within=1", "--groups", "--directional", "-o", crate::OUTPUT_FILE],
        )
    };
    [
        Case::new(
            "hamming 10 nearest of each of 1 M x 256",
            Input::Codes(million, 256),
            &["hamming", "--nearest", "10"],
        )
        .beside(&[Peer::FaissNearestOfSome]),
        against(
            Input::Codes(100 * million, 64),
            Case::new(
                "hamming 10 nearest of one in 100 M x 64",
                Input::Codes(1, 64),
                &["hamming", "--codes=hex", "--nearest", "10", "--against"],
            ),
        )
        .beside(&[Peer::FaissNearest]),
        against(
            Input::Barcodes(3 * million),
            Case::new(
                "hamming 10 M reads matched to 3 M barcodes",
                Input::Reads(10 * million, 3 * million),
                &["hamming", "--within=1", "--match", "--against"],
            ),
        )
        .beside(&[Peer::FaissMatch]),
        // UMI-tools' time grows with the square of their number.
        umis("100,000", million / 10).beside(&[Peer::UmiTools]),
        umis("1 M", million),
        Case {
            tenth: Some(Input::Families(million / 10)),
            ..Case::new(
                "hamming listing 10 M pairs",
                Input::Families(million),
                &["hamming", "--within=2", "-o", crate::OUTPUT_FILE],
            )
        },
    ]
}

fn taking_apart(gibibyte: usize) -> Vec<Case> {
    let (log, random) = (Input::Log(gibibyte), Input::RandomBytes(4 * gibibyte));
    let (regions, crack_all) = (["histogram", "--regions"], ["shift", "--crack", "--all"]);
    let is_text = |result: &Value| result["regions"][0]["kind"] == "text";
    let longest_key = &HIDING_KEY.repeat(16);
    vec![
        Case::new("histogram regions, random", random, &regions).checked(|result| {
            let regions = result["regions"].as_array().into_iter().flatten();
            regions.filter(|region| region["signature"].is_string()).count() <= 1
        }),
        Case::new("histogram regions, text", Input::Log(4 * gibibyte), &regions).checked(is_text),
        Case::new("histogram regions, Russian", Input::Russian(4 * gibibyte), &regions)
            .checked(is_text),
        Case::new("histogram regions, image", Input::Image(4 * gibibyte), &regions)
            .checked(|result| result["regions"][2]["signature"] == "gzip"),
        Case::new("shift xor", log, &["shift", "--xor", "--key=0x5a"]).bound_by(Limit::Copy),
        Case::new("shift repeating xor", log, &["shift", "--xor", "--keyword", HIDING_KEY])
            .bound_by(Limit::Copy),
        Case::new(
            "shift repeating sum, 256 bytes",
            log,
            &["shift", "--alphabet=bytes", "--keyword", longest_key],
        )
        .bound_by(Limit::Copy),
        Case::new("shift Vigenère", log, &["shift", "--keyword=lemon"]).bound_by(Limit::Copy),
        Case::on_cpu("shift crack all, random", random, &crack_all)
            .checked(|result| result["sure"] == false),
        Case::on_cpu("shift crack all, image", Input::Image(4 * gibibyte), &crack_all)
            .checked(|result| result["sure"] == false),
        Case::on_cpu("shift crack all, log after noise", Input::HiddenLog(gibibyte), &crack_all)
            .checked(|result| {
                let key = String::from_iter(HIDING_KEY.bytes().map(|byte| format!("{byte:02x}")));
                result["cipher"] == "xor" && result["keyword_hex"] == key
            }),
    ]
}

/// NetworkX holds a graph in dictionaries, so it gets kron 16.
fn dense_parts(scale: impl Fn(u32) -> u32, size: Size) -> Vec<Case> {
    // Even there these take it minutes together, so they only check the answers for a small graph.
    let if_small = |peer| Vec::from_iter((size == Size::Small).then_some(peer));
    let case = |name: &str, input, flags: &[&str]| {
        Case::new(format!("triangles {name}"), input, &[&["triangles"], flags].concat())
    };
    let [small, medium, large] = [16, 20, 22].map(|usual| Input::Kronecker(scale(usual)));
    let (decompose, per_edge) = (["--decompose"], ["--per-edge", crate::OUTPUT_FILE]);
    vec![
        case("kron 16 per edge", small, &per_edge).beside(&if_small(Peer::NetworkXPerEdge)),
        case("kron 16 listed", small, &["--list", crate::OUTPUT_FILE])
            .beside(&if_small(Peer::NetworkXList)),
        case("kron 16 saved", small, &["--save", crate::GRAPHML_FILE])
            .beside(&if_small(Peer::NetworkXSave)),
        case("kron 16 10-core", small, &["--core", "10"]).beside(&if_small(Peer::NetworkXCore)),
        case("kron 16 10-truss", small, &["--truss", "10"]).beside(&if_small(Peer::NetworkXTruss)),
        case("kron 16 decomposed", small, &decompose).beside(&[Peer::NetworkXLastTruss]),
        case("kron 20 decomposed", medium, &decompose),
        case("kron 22 decomposed", large, &decompose).on_gpu().beside(&[Peer::NetworKitCores]),
        case("kron 22 per edge", large, &per_edge),
        case("path 22 decomposed", Input::Path(scale(22)), &decompose)
            .checked(|result| result["max_core"] == 1 && result["max_truss"] == 2),
        case("grid 22 decomposed", Input::Grid(scale(22)), &decompose)
            .checked(|result| result["max_core"] == 3 && result["max_truss"] == 3),
        case("mesh 22 decomposed", Input::Mesh(scale(22)), &decompose)
            .checked(|result| result["max_truss"] == 4),
        case("clique of 2,048 decomposed", Input::Clique(scale(22) / 2), &decompose)
            .checked(|result| result["max_truss"] == result["vertices"]),
    ]
}
