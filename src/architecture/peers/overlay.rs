//! What an overlay must work out, and the deployment that runs any of them.

use rayon::prelude::*;

use super::Synchronisation;
use super::swarm::{CHUNK, Node, Swarm};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, RegionReport, Tick};
use crate::block::prefetch;
use crate::hosting::{Hearing, Host, HostTraffic, Path, Presence, Relaying, Seats, Traffic, grow};
use crate::interest::nearby::Nearby;
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::HOSTS_MEAN;
use crate::metrics::catalogue::peers::*;
use crate::network::{Load, Network};
use crate::random::Purpose;
use crate::world::{Slot, World};

const MOMENT: Purpose = Purpose::named("moment of a delivery between peers");
/// Lost copies are counted in whole numbers of this fraction, so that their sum does not depend on its order.
pub(super) const LOSS_STEPS: f32 = 4096.0;

/// What is lost of one copy that has this chance of arriving, in [`LOSS_STEPS`].
#[inline(always)]
pub(super) fn lost_steps(arriving: f32) -> u16 {
    ((1.0 - arriving) * LOSS_STEPS + 0.5) as u16
}

/// The copies of updates that one node is to send and to receive in a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(super) struct Copies {
    pub sent: u64,
    /// Those of `sent` that pass on others' updates, and how many of `received` they pass on.
    /// They saturate, and are narrow so that a node's counts fit in half a cache line.
    pub relayed: u32,
    pub passed_on: u32,
    pub received: u64,
    /// Those of `received` that overloaded peers drop on the way, in [`LOSS_STEPS`].
    pub lost: u64,
}

impl Copies {
    /// Adds the copies with which it passes on some updates.
    #[inline]
    pub(super) fn relay(&mut self, updates: u64, copies: u64) {
        let add = |sum: u32, more: u64| (u64::from(sum) + more).min(u32::MAX.into()) as u32;
        self.sent += copies;
        (self.relayed, self.passed_on) =
            (add(self.relayed, copies), add(self.passed_on, updates.min(copies)));
    }

    fn relaying(&self) -> Relaying {
        // Signed numbers convert in one instruction.
        let share =
            |part: u32, whole: u64| u64::from(part).min(whole) as i64 as f32 / whole.max(1) as i64 as f32;
        Relaying { share_in: share(self.passed_on, self.received), share_out: share(self.relayed, self.sent) }
    }

    pub(super) fn arriving_share(&self) -> f32 {
        1.0 - self.lost as f32 / LOSS_STEPS / self.received.max(1) as f32
    }
}

/// One tick, once interest is known.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub world: &'a World,
    pub network: &'a Network,
    pub swarm: &'a Swarm,
    pub hearing: &'a Hearing,
    /// Finds the players within reach of one.
    pub index: &'a Nearby,
}

impl<'a> Scene<'a> {
    /// `None` unless interest is a radius, which a scenario's checks see to.
    fn of(tick: &Tick<'a>, swarm: &'a Swarm) -> Option<Self> {
        let Tick { world, network, listener, .. } = *tick;
        Some(Self { world, network, swarm, hearing: listener.hearing(), index: listener.nearby()? })
    }
}

pub(super) trait Overlay: Send + Sync {
    /// Mends the overlay after this tick's joins, departures and moves, and charges for that.
    fn follow(&mut self, swarm: &Swarm, tick: &mut Tick<'_>);

    /// Overwrites every node's copies, and charges for upkeep that depends on them.
    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], traffic: &mut Traffic);

    /// Adds the nodes that an update sent at `moment_s` passes, both ends included.
    /// Returns how many times it reaches the receiver if the network loses nothing.
    fn route(&self, scene: &Scene<'_>, ends: [Slot; 2], moment_s: f64, nodes: &mut Vec<Node>) -> u32;

    /// Learns how long the tick's updates waited in queues at each hop.
    fn observe(&mut self, _queueing_s: f64) {}
}

pub(super) struct Peers<O> {
    swarm: Swarm,
    overlay: O,
    sync: Synchronisation,
    copies: Vec<Copies>,
    /// By node: the share of its copies that losses before it leave it to make.
    taken: Vec<f32>,
    /// A few of the tick's sampled deliveries, whose senders' whole audiences are followed.
    probes: Vec<Path>,
}

impl<O: Overlay + 'static> Peers<O> {
    pub(super) fn deploy(
        spec: &DeploymentSpec<'_>,
        sync: &Synchronisation,
        overlay: impl FnOnce(&Swarm, f64) -> O,
    ) -> Box<dyn Deployment> {
        let (swarm, reach_m) = (Swarm::new(spec), spec.reach_m.unwrap_or(0.0));
        Box::new(Self {
            overlay: overlay(&swarm, reach_m),
            swarm,
            sync: sync.clone(),
            copies: Vec::new(),
            taken: Vec::new(),
            probes: Vec::new(),
        })
    }

    /// Puts each node's player and copies on its sheet, with the synchronisation messages that travel beside them.
    fn charge(&mut self, tick: &mut Tick<'_>) {
        let (swarm, beside) = (&self.swarm, self.sync.messages_per_update());
        grow(&mut self.taken, self.copies.len(), 1.0);
        let (sends, hearing) = (tick.world.sends(), tick.listener.hearing());
        let book = |(node, (work, copies, taken)): (usize, (&mut HostTraffic, &Copies, &mut f32))| {
            prefetch(std::slice::from_ref(work), 24, 1);
            if let Some(slot) = swarm.slot(node as Node) {
                (work.players, work.own_players) = (1, 1);
                (work.updates_own, work.deliveries_own) = (sends[slot].into(), hearing.heard(slot));
            }
            (work.copies_out, work.copies_in) = (copies.sent, copies.received);
            work.copies_in_lost = copies.lost as f64 / f64::from(LOSS_STEPS);
            work.to_hosts += swarm.notices(beside * copies.sent);
            work.from_hosts += swarm.notices(beside * copies.received);
            let arriving = 1.0 - work.copies_in_lost / (work.updates_own + work.copies_in).max(1) as f64;
            *taken = work.relaying.insert(copies.relaying()).made(arriving) as f32;
            (copies.sent, work.to_hosts.payload_bytes)
        };
        let nodes = (&mut tick.traffic.hosts, &self.copies, &mut self.taken).into_par_iter();
        let add = |a: (u64, u64), b: (u64, u64)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
        let (copies, upkeep_bytes) = nodes.enumerate().with_min_len(CHUNK).map(book).reduce(|| (0, 0), add);
        tick.readings.ratio(OVERLAY_COPIES_MEAN, copies as f64, tick.listener.deliveries() as f64);
        tick.readings.add(OVERLAY_UPKEEP_BYTES_PER_S, upkeep_bytes as f64);
    }
}

/// Gives a delivery its way through the overlay, and returns how many times it arrives.
pub(super) fn find_way(overlay: &impl Overlay, scene: &Scene<'_>, path: &mut Path, number: usize) -> u32 {
    let world = scene.world;
    let moment_s =
        world.time_s() + MOMENT.unit(scene.swarm.seed, number as u64, world.tick()) / world.tick_hz();
    path.hosts.clear();
    let arrivals = overlay.route(scene, [path.sender, path.receiver], moment_s, &mut path.hosts);
    path.hosts.dedup();
    path.lost = arrivals == 0 || !path.hosts.iter().all(|&node| scene.swarm.works(node));
    if path.lost {
        path.hosts = vec![scene.swarm.node(path.sender)];
    }
    if path.lost { 0 } else { arrivals }
}

fn record_routes(paths: &[Path], arrivals: &[u32], deliveries: u64, readings: &mut Readings) {
    let each = deliveries as f64 / paths.len().max(1) as f64;
    for (path, &arrivals) in paths.iter().zip(arrivals) {
        readings.ratio(OVERLAY_MISSED_SHARE, if path.lost { each } else { 0.0 }, each);
        readings.ratio(OVERLAY_DUPLICATES_MEAN, f64::from(arrivals.saturating_sub(1)) * each, each);
        if !path.lost {
            let hops = (path.hosts.len() - 1) as f64;
            readings.ratio(OVERLAY_HOPS_MEAN, hops * each, each);
            readings.peak(OVERLAY_HOPS_PEAK, hops);
        }
    }
}

impl<O: Overlay + 'static> Deployment for Peers<O> {
    fn place(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        if tick.world.tick() > 0 {
            self.swarm.follow(tick.world);
        }
        tick.traffic.open(self.swarm.hosts.len());
        self.swarm.joined.iter().for_each(|&node| tick.traffic.hosts[node as usize].logins = 1);
        self.overlay.follow(&self.swarm, tick);
        tick.readings.ratio(HOSTS_MEAN, tick.world.len() as f64, 1.0);
        Ok(())
    }

    fn hosts(&self) -> &[Host] {
        &self.swarm.hosts
    }

    fn seats(&self) -> &Seats {
        &self.swarm.seats
    }

    fn presence(&self) -> Option<&Presence> {
        None
    }

    fn route(&mut self, tick: &mut Tick<'_>, paths: &mut [Path]) {
        let Some(scene) = Scene::of(tick, &self.swarm) else { return };
        grow(&mut self.copies, self.swarm.hosts.len(), Copies::default());
        self.overlay.count(&scene, &mut self.copies, tick.traffic);
        let route = |(number, path)| find_way(&self.overlay, &scene, path, number);
        let arrivals: Vec<u32> = paths.par_iter_mut().enumerate().with_min_len(64).map(route).collect();
        self.charge(tick);
        record_routes(paths, &arrivals, tick.listener.deliveries(), tick.readings);
        self.probes = paths[..paths.len().div_ceil(Synchronisation::SAMPLES_PER_ACTION)].to_vec();
    }

    fn balance(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        let Some(scene @ Scene { world, swarm, hearing, .. }) = Scene::of(tick, &self.swarm) else {
            return Ok(());
        };
        let load = Load { world, hosts: &swarm.hosts, traffic: tick.traffic, seats: &swarm.seats, hearing };
        let queueing_s = self.sync.measure(
            &self.overlay,
            &scene,
            &load,
            &self.probes,
            tick.listener.deliveries(),
            tick.readings,
        );
        queueing_s.into_iter().for_each(|queueing_s| self.overlay.observe(queueing_s));
        self.swarm.learn_passes(tick.network, &self.taken);
        Ok(())
    }

    fn regions(&self) -> Vec<RegionReport> {
        Vec::new()
    }
}

/// Where copies come from players nearby: by cell, the copies sent and those that leave, so that each receiver
/// can be spared the share that its cell's senders drop.
#[derive(Default)]
pub(super) struct LocalLoss(Vec<[f64; 2]>);

impl LocalLoss {
    /// `reaching` gives the copies that a node can send, after what was lost before it.
    pub(super) fn spread(
        &mut self,
        scene: &Scene<'_>,
        copies: &mut [Copies],
        reaching: impl Fn(usize, &Copies) -> f64,
    ) {
        let (swarm, cells) = (scene.swarm, scene.world.cells());
        let players =
            || cells.iter().zip(&swarm.seats.host).map(|(&cell, &node)| (cell as usize, node as usize));
        self.0.resize(scene.world.grid().cells(), [0.0; 2]);
        cells.iter().for_each(|&cell| self.0[cell as usize] = [0.0; 2]);
        for (cell, node) in players() {
            self.0[cell][0] += copies[node].sent as f64;
            self.0[cell][1] += reaching(node, &copies[node]) * f64::from(swarm.passes[node]);
        }
        for (cell, node) in players() {
            let [sent, left] = self.0[cell];
            let steps = if sent > left { (1.0 - left / sent) * f64::from(LOSS_STEPS) + 0.5 } else { 0.0 };
            copies[node].lost = copies[node].received * steps as u64;
        }
    }
}

/// A fraction as a whole number with the same mean, given a uniform draw.
#[inline]
pub(super) fn dither(amount: f64, unit: f64) -> u64 {
    (amount + unit) as u64
}
