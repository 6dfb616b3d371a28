//! Doing a sweep's missing runs as a Slurm job array. Slurm does the scheduling. See docs/sweeps.md.

mod array;
mod client;
mod wait;

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Sweep;
use super::error::{Done, ExperimentError, refuse};
use super::job::Job;
use super::publish::gather;
use super::queue::write_queue;
use super::runner::{Event, Runner};
use super::store::{self, Store};
use super::tables::Tally;
use array::{Array, Record};
use client::{Address, Sighting};
use wait::Wait;

/// How to submit a sweep to Slurm. The nodes must see the result folder, the input files and the program at the
/// same paths as this machine does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slurm {
    /// Passed to `sbatch` as they are, one word each.
    pub options: Vec<String>,
    /// The most tasks in the array. With more runs than this, or than the cluster allows, each task does several.
    pub most_tasks: usize,
    /// The most tasks that run at once; `None` leaves that to the cluster.
    pub most_at_once: Option<usize>,
    /// How long the shared file system may take to show one machine what another wrote.
    pub latency: Duration,
}

impl Default for Slurm {
    fn default() -> Self {
        // By default NFS remembers a folder for up to a minute.
        Self { options: Vec::new(), most_tasks: 1000, most_at_once: None, latency: Duration::from_secs(90) }
    }
}

impl Slurm {
    /// Submits the runs that `folder` lacks and that no live array has, waits for them all, and writes its tables.
    pub fn run(&self, runner: &Runner<'_>, sweep: &Sweep, folder: &Path) -> Done<Tally> {
        let is_ours = |word: &&String| ["--array", "-a", "--wrap"].iter().any(|ours| word.starts_with(ours));
        if let Some(option) = self.options.iter().find(is_ours) {
            return refuse(format!(
                "sbatch's {option} cannot be passed on: hexpeer makes the array itself; see --slurm-tasks and --slurm-at-once"
            ));
        }
        let results = std::path::absolute(folder).map_err(ExperimentError::io(folder))?;
        let missing = runner.jobs(sweep, folder);
        if missing.iter().any(|job| sweep.policy(job.point).is_some()) {
            return refuse("a custom policy cannot run under Slurm");
        }
        let mut arrays = live_arrays(&results, sweep, &missing)?;
        // An array may have finished runs, and ended, meanwhile.
        let jobs = runner.jobs(sweep, folder);
        let is_new = |job: &Job| !arrays.iter().any(|array| array.record.keys.contains(job.key(sweep)));
        let new: Vec<_> = jobs.iter().copied().filter(is_new).collect();
        let address = Address::asked_for(&self.options);
        let limit = if new.is_empty() { 0 } else { client::array_limit(&address)? };
        let store = Store::begin(folder, sweep.manifest())?;
        let tell = |news: String, array: &Array| {
            let cancel = array.record.address.cancel_command();
            (runner.listener)(Event::Notice(&format!(
                "{news} If you stop waiting it goes on; `{cancel}` ends it."
            )));
        };
        for array in &arrays {
            tell(format!("Slurm {} is still at work on this sweep.", array.record.address.name()), array);
        }
        if !new.is_empty() {
            new.iter().try_for_each(|job| store.forget(job.key(sweep)))?;
            let tasks = new.len().min(self.most_tasks).min(limit).max(1);
            let keys = new.iter().map(|job| job.key(sweep).to_owned()).collect();
            let array = self.submit(runner, sweep, &results, &new, Record { address, tasks, keys })?;
            let (runs, job) = (new.len(), array.record.address.name());
            tell(format!("Submitted {runs} runs as Slurm {job}, an array of {tasks} tasks."), &array);
            arrays.push(array);
        }

        let mut wait = Wait::new(runner, sweep, folder, &jobs);
        let ends = arrays.iter().map(|array| wait.until_ended(array)).collect::<Done<Vec<_>>>()?;
        wait.until_shown(self.latency);
        let is_missing = |key: &str| store::summary(folder, key).is_none();
        for job in jobs.iter().filter(|job| is_missing(job.key(sweep))) {
            let key = job.key(sweep);
            let own = arrays.iter().zip(&ends).find(|(array, _)| array.record.keys.contains(key));
            let reason = store::failure(folder, key).or(own.map(|(array, end)| silence(array, end)));
            let reason = reason.unwrap_or_default();
            (runner.listener)(Event::Failed { run: &job.describe(sweep), reason: &reason });
            store.flag(key, &reason)?;
        }
        // Logs are kept for as long as one of their runs lacks a result.
        let is_done = |array: &Array| !array.record.keys.iter().any(|key| is_missing(key));
        Array::all_in(&results).into_iter().filter(is_done).for_each(Array::remove);
        Ok(Tally { tried: jobs.len(), ..gather(folder, sweep.manifest())? })
    }

    fn submit(
        &self,
        runner: &Runner<'_>,
        sweep: &Sweep,
        results: &Path,
        jobs: &[Job],
        record: Record,
    ) -> Done<Array> {
        let program =
            runner.program.as_ref().map_or_else(|| refuse("Slurm needs the hexpeer program's path"), Ok)?;
        // The record comes first, so that the array can be found again wherever this process is killed.
        let mut array = Array::create(results, record)?;
        let submitted = write_queue(&array.folder, sweep, jobs)
            .and_then(|()| array.write_script(self.latency.as_secs()))
            .and_then(|script| {
                client::output(self.sbatch(&array).args([&script, program, results, &array.folder]))
            });
        let said = match submitted {
            Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
            Err(error) => {
                array.remove();
                return Err(error);
            }
        };
        let asked = &array.record.address;
        // sbatch's status does not settle it: under --wait it is the job's own, and after a timeout the job may exist.
        array.record.address = match Address::announced(&said) {
            Some(Address { id, clusters }) => Address { id, clusters: clusters.or(asked.clusters.clone()) },
            None => match client::look(asked, &array.mark())?.address {
                Some(address) => address,
                None => {
                    array.remove();
                    return Err(ExperimentError::Failed(
                        "sbatch submitted no job; its own message says why".into(),
                    ));
                }
            },
        };
        array.save()?;
        Ok(array)
    }

    fn sbatch(&self, array: &Array) -> Command {
        let mut sbatch = Command::new("sbatch");
        // The user's options come later, and so prevail. Its variables would not.
        let defaults = [
            ("SBATCH_JOB_NAME", "job-name", Some(array.mark())),
            ("SBATCH_OUTPUT", "output", array.log_pattern()),
        ];
        for (variable, option, value) in defaults {
            sbatch.args(
                value.filter(|_| env::var_os(variable).is_none()).map(|value| format!("--{option}={value}")),
            );
        }
        let throttle = self.most_at_once.map(|tasks| format!("%{tasks}")).unwrap_or_default();
        let range = format!("--array=0-{}{throttle}", array.record.tasks - 1);
        sbatch.args(&self.options).args(["--parsable", &range]).stderr(Stdio::inherit());
        sbatch
    }
}

/// The arrays of earlier commands that have one of these runs, and have not ended.
fn live_arrays(results: &Path, sweep: &Sweep, jobs: &[Job]) -> Done<Vec<Array>> {
    let mut live = Vec::new();
    for mut array in Array::all_in(results) {
        if jobs.iter().any(|job| array.record.keys.contains(job.key(sweep))) {
            // Its number may be another job's by now, so the mark must match too.
            let sighting = client::look(&array.record.address, &array.mark())?;
            if let (true, Some(address)) = (sighting.is_live(), sighting.address) {
                array.record.address = address;
                live.push(array);
            }
        }
    }
    Ok(live)
}

/// Why a run has neither a result nor a failure of its own.
fn silence(array: &Array, end: &Sighting) -> String {
    let states: Vec<_> =
        end.states.iter().map(String::as_str).filter(|&state| state != "COMPLETED").collect();
    let states = if states.is_empty() { String::new() } else { format!(" ({})", states.join(", ")) };
    let (id, place) = (array.record.address.id.unwrap_or_default(), array.place());
    format!(
        "Slurm job {id} ended without its result{states}; unless you sent them elsewhere, its logs are in {place}"
    )
}
