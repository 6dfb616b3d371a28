//! What every call says: the scenario, the folder and the machine's resources.

use std::path::PathBuf;

use hexpeer::experiment::{Experiment, Runner};
use hexpeer::internal::Rerun;
use hexpeer::scenario::{Draft, Override};
use pyo3::prelude::*;

use crate::cli::batch::memory;
use crate::errors::ScenarioError;
use crate::threads::{Done, Watch};

/// `hexpeer._request.Request`.
#[derive(FromPyObject)]
pub struct Request {
    /// A file, a folder or a preset, unless there is `text`.
    pub name: PathBuf,
    pub text: Option<String>,
    pub changes: Vec<(String, String)>,
    pub threads: Option<usize>,
    memory: Option<String>,
    program: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
}

/// A request that is being carried out.
pub struct Job<'a> {
    pub request: &'a Request,
    pub runner: Runner<'a>,
    pub watch: &'a Watch,
}

impl Request {
    fn overrides(&self) -> Vec<Override> {
        self.changes.iter().map(|(key, value)| Override::new(key, value)).collect()
    }

    pub fn draft(&self) -> Done<Draft> {
        let Some(text) = &self.text else { return Rerun::scenario(&self.name, &self.overrides(), &[]) };
        let mut draft = Draft::from_ron(text)?;
        self.overrides().iter().try_for_each(|change| draft.apply(change))?;
        Ok(draft)
    }

    pub fn experiment(&self, seeds: Option<u64>) -> Done<Experiment> {
        let mut experiment = match &self.text {
            Some(text) => Experiment::new(Draft::from_ron(text)?),
            None => Experiment::load(&self.name)?,
        };
        experiment.set.extend(self.overrides());
        experiment.seeds = seeds.unwrap_or(experiment.seeds);
        Ok(experiment)
    }

    /// Does the work away from the interpreter, which meanwhile can show progress and be interrupted.
    pub fn carry_out<T: Send + 'static>(
        mut self,
        py: Python<'_>,
        work: impl FnOnce(Job<'_>) -> Done<T> + Send + 'static,
    ) -> PyResult<T> {
        let memory_bytes = self.memory.as_deref().map(memory).transpose();
        let memory_bytes =
            memory_bytes.map_err(|reason| ScenarioError::new_err(format!("memory: {reason}")))?;
        let threads = match self.threads {
            Some(threads) => threads,
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        let (show, waiting) = (self.progress.take(), Watch::default());
        let watch = waiting.clone();
        waiting.wait_for(py, threads, show.as_ref().map(|show| show.bind(py)), move || {
            let mut runner = Runner::default();
            (runner.threads, runner.stop, runner.program) =
                (threads, watch.stop.clone(), self.program.clone());
            runner.memory_bytes = memory_bytes.unwrap_or(runner.memory_bytes);
            runner.listener = Box::new(|event| watch.hear(event));
            work(Job { request: &self, runner, watch: &watch })
        })
    }
}
