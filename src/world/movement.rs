//! Keeps every player on a current leg, from a model or from a trace.

use std::sync::Arc;

use super::course::Course;
use super::error::BadLeg;
use super::replay::Replay;
use super::steering::Steering;
use crate::world::PlayerId;
use crate::world::columns::{Chunk, Columns};
use crate::world::limits::SAME_TIME_S;

pub(super) enum Movement {
    Steered(Steering),
    Replayed(Arc<Replay>),
}

impl Movement {
    pub fn uses_memory(&self) -> bool {
        matches!(self, Self::Steered(steering) if steering.model().uses_memory())
    }

    pub fn party_of(&self, id: PlayerId) -> Option<u32> {
        match self {
            Self::Steered(steering) => steering.model().party_of(id),
            Self::Replayed(_) => None,
        }
    }

    /// Legs that end by this time are over at `time_s`.
    pub fn due_s(&self, time_s: f64) -> f64 {
        match self {
            Self::Steered(_) => time_s,
            Self::Replayed(_) => time_s + SAME_TIME_S,
        }
    }

    pub fn first_course(&self, id: PlayerId, time_s: f64) -> Result<Course, BadLeg> {
        match self {
            Self::Steered(steering) => steering.first_course(id, time_s),
            Self::Replayed(replay) => Ok(replay.course(id, 0, time_s)),
        }
    }

    /// Puts a player whose leg is over on the one that holds at `time_s`.
    pub fn catch_up(&self, chunk: &mut Chunk, at: usize, time_s: f64) -> Result<(), BadLeg> {
        let course = self.caught_up(chunk.ids[at], chunk.course(at), time_s)?;
        chunk.set_course(at, &course);
        Ok(())
    }

    #[inline]
    pub fn caught_up(&self, id: PlayerId, course: Course, time_s: f64) -> Result<Course, BadLeg> {
        match self {
            Self::Steered(steering) => steering.caught_up(id, course, time_s),
            Self::Replayed(replay) => Ok(replay.course(id, course.legs, time_s)),
        }
    }

    /// Turns players round for the gatherings and dispersals up to `time_s`.
    pub fn pass_events(&mut self, columns: &mut Columns, time_s: f64) -> Result<(), BadLeg> {
        match self {
            Self::Steered(steering) => steering.pass_events(columns, time_s),
            Self::Replayed(_) => Ok(()),
        }
    }
}
