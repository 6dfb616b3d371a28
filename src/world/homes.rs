//! Which network area each player lives in. That follows from its id and its class.

use super::{Daily, PlayerId};
use crate::random::Purpose;
use crate::stats::ratio;

const AREA: Purpose = Purpose::named("network area");

#[derive(Clone, Debug)]
pub(crate) struct Homes {
    seed: u64,
    /// By class: the areas' weights, and the same added up.
    weights: Vec<Vec<f64>>,
    running: Vec<Vec<f64>>,
    /// By area.
    pub(super) cycles: Vec<Option<Daily>>,
}

impl Homes {
    /// `weights` are by class, and then by area.
    pub(crate) fn new(seed: u64, weights: Vec<Vec<f64>>, cycles: Vec<Option<Daily>>) -> Self {
        let add = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        let running = weights.iter().map(|weights| weights.iter().scan(0.0, add).collect()).collect();
        Self { seed, weights, running, cycles }
    }

    pub(crate) fn of(&self, id: PlayerId, class: u8) -> usize {
        let (running, last) = (&self.running[usize::from(class)], self.cycles.len() - 1);
        let drawn = AREA.unit(self.seed, id.into(), 0) * running[last];
        running.partition_point(|&sum| sum <= drawn).min(last)
    }

    /// Of all areas together, for a class.
    pub(crate) fn weight(&self, class: usize) -> f64 {
        self.running[class][self.cycles.len() - 1]
    }

    /// The share of a class's players that are in an area.
    pub(crate) fn share(&self, area: usize, class: usize) -> f64 {
        ratio(self.weights[class][area], self.weight(class))
    }
}
