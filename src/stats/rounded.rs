//! Figures for people to read.

/// A share as a rounded percentage, such as `12.5%`.
pub fn percent(share: f64) -> String {
    format!("{}%", rounded(share * 100.0))
}

/// The nearest number with this many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// A figure to three significant digits, or to a whole number with commas if it has more digits than that.
pub fn rounded(value: f64) -> String {
    if value.abs() < 999.5 || !value.is_finite() {
        let short = significant(value, 3);
        return if short != 0.0 && short.abs() < 1e-6 {
            format!("{short:e}")
        } else {
            (short + 0.0).to_string()
        };
    }
    let mut text = format!("{value:.0}");
    let first = usize::from(value < 0.0);
    for at in (first + 1..text.len() - 2).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_are_short() {
        let figures = [0.0, 0.012345, 99.96, 999.6, -123456.7, 1e6, 2.5e-9].map(super::rounded);
        assert_eq!(figures, ["0", "0.0123", "100", "1,000", "-123,457", "1,000,000", "2.5e-9"]);
    }
}
