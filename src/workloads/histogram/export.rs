//! The text formats of a histogram, and of regions.

use super::{Histogram, Region, Unit};
use crate::error::{About, OUTPUT, Result};
use crate::format;
use crate::output::{Csv, Out};

/// A bin's label: the character itself where it can be seen, otherwise a name or a code.
pub fn symbol(unit: Unit, value: u32) -> String {
    match char::from_u32(value).filter(|c| c.is_ascii() || unit == Unit::Char) {
        Some(' ') => "space".to_owned(),
        Some(c @ ('\0' | '\t' | '\n' | '\r')) => c.escape_debug().to_string(),
        Some(c) if !c.is_control() && !c.is_whitespace() => c.to_string(),
        _ if unit == Unit::Char => format!("U+{value:04X}"),
        _ => format!("0x{value:02X}"),
    }
}

pub fn write_csv(histogram: &Histogram, out: Out) -> Result<()> {
    let mut csv = Csv::new(out, &["value", "symbol", "count", "share"])?;
    let total = histogram.total() as f64;
    for (&value, &count) in &histogram.counts {
        csv.integer(value)?;
        csv.text(symbol(histogram.unit, value))?;
        csv.integer(count)?;
        csv.text((count as f64 / total).to_string())?;
        csv.end_row()?;
    }
    csv.finish()
}

pub fn write_regions(regions: &[Region], out: Out) -> Result<()> {
    let mut csv = Csv::new(out, &["start", "end", "kind", "signature"])?;
    for Region { range, kind, signature } in regions {
        csv.integer(range.start)?;
        csv.integer(range.end)?;
        csv.text(kind.name())?;
        csv.text(signature.unwrap_or_default())?;
        csv.end_row()?;
    }
    csv.finish()
}

/// For a histogram of [`Unit::Printable`].
pub fn write_classic(histogram: &Histogram, out: Out) -> Result<()> {
    let mut values = Unit::Printable.all_values().into_iter().flatten();
    let line = |value| writeln!(out, "{}: {}", char::from(value as u8), histogram.count(value));
    values.try_for_each(line).about(OUTPUT)
}

pub fn write_table(histogram: &Histogram, out: Out) -> Result<()> {
    const BAR_WIDTH: f64 = 40.0;
    let Some(statistics) = histogram.statistics() else {
        return writeln!(out, "empty").about(OUTPUT);
    };
    let total = histogram.total();
    let most = histogram.counts.values().copied().max().unwrap_or(1);
    let width = format::count(most).len().max("count".len());
    writeln!(out, "  value  symbol  {:>width$}    share", "count").about(OUTPUT)?;
    for (&value, &count) in &histogram.counts {
        let bar = "█".repeat((count as f64 / most as f64 * BAR_WIDTH).ceil() as usize);
        let (symbol, share) = (symbol(histogram.unit, value), count as f64 / total as f64);
        let (count, share) = (format::count(count), format::percent(share));
        writeln!(out, "{value:>7}  {symbol:<6}  {count:>width$}  {share:>7}  {bar}")
            .about(OUTPUT)?;
    }
    let (total, entropy, chi_square) =
        (format::counted(total, "symbol"), statistics.entropy, statistics.chi_square);
    writeln!(out, "{total}, entropy {entropy:.6} bits a symbol, chi-square {chi_square:.2}")
        .about(OUTPUT)
}
