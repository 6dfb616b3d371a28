//! A run: the tick, and what can be seen of it.

mod diagnosis;
mod error;
mod frame_limit;
mod live;
mod memory;
mod observe;
mod outlook;
mod pilot;
mod setup;
mod stopwatch;
#[cfg(test)]
mod tests;

pub use error::SimulationError;
pub(crate) use memory::Needs;
pub use observe::{HostLoad, PlayerReport};
pub use setup::{SimulationBuilder, VectorWidth};

use std::sync::Arc;

use crate::Scenario;
use crate::architecture::{BalanceError, Deployment, Review, Router, Tick, TickStart};
use crate::balance::{Bound, Recovery, Service};
use crate::hosting::{Outbox, Path, Placement, Report, Traffic};
use crate::interest::{Entities, Listener, Scene, Views};
use crate::metrics::catalogue::hosting::UNSERVED_SHARE;
use crate::metrics::catalogue::network::{OVERLOADED_SHARE, SERVED_SHARE};
use crate::metrics::{Drift, Readings, Summary, Totals};
use crate::network::{Load, Network};
use crate::platform::Platform;
use crate::stats::ratio;
use crate::world::World;
use outlook::Outlook;
use stopwatch::{Stage, Stopwatch};

/// Rises whenever the same scenario can give other results, so that stored runs are not mixed with new ones.
pub(crate) const MODEL_VERSION: u32 = 4;

/// One run of a [`Scenario`]. Its parallel work uses the current rayon pool.
pub struct Simulation {
    scenario: Scenario,
    world: World,
    platform: Arc<Platform>,
    deployment: Box<dyn Deployment>,
    listener: Listener,
    entities: Entities,
    /// How far players see.
    sight_m: f64,
    network: Network,
    level: fearless_simd::Level,

    ticks: u64,
    warmup_ticks: u64,
    ticks_done: u64,
    recovery: Recovery,
    bound: Bound,
    totals: Totals,
    drift: Drift,
    outlook: Outlook,
    diagnosis: diagnosis::Diagnosis,
    state_hash: u64,
    notes: Vec<String>,
    plugged_in: Vec<String>,
    stopwatch: Stopwatch,

    // The last tick's, kept for their memory.
    traffic: Traffic,
    outbox: Outbox,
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
        self.stopwatch.start();
        self.readings.begin(self.ticks_done);
        if self.ticks_done > 0 {
            self.world.advance()?;
            self.entities.advance()?;
        }
        self.world.record(&mut self.readings);
        self.stopwatch.lap(Stage::World);
        self.place()?;
        let held_back = self.listen();
        self.stopwatch.lap(Stage::Interest);
        self.route();
        self.stopwatch.lap(Stage::Route);
        self.carry();
        self.stopwatch.lap(Stage::Network);
        let review = self.review()?;
        self.stopwatch.lap(Stage::Balance);
        self.score(&review, held_back);
        self.stopwatch.lap(Stage::Metrics);
        if self.ticks_done + 1 == self.ticks {
            self.deployment.finish().map_err(|failure| BalanceError::Failed(self.world.time_s(), failure))?;
        }
        Ok(())
    }

    /// The architecture puts each player on a host. Much of that takes one thread, so the others may start on interest.
    fn place(&mut self) -> Result<(), SimulationError> {
        let Self { world, platform, deployment, listener, network, outbox, readings, stopwatch, .. } = self;
        outbox.open(deployment.placement().hosts.len(), network.follows_messages(world.len()));
        let (tick, mut placed) = (TickStart { world, platform, report: network.report() }, Ok(()));
        stopwatch.lap(Stage::Place);
        listener.look_ahead(world, &mut || {
            stopwatch.lap(Stage::Interest);
            placed = deployment.place(&tick, outbox, readings);
            stopwatch.lap(Stage::Place);
        });
        placed?;
        let hosts = deployment.placement().hosts;
        outbox.counts.cover(hosts.len());
        Ok(self.outlook.check(self.ticks_done, hosts, &mut self.notes)?)
    }

    /// Interest says who hears whom. Gives the deliveries that gates held back.
    fn listen(&mut self) -> f64 {
        let Self { world, listener, traffic, .. } = self;
        let Placement { hosts, assignment, presence, .. } = self.deployment.placement();
        let scene = Scene { world, assignment, presence, level: self.level };
        traffic.is_thinned = false;
        if !assignment.all_host {
            traffic.open(hosts.len());
        }
        listener.listen(&scene, traffic, &mut self.readings);
        if let Some(server_loop) = self.platform.settings.server_loop() {
            self.entities.look(
                &scene,
                self.deployment.ground().as_ref(),
                hosts.len(),
                server_loop.tick_hz,
                &mut self.readings,
            );
        }
        listener.sample(&scene, self.network.samples_wanted(world.len()), &mut self.paths);
        listener.wanted(&scene, hosts.len()) - listener.deliveries() as f64
    }

    /// The architecture adds up its routes, and gives the sampled deliveries theirs.
    fn route(&mut self) {
        let Self {
            world,
            platform,
            deployment,
            listener,
            entities,
            network,
            traffic,
            outbox,
            paths,
            readings,
            ..
        } = self;
        let tick = Tick { world, platform, listener, entities, report: network.report() };
        deployment.count(&tick, traffic, outbox, readings);
        deployment.trace(&tick, paths, network.samples_wanted(world.len()), &mut outbox.probes, readings);
    }

    /// The network turns the traffic into delay and loss.
    fn carry(&mut self) {
        let Self {
            world,
            platform,
            deployment,
            listener,
            entities,
            network,
            traffic,
            outbox,
            paths,
            readings,
            ..
        } = self;
        let (placement, is_last) = (deployment.placement(), self.ticks_done + 1 == self.ticks);
        let (audiences, deliveries) = (listener.audiences(), listener.deliveries());
        let views =
            Views { world, assignment: placement.assignment, listener, entities, reach_m: self.sight_m };
        let load = Load { views, world, placement, audiences, traffic, outbox, deliveries, paths, is_last };
        // Routes do not depend on the network's report.
        let no_report = Report::default();
        let router =
            Router::new(&**deployment, Tick { world, platform, listener, entities, report: &no_report });
        network.carry(&load, &|update, route| router.route(update, route), readings);
    }

    /// The architecture reacts to the network's report, and its balancer plans.
    fn review(&mut self) -> Result<Review, BalanceError> {
        let Self { world, platform, listener, entities, .. } = self;
        self.deployment.review(
            &Tick { world, platform, listener, entities, report: self.network.report() },
            &mut self.readings,
        )
    }

    /// Judges how the players were served, and at what cost.
    fn score(&mut self, review: &Review, held_back: f64) {
        let Self { world, network, traffic, readings, .. } = self;
        let (report, players) = (network.report(), world.len() as f64);
        let Report { arrived, lost, .. } = *report;
        let (unserved, overloaded) =
            (review.unserved_players, review.overloaded_players as f64 + report.overloaded_players);
        readings.ratio(UNSERVED_SHARE, unserved, players);
        readings.ratio(OVERLOADED_SHARE, overloaded, players);
        readings.ratio(SERVED_SHARE, arrived, arrived + lost + held_back);
        review.prices.bill(review.rented_servers, 1.0 / world.tick_hz(), &report.bytes, readings);
        let ill_served_share = ratio(unserved + overloaded, players) + review.held_back_share;
        self.recovery.record(self.ticks_done, Service { ill_served_share, lost, arrived }, readings);
        // Where pairs are hidden, another assignment may have fewer deliveries to make.
        // Nor does a loop work by deliveries.
        if !self.deployment.hides_pairs() && self.platform.settings.server_loop().is_none() {
            self.bound.record(
                self.deployment.placement().hosts,
                traffic,
                self.platform.least_costs(),
                readings,
            );
        }
        readings.end();
        self.state_hash = readings.hash(self.state_hash);
        if self.ticks_done >= self.warmup_ticks {
            self.totals.add(readings);
        }
        self.drift.add(readings);
        let mut diagnosis = std::mem::take(&mut self.diagnosis);
        diagnosis.observe(self);
        self.diagnosis = diagnosis;
    }
}
