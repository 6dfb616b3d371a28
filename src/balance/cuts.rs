//! What the geometric policies share: cutting a line of patches by capacity, and naming the parts.

use std::collections::BTreeMap;

use crate::hosting::{LoadView, Plan, RegionId};

/// A patch as a weighted point.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub patch: usize,
    pub at_m: [f64; 2],
    pub weight: f64,
}

/// Empty patches weigh a trifle, so that empty ground is shared by area.
pub(super) fn points(view: &LoadView, patches: impl Iterator<Item = usize>) -> Vec<Point> {
    let point = |patch: usize| {
        let seen = &view.patches[patch];
        Point { patch, at_m: view.grid.centre_m(seen.cell), weight: seen.total_load() + 1e-12 }
    };
    patches.map(point).collect()
}

pub(super) fn capacity(view: &LoadView, regions: &[RegionId]) -> f64 {
    regions.iter().map(|&region| view.regions[region as usize].capacity).sum()
}

/// Gives each of `regions` a run of the points, by halving the list of regions again and again.
/// Before each cut, `arrange` orders the points, given the regions that share them and the depth.
pub(super) fn halve(
    view: &LoadView,
    points: &mut [Point],
    regions: &[RegionId],
    depth: usize,
    arrange: &mut impl FnMut(&mut [Point], &[RegionId], usize),
    owners: &mut Vec<(usize, RegionId)>,
) {
    match regions {
        _ if points.is_empty() || capacity(view, regions) == 0.0 => {}
        &[only] => owners.extend(points.iter().map(|point| (point.patch, only))),
        _ => {
            arrange(points, regions, depth);
            let (low, high) = regions.split_at(regions.len() / 2);
            let cut = match capacity(view, high) {
                0.0 => points.len(),
                rest => cut_at(points, capacity(view, low) / (capacity(view, low) + rest)),
            };
            let (before, after) = points.split_at_mut(cut);
            halve(view, before, low, depth + 1, arrange, owners);
            halve(view, after, high, depth + 1, arrange, owners);
        }
    }
}

/// The same for the whole world and all its open regions. Gives each patch its owner.
pub(super) fn halve_world(
    view: &LoadView,
    mut arrange: impl FnMut(&mut [Point], &[RegionId], usize),
) -> Vec<(usize, RegionId)> {
    let (regions, mut owners) = (view.open_regions().collect::<Vec<_>>(), Vec::new());
    halve(view, &mut points(view, 0..view.patches.len()), &regions, 0, &mut arrange, &mut owners);
    owners
}

/// The whole world cut in proportion to capacity, each box across its longer side.
pub(crate) fn bisect(view: &LoadView) -> Plan {
    Plan::towards(view, halve_world(view, |points, _, _| sort_along(points, longer_axis(points))))
}

/// How many leading points come nearest to this share of the weight.
fn cut_at(points: &[Point], share: f64) -> usize {
    let mut wanted = share * points.iter().map(|point| point.weight).sum::<f64>();
    let takes = |point: &&Point| {
        wanted -= point.weight;
        wanted > -0.5 * point.weight
    };
    points.iter().take_while(takes).count()
}

pub(super) fn sort_along(points: &mut [Point], axis: usize) {
    points.sort_unstable_by(|a, b| {
        let by = |axis: usize| a.at_m[axis].total_cmp(&b.at_m[axis]);
        by(axis).then_with(|| by(1 - axis)).then(a.patch.cmp(&b.patch))
    });
}

/// Gives each part to the host that already has most of its players, greatest overlap first.
/// A part is cut to its host's size, so only hosts of equal capacity trade parts.
pub(super) fn relabel(view: &LoadView, parts: Vec<(usize, RegionId)>) -> Plan {
    Plan::towards(view, relabel_among(view, view.open_regions(), parts))
}

/// The same for parts that were cut from these regions alone.
pub(super) fn relabel_among(
    view: &LoadView,
    regions: impl Iterator<Item = RegionId>,
    parts: Vec<(usize, RegionId)>,
) -> Vec<(usize, RegionId)> {
    let size = |region: RegionId| view.regions[region as usize].capacity.to_bits();
    let mut overlaps = BTreeMap::<(RegionId, RegionId), (u64, u64)>::new();
    for &(patch, part) in &parts {
        let patch = &view.patches[patch];
        if size(patch.region) == size(part) {
            let overlap = overlaps.entry((part, patch.region)).or_default();
            *overlap = (overlap.0 + u64::from(patch.players), overlap.1 + 1);
        }
    }
    let mut overlaps: Vec<_> = overlaps.into_iter().collect();
    overlaps.sort_by_key(|&(_, overlap)| std::cmp::Reverse(overlap));
    let (mut hosts, mut taken) = (vec![None; view.regions.len()], vec![false; view.regions.len()]);
    for ((part, host), _) in overlaps {
        if hosts[part as usize].is_none() && !taken[host as usize] {
            (hosts[part as usize], taken[host as usize]) = (Some(host), true);
        }
    }
    let mut spare = BTreeMap::<u64, Vec<RegionId>>::new();
    for host in regions.filter(|&host| !taken[host as usize]) {
        spare.entry(size(host)).or_default().push(host);
    }
    let mut host_of = |part: RegionId| {
        *hosts[part as usize]
            .get_or_insert_with(|| spare.get_mut(&size(part)).and_then(Vec::pop).unwrap_or(part))
    };
    parts.into_iter().map(|(patch, part)| (patch, host_of(part))).collect()
}

pub(super) fn longer_axis(points: &[Point]) -> usize {
    let extent = |axis: usize| {
        let along = points.iter().map(|point| point.at_m[axis]);
        along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
    };
    usize::from(extent(1) > extent(0))
}
