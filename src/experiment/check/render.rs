//! A verdict as text and as Markdown.

use super::{Outcome, Verdict};
use crate::scenario::Difference;
use crate::text::one_line;

/// Beyond this a table helps nobody, and CI services refuse long summaries.
const MOST_ROWS: usize = 200;

impl Outcome {
    /// Every outcome, worst first, with its heading.
    pub const ALL: [(Self, &str); 4] = [
        (Self::Failed, "Failed"),
        (Self::Improved, "Improved"),
        (Self::Changed, "Changed"),
        (Self::Passed, "Passed"),
    ];
}

impl Verdict {
    /// The outcome in a line.
    pub fn headline(&self) -> String {
        let counts = Outcome::ALL
            .map(|(outcome, title)| format!("{} {}", self.with(outcome).count(), title.to_lowercase()));
        format!("The check {}: {}.", if self.passed { "passed" } else { "FAILED" }, counts.join(", "))
    }

    /// For a pull request or a job's summary.
    pub(super) fn markdown(&self) -> String {
        let mut text = format!("## {}\n\n{}\n", markdown_text(&self.name), self.headline());
        if !self.settings.is_empty() {
            text += "\n| Setting that differs | Baseline | Now |\n|---|---|---|\n";
        }
        for Difference { key, before, after } in self.settings.iter().take(MOST_ROWS) {
            text += &markdown_row([key, before, after]);
        }
        text.extend(self.notes.iter().map(|note| format!("\nNote: {}\n", markdown_text(note))));
        for cause in
            [Outcome::Failed, Outcome::Improved, Outcome::Changed].into_iter().flat_map(|it| self.causes(it))
        {
            text += &format!(
                "\n### {}\n\n| What | Found | Where |\n|---|---|---|\n",
                markdown_text(&cause.heading)
            );
            text.extend(cause.rows.iter().take(MOST_ROWS).map(|row| markdown_row(row.each_ref())));
        }
        for (outcome, title) in Outcome::ALL {
            let count = self.with(outcome).count();
            if count == 0 {
                continue;
            }
            text += &format!(
                "\n<details><summary>{title}: {count}</summary>\n\n| Where | What | Found |\n|---|---|---|\n"
            );
            for finding in self.with(outcome).take(MOST_ROWS) {
                text += &markdown_row([&finding.place, &finding.subject, &finding.detail]);
            }
            if count > MOST_ROWS {
                text += &format!("\n{} more are in check.json.\n", count - MOST_ROWS);
            }
            text += "\n</details>\n";
        }
        text
    }
}

fn markdown_row(cells: [&String; 3]) -> String {
    format!("| {} |\n", cells.map(|cell| markdown_text(cell)).join(" | "))
}

fn markdown_text(text: &str) -> String {
    // An underscore inside a word is no emphasis, and metrics' names should stay readable.
    let words = text.split(' ').map(|word| {
        let is_inside = word
            .split('_')
            .all(|part| part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric));
        let escape = |next: char| match "<&|`*[]\\~#@$".contains(next) || (next == '_' && !is_inside) {
            true => format!("&#{};", u32::from(next)),
            false => next.to_string(),
        };
        one_line(word, usize::MAX).chars().map(escape).collect::<String>()
    });
    words.collect::<Vec<_>>().join(" ")
}
