//! A verdict's findings in a few lines. One cause moves many metrics at many points.

use super::figures::WORK;
use super::{Finding, Outcome, Verdict};
use crate::metrics::Metric;
use crate::metrics::catalogue::network::LOSS_SHARE;

/// Metrics that move together: the one that speaks for them, and parts of their names. The first match counts.
const FAMILIES: [(&str, &[&str]); 6] = [
    ("server_out_bytes_per_s", &["bytes_per_s"]),
    ("delay_p99_ms", &["delay", "play_time"]),
    ("served_share", &["served_share", "loss_share", "waiting_", "withheld_", "game_speed", "recover"]),
    ("utilisation_peak", &["utilisation_", "imbalance_", "overloaded_"]),
    ("cost_usd", &["cost_", "egress_", "server_hours"]),
    ("handoffs_moved", &["handoffs_", "splits", "merges"]),
];
const MOST_PLACES: usize = 3;
const MOST_OTHERS: usize = 6;

/// The findings that have one outcome and one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// The outcome, and the settings to blame if any are known.
    pub heading: String,
    /// For each family of metrics: what moved, by how much at the worst point, and where and what else.
    pub rows: Vec<[String; 3]>,
}

fn family(finding: &Finding) -> &str {
    let Some(metric) = finding.subject.split(' ').next().and_then(Metric::named) else {
        return &finding.subject;
    };
    let listed = FAMILIES.iter().find(|(_, parts)| parts.iter().any(|part| metric.name().contains(part)));
    if finding.subject.contains(" of area ") || finding.subject.contains(" of class ") {
        if metric == LOSS_SHARE { "loss of groups" } else { "delay of groups" }
    } else if WORK.contains(&metric) {
        "deliveries"
    } else {
        listed.map_or(metric.name(), |(leader, _)| leader)
    }
}

/// Splits findings by a key, keeping the order in which the keys first come.
fn split<'a>(findings: &[&'a Finding], key: impl Fn(&'a Finding) -> &'a str) -> Vec<Vec<&'a Finding>> {
    let (mut places, mut parts) = (std::collections::BTreeMap::new(), Vec::<Vec<_>>::new());
    for &finding in findings {
        let at = *places.entry(key(finding)).or_insert(parts.len());
        parts.resize(parts.len().max(at + 1), Vec::new());
        parts[at].push(finding);
    }
    parts
}

fn some_of(names: &[&str], most: usize, between: &str) -> String {
    let more = names.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    names[..names.len().min(most)].join(between) + &more.unwrap_or_default()
}

fn row(mut findings: Vec<&Finding>) -> [String; 3] {
    let leader = family(findings[0]);
    findings
        .sort_by(|a, b| (b.subject == leader).cmp(&(a.subject == leader)).then(b.size.total_cmp(&a.size)));
    let subjects = split(&findings, |it| &it.subject);
    let places: Vec<&str> = subjects[0].iter().map(|it| it.place.as_str()).collect();
    let others: Vec<&str> = subjects[1..].iter().map(|it| it[0].subject.as_str()).collect();
    let others = if others.is_empty() {
        String::new()
    } else {
        format!(". With it: {}", some_of(&others, MOST_OTHERS, ", "))
    };
    [
        findings[0].subject.clone(),
        findings[0].detail.clone(),
        format!("at {}{others}", some_of(&places, MOST_PLACES, "; ")),
    ]
}

impl Verdict {
    /// The findings with this outcome, by their cause. Points that simply pass are left out.
    pub fn causes(&self, outcome: Outcome) -> Vec<Cause> {
        let title = Outcome::ALL.iter().find(|(known, _)| *known == outcome).map_or("", |(_, title)| title);
        let findings: Vec<_> =
            self.with(outcome).filter(|it| outcome != Outcome::Passed || it.point.is_none()).collect();
        let cause = |findings: Vec<&Finding>| {
            let is_metric = |it: &Finding| it.subject.split(' ').next().and_then(Metric::named).is_some();
            // Other findings are one line only if they say the same.
            let families = split(&findings, family).into_iter().flat_map(|it| {
                if is_metric(it[0]) || it[0].subject.contains(['<', '>']) && it[0].point.is_some() {
                    vec![it]
                } else {
                    split(&it, |it| &it.detail)
                }
            });
            let heading = match findings[0].cause.as_str() {
                "" => title.into(),
                cause => format!("{title}, after the change to {cause}"),
            };
            Cause { heading, rows: families.map(row).collect() }
        };
        split(&findings, |it| &it.cause).into_iter().map(cause).collect()
    }
}
