//! The deployment that runs any overlay.

use rayon::prelude::*;

use super::Synchronisation;
use super::hosts::{CHUNK, Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep};
use super::probing::Actions;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, RegionReport, Review, Tick};
use crate::block::prefetch;
use crate::hosting::{
    Address, Audience, HostMessages, HostTraffic, MessageCounts, Outbox, Path, Placement, Probe, Route, Step,
    Traffic, Update, grow,
};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::HOSTS_MEAN;
use crate::metrics::catalogue::peers::*;

pub(super) struct OverlayDeployment<O> {
    peers: PeerHosts,
    overlay: O,
    sync: Synchronisation,
    actions: Actions,
    copies: Vec<Copies>,
    unserved_players: u64,
}

/// `None` unless interest is a radius or sight, which a scenario's checks see to.
fn scene<'a>(&Tick { world, platform, listener, .. }: &Tick<'a>, peers: &'a PeerHosts) -> Option<Scene<'a>> {
    let (index, in_reach) = listener.in_reach()?;
    Some(Scene { world, platform, peers, audiences: listener.audiences(), listener, index, in_reach })
}

impl<O: Overlay + 'static> OverlayDeployment<O> {
    pub(super) fn deploy(
        spec: &DeploymentSpec<'_>,
        sync: &Synchronisation,
        overlay: impl FnOnce(&PeerHosts, f64) -> O,
    ) -> Box<dyn Deployment> {
        let (peers, reach_m) = (PeerHosts::new(spec), spec.reach_m.unwrap_or(0.0));
        Box::new(Self {
            overlay: overlay(&peers, reach_m),
            peers,
            sync: sync.clone(),
            actions: Actions::default(),
            copies: Vec::new(),
            unserved_players: 0,
        })
    }

    /// Writes each node's sheet, and counts the synchronisation messages beside its copies.
    fn write_sheets(
        &self,
        tick: &Tick<'_>,
        traffic: &mut Traffic,
        messages: &mut MessageCounts,
        readings: &mut Readings,
    ) {
        let (peers, beside) = (&self.peers, self.sync.messages_per_update());
        grow(&mut traffic.hosts, self.copies.len(), HostTraffic::default());
        let (sends, audiences) = (tick.world.sends(), tick.listener.audiences());
        let write =
            |(node, (sheet, copies, messages)): (usize, (&mut HostTraffic, &Copies, &mut HostMessages))| {
                prefetch(std::slice::from_ref(sheet), 24, 1);
                if beside > 0 {
                    messages.to_hosts += peers.notices(beside * copies.sent);
                    messages.from_hosts += peers.notices(beside * copies.received);
                }
                let slot = peers.slot(node as Node);
                let (updates_own, deliveries_own) =
                    slot.map_or((0, 0), |slot| (sends[slot].into(), audiences.heard(slot)));
                *sheet = HostTraffic {
                    players: slot.is_some().into(),
                    own_players: slot.is_some().into(),
                    updates_own,
                    deliveries_own,
                    copies_in: copies.received,
                    copies_out: copies.sent,
                    relaying: Some(copies.relaying()),
                    ..HostTraffic::default()
                };
                (copies.sent, messages.to_hosts.payload_bytes)
            };
        let all = (&mut traffic.hosts, &self.copies, &mut messages.hosts).into_par_iter();
        let add = |a: (u64, u64), b: (u64, u64)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
        let (copies, upkeep_bytes) = all.enumerate().with_min_len(CHUNK).map(write).reduce(|| (0, 0), add);
        readings.ratio(OVERLAY_COPIES_MEAN, copies as f64, tick.listener.deliveries() as f64);
        readings.add(OVERLAY_UPKEEP_BYTES_PER_S, upkeep_bytes as f64);
    }
}

fn record_ways(paths: &[Path], arrivals: &[u32], deliveries: u64, readings: &mut Readings) {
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

impl<O: Overlay + 'static> Deployment for OverlayDeployment<O> {
    fn place(
        &mut self,
        tick: &Tick<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError> {
        let Tick { world, platform, .. } = *tick;
        if world.tick() > 0 {
            self.peers.follow(world);
        }
        outbox.counts.cover(self.peers.hosts.len());
        self.unserved_players =
            self.overlay.follow(&self.peers, &mut Upkeep { world, platform, outbox, readings });
        readings.ratio(HOSTS_MEAN, world.len() as f64, 1.0);
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        Placement::new(&self.peers.hosts, &self.peers.assignment)
    }

    fn route(&self, tick: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route) {
        let Some(scene) = scene(tick, &self.peers) else { return };
        let own = route.start(self.peers.node(update.sender));
        self.overlay.route(&scene, update, audience, own, route);
        // Commitments and acknowledgements go beside each copy.
        let steps = 1..route.steps.len();
        for at in (0..self.sync.messages_per_update()).flat_map(|_| steps.clone()) {
            if let (from, Step::Forward(to)) = route.steps[at] {
                route.tell(from, Address::Host(to), self.peers.control_bytes as u32);
            }
        }
    }

    fn count(
        &mut self,
        tick: &Tick<'_>,
        traffic: &mut Traffic,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let Some(scene) = scene(tick, &self.peers) else { return };
        grow(&mut self.copies, self.peers.hosts.len(), Copies::default());
        self.overlay.count(&scene, &mut self.copies, outbox);
        self.write_sheets(tick, traffic, &mut outbox.counts, readings);
    }

    fn trace(
        &mut self,
        tick: &Tick<'_>,
        paths: &mut [Path],
        _: usize,
        probes: &mut Vec<Probe>,
        readings: &mut Readings,
    ) {
        let Some(scene) = scene(tick, &self.peers) else { return };
        let find_way = |path| self.overlay.find_way(&scene, path);
        let arrivals: Vec<u32> = paths.par_iter_mut().with_min_len(64).map(find_way).collect();
        record_ways(paths, &arrivals, tick.listener.deliveries(), readings);
        *probes = self.actions.ask(&self.sync, &self.overlay, &scene, paths, tick.listener.deliveries());
    }

    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError> {
        for answers in &tick.report.answers {
            let queueing_s = self.actions.record(&self.sync, answers, readings);
            queueing_s.into_iter().for_each(|queueing_s| self.overlay.observe(queueing_s));
        }
        Ok(Review { unserved_players: self.unserved_players as f64, ..Review::default() })
    }

    fn regions(&self) -> Vec<RegionReport> {
        Vec::new()
    }
}
