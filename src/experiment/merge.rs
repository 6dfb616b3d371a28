//! Joining the folders of a sweep's shards.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Manifest;
use super::error::{Done, ExperimentError, refuse};
use super::publish::gather;
use super::store::{self, Store, run_dir};
use super::tables::Tally;

/// Copies the runs of a sweep's shards into `folder`, which may be one of them, and writes its tables.
pub fn merge(shards: &[PathBuf], folder: &Path) -> Done<Tally> {
    let Some((first, others)) = shards.split_first() else { return refuse("there are no folders to merge") };
    let manifest = Manifest::load(first)?;
    for shard in others {
        let other = Manifest::load(shard)?;
        if !other.is_like(&manifest) {
            return refuse(format!(
                "{} and {} are not shards of one sweep: their points, seeds, input files or versions differ",
                first.display(),
                shard.display()
            ));
        }
    }
    let store = Store::begin(folder, &manifest)?;
    for key in manifest.runs().map(|run| &run.key).filter(|key| store::summary(folder, key).is_none()) {
        if let Some(shard) = shards.iter().find(|shard| store::summary(shard, key).is_some()) {
            store.put(key, false, |draft| {
                copy(&run_dir(shard, key), draft).map_err(ExperimentError::io(draft))
            })?;
        } else if let Some(reason) = shards.iter().find_map(|shard| store::failure(shard, key)) {
            store.flag(key, &reason)?;
        }
    }
    gather(folder, &manifest)
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
