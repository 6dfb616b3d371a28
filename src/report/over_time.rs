//! A run's charts over time.

use std::path::Path;

use super::Done;
use super::chart::{Axis, BLACK, COLOURS, Chart, GREY, Marker, Rule, Series, Stroke, Style};
use super::page::Section;
use super::timeline::Timeline;
use super::words::Quantity;
use crate::architecture::{Failure, Layout};
use crate::metrics::Summary;
use crate::scenario::Scenario;
use crate::world::Event;

/// More events than this would hide the curves.
const MOST_EVENTS: usize = 24;

/// How a point of a chart stands for its ticks.
#[derive(Clone, Copy, PartialEq)]
enum Over {
    Mean,
    Peak,
    PerSecond,
}

/// A chart's file, title and axis, and its metrics with their labels.
type Plot = (&'static str, &'static str, &'static str, Over, &'static [(&'static str, &'static str)]);

#[rustfmt::skip]
const PLOTS: &[Plot] = &[
    ("delay", "Delay", "Delay (ms)", Over::Mean, &[("delay_p50_ms", "Median"), ("delay_p95_ms", "p95"), ("delay_p99_ms", "p99")]),
    ("utilisation", "The busiest host", "Utilisation (%)", Over::Peak, &[("utilisation_peak", "Busiest host"), ("utilisation_bound", "Best possible")]),
    ("resources", "The fullest of each resource", "Utilisation (%)", Over::Mean, &[("utilisation_server_cpu", "Server CPU"), ("utilisation_server_uplink", "Server uplink"), ("utilisation_server_downlink", "Server downlink"), ("utilisation_peer_cpu", "Super-peer CPU"), ("utilisation_peer_uplink", "Super-peer uplink"), ("utilisation_peer_downlink", "Super-peer downlink"), ("utilisation_proxy", "Proxy"), ("utilisation_database", "Database"), ("utilisation_shared_uplink", "Shared uplink"), ("utilisation_shared_downlink", "Shared downlink")]),
    ("service", "Service", "Share (%)", Over::Mean, &[("loss_share", "Deliveries lost"), ("waiting_share", "Players queued"), ("withheld_share", "Updates withheld"), ("overloaded_share", "Players overloaded"), ("unserved_share", "Players unserved"), ("hidden_share", "Pairs hidden")]),
    ("traffic", "Traffic", "Traffic (B/s)", Over::Mean, &[("host_out_bytes_per_s", "From all hosts"), ("server_out_bytes_per_s", "From servers"), ("player_in_bytes_per_s", "To players"), ("host_to_host_bytes_per_s", "Between hosts")]),
    ("tick", "The server’s tick", "Time (ms)", Over::Mean, &[("server_tick_ms_mean", "Mean"), ("server_tick_ms_p99", "p99")]),
    ("tick-rate", "Ticks achieved", "Rate (Hz)", Over::Mean, &[("server_tick_hz_mean", "")]),
    ("staleness", "The age of what clients show", "Age (ms)", Over::Mean, &[("staleness_near_ms", "Near"), ("staleness_middle_ms", "Middle"), ("staleness_far_ms", "Far")]),
    ("hops", "Hops through the overlay", "Hops", Over::Mean, &[("overlay_hops_mean", "Mean"), ("overlay_hops_peak", "Most")]),
    ("upkeep", "Upkeep of the overlay", "Traffic (B/s)", Over::Mean, &[("overlay_upkeep_bytes_per_s", "")]),
    ("players", "Players", "Players", Over::Mean, &[("players_mean", "Online")]),
    ("hosts", "Hosts", "Hosts", Over::Mean, &[("hosts_mean", "In use")]),
    ("handoffs", "Handoffs", "Handoffs (1/s)", Over::PerSecond, &[("handoffs_walked", "Walked"), ("handoffs_moved", "Moved")]),
    ("regions", "Changes to regions", "Changes (1/s)", Over::PerSecond, &[("splits", "Splits"), ("merges", "Merges"), ("failovers", "Failovers")]),
];

/// The first saturation, the scenario's events and its set failures. Those of a kind share a legend entry.
fn events(summary: &Summary, scenario: &Scenario) -> Vec<Rule> {
    let event = |event: &Event| {
        let (label, marker) = match event {
            Event::Gather(_) => ("Gather", Marker::Circle),
            Event::Disperse(_) => ("Disperse", Marker::Diamond),
            Event::LoginWave(_) => ("Login wave", Marker::Triangle),
            Event::Disconnect(_) => ("Disconnect", Marker::Square),
        };
        Rule::event(label, event.at_s(), 0x332288, marker)
    };
    let outage = |failure: &Failure| match failure {
        Failure::At(at) => [
            Some(Rule::event("Host fails", at.fail_s, GREY, Marker::Cross)),
            at.recover_s.map(|at_s| Rule::event("Host recovers", at_s, GREY, Marker::Circle)),
        ],
        Failure::Script(_) | Failure::Random(_) => [None, None],
    };
    let saturated = summary.limit.as_ref().and_then(|limit| limit.saturated_at_s);
    (saturated.map(|at_s| Rule::event("Saturated", at_s, 0xcc3311, Marker::Diamond)).into_iter())
        .chain(scenario.events.iter().map(event))
        .chain(scenario.hosting.failures.iter().flat_map(outage).flatten())
        .filter(|rule| rule.at < scenario.time.duration_s)
        .collect()
}

/// A chart's title for an architecture; `None` if it has no use for the chart.
fn title_for(layout: Layout, file: &str, title: &'static str) -> Option<&'static str> {
    match (layout, file) {
        (Layout::Peers, "utilisation") => Some("The busiest peer"),
        (Layout::OneServer, "utilisation") => Some("The server"),
        (Layout::Peers | Layout::OneServer, "hosts" | "handoffs" | "regions") => None,
        (Layout::Mirrors | Layout::Shards | Layout::Fleets | Layout::Zones, "regions") => {
            Some("Changes to servers")
        }
        (Layout::Mirrors | Layout::Shards | Layout::Fleets, "handoffs") => Some("Changes of server"),
        _ => Some(title),
    }
}

pub(super) fn section(
    folder: &Path,
    summary: &Summary,
    scenario: &Scenario,
    delay_caveat: &str,
) -> Done<Section> {
    let timeline =
        Timeline::read(folder, summary.ticks, PLOTS.iter().flat_map(|plot| plot.4).map(|line| line.0))?;
    let mut text = match timeline.ticks_per_point {
        1 => "Each point is one tick.".into(),
        ticks => format!("Each point is the mean of {ticks} ticks; for utilisation, the highest of them."),
    };
    text += " Delay and loss come from a sample of each tick’s deliveries.";
    let mut events = events(summary, scenario);
    if events.len() > MOST_EVENTS {
        events.truncate(MOST_EVENTS);
        text += &format!(" Only the first {MOST_EVENTS} events are marked.");
    }
    let mut section = Section::new("Over time", text);
    let layout = scenario.architecture.blueprint().layout();
    for &(file, title, unit, over, lines) in PLOTS {
        let Some(title) = title_for(layout, file, title) else { continue };
        let title = if file == "delay" && !delay_caveat.is_empty() {
            format!("{title}, {delay_caveat}")
        } else {
            title.into()
        };
        let y =
            Axis { factor: Quantity(lines[0].0).unit().1, prefers_log: file == "delay", ..Axis::new(unit) };
        let mut chart = Chart::new(title, Axis::new("Time (s)").between(0.0, scenario.time.duration_s), y);
        chart.uprights.clone_from(&events);
        chart.warmup = Some(scenario.time.warmup_s).filter(|end_s| *end_s > 0.0);
        let is_own = |line: &&(&str, &str)| {
            layout != Layout::Peers
                || !["utilisation_bound", "player_in_bytes_per_s", "host_to_host_bytes_per_s"]
                    .contains(&line.0)
        };
        for (&(metric, label), colour) in lines.iter().filter(is_own).zip(COLOURS.into_iter().cycle()) {
            let label = if layout == Layout::Peers {
                label.replace("Super-peer", "Peer").replace("host", "peer")
            } else {
                label.into()
            };
            let points = match over {
                Over::Mean => timeline.means(metric, 1.0),
                Over::Peak => timeline.peaks(metric),
                Over::PerSecond => timeline.means(metric, scenario.time.tick_hz),
            };
            // A chart's first line stays even if it is zero throughout, since that is news too.
            let is_shown = |&(_, value): &(f64, f64)| {
                value > 0.0
                    || (value == 0.0 && metric == lines[0].0 && !["regions", "resources"].contains(&file))
            };
            if points.iter().any(is_shown) {
                // Dashes let an equal line show through.
                let is_close =
                    |(a, b): (&(f64, f64), &(f64, f64))| (a.1 - b.1).abs() <= 0.03 * a.1 || a.1.is_nan();
                let covers = chart
                    .series
                    .iter()
                    .filter(|other| other.points.iter().zip(&points).all(is_close))
                    .count();
                let stroke = [Stroke::Solid, Stroke::Dashed, Stroke::Dotted][covers.min(2)];
                chart.series.push(Series::new(label, Style::line(colour, stroke), points));
            }
        }
        if over == Over::Peak || file == "resources" {
            chart.levels.push(Rule::new("Capacity", 1.0, BLACK, Stroke::Dashed));
        }
        section.draw(file, &chart)?;
    }
    Ok(section)
}
