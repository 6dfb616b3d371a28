//! A file or a preset, read but not yet typed.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::syntax::Node;
use super::{ScenarioError, presets, typed};
use crate::formats::read_text;

const MOST_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// What messages call it.
    pub origin: String,
    /// What its paths are relative to.
    pub folder: PathBuf,
    /// A preset's name, or a file's without its extension.
    pub name: String,
    /// For a preset, its folder within configs/.
    built_in: Option<PathBuf>,
    pub outline: Node,
}

impl Source {
    /// Opens a file or, if there is none of that name, a preset.
    pub fn open(name: &Path) -> Result<Self, ScenarioError> {
        Self::default().open_beside(name)
    }

    /// Opens a file or a preset that this source names.
    pub fn open_beside(&self, name: &Path) -> Result<Self, ScenarioError> {
        let path = self.folder.join(name);
        let wanted = self.built_in.as_ref().and_then(|folder| within_configs(folder, name));
        let is_file = self.built_in.is_none() && path.exists() && !path.is_dir();
        let preset = presets().find(|preset| {
            Path::new(preset.name) == name || wanted.as_deref() == Some(Path::new(preset.name))
        });
        if let Some(preset) = preset.filter(|_| !is_file) {
            let built_in = Path::new(preset.name).parent().map(Path::to_owned);
            let source = Self::parse(preset.text, &format!("preset {}", preset.name))?;
            return Ok(Self { name: stem(Path::new(preset.name)), built_in, ..source });
        }
        let origin = path.display().to_string();
        if !is_file {
            let names: Vec<_> = presets().map(|preset| preset.name).collect();
            let reason = format!("is neither a file nor a preset; the presets are: {}", names.join(", "));
            return Err(ScenarioError::new("", reason).at(&origin, None));
        }
        let source = Self::parse(&read_text(&path, MOST_BYTES)?, &origin)?;
        Ok(Self {
            folder: path.parent().map(Path::to_owned).unwrap_or_default(),
            name: stem(&path),
            ..source
        })
    }

    pub fn parse(text: &str, origin: &str) -> Result<Self, ScenarioError> {
        let outline = Node::parse(text).map_err(|error| ScenarioError { origin: origin.into(), ..error })?;
        Ok(Self { origin: origin.into(), outline, ..Self::default() })
    }

    /// A value that was written inside this source.
    pub fn part(&self, outline: Node) -> Self {
        Self { outline, ..self.clone() }
    }

    /// Whether the user wrote this field of that structure. A preset's are nobody's choice.
    pub fn gives(&self, structure: &str, field: &str) -> bool {
        let structure = self.outline.position(structure).map(|at| &self.outline.items[at]);
        self.built_in.is_none() && structure.is_some_and(|structure| structure.position(field).is_some())
    }

    /// Whether it has a field that only experiments have.
    pub fn is_experiment(&self) -> bool {
        let fields = ["scenario", "vary", "seeds", "set", "expect"];
        self.outline.word == "Experiment" || fields.iter().any(|field| self.outline.position(field).is_some())
    }

    pub fn typed<T: DeserializeOwned>(&self) -> Result<T, ScenarioError> {
        typed::from_outline(self.outline.clone())
            .map_err(|error| ScenarioError { origin: self.origin.clone(), ..error })
    }

    /// An error at the line of `field`.
    pub fn blame(&self, field: &str, reason: impl Into<String>) -> ScenarioError {
        ScenarioError::new(field, reason).at(&self.origin, self.outline.line_of(field))
    }
}

/// Reads any settings from RON text, as a scenario's are read. `origin` is what messages call the text.
pub fn parse_settings<T: DeserializeOwned>(text: &str, origin: &str) -> Result<T, ScenarioError> {
    Source::parse(text, origin).and_then(|source| source.typed()).map_err(|error| error.at(origin, None))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name of the preset that a built-in file means by a relative path.
fn within_configs(folder: &Path, path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("..") {
        Ok(rest) => within_configs(folder.parent()?, rest),
        Err(_) => Some(folder.join(path).with_extension("")),
    }
}
