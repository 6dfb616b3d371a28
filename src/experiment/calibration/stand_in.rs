//! A load test's results for any costs, without running it again: the loop's closed form, corrected by one real run.
//! What that form does not know goes by slopes, from a further run for each setting.

use rayon::prelude::*;

use super::unknowns::Unknown;
use crate::experiment::Stop;
use crate::experiment::error::Done;
use crate::metrics::Metric;
use crate::metrics::catalogue::network::*;
use crate::metrics::catalogue::server_loop::*;
use crate::network::{Cycle, Loop, Workload};
use crate::scenario::Scenario;
use crate::simulation::Simulation;

/// The loops are looked at this many times in a run, and up to this many of them.
const MOMENTS: u64 = 3;
const LOOPS: usize = 6;
/// A link at this load adds a wait that the closed form lacks.
const BUSY: f64 = 0.5;
const SLOWER: f64 = 1.15;

/// The metrics of the closed form, each with its place in [`closed_form`]'s result. From `DELAYS` on they are delays.
const KNOWN: [(Metric, usize); 12] = [
    (SERVER_CPU_SHARE, 4),
    (UTILISATION_SERVER_CPU, 0),
    (SERVER_TICK_MS_MEAN, 1),
    (SERVER_TICK_MS_P99, 5),
    (SERVER_TICK_HZ_MEAN, 2),
    (SERVER_OUT_BYTES_PER_S, 3),
    (HOST_OUT_BYTES_PER_S, 3),
    (PLAYER_IN_BYTES_PER_S, 3),
    (DELAY_MEAN_MS, 6),
    (DELAY_P50_MS, 6),
    (DELAY_P95_MS, 7),
    (DELAY_P99_MS, 8),
];
const DELAYS: usize = 6;
type Form = [f64; 9];

/// What is fitted, and to what.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub unknowns: &'a [Unknown],
    pub metrics: &'a [Metric],
    pub stop: &'a Stop,
}

/// One run.
pub(super) struct Outcome {
    /// By metric; NaN where it has none. The CPU's share is not yet capped at 1.
    pub metrics: Vec<f64>,
    /// Of the busiest host.
    pub utilisation: f64,
    has_busy_link: bool,
    moments: Vec<Vec<Workload>>,
}

pub(super) struct StandIn {
    pub outcome: Outcome,
    settings: Option<Loop>,
    /// The values that it ran with, and the closed form for those.
    values: Vec<f64>,
    form: Form,
    /// By unknown and then for slowness: each metric's, where the closed form does not know it.
    slopes: Vec<Vec<f64>>,
}

/// A CPU's share, which goes on rising far beyond full load so that a fit can find its way back.
fn beyond_full(share: f64, utilisation: f64) -> f64 {
    share + (utilisation - 2.0).max(0.0)
}

fn place(metric: Metric) -> Option<usize> {
    KNOWN.iter().find(|it| it.0 == metric).map(|it| it.1)
}

impl Question<'_> {
    /// `slowness` multiplies all that the servers' CPUs take.
    pub(super) fn scenario(&self, base: &Scenario, values: &[f64], slowness: f64) -> Done<Scenario> {
        let numbers = self
            .unknowns
            .iter()
            .zip(values)
            .map(|(it, &value)| (it.key.as_str(), if it.is_whole { it.tidy(value) } else { value }));
        let mut scenario = base.with_numbers(numbers)?;
        scenario.hardware.server.cpu_speed /= slowness;
        Ok(scenario)
    }

    pub(super) fn run(&self, base: &Scenario, values: &[f64], slowness: f64) -> Done<Outcome> {
        let scenario = self.scenario(base, values, slowness)?;
        let (mut simulation, mut moments) = (Simulation::new(&scenario)?, Vec::new());
        let (first, ticks) = (scenario.time.warmup_ticks(), scenario.time.ticks());
        while let Some(tick) = simulation.step()?.map(|readings| readings.tick()) {
            self.stop.check()?;
            if (0..MOMENTS).any(|nth| tick == first + (ticks - first) * (2 * nth + 1) / (2 * MOMENTS)) {
                moments.extend(
                    scenario.network.server_loop().map(|settings| some_of(settings, simulation.workloads())),
                );
            }
        }
        moments.retain(|loops| !loops.is_empty());
        let summary = simulation.summary();
        let value = |metric: Metric| summary.metric(metric.name());
        let uncapped = |&metric: &Metric| match metric {
            SERVER_CPU_SHARE => {
                Some(beyond_full(value(metric)?, value(UTILISATION_SERVER_CPU).unwrap_or(0.0)))
            }
            _ => value(metric),
        };
        let links = [
            UTILISATION_SERVER_UPLINK,
            UTILISATION_SERVER_DOWNLINK,
            UTILISATION_PLAYER_DOWNLINK,
            UTILISATION_SHARED_UPLINK,
            UTILISATION_SHARED_DOWNLINK,
        ];
        Ok(Outcome {
            metrics: self.metrics.iter().map(|metric| uncapped(metric).unwrap_or(f64::NAN)).collect(),
            utilisation: value(UTILISATION_SERVER_CPU).or(value(UTILISATION_PEAK)).unwrap_or(0.0),
            has_busy_link: links.into_iter().filter_map(value).any(|load| load > BUSY),
            moments,
        })
    }

    /// Whether the closed form knows every unknown and every metric.
    pub(super) fn is_closed(&self) -> bool {
        self.unknowns.iter().all(|it| it.field.is_some())
            && self.metrics.iter().all(|&it| place(it).is_some())
    }

    pub(super) fn stand_in(&self, base: &Scenario, values: &[f64]) -> Done<StandIn> {
        let values: Vec<f64> = self
            .unknowns
            .iter()
            .zip(values)
            .map(|(it, &value)| if it.is_whole { it.tidy(value) } else { value })
            .collect();
        let outcome = self.run(base, &values, 1.0)?;
        let settings = base.network.server_loop().copied().filter(|_| !outcome.moments.is_empty());
        let slopes = |at: usize| {
            let is_known = |metric| {
                settings.is_some()
                    && place(metric).is_some()
                    && self.unknowns.get(at).is_none_or(|it| it.field.is_some())
            };
            if self.metrics.iter().all(|&metric| is_known(metric)) {
                return Ok(vec![0.0; self.metrics.len()]);
            }
            let mut moved = values.clone();
            let (slowness, step) = match self.unknowns.get(at) {
                Some(unknown) => {
                    moved[at] = unknown.nudged(values[at]);
                    (1.0, moved[at] - values[at])
                }
                None => (SLOWER, SLOWER - 1.0),
            };
            let changes = self
                .run(base, &moved, slowness)?
                .metrics
                .into_iter()
                .zip(&outcome.metrics)
                .map(|(after, before)| (after - before) / step);
            Ok(changes
                .zip(self.metrics)
                .map(|(slope, &metric)| if is_known(metric) || !slope.is_finite() { 0.0 } else { slope })
                .collect())
        };
        let slopes = (0..=values.len()).into_par_iter().map(slopes).collect::<Done<_>>()?;
        let mut stand_in = StandIn { outcome, settings, values, form: Form::default(), slopes };
        stand_in.form = stand_in.form_for(self, &stand_in.values, 1.0);
        Ok(stand_in)
    }
}

/// A few of a tick's loops, from the busiest down in even steps.
fn some_of(settings: &Loop, workloads: &[Workload]) -> Vec<Workload> {
    let mut all: Vec<_> = workloads
        .iter()
        .filter(|it| it.clients > 0.0)
        .map(|it| (Cycle::of(settings, it).utilisation, it))
        .collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.iter().step_by(all.len().div_ceil(LOOPS).max(1)).map(|it| it.1.condensed()).collect()
}

/// The busiest CPU's load, the tick's work and rate, the bytes, that CPU's share, the work's p99, and the mean, p95 and p99 of the delay in
/// the loop. The last two are slow to find, so they are 0 unless `has_tail`.
fn closed_form(settings: &Loop, loops: &[Workload], slowness: f64, has_tail: bool) -> Form {
    let (clients, mut form) = (loops.iter().map(|it| it.clients).sum::<f64>(), Form::default());
    for load in loops {
        let (cycle, share) = (Cycle::slowed(settings, load, slowness), load.clients / clients);
        let (mean_s, tail_s) =
            if has_tail { cycle.delays_s([0.05, 0.01]) } else { (cycle.delays_s([]).0, [0.0; 2]) };
        let [mean, p95, p99] = [mean_s, tail_s[0], tail_s[1]].map(|delay_s| 1e3 * share * delay_s);
        let own = [
            0.0,
            share * cycle.work_s,
            share / cycle.period_s,
            cycle.bytes_per_s(),
            0.0,
            share * cycle.work_p99_s(),
            mean,
            p95,
            p99,
        ];
        form = std::array::from_fn(|at| form[at] + own[at]);
        form[0] = form[0].max(cycle.utilisation);
        form[4] = form[4].max(beyond_full(cycle.cpu_share, cycle.utilisation));
    }
    form
}

impl StandIn {
    fn form_for(&self, question: &Question<'_>, values: &[f64], slowness: f64) -> Form {
        let Some(mut settings) = self.settings else { return Form::default() };
        for (unknown, &value) in question.unknowns.iter().zip(values) {
            unknown.field.into_iter().for_each(|field| *field(&mut settings) = value);
        }
        let has_tail = question.metrics.iter().any(|&metric| place(metric) > Some(DELAYS));
        let forms =
            self.outcome.moments.iter().map(|loops| closed_form(&settings, loops, slowness, has_tail));
        forms.fold(Form::default(), |mean, form| {
            std::array::from_fn(|at| mean[at] + form[at] / self.outcome.moments.len() as f64)
        })
    }

    /// Whether it holds far from the values that it ran with.
    pub(super) fn reaches_far(&self, question: &Question<'_>) -> bool {
        question.is_closed()
            && !self.outcome.has_busy_link
            && self.settings.is_some_and(|it| it.budget_bytes.is_none())
    }

    /// By metric.
    pub(super) fn estimate(&self, question: &Question<'_>, values: &[f64], slowness: f64) -> Vec<f64> {
        let form = self.form_for(question, values, slowness);
        let steps = values.iter().zip(&self.values).map(|(new, old)| new - old).chain([slowness - 1.0]);
        let estimate = |(at, (&metric, &real)): (usize, (&Metric, &f64))| {
            let moved = match place(metric).filter(|&place| self.form[place] > 0.0) {
                Some(place @ DELAYS..) => real + form[place] - self.form[place],
                Some(place) => real * form[place] / self.form[place],
                None => real,
            };
            let sloped: f64 = steps.clone().zip(&self.slopes).map(|(step, slopes)| step * slopes[at]).sum();
            (moved + sloped).max(1e-6 * real)
        };
        question.metrics.iter().zip(&self.outcome.metrics).enumerate().map(estimate).collect()
    }

    /// The busiest CPU's load for other values, or as it ran if the closed form does not tell.
    pub(super) fn utilisation(&self, question: &Question<'_>, values: &[f64], slowness: f64) -> f64 {
        if self.settings.is_some() {
            self.form_for(question, values, slowness)[0]
        } else {
            self.outcome.utilisation * slowness
        }
    }
}
