//! One frame of a replay as a chart, for print.

use super::chart::{Axis, BLACK, Chart, Marker, Point, REGION_COLOURS, Series, Stroke, Style};
use super::words::{self, counted};
use crate::architecture::Layout;
use crate::experiment::{Frame, Replay, Sign};
use crate::hex::{Cell, HexGrid, SQRT_3};
use crate::stats::rounded;

/// From the viridis scale.
pub(super) const DENSITY_COLOURS: [u32; 5] = [0xfde725, 0x5ec962, 0x21918c, 0x3b528b, 0x440154];

/// The frame after the warm-up with the busiest host: its regions or, if they are too small to draw, its density.
pub(super) fn chart(replay: &Replay, layout: Layout) -> Option<Chart> {
    let frame = replay.frames.iter().max_by_key(|frame| (!frame.is_warmup, frame.peak_percent))?;
    let (grid, [width_m, height_m]) = (replay.tiles()?, replay.size_m);
    let (part, has_places) = (words::part(layout), words::has_places(layout));
    let parts = if has_places {
        format!(" in {}", counted(frame.region_count, part, &format!("{part}s")))
    } else {
        String::new()
    };
    let title =
        format!("{}{parts} at {} s", counted(frame.players, "player", "players"), rounded(frame.time_s));
    let (x, y) = (Axis::new("x (m)").between(0.0, width_m), Axis::new("y (m)").between(0.0, height_m));
    let mut chart = Chart { aspect: Some((height_m / width_m).clamp(0.25, 2.0)), ..Chart::new(title, x, y) };
    if !has_places || frame.region_count > (2 * frame.tiles.len()).max(40) {
        chart.title += ": players in each hexagon";
        chart.series = density(&grid, frame);
        chart.series.extend(obstacles(replay));
        return Some(chart);
    }
    chart.series = regions(&grid, frame);
    let fills = REGION_COLOURS.len();
    chart.series.splice(fills..fills, obstacles(replay));
    for (sign, label, marker) in [
        (Sign::Peer, "Super-peer", Marker::Dot),
        (Sign::Split, "Just split off", Marker::Ring),
        (Sign::Merge, "Just merged", Marker::Diamond),
        (Sign::Failure, "Host lost or replaced", Marker::Cross),
    ] {
        let marks = frame.marks.iter().filter(|mark| mark.0 == sign);
        let points = marks.map(|it| (f64::from(it.2) * width_m / 1e3, f64::from(it.3) * height_m / 1e3));
        chart.mark(label, Style::markers(BLACK, marker), points.collect());
    }
    Some(chart)
}

fn obstacles(replay: &Replay) -> impl Iterator<Item = Series> {
    let series = |(label, colour, is_water): (&str, u32, bool)| {
        let corners =
            |[left, low, right, high]: [f64; 4]| vec![(left, low), (right, low), (right, high), (left, high)];
        let shapes = replay
            .obstacles
            .iter()
            .filter(|it| it.1 == is_water)
            .map(|it| corners(it.0.map(f64::from)))
            .collect();
        Series { shapes, ..Series::new(label, Style::markers(colour, Marker::Square), Vec::new()) }
    };
    [("Wall", 0x55555c, false), ("Water", 0x5b9bd5, true)]
        .into_iter()
        .map(series)
        .filter(|it| !it.shapes.is_empty())
}

fn hexagon(grid: &HexGrid, tile: Cell) -> Vec<Point> {
    let ([x, y], radius_m) = (grid.centre_m(tile), grid.radius_m());
    let corners = [(0.0, 1.0), (0.5, 0.5), (0.5, -0.5), (0.0, -1.0), (-0.5, -0.5), (-0.5, 0.5)];
    corners.map(|(right, up)| (x + right * SQRT_3 * radius_m, y + up * radius_m)).into()
}

fn density(grid: &HexGrid, frame: &Frame) -> Vec<Series> {
    let most = frame.tiles.iter().map(|tile| tile.1 as usize).max().unwrap_or(0);
    let step = most.div_ceil(DENSITY_COLOURS.len()).max(1);
    let class = |(nth, colour): (usize, u32)| {
        let label = format!("Up to {}", rounded(((nth + 1) * step) as f64));
        let tiles = frame.tiles.iter().filter(|tile| (tile.1 as usize).div_ceil(step) == nth + 1);
        let shapes = tiles.map(|tile| hexagon(grid, tile.0)).collect();
        Series { shapes, ..Series::new(label, Style::markers(colour, Marker::Square), Vec::new()) }
    };
    DENSITY_COLOURS.into_iter().enumerate().map(class).collect()
}

fn regions(grid: &HexGrid, frame: &Frame) -> Vec<Series> {
    let mut fills = REGION_COLOURS.map(|it| Series::new("", Style::line(it, Stroke::None), Vec::new()));
    let mut borders = Series::new("Border", Style::line(0x333333, Stroke::Solid), Vec::new());
    for &(tile, _, region, ..) in &frame.tiles {
        fills[region as usize % REGION_COLOURS.len()].shapes.push(hexagon(grid, tile));
        let is_foreign = |other: &u32| {
            frame.tiles.binary_search_by_key(other, |it| it.0).is_ok_and(|at| frame.tiles[at].2 != region)
        };
        for other in grid.neighbours(tile).filter(|other| *other > tile).filter(is_foreign) {
            // The shared edge crosses the line between the centres at its middle.
            let ([x, y], [other_x, other_y]) = (grid.centre_m(tile), grid.centre_m(other));
            let (across, along) = ((other_x - x) / 2.0, (other_y - y) / 2.0);
            let end = |side: f64| (x + across - side * along / SQRT_3, y + along + side * across / SQRT_3);
            borders.whiskers.push([end(1.0), end(-1.0)]);
        }
    }
    fills.into_iter().chain((!borders.whiskers.is_empty()).then_some(borders)).collect()
}
