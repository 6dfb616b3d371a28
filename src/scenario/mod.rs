//! A scenario: everything that defines a run, and its text form. docs/scenarios.md describes the text.

mod difference;
mod draft;
mod error;
mod files;
mod numbers;
mod overrides;
mod presets;
mod schedule;
mod settings;
pub(crate) mod source;
pub(crate) mod syntax;
pub(crate) mod typed;

pub use difference::Difference;
pub use draft::Draft;
pub use error::ScenarioError;
pub use overrides::Override;
pub use presets::{Preset, presets};
pub use settings::Scenario;

// For the command line, and no part of the stable interface.
#[doc(hidden)]
pub use {
    source::parse_settings,
    syntax::{parse_number, split_values},
};

#[cfg(test)]
mod tests;
