//! A leaderboard as text.

use std::fmt;

use super::tables::SCORES;
use super::{Leaderboard, Standing};
use crate::experiment::arena::HARM_MARGIN;
use crate::stats::rounded;

const WORST: &str = "placed lowest on (against the winner there)";

fn text_row(standing: &Standing) -> Vec<String> {
    let shown = |value: Option<f64>| value.map_or_else(|| "-".into(), rounded);
    let mut row = vec![format!("{} {}", if standing.is_on_front { '*' } else { ' ' }, standing.policy)];
    row.extend(SCORES.map(|(name, _)| format!("{}{}", standing.sign(name), shown(standing.mean(name)))));
    row.insert(
        2,
        match standing.difference(SCORES[0].0).and_then(|difference| difference.interval()) {
            _ if standing.unfinished > 0 => format!("{} unfinished", standing.unfinished),
            Some((low, high)) => format!("{low:+.3} to {high:+.3}"),
            None => "-".into(),
        },
    );
    row.push(shown(standing.decision_ms));
    row
}

/// The first column, and a last one of words, are set to the left.
fn write_aligned(out: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in rows {
        write!(out, "{:1$}", row[0], width(0))?;
        for column in 1..row.len() {
            write!(out, "  {:>1$}", row[column], if rows[0][column] == WORST { 0 } else { width(column) })?;
        }
        writeln!(out)?;
    }
    Ok(())
}

impl Leaderboard {
    fn rank_rows(&self) -> Vec<Vec<String>> {
        let row = |standing: &Standing| {
            let cells = [
                Some(format!("  {}", standing.policy)),
                standing.rank.map(|rank| format!("{:.1}", rank.mean)),
                standing.rank_interval().map(|(low, high)| format!("{low:.1} to {high:.1}")),
                Some(self.wins(&standing.policy).to_string()),
                self.worst_in_words(&standing.policy),
            ];
            cells.map(|cell| cell.unwrap_or_else(|| "-".into())).to_vec()
        };
        let header = ["  policy", "mean rank", "95% interval", "wins", WORST].map(String::from).to_vec();
        [header].into_iter().chain(self.overall.iter().map(row)).collect()
    }

    /// Where a policy is placed lowest, and why.
    pub(crate) fn worst_in_words(&self, policy: &str) -> Option<String> {
        let (workload, ours) = self.worst(policy)?;
        let (name, best) = (workload.labels.join(", "), &workload.standings[0]);
        let (Some(score), Some(theirs)) = (ours.score(), best.score()) else {
            return Some(format!("{name}: no result"));
        };
        let reason = if ours.rank == best.rank {
            return None;
        } else if score.harm > theirs.harm + HARM_MARGIN {
            format!("harm {} against {}", rounded(score.harm), rounded(theirs.harm))
        } else {
            let [moves, traffic] =
                [[score.chosen_moves, theirs.chosen_moves], [score.traffic, theirs.traffic]]
                    .map(|pair| pair.map(rounded).join(" against "));
            format!("moves {moves}, B/s {traffic}")
        };
        Some(format!("{name} ({reason})"))
    }
}

/// The overall standings, as a table for a terminal.
impl fmt::Display for Leaderboard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut header: Vec<_> =
            ["  policy"].into_iter().chain(SCORES.map(|score| score.1)).map(String::from).collect();
        header.insert(2, "less baseline".into());
        header.push("decide ms".into());
        let rows: Vec<_> = [header].into_iter().chain(self.overall.iter().map(text_row)).collect();
        write_aligned(out, &rows)?;
        if self.workloads.len() > 1 {
            writeln!(out)?;
            write_aligned(out, &self.rank_rows())?;
        }
        writeln!(out, "\n* On the Pareto front of overloaded share, host-to-host traffic and chosen moves.")?;
        writeln!(out, "{}\n{} {}", Self::RANKING, self.started_from, self.scored_from)?;
        write!(
            out,
            "Less baseline: the paired 95% interval of overloaded share less {}'s, given two seeds or more.",
            self.baseline
        )?;
        let is_hiding = |standing: &Standing| standing.mean("hidden_share").is_some_and(|share| share > 0.0);
        for standing in self.overall.iter().filter(|it| !it.shortfalls.is_empty() || is_hiding(it)) {
            let verb = if standing.shortfalls.is_empty() { "hides pairs" } else { "fails its players" };
            write!(out, "\n{} {verb}: {}.", standing.policy, standing.service().unwrap_or_default())?;
        }
        if self.overall.iter().any(|it| it.harm() != it.mean(SCORES[0].0)) {
            write!(
                out,
                "\nA policy that fails its players ranks by the share not served, where that is above its overloaded share."
            )?;
        }
        match self.overall.iter().filter_map(|standing| standing.mean("utilisation_bound")).reduce(f64::min) {
            Some(bound) => {
                write!(out, "\nNo assignment can have a peak utilisation below {}.", rounded(bound))
            }
            None => Ok(()),
        }
    }
}
