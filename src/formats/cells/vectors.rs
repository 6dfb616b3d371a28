//! Positions in one cell, as engines print them: `(1.5, 2)`, `[1, 2, 3]`, `Vector3(1, 2, 3)`, `X=1 Y=2 Z=3`.

use super::numbers::Decimal;

/// The x, y and perhaps z of a vector.
pub fn parse(cell: &str) -> Option<[Option<f64>; 3]> {
    let inside = match cell.strip_suffix([')', ']', '}', '>']) {
        Some(open) => open.split_once(['(', '[', '{', '<'])?.1.trim(),
        None => cell,
    };
    // The widest separator wins, so that "(1,5, 2,5)" keeps its decimal commas.
    let separator = [";", "|", ", ", " ", ","].into_iter().find(|separator| inside.contains(separator))?;
    let mut vector = [None; 3];
    for (place, part) in inside.split(separator).map(str::trim).filter(|part| !part.is_empty()).enumerate() {
        let (axis, number) = match part.split_once([':', '=']) {
            Some((name, number)) => (axis_named(name.trim_matches([' ', '"', '\'']))?, number.trim()),
            None => (place, part),
        };
        let mark = if number.contains(',') { Decimal::Comma } else { Decimal::Point };
        if vector.get_mut(axis)?.replace(mark.parse(number)?).is_some() {
            return None;
        }
    }
    (vector[0].is_some() && vector[1].or(vector[2]).is_some()).then_some(vector)
}

/// Whether a cell is a vector that cannot be mistaken for several cells.
pub fn is_bracketed(cell: &str) -> bool {
    cell.ends_with([')', ']', '}', '>']) && parse(cell).is_some()
}

pub fn axis_named(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name))
}
