//! Range checks for settings. A failure names the field, its value and what is allowed.

use std::fmt::Display;

/// A setting whose value is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {reason}")]
#[non_exhaustive]
pub struct Invalid {
    /// The setting's dotted path, such as `players.count`.
    pub field: String,
    /// What is wrong, and what is allowed.
    pub reason: String,
}

pub(crate) type Checked = Result<(), Invalid>;

impl Invalid {
    pub(crate) fn new(field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { field: field.into(), reason: reason.into() }
    }
}

/// Puts the enclosing field's name in front of a failure's path.
pub(crate) fn under<T>(parent: impl Display, checked: Result<T, Invalid>) -> Result<T, Invalid> {
    checked.map_err(|Invalid { field, reason }| {
        let field = if field.is_empty() { parent.to_string() } else { format!("{parent}.{field}") };
        Invalid { field, reason }
    })
}

pub(crate) fn require(holds: bool, field: &str, reason: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Invalid::new(field, reason())) }
}

/// Both ends are allowed. NaN never is.
pub(crate) fn within<T: PartialOrd + Display>(field: &str, value: T, least: T, most: T) -> Checked {
    require(value >= least && value <= most, field, || format!("is {value}; allowed: {least} to {most}"))
}

pub(crate) fn positive(field: &str, value: f64, most: f64) -> Checked {
    require(value > 0.0 && value <= most, field, || format!("is {value}; allowed: above 0, up to {most}"))
}

pub(crate) fn share(field: &str, value: f64) -> Checked {
    within(field, value, 0.0, 1.0)
}

/// A `(lowest, highest)` pair.
pub(crate) fn range(field: &str, (low, high): (f64, f64), least: f64, most: f64) -> Checked {
    within(field, low, least, most)?;
    within(field, high, least, most)?;
    require(low <= high, field, || format!("({low}, {high}) is written backwards; put the lowest first"))
}

/// Settings that have passed their checks, at work. The public types themselves do no work, so that none runs unchecked.
pub(crate) struct Valid<T>(pub T);

impl<T> std::ops::Deref for Valid<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
