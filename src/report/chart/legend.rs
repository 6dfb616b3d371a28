//! The legend, which goes below the plot and so covers no data.

use super::Style;
use super::text::{TEXT, text_width, wrapped};

pub(super) const KEY_WIDTH: i32 = 52;
const LINE: i32 = TEXT + 10;
const MARGIN: i32 = 24;

/// A line of text at its place, with the key before it unless it continues the line above.
pub(super) struct Entry {
    pub at: (i32, i32),
    pub text: String,
    pub style: Option<Style>,
}

/// Flows the entries into rows, and gives their height too.
pub(super) fn lay_out<'a>(items: impl Iterator<Item = (&'a str, Style)>, width: i32) -> (Vec<Entry>, i32) {
    let (mut entries, mut seen, mut x, mut y) = (Vec::new(), Vec::new(), width, -LINE / 2);
    for item @ (label, style) in items.filter(|(label, _)| !label.is_empty()) {
        if seen.contains(&item) {
            continue;
        }
        seen.push(item);
        let lines = wrapped(label, width - 2 * MARGIN - KEY_WIDTH, TEXT, 3);
        let is_long = lines.len() > 1;
        for (nth, text) in lines.into_iter().enumerate() {
            let taken = KEY_WIDTH + text_width(&text, TEXT);
            if is_long || x + taken > width - MARGIN {
                (x, y) = (MARGIN, y + LINE);
            }
            entries.push(Entry { at: (x, y), text, style: (nth == 0).then_some(style) });
            x += if is_long { width } else { taken + MARGIN };
        }
    }
    (entries, y + LINE)
}
