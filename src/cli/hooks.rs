//! What the command line adds to runs and sweeps: replays, and the report.

use std::path::Path;

use hexpeer::experiment::{ExperimentError, Manifest, Observer, Runner};
use hexpeer::internal::ReplayRecorder;

/// A comparison's report shows its first seed's replays. Other sweeps record none, and so stay quick and small.
pub fn record_replays(runner: &mut Runner<'_>, manifest: &Manifest) {
    if manifest.compares_policies() {
        runner.observers = Box::new(|_, replication| {
            let recorder = (replication == 0).then(|| Box::new(ReplayRecorder::brief()) as Box<dyn Observer>);
            recorder.into_iter().collect()
        });
    }
}

/// Writes a result folder's report, and says where it is.
pub fn write_report(folder: &Path) -> Result<(), ExperimentError> {
    say!("The report is {}", hexpeer::report::write(folder)?.display());
    Ok(())
}
