//! Multilevel graph partitioning, by the METIS library.

use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use metis::{Graph, Idx, Real, option};
use serde::{Deserialize, Serialize};

use crate::balance::cuts;
use crate::balance::draft::Draft;
use crate::balance::groups::{edge, regroup};
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid, within};

/// METIS draws from the C library's one generator, which it seeds on each call. So calls must not overlap.
static TURN: Mutex<()> = Mutex::new(());
/// What the weights of a graph's vertices, and those of its edges, add up to. METIS counts in 32 bits.
const WEIGHT_SUM: f64 = 1e8;

/// Multilevel recursive bisection by METIS (Karypis and Kumar 1998), on the graph of patches.
///
/// An overloaded region gathers its least used neighbours until the group is at or below `target`, so a low `target`
/// cuts the whole world again. A vertex weighs its patch's load, and an edge the updates that would cross it. Each
/// part goes to the host of its size that already has most of its players, and one that is still overloaded sheds.
/// METIS uses the C library's random numbers, so its cuts are the same from run to run, but not from one operating
/// system to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Metis {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation at or below which a group is large enough.
    pub target: f64,
    /// The partitions that it makes of a group. It takes the one that moves the fewest players.
    pub tries: u32,
}

impl Default for Metis {
    fn default() -> Self {
        Self { overloaded: 0.949, target: 0.933, tries: 2 }
    }
}

impl Settings for Metis {
    fn validate(&self) -> Checked {
        within("tries", self.tries, 1, 100)?;
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET, Range::one_of("tries", &["1", "2", "4"])]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

/// Whole numbers from 1 up, in proportion to some weights.
fn whole(weights: &[f64]) -> Vec<Idx> {
    let scale = WEIGHT_SUM / weights.iter().sum::<f64>().max(1e-100);
    weights.iter().map(|weight| 1 + (weight * scale) as Idx).collect()
}

/// Cuts some patches in two, with this share of the load in the first part.
fn cut(
    draft: &Draft<'_>,
    patches: &[usize],
    share: f64,
    seed: Idx,
) -> Result<[Vec<usize>; 2], PolicyFailure> {
    let vertices: HashMap<usize, Idx> = patches.iter().copied().zip(0..).collect();
    // In a crowded cell nearness is not mutual, and METIS needs each edge both ways.
    let mut edges = Vec::new();
    for (vertex, &patch) in (0..).zip(patches) {
        let near = draft.around(patch).filter_map(|other| vertices.get(&other));
        edges.extend(near.flat_map(|&other| [[vertex, other], [other, vertex]]));
    }
    edges.sort_unstable();
    edges.dedup();
    let starts: Vec<Idx> = (0..=patches.len() as Idx)
        .map(|vertex| edges.partition_point(|edge| edge[0] < vertex) as Idx)
        .collect();
    let ends: Vec<Idx> = edges.iter().map(|edge| edge[1]).collect();
    let weight =
        |&[a, b]: &[Idx; 2]| edge(draft.view, patches[a.min(b) as usize], patches[a.max(b) as usize]);
    let edge_weights = whole(&edges.iter().map(weight).collect::<Vec<_>>());
    let weights = whole(&patches.iter().map(|&patch| draft.weight(patch)).collect::<Vec<_>>());
    let share = share.clamp(1e-6, 1.0 - 1e-6) as Real;
    let (shares, mut sides) = ([share, 1.0 - share], vec![0; patches.len()]);
    let graph = Graph::new(1, 2, &starts, &ends)?.set_vwgt(&weights).set_adjwgt(&edge_weights);
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    graph.set_tpwgts(&shares).set_option(option::Seed(seed)).part_recursive(&mut sides)?;
    let on = |side: Idx| patches.iter().zip(&sides).filter(|it| *it.1 == side).map(|it| *it.0).collect();
    Ok([on(0), on(1)])
}

/// METIS would do this recursion itself, but it prints a complaint when a side comes out empty.
fn partition(
    draft: &Draft<'_>,
    patches: &[usize],
    regions: &[RegionId],
    seed: Idx,
) -> Result<Vec<(usize, RegionId)>, PolicyFailure> {
    if regions.len() == 1 || patches.len() < 2 {
        return Ok(patches.iter().map(|&patch| (patch, regions[0])).collect());
    }
    let (low, high) = regions.split_at(regions.len() / 2);
    let share = cuts::capacity(draft.view, low) / cuts::capacity(draft.view, regions);
    let [first, second] = cut(draft, patches, share, seed)?;
    Ok([partition(draft, &first, low, seed)?, partition(draft, &second, high, seed)?].concat())
}

impl Metis {
    fn share_out(&self, draft: &mut Draft<'_>, mut group: Vec<RegionId>) -> Result<(), PolicyFailure> {
        group.sort_unstable();
        let mut patches: Vec<usize> = group.iter().flat_map(|&region| draft.patches_of(region)).collect();
        patches.sort_unstable();
        let view = draft.view;
        let attempt = |seed: Idx| {
            Ok(cuts::relabel_among(view, group.iter().copied(), partition(draft, &patches, &group, seed)?))
        };
        let attempts = (1..=self.tries as Idx).map(attempt).collect::<Result<Vec<_>, PolicyFailure>>()?;
        let moved = |owners: &Vec<(usize, RegionId)>| -> u64 {
            let movers = owners.iter().filter(|&&(patch, to)| view.patches[patch].region != to);
            movers.map(|&(patch, _)| u64::from(view.patches[patch].players)).sum()
        };
        attempts
            .into_iter()
            .min_by_key(moved)
            .into_iter()
            .flatten()
            .for_each(|(patch, to)| draft.send(patch, to));
        Ok(())
    }
}

impl Balancer for Valid<Metis> {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut draft = Draft::new(view);
        if view.mean_utilisation() > 0.0 {
            self.share_out(&mut draft, view.open_regions().collect())?;
        }
        Ok(draft.into_plan())
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(overload) = Overload::find(view, self.overloaded, self.target) else {
            return Ok(Plan::default());
        };
        let (mut failure, overloaded, target) = (None, overload.overloaded, overload.target);
        let mut draft = regroup(view, overload, |draft, group| {
            failure = self.share_out(draft, group).err().or(failure.take())
        });
        // A few heavy patches can leave a part too large, and the next report would get the same cut.
        for from in view.open_regions() {
            if draft.utilisation(from) > overloaded {
                draft.shed_nearby(from, target, target);
            }
            if draft.utilisation(from) > overloaded {
                draft.shed_afar(from, target);
            }
        }
        failure.map_or_else(|| Ok(draft.into_plan()), Err)
    }
}
