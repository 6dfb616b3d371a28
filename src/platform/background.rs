//! Traffic that is not the game's.

use serde::{Deserialize, Serialize};

use crate::hosting::HostKind;
use crate::validate::{Checked, require, within};

/// A Poisson stream of packets on each link of some kinds. It takes capacity, and nobody in the game receives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Background {
    /// The links that carry it.
    pub on: Vec<Links>,
    /// Its rate on each link, until the first entry of `schedule`.
    pub mbps: f64,
    /// Changes of rate, as `(at_s, mbps)` in the order of time.
    pub schedule: Vec<(f64, f64)>,
    /// A packet's size on the wire.
    pub packet_bytes: u32,
}

/// A kind of link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Links {
    /// Of servers and super-peers.
    HostUplinks,
    /// Of servers and super-peers.
    HostDownlinks,
    /// Of players that do not host.
    PlayerUplinks,
    /// Of players that do not host.
    PlayerDownlinks,
    /// Both directions of each area's shared link.
    SharedLinks,
    /// Of dedicated servers alone.
    ServerUplinks,
    /// Of dedicated servers alone.
    ServerDownlinks,
    /// Of super-peers alone.
    SuperPeerUplinks,
    /// Of super-peers alone.
    SuperPeerDownlinks,
}

impl Links {
    pub(crate) fn are_players(self) -> bool {
        matches!(self, Self::PlayerUplinks | Self::PlayerDownlinks)
    }

    /// Whether these are, or include, the links of one kind of machine.
    pub(crate) fn include(self, kind: Self) -> bool {
        match kind {
            Self::ServerUplinks | Self::SuperPeerUplinks if self == Self::HostUplinks => true,
            Self::ServerDownlinks | Self::SuperPeerDownlinks if self == Self::HostDownlinks => true,
            _ => self == kind,
        }
    }

    /// The kinds that a host's uplink is of, and those that its downlink is of.
    pub(crate) fn of_host(kind: HostKind) -> [[Self; 2]; 2] {
        let [up, down] = match kind {
            HostKind::Server(_) => [Self::ServerUplinks, Self::ServerDownlinks],
            HostKind::Peer(_) => [Self::SuperPeerUplinks, Self::SuperPeerDownlinks],
        };
        [[Self::HostUplinks, up], [Self::HostDownlinks, down]]
    }
}

impl Default for Background {
    fn default() -> Self {
        Self { on: vec![Links::HostUplinks], mbps: 0.0, schedule: Vec::new(), packet_bytes: 1000 }
    }
}

impl Background {
    pub(super) fn validate(&self) -> Checked {
        require(!self.on.is_empty(), "on", || "is empty; name some links, such as [HostUplinks]".into())?;
        for (at, links) in self.on.iter().enumerate() {
            require(!self.on[..at].contains(links), "on", || format!("names {links:?} twice"))?;
        }
        within("mbps", self.mbps, 0.0, 1e9)?;
        let mut last_s = -1.0;
        for (at, &(at_s, mbps)) in self.schedule.iter().enumerate() {
            let field = format!("schedule.{at}");
            within(&field, at_s, 0.0, 1e12)?;
            within(&field, mbps, 0.0, 1e9)?;
            require(at_s > last_s, &field, || format!("is at {at_s} s, not after the entry at {last_s} s"))?;
            last_s = at_s;
        }
        within("packet_bytes", self.packet_bytes, 1, 65_535)
    }

    /// Its rate at a time, and when that next changes.
    pub(crate) fn mbps_until_s(&self, time_s: f64) -> (f64, f64) {
        let next = self.schedule.partition_point(|&(at_s, _)| at_s <= time_s);
        let mbps = next.checked_sub(1).map_or(self.mbps, |last| self.schedule[last].1);
        (mbps, self.schedule.get(next).map_or(f64::INFINITY, |change| change.0))
    }

    pub(crate) fn mean_mbps(&self, from_s: f64, until_s: f64) -> f64 {
        let next = self.schedule.partition_point(|&(at_s, _)| at_s <= from_s);
        let mut mbps = self.mbps_until_s(from_s).0;
        let mut mean = mbps;
        for &(at_s, new_mbps) in self.schedule[next..].iter().take_while(|(at_s, _)| *at_s < until_s) {
            mean += (new_mbps - mbps) * (until_s - at_s) / (until_s - from_s);
            mbps = new_mbps;
        }
        mean.max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_takes_the_mean_of_the_rates_within_it() {
        let stream =
            Background { mbps: 1.0, schedule: vec![(2.0, 5.0), (2.5, 3.0)], ..Background::default() };
        assert_eq!(stream.mean_mbps(0.0, 2.0), 1.0);
        assert_eq!(stream.mean_mbps(1.0, 3.0), 2.5);
        assert_eq!(stream.mean_mbps(2.0, 2.5), 5.0);
        assert_eq!(stream.mean_mbps(9.0, 10.0), 3.0);
    }
}
