//! Doing the runs that a folder lacks, on this machine.

use super::job::Job;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::{io, thread};

use super::error::{Done, ExperimentError, refuse};
use super::expectation::Expectation;
use super::keys::Inputs;
use super::publish::gather;
use super::store::{self, Store, run_dir};
use super::tables::Tally;
use super::{CustomPolicy, Observer, Pool, Recording, Size, Stop, Sweep, TickRow, Timing, machine};
use crate::scenario::Scenario;
use crate::simulation::Simulation;

/// A run with fewer players than this for each thread spends its time sharing out work.
const PLAYERS_A_THREAD: u64 = 100_000;

/// One of several equal parts of a sweep, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or_else(|| ExperimentError::Refused("expected I/N with I from 1 to N, such as 2/4".into()))
    }
}

/// News from a sweep under way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work was done. It comes after every tick, so a listener should be quick.
    #[non_exhaustive]
    Progress {
        /// Runs that have ended, of those that were missing.
        ended: usize,
        /// Runs that were missing.
        total: usize,
        /// An estimate of the share of the work that is done.
        share: f64,
    },
    /// A run failed, and the rest go on.
    #[non_exhaustive]
    Failed {
        /// Its point and seed.
        run: &'a str,
        /// Why.
        reason: &'a str,
    },
    /// Anything else that the user should know.
    Notice(&'a str),
}

type MakeObservers = dyn Fn(&Scenario, u64) -> Vec<Box<dyn Observer>> + Sync;

/// How to run sweeps. None of it changes their results.
#[non_exhaustive]
pub struct Runner<'a> {
    /// Threads in all. Small runs go side by side, and big ones share them.
    pub threads: usize,
    /// The memory that runs may use at once, by their estimates. By default, nine tenths of what is free.
    pub memory_bytes: u64,
    /// Do only this part.
    pub shard: Option<Shard>,
    /// The `hexpeer` program. Slurm's tasks run it, and so does each run whose cost is to be checked.
    pub program: Option<PathBuf>,
    /// Makes a run's observers from its scenario and its replication, counted from 0.
    pub observers: Box<MakeObservers>,
    /// Hears of progress and failures, from any thread.
    pub listener: Box<dyn Fn(Event<'_>) + Sync + 'a>,
    /// Ends the work early. Finished runs are kept, and no table is written.
    pub stop: Stop,
}

impl Default for Runner<'_> {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().map_or(1, usize::from),
            memory_bytes: machine::available_memory_bytes().map_or(u64::MAX, |free| free / 10 * 9),
            shard: None,
            program: None,
            observers: Box::new(|_, _| Vec::new()),
            listener: Box::new(|_| {}),
            stop: Stop::default(),
        }
    }
}

/// What the threads of a sweep share.
struct Shift<'a> {
    sweep: &'a Sweep,
    store: &'a Store,
    total: usize,
    total_work: f64,
    ended: AtomicUsize,
    work: AtomicU64,
    stopped: AtomicBool,
}

impl Runner<'_> {
    /// Does the runs that `folder` lacks, and writes its tables. A run that fails is flagged, and the rest go on.
    pub fn run(&self, sweep: &Sweep, folder: &Path) -> Done<Tally> {
        let jobs = self.affordable_jobs(sweep, folder)?;
        let (store, tried) = (Store::begin(folder, sweep.manifest())?, jobs.len());
        self.fill(&store, sweep, jobs)?;
        Ok(Tally { tried, ..gather(folder, sweep.manifest())? })
    }

    /// The runs that `folder` lacks, unless one of them needs too much memory.
    pub(super) fn affordable_jobs(&self, sweep: &Sweep, folder: &Path) -> Done<Vec<Job>> {
        let jobs = self.jobs(sweep, folder);
        if let Some(job) = jobs.iter().find(|job| job.size(sweep).memory_bytes > self.memory_bytes) {
            let fits = job.scenario(sweep)?.fits_in(self.memory_bytes);
            fits.or_else(|invalid| refuse(format!("{invalid} (at {})", job.describe(sweep))))?;
        }
        Ok(jobs)
    }

    /// Does these runs, and changes no table.
    pub(super) fn fill(&self, store: &Store, sweep: &Sweep, mut jobs: Vec<Job>) -> Done {
        let shift = Shift {
            sweep,
            store,
            total: jobs.len(),
            total_work: jobs.iter().map(|job| job.size(sweep).work() as f64).sum(),
            ended: 0.into(),
            work: 0.into(),
            stopped: false.into(),
        };
        // Narrow runs go first, so that a mistake shows early. Within a width the longest do, so that lanes end together.
        let width =
            |job: &Job| if measures_cost(sweep) { self.threads.max(1) } else { self.width(job.size(sweep)) };
        jobs.sort_by_key(width);
        for group in jobs.chunk_by(|a, b| width(a) == width(b)) {
            let lanes = (self.threads / width(&group[0])).clamp(1, group.len());
            let next = AtomicUsize::new(0);
            thread::scope(|scope| {
                let lane = || self.work_lane(&shift, group, &next, (self.threads / lanes).max(1));
                let lanes: Vec<_> = (0..lanes).map(|_| scope.spawn(lane)).collect();
                lanes
                    .into_iter()
                    .try_for_each(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })?;
        }
        Ok(())
    }

    /// The point and replication of each run that [`run`](Self::run) would do.
    pub fn missing(&self, sweep: &Sweep, folder: &Path) -> Vec<(usize, usize)> {
        self.jobs(sweep, folder).into_iter().map(|job| (job.point, job.replication)).collect()
    }

    /// This shard's missing runs, longest first.
    pub(super) fn jobs(&self, sweep: &Sweep, folder: &Path) -> Vec<Job> {
        let points = sweep.manifest().points.iter().enumerate();
        let every = points.flat_map(|(point, planned)| {
            (0..planned.runs.len()).map(move |replication| Job { point, replication })
        });
        let mut keys = BTreeSet::new();
        let mut jobs: Vec<_> = every.filter(|job| keys.insert(job.key(sweep))).collect();
        jobs.sort_by_key(|job| Reverse(job.size(sweep).work()));
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        let needs_memory = measures_cost(sweep) && self.program.is_some();
        let is_stored = |job: &Job| {
            let was_alone = || {
                Timing::load(&run_dir(folder, job.key(sweep))).is_ok_and(|it| it.peak_memory_bytes.is_some())
            };
            sweep.policy(job.point).is_none()
                && store::summary(folder, job.key(sweep)).is_some()
                && (!needs_memory || was_alone())
        };
        jobs.into_iter().skip(index - 1).step_by(count).filter(|job| !is_stored(job)).collect()
    }

    /// The threads that a run takes up, for its size or to keep its neighbours within the memory budget.
    fn width(&self, size: Size) -> usize {
        let threads = self.threads.max(1) as u64;
        let for_memory = size.memory_bytes.div_ceil((self.memory_bytes / threads).max(1));
        for_memory.max(size.players.div_ceil(PLAYERS_A_THREAD)).min(threads).next_power_of_two().min(threads)
            as usize
    }

    fn work_lane(&self, shift: &Shift<'_>, jobs: &[Job], next: &AtomicUsize, threads: usize) -> Done {
        let (pool, sweep) = (Pool::new(threads)?, shift.sweep);
        while let Some(&job) = jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !shift.stopped.load(Relaxed)) {
            self.stop.check()?;
            let counted = AtomicU64::new(0);
            let outcome = match &self.program {
                Some(program) if measures_cost(sweep) && sweep.policy(job.point).is_none() => {
                    super::queue::run_alone(program, shift.store, sweep, job, (threads, self.memory_bytes))
                }
                _ => pool.run(job.scenario(sweep).as_ref().map_or(0, Pool::weight), || {
                    self.work_job(shift, job, &counted)
                }),
            };
            if let Err(error) = outcome {
                // Whatever ended a run after a stop, it is no fault of the run.
                self.stop.check()?;
                let reason = error.to_string();
                (self.listener)(Event::Failed { run: &job.describe(sweep), reason: &reason });
                // When results cannot be written, the other runs would only waste their time.
                let flagged = if matches!(error, ExperimentError::Io { .. }) {
                    Err(error)
                } else {
                    // An earlier run of a user's policy, whose code may have changed, must not stand in for this one.
                    sweep.policy(job.point).iter().try_for_each(|_| shift.store.forget(job.key(sweep)))?;
                    shift.store.flag(job.key(sweep), &job.scenario(sweep)?.without_folders(&reason))
                };
                flagged.inspect_err(|_| shift.stopped.store(true, Relaxed))?;
            }
            shift.ended.fetch_add(1, Relaxed);
            self.advance(shift, job.size(sweep).work().saturating_sub(counted.into_inner()));
        }
        Ok(())
    }

    fn work_job(&self, shift: &Shift<'_>, job: Job, counted: &AtomicU64) -> Done {
        let (sweep, scenario) = (shift.sweep, job.scenario(shift.sweep)?);
        let tick_work = job.size(sweep).tick_work();
        let ticker = Ticker(|| {
            counted.fetch_add(tick_work, Relaxed);
            self.advance(shift, tick_work);
        });
        let policy = sweep.policy(job.point);
        shift.store.put(job.key(sweep), policy.is_some(), |folder| {
            self.simulate((&scenario, &sweep.inputs), job.replication, policy, folder, |recording| {
                recording.observe(Box::new(ticker));
            })?;
            sweep.inputs.ensure_unchanged(&scenario)
        })
    }

    fn advance(&self, shift: &Shift<'_>, work: u64) {
        let share = (shift.work.fetch_add(work, Relaxed) + work) as f64 / shift.total_work;
        (self.listener)(Event::Progress { ended: shift.ended.load(Relaxed), total: shift.total, share });
    }

    /// One run into a folder. A panic, as from a user's policy, fails that run alone.
    pub(super) fn simulate<'s>(
        &self,
        (scenario, inputs): (&'s Scenario, &Inputs),
        replication: usize,
        policy: Option<&CustomPolicy>,
        folder: &Path,
        prepare: impl FnOnce(&mut Recording<'s>),
    ) -> Done {
        let run = || {
            let balancer = policy.map(|policy| policy.start(scenario)).transpose()?;
            let mut recording = Recording::new(scenario, balancer)?;
            (self.observers)(scenario, replication as u64)
                .into_iter()
                .for_each(|observer| recording.observe(observer));
            recording.stop_on(&self.stop);
            prepare(&mut recording);
            recording.write(folder, folder, inputs, || {}).map(drop)
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(ExperimentError::Failed(format!("the run panicked: {}", text.unwrap_or("no message"))))
        })
    }
}

/// Time and memory mean something only for a run that has the machine, and a process, to itself.
fn measures_cost(sweep: &Sweep) -> bool {
    sweep.manifest().expect.iter().any(|expectation| matches!(expectation, Expectation::Cost(_)))
}

struct Ticker<F>(F);

impl<F: Fn()> Observer for Ticker<F> {
    fn tick(&mut self, _: &Simulation, _: &TickRow) -> io::Result<()> {
        (self.0)();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_side_by_side_stay_within_the_memory_budget() {
        for threads in [1, 2, 6, 64] {
            let runner = Runner { threads, memory_bytes: 1000, ..Runner::default() };
            for memory_bytes in 1..=1000 {
                let lanes = threads / runner.width(Size { packets: 0, players: 10, ticks: 1, memory_bytes });
                assert!(lanes >= 1 && lanes as u64 * memory_bytes <= 1000);
            }
            assert_eq!(runner.width(Size { packets: 0, players: 1000, ticks: 1, memory_bytes: 1 }), 1);
            assert_eq!(
                runner.width(Size { packets: 0, players: 10_000_000, ticks: 1, memory_bytes: 1 }),
                threads
            );
        }
    }
}
