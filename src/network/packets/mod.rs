//! The packet network. Every packet passes each CPU and link at its own time.
//!
//! To follow an update, start in `updates`. It sends `messages`, which become packets as `datagrams` or through
//! `tcp`, and those take the `wire` from one `station` to the next. `aggregates` and `loops` hold deliveries for
//! a host's tick, and `errands` are control messages, requests and transactions.
//! Events are handled in order, on one thread; the `pipeline` gives other threads what need not wait for them.

mod aggregates;
mod datagrams;
mod errands;
mod event;
mod fates;
mod journey;
mod link;
mod loops;
mod messages;
mod meter;
mod pipeline;
mod port;
mod probes;
mod records;
mod routed;
mod snapshots;
mod station;
mod stations;
mod tally;
mod tcp;
mod unfinished;
mod updates;
mod view;
mod wire;

use std::sync::Arc;

use slab::Slab;

use super::calendar::Calendar;
use super::groups::Groups;
use super::ledger::ByteLedger;
use super::load::{Load, Routes};
use super::usage::Usage;
use crate::hosting::{Prices, Report, Update, Window};
use crate::metrics::Readings;
use crate::platform::{Platform, Tcp};
use crate::random::{Purpose, Stream};
use crate::world::TimeSettings;

use event::Event;
use port::Others;
use routed::Routed;
use stations::{Maker, Stations};
use unfinished::Unfinished;

const PACKETS: Purpose = Purpose::named("packets");
/// After the last tick the players go on for up to this long, so that its packets meet the usual traffic.
const AFTERMATH_S: f64 = 1.0;

/// In seconds of the reference core.
#[derive(Clone, Copy)]
struct Costs {
    update_s: f64,
    copy_s: f64,
    /// The longest that work waits for a CPU, in real seconds.
    patience_s: f64,
}

pub(super) struct PacketNetwork {
    platform: Arc<Platform>,
    tcp: Option<Tcp>,
    costs: Costs,
    prices: Prices,
    tick_s: f64,

    tick: u64,
    is_draining: bool,
    calendar: Calendar<Event>,
    random: Stream,
    stations: Stations,
    lanes: Vec<Option<wire::SharedLane>>,
    others: Others,

    journeys: journey::Journeys,
    pipeline: pipeline::Pipeline,

    aggregates: Option<aggregates::Aggregates>,
    loops: loops::Loops,
    errands: Slab<errands::Errand>,
    datagrams: Slab<datagrams::Datagram>,
    connections: tcp::Connections,
    records: records::Records,
    probes: probes::Probes,
    unfinished: Unfinished,
    /// The journeys, requests and probes whose end the results wait for.
    awaited: u64,

    tally: tally::Tally,
    fates: fates::Fates,
    window: Window,
    /// The account of bytes and the packets sent, as they stood at the run's end.
    at_end: Option<(ByteLedger, u64)>,
}

impl PacketNetwork {
    pub(super) fn new(seed: u64, platform: &Arc<Platform>, time: &TimeSettings, from_s: f64) -> Self {
        let (settings, cpu) = (&platform.settings, platform.settings.cpu);
        let mut others = Others::new(seed, settings, time.tick_hz);
        // A tick's aggregates are one job, which others must be able to wait out.
        let patience_s = cpu.queue_ms / 1e3 + settings.batched().map_or(0.0, |batched| 1.0 / batched.tick_hz);
        Self {
            platform: platform.clone(),
            tcp: settings.tcp(),
            costs: Costs { update_s: cpu.update_us / 1e6, copy_s: cpu.copy_us / 1e6, patience_s },
            prices: platform.prices(),
            tick_s: 1.0 / time.tick_hz,
            tick: 0,
            is_draining: false,
            calendar: Calendar::new(time.tick_hz),
            random: PACKETS.stream(seed, 0, 0),
            stations: Stations::new(&mut Maker { platform, others: &mut others, tick: 0, now_s: 0.0 }),
            lanes: wire::shared_lanes(&platform.areas, from_s, &mut others),
            others,
            journeys: Default::default(),
            pipeline: Default::default(),

            aggregates: settings
                .batched()
                .map(|batched| aggregates::Aggregates::new(seed, batched, platform)),
            loops: Default::default(),
            errands: Slab::new(),
            datagrams: Slab::new(),
            connections: Default::default(),
            records: Default::default(),
            probes: Default::default(),
            unfinished: Default::default(),
            awaited: 0,
            tally: tally::Tally::new(platform, time),
            fates: fates::Fates::new(Groups::new(platform)),
            window: Window::new(time.tick_hz),
            at_end: None,
        }
    }

    pub(super) fn carry(
        &mut self,
        load: &Load,
        routes: &Routes,
        report: &mut Report,
        readings: &mut Readings,
    ) -> Usage {
        self.open_tick(load);
        self.plan_loops(load);
        self.plan_updates(load, 0.0);
        self.plan_errands(load);
        self.plan_transactions(load);
        self.plan_probes(load);
        self.run(load, routes);

        self.record_loops(report, readings);
        let usage = self.measure(load, &mut report.hosts);
        self.tally.record_packets(report, readings);
        report.bytes += self.others.out_bytes.take();
        report.loaded.append(&mut self.records.loaded);
        if load.is_last {
            self.at_end = Some((self.ledger(), self.packets_sent()));
            self.drain(load, routes);
        }
        self.fates.record(readings);
        self.tally.record_fates(&self.platform, report, readings);
        self.probes.collect(&mut report.answers);
        usage
    }

    fn open_tick(&mut self, load: &Load) {
        let (tick, now_s) = (load.world.tick(), load.world.time_s());
        self.tick = tick;
        let deliveries = if self.aggregates.is_some() || self.platform.settings.server_loop().is_some() {
            0
        } else {
            load.deliveries
        };
        self.calendar.open(tick, (deliveries + load.world.updates()) as usize);
        self.fates.is_measured = self.tally.open(tick);
        self.others.out_bytes.open(tick);
        let maker = &mut Maker { platform: &self.platform, others: &mut self.others, tick, now_s };
        let any_failed = self.stations.follow(load.world, &load.placement, maker);
        let is_new_second = now_s.floor() > (now_s - self.tick_s).floor();
        if is_new_second {
            self.stations.forget_before(self.unfinished.oldest_tick(tick));
        }
        if is_new_second || any_failed {
            self.close_connections();
        }
    }

    /// Handles events until these updates have been made or, if they are the last, until the tick's end.
    fn handle_events(&mut self, load: &Load, updates: &[Update], routed: &mut [Routed], are_last: bool) {
        let mut made = 0;
        while let Some(event) = self.calendar.next() {
            match event {
                Event::Make => {
                    routed.get(made + 1).into_iter().for_each(Routed::prefetch);
                    self.make(load, &updates[made], &mut routed[made]);
                    made += 1;
                    if made == updates.len() && !are_last {
                        return;
                    }
                }
                Event::LeaveArea(packet) => self.pass_lane(packet, true),
                Event::EnterArea(packet) => self.pass_lane(packet, false),
                Event::Arrive(packet) => self.arrive(packet),
                Event::Receive(purpose, crossing) => self.receive(purpose, &crossing),
                Event::Flush(host) => self.flush(host),
                Event::Turn(host) => self.turn(host),
                Event::Send(parcel) => self.send_snapshot_packet(parcel),
                Event::Look => self.look_at_views(load.world.is_extrapolated()),
                Event::Pace(datagram) => self.send_pieces(datagram, self.calendar.now_s()),
                Event::Resend { datagram, bytes, losses } => self.resend_piece(datagram, bytes, losses),
                Event::Write(parcel, manner) => self.write(parcel, manner),
                Event::Push(end) => self.push(end),
                Event::Timer(end) => self.wake(end),
                Event::Segment(segment, crossing) => self.take_segment(segment, &crossing),
                Event::Errand(errand) => self.send_step(errand),
                Event::Transacted(database) => self.end_transaction(database),
                Event::Probe(probe) => self.move_probe(probe),
            }
        }
    }

    /// Follows what the run has begun to its end. For a while the last tick's updates are made again, and not counted.
    fn drain(&mut self, load: &Load, routes: &Routes) {
        self.is_draining = true;
        let extra_ticks = (AFTERMATH_S / self.tick_s).ceil() as u64;
        self.others.until_s = self.calendar.until_s() + extra_ticks as f64 * self.tick_s;
        for extra in 1.. {
            let is_played = extra <= extra_ticks;
            let tick = if is_played { Some(self.tick + extra) } else { self.calendar.next_tick() };
            let Some(tick) = tick.filter(|_| self.awaited > 0) else { break };
            self.calendar.open(tick, 0);
            if is_played {
                self.plan_updates(load, extra as f64 * self.tick_s);
            }
            self.run(load, routes);
        }
    }

    pub(super) fn ledger(&self) -> ByteLedger {
        let bytes = |event: &Event| match event {
            Event::LeaveArea(packet) | Event::EnterArea(packet) | Event::Arrive(packet) => {
                f64::from(packet.bytes)
            }
            _ => 0.0,
        };
        self.at_end
            .map_or_else(|| self.tally.ledger(self.calendar.later().map(bytes).sum()), |(ledger, _)| ledger)
    }

    pub(super) fn packets_sent(&self) -> u64 {
        self.at_end.map_or(self.tally.packets + self.others.packets, |(_, packets)| packets)
    }

    pub(super) fn groups_mut(&mut self) -> &mut Groups {
        &mut self.fates.groups
    }

    pub(super) fn groups(&self) -> &Groups {
        &self.fates.groups
    }
}
