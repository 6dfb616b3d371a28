//! Microcells, by greedy placement and local search.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::balance::borders::Borders;
use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, Ranking, RegionId};
use crate::validate::{Checked, Valid};

/// Microcells (De Vleeschauwer and others 2005): greedy placement and local search, both counting border cost.
///
/// At the start each patch, the heaviest first, joins the host that it talks to most among those still under their
/// share, or else the lightest. The paper places once; here the search runs again on each overloaded region. Each
/// step moves the patch that adds the fewest copies for the load that it relieves, to a host that it touches or to the
/// lightest of all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Microcells {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation that it sheds down to, and that others are filled up to.
    pub target: f64,
}

impl Default for Microcells {
    fn default() -> Self {
        Self { overloaded: 0.922, target: 0.838 }
    }
}

impl Settings for Microcells {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

fn place(view: &LoadView) -> Plan {
    let draft = Draft::new(view);
    let mut order: Vec<usize> = (0..view.patches.len()).collect();
    order.sort_by(|&a, &b| draft.weight(b).total_cmp(&draft.weight(a)));
    let (mut owners, mut loads) = (vec![None; order.len()], vec![0.0; view.regions.len()]);
    let share = 1.03 * view.mean_utilisation();
    // Of hosts of one size, the one with least load is the lightest with any patch added.
    let mut by_size = BTreeMap::<u64, Ranking>::new();
    view.open_regions()
        .for_each(|to| by_size.entry(draft.capacity(to).to_bits()).or_default().insert(to, 0.0));
    for patch in order {
        let after = |to: RegionId| (loads[to as usize] + draft.weight(patch)) / draft.capacity(to);
        let placed = || draft.around(patch).filter_map(|other| Some((owners[other]?, other)));
        let talk = |to: RegionId| -> f64 {
            placed().filter(|near| near.0 == to).map(|near| 1.0 + view.patches[near.1].updates_per_s).sum()
        };
        let fits = |&to: &RegionId| after(to) <= share || draft.weight(patch) == 0.0;
        let near = placed().map(|near| near.0).filter(fits).max_by(|&a, &b| talk(a).total_cmp(&talk(b)));
        let lightest = by_size.values().filter_map(|hosts| hosts.iter().next());
        owners[patch] =
            near.or_else(|| lightest.min_by(|&a, &b| after(a).total_cmp(&after(b)).then(a.cmp(&b))));
        if let Some(to) = owners[patch] {
            let before = loads[to as usize];
            loads[to as usize] += draft.weight(patch);
            by_size.entry(draft.capacity(to).to_bits()).or_default().change(to, before, loads[to as usize]);
        }
    }
    Plan::towards(view, owners.into_iter().enumerate().filter_map(|(patch, to)| Some((patch, to?))))
}

fn best_move(draft: &Draft<'_>, borders: &Borders, from: RegionId, target: f64) -> Option<(usize, RegionId)> {
    let (view, lightest) = (draft.view, draft.lightest_of_all());
    let mut best = (f64::INFINITY, None);
    for patch in draft.patches_of(from).filter(|&patch| draft.weight(patch) > 0.0) {
        for to in draft.regions_around(patch).into_iter().chain(lightest) {
            if draft.weight(patch) <= draft.room(to, target) {
                let copies = borders.added(draft, |sender| view.patches[sender].updates_per_s, patch, to);
                let relief = draft.weight(patch);
                if copies / relief < best.0 && copies * view.copy_load < 2.0 * relief {
                    best = (copies / relief, Some((patch, to)));
                }
            }
        }
    }
    best.1
}

impl Balancer for Valid<Microcells> {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(place(view))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(Overload { senders, target, .. }) = Overload::find(view, self.overloaded, self.target)
        else {
            return Ok(Plan::default());
        };
        let (mut draft, borders) = (Draft::new(view), Borders::new(view));
        for from in senders {
            while draft.utilisation(from) > target
                && let Some((patch, to)) = best_move(&draft, &borders, from, target)
            {
                draft.send(patch, to);
            }
        }
        Ok(draft.into_plan())
    }
}
