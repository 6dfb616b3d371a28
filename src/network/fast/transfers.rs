//! Long control messages. They go at the rate that their links have to spare, so they add bytes and load, but no wait.

use hashbrown::HashMap;

use super::memory::Memory;
use super::model::Model;
use crate::hosting::{Address, Bytes, HostKind, HostState, Machine};
use crate::network::load::Load;

/// The share of even a full link that they get.
const LEAST_SHARE: f64 = 0.02;

struct Transfer {
    ends: [Address; 2],
    wire_bytes: f64,
    ip_share: f64,
}

#[derive(Default)]
pub(super) struct Transfers(Vec<Transfer>);

impl Transfers {
    /// Carries them for a tick, and adds their work to the hosts' loads. Gives the bytes that went.
    pub(super) fn advance(&mut self, model: &Model, load: &Load, memories: &mut [Memory]) -> Bytes {
        let (platform, hosts, mut bytes) = (&model.platform, load.placement.hosts, Bytes::default());
        self.0.extend(load.outbox.long.iter().map(|message| {
            let wire_bytes = platform.framing.wire_bytes(message.payload_bytes) as f64;
            let ip_share =
                model.wire.ip_share(platform.framing.packets(message.payload_bytes) as f64, wire_bytes);
            Transfer { ends: [message.from, message.to], wire_bytes, ip_share }
        }));
        let host = |end: Address| if let Address::Host(id) = end { Some(id as usize) } else { None };
        self.0.retain(|it| {
            it.wire_bytes > 0.0
                && it.ends.into_iter().filter_map(host).all(|id| hosts[id].state == HostState::Working)
        });
        let mut sharing = HashMap::<(usize, usize), f64>::new();
        for (way, end) in self.0.iter().flat_map(|transfer| transfer.ends.into_iter().enumerate()) {
            host(end).into_iter().for_each(|id| *sharing.entry((id, way)).or_default() += 1.0);
        }
        let common = platform.commonest_machine();
        for Transfer { ends, wire_bytes, ip_share } in &mut self.0 {
            let machine =
                |way: usize| -> &Machine { host(ends[way]).map_or(common, |id| &hosts[id].machine) };
            let spare = |way: usize| {
                let rate = machine(way).capacity[1 + way];
                host(ends[way]).map_or(rate, |id| {
                    (rate - f64::from(memories[id].link_demand[way])).max(LEAST_SHARE * rate)
                        / sharing[&(id, way)]
                })
            };
            let site = |end: Address| match end {
                Address::Host(id) => platform.host_site(&hosts[id as usize]),
                Address::Player(id) => platform.areas.site(HostKind::Peer(id), common),
            };
            let window = model.wire.tcp.unwrap_or_default().send_buffer_bytes as f64
                / platform.round_trip_s(site(ends[0]), site(ends[1]));
            let sent = wire_bytes.min(spare(0).min(spare(1)).min(window) * model.tick_s);
            *wire_bytes -= sent;
            (0..2).for_each(|way| {
                host(ends[way])
                    .into_iter()
                    .for_each(|id| memories[id].offered[1 + way] += sent / model.window.kept())
            });

            let [from, to] =
                ends.map(|end| host(end).map(|id| matches!(hosts[id].kind, HostKind::Server(_))));
            *match from {
                Some(true) => &mut bytes.servers_out,
                Some(false) => &mut bytes.super_peers_out,
                None => &mut bytes.players_out,
            } += sent;
            *match to {
                Some(true) => &mut bytes.servers_in,
                Some(false) => &mut bytes.super_peers_in,
                None => &mut bytes.players_in,
            } += sent;
            bytes.between_hosts += if from.is_some() && to.is_some() { sent } else { 0.0 };
            bytes.billed[usize::from(to == Some(true))] +=
                if from == Some(true) { sent * *ip_share } else { 0.0 };
        }
        bytes
    }
}
