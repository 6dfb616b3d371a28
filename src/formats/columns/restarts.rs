//! Tells a clock that starts again from rows that are merely unsorted.

/// Rows in a stretch that keeps to one direction of time, on average, for the stretches to be taken for rounds.
const LEAST_STRETCH: usize = 4;
/// How much longer the way must be in the order of time than in the file's.
const ZIGZAG: f64 = 1.5;

/// A time, and a position or a count.
pub type Point = (f64, [f64; 2]);

/// The evidence from the rows of one series or of many. Rounds are long stretches of rows in order, and sorting them
/// by time shuffles them into a zigzag. Sorting rows that are only out of order shortens their way instead.
#[derive(Default)]
pub struct Restarts {
    steps: usize,
    turns: usize,
    as_written: f64,
    as_sorted: f64,
}

/// Where a series in the file's order first turns against its own direction, and how often it does.
pub fn turns(points: impl Iterator<Item = Point> + Clone) -> Option<(usize, usize)> {
    let steps = || points.clone().zip(points.clone().skip(1)).map(|(a, b)| b.0 - a.0);
    let (ups, downs) =
        (steps().filter(|&step| step > 0.0).count(), steps().filter(|&step| step < 0.0).count());
    let first = steps().position(|step| if ups >= downs { step < 0.0 } else { step > 0.0 })?;
    Some((first + 1, ups.min(downs)))
}

/// Whether so many turns leave stretches long enough to be rounds.
pub fn are_few(turns: usize, rows: usize) -> bool {
    turns * LEAST_STRETCH < rows
}

/// The length of the way through some points.
pub fn length(points: impl Iterator<Item = Point> + Clone) -> f64 {
    let step = |((_, a), (_, b)): (Point, Point)| (a[0] - b[0]).abs() + (a[1] - b[1]).abs();
    points.clone().zip(points.skip(1)).map(step).sum()
}

pub fn is_zigzag(merged: f64, apart: f64) -> bool {
    merged > ZIGZAG * apart
}

impl Restarts {
    /// Adds a series that has turns.
    pub fn add(&mut self, rows: usize, turns: usize, as_written: f64, as_sorted: f64) {
        self.steps += rows;
        self.turns += turns;
        self.as_written += as_written;
        self.as_sorted += as_sorted;
    }

    pub fn are_likely(&self) -> bool {
        are_few(self.turns, self.steps) && is_zigzag(self.as_sorted, self.as_written)
    }
}
