//! Which sweep a result folder is for, and putting that sweep's result in place of the last.
//!
//! A folder belongs to the sweep that was started in it last. An earlier result stays whole until that one ends.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::{Done, refuse};
use super::files::{self, MANIFEST, PROVENANCE, RUNS, read_json};
use super::leaderboard::Leaderboard;
use super::manifest::Kind;
use super::store::{Store, run_dir};
use super::tables::{Tally, write_tables};
use super::writing::{Edition, ensure_ours, is_ours, write_json};
use super::{ExperimentError, Manifest, Provenance, Results, Sensitivity, Verification};

const CLAIM: &str = ".hexpeer-sweep.json";

/// The sweep that was started last.
#[derive(Serialize, Deserialize)]
struct Claim {
    manifest: Manifest,
    provenance: Option<Provenance>,
}

/// The sweep that a folder is for, finished or not.
pub fn started_in(folder: &Path) -> Done<Manifest> {
    let Ok(Claim { manifest, provenance }) = read_json(&folder.join(CLAIM)) else {
        return Manifest::load(folder);
    };
    Ok(Manifest { provenance, ..manifest })
}

/// Refuses a folder in which a sweep would destroy something that cannot be made again.
pub(super) fn ensure_room(folder: &Path, manifest: &Manifest) -> Done {
    let own: &[&str] = match manifest.kind {
        Kind::Sweep if manifest.is_sampled() => &[files::SENSITIVITY],
        Kind::Sweep => &[],
        Kind::Comparison { .. } => &files::LEADERBOARD,
        Kind::Capacity { .. } => &[files::CAPACITY],
        Kind::Verification => &[files::VERIFICATION],
    };
    ensure_ours(
        folder,
        &[&[MANIFEST, PROVENANCE, RUNS, files::POINTS, files::GROUPS, files::REPORT[0]], own].concat(),
    )?;
    ensure_ours(folder, &[files::DIFFERENCES][..manifest.has_differences().into()])?;
    let fault = if is_ours(&folder.join(files::SUMMARY)) {
        "a single run"
    } else if is_ours(&folder.join(files::CALIBRATION)) {
        "a calibration"
    } else if !folder.join(RUNS).exists() {
        return Ok(());
    } else if !folder.join(MANIFEST).exists() {
        "tables without their experiment.json"
    } else if !folder.join("runs").exists() && !Manifest::load(folder).is_ok_and(|old| old.is_like(manifest))
    {
        // Tables can be written again from stored runs, but a baseline has nothing else.
        "another sweep's tables without their runs"
    } else {
        return Ok(());
    };
    refuse(format!("{} holds {fault}; choose another folder", folder.display()))
}

impl Store {
    /// Opens the folder, and makes it this sweep's.
    pub fn claim(folder: &Path, manifest: &Manifest) -> Done<Self> {
        ensure_room(folder, manifest)?;
        let store = Self::open(folder)?;
        if store.was_in_use && started_in(folder).is_ok_and(|other| !other.is_like(manifest)) {
            return refuse(format!(
                "another sweep is running in {}; choose another folder",
                folder.display()
            ));
        }
        let claim = Claim {
            manifest: manifest.clone(),
            provenance: manifest.provenance.as_ref().map(|it| it.stored_in(None)),
        };
        write_json(&folder.join(CLAIM), &claim)?;
        Ok(store)
    }

    /// The same, for a sweep whose runs are still to do. If there is no result to keep, it can be watched as it goes.
    pub fn begin(folder: &Path, manifest: &Manifest) -> Done<Self> {
        let store = Self::claim(folder, manifest)?;

        if !folder.join(RUNS).exists() {
            let edition = Edition::begin(folder)?;
            manifest.write(&edition, "", Some(folder))?;
            edition.publish(&[&files::VERDICT[..], &files::REPORT].concat())?;
        }
        Ok(store)
    }
}

/// Writes the tables of the runs that the folder holds.
pub(super) fn gather(folder: &Path, manifest: &Manifest) -> Done<Tally> {
    gather_with(folder, manifest, &|_| Ok(()))
}

/// The same, with whatever `add` writes.
pub(super) fn gather_with(folder: &Path, manifest: &Manifest, add: &dyn Fn(&Edition) -> Done) -> Done<Tally> {
    let rival = || started_in(folder).ok().filter(|other| !other.is_like(manifest));
    if rival().is_none() {
        let tally = publish(folder, manifest, add)?;
        // One that was started meanwhile may have published at the same moment.
        let Some(rival) = rival() else { return Ok(tally) };
        publish(folder, &rival, &|_| Ok(()))?;
    }
    Err(ExperimentError::Failed(format!(
        "another sweep was started in {} meanwhile, and the folder is now its. The finished runs are kept, so the same command will quickly write their tables",
        folder.display()
    )))
}

fn publish(folder: &Path, manifest: &Manifest, add: &dyn Fn(&Edition) -> Done) -> Done<Tally> {
    let once = || {
        let edition = Edition::begin(folder)?;
        manifest.write(&edition, "", Some(folder))?;
        let tally =
            write_tables(&edition, folder, manifest).map_err(ExperimentError::io(&folder.join(RUNS)))?;
        if let Kind::Comparison { .. } = manifest.kind {
            Leaderboard::stored(&Results::of_runs(folder, manifest))?.write_into(&edition)?;
        }
        if manifest.is_verification() && tally.missing == 0 {
            edition
                .write_json(files::VERIFICATION, &Verification::of(&Results::of_runs(folder, manifest))?)?;
        }
        if manifest.is_sampled() && tally.missing == 0 {
            let sensitivities = Sensitivity::of(&Results::of_runs(folder, manifest));
            edition.write(files::SENSITIVITY, |out| Sensitivity::write(&sensitivities, out))?;
        }
        if manifest.has_differences() && tally.missing == 0 {
            edition.write(files::DIFFERENCES, |out| {
                super::differences::write(&Results::of_runs(folder, manifest), out)
            })?;
        }
        add(&edition)?;
        edition.publish(&files::derived()).map(|()| tally)
    };
    let tally = once()?;
    // Another worker may have done the last runs meanwhile, and these tables may have replaced its whole ones.
    let is_done = |key: &str| run_dir(folder, key).exists() || super::store::failure(folder, key).is_some();
    if tally.missing > 0 && manifest.runs().all(|run| is_done(&run.key)) { once() } else { Ok(tally) }
}
