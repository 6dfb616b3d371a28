//! Reading and changing a scenario's numbers by their keys.

use super::syntax::Node;
use super::{Override, Scenario, ScenarioError, typed};

/// A setting's number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    pub value: f64,
    /// The setting takes whole numbers only.
    pub is_whole: bool,
}

impl Scenario {
    /// `None` unless the setting holds a number.
    pub(crate) fn number(&self, key: &str) -> Option<Number> {
        let root = Node::parse(&self.to_ron().ok()?).ok()?;
        let node = key.split('.').try_fold(&root, |node, step| Some(&node.items[node.position(step)?]))?;
        Some(Number { value: node.word.parse().ok()?, is_whole: self.with_numbers([(key, 1.5)]).is_err() })
    }

    /// Whether a name is a key. It need not hold under this scenario's variants, but it begins with one of its fields.
    pub(crate) fn has_field_for(&self, key: &str) -> bool {
        let root = self.to_ron().ok().and_then(|text| Node::parse(&text).ok());
        let field = key.split('.').next().unwrap_or_default();
        // A bare `players` or `time` is a column of someone's own, since no cell would hold the whole structure.
        let is_choice =
            ["seed", "mobility", "interest", "architecture", "balancer", "entities"].contains(&key);
        root.is_some_and(|root| root.position(field).is_some()) && (is_choice || key != field)
    }

    /// A copy with other numbers.
    pub(crate) fn with_numbers<'a>(
        &self,
        numbers: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<Self, ScenarioError> {
        let mut root = Node::parse(&self.to_ron()?)?;
        for (key, value) in numbers {
            Override::new(key, &value.to_string()).splice(&mut root)?;
        }
        typed::from_outline(root)
    }

    /// A copy for each of the sets of costs that `plausible` lists.
    pub(crate) fn plausible_twins(&self) -> Result<Vec<Self>, ScenarioError> {
        let plain = Self { plausible: Vec::new(), ..self.clone() };
        let known: Vec<_> = self
            .plausible
            .iter()
            .filter_map(|(key, factors)| Some((key.as_str(), plain.number(key)?, factors)))
            .collect();
        let twin = |nth: usize| {
            plain.with_numbers(known.iter().map(|&(key, Number { value, is_whole }, factors)| {
                let most = match key {
                    _ if key.ends_with("_share") => 1.0,
                    _ if key.ends_with("cost.variation") => crate::platform::LoopCosts::MOST_VARIATION,
                    _ => f64::MAX,
                };
                let value = (value * factors[nth]).min(most);
                (key, if is_whole { value.round().max(1.0) } else { value })
            }))
        };
        (0..known.first().map_or(0, |it| it.2.len())).map(twin).collect()
    }
}
