//! Decides, for each tick, who leaves and who joins.

mod census;
mod machines;
mod neighbourhoods;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;

use super::stay::{Exit, Stay};
use crate::world::columns::{CHUNK, Columns};
use crate::world::replay::Replay;
use crate::world::{Departure, LoginWave, PlayerId, Slot, WorldError, WorldSpec};
use census::Census;
use machines::Machines;

pub(super) struct Roster {
    machines: Machines,
    source: Source,
}

enum Source {
    Counted(Box<Census>),
    Traced(Timetable),
}

impl Roster {
    pub fn of_population(spec: &WorldSpec, notes: &mut Vec<String>) -> Result<Self, WorldError> {
        Ok(Self::new(spec, Source::Counted(Box::new(Census::new(spec, notes)?))))
    }

    pub fn of_trace(spec: &WorldSpec, replay: Arc<Replay>) -> Self {
        let next = (0..replay.copies()).map(|copy| Reverse((0, copy, 0))).collect();
        Self::new(spec, Source::Traced(Timetable { replay, tick_hz: spec.time.tick_hz, next }))
    }

    fn new(spec: &WorldSpec, source: Source) -> Self {
        Self { machines: Machines::new(spec.seed, spec.classes, spec.players.crash_share), source }
    }

    pub fn has_departures(&self) -> bool {
        !matches!(&self.source, Source::Counted(census) if census.is_closed())
    }

    pub fn add_wave(&mut self, wave: &LoginWave) {
        if let Source::Counted(census) = &mut self.source {
            census.add_wave(wave);
        }
    }

    pub fn class_of(&self, id: PlayerId) -> u8 {
        self.machines.class_of(id)
    }

    /// Lists the departures in slot order, and gives the arrivals.
    pub fn turn_over(
        &mut self,
        tick: u32,
        columns: &Columns,
        departed: &mut Vec<Departure>,
    ) -> Result<Vec<(PlayerId, Stay)>, WorldError> {
        let mut leaving = ended(&columns.stays, tick);
        let joining = match &mut self.source {
            Source::Counted(census) => census.turn_over(tick, columns, &self.machines, &mut leaving)?,
            Source::Traced(timetable) => timetable.joining(tick.into()),
        };
        departed.clear();
        departed.extend(leaving.into_iter().map(|(slot, exit)| {
            let at = slot as usize;
            let (id, cell) = (columns.ids[at], columns.cells[at]);
            let crashed =
                exit == Exit::Crash || exit == Exit::Usual && self.machines.crashes(id, columns.classes[at]);
            Departure { slot, id, cell, crashed }
        }));
        Ok(joining)
    }
}

fn ended(stays: &[Stay], tick: u32) -> Vec<(Slot, Exit)> {
    const GROUP: usize = 64;
    const PIECE: usize = 16 * CHUNK;
    let in_piece = |(piece, stays): (usize, &[Stay])| {
        let mut ended = Vec::new();
        for (group, stays) in stays.chunks(GROUP).enumerate() {
            // No early exit, so that the test is vectorised.
            if stays.iter().fold(false, |any, stay| any | stay.is_over(tick)) {
                let slots = ((piece * PIECE + group * GROUP) as Slot..).zip(stays);
                ended.extend(
                    slots.filter(|(_, stay)| stay.is_over(tick)).map(|(slot, _)| (slot, Exit::Usual)),
                );
            }
        }
        ended
    };
    if stays.len() <= PIECE {
        return in_piece((0, stays));
    }
    stays.par_chunks(PIECE).enumerate().map(in_piece).collect::<Vec<_>>().concat()
}

struct Timetable {
    replay: Arc<Replay>,
    tick_hz: f64,
    /// For each copy of the trace: the tick of its next visit, the copy, and the visit's number.
    next: BinaryHeap<Reverse<(u64, u32, u64)>>,
}

impl Timetable {
    fn joining(&mut self, tick: u64) -> Vec<(PlayerId, Stay)> {
        let mut joining = Vec::new();
        while let Some(&Reverse((_, copy, first))) = self.next.peek().filter(|next| next.0.0 <= tick) {
            self.next.pop();
            for number in first.. {
                let Some(visit) = self.replay.visit(copy, number, self.tick_hz) else { break };
                if visit.ticks.start > tick {
                    self.next.push(Reverse((visit.ticks.start, copy, number)));
                    break;
                }
                if visit.ticks.end > tick {
                    joining.push((visit.id, Stay::new(visit.ticks.end, false)));
                }
            }
        }
        joining
    }
}
