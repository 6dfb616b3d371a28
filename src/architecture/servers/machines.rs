//! A pool's machines: which are rented, which work, and which are known to have failed.

use crate::world::World;
use std::ops::Range;

use crate::architecture::Outages;
use crate::architecture::deployment::{has_come, noticed_s};
use crate::hosting::{Hardware, Host, HostId, HostKind, HostState};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Health {
    Sound,
    /// Down, and to be noticed at this time.
    Unnoticed(f64),
    /// Known to be down, and still holding its players.
    Stranded,
    Evacuated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lease {
    None,
    /// Since this time.
    Booting(f64),
    /// Paid for since this time.
    Running(f64),
    /// It hands its players over in this tick.
    Ending,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub health: Health,
    pub lease: Lease,
    /// Its size, with `hardware.server` at 1.
    pub scale: f64,
    /// How far into this tick its failure is noticed.
    pub late_s: f64,
    /// It is kept for a dungeon's instances, and gets no ground.
    is_reserved: bool,
}

impl Member {
    /// It works, and may be given players.
    pub(super) fn is_sound(&self) -> bool {
        self.is_open() && self.health == Health::Sound
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.lease, Lease::Running(_))
    }

    /// The others believe that it is sound.
    pub(super) fn is_open(&self) -> bool {
        self.is_running() && matches!(self.health, Health::Sound | Health::Unnoticed(_))
    }
}

/// The game's servers come first, and then those of other tiers.
pub(super) struct Machines {
    pub hosts: Vec<Host>,
    pub members: Vec<Member>,
    game_servers: usize,
    timeout_s: f64,
}

impl Machines {
    pub(super) fn new(game_servers: u64, hardware: &Hardware, timeout_s: f64) -> Self {
        let (hosts, members) = Default::default();
        let mut machines = Self { hosts, members, game_servers: game_servers as usize, timeout_s };
        machines.add_tier(game_servers, hardware);
        machines.hosts.iter_mut().for_each(|host| host.hosts_players = true);
        machines
    }

    /// Adds running servers, and gives their ids.
    pub(super) fn add_tier(&mut self, servers: u64, hardware: &Hardware) -> Range<HostId> {
        let ids = self.hosts.len() as HostId..self.hosts.len() as HostId + servers as HostId;
        for id in ids.clone() {
            let (kind, machine) = (HostKind::Server(id), hardware.server_machine(id));
            self.hosts.push(Host { kind, state: HostState::Working, machine, hosts_players: false });
            let scale = hardware.server_scale(id);
            self.members.push(Member {
                health: Health::Sound,
                lease: Lease::Running(0.0),
                scale,
                late_s: 0.0,
                is_reserved: false,
            });
        }
        ids
    }

    pub(super) fn game(&self) -> &[Member] {
        &self.members[..self.game_servers]
    }

    /// The game's servers, but for reserved ones, that pass a test, with their scales.
    pub(super) fn game_where(&self, test: impl Fn(&Member) -> bool) -> Vec<(HostId, f64)> {
        (0..)
            .zip(self.game())
            .filter(|(_, member)| !member.is_reserved && test(member))
            .map(|(id, member)| (id, member.scale))
            .collect()
    }

    /// Each game server's scale, or 0 if it is not open.
    pub(super) fn capacities(&self) -> Vec<f64> {
        self.game()
            .iter()
            .map(|member| if member.is_open() && !member.is_reserved { member.scale } else { 0.0 })
            .collect()
    }

    pub(super) fn works(&self, id: HostId) -> bool {
        self.hosts[id as usize].state == HostState::Working
    }

    /// Those of some servers that are being paid for, with `hardware.server` at 1.
    pub(super) fn rented(&self, ids: Range<HostId>) -> f64 {
        let is_paid = |member: &&Member| matches!(member.lease, Lease::Booting(_) | Lease::Running(_));
        self.members[ids.start as usize..ids.end as usize]
            .iter()
            .filter(is_paid)
            .map(|member| member.scale)
            .sum()
    }

    pub(super) fn set_lease(&mut self, id: HostId, lease: Lease) {
        self.members[id as usize].lease = lease;
        self.show(id);
    }

    /// Sets a server aside, not rented.
    pub(super) fn reserve(&mut self, id: HostId) {
        self.members[id as usize].is_reserved = true;
        self.set_lease(id, Lease::None);
    }

    fn show(&mut self, id: HostId) {
        self.hosts[id as usize].state = match self.members[id as usize] {
            Member { lease: Lease::None | Lease::Booting(_), .. } => HostState::Off,
            Member { health: Health::Sound, .. } => HostState::Working,
            _ => HostState::Down,
        };
    }

    /// Follows failures and their discovery, and gives the evacuated servers that have recovered.
    pub(super) fn follow_outages(&mut self, outages: &mut Outages, world: &World) -> Vec<HostId> {
        let (mut recovered, time_s) = (Vec::new(), world.time_s());
        for (id, fails) in outages.take_due(time_s, self.hosts.len()) {
            let member = &mut self.members[id as usize];
            let health = match (fails, member.lease) {
                (false, _) => Health::Sound,
                (true, Lease::Running(_)) if (id as usize) < self.game_servers => {
                    Health::Unnoticed(time_s + self.timeout_s)
                }
                (true, Lease::Running(_)) => Health::Unnoticed(noticed_s(world, self.timeout_s)),
                (true, _) => Health::Evacuated,
            };
            if std::mem::replace(&mut member.health, health) == Health::Evacuated {
                recovered.push(id);
            }
            self.show(id);
        }
        for (id, member) in self.members.iter_mut().enumerate() {
            // A game server's players are moved in the tick in which it is noticed, and wait for that moment.
            let until_s = if id < self.game_servers { time_s + 1.0 / world.tick_hz() - 2e-6 } else { time_s };
            member.late_s = 0.0;
            if let Health::Unnoticed(at_s) = member.health
                && has_come(until_s, at_s)
            {
                (member.health, member.late_s) =
                    (Health::Stranded, if has_come(time_s, at_s) { 0.0 } else { at_s - time_s });
            }
        }
        recovered
            .retain(|&id| self.game().get(id as usize).is_some_and(|it| it.is_open() && !it.is_reserved));
        recovered
    }

    /// Marks as evacuated a stranded server among these, if a sound one among them can take its players.
    pub(super) fn next_to_evacuate(&mut self, tier: Range<HostId>) -> Option<HostId> {
        let members = &mut self.members[tier.start as usize..tier.end as usize];
        let at = members.iter().position(|member| member.health == Health::Stranded)?;
        members.iter().any(|it| it.is_sound() || it.is_reserved && it.health == Health::Sound).then(|| {
            members[at].health = Health::Evacuated;
            tier.start + at as HostId
        })
    }
}
