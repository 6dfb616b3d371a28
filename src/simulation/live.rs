//! Changing a run between its ticks. Failures and crowds are written into its scenario, which then repeats the run.

use super::outlook::drift_test;
use super::{Simulation, SimulationError};
use crate::architecture::{Failure, FailureAt, Outages};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, require};
use crate::world::Event;
use crate::{Invalid, Scenario};

const FAILURES: &str = "hosting.failures";

impl Simulation {
    /// Its scenario, with the failures and events that have been added since it began.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// Fails a host in the next tick, until [`restore_host`](Self::restore_host). Doing so again changes nothing.
    pub fn fail_host(&mut self, host: RegionId) -> Result<(), Invalid> {
        let (fail_s, mut scenario) = (self.next_s(FAILURES)?, self.scenario.clone());
        if self.lasting_failure(host, fail_s).is_some() {
            return Ok(());
        }
        scenario.hosting.failures.push(Failure::At(FailureAt { host, fail_s, recover_s: None }));
        scenario.validate()?;
        Outages::check_host(FAILURES, host, self.deployment.placement().hosts.len() as u64)?;
        self.outages()?.add(host, fail_s, true);
        self.outlook.expect(self.ticks_done, fail_s, host);
        self.adopt(scenario);
        Ok(())
    }

    /// Ends, in the next tick, a failure that has no set end.
    pub fn restore_host(&mut self, host: RegionId) -> Result<(), Invalid> {
        let (now_s, mut scenario) = (self.next_s(FAILURES)?, self.scenario.clone());
        let (at, failure) = self.lasting_failure(host, now_s).ok_or_else(|| {
            let reason = format!("has no lasting failure of host {host}, so there is nothing to restore");
            Invalid::new(FAILURES, reason)
        })?;
        if failure.fail_s == now_s {
            self.outages()?.withdraw_failure(host, now_s);
            scenario.hosting.failures.remove(at);
        } else {
            self.outages()?.add(host, now_s, false);
            scenario.hosting.failures[at] = Failure::At(FailureAt { recover_s: Some(now_s), ..failure });
        }
        self.adopt(scenario);
        Ok(())
    }

    /// Adds a gathering, a dispersal or a login wave. If its time has passed, it happens in the next tick.
    pub fn add_event(&mut self, mut event: Event) -> Result<(), Invalid> {
        // The world of tick 0 was made with the run.
        let soonest_s = self.next_s("events")?.max(1.0 / self.scenario.time.tick_hz);
        let at_s = match &mut event {
            Event::Gather(gather) => &mut gather.at_s,
            Event::Disperse(disperse) => &mut disperse.at_s,
            Event::LoginWave(wave) => &mut wave.at_s,
            Event::Disconnect(_) => {
                return Err(Invalid::new("events", "must hold a Disconnect before the run begins"));
            }
        };
        *at_s = at_s.max(soonest_s);
        let mut scenario = self.scenario.clone();
        scenario.events.push(event.clone());
        scenario.validate()?;
        self.world
            .terrain()
            .into_iter()
            .try_for_each(|terrain| scenario.world_spec().check_places(terrain))?;
        self.world.add_event(event);
        self.adopt(scenario);
        Ok(())
    }

    /// The balancer's view, amended by the moves ordered since. `None` until a load report has reached it.
    pub fn load_view(&self) -> Option<&LoadView> {
        self.deployment.load_view()
    }

    /// Orders moves on [`load_view`](Self::load_view), as if the balancer had in the last tick, and at the same cost.
    /// A plan that is refused changes nothing, and the run can go on.
    pub fn order(&mut self, plan: Plan) -> Result<(), SimulationError> {
        require(self.load_view().is_some(), "balancer", || "has had no load report to plan from".into())?;
        Ok(self.deployment.order(&self.world, plan)?)
    }

    /// The time of the next tick.
    fn next_s(&self, field: &str) -> Result<f64, Invalid> {
        let has_ticks_left: Checked =
            require(self.ticks_done < self.ticks, field, || "cannot change, since the run has ended".into());
        has_ticks_left.map(|()| self.ticks_done as f64 / self.scenario.time.tick_hz)
    }

    /// A host's failure that has begun by this time and has no end, with its place in the list.
    fn lasting_failure(&self, host: RegionId, time_s: f64) -> Option<(usize, FailureAt)> {
        self.scenario.hosting.failures.iter().enumerate().find_map(|(at, failure)| match failure {
            Failure::At(it) if it.host == host && it.fail_s <= time_s && it.recover_s.is_none() => {
                Some((at, it.clone()))
            }
            _ => None,
        })
    }

    fn outages(&mut self) -> Result<&mut Outages, Invalid> {
        let outages = self.deployment.outages(&self.world);
        outages.ok_or_else(|| Invalid::new(FAILURES, "cannot strike this architecture"))
    }

    /// Figures settle only after the last change, so the test for drift begins again.
    fn adopt(&mut self, scenario: Scenario) {
        self.drift = drift_test(&scenario, &self.outlook);
        self.scenario = scenario;
    }
}
