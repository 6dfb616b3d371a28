//! What one cell can hold: a number, perhaps with a unit; a time; a vector; or nothing.

pub mod numbers;
pub mod stamps;
pub mod units;
pub mod vectors;

use unicode_normalization::UnicodeNormalization;

/// Whether a cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 12] = ["", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\N"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a cell is a number, with or without a unit.
pub fn is_amount(cell: &str) -> bool {
    numbers::is_number(cell)
        || units::split(cell).is_some_and(|(number, unit)| units::is_unit(unit) && numbers::is_number(number))
}

/// Whether a cell holds data, and not a name or a remark.
pub fn is_value(cell: &str) -> bool {
    is_amount(cell) || stamps::is_time(cell) || vectors::is_bracketed(cell)
}

/// Whether a name is that of a row which sums up the others.
pub fn is_total(name: &str) -> bool {
    ["total", "totals", "grand total", "sum"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// A name in the one spelling that Unicode gives to all that look the same.
pub fn composed(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { name.nfc().collect() }
}
