//! Keeps a generated population at the size that its shape and its events ask for.
//!
//! *Regulars* make up the shape, and are replaced when they leave. Poisson arrivals and the players of a wave are not.

use rayon::prelude::*;

use crate::random::Purpose;
use crate::validate::require;
use crate::world::columns::{CHUNK, Columns};
use crate::world::limits::{self, SAME_TIME_S};
use crate::world::population::{Population, Sessions, Shape, progress};
use crate::world::stay::{Exit, Stay};
use crate::world::{Disconnect, Draws, Event, LoginWave, PlayerId, Slot, WorldError, WorldSpec};

const SESSION: Purpose = Purpose::named("session");
const ARRIVALS: Purpose = Purpose::named("arrivals");
const DROPS: Purpose = Purpose::named("drops");
const SURPLUS: Purpose = Purpose::named("surplus");

pub(super) struct Census {
    seed: u64,
    tick_hz: f64,
    count: u64,
    shape: Shape,
    sessions: Sessions,
    arrivals_per_tick: f64,
    /// Players at tick 0 that are not regulars.
    first_visitors: u64,
    waves: Vec<Wave>,
    /// Those still to come, the next one last.
    disconnects: Vec<Disconnect>,
    absences: Vec<Absence>,
    regulars: u64,
    next_id: u64,
}

/// Logins spread evenly over a time.
struct Wave {
    players: u64,
    from_s: f64,
    over_s: f64,
    admitted: u64,
}

impl Wave {
    fn of(wave: &LoginWave, count: u64) -> Self {
        let players = (wave.share * count as f64).round() as u64;
        Self { players, from_s: wave.at_s, over_s: wave.over_s, admitted: 0 }
    }
}

/// A share of the regulars that a disconnect keeps away, and when they come back.
struct Absence {
    share: f64,
    from_s: f64,
    over_s: f64,
}

impl Census {
    pub fn new(spec: &WorldSpec, notes: &mut Vec<String>) -> Result<Self, WorldError> {
        let (players, mut waves, mut disconnects) = (spec.players, Vec::new(), Vec::new());
        for event in spec.events {
            match event {
                Event::LoginWave(wave) => waves.push(Wave::of(wave, players.count)),
                Event::Disconnect(disconnect) => disconnects.push(disconnect.clone()),
                Event::Gather(_) | Event::Disperse(_) => {}
            }
        }
        disconnects.sort_by(|a, b| b.at_s.total_cmp(&a.at_s));
        let starts_full =
            matches!(&players.population, Population::Poisson(arrivals) if !arrivals.start_empty);
        Ok(Self {
            seed: spec.seed,
            tick_hz: spec.time.tick_hz,
            count: players.count,
            shape: Shape::new(&players.population, spec.time, notes)?,
            sessions: players.sessions.clone(),
            arrivals_per_tick: players.arrivals_per_s().unwrap_or(0.0) / spec.time.tick_hz,
            first_visitors: if starts_full { players.count } else { 0 },
            waves,
            disconnects,
            absences: Vec::new(),
            regulars: 0,
            next_id: 0,
        })
    }

    pub fn add_wave(&mut self, wave: &LoginWave) {
        self.waves.push(Wave::of(wave, self.count));
    }

    /// Whether nobody will ever leave.
    pub fn is_closed(&self) -> bool {
        self.sessions == Sessions::Endless
            && matches!(self.shape, Shape::Level(_))
            && self.disconnects.is_empty()
    }

    /// Adds to those whose sessions have ended, keeping them in slot order, and gives the arrivals.
    pub fn turn_over(
        &mut self,
        tick: u32,
        columns: &Columns,
        leaving: &mut Vec<(Slot, Exit)>,
    ) -> Result<Vec<(PlayerId, Stay)>, WorldError> {
        let time_s = f64::from(tick) / self.tick_hz;
        self.regulars -= regulars_among(leaving, columns);
        // At tick 0 there is nobody to drop yet.
        while let Some(event) = self.disconnects.pop_if(|next| tick > 0 && next.at_s <= time_s + SAME_TIME_S)
        {
            self.disconnect(&event, columns, leaving);
        }
        let present = |absence: &Absence| {
            1.0 - absence.share * (1.0 - progress(time_s, absence.from_s, absence.over_s))
        };
        let share = self.shape.share_at(time_s) * self.absences.iter().map(present).product::<f64>();
        let wanted = (share * self.count as f64).round() as u64;
        if wanted < self.regulars {
            self.dismiss(self.regulars - wanted, tick, columns, leaving);
        }
        let regulars = wanted.saturating_sub(self.regulars);
        self.regulars = wanted;

        let (settled, mut fresh) = match tick {
            0 => (regulars + self.first_visitors, 0),
            _ => (
                0,
                regulars + Draws(ARRIVALS.stream(self.seed, 0, tick.into())).poisson(self.arrivals_per_tick),
            ),
        };
        for wave in &mut self.waves {
            let due = (wave.players as f64 * progress(time_s, wave.from_s, wave.over_s)).round() as u64;
            fresh += due - std::mem::replace(&mut wave.admitted, due);
        }
        let first_id = self.next_id;
        self.next_id += settled + fresh;
        require(self.next_id <= PlayerId::MAX.into(), "time.duration_s", || {
            format!("makes too many logins by {time_s} s; allowed: up to {} in a run", limits::LOGINS)
        })?;
        let arrival = |number: usize| {
            let (number, id) = (number as u64, first_id + number as u64);
            (id as PlayerId, Stay::new(self.end_tick(id, tick, number < settled), number < regulars))
        };
        let numbers = 0..(settled + fresh) as usize;
        if numbers.len() <= CHUNK {
            return Ok(numbers.map(arrival).collect());
        }
        Ok(numbers.into_par_iter().with_min_len(CHUNK).map(arrival).collect())
    }

    fn end_tick(&self, id: u64, tick: u32, under_way: bool) -> u64 {
        let mut draws = Draws(SESSION.stream(self.seed, id, 0));
        let ticks = if under_way {
            (self.sessions.remainder_s(&mut draws) * self.tick_hz).ceil()
        } else {
            // Rounding at random keeps the mean.
            (self.sessions.length_s(&mut draws) * self.tick_hz + draws.unit()).floor()
        };
        (f64::from(tick) + ticks.max(1.0)) as u64
    }

    fn disconnect(&mut self, event: &Disconnect, columns: &Columns, leaving: &mut Vec<(Slot, Exit)>) {
        let (exit, number) =
            (if event.crash { Exit::Crash } else { Exit::Logout }, self.absences.len() as u64);
        let dropped: Vec<(Slot, Exit)> = (columns.ids.par_iter().enumerate().with_min_len(CHUNK))
            .filter(|&(at, &id)| {
                DROPS.unit(self.seed, id.into(), number) < event.share && !is_among(leaving, at)
            })
            .map(|(at, _)| (at as Slot, exit))
            .collect();
        let regulars = regulars_among(&dropped, columns);
        let (soonest_s, latest_s) = event.back_after_s.unwrap_or((f64::MAX, f64::MAX));
        let (from_s, over_s) = (event.at_s + soonest_s, latest_s - soonest_s);
        self.absences.push(Absence { share: regulars as f64 / self.regulars.max(1) as f64, from_s, over_s });
        self.waves.push(Wave { players: dropped.len() as u64 - regulars, from_s, over_s, admitted: 0 });
        self.regulars -= regulars;
        leaving.extend(dropped);
        leaving.sort();
    }

    /// Sends regulars home early, picked at random, when the population falls faster than sessions end.
    fn dismiss(&self, surplus: u64, tick: u32, columns: &Columns, leaving: &mut Vec<(Slot, Exit)>) {
        let (len, mut draws) = (columns.len(), Draws(SURPLUS.stream(self.seed, 0, tick.into())));
        // A shuffle of the slots, carried only as far as needed, that notes just the places it has changed.
        let mut swapped = hashbrown::HashMap::new();
        let shuffled = (0..len).map(|next| {
            let pick = next + (draws.unit() * (len - next) as f64) as usize;
            let displaced = swapped.get(&next).copied().unwrap_or(next);
            swapped.insert(pick, displaced).unwrap_or(pick)
        });
        let dismissed: Vec<(Slot, Exit)> = shuffled
            .filter(|&at| columns.stays[at].is_regular() && !is_among(leaving, at))
            .take(surplus as usize)
            .map(|at| (at as Slot, Exit::Usual))
            .collect();
        leaving.extend(dismissed);
        leaving.sort();
    }
}

fn regulars_among(leaving: &[(Slot, Exit)], columns: &Columns) -> u64 {
    leaving.iter().filter(|&&(slot, _)| columns.stays[slot as usize].is_regular()).count() as u64
}

fn is_among(leaving: &[(Slot, Exit)], slot: usize) -> bool {
    leaving.binary_search_by_key(&slot, |&(slot, _)| slot as usize).is_ok()
}
