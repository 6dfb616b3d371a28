//! How near the fast network comes to the packet one, metric by metric.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Results;
use super::error::{Done, refuse};
use crate::metrics::Metric;
use crate::metrics::catalogue::network::*;
use crate::metrics::catalogue::peers::{
    CHEAT_CHECK_MS, FELT_DELAY_MEAN_MS, OBJECT_ACTION_MEAN_MS, OUT_OF_ORDER_SHARE,
};
use crate::metrics::catalogue::server_loop::*;
use crate::metrics::catalogue::servers::{CORRECTED_SHARE, PLAY_TIME_MEAN_MS, RECORD_WAIT_MEAN_MS};
use crate::stats::{Estimate, rounded};

/// Under dead reckoning the seen error may be millimetres, made by a few rare turns. A difference below this is none.
const UNSEEN_M: f64 = 0.05;
/// What is judged, and how far it may be off. A share's error is a difference; any other is a part of the true value.
const JUDGED: [(Metric, f64); 10] = [
    (DELAY_MEAN_MS, 0.05),
    (DELAY_P99_MS, 0.10),
    (LOSS_SHARE, 0.01),
    (HOST_OUT_BYTES_PER_S, 0.02),
    (SERVER_OUT_BYTES_PER_S, 0.02),
    (PLAYER_IN_BYTES_PER_S, 0.02),
    (TOTAL_IN_BYTES_PER_S, 0.02),
    (SERVER_TICK_MS_MEAN, 0.05),
    (SERVER_TICK_HZ_MEAN, 0.03),
    (SEEN_ERROR_MEAN_M, 0.15),
];
/// Shown beside them, where the scenario has them.
const SHOWN: [Metric; 29] = [
    DELAY_P50_MS,
    DELAY_PROPAGATION_MS,
    DELAY_TICK_WAIT_MS,
    DELAY_CPU_MS,
    DELAY_UPLINK_MS,
    DELAY_DOWNLINK_MS,
    DELAY_SHARED_LINK_MS,
    DELAY_RETRANSMISSION_MS,
    HOST_TO_HOST_BYTES_PER_S,
    UTILISATION_PEAK,
    SERVER_CPU_SHARE,
    SERVER_TICK_MS_P99,
    STALENESS_MEAN_MS,
    STALENESS_NEAR_MS,
    STALENESS_MIDDLE_MS,
    STALENESS_FAR_MS,
    FELT_DELAY_MEAN_MS,
    PLAY_TIME_MEAN_MS,
    CORRECTED_SHARE,
    NPC_REACTION_MEAN_MS,
    OBJECT_ACTION_MEAN_MS,
    OUT_OF_ORDER_SHARE,
    CHEAT_CHECK_MS,
    RECORD_WAIT_MEAN_MS,
    LOGIN_DELAY_MEAN_MS,
    DATABASE_DELAY_MEAN_MS,
    HTTP_DELAY_MEAN_MS,
    FILE_DELAY_MEAN_MS,
    REQUEST_FAILED_SHARE,
];

/// How the two networks compare on one scenario, as stored in verify.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verification {
    /// The version of the file's layout.
    pub format: u32,
    /// Every run finished, and no judged metric differs.
    pub agrees: bool,
    /// The seeds that both networks finished.
    pub seeds: usize,
    /// The runs that did not finish.
    pub unfinished: usize,
    /// By name.
    pub metrics: BTreeMap<String, Likeness>,
    /// What the runs had to say of their input, and of figures that had not settled.
    pub notes: Vec<String>,
}

/// One metric under both networks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Likeness {
    /// Its mean over the seeds; `None` if any of them has no value.
    pub fast: Option<f64>,
    /// The same.
    pub packets: Option<f64>,
    /// `fast / packets - 1` or, for a share, `fast - packets`.
    pub error: Option<f64>,
    /// Half the width of the error's 95% interval, from the seeds' differences; `None` with one seed.
    pub noise: Option<f64>,
    /// How large the error may be; `None` if the metric is only shown.
    pub tolerance: Option<f64>,
    /// `None` if the metric is only shown.
    pub verdict: Option<Agreement>,
}

/// What the seeds show of one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Agreement {
    /// The error is within its tolerance.
    Agrees,
    /// It is beyond that, but by less than its noise. More seeds would tell.
    WithinNoise,
    /// It is beyond tolerance and noise, or every seed is beyond the tolerance on the same side.
    Differs,
}

impl Agreement {
    /// For a table.
    pub fn words(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::WithinNoise => "within noise",
            Self::Differs => "DIFFERS",
        }
    }
}

fn is_share(name: &str) -> bool {
    name.ends_with("_share")
}

impl Likeness {
    /// From each seed's value under the fast network and under the packet one.
    fn of(pairs: &[[Option<f64>; 2]], is_share: bool, tolerance: Option<f64>) -> Self {
        let values = |side: usize| pairs.iter().map(|pair| pair[side]).collect::<Option<Vec<f64>>>();
        let [fast, packets] = [0, 1].map(|side| Some(Estimate::of(&values(side)?)?.mean));
        let scale = if is_share { 1.0 } else { packets.unwrap_or(0.0) };
        let error = |&[fast, packets]: &[Option<f64>; 2]| {
            let difference = fast? - packets?;
            Some(if difference == 0.0 { 0.0 } else { difference / scale }).filter(|error| error.is_finite())
        };
        let errors: Vec<f64> = pairs.iter().map(error).collect::<Option<_>>().unwrap_or_default();
        let estimate = Estimate::of(&errors);
        let verdict = tolerance.map(|tolerance| {
            let Some(Estimate { mean, half_width, .. }) = estimate else {
                let are_alike = pairs.iter().all(|[fast, packets]| fast.is_none() && packets.is_none());
                return if are_alike { Agreement::Agrees } else { Agreement::Differs };
            };
            let is_unanimous = errors.iter().all(|error| error * mean.signum() > tolerance);
            match mean.abs() - tolerance {
                ..=0.0 => Agreement::Agrees,
                excess if is_unanimous || half_width.is_none_or(|noise| excess > noise) => Agreement::Differs,
                _ => Agreement::WithinNoise,
            }
        });
        let (error, noise) = (estimate.map(|it| it.mean), estimate.and_then(|it| it.half_width));
        Self { fast, packets, error, noise, tolerance, verdict }
    }

    /// The error, its noise and its tolerance, for the metric of this name. Those that it lacks are empty.
    pub fn in_words(&self, name: &str) -> [String; 3] {
        let unit = if is_share(name) { " points" } else { "%" };
        [
            self.error.map(|error| format!("{:+.2}{unit}", 100.0 * error)),
            self.noise.map(|noise| format!("±{:.2}{unit}", 100.0 * noise)),
            self.tolerance.map(|tolerance| format!("{}{unit}", rounded(100.0 * tolerance))),
        ]
        .map(Option::unwrap_or_default)
    }
}

impl Verification {
    /// The version of the layout that this release writes.
    pub const FORMAT: u32 = 1;
    /// The replications that `hexpeer verify` does unless it is told.
    pub const SEEDS: u64 = 5;

    /// Judges the results of such a plan.
    pub fn of(results: &Results) -> Done<Self> {
        let ([fast, packets], true) = (&results.points[..], results.manifest.is_verification()) else {
            return refuse(format!(
                "{} does not hold the runs of `hexpeer verify`",
                results.folder.display()
            ));
        };
        let twin = |run: &super::RunResult| packets.finished().find(|twin| twin.seed == run.seed);
        let pairs: Vec<_> = fast.finished().filter_map(|run| Some([run, twin(run)?])).collect();
        let mut metrics = BTreeMap::new();
        for (metric, tolerance) in Self::all() {
            let values: Vec<_> = pairs.iter().map(|pair| pair.map(|run| run.metric(metric.name()))).collect();
            let is_of_loop = [SERVER_TICK_MS_MEAN, SERVER_TICK_HZ_MEAN, SEEN_ERROR_MEAN_M].contains(&metric);
            if tolerance.is_some() && !is_of_loop
                || values.as_flattened().iter().flatten().any(|&value| value != 0.0)
            {
                let size =
                    crate::stats::ratio(values.iter().filter_map(|pair| pair[1]).sum(), values.len() as f64);
                let least = if metric == SEEN_ERROR_MEAN_M { UNSEEN_M / size.max(1e-9) } else { 0.0 };
                let tolerance = tolerance.map(|it| it.max(least));
                metrics.insert(
                    metric.name().to_owned(),
                    Likeness::of(&values, is_share(metric.name()), tolerance),
                );
            }
        }
        let unfinished =
            [fast, packets].iter().map(|point| point.runs.len() - point.finished().count()).sum();
        let agrees = unfinished == 0 && metrics.values().all(|it| it.verdict != Some(Agreement::Differs));
        Ok(Self {
            format: Self::FORMAT,
            agrees,
            seeds: pairs.len(),
            unfinished,
            metrics,
            notes: results.remarks().lines(),
        })
    }

    fn all() -> impl Iterator<Item = (Metric, Option<f64>)> {
        JUDGED
            .into_iter()
            .map(|(metric, most)| (metric, Some(most)))
            .chain(SHOWN.map(|metric| (metric, None)))
    }

    /// Its metrics in the order in which to show them, the judged ones first.
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, &Likeness)> {
        Self::all().filter_map(|(metric, _)| Some((metric.name(), self.metrics.get(metric.name())?)))
    }

    /// The verdict, in a sentence or two.
    pub fn finding(&self) -> String {
        let named = |verdict| {
            let rows = self.rows().filter(|(_, it)| it.verdict == Some(verdict));
            Some(rows.map(|(name, _)| name).collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
        };
        match (self.unfinished, named(Agreement::Differs), named(Agreement::WithinNoise)) {
            (1.., ..) => {
                format!("There is no verdict, since {} of the runs did not finish.", self.unfinished)
            }
            (_, Some(names), _) => {
                format!("The networks DISAGREE on {names}. For this scenario, use network.model=Packets.")
            }
            (_, _, Some(names)) => {
                format!(
                    "The networks agree within their noise. More seeds, or a longer run, would settle {names}."
                )
            }
            _ => "The networks agree.".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_are_those_worked_by_hand() {
        let judge = |fast: &[f64]| {
            let pairs: Vec<_> = fast.iter().map(|&fast| [Some(fast), Some(100.0)]).collect();
            Likeness::of(&pairs, false, Some(0.05))
        };
        let near = judge(&[102.0, 103.0, 107.0]);
        assert!((near.error.unwrap() - 0.04).abs() < 1e-12 && (near.noise.unwrap() - 0.0657).abs() < 1e-4);
        assert_eq!(near.verdict, Some(Agreement::Agrees));
        assert_eq!(judge(&[100.0, 110.0, 120.0]).verdict, Some(Agreement::WithinNoise));
        // Two seeds make a wide interval, in which a large error must not hide.
        assert_eq!(judge(&[40.0, 90.0]).verdict, Some(Agreement::Differs));
        assert_eq!(judge(&[106.0]).verdict, Some(Agreement::Differs));
        let one = |pair, is_share| Likeness::of(&[pair], is_share, Some(0.01)).verdict.unwrap();
        assert_eq!(one([Some(0.009), Some(0.0)], true), Agreement::Agrees);
        assert_eq!(one([Some(0.009), Some(0.0)], false), Agreement::Differs);
        assert_eq!(
            [one([None, None], false), one([Some(5.0), None], false)],
            [Agreement::Agrees, Agreement::Differs]
        );
    }
}
