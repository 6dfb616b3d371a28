//! What a column's name says: what it holds, and in which unit.

use crate::formats::cells::units::{is_among, is_unit};

/// Names of columns that only number the rows.
const ROW_NUMBERS: &str = "id idx index row rowid rownum no nr num number seq sequence record unnamed 0";

#[derive(Clone, Default)]
pub struct Label {
    /// As the header has it.
    pub text: String,
    /// In lower case, without the unit: `timeMs`, `time (ms)` and `Time in ms` are all `time`.
    pub words: Vec<String>,
    /// The word that stands where a unit would, known or not.
    pub unit: Option<String>,
    /// Whether that comes from a row of units, where it can be nothing else.
    pub has_unit_cell: bool,
}

impl Label {
    pub fn new(text: &str, unit_cell: &str) -> Self {
        let (name, bracketed) = text.split_once(['(', '[']).unwrap_or((text, ""));
        let mut words = words_of(name);
        let unit_in = |text: &str| words_of(text).into_iter().rfind(|word| is_unit(word));
        let mut unit = unit_in(bracketed).or_else(|| (words_of(bracketed) == ["in"]).then(|| "inch".into()));
        let is_measured = |word: &String| is_unit(word) && !is_among(word, "player players user users");
        match &words[..] {
            _ if unit.is_some() => {}
            [.., before, _] if is_among(before, "of per") => {}
            [only] if is_measured(only) => unit = Some(only.clone()),
            [first, next, ..] if is_measured(first) && is_among(next, "since from after elapsed played") => {
                unit = Some(words.remove(0));
            }
            [_, .., last] if is_measured(last) => {
                unit = words.pop();
                words.pop_if(|word| word == "in");
            }
            _ => {}
        }
        let stated = unit_in(unit_cell).or_else(|| words_of(unit_cell).pop());
        Self { text: text.into(), words, has_unit_cell: stated.is_some(), unit: stated.or(unit) }
    }

    /// Whether its words, run together, are in a list that spaces divide.
    pub fn is(&self, list: &str) -> bool {
        !self.words.is_empty() && is_among(&self.words.concat(), list)
    }

    /// Whether any of its words is in the list.
    pub fn mentions(&self, list: &str) -> bool {
        self.words.iter().any(|word| is_among(word, list))
    }

    /// Whether it has a word of `list`, and all its others are `fillers`.
    pub fn is_only(&self, list: &str, fillers: &str) -> bool {
        self.mentions(list) && self.words.iter().all(|word| is_among(word, list) || is_among(word, fillers))
    }

    /// Whether it is blank, or a name such as `id` or `Unnamed: 0`.
    pub fn may_number_rows(&self) -> bool {
        self.words.iter().all(|word| is_among(word, ROW_NUMBERS))
    }
}

/// Runs of letters or of digits, in lower case. A capital after a small letter starts a word.
pub fn words_of(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    let is_letter = |it: char| it.is_alphabetic() || it == '°';
    for next in text.chars().take(1000) {
        let continues =
            (is_letter(previous) && is_letter(next) && !(previous.is_lowercase() && next.is_uppercase()))
                || (previous.is_ascii_digit() && next.is_ascii_digit());
        match words.last_mut() {
            Some(word) if continues => word.extend(next.to_lowercase()),
            _ if is_letter(next) || next.is_ascii_digit() => words.push(next.to_lowercase().collect()),
            _ => {}
        }
        previous = next;
    }
    words
}

/// The columns that a setting may mean by `name`. An exact match is preferred, so that `t` and `T` differ.
pub fn named(labels: &[Label], name: &str) -> Vec<usize> {
    let loose =
        |text: &str| text.trim_start_matches('#').trim().to_lowercase().replace([' ', '-', '\u{a0}'], "_");
    let (loose_name, words) = (loose(name), words_of(name));
    let tests: [&dyn Fn(&Label) -> bool; 3] =
        [&|label| label.text == name, &|label| loose(&label.text) == loose_name, &|label| {
            label.words == words && !words.is_empty()
        }];
    best(labels, &tests)
}

/// The columns that pass the first of `tests` that any passes.
pub fn best(labels: &[Label], tests: &[&dyn Fn(&Label) -> bool]) -> Vec<usize> {
    let passing =
        |test: &&dyn Fn(&Label) -> bool| (0..labels.len()).filter(|&at| test(&labels[at])).collect();
    tests.iter().map(passing).find(|columns: &Vec<usize>| !columns.is_empty()).unwrap_or_default()
}
