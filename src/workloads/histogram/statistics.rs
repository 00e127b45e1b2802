//! What a histogram says about its file.

use super::Histogram;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// Bits a symbol.
    pub entropy: f64,
    /// The bins that count for the measures: all of them, or the characters that occur.
    pub bins: usize,
    /// Against equal counts in all bins.
    pub chi_square: f64,
    /// The chance that two symbols drawn without replacement are equal; `None` for one symbol.
    pub coincidence: Option<f64>,
    pub mean: f64,
    /// Symbols that are printable ASCII, tabs or line ends.
    pub printable_share: f64,
}

pub fn entropy(counts: impl Iterator<Item = u64> + Clone) -> f64 {
    let total = counts.clone().sum::<u64>() as f64;
    let bits = |count| count as f64 / total * (total / count as f64).log2();
    counts.filter(|&count| count > 0).fold(0.0, |sum, count| sum + bits(count))
}

impl Histogram {
    /// `None` if nothing was counted.
    pub fn statistics(&self) -> Option<Statistics> {
        let total = Some(self.total() as f64).filter(|&total| total > 0.0)?;
        let sum = |term: &dyn Fn(u32, f64) -> f64| {
            self.counts.iter().map(|(&value, &count)| term(value, count as f64)).sum::<f64>()
        };
        let bins = self.unit.all_values().map_or(self.counts.len(), |values| values.len());
        let expected = total / bins as f64;
        let empty_bins = (bins - self.counts.len()) as f64;
        let is_printable = |value| matches!(value, 9 | 10 | 13 | 32..=126);
        Some(Statistics {
            entropy: entropy(self.counts.values().copied()),
            bins,
            chi_square: sum(&|_, count| (count - expected).powi(2) / expected)
                + empty_bins * expected,
            coincidence: (total > 1.0)
                .then(|| sum(&|_, n| n * (n - 1.0)) / (total * (total - 1.0))),
            mean: sum(&|value, count| f64::from(value) * count) / total,
            printable_share: sum(&|value, count| if is_printable(value) { count } else { 0.0 })
                / total,
        })
    }
}
