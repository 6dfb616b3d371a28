//! The world, tested against closed forms, brute force and cases worked by hand.

mod events;
mod limits;
mod maps;
mod models;
mod population;
mod sending;
mod slots;
mod traces;

use std::collections::BTreeMap;

use fearless_simd::Level;
use ron::extensions::Extensions;
use serde::Deserialize;

use super::*;
use crate::metrics::{Metric, Readings, Value};

/// The world's part of a scenario.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setup {
    seed: u64,
    time: TimeSettings,
    world: WorldSettings,
    players: PlayerSettings,
    mobility: Mobility,
    events: Vec<Event>,
    updates: UpdateSettings,
    classes: Vec<PlayerClass>,
}

impl Setup {
    fn of(fields: &str) -> Self {
        let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
        ron::Options::default().with_default_extension(extensions).from_str(&format!("({fields})")).unwrap()
    }

    fn spec(&self) -> WorldSpec<'_> {
        let Self { seed, time, world, players, mobility, events, updates, classes } = self;
        WorldSpec { seed: *seed, time, world, players, mobility, events, updates, classes, homes: None }
    }
}

/// Shows every tick to `look`.
fn watch(fields: &str, mut look: impl FnMut(&World)) {
    let setup = Setup::of(fields);
    let mut world = World::new(&setup.spec(), Level::new()).unwrap();
    look(&world);
    for _ in 1..setup.time.ticks() {
        world.advance().unwrap();
        look(&world);
    }
}

fn each_tick<T>(fields: &str, mut measure: impl FnMut(&World) -> T) -> Vec<T> {
    let mut values = Vec::new();
    watch(fields, |world| values.push(measure(world)));
    values
}

fn reading(world: &World, metric: Metric) -> f64 {
    let mut readings = Readings::new(world.tick_hz());
    world.record(&mut readings);
    match readings.value(metric).unwrap() {
        Value::Count(count) => count as f64,
        Value::Real(real) => real,
    }
}

type Places = BTreeMap<PlayerId, [f64; 2]>;

fn places(world: &World) -> Places {
    (0..world.len()).map(|slot| (world.ids()[slot], [world.xs_m()[slot], world.ys_m()[slot]])).collect()
}

fn apart(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// How far each player went between two ticks.
fn steps<'a>(before: &'a Places, after: &'a Places) -> impl Iterator<Item = f64> + 'a {
    after.iter().filter_map(|(id, &at)| Some(apart(*before.get(id)?, at)))
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn share_of(tests: impl IntoIterator<Item = bool>) -> f64 {
    mean(tests.into_iter().map(f64::from))
}

#[track_caller]
fn near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

/// Every generated model, with the highest speed at which it walks.
const MODELS: [(&str, f64); 10] = [
    ("Static()", 0.0),
    ("RandomWaypoint(pause_s: (0, 4))", 7.0),
    ("RandomWaypoint(start: Uniform)", 7.0),
    ("Hotspots(spread_m: 30, drift_mps: 3, pause_s: (0, 4))", 7.0),
    ("RandomWalk()", 7.0),
    ("GaussMarkov()", 10.0),
    ("LevyWalk()", 7.0),
    ("Parties(pause_s: (0, 4))", 7.0),
    ("Teleport(stay_s: 10)", f64::INFINITY),
    ("Mixed(parts: [(model: Parties()), (model: RandomWalk()), (model: Static())])", 7.0),
];
