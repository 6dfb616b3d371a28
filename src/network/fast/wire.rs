//! From messages to packets: headers, the MTU, aggregates and acknowledgements.

use libm::{erfc, exp, expm1, log1p};

use super::flow::Flow;
use super::queue::{Ticked, Trains};
use crate::hosting::Messages;
use crate::platform::Tcp;
use crate::platform::{Framing, Platform};
use crate::stats::ratio;

#[derive(Clone, Copy, Debug)]
pub(super) struct Wire {
    pub header_bytes: f64,
    framing: Framing,
    link_header_bytes: f64,
    /// What TCP can shrink updates to by filling its segments, over their size when each is sent alone.
    least_share: f64,
    /// One update sent alone, headers included.
    pub update_bytes: f64,
    pub update_packets: f64,
    /// The time between a player's updates, or 0 if they come at random.
    pub period_s: f64,
    /// A player's updates are about evenly spaced, as dead reckoning's are too.
    pub is_regular: bool,
    pub tcp: Option<Tcp>,
    pub batching: Option<Batching>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Batching {
    pub tick_s: f64,
    /// One update within an aggregate, after compression.
    pub item_bytes: f64,
    /// The updates in a full packet; a fraction if one needs several.
    pub per_packet: f64,
    /// The variance of an aggregate's count over its mean.
    pub dispersion: f64,
    /// The chance that an aggregate is empty is `exp(-emptiness * mean count)`.
    emptiness: f64,
}

/// What a host sends to one player.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Feed {
    pub packets_hz: f64,
    /// For each delivery, with its share of the headers.
    pub delivery_bytes: f64,
}

impl Wire {
    pub(super) fn new(platform: &Platform, period_s: f64, is_regular: bool) -> Self {
        let Platform { ref settings, framing, payload_bytes, .. } = *platform;
        let full_bytes = (framing.most_payload_bytes + framing.header_bytes) as f64;
        let batching = settings.batched().map(|batched| {
            let (tick_s, item_bytes) =
                (1.0 / batched.tick_hz, f64::from(payload_bytes) / batched.compression_ratio);
            let per_packet = framing.items_per_packet(item_bytes);
            // A periodic sender has a whole number of updates in every host tick, and perhaps one more.
            let (dispersion, emptiness) = match ratio(tick_s, period_s) {
                0.0 => (1.0, 1.0),
                each => (each.fract() * (1.0 - each.fract()) / each, -log1p(-each.min(1.0 - 1e-15)) / each),
            };
            Batching { tick_s, item_bytes, per_packet, dispersion, emptiness }
        });
        Self {
            header_bytes: framing.header_bytes as f64,
            link_header_bytes: settings.link_header_bytes.into(),
            least_share: settings.tcp().map_or(1.0, |_| {
                f64::from(payload_bytes.max(1)) * full_bytes
                    / framing.most_payload_bytes as f64
                    / framing.wire_bytes(payload_bytes.into()) as f64
            }),
            framing,
            update_bytes: framing.wire_bytes(payload_bytes.into()) as f64,
            update_packets: framing.packets(payload_bytes.into()) as f64,
            period_s,
            is_regular,
            tcp: settings.tcp(),
            batching,
        }
    }

    /// The packets of one message, and their mean size.
    #[inline]
    pub(super) fn packets(&self, payload_bytes: f64) -> (f64, f64) {
        if payload_bytes <= self.framing.most_payload_bytes as f64 {
            return (1.0, payload_bytes + self.header_bytes);
        }
        let whole = payload_bytes.ceil() as u64;
        let packets = self.framing.packets(whole) as f64;
        (packets, (payload_bytes + (self.framing.wire_bytes(whole) - whole) as f64) / packets)
    }

    /// One tick's messages as packets a second, and as a flow.
    #[inline(always)]
    pub(super) fn messages(&self, messages: Messages, tick_hz: f64) -> (f64, Flow) {
        let (packets, size) = self.packets(messages.payload_bytes as f64 / messages.count.max(1) as f64);
        let hz = messages.count as f64 * packets * tick_hz;
        (hz, Flow::of(hz, size))
    }

    /// The packets for a player that hears this many updates a second.
    #[inline]
    pub(super) fn feed(&self, heard_hz: f64) -> Feed {
        let Some(batching) = &self.batching else {
            return Feed { packets_hz: heard_hz * self.update_packets, delivery_bytes: self.update_bytes };
        };
        let packets_hz = batching.packets(heard_hz * batching.tick_s) / batching.tick_s;
        let headers = if heard_hz > 0.0 { packets_hz / heard_hz } else { 1.0 };
        Feed { packets_hz, delivery_bytes: batching.item_bytes + headers * self.header_bytes }
    }

    /// A tick's aggregates for `receivers` players, each hearing `heard_hz` of the `updates_hz` that come in.
    pub(super) fn aggregates(
        &self,
        batching: &Batching,
        receivers: f64,
        heard_hz: f64,
        updates_hz: f64,
    ) -> Trains {
        let (feed, tick_s) = (self.feed(heard_hz), batching.tick_s);
        let each_bytes = heard_hz * tick_s * feed.delivery_bytes;
        let full_bytes = self.packets(batching.item_bytes * batching.per_packet.max(1.0)).1;
        let packet_size = ratio(each_bytes, (feed.packets_hz * tick_s).min(1.0)).min(full_bytes);
        // One more update adds its payload to each receiver's aggregate, and a header where that starts a packet.
        let opened = (1.0 / batching.per_packet).max(exp(-heard_hz * tick_s));
        let added =
            ratio(receivers * heard_hz, updates_hz) * (batching.item_bytes + opened * self.header_bytes);
        let ticked =
            Ticked { variance: updates_hz * tick_s * added * added, dispersion: batching.dispersion };
        Trains {
            hz: 1.0 / tick_s,
            packets: ratio(receivers * each_bytes, packet_size),
            packet_size,
            period_s: self.period_s,
            ticked: Some(ticked),
            ..Trains::default()
        }
    }

    /// The share of some packets' bytes that are not the link's headers.
    #[inline]
    pub(super) fn ip_share(&self, packets: f64, wire_bytes: f64) -> f64 {
        (1.0 - ratio(packets * self.link_header_bytes, wire_bytes)).max(0.0)
    }

    /// What TCP can shrink a stream to, if that is of single updates, or of aggregates. `None` under UDP.
    #[inline(always)]
    pub(super) fn least_share(&self, is_batched: bool) -> Option<f64> {
        self.tcp.map(|_| if is_batched { 1.0 } else { self.least_share })
    }

    /// The size of a segment, if packets of this size have been shrunk to a share by putting them together.
    pub(super) fn segment_bytes(&self, bytes: f64, sent_share: f64) -> f64 {
        let (payload, full) = (bytes - self.header_bytes, self.framing.most_payload_bytes as f64);
        let together = self.header_bytes / (sent_share * bytes - payload).max(1e-9);
        (together * payload).min(full.max(payload)) + self.header_bytes
    }

    /// A feed with this many times the packets.
    #[inline(always)]
    pub(super) fn uneven(&self, feed: Feed, factor: f64) -> Feed {
        let Some(batching) = &self.batching else { return feed };
        Feed {
            packets_hz: feed.packets_hz * factor,
            delivery_bytes: batching.item_bytes + (feed.delivery_bytes - batching.item_bytes) * factor,
        }
    }

    /// How many times a packet is sent, if this share of tries arrives.
    #[inline]
    pub(super) fn tries(&self, intact: f64) -> f64 {
        if self.tcp.is_some() { 1.0 / intact } else { 1.0 }
    }

    /// The share of updates that arrive whole, if this share of packets does.
    #[inline]
    pub(super) fn whole(&self, intact: f64) -> f64 {
        match self.tcp {
            Some(_) => 1.0,
            None if self.update_packets == 1.0 => intact,
            None => libm::pow(intact, self.update_packets),
        }
    }

    /// What can wait for a link. Under TCP, what its buffer turns away waits at the senders.
    #[inline]
    pub(super) fn room_bytes(&self, buffer_bytes: f64, connections: f64) -> f64 {
        buffer_bytes + self.tcp.map_or(0.0, |tcp| connections.max(1.0) * tcp.send_buffer_bytes as f64)
    }

    /// Updates that come one by one.
    #[inline(always)]
    pub(super) fn updates(&self, hz: f64) -> Trains {
        Trains {
            hz,
            packets: 1.0,
            packet_size: self.update_bytes,
            period_s: self.period_s,
            ..Trains::default()
        }
    }
}

impl Batching {
    /// The mean number of packets in an aggregate of this mean count.
    fn packets(&self, count: f64) -> f64 {
        if self.per_packet <= 1.0 {
            return count / self.per_packet;
        }
        let (first, spread) =
            ((-expm1(-self.emptiness * count)).min(count), (count * self.dispersion).sqrt());
        if spread > self.per_packet {
            return (count + (self.per_packet - 1.0) / 2.0) / self.per_packet;
        }
        // One more packet for each multiple of a full one that the count, taken as normal, exceeds.
        let filled = |count: f64| ((count - 0.5) / self.per_packet).floor().max(0.0);
        let (surely, perhaps) = (filled(count - 4.0 * spread), filled(count + 4.0 * spread));
        let exceeds = |more: u32| {
            let beyond = (surely + f64::from(more)) * self.per_packet + 0.5 - count;
            erfc(beyond / (spread * std::f64::consts::SQRT_2)) / 2.0
        };
        first + surely + (1..=(perhaps - surely) as u32).map(exceeds).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::{Batched, Forwarding, NetworkSettings};

    #[test]
    fn an_aggregates_packets_match_the_sum_over_poisson_counts() {
        let settings =
            NetworkSettings { forwarding: Forwarding::Batched(Batched::default()), ..Default::default() };
        for payload_bytes in [16, 64, 300, 700, 1472, 4000] {
            let platform = Platform::new(0, &settings, &Default::default(), payload_bytes).unwrap();
            let batching = Wire::new(&platform, 0.0, false).batching.unwrap();
            for mean in [0.05, 1.0, 5.0, 23.0, 90.0, 400.0] {
                let (mut chance, mut exact) = (exp(-mean), 0.0);
                for count in (1..2000).map(f64::from) {
                    chance *= mean / count;
                    exact += chance * (count / batching.per_packet - 1e-9).ceil();
                }
                let packets = batching.packets(mean);
                assert!(
                    (packets / exact - 1.0).abs() < 0.03,
                    "{payload_bytes} B, {mean}: {packets} against {exact}"
                );
            }
        }
    }
}
