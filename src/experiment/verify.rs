//! Running a scenario under both networks.

use std::path::Path;

use super::error::{Done, refuse};
use super::manifest::Kind;
use super::{Axis, Experiment, Results, Runner, Step, Sweep, Verification};
use crate::scenario::Override;

const MODEL: &str = "network.model";

impl Verification {
    /// Each of an experiment's seeds under both networks. It must have no axis.
    pub fn plan(mut experiment: Experiment) -> Done<Sweep> {
        if !experiment.axes.is_empty() {
            return refuse("verify takes one scenario, and this experiment varies some settings");
        }
        let mut draft = experiment.scenario.clone();
        experiment.set.iter().try_for_each(|change| draft.apply(change))?;
        let [mut fast, packets] =
            ["Fast", "Packets"].map(|model| Step::new(model).set(Override::new(MODEL, model)));
        // The fast network has no such thing, and what that costs is part of its error.
        if draft.scenario().network.tcp().is_some_and(|tcp| tcp.nagle) {
            fast = fast.set(Override::new("network.transport.nagle", "false"));
        }
        (experiment.axes, experiment.kind) =
            (vec![Axis::new(MODEL, vec![fast, packets])], Kind::Verification);
        Sweep::plan(experiment)
    }

    /// Does the runs that the folder lacks, on every core, and writes verify.json there.
    pub fn run(experiment: Experiment, folder: &Path) -> Done<Self> {
        Runner::default().run(&Self::plan(experiment)?, folder)?;
        Self::of(&Results::load(folder)?)
    }
}
