//! `hexpeer list`

use clap::ValueEnum;
use hexpeer::architecture::Architecture;
use hexpeer::balance::Policy;
use hexpeer::interest::Interest;
use hexpeer::internal::presets;
use hexpeer::metrics::Metric;
use hexpeer::world::Mobility;

use super::{Outcome, output, status};

#[derive(clap::Args)]
pub struct Args {
    /// What to list
    what: Option<Topic>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Topic {
    /// Scenarios whose names can stand for a file
    Presets,
    /// Sweeps whose names can stand for a file
    Experiments,
    /// The values of `architecture`
    Architectures,
    /// The values of `balancer`
    Policies,
    /// The values of `mobility`
    Mobility,
    /// The values of `interest`
    Interest,
    /// What a run measures
    Metrics,
}

pub fn run(Args { what }: Args) -> Outcome {
    let Some(what) = what else {
        let topics = Topic::value_variants().iter().filter_map(Topic::to_possible_value);
        let row = |it: clap::builder::PossibleValue| {
            vec![
                format!("hexpeer list {}", it.get_name()),
                it.get_help().map(ToString::to_string).unwrap_or_default(),
            ]
        };
        output::table(&topics.map(row).collect::<Vec<_>>());
        return status(true);
    };
    let entries: Vec<(&str, &str)> = match what {
        Topic::Presets | Topic::Experiments => presets()
            .filter(|preset| preset.is_experiment() == (what == Topic::Experiments))
            .map(|preset| (preset.name, preset.description()))
            .collect(),
        Topic::Architectures => Architecture::KINDS.into(),
        Topic::Policies => Policy::KINDS.into(),
        Topic::Mobility => Mobility::KINDS.into(),
        Topic::Interest => Interest::KINDS.into(),
        Topic::Metrics => Metric::all().map(|metric| (metric.name(), metric.meaning())).collect(),
    };
    output::table(
        &entries.into_iter().map(|(name, about)| vec![name.into(), about.into()]).collect::<Vec<_>>(),
    );
    status(true)
}
