//! Doing again what a result folder holds, from the folder alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::error::{Done, ExperimentError, refuse};
use super::files::{SCENARIO, SUMMARY, read_json};
use super::manifest::Kind;
use super::writing::is_ours;
use super::{Axis, CapacitySearch, CustomPolicy, Experiment, Manifest, Provenance, Step, Sweep, store};
use crate::metrics::Summary;
use crate::scenario::{Draft, Override};

/// What a result folder holds, ready to be done again.
#[derive(Debug)]
#[non_exhaustive]
pub enum Rerun {
    /// A sweep, a comparison or a baseline.
    Sweep(Box<Sweep>),
    /// A capacity search.
    Capacity(Box<CapacitySearch>),
}

/// Where to look for an input that is no longer where it was.
fn places(folder: &Path, inputs: &[PathBuf]) -> Vec<PathBuf> {
    [inputs, &[folder.to_owned(), folder.join(".."), ".".into()]].concat()
}

fn about(folder: &Path) -> impl Fn(ExperimentError) -> ExperimentError {
    move |error| ExperimentError::Refused(format!("{} cannot be rerun: {error}", folder.display()))
}

impl Rerun {
    /// Input files are found by their contents, also in the folders `inputs`. `policies` stand, in order, for those of
    /// the user's own that it ran with.
    pub fn load(folder: &Path, inputs: &[PathBuf], policies: &[CustomPolicy]) -> Done<Self> {
        let manifest = Manifest::load(folder)?;
        Self::plan(folder, &manifest, inputs, policies).map_err(about(folder))
    }

    fn plan(folder: &Path, manifest: &Manifest, inputs: &[PathBuf], policies: &[CustomPolicy]) -> Done<Self> {
        let needed = manifest.provenance.iter().flat_map(|it| &it.inputs);
        let found = needed.map(|input| Ok((Path::new(&input.name), input.find(&places(folder, inputs))?)));
        let found: BTreeMap<_, _> = found.collect::<Done<_>>()?;
        let (mut steps, mut labels) = (Vec::new(), Vec::new());
        for (at, point) in manifest.points.iter().enumerate() {
            let Some(scenario) = manifest.scenario(folder, at)? else {
                return refuse(
                    "it was stored by an earlier release, without its scenario; run its experiment file",
                );
            };
            let mut scenario = scenario.with_paths(|name| found.get(name).map_or(name, |it| it).to_owned());
            scenario.seed = point.runs[0].seed;
            // Release 0.1.0 says only in a run's summary that it had a policy of the user's own.
            let is_own =
                store::summary(folder, &point.runs[0].key).is_some_and(|it| !it.plugged_in.is_empty());
            let label = point.policy.as_ref().or(point.labels.last().filter(|_| is_own));
            labels.extend(label.filter(|label| !labels.contains(label)));
            let policy = label.and_then(|label| {
                let given = policies.get(labels.iter().position(|known| *known == label)?)?;
                Some(CustomPolicy { identity: label.clone(), ..given.clone() })
            });
            let set = vec![Override::new("seed", &scenario.seed.to_string())];
            let step = Step {
                labels: point.labels.clone(),
                set,
                policy,
                seeds: Some(point.runs.len() as u64),
                scenario: None,
            };
            steps.push(step.scenario(scenario));
        }
        if labels.len() != policies.len() {
            let names = labels.iter().map(|label| label.as_str()).collect::<Vec<_>>().join(", then ");
            return refuse(match labels.is_empty() {
                true => "it ran no policy of your own, so leave out --policy-command".into(),
                false => format!("it needs one --policy-command for each policy of your own: {names}"),
            });
        }
        let first = steps[0].scenario.as_deref().cloned().unwrap_or_default();
        if let Kind::Capacity { search: Some(range) } = manifest.kind {
            let policy = steps[0].policy.clone();
            return Ok(Self::Capacity(Box::new(CapacitySearch::stored(first, manifest, range, policy)?)));
        }
        let Manifest { name, require, expect, tolerances, kind, .. } = manifest.clone();
        let kind = if matches!(kind, Kind::Capacity { .. }) { Kind::Sweep } else { kind };
        let axes = vec![Axis { columns: manifest.columns().map(String::from).collect(), steps }];
        let experiment =
            Experiment { name, require, expect, tolerances, kind, axes, ..Experiment::new(first) };
        Ok(Self::Sweep(Box::new(Sweep::plan(experiment)?.with_axes(manifest.axes.clone()))))
    }

    /// Loads a scenario and changes it. If it is a stored run's, given by its folder or its file, its inputs must be
    /// those that the run had, and what was plugged in must be again.
    pub fn scenario(name: &Path, changes: &[Override], inputs: &[PathBuf]) -> Done<Draft> {
        let file = if is_ours(&name.join(SUMMARY)) { &name.join(SCENARIO) } else { name };
        let mut draft = Draft::load(file)?;
        let folder = file.parent().filter(|_| file.ends_with(SCENARIO) && is_ours(file));
        // Release 0.1.0 says so in the summary alone.
        if let Some(summary) = folder.and_then(|folder| read_json::<Summary>(&folder.join(SUMMARY)).ok()) {
            draft.scenario_mut().plugged_in = summary.plugged_in;
        }
        changes.iter().try_for_each(|change| draft.apply(change))?;
        let Some(folder) = folder else { return Ok(draft) };
        let needed = Provenance::load(folder)?.map(|it| it.inputs).unwrap_or_default();
        for path in draft.scenario_mut().paths_mut() {
            if let Some(input) = needed.iter().find(|input| input.path.as_ref() == Some(path)) {
                *path = input.find(&places(folder, inputs)).map_err(about(name))?;
            }
        }
        Ok(draft)
    }
}
