//! The settings of a sampled sweep, ranked by their effect on each metric.

use std::io::{self, Write};

use super::Results;
use super::cells::{cell, table};
use super::sampling::SAMPLE;
use crate::metrics::Metric;
use crate::stats::Expansion;

/// What one metric depends on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The metric.
    pub metric: Metric,
    /// The largest total first.
    pub effects: Vec<Effect>,
    /// The share of its variance that is noise, or too irregular to give to any setting.
    pub unexplained: f64,
}

/// One setting's share of a metric's variance over the points: Sobol's indices, each with its 95% interval.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// Its column.
    pub setting: String,
    /// On its own.
    pub alone: (f64, (f64, f64)),
    /// With all that it does together with another.
    pub total: (f64, (f64, f64)),
}

impl Sensitivity {
    /// For each metric that has a value at every finished point, and varies.
    pub fn of(results: &Results) -> Vec<Self> {
        let points: Vec<_> =
            results.points.iter().filter(|point| point.finished().next().is_some()).collect();
        // Columns that an axis zips move as one, so the first stands for them. Those of a sample are independent.
        let is_input = |column: &str| {
            results.manifest.axes.iter().any(|axis| {
                if axis[0] == SAMPLE { axis[1..].iter().any(|it| it == column) } else { axis[0] == column }
            })
        };
        let columns: Vec<_> =
            results.manifest.columns().enumerate().filter(|(_, column)| is_input(column)).collect();
        let values = |at: usize| {
            let labels: Vec<&str> = points.iter().map(|point| point.labels[at].as_str()).collect();
            let numbers: Option<Vec<f64>> = labels.iter().map(|label| label.parse().ok()).collect();
            numbers.unwrap_or_else(|| {
                labels
                    .iter()
                    .map(|label| labels.iter().position(|it| it == label).unwrap_or(0) as f64)
                    .collect()
            })
        };
        let Some(expansion) = Expansion::new(&columns.iter().map(|(at, _)| values(*at)).collect::<Vec<_>>())
        else {
            return Vec::new();
        };
        let of_metric = |metric: Metric| {
            let outputs: Vec<f64> =
                points.iter().map(|point| point.mean(metric.name())).collect::<Option<_>>()?;
            let (indices, unexplained) = expansion.indices(&outputs)?;
            let effects = columns.iter().zip(indices).map(|((_, setting), [alone, total])| Effect {
                setting: (*setting).into(),
                alone,
                total,
            });
            let mut effects: Vec<_> = effects.collect();
            effects.sort_by(|a, b| b.total.0.total_cmp(&a.total.0));
            Some(Self { metric, effects, unexplained })
        };
        Metric::all().filter_map(of_metric).collect()
    }

    /// Those to show: of the metrics that a sweep requires or, if it has none, of some that most people want.
    pub fn chosen(results: &Results) -> Vec<Self> {
        let usual = ["delay_p99_ms", "utilisation_peak", "host_out_bytes_per_s"]
            .into_iter()
            .filter_map(Metric::named);
        let required: Vec<Metric> = results.manifest.require.iter().map(|bound| bound.metric).collect();
        let wanted: Vec<Metric> = if required.is_empty() { usual.collect() } else { required };
        Self::of(results).into_iter().filter(|it| wanted.contains(&it.metric)).collect()
    }

    pub(super) fn write(all: &[Self], out: &mut dyn Write) -> io::Result<()> {
        let mut table = table(out);
        table.write_record([
            "metric",
            "setting",
            "alone",
            "alone_low",
            "alone_high",
            "total",
            "total_low",
            "total_high",
            "unexplained",
        ])?;
        for Self { metric, effects, unexplained } in all {
            for Effect { setting, alone, total } in effects {
                let figures = [alone, total]
                    .into_iter()
                    .flat_map(|&(value, (low, high))| [value, low, high])
                    .chain([*unexplained]);
                table.write_record(
                    [metric.name().into(), cell(setting).into_owned()]
                        .into_iter()
                        .chain(figures.map(|it| format!("{it:.4}"))),
                )?;
            }
        }
        table.flush()
    }
}
