//! A process that does some of the runs of a queue.

use super::Pool;
use super::error::{Done, ExperimentError, refuse};
use super::files::read_json;
use super::keys::Inputs;
use super::queue::Ticket;
use super::runner::{Event, Runner};
use super::store::{self, Store};
use crate::scenario::Scenario;
use std::path::Path;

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
            let outcome = pool.run(scenario.as_ref().map_or(0, Pool::weight), || {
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
