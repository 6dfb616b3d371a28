//! Waiting for arrays to end, and then for their results to show.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::array::Array;
use super::client::{self, Sighting};
use crate::experiment::Sweep;
use crate::experiment::error::{Done, ExperimentError};
use crate::experiment::job::Job;
use crate::experiment::runner::{Event, Runner};
use crate::experiment::store::{self, run_dir};

const POLL: Duration = Duration::from_secs(1);
/// squeue loads the controller, so it is asked ever less often, down to once in this time.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A controller that restarts is silent for a while.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// The runs that have neither a result nor a failure yet.
pub(super) struct Wait<'a> {
    runner: &'a Runner<'a>,
    sweep: &'a Sweep,
    folder: &'a Path,
    jobs: &'a [Job],
    open: Vec<Job>,
}

impl<'a> Wait<'a> {
    pub fn new(runner: &'a Runner<'a>, sweep: &'a Sweep, folder: &'a Path, jobs: &'a [Job]) -> Self {
        Self { runner, sweep, folder, jobs, open: jobs.to_vec() }
    }

    /// Returns Slurm's last word on the array.
    pub fn until_ended(&mut self, array: &Array) -> Done<Sighting> {
        let (mut pause, mut answered) = (POLL, Instant::now());
        loop {
            match client::look(&array.record.address, "") {
                Ok(sighting) if !sighting.is_live() => return Ok(sighting),
                Ok(_) => answered = Instant::now(),
                Err(_) if self.open.is_empty() => return Ok(Sighting::default()),
                Err(_) if answered.elapsed() < LONGEST_SILENCE => {}
                Err(error) => {
                    let advice = "If it goes on, the same command will wait for it again.";
                    return Err(ExperimentError::Failed(format!("{error}. {advice}")));
                }
            }
            let (asked, was_open) = (Instant::now(), !self.open.is_empty());
            pause = loop {
                thread::sleep(POLL);
                self.refresh();
                if was_open && self.open.is_empty() {
                    break POLL;
                } else if asked.elapsed() >= pause {
                    break LONGEST_PAUSE.min(2 * pause);
                }
            };
        }
    }

    /// A shared file system may show here late what a node has written.
    pub fn until_shown(&mut self, latency: Duration) {
        let start = Instant::now();
        self.refresh();
        if !self.open.is_empty() && !latency.is_zero() {
            let (runs, seconds) = (self.open.len(), latency.as_secs());
            let notice = format!(
                "The array has ended. Waiting up to {seconds} s for the file system to show {runs} more runs."
            );
            (self.runner.listener)(Event::Notice(&notice));
        }
        while !self.open.is_empty() && start.elapsed() < latency {
            thread::sleep(POLL);
            self.refresh();
        }
    }

    fn refresh(&mut self) {
        let Self { sweep, folder, .. } = *self;
        // Opening a folder makes NFS check what it remembers of it, names that were absent included.
        run_dir(folder, "key").parent().map(fs::read_dir);
        self.open.retain(|job| {
            store::summary(folder, job.key(sweep)).is_none()
                && store::failure(folder, job.key(sweep)).is_none()
        });
        let work = |jobs: &[Job]| jobs.iter().map(|job| job.size(sweep).work() as f64).sum::<f64>();
        let (total, share) = (self.jobs.len(), 1.0 - work(&self.open) / work(self.jobs).max(1.0));
        (self.runner.listener)(Event::Progress { ended: total - self.open.len(), total, share });
    }
}
