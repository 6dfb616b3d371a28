//! Balancing policies run on identical worlds, and ranked.
//!
//! A [`Comparison`] is an experiment with one more axis, `policy`. Its [`Leaderboard`] is read from the results.

use std::path::Path;

pub use super::leaderboard::{Leaderboard, Standing, Workload};

use super::error::{Done, refuse};
use super::manifest::{Kind, POLICY};
use super::{Axis, CustomPolicy, Experiment, Runner, Step, Sweep};
use crate::balance::{Balancer, Policy, PolicyFailure};
use crate::scenario::{Override, Scenario};

/// Some policies, and the workloads that they are to run on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The workloads and their seeds.
    pub experiment: Experiment,
    /// The policy that the others are measured against. By default `Static` if it takes part, or else the first.
    pub baseline: Option<String>,
    entrants: Vec<Step>,
    /// The steps of the experiment's own `policy` or `balancer` axis.
    listed: Vec<Step>,
}

impl Comparison {
    /// A comparison with no policy in it yet.
    pub fn new(mut experiment: Experiment) -> Self {
        let is_policies = |axis: &mut Axis| axis.columns() == [POLICY] || axis.columns() == ["balancer"];
        let listed = experiment.axes.extract_if(.., is_policies).flat_map(|axis| axis.steps).collect();
        Self { experiment, baseline: None, entrants: Vec::new(), listed }
    }

    /// Enters a policy: one that the experiment lists under this label, or a built-in one written as in a
    /// scenario, such as `KdTree` or `Central(target: 0.7)`. `all` enters every built-in policy.
    pub fn enter(&mut self, policy: &str) -> &mut Self {
        if policy == "all" {
            return Policy::KINDS.iter().fold(self, |comparison, (name, _)| comparison.enter(name));
        }
        let change = Override::new("balancer", policy);
        let is_named = |step: &&Step| step.labels() == [policy] || step.labels() == [change.label()];
        if !self.entrants.iter().any(|step| is_named(&step)) {
            let listed = self.listed.iter().find(is_named).cloned();
            self.entrants.push(listed.unwrap_or_else(|| Step::new(change.label()).set(change)));
        }
        self
    }

    /// Enters the policies that the experiment lists or, if it lists none, every built-in one.
    pub fn enter_listed(&mut self) -> &mut Self {
        self.entrants.extend(self.listed.iter().cloned());
        if self.listed.is_empty() { self.enter("all") } else { self }
    }

    /// Enters a policy of your own. `build` is called once for each run.
    pub fn enter_custom(
        &mut self,
        label: &str,
        build: impl Fn(&Scenario) -> Result<Box<dyn Balancer>, PolicyFailure> + Send + Sync + 'static,
    ) -> &mut Self {
        self.enter_policy(CustomPolicy::new(label, build))
    }

    /// The same, for one that has been made already.
    pub fn enter_policy(&mut self, policy: CustomPolicy) -> &mut Self {
        self.entrants.push(Step::new(policy.label()).policy(policy));
        self
    }

    /// Validates every policy on every workload.
    pub fn plan(&self) -> Done<Sweep> {
        let labels: Vec<&str> = self.entrants.iter().map(|step| step.labels()[0].as_str()).collect();
        if let Some(at) = (0..labels.len()).find(|&at| labels[..at].contains(&labels[at])) {
            return refuse(format!("two policies are named `{}`", labels[at]));
        }
        super::leaderboard::baseline_among(&labels, self.baseline.as_deref())?;
        let mut experiment = self.experiment.clone();
        experiment.axes.push(Axis::new(POLICY, self.entrants.clone()));
        experiment.shares_start = true;
        experiment.kind = Kind::Comparison { baseline: self.baseline.clone() };
        Sweep::plan(experiment)
    }

    /// Does the runs that the folder lacks, on every core, and writes the leaderboard there.
    pub fn run(&self, folder: &Path) -> Done<Leaderboard> {
        Runner::default().run(&self.plan()?, folder)?;
        Leaderboard::load(folder)
    }
}
