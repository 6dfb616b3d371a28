//! A pool that rents servers as players come, and gives them back as players go.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::forecast::Past;
use super::machines::{Health, Lease, Machines, Member};
use super::play_time::Client;
use super::response_time::Response;
use super::scaling::Demand;
use super::{Scaling, Servers, ThresholdScaling, ticks_in};
use crate::architecture::DeploymentSpec;
use crate::architecture::deployment::has_come;
use crate::hosting::{Answer, HostId, Report};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{
    SERVER_HOURS_AT_PEAK, SERVER_HOURS_BOUND, SERVERS_STARTED, SERVERS_STOPPED, UNDER_PROVISIONED_SHARE,
};
use crate::validate::{Checked, positive, require, under, within};
use crate::world::World;

/// Amounts of servers within this of each other are equal.
const SLACK: f64 = 1e-9;
const MOST_STEPS_AHEAD: f64 = 10_000.0;

/// A pool that follows demand. It starts with what its rule wants for the first tick's players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Elastic {
    /// The players that `hardware.server` is sized for. `hexpeer capacity` finds a fitting number.
    pub players_per_server: u32,
    /// The fewest servers.
    pub least: u32,
    /// The most servers. `None`: four times what `players.count` needs, and eight more.
    pub most: Option<u32>,
    /// How it decides its size.
    pub scaling: Scaling,
    /// The time between its decisions.
    pub decide_s: f64,
    /// From renting a server to its taking players. This time is paid for.
    pub boot_s: f64,
    /// A server is paid for in whole periods, so it is given back only when one ends.
    pub billing_period_s: f64,
}

impl Default for Elastic {
    fn default() -> Self {
        Self {
            players_per_server: 5000,
            least: 1,
            most: None,
            scaling: Scaling::Threshold(ThresholdScaling::default()),
            decide_s: 60.0,
            boot_s: 120.0,
            billing_period_s: 60.0,
        }
    }
}

impl Elastic {
    pub(super) fn validate(self) -> Checked {
        within("players_per_server", self.players_per_server, 1, u32::MAX)?;
        within("least", self.least, 1, Servers::MOST)?;
        within("most", self.most.unwrap_or(self.least), self.least, Servers::MOST)?;
        under("scaling", self.scaling.validate())?;
        positive("decide_s", self.decide_s, 1e7)?;
        within("boot_s", self.boot_s, 0.0, 1e7)?;
        require(self.boot_s <= MOST_STEPS_AHEAD * self.decide_s, "boot_s", || {
            format!(
                "is {}; allowed: up to {MOST_STEPS_AHEAD} times decide_s, which is {}",
                self.boot_s, self.decide_s
            )
        })?;
        within("billing_period_s", self.billing_period_s, 1e-3, 1e8)
    }

    pub(super) fn limit(self, players: u64) -> u64 {
        let ample = (4 * players.div_ceil(self.players_per_server.into()) + 8).max(self.least.into());
        self.most.map_or(ample, u64::from)
    }
}

/// The servers that changed in one tick.
#[derive(Default)]
pub(super) struct Resized {
    pub ready: Vec<HostId>,
    /// They work for this tick, to hand their players over.
    pub ending: Vec<HostId>,
}

pub(super) struct Scaler {
    rules: Elastic,
    /// Its servers.
    pub ids: Range<HostId>,
    response: Response,
    decide_ticks: u32,
    warmup_ticks: u64,
    past: Past,
    /// In servers of scale 1.
    wanted: f64,
    /// The highest need since the warm-up.
    peak: f64,
}

fn is_counted_on(member: &Member) -> bool {
    member.is_open() || matches!((member.lease, member.health), (Lease::Booting(_), Health::Sound))
}

impl Scaler {
    /// Leaves running only the servers that the first tick calls for.
    pub(super) fn new(
        rules: Elastic,
        ids: Range<HostId>,
        players: f64,
        spec: &DeploymentSpec<'_>,
        machines: &mut Machines,
    ) -> Self {
        ids.clone().for_each(|id| machines.set_lease(id, Lease::None));
        let (decide_ticks, warmup_ticks) = (ticks_in(rules.decide_s, spec.world), spec.warmup_ticks);
        let (response, past) = Default::default();
        let mut scaler =
            Self { rules, ids, response, decide_ticks, warmup_ticks, past, wanted: 0.0, peak: 0.0 };
        scaler.decide(spec.world, players, machines, Lease::Running(0.0));
        scaler
    }

    pub(super) fn heeds_play_time(&self) -> bool {
        matches!(self.rules.scaling, Scaling::ResponseTime(_))
    }

    /// Notes how its servers fared in a tick.
    pub(super) fn observe(&mut self, report: &Report, machines: &Machines, replies: &[(Client, Answer)]) {
        for (id, scale) in self.members(machines, Member::is_sound) {
            self.response.servers += scale;
            self.response.work += scale * report.hosts[id as usize].busiest();
        }
        self.response.ticks += 1.0;
        for (client, answer) in
            replies.iter().filter(|(client, _)| client.server.is_some_and(|id| self.ids.contains(&id)))
        {
            let weight = client.weight * answer.survival;
            self.response.answered += weight;
            self.response.time_s += weight * answer.delay_s;
            self.response.propagation_s += weight * answer.propagation_s;
        }
    }

    /// Its servers that pass a test, with their scales.
    fn members(&self, machines: &Machines, test: impl Fn(&Member) -> bool) -> Vec<(HostId, f64)> {
        let members = self.ids.clone().map(|id| (id, &machines.members[id as usize]));
        members.filter(|(_, member)| test(member)).map(|(id, member)| (id, member.scale)).collect()
    }

    /// Their capacity, and their number.
    fn capacity(&self, machines: &Machines, test: impl Fn(&Member) -> bool) -> (f64, usize) {
        let members = self.members(machines, test);
        (members.iter().map(|member| member.1).sum(), members.len())
    }

    fn needed(&self, players: f64) -> f64 {
        players / f64::from(self.rules.players_per_server)
    }

    /// Asks the rule, rents what is missing, and gives the number of servers rented.
    fn decide(&mut self, world: &World, players: f64, machines: &mut Machines, lease: Lease) -> u64 {
        let (mut rented, mut servers) = self.capacity(machines, is_counted_on);
        let decide_s = f64::from(self.decide_ticks) / world.tick_hz();
        let steps_ahead = (self.rules.boot_s / decide_s - SLACK).ceil() as usize + 1;
        let response = std::mem::take(&mut self.response);
        let demand =
            Demand { needed: self.needed(players), wanted: self.wanted, rented, steps_ahead, response };
        self.wanted = self.rules.scaling.wanted(demand, &mut self.past);
        let before = servers;
        for (id, scale) in
            self.members(machines, |member| (member.lease, member.health) == (Lease::None, Health::Sound))
        {
            if rented + SLACK >= self.wanted && servers >= self.rules.least as usize {
                break;
            }
            machines.set_lease(id, lease);
            (rented, servers) = (rented + scale, servers + 1);
        }
        (servers - before) as u64
    }

    /// Rents, starts and gives back servers, for this many players. `seated` are those of each server.
    pub(super) fn resize(
        &mut self,
        world: &World,
        readings: &mut Readings,
        machines: &mut Machines,
        players: f64,
        seated: &[u32],
    ) -> Resized {
        let (now_s, mut resized) = (world.time_s(), Resized::default());
        let is_due = world.tick() > 0 && world.tick().is_multiple_of(self.decide_ticks.into());
        let started = if is_due { self.decide(world, players, machines, Lease::Booting(now_s)) } else { 0 };
        let (mut paid_up, mut stopped) = (Vec::new(), 0);
        for id in self.ids.clone() {
            let member = machines.members[id as usize];
            match member.lease {
                Lease::Ending => machines.set_lease(id, Lease::None),
                Lease::Booting(since_s) if has_come(now_s, since_s + self.rules.boot_s) => {
                    machines.set_lease(id, Lease::Running(since_s));
                    resized.ready.extend((member.health == Health::Sound).then_some(id));
                }
                Lease::Running(since_s) if self.period_has_ended(now_s - since_s, world) => {
                    match member.health {
                        Health::Sound => paid_up.push(id),
                        Health::Evacuated => {
                            machines.set_lease(id, Lease::None);
                            stopped += 1;
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        paid_up.sort_by_key(|&id| seated[id as usize]);
        let ((mut working, mut servers), needed) =
            (self.capacity(machines, Member::is_sound), self.needed(players));
        let least = if self.heeds_play_time() { self.wanted } else { self.wanted.max(needed) };
        for id in paid_up {
            let rest = working - machines.members[id as usize].scale;
            if rest + SLACK >= least && servers > self.rules.least as usize {
                machines.set_lease(id, Lease::Ending);
                resized.ending.push(id);
                (working, servers, stopped) = (rest, servers - 1, stopped + 1);
            }
        }
        readings.count(SERVERS_STARTED, started);
        readings.count(SERVERS_STOPPED, stopped);
        readings.ratio(UNDER_PROVISIONED_SHARE, f64::from(needed > working + SLACK), 1.0);
        self.record_yardsticks(world, needed, readings, machines);
        resized
    }

    /// Whether a billing period has ended since the last tick.
    fn period_has_ended(&self, age_s: f64, world: &World) -> bool {
        let periods = |age_s: f64| ((age_s + 1e-6) / self.rules.billing_period_s).floor().max(0.0);
        periods(age_s) > periods(age_s - 1.0 / world.tick_hz())
    }

    fn record_yardsticks(
        &mut self,
        world: &World,
        needed: f64,
        readings: &mut Readings,
        machines: &Machines,
    ) {
        let scale = machines.members[self.ids.start as usize].scale;
        // Unequal servers may add up to any amount, so their bound is not rounded.
        let are_equal = self.ids.clone().all(|id| machines.members[id as usize].scale == scale);
        let needed = if are_equal { (needed / scale - SLACK).ceil() * scale } else { needed };
        let needed =
            needed + machines.members[machines.game().len()..].iter().map(|member| member.scale).sum::<f64>();
        let tick_hours = 1.0 / (3600.0 * world.tick_hz());
        readings.add(SERVER_HOURS_BOUND, needed * tick_hours);
        // A new peak is paid for in all the ticks before it too.
        let Some(ticks_before) = world.tick().checked_sub(self.warmup_ticks) else { return };
        let rise = (needed - self.peak).max(0.0);
        self.peak = self.peak.max(needed);
        readings.add(SERVER_HOURS_AT_PEAK, (self.peak + rise * ticks_before as f64) * tick_hours);
    }
}
