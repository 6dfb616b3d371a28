//! A link with the background traffic on it, and the count of what it is offered.

use super::link::Link;
use crate::hosting::{BYTES_PER_MEGABIT, Bytes};
use crate::network::by_tick::ByTick;
use crate::platform::{Background, Links, NetworkSettings};
use crate::random::{Purpose, Stream, exponential, unit};

const BACKGROUND: Purpose = Purpose::named("background packets");

pub(super) struct Port {
    pub link: Link,
    /// Offered since the last reading, or kept from it only by losses on the way.
    pub demand_bytes: f64,
    /// The next background packet. It enters only when the link is next looked at.
    background_s: f64,
    background_bytes: u32,
    kind: Links,
}

/// The source of all background traffic.
pub(super) struct Others {
    streams: Vec<Background>,
    random: Stream,
    /// None is sent from this time on.
    pub until_s: f64,
    pub out_bytes: ByTick<Bytes>,
    link_header_bytes: f64,
    /// On machines' uplinks.
    pub packets: u64,
}

impl Others {
    pub(super) fn new(seed: u64, settings: &NetworkSettings, tick_hz: f64) -> Self {
        let (random, out_bytes) = (BACKGROUND.stream(seed, 0, 0), ByTick::new(tick_hz));
        Self {
            streams: settings.background.clone(),
            link_header_bytes: settings.link_header_bytes.into(),
            random,
            until_s: f64::INFINITY,
            out_bytes,
            packets: 0,
        }
    }

    /// The time and size of the next packet on a link. A Poisson stream has no memory, so the draw starts again
    /// wherever a rate changes.
    fn draw(&mut self, kind: Links, mut from_s: f64) -> (f64, u32) {
        while from_s < self.until_s {
            let (mut all_hz, mut bytes, mut change_s) = (0.0, 0, self.until_s);
            for stream in &self.streams {
                let (mbps, until_s) = stream.mbps_until_s(from_s);
                let times = stream.on.iter().filter(|on| on.include(kind)).count() as f64;
                let hz = times * mbps * BYTES_PER_MEGABIT / f64::from(stream.packet_bytes);
                all_hz += hz;
                if hz > 0.0 && (hz == all_hz || unit(&mut self.random) * all_hz < hz) {
                    bytes = stream.packet_bytes;
                }
                change_s = change_s.min(until_s);
            }
            let at_s = if all_hz > 0.0 { from_s + exponential(&mut self.random) / all_hz } else { change_s };
            if at_s < change_s {
                return (at_s, bytes);
            }
            from_s = change_s;
        }
        (f64::INFINITY, 0)
    }
}

impl Port {
    pub(super) fn new(link: Link, kind: Links, from_s: f64, others: &mut Others) -> Self {
        let (background_s, background_bytes) = others.draw(kind, from_s);
        Self { link, demand_bytes: 0.0, background_s, background_bytes, kind }
    }

    /// The link, with all the background that has come by this time.
    #[inline(always)]
    pub(super) fn at(&mut self, at_s: f64, others: &mut Others) -> &mut Link {
        if self.background_s <= at_s {
            self.catch_up(at_s, others);
        }
        &mut self.link
    }

    fn catch_up(&mut self, at_s: f64, others: &mut Others) {
        while self.background_s <= at_s {
            let bytes = f64::from(self.background_bytes);
            self.demand_bytes += bytes;
            let left_s = self.link.offer(self.background_s, bytes);
            match (left_s, self.kind) {
                (Some(left_s), Links::ServerUplinks) => {
                    let out = others.out_bytes.at(left_s);
                    out.servers_out += bytes;
                    out.billed[0] += (bytes - others.link_header_bytes).max(0.0);
                }
                (Some(left_s), Links::SuperPeerUplinks) => {
                    others.out_bytes.at(left_s).super_peers_out += bytes
                }
                _ => {}
            }
            others.packets += u64::from(matches!(
                self.kind,
                Links::ServerUplinks | Links::SuperPeerUplinks | Links::PlayerUplinks
            ));
            (self.background_s, self.background_bytes) = others.draw(self.kind, self.background_s);
        }
    }

    pub(super) fn end_background(&mut self) {
        self.background_s = f64::INFINITY;
    }
}
