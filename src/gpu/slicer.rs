//! Cutting work into launches.
//!
//! A launch cannot be cancelled, and a card that drives a display is reset after one of 2 seconds.
//! So all work is a table of tiles, and each launch takes a slice of them. The first slice is small
//! by the caller's estimate; the later ones follow the time that the card really took. Between two
//! slices a job reports its progress, can be cancelled, and makes way for others.

use std::ops::Range;

use super::{Grid, Kernel, Profile, Queue, interface};
use crate::error::Result;

/// By the estimate. It can be 25 times too low before a launch takes 100 ms.
const FIRST_LAUNCH_SECONDS: f64 = 0.004;
const LAUNCH_SECONDS: f64 = 0.016;
/// A slice has at most this many times the tiles of the one before it.
const MOST_GROWTH: usize = 4;
/// However many tiles like to stay together, a slice must still be a sample of the table.
const LEAST_GROUPS: usize = 256;
/// The threads in a block of a kernel that has one for each item.
const ITEM_THREADS: usize = 256;

interface! {
    source "buckets";
    structs {
        /// For kernels with a thread for each item.
        pub struct Items { pub start: usize, pub end: usize }
        /// A fair sample of a table's tiles, with some padding. `kernels/slices.cuh` finds them.
        pub struct Tiles {
            first: usize,
            pub count: usize,
            rows: usize,
            columns: usize,
            groups: usize,
            stride: usize,
            group_bits: u32,
        }
    }
}

/// A table of tiles. A tile is the least that a launch can take, and must itself be short.
#[derive(Clone, Copy)]
pub struct Work {
    rows: usize,
    columns: usize,
    seconds_alone: f64,
    tiles_per_multiprocessor: usize,
    most_in_group: usize,
    progress: usize,
}

impl Work {
    /// `seconds_alone` estimates the time of all tiles on one multiprocessor.
    pub fn new(rows: usize, columns: usize, seconds_alone: f64) -> Self {
        Self {
            rows,
            columns,
            seconds_alone,
            tiles_per_multiprocessor: 8,
            most_in_group: 4,
            progress: 0,
        }
    }

    /// How many tiles keep a multiprocessor busy, if that is not 8, as for blocks of 256 threads.
    pub fn filling_with(self, tiles_per_multiprocessor: usize) -> Self {
        Self { tiles_per_multiprocessor, ..self }
    }

    /// For tiles that read the same data as their neighbours: an even slice keeps up to `tiles`
    /// together, for the cache's sake.
    pub fn keeping_together(self, tiles: usize) -> Self {
        Self { most_in_group: tiles, ..self }
    }

    /// Advances the job by `progress` in all. The caller says what the job is to expect.
    pub fn advancing(self, progress: usize) -> Self {
        Self { progress, ..self }
    }
}

/// The sizes of the slices, in tiles.
struct Slicer {
    left: Range<usize>,
    /// What fills the card once. Larger slices are multiples of it.
    wave: usize,
    /// A tile for each multiprocessor: a smaller slice would be no shorter.
    least: usize,
    /// Measured speed never raises a slice above this, since the next tiles may be slower.
    most: usize,
    wanted: usize,
}

impl Slicer {
    fn new(work: &Work, tiles: usize, profile: &Profile) -> Self {
        let tiles_a_second = tiles as f64 / profile.seconds(work.seconds_alone).max(1e-9);
        let most = (tiles / profile.least_launches).max(1);
        let [least, wave] =
            [1, work.tiles_per_multiprocessor].map(|each| most.min(each * profile.multiprocessors));
        let unsized_yet = Self { left: 0..tiles, wave, least, most, wanted: 0 };
        let [wanted, most] = [FIRST_LAUNCH_SECONDS, LAUNCH_SECONDS]
            .map(|seconds| unsized_yet.fitting(tiles_a_second * seconds));
        Self { wanted, most, ..unsized_yet }
    }

    /// The slice for a time in which the card takes so many `tiles`. Filling the card is worth
    /// twice that time, and no more.
    fn fitting(&self, tiles: f64) -> usize {
        let filling = ((2.0 * tiles) as usize).clamp(self.least, self.wave);
        (tiles as usize).max(filling).min(self.most)
    }

    /// A short rest goes with the slice before it, since it would leave most of the card idle.
    fn is_last(&self) -> bool {
        self.left.len() <= self.wanted + self.wanted / 2
    }

    fn next(&mut self) -> Option<Range<usize>> {
        let len = match self.wanted / self.wave {
            _ if self.is_last() => self.left.len(),
            0 => self.wanted,
            waves => waves * self.wave,
        };
        let slice = self.left.start..self.left.start + len;
        self.left.start = slice.end;
        (len > 0).then_some(slice)
    }

    /// Sizes the next slice by the time that one of so many `tiles` took.
    fn follow(&mut self, tiles: usize, seconds: f64) {
        self.wanted =
            self.fitting(tiles as f64 * LAUNCH_SECONDS / seconds).min(MOST_GROWTH * tiles);
    }
}

/// A step that reaches each of `groups` once, and spreads any run of steps evenly over them.
pub fn even_stride(groups: usize) -> usize {
    const GOLDEN_SHARE: f64 = 0.618_033_988_749_895;
    let is_coprime = |&stride: &usize| {
        let (mut a, mut b) = (stride, groups);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    // The kernels multiply it by a group's number in 64 bits.
    let ideal = (groups.min(usize::MAX / groups.max(1)) as f64 * GOLDEN_SHARE) as usize;
    (ideal.max(1)..).find(is_coprime).expect("some number is coprime")
}

impl Queue<'_> {
    /// Has `launch` take all tiles, a slice at a time, in an order that evens out their costs.
    pub fn slice_evenly(
        &self,
        work: Work,
        mut launch: impl FnMut(Tiles) -> Result<()>,
    ) -> Result<()> {
        let Work { rows, columns, .. } = work;
        let group_bits = (rows * columns / LEAST_GROUPS).clamp(1, work.most_in_group).ilog2();
        let groups = (rows * columns).div_ceil(1 << group_bits);
        let whole = Slicer::new(&work, rows * columns, self.profile());
        let (slicer, stride) = match whole.is_last() {
            true => (whole, 1),
            false => {
                (Slicer::new(&work, groups << group_bits, self.profile()), even_stride(groups))
            }
        };
        self.run_slices(slicer, work.progress, |slice| {
            let (first, count) = (slice.start, slice.len());
            launch(Tiles { first, count, rows, columns, groups, stride, group_bits })
        })
    }

    /// Has `launch` take all tiles in their order, a slice at a time.
    pub fn slice_in_order(
        &self,
        work: Work,
        launch: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let slicer = Slicer::new(&work, work.rows * work.columns, self.profile());
        self.run_slices(slicer, work.progress, launch)
    }

    /// Has `launch` take `len` items, each of which takes one multiprocessor about `seconds_each`.
    pub fn slice_items(
        &self,
        len: usize,
        seconds_each: f64,
        mut launch: impl FnMut(Items) -> Result<()>,
    ) -> Result<()> {
        let work = Work::new(len.div_ceil(ITEM_THREADS), 1, len as f64 * seconds_each);
        self.slice_in_order(work, |tiles| {
            launch(Items {
                start: tiles.start * ITEM_THREADS,
                end: len.min(tiles.end * ITEM_THREADS),
            })
        })
    }

    /// The same for a kernel with a thread for each item.
    pub fn for_each_item<P>(
        &self,
        kernel: &Kernel<P>,
        len: usize,
        seconds_each: f64,
        parameter: impl Fn(Items) -> P,
    ) -> Result<()> {
        self.slice_items(len, seconds_each, |items| {
            self.launch(
                kernel,
                Grid::covering(items.end - items.start, ITEM_THREADS),
                parameter(items),
            )
        })
    }

    /// For a kernel that keeps its own place in the work and its launches short: makes way for
    /// other jobs, launches it so many `times`, and waits.
    pub fn launch_batch<P: Copy>(
        &self,
        kernel: &Kernel<P>,
        grid: Grid,
        parameter: P,
        times: usize,
    ) -> Result<()> {
        self.make_way()?;
        (0..times).try_for_each(|_| self.launch(kernel, grid, parameter))?;
        self.time_launches()
    }

    /// Does not wait for the last slice, so work that fits one launch costs no round trip.
    fn run_slices(
        &self,
        mut slicer: Slicer,
        progress: usize,
        mut launch: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let all = slicer.left.end;
        let progress_at = |tile: usize| (progress as u128 * tile as u128 / all as u128) as usize;
        while let Some(slice) = slicer.next() {
            self.make_way()?;
            let first_launch = self.launch_count();
            launch(slice.clone())?;
            if slice.end < all {
                slicer.follow(slice.len(), self.longest_launch_from(first_launch)? / 1e3);
            }
            self.job.advance(progress_at(slice.end) - progress_at(slice.start))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: Profile = Profile { least_launches: 1, ..Profile::SMALL };

    /// Each slice and its time, for work that is estimated at `estimate` seconds on the card.
    fn simulate(
        profile: &Profile,
        tiles: usize,
        estimate: f64,
        seconds_of: impl Fn(&Range<usize>) -> f64,
    ) -> Vec<(Range<usize>, f64)> {
        let work = Work::new(tiles, 1, estimate * profile.multiprocessors as f64);
        let (mut slicer, mut slices) = (Slicer::new(&work, tiles, profile), Vec::new());
        while let Some(slice) = slicer.next() {
            slicer.follow(slice.len(), seconds_of(&slice));
            slices.push((slice.clone(), seconds_of(&slice)));
        }
        assert!(slices.iter().flat_map(|(slice, _)| slice.clone()).eq(0..tiles));
        slices
    }

    #[test]
    fn launches_stay_short_and_fill_the_card_when_the_estimate_is_far_too_low() {
        let slices = simulate(&CARD, 2_000_000, 0.5, |slice| slice.len() as f64 * 5e-6);
        assert!(slices[0].1 < 0.1 && slices.len() < 700, "{:?}", slices[0]);
        assert!(slices[1..].iter().all(|(slice, seconds)| *seconds < 0.025 && slice.len() >= 120));
    }

    #[test]
    fn a_fast_start_does_not_make_a_long_launch_of_a_slow_rest() {
        let seconds_of = |slice: &Range<usize>| {
            slice.clone().map(|tile| if tile < 500_000 { 1e-9 } else { 4e-6 }).sum()
        };
        assert!(simulate(&CARD, 1_000_000, 1.0, seconds_of).iter().all(|slice| slice.1 < 0.1));
    }

    #[test]
    fn tiles_too_slow_to_fill_the_card_with_are_taken_one_for_each_multiprocessor() {
        let slices = simulate(&CARD, 3000, 3.0, |slice| slice.len().div_ceil(30) as f64 * 0.03);
        assert!(slices.len() <= 100 && slices.iter().all(|(_, seconds)| *seconds < 0.1));
    }

    #[test]
    fn short_work_is_one_launch_unless_the_profile_asks_for_more() {
        let launches = |profile, tiles| simulate(profile, tiles, 0.001, |_| 0.001).len();
        assert_eq!([0, 1, 100_000].map(|tiles| launches(&CARD, tiles)), [0, 1, 1]);
        assert_eq!([0, 1, 2, 100_000].map(|tiles| launches(&Profile::SMALL, tiles)), [0, 1, 2, 3]);
    }

    #[test]
    fn an_even_stride_reaches_every_group_and_leaves_no_large_gap() {
        for groups in (1..300).chain([1 << 16, 30_030]) {
            let stride = even_stride(groups);
            let mut reached = Vec::from_iter((0..groups).map(|step| step * stride % groups));
            reached[..groups.min(100)].sort_unstable();
            let gaps = reached[..groups.min(100)].windows(2).map(|pair| pair[1] - pair[0]);
            assert!(gaps.max().unwrap_or(0) <= groups / 10 + 1, "{groups}");
            reached.sort_unstable();
            assert!(reached.into_iter().eq(0..groups));
        }
        assert!(even_stride(1 << 35).checked_mul(1 << 35).is_some());
    }
}
