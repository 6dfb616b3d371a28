//! The report of one run.

use std::fs;
use std::path::Path;

use super::chart::{Axis, COLOURS, Chart, GREY, Rule, Series, Stroke, Style};
use super::diagnosis::Diagnosis;
use super::page::{Embedded, Page, Player, Section};
use super::table::{Cell, Table};
use super::words::{NONE, Quantity};
use super::{Done, again, map, over_time};
use crate::architecture::Layout;
use crate::experiment::{ExperimentError, Provenance, Remarks, Replay, SCENARIO, SUMMARY, read_versioned};
use crate::metrics::{AreaService, Group, GroupId, Metric, Summary};
use crate::scenario::Scenario;
use crate::stats::rounded;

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
    let summary: Summary = read_versioned(&folder.join(SUMMARY), Summary::FORMAT)?;
    let path = folder.join(SCENARIO);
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
        if summary.metric("server_tick_hz_mean").is_some() { "server_tick_hz_mean" } else { "hosts_mean" },
        "host_out_bytes_per_s",
    ];
    let figure = |name| {
        (
            Quantity(name).title(),
            summary.metric(name).map_or_else(|| NONE.into(), |it| Quantity(name).show(it)),
        )
    };
    let layout = scenario.architecture.blueprint().layout();
    let (claims, tone) = Diagnosis {
        summary: &summary,
        replay: replay.as_ref(),
        layout,
        warmup_s: scenario.time.warmup_s,
        aim_hz: scenario.network.server_loop().map(|it| it.tick_hz),
    }
    .claims();
    let mut page = Page {
        kind: "Run",
        title: if scenario.name.trim().is_empty() {
            scenario.architecture.name().into()
        } else {
            scenario.name.clone()
        },
        subtitle: subtitle(&scenario, &summary),
        finding: Vec::new(),
        claims,
        delay_caveat: delay_caveat(&summary),
        tone,
        notes: Remarks::of(&summary).lines().iter().map(|note| scenario.without_folders(note)).collect(),
        figures: headline
            .into_iter()
            .filter(|name| layout != Layout::Peers || *name != "hosts_mean")
            .map(figure)
            .collect(),
        sections: Vec::new(),
    };
    let mut still = Section::new("The map for print", "The replay’s frame with the busiest host.").folded();
    if let Some(replay) = &replay {
        let player = Player { replays: vec![Embedded::new(0, "", replay)?], ..Player::new(1, layout) };
        page.sections.push(Section { player: Some(player), ..Section::new("Replay", "") });
        map::chart(replay, layout).iter().try_for_each(|chart| still.draw("map", chart))?;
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
    if summary.ticks > 1 {
        page.sections.push(over_time::section(folder, &summary, &scenario, &page.delay_caveat)?);
    } else {
        page.notes.push("A run of one tick has nothing to chart over time.".into());
    }
    page.sections.extend((!summary.areas.is_empty()).then(|| fleets(&summary)));
    page.sections.extend([
        delays(&summary, replay.as_ref())?,
        groups(&summary),
        again,
        still,
        metrics(&summary),
    ]);
    Ok(page)
}

/// Empty unless much is missing from the delays.
fn delay_caveat(summary: &Summary) -> String {
    let share =
        summary.metric("served_share").unwrap_or(1.0) * (1.0 - summary.metric("hidden_share").unwrap_or(0.0));
    if share < 0.95 { format!("measured on {}% of the play", rounded(100.0 * share)) } else { String::new() }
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

fn fleets(summary: &Summary) -> Section {
    let row = |(name, area): (&String, &AreaService)| {
        let cell = |(name, figure)| Cell::number(figure, |it| Quantity(name).show(it));
        [Cell::text(name)]
            .into_iter()
            .chain(AreaService::NAMES.into_iter().zip(area.figures()).map(cell))
            .collect()
    };
    let titles = ["Area"].into_iter().chain(AreaService::NAMES.map(|name| Quantity(name).title()));
    let text = "How the players who live in each network area were served, and what the fleet there cost.";
    Section::new("Fleets", text).with(Table::new(titles, summary.areas.iter().map(row)))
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
