//! Makes a line of a curve's rows, and adds up several.

use crate::formats::columns::Duplicates;
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits::SAME_TIME_S;

/// One row with a count.
#[derive(Clone, Copy)]
pub struct Count {
    pub time_s: f64,
    pub players: f64,
    pub line: u32,
    pub series: u32,
}

/// Times and players from counts in the order of time, and how many times had counts that differ.
pub fn settled(counts: &mut [Count], rule: Duplicates) -> Parsed<(Vec<(f64, f64)>, usize)> {
    let (mut points, mut clashes) = (Vec::new(), 0);
    for moment in counts.chunk_by_mut(|a, b| b.time_s - a.time_s < SAME_TIME_S) {
        let time_s = moment[0].time_s;
        moment.sort_by_key(|count| count.line);
        let Count { mut players, line, .. } = moment[0];
        if let Some(other) = moment.iter().find(|count| count.players != players) {
            clashes += 1;
            players = rule.settle(moment.iter().map(|count| count.players)).ok_or_else(|| {
                let advice = "`series` or `only` if a column tells them apart";
                let cause = format!("one time has two counts; {}, or {advice}", Duplicates::ADVICE);
                Fault::at(other.line, cause).against(line)
            })?;
        }
        points.push((time_s, players));
    }
    Ok((points, clashes))
}

/// The sum of some lines at every time of any. Series are polled a little apart, so each holds its first and last
/// count for one step beyond its ends, if another has not begun or ended by then, and is 0 further out.
pub fn sum(mut lines: Vec<Vec<(f64, f64)>>) -> Vec<(f64, f64)> {
    if lines.len() == 1 {
        return lines.remove(0);
    }
    let end_s = lines.iter().filter_map(|line| line.last()).map(|point| point.0).fold(0.0, f64::max);
    // At each time, the jump in the sum and the change of its slope. That keeps the work linear in the rows.
    let mut changes: Vec<(f64, f64, f64)> = Vec::new();
    for line in &mut lines {
        let (first, last) = (line[0], line[line.len() - 1]);
        let step_s = (last.0 - first.0) / (line.len().max(2) - 1) as f64;
        if first.0 > 0.0 {
            line.insert(
                0,
                if first.0 < step_s { (0.0, first.1) } else { (first.0 - step_s.max(SAME_TIME_S), 0.0) },
            );
        }
        if last.0 < end_s {
            line.push(if end_s - last.0 < step_s {
                (end_s, last.1)
            } else {
                (last.0 + step_s.max(SAME_TIME_S), 0.0)
            });
        }
        changes.push((line[0].0.max(0.0), line[0].1, 0.0));
        for pair in line.windows(2) {
            let slope = (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0).max(SAME_TIME_S);
            changes.extend([(pair[0].0.max(0.0), 0.0, slope), (pair[1].0, 0.0, -slope)]);
        }
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut points, mut now_s, mut players, mut slope) = (Vec::new(), 0.0, 0.0, 0.0);
    for moment in changes.chunk_by(|a, b| a.0 == b.0) {
        players += slope * (moment[0].0 - now_s) + moment.iter().map(|change| change.1).sum::<f64>();
        slope += moment.iter().map(|change| change.2).sum::<f64>();
        now_s = moment[0].0;
        points.push((now_s, f64::max(players, 0.0)));
    }
    points
}
