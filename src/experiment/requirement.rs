//! A bound on a metric, as text.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::ExperimentError;
use crate::metrics::{Metric, Requirement};
use crate::scenario::parse_number;

pub(super) fn metric_named(name: &str) -> Result<Metric, String> {
    Metric::named(name).ok_or_else(|| {
        let stem = name.split('_').next().unwrap_or_default().to_lowercase();
        let near: Vec<_> = Metric::all().map(Metric::name).filter(|known| known.starts_with(&stem)).collect();
        let hint = if near.is_empty() { String::new() } else { format!(" (there are {})", near.join(", ")) };
        format!("there is no metric `{name}`{hint}; see `hexpeer list metrics`")
    })
}

impl FromStr for Requirement {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, ExperimentError> {
        Self::parse(text).map_err(ExperimentError::Refused)
    }
}

impl Requirement {
    fn parse(text: &str) -> Result<Self, String> {
        let help =
            || format!("`{text}` is not a bound such as delay_p99_ms<=150; in a shell, put it in quotes");
        let (name, rest) = text.split_once(['<', '>']).ok_or_else(help)?;
        let number = rest.strip_prefix('=');
        let (metric, limit) = (metric_named(name.trim())?, number.unwrap_or(rest).trim());
        let limit = match limit.strip_suffix('%').filter(|_| metric.name().ends_with("_share")) {
            Some(percent) => parse_number(percent).map(|percent| percent / 100.0),
            None => parse_number(limit),
        };
        Ok(Self {
            metric,
            limit: limit.ok_or_else(help)?,
            is_upper: text[name.len()..].starts_with('<'),
            is_inclusive: number.is_some(),
        })
    }
}

impl Serialize for Requirement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Requirement {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_relation_holds_on_its_own_side() {
        for (relation, expected) in [("<=", [1, 1, 0]), ("<", [1, 0, 0]), (">=", [0, 1, 1]), (">", [0, 0, 1])]
        {
            let bound: Requirement = format!("updates {relation} 2k").parse().unwrap();
            assert_eq!(
                [1999.0, 2000.0, 2001.0].map(|value| u8::from(bound.is_met_by(Some(value)))),
                expected
            );
            assert!(!bound.is_met_by(None));
            assert_eq!(bound.to_string(), format!("updates{relation}2000"));
        }
        assert!("delay_p99<=1".parse::<Requirement>().unwrap_err().to_string().contains("delay_p99_ms"));
        assert!("updates<=NaN".parse::<Requirement>().is_err());
    }
}
