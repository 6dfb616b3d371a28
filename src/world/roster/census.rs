//! Keeps a generated population at the size that its shape and its events ask for.
//!
//! *Regulars* make up the shape, and are replaced when they leave. Poisson arrivals and the players of a wave are not.

use rayon::prelude::*;

use super::machines::Machines;
use super::neighbourhoods::Neighbourhoods;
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
    /// If areas have their own days.
    areas: Option<Neighbourhoods>,
    /// By area, or all as one.
    regulars: Vec<u64>,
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
        let areas = spec.homes.clone().map(|homes| Neighbourhoods::new(homes, spec.classes));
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
            regulars: vec![0; areas.as_ref().map_or(1, Neighbourhoods::len)],
            areas,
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
            && self.areas.is_none()
    }

    /// Adds to those whose sessions have ended, keeping them in slot order, and gives the arrivals.
    pub fn turn_over(
        &mut self,
        tick: u32,
        columns: &Columns,
        machines: &Machines,
        leaving: &mut Vec<(Slot, Exit)>,
    ) -> Result<Vec<(PlayerId, Stay)>, WorldError> {
        let time_s = f64::from(tick) / self.tick_hz;
        self.strike_off(leaving, columns);
        // At tick 0 there is nobody to drop yet.
        while let Some(event) = self.disconnects.pop_if(|next| tick > 0 && next.at_s <= time_s + SAME_TIME_S)
        {
            self.disconnect(&event, columns, leaving);
        }
        let present = |absence: &Absence| {
            1.0 - absence.share * (1.0 - progress(time_s, absence.from_s, absence.over_s))
        };
        let share = self.shape.share_at(time_s) * self.absences.iter().map(present).product::<f64>();
        let shares = self.areas.as_ref().map_or_else(|| vec![1.0], |areas| areas.shares_at(time_s));
        let wanted: Vec<u64> =
            shares.iter().map(|own| (own * share * self.count as f64).round() as u64).collect();
        let beyond =
            |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| a.saturating_sub(*b)).collect::<Vec<_>>();
        let missing = beyond(&wanted, &self.regulars);
        self.dismiss(beyond(&self.regulars, &wanted), tick, columns, leaving);
        self.regulars = wanted;
        let (regulars, most_unused) = (missing.iter().sum::<u64>(), self.count as usize);
        let recruits = self
            .areas
            .as_mut()
            .map_or_else(Vec::new, |areas| areas.recruit(&missing, &mut self.next_id, machines, most_unused));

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
        self.next_id += settled + fresh - recruits.len() as u64;
        require(self.next_id <= PlayerId::MAX.into(), "time.duration_s", || {
            format!("makes too many logins by {time_s} s; allowed: up to {} in a run", limits::LOGINS)
        })?;
        let arrival = |number: usize| {
            let id = recruits
                .get(number)
                .map_or_else(|| first_id + (number - recruits.len()) as u64, |&id| id.into());
            let number = number as u64;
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
        let before: u64 = self.regulars.iter().sum();
        let regulars = self.strike_off(&dropped, columns);
        let (soonest_s, latest_s) = event.back_after_s.unwrap_or((f64::MAX, f64::MAX));
        let (from_s, over_s) = (event.at_s + soonest_s, latest_s - soonest_s);
        self.absences.push(Absence { share: regulars as f64 / before.max(1) as f64, from_s, over_s });
        self.waves.push(Wave { players: dropped.len() as u64 - regulars, from_s, over_s, admitted: 0 });
        leaving.extend(dropped);
        leaving.sort();
    }

    fn area_of(&self, columns: &Columns, at: usize) -> usize {
        self.areas.as_ref().map_or(0, |areas| areas.of(columns.ids[at], columns.classes[at]))
    }

    /// Gives the number of regulars among some that leave.
    fn strike_off(&mut self, leaving: &[(Slot, Exit)], columns: &Columns) -> u64 {
        let mut regulars = 0;
        for at in leaving.iter().map(|&(slot, _)| slot as usize).filter(|&at| columns.stays[at].is_regular())
        {
            let area = self.area_of(columns, at);
            (self.regulars[area], regulars) = (self.regulars[area] - 1, regulars + 1);
        }
        regulars
    }

    /// Sends regulars home early, picked at random, when the population falls faster than sessions end.
    fn dismiss(&self, mut surplus: Vec<u64>, tick: u32, columns: &Columns, leaving: &mut Vec<(Slot, Exit)>) {
        let all = surplus.iter().sum::<u64>() as usize;
        if all == 0 {
            return;
        }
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
            .filter(|&at| {
                let left = &mut surplus[self.area_of(columns, at)];
                std::mem::replace(left, left.saturating_sub(1)) > 0
            })
            .take(all)
            .map(|at| (at as Slot, Exit::Usual))
            .collect();
        leaving.extend(dismissed);
        leaving.sort();
    }
}

fn is_among(leaving: &[(Slot, Exit)], slot: usize) -> bool {
    leaving.binary_search_by_key(&slot, |&(slot, _)| slot as usize).is_ok()
}
