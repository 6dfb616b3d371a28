//! What an overlay must work out, and the deployment that runs any of them.

use rayon::prelude::*;

use super::Synchronisation;
use super::post::{Letters, Post};
use super::swarm::{CHUNK, Node, Swarm};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, RegionReport, Tick};
use crate::block::prefetch;
use crate::hosting::{Hearing, Host, HostTraffic, Path, Presence, Relaying, Seats, grow};
use crate::interest::nearby::Nearby;
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::HOSTS_MEAN;
use crate::metrics::catalogue::peers::*;
use crate::metrics::catalogue::servers::{COST_USD, EGRESS_GB, SERVER_HOURS};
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

/// One tick, while the overlay is mended.
pub(super) struct Upkeep<'a> {
    pub world: &'a World,
    pub network: &'a Network,
    pub post: &'a mut Post,
    pub readings: &'a mut Readings,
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
    fn follow(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>);

    /// Overwrites every node's copies, and charges for upkeep that depends on them.
    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], post: &mut Post);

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
    post: Post,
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
            post: Post::default(),
            copies: Vec::new(),
            taken: Vec::new(),
            probes: Vec::new(),
        })
    }

    /// Writes each node's sheet: its player, its copies, the synchronisation messages beside them, and its post.
    fn charge(&mut self, tick: &mut Tick<'_>) {
        let (swarm, beside, nodes) = (&self.swarm, self.sync.messages_per_update(), self.copies.len());
        grow(&mut self.taken, nodes, 1.0);
        grow(&mut tick.traffic.hosts, nodes, HostTraffic::default());
        let (sends, hearing) = (tick.world.sends(), tick.listener.hearing());
        let book = |(node, (sheet, copies, letters, taken)): (
            usize,
            (&mut HostTraffic, &Copies, &mut Letters, &mut f32),
        )| {
            prefetch(std::slice::from_ref(sheet), 24, 1);
            let (slot, Letters { mut sent, mut received }) =
                (swarm.slot(node as Node), std::mem::take(letters));
            if beside > 0 {
                sent += swarm.notices(beside * copies.sent);
                received += swarm.notices(beside * copies.received);
            }
            let (players, relaying) = (slot.is_some().into(), copies.relaying());
            let (updates_own, deliveries_own) =
                slot.map_or((0, 0), |slot| (sends[slot].into(), hearing.heard(slot)));
            let copies_in_lost = copies.lost as f64 / f64::from(LOSS_STEPS);
            *taken =
                relaying.made(1.0 - copies_in_lost / (updates_own + copies.received).max(1) as f64) as f32;
            *sheet = HostTraffic {
                players,
                own_players: players,
                updates_own,
                deliveries_own,
                copies_in: copies.received,
                copies_in_lost,
                copies_out: copies.sent,
                relaying: Some(relaying),
                to_hosts: sent,
                from_hosts: received,
                ..HostTraffic::default()
            };
            (copies.sent, sent.payload_bytes)
        };
        let all =
            (&mut tick.traffic.hosts, &self.copies, &mut self.post.by_node, &mut self.taken).into_par_iter();
        let add = |a: (u64, u64), b: (u64, u64)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
        let (copies, upkeep_bytes) = all.enumerate().with_min_len(CHUNK).map(book).reduce(|| (0, 0), add);
        swarm.joined.iter().for_each(|&node| tick.traffic.hosts[node as usize].logins = 1);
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
        grow(&mut self.post.by_node, self.swarm.hosts.len(), Letters::default());
        let Tick { world, network, .. } = *tick;
        self.overlay.follow(
            &self.swarm,
            &mut Upkeep { world, network, post: &mut self.post, readings: tick.readings },
        );
        tick.readings.ratio(HOSTS_MEAN, tick.world.len() as f64, 1.0);
        // Every host is a player's own machine, so nothing is rented.
        for bill in [SERVER_HOURS, EGRESS_GB, COST_USD] {
            tick.readings.add(bill, 0.0);
        }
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
        self.overlay.count(&scene, &mut self.copies, &mut self.post);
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
