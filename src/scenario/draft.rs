//! Loading a scenario, and tracing its faults back to where they were written.

use std::path::Path;
use std::sync::{Arc, MutexGuard};

use super::files::Files;
use super::source::Source;
use super::{Override, Scenario, ScenarioError, typed};
use crate::Invalid;
use crate::world::TraceSizes;

/// A scenario that is not validated yet, and remembers where each of its settings was written.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    scenario: Scenario,
    source: Arc<Source>,
    overrides: Vec<Override>,
    /// Whether `time.duration_s` is a mere default, which a trace may shorten.
    has_open_end: bool,
    files: Arc<Files>,
}

impl Draft {
    /// Reads a RON file or, if there is none of that name, a preset.
    pub fn load(name: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        Self::from_source(Source::open(name.as_ref())?)
    }

    /// Reads RON text. Its paths are relative to the current folder.
    pub fn from_ron(text: &str) -> Result<Self, ScenarioError> {
        Self::from_source(Source::parse(text, "scenario")?)
    }

    pub(crate) fn from_source(source: Source) -> Result<Self, ScenarioError> {
        if source.is_experiment() {
            return Err(
                source.blame("", "is an experiment, and a scenario is needed here; try `hexpeer sweep`")
            );
        }
        let mut scenario: Scenario = source.typed()?;
        scenario.anchor_paths(&source.folder);
        let has_open_end = !source.gives("time", "duration_s");
        Ok(Self { scenario, source: Arc::new(source), has_open_end, ..Self::default() })
    }

    /// The settings as they stand.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub(crate) fn scenario_mut(&mut self) -> &mut Scenario {
        &mut self.scenario
    }

    /// The name of its preset, or of its file without the extension.
    pub fn source_name(&self) -> &str {
        &self.source.name
    }

    /// Changes one setting. After an error the draft is as it was.
    pub fn apply(&mut self, change: &Override) -> Result<(), ScenarioError> {
        self.scenario = change.apply(&self.scenario)?;
        self.has_open_end = change.gives("time", "duration_s").map_or(self.has_open_end, |gives| !gives);
        self.overrides.push(change.clone());
        Ok(())
    }

    /// The scenario, if it is valid. With a trace and no `time.duration_s`, it does not outlast the trace.
    pub fn validated(&self) -> Result<Scenario, ScenarioError> {
        let mut scenario = self.scenario.clone();
        let checked = scenario.validate().and_then(|()| self.files.ensure_measured(&scenario));
        checked
            .and_then(|()| if self.has_open_end { self.files.end_with_trace(&mut scenario) } else { Ok(()) })
            .map_err(|invalid| self.locate(&invalid))?;
        Ok(scenario)
    }

    /// The traces that have been read for it.
    pub(crate) fn traces(&self) -> MutexGuard<'_, TraceSizes> {
        self.files.traces()
    }

    /// Adds to a fault the file and line, or the override, that gave the setting its value.
    pub fn locate(&self, invalid: &Invalid) -> ScenarioError {
        let Invalid { field, reason } = invalid;
        let inside = format!("{field}.");
        match self.overrides.iter().rfind(|change| change.covers(field) || change.key().starts_with(&inside))
        {
            Some(change) => change.blame(ScenarioError::new(field, reason)),
            None => self.source.blame(field, reason),
        }
    }
}

impl From<Scenario> for Draft {
    fn from(mut scenario: Scenario) -> Self {
        scenario.anchor_paths(Path::new(""));
        Self { scenario, ..Self::default() }
    }
}

impl Scenario {
    /// Reads and validates a RON file or, if there is none of that name, a preset.
    pub fn load(name: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        Draft::load(name)?.validated()
    }

    /// Reads and validates RON text. Its paths are relative to the current folder.
    pub fn from_ron(text: &str) -> Result<Self, ScenarioError> {
        Draft::from_ron(text)?.validated()
    }

    /// RON text with every default filled in. It fails only on a path that is not Unicode.
    pub fn to_ron(&self) -> Result<String, ScenarioError> {
        typed::to_text(self)
    }

    /// Changes one setting as `--set KEY=VALUE` does, without validating the result.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ScenarioError> {
        *self = Override::new(key, value).apply(self)?;
        Ok(())
    }
}
