//! Building blocks that several CPU paths share.

use std::ops::Range;

use rayon::prelude::*;

/// `range` cut into consecutive pieces of at most `len`.
pub fn pieces(
    range: Range<usize>,
    len: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + Clone {
    let end = range.end;
    range.step_by(len).map(move |start| start..end.min(start.saturating_add(len)))
}

pub fn par_pieces(
    range: Range<usize>,
    len: usize,
) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let end = range.end;
    range.into_par_iter().step_by(len).map(move |start| start..end.min(start + len))
}

/// The set bits of a word, counted from `first`.
#[inline(always)]
pub fn ones_in(mut word: u64, first: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let index = (word != 0).then(|| first + u64::from(word.trailing_zeros()));
        word &= word.wrapping_sub(1);
        index
    })
}

/// Cuts `items` into consecutive slices of the given lengths.
pub fn split_mut<T>(mut items: &mut [T], lens: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lens.map(|len| items.split_off_mut(..len).expect("the lengths fit the slice")).collect()
}

/// All values that `produce` yields for parts `0..parts`, sorted. Each part is produced twice.
///
/// One scattering pass by `bin`, which must not decrease with the value and stays below `bins`,
/// leaves pieces that sort within a core's cache.
pub fn sort_by_bins<I: Iterator<Item = u64>>(
    parts: usize,
    produce: impl Fn(usize) -> I + Sync,
    bins: usize,
    bin: impl Fn(u64) -> usize + Sync,
) -> Vec<u64> {
    let shares: Vec<_> =
        pieces(0..parts, parts.div_ceil(2 * rayon::current_num_threads()).max(1)).collect();
    let count_share = |share: &Range<usize>| {
        let mut counts = vec![0; bins];
        share.clone().flat_map(&produce).for_each(|value| counts[bin(value)] += 1);
        counts
    };
    let counts: Vec<Vec<usize>> = shares.par_iter().map(count_share).collect();
    let bin_lens: Vec<usize> = (0..bins).map(|bin| counts.iter().map(|c| c[bin]).sum()).collect();
    let mut values = vec![0; bin_lens.iter().sum()];
    prefer_huge_pages(&mut values);

    let mut slots: Vec<Vec<_>> = shares.iter().map(|_| Vec::with_capacity(bins)).collect();
    let slot_lens = (0..bins).flat_map(|bin| counts.iter().map(move |counts| counts[bin]));
    for (index, slot) in split_mut(&mut values, slot_lens).into_iter().enumerate() {
        slots[index % shares.len()].push(slot.iter_mut());
    }
    shares.into_par_iter().zip(slots).for_each(|(share, mut slots)| {
        share.flat_map(&produce).for_each(|value| {
            *slots[bin(value)].next().expect("a part yields the same values twice") = value;
        });
    });
    split_mut(&mut values, bin_lens.into_iter()).into_par_iter().for_each(|bin| {
        if bin.len() > 1 << 20 { bin.par_sort_unstable() } else { bin.sort_unstable() }
    });
    values
}

/// Asks for huge pages under a large, untouched allocation: first touches cost far less.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies inside `memory`, and this advice never changes its contents.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = memory;
}
