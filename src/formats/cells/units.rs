//! The names of units.

/// What a column measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Dimension {
    /// In seconds.
    Time,
    /// In metres.
    Length,
    /// In degrees.
    Angle,
    /// In players.
    Count,
}

/// Each unit's spellings, and its size.
type Units = &'static [(&'static str, f64)];

const TIMES: Units = &[
    ("ns nsec nano nanos nanosecond nanoseconds", 1e-9),
    ("us µs μs usec usecs micro micros microsecond microseconds", 1e-6),
    ("ms msec msecs milli millis millisec millisecs millisecond milliseconds", 1e-3),
    ("s sec secs second seconds", 1.0),
    ("m min mins minute minutes", 60.0),
    ("h hr hrs hour hours", 3600.0),
    ("d day days", 86_400.0),
    ("week weeks", 604_800.0),
];
const LENGTHS: Units = &[
    ("mm millimetre millimetres millimeter millimeters", 1e-3),
    ("cm centimetre centimetres centimeter centimeters", 1e-2),
    ("dm decimetre decimetres decimeter decimeters", 0.1),
    ("m metre metres meter meters", 1.0),
    ("km kilometre kilometres kilometer kilometers", 1e3),
    ("inch inches", 0.0254),
    ("ft foot feet", 0.3048),
    ("yd yds yard yards", 0.9144),
    ("mi mile miles", 1609.344),
];
const ANGLES: Units = &[("° deg degree degrees", 1.0)];
const COUNTS: Units =
    &[("player players user users", 1.0), ("k thousand thousands", 1e3), ("m mil million millions", 1e6)];

/// A game's own steps of time.
pub const STEPS: &str =
    "tick ticks frame frames fr step steps timestep timesteps turn turns iteration gametick";
const OTHER_TIMES: &str = "month months year years";
const OTHER_LENGTHS: &str = "px pixel pixels tile tiles cell cells block blocks stud studs uu rad radians";

/// Whether `word` is in a list that spaces divide.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

impl Dimension {
    /// The size of a unit.
    pub fn scale(self, word: &str) -> Option<f64> {
        let units = match self {
            Self::Time => TIMES,
            Self::Length => LENGTHS,
            Self::Angle => ANGLES,
            Self::Count => COUNTS,
        };
        units.iter().find(|(spellings, _)| is_among(word, spellings)).map(|&(_, scale)| scale)
    }

    /// Whether a word is a unit whose size only the user knows.
    pub fn is_unsized(self, word: &str) -> bool {
        match self {
            Self::Time => is_among(word, STEPS) || is_among(word, OTHER_TIMES),
            Self::Length => is_among(word, OTHER_LENGTHS),
            Self::Angle | Self::Count => false,
        }
    }
}

pub fn is_unit(word: &str) -> bool {
    let dimensions = [Dimension::Time, Dimension::Length, Dimension::Angle, Dimension::Count];
    dimensions.iter().any(|dimension| dimension.scale(word).is_some() || dimension.is_unsized(word))
}

/// A cell such as `220.4 ms`, parted before the letters that end it.
pub fn split(cell: &str) -> Option<(&str, &str)> {
    let front = cell.trim_end_matches(|last: char| last.is_alphabetic() || last == '°');
    (!front.is_empty() && front.len() < cell.len()).then(|| (front.trim_end(), &cell[front.len()..]))
}
