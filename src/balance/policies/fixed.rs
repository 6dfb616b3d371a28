//! Fixed blocks.

use serde::{Deserialize, Serialize};

use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure};
use crate::hosting::{LoadView, Plan};
use crate::validate::Valid;

/// Keeps the architecture's first partition: contiguous blocks of area in proportion to capacity.
/// It needs no load reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Static {
    /// Whether super-peers' regions still split when full and merge when light. With `false` no border ever moves,
    /// and the first partition is sized for `players.count`. It has no effect on a pool of servers.
    pub reshape: bool,
}

impl Default for Static {
    fn default() -> Self {
        Self { reshape: true }
    }
}

impl Settings for Static {
    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

impl Balancer for Valid<Static> {
    fn plan(&mut self, _view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Plan::default())
    }

    fn needs_reports(&self) -> bool {
        false
    }

    fn lets_regions_reshape(&self) -> bool {
        self.reshape
    }
}
