//! The arithmetic of both hashes: filters that act on rows and columns apart.
//!
//! Blurring, sampling and the cosine transform each give every output as a weighted sum of a run
//! of inputs. So one routine applies them all, and a blur is computed only where it is sampled.

use std::f32::consts::PI;

/// Each output of a filter along one axis: its first input, and the weights from there on.
pub struct Filter(Vec<(usize, Vec<f32>)>);

impl Filter {
    /// PDQ's: two passes of a box half as long as a cell, sampled at the middle of each cell.
    pub fn tent(len: usize, cells: usize) -> Self {
        let window = len.div_ceil(2 * cells);
        // A box of even length reaches further ahead than back, and the edges cut it short.
        let box_at =
            |at: usize| at.saturating_sub((window - 1) / 2)..(at + window / 2 + 1).min(len);
        let cell = |index: usize| {
            let outer = box_at((2 * index + 1) * len / (2 * cells));
            let first = box_at(outer.start).start;
            // The weights' rises and falls, which are then summed: a box may be very long.
            let mut steps = vec![0.0; box_at(outer.end - 1).end - first + 1];
            for inner in outer.clone().map(box_at) {
                let weight = 1.0 / (outer.len() * inner.len()) as f64;
                steps[inner.start - first] += weight;
                steps[inner.end - first] -= weight;
            }
            steps.pop();
            let weights = steps.into_iter().scan(0.0, |level, step| {
                *level += step;
                Some(*level as f32)
            });
            (first, weights.collect())
        };
        Self((0..cells).map(cell).collect())
    }

    /// pHash's: Lanczos resampling with three lobes.
    pub fn lanczos(len: usize, cells: usize) -> Self {
        const LOBES: f32 = 3.0;
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let cell_len = len as f32 / cells as f32;
        let lobe_len = cell_len.max(1.0);
        let cell = |index: usize| {
            let middle = (index as f32 + 0.5) * cell_len;
            let [first, end] = [-LOBES, LOBES]
                .map(|lobes| ((middle + lobes * lobe_len).round() as usize).min(len));
            let offsets = (first..end).map(|at| (at as f32 + 0.5 - middle) / lobe_len);
            let weights = Vec::from_iter(offsets.map(|x| sinc(x) * sinc(x / LOBES)));
            let total: f32 = weights.iter().sum();
            (first, weights.iter().map(|weight| weight / total).collect())
        };
        Self((0..cells).map(cell).collect())
    }

    /// Those `frequencies` of the cosine transform (DCT-II) of `len` values.
    pub fn cosines(len: usize, frequencies: std::ops::Range<usize>) -> Self {
        let (scale, step) = ((2.0 / len as f32).sqrt(), PI / (2 * len) as f32);
        let wave = |frequency: usize| {
            let angles = (0..len).map(|at| step * (frequency * (2 * at + 1) % (4 * len)) as f32);
            (0, angles.map(|angle| scale * angle.cos()).collect())
        };
        Self(frequencies.map(wave).collect())
    }

    /// The same filter for inputs that have been averaged in runs of `by`, the first of which
    /// starts `overhang` inputs early.
    pub fn for_reduced(self, by: usize, overhang: usize) -> Self {
        let place = |at: usize| (at + overhang) / by;
        let merge = |(first, weights): (usize, Vec<f32>)| {
            let mut merged = vec![0.0; place(first + weights.len() - 1) - place(first) + 1];
            (first..).zip(weights).for_each(|(at, it)| merged[place(at) - place(first)] += it);
            (place(first), merged)
        };
        Self(self.0.into_iter().map(merge).collect())
    }
}

/// Filters `values`, which are rows of `width`, both ways. The result is in rows too.
pub fn filtered<T: Copy + Into<f32>>(
    values: &[T],
    width: usize,
    [across, down]: [&Filter; 2],
) -> Vec<f32> {
    let (mut result, mut blend) = (Vec::new(), vec![0.0; width]);
    for (first_row, weights) in &down.0 {
        blend.fill(0.0);
        for (row, weight) in values[first_row * width..].chunks_exact(width).zip(weights) {
            blend.iter_mut().zip(row).for_each(|(sum, &value)| *sum += weight * value.into());
        }
        result.extend(across.0.iter().map(|(first, weights)| {
            blend[*first..].iter().zip(weights).map(|(value, weight)| value * weight).sum::<f32>()
        }));
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_filter_keeps_a_flat_picture_flat_at_any_length() {
        for len in (1..300).chain([4001, 65_535]) {
            for filter in [Filter::tent(len, 64), Filter::lanczos(len, 32)] {
                let (reduced_len, down) = (len.div_ceil(8), Filter::tent(1, 1));
                let across = filter.for_reduced(8, 8 * reduced_len - len);
                let grid = filtered(&vec![100u8; reduced_len], reduced_len, [&across, &down]);
                assert!(grid.iter().all(|value| (value - 100.0).abs() < 0.01), "{len}: {grid:?}");
            }
        }
    }
}
