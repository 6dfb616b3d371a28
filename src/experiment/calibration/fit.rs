//! Least squares on relative errors, and the other values that the data allow.
//!
//! A test misses the model in two ways: its machine ran faster or slower as a whole, and each figure has a scatter of
//! its own. Both spreads are estimated from the errors that are left, each over its own degrees of freedom.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use libm::{exp, log};
use nalgebra::{DMatrix, DVector, Dyn, Owned};
use rayon::prelude::*;

use super::stand_in::{Question, StandIn};
use super::unknowns::values;
use crate::metrics::Metric;
use crate::metrics::catalogue::server_loop::SERVER_CPU_SHARE;
use crate::random::{Purpose, Stream, normal};

const DRAW: Purpose = Purpose::named("plausible costs");
/// What a spread is taken to be without data. It counts as one degree of freedom.
const USUAL_SPREAD: f64 = 0.05;
/// For slopes, on the scale of logarithms.
const STEP: f64 = 1e-4;
/// A CPU that was measured above this may have been asked for any amount more.
const FULL: f64 = 0.95;

/// One load test.
#[derive(Clone, Copy)]
pub(super) struct Test<'a> {
    pub stand_in: &'a StandIn,
    /// By metric.
    pub measured: &'a [Option<f64>],
}

/// By metric, and last for the speed of a test's machine: the standard deviation of a logarithm.
#[derive(Clone, Debug)]
pub(super) struct Spreads {
    pub deviations: Vec<f64>,
    pub freedom: Vec<f64>,
}

/// One set of values that the data allow, and the spreads that go with it.
pub(super) struct Draw {
    pub values: Vec<f64>,
    pub deviations: Vec<f64>,
}

pub(super) struct Fit<'a> {
    pub question: Question<'a>,
    pub tests: Vec<Test<'a>>,
    pub places: Vec<f64>,
    pub spreads: Spreads,
    /// By test and metric: how the logarithm of a figure goes with that of the machine's slowness.
    leanings: Vec<Vec<f64>>,
}

/// Shares that are mostly 0 are compared from a little above that.
pub(super) fn offset(metric: Metric) -> f64 {
    if metric != SERVER_CPU_SHARE && metric.name().ends_with("_share") { 0.01 } else { 1e-12 }
}

/// The logarithm of what was measured over what the model gives.
pub(super) fn error(metric: Metric, measured: f64, model: f64) -> f64 {
    let model = if metric == SERVER_CPU_SHARE && measured > FULL { model.min(1.0) } else { model };
    log((measured + offset(metric)) / (model + offset(metric)))
}

impl Spreads {
    pub(super) fn usual(metrics: usize) -> Self {
        Self { deviations: vec![USUAL_SPREAD; metrics + 1], freedom: vec![0.0; metrics + 1] }
    }
}

impl<'a> Fit<'a> {
    pub(super) fn new(
        question: Question<'a>,
        tests: Vec<Test<'a>>,
        places: Vec<f64>,
        spreads: Spreads,
    ) -> Self {
        let mut fit = Self { question, tests, places, spreads, leanings: Vec::new() };
        fit.lean();
        fit
    }

    fn errors(&self, test: &Test<'_>, values: &[f64], slowness: f64) -> Vec<f64> {
        let estimates = test.stand_in.estimate(&self.question, values, slowness);
        let error = |at: usize| {
            test.measured[at].map_or(0.0, |it| error(self.question.metrics[at], it, estimates[at]))
        };
        (0..estimates.len()).map(error).collect()
    }

    fn lean(&mut self) {
        let values = values(self.question.unknowns, &self.places);
        let leaning = |test| {
            let [slow, fast] = [0.02, -0.02].map(|step| self.errors(test, &values, exp(step)));
            slow.iter().zip(fast).map(|(slow, fast)| (fast - slow) / 0.04).collect()
        };
        self.leanings = self.tests.iter().map(leaning).collect();
    }

    /// The variance that is left of a test's slowness, once its figures are known.
    fn doubt(&self, leanings: &[f64]) -> f64 {
        let terms = leanings.iter().chain([&1.0]).zip(&self.spreads.deviations);
        1.0 / terms.map(|(leaning, deviation)| leaning * leaning / (deviation * deviation)).sum::<f64>()
    }

    /// In standard deviations: each test's errors and its likeliest slowness, and then how far each unknown has moved.
    fn residuals(&self, places: &[f64]) -> DVector<f64> {
        let (values, deviations) = (values(self.question.unknowns, places), &self.spreads.deviations);
        let mut all = Vec::with_capacity(self.tests.len() * deviations.len() + places.len());
        for (test, leanings) in self.tests.iter().zip(&self.leanings) {
            let errors = self.errors(test, &values, 1.0);
            let terms = errors.iter().zip(leanings).zip(deviations);
            let slowness = self.doubt(leanings)
                * terms.clone().map(|((error, leaning), it)| error * leaning / (it * it)).sum::<f64>();
            all.extend(terms.map(|((error, leaning), deviation)| (error - leaning * slowness) / deviation));
            all.push(slowness / deviations[errors.len()]);
        }
        all.extend(
            places
                .iter()
                .zip(self.question.unknowns)
                .map(|(place, it)| (place - it.start) / it.prior_spread()),
        );
        all.into()
    }

    pub(super) fn jacobian(&self, places: &[f64]) -> DMatrix<f64> {
        let here = self.residuals(places);
        let column = |at: usize| {
            let mut moved = places.to_vec();
            moved[at] += STEP;
            (self.residuals(&moved) - &here) / STEP
        };
        DMatrix::from_columns(&(0..places.len()).map(column).collect::<Vec<_>>())
    }

    /// Of the unknowns' places, if they were normal.
    pub(super) fn covariance(&self) -> DMatrix<f64> {
        let (jacobian, unknowns) = (self.jacobian(&self.places), self.places.len());
        jacobian
            .tr_mul(&jacobian)
            .cholesky()
            .map_or_else(|| DMatrix::zeros(unknowns, unknowns), |it| it.inverse())
    }

    fn solve(&self, noise: DVector<f64>, tolerance: f64) -> Vec<f64> {
        let problem = Problem { fit: self, noise, places: self.places.clone().into() };
        let (solved, _) = LevenbergMarquardt::new()
            .with_ftol(tolerance)
            .with_scale_diag(false)
            .with_stepbound(0.5)
            .with_patience(10)
            .minimize(problem);
        solved.places.data.into()
    }

    /// Fits the unknowns and the spreads in turn.
    pub(super) fn settle(&mut self) {
        let rows = self.tests.len() * self.spreads.deviations.len() + self.places.len();
        for _ in 0..8 {
            self.places = self.solve(DVector::zeros(rows), 1e-7);
            self.lean();
            self.spread();
        }
    }

    fn spread(&mut self) {
        let (residuals, jacobian, covariance) =
            (self.residuals(&self.places), self.jacobian(&self.places), self.covariance());
        let groups = self.spreads.deviations.len();
        let (mut squares, mut freedom) = (vec![0.0; groups], vec![0.0; groups]);
        for (nth, (test, leanings)) in self.tests.iter().zip(&self.leanings).enumerate() {
            for group in (0..groups).filter(|&at| test.measured.get(at).is_none_or(Option::is_some)) {
                let (row, deviation) = (nth * groups + group, self.spreads.deviations[group]);
                // What the unknowns and the test's own slowness have taken up is no evidence of a small spread.
                let leaning = leanings.get(group).unwrap_or(&1.0) / deviation;
                let taken = (jacobian.row(row) * &covariance).dot(&jacobian.row(row))
                    + leaning * leaning * self.doubt(leanings);
                squares[group] += residuals[row] * residuals[row] * deviation * deviation;
                freedom[group] += (1.0 - taken).max(0.0);
            }
        }
        let deviation = |(squares, freedom): (&f64, &f64)| {
            ((squares + USUAL_SPREAD * USUAL_SPREAD) / (freedom + 1.0)).sqrt()
        };
        self.spreads = Spreads { deviations: squares.iter().zip(&freedom).map(deviation).collect(), freedom };
    }

    /// Each is the fit to data, and from a start, that noise of their own spread has moved (randomise-then-optimise).
    pub(super) fn draws(&self, seed: u64, count: usize) -> Vec<Draw> {
        let Spreads { deviations, freedom } = &self.spreads;
        let draw = |nth: usize| {
            let random = &mut DRAW.stream(seed, nth as u64, 0);
            let scales: Vec<f64> =
                freedom.iter().map(|freedom| student_scale(freedom + 1.0, random)).collect();
            let rows = scales
                .iter()
                .cycle()
                .take(self.tests.len() * scales.len())
                .copied()
                .chain(self.places.iter().map(|_| 1.0));
            let places =
                self.solve(rows.map(|scale| scale * normal(random)).collect::<Vec<_>>().into(), 1e-4);
            Draw {
                values: values(self.question.unknowns, &places),
                deviations: deviations.iter().zip(scales).map(|(it, scale)| it * scale).collect(),
            }
        };
        (0..count).into_par_iter().map(draw).collect()
    }
}

/// What a spread may really be, over its estimate with this many degrees of freedom.
fn student_scale(freedom: f64, random: &mut Stream) -> f64 {
    let count = freedom.round().clamp(2.0, 200.0);
    (count / (0..count as u32).map(|_| normal(random)).map(|it| it * it).sum::<f64>()).sqrt()
}

struct Problem<'a> {
    fit: &'a Fit<'a>,
    noise: DVector<f64>,
    places: DVector<f64>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Problem<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, places: &DVector<f64>) {
        self.places.copy_from(places);
    }

    fn params(&self) -> DVector<f64> {
        self.places.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some(self.fit.residuals(self.places.as_slice()) + &self.noise)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        Some(self.fit.jacobian(self.places.as_slice()))
    }
}
