//! Runs handed to other processes, as a folder of numbered files.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::Sweep;
use super::error::{Done, ExperimentError};
use super::job::Job;
use super::provenance::relative_to;
use super::store::{self, Store};
use super::writing::partial_folder;

#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub key: String,
    pub replication: usize,
    pub scenario: String,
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
