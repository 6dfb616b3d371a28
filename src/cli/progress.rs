//! Progress on standard error: a bar on a terminal, and an occasional line in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: f64 = 10_000.0;
const LOG_PERIOD: Duration = Duration::from_secs(15);
/// Less work or time than this says little of the rest.
const LEAST_SHARE: f64 = 0.01;
const LEAST_TIME: Duration = Duration::from_secs(1);

pub struct Meter {
    bar: ProgressBar,
    /// When it was last drawn, and the pace.
    state: Mutex<(Instant, Pace)>,
}

/// It is measured from the first news of work, so that setting up does not count.
#[derive(Default)]
struct Pace {
    /// That moment, and the share that was then done.
    start: Option<(Instant, f64)>,
    share: f64,
}

impl Pace {
    /// Takes in the share that is done now, and gives the time left.
    fn update(&mut self, now: Instant, share: f64) -> Option<Duration> {
        // A search does one sweep after another. Threads that report out of order fall back by far less.
        if share < std::mem::replace(&mut self.share, share) / 2.0 {
            self.start = None;
        }
        let (began, before) = *self.start.get_or_insert((now, share));
        let (taken, gained) = (now - began, share - before);
        let left_s = taken.as_secs_f64() * (1.0 - share) / gained;
        Duration::try_from_secs_f64(left_s).ok().filter(|_| gained >= LEAST_SHARE && taken >= LEAST_TIME)
    }
}

impl Meter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {wide_msg}");
        let bar = ProgressBar::new(STEPS as u64).with_finish(ProgressFinish::AndClear);
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, state: Mutex::new((Instant::now(), Pace::default())) }
    }

    /// Shows the share of the work that is done, and the time left at the pace so far.
    pub fn show(&self, share: f64, doing: impl FnOnce() -> String) {
        let period = if self.bar.is_hidden() { LOG_PERIOD } else { Duration::from_millis(100) };
        let Ok(mut state) = self.state.try_lock() else { return };
        let ((drawn, pace), now) = (&mut *state, Instant::now());
        let left = pace.update(now, share);
        if now - *drawn < period {
            return;
        }
        *drawn = now;
        let left = left.map(|left| format!(", about {} left", HumanDuration(left))).unwrap_or_default();
        if self.bar.is_hidden() {
            tell!("{:3.0}%  {}{left}", share * 100.0, doing());
        } else {
            self.bar.set_message(doing() + &left);
            self.bar.set_position((share * STEPS) as u64);
        }
    }

    /// Prints a line above the bar.
    pub fn tell(&self, line: &str) {
        self.bar.suspend(|| tell!("{line}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_goes_by_the_work_seen_in_this_sweep() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let mut left_s = |time_s, share| {
            pace.update(start + Duration::from_secs(time_s), share).map(|it| it.as_secs_f64().round())
        };
        assert_eq!(left_s(100, 0.0), None);
        assert_eq!(left_s(102, 0.0001), None);
        assert_eq!(left_s(110, 0.25), Some(30.0));
        assert_eq!(left_s(140, 1.0), Some(0.0));
        assert_eq!(left_s(141, 0.1), None);
        assert_eq!(left_s(145, 0.5), Some(5.0));
    }
}
