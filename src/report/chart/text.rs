//! The sizes of a chart and its text, and fitting text into a width.

pub(super) const WIDTH: i32 = 960;

/// The size of text.
pub(super) const TEXT: i32 = 26;

pub(super) const SMALL_TEXT: i32 = 22;

pub(super) type Pixel = (i32, i32);

/// An estimate, on the high side, since the reader's fonts are unknown.
pub(super) fn text_width(text: &str, size: i32) -> i32 {
    let hundredths = |letter: char| match letter {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | ':' | '(' | ')' | '\'' => 33,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 92,
        'A'..='Z' => 73,
        '\0'..='\u{2e7f}' => 58,
        _ => 105,
    };
    text.chars().take(1000).map(hundredths).sum::<i32>() * size / 100
}

/// Cuts the middle out of what does not fit, since names often differ only at their ends.
pub(super) fn shortened(text: &str, width: i32, size: i32) -> String {
    let letters: Vec<char> = crate::text::one_line(text, 200).chars().collect();
    let cut = |kept: usize| {
        letters[..kept / 2].iter().chain(&['…']).chain(&letters[letters.len() - kept.div_ceil(2)..]).collect()
    };
    let tries = [letters.iter().collect()].into_iter().chain((0..letters.len()).rev().map(cut));
    tries.into_iter().find(|it: &String| text_width(it, size) <= width).unwrap_or_default()
}

/// Breaks text into lines, at spaces where it can, and cuts what does not fit. XML has no control characters.
pub(super) fn wrapped(text: &str, width: i32, size: i32, most_lines: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for letter in text.chars() {
        line.push(if letter.is_control() { ' ' } else { letter });
        if text_width(&line, size) > width {
            let last = line.char_indices().last().map_or(0, |(at, _)| at);
            if lines.len() + 1 == most_lines {
                line.replace_range(last.., "…");
                break;
            }
            let rest = line.split_off(line.rfind(' ').map_or(last, |space| space + 1));
            lines.push(std::mem::replace(&mut line, rest));
        }
    }
    lines.push(line);
    lines
}
