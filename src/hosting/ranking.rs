//! Regions in the order of some amount, so that finding the least does not mean looking at them all.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::RegionId;

#[derive(Clone, Copy, Debug)]
struct Amount(f64);

impl Ord for Amount {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Amount {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Amount {}

/// Equal amounts are in the order of their regions' ids.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranking(BTreeSet<(Amount, RegionId)>);

impl Ranking {
    pub(crate) fn insert(&mut self, region: RegionId, amount: f64) {
        self.0.insert((Amount(amount), region));
    }

    /// Does nothing unless the region is ranked, at the amount `before`.
    pub(crate) fn change(&mut self, region: RegionId, before: f64, after: f64) {
        if self.0.remove(&(Amount(before), region)) {
            self.insert(region, after);
        }
    }

    pub(crate) fn pop_least(&mut self) -> Option<RegionId> {
        self.0.pop_first().map(|(_, region)| region)
    }

    /// The least first.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = RegionId> + '_ {
        self.0.iter().map(|&(_, region)| region)
    }
}

impl FromIterator<(RegionId, f64)> for Ranking {
    fn from_iter<I: IntoIterator<Item = (RegionId, f64)>>(amounts: I) -> Self {
        Self(amounts.into_iter().map(|(region, amount)| (Amount(amount), region)).collect())
    }
}
