//! What can go wrong with a world.

use crate::formats::FileError;
use crate::validate::Invalid;

/// Why a world could not be made, or could not go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// A setting is not allowed.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A trace or a population curve cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A mobility model gave a leg that cannot be walked.
    #[error("the mobility model failed: {0}")]
    Model(String),
}

impl From<BadLeg> for WorldError {
    fn from(BadLeg(reason): BadLeg) -> Self {
        Self::Model(reason)
    }
}

/// Why a model's leg was refused.
#[derive(Debug)]
pub(super) struct BadLeg(pub String);
