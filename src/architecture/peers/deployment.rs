//! The deployment that runs any overlay.

use rand::RngExt;
use rayon::prelude::*;

use super::Synchronisation;
use super::cheating::Cheats;
use super::hosts::{CHUNK, Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep};
use super::probing::Actions;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, RegionReport, Review, Tick, TickStart};
use crate::block::prefetch;
use crate::hosting::{
    Address, Assignment, Audience, HostMessages, HostTraffic, MessageCounts, Outbox, Path, Placement, Probe,
    Route, Step, Traffic, Update, grow,
};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::HOSTS_MEAN;
use crate::metrics::catalogue::peers::*;
use crate::random::Purpose;
use crate::world::{Slot, World};

const LOOK: Purpose = Purpose::named("peers whose links are counted");
/// The peers that are looked at in a tick.
const LOOKED_AT: usize = 16;

pub(super) struct OverlayDeployment<O> {
    peers: PeerHosts,
    overlay: O,
    sync: Synchronisation,
    actions: Actions,
    cheats: Option<Cheats>,
    copies: Vec<Copies>,
    unserved_players: u64,
    refused_share: f64,
}

/// `None` unless interest is a radius or sight, which a scenario's checks see to.
fn scene<'a>(&Tick { world, platform, listener, .. }: &Tick<'a>, peers: &'a PeerHosts) -> Option<Scene<'a>> {
    let (index, in_reach) = listener.in_reach()?;
    let gated = &peers.assignment.gated_sends;
    let sends = if gated.is_empty() { world.sends() } else { gated };
    Some(Scene { world, platform, peers, sends, audiences: listener.audiences(), listener, index, in_reach })
}

impl<O: Overlay + 'static> OverlayDeployment<O> {
    pub(super) fn deploy(
        spec: &DeploymentSpec<'_>,
        sync: &Synchronisation,
        overlay: impl FnOnce(&mut PeerHosts, f64) -> O,
    ) -> Box<dyn Deployment> {
        let (mut peers, reach_m) = (PeerHosts::new(spec), spec.reach_m.unwrap_or(0.0));
        let cheats = spec.play.cheating.map(|rules| Cheats::new(rules, &mut peers, spec));
        Box::new(Self {
            overlay: overlay(&mut peers, reach_m),
            peers,
            sync: sync.clone(),
            actions: Actions::new(spec.play),
            cheats,
            refused_share: 0.0,
            copies: Vec::new(),
            unserved_players: 0,
        })
    }

    /// Takes the refused out of the game, and holds back what cheats suppress.
    fn gate(&mut self, world: &World, readings: &mut Readings) {
        let (Assignment { host, layer, gated_sends, .. }, refused) =
            (&mut self.peers.assignment, self.overlay.refused());
        layer.clear();
        gated_sends.clear();
        self.cheats.iter_mut().for_each(|cheats| cheats.suppress(world, host, gated_sends));
        if refused.is_empty() {
            return;
        }
        let kept_out: Vec<usize> = (0..host.len()).filter(|&slot| refused[host[slot] as usize]).collect();
        if !kept_out.is_empty() {
            layer.resize(host.len(), 0);
            gated_sends.extend(&world.sends()[gated_sends.len()..]);
        }
        kept_out.iter().for_each(|&slot| (layer[slot], gated_sends[slot]) = (Assignment::WAITING, 0));
        self.refused_share = crate::stats::ratio(kept_out.len() as f64, host.len() as f64);
        readings.ratio(REFUSED_SHARE, kept_out.len() as f64, host.len() as f64);
    }

    fn record_players(&self, scene: &Scene<'_>, readings: &mut Readings) {
        let (world, random) = (scene.world, &mut LOOK.stream(scene.world.seed(), 0, scene.world.tick()));
        let slots = (0..LOOKED_AT.min(world.len())).map(|_| random.random_range(0..world.len() as Slot));
        for slot in slots.filter(|&slot| scene.peers.assignment.layer_of(slot) != Assignment::WAITING) {
            if let Some(links) = self.overlay.links(scene, slot) {
                readings.ratio(OVERLAY_LINKS_MEAN, links as f64, 1.0);
                readings.peak(OVERLAY_LINKS_PEAK, links as f64);
            }
            self.overlay.record_player(scene, slot, readings);
        }
    }

    /// Writes each node's sheet, and counts the synchronisation messages beside its copies.
    fn write_sheets(
        &self,
        scene: &Scene<'_>,
        traffic: &mut Traffic,
        messages: &mut MessageCounts,
        readings: &mut Readings,
    ) {
        let (peers, beside) = (&self.peers, self.sync.messages_per_update());
        grow(&mut traffic.hosts, self.copies.len(), HostTraffic::default());
        let (Scene { sends, audiences, listener, .. }, multicasts) = (*scene, self.overlay.multicasts());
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
                    copies_out: if multicasts { copies.sent.min(updates_own) } else { copies.sent },
                    relaying: Some(copies.relaying()),
                    ..HostTraffic::default()
                };
                [sheet.copies_out, copies.sent - sheet.copies_out, messages.to_hosts.payload_bytes]
            };
        let all = (&mut traffic.hosts, &self.copies, &mut messages.hosts).into_par_iter();
        let add = |a: [u64; 3], b: [u64; 3]| [0, 1, 2].map(|at| a[at].saturating_add(b[at]));
        let [copies, multiplied, upkeep_bytes] =
            all.enumerate().with_min_len(CHUNK).map(write).reduce(|| [0; 3], add);
        traffic.multiplied = multiplied;
        readings.ratio(OVERLAY_COPIES_MEAN, copies as f64, listener.deliveries() as f64);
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
        tick: &TickStart<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError> {
        let TickStart { world, platform, .. } = *tick;
        if world.tick() > 0 {
            self.peers.follow(world);
        }
        outbox.counts.cover(self.peers.hosts.len());
        self.unserved_players =
            self.overlay.follow(&self.peers, &mut Upkeep { world, platform, outbox, readings });
        self.cheats.iter_mut().for_each(|cheats| cheats.follow(world, &self.peers, outbox, readings));
        self.gate(world, readings);
        readings.ratio(HOSTS_MEAN, world.len() as f64 + f64::from(self.peers.servers()), 1.0);
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        Placement::new(&self.peers.hosts, &self.peers.assignment)
    }

    fn route(&self, tick: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route) {
        let Some(scene) = scene(tick, &self.peers).filter(|_| !update.is_withheld) else { return };
        let own = route.start(self.peers.node(update.sender));
        route.is_multicast = self.overlay.multicasts();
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
        if let Some(cheats) = &mut self.cheats {
            traffic.is_thinned = cheats.suppresses();
            cheats.send(&scene, outbox, readings);
        }
        self.write_sheets(&scene, traffic, &mut outbox.counts, readings);
        // The counts leave long messages out.
        let long_bytes: u64 = outbox.long.iter().map(|it| it.payload_bytes).sum();
        readings.add(OVERLAY_UPKEEP_BYTES_PER_S, long_bytes as f64);
        self.record_players(&scene, readings);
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
        self.actions.ask(&self.sync, &self.overlay, &scene, paths, probes);
    }

    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError> {
        let queueing_s = self.actions.record(&self.sync, tick.report, readings);
        queueing_s.into_iter().for_each(|queueing_s| self.overlay.observe(queueing_s));
        self.overlay.review(tick.report, readings);
        self.cheats.iter_mut().for_each(|cheats| cheats.review(tick.report, readings));
        let (unserved_players, (rented_servers, prices)) = (self.unserved_players as f64, self.peers.rented);
        Ok(Review {
            unserved_players,
            held_back_share: self.refused_share,
            rented_servers,
            prices,
            ..Review::default()
        })
    }

    fn hides_pairs(&self) -> bool {
        !self.overlay.refused().is_empty()
    }

    fn regions(&self) -> Vec<RegionReport> {
        Vec::new()
    }
}
