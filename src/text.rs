//! Users' text, made safe to show.

use std::borrow::Cow;

/// Replaces what a terminal would obey, what XML forbids and what reorders its neighbours. Lines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |next: char| match next {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => next.is_control(),
    };
    if text.contains(is_unsafe) { text.replace(is_unsafe, "\u{fffd}").into() } else { text.into() }
}

/// Printable text on one line, cut short if it has more characters than this.
pub fn one_line(text: &str, most: usize) -> String {
    let end = text.char_indices().nth(most).map_or(text.len(), |(at, _)| at);
    printable(&text[..end].replace(['\r', '\n', '\t'], " ")).into_owned()
        + if end < text.len() { "…" } else { "" }
}
