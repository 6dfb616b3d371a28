//! A host's packets other than updates, copies and deliveries.

use super::Station;
use crate::hosting::{HostId, HostMessages};
use crate::network::fast::flow::Flow;
use crate::network::fast::memory::Memory;
use crate::network::fast::model::Model;
use crate::network::fast::rates::Joins;
use crate::stats::ratio;

/// Control messages, requests and acknowledgements.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::network::fast) struct Extras {
    pub from_players: Flow,
    pub to_players: Flow,
    pub from_hosts: Flow,
    pub to_hosts: Flow,
    pub cpu: Flow,
    /// The packets of `to_players` and of `to_hosts`.
    pub(super) packets_hz: [f64; 2],
}

impl Station<'_> {
    /// Gives their packets a second: from players, to players, from hosts and to hosts.
    #[inline]
    pub(super) fn add_messages(&mut self, counts: &HostMessages) -> [f64; 4] {
        let Model { wire, pace, .. } = self.model;
        let messages = [counts.from_players, counts.to_players, counts.from_hosts, counts.to_hosts];
        let flow = |at: usize| wire.messages(messages[at], pace.tick_hz);
        let (from_players, to_players, from_hosts, to_hosts) = (flow(0), flow(1), flow(2), flow(3));
        let hz = |a: usize, b: usize| (messages[a].count + messages[b].count) as f64 * pace.tick_hz;
        let cpu = Flow::of(hz(0, 2), self.model.update_s) + Flow::of(hz(1, 3), self.model.copy_s);
        self.extras = Extras {
            from_players: from_players.1,
            to_players: to_players.1,
            from_hosts: from_hosts.1,
            to_hosts: to_hosts.1,
            cpu,
            packets_hz: [to_players.0, to_hosts.0],
        };
        [from_players.0, to_players.0, from_hosts.0, to_hosts.0]
    }

    /// `feed_hz` is the packets that a player gets who hears as much as its mean one.
    pub(super) fn add_acks(&mut self, feed_hz: f64, messages_hz: [f64; 4], memory: &Memory) {
        let Self { model, rates, extras, remote, made, cycle, .. } = self;
        // A loop sends to each client as often, however much it hears.
        let [_, by_host, by_player] =
            if cycle.is_some() { [1.0; 3] } else { memory.mix.factors.map(f64::from) };
        let (wire, packets) = (&model.wire, model.wire.update_packets);
        let up_hz = ratio(rates.updates_in * packets, *remote);
        let [to_players, from_players] = match cycle {
            Some(cycle) => wire.snapshot_acks_hz(up_hz, 1.0 / cycle.period_s, cycle.mean.packets),
            None => wire.client_acks_hz(up_hz, feed_hz),
        };
        // Control messages join the updates' streams. Where there are none, only a reply saves an acknowledgement.
        let [from_players_hz, to_players_hz, from_hosts_hz, to_hosts_hz] = messages_hz;
        let by_players = match *remote > 0.0 {
            true => {
                [to_players * by_host * *remote, from_players * by_player * *remote + to_players_hz / 2.0]
            }
            false => [(from_players_hz - to_players_hz).max(0.0), to_players_hz],
        };
        let copies_hz = [rates.copies_in * f64::from(1.0 - memory.unsent_in), rates.copies_out * made[1]];
        let by_hosts = match rates.copies_in + rates.copies_out > 0.0 {
            true => [copies_hz[0] * packets + from_hosts_hz, copies_hz[1] * packets + to_hosts_hz]
                .map(|hz| hz * model.now.host_ack_share),
            false => [(from_hosts_hz - to_hosts_hz).max(0.0), to_hosts_hz],
        };
        let [out_hz, in_hz] = [0, 1].map(|way| [by_players[way], by_hosts[way]]);
        extras.to_players += Flow::of(out_hz[0], wire.header_bytes);
        extras.to_hosts += Flow::of(out_hz[1], wire.header_bytes);
        extras.from_players += Flow::of(in_hz[0], wire.header_bytes);
        extras.from_hosts += Flow::of(in_hz[1], wire.header_bytes);
        extras.packets_hz = [0, 1].map(|at| extras.packets_hz[at] + out_hz[at]);
    }

    #[inline]
    pub(super) fn add_requests(&mut self, id: HostId, own_joins: Joins) {
        let now = &self.model.now;
        for service in &self.model.services {
            let (players, own, joins) = match now.central_server.filter(|_| service.is_central) {
                Some(central) if central == id => (now.players, 0.0, now.joins),
                Some(_) => continue,
                None => (self.traffic.players.into(), self.traffic.own_players.into(), own_joins),
            };
            let hz = service.hz(players, joins.hz(self.model.pace.tick_hz));
            let remote_hz = hz * (1.0 - ratio(own, players));
            self.extras.from_players += service.inbound * remote_hz;
            self.extras.to_players += service.outbound * remote_hz;
            self.extras.packets_hz[0] += service.answered.0 * remote_hz;
            self.extras.cpu += Flow::of(hz, service.cpu_s);
        }
    }
}
