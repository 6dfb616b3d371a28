//! The key under which a run is stored: a hash of everything that decides its results.

use super::digest::{digest, files_at, hex};
use std::collections::BTreeMap;
use std::fs::{self};
use std::io::{self};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::Input;
use super::error::{Done, ExperimentError};
use crate::metrics::{Metric, Summary};
use crate::scenario::Scenario;
use crate::simulation::MODEL_VERSION;

pub(super) const KEY_DIGITS: usize = 24;

/// The size and time of each file at a path.
type Stamp = Vec<(u64, Option<SystemTime>)>;

/// The input files seen so far, so that each is read once.
#[derive(Clone, Debug, Default)]
pub(super) struct Inputs(BTreeMap<PathBuf, (Input, Stamp)>);

/// A hash of a point, without its seed.
pub(super) struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn key(&self, seed: u64) -> String {
        hex(self.0.clone().chain_update(seed.to_le_bytes()))[..KEY_DIGITS].into()
    }
}

impl Inputs {
    /// Hashes the scenario's files that have not been seen yet. One that cannot be read twice gets no hash.
    pub fn read(&mut self, scenario: &Scenario) {
        scenario.clone().paths_mut().into_iter().for_each(|path| self.read_file(path));
    }

    pub fn read_file(&mut self, path: &Path) {
        if !self.0.contains_key(path) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let twins = self.0.keys().filter(|seen| seen.file_name() == path.file_name()).count();
            let name = if twins == 0 { name.into() } else { format!("{}/{name}", twins + 1) };
            let stamp = stamp(path).unwrap_or_default();
            self.0.insert(
                path.into(),
                (Input { name, sha256: digest(path).ok(), path: Some(path.into()) }, stamp),
            );
        }
    }

    /// Every file seen, or those of one scenario.
    pub fn list(&self, only: Option<&Scenario>) -> Vec<Input> {
        let paths: Option<Vec<PathBuf>> =
            only.map(|it| it.clone().paths_mut().into_iter().map(|path| path.clone()).collect());
        let listed =
            self.0.iter().filter(|(path, _)| paths.as_ref().is_none_or(|paths| paths.contains(path)));
        let mut inputs: Vec<_> = listed.map(|(_, (input, _))| input.clone()).collect();
        inputs.sort_by(|a, b| a.name.cmp(&b.name));
        inputs
    }

    /// The name of a file that has been read, which stands for its path wherever that is stored.
    pub fn name(&self, path: &Path) -> &str {
        &self.0[path].0.name
    }

    /// Files count by their contents and not their paths, so that keys agree between machines.
    pub fn fingerprint(&mut self, scenario: &Scenario, policy: Option<&str>) -> Done<Fingerprint> {
        self.read(scenario);
        let mut scenario = Scenario { seed: 0, plugged_in: Vec::new(), ..scenario.clone() };
        for path in scenario.paths_mut() {
            let sha256 = self.0[path].0.sha256.clone().map_or_else(|| digest(path), Ok);
            *path = sha256
                .map_err(|error| ExperimentError::Refused(format!("{}: {error}", path.display())))?
                .into();
        }
        let metrics: Vec<_> = Metric::all().map(Metric::name).collect();
        let text =
            format!("{MODEL_VERSION} {} {metrics:?} {policy:?} {}", Summary::FORMAT, scenario.to_ron()?);
        Ok(Fingerprint(Sha256::new().chain_update(text)))
    }

    /// A run on a file that was edited after it was hashed would be stored under the wrong key.
    pub fn ensure_unchanged(&self, scenario: &Scenario) -> Done {
        for path in scenario.clone().paths_mut() {
            if self.0.get(path).is_none_or(|(_, seen)| !stamp(path).is_ok_and(|now| now == *seen)) {
                return Err(ExperimentError::Failed(format!("{} changed during the sweep", path.display())));
            }
        }
        Ok(())
    }
}

fn stamp(path: &Path) -> io::Result<Stamp> {
    files_at(path)?
        .iter()
        .map(|file| fs::metadata(file).map(|about| (about.len(), about.modified().ok())))
        .collect()
}
