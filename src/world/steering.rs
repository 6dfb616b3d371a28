//! Asks a model for legs, checks them, and overrides them while a player attends a gathering.

use std::sync::Arc;

use super::course::{Course, NEVER_S, Trip};
use super::error::BadLeg;
use super::walking::{set_off, walk_on};
use super::{Leg, MobilityModel, Walker};
use crate::plane::distance_m;
use crate::random::Purpose;
use crate::world::columns::Columns;
use crate::world::limits::{LEGS_A_TICK, SAME_TIME_S};
use crate::world::{Draws, Event, Gather, PlayerId, Terrain, WorldSpec};

const LEG: Purpose = Purpose::named("leg");
const ATTENDS: Purpose = Purpose::named("attends");
/// Far enough above the limit on the mean that only a model which makes no progress gets here.
const MOST_LEGS: usize = 100 * LEGS_A_TICK as usize;

pub(super) struct Steering {
    seed: u64,
    size_m: [f64; 2],
    terrain: Option<Arc<Terrain>>,
    model: Box<dyn MobilityModel>,
    /// Gatherings and dispersals, in time order.
    events: Vec<Event>,
    /// The gatherings that have begun and not ended.
    current: std::ops::Range<usize>,
}

impl Steering {
    pub fn new(
        spec: &WorldSpec,
        size_m: [f64; 2],
        terrain: Option<Arc<Terrain>>,
        model: Box<dyn MobilityModel>,
    ) -> Self {
        let moves = |event: &&Event| matches!(event, Event::Gather(_) | Event::Disperse(_));
        let mut events: Vec<Event> = spec.events.iter().filter(moves).cloned().collect();
        events.sort_by(|a, b| a.at_s().total_cmp(&b.at_s()));
        Self { seed: spec.seed, size_m, terrain, model, events, current: 0..0 }
    }

    /// Adds a gathering or a dispersal that is still to come.
    pub fn add_event(&mut self, event: Event) {
        self.events.insert(self.events.partition_point(|it| it.at_s() <= event.at_s()), event);
    }

    pub fn model(&self) -> &dyn MobilityModel {
        self.model.as_ref()
    }

    pub fn first_course(&self, id: PlayerId, time_s: f64) -> Result<Course, BadLeg> {
        let start = Course { end_s: time_s, ..Course::default() };
        let mut course = self.extended(id, &start, |walker| self.model.first_leg(walker))?;
        if let Some(gather) = self.gathering_of(id) {
            course = self.diverted(id, course, time_s, |walker| self.leg_to(gather, walker))?;
        }
        self.caught_up(id, course, time_s)
    }

    pub fn caught_up(&self, id: PlayerId, mut course: Course, time_s: f64) -> Result<Course, BadLeg> {
        for _ in 0..MOST_LEGS {
            if course.end_s > time_s {
                return Ok(course);
            }
            if let Some(terrain) = self.terrain.as_ref().filter(|_| course.trip.speed_mps > 0.0) {
                course = walk_on(terrain, course);
                continue;
            }
            course = self.extended(id, &course, |walker| match self.gathering_of(id) {
                Some(_) => Leg::rest(walker.at_m, f64::INFINITY),
                None => self.model.next_leg(walker),
            })?;
        }
        Err(BadLeg(format!("player {id} took over {MOST_LEGS} legs in the tick at {time_s} s")))
    }

    pub fn pass_events(&mut self, columns: &mut Columns, time_s: f64) -> Result<(), BadLeg> {
        while let Some(event) = self.events.get(self.current.end).filter(|e| e.at_s() <= time_s + SAME_TIME_S)
        {
            let (index, at_s) = (self.current.end, event.at_s().min(time_s));
            let turned = columns.map_chunks(0, |mut chunk| {
                for at in 0..chunk.len() {
                    let id = chunk.ids[at];
                    let called = self.called_by(index, id);
                    let left = self.gathering_of(id).filter(|_| matches!(event, Event::Disperse(_)));
                    let Some(gather) = called.or(left) else { continue };
                    let course = self.caught_up(id, chunk.course(at), at_s)?;
                    let course = self.diverted(id, course, at_s, |walker| match called {
                        Some(_) => self.leg_to(gather, walker),
                        None => {
                            let speed_mps = self.speed_mps(gather, walker);
                            self.model.leg_back(walker, speed_mps)
                        }
                    })?;
                    chunk.set_course(at, &course);
                }
                Ok(())
            });
            turned.into_iter().collect::<Result<(), BadLeg>>()?;
            let first = if matches!(event, Event::Disperse(_)) { index + 1 } else { self.current.start };
            self.current = first..index + 1;
        }
        Ok(())
    }

    fn called_by(&self, index: usize, id: PlayerId) -> Option<&Gather> {
        let Event::Gather(gather) = &self.events[index] else { return None };
        let who = self.model.party_of(id).map_or(u64::from(id), |party| 1 << 32 | u64::from(party));
        (ATTENDS.unit(self.seed, who, index as u64) < gather.share).then_some(gather)
    }

    /// The latest gathering that called the player.
    fn gathering_of(&self, id: PlayerId) -> Option<&Gather> {
        self.current.clone().rev().find_map(|index| self.called_by(index, id))
    }

    fn speed_mps(&self, gather: &Gather, walker: &mut Walker) -> f64 {
        match gather.speed_mps {
            Some(speeds_mps) => walker.draws.between(speeds_mps),
            None => self.model.travel_speed_mps(walker),
        }
    }

    fn leg_to(&self, gather: &Gather, walker: &mut Walker) -> Leg {
        let to_m =
            walker.near_m([gather.at.0 * self.size_m[0], gather.at.1 * self.size_m[1]], gather.spread_m);
        Leg::walk(walker.at_m, to_m, self.speed_mps(gather, walker))
    }

    /// Breaks a leg off for another.
    fn diverted(
        &self,
        id: PlayerId,
        course: Course,
        time_s: f64,
        leg: impl FnOnce(&mut Walker) -> Leg,
    ) -> Result<Course, BadLeg> {
        self.extended(id, &Course { to_m: course.at_m(time_s, self.size_m), end_s: time_s, ..course }, leg)
    }

    fn extended(
        &self,
        id: PlayerId,
        last: &Course,
        leg: impl FnOnce(&mut Walker) -> Leg,
    ) -> Result<Course, BadLeg> {
        let mut walker = Walker {
            id,
            time_s: last.end_s,
            at_m: last.to_m,
            velocity_mps: last.velocity_mps,
            size_m: self.size_m,
            memory: last.memory,
            terrain: self.terrain.clone(),
            draws: Draws(LEG.stream(self.seed, id.into(), last.legs.into())),
        };
        let leg @ Leg { from_m, to_m, duration_s, .. } = leg(&mut walker);
        let inside = |point: [f64; 2]| (0..2).all(|axis| (0.0..=self.size_m[axis]).contains(&point[axis]));
        let fault = if !inside(from_m) || !inside(to_m) {
            "lies outside the world"
        } else if duration_s.is_nan() || duration_s < 0.0 {
            "has a duration that is negative or not a number"
        } else if duration_s >= NEVER_S && distance_m(from_m, to_m) > 0.0 {
            "moves, but never ends"
        } else {
            let course = Course {
                legs: last.legs.wrapping_add(1),
                memory: walker.memory,
                trip: Trip::default(),
                ..*last
            };
            return Ok(match &self.terrain {
                Some(terrain) => set_off(terrain, course, leg),
                None => course.then(from_m, to_m, duration_s),
            });
        };
        let [width_m, height_m] = self.size_m;
        Err(BadLeg(format!(
            "the leg from {from_m:?} to {to_m:?} in {duration_s} s of player {id} at {} s {fault} (world: {width_m} by {height_m} m)",
            last.end_s
        )))
    }
}
