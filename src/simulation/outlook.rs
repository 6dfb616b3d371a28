//! Holds a run to what its scenario says will happen in it.

use std::collections::VecDeque;

use crate::Scenario;
use crate::architecture::Outages;
use crate::hosting::{Host, HostId, HostState};
use crate::metrics::Drift;
use crate::validate::Checked;

pub(super) struct Outlook {
    /// The outages at set times that are still to come, the soonest first: the tick, the time and the host.
    coming: VecDeque<(u64, f64, HostId)>,
    /// The last set time, within the run, at which a host fails or recovers.
    last_outage_s: Option<f64>,
}

impl Outlook {
    /// Notes whatever falls after the run's end.
    pub(super) fn new(scenario: &Scenario, outages: &Outages, notes: &mut Vec<String>) -> Self {
        let late = scenario.after_the_end();
        notes.extend(late.iter().map(|(field, at_s)| format!("{field} is at {at_s} s, after the last tick")));
        let changes = outages.at_set_times();
        let scripted = changes.iter().filter(|(at_s, ..)| !scenario.reaches(*at_s)).count()
            - late.iter().filter(|(field, _)| field.starts_with("hosting.failures")).count();
        if scripted > 0 {
            notes.push(format!(
                "hosting.failures: {scripted} of the scripted failures and recoveries are after the last tick"
            ));
        }
        Self {
            last_outage_s: changes.iter().map(|(at_s, ..)| *at_s).rfind(|at_s| scenario.reaches(*at_s)),
            coming: changes
                .into_iter()
                .filter(|(.., fails)| *fails)
                .map(|(at_s, host, _)| (scenario.tick_at(at_s), at_s, host))
                .collect(),
        }
    }

    /// Adds an outage in the next tick.
    pub(super) fn expect(&mut self, tick: u64, at_s: f64, host: HostId) {
        self.coming.push_front((tick, at_s, host));
    }

    /// Where hosts come and go, only the moment of an outage tells whether its host exists.
    pub(super) fn check(&mut self, tick: u64, hosts: &[Host], notes: &mut Vec<String>) -> Checked {
        while let Some((_, at_s, id)) = self.coming.front().copied().filter(|(due, ..)| *due <= tick) {
            self.coming.pop_front();
            Outages::check_host("hosting.failures", id, hosts.len() as u64)?;
            if hosts[id as usize].state == HostState::Off
                && !notes.iter().any(|note| note.ends_with("is not in use"))
            {
                notes.push(format!("hosting.failures: host {id} fails at {at_s} s, when it is not in use"));
            }
        }
        Ok(())
    }
}

/// A test for drift over what follows the warm-up and the last change made on purpose.
pub(super) fn drift_test(scenario: &Scenario, outlook: &Outlook) -> Drift {
    let times = scenario.schedule().into_iter().map(|(_, at_s)| at_s);
    let times = times.chain(outlook.last_outage_s);
    let last_s = times.filter(|at_s| scenario.reaches(*at_s)).reduce(f64::max);

    let first_tick = scenario.time.warmup_ticks().max(scenario.tick_at(last_s.unwrap_or(0.0)));
    let is_changing =
        scenario.has_changing_workload() || last_s.is_some_and(|at_s| at_s >= scenario.time.warmup_s);
    Drift::new(scenario.time.tick_hz, first_tick, is_changing)
}
