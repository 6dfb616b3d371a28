//! What is particular to mirrors: everyone gets every update, and clients' play time is measured.

use rand::RngExt;

use super::fleet::{Fleet, Member};
use super::losses::unforwarded_share;
use super::stalls::Stalls;
use crate::architecture::HostingSettings;
use crate::architecture::regions::{Cause, Territory};
use crate::hosting::{HostId, HostReport, Messages, Path, Seats, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{PLAY_TIME_FAIRNESS, PLAY_TIME_MEAN_MS, PLAY_TIME_VARIANCE_MS2};
use crate::network::{Load, Network, Trip};
use crate::random::{Purpose, Stream};
use crate::world::Slot;

const REQUEST: Purpose = Purpose::named("request for play time");

/// Each open mirror sends each of its players' updates to every other.
pub(super) fn forward(fleet: &Fleet, reports: &[HostReport], traffic: &mut Traffic) {
    let open = fleet.game_where(Member::is_open);
    let lost = |id: HostId, updates: u64| updates as f64 * unforwarded_share(fleet, reports, id);
    let (all, all_lost) = open.iter().fold((0, 0.0), |(all, all_lost), &(id, _)| {
        let updates = traffic.hosts[id as usize].updates_in;
        (all + updates, all_lost + lost(id, updates))
    });
    for &(id, _) in &open {
        let host = &mut traffic.hosts[id as usize];
        host.copies_out = host.updates_in * (open.len() as u64 - 1);
        host.copies_in = all - host.updates_in;
        host.copies_in_lost = (all_lost - lost(id, host.updates_in)).max(0.0);
    }
}

/// Keeps every player's state on every mirror, so that a client can change mirror without it being sent.
pub(super) struct Replicas {
    control_bytes: u32,
    state_bytes: u32,
    /// By server: whether it worked in the last tick, and so has missed nothing.
    is_current: Vec<bool>,
}

impl Replicas {
    pub(super) fn new(fleet: &Fleet, hosting: &HostingSettings) -> Self {
        let is_current = fleet.game().iter().map(Member::is_sound).collect();
        Self { control_bytes: hosting.control_bytes, state_bytes: hosting.handoff_bytes, is_current }
    }

    /// Each mirror tells the others of its logins and logouts, and sends all its players to one that starts.
    pub(super) fn charge(&mut self, fleet: &Fleet, territory: &Territory, traffic: &mut Traffic) {
        let mut news = vec![Messages::default(); fleet.game().len()];
        for change in territory.changes.iter().filter(|change| fleet.works(change.to)) {
            news[change.to as usize] += match change.cause {
                Cause::Joined => Messages::of(1, self.state_bytes),
                Cause::Left | Cause::Crashed => Messages::of(1, self.control_bytes),
                Cause::Walked | Cause::Moved => continue,
            };
        }
        let open: Vec<usize> = (0..news.len()).filter(|&id| fleet.members[id].is_open()).collect();
        let is_starting = |id: usize| fleet.members[id].is_sound() && !self.is_current[id];
        let starting = open.iter().filter(|&&id| is_starting(id)).count() as u64;
        // A mirror that starts also needs the states of the clients that it takes in this tick.
        let mut held = territory.players.clone();
        for change in territory.changes.iter().filter(|change| change.cause == Cause::Moved) {
            held[change.from as usize] += u32::from(is_starting(change.to as usize));
        }
        let (mut all_news, mut all_states) = (Messages::default(), Messages::default());
        for &id in &open {
            let is_source = fleet.members[id].is_sound() && !is_starting(id);
            let states = Messages::of(u64::from(is_source) * u64::from(held[id]), self.state_bytes);
            traffic.hosts[id].to_hosts += Messages::times(news[id], open.len() as u64 - 1);
            traffic.hosts[id].to_hosts += Messages::times(states, starting);
            all_news += news[id];
            all_states += states;
        }
        for &id in &open {
            traffic.hosts[id].from_hosts += Messages {
                count: all_news.count - news[id].count,
                payload_bytes: all_news.payload_bytes - news[id].payload_bytes,
            };
            traffic.hosts[id].from_hosts += Messages::times(all_states, is_starting(id).into());
        }
        self.is_current = fleet.game().iter().map(Member::is_sound).collect();
    }
}

/// A request from a client to a server, and the reply, through every queue on the way.
pub(super) fn round_trip(
    network: &Network,
    load: &Load,
    slot: Slot,
    server: HostId,
    random: &mut Stream,
) -> Trip {
    network.trip(load, &Path { sender: slot, receiver: slot, hosts: vec![server], lost: false }, random)
}

/// Has clients drawn at random make one request each. One that is reconnecting makes it when it is through.
pub(super) fn record_play_time(
    seed: u64,
    network: &Network,
    load: &Load,
    stalls: &Stalls,
    readings: &mut Readings,
) {
    let (world, random) = (load.world, &mut REQUEST.stream(seed, 0, load.world.tick()));
    let requests = if world.len() == 0 { 0 } else { network.samples_wanted(world.len()) };
    let each = world.len() as f64 / requests as f64;
    let (mut answered, mut squared_weights, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
    for _ in 0..requests {
        let slot = random.random_range(0..world.len() as Slot);
        if load.seats.layer.get(slot as usize) == Some(&Seats::WAITING) {
            continue;
        }
        let moment_s = world.time_s() + random.random::<f64>() / world.tick_hz();
        let trip = round_trip(network, load, slot, load.seats.host[slot as usize], random);
        let time_ms = 1e3 * (stalls.left_s(world.ids()[slot as usize], moment_s) + trip.delay_s());
        readings.sample(PLAY_TIME_MEAN_MS, time_ms, each * trip.survival);
        answered += trip.survival;
        squared_weights += trip.survival * trip.survival;
        sum += trip.survival * time_ms;
        squares += trip.survival * time_ms * time_ms;
    }
    // Bessel's correction for weighted samples; it is not positive with fewer than two.
    let freedom = answered - squared_weights / answered;
    if freedom > 1e-9 && sum > 0.0 {
        let mean = sum / answered;
        let variance = (squares - sum * mean).max(0.0) / freedom;
        readings.ratio(PLAY_TIME_VARIANCE_MS2, variance, 1.0);
        readings.ratio(PLAY_TIME_FAIRNESS, mean * mean / (mean * mean + variance), 1.0);
    }
}
