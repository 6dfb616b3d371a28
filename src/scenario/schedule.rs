//! What a scenario changes on purpose, and when.

use super::Scenario;
use crate::architecture::Failure;
use crate::world::{Event, Mobility, Population};

impl Scenario {
    /// Each setting that takes effect at a set time, with that time. A failure script's rows are in its file.
    pub(crate) fn schedule(&self) -> Vec<(String, f64)> {
        let own = self.architecture.blueprint().schedule().into_iter();
        let mut times: Vec<_> = own.map(|(field, at_s)| (format!("architecture.{field}"), at_s)).collect();
        for (at, event) in self.events.iter().enumerate() {
            times.push((format!("events.{at}"), event.at_s()));
            if let Event::Disconnect(drop) = event {
                let back = drop.back_after_s.map(|(first_s, _)| drop.at_s + first_s);
                times.extend(back.map(|at_s| (format!("events.{at}.back_after_s"), at_s)));
            }
        }
        for (at, failure) in self.hosting.failures.iter().enumerate() {
            if let Failure::At(outage) = failure {
                times.push((format!("hosting.failures.{at}"), outage.fail_s));
                times.extend(outage.recover_s.map(|at_s| (format!("hosting.failures.{at}.recover_s"), at_s)));
            }
        }
        for (at, background) in self.network.background.iter().enumerate() {
            let steps = background.schedule.iter().enumerate();
            times.extend(steps.map(|(step, it)| (format!("network.background.{at}.schedule.{step}"), it.0)));
        }
        if let Population::Ramp(ramp) = &self.players.population {
            times.push(("players.population.at_s".into(), ramp.at_s));
        }
        times
    }

    /// The part of the schedule that the run does not reach.
    pub(crate) fn after_the_end(&self) -> Vec<(String, f64)> {
        self.schedule().into_iter().filter(|(_, at_s)| !self.reaches(*at_s)).collect()
    }

    /// Whether some tick shows this time or a later one.
    pub(crate) fn reaches(&self, time_s: f64) -> bool {
        self.tick_at(time_s) < self.time.ticks()
    }

    /// The first tick that shows this time or a later one.
    pub(crate) fn tick_at(&self, time_s: f64) -> u64 {
        crate::world::TimeSettings { warmup_s: time_s, ..self.time }.warmup_ticks()
    }

    /// Whether the number of players, or where they are, follows a course of its own.
    pub(crate) fn has_changing_workload(&self) -> bool {
        let is_level = match &self.players.population {
            Population::Constant => true,
            Population::Poisson(arrivals) => !arrivals.start_empty && arrivals.rate_per_s.is_none(),
            _ => false,
        };
        !is_level
            || self.network.areas.iter().any(|area| area.daily.is_some())
            || matches!(self.mobility, Mobility::Trace(_))
    }
}
