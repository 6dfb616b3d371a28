//! The fewest moves that one who knew the future would need on each workload of a comparison.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::architecture::FirstPartition;
use crate::balance::{Balancer, Fewest, Future, PolicyFailure};
use crate::experiment::error::Done;
use crate::experiment::files::{YARDSTICK, read_versioned};
use crate::experiment::{Edition, Sweep};
use crate::hosting::{LoadView, Plan};
use crate::stats::rounded;
use crate::{Scenario, Simulation};

const FORMAT: u32 = 1;

/// The fewest moves that keep every host under capacity after the warm-up, from the shared first partition, as stored
/// in yardstick.json. Moves in the warm-up count, and borders cost nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Yardstick {
    format: u32,
    /// For each workload on a pool of servers with regions, on its first seed.
    pub fewest_moves: Vec<FewestMoves>,
}

/// The yardstick on one workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FewestMoves {
    /// A label for each of the comparison's columns but the last.
    pub labels: Vec<String>,
    /// Players moved; `None` if no assignment of whole cells fits.
    pub moves: Option<f64>,
    /// Whether that is the least itself, and not a lower bound on it.
    pub is_exact: bool,
}

/// Moves nothing, and takes in the reports.
struct Watcher {
    future: Arc<Mutex<Option<Future>>>,
    warmup_s: f64,
}

impl Balancer for Watcher {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        *self.future.lock().unwrap_or_else(PoisonError::into_inner) = Some(Future::new(view));
        Ok(Plan::default())
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut future = self.future.lock().unwrap_or_else(PoisonError::into_inner);
        future.iter_mut().filter(|_| view.is_fresh).for_each(|it| it.add(view, view.time_s >= self.warmup_s));
        Ok(Plan::default())
    }
}

fn fewest(mut scenario: Scenario) -> Done<Option<Fewest>> {
    if scenario.policy().is_none() || !scenario.architecture.blueprint().is_pool() {
        return Ok(None);
    }
    // It sees every tick as it is, and reports do not depend on the network.
    let hosting = &mut scenario.hosting;
    (hosting.first_partition, hosting.report_period_s, hosting.report_delay_s) =
        (Some(FirstPartition::Shared), 0.0, 0.0);
    let network = &mut scenario.network;
    (network.model, network.follow_jobs, network.samples_per_tick) = (Default::default(), false, Some(1));
    network.transport = crate::platform::NetworkSettings::default().transport;
    let future = Arc::default();
    let watcher = Watcher { future: Arc::clone(&future), warmup_s: scenario.time.warmup_s };
    Simulation::builder(&scenario).balancer(Box::new(watcher)).build()?.run()?;
    let future = future.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(future.as_ref().map(Future::fewest))
}

impl Yardstick {
    /// Runs each workload of a comparison once more, on the current rayon pool, and writes the folder's yardstick.json.
    pub fn measure(comparison: &Sweep, folder: &Path) -> Done<Self> {
        let points = &comparison.manifest().points;
        let workload = |at: usize| points[at].labels.split_last().map_or(&[][..], |labels| labels.1);
        let firsts: Vec<_> =
            (0..points.len()).filter(|&at| at == 0 || workload(at) != workload(at - 1)).collect();
        let measure = |at: usize| {
            let found = fewest(comparison.scenario(at)?)?.map(|fewest| match fewest {
                Fewest::Exactly(moves) => (Some(moves), true),
                Fewest::AtLeast(moves) => (Some(moves), false),
                Fewest::Impossible => (None, true),
            });
            Ok(found.map(|(moves, is_exact)| FewestMoves { labels: workload(at).to_vec(), moves, is_exact }))
        };
        let found = firsts.into_par_iter().map(measure).collect::<Done<Vec<_>>>()?;
        let yardstick = Self { format: FORMAT, fewest_moves: found.into_iter().flatten().collect() };
        let edition = Edition::begin(folder)?;
        edition.write_json(YARDSTICK, &yardstick)?;
        edition.publish(&[]).map(|()| yardstick)
    }

    /// Reads a folder's yardstick.json, if it has one.
    pub fn load(folder: &Path) -> Option<Self> {
        read_versioned(&folder.join(YARDSTICK), FORMAT).ok()
    }
}

/// In a sentence.
impl fmt::Display for Yardstick {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, moves): (_, Vec<f64>) =
            (&self.fewest_moves, self.fewest_moves.iter().filter_map(|it| it.moves).collect());
        if moves.is_empty() {
            let reason = if all.is_empty() {
                "it needs a pool of servers with regions"
            } else {
                "no assignment of whole cells fits"
            };
            return write!(out, "There is no yardstick: {reason}.");
        }
        write!(
            out,
            "Yardstick: one who knew the future would keep every host under capacity with {}{} moves",
            if all.iter().all(|it| it.is_exact) { "" } else { "no fewer than " },
            rounded(moves.iter().sum::<f64>() / moves.len() as f64)
        )?;
        match all.len() - moves.len() {
            _ if all.len() == 1 => {}
            0 => write!(out, " a workload")?,
            unfit => write!(out, " a workload, leaving out {unfit} on which nothing fits")?,
        }
        write!(out, " (first seed; warm-up included; borders free).")
    }
}
