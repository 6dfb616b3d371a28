//! The folder of one job array, inside the result folder: its record, its script, its queue of runs and its logs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::client::Address;
use crate::experiment::error::{Done, ExperimentError};
use crate::experiment::files::read_json;
use crate::experiment::writing::{write_atomically, write_json};

const ARRAYS: &str = "hexpeer-slurm";
const RECORD: &str = "array.json";
const SCRIPT: &str = "job.sh";

/// All that a later command needs to find the array again. It holds none of sbatch's options but the cluster.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub address: Address,
    pub tasks: usize,
    /// The keys of its runs.
    pub keys: BTreeSet<String>,
}

/// It outlives this process, since the array goes on if the wait is interrupted.
pub(super) struct Array {
    pub folder: PathBuf,
    pub record: Record,
}

impl Array {
    /// Makes a folder with a new name in a result folder, whose path is absolute.
    pub fn create(results: &Path, record: Record) -> Done<Self> {
        let arrays = results.join(ARRAYS);
        // Made as any other folder is, so that colleagues can read it.
        let mut builder = tempfile::Builder::new();
        builder.prefix("hexpeer-").rand_bytes(10).disable_cleanup(true);
        let made =
            fs::create_dir_all(&arrays).and_then(|()| builder.make_in(&arrays, |it| fs::create_dir(it)));
        let array = Self { folder: made.map_err(ExperimentError::io(&arrays))?.path().to_owned(), record };
        array.save()?;
        Ok(array)
    }

    /// Those that earlier commands left in a result folder.
    pub fn all_in(results: &Path) -> Vec<Self> {
        let folders = fs::read_dir(results.join(ARRAYS)).into_iter().flatten().flatten().map(|it| it.path());
        let load = |folder: PathBuf| Some(Self { record: read_json(&folder.join(RECORD)).ok()?, folder });
        let mut arrays: Vec<_> = folders.filter_map(load).collect();
        arrays.sort_by(|a, b| a.folder.cmp(&b.folder));
        arrays
    }

    pub fn save(&self) -> Done {
        write_json(&self.folder.join(RECORD), &self.record)
    }

    /// A word that is in the job's default name and in its script's path, and in no other job's.
    pub fn mark(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// Its folder, as seen from the result folder.
    pub fn place(&self) -> String {
        format!("{ARRAYS}/{}", self.mark())
    }

    /// sbatch's pattern for the logs. There is none for a path with a backslash, which turns patterns off.
    pub fn log_pattern(&self) -> Option<String> {
        let folder = self.folder.to_str().filter(|path| !path.contains('\\'))?;
        Some(format!("{}/task-%a.log", folder.replace('%', "%%")))
    }

    /// The script takes the paths of the program, the result folder and this folder, so that no file holds them.
    /// Each task first waits up to `latency_s` for its node to show the queue.
    pub fn write_script(&self, latency_s: u64) -> Done<PathBuf> {
        let (script, tasks) = (self.folder.join(SCRIPT), self.record.tasks);
        let text = format!(
            r#"#!/bin/sh
waited=0
while [ ! -e "$3/{SCRIPT}" ] && [ $waited -lt {latency_s} ]; do sleep 1; waited=$((waited + 1)); done
exec "$1" work --threads "${{SLURM_CPUS_PER_TASK:-1}}" --task "$SLURM_ARRAY_TASK_ID" --tasks {tasks} "$2" "$3"
"#
        );
        write_atomically(&script, |out| out.write_all(text.as_bytes()))?;
        Ok(script)
    }

    /// Removes hexpeer's own files by name, and then the folders if that leaves them empty.
    pub fn remove(self) {
        let tickets = (0..self.record.keys.len()).map(|number| format!("{number}.json"));
        let logs = (0..self.record.tasks).map(|task| format!("task-{task}.log"));
        for file in tickets.chain(logs).chain([SCRIPT, RECORD].map(String::from)) {
            fs::remove_file(self.folder.join(file)).ok();
        }
        self.folder.ancestors().take(2).try_for_each(fs::remove_dir).ok();
    }
}
