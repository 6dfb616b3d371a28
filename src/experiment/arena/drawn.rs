//! Workloads for balancers, drawn from a seed and sized so that a balanced assignment fits.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use crate::balance::{Balancer, PolicyFailure, bisect};
use crate::experiment::Step;
use crate::experiment::error::{Done, refuse};
use crate::hosting::{LoadView, Plan};
use crate::random::{Purpose, Stream, unit};
use crate::stats::significant;
use crate::world::{Generated, Map, Terrain, WorldSettings};
use crate::{Scenario, Simulation};

const WORKLOAD: Purpose = Purpose::named("drawn workloads");
const MOST_WORKLOADS: u32 = 1000;
const FEWEST_PLAYERS: f64 = 2000.0;
const MOST_PLAYERS: f64 = 50_000.0;
/// One workload in so many lasts an hour. It has few players, so that it costs little more than the rest.
const HOUR_EVERY: u32 = 7;
const MOST_PLAYERS_FOR_AN_HOUR: f64 = 3000.0;
/// One in so many is in a town of this many tiles each way, larger by this factor since half of it is built on.
const TOWN_EVERY: u32 = 4;
const TOWN_TILES: u32 = 128;
const TOWN_SCALE: f64 = 1.4;
const WARMUP_S: f64 = 60.0;
/// The pool's utilisation at its busiest, were it perfectly balanced, copies included.
const PEAK_UTILISATION: [f64; 2] = [0.7, 0.85];
/// The ticks of the run that measures it.
const PILOT_TICKS: f64 = 40.0;

/// The `Drawn` axis of an experiment.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub count: u32,
    pub seed: u64,
    pub most_players: Option<u32>,
    pub maps: bool,
}

impl Draw {
    fn most_players(self) -> f64 {
        self.most_players.map_or(MOST_PLAYERS, f64::from)
    }
}

/// What the players do. Workloads take these in turn, so that any few cover them all.
#[derive(Clone, Copy, Debug)]
enum Play {
    Hotspots,
    Herd,
    FlashCrowd,
    Churn,
    Failures,
}

const PLAYS: [(Play, &str); 5] = [
    (Play::Hotspots, "hotspots"),
    (Play::Herd, "herd"),
    (Play::FlashCrowd, "flash crowd"),
    (Play::Churn, "churn"),
    (Play::Failures, "failures"),
];

struct Dice(Stream);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        three_digits(low + (high - low) * unit(&mut self.0))
    }

    fn on_log_scale(&mut self, low: f64, high: f64) -> f64 {
        three_digits(low * libm::pow(high / low, unit(&mut self.0)))
    }

    fn chance(&mut self, share: f64) -> bool {
        unit(&mut self.0) < share
    }
}

fn three_digits(value: f64) -> f64 {
    significant(value, 3)
}

/// What a workload's parts are drawn to fit.
struct Frame {
    servers: u32,
    side_m: f64,
    duration_s: f64,
    town: Option<Terrain>,
}

impl Frame {
    fn place(&self, dice: &mut Dice) -> String {
        loop {
            let at = (dice.between(0.15, 0.85), dice.between(0.15, 0.85));
            if self.town.as_ref().is_none_or(|town| town.check_place("", at).is_ok()) {
                return format!("{at:?}");
            }
        }
    }

    /// Places are given, so that another seed has the same map and needs the same capacity.
    fn hotspots(&self, dice: &mut Dice, most: f64, drift_mps: f64) -> String {
        let count = dice.between(most / 3.0, most).ceil();
        let at: Vec<_> = (0..count as u32).map(|_| self.place(dice)).collect();
        let spread_m = (self.side_m * dice.between(0.09, 0.16) / count.sqrt()).round();
        let (share, heading, pace) = (dice.between(0.4, 0.7), dice.between(0.0, 360.0), 3.0 + drift_mps);
        format!(
            "mobility: Hotspots(count: {count}, at: [{}], zipf: 0.5, share: {share}, spread_m: {spread_m}, drift_mps: {drift_mps},
                drift_heading_deg: Some({heading}), speed_mps: ({pace}, {}), pause_s: (0, 30))",
            at.join(", "),
            2.0 * pace
        )
    }

    fn towns(&self, dice: &mut Dice) -> String {
        let drift_mps = if dice.chance(0.5) { dice.between(0.2, 1.0) } else { 0.0 };
        self.hotspots(dice, 3.0 + f64::from(self.servers) / 3.0, drift_mps)
    }

    /// A crowd comes and goes every ten minutes.
    fn crowds(&self, dice: &mut Dice) -> String {
        let crowd = |start_s: f64| {
            let (at_s, spread_m) =
                (start_s + dice.between(60.0, 100.0), (self.side_m * dice.between(0.05, 0.1)).round());
            let pace = three_digits(self.side_m / dice.between(200.0, 300.0));
            format!(
                "Gather(at_s: {at_s}, share: {}, at: {}, spread_m: {spread_m}, speed_mps: Some(({pace}, {}))), Disperse(at_s: {})",
                dice.between(0.15, 0.35),
                self.place(dice),
                2.0 * pace,
                at_s + dice.between(120.0, 180.0)
            )
        };
        let crowds: Vec<_> = (0..self.duration_s as u32).step_by(600).map(f64::from).map(crowd).collect();
        format!(
            "mobility: RandomWaypoint(speed_mps: (3, 7), pause_s: (0, 30)), events: [{}]",
            crowds.join(", ")
        )
    }

    fn at_share_s(&self, dice: &mut Dice, low: f64, high: f64) -> f64 {
        (WARMUP_S + (self.duration_s - WARMUP_S) * dice.between(low, high)).round()
    }

    /// The players' sessions, and the events.
    fn churn(&self, dice: &mut Dice) -> (String, String) {
        let sessions = format!(
            "population: Ramp(from_share: {}, to_share: 1, at_s: {WARMUP_S}, over_s: Some({})), sessions: Weibull(scale_s: {}, shape: 0.7), crash_share: 0.1",
            dice.between(0.3, 0.7),
            0.4 * self.duration_s,
            dice.between(200.0, 900.0)
        );
        let events = format!(
            "events: [LoginWave(at_s: {}, share: {}, over_s: 20), Disconnect(at_s: {}, share: {}, back_after_s: Some((5, 30)))]",
            self.at_share_s(dice, 0.3, 0.55),
            dice.between(0.1, 0.25),
            self.at_share_s(dice, 0.65, 0.8),
            dice.between(0.1, 0.4)
        );
        (sessions, events)
    }

    /// Up to a fifth of the servers fail, and half of those come back.
    fn failures(&self, dice: &mut Dice) -> String {
        let count = dice.between(1.0, (f64::from(self.servers) / 5.0).max(1.0)).round() as u32;
        let failure = |nth: u32| {
            let share = self.servers / count;
            let host = nth * share + (dice.between(0.0, share.into()) as u32).min(share - 1);
            let fail_s = self.at_share_s(dice, 0.0, 0.6);
            let recover_s = dice.chance(0.5).then(|| fail_s + dice.between(30.0, 90.0));
            format!("At(host: {host}, fail_s: {fail_s}, recover_s: {recover_s:?})")
        };
        (0..count).map(failure).collect::<Vec<_>>().join(", ")
    }
}

/// Notes the pool's highest utilisation, and keeps it balanced so that its copies are a balanced pool's.
struct Gauge(Arc<Mutex<f64>>);

impl Balancer for Gauge {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(bisect(view))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut peak = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *peak = peak.max(view.mean_utilisation());
        Ok(bisect(view))
    }
}

fn peak_utilisation(scenario: &Scenario) -> Done<f64> {
    let (mut pilot, peak) = (scenario.clone(), Arc::default());
    // No crowd lasts less than half a minute.
    pilot.time.tick_hz = (PILOT_TICKS / pilot.time.duration_s).max(1.0 / 30.0);
    (pilot.hosting.report_delay_s, pilot.network.samples_per_tick) = (0.0, Some(1));
    Simulation::builder(&pilot).balancer(Box::new(Gauge(Arc::clone(&peak)))).build()?.run()?;
    let peak = *peak.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(peak)
}

fn workload(draw: Draw, number: u32) -> Done<Step> {
    let dice = &mut Dice(WORKLOAD.stream(draw.seed, number.into(), 0));
    let (play, name) = PLAYS[number as usize % PLAYS.len()];
    let is_long = number % HOUR_EVERY == HOUR_EVERY - 1;
    let most_players = draw.most_players().min(if is_long { MOST_PLAYERS_FOR_AN_HOUR } else { f64::MAX });
    let players = dice.on_log_scale(FEWEST_PLAYERS, most_players).min(most_players);
    let servers = (players / dice.on_log_scale(150.0, 1000.0)).round().clamp(4.0, 64.0) as u32;
    let is_town = draw.maps && number % TOWN_EVERY == TOWN_EVERY - 1;
    let side_m = ((players * dice.on_log_scale(700.0, 1500.0)).sqrt()
        * if is_town { TOWN_SCALE } else { 1.0 })
    .round();
    let seed = WORKLOAD.bits(draw.seed, number.into(), 1) >> 32;
    let metres_per_tile = side_m / f64::from(TOWN_TILES);
    let map = is_town.then_some(Map::Town(Generated {
        columns: TOWN_TILES,
        rows: TOWN_TILES,
        metres_per_tile,
        seed,
    }));
    let town = map
        .as_ref()
        .map(|map| map.terrain(&[], &mut Vec::new()))
        .transpose()
        .map_err(crate::SimulationError::from)?;
    // From 40 to 160 cells for each server, whose area is 2.6 square radii.
    let cell_radius_m = (side_m / (2.6 * f64::from(servers) * dice.on_log_scale(40.0, 160.0)).sqrt()).round();
    let frame = Frame { servers, side_m, duration_s: if is_long { 3600.0 } else { 300.0 }, town };
    let (mut sessions, mut failures) = Default::default();
    let movement = match play {
        Play::Hotspots => frame.towns(dice),
        Play::Herd => {
            let drift_mps = dice.between(2.0, 4.0);
            frame.hotspots(dice, 2.0, drift_mps)
        }
        Play::FlashCrowd => frame.crowds(dice),
        Play::Churn => {
            let events;
            (sessions, events) = frame.churn(dice);
            format!("{}, {events}", frame.towns(dice))
        }
        Play::Failures => {
            failures = frame.failures(dice);
            frame.towns(dice)
        }
    };
    let (is_cpu_bound, is_unequal, is_stale) = (dice.chance(0.35), dice.chance(0.3), dice.chance(0.25));
    let traits = [
        (is_cpu_bound, "CPU-bound"),
        (is_unequal, "unequal"),
        (is_stale, "stale reports"),
        (is_long, "an hour"),
        (is_town, "in a town"),
    ];
    let traits: String = traits.iter().filter(|it| it.0).map(|it| format!(", {}", it.1)).collect();
    let label = format!("{} {name}: {players} on {servers}{traits}", number + 1);
    let mut scenario = Scenario::from_ron(&format!(
        "(
            name: {label:?},
            seed: {seed},
            time: (duration_s: {duration_s}, warmup_s: {WARMUP_S}, tick_hz: 1),
            world: (size: Fixed(width_m: {side_m}, height_m: {side_m}), cell_radius_m: {cell_radius_m}),
            players: (count: {players}, {sessions}),
            {movement},
            updates: (payload_bytes: 64, send: Periodic(rate_hz: 10)),
            interest: Radius(radius_m: {radius_m}),
            architecture: Zoned(servers: Fixed({servers})),
            hosting: (report_period_s: {period_s}, report_delay_s: {delay_s}, failures: [{failures}]),
            hardware: (server: (cpu_speed: 1000, up_mbps: 100000, down_mbps: 100000), server_scales: {scales}),
            network: (follow_jobs: false, samples_per_tick: Some(32)),
        )",
        duration_s = frame.duration_s,
        radius_m = dice.between(30.0, 50.0).round(),
        period_s = if is_stale { 3 } else { 1 },
        delay_s = u8::from(is_stale),
        scales = if is_unequal { "[1, 2, 1, 3]" } else { "[1]" },
    ))?;
    if is_town {
        scenario.world = WorldSettings { map, cell_radius_m, ..WorldSettings::default() };
    }
    let wanted = dice.between(PEAK_UTILISATION[0], PEAK_UTILISATION[1]);
    // The first guess makes the chosen resource the scarcest. The second pilot also divides the crowded cells.
    let server = &mut scenario.hardware.server;
    *(if is_cpu_bound { &mut server.cpu_speed } else { &mut server.up_mbps }) /= 1000.0;
    for _ in 0..2 {
        let (scale, server) = (peak_utilisation(&scenario)? / wanted, &mut scenario.hardware.server);
        let scarce = if is_cpu_bound { &mut server.cpu_speed } else { &mut server.up_mbps };
        *scarce = three_digits(*scarce * scale);
    }
    Ok(Step::new(label).scenario(scenario))
}

/// A workload does not depend on how many are drawn.
pub fn draw(draw: Draw) -> Done<Vec<Step>> {
    if !(1..=MOST_WORKLOADS).contains(&draw.count) {
        return refuse(format!("count is {}; allowed: 1 to {MOST_WORKLOADS}", draw.count));
    }
    if !(FEWEST_PLAYERS..=MOST_PLAYERS).contains(&draw.most_players()) {
        return refuse(format!(
            "most_players is {}; allowed: {FEWEST_PLAYERS} to {MOST_PLAYERS}",
            draw.most_players()
        ));
    }
    (0..draw.count).into_par_iter().map(|number| workload(draw, number)).collect()
}
