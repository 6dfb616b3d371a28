//! Rows that disagree.

use serde::{Deserialize, Serialize};

/// What to do with different values for one time. Rows that agree always count as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Duplicates {
    /// Stop with an error.
    #[default]
    Refuse,
    /// Keep the one that comes first in the file.
    First,
    /// Keep the one that comes last in the file.
    Last,
    /// Take their mean.
    Mean,
}

impl Duplicates {
    pub(in crate::formats) const ADVICE: &str = "set `duplicates` to First, Last or Mean";

    /// One value from those of one time, given in the file's order.
    pub(in crate::formats) fn settle(self, mut values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
        let count = values.len() as f64;
        match self {
            Self::Refuse => None,
            Self::First => values.next(),
            Self::Last => values.last(),
            Self::Mean => Some(values.sum::<f64>() / count),
        }
    }
}
