//! One run, into one folder.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use crossbeam::channel::{self, Receiver, Sender};
use serde::{Deserialize, Serialize};

use super::error::{Done, ExperimentError};
use super::files::{figure, read_json, write_json};
use super::machine;
use crate::metrics::catalogue::world::PLAYER_TICKS;
use crate::metrics::{Metric, Summary, Value};
use crate::scenario::Scenario;
use crate::simulation::Simulation;

/// The files of a run. summary.json is written last, so a folder that has it is complete.
pub const RUN_FILES: [&str; 4] = ["summary.json", "ticks.csv", "scenario.ron", "timing.json"];

/// Rows go to the writer in batches, since waking it can cost more than a small tick.
const BATCH_ROWS: usize = 128;
const BATCH_AGE: Duration = Duration::from_millis(500);

/// One row of ticks.csv.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickRow {
    /// The tick's number, from 0.
    pub tick: u64,
    /// The time that it shows.
    pub time_s: f64,
    /// Every metric over this tick, in the order of [`Metric::all`].
    pub values: Vec<Option<Value>>,
}

impl TickRow {
    /// One metric over this tick.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        Metric::all().zip(&self.values).find(|(each, _)| *each == metric)?.1.map(Value::as_f64)
    }
}

/// Watches a run without changing it. An error ends the run.
pub trait Observer {
    /// Called after every tick.
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()>;

    /// Called after the last tick. It may add files to the run's folder.
    fn finish(&mut self, _simulation: &Simulation, _folder: &Path) -> io::Result<()> {
        Ok(())
    }
}

/// What a run cost the machine that ran it, as stored in timing.json.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// Reading input files and making the players.
    pub setup_s: f64,
    /// Every tick, with its output.
    pub loop_s: f64,
    /// Ticks run.
    pub ticks: u64,
    /// Online players summed over every tick, the warm-up included, over `loop_s`.
    pub player_ticks_per_s: f64,
    /// Threads that the run could use.
    pub threads: usize,
    /// The part of `loop_s` spent in each stage, and in `observers`.
    pub stages_s: BTreeMap<String, f64>,
    /// The part of the `balance` stage spent inside the policy.
    pub decision_s: f64,
    /// The most memory that the process held; `None` if the run shared it with others, or the system does not say.
    pub peak_memory_bytes: Option<u64>,
}

impl Timing {
    /// Reads the timing.json of a run's folder.
    pub fn load(folder: &Path) -> Done<Self> {
        read_json(&folder.join("timing.json"))
    }
}

/// A simulation that has been set up, and is ready to run into a folder.
pub struct Recording<'a> {
    scenario: &'a Scenario,
    simulation: Simulation,
    setup: Duration,
    observers: Vec<Box<dyn Observer + 'a>>,
    alone: bool,
}

impl<'a> Recording<'a> {
    /// Sets up the scenario, with a balancer in place of its own if one is given. Nothing is written yet.
    pub fn new(scenario: &'a Scenario, balancer: Option<Box<dyn crate::balance::Balancer>>) -> Done<Self> {
        let start = Instant::now();
        let simulation = match balancer {
            Some(balancer) => Simulation::builder(scenario).balancer(balancer).build()?,
            None => Simulation::new(scenario)?,
        };
        Ok(Self { scenario, simulation, setup: start.elapsed(), observers: Vec::new(), alone: false })
    }

    /// The simulation, before its first tick.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Adds an observer.
    pub fn observe(&mut self, observer: Box<dyn Observer + 'a>) {
        self.observers.push(observer);
    }

    /// Says that the process does nothing else, so that its peak memory is the run's.
    pub fn alone_in_process(&mut self) {
        self.alone = true;
    }

    /// Runs every tick, and writes [`RUN_FILES`] into a folder that exists.
    pub fn run(mut self, folder: &Path) -> Done<(Summary, Timing)> {
        let (scenario_path, ticks_path) = (folder.join("scenario.ron"), folder.join("ticks.csv"));
        fs::write(&scenario_path, self.scenario.to_ron()?).map_err(ExperimentError::io(&scenario_path))?;
        let table = csv::Writer::from_path(&ticks_path).map_err(ExperimentError::io(&ticks_path))?;
        let (sender, receiver) = channel::bounded(4);
        let mut timing = thread::scope(|scope| {
            let writer = scope.spawn(|| write_ticks(table, receiver));
            let timing = self.tick_to_end(sender);
            let written = writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            written.map_err(ExperimentError::io(&ticks_path)).and(timing)
        })?;
        for observer in &mut self.observers {
            observer.finish(&self.simulation, folder).map_err(ExperimentError::io(folder))?;
        }
        timing.peak_memory_bytes = self.alone.then(machine::peak_memory_bytes).flatten();
        let timing_path = folder.join("timing.json");
        let text = serde_json::to_string_pretty(&timing).map_err(ExperimentError::io(&timing_path))?;
        fs::write(&timing_path, text + "\n").map_err(ExperimentError::io(&timing_path))?;
        let summary = self.simulation.summary();
        write_json(&folder.join("summary.json"), &summary)?;
        Ok((summary, timing))
    }

    fn tick_to_end(&mut self, writer: Sender<Vec<TickRow>>) -> Done<Timing> {
        let start = Instant::now();
        let (mut batch, mut sent, mut observing) = (Vec::new(), start, Duration::ZERO);
        let mut player_ticks = 0.0;
        let ended = loop {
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
            threads: rayon::current_num_threads(),
            stages_s: stages.map(|(stage, time)| (stage.to_owned(), time.as_secs_f64())).collect(),
            decision_s: self.simulation.decision_time().as_secs_f64(),
            peak_memory_bytes: None,
        })
    }
}

fn write_ticks(mut table: csv::Writer<fs::File>, batches: Receiver<Vec<TickRow>>) -> io::Result<()> {
    table.write_record(["tick", "time_s"].into_iter().chain(Metric::all().map(Metric::name)))?;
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
