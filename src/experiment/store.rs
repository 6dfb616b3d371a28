//! The runs/ folder of a sweep. A run's folder appears whole, by one rename, or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{Done, ExperimentError, refuse};
use super::files::{SUMMARY, read_json};
use super::writing::{clear_abandoned, discard, partial_folder, sync_files, write_atomically};
use crate::metrics::Summary;
use crate::text::one_line;

const MOST_REASON_CHARS: usize = 1000;

/// The folder of a sweep's run. It holds what `hexpeer run` writes.
pub fn run_dir(folder: &Path, key: &str) -> PathBuf {
    folder.join("runs").join(key)
}

fn failure_file(folder: &Path, key: &str) -> PathBuf {
    run_dir(folder, key).with_extension("failed")
}

/// A finished run's summary.
pub(super) fn summary(folder: &Path, key: &str) -> Option<Summary> {
    read_json(&run_dir(folder, key).join(SUMMARY)).ok()
}

/// Why a run failed when it was last tried.
pub(super) fn failure(folder: &Path, key: &str) -> Option<String> {
    fs::read_to_string(failure_file(folder, key)).ok()
}

/// A result folder, open for writing. Several processes may hold one at once.
pub(super) struct Store {
    pub folder: PathBuf,
    /// Another process surely had it open. Where locks do not reach, one may have it all the same.
    pub was_in_use: bool,
    _in_use: File,
}

impl Store {
    pub fn open(folder: &Path) -> Done<Self> {
        let runs = folder.join("runs");
        let in_use = fs::create_dir_all(&runs)
            .and_then(|()| File::options().read(true).append(true).create(true).open(runs.join(".lock")));
        let in_use =
            in_use.or_else(|error| refuse(format!("cannot write to {}: {error}", folder.display())))?;
        let was_in_use = matches!(in_use.try_lock(), Err(TryLockError::WouldBlock));
        in_use.unlock().and_then(|()| in_use.lock_shared()).ok();
        clear_abandoned(&runs, |_| Ok(()));
        Ok(Self { folder: folder.to_owned(), was_in_use, _in_use: in_use })
    }

    /// Removes what is known of a run.
    pub fn forget(&self, key: &str) -> Done {
        let run = run_dir(&self.folder, key);
        self.unflag(key).and(discard(&run).map_err(ExperimentError::io(&run)))
    }

    /// Lets `fill` write a run's files, and publishes them if it succeeds. A sound run that is there by then was done
    /// by another process, and stays unless this one `replaces` it.
    pub fn put(&self, key: &str, replaces: bool, fill: impl FnOnce(&Path) -> Done) -> Done {
        let target = run_dir(&self.folder, key);
        let draft = partial_folder(&self.folder.join("runs")).map_err(ExperimentError::io(&target))?;
        fill(draft.path())?;
        let is_stored = || summary(&self.folder, key).is_some();
        let publish = || {
            sync_files(draft.path())?;
            if target.exists() && (replaces || !is_stored()) {
                discard(&target)?;
            }
            fs::rename(draft.path(), &target).or_else(|error| if is_stored() { Ok(()) } else { Err(error) })
        };
        publish().map_err(ExperimentError::io(&target))?;
        self.unflag(key)
    }

    /// Records why a run failed. The reason goes into tables and pages, so it is kept short, and free of this folder's path.
    pub fn flag(&self, key: &str, reason: &str) -> Done {
        let folder = std::path::absolute(&self.folder).map_err(ExperimentError::io(&self.folder))?;
        let reason = one_line(&reason.replace(&*folder.join("").to_string_lossy(), ""), MOST_REASON_CHARS);
        write_atomically(&failure_file(&self.folder, key), |out| out.write_all(reason.as_bytes()))
    }

    fn unflag(&self, key: &str) -> Done {
        let file = failure_file(&self.folder, key);
        match fs::remove_file(&file) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(ExperimentError::io(&file)(error)),
            _ => Ok(()),
        }
    }
}
