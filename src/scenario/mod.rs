//! A scenario: everything that defines a run, and its text form. docs/scenarios.md describes the text.

pub(crate) mod difference;
mod draft;
mod error;
mod files;
mod numbers;
mod overrides;
mod paths;
pub(crate) mod presets;
mod schedule;
mod settings;
pub(crate) mod source;
pub(crate) mod syntax;
pub(crate) mod typed;
mod validation;

pub(crate) use difference::Difference;
pub use draft::Draft;
pub use error::ScenarioError;
pub use overrides::Override;
pub(crate) use presets::presets;
pub use settings::Scenario;
pub(crate) use syntax::{parse_number, split_values};

#[cfg(test)]
mod tests;
