//! What the graph policies share: the edges between patches, and the groups of regions that are cut anew.

use hashbrown::HashSet;

use super::draft::Draft;
use super::overload::Overload;
use crate::hosting::{LoadView, Ranking, RegionId};

/// Between empty patches it is a trifle, so that empty ground stays in one piece.
pub(super) fn edge(view: &LoadView, a: usize, b: usize) -> f64 {
    let (a, b) = (&view.patches[a], &view.patches[b]);
    a.updates_per_s * f64::from(b.players) + b.updates_per_s * f64::from(a.players) + 1e-6
}

pub(super) fn utilisation(draft: &Draft<'_>, group: &[RegionId]) -> f64 {
    let sum = |of: &dyn Fn(RegionId) -> f64| group.iter().map(|&region| of(region)).sum::<f64>();
    sum(&|region| draft.load(region)) / sum(&|region| draft.capacity(region))
}

/// Regions with no ground are taken first, from the end of `landless`.
fn gather(draft: &Draft<'_>, first: RegionId, target: f64, landless: &mut Vec<RegionId>) -> Vec<RegionId> {
    let (mut group, mut members, mut near) = (vec![first], HashSet::<_>::from([first]), Ranking::default());
    let (mut load, mut capacity) = (draft.load(first), draft.capacity(first));
    while load / capacity > target {
        for region in draft.neighbours(group[group.len() - 1]).into_iter().filter(|id| !members.contains(id))
        {
            near.insert(region, draft.utilisation(region));
        }
        let anywhere = || draft.by_utilisation().find(|region| !members.contains(region));
        let Some(next) = landless.pop().or_else(|| near.pop_least()).or_else(anywhere) else { break };
        (load, capacity) = (load + draft.load(next), capacity + draft.capacity(next));
        group.push(next);
        members.insert(next);
    }
    group
}

/// Gathers each overloaded region's least used neighbours until they are at or below the target together, and has
/// that group's patches shared out again.
pub(super) fn regroup<'a>(
    view: &'a LoadView,
    Overload { senders, overloaded, target }: Overload,
    mut share_out: impl FnMut(&mut Draft<'a>, Vec<RegionId>),
) -> Draft<'a> {
    let (mut draft, mut settled) = (Draft::new(view), vec![false; view.regions.len()]);
    let mut landless = draft.landless();
    landless.reverse();
    for first in senders {
        if !settled[first as usize] && draft.utilisation(first) > overloaded {
            let group = gather(&draft, first, target, &mut landless);
            group.iter().for_each(|&region| settled[region as usize] = true);
            share_out(&mut draft, group);
        }
    }
    draft
}
