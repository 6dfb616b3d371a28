//! Drawing a packet's wait in a queue.

use rand::RngExt;

use super::{Backlog, Moment, Queue, Ticked};
use crate::network::fast::distribution::{Class, WaitDistribution};
use crate::network::fast::flow::Flow;
use crate::random::{Stream, normal};
use crate::stats::ratio;

/// Below this load a wait is drawn as the remains of the jobs ahead, which needs no equation solved.
const LIGHT_LOAD: f64 = 0.1;

impl Queue {
    /// Draws the wait, before its own turn, of a packet that is not dropped. `place` is where in its train
    /// it is, from 0 to 1; a packet outside the main stream has none.
    #[inline]
    pub(in crate::network::fast) fn wait_s(
        &self,
        backlog: &Backlog,
        place: Option<f64>,
        tick_s: f64,
        random: &mut Stream,
    ) -> f64 {
        if backlog.is_congested() {
            return f64::from(backlog.start_s + (backlog.end_s - backlog.start_s) * random.random::<f32>());
        }
        let fluid_s = match backlog.start_s + backlog.end_s {
            0.0 => 0.0,
            _ => f64::from(backlog.start_s) + (self.load - 1.0) * tick_s * random.random::<f64>(),
        };
        let fluid_s = fluid_s.clamp(0.0, self.top_s());
        if let Some(ticked) = self.trains.ticked {
            return self.ticked_wait_s(backlog, ticked, fluid_s, place, random);
        }
        let step_s = if self.trains.packets > 1.0 { self.packet_s * self.piling() } else { 0.0 };
        let fitting = self.trains.packets.min(ratio(self.buffer_s, step_s) + 1.0);
        let behind_s = |place: f64| (place * fitting).floor() * step_s;
        if self.load < LIGHT_LOAD {
            let ahead_s = remains_s((self.rivals_hz(), self.train_s), self.others(), random);
            let ahead_s = if ahead_s > 0.0 { ahead_s * self.scale(backlog) } else { 0.0 };
            return (fluid_s + ahead_s + place.map_or(0.0, behind_s)).min(self.buffer_s);
        }
        let now = Moment { distribution: self.distribution(), fluid_s, scale: self.scale(backlog) };
        let mut place = place;
        for _ in 0..32 {
            let wait_s = now.quantile(random.random()) + place.map_or(0.0, behind_s);
            if wait_s <= self.buffer_s {
                return wait_s;
            }
            place = place.map(|_| random.random());
        }
        self.buffer_s
    }

    fn ticked_wait_s(
        &self,
        backlog: &Backlog,
        ticked: Ticked,
        fluid_s: f64,
        place: Option<f64>,
        random: &mut Stream,
    ) -> f64 {
        let left_s = match self.load < LIGHT_LOAD {
            true => fluid_s,
            false => Moment { distribution: self.distribution(), fluid_s, scale: self.scale(backlog) }
                .quantile(random.random()),
        };
        let others = self.others();
        let among_s = match others.per_s {
            ..LIGHT_LOAD => remains_s((0.0, 0.0), others, random),
            ..1.0 => {
                let classes = [(0.0, 0.0), self.singles.class(), self.background.class()];
                WaitDistribution::of_arrivals(classes, 0.0, self.buffer_s).quantile(random.random())
            }
            _ => 0.0,
        };
        let found_s = (left_s + among_s).min(self.buffer_s);
        let (mean_s, spread_s) = self.burst_s(ticked);
        let burst_s = (mean_s + spread_s * normal(random)).max(0.0);
        let room_s = self.buffer_s - found_s;
        match place {
            Some(place) => {
                // Behind a backlog, the packet being sent is half gone and half a packet's room goes unused.
                let last_s = room_s - found_s.min(self.packet_s).min(room_s);
                found_s + place * ((burst_s - self.packet_s).max(0.0) * self.piling()).min(last_s)
            }
            None => {
                let drained_s = random.random::<f64>() * (1.0 - others.per_s).max(0.0) / self.trains.hz;
                found_s + ((self.train_s * self.piling()).min(room_s) - drained_s).max(0.0)
            }
        }
    }
}

/// Pollaczek and Khinchine's wait: the remains of a geometric number of jobs.
#[inline]
fn remains_s((trains_hz, train_s): Class, others: Flow, random: &mut Stream) -> f64 {
    let (own, mut wait_s) = (trains_hz * train_s, 0.0);
    loop {
        let drawn = random.random::<f64>();
        wait_s += match drawn {
            _ if drawn >= own + others.per_s => return wait_s,
            _ if drawn < own => train_s * drawn / own,
            _ => others.size() * (drawn - own) / others.per_s,
        };
    }
}
