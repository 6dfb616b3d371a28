//! Proportional greedy region growing.

use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::balance::draft::Draft;
use crate::balance::groups::{edge, regroup, utilisation};
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, Ranking, RegionId};
use crate::validate::{Checked, Valid};

/// ProGReGA, proportional greedy region growing (Bezerra and Geyer 2009).
///
/// An overloaded region gathers its least used neighbours until the group is at or below `target`. Strongest host
/// first, each region then grows from the heaviest free patch along the heaviest interaction edges, up to its share.
/// Swaps in the manner of Kernighan and Lin refine the borders.
///
/// An edge joins patches that touch, and weighs each one's updates times the other's players; the paper weighs pairs of
/// players by distance. A region that is walled in before it has its share starts again from the heaviest free patch.
/// Only swaps that gain at once are made. The paper's thresholds are both 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Progrega {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation at or below which a group is large enough.
    pub target: f64,
    /// Whether each region first keeps its heaviest patches up to its share, after the paper's ProGReGA-KF.
    pub keep_fraction: bool,
}

impl Default for Progrega {
    fn default() -> Self {
        Self { overloaded: 0.942, target: 0.937, keep_fraction: true }
    }
}

impl Settings for Progrega {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET, Range::switch("keep_fraction")]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

/// The best candidates on each side of a border that are tried against each other.
const SWAP_CANDIDATES: usize = 12;
const MOST_SWAP_PASSES: usize = 4;

/// The patches of a group while they are shared out again.
struct Growth<'a, 'b> {
    draft: &'b mut Draft<'a>,
    /// By patch.
    free: &'b mut [bool],
    /// Edges out of the growing regions: the weight's bits, the free patch and the region.
    frontier: BinaryHeap<(u64, usize, RegionId)>,
}

impl Growth<'_, '_> {
    fn take(&mut self, patch: usize, region: RegionId) -> f64 {
        self.free[patch] = false;
        self.draft.send(patch, region);
        for other in self.draft.around(patch).filter(|&other| self.free[other]) {
            self.frontier.push((edge(self.draft.view, patch, other).to_bits(), other, region));
        }
        self.draft.weight(patch)
    }

    fn next_along_edge(&mut self) -> Option<(usize, RegionId)> {
        std::iter::from_fn(|| self.frontier.pop()).find(|edge| self.free[edge.1]).map(|edge| (edge.1, edge.2))
    }
}

impl Progrega {
    /// `free` is scratch, by patch, and is left all false.
    fn share_out(&self, draft: &mut Draft<'_>, mut group: Vec<RegionId>, free: &mut [bool]) {
        group.sort_by(|&a, &b| draft.capacity(b).total_cmp(&draft.capacity(a)));
        let mut patches: Vec<usize> = group.iter().flat_map(|&region| draft.patches_of(region)).collect();
        patches.sort_by(|&a, &b| draft.weight(b).total_cmp(&draft.weight(a)));
        let share = utilisation(draft, &group);
        let mut kept: BTreeMap<RegionId, Vec<usize>> = BTreeMap::new();
        // Regions go by their places in the group.
        let places: HashMap<RegionId, u32> = group.iter().copied().zip(0..).collect();
        let mut wanted: Vec<f64> = group.iter().map(|&region| share * draft.capacity(region)).collect();
        for &patch in &patches {
            let (home, weight) = (draft.owner(patch), draft.weight(patch));
            free[patch] = !self.keep_fraction || weight > wanted[places[&home] as usize];
            if !free[patch] {
                wanted[places[&home] as usize] -= weight;
                kept.entry(home).or_default().push(patch);
            }
        }
        let (mut growth, mut unused) =
            (Growth { draft, free, frontier: BinaryHeap::new() }, BinaryHeap::new());
        let mut heaviest = patches.iter().copied().peekable();
        for (&region, wanted) in group.iter().zip(&mut wanted) {
            for patch in kept.remove(&region).unwrap_or_default() {
                growth.take(patch, region);
            }
            while *wanted > 0.0 {
                while heaviest.next_if(|&patch| !growth.free[patch]).is_some() {}
                let next = growth.next_along_edge().map(|edge| edge.0).or(heaviest.peek().copied());
                let Some(patch) = next.filter(|&patch| growth.draft.weight(patch) < 2.0 * *wanted) else {
                    break;
                };
                *wanted -= growth.take(patch, region);
            }
            unused.append(&mut growth.frontier);
        }
        // What is left joins the region that it interacts with most.
        growth.frontier = unused;
        let mut by_need: Ranking = (0..).zip(wanted.iter().copied()).collect();
        while let Some((patch, region)) = growth.next_along_edge() {
            let (weight, own) = (growth.draft.weight(patch), places[&region]);
            let fits = weight <= 2.0 * wanted[own as usize] || weight == 0.0;
            let place = by_need.iter().next_back().filter(|_| !fits).unwrap_or(own);
            let before = wanted[place as usize];
            wanted[place as usize] -= growth.take(patch, group[place as usize]);
            by_need.change(place, before, wanted[place as usize]);
        }
        patches.iter().for_each(|&patch| free[patch] = false);
        for _ in 0..MOST_SWAP_PASSES {
            if !swap_pass(draft, &places, &patches, 1.05 * share) {
                break;
            }
        }
    }
}

/// The interaction that would no longer cross a border if the patch moved.
fn gain(draft: &Draft<'_>, patch: usize, to: RegionId) -> f64 {
    let sign = |owner| f64::from(owner == to) - f64::from(owner == draft.owner(patch));
    draft.around(patch).map(|other| sign(draft.owner(other)) * edge(draft.view, patch, other)).sum()
}

/// Gives whether any pair of patches was swapped.
fn swap_pass(draft: &mut Draft<'_>, group: &HashMap<RegionId, u32>, patches: &[usize], limit: f64) -> bool {
    let mut sides: BTreeMap<[RegionId; 2], Vec<(f64, usize)>> = BTreeMap::new();
    for &patch in patches {
        for to in draft.regions_around(patch).into_iter().filter(|to| group.contains_key(to)) {
            sides.entry([draft.owner(patch), to]).or_default().push((gain(draft, patch, to), patch));
        }
    }
    for side in sides.values_mut() {
        side.sort_by(|a, b| b.0.total_cmp(&a.0));
        side.truncate(SWAP_CANDIDATES);
    }
    let mut swapped = false;
    for (&[one, other], ours) in sides.iter().filter(|(pair, _)| pair[0] < pair[1]) {
        let theirs = sides.get(&[other, one]).map_or(&[][..], Vec::as_slice);
        for (&(hope_a, a), &(hope_b, b)) in ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))) {
            let shift = draft.weight(a) - draft.weight(b);
            let fits =
                shift <= draft.room(other, limit).max(0.0) && -shift <= draft.room(one, limit).max(0.0);
            if hope_a + hope_b > 0.0 && fits && draft.owner(a) == one && draft.owner(b) == other {
                let between =
                    if draft.around(a).any(|near| near == b) { edge(draft.view, a, b) } else { 0.0 };
                if gain(draft, a, other) + gain(draft, b, one) - 2.0 * between > 1e-3 {
                    draft.send(a, other);
                    draft.send(b, one);
                    swapped = true;
                }
            }
        }
    }
    swapped
}

impl Balancer for Valid<Progrega> {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut draft = Draft::new(view);
        if view.mean_utilisation() > 0.0 {
            let (group, free) = (view.open_regions().collect(), &mut vec![false; view.patches.len()]);
            Progrega { keep_fraction: false, ..self.0 }.share_out(&mut draft, group, free);
        }
        Ok(draft.into_plan())
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(overload) = Overload::find(view, self.overloaded, self.target) else {
            return Ok(Plan::default());
        };
        let mut free = vec![false; view.patches.len()];
        Ok(regroup(view, overload, |draft, group| self.share_out(draft, group, &mut free)).into_plan())
    }
}
