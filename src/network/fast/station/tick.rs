//! One tick of a host's three queues, and the bytes that pass.

use super::Station;
use crate::hosting::{HostTraffic, Resources};
use crate::network::fast::memory::{Measured, Memory};
use crate::network::fast::queue::Backlog;
use crate::network::fast::rates::Rates;
use crate::network::ledger::ByteLedger;

/// What a host's tick gave.
pub(in crate::network::fast) struct Outcome {
    /// A second's, by the tick's actual counts.
    pub demand: Resources,
    /// The shares of its bytes for players and for hosts that are not the link's headers.
    pub ip_shares: [f64; 2],
    /// [`Station::due`].
    pub due: [f64; 2],
    /// Of the copies that it had the input to make.
    pub forwarded_share: f64,
    /// Bytes that left: for players, for hosts, and background.
    pub out: [f64; 3],
    /// The share of its packets that escape random loss.
    pub intact: f64,
    /// What each of its links can hold.
    pub room_bytes: f64,
    /// What its uplink did.
    pub ledger: ByteLedger,
}

/// The copies that a host expects. Some always are, since the losses are the last tick's.
#[inline(always)]
pub(in crate::network::fast) fn copies_due(traffic: &HostTraffic, unsent_share: f32) -> f64 {
    traffic.copies_in as f64 * f64::from(1.0 - unsent_share).max(0.01)
}

/// Puts what followed jobs lost in place of the formulas' losses. Gives the queue's output over its input.
#[inline]
fn overrule(backlog: &mut Backlog, through: f64, losses: Option<[f64; 2]>) -> f64 {
    let Some([trains, singles]) = losses else { return through };
    (backlog.train_loss, backlog.single_loss) = (trains as f32, singles as f32);
    1.0 - trains
}

/// Each queue in turn, from the downlink on. The formulas run even where the jobs are followed, to say for how long that
/// is needed.
impl Station<'_> {
    #[inline]
    pub(in crate::network::fast) fn advance_downlink(
        &self,
        memory: &mut Memory,
        measured: Option<&Measured>,
    ) {
        let (model, [players, hosts]) = (self.model, self.arriving());
        let (wire, tick_s, buffer_bytes) = (&model.wire, model.tick_s, self.host.machine.buffer_bytes);
        let through =
            self.downlink().advance_link(&mut memory.down, tick_s, buffer_bytes, wire.least_share(false));
        let through =
            overrule(&mut memory.down, through, measured.map(|it| [it.down_loss, it.single_loss[0]]));
        memory.updates_through =
            (through * players * wire.whole(self.site.intact * model.players_intact)) as f32;
        let passing = through * wire.whole(self.site.intact * self.site.intact);
        (memory.copies_through, memory.copies_passing) =
            ((passing * hosts) as f32, (passing * model.now.between_hosts) as f32);
    }

    #[inline]
    pub(in crate::network::fast) fn advance_cpu(
        &self,
        memory: &mut Memory,
        measured: Option<&Measured>,
    ) -> f64 {
        let done = self.cpu(memory).advance(&mut memory.cpu, self.model.tick_s);
        let done = overrule(&mut memory.cpu, done, measured.map(|it| [it.cpu_loss; 2]));
        memory.cpu_through = done as f32;
        done
    }

    /// `done` is what the CPU gave. It also books the bytes.
    #[inline]
    pub(in crate::network::fast) fn advance_uplink(
        &self,
        memory: &mut Memory,
        measured: Option<&Measured>,
        done: f64,
    ) -> Outcome {
        let Self { model, tries, .. } = self;
        let (wire, tick_s, buffer_bytes) = (&model.wire, model.tick_s, self.host.machine.buffer_bytes);

        let (outbound, is_batched) = (self.outbound(memory), self.sends_in_ticks());
        let uplink = self.uplink(outbound);
        let through = uplink.advance_link(&mut memory.up, tick_s, buffer_bytes, wire.least_share(is_batched));
        let stream = usize::from(self.traffic.deliveries_out == 0);
        let through =
            overrule(&mut memory.up, through, measured.map(|it| [it.up_loss[stream], it.single_loss[1]]));
        let (_, deliveries, copies) = self.taken_in(memory);
        let (train_loss, single_loss) = (f64::from(memory.up.train_loss), f64::from(memory.up.single_loss));
        let (copy_loss, copies_through) = match measured {
            Some(measured) => (measured.up_loss[1], 1.0 - measured.up_loss[1]),
            None if is_batched => (single_loss, 1.0 - single_loss),
            None => (train_loss, through),
        };
        memory.delivered = (deliveries * done * through) as f32;
        memory.unmade = [deliveries, copies].map(|share| (1.0 - share * done).max(0.0) as f32);
        memory.fan_out_s =
            (outbound.0.packets * outbound.0.packet_size * uplink.unit_s * (1.0 - train_loss)) as f32;

        // Deliveries and copies: those that were made, and those of them that the uplink dropped.
        let (made, size) = match self.cycle {
            Some(cycle) => (cycle.clients * tick_s / cycle.period_s, cycle.mean.wire_bytes),
            None => (self.traffic.deliveries_out as f64 * deliveries * done, self.feed.delivery_bytes),
        };
        let made = [made, self.traffic.copies_out as f64 * copies * done];
        let sent = [0, 1].map(|at| match measured {
            Some(it) => [
                it.sent[at][0] + it.unplanned[at] * done,
                it.sent[at][1] + it.unplanned[at] * done * single_loss,
            ],
            None => [made[at], made[at] * [train_loss, copy_loss][at]],
        });
        let (mut ledger, others) = (ByteLedger::default(), [self.extras.to_players, self.extras.to_hosts]);
        let [for_players, for_hosts] = [0, 1].map(|at| {
            let (size, others) = ([size, wire.update_bytes][at], others[at].per_s * tick_s);
            let scale = tries[at] * memory.up.sent_share();
            let (all, dropped) =
                ((sent[at][0] * size + others) * scale, (sent[at][1] * size + others * single_loss) * scale);
            // What TCP cannot hold is never sent, but the account is the same.
            (ledger.sent, ledger.lost) = (ledger.sent + all, ledger.lost + dropped);
            all - dropped
        });
        let admitted = [
            for_players,
            for_hosts,
            model.host_background(self.host.kind)[0].per_s * tick_s * (1.0 - single_loss),
        ];
        // A followed link has dropped what it must.
        let room_bytes = if measured.is_some() { f64::MAX } else { self.room_bytes() };
        let out =
            ledger.link(&mut memory.up_held, admitted, self.host.machine.capacity[1] * tick_s, room_bytes);
        Outcome {
            demand: self.demand(),
            ip_shares: self.ip_shares(),
            due: self.due(),
            forwarded_share: (done * copies_through).min(1.0),
            out,
            intact: self.site.intact,
            room_bytes: self.room_bytes(),
            ledger,
        }
    }

    /// What this tick asks of each resource, for a second. Losses on the way do not lower it.
    #[inline]
    pub(in crate::network::fast) fn demand(&self) -> Resources {
        let (Self { model, extras, tries, .. }, rates) =
            (self, Rates::of_tick(self.traffic, &self.model.pace));
        let (size, [up_background, down_background]) =
            (model.wire.update_bytes, model.host_background(self.host.kind));
        let outputs = rates.deliveries_out + rates.deliveries_own + rates.copies_out;
        let (cpu, game) = match self.cycle {
            Some(cycle) => (cycle.utilisation * self.host.machine.capacity[0], cycle.bytes_per_s()),
            None => (
                rates.jobs() * model.update_s + outputs * model.copy_s + extras.cpu.per_s,
                rates.deliveries_out * self.wanted_delivery_bytes(),
            ),
        };
        let up = (game + extras.to_players.per_s) * tries[0]
            + (rates.copies_out * size + extras.to_hosts.per_s) * tries[1];
        let down = (rates.updates_in * size + extras.from_players.per_s) * tries[0]
            + (rates.copies_in * size + extras.from_hosts.per_s) * tries[1];
        [cpu, up + up_background.per_s, down + down_background.per_s]
    }

    /// A delivery's bytes if all were made, and so more shared each aggregate.
    #[inline]
    fn wanted_delivery_bytes(&self) -> f64 {
        let (wire, heard_hz) = (&self.model.wire, self.rates.deliveries_out / self.remote.max(1.0));
        match self.made[0] < 1.0 && wire.batching.is_some() {
            true => {
                self.feed.delivery_bytes * wire.feed(heard_hz).delivery_bytes
                    / wire.feed(heard_hz * self.made[0]).delivery_bytes
            }
            false => self.feed.delivery_bytes,
        }
    }

    fn ip_shares(&self) -> [f64; 2] {
        let (Self { rates, extras, feed, .. }, wire) = (self, &self.model.wire);
        if self.host.kind.is_peer() {
            return [1.0; 2];
        }
        let (packets_hz, bytes_hz) = match self.cycle {
            Some(cycle) => (cycle.packets_hz(), cycle.bytes_per_s()),
            None => {
                (feed.packets_hz * self.remote, rates.deliveries_out * self.made[0] * feed.delivery_bytes)
            }
        };
        [
            wire.ip_share(packets_hz + extras.packets_hz[0], bytes_hz + extras.to_players.per_s),
            wire.ip_share(
                rates.copies_out * wire.update_packets + extras.packets_hz[1],
                rates.copies_out * wire.update_bytes + extras.to_hosts.per_s,
            ),
        ]
    }

    /// The tick's actual bytes towards it.
    #[inline]
    pub(in crate::network::fast) fn due(&self) -> [f64; 2] {
        let (Self { model, traffic, extras, tries, .. }, size) = (self, self.model.wire.update_bytes);
        [
            (traffic.updates_in as f64 * size + extras.from_players.per_s * model.tick_s) * tries[0],
            (copies_due(traffic, self.unsent_in) * size + extras.from_hosts.per_s * model.tick_s) * tries[1],
        ]
    }
}
