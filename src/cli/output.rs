//! Printing, for people.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::OnceLock;

use hexpeer::experiment::ExperimentError;
use hexpeer::internal::{one_line, printable};

/// Prints a line of results. Unlike `println!` it survives a closed pipe, as in `hexpeer list metrics | head`.
macro_rules! say {
    ($($text:tt)*) => { $crate::cli::output::say(format_args!($($text)*)) };
}

/// Prints a line of progress or warning, to standard error.
macro_rules! tell {
    ($($text:tt)*) => { $crate::cli::output::tell(format_args!($($text)*)) };
}

static LOST: OnceLock<String> = OnceLock::new();

pub fn say(line: Arguments<'_>) {
    if let Err(error) = writeln!(io::stdout(), "{}", printable(&line.to_string()))
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        LOST.get_or_init(|| format!("standard output: {error}"));
    }
}

pub fn tell(line: Arguments<'_>) {
    writeln!(io::stderr(), "{}", printable(&line.to_string())).ok();
}

/// Fails if a result could not be printed.
pub fn finish() -> Result<(), ExperimentError> {
    LOST.get().map_or(Ok(()), |reason| Err(ExperimentError::Failed(reason.clone())))
}

/// Prints rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    for row in rows {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(text, &width)| format!("{:width$}", one_line(text, usize::MAX)))
            .collect();
        say!("{}", cells.join("  ").trim_end());
    }
}

/// A size in decimal units.
pub fn bytes(amount: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let (size, unit) = units.into_iter().find(|(size, _)| amount >= *size).unwrap_or((1.0, "B"));
    format!("{} {unit}", hexpeer::internal::rounded(amount / size))
}

/// Prints what must be said beside a result.
pub fn notes(notes: impl IntoIterator<Item = impl AsRef<str>>) {
    notes.into_iter().for_each(|note| say!("Note: {}", one_line(note.as_ref(), usize::MAX)));
}
