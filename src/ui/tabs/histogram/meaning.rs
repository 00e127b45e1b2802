//! The statistics, each with a line that says what it suggests.

use crate::format;
use crate::ui::widgets::{Figure, short_number};
use crate::workloads::histogram::{Statistics, Unit};

pub fn figures(statistics: &Statistics, unit: Unit) -> [Figure; 5] {
    let &Statistics { entropy, bins, chi_square, coincidence, mean, printable_share } = statistics;
    // Other figures fit text by accident, so none may speak of text unless the symbols do.
    let is_ascii_text = printable_share >= 0.95 && unit != Unit::Printable;
    let by_entropy = match entropy {
        ..1.0 => "Mostly one value",
        ..3.5 => "Sparse or repetitive",
        _ if entropy > 0.98 * (bins as f64).log2() && unit == Unit::Byte => {
            "Compressed or encrypted"
        }
        _ if entropy > 0.98 * (bins as f64).log2() => "Evenly spread",
        ..5.7 if is_ascii_text => "Typical of text",
        ..5.7 => "Some values are favoured",
        _ if unit == Unit::Char => "Many different characters",
        _ => "Varied, but not even",
    };
    // Chance gives a chi-square near its degrees of freedom, give or take the root of twice that.
    let freedom = (bins as f64 - 1.0).max(1.0);
    let by_chi_square = match (chi_square - freedom) / (2.0 * freedom).sqrt() {
        ..-3.0 => "More even than chance",
        ..3.0 => "Could be random",
        _ => "Far from random",
    };
    let by_coincidence = match coincidence {
        None => "Needs two symbols",
        Some(0.15..) => "A few values dominate",
        Some(chance) if chance * (bins as f64) < 1.2 => "As in random data",
        Some(0.04..) if is_ascii_text => "As in a natural language",
        Some(_) => "More repeats than by chance",
    };
    let by_mean = match (unit, mean) {
        (_, ..128.0) if is_ascii_text || unit == Unit::Printable => "In the range of ASCII",
        (Unit::Byte, 122.0..133.0) => "Near random data's 127.5",
        (Unit::Byte, ..60.0) => "Many zeros or small values",
        (Unit::Byte, 122.0..) => "Many high bytes",
        (_, ..128.0) => "More low values than high",
        _ => "Beyond ASCII",
    };
    let by_printable = match printable_share {
        _ if unit == Unit::Printable => "Nothing else is counted",
        0.98.. => "Plain ASCII text",
        0.7.. => "Mostly printable",
        _ if unit == Unit::Char => "Largely not ASCII text",
        0.34..0.42 if entropy > 7.5 => "As in random bytes",
        _ => "Binary, or another script",
    };
    let rounded = |value: f64| {
        if value < 1e4 {
            format!("{value:.1}")
        } else {
            short_number(format!("{value:.2e}").parse().unwrap_or(value))
        }
    };
    let chance = coincidence.map_or("–".to_owned(), |chance| format!("{chance:.4}"));
    [
        ("entropy", format!("{entropy:.3} bits"), Some(entropy), by_entropy),
        ("chi-square", rounded(chi_square), Some(chi_square), by_chi_square),
        ("coincidence", chance, coincidence, by_coincidence),
        ("mean", rounded(mean), Some(mean), by_mean),
        ("printable", format::percent(printable_share), Some(printable_share), by_printable),
    ]
    .map(|(name, shown, exact, meaning)| Figure { name, shown, exact, meaning })
}
