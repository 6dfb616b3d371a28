//! The paths of the files that a scenario names.

use std::path::{Path, PathBuf};

use super::Scenario;
use crate::world::Map;

impl Scenario {
    /// The files that it names.
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let lists = [
            self.world.map.iter_mut().flat_map(Map::paths_mut).collect(),
            self.players.paths_mut(),
            self.mobility.paths_mut(),
            self.hosting.paths_mut(),
            self.network.paths_mut(),
        ];
        lists.into_iter().flatten().collect()
    }

    /// Makes paths absolute, so that the scenario means the same wherever it is saved.
    pub(super) fn anchor_paths(&mut self, folder: &Path) {
        for path in self.paths_mut().into_iter().filter(|path| !path.as_os_str().is_empty()) {
            let joined = folder.join(&*path);
            *path = std::path::absolute(&joined).unwrap_or(joined);
        }
    }

    /// A copy whose files have other paths.
    pub(crate) fn with_paths(&self, mut path: impl FnMut(&Path) -> PathBuf) -> Self {
        let mut copy = self.clone();
        copy.paths_mut().into_iter().for_each(|old| *old = path(old));
        copy
    }

    /// A message that is to be stored, with the scenario's files by their names alone.
    pub(crate) fn without_folders(&self, message: &str) -> String {
        let mut copy = self.clone();
        let mut paths = copy.paths_mut();
        paths.sort_by_key(|path| std::cmp::Reverse(path.as_os_str().len()));
        paths
            .iter()
            .filter_map(|path| Some((path.to_str()?, path.file_name()?.to_str()?)))
            .fold(message.to_owned(), |message, (path, name)| message.replace(path, name))
    }
}
