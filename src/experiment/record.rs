//! One run, into one folder.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use crossbeam::channel::{self, Receiver, Sender};
use serde::Serialize;

use super::cells::figure;
use super::error::{Done, ExperimentError, refuse};
use super::files::{
    AREAS, CALIBRATION, HOSTS, MANIFEST, PROVENANCE, REPORT, SCENARIO, SUMMARY, TICKS, TIMING,
};
use super::keys::Inputs;
use super::provenance::relative_to;
use super::writing::{Edition, SCENARIO_SIGNATURE, ensure_ours, is_ours};
use super::{Observer, Provenance, REPLAY, Stop, TickRow, Timing, machine};
use crate::metrics::catalogue::world::PLAYER_TICKS;
use crate::metrics::{Metric, Summary, Value};
use crate::scenario::Scenario;
use crate::simulation::Simulation;

/// Rows go to the writer in batches, since waking it can cost more than a small tick.
const BATCH_ROWS: usize = 128;
const BATCH_AGE: Duration = Duration::from_millis(500);

/// A simulation that has been set up, and is ready to run into a folder.
pub struct Recording<'a> {
    scenario: &'a Scenario,
    simulation: Simulation,
    setup: Duration,
    observers: Vec<Box<dyn Observer + 'a>>,
    alone: bool,
    stop: Stop,
}

impl<'a> Recording<'a> {
    /// Sets up the scenario, with a balancer in place of its own if one is given. Nothing is written yet.
    pub fn new(scenario: &'a Scenario, balancer: Option<Box<dyn crate::balance::Balancer>>) -> Done<Self> {
        let start = Instant::now();
        let simulation = match balancer {
            Some(balancer) => Simulation::builder(scenario).balancer(balancer).build()?,
            None => Simulation::new(scenario)?,
        };
        let (setup, stop) = (start.elapsed(), Stop::default());
        Ok(Self { scenario, simulation, setup, observers: Vec::new(), alone: false, stop })
    }

    /// Adds an observer.
    pub fn observe(&mut self, observer: Box<dyn Observer + 'a>) {
        self.observers.push(observer);
    }

    /// Lets a switch end the run early.
    pub fn stop_on(&mut self, stop: &Stop) {
        self.stop = stop.clone();
    }

    /// Says that the process does nothing else, so that its peak memory is the run's.
    pub fn alone_in_process(&mut self) {
        self.alone = true;
    }

    /// Runs every tick, and writes a run's files into a folder. An earlier run there stays whole until this one is.
    pub fn run(self, folder: &Path) -> Done<(Summary, Timing)> {
        if is_ours(&folder.join(MANIFEST)) {
            return refuse(format!("{} holds a sweep; choose another folder", folder.display()));
        }
        if is_ours(&folder.join(CALIBRATION)) {
            return refuse(format!("{} holds a calibration; choose another folder", folder.display()));
        }
        ensure_ours(folder, &[SUMMARY, TICKS, SCENARIO, TIMING, PROVENANCE, REPLAY, HOSTS, AREAS])?;
        let (edition, mut inputs) = (Edition::begin(folder)?, Inputs::default());
        inputs.read(self.scenario);
        // With no result to keep, the ticks can be watched as they come, and they explain a failure.
        let show = || {
            if !folder.join(SUMMARY).exists() {
                fs::remove_file(folder.join(TICKS)).ok();
                fs::hard_link(edition.draft().join(TICKS), folder.join(TICKS)).ok();
            }
        };
        let results = self.write(&edition.draft(), folder, &inputs, show)?;
        edition.publish(&[&REPORT[..], &[REPLAY, HOSTS, AREAS]].concat()).map(|()| results)
    }

    /// Writes the files into `folder`, from where they will go to `home`. It calls `begun` once ticks.csv has its header.
    pub(super) fn write(
        mut self,
        folder: &Path,
        home: &Path,
        inputs: &Inputs,
        begun: impl FnOnce(),
    ) -> Done<(Summary, Timing)> {
        let save = |name: &str, text: String| {
            fs::write(folder.join(name), text).map_err(ExperimentError::io(&home.join(name)))
        };
        let mut scenario = self.scenario.with_paths(|path| relative_to(home, path));
        scenario.plugged_in = self.simulation.plugged_in().into();
        save(
            SCENARIO,
            format!(
                "{SCENARIO_SIGNATURE}; {PROVENANCE} has the build, and the hashes of the input files.\n{}",
                scenario.to_ron()?
            ),
        )?;
        save(PROVENANCE, json(&Provenance::now(inputs.list(Some(self.scenario))).stored_in(Some(home)))?)?;
        let ticks_path = home.join(TICKS);
        let table = begin_ticks(&folder.join(TICKS)).map_err(ExperimentError::io(&ticks_path))?;
        begun();
        let (sender, receiver) = channel::bounded(4);
        let mut timing = thread::scope(|scope| {
            let writer = scope.spawn(|| write_ticks(table, receiver));
            let timing = self.tick_to_end(sender);
            let written = writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            written.map_err(ExperimentError::io(&ticks_path)).and(timing)
        })?;
        for observer in &mut self.observers {
            observer.finish(&self.simulation, folder).map_err(ExperimentError::io(home))?;
        }
        timing.peak_memory_bytes = self.alone.then(machine::peak_memory_bytes).flatten();
        let summary = self.simulation.summary();
        save(TIMING, json(&timing)?)?;
        save(SUMMARY, json(&summary)?)?;
        Ok((summary, timing))
    }

    fn tick_to_end(&mut self, writer: Sender<Vec<TickRow>>) -> Done<Timing> {
        let start = Instant::now();
        let (mut batch, mut sent, mut observing) = (Vec::new(), start, Duration::ZERO);
        let mut player_ticks = 0.0;
        let ended = loop {
            self.stop.check()?;
            let readings = match self.simulation.step() {
                Ok(Some(readings)) => readings,
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            };
            player_ticks += readings.value(PLAYER_TICKS).map_or(0.0, Value::as_f64);
            let values = Metric::all().map(|metric| readings.value(metric)).collect();
            let row = TickRow { tick: readings.tick(), time_s: readings.time_s(), values };
            let now = Instant::now();
            for observer in &mut self.observers {
                observer
                    .tick(&self.simulation, &row)
                    .map_err(|error| ExperimentError::Failed(error.to_string()))?;
            }
            observing += now.elapsed();
            batch.push(row);
            if batch.len() == BATCH_ROWS || now - sent > BATCH_AGE {
                sent = now;
                // A writer hangs up only on an error, which it reports itself.
                if writer.send(mem::take(&mut batch)).is_err() {
                    break Ok(());
                }
            }
        };
        // The ticks before a failure help to explain it.
        writer.send(batch).ok();
        ended?;
        let loop_s = start.elapsed().as_secs_f64();
        let stages = self.simulation.stage_times().into_iter().chain([("observers", observing)]);
        Ok(Timing {
            setup_s: self.setup.as_secs_f64(),
            loop_s,
            ticks: self.simulation.ticks(),
            player_ticks_per_s: player_ticks / loop_s.max(1e-9),
            packets: self.simulation.packets(),
            threads: rayon::current_num_threads(),
            stages_s: stages.map(|(stage, time)| (stage.to_owned(), time.as_secs_f64())).collect(),
            decision_s: self.simulation.decision_time().as_secs_f64(),
            peak_memory_bytes: None,
        })
    }
}

fn json(value: &impl Serialize) -> Done<String> {
    serde_json::to_string_pretty(value)
        .map(|text| text + "\n")
        .map_err(|error| ExperimentError::Failed(error.to_string()))
}

fn begin_ticks(path: &Path) -> io::Result<csv::Writer<fs::File>> {
    let mut table = csv::Writer::from_path(path)?;
    table.write_record(["tick", "time_s"].into_iter().chain(Metric::all().map(Metric::name)))?;
    table.flush().map(|()| table)
}

fn write_ticks(mut table: csv::Writer<fs::File>, batches: Receiver<Vec<TickRow>>) -> io::Result<()> {
    for batch in batches {
        for TickRow { tick, time_s, values } in batch {
            table.write_record(
                [tick.to_string(), time_s.to_string()].into_iter().chain(values.into_iter().map(figure)),
            )?;
        }
        table.flush()?;
    }
    table.flush()
}
