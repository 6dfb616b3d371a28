//! Parties that follow a leader.
//!
//! A leader's route depends on nothing but the party's number, so each member works it out alone,
//! and the party goes on when its leader logs out.

use serde::{Deserialize, Serialize};

use super::model::mirrored;
use super::trips::Trips;
use super::{Leg, MobilityModel, Walker};
use crate::plane::distance_m;
use crate::random::Purpose;
use crate::validate::{Checked, within};
use crate::world::Draws;
use crate::world::limits::SIDE_M;

const ROUTE: Purpose = Purpose::named("party route");
const STOP: Purpose = Purpose::named("party stop");
const PLACE: Purpose = Purpose::named("party place");
/// A route is a round of this many legs, which bounds the work of finding it at a late login.
/// Leg 0 is the one under way at time 0; after it, pauses and trips take turns.
const ROUND: u32 = 257;

/// Each party's leader moves by random waypoints, and the others keep their places around it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Parties {
    /// Players in a party, the leader included. Consecutive logins form one.
    pub size: u32,
    /// Standard deviation of a member's offset from the leader, on each axis.
    pub spread_m: f64,
    /// Each trip's speed is uniform between these. The lowest must be above 0.
    pub speed_mps: (f64, f64),
    /// Each pause is uniform between these.
    pub pause_s: (f64, f64),
}

impl Default for Parties {
    fn default() -> Self {
        Self { size: 5, spread_m: 8.0, speed_mps: (3.0, 7.0), pause_s: (0.0, 30.0) }
    }
}

impl Parties {
    pub(super) fn trips(&self) -> Trips {
        Trips { speed_mps: self.speed_mps, pause_s: self.pause_s }
    }

    pub(super) fn validate(&self) -> Checked {
        within("size", self.size, 1, 100_000_000)?;
        within("spread_m", self.spread_m, 0.0, SIDE_M)?;
        self.trips().validate()
    }

    pub(super) fn model(&self, seed: u64) -> impl MobilityModel + use<> {
        Model { settings: self.clone(), seed }
    }
}

struct Model {
    settings: Parties,
    seed: u64,
}

impl Model {
    /// Stands in for the member's leader, with draws that the whole party shares.
    fn leader(&self, member: &Walker, purpose: Purpose, number: u32) -> Walker {
        let party = member.id / self.settings.size;
        Walker { draws: Draws(purpose.stream(self.seed, party.into(), number.into())), ..member.clone() }
    }

    fn opening(&self, member: &Walker) -> Leg {
        let longest_m = distance_m([0.0; 2], member.size_m);
        member.measured(self.settings.trips().leg_under_way(
            &mut self.leader(member, ROUTE, 0),
            longest_m,
            Walker::anywhere_m,
        ))
    }

    fn stop_m(&self, member: &Walker, stop: u32) -> [f64; 2] {
        match stop {
            0 => self.opening(member).to_m,
            _ if stop == ROUND / 2 => self.opening(member).from_m,
            _ if member.terrain.is_none() => self.leader(member, STOP, stop).anywhere_m(),
            // The opening's first draw decides the party's part of the map.
            _ => self
                .leader(member, STOP, stop)
                .within_reach_m(self.leader(member, ROUTE, 0).anywhere_m(), Walker::anywhere_m),
        }
    }

    fn leaders_leg(&self, member: &Walker, number: u32) -> Leg {
        let Some(stop) = number.checked_sub(1).map(|after| after / 2) else { return self.opening(member) };
        let mut leader = self.leader(member, ROUTE, number);
        leader.at_m = self.stop_m(member, stop);
        if number.is_multiple_of(2) {
            return member.measured(self.settings.trips().trip(&mut leader, self.stop_m(member, stop + 1)));
        }
        let has_paused = number == 1 && self.opening(member).from_m == leader.at_m;
        Leg::rest(leader.at_m, if has_paused { 0.0 } else { leader.draws.between(self.settings.pause_s) })
    }

    /// The leader's leg, moved to the member's place in the formation, which remembers it as its own.
    fn follow(&self, member: &mut Walker, number: u32) -> Leg {
        let leg = self.leaders_leg(member, number);
        member.memory[0] = number as f32;
        if member.id.is_multiple_of(self.settings.size) {
            return leg;
        }
        let normals = Draws(PLACE.stream(self.seed, member.id.into(), 0)).normals();
        let beside = |point_m: [f64; 2]| {
            let offset_m = normals.map(|normal| self.settings.spread_m * normal);
            let Some(terrain) = &member.terrain else {
                return [0, 1].map(|axis| mirrored(point_m[axis] + offset_m[axis], member.size_m[axis]));
            };
            // It keeps to the leader's side of a wall, and bounces back from that.
            let clear = terrain.first_wall(point_m, offset_m, 1.0).0;
            let share = if clear > 0.0 { mirrored(1.0, clear) } else { 0.0 };
            [0, 1].map(|axis| point_m[axis] + share * offset_m[axis])
        };
        Leg::timed(beside(leg.from_m), beside(leg.to_m), leg.duration_s)
    }

    /// The leg that the leader is on at the member's time, and how long it has been on it.
    fn find(&self, member: &Walker) -> (u32, f64) {
        let head_start_s = self.opening(member).duration_s * self.leader(member, STOP, 0).draws.unit();
        let mut into_s = member.time_s + head_start_s;
        loop {
            let mut begun_s = 0.0;
            for number in 0..ROUND {
                let duration_s = self.leaders_leg(member, number).duration_s;
                if into_s < begun_s + duration_s {
                    return (number, into_s - begun_s);
                }
                begun_s += duration_s;
            }
            into_s %= begun_s;
        }
    }
}

impl MobilityModel for Model {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        let (number, into_s) = self.find(walker);
        let leg = self.follow(walker, number);
        walker.part(leg, (into_s / leg.duration_s).min(1.0), 1.0)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        self.follow(walker, (walker.memory[0] as u32 + 1) % ROUND)
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        self.leader(walker, STOP, ROUND).draws.between(self.settings.speed_mps)
    }

    /// Meets the route at the first of its stops that can be reached in time.
    fn leg_back(&self, walker: &mut Walker, speed_mps: f64) -> Leg {
        let mut leg = self.first_leg(walker);
        let mut duration_s = leg.duration_s;
        for _ in 0..ROUND {
            if walker.way_m(walker.at_m, leg.to_m) <= speed_mps * duration_s {
                break;
            }
            leg = self.next_leg(walker);
            duration_s += leg.duration_s;
        }
        Leg::timed(walker.at_m, leg.to_m, duration_s)
    }

    fn party_of(&self, id: u32) -> Option<u32> {
        Some(id / self.settings.size)
    }
}
