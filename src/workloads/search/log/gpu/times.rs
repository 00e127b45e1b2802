//! Reading the time of every line on the card. `kernels/log_times.cu` gives the steps.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::super::super::sets::Bits;
#[cfg(test)]
use super::super::time;
use super::super::time::form::{Form, Minute, Stamp};
use super::super::time::{NO_TIME, Time};
use super::Card;
use super::cover::Run;
use super::dictionary::{Dictionary, Entries};
use super::tiling::{Phrase, Phrases, Tiling};
use super::words::Words;
use crate::error::Result;
use crate::gpu::{Buffer, Items, Ptr, Resident, interface};
use crate::job::Stage;

const SECONDS_PER_BYTE: f64 = 1e-10;
/// What one multiprocessor takes for a line of a column.
pub const SECONDS_PER_LINE: f64 = 2e-9;

interface! {
    source "log_times";
    consts {
        UTC_OFFSET: i32 = 1024;
        NO_STAMPS: u32 = 0;
        SPELLED: u32 = 1;
        EPOCH: u32 = 2;
        CLOCK_ALONE: u32 = 3;
        TIME_FLIP: u64 = 1 << 63;
        CARRY_GROUP: usize = 512;
    }
    mirrors {
        SECOND = time::SECOND;
        FIRST_YEAR = time::YEARS.start;
        END_YEAR = time::YEARS.end;
        FIRST_EPOCH_SECOND = time::form::EPOCH_SECONDS.start;
        END_EPOCH_SECOND = time::form::EPOCH_SECONDS.end;
    }
    structs {
        #[derive(Default, Pod, Zeroable)]
        struct ClockPlan { form: u32, spelling: Phrase, key: Phrase, has_comma_fractions: u32 }
        struct ReadStamps {
            tiling: Tiling,
            minutes: Dictionary,
            words: Words,
            plans: Ptr<ClockPlan>,
            phrases: Ptr<u8>,
            stamps: Ptr<u64>,
        }
        struct AddMinutes { lines: Items, starts: Ptr<u64>, times: Ptr<u64>, has_gaps: Ptr<u32> }
        struct CarryTimes { lines: Items, heads: Ptr<u32>, heads_above: Ptr<u32>, times: Ptr<u64> }
    }
    kernels {
        READ_STAMPS = read_stamps(ReadStamps);
        ADD_MINUTES = add_minutes(AddMinutes);
        CARRY_TIMES = carry_times(CarryTimes);
    }
}

/// As the card keeps it.
pub fn flipped(time: Time) -> u64 {
    time as u64 ^ TIME_FLIP
}

pub fn unflipped(time: u64) -> Time {
    (time ^ TIME_FLIP) as Time
}

pub struct CardTimes {
    pub(super) times: Buffer<u64>,
    /// The lines that start a record, unless all do.
    heads: Option<Bits>,
}

impl Resident for CardTimes {
    fn bytes(&self) -> usize {
        self.times.bytes()
    }
}

/// `None` for a format of the user's own.
fn plan_of(run: &Run, phrases: &mut Phrases) -> Option<ClockPlan> {
    let Some(clock) = run.layout.clock() else {
        return Some(ClockPlan { form: NO_STAMPS, ..ClockPlan::default() });
    };
    let (form, spelling) = match clock.form {
        Form::Known(spelling) => (SPELLED, spelling),
        Form::Epoch => (EPOCH, ""),
        Form::ClockAlone => (CLOCK_ALONE, "%T"),
        Form::Typed(_) => return None,
    };
    let (spelling, key) = (phrases.add(spelling), phrases.add(clock.key.unwrap_or_default()));
    Some(ClockPlan { form, spelling, key, has_comma_fractions: clock.has_comma_fractions.into() })
}

/// The index of its run, and the minute that `read_stamps` has packed into `bytes`.
fn unpack_minute(bytes: &[u8]) -> (usize, Minute) {
    let (run, [year, offset], [month, day, hour, minute]) = (
        bytemuck::pod_read_unaligned::<u32>(&bytes[..4]),
        bytemuck::pod_read_unaligned::<[i16; 2]>(&bytes[4..8]),
        bytemuck::pod_read_unaligned::<[i8; 4]>(&bytes[8..]),
    );
    let offset = (offset > 0).then(|| 60 * (i32::from(offset) - UTC_OFFSET));
    (run as usize, Minute { year: (year > 0).then_some(year), month, day, hour, minute, offset })
}

impl Card<'_> {
    /// Afterwards each covered page knows the time of its last line.
    pub fn times(&self) -> Result<Option<Arc<CardTimes>>> {
        let mut phrases = Phrases::default();
        let plans = self.cover.runs.iter().map(|run| plan_of(run, &mut phrases));
        match plans.collect::<Option<Vec<_>>>() {
            Some(plans) => self.kept(None, || self.read_times(&plans, &phrases)),
            None => self.decline("a time format of your own"),
        }
    }

    fn read_times(&self, plans: &[ClockPlan], phrases: &Phrases) -> Result<Option<CardTimes>> {
        let queue = self.queue;
        let _phase = queue.job.phase(Stage::Compute, "times");
        let (plans, phrases) = (queue.upload(plans)?, queue.upload(&phrases.0)?);
        let times = queue.zeros(self.lines())?;
        let (minutes, pass) =
            self.number_values(&READ_STAMPS, SECONDS_PER_BYTE, |tiling, minutes| {
                let (words, plans, phrases) = (self.words(), plans.ptr(), phrases.ptr());
                ReadStamps { tiling, minutes, words, plans, phrases, stamps: times.ptr() }
            })?;
        let Some(left) = pass.lines_left()? else { return Ok(None) };
        let has_gaps = self.add_minutes(&minutes, &times)?;
        let of_left = self.log.read_lines(&left, |page, _, text| {
            let clock = self.log.pages[page].layout.clock();
            flipped(clock.and_then(|clock| clock.timer(false).time_of(text)).unwrap_or(NO_TIME))
        })?;
        self.patch(&times, &left, &of_left)?;
        let heads = has_gaps.then(|| self.carry_times(&times)).transpose()?;
        self.tell_last_times(&times)?;
        Ok(Some(CardTimes { times, heads }))
    }

    /// Returns whether some line has no time after that.
    fn add_minutes(&self, minutes: &Entries, times: &Buffer<u64>) -> Result<bool> {
        let start_of = |index: usize| {
            let (run, minute) = unpack_minute(minutes.get(index).1);
            self.cover.runs[run].layout.clock()?.timer(false).resolve(Stamp::In(minute, 0))
        };
        let starts = [None].into_iter().chain((0..minutes.len()).map(start_of));
        let starts = Vec::from_iter(starts.map(|start| flipped(start.unwrap_or(NO_TIME))));
        let (starts, has_gaps) = (self.queue.upload(&starts)?, self.queue.zeros(1)?);
        self.queue.for_each_item(&ADD_MINUTES, times.len(), SECONDS_PER_LINE, |lines| {
            AddMinutes { lines, starts: starts.ptr(), times: times.ptr(), has_gaps: has_gaps.ptr() }
        })?;
        Ok(self.queue.download_item(&has_gaps, 0)? != 0)
    }

    /// Gives each line the time of its record's head, and returns the heads.
    fn carry_times(&self, times: &Buffer<u64>) -> Result<Bits> {
        let (queue, mut heads) = (self.queue, self.lines_within(times, NO_TIME + 1..=Time::MAX)?);
        // It is in no run if it has been replaced.
        heads.set(0);
        for run in &self.cover.runs {
            match run.layout.clock() {
                None => heads.fill(run.lines.clone(), true),
                Some(_) if run.starts_file => heads.set(run.lines.start),
                Some(_) => {}
            }
        }
        let (mut last_head, mut above) = (0, Vec::new());
        for (first, &word) in (0..).step_by(64).zip(heads.words()) {
            above.extend((first % CARRY_GROUP as u32 == 0).then_some(last_head));
            last_head = word.checked_ilog2().map_or(last_head, |last| first + last);
        }
        let (bits, above) = (queue.upload(heads.words())?, queue.upload(&above)?);
        queue.for_each_item(&CARRY_TIMES, times.len(), SECONDS_PER_LINE, |lines| CarryTimes {
            lines,
            heads: bits.ptr().cast(),
            heads_above: above.ptr(),
            times: times.ptr(),
        })?;
        Ok(heads)
    }

    fn tell_last_times(&self, times: &Buffer<u64>) -> Result<()> {
        let (queue, pages) = (self.queue, &self.log.pages[..self.pages()]);
        let lines = Vec::from_iter(pages.iter().map(|page| page.lines.end as u32 - 1));
        for (page, time) in pages.iter().zip(queue.gather(times, &queue.upload(&lines)?)?) {
            _ = page.last_time.set(unflipped(time));
        }
        Ok(())
    }

    /// Gives the covered pages their times.
    pub fn fetch_times(&self) -> Result<Option<()>> {
        let Some(kept) = self.times()? else { return Ok(None) };
        self.fetch_by_page(&kept.times, |page, times| {
            let is_head = |&line: &u64| kept.heads.as_ref().is_none_or(|heads| heads.get(line));
            let heads = Bits::of(&Vec::from_iter(page.lines.clone()), is_head);
            page.set_times(times.iter().copied().map(unflipped).collect(), heads);
        })
        .map(Some)
    }
}
