//! A leaderboard as CSV files.

use std::io::{self, Write};

use super::{Leaderboard, POLICY, Standing};
use crate::experiment::Edition;
use crate::experiment::cells::{cell, figure, remarks, table};
use crate::experiment::error::Done;
use crate::experiment::files::LEADERBOARD;
use crate::metrics::Metric;

/// The metrics that score a policy, each with its heading in the text.
pub(super) const SCORES: [(&str, &str); 11] = [
    ("overloaded_share", "overloaded"),
    ("imbalance_mean", "imbalance"),
    ("utilisation_peak", "peak"),
    ("delay_p99_ms", "p99 ms"),
    ("served_share", "served"),
    ("host_to_host_bytes_per_s", "host-host B/s"),
    ("handoffs_walked", "walked"),
    ("handoffs_moved", "moved"),
    ("handoffs_forced", "forced"),
    ("handoffs_chosen", "chosen"),
    ("recovery_s", "recovery s"),
];

type Rows<'a> = Vec<(&'a [String], &'a Standing)>;

impl Leaderboard {
    /// Writes leaderboard.csv, workloads.csv and decision_times.csv. Only the last holds wall-clock figures.
    pub(crate) fn write_into(&self, edition: &Edition) -> Done {
        let overall: Rows<'_> = self.overall.iter().map(|standing| (&[][..], standing)).collect();
        let each: Rows<'_> = (self.workloads.iter())
            .flat_map(|workload| workload.standings.iter().map(|standing| (&workload.labels[..], standing)))
            .collect();
        edition.write(LEADERBOARD[0], |out| self.write_rows(out, &[], &overall))?;
        edition.write(LEADERBOARD[1], |out| self.write_rows(out, &self.columns, &each))?;
        edition.write(LEADERBOARD[2], |out| {
            let mut table = table(out);
            table.write_record([POLICY, "decision_ms_per_tick"])?;
            for standing in &self.overall {
                table.write_record([&*cell(&standing.policy), &figure(standing.decision_ms)])?;
            }
            table.flush()
        })
    }

    fn write_rows(&self, out: &mut dyn Write, columns: &[String], rows: &Rows<'_>) -> io::Result<()> {
        let mut table = table(out);
        let fixed = [POLICY, "baseline", "runs", "unfinished", "pareto"]
            .into_iter()
            .chain(Metric::all().map(Metric::name));
        let paired =
            SCORES.iter().flat_map(|(name, _)| ["", "_low", "_high"].map(|end| format!("{name}_diff{end}")));
        let names = columns.iter().map(String::as_str).chain(fixed.map(|name| -> &str { name }));
        table.write_record(
            names
                .map(|name| cell(name).into_owned())
                .chain(paired)
                .chain(["breaches", "rank", "rank_low", "rank_high", "first_partition"].map(String::from)),
        )?;
        for (labels, standing) in rows {
            let text = labels.iter().chain([&standing.policy, &self.baseline]);
            let mut row: Vec<_> = text.map(|text| cell(text).into_owned()).collect();
            row.extend([
                standing.runs.to_string(),
                standing.unfinished.to_string(),
                standing.is_on_front.to_string(),
            ]);
            row.extend(Metric::all().map(|metric| figure(standing.mean(metric.name()))));
            for difference in SCORES.map(|(name, _)| standing.difference(name)) {
                let (low, high) = difference.and_then(|difference| difference.interval()).unzip();
                row.extend([difference.map(|difference| difference.mean), low, high].map(figure));
            }
            row.push(remarks(standing.shortfalls.iter().map(|metric| metric.name()), " "));
            let (low, high) = standing.rank_interval().unzip();
            row.extend([standing.rank.map(|rank| rank.mean), low, high].map(figure));
            row.push(cell(&self.started_from).into_owned());
            table.write_record(row)?;
        }
        table.flush()
    }
}
