//! Carries a trace from the estimate of a run's memory to the run, so that it is read once.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::formats::{Trace, TraceFormat};

type Place = Mutex<Option<(PathBuf, TraceFormat, Trace)>>;

/// A place that a scenario shares with its copies. It keeps nothing unless it was opened.
#[derive(Clone, Default)]
pub(crate) struct KeptTrace(Option<Arc<Place>>);

impl KeptTrace {
    pub fn open(&mut self) {
        self.0 = Some(Arc::default());
    }

    pub fn put(&self, path: &Path, format: &TraceFormat, trace: Trace) {
        if let Some(mut kept) = self.0.as_ref().and_then(|place| place.lock().ok()) {
            *kept = Some((path.to_owned(), format.clone(), trace));
        }
    }

    /// The trace, unless the settings have changed since it was read.
    pub fn take(&self, path: &Path, format: &TraceFormat) -> Option<Trace> {
        let (kept_path, kept_format, trace) = self.0.as_ref()?.lock().ok()?.take()?;
        (kept_path == path && kept_format == *format).then_some(trace)
    }
}

/// It is no setting, so it tells no two scenarios apart.
impl PartialEq for KeptTrace {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for KeptTrace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("KeptTrace")
    }
}
