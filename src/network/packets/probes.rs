//! An architecture's questions about paths. One about a delivery watches that very delivery. Any other is a packet
//! that meets every queue as it is at that moment, but takes no room in it.

use std::collections::VecDeque;

use slab::Slab;

use super::PacketNetwork;
use super::event::Event;
use super::stations::StationId;
use crate::hosting::{Answer, Probe, ProbeKind, Update};
use crate::network::load::Load;
use crate::random::unit;
use crate::world::Slot;

/// A probe's batch, counted from the run's first, and its place there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Question(usize, usize);

/// One tick's.
struct Batch {
    answers: Vec<Answer>,
    open: usize,
}

struct Scout {
    question: Question,
    tick: u64,
    way: Vec<StationId>,
    /// The station that it is at or, if `is_arriving`, at whose downlink it is.
    at: usize,
    is_arriving: bool,
    tries_left: u32,
    asked_s: f64,
    tried_s: f64,
    propagation_s: f64,
}

#[derive(Default)]
pub(super) struct Probes {
    batches: VecDeque<Batch>,
    batches_done: usize,
    /// This tick's questions about deliveries, in order: the sender and its update's moment, and the receiver.
    watching: Vec<((Slot, u64), Slot, Question)>,
    scouts: Slab<Scout>,
}

impl Probes {
    /// The receivers that are watched for an update. Each question must be closed.
    #[inline]
    pub(super) fn watching(&mut self, update: &Update) -> impl Iterator<Item = (Slot, Question)> {
        let key = (update.sender, update.moment_s.to_bits());
        let from_here = &self.watching[self.watching.partition_point(|it| it.0 < key)..];
        let found = &from_here[..from_here.partition_point(|it| it.0 == key)];
        if let Some(batch) = self.batches.back_mut() {
            batch.open += found.len();
        }
        found.iter().map(|&(_, receiver, question)| (receiver, question))
    }

    /// Without this, the answer is that it was lost.
    pub(super) fn note_arrival(&mut self, Question(batch, at): Question, delay_s: f64, propagation_s: f64) {
        let answer = &mut self.batches[batch - self.batches_done].answers[at];
        *answer = Answer { delay_s, propagation_s, survival: 1.0, ..*answer };
    }

    pub(super) fn close(&mut self, Question(batch, _): Question) {
        self.batches[batch - self.batches_done].open -= 1;
    }

    /// At a tick's end: the oldest batches that are all answered.
    pub(super) fn collect(&mut self, answers: &mut Vec<Vec<Answer>>) {
        self.watching.clear();
        while let Some(batch) = self.batches.pop_front_if(|batch| batch.open == 0) {
            answers.push(batch.answers);
            self.batches_done += 1;
        }
    }
}

impl PacketNetwork {
    pub(super) fn plan_probes(&mut self, load: &Load) {
        let (asked, probes) = (&load.outbox.probes, &mut self.probes);
        if asked.is_empty() {
            return;
        }
        let (number, mut open) = (probes.batches_done + probes.batches.len(), 0);
        for (at, Probe { path, kind, .. }) in asked.iter().enumerate().filter(|(_, probe)| !probe.path.lost) {
            let question = Question(number, at);
            if *kind == ProbeKind::Delivery {
                probes.watching.push(((path.sender, path.moment_s.to_bits()), path.receiver, question));
                continue;
            }
            let hosts = path.hosts.iter().map(|&host| self.stations.of_host(host));
            let [first, last] = [path.sender, path.receiver].map(|slot| self.stations.of_player(slot));
            let last = Some(last).filter(|_| *kind != ProbeKind::ToHost);
            let mut way: Vec<_> = [first].into_iter().chain(hosts).chain(last).collect();
            way.dedup();
            let tries_left =
                if *kind == ProbeKind::Resent || self.tcp.is_some() { Probe::MOST_TRIES } else { 1 };
            let (tick, asked_s) = (self.tick, path.moment_s);
            let scout = Scout {
                question,
                tick,
                way,
                at: 0,
                is_arriving: false,
                tries_left,
                asked_s,
                tried_s: asked_s,
                propagation_s: 0.0,
            };
            self.calendar.add_within_tick(asked_s, Event::Probe(probes.scouts.insert(scout) as u32));
            self.unfinished.begin(tick);
            (open, self.awaited) = (open + 1, self.awaited + 1);
        }
        probes.watching.sort_by_key(|it| it.0);
        let answers = asked.iter().map(|probe| Answer { topic: probe.topic, ..Answer::default() }).collect();
        probes.batches.push_back(Batch { answers, open });
    }

    pub(super) fn move_probe(&mut self, id: u32) {
        let (now_s, scout) = (self.calendar.now_s(), &self.probes.scouts[id as usize]);
        let (here, next, is_arriving) =
            (scout.way[scout.at], scout.way.get(scout.at + 1).copied(), scout.is_arriving);
        let moved = match next {
            _ if !self.stations[here].works() => None,
            _ if is_arriving => self.foresee_downlink(here).map(|at_s| (at_s, 0.0)),
            Some(next) => self.foresee_leg(here, next),
            None => self.foresee_cpu(here).map(|at_s| (at_s, 0.0)),
        };
        let way = &self.probes.scouts[id as usize].way;
        let round_trip_s = || way.windows(2).map(|leg| self.round_trip_s(leg[0], leg[1])).sum::<f64>();
        let round_trip_s = if moved.is_none() { round_trip_s() } else { 0.0 };
        let scout = &mut self.probes.scouts[id as usize];
        match moved {
            Some((at_s, propagation_s)) if is_arriving || next.is_some() => {
                scout.propagation_s += propagation_s;
                (scout.at, scout.is_arriving) = (scout.at + usize::from(!is_arriving), !is_arriving);
                self.calendar.add(at_s, Event::Probe(id));
            }
            None if scout.tries_left > 1 => {
                (scout.at, scout.is_arriving, scout.propagation_s) = (0, false, 0.0);
                (scout.tries_left, scout.tried_s) =
                    (scout.tries_left - 1, now_s.max(scout.tried_s + round_trip_s));
                self.calendar.add(scout.tried_s, Event::Probe(id));
            }
            _ => {
                let Scout { question, tick, asked_s, propagation_s, .. } =
                    self.probes.scouts.remove(id as usize);
                if let Some((at_s, _)) = moved {
                    self.probes.note_arrival(question, at_s - asked_s, propagation_s);
                }
                self.probes.close(question);
                self.unfinished.end(tick);
                self.awaited -= 1;
            }
        }
    }

    /// When a machine would have taken in a packet that it has now, and made the next.
    fn foresee_cpu(&self, id: StationId) -> Option<f64> {
        let (now_s, station, costs) = (self.calendar.now_s(), &self.stations[id], self.costs);
        let work_s =
            if station.is_host() { (costs.update_s + costs.copy_s) * station.cpu.slowness } else { 0.0 };
        Some(station.cpu.foresee(now_s, costs.patience_s)? + work_s)
    }

    /// When it would be at the next machine's downlink, and the propagation on the way.
    fn foresee_leg(&mut self, from: StationId, to: StationId) -> Option<(f64, f64)> {
        let (bytes, now_s, mut at_s) =
            (self.prices.update_in[2], self.calendar.now_s(), self.foresee_cpu(from)?);
        if let Some(aggregates) = self.aggregates.as_ref().filter(|_| !self.stations[to].is_host()) {
            at_s = aggregates.next_tick_s(from, at_s);
        }
        if !self.stations[to].is_host() {
            at_s += self.foresee_loop_s(from);
        }
        // The queues are read as they are now, since looking ahead would move their background on.
        let mut spent_s =
            self.stations[from].up.at(now_s, &mut self.others).foresee(now_s, bytes)?.max(at_s) - now_s;
        for lane in self.lanes_between(from, to).into_iter().flatten() {
            let lane = self.lanes[lane].as_mut()?;
            spent_s += lane.port.at(now_s, &mut self.others).foresee(now_s, bytes)? - now_s;
            spent_s += unit(&mut self.random) * lane.frame_s;
        }
        let [from, to] = [from, to].map(|id| self.stations[id].site);
        let propagation_s = self.platform.areas.draw_s(from, to, &mut self.random);
        (!self.is_lost_at_random(from.intact * to.intact))
            .then_some((now_s + spent_s + propagation_s, propagation_s))
    }

    fn foresee_downlink(&mut self, id: StationId) -> Option<f64> {
        let (now_s, station) = (self.calendar.now_s(), &mut self.stations[id]);
        match self
            .platform
            .settings
            .server_loop()
            .and_then(|it| it.frame_bytes())
            .filter(|_| !station.is_host())
        {
            // It stands for a frame, and so does not wait behind one unless they pile up.
            Some(bytes) => {
                let frame_s = self.platform.framing.wire_bytes(bytes as u64) as f64 / station.capacity[2];
                Some(station.down.at(now_s, &mut self.others).foresee(now_s, 0.0)?.max(now_s + frame_s))
            }
            None => station.down.at(now_s, &mut self.others).foresee(now_s, self.prices.update_in[2]),
        }
    }
}
