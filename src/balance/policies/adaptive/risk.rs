//! What each region's chance of overload is worth, in players handed off.

use super::forecast::{MOMENTS, Outlook};
use crate::hosting::{LoadView, RegionId};

/// How the risk at one moment is priced. It is nothing up to a knee, and grows with the square of the excess.
struct Pricing {
    /// The knee, as a share of the `ceiling` setting.
    knee: f64,
    /// The lowest knee, as a share of the pool's mean, since moves cannot help a pool that is full.
    knee_over_mean: f64,
    /// The standard deviations of a region's load that are kept spare.
    deviations: f64,
    steepness: f64,
}

const PRICING: [Pricing; MOMENTS] = [
    Pricing { knee: 1.0, knee_over_mean: 1.05, deviations: 0.28, steepness: 6.8 },
    Pricing { knee: 0.89, knee_over_mean: 1.05, deviations: 0.54, steepness: 0.56 },
    Pricing { knee: 0.58, knee_over_mean: 0.94, deviations: 2.3, steepness: 0.32 },
];
/// How fast the first moment grows less certain with the age of a report.
const DOUBT_PER_S: f64 = 1.25;
/// How closely a host's stake follows its number of players.
const STAKE_IN_PLAYERS: f64 = 0.85;
const FIRST_PART: f64 = 0.4;

pub(super) struct Risks<'a> {
    view: &'a LoadView,
    pricing: [Pricing; MOMENTS],
    /// By region.
    accounts: Vec<Account>,
}

#[derive(Clone, Copy, Default)]
struct Account {
    outlook: Outlook,
    /// The more players a host has, the more an overload hurts.
    stake: f64,
    risk: f64,
}

impl<'a> Risks<'a> {
    /// The view must have some load, and an open region.
    pub fn new(view: &'a LoadView, outlooks: &[Outlook], ceiling: f64) -> Self {
        let mut accounts = vec![Account::default(); view.regions.len()];
        for (patch, outlook) in view.patches.iter().zip(outlooks) {
            let sum = &mut accounts[patch.region as usize].outlook;
            *sum = sum.plus(outlook, 1.0);
        }
        let whole = accounts.iter().fold(Outlook::default(), |sum, account| sum.plus(&account.outlook, 1.0));
        let capacity: f64 = view.regions.iter().map(|region| region.capacity).sum();
        let players: f64 = view.regions.iter().map(|region| f64::from(region.players)).sum();
        let mut pricing = PRICING;
        pricing[0].deviations *= (1.0 + DOUBT_PER_S * (view.time_s - view.measured_at_s)).sqrt();
        for (pricing, load) in pricing.iter_mut().zip(whole.loads) {
            pricing.knee = (pricing.knee * ceiling).max(pricing.knee_over_mean * load / capacity);
            pricing.steepness *= players / (view.mean_utilisation() * capacity);
        }
        let mut risks = Self { view, pricing, accounts };
        for id in view.open_regions() {
            let region = &view.regions[id as usize];
            let fullness = (f64::from(region.players) + 1.0) / (players * region.capacity / capacity + 1.0);
            risks.accounts[id as usize].stake = 1.0 + STAKE_IN_PLAYERS * (fullness - 1.0);
            risks.book(id, &Outlook::default(), 0.0);
        }
        risks
    }

    /// A region's risk with a patch added so many times.
    fn risk_with(&self, region: RegionId, patch: &Outlook, times: f64) -> f64 {
        let (account, capacity) =
            (&self.accounts[region as usize], self.view.regions[region as usize].capacity);
        let outlook = account.outlook.plus(patch, times);
        let deviation = outlook.variance.max(0.0).sqrt();
        let [soon, middle, horizon] = std::array::from_fn(|when| {
            let Pricing { knee, deviations, steepness, .. } = self.pricing[when];
            let excess = (outlook.loads[when] + deviations * deviation - knee * capacity).max(0.0);
            steepness * excess * excess
        });
        if capacity > 0.0 { (account.stake * soon + middle + horizon) / capacity } else { 0.0 }
    }

    fn book(&mut self, region: RegionId, patch: &Outlook, times: f64) {
        let risk = self.risk_with(region, patch, times);
        let account = &mut self.accounts[region as usize];
        (account.outlook, account.risk) = (account.outlook.plus(patch, times), risk);
    }

    pub fn shift(&mut self, patch: &Outlook, from: RegionId, to: RegionId) {
        self.book(from, patch, -1.0);
        self.book(to, patch, 1.0);
    }

    /// How far a region's risk would fall without a patch.
    pub fn saved(&self, region: RegionId, patch: &Outlook) -> f64 {
        self.accounts[region as usize].risk - self.risk_with(region, patch, -1.0)
    }

    /// The same at the rate of the patch's first part. The risk falls ever more slowly, so the whole would favour light
    /// patches, though load that keeps rising will soon need the heavy ones too.
    pub fn saved_at_first(&self, region: RegionId, patch: &Outlook) -> f64 {
        (self.accounts[region as usize].risk - self.risk_with(region, patch, -FIRST_PART)) / FIRST_PART
    }

    /// How far a region's risk would rise with a patch.
    pub fn added(&self, region: RegionId, patch: &Outlook) -> f64 {
        self.risk_with(region, patch, 1.0) - self.accounts[region as usize].risk
    }

    /// The regions whose risk is worth more than a handoff, the worst first.
    pub fn worst(&self) -> Vec<RegionId> {
        let risk = |region: RegionId| self.accounts[region as usize].risk;
        let mut regions: Vec<_> = self.view.open_regions().filter(|&region| risk(region) > 1.0).collect();
        regions.sort_by(|&a, &b| risk(b).total_cmp(&risk(a)));
        regions
    }

    /// The `N` least utilised of some open regions, for each moment. A region may be named more than once.
    pub fn lightest<const N: usize>(&self, among: impl Iterator<Item = RegionId>) -> Vec<RegionId> {
        let mut best = [[(f64::INFINITY, None); N]; MOMENTS];
        for region in among {
            let loads = self.accounts[region as usize].outlook.loads;
            for (best, load) in best.iter_mut().zip(loads) {
                let mut entry = (load / self.view.regions[region as usize].capacity, Some(region));
                for place in best {
                    if entry.0 < place.0 {
                        std::mem::swap(place, &mut entry);
                    }
                }
            }
        }
        best.into_iter().flatten().filter_map(|(_, region)| region).collect()
    }
}
