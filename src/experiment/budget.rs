//! Holds one run to a budget of memory.

use crate::scenario::{Draft, Scenario, ScenarioError};
use crate::world::Mobility;

impl Draft {
    /// As [`Self::validated`], but first refuses a run that would need more memory than this. A trace is read once
    /// for both and for the first run of the result, and not at all if its size alone rules the run out.
    pub fn validated_within(&self, budget_bytes: u64) -> Result<Scenario, ScenarioError> {
        let mut draft = self.clone();
        if let Mobility::Trace(trace) = &mut draft.scenario_mut().mobility {
            trace.kept.open();
        }
        let scenario = draft.scenario();
        scenario.validate().map_err(|invalid| self.locate(&invalid))?;
        if scenario.needs(&mut self.traces(), budget_bytes).memory_bytes > budget_bytes {
            scenario.fits_in(budget_bytes).map_err(|invalid| self.locate(&invalid))?;
        }
        draft.validated()
    }
}
