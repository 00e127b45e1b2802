//! Sharing the time between a log's new lines and its dashboard, which each of them starts anew.

use std::time::{Duration, Instant};

const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// New lines wait for the dashboard only if others came just before them. Each time that was not
/// enough for it to finish, they wait twice as long.
#[derive(Default)]
pub struct Pace {
    /// When lines were last taken on, and how long the next wait from then.
    latest: Option<(Instant, Duration)>,
}

impl Pace {
    /// Whether to take on the new lines that are there `now`.
    pub fn admits(&mut self, now: Instant, is_dashboard_busy: bool) -> bool {
        let wait = match self.latest.filter(|_| is_dashboard_busy) {
            Some((then, wait)) if now < then + wait => return false,
            Some((_, wait)) => LONGEST_WAIT.min(2 * wait),
            None => SHORTEST_WAIT,
        };
        self.latest = Some((now, wait));
        true
    }
}

#[test]
fn a_slow_dashboard_gets_more_time_and_lines_never_wait_for_long() {
    let (start, mut pace) = (Instant::now(), Pace::default());
    let mut admits = |ms: u64, is_busy| pace.admits(start + Duration::from_millis(ms), is_busy);
    let taken = Vec::from_iter((0..12_000).step_by(50).filter(|&ms| admits(ms, true)));
    assert_eq!(taken, [0, 250, 750, 1750, 3750, 7750, 11_750]);
    assert!(admits(12_000, false) && !admits(12_200, true) && admits(12_250, true));
}
