//! Threshold transfer, in the classes of the thesis.

use serde::{Deserialize, Serialize};

use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid, within};

/// Who starts a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Initiator {
    /// Overloaded regions.
    Sender,
    /// Light regions.
    Receiver,
    /// Senders, then receivers.
    Both,
}

/// Who decides on a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Decider {
    /// One centre, which knows every region.
    Centre,
    /// The head of each cluster, which knows its own.
    Clusters,
    /// Each region, which knows those that it borders on.
    Neighbours,
}

/// Threshold transfer, in the classes of the thesis (7.4.2, 7.4.3), which gives no algorithm for them.
///
/// On each report, each initiator finds one partner among the regions that it knows: an overloaded region the
/// lightest, a light region the most loaded. A connected piece then moves, until the sender is down to `target`
/// or the receiver up to it. A receiver that is already above `target` takes what levels the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Threshold {
    /// Who looks for a partner.
    pub initiator: Initiator,
    /// Who decides, and so which regions can be partners.
    pub decider: Decider,
    /// With `Clusters`: how many hosts, numbered in a row, form one.
    pub cluster_size: u32,
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation that it sheds down to, and that others are filled up to.
    pub target: f64,
}

impl Default for Threshold {
    fn default() -> Self {
        Self {
            initiator: Initiator::Receiver,
            decider: Decider::Centre,
            cluster_size: 4,
            overloaded: 0.934,
            target: 0.834,
        }
    }
}

impl Settings for Threshold {
    fn validate(&self) -> Checked {
        within("cluster_size", self.cluster_size, 2, u32::MAX)?;
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![
            Range::OVERLOADED,
            Range::TARGET,
            Range::one_of("initiator", &["Sender", "Receiver", "Both"]),
            Range::one_of("decider", &["Centre", "Clusters", "Neighbours"]),
        ]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

impl Threshold {
    /// The open regions that one knows of; `None` for all.
    fn known(&self, draft: &Draft<'_>, landless: &[RegionId], region: RegionId) -> Option<Vec<RegionId>> {
        match self.decider {
            Decider::Clusters => {
                let first = region - region % self.cluster_size;
                let end = first.saturating_add(self.cluster_size).min(draft.view.regions.len() as RegionId);
                Some((first..end).filter(|&other| draft.capacity(other) > 0.0).collect())
            }
            // A host with no ground has no neighbours, so it makes itself known to all.
            Decider::Neighbours if landless.binary_search(&region).is_err() => {
                Some([&draft.neighbours(region), landless].concat())
            }
            Decider::Centre | Decider::Neighbours => None,
        }
    }
}

fn hand_over(draft: &mut Draft<'_>, from: RegionId, to: RegionId, target: f64) {
    let room = draft.room(to, target).max(draft.levelling(from, to));
    if from != to && room > 0.0 {
        draft.transfer(from, to, -draft.room(from, target), room);
    }
}

impl Balancer for Valid<Threshold> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(Overload { senders, overloaded, target }) =
            Overload::find(view, self.overloaded, self.target)
        else {
            return Ok(Plan::default());
        };
        let mut draft = Draft::new(view);
        let landless = draft.landless();
        if self.initiator != Initiator::Receiver {
            for from in senders {
                let lightest = match self.known(&draft, &landless, from) {
                    Some(known) => draft.lightest(known.into_iter()),
                    None => draft.lightest_of_all(),
                };
                if let Some(to) = lightest {
                    hand_over(&mut draft, from, to, target);
                }
            }
        }
        if self.initiator != Initiator::Sender {
            let mut light: Vec<_> =
                view.open_regions().filter(|&to| draft.utilisation(to) < target).collect();
            draft.sort_lightest_first(&mut light);
            for to in light {
                let heaviest = match self.known(&draft, &landless, to) {
                    Some(known) => known
                        .into_iter()
                        .max_by(|&a, &b| draft.utilisation(a).total_cmp(&draft.utilisation(b))),
                    None => draft.by_utilisation().next_back(),
                };
                if let Some(from) = heaviest.filter(|&from| draft.utilisation(from) > overloaded) {
                    hand_over(&mut draft, from, to, target);
                }
            }
        }
        Ok(draft.into_plan())
    }
}
