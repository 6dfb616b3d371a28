//! Where the engine runs. It never uses rayon's global pool, whose threads a forked process would wait for in vain.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use hexpeer::experiment::{Event, ExperimentError, Stop};
use hexpeer::internal::Pool;
use pyo3::prelude::*;

use crate::errors::{RunError, exception};

/// How often Ctrl-C and progress are looked at.
const POLL: Duration = Duration::from_millis(50);

pub type Done<T = ()> = Result<T, ExperimentError>;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The share of the work that is done, if that is known, and what is being done.
#[derive(Default)]
struct Progress {
    share: Option<f64>,
    count: Option<(u64, u64, &'static str)>,
    notice: Option<String>,
}

/// What the engine's threads share with the Python thread that waits for them.
#[derive(Clone, Default)]
pub struct Watch {
    pub stop: Stop,
    progress: Arc<Mutex<Progress>>,
    raised: Arc<Mutex<Option<PyErr>>>,
}

impl Watch {
    pub fn advance(&self, share: f64, done: u64, total: u64, things: &'static str) {
        let mut progress = locked(&self.progress);
        (progress.share, progress.count) = (Some(share), Some((done, total, things)));
    }

    pub fn hear(&self, event: Event<'_>) {
        match event {
            Event::Progress { ended, total, share, .. } => {
                self.advance(share, ended as u64, total as u64, "runs")
            }
            Event::Notice(text) => locked(&self.progress).notice = Some(text.trim().into()),
            _ => {}
        }
    }

    /// Stops the work. The first exception is kept whole, since the library would keep only its text.
    pub fn raise(&self, error: PyErr) {
        let mut raised = locked(&self.raised);
        if raised.is_none() {
            *raised = Some(error);
        }
        self.stop.request();
    }

    /// The outcome for Python: an exception that was raised meanwhile comes first.
    pub fn settle<T>(&self, outcome: Done<T>) -> PyResult<T> {
        let raised = locked(&self.raised).take();
        raised.map_or_else(|| outcome.map_err(exception), Err)
    }

    fn show(&self, show: &Bound<'_, PyAny>) -> PyResult<()> {
        let progress = locked(&self.progress);
        let count = progress.count.map(|(done, total, things)| format!("{done} of {total} {things}"));
        let news = (progress.share, progress.notice.clone().or(count).unwrap_or_default());
        drop(progress);
        show.call1(news).map(drop)
    }

    /// Does the work on threads of its own, while this one shows progress and listens for Ctrl-C. The first
    /// interrupt waits for the current tick. A second leaves the work to end by itself.
    pub fn wait_for<T: Send + 'static>(
        &self,
        py: Python<'_>,
        threads: usize,
        show: Option<&Bound<'_, PyAny>>,
        work: impl FnOnce() -> Done<T> + Send + 'static,
    ) -> PyResult<T> {
        let (sender, mut receiver) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || sender.send(Pool::new(threads).and_then(|pool| pool.run(0, work))).ok())?;
        loop {
            let receiver = &mut receiver;
            match py.detach(move || receiver.recv_timeout(POLL)) {
                Ok(outcome) => return self.settle(outcome),
                Err(RecvTimeoutError::Disconnected) => return Err(RunError::new_err("the engine panicked")),
                Err(RecvTimeoutError::Timeout) if self.stop.check().is_err() => py.check_signals()?,
                Err(RecvTimeoutError::Timeout) => {
                    let news = py.check_signals().and_then(|()| show.map_or(Ok(()), |show| self.show(show)));
                    news.unwrap_or_else(|error| self.raise(error));
                }
            }
        }
    }
}

/// The threads of a simulation that Python steps.
pub struct Crew {
    threads: usize,
    /// With the process that started it.
    pool: Option<(u32, Pool)>,
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self { threads, pool: None }
    }

    /// With one thread the caller does the work itself, as waking another can take longer than a small tick.
    pub fn run<T: Send>(&mut self, weight: u64, work: impl FnOnce() -> Done<T> + Send) -> Done<T> {
        if self.threads == 1 {
            adopt_this_thread()?;
            return work();
        }
        self.forget_inherited();
        let (_, pool) = match &self.pool {
            Some(pool) => pool,
            None => self.pool.insert((process::id(), Pool::new(self.threads)?)),
        };
        pool.run(weight, work)
    }

    /// A fork copies a pool without its threads, and perhaps with their locks held.
    fn forget_inherited(&mut self) {
        mem::forget(self.pool.take_if(|(owner, _)| *owner != process::id()));
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.forget_inherited();
    }
}

/// Makes this thread a pool of one for the rest of its life, unless it is in a pool already.
fn adopt_this_thread() -> Done {
    if rayon::current_thread_index().is_some() {
        return Ok(());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    pool.map(mem::forget).map_err(|error| ExperimentError::Failed(error.to_string()))
}
