//! CSV cells that stay what they are in a spreadsheet, in pandas and in R.

use std::borrow::Cow;
use std::io::Write;

use crate::text::one_line;

/// What pandas reads as a missing value, quoted or not. R's `NA` is among them.
const MISSING: [&str; 19] = [
    "", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>", "N/A",
    "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
];

/// A table whose text has been through [`cell`], which does the quoting.
pub(super) fn table<W: Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Never).from_writer(out)
}

/// A user's text as a cell. An apostrophe goes before whatever would be taken for a formula or a missing value, also
/// after a semicolon, at which some spreadsheets start a new cell whatever the quotes say.
pub(super) fn cell(text: &str) -> Cow<'_, str> {
    let is_word = text.bytes().all(|next| next.is_ascii_alphanumeric() || next == b'_');
    if !MISSING.contains(&text) && (is_word || text.parse().is_ok_and(f64::is_finite)) {
        return text.into();
    }
    let guard = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        if is_formula || MISSING.contains(&text) { format!("'{part}") } else { part.to_owned() }
    };
    let text = one_line(text, usize::MAX).split(';').map(guard).collect::<Vec<_>>().join(";");
    if text.contains([',', ';', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }.into()
}

/// A cell of remarks, which is empty if there are none.
pub(super) fn remarks(parts: impl IntoIterator<Item = impl ToString>, between: &str) -> String {
    let text = parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(between);
    if text.is_empty() { text } else { cell(&text).into_owned() }
}

/// A figure as a cell, empty for null.
pub(super) fn figure(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
