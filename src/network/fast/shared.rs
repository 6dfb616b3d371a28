//! The links that the machines of an area share.

use hashbrown::HashMap;

use super::flow::Flow;
use super::memory::Memory;
use super::model::Model;
use super::queue::{Backlog, Queue, Trains};
use super::station::Station;
use crate::hosting::{BYTES_PER_MEGABIT, HostId, HostKind};
use crate::network::ledger::ByteLedger;
use crate::network::load::Load;
use crate::platform::Links;
use crate::platform::{Areas, Lane};
use crate::stats::ratio;

/// A lane's bytes a second.
#[derive(Clone, Copy, Debug, Default)]
struct Offer {
    /// Deliveries, by the train and by the packet.
    trains: Flow,
    packets: Flow,
    /// The time that those packets took on their hosts' uplinks, times their bytes.
    spacing: f64,
    /// Other packets: from players, to players, and between hosts.
    singles: [Flow; 3],
    connections: f64,
}

#[derive(Default)]
pub(super) struct SharedLinks {
    /// By lane. Empty if no area has a shared link.
    pub queues: Vec<Option<(Queue, Backlog)>>,
    /// By lane: its output over its input in the last tick, for trains and for other packets.
    passing: Vec<[f64; 2]>,
    /// Bytes in all lanes: from players, to players, and between hosts.
    held: [f64; 3],
}

/// What the shared links did in a tick.
pub(super) struct Crossed {
    /// The highest load up, and down.
    pub peaks: [f64; 2],
    /// Output over input, of all bytes from players, to players, and between hosts. A growing backlog lowers it.
    pub through: [f64; 3],
    /// The shares dropped, of the same three.
    loss_shares: [f64; 3],
    has_backlog: bool,
}

impl SharedLinks {
    pub(super) fn new(areas: &Areas) -> Self {
        let lanes = areas.lane_count();
        Self { queues: vec![None; lanes], passing: vec![[1.0; 2]; lanes], held: [0.0; 3] }
    }

    /// Books a tick's bytes of one of the three kinds, and returns those that come out.
    pub(super) fn book(
        &mut self,
        crossed: &Crossed,
        kind: usize,
        bytes: f64,
        ledger: &mut ByteLedger,
    ) -> f64 {
        let admitted = ledger.thin(bytes, crossed.loss_shares[kind]);
        let left_behind = (self.held[kind] + admitted - bytes * crossed.through[kind]).max(0.0);
        ledger.pool(&mut self.held[kind], admitted, if crossed.has_backlog { left_behind } else { 0.0 })
    }

    pub(super) fn advance(&mut self, model: &Model, load: &Load, memories: &[Memory]) -> Crossed {
        let mut crossed =
            Crossed { peaks: [0.0; 2], through: [1.0; 3], loss_shares: [0.0; 3], has_backlog: false };
        if self.queues.is_empty() {
            return crossed;
        }
        let (offers, totals) = self.offers(model, load, memories);
        let ticks_s = model.now.loops.cycles.iter().flatten().map(|cycle| cycle.period_s).reduce(f64::max);
        let (mut lost, mut stopped) = ([0.0; 3], [0.0; 3]);
        for (lane, offer) in offers.iter().enumerate() {
            let Some(link) = &model.platform.areas.list[lane / 2].shared_link else { continue };
            let (train_size, packet_size) = (offer.trains.size(), offer.packets.size());
            let trains = Trains {
                hz: ratio(offer.trains.per_s, train_size),
                packets: ratio(train_size, packet_size),
                packet_size,
                spacing_s: ratio(offer.spacing, offer.packets.per_s),
                period_s: ticks_s
                    .or(model.wire.batching.map(|batching| batching.tick_s))
                    .unwrap_or(model.wire.period_s),
                ..Trains::default()
            };
            let rate = [link.up_mbps, link.down_mbps][lane % 2] * BYTES_PER_MEGABIT;
            let room = model.wire.room_bytes(link.buffer_bytes as f64, offer.connections);
            let [from_players, to_players, between_hosts] = offer.singles;
            let singles = from_players + to_players + between_hosts;
            let queue = Queue::new(rate, room, trains, singles, model.background(Links::SharedLinks));
            let mut backlog = self.queues[lane].map(|(_, backlog)| backlog).unwrap_or_default();
            let before_s = backlog.end_s;
            queue.advance(&mut backlog, model.tick_s);
            self.queues[lane] = Some((queue, backlog));
            crossed.peaks[lane % 2] = crossed.peaks[lane % 2].max(queue.load);

            let kept = [backlog.train_loss, backlog.single_loss].map(|loss| 1.0 - f64::from(loss));
            let admitted = offer.trains.per_s * kept[0]
                + (singles + model.background(Links::SharedLinks)).per_s * kept[1];
            let growth = f64::from(backlog.end_s - before_s) * rate / model.tick_s;
            let passing = kept.map(|kept| kept * (1.0 - ratio(growth, admitted)).max(0.0));
            self.passing[lane] = passing;
            crossed.has_backlog |= backlog.end_s > 0.0;
            for (kind, class, flow) in
                [(0, 1, from_players), (1, 1, to_players), (1, 0, offer.trains), (2, 1, between_hosts)]
            {
                lost[kind] += flow.per_s * (1.0 - kept[class]);
                stopped[kind] += flow.per_s * (1.0 - passing[class]);
            }
        }
        crossed.through = std::array::from_fn(|kind| (1.0 - ratio(stopped[kind], totals[kind])).max(0.0));
        crossed.loss_shares = std::array::from_fn(|kind| ratio(lost[kind], totals[kind]).min(1.0));
        crossed
    }

    /// The shares of trains and of other packets that pass the lane before this one, as of the last tick.
    fn passing(&self, lane: Option<Lane>) -> [f64; 2] {
        lane.map_or([1.0; 2], |lane| self.passing[lane])
    }

    /// For each host and lane that its packets take: its players that way, and how many of them the lane
    /// before lets trains, packets towards them, and packets from them through for.
    fn routes(&self, model: &Model, load: &Load) -> Vec<((HostId, Lane), [f64; 4])> {
        let (world, areas) = (load.world, &model.platform.areas);
        let central =
            model.now.central_server.filter(|_| model.services.iter().any(|service| service.is_central));
        let mut routes = HashMap::<_, [f64; 4]>::new();
        for slot in 0..world.len() {
            let (player, seat) = (HostKind::Peer(world.ids()[slot]), load.placement.connections.host[slot]);
            let area = areas.of(player, world.classes()[slot]);
            for id in std::iter::once(seat).chain(central.filter(|&central| central != seat)) {
                let Some(host) = load.placement.hosts.get(id as usize).filter(|host| host.kind != player)
                else {
                    continue;
                };
                let mut way = areas.lanes(model.platform.host_site(host).area, area).into_iter().flatten();
                let (first, second) = (way.next(), way.next());
                for (lane, before, after) in [(first, None, second), (second, first, None)] {
                    let Some(lane) = lane else { continue };
                    let ([trains, singles], [_, back]) =
                        (self.passing(before), self.passing(after.map(|lane| lane ^ 1)));
                    let sums = routes.entry((id, lane)).or_default();
                    *sums = [sums[0] + 1.0, sums[1] + trains, sums[2] + singles, sums[3] + back];
                }
            }
        }
        let mut routes: Vec<_> = routes.into_iter().collect();
        routes.sort_unstable_by_key(|(key, _)| *key);
        routes
    }

    /// Each lane's load, and all bytes a second from players, to players and between hosts, on a lane or not.
    fn offers(&self, model: &Model, load: &Load, memories: &[Memory]) -> (Vec<Offer>, [f64; 3]) {
        let (mut offers, mut totals) = (vec![Offer::default(); self.queues.len()], [0.0; 3]);
        // What the hosts of each area send to hosts, and receive from them.
        let mut by_area = vec![[Flow::default(); 2]; model.platform.areas.list.len()];
        let routes = self.routes(model, load);
        let mut routes = routes.iter().peekable();
        for (id, memory) in (0..).zip(memories) {
            let station = Station::new(model, load, id, memory);
            let host = station.host;
            let ([from_players, from_hosts], (trains, _)) = (station.inbound(), station.outbound(memory));
            let working = f64::from(u8::from(memory.kind.is_some()));
            let to_players = station.extras.to_players * (station.tries[0] * working);
            let deliveries = station.rates.deliveries_out * station.tries[0] * f64::from(memory.delivered);
            let bytes = match station.cycle {
                Some(cycle) => cycle.bytes_per_s() * station.tries[0] * memory.aggregates_sent(),
                None => deliveries * station.feed.delivery_bytes,
            };
            let to_hosts = station.to_hosts() * working;
            totals = [
                totals[0] + from_players.per_s,
                totals[1] + bytes + to_players.per_s,
                totals[2] + to_hosts.per_s,
            ];
            let sums = &mut by_area[station.site.area];
            *sums = [sums[0] + to_hosts, sums[1] + from_hosts];
            let serves_all = model.now.central_server == Some(id)
                && model.services.iter().any(|service| service.is_central);
            let served = if serves_all { model.now.players } else { station.remote }.max(1.0);
            while let Some(&((_, lane), [players, passing, singles, back])) =
                routes.next_if(|((host, _), _)| *host == id)
            {
                let (offer, bytes) = (&mut offers[lane], bytes * passing / served);
                let train_size = ratio(bytes, trains.hz).max(trains.packet_size);
                offer.trains += Flow::of(ratio(bytes, train_size), train_size);
                offer.packets += Flow::of(ratio(bytes, trains.packet_size), trains.packet_size);
                offer.spacing += bytes * trains.spacing_s.max(trains.packet_size / host.machine.capacity[1]);
                offer.singles[1] += to_players * (singles / served);
                offer.connections += players;
                offers[lane ^ 1].singles[0] += from_players * (back / served);
                offers[lane ^ 1].connections += players;
            }
        }
        // Which host talks to which is not known, so each is taken to talk to all in proportion to their traffic.
        let all = [0, 1].map(|way| by_area.iter().map(|sums| sums[way].per_s).sum::<f64>());
        for (lane, offer) in offers.iter_mut().enumerate() {
            let (sums, way) = (by_area[lane / 2], lane % 2);
            let local = model.platform.areas.lanes(lane / 2, lane / 2)[0].is_some();
            offer.singles[2] =
                sums[way] * if local { 1.0 } else { 1.0 - ratio(sums[1 - way].per_s, all[1 - way]) };
            if way == 1 {
                // What comes down has passed its senders' lanes up.
                let senders = by_area.iter().enumerate().filter(|(area, _)| local || *area != lane / 2);
                let [sent, passed] = senders.fold([0.0; 2], |sum, (area, [out, _])| {
                    [sum[0] + out.per_s, sum[1] + out.per_s * self.passing[2 * area][1]]
                });
                offer.singles[2] = offer.singles[2] * ratio(passed, sent);
            }
        }
        (offers, totals)
    }
}
