//! Requests as flows of packets.

use super::flow::Flow;
use super::wire::Wire;
use crate::metrics::Metric;
use crate::platform::RequestKind;

/// One kind of request, in packets.
#[derive(Clone, Debug)]
pub(super) struct Service {
    pub each_hz: f64,
    on_join: bool,
    pub is_central: bool,
    /// The number of packets in a request, and their size.
    pub asked: (f64, f64),
    pub answered: (f64, f64),
    /// What one request a second puts on the serving host's downlink.
    pub inbound: Flow,
    pub outbound: Flow,
    pub cpu_s: f64,
    pub delay: Metric,
    pub bytes: Metric,
}

impl Service {
    pub(super) fn new(kind: &RequestKind<'_>, wire: &Wire) -> Self {
        let RequestKind { request, delay, bytes, .. } = *kind;
        let [asked, answered] =
            [request.request_bytes, request.response_bytes].map(|bytes| wire.packets(bytes as f64));
        // Under TCP every second segment is acknowledged; an odd last one is, by the data that answers it.
        let acks = |(packets, _): (f64, f64)| {
            Flow::of(if wire.tcp.is_some() { (packets / 2.0).floor() } else { 0.0 }, wire.header_bytes)
        };
        Self {
            each_hz: request.each_hz(),
            on_join: request.on_join,
            is_central: kind.is_central(),
            asked,
            answered,
            inbound: Flow::of(asked.0, asked.1) + acks(answered),
            outbound: Flow::of(answered.0, answered.1) + acks(asked),
            cpu_s: request.cpu_us / 1e6,
            delay,
            bytes,
        }
    }

    /// The requests a second of this many players, with this many joining a second.
    #[inline]
    pub(super) fn hz(&self, players: f64, joins_hz: f64) -> f64 {
        players * self.each_hz + if self.on_join { joins_hz } else { 0.0 }
    }
}
