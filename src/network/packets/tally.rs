//! What became of deliveries, requests and bytes.
//!
//! Bytes count in the tick in which they leave a link. A delivery or a request counts in the tick in which its fate
//! becomes known, but not after the warm-up if it was begun within that.

use super::fates::Fate;
use super::journey::Journey;
use super::station::Role;
use crate::block::prefetch_to_write;
use crate::hosting::{Bytes, Report};
use crate::metrics::Readings;
use crate::metrics::catalogue::network::*;
use crate::network::by_tick::ByTick;
use crate::network::groups::Member;
use crate::network::ledger::ByteLedger;
use crate::network::part::{Part, Parts};
use crate::platform::Platform;
use crate::stats::Histogram;
use crate::world::TimeSettings;

/// One tick's, for one kind of request.
#[derive(Clone, Default)]
struct Requests {
    bytes: f64,
    delays_ms: Histogram,
    ended: f64,
    failed: f64,
}

pub(super) struct Tally {
    warmup_ticks: u64,
    /// What was begun before this tick does not count.
    first_counted: u64,
    end_s: f64,
    link_header_bytes: f64,
    bytes: ByTick<Bytes>,
    /// Its `received` includes what is still in downlinks.
    ledger: ByteLedger,
    pub packets: u64,
    pub unbooked: Vec<Fate>,

    // This tick's.
    parts_s: Parts,
    arrived: f64,
    lost: f64,
    /// By the receiver's role: the delays of packets between a client and a host, and their number.
    legs: [[f64; 2]; 3],
    requests: Vec<Requests>,
}

impl Tally {
    pub(super) fn new(platform: &Platform, time: &TimeSettings) -> Self {
        Self {
            warmup_ticks: time.warmup_ticks(),
            first_counted: 0,
            link_header_bytes: platform.settings.link_header_bytes.into(),
            end_s: time.ticks() as f64 / time.tick_hz,
            bytes: ByTick::new(time.tick_hz),
            ledger: ByteLedger::default(),
            packets: 0,
            unbooked: Vec::new(),
            parts_s: Parts::default(),
            arrived: 0.0,
            lost: 0.0,
            legs: Default::default(),
            requests: vec![Requests::default(); platform.settings.requests.kinds().count()],
        }
    }

    /// Gives whether the warm-up is over.
    pub(super) fn open(&mut self, tick: u64) -> bool {
        self.bytes.open(tick);
        self.first_counted = if tick < self.warmup_ticks { 0 } else { self.warmup_ticks };
        tick >= self.warmup_ticks
    }

    #[inline(always)]
    pub(super) fn sent(&mut self, bytes: f64, at_s: f64) {
        self.ledger.sent += bytes;
        self.packets += u64::from(at_s < self.end_s);
    }

    /// Routers have made these bytes of copies.
    pub(super) fn multiplied(&mut self, bytes: f64) {
        self.ledger.sent += bytes;
    }

    #[inline(always)]
    pub(super) fn left(&mut self, from: Role, to: Role, bytes: f64, at_s: f64) {
        let sums = self.bytes.at(at_s);
        match from {
            Role::Server => {
                sums.servers_out += bytes;
                sums.billed[usize::from(to == Role::Server)] += bytes - self.link_header_bytes;
            }
            Role::SuperPeer => sums.super_peers_out += bytes,
            Role::Client => sums.players_out += bytes,
        }
        if from != Role::Client && to != Role::Client {
            sums.between_hosts += bytes;
        }
    }

    #[inline(always)]
    pub(super) fn received(&mut self, by: Role, bytes: f64, at_s: f64) {
        self.ledger.received += bytes;
        let sums = self.bytes.at(at_s);
        match by {
            Role::Server => sums.servers_in += bytes,
            Role::SuperPeer => sums.super_peers_in += bytes,
            Role::Client => sums.players_in += bytes,
        }
    }

    #[inline(always)]
    pub(super) fn dropped(&mut self, bytes: f64) {
        self.ledger.lost += bytes;
    }

    /// A packet has come from a client to a host, or the other way.
    #[inline(always)]
    pub(super) fn crossed(&mut self, to: Role, delay_s: f64) {
        let [sum_s, count] = &mut self.legs[to as usize];
        (*sum_s, *count) = (*sum_s + delay_s, *count + 1.0);
    }

    #[inline(always)]
    pub(super) fn delivered(&mut self, journey: &Journey, receiver: Member, delay_s: f64, parts_s: &Parts) {
        if self.counts(journey, receiver, delay_s * 1e3) {
            self.parts_s = std::array::from_fn(|at| self.parts_s[at] + parts_s[at]);
            self.arrived += 1.0;
        }
    }

    #[inline]
    pub(super) fn lost(&mut self, journey: &Journey, receiver: Member) {
        if self.counts(journey, receiver, f64::INFINITY) {
            self.lost += 1.0;
        }
    }

    /// Whether a delivery counts. If so, its fate is noted.
    #[inline(always)]
    fn counts(&mut self, journey: &Journey, receiver: Member, delay_ms: f64) -> bool {
        let counts = journey.tick >= self.first_counted && !journey.is_extra;
        if counts {
            // Another thread has last read this memory.
            prefetch_to_write(&self.unbooked, self.unbooked.len() + 64);
            self.unbooked.push(Fate { ends: [journey.sender, receiver], delay_ms });
        }
        counts
    }

    pub(super) fn asked(&mut self, kind: usize, bytes: f64) {
        self.requests[kind].bytes += bytes;
    }

    /// A request of some tick has ended, after this long if it was answered.
    pub(super) fn answered(&mut self, kind: usize, tick: u64, delay_s: Option<f64>) {
        let requests = &mut self.requests[kind];
        if tick >= self.first_counted {
            requests.ended += 1.0;
            match delay_s {
                Some(delay_s) => requests.delays_ms.add(delay_s * 1e3, 1.0),
                None => requests.failed += 1.0,
            }
        }
    }

    /// The account of bytes, with this many between an uplink and a downlink.
    pub(super) fn ledger(&self, bytes_on_the_way: f64) -> ByteLedger {
        let in_downlinks: f64 = self.bytes.later().map(Bytes::received).sum();
        ByteLedger {
            received: self.ledger.received - in_downlinks,
            queued: bytes_on_the_way + in_downlinks,
            ..self.ledger
        }
    }

    /// Ends the tick for bytes and single legs.
    pub(super) fn record_packets(&mut self, report: &mut Report, readings: &mut Readings) {
        report.bytes = self.bytes.take();
        let [server, super_peer, client] = std::mem::take(&mut self.legs);
        let metrics = [
            (ARRIVAL_DELAY_MS, &[server, super_peer, client][..]),
            (HOST_ARRIVAL_DELAY_MS, &[server, super_peer]),
            (SERVER_ARRIVAL_DELAY_MS, &[server]),
            (PLAYER_ARRIVAL_DELAY_MS, &[client]),
        ];
        for (metric, legs) in metrics {
            legs.iter().for_each(|&[sum_s, count]| readings.ratio(metric, sum_s * 1e3, count));
        }
    }

    /// Ends it for deliveries and requests.
    pub(super) fn record_fates(&mut self, platform: &Platform, report: &mut Report, readings: &mut Readings) {
        (report.arrived, report.lost) = (std::mem::take(&mut self.arrived), std::mem::take(&mut self.lost));

        for (metric, sum_s) in Part::METRICS.into_iter().zip(std::mem::take(&mut self.parts_s)) {
            readings.ratio(metric, sum_s * 1e3, report.arrived);
        }
        for (kind, requests) in platform.settings.requests.kinds().zip(&mut self.requests) {
            let Requests { bytes, delays_ms, ended, failed } = std::mem::take(requests);
            readings.add(kind.bytes, bytes);
            delays_ms.buckets().for_each(|(delay_ms, count)| readings.sample(kind.delay, delay_ms, count));
            readings.ratio(REQUEST_FAILED_SHARE, failed, ended);
        }
    }
}
