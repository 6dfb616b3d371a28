//! Locality-aware shedding and aggregation.

use serde::{Deserialize, Serialize};

use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid, share};

/// Locality-aware shedding and aggregation (Chen, Wu, Delap, Knutsson, Lu and Amza 2005).
///
/// An overloaded region sheds connected pieces to light neighbours, and to light hosts anywhere if that is not
/// enough. A region that is not overloaded, but whose borders cost too much, gives its outlying pieces to a neighbour
/// with room. The paper's triggers are breaches of a response time; here they are utilisation and border load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Locality {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation that it sheds down to, and that others are filled up to.
    pub target: f64,
    /// The share of a region's load, spent on borders, above which it gives up outlying pieces.
    pub border_share: f64,
}

impl Default for Locality {
    fn default() -> Self {
        Self { overloaded: 0.937, target: 0.816, border_share: 0.385 }
    }
}

impl Settings for Locality {
    fn validate(&self) -> Checked {
        share("border_share", self.border_share)?;
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET, Range::log("border_share", 0.005, 1.0)]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

/// A region's connected pieces, without the heaviest.
fn outlying(draft: &Draft<'_>, region: RegionId, seen: &mut [bool]) -> Vec<(f64, Vec<usize>)> {
    let mut pieces = Vec::new();
    for first in draft.patches_of(region) {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        let (mut piece, mut next) = (vec![first], 0);
        while let Some(&patch) = piece.get(next) {
            let is_new =
                |&other: &usize| draft.owner(other) == region && !std::mem::replace(&mut seen[other], true);
            piece.extend(draft.around(patch).filter(is_new));
            next += 1;
        }
        pieces.push((piece.iter().map(|&patch| draft.weight(patch)).sum::<f64>(), piece));
    }
    pieces.sort_by(|a, b| a.0.total_cmp(&b.0));
    pieces.pop();
    pieces
}

impl Locality {
    fn aggregate(&self, draft: &mut Draft<'_>) {
        let (view, mut seen) = (draft.view, vec![false; draft.view.patches.len()]);
        for region in view.open_regions() {
            let border_load: f64 =
                draft.patches_of(region).map(|patch| view.patches[patch].border_load).sum();
            if border_load <= self.border_share * draft.load(region) {
                continue;
            }
            for (load, piece) in outlying(draft, region, &mut seen) {
                let mut touched: Vec<_> =
                    piece.iter().flat_map(|&patch| draft.regions_around(patch)).collect();
                touched.retain(|&to| load <= draft.room(to, self.target));
                touched.sort_unstable();
                if let Some(longest) = touched.chunk_by(|a, b| a == b).max_by_key(|border| border.len()) {
                    piece.iter().for_each(|&patch| draft.send(patch, longest[0]));
                }
            }
        }
    }
}

impl Balancer for Valid<Locality> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        if !view.is_fresh {
            return Ok(Plan::default());
        }
        let mut draft = Draft::new(view);
        match Overload::find(view, self.overloaded, self.target) {
            None => self.aggregate(&mut draft),
            Some(Overload { senders, overloaded, target }) => {
                for from in senders {
                    draft.shed_nearby(from, target, target);
                    if draft.utilisation(from) > overloaded {
                        draft.shed_afar(from, target);
                    }
                }
            }
        }
        Ok(draft.into_plan())
    }
}
