//! Runs handed to other processes, as a folder of numbered files.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::error::{Done, ExperimentError, refuse};
use super::files::read_json;
use super::keys::Inputs;
use super::provenance::relative_to;
use super::runner::{Event, Job, Runner};
use super::store::{self, Store};
use super::writing::partial_folder;
use super::{Pool, Sweep};
use crate::scenario::Scenario;

#[derive(Serialize, Deserialize)]
struct Ticket {
    key: String,
    replication: usize,
    scenario: String,
}

pub(super) fn write_queue(queue: &Path, sweep: &Sweep, jobs: &[Job]) -> Done {
    jobs.iter().enumerate().try_for_each(|(number, job)| {
        let scenario = job.scenario(sweep)?.with_paths(|path| relative_to(queue, path)).to_ron()?;
        let ticket = Ticket { key: job.key(sweep).into(), replication: job.replication, scenario };
        let path = queue.join(format!("{number}.json"));
        let text = serde_json::to_string(&ticket).map_err(ExperimentError::io(&path))?;
        fs::write(&path, text).map_err(ExperimentError::io(&path))
    })
}

/// Does one run in a process of its own, and waits for it.
pub(super) fn run_alone(
    program: &Path,
    store: &Store,
    sweep: &Sweep,
    job: Job,
    (threads, memory_bytes): (usize, u64),
) -> Done {
    // What is stored was not measured alone.
    store.forget(job.key(sweep))?;
    let queue = partial_folder(&store.folder).map_err(ExperimentError::io(&store.folder))?;
    write_queue(queue.path(), sweep, &[job])?;
    let mut command = Command::new(program);
    command
        .args(["work", "--threads", &threads.to_string(), "--memory", &memory_bytes.to_string(), "--"])
        .arg(&store.folder)
        .arg(queue.path());
    let ended = command.stdin(Stdio::null()).output().map_err(ExperimentError::io(program))?;
    if store::summary(&store.folder, job.key(sweep)).is_some() {
        return Ok(());
    }
    let silent = || {
        format!("its process ended with {}: {}", ended.status, String::from_utf8_lossy(&ended.stderr).trim())
    };
    Err(ExperimentError::Failed(store::failure(&store.folder, job.key(sweep)).unwrap_or_else(silent)))
}

impl Runner<'_> {
    /// What `hexpeer work` does: runs `task`, `task + tasks` and so on of a queue. Tells whether all finished.
    #[doc(hidden)]
    pub fn work(&self, folder: &Path, queue: &Path, task: usize, tasks: usize) -> Done<bool> {
        let file = |number| queue.join(format!("{number}.json"));
        let later = (task..).step_by(tasks.max(1)).skip(1).map(file).take_while(|file| file.exists());
        let files: Vec<_> = [file(task)].into_iter().chain(later).collect();
        let (store, pool, mut inputs) = (Store::open(folder)?, Pool::new(self.threads)?, Inputs::default());
        let mut all_finished = true;
        for file in &files {
            let Ticket { key, replication, scenario } = read_json(file)?;
            if store::summary(folder, &key).is_some() {
                continue;
            }
            let scenario =
                Scenario::from_stored(&scenario, &[]).map(|it| it.with_paths(|path| queue.join(path)));
            let outcome = pool.run(scenario.as_ref().map_or(0, |scenario| scenario.players.count), || {
                let scenario = scenario.clone()?;
                scenario.fits_in(self.memory_bytes).or_else(|invalid| refuse(invalid.to_string()))?;
                if inputs.fingerprint(&scenario, None)?.key(scenario.seed) != key {
                    let reason =
                        "the input files or the version of hexpeer changed after the run was planned";
                    return Err(ExperimentError::Failed(reason.into()));
                }
                store.put(&key, false, |folder| {
                    self.simulate((&scenario, &inputs), replication, None, folder, |recording| {
                        if files.len() == 1 {
                            recording.alone_in_process();
                        }
                    })?;
                    inputs.ensure_unchanged(&scenario)
                })
            });
            if let Err(error) = outcome {
                all_finished = false;
                (self.listener)(Event::Failed { run: &key, reason: &error.to_string() });
                store.flag(&key, &scenario.unwrap_or_default().without_folders(&error.to_string()))?;
            }
        }
        Ok(all_finished)
    }
}
