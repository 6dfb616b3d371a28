//! What must be said beside the results of some runs: their notes, and the figures that had not settled.

use std::collections::BTreeSet;

use crate::metrics::{Settling, Summary};

const MOST_NOTES: usize = 20;

/// The notes and the drift of one run or of many.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remarks {
    pub(super) notes: BTreeSet<String>,
    pub(super) drifting: BTreeSet<String>,
    pub(super) settling: Option<Settling>,
    /// The runs, and those of them that had not settled.
    runs: [usize; 2],
}

impl Remarks {
    pub(super) fn new(notes: Vec<String>, drifting: Vec<String>, settling: Option<Settling>) -> Self {
        let runs = [1, usize::from(!drifting.is_empty())];
        Self { notes: notes.into_iter().collect(), drifting: drifting.into_iter().collect(), settling, runs }
    }

    /// Those of no run.
    pub(super) fn noting(note: Option<String>) -> Self {
        Self { notes: note.into_iter().collect(), ..Self::default() }
    }

    /// Those of one run.
    pub fn of(summary: &Summary) -> Self {
        Self::new(summary.notes.clone(), summary.drifting.clone(), summary.settling)
    }

    pub(super) fn join(mut self, other: &Self) -> Self {
        for note in &other.notes {
            if self.notes.len() <= MOST_NOTES {
                self.notes.insert(note.clone());
            }
        }
        self.drifting.extend(other.drifting.iter().cloned());
        self.settling = self.settling.into_iter().chain(other.settling).reduce(Settling::max);
        Self { runs: [0, 1].map(|at| self.runs[at] + other.runs[at]), ..self }
    }

    /// Whether any figure had not settled.
    pub fn is_drifting(&self) -> bool {
        !self.drifting.is_empty()
    }

    /// A line for the drift, if there is any, and one for each note.
    pub fn lines(&self) -> Vec<String> {
        let drift = self.settling.map(|Settling { warmup_s, duration_s, .. }| {
            let metrics = self.drifting.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            let runs = if self.runs[0] > 1 { format!(" in {} of {} runs", self.runs[1], self.runs[0]) } else { String::new() };
            format!(
                "{metrics} had not settled{runs}, so the figures depend on the run's length; try time.warmup_s={warmup_s} with time.duration_s={duration_s}"
            )
        });
        let more =
            (self.notes.len() > MOST_NOTES).then(|| "there are further notes, in the result files".into());
        drift.into_iter().chain(self.notes.iter().take(MOST_NOTES).cloned()).chain(more).collect()
    }
}
