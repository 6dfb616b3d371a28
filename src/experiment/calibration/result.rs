//! What a calibration found, and its files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::experiment::Provenance;
use crate::experiment::cells::{cell, figure, remarks, table};
use crate::experiment::error::Done;
use crate::experiment::files::{CALIBRATION, FIT, PREDICTIONS, PROVENANCE, REPORT, SCENARIO, read_versioned};
use crate::experiment::provenance::relative_to;
use crate::experiment::writing::{Edition, SCENARIO_SIGNATURE};
use crate::scenario::Scenario;
use crate::stats::rounded;

pub(super) const FORMAT: u32 = 1;

/// What a calibration found, as stored in calibration.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The version of this layout.
    pub format: u32,
    /// The scenario's.
    pub name: String,
    /// The measured metrics that the model does not fit.
    pub unfit: Vec<String>,
    /// Each setting that was fitted.
    pub fitted: Vec<Fitted>,
    /// Those that the tests cannot tell apart.
    pub confounded: Vec<Confounded>,
    /// Each measured metric, in the order of the columns, with the root mean square of its relative errors.
    pub errors: Vec<(String, f64)>,
    /// How much the speed of the tests' machine seems to have varied: the standard deviation of its logarithm.
    pub speed_spread: f64,
    /// The columns that are neither settings nor metrics.
    pub ignored: Vec<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// The load tests, in order.
    pub rows: Vec<FittedRow>,
    /// The planned ones, in order.
    pub predictions: Vec<Prediction>,
}

/// One setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fitted {
    /// Its dotted path.
    pub key: String,
    /// What the scenario had.
    pub given: f64,
    /// What fits best.
    pub value: f64,
    /// Its 90% interval.
    pub interval: (f64, f64),
    /// The interval's ends are within a factor of two or, for a share, within 0.3.
    pub is_determined: bool,
}

/// Two settings of which either can stand in for the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confounded {
    /// Their keys.
    pub settings: [String; 2],
    /// The further load test that would do most to separate them, if any would.
    pub separated_by: Option<String>,
}

/// One load test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FittedRow {
    /// Each key with its value.
    pub settings: Vec<(String, String)>,
    /// By metric: what was measured, and what a run of the fitted scenario gives.
    pub metrics: BTreeMap<String, (Option<f64>, Option<f64>)>,
}

/// One planned load test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// Each key with its value.
    pub settings: Vec<(String, String)>,
    /// Its load on the busiest CPU over that of the heaviest test measured.
    pub times_heaviest_test: f64,
    /// By metric.
    pub metrics: BTreeMap<String, Predicted>,
}

/// One figure of a planned load test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Predicted {
    /// What a run of the fitted scenario gives.
    pub value: f64,
    /// 90% of such tests would measure a figure between these.
    pub interval: (f64, f64),
    /// The 90% interval of the model's own figure: what the data leave open, without the model's misfit and scatter.
    pub expected: (f64, f64),
}

impl Confounded {
    /// In a sentence.
    pub fn in_words(&self) -> String {
        let advice =
            self.separated_by.as_ref().map_or("No single further test would separate them.".into(), |test| {
                format!("To separate them, repeat {test}.")
            });
        format!("{} and {} cannot be told apart. {advice}", self.settings[0], self.settings[1])
    }
}

impl FittedRow {
    /// The fitted figure over the measured one, less 1.
    pub fn error(&self, metric: &str) -> Option<f64> {
        let (measured, fitted) = *self.metrics.get(metric)?;
        Some(fitted? / measured? - 1.0).filter(|error| error.is_finite())
    }
}

impl Calibration {
    /// Reads a folder's calibration.json.
    pub fn load(folder: &Path) -> Done<Self> {
        read_versioned(&folder.join(CALIBRATION), FORMAT)
    }

    /// How well the model fits, in a few sentences.
    pub fn finding(&self) -> Vec<String> {
        let errors = |is_unfit: bool| {
            let named = self.errors.iter().filter(|it| self.unfit.contains(&it.0) == is_unfit);
            named
                .map(|(name, error)| format!("{name} {}%", rounded(100.0 * error)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let lead = format!("Fitted to {} load tests. Typical errors: {}.", self.rows.len(), errors(false));
        let unfit =
            format!("The model DOES NOT FIT {}. Do not rely on its predictions of these.", errors(true));
        [lead].into_iter().chain((!self.unfit.is_empty()).then_some(unfit)).collect()
    }

    pub(super) fn write(&self, folder: &Path, scenario: &Scenario, provenance: &Provenance) -> Done {
        let edition = Edition::begin(folder)?;
        let text = scenario.with_paths(|path| relative_to(folder, path)).to_ron()?;
        edition.write(SCENARIO, |out| {
            write!(
                out,
                "{SCENARIO_SIGNATURE}, with costs fitted to load tests; {CALIBRATION} has the fit.\n{text}"
            )
        })?;
        edition.write_json(CALIBRATION, self)?;
        edition.write_json(PROVENANCE, &provenance.stored_in(Some(folder)))?;
        edition.write(FIT, |out| self.write_fit(out))?;
        if !self.predictions.is_empty() {
            edition.write(PREDICTIONS, |out| self.write_predictions(out))?;
        }
        edition.publish(&[&REPORT[..], &[PREDICTIONS]].concat())
    }

    fn header(&self, settings: &[(String, String)], endings: [&str; 3], last: &[&str]) -> Vec<String> {
        let figures =
            self.errors.iter().flat_map(|(name, _)| endings.map(|ending| format!("{name}{ending}")));
        settings
            .iter()
            .map(|it| cell(&it.0).into_owned())
            .chain(figures)
            .chain(last.iter().map(|&it| it.into()))
            .collect()
    }

    fn write_fit(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = table(out);
        table.write_record(self.header(
            &self.rows[0].settings,
            ["", "_fitted", "_error"],
            &["largest_error"],
        ))?;
        for row in &self.rows {
            let figures = self
                .errors
                .iter()
                .flat_map(|(name, _)| [row.metrics[name].0, row.metrics[name].1, row.error(name)]);
            let largest =
                self.errors.iter().filter_map(|(name, _)| row.error(name)).map(f64::abs).reduce(f64::max);
            table.write_record(
                row.settings
                    .iter()
                    .map(|it| cell(&it.1).into_owned())
                    .chain(figures.chain([largest]).map(figure)),
            )?;
        }
        table.flush()
    }

    fn write_predictions(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = table(out);
        table.write_record(self.header(
            &self.predictions[0].settings,
            ["", "_low", "_high"],
            &["times_heaviest_test", "unfit"],
        ))?;
        for row in &self.predictions {
            let ends = |name: &String| {
                row.metrics
                    .get(name)
                    .map_or([None; 3], |it| [it.value, it.interval.0, it.interval.1].map(Some))
            };
            let figures = self
                .errors
                .iter()
                .flat_map(|(name, _)| ends(name))
                .chain([Some(row.times_heaviest_test)])
                .map(figure);
            table.write_record(
                row.settings
                    .iter()
                    .map(|it| cell(&it.1).into_owned())
                    .chain(figures)
                    .chain([remarks(&self.unfit, " ")]),
            )?;
        }
        table.flush()
    }
}
