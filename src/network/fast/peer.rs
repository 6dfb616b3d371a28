//! A [`Station`](super::station::Station)'s tick for the peers of an overlay, under UDP and without requests.
//!
//! There may be a million of them, and they have no players to serve. So the terms that are zero are left out, and the
//! rest is worked out for a block of peers at a time, in loops that vectorise.

use super::flow::Flow;
use super::memory::Memory;
use super::model::Model;
use super::queue::{Backlog, Queue, Trains};
use super::rates::Rates;
use super::station::{Outcome, copies_due, copies_made};
use crate::block::places;
use crate::hosting::{Host, HostKind, HostMessages, HostTraffic, Relaying};
use crate::network::ledger::ByteLedger;
use crate::stats::ratio;

/// The peers in a block.
pub(super) const PEERS: usize = 32;

type Lanes<T = f64> = [T; PEERS];

#[derive(Default)]
struct Flows {
    per_s: Lanes,
    square_per_s: Lanes,
}

impl Flows {
    #[inline(always)]
    fn at(&self, at: usize) -> Flow {
        Flow { per_s: self.per_s[at], square_per_s: self.square_per_s[at] }
    }

    #[inline(always)]
    fn set(&mut self, at: usize, flow: Flow) {
        (self.per_s[at], self.square_per_s[at]) = (flow.per_s, flow.square_per_s);
    }
}

/// What is asked of a block of peers, and what their queues have made of it. Rates are a second's.
#[derive(Default)]
pub(super) struct Peers {
    speed: Lanes,
    up_rate: Lanes,
    down_rate: Lanes,
    room_bytes: Lanes,
    /// The share of its packets that escape random loss.
    intact: Lanes,
    /// The shares of its copies that reach its downlink, and that are whole.
    arriving: Lanes,
    whole: Lanes,
    own_hz: Lanes,
    copies_in_hz: Lanes,
    deliveries_hz: Lanes,
    copies_out_hz: Lanes,
    share_in: Lanes<f32>,
    share_out: Lanes<f32>,
    from_hosts: Flows,
    to_hosts: Flows,
    /// The CPU's work on those messages.
    messages: Flows,

    copies_through: Lanes<f32>,
    copies_passing: Lanes<f32>,
    cpu_through: Lanes,
    up_through: Lanes,
    /// The share of its copies that it has the input to make.
    made: Lanes,
    /// The copies of an update that it passes on.
    fan_out: Lanes,
}

impl Model {
    /// Whether [`Peers`] can stand in for the stations of an overlay.
    pub(super) fn has_plain_peers(&self) -> bool {
        self.wire.tcp.is_none() && self.services.is_empty()
    }

    #[inline(always)]
    fn peer_background(&self) -> [Flow; 2] {
        self.host_background(HostKind::Peer(0))
    }
}

/// Runs one queue of each working peer. Returns their output over their input.
#[inline(always)]
fn run_queues(
    tick_s: f64,
    (memories, working): (&mut [Memory], u64),
    backlog: impl Fn(&mut Memory) -> &mut Backlog,
    queue: impl Fn(usize) -> Queue,
) -> Lanes {
    let (mut reach_s2, mut through, mut calm) = ([0.0; PEERS], [1.0; PEERS], 0);
    for (at, reach_s2) in reach_s2.iter_mut().enumerate() {
        *reach_s2 = queue(at).calm_reach_s2(tick_s);
    }
    for (at, (memory, reach_s2)) in memories.iter_mut().zip(reach_s2).enumerate() {
        calm |= u64::from((reach_s2 > 0.0) & backlog(memory).is_empty()) << at;
    }
    for at in places(working & calm) {
        *backlog(&mut memories[at]) = Backlog::calm(reach_s2[at % PEERS]);
    }
    for at in places(working & !calm) {
        through[at % PEERS] = queue(at % PEERS).advance_busy(backlog(&mut memories[at]), tick_s);
    }
    through
}

impl Peers {
    /// Makes a working peer the block's peer `at`.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        at: usize,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        messages: &HostMessages,
        memory: &Memory,
    ) {
        let (at, wire, tick_hz) = (at % PEERS, &model.wire, model.pace.tick_hz);
        let (rates, intact) =
            (memory.history.rates(traffic, &model.pace), model.platform.host_site(host).intact);
        [self.speed[at], self.up_rate[at], self.down_rate[at]] = host.machine.capacity;
        (self.room_bytes[at], self.intact[at]) = (host.machine.buffer_bytes, intact);
        (self.arriving[at], self.whole[at]) =
            (f64::from(1.0 - memory.unsent_in) * model.now.between_hosts, wire.whole(intact * intact));
        (self.own_hz[at], self.copies_in_hz[at]) = (rates.updates_own, rates.copies_in);
        (self.deliveries_hz[at], self.copies_out_hz[at]) = (rates.deliveries_own, rates.copies_out);
        Relaying { share_in: self.share_in[at], share_out: self.share_out[at] } =
            rates.relaying.unwrap_or_default();
        self.from_hosts.set(at, wire.messages(messages.from_hosts, tick_hz).1);
        self.to_hosts.set(at, wire.messages(messages.to_hosts, tick_hz).1);
        let taking = Flow::of(messages.from_hosts.count as f64 * tick_hz, model.update_s);
        self.messages.set(at, taking + Flow::of(messages.to_hosts.count as f64 * tick_hz, model.copy_s));
    }

    /// Runs the three queues of the peers that have a bit in `working`.
    #[inline(always)]
    pub(super) fn advance(&mut self, model: &Model, memories: &mut [Memory], working: u64) {
        let Model { tick_s, update_s, copy_s, cpu_queue_s, .. } = *model;
        let ([up_background, down_background], size) = (model.peer_background(), model.wire.update_bytes);
        let packet = model.wire.updates(0.0);

        let through = run_queues(
            tick_s,
            (memories, working),
            |memory| &mut memory.down,
            #[inline(always)]
            |at| {
                let trains = Trains { hz: self.copies_in_hz[at] * self.arriving[at], ..packet };
                Queue::new(
                    self.down_rate[at],
                    self.room_bytes[at],
                    trains,
                    self.from_hosts.at(at),
                    down_background,
                )
            },
        );
        let (mut taken_hz, mut job_s) = ([0.0; PEERS], [0.0; PEERS]);
        for at in 0..PEERS {
            self.copies_through[at] = (through[at] * self.arriving[at] * self.whole[at]) as f32;
            self.copies_passing[at] = (through[at] * self.whole[at] * model.now.between_hosts) as f32;
            let jobs_hz = self.own_hz[at] + self.copies_in_hz[at];
            taken_hz[at] = self.own_hz[at] + self.copies_in_hz[at] * f64::from(self.copies_through[at]);
            let taken = if jobs_hz > 0.0 { taken_hz[at] / jobs_hz } else { 1.0 };
            self.made[at] =
                copies_made(Relaying { share_in: self.share_in[at], share_out: self.share_out[at] }, taken);
            let outputs_hz = self.deliveries_hz[at] * taken + self.copies_out_hz[at] * self.made[at];
            job_s[at] = update_s + copy_s * ratio(outputs_hz, taken_hz[at]);
        }
        self.cpu_through = run_queues(
            tick_s,
            (memories, working),
            |memory| &mut memory.cpu,
            #[inline(always)]
            |at| {
                let (speed, upstream_s) = (self.speed[at], size / self.down_rate[at]);
                let trains = Trains { hz: taken_hz[at], packet_size: job_s[at], upstream_s, ..packet };
                Queue::new(speed, cpu_queue_s * speed, trains, self.messages.at(at), Flow::default())
            },
        );
        let mut fan_outs_hz = [0.0; PEERS];
        for (at, hz) in fan_outs_hz.iter_mut().enumerate() {
            let relayed_hz = self.copies_in_hz[at] * f64::from(self.copies_through[at] * self.share_in[at]);
            *hz = (self.own_hz[at] + relayed_hz) * self.cpu_through[at];
            self.fan_out[at] = ratio(self.copies_out_hz[at] * self.made[at] * self.cpu_through[at], *hz);
        }
        self.up_through = run_queues(
            tick_s,
            (memories, working),
            |memory| &mut memory.up,
            #[inline(always)]
            |at| {
                let (hz, packets, spacing_s) = (fan_outs_hz[at], self.fan_out[at], copy_s / self.speed[at]);
                let upstream_s =
                    (update_s / self.speed[at] + packets * spacing_s).max(size / self.down_rate[at]);
                let trains = Trains { hz, packets, spacing_s, upstream_s, ..packet };
                Queue::new(self.up_rate[at], self.room_bytes[at], trains, self.to_hosts.at(at), up_background)
            },
        );
    }

    /// Books what one peer's uplink did.
    #[inline(always)]
    pub(super) fn outcome(
        &self,
        at: usize,
        model: &Model,
        traffic: &HostTraffic,
        memory: &mut Memory,
    ) -> Outcome {
        let (at, tick_s, size) = (at % PEERS, model.tick_s, model.wire.update_bytes);
        (memory.copies_through, memory.cpu_through) = (self.copies_through[at], self.cpu_through[at] as f32);
        memory.copies_passing = self.copies_passing[at];
        let (train_loss, single_loss) = (f64::from(memory.up.train_loss), f64::from(memory.up.single_loss));
        memory.fan_out_s = (self.fan_out[at] * size / self.up_rate[at] * (1.0 - train_loss)) as f32;
        let made = self.made[at] * self.cpu_through[at];
        let (copies, others) = (traffic.copies_out as f64 * made * size, self.to_hosts.per_s[at] * tick_s);
        let (rates, [up_background, down_background]) =
            (Rates::of_tick(traffic, &model.pace), model.peer_background());
        let demand = [
            rates.jobs() * model.update_s
                + (rates.deliveries_own + rates.copies_out) * model.copy_s
                + self.messages.per_s[at],
            rates.copies_out * size + self.to_hosts.per_s[at] + up_background.per_s,
            rates.copies_in * size + self.from_hosts.per_s[at] + down_background.per_s,
        ];
        let mut ledger = ByteLedger { sent: copies + others, ..ByteLedger::default() };
        let admitted = [
            0.0,
            ledger.thin(copies, train_loss) + ledger.thin(others, single_loss),
            up_background.per_s * tick_s * (1.0 - single_loss),
        ];
        Outcome {
            demand,
            ip_shares: [1.0; 2],
            due: [0.0, copies_due(traffic, memory.unsent_in) * size + self.from_hosts.per_s[at] * tick_s],
            forwarded_share: (self.cpu_through[at] * self.up_through[at]).min(1.0),
            out: ledger.link(&mut memory.up_held, admitted, self.up_rate[at] * tick_s, self.room_bytes[at]),
            intact: self.intact[at],
            room_bytes: self.room_bytes[at],
            ledger,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::station::Station;
    use super::*;
    use crate::Scenario;
    use crate::hosting::{HostState, Messages};
    use crate::platform::Platform;
    use crate::random::Purpose;

    #[test]
    fn it_equals_the_general_station_from_idle_to_overloaded() {
        let mut lossy = [0; 3];
        for (case, has_weak_downlink) in (0..400).flat_map(|case| [(case, false), (case, true)]) {
            let send = ["EveryTick", "Poisson(rate_hz: 5)"][case as usize % 2];
            let extra = [
                "",
                "forwarding: Batched(), mtu_bytes: 68",
                "background: [(on: [HostUplinks, SuperPeerDownlinks], mbps: 0.5)]",
            ][case as usize % 3];
            let scenario =
                Scenario::from_ron(&format!("(updates: (send: {send}), network: ({extra}))")).unwrap();
            let platform =
                Platform::new(0, &scenario.network, &scenario.hardware, scenario.updates.payload_bytes)
                    .unwrap();
            let mut model = Model::new(&platform.into(), &scenario.updates, &scenario.time);
            model.set_background(0.0);
            model.now.between_hosts = 0.9;
            let random = &mut Purpose::named("peer").stream(case, 0, 0);
            let mut machine = scenario.hardware.player_machine(random.random_range(0..3));
            (machine.capacity[0], machine.loss_share) = (random.random_range(0.01..0.3), 0.02);
            if has_weak_downlink {
                machine.capacity[2] *= random.random_range(0.02..0.5);
            }
            let host =
                Host { kind: HostKind::Peer(0), state: HostState::Working, machine, hosts_players: true };
            let (mut memories, mut peers) = ([Memory::default(); 2], Peers::default());
            let most = 1 << random.random_range(0..13);
            for _ in 0..20 {
                let [copies_in, copies_out, deliveries_own] = [(); 3].map(|()| random.random_range(0..most));
                let traffic = HostTraffic {
                    players: 1,
                    own_players: 1,
                    updates_own: random.random_range(0..2),
                    copies_in,
                    deliveries_own,
                    copies_out,
                    relaying: Some(Relaying { share_in: random.random(), share_out: random.random() }),
                    ..HostTraffic::default()
                };
                let messages = HostMessages {
                    to_hosts: Messages::of(random.random_range(0..3), 4096),
                    from_hosts: Messages::of(random.random_range(0..3), 32),
                    ..HostMessages::default()
                };
                let unsent_in = random.random();
                memories.iter_mut().for_each(|memory| memory.unsent_in = unsent_in);
                assert!(model.has_plain_peers());
                memories.iter_mut().for_each(|memory| memory.history.observe(&traffic, &model.pace));
                let station = Station::of(&model, 0, (&host, &traffic, &messages), &memories[0]);
                peers.set(0, &model, (&host, &traffic), &messages, &memories[1]);
                peers.advance(&model, &mut memories[1..], 1);
                station.advance_downlink(&mut memories[0], None);
                let done = station.advance_cpu(&mut memories[0], None);
                let outcomes = [
                    station.advance_uplink(&mut memories[0], None, done),
                    peers.outcome(0, &model, &traffic, &mut memories[1]),
                ];
                let [general, plain] = [0, 1].map(|at| {
                    let (Outcome { demand, due, forwarded_share, out, intact, ledger, .. }, memory) =
                        (&outcomes[at], memories[at]);
                    let ByteLedger { sent, lost, queued, .. } = *ledger;
                    let queues = [memory.down, memory.cpu, memory.up];
                    let queues = queues.iter().flat_map(|it| [it.end_s, it.train_loss, it.single_loss]);
                    let kept = queues
                        .chain([memory.copies_through, memory.cpu_through, memory.fan_out_s])
                        .map(f64::from)
                        .collect();
                    [
                        demand.to_vec(),
                        due.to_vec(),
                        out.to_vec(),
                        vec![*forwarded_share, *intact, sent, lost, queued],
                        kept,
                    ]
                    .concat()
                });
                // Backlogs are kept in 32 bits, and the two may round one differently.
                let is_same = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * a.abs() + 1e-6;
                assert!(general.iter().zip(&plain).all(is_same), "case {case}:\n{general:?}\n{plain:?}");
            }
            let queues = [memories[1].down, memories[1].cpu, memories[1].up];
            lossy
                .iter_mut()
                .zip(queues)
                .for_each(|(cases, queue)| *cases += u32::from(queue.train_loss > 0.0));
        }
        assert!(lossy.iter().all(|cases| (3..300).contains(cases)), "{lossy:?}");
    }
}
