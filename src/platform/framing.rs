//! From a message to packets: IPv4's headers, and the MTU.

use super::NetworkSettings;

const IP_HEADER: u64 = 20;
const UDP_HEADER: u64 = 8;
/// With the timestamp option.
const TCP_HEADER: u64 = 32;
/// Pure acknowledgements for each segment of a TCP connection that is equally busy both ways.
pub(crate) const TWO_WAY_ACKS: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Framing {
    /// All headers of a packet that is not a later fragment, the link's included.
    pub header_bytes: u64,
    /// What fits in one packet.
    pub most_payload_bytes: u64,
    /// A longer message is cut into pieces of this size, and a shorter last one.
    piece_bytes: u64,
    /// The headers of each piece, and those of the message as a whole, which go in the first.
    piece_header_bytes: u64,
    message_header_bytes: u64,
}

impl Framing {
    pub(crate) fn new(settings: &NetworkSettings) -> Self {
        let (room, link) = (u64::from(settings.mtu_bytes) - IP_HEADER, u64::from(settings.link_header_bytes));
        // IP cuts a datagram at multiples of eight bytes, and only its first fragment has UDP's header (RFC 791).
        let (piece_bytes, each, once) = match settings.tcp() {
            Some(_) => (room - TCP_HEADER, TCP_HEADER, 0),
            None => (room / 8 * 8, 0, UDP_HEADER),
        };
        Self {
            header_bytes: link + IP_HEADER + each + once,
            most_payload_bytes: room - each - once,
            piece_bytes,
            piece_header_bytes: link + IP_HEADER + each,
            message_header_bytes: once,
        }
    }

    #[inline]
    pub(crate) fn packets(&self, payload_bytes: u64) -> u64 {
        match payload_bytes <= self.most_payload_bytes {
            true => 1,
            false => (payload_bytes + self.message_header_bytes).div_ceil(self.piece_bytes),
        }
    }

    /// Of all a message's packets.
    #[inline]
    pub(crate) fn wire_bytes(&self, payload_bytes: u64) -> u64 {
        payload_bytes + self.message_header_bytes + self.packets(payload_bytes) * self.piece_header_bytes
    }

    /// Of one of them.
    #[inline]
    pub(crate) fn packet_bytes(&self, payload_bytes: u64, nth: u64) -> u64 {
        if payload_bytes <= self.most_payload_bytes {
            return payload_bytes + self.header_bytes;
        }
        let left = payload_bytes + self.message_header_bytes - nth * self.piece_bytes;
        left.min(self.piece_bytes) + self.piece_header_bytes
    }

    /// The whole items of an aggregate that fill a packet; a fraction if one needs several.
    pub(crate) fn items_per_packet(&self, item_bytes: f64) -> f64 {
        let fitting = (self.most_payload_bytes as f64 / item_bytes).min(1e9);
        if fitting >= 1.0 { fitting.floor() } else { 1.0 / self.packets(item_bytes.ceil() as u64) as f64 }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Tcp, Transport};
    use super::*;

    #[test]
    fn packets_are_those_worked_by_hand() {
        let sizes = |mtu_bytes, transport, payload_bytes| {
            let framing = Framing::new(&NetworkSettings {
                mtu_bytes,
                transport,
                link_header_bytes: 0,
                ..Default::default()
            });
            let sizes: Vec<u64> = (0..framing.packets(payload_bytes))
                .map(|nth| framing.packet_bytes(payload_bytes, nth))
                .collect();
            assert_eq!(sizes.iter().sum::<u64>(), framing.wire_bytes(payload_bytes));
            sizes
        };
        let udp = || NetworkSettings::default().transport;
        assert_eq!(sizes(1500, udp(), 1472), [1500]);
        assert_eq!(sizes(1500, udp(), 1473), [1500, 21]);
        assert_eq!(sizes(1500, udp(), 4000), [1500, 1500, 1068]);
        assert_eq!(sizes(1001, udp(), 973), [1001]);
        assert_eq!(sizes(1001, udp(), 974), [996, 26]);
        assert_eq!(sizes(1500, Transport::Tcp(Tcp::default()), 3000), [1500, 1500, 156]);
    }
}
