//! What dedicated servers cost.

use serde::{Deserialize, Serialize};

use crate::hosting::Bytes;
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{COST_USD, EGRESS_GB, SERVER_HOURS};
use crate::validate::{Checked, within};

/// What a provider charges. The defaults are assumptions, of the order of public clouds' list prices.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerPrices {
    /// An hour of `hardware.server`. A server of another scale costs in proportion.
    pub server_usd_per_hour: f64,
    /// 10^9 bytes of IP packets from servers to players.
    pub egress_usd_per_gb: f64,
    /// 10^9 bytes from one server to another.
    pub between_servers_usd_per_gb: f64,
}

impl Default for ServerPrices {
    fn default() -> Self {
        Self { server_usd_per_hour: 0.35, egress_usd_per_gb: 0.09, between_servers_usd_per_gb: 0.01 }
    }
}

impl ServerPrices {
    pub(crate) fn validate(&self) -> Checked {
        within("server_usd_per_hour", self.server_usd_per_hour, 0.0, 1e9)?;
        within("egress_usd_per_gb", self.egress_usd_per_gb, 0.0, 1e9)?;
        within("between_servers_usd_per_gb", self.between_servers_usd_per_gb, 0.0, 1e9)
    }

    /// These prices, with a share of others mixed in.
    pub(crate) fn blended(self, other: Self, share: f64) -> Self {
        let mix = |price: fn(&Self) -> f64| price(&self) * (1.0 - share) + price(&other) * share;
        Self {
            server_usd_per_hour: mix(|it| it.server_usd_per_hour),
            egress_usd_per_gb: mix(|it| it.egress_usd_per_gb),
            between_servers_usd_per_gb: mix(|it| it.between_servers_usd_per_gb),
        }
    }

    /// Records one tick's use of this many servers, and its cost.
    pub(crate) fn bill(&self, servers: f64, tick_s: f64, bytes: &Bytes, readings: &mut Readings) {
        let hours = servers * tick_s / 3600.0;
        readings.add(SERVER_HOURS, hours);
        readings.add(EGRESS_GB, bytes.billed[0] / 1e9);
        readings.add(COST_USD, self.usd(hours, bytes.billed));
    }

    /// `billed` are the bytes to other machines, and to servers.
    pub(super) fn usd(&self, hours: f64, billed: [f64; 2]) -> f64 {
        let [egress_gb, between_gb] = billed.map(|bytes| bytes / 1e9);
        hours * self.server_usd_per_hour
            + (egress_gb * self.egress_usd_per_gb + between_gb * self.between_servers_usd_per_gb)
    }
}
