//! The world at one tick, and the step to the next.

use std::fmt;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::columns::{CHUNK, Columns, Needs};
use super::error::{BadLeg, WorldError};
use super::layout::Layout;
use super::movement::Movement;
use super::pass::{Pass, Sums};
use super::replay::Replay;
use super::roster::Roster;
use super::sending::Sender;
use super::steering::Steering;
use super::{CellGround, Edits, Event, Mobility, MobilityModel, Motion, PlayerId, Slot, Terrain, WorldSpec};
use crate::hex::{Cell, HexGrid};
use crate::metrics::Readings;
use crate::metrics::catalogue::world as metric;
use crate::random::fold;
use crate::validate::Invalid;

/// Where one online player is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Position<'a> {
    /// Its id for this stay, as everywhere else in the library.
    pub id: u32,
    /// Who it is, as a table of positions shows it.
    pub name: PlayerName<'a>,
    /// For a trace, in the trace's own coordinates.
    pub at_m: [f64; 2],
}

/// A player's id as it is shown: a number, or the id that a trace gave it.
#[derive(Clone, Copy, Debug)]
pub struct PlayerName<'a> {
    name: Option<&'a str>,
    number: Option<u32>,
}

impl fmt::Display for PlayerName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.name, self.number) {
            (Some(name), Some(copy)) => write!(f, "{name}#{copy}"),
            (None, Some(number)) => number.fmt(f),
            (name, None) => f.write_str(name.unwrap_or_default()),
        }
    }
}

pub(crate) struct World {
    level: Level,
    seed: u64,
    tick: u32,
    tick_hz: f64,
    grid: HexGrid,
    map: Option<(Arc<Terrain>, CellGround)>,
    nominal_players: u64,
    roster: Roster,
    movement: Movement,
    sender: Sender,
    layout: Layout,
    columns: Columns,
    edits: Edits,
    sums: Sums,
    hash: u64,
    notes: Vec<String>,
}

impl World {
    /// The world at tick 0, with every player listed as arrived.
    #[cfg(test)]
    pub(crate) fn new(spec: &WorldSpec, level: Level) -> Result<Self, WorldError> {
        Self::with_model(spec, level, None)
    }

    /// With a user's model, if one is given, in place of the scenario's.
    pub(crate) fn with_model(
        spec: &WorldSpec,
        level: Level,
        model: Option<Box<dyn MobilityModel>>,
    ) -> Result<Self, WorldError> {
        spec.validate()?;
        let mut notes = spec.idle_settings();
        let terrain = spec.terrain(&mut notes)?.map(Arc::new);
        Self::on_terrain(spec, level, model, terrain, notes)
    }

    /// The settings have been checked.
    pub(super) fn on_terrain(
        spec: &WorldSpec,
        level: Level,
        model: Option<Box<dyn MobilityModel>>,
        terrain: Option<Arc<Terrain>>,
        mut notes: Vec<String>,
    ) -> Result<Self, WorldError> {
        let (movement, roster, size_m, nominal_players) = match (spec.mobility, model) {
            (Mobility::Trace(_), Some(_)) => {
                let reason = "is a trace, which leaves nothing for another mobility model to decide";
                return Err(Invalid::new("mobility", reason).into());
            }
            (Mobility::Trace(trace), None) => {
                let replay = Arc::new(Replay::read(trace, spec, terrain.as_deref(), &mut notes)?);
                let (size_m, peak) = (replay.size_m(), replay.peak());
                (Movement::Replayed(replay.clone()), Roster::of_trace(spec, replay), size_m, peak)
            }
            (mobility, model) => {
                let size_m =
                    terrain.as_ref().map_or_else(|| spec.world.size_m(spec.players.count), |it| it.size_m());
                let model = model.unwrap_or_else(|| mobility.model(spec.seed, size_m, terrain.as_deref()));
                let movement = Movement::Steered(Steering::new(spec, size_m, terrain.clone(), model));
                (movement, Roster::of_population(spec, &mut notes)?, size_m, spec.players.count)
            }
        };
        let sender = Sender::new(spec.seed, &spec.updates.send, spec.time.tick_hz, size_m);
        let needs = Needs {
            memory: movement.uses_memory(),
            trips: terrain.is_some(),
            stays: roster.has_departures(),
            told_terms: sender.terms(),
            heartbeat: sender.has_heartbeat(),
        };
        let grid = spec.world.grid(size_m)?;
        let mut world = Self {
            level,
            seed: spec.seed,
            tick: 0,
            tick_hz: spec.time.tick_hz,
            grid,
            map: terrain.map(|terrain| (Arc::clone(&terrain), CellGround::new(&terrain, &grid))),
            nominal_players,
            roster,
            movement,
            sender,
            layout: Layout::new(size_m),
            columns: Columns::new(needs),
            edits: Edits::default(),
            sums: Sums::default(),
            hash: 0,
            notes,
        };
        world.step()?;
        Ok(world)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn advance(&mut self) -> Result<(), WorldError> {
        self.tick += 1;
        self.step()
    }

    /// Adds a valid event that is still to come, and is no `Disconnect`. A trace has none.
    pub(crate) fn add_event(&mut self, event: Event) {
        match (event, &mut self.movement) {
            (Event::LoginWave(wave), _) => self.roster.add_wave(&wave),
            (event, Movement::Steered(steering)) => steering.add_event(event),
            (_, Movement::Replayed(_)) => {}
        }
    }

    fn step(&mut self) -> Result<(), WorldError> {
        let time_s = self.time_s();
        let joining = self.roster.turn_over(self.tick, &self.columns, &mut self.edits.departed)?;
        self.movement.pass_events(&mut self.columns, time_s)?;
        self.edits.close_gaps(self.columns.len(), joining.len());
        self.columns.apply(&self.edits);
        self.admit(&joining)?;
        drop(joining);
        if self.layout.wants_sort(self.tick, &self.columns.at_m) {
            self.sort();
        }
        self.move_and_send()?;
        self.hash = fold(fold(self.hash, self.len() as u64), self.sums.hash);
        Ok(())
    }

    /// Those of tick 0 were there before it, unless a trace brings them.
    fn arrivals_were_online(&self) -> bool {
        self.tick == 0 && matches!(self.movement, Movement::Steered(_))
    }

    fn admit(&mut self, joining: &[(PlayerId, super::stay::Stay)]) -> Result<(), BadLeg> {
        let (kept, time_s, was_online) = (self.edits.kept, self.time_s(), self.arrivals_were_online());
        let admitted = self.columns.map_chunks(kept, |mut chunk| {
            for at in 0..chunk.len() {
                let (id, stay) = joining[chunk.first as usize + at - kept];
                let course = self.movement.first_course(id, time_s)?;
                let at_m = course.at_m(time_s, self.grid.size_m());
                chunk.set_course(at, &course);
                (chunk.ids[at], chunk.classes[at]) = (id, self.roster.class_of(id));
                (chunk.at_m[0][at], chunk.at_m[1][at]) = at_m.into();
                chunk.cells[at] = self.grid.cell_at(at_m);
                if let Some(column) = chunk.stays.get_mut(at) {
                    *column = stay;
                }
                self.sender.admit(&mut chunk, at, self.tick, was_online);
            }
            Ok(())
        });
        admitted.into_iter().collect()
    }

    fn sort(&mut self) {
        let (len, kept) = (self.len(), self.edits.kept as Slot);
        let sorted =
            Edits { kept: len, len, order: self.layout.sort(&self.columns.at_m), ..Edits::default() };
        self.columns.apply(&sorted);
        self.edits.order = sorted.order;
        if kept > 0 && !self.edits.arrived.is_empty() {
            let slots = (0..len as Slot).into_par_iter().with_min_len(CHUNK);
            self.edits.arrived = slots.filter(|&slot| self.edits.order[slot as usize] >= kept).collect();
        }
    }

    fn move_and_send(&mut self) -> Result<(), BadLeg> {
        let (tick, time_s, grid, level) = (self.tick, self.time_s(), self.grid, self.level);
        let pass = Pass { tick, time_s, grid, movement: &self.movement, sender: &self.sender };
        self.sums = Sums::default();
        self.edits.crossed.clear();
        for outcome in self.columns.map_chunks(0, |chunk| dispatch!(level, _simd => pass.run(chunk))) {
            let (sums, crossed) = outcome?;
            self.sums.add(&sums);
            self.edits.crossed.extend(crossed);
        }
        if !self.arrivals_were_online() {
            for &slot in &self.edits.arrived {
                let sends = &mut self.columns.sends[slot as usize];
                self.sums.updates += u64::from(*sends == 0);
                *sends = (*sends).max(1);
            }
        }
        Ok(())
    }

    pub(crate) fn record(&self, readings: &mut Readings) {
        let players = self.len() as f64;
        readings.ratio(metric::PLAYERS_MEAN, players, 1.0);
        readings.count(metric::PLAYER_TICKS, self.len() as u64);
        readings.count(metric::UPDATES, self.sums.updates);
        readings.count(
            metric::LOGINS,
            if self.arrivals_were_online() { 0 } else { self.edits.arrived.len() as u64 },
        );
        let crashes = self.edits.departed.iter().filter(|departure| departure.crashed).count();
        readings.count(metric::LOGOUTS, (self.edits.departed.len() - crashes) as u64);
        readings.count(metric::CRASHES, crashes as u64);
        if players > 0.0 {
            readings.ratio(metric::SPEED_MEAN_MPS, self.sums.speed_mps, players);
            readings.ratio(metric::VIEW_ERROR_MEAN_M, self.sums.error_m, players);
            readings.peak(metric::VIEW_ERROR_MAX_M, self.sums.worst_error_m);
        }
    }

    pub(crate) fn tick(&self) -> u64 {
        self.tick.into()
    }

    pub(crate) fn time_s(&self) -> f64 {
        f64::from(self.tick) / self.tick_hz
    }

    pub(crate) fn tick_hz(&self) -> f64 {
        self.tick_hz
    }

    /// The vector instructions to use.
    pub(crate) fn level(&self) -> Level {
        self.level
    }

    pub(crate) fn grid(&self) -> &HexGrid {
        &self.grid
    }

    pub(crate) fn terrain(&self) -> Option<&Arc<Terrain>> {
        self.map.as_ref().map(|map| &map.0)
    }

    /// What a map leaves of the cells.
    pub(crate) fn cell_ground(&self) -> Option<&CellGround> {
        self.map.as_ref().map(|map| &map.1)
    }

    pub(crate) fn len(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn edits(&self) -> &Edits {
        &self.edits
    }

    /// Of every player's id and position in every tick so far.
    pub(crate) fn hash(&self) -> u64 {
        self.hash
    }

    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// `players.count`, or a trace's peak.
    pub(crate) fn nominal_players(&self) -> u64 {
        self.nominal_players
    }

    pub(crate) fn ids(&self) -> &[PlayerId] {
        &self.columns.ids
    }

    pub(crate) fn xs_m(&self) -> &[f64] {
        &self.columns.at_m[0]
    }

    pub(crate) fn ys_m(&self) -> &[f64] {
        &self.columns.at_m[1]
    }

    pub(crate) fn cells(&self) -> &[Cell] {
        &self.columns.cells
    }

    #[inline]
    pub(crate) fn at_m(&self, slot: Slot) -> [f64; 2] {
        [self.xs_m()[slot as usize], self.ys_m()[slot as usize]]
    }

    #[inline]
    pub(crate) fn motion(&self, slot: Slot) -> Motion {
        Motion {
            time_s: self.time_s(),
            at_m: self.at_m(slot),
            velocity_mps: self.columns.course(slot as usize).velocity_mps,
        }
    }

    /// Where a player will be after a while, unless an event turns it round. A leg that fails ends the run when it is due.
    pub(crate) fn later_m(&self, slot: Slot, after_s: f64) -> [f64; 2] {
        let (id, time_s) = (self.ids()[slot as usize], self.time_s() + after_s);
        let course = self.movement.caught_up(id, self.columns.course(slot as usize), time_s);
        course.map_or(self.at_m(slot), |course| course.at_m(time_s, self.grid.size_m()))
    }

    /// Whether receivers move what they show on from its last state, as under dead reckoning.
    pub(crate) fn is_extrapolated(&self) -> bool {
        self.sender.terms() > 1
    }

    /// Whether players send only when the others' guess has gone wrong.
    pub(crate) fn is_reckoned(&self) -> bool {
        self.sender.has_heartbeat()
    }

    pub(crate) fn mean_view_error_m(&self) -> f64 {
        self.sums.error_m / self.len().max(1) as f64
    }

    pub(crate) fn classes(&self) -> &[u8] {
        &self.columns.classes
    }

    /// When a player makes one of this tick's updates.
    pub(crate) fn send_time_s(&self, slot: Slot, nth: u16) -> f64 {
        self.time_s() + self.sender.moment(self.ids()[slot as usize], self.tick, nth) / self.tick_hz()
    }

    /// All this tick's updates.
    pub(crate) fn updates(&self) -> u64 {
        self.sums.updates
    }

    pub(crate) fn sends(&self) -> &[u16] {
        &self.columns.sends
    }

    /// The number of updates that everyone sends in this tick, if it is the same for all.
    pub(crate) fn sends_each(&self) -> Option<u16> {
        self.sender.each()
    }

    pub(crate) fn party_of(&self, id: PlayerId) -> Option<u32> {
        self.movement.party_of(id)
    }

    /// In the order of ids.
    pub(crate) fn positions(&self) -> impl Iterator<Item = Position<'_>> {
        let mut slots: Vec<(PlayerId, Slot)> = self.ids().iter().copied().zip(0..).collect();
        slots.sort_unstable();
        slots.into_iter().map(|(id, slot)| {
            let [x, y] = [self.xs_m()[slot as usize], self.ys_m()[slot as usize]];
            match &self.movement {
                Movement::Steered(_) => {
                    Position { id, name: PlayerName { name: None, number: Some(id) }, at_m: [x, y] }
                }
                Movement::Replayed(replay) => {
                    let ((name, copy), [left_m, bottom_m]) = (replay.name_of(id), replay.origin_m());
                    Position {
                        id,
                        name: PlayerName { name: Some(name), number: copy },
                        at_m: [x + left_m, y + bottom_m],
                    }
                }
            }
        })
    }
}
