//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps grouped in thousands.

use crate::formats::error::{Fault, Parsed, shown};

/// The decimal mark of one file.
#[derive(Clone, Copy, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// A finite number.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Comma && cell.contains('.') { None } else { cell.parse().ok() };
        plain.or_else(|| self.tidied(cell)?.parse().ok()).filter(|value: &f64| value.is_finite())
    }

    /// The cell with a decimal point and no grouping, if its groups are sound.
    #[cold]
    fn tidied(self, cell: &str) -> Option<String> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, digits) = match cell.strip_prefix(['-', '\u{2212}']) {
            Some(digits) => ("-", digits),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) || digits.ends_with(',') {
            return None;
        }
        let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(a, b)| (a, Some(b)));
        let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
        let first = groups.next()?;
        let mut tidy = String::with_capacity(cell.len());
        tidy.extend([sign, first]);
        for group in groups {
            let sound = group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
            if !sound || first.len() > 3 || first.starts_with('0') {
                return None;
            }
            tidy.push_str(group);
        }
        tidy.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        Some(tidy)
    }
}

pub fn is_number(cell: &str) -> bool {
    Decimal::Point.parse(cell).or_else(|| Decimal::Comma.parse(cell)).is_some()
}

/// A number in a format that programs write. These never group thousands, so a comma is a decimal mark.
pub fn number(word: &str, line: u32, what: &str) -> Parsed<f64> {
    let value = word.parse().or_else(|_| word.replace(',', ".").parse()).ok();
    value
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| Fault::at(line, format!("{what} is {}, which is not a finite number", shown(word))))
}

/// Whether a spreadsheet has cut a long whole number down to something like `7.65612E+16`.
pub fn has_lost_digits(cell: &str) -> bool {
    let Some((mantissa, exponent)) = cell.split_once("E+").or_else(|| cell.split_once("e+")) else {
        return false;
    };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    // R writes round numbers such as 1e+05 that way too, and loses nothing.
    let is_cut = |exponent: usize| digits <= exponent.min(15) && (exponent >= 11 || digits >= 3);
    is_number(mantissa) && exponent.parse().is_ok_and(is_cut)
}
