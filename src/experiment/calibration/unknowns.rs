//! The settings that are fitted, and what is assumed of them before any load test.

use libm::{exp, log};

use crate::experiment::error::{Done, refuse};
use crate::network::{Loop, LoopCosts};
use crate::scenario::Scenario;
use crate::stats::significant;

/// Before the data, a cost or a size is known to a factor of 20 either way: one standard deviation of its logarithm.
const PRIOR_SPREAD: f64 = 3.0;
/// A tick's variation has no unit to be wrong about, and is known to a factor of three.
const VARIATION_SPREAD: f64 = 1.1;
const LARGEST: f64 = 1e6;

type Field = fn(&mut Loop) -> &mut f64;

/// A loop's costs and sizes, each with the value to start from if the scenario has 0.
const OF_LOOP: [(&str, Field, f64); 14] = [
    ("cost.tick_us", |it| &mut it.cost.tick_us, 200.0),
    ("cost.input_us", |it| &mut it.cost.input_us, 5.0),
    ("cost.entity_us", |it| &mut it.cost.entity_us, 2.0),
    ("cost.client_us", |it| &mut it.cost.client_us, 5.0),
    ("cost.sent_us", |it| &mut it.cost.sent_us, 0.1),
    ("cost.packet_us", |it| &mut it.cost.packet_us, 5.0),
    ("cost.byte_ns", |it| &mut it.cost.byte_ns, 1.0),
    ("cost.variation", |it| &mut it.cost.variation, 0.2),
    ("cost.between_share", |it| &mut it.cost.between_share, 0.5),
    ("cost.early_share", |it| &mut it.cost.early_share, 0.5),
    ("sizes.snapshot_bytes", |it| &mut it.sizes.snapshot_bytes, 8.0),
    ("sizes.delta_bytes", |it| &mut it.sizes.delta_bytes, 16.0),
    ("sizes.full_bytes", |it| &mut it.sizes.full_bytes, 64.0),
    ("sizes.other_bytes_per_s", |it| &mut it.sizes.other_bytes_per_s, 100.0),
];
const OF_RELAY: [&str; 3] = ["network.cpu.update_us", "network.cpu.copy_us", "updates.payload_bytes"];

#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub key: String,
    /// The scenario's own value.
    pub given: f64,
    /// Where the fit starts, on the scale of [`Self::value`].
    pub start: f64,
    pub is_whole: bool,
    /// If the loop's closed form knows it.
    pub field: Option<Field>,
    is_share: bool,
}

impl Unknown {
    /// The settings named or, without any, the costs and sizes of the scenario's way of forwarding. `set` are those
    /// that the rows set.
    pub(super) fn all(scenario: &Scenario, named: &[String], set: &[String]) -> Done<Vec<Self>> {
        let of_loop = |name: &str| format!("network.forwarding.{name}");
        let is_set = |key: &String| {
            set.iter().any(|it| {
                key.strip_prefix(it.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
        };
        let mut keys: Vec<String> = match scenario.network.server_loop() {
            _ if !named.is_empty() => named.to_vec(),
            Some(_) => OF_LOOP.iter().map(|it| of_loop(it.0)).filter(|key| !is_set(key)).collect(),
            None => OF_RELAY.map(String::from).into_iter().filter(|key| !is_set(key)).collect(),
        };
        // A loop's own may go by their last word.
        for key in &mut keys {
            let mut names = OF_LOOP.iter().map(|it| it.0).chain(["cost.cores", "cost.parallel_share"]);
            *key = names.find(|it| it.split('.').next_back() == Some(key)).map_or(key.clone(), of_loop);
        }
        let unknown = |(at, key): (usize, &String)| {
            let Some(number) = scenario.number(key).filter(|_| !keys[..at].contains(key) && !is_set(key))
            else {
                return refuse(format!(
                    "{key} cannot be fitted: it must be a number in the scenario, named once, that no column sets"
                ));
            };
            let (known, is_share) =
                (OF_LOOP.iter().find(|it| of_loop(it.0) == *key), key.ends_with("_share"));
            let is_inside = number.value > 0.0 && (!is_share || number.value < 1.0);
            let value = if is_inside {
                number.value
            } else {
                known.map_or(if is_share { 0.5 } else { 1.0 }, |it| it.2)
            };
            let start = log(if is_share { value / (1.0 - value) } else { value });
            Ok(Self {
                key: key.clone(),
                given: number.value,
                start,
                is_whole: number.is_whole,
                field: known.map(|it| it.1),
                is_share,
            })
        };
        match keys.is_empty() {
            true => refuse(
                "the columns set every cost and size, so there is nothing to fit; name settings with --fit",
            ),
            false => keys.iter().enumerate().map(unknown).collect(),
        }
    }

    pub(super) fn is_variation(&self) -> bool {
        self.key.ends_with("cost.variation")
    }

    pub(super) fn prior_spread(&self) -> f64 {
        if self.is_variation() { VARIATION_SPREAD } else { PRIOR_SPREAD }
    }

    /// The fit moves freely along a logarithm or, for a share, a log-odds.
    pub(super) fn value(&self, place: f64) -> f64 {
        if self.is_share {
            1.0 / (1.0 + exp(-place))
        } else {
            exp(place).min(if self.is_variation() { LoopCosts::MOST_VARIATION } else { LARGEST })
        }
    }

    /// As a scenario is to have it.
    pub(super) fn tidy(&self, value: f64) -> f64 {
        if self.is_whole { value.round().max(1.0) } else { four_digits(value) }
    }

    /// A nearby value, from which a run tells the slope.
    pub(super) fn nudged(&self, value: f64) -> f64 {
        match self.is_share {
            true => value + if value < 0.5 { 0.1 } else { -0.1 },
            false => self.tidy(1.15 * value).max(if self.is_whole { value + 1.0 } else { 0.0 }),
        }
    }
}

pub(super) fn four_digits(value: f64) -> f64 {
    significant(value, 4)
}

pub(super) fn values(unknowns: &[Unknown], places: &[f64]) -> Vec<f64> {
    unknowns.iter().zip(places).map(|(unknown, &place)| unknown.value(place)).collect()
}
