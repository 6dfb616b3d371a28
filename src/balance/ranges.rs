//! The settings that a policy offers for tuning.

use std::fmt;

use crate::stats::significant;

/// The values that `hexpeer tune` may give one setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    key: &'static str,
    values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Values {
    Linear(f64, f64),
    Log(f64, f64),
    /// This far below the setting before it, on a logarithmic scale.
    Below(f64, f64),
    OneOf(&'static [&'static str]),
}

impl Range {
    /// The trigger of the threshold policies, and what they shed down to.
    pub(super) const OVERLOADED: Self = Self::linear("overloaded", 0.8, 1.0);
    pub(super) const TARGET: Self = Self { key: "target", values: Values::Below(0.005, 0.3) };

    pub(super) const fn linear(key: &'static str, least: f64, most: f64) -> Self {
        Self { key, values: Values::Linear(least, most) }
    }

    pub(super) const fn log(key: &'static str, least: f64, most: f64) -> Self {
        Self { key, values: Values::Log(least, most) }
    }

    pub(super) const fn one_of(key: &'static str, values: &'static [&'static str]) -> Self {
        Self { key, values: Values::OneOf(values) }
    }

    pub(super) const fn switch(key: &'static str) -> Self {
        Self::one_of(key, &["false", "true"])
    }

    /// Whether nearby shares give like values.
    pub(crate) fn is_ordered(&self) -> bool {
        !matches!(self.values, Values::OneOf(_))
    }

    /// Each range's key and its value in RON, at these shares of the way through them. Numbers have three digits.
    pub(crate) fn values_at(ranges: &[Self], shares: &[f64]) -> Vec<(&'static str, String)> {
        let mut number = 0.0;
        let value = |(range, &share): (&Self, &f64)| {
            let on_log_scale = |least: f64, most: f64| least * libm::pow(most / least, share);
            let exact = match range.values {
                Values::Linear(least, most) => least + share * (most - least),
                Values::Log(least, most) => on_log_scale(least, most),
                Values::Below(least, most) => number - on_log_scale(least, most),
                Values::OneOf(all) => {
                    return (range.key, all[((share * all.len() as f64) as usize).min(all.len() - 1)].into());
                }
            };
            number = significant(exact, 3);
            (range.key, number.to_string())
        };
        ranges.iter().zip(shares).map(value).collect()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.key)?;
        match self.values {
            Values::Linear(least, most) | Values::Log(least, most) => write!(out, "{least} to {most}"),
            Values::Below(least, most) => write!(out, "{least} to {most} below that"),
            Values::OneOf(all) => write!(out, "{}", all.join(" or ")),
        }
    }
}
