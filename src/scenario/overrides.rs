//! Changing one setting by its dotted path.

use std::path::PathBuf;
use std::str::FromStr;

use super::syntax::Node;
use super::{Scenario, ScenarioError, typed};

const MOST_STEPS: usize = 16;

/// A new value for one setting, as given to `--set KEY=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    key: String,
    value: String,
    /// The file and line that it was written in, if any.
    pub(crate) written_at: Option<(String, Option<u32>)>,
    /// What its paths are relative to.
    pub(crate) folder: PathBuf,
}

impl Override {
    /// `key` is a dotted path such as `players.count`, and `value` is RON.
    pub fn new(key: &str, value: &str) -> Self {
        Self { key: key.trim().into(), value: value.trim().into(), written_at: None, folder: PathBuf::new() }
    }

    /// The setting's dotted path.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Whether it sets `field`, or a structure that holds it.
    pub(crate) fn covers(&self, field: &str) -> bool {
        field.strip_prefix(&self.key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// If it replaces this field of that structure, whether it gives it a value or leaves it to its default.
    pub(super) fn gives(&self, structure: &str, field: &str) -> Option<bool> {
        if self.key == structure {
            return Some(Node::parse(&self.value).is_ok_and(|value| value.position(field).is_some()));
        }
        (self.key.split_once('.') == Some((structure, field))).then_some(true)
    }

    /// The value in one standard spelling, and a string without its quotes.
    pub(crate) fn label(&self) -> String {
        let spelled = |node: Node| node.text().unwrap_or_else(|| node.to_string());
        let label = Node::parse(&self.value).map_or_else(|_| self.value.clone(), spelled);
        label.strip_suffix("()").filter(|name| !name.is_empty()).unwrap_or(&label).to_owned()
    }

    pub(crate) fn blame(&self, error: ScenarioError) -> ScenarioError {
        match &self.written_at {
            Some((origin, line)) => error.at(origin, *line),
            None => error.at(&format!("in `{}={}`", self.key, self.value), None),
        }
    }

    pub(super) fn apply(&self, scenario: &Scenario) -> Result<Scenario, ScenarioError> {
        let spliced = || {
            let mut root = Node::parse(&scenario.to_ron()?)?;
            self.splice(&mut root)?;
            typed::from_outline(root)
        };
        let mut changed: Scenario = spliced().map_err(|error| self.blame(error))?;
        changed.anchor_paths(&self.folder);
        // Whoever names a built-in part no longer wants the one that was plugged in.
        changed.plugged_in.retain(|part| *part != self.key);
        Ok(changed)
    }

    /// Puts the value into an outline.
    pub(super) fn splice(&self, root: &mut Node) -> Result<(), ScenarioError> {
        let target = self.reach(root)?;
        // A shell eats quotes, so text may come without them.
        if target.text().is_some() && !self.value.starts_with('"') {
            target.assign(Node::string(&self.value));
        } else {
            target.assign(
                Node::parse(&self.value).map_err(|error| ScenarioError::new(&self.key, error.reason))?,
            );
        }
        Ok(())
    }

    /// Finds the key's node. What is absent is made, and ron then says whether it may exist.
    fn reach<'a>(&self, root: &'a mut Node) -> Result<&'a mut Node, ScenarioError> {
        let steps: Vec<_> = self.key.split('.').collect();
        let is_word =
            |step: &&str| !step.is_empty() && step.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if steps.len() > MOST_STEPS || !steps.iter().all(is_word) {
            return Err(ScenarioError::new(
                "",
                "a key is a dotted path, such as players.count or events.0.at_s",
            ));
        }
        let mut node = root;
        for (depth, step) in steps.iter().enumerate() {
            let index = step.parse::<usize>().ok();
            if node.word == "None" {
                node.assign(Node { bracket: Some('('), ..Node::default() });
            }
            let count = node.items.len();
            let by_index = node.bracket == Some('[') || node.items.iter().any(|item| item.key.is_none());
            let refuse = |reason: String| Err(ScenarioError::new(steps[..depth].join("."), reason));
            let at = match node.position(step) {
                Some(at) => at,
                None if node.bracket.is_none() => {
                    return refuse(format!("is {node}, which has no field `{step}`"));
                }
                None if by_index && !(node.bracket == Some('[') && index == Some(count)) => {
                    return refuse(format!("has {count} values, numbered from 0, and no `{step}`"));
                }
                None => {
                    let key = (!by_index).then(|| (*step).to_owned());
                    node.items.push(Node { key, word: "None".into(), ..Node::default() });
                    count
                }
            };
            node = &mut node.items[at];
        }
        Ok(node)
    }
}

impl FromStr for Override {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| ScenarioError::new("", "expected KEY=VALUE, such as players.count=10k"))?;
        Ok(Self::new(key, value))
    }
}
