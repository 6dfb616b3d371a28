//! What was understood of a file, for its owner to check.

use crate::stats::rounded;

/// What a reader made of a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Facts {
    /// What the file is, such as `a trace`.
    pub kind: &'static str,
    /// Subjects, each with what the file says of it.
    pub rows: Vec<(&'static str, String)>,
    /// What was left out or filled in.
    pub warnings: Vec<String>,
}

impl Facts {
    pub(super) fn new(kind: &'static str, columns: &[String], warnings: &[String]) -> Self {
        let rows = (!columns.is_empty()).then(|| ("columns", columns.join(", ")));
        Self { kind, rows: rows.into_iter().collect(), warnings: warnings.to_vec() }
    }

    pub(super) fn with(mut self, subject: &'static str, fact: impl ToString) -> Self {
        self.rows.push((subject, fact.to_string()));
        self
    }

    /// What a run says of the file: the facts in one line, and then the warnings.
    pub fn notes(&self, path: &std::path::Path) -> Vec<String> {
        let rows: Vec<_> = self.rows.iter().map(|(subject, fact)| format!("{subject}: {fact}")).collect();
        let warnings = self.warnings.iter().map(|warning| format!("{}: {warning}", path.display()));
        let line = format!("{} was read as {} ({})", path.display(), self.kind, rows.join("; "));
        [line].into_iter().chain(warnings).collect()
    }
}

/// Seconds, and a larger unit if there are many.
pub(super) fn duration(seconds: f64) -> String {
    let larger = [(86_400.0, "days"), (3600.0, "hours")].into_iter().find(|unit| seconds >= 2.0 * unit.0);
    let larger = larger.map(|(unit_s, name)| format!(", or {} {name}", rounded(seconds / unit_s)));
    format!("{} s{}", rounded(seconds), larger.unwrap_or_default())
}

/// The lower of the middle values.
pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
