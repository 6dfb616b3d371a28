//! The scenario's `balancer` setting.

use serde::{Deserialize, Serialize};

use super::{Balancer, Range, policies};
use crate::validate::{Checked, Invalid};

/// What the settings of every built-in policy can do.
pub(super) trait Settings {
    fn validate(&self) -> Checked {
        Ok(())
    }

    fn ranges(&self) -> Vec<Range> {
        Vec::new()
    }

    fn build(&self, seed: u64) -> Box<dyn Balancer>;
}

macro_rules! policies {
    ($($name:ident: $about:literal,)*) => {
        /// A built-in load-balancing policy and its settings.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Policy {
            $(#[doc = $about] $name(policies::$name),)*
        }

        impl Policy {
            /// Every policy's name, and what it does in one line.
            #[doc(hidden)]
            pub const KINDS: &[(&str, &str)] = &[$((stringify!($name), $about)),*];

            /// Every policy, with its default settings.
            pub fn all() -> Vec<Self> {
                vec![$(Self::$name(Default::default())),*]
            }

            /// Its name in scenarios.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            fn settings(&self) -> &dyn Settings {
                match self {
                    $(Self::$name(settings) => settings,)*
                }
            }
        }
    };
}

policies! {
    Static: "Keeps the first partition: contiguous blocks of area in proportion to capacity",
    RoundRobin: "Deals players to hosts in turn as they log in",
    WeightedRoundRobin: "Deals players to hosts in turn, in proportion to capacity",
    ConsistentHashing: "Hashes each login onto a ring of hosts, with bounded loads",
    TwoChoices: "Puts each login on the lighter of two random hosts",
    Login: "The thesis's balancer: places each login, and opens a region when all are full",
    Central: "Moves border patches from overloaded regions to light ones, with hysteresis",
    Threshold: "Transfers between pairs of regions; set who initiates and who decides",
    KdTree: "Cuts again the smallest subtree of a k-d tree that can carry its load (Bezerra)",
    Progrega: "Regrows an overloaded region and its neighbours along interactions (Bezerra and Geyer)",
    BorderShedding: "Gives the patches farthest from the interior to neighbours (Denault)",
    Locality: "Sheds to neighbours first, and gathers outlying pieces again (Chen)",
    Microcells: "Greedy placement and local search that count border cost (De Vleeschauwer)",
    Bisection: "Recursive coordinate bisection of the whole world, relabelled by overlap (Zoltan)",
    Hilbert: "Cuts along a Hilbert curve, relabelled by overlap (Zoltan)",
    Metis: "Multilevel graph partitioning by METIS, relabelled by overlap (Karypis and Kumar)",
    GreedyRefine: "Heaviest first: a patch stays home if it fits, else goes to the lightest host (Charm++)",
    Adaptive: "Forecasts load, and makes only the moves that are worth their price",
}

impl Policy {
    /// A balancer that follows this policy from the start of a run. `seed` is the scenario's.
    pub fn build(&self, seed: u64) -> Result<Box<dyn Balancer>, Invalid> {
        self.validate().map(|()| self.start(seed))
    }

    /// The settings that `hexpeer tune` searches.
    #[doc(hidden)]
    pub fn ranges(&self) -> Vec<Range> {
        self.settings().ranges()
    }

    /// The same, once its settings have been checked.
    pub(crate) fn start(&self, seed: u64) -> Box<dyn Balancer> {
        self.settings().build(seed)
    }

    pub(crate) fn validate(&self) -> Checked {
        self.settings().validate()
    }

    pub(crate) fn default_for_servers() -> Self {
        Self::Adaptive(Default::default())
    }

    pub(crate) fn default_for_peers() -> Self {
        // A super-peer's region splits when it is full, so it needs more room than the settings tuned on servers leave.
        Self::Central(policies::Central { overloaded: 0.9, target: 0.75, ..Default::default() })
    }
}
