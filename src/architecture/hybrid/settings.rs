//! Hybrid's settings.

use serde::{Deserialize, Serialize};

use super::{FileSharing, HybridDeployment};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint, ServerPrices};
use crate::balance::Policy;
use crate::validate::{Checked, positive, require, share, under, within};

/// Each region is hosted by one of its players, the super-peer, while another, the clone, stands by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hybrid {
    /// The most players in a region, super-peer and clone included.
    pub region_capacity: u32,
    /// The share of its CPU and links that a super-peer offers. A region's capacity is lowered to the members
    /// that fit in it. With `None`, `region_capacity` alone counts.
    pub super_peer_use: Option<f64>,
    /// A region with fewer players than this share of its capacity is light, and looks for a neighbour to merge into.
    pub light_share: f64,
    /// The first partition, and merges, fill a region to at most this share of its capacity.
    pub fill_share: f64,
    /// A file that players fetch while they play.
    pub files: Option<FileSharing>,
    /// What the central server costs. Super-peers are not paid.
    pub prices: ServerPrices,
}

impl Default for Hybrid {
    fn default() -> Self {
        let prices = ServerPrices::default();
        Self {
            region_capacity: 63,
            super_peer_use: Some(0.8),
            light_share: 0.35,
            fill_share: 0.8,
            files: None,
            prices,
        }
    }
}

impl Blueprint for Hybrid {
    fn footprint(&self, players: u64) -> Footprint {
        // Regions are about two thirds full, and each has a super-peer and a clone.
        let hosts = players.saturating_mul(3) / u64::from(self.region_capacity.max(1));
        Footprint {
            player_bytes: if self.files.is_some() { 320 } else { 200 },
            cell_bytes: None,
            hosts: vec![(hosts, "architecture.region_capacity")],
        }
    }

    fn schedule(&self) -> Vec<(String, f64)> {
        self.files.iter().map(|files| ("files.release_s".into(), files.release_s)).collect()
    }

    fn default_policy(&self) -> Option<Policy> {
        Some(Policy::default_for_peers())
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(Box::new(HybridDeployment::new(self, spec)?))
    }

    fn validate(&self, _: Option<u64>) -> Checked {
        within("region_capacity", self.region_capacity, 2, 1_000_000_000)?;
        self.super_peer_use.map_or(Ok(()), |used| positive("super_peer_use", used, 1e6))?;
        share("light_share", self.light_share)?;
        positive("fill_share", self.fill_share, 1.0)?;
        require(self.light_share <= self.fill_share, "light_share", || {
            format!("is {}; allowed: 0 to fill_share, {}", self.light_share, self.fill_share)
        })?;
        under("files", self.files.map_or(Ok(()), FileSharing::validate))?;
        under("prices", self.prices.validate())
    }
}
