//! The units in which people keep a load test's figures.

use crate::formats::cells::units::{Dimension, is_among};

/// What a metric or a setting measures, by its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    /// In a unit of this many seconds.
    Time(f64),
    Length,
    Share,
    Frequency,
    /// In a unit of this many bytes a second.
    Traffic(f64),
    Plain,
}

impl Quantity {
    pub fn of(name: &str) -> Self {
        let has = |word: &str| name.split(['_', '.']).any(|it| it == word);
        match () {
            _ if name.ends_with("bytes_per_s") => Self::Traffic(1.0),
            _ if name.ends_with("_mbps") => Self::Traffic(125_000.0),
            _ if has("share") || has("utilisation") => Self::Share,
            _ if has("hz") => Self::Frequency,
            _ if has("ms") => Self::Time(1e-3),
            _ if has("us") => Self::Time(1e-6),
            _ if name.ends_with("_s") && !has("per") => Self::Time(1.0),
            _ if name.ends_with("_m") => Self::Length,
            _ => Self::Plain,
        }
    }

    /// The size of a unit in its own. `None` if it is not one of its units, and an error if that cannot be told.
    pub fn scale(self, unit: &str) -> Result<Option<f64>, String> {
        let unit = unit.trim().trim_matches(['(', ')', '[', ']', '（', '）']).trim();
        Ok(match self {
            Self::Time(own_s) => Dimension::Time.scale(unit).map(|seconds| seconds / own_s),
            Self::Length => Dimension::Length.scale(unit),
            Self::Share if is_among(unit, "% pct percent perc") => Some(0.01),
            Self::Share => is_among(unit, "share fraction").then_some(1.0),
            Self::Frequency => is_among(unit, "hz fps tps 1/s /s ticks/s").then_some(1.0),
            Self::Traffic(own) => traffic(unit)?.map(|bytes| bytes / own),
            Self::Plain => None,
        })
    }

    /// The unit that ends a column's name, as in `out (Mbit/s)`, `tick_us` or `CPU%`.
    pub fn scale_in(self, name: &str) -> Result<Option<f64>, String> {
        let name = name.trim_end();
        let starts_word = |&(at, next): &(usize, char)| {
            let before = name[..at].chars().next_back();
            next == '%'
                || before.is_none_or(|it| {
                    " _-([,".contains(it)
                        || it.is_lowercase() && next.is_uppercase() && !matches!(self, Self::Traffic(_))
                })
        };
        let scale = |text: &str| self.scale(text).transpose();
        let is_inner_unit = |word: &&str| {
            matches!(self, Self::Time(_)) && is_among(word, "ns us µs ms")
                || self == Self::Share && is_among(word, "% pct percent")
        };
        let at_end = name.char_indices().filter(starts_word).find_map(|(at, _)| {
            // In `delay_min` that is no minute.
            scale(&name[at..]).filter(|_| !name[at..].eq_ignore_ascii_case("min"))
        });
        at_end
            .or_else(|| name.split([' ', '_', '(', ')', '[', ']']).filter(is_inner_unit).find_map(scale))
            .transpose()
    }
}

/// In bytes a second.
fn traffic(unit: &str) -> Result<Option<f64>, String> {
    // Only a lone B or b goes by its case.
    let lower = unit.to_lowercase();
    let unit = if lower.contains("bit") || lower.contains("byte") { &lower } else { unit };
    let endings = ["_per_second", "_per_sec", "_per_s", " per second", " per s", "/sec", "/s", "_s", "ps"];
    let Some((amount, ending)) =
        endings.iter().find_map(|&ending| Some((unit.strip_suffix(ending)?, ending)))
    else {
        return Ok(None);
    };
    let bases = [("bytes", 1.0), ("byte", 1.0), ("B", 1.0), ("bits", 0.125), ("bit", 0.125), ("b", 0.125)];
    let Some((prefix, (base, size))) = bases.iter().find_map(|it| Some((amount.strip_suffix(it.0)?, *it)))
    else {
        return Ok(None);
    };
    if base == "b" && ending != "ps" && !prefix.starts_with(char::is_uppercase) {
        return Err(format!("{unit} may be bits or bytes"));
    }
    let prefixes = [
        ("", 1.0),
        ("k", 1e3),
        ("m", 1e6),
        ("g", 1e9),
        ("ki", 1024.0),
        ("mi", 1_048_576.0),
        ("gi", 1_073_741_824.0),
    ];
    Ok(prefixes.iter().find(|it| it.0.eq_ignore_ascii_case(prefix)).map(|it| it.1 * size))
}
