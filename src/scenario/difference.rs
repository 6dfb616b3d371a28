//! The settings in which two scenarios differ.

use serde::{Deserialize, Serialize};

use super::source::Source;
use super::syntax::Node;
use super::{Scenario, ScenarioError};

/// One setting that differs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its dotted path, as for `--set`.
    pub key: String,
    /// Its old value, in RON.
    pub before: String,
    /// Its new value.
    pub after: String,
}

/// Goes down as far as both have the same shape.
fn compare(key: &str, before: &Node, after: &Node, found: &mut Vec<Difference>) {
    let keys = |node: &Node| node.items.iter().map(|item| item.key.clone()).collect::<Vec<_>>();
    if (&before.word, before.bracket, keys(before)) != (&after.word, after.bracket, keys(after)) {
        return found.push(Difference {
            key: key.into(),
            before: before.to_string(),
            after: after.to_string(),
        });
    }
    for (at, (old, new)) in before.items.iter().zip(&after.items).enumerate() {
        compare(format!("{key}.{}", before.step(at)).trim_start_matches('.'), old, new, found);
    }
}

impl Scenario {
    /// The changes that make it into `other`. What is plugged in is no setting, and is left out.
    pub(crate) fn differences(&self, other: &Self) -> Result<Vec<Difference>, ScenarioError> {
        let outline = |it: &Self| Node::parse(&Self { plugged_in: Vec::new(), ..it.clone() }.to_ron()?);
        let mut found = Vec::new();
        compare("", &outline(self)?, &outline(other)?, &mut found);
        Ok(found)
    }

    /// Reads a scenario that a result stored, as it is: its paths stay as written, and what a later release refuses
    /// to run still opens.
    pub(crate) fn from_stored(text: &str, changes: &[(String, String)]) -> Result<Self, ScenarioError> {
        let mut source = Source::parse(text, "the stored scenario")?;
        for (key, value) in changes {
            super::Override::new(key, value).splice(&mut source.outline)?;
        }
        source.typed()
    }
}
