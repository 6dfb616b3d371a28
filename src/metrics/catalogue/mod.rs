//! Every metric, in one file for each stage that records some. A new metric is one line.

use super::metric::{Kind, Metric, Spec, Worse};

/// Declares a stage's metrics as constants, numbered on from those of the stage before.
macro_rules! metrics {
    (after $first:expr; $($constant:ident $name:literal $kind:expr, $worse:ident, $meaning:literal;)*) => {
        use crate::metrics::metric::{Kind::*, Metric, Spec, Worse};

        // A percentile is read off another metric's histogram, so no stage names it.
        #[allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($constant),* }

        $(#[allow(dead_code)] pub(crate) const $constant: Metric = Metric($first + Place::$constant as usize);)*
        pub(super) const SPECS: &[Spec] = &[$(Spec { name: $name, kind: $kind, worse: Worse::$worse, meaning: $meaning }),*];
        pub(super) const END: usize = $first + SPECS.len();
    };
}

pub(crate) mod balance;
pub(crate) mod hosting;
pub(crate) mod interest;
pub(crate) mod network;
pub(crate) mod peers;
pub(crate) mod server_loop;
pub(crate) mod servers;
pub(crate) mod world;

const STAGES: &[&[Spec]] = &[
    world::SPECS,
    interest::SPECS,
    network::SPECS,
    hosting::SPECS,
    balance::SPECS,
    servers::SPECS,
    peers::SPECS,
    server_loop::SPECS,
];
pub(super) const COUNT: usize = server_loop::END;

static SPECS: [&Spec; COUNT] = {
    let mut specs = [&world::SPECS[0]; COUNT];
    let (mut stage, mut first, mut at) = (0, 0, 0);
    while at < COUNT {
        while at - first == STAGES[stage].len() {
            (stage, first) = (stage + 1, at);
        }
        specs[at] = &STAGES[stage][at - first];
        at += 1;
    }
    specs
};

impl Metric {
    /// Every metric, in the order of the result files' columns.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..COUNT).map(Self)
    }

    /// The metric with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|metric| metric.name() == name)
    }

    /// Its name in the result files.
    pub fn name(self) -> &'static str {
        SPECS[self.0].name
    }

    /// What it measures, in a line.
    pub fn meaning(self) -> &'static str {
        SPECS[self.0].meaning
    }

    /// Which change is a regression.
    pub fn worse(self) -> Worse {
        SPECS[self.0].worse
    }

    /// Whether it adds up over a run, and so grows with the run's length.
    pub(crate) fn is_total(self) -> bool {
        matches!(self.kind(), Kind::Count | Kind::Total)
    }

    /// Whether a run's value is always a whole number.
    pub fn is_whole(self) -> bool {
        matches!(self.kind(), Kind::Count | Kind::Last)
    }

    pub(crate) fn is_count(self) -> bool {
        matches!(self.kind(), Kind::Count)
    }

    /// Whether a single tick decides it.
    pub(crate) fn is_extreme(self) -> bool {
        matches!(self.kind(), Kind::Peak | Kind::Last)
    }

    pub(super) fn kind(self) -> Kind {
        SPECS[self.0].kind
    }
}
