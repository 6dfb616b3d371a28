//! provenance.json: which build made a result, and from which input files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::digest::digest;
use super::error::{Done, refuse};
use super::files::{PROVENANCE, read_json};
use super::writing::is_ours;
use crate::simulation::MODEL_VERSION;

/// What made a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The release.
    pub hexpeer: String,
    /// The commit that it was built from, with `-dirty` if its source had been edited; `None` if that is not known.
    pub commit: Option<String>,
    /// The version of the model.
    pub model_version: u32,
    /// The files that the scenarios name.
    pub inputs: Vec<Input>,
}

/// A file, or a folder of files, that a result needs in order to be repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name, with a number before it if another input has the same.
    pub name: String,
    /// As `sha256sum` gives it for a file; `None` for a pipe, which can be read only once.
    pub sha256: Option<String>,
    /// Where it was. It is stored relative to the result's folder, and not at all in a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

/// The way from a folder that exists to a file, so that no absolute path is stored.
pub(super) fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    let way = || {
        // A device or a pipe of the shell's means the same from anywhere, and only by its own name.
        let file =
            Some(file).filter(|file| !file.starts_with("/dev/fd") && !file.starts_with("/dev/stdin"))?;
        let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        pathdiff::diff_paths(file, folder.canonicalize().ok()?)
    };
    way().unwrap_or_else(|| file.to_owned())
}

impl Provenance {
    pub(super) fn now(inputs: Vec<Input>) -> Self {
        let commit = Some(env!("HEXPEER_COMMIT").to_owned()).filter(|it| !it.is_empty());
        Self { hexpeer: env!("CARGO_PKG_VERSION").into(), commit, model_version: MODEL_VERSION, inputs }
    }

    /// Reads a result folder's provenance.json. The results of release 0.1.0 have none.
    pub fn load(folder: &Path) -> Done<Option<Self>> {
        let file = folder.join(PROVENANCE);
        let stored: Option<Self> = is_ours(&file).then(|| read_json(&file)).transpose()?;
        Ok(stored.map(|it| it.moved(|path| std::path::absolute(folder.join(path)).ok())))
    }

    /// As it is to be stored in a folder or, with `None`, in a baseline.
    pub(super) fn stored_in(&self, folder: Option<&Path>) -> Self {
        self.clone().moved(|path| Some(relative_to(folder?, path)))
    }

    fn moved(mut self, to: impl Fn(&Path) -> Option<PathBuf>) -> Self {
        self.inputs.iter_mut().for_each(|input| input.path = input.path.as_deref().and_then(&to));
        self
    }

    /// The build, in a few words.
    pub fn build(&self) -> String {
        let commit = self.commit.as_ref().map(|commit| format!("commit {commit}, ")).unwrap_or_default();
        format!("hexpeer {} ({commit}model {})", self.hexpeer, self.model_version)
    }
}

impl Input {
    /// Finds it by its contents: where it was, or by its name in one of these folders.
    pub(super) fn find(&self, folders: &[PathBuf]) -> Done<PathBuf> {
        let (name, Some(sha256)) = (Path::new(&self.name), &self.sha256) else {
            return self
                .path
                .clone()
                .map_or_else(|| refuse(format!("it read {} from a pipe", self.name)), Ok);
        };
        let names = [name, Path::new(name.file_name().unwrap_or_default())];
        let elsewhere = folders.iter().flat_map(|folder| names.map(|name| folder.join(name)));
        let places: Vec<_> = self.path.iter().cloned().chain(elsewhere).filter(|it| it.exists()).collect();
        if let Some(place) = places.iter().find(|place| digest(place).is_ok_and(|found| found == *sha256)) {
            return Ok(std::path::absolute(place).unwrap_or_else(|_| place.clone()));
        }
        let other =
            places.first().map(|it| format!(", and {} has other contents", it.display())).unwrap_or_default();
        refuse(format!("it needs {} with SHA-256 {sha256}{other}; name its folder with --inputs", self.name))
    }
}
