//! Whether a scenario's settings are allowed, each alone and together.

use super::Scenario;
use crate::architecture::{Failure, Outages};
use crate::interest::Interest;
use crate::platform::{Framing, Platform};
use crate::validate::{Invalid, require, under};
use crate::world::KINDS;

impl Scenario {
    /// Checks every setting, without reading a file or allocating anything big.
    pub fn validate(&self) -> Result<(), Invalid> {
        under("hardware", self.hardware.validate())?;
        Platform::validate(&self.network, &self.hardware)?;
        self.world_spec().validate()?;
        under("interest", self.interest.validate())?;
        under("architecture", self.architecture.blueprint().validate(self.world_spec().most_players()))?;
        self.validate_map()?;
        let is_routable = matches!(self.interest, Interest::Radius(_) | Interest::Visible(_))
            || !self.architecture.blueprint().is_serverless();
        require(is_routable, "interest", || {
            format!(
                "must be Radius or Visible with {}, whose peers find each other by distance",
                self.architecture.name()
            )
        })?;
        self.balancer.iter().try_for_each(|policy| under("balancer", policy.validate()))?;
        under("hosting", self.hosting.validate())?;
        let can_fail = self.hosting.failures.is_empty() || !self.architecture.blueprint().is_serverless();
        require(can_fail, "hosting.failures", || {
            let name = self.architecture.name();
            format!(
                "cannot strike {name}, which has no hosts but its players; use players.crash_share or a Disconnect event"
            )
        })?;
        // A trace's players, and so its servers, are known only once it has been read.
        let hosts = self
            .world_spec()
            .most_players()
            .and_then(|_| self.architecture.blueprint().most_hosts(self.players.count));
        for (at, failure) in self.hosting.failures.iter().enumerate() {
            if let (Failure::At(outage), Some(hosts)) = (failure, hosts) {
                Outages::check_host(&format!("hosting.failures.{at}.host"), outage.host, hosts)?;
            }
        }
        self.validate_loop()?;
        self.validate_multicast()?;
        under("play", self.play.validate(self.architecture.blueprint()))?;
        let draws = self.plausible.first().map_or(1, |(_, factors)| factors.len());
        let is_sound =
            |factors: &[f64]| factors.len() == draws && factors.iter().all(|it| (0.0..=1e12).contains(it));
        require(draws > 0 && self.plausible.iter().all(|(_, factors)| is_sound(factors)), "plausible", || {
            "must give every setting the same number of factors, none below 0".into()
        })
    }

    fn validate_multicast(&self) -> Result<(), Invalid> {
        let (network, most_bytes) = (&self.network, Framing::new(&self.network).most_payload_bytes);
        let refuse = |is_fault: bool, reason: String| {
            require(
                !is_fault || !self.architecture.blueprint().multicasts(),
                "architecture.multicast",
                || reason,
            )
        };
        refuse(network.tcp().is_some(), "needs network.transport: Udp()".into())?;
        refuse(
            u64::from(self.updates.payload_bytes) > most_bytes,
            format!("needs updates that fit in one packet: up to {most_bytes} bytes"),
        )?;
        refuse(
            network.areas.iter().any(|area| area.shared_link.is_some()),
            "is not modelled across an area's shared_link".into(),
        )
    }

    fn validate_map(&self) -> Result<(), Invalid> {
        let map = self.world.map.as_ref();
        map.into_iter()
            .try_for_each(|map| map.ensure_apart(self.interest.reach_m().unwrap_or(0.0), "interest"))?;
        under(
            "architecture",
            self.architecture.blueprint().validate_on(map.map_or(0, |map| map.parts().len())),
        )
    }

    fn validate_loop(&self) -> Result<(), Invalid> {
        let (blueprint, has_loop, kinds) =
            (self.architecture.blueprint(), self.network.server_loop().is_some(), self.entities.len());
        require(!has_loop || self.interest.is_mutual(), "interest", || {
            "must let a player hear all who hear it, once, under network.forwarding: Loop; use Radius, and the loop's budget_bytes to thin it".into()
        })?;
        require(!has_loop || !blueprint.has_proxies(), "architecture.proxies", || {
            "cannot pass on snapshots; remove them, or network.forwarding: Loop".into()
        })?;
        let is_simulated =
            self.network.server_loop().is_some_and(|it| it.state == crate::platform::LoopState::Simulated);
        require(!is_simulated || !blueprint.lowers_rate(), "architecture.overload", || {
            "LowerRate saves nothing where a loop sends everyone in every tick; such a loop slows by itself, and budget_bytes thins it".into()
        })?;
        require(kinds == 0 || has_loop && blueprint.is_pool(), "entities", || {
            "need servers to simulate them: network.forwarding: Loop, on ClientServer, Zoned, Mirrored, Sharded or Fleets".into()
        })?;
        require(kinds < KINDS, "entities", || format!("has {kinds} kinds; allowed: up to {}", KINDS - 1))?;
        self.entities.iter().enumerate().try_for_each(|(at, kind)| {
            under(format_args!("entities.{at}"), kind.validate().and(blueprint.validate_entities(kind)))
        })
    }

    /// Refuses to run without a part of the user's own that it was stored with.
    pub(crate) fn ensure_plugged_in(&self, has_balancer: bool, has_mobility: bool) -> Result<(), Invalid> {
        let lacks = |part: &str, has: bool| !has && self.plugged_in.iter().any(|it| it == part);
        require(!lacks("balancer", has_balancer), "plugged_in", || {
            "says that this scenario ran with a policy of your own; give it again with --policy-command, or choose a built-in one with --set balancer=NAME".into()
        })?;
        require(!lacks("mobility", has_mobility), "plugged_in", || {
            "says that this scenario ran with a mobility model of your own; plug it in again, or choose a built-in one with --set mobility=NAME".into()
        })
    }
}
