//! What a scenario's input files decide before a run: how long it lasts, and whether its latencies were measured.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Scenario;
use crate::formats::read_latency;
use crate::platform::{Latency, LatencyFile};
use crate::validate::{Checked, require};
use crate::world::{Mobility, TraceSizes};

/// What has been read of the files, so that the points of a sweep do not each read them again.
#[derive(Debug, Default)]
pub(super) struct Files {
    traces: Mutex<TraceSizes>,
    /// Files of latencies, each with some sites between which all is measured.
    measured: Mutex<Vec<(LatencyFile, Vec<String>)>>,
}

impl Files {
    pub fn traces(&self) -> MutexGuard<'_, TraceSizes> {
        self.traces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shortens a run that would outlast its trace, since an empty world dilutes every mean. A file that cannot be
    /// read is left for the run to report.
    pub fn end_with_trace(&self, scenario: &mut Scenario) -> Checked {
        let Mobility::Trace(trace) = &scenario.mobility else { return Ok(()) };
        if trace.repeat {
            return Ok(());
        }
        let is_pipe = trace.path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        require(!is_pipe, "time.duration_s", || {
            "is needed, as the length of a piped trace is not known beforehand".into()
        })?;
        let Some(span_s) = self.traces().of(trace, u64::MAX).span_s else { return Ok(()) };
        let time = &mut scenario.time;
        time.duration_s = time.duration_s.min((span_s - trace.time_shift_s).max(1.0 / time.tick_hz));
        require(time.warmup_ticks() < time.ticks(), "time.warmup_s", || {
            let (warmup_s, duration_s) = (time.warmup_s, time.duration_s);
            format!(
                "is {warmup_s}, but the run ends with the trace, after {duration_s} s; shorten it, or set time.duration_s"
            )
        })
    }

    /// Refuses a run between sites whose delay would be a guess.
    pub fn ensure_measured(&self, scenario: &Scenario) -> Checked {
        let Latency::File(file) = &scenario.network.latency else { return Ok(()) };
        let used =
            (file.clone(), scenario.network.areas.iter().map(|area| area.name.clone()).collect::<Vec<_>>());
        let mut measured = self.measured.lock().unwrap_or_else(PoisonError::into_inner);
        if file.format.fill_by_routes
            || measured.contains(&used)
            || !(file.path.is_file() || file.path.is_dir())
        {
            return Ok(());
        }
        let Ok(matrix) = read_latency(&file.path, &file.format) else { return Ok(()) };
        file.ensure_measured(&matrix, &scenario.network.areas)?;
        measured.push(used);
        Ok(())
    }
}
