//! The bytes that come off the hosts' downlinks, which are known only once every uplink has sent.

use rayon::prelude::*;

use super::model::{CHUNK, Model};
use super::queue::Backlog;
use super::station::Outcome;
use crate::hosting::{Host, HostTraffic};
use crate::network::ledger::ByteLedger;
use crate::stats::ratio;

/// All that this needs of a host, in one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct DownlinkBytes {
    /// The tick's bytes towards it, before the links on the way: from players, and from hosts.
    pub due: [f64; 2],
    /// Bytes in the buffer: the game's, and background.
    pub held: [f64; 2],
    /// The bytes that it can take in a tick; 0 unless it is working.
    capacity: f64,
    intact: f64,
    room_bytes: f32,
    background_bytes: f32,
    loss_share: f32,
    is_peer: bool,
}

impl DownlinkBytes {
    /// A working host's, once its queues have run and `due` is set.
    #[inline(always)]
    pub(super) fn open(
        &mut self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        &Outcome { intact, room_bytes, .. }: &Outcome,
        down: &Backlog,
    ) {
        let background = model.host_background(host.kind)[1].per_s * model.tick_s;
        (self.capacity, self.intact) = (host.machine.capacity[2] * model.tick_s, intact);
        self.room_bytes = room_bytes as f32;
        self.background_bytes = (background * (1.0 - f64::from(down.single_loss))) as f32;
        let updates = (traffic.updates_in + traffic.copies_in) as f64 * model.wire.update_bytes;
        let in_trains = ratio(updates, self.due[0] + self.due[1]).min(1.0) as f32;
        self.loss_share = down.single_loss + in_trains * (down.train_loss - down.single_loss);
        self.is_peer = host.kind.is_peer();
    }
}

/// Shares the bytes from players and from hosts among the hosts that expect them, and books their downlinks.
/// Returns what servers received, and what super-peers did.
pub(super) fn receive(
    downlinks: &mut [DownlinkBytes],
    bytes: [f64; 2],
    due: [f64; 2],
    ledger: &mut ByteLedger,
) -> [f64; 2] {
    let shares = [0, 1].map(|from| ratio(bytes[from], due[from]));
    // Bytes that left a buffer after their receivers had gone.
    ledger.lost += if due[1] == 0.0 { bytes[1] } else { 0.0 };
    let run = |downlinks: &mut [DownlinkBytes]| {
        let (mut ledger, mut servers, mut peers) = (ByteLedger::default(), 0.0, 0.0);
        for downlink in downlinks {
            let bytes = downlink.due[0] * shares[0] + downlink.due[1] * shares[1];
            if downlink.capacity == 0.0 {
                ledger.lost += bytes;
                continue;
            }
            let admitted = [ledger.thin(bytes, downlink.loss_share.into()), downlink.background_bytes.into()];
            let [out, _] =
                ledger.link(&mut downlink.held, admitted, downlink.capacity, downlink.room_bytes.into());
            let received = ledger.thin(out, 1.0 - downlink.intact);
            (servers, peers) =
                if downlink.is_peer { (servers, peers + received) } else { (servers + received, peers) };
        }
        ledger.received = servers + peers;
        (ledger, [servers, peers])
    };
    let chunks: Vec<_> = downlinks.par_chunks_mut(CHUNK).with_min_len(8).map(run).collect();
    chunks.into_iter().fold([0.0; 2], |sum, (booked, received)| {
        *ledger += booked;
        [sum[0] + received[0], sum[1] + received[1]]
    })
}
