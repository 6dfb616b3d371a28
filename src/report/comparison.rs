//! The report of a comparison of policies.

use std::fs;

use super::Done;
use super::chart::{Axis, BLACK, COLOURS, Chart, Marker, Rule, Series, Stroke, Style};
use super::page::{Embedded, Page, Player, Section};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{self, Quantity, counted};
use crate::architecture::Layout;
use crate::experiment::compare::{Leaderboard, Standing, Workload};
use crate::experiment::{REPLAY, Replay, Results, Yardstick, run_dir};
use crate::stats::{Estimate, rounded};

/// What policies are ranked by.
const RANKED: &str = Leaderboard::OBJECTIVES[0];
/// Less is better in each.
const SCORES: [&str; 9] = [
    RANKED,
    "loss_share",
    "delay_p99_ms",
    "imbalance_mean",
    "host_to_host_bytes_per_s",
    "handoffs_chosen",
    "handoffs_moved",
    "handoffs_walked",
    "recovery_s",
];
/// Keeps the page small enough to mail.
const MOST_REPLAY_BYTES: u64 = 7_000_000;

pub(super) fn page(results: &Results) -> Done<Page> {
    let board = Leaderboard::stored(results)?;
    let (mut finding, tone) = finding(&board);
    finding.extend(close_rivals(results, &board)?);
    let sections = vec![
        leaderboard(&board, Yardstick::load(&results.folder)),
        ranks(&board),
        replays(results, &board)?,
        trade_offs(&board)?,
        workloads(&board),
    ];
    Ok(Page {
        kind: "Comparison",
        finding,
        tone,
        sections,
        notes: results.remarks().lines(),
        ..Page::default()
    })
}

fn finding(board: &Leaderboard) -> (Vec<String>, Tone) {
    let ranked: Vec<_> = board.overall.iter().filter_map(|it| Some((it, it.mean(RANKED)?))).collect();
    let Some(&(best, least)) = ranked.first() else {
        return (vec!["No policy has a result for all its runs yet.".into()], Tone::Plain);
    };
    let show = |share| Quantity(RANKED).show(share);
    let tied: Vec<_> = ranked
        .iter()
        .filter(|(it, share)| *share == least && it.rank == best.rank)
        .map(|(it, _)| it.policy.clone())
        .collect();
    let who = match tied.len() {
        1 if ranked.len() == 1 => format!("{} is the only policy with results, and leaves", best.policy),
        1 => format!("{} does best, and leaves", best.policy),
        count if count == ranked.len() => "The policies tie: each leaves".into(),
        2 | 3 => format!("{} tie for best, and leave", words::listed(tied)),
        count => format!("{count} policies tie for best, and leave"),
    };
    let mut lines = vec![format!("{who} players on an overloaded host for {} of their time.", show(least))];
    let baseline = ranked.iter().find(|(it, share)| it.policy == board.baseline && *share > least);
    lines.extend(baseline.map(|(_, share)| {
        let certainty = match best.difference(RANKED).and_then(|it| it.interval()) {
            Some((_, high)) if high < 0.0 => "the paired 95% interval of the difference lies below zero",
            Some(_) => "the difference may be luck, since its paired 95% interval includes zero",
            None => "whether the difference is luck takes two seeds or more, on the same worlds, to tell",
        };
        format!("For the baseline, {}, it is {}; {certainty}.", board.baseline, show(*share))
    }));
    let verb = if best.shortfalls.is_empty() { "has" } else { "still fails its players:" };
    lines.extend(best.service().map(|service| format!("{} {verb} {service}.", best.policy)));
    if ranked.iter().any(|(it, share)| it.harm() > Some(*share)) {
        lines.push("A policy that fails its players ranks by the share not served, where that is above its overloaded share.".into());
    }
    let front = ranked.iter().filter(|(it, _)| it.is_on_front).map(|(it, _)| it.policy.clone());
    if front.clone().next().is_some() && ranked.len() > 1 {
        lines.push(format!(
            "On the Pareto front of overload, traffic between hosts and chosen moves: {}.",
            words::listed(front)
        ));
    }
    (lines, Tone::Plain)
}

/// Names the policies that the winner may have beaten by luck.
fn close_rivals(results: &Results, board: &Leaderboard) -> Done<Option<String>> {
    let Some(best) = board.overall.first() else { return Ok(None) };
    let may_be_luck = |rival: &Standing| {
        if let Some(((low, _), (_, high))) = rival.rank_interval().zip(best.rank_interval()) {
            return rival.policy != best.policy && low <= high;
        }
        let is_behind = rival.policy != board.baseline && rival.mean(RANKED) > best.mean(RANKED);
        is_behind && rival.difference(RANKED).and_then(|it| it.interval()).is_some_and(|(low, _)| low <= 0.0)
    };
    let rivals = Leaderboard::of(results, Some(&best.policy))?.overall.into_iter().filter(may_be_luck);
    let rivals = words::listed(rivals.map(|it| it.policy));
    Ok((!rivals.is_empty())
        .then(|| format!("These runs are too few to be sure that {} beats {rivals}.", best.policy)))
}

fn ranks(board: &Leaderboard) -> Section {
    let row = |standing: &Standing| {
        let interval = standing.rank_interval().map(|(low, high)| format!("{low:.1} to {high:.1}"));
        vec![
            Cell::text(&standing.policy),
            Cell::number(standing.rank.map(|rank| rank.mean), |rank| format!("{rank:.1}")).detail(interval),
            Cell::number(Some(board.wins(&standing.policy) as f64), rounded),
            Cell::text(board.worst_in_words(&standing.policy).unwrap_or_default()),
        ]
    };
    let text = "Each policy’s mean place, over its 95% interval, and the workload on which it is placed lowest, against the winner there.";
    let rows = board.overall.iter().filter(|_| board.workloads.len() > 1).map(row);
    Section::new("Ranks across workloads", text)
        .with(Table::new(["Policy", "Mean rank", "Wins", "Placed lowest on"], rows))
}

fn leaderboard(board: &Leaderboard, yardstick: Option<Yardstick>) -> Section {
    let scores: Vec<_> =
        SCORES.into_iter().filter(|name| board.overall.iter().any(|it| it.mean(name).is_some())).collect();
    let row = |standing: &Standing| {
        let is_baseline = standing.policy == board.baseline;
        let name = Cell::text(&standing.policy)
            .detail(is_baseline.then(|| "baseline".into()))
            .detail((!standing.shortfalls.is_empty()).then(|| "fails its players".into()))
            .detail(standing.is_on_front.then(|| "on the Pareto front".into()))
            .detail(
                (standing.unfinished > 0)
                    .then(|| format!("{} unfinished", counted(standing.unfinished, "run", "runs"))),
            );
        let figures = scores.iter().map(|name| score(standing, name, is_baseline));
        let deciding = Cell::number(standing.decision_ms, |ms| format!("{} ms", rounded(ms)));
        let service = Cell::service(standing.service(), standing.shortfalls.is_empty());
        [name].into_iter().chain(figures).chain([service, deciding]).collect()
    };
    let titles = scores.iter().map(|name| Quantity(name).title());
    let titles = ["Policy"].into_iter().chain(titles).chain(["Service", "Deciding, each tick"]);
    let text = format!(
        "{} {} {} Means over seeds and workloads; less is better. Under each is its difference from {}, with the paired 95% interval: \
         blue is surely better and orange surely worse. Click a heading to sort. {}",
        Leaderboard::RANKING,
        board.started_from,
        board.scored_from,
        board.baseline,
        yardstick.map(|it| it.to_string()).unwrap_or_default()
    );
    Section::new("Leaderboard", text).with(Table::new(titles, board.overall.iter().map(row)))
}

/// A mean over its difference from the baseline's.
fn score(standing: &Standing, metric: &str, is_baseline: bool) -> Cell {
    let (quantity, difference) = (Quantity(metric), standing.difference(metric).filter(|_| !is_baseline));
    let tone = match difference.and_then(|it| it.interval()) {
        Some((_, high)) if high < 0.0 => Tone::Good,
        Some((low, _)) if low > 0.0 => Tone::Bad,
        _ => Tone::Plain,
    };
    let detail = difference.map(|it: Estimate| quantity.show_change(it));
    Cell::number(standing.mean(metric), |mean| format!("{}{}", standing.sign(metric), quantity.show(mean)))
        .detail(detail)
        .toned(tone)
}

fn trade_offs(board: &Leaderboard) -> Done<Section> {
    let text = "Lower and further left is better. A policy is on the Pareto front if no other is as good in overload, traffic \
                and chosen moves, and better in one; so a policy on it may be beaten on one chart alone.";
    let mut section = Section::new("What the balance costs", text);
    let is_told_apart = board.overall.iter().any(|it| it.mean(Leaderboard::OBJECTIVES[2]).is_some());
    for cost in &[
        Leaderboard::OBJECTIVES[1],
        if is_told_apart { Leaderboard::OBJECTIVES[2] } else { "handoffs_moved" },
    ] {
        let (x, y) = (Quantity(cost), Quantity(RANKED));
        let title = format!("Overload against {}", x.phrase());
        let mut chart = Chart::new(title, Axis::of(x).log_with_zero(), Axis::of(y).log_with_zero());
        chart.aspect = Some(0.8);
        let placed = board.overall.iter().filter_map(|it| Some((it, (it.mean(cost)?, it.mean(RANKED)?))));
        for (is_on_front, label, style) in [
            (false, "Dominated", Style::markers(0x999999, Marker::Circle)),
            (true, "On the Pareto front", Style::markers(COLOURS[0], Marker::Diamond)),
        ] {
            let points = placed.clone().filter(|(it, _)| it.is_on_front == is_on_front);
            chart.mark(label, style, points.map(|(_, point)| point).collect());
        }
        chart.names = placed.map(|(it, point)| (point, it.policy.clone())).collect();
        section.draw(format!("pareto-{cost}"), &chart)?;
    }
    let rivals: Vec<_> = board.overall.iter().filter(|it| it.policy != board.baseline).collect();
    for metric in [RANKED, "delay_p99_ms"] {
        let quantity = Quantity(metric);
        let label = format!("Difference ({})", quantity.unit_of_change());
        let x = Axis { label, is_signed: true, may_narrow: false, ..Axis::of(quantity) };
        let rows = Axis::categories(rivals.iter().map(|it| it.policy.clone()).collect());
        let mut chart = Chart::new(format!("{}, less the baseline’s", quantity.title()), x, rows);
        let estimates = rivals.iter().map(|it| it.difference(metric).map(|it| (it.mean, it.interval())));
        let has_intervals = estimates.clone().flatten().any(|it| it.1.is_some());
        let label = if has_intervals { "Mean, paired 95% interval" } else { "One seed" };
        chart.series.push(Series::rows(label, Style::nth_markers(0), estimates));
        chart.uprights.push(Rule::new(&board.baseline, 0.0, BLACK, Stroke::Dashed));
        section.draw(format!("difference-{metric}"), &chart)?;
    }
    Ok(section)
}

fn workload_name(board: &Leaderboard, workload: &Workload) -> String {
    let word = |(column, label): (&String, &String)| match label.starts_with(char::is_alphabetic) {
        true => label.clone(),
        false => format!("{column} = {label}"),
    };
    board.columns.iter().zip(&workload.labels).map(word).collect::<Vec<_>>().join(", ")
}

fn workloads(board: &Leaderboard) -> Section {
    let section = Section::new(
        "Each workload alone",
        "Overloaded players, over the difference from the baseline. workloads.csv has every metric.",
    );
    let row = |overall: &Standing| {
        let own = board
            .workloads
            .iter()
            .flat_map(|workload| &workload.standings)
            .filter(|it| it.policy == overall.policy);
        [Cell::text(&overall.policy)]
            .into_iter()
            .chain(own.map(|it| score(it, RANKED, it.policy == board.baseline)))
            .collect()
    };
    let titles =
        ["Policy".into()].into_iter().chain(board.workloads.iter().map(|it| workload_name(board, it)));
    section.with(Table::new(titles, board.overall.iter().filter(|_| board.workloads.len() > 1).map(row)))
}

/// The first seed's replays, as many as fit: each workload's best policy and the baseline, and then the runners-up.
fn replays(results: &Results, board: &Leaderboard) -> Done<Section> {
    let layout = results
        .manifest
        .scenario(&results.folder, 0)?
        .map_or(Layout::Regions, |it| it.architecture.blueprint().layout());
    let mut wanted = Vec::new();
    for ((at, workload), points) in
        board.workloads.iter().enumerate().zip(results.points.chunks(board.overall.len()))
    {
        for (rank, standing) in workload.standings.iter().enumerate() {
            let Some(point) = points.iter().find(|point| point.labels.last() == Some(&standing.policy))
            else {
                continue;
            };
            let folder = run_dir(&results.folder, &point.runs[0].key);
            let Ok(file) = fs::metadata(folder.join(REPLAY)) else { continue };
            let turn = if rank > 0 && standing.policy == board.baseline { 1 } else { 2 * rank };
            wanted.push(((turn.max(1), at, turn), &standing.policy, folder, file.len()));
        }
    }
    wanted.sort_by_key(|(order, ..)| *order);
    let (mut player, mut shown, mut bytes) = (Player::new(2, layout), Vec::new(), 0);
    for &((_, workload, _), policy, ref folder, size) in &wanted {
        bytes += size;
        if bytes > MOST_REPLAY_BYTES {
            break;
        }
        let Some(replay) = Replay::load(folder)? else { continue };
        let place = shown.iter().position(|it| *it == workload).unwrap_or_else(|| {
            shown.push(workload);
            shown.len() - 1
        });
        player.replays.push(Embedded::new(place, policy, &replay)?);
    }
    player.workloads = shown.iter().map(|&at| workload_name(board, &board.workloads[at])).collect();
    let mut section = Section::new("Side by side", "The first seed: the same players, under two policies.");
    if player.replays.len() < wanted.len() {
        section.text += &format!(
            " To keep this file small it holds {} of {} replays, the baseline’s and the best policies’. \
             hexpeer report on a folder under runs/ shows any other.",
            player.replays.len(),
            wanted.len()
        );
    }
    section.player = Some(player).filter(|player| !player.replays.is_empty());
    Ok(section)
}
