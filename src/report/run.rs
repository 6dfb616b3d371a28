//! The report of one run.

use std::fs;
use std::path::Path;

use super::chart::{Axis, BLACK, COLOURS, Chart, GREY, Marker, Rule, Series, Stroke, Style};
use super::page::{Embedded, Page, Player, Section};
use super::table::{Cell, Table};
use super::timeline::Timeline;
use super::tone::Tone;
use super::words::{self, NONE, Quantity};
use super::{Done, again, map};
use crate::architecture::Failure;
use crate::experiment::{ExperimentError, Provenance, Remarks, Replay, read_versioned};
use crate::metrics::{Group, GroupId, Limit, Metric, Standard, Summary};
use crate::scenario::Scenario;
use crate::stats::rounded;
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
    ("service", "Service", "Share (%)", Over::Mean, &[("loss_share", "Deliveries lost"), ("waiting_share", "Players queued"), ("withheld_share", "Updates withheld"), ("overloaded_share", "Players overloaded"), ("unserved_share", "Players unserved"), ("hidden_share", "Pairs hidden")]),
    ("traffic", "Traffic", "Traffic (B/s)", Over::Mean, &[("host_out_bytes_per_s", "From all hosts"), ("server_out_bytes_per_s", "From servers"), ("player_in_bytes_per_s", "To players"), ("host_to_host_bytes_per_s", "Between hosts")]),
    ("players", "Players", "Players", Over::Mean, &[("players_mean", "Online")]),
    ("hosts", "Hosts", "Hosts", Over::Mean, &[("hosts_mean", "In use")]),
    ("handoffs", "Handoffs", "Handoffs (1/s)", Over::PerSecond, &[("handoffs_walked", "Walked"), ("handoffs_moved", "Moved")]),
    ("regions", "Changes to regions", "Changes (1/s)", Over::PerSecond, &[("splits", "Splits"), ("merges", "Merges"), ("failovers", "Failovers")]),
];

const DELAY_PARTS: [(&str, &str); 7] = [
    ("delay_propagation_ms", "Propagation"),
    ("delay_tick_wait_ms", "Wait for a tick"),
    ("delay_cpu_ms", "CPU"),
    ("delay_uplink_ms", "Uplinks"),
    ("delay_downlink_ms", "Downlinks"),
    ("delay_shared_link_ms", "Shared links"),
    ("delay_retransmission_ms", "Retransmission"),
];

pub(super) fn page(folder: &Path) -> Done<Page> {
    let summary: Summary = read_versioned(&folder.join("summary.json"), Summary::FORMAT)?;
    let path = folder.join("scenario.ron");
    let unreadable = |error: String| ExperimentError::Refused(format!("{}: {error}", path.display()));
    let text = fs::read_to_string(&path).map_err(|error| unreadable(error.to_string()))?;
    let scenario = Scenario::from_stored(&text, &[]).map_err(|error| unreadable(error.to_string()))?;
    // The page may travel further than the folder, so it does not say where the files are.
    let text = scenario.with_paths(|path| path.file_name().unwrap_or_default().into()).to_ron()?;
    let replay = Replay::load(folder)?;
    let headline = [
        "players_mean",
        "delay_p50_ms",
        "delay_p99_ms",
        "served_share",
        "loss_share",
        "hosts_mean",
        "host_out_bytes_per_s",
    ];
    let figure = |name| {
        (
            Quantity(name).title(),
            summary.metric(name).map_or_else(|| NONE.into(), |it| Quantity(name).show(it)),
        )
    };
    let (finding, tone) = finding(&summary, scenario.time.warmup_s);
    let mut page = Page {
        kind: "Run",
        title: if scenario.name.trim().is_empty() {
            scenario.architecture.name().into()
        } else {
            scenario.name.clone()
        },
        subtitle: subtitle(&scenario, &summary),
        finding,
        tone,
        notes: Remarks::of(&summary).lines().iter().map(|note| scenario.without_folders(note)).collect(),
        figures: headline.map(figure).into(),
        sections: Vec::new(),
    };
    let mut still = Section::new("The map for print", "The replay’s frame with the busiest host.").folded();
    if let Some(replay) = &replay {
        let player = Player { panes: 1, replays: vec![Embedded::new(0, "", replay)?], ..Player::default() };
        page.sections.push(Section { player: Some(player), ..Section::new("Replay", "") });
        map::chart(replay).iter().try_for_each(|chart| still.draw("map", chart))?;
    } else {
        page.notes.push(
            "This run has no replay.json, so the map and the distribution of delay are left out.".into(),
        );
    }
    let is_own = |part: &str| summary.plugged_in.iter().any(|it| it == part);
    let mut again = again::section(
        "hexpeer run scenario.ron",
        is_own("balancer").into(),
        Provenance::load(folder)?.as_ref(),
    );
    again.text +=
        &format!(" With the same model it gives the state hash {} on any machine.", summary.state_hash);
    if is_own("mobility") {
        again.text =
            "This run had your own mobility model in place of the scenario’s, and needs it to be repeated."
                .into();
        again.listings.clear();
    }
    again.listings.push(("The resolved scenario", text));
    page.sections.extend([
        over_time(folder, &summary, &scenario)?,
        delays(&summary, replay.as_ref())?,
        groups(&summary),
        again,
        still,
        metrics(&summary),
    ]);
    Ok(page)
}

fn subtitle(scenario: &Scenario, summary: &Summary) -> String {
    let is_own = summary.plugged_in.iter().any(|field| field == "balancer");
    let policy = scenario.policy().map(|policy| if is_own { "a policy of your own" } else { policy.name() });
    let policy = policy.map(|name| format!(", balanced by {name}")).unwrap_or_default();
    let [duration, rate, warmup] =
        [scenario.time.duration_s, scenario.time.tick_hz, scenario.time.warmup_s].map(rounded);
    let warmup = if scenario.time.warmup_s > 0.0 {
        format!(", the first {warmup} s left out of the figures")
    } else {
        String::new()
    };
    format!(
        "{}{policy} · {duration} s at {rate} Hz{warmup} · seed {}",
        scenario.architecture.name(),
        scenario.seed
    )
}

fn finding(summary: &Summary, warmup_s: f64) -> (Vec<String>, Tone) {
    let percent = |share: f64| rounded(share * 100.0);
    let falls_short = !Standard::default().shortfalls(|name| summary.metric(name)).is_empty();
    let mut lead = match &summary.limit {
        Some(Limit { resource, utilisation, saturated_at_s: Some(time_s), .. }) => {
            let when = match *time_s {
                0.0 => "from the start".into(),
                time_s if time_s <= warmup_s + 1e-6 => format!("by {} s", rounded(time_s)),
                time_s => format!("at {} s", rounded(time_s)),
            };
            let (resource, load) = (words::resource(resource), percent(*utilisation));
            format!(
                "This set-up is limited by {resource}, which was saturated {when} and peaked at {load}% of capacity."
            )
        }
        Some(Limit { resource, utilisation, .. }) if falls_short => format!(
            "The busiest resource is {}, which peaked at {}% of capacity.",
            words::resource(resource),
            percent(*utilisation)
        ),
        None if falls_short => "Nothing carried any load.".into(),
        Some(Limit { resource, utilisation, .. }) => format!(
            "Nothing saturated: the nearest limit is {}, which peaked at {}% of capacity.",
            words::resource(resource),
            percent(*utilisation)
        ),
        None => "Nothing saturated, since nothing carried any load.".into(),
    };
    if warmup_s > 0.0 && summary.limit.is_some() {
        lead.insert_str(lead.len() - 1, " after the warm-up");
    }
    let is_saturated = summary.limit.as_ref().is_some_and(|limit| limit.saturated_at_s.is_some());
    if summary.metric("deliveries") == Some(0.0) && !falls_short {
        lead += " No update had anybody to hear it.";
    }
    let service = Standard::service_in_words(|name| summary.metric(name)).map(|service| match falls_short {
        true => format!("It fails its players: {service}. Delays cover only the deliveries that arrived."),
        false => format!("Its players have {service}."),
    });
    let mut lines: Vec<_> = [lead].into_iter().chain(service).collect();
    if falls_short && !is_saturated {
        lines.reverse();
    }
    (lines, Tone::good_if(!is_saturated && !falls_short))
}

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

fn over_time(folder: &Path, summary: &Summary, scenario: &Scenario) -> Done<Section> {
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
    for &(file, title, unit, over, lines) in PLOTS {
        let y =
            Axis { factor: Quantity(lines[0].0).unit().1, prefers_log: file == "delay", ..Axis::new(unit) };
        let mut chart = Chart::new(title, Axis::new("Time (s)").between(0.0, scenario.time.duration_s), y);
        chart.uprights.clone_from(&events);
        chart.warmup = Some(scenario.time.warmup_s).filter(|end_s| *end_s > 0.0);
        for (&(metric, label), colour) in lines.iter().zip(COLOURS) {
            let points = match over {
                Over::Mean => timeline.means(metric, 1.0),
                Over::Peak => timeline.peaks(metric),
                Over::PerSecond => timeline.means(metric, scenario.time.tick_hz),
            };
            // A chart's first line stays even if it is zero throughout, since that is news too.
            let is_shown = |&(_, value): &(f64, f64)| {
                value > 0.0 || (value == 0.0 && metric == lines[0].0 && file != "regions")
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
        if over == Over::Peak {
            chart.levels.push(Rule::new("Capacity", 1.0, BLACK, Stroke::Dashed));
        }
        section.draw(file, &chart)?;
    }
    Ok(section)
}

fn delays(summary: &Summary, replay: Option<&Replay>) -> Done<Section> {
    let mut section =
        Section::new("Where the delay comes from", "Over the deliveries that arrived after the warm-up.");
    let y = Axis { factor: 100.0, ..Axis::new("Deliveries within it (%)").between(0.0, 1.0) };
    let mut spread = Chart::new("Distribution of delay", Axis::new("Delay (ms)").log(), y);
    // Steps, since a slope would put deliveries in the gaps between the delays that occur.
    let (mut points, mut below) = (Vec::new(), 0.0);
    for &(share, delay_ms) in replay.iter().flat_map(|it| &it.delay_ms) {
        points.extend([(delay_ms, below), (delay_ms, share)]);
        below = share;
    }
    spread.series.push(Series::new("", Style::line(COLOURS[0], Stroke::Solid), points));
    for (metric, label, stroke) in
        [("delay_p50_ms", "Median", Stroke::Dotted), ("delay_p99_ms", "p99", Stroke::Dashed)]
    {
        let rule = |at| Rule::new(format!("{label}, {}", Quantity(metric).show(at)), at, GREY, stroke);
        spread.uprights.extend(summary.metric(metric).map(rule));
    }
    section.draw("delay-distribution", &spread)?;

    let parts = DELAY_PARTS
        .iter()
        .filter_map(|&(metric, label)| Some((label, summary.metric(metric).filter(|it| *it > 0.0)?)));
    let names = parts.clone().map(|(label, ms)| format!("{label}, {} ms", rounded(ms))).collect();
    let title =
        format!("Parts of the mean delay of {} ms", rounded(summary.metric("delay_mean_ms").unwrap_or(0.0)));
    let mut breakdown = Chart::new(title, Axis::new("Delay (ms)"), Axis::categories(names));
    let bar = |(row, (_, ms)): (usize, (_, f64))| {
        let (top, bottom) = (row as f64 - 0.3, row as f64 + 0.3);
        vec![(0.0, top), (ms, top), (ms, bottom), (0.0, bottom)]
    };
    let shapes = parts.enumerate().map(bar).collect();
    breakdown.aspect = Some(0.6);
    breakdown.series.push(Series {
        shapes,
        style: Style::line(COLOURS[0], Stroke::None),
        ..Series::default()
    });
    section.draw("delay-breakdown", &breakdown)?;
    Ok(section)
}

fn groups(summary: &Summary) -> Section {
    let row = |(id, group): (&GroupId, &Group)| {
        let figure =
            |metric: Metric| Cell::number(group.metric(metric.name()), |it| Quantity(metric.name()).show(it));
        let samples = Cell::number(Some(group.samples as f64), rounded);
        [Cell::text(id.to_string())].into_iter().chain(Group::METRICS.map(figure)).chain([samples]).collect()
    };
    let titles = ["Players"]
        .into_iter()
        .chain(Group::METRICS.map(|it| Quantity(it.name()).title()))
        .chain(["Samples"]);
    let text =
        "Deliveries to or from the players of each network area, and of each class in hardware.players.";
    Section::new("By area and class", text).with(Table::new(titles, summary.groups.iter().map(row))).folded()
}

fn metrics(summary: &Summary) -> Section {
    let row = |metric: Metric| {
        let value = Cell::number(Some(summary.metric(metric.name())?), |it| Quantity(metric.name()).show(it));
        Some(vec![Cell::text(metric.name()), value, Cell::text(metric.meaning())])
    };
    let table = Table::new(["Metric", "Value", "Meaning"], Metric::all().filter_map(row));
    Section::new("Every metric", "Metrics that have no meaning in this run are left out.")
        .with(table)
        .folded()
}
