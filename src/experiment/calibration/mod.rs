//! Fitting a scenario's costs to load tests of a real server, and predicting others. docs/calibration.md has the method.

mod doubts;
mod fit;
mod predict;
mod result;
mod stand_in;
mod tests_table;
mod unknowns;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use result::{Calibration, Confounded, Fitted, FittedRow, Predicted, Prediction};

use super::error::{Done, ExperimentError, refuse};
use super::files::{CALIBRATION, FIT, MANIFEST, PREDICTIONS, PROVENANCE, REPORT, SCENARIO, SUMMARY};
use super::keys::Inputs;
use super::writing::{ensure_ours, is_ours};
use super::{Pool, Provenance, Runner, Stop};
use crate::formats::ColumnName;
use crate::random::Purpose;
use crate::scenario::Draft;
use crate::stats::{ratio, rounded};
use fit::{Draw, Fit, Spreads, Test};
use predict::{capped, interval};
use stand_in::{Question, StandIn};
use tests_table::Tests;
use unknowns::{Unknown, four_digits, values};

const SLOWNESS: Purpose = Purpose::named("speed of a plausible machine");
const DRAWS: usize = 199;
/// A metric whose errors are larger than this, by their root mean square, is not fitted by the model.
const MOST_ERROR: f64 = 0.22;
/// The figures must outnumber what they determine by this many.
const LEAST_FREEDOM: f64 = 3.0;
/// Where only slopes are known, a round moves no setting further than this, on the scale of logarithms.
const LONGEST_MOVE: f64 = 1.5;

const SPEED: &str = "hardware.server.cpu_speed";

/// A scenario, and load tests of the server that it stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibrator {
    /// All that the tests have in common.
    pub scenario: Draft,
    /// A table with a row for each test: columns named by a setting's key set it, and those named by a metric were measured.
    pub measurements: PathBuf,
    /// A table of tests to predict.
    pub predict: Option<PathBuf>,
    /// What columns of other names hold.
    pub columns: Vec<ColumnName>,
    /// The settings to fit. With none, the costs and sizes of the scenario's way of forwarding.
    pub fit: Vec<String>,
}

impl Calibrator {
    /// It fits the usual settings, and predicts nothing.
    pub fn new(scenario: impl Into<Draft>, measurements: impl Into<PathBuf>) -> Self {
        Self {
            scenario: scenario.into(),
            measurements: measurements.into(),
            predict: None,
            columns: Vec::new(),
            fit: Vec::new(),
        }
    }

    /// Fits and predicts, and writes scenario.ron, fit.csv, predictions.csv and calibration.json into a folder.
    pub fn run(&self, runner: &Runner<'_>, folder: &Path) -> Done<Calibration> {
        if [MANIFEST, SUMMARY].iter().any(|name| is_ours(&folder.join(name))) {
            return refuse(format!(
                "{} holds another kind of result; choose another folder",
                folder.display()
            ));
        }
        let outputs = [SCENARIO, FIT, PREDICTIONS, CALIBRATION, PROVENANCE, REPORT[0]];
        ensure_ours(folder, &outputs)?;
        let tables: Vec<&Path> = [Some(&self.measurements), self.predict.as_ref()]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
            .collect();
        let is_output = |path: &&&Path| {
            path.canonicalize().is_ok_and(|path| {
                outputs.iter().any(|it| folder.join(it).canonicalize().is_ok_and(|it| it == path))
            })
        };
        if let Some(path) = tables.iter().find(is_output) {
            return refuse(format!(
                "{} would be replaced by the results; choose another folder",
                path.display()
            ));
        }
        let (base, each_bytes) =
            (self.scenario.validated()?, runner.memory_bytes / runner.threads.max(1) as u64);
        let read = |path: &Path, is_planned| {
            Tests::read(path, (&self.scenario, each_bytes), &self.columns, is_planned)
        };
        let (tests, planned) = (
            read(&self.measurements, false)?,
            self.predict.as_deref().map(|path| read(path, true)).transpose()?,
        );
        let mut unknowns = Unknown::all(&base, &self.fit, &tests.table.settings)?;
        if let Some(key) = planned
            .iter()
            .flat_map(|it| &it.table.settings)
            .find(|key| unknowns.iter().any(|it| it.key == **key))
        {
            return refuse(format!(
                "{key} is fitted, so the table to predict cannot set it; name the settings to fit with --fit"
            ));
        }
        let (calibration, plausible) = Pool::new(runner.threads)?.run(0, || {
            let stop = &runner.stop;
            drop_idle(&mut unknowns, &tests, stop)?;
            calibrate(
                Question { unknowns: &unknowns, metrics: &tests.metrics, stop },
                &tests,
                planned.as_ref(),
            )
        })?;
        let mut scenario =
            base.with_numbers(calibration.fitted.iter().map(|it| (it.key.as_str(), it.value)))?;
        scenario.plausible = plausible;
        let mut inputs = Inputs::default();
        inputs.read(&scenario);
        tables
            .iter()
            .for_each(|path| inputs.read_file(&std::path::absolute(path).unwrap_or_else(|_| path.into())));
        calibration.write(folder, &scenario, &Provenance::now(inputs.list(None))).map(|()| calibration)
    }
}

fn stand_ins(question: Question<'_>, tests: &Tests, values: &[f64]) -> Done<Vec<StandIn>> {
    if tests.scenarios.iter().any(|it| it.network.server_loop().is_some_and(|it| it.video.is_some())) {
        return refuse(
            "a loop with video cannot be calibrated; set network.forwarding.video from your own measurements"
                .to_owned(),
        );
    }
    let stand_ins = tests
        .scenarios
        .par_iter()
        .map(|scenario| question.stand_in(scenario, values))
        .collect::<Done<Vec<_>>>()?;
    for (nth, (stand_in, row)) in stand_ins.iter().zip(&tests.table.rows).enumerate() {
        if let Some(at) = (0..row.measured.len())
            .find(|&at| row.measured[at].is_some() && stand_in.outcome.metrics[at].is_nan())
        {
            let advice = if tests.scenarios[nth].network.server_loop().is_none() {
                "; a server that works in ticks needs network.forwarding: Loop"
            } else {
                ""
            };
            return refuse(format!(
                "{} was measured in row {}, but has no meaning in that scenario{advice}",
                question.metrics[at].name(),
                nth + 1
            ));
        }
    }
    Ok(stand_ins)
}

fn paired<'a>(stand_ins: &'a [StandIn], tests: &'a Tests) -> Vec<Test<'a>> {
    stand_ins
        .iter()
        .zip(&tests.table.rows)
        .map(|(stand_in, row)| Test { stand_in, measured: &row.measured })
        .collect()
}

/// A setting at the end of its range, of which the figures tell nothing, stays there. A tick's variation shows only
/// under load, so it is always kept.
fn drop_idle(unknowns: &mut Vec<Unknown>, tests: &Tests, stop: &Stop) -> Done {
    let (question, starts) = (
        Question { unknowns, metrics: &tests.metrics, stop },
        unknowns.iter().map(|it| it.start).collect::<Vec<_>>(),
    );
    let stand_ins = stand_ins(question, tests, &values(unknowns, &starts))?;
    let jacobian =
        Fit::new(question, paired(&stand_ins, tests), starts.clone(), Spreads::usual(tests.metrics.len()))
            .jacobian(&starts);
    let is_felt: Vec<bool> =
        jacobian.rows(0, jacobian.nrows() - starts.len()).column_iter().map(|it| it.amax() > 1e-6).collect();
    if !is_felt.contains(&true) {
        return refuse(
            "none of the settings to fit changes any measured figure; measure the server's CPU, tick or bytes, or name others with --fit",
        );
    }
    let mut is_felt = is_felt.into_iter();
    unknowns.retain(|it| {
        is_felt.next() == Some(true)
            || it.is_variation()
            || (it.value(it.start) - it.given).abs() <= 1e-9 * it.given
    });
    Ok(())
}

type Plausible = Vec<(String, Vec<f64>)>;

fn calibrate(
    question: Question<'_>,
    tests: &Tests,
    planned: Option<&Tests>,
) -> Done<(Calibration, Plausible)> {
    let (unknowns, seed) = (question.unknowns, tests.scenarios[0].seed);
    let (mut places, mut spreads) =
        (unknowns.iter().map(|it| it.start).collect::<Vec<_>>(), Spreads::usual(tests.metrics.len()));
    let (rounds, longest) = if question.is_closed() { (2, f64::INFINITY) } else { (8, LONGEST_MOVE) };
    for _ in 0..rounds {
        let stand_ins = stand_ins(question, tests, &values(unknowns, &places))?;
        let mut fit = Fit::new(question, paired(&stand_ins, tests), places.clone(), spreads);
        fit.settle();
        places
            .iter_mut()
            .zip(fit.places)
            .for_each(|(old, new)| *old += (new - *old).clamp(-longest, longest));
        spreads = fit.spreads;
    }
    let best: Vec<f64> = unknowns.iter().zip(&places).map(|(it, &place)| it.tidy(it.value(place))).collect();
    let stand_ins = stand_ins(question, tests, &best)?;
    let fit = Fit::new(question, paired(&stand_ins, tests), places, spreads);
    let errors = errors(&fit);
    let unfit = judge(&fit, &errors)?;
    let draws = fit.draws(seed, DRAWS);
    let fitted: Vec<_> = unknowns
        .iter()
        .enumerate()
        .map(|(at, it)| describe(it, best[at], draws.iter().map(|draw| draw.values[at]).collect()))
        .collect();
    let mut by_load: Vec<usize> = (0..stand_ins.len()).collect();
    by_load.sort_by(|&a, &b| stand_ins[a].outcome.utilisation.total_cmp(&stand_ins[b].outcome.utilisation));
    let (middle, heaviest) = (by_load[by_load.len() / 2], &stand_ins[by_load[by_load.len() - 1]]);
    let predict = |planned: &Tests| {
        let row = |(nth, scenario)| {
            let (metrics, times_heaviest_test) =
                question.predict(scenario, (&best, &draws), heaviest.outcome.utilisation)?;
            Ok(Prediction { settings: planned.settings(nth), times_heaviest_test, metrics })
        };
        planned.scenarios.par_iter().enumerate().map(row).collect::<Done<Vec<_>>>()
    };
    let row = |(nth, test): (usize, &Test<'_>)| {
        let figures = tests.metrics.iter().zip(test.measured).zip(&test.stand_in.outcome.metrics);
        let metrics = figures.map(|((&metric, &measured), &model)| {
            (metric.name().into(), (measured, model.is_finite().then(|| capped(metric, model))))
        });
        FittedRow { settings: tests.settings(nth), metrics: metrics.collect() }
    };
    let calibration = Calibration {
        format: result::FORMAT,
        name: tests.scenarios[0].name.clone(),
        unfit,
        confounded: doubts::confounded(&fit, &draws, &fitted, (middle + 1, &tests.scenarios[middle])),
        fitted,
        errors,
        speed_spread: fit.spreads.deviations[tests.metrics.len()],
        ignored: tests.table.ignored.clone(),
        notes: unmeasured(question)
            .into_iter()
            .chain(planned.into_iter().flat_map(|planned| notes(tests, planned)))
            .collect(),
        rows: fit.tests.iter().enumerate().map(row).collect(),
        predictions: planned.map(predict).transpose()?.unwrap_or_default(),
    };
    Ok((calibration, plausible(question, (&best, &draws), heaviest, seed)))
}

fn errors(fit: &Fit<'_>) -> Vec<(String, f64)> {
    let typical = |(at, &metric): (usize, &crate::metrics::Metric)| {
        let errors = fit.tests.iter().filter_map(|test| {
            Some(fit::error(metric, test.measured[at]?, test.stand_in.outcome.metrics[at]))
        });
        (
            metric.name().to_owned(),
            ratio(errors.clone().map(|it| it * it).sum(), errors.count() as f64).sqrt(),
        )
    };
    fit.question.metrics.iter().enumerate().map(typical).collect()
}

/// Gives the metrics that the model does not fit, unless they are most, or the figures too few to tell.
fn judge(fit: &Fit<'_>, errors: &[(String, f64)]) -> Done<Vec<String>> {
    let unfit: Vec<_> = errors.iter().filter(|it| it.1 > MOST_ERROR).collect();
    if 2 * unfit.len() > errors.len() {
        let misses = unfit
            .iter()
            .map(|(name, error)| format!("{name} by a factor of {}", rounded(libm::exp(*error))))
            .collect::<Vec<_>>()
            .join(", ");
        return Err(ExperimentError::Failed(format!(
            "the model cannot fit these load tests: at its best it typically misses {misses}. Check the columns' units, and that the scenario and the rows say all that differed between the tests. Nothing was written"
        )));
    }
    match fit.spreads.freedom.iter().sum::<f64>() < LEAST_FREEDOM {
        true => refuse(
            "there are too few rows: the settings can match these figures whether or not the model holds. Add load tests or measured columns, or fit fewer settings with --fit",
        ),
        false => Ok(unfit.into_iter().map(|it| it.0.clone()).collect()),
    }
}

fn describe(unknown: &Unknown, value: f64, draws: Vec<f64>) -> Fitted {
    let (low, high) = interval(draws);
    let (low, high) = (four_digits(low).min(value), four_digits(high).max(value));
    let is_determined = if unknown.key.ends_with("_share") { high - low <= 0.3 } else { high <= 2.0 * low };
    Fitted { key: unknown.key.clone(), given: unknown.given, value, interval: (low, high), is_determined }
}

/// What a capacity will rest on, though no column measured it.
fn unmeasured(question: Question<'_>) -> Option<String> {
    let has = |words: &[&str]| {
        question.metrics.iter().any(|metric| words.iter().any(|word| metric.name().contains(word)))
    };
    if !has(&["cpu", "tick", "delay"]) {
        return Some("no CPU, tick or delay was measured, so the CPU costs are still guesses, and so is any capacity that they limit".into());
    }
    (question.unknowns.iter().any(Unknown::is_variation) && !has(&["p99", "p95", "tick_hz"])).then(|| {
        "nothing measured shows how much ticks vary, which widens a capacity's range; measure server_tick_ms_p99 or delay_p99_ms".into()
    })
}

fn notes(tests: &Tests, planned: &Tests) -> Vec<String> {
    let lacking = tests.table.settings.iter().filter(|key| !planned.table.settings.contains(key));
    let lacking =
        lacking.map(|key| format!("the table to predict does not set {key}, so it has the scenario's value"));
    let ignored = planned.table.ignored.iter().filter(|name| !tests.table.ignored.contains(name));
    lacking
        .chain(ignored.map(|name| format!("the column {name} of the table to predict is ignored")))
        .collect()
}

/// Every tenth draw in the order of the heaviest test's load, each on a machine of its own speed when that is full.
fn plausible(
    question: Question<'_>,
    (best, draws): (&[f64], &[Draw]),
    heaviest: &StandIn,
    seed: u64,
) -> Plausible {
    let (random, times_heaviest) =
        (&mut SLOWNESS.stream(seed, 0, 0), 1.0 / heaviest.outcome.utilisation.max(1e-3));
    let slowed = draws.iter().map(|draw| (draw, draw.slowness(times_heaviest, random)));
    let mut all: Vec<_> = slowed
        .map(|(draw, slowness)| (heaviest.utilisation(&question, &draw.values, slowness), draw, slowness))
        .collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let chosen = all.iter().skip(9).step_by(10);
    // The variation alone can end a capacity, so a stray draw of it must not set the range.
    let factors = |at: usize| {
        let ends = question.unknowns[at]
            .is_variation()
            .then(|| interval(draws.iter().map(|it| it.values[at]).collect()));
        let value =
            |draw: &Draw| ends.map_or(draw.values[at], |(low, high)| draw.values[at].clamp(low, high));
        chosen.clone().map(|it| four_digits(ratio(value(it.1), best[at]))).collect()
    };
    let mut plausible: Plausible =
        question.unknowns.iter().enumerate().map(|(at, it)| (it.key.clone(), factors(at))).collect();
    if plausible.iter().all(|it| it.0 != SPEED) {
        plausible.push((SPEED.into(), chosen.map(|it| four_digits(1.0 / it.2)).collect()));
    }
    plausible
}
