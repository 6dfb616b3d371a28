//! A run: the tick, and what can be seen of it.

mod error;
mod observe;
mod outlook;
mod setup;
mod stopwatch;

pub use error::SimulationError;
pub use observe::PlayerReport;
pub use setup::{SimulationBuilder, VectorWidth};

use crate::architecture::{BalanceError, Deployment, Tick};
use crate::balance::{Scoring, record_bound};
use crate::hosting::{Path, Traffic};
use crate::interest::{Listener, Scene};
use crate::metrics::catalogue::network::SERVED_SHARE;
use crate::metrics::{Drift, Readings, Summary, Totals};
use crate::network::{Load, Network};
use crate::world::World;
use outlook::Outlook;
use stopwatch::{Stage, Stopwatch};

/// Rises whenever the same scenario can give other results, so that stored runs are not mixed with new ones.
pub const MODEL_VERSION: u32 = 2;

/// One run of a [`Scenario`](crate::Scenario). Its parallel work uses the current rayon pool.
pub struct Simulation {
    world: World,
    deployment: Box<dyn Deployment>,
    listener: Listener,
    network: Network,
    level: fearless_simd::Level,

    ticks: u64,
    warmup_ticks: u64,
    ticks_done: u64,
    scoring: Scoring,
    totals: Totals,
    drift: Drift,
    outlook: Outlook,
    state_hash: u64,
    notes: Vec<String>,
    plugged_in: Vec<String>,
    stopwatch: Stopwatch,

    // The last tick's, kept for their memory.
    traffic: Traffic,
    paths: Vec<Path>,
    readings: Readings,
}

impl Simulation {
    /// Runs the next tick and gives its readings, or `None` after the last. An error ends the run.
    pub fn step(&mut self) -> Result<Option<&Readings>, SimulationError> {
        if self.ticks_done == self.ticks {
            return Ok(None);
        }
        if let Err(error) = self.tick() {
            self.ticks = self.ticks_done;
            return Err(error);
        }
        self.ticks_done += 1;
        Ok(Some(&self.readings))
    }

    /// Runs every tick that is left.
    pub fn run(mut self) -> Result<Summary, SimulationError> {
        while self.step()?.is_some() {}
        Ok(self.summary())
    }

    fn tick(&mut self) -> Result<(), SimulationError> {
        let Self { world, deployment, listener, network, traffic, paths, readings, stopwatch, .. } = self;
        stopwatch.start();
        readings.begin(self.ticks_done);
        traffic.clear();

        if self.ticks_done > 0 {
            world.advance()?;
        }
        world.record(readings);
        stopwatch.lap(Stage::World);

        deployment.place(&mut Tick { world, network, listener, traffic, readings })?;
        self.outlook.check(self.ticks_done, deployment.hosts(), &mut self.notes)?;
        stopwatch.lap(Stage::Place);

        let (seats, presence) = (deployment.seats(), deployment.presence());
        let scene = Scene { world, seats, presence, reports: network.reports(), level: self.level };
        listener.listen(&scene, traffic, readings);
        listener.sample(&scene, network.samples_wanted(world.len()), paths);
        let wanted = listener.wanted(&scene, deployment.hosts().len());
        let hearing = listener.hearing();
        stopwatch.lap(Stage::Interest);

        deployment.route(&mut Tick { world, network, listener, traffic, readings }, paths);
        stopwatch.lap(Stage::Route);

        let load =
            Load { world, hosts: deployment.hosts(), traffic, seats: deployment.connections(), hearing };
        network.carry(&load, readings);
        let arrived = network.deliver(&load, paths, listener.deliveries(), readings);
        readings.ratio(SERVED_SHARE, arrived, wanted);
        stopwatch.lap(Stage::Network);

        deployment.balance(&mut Tick { world, network, listener, traffic, readings })?;
        stopwatch.lap(Stage::Balance);

        let (offered, most_heard_hz) =
            (|host| network.player_rates(traffic, host), network.most_heard_hz(traffic));
        self.scoring.record_recovery(readings);
        // Where pairs are hidden, another assignment may have fewer deliveries to make.
        if !deployment.hides_pairs() {
            record_bound(deployment.hosts(), traffic, offered, most_heard_hz, &network.prices(), readings);
        }
        readings.end();
        self.state_hash = readings.hash(self.state_hash);
        if self.ticks_done >= self.warmup_ticks {
            self.totals.add(readings);
        }
        self.drift.add(readings);
        stopwatch.lap(Stage::Metrics);

        if self.ticks_done + 1 == self.ticks {
            deployment.finish().map_err(|failure| BalanceError::Failed(world.time_s(), failure))?;
        }
        Ok(())
    }
}
