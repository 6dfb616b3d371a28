//! One figure or table for a paper, from a sweep's folder.

mod drawing;
mod grid;
mod tables;

use std::fs;
use std::path::Path;

use super::Done;
use super::page::failed;
use crate::experiment::{ExperimentError, Results, write_atomically};
use grid::Grid;

/// Every such file holds this, so that it may be replaced.
const SIGNATURE: &str = "Made by hexpeer plot";

/// A metric against a varied setting. Nothing is averaged but seeds: each other varied setting makes groups.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plot {
    /// A varied key.
    pub x: String,
    /// A metric.
    pub y: String,
    /// The varied key that comes first in the groups' names, and along which `against` lies.
    pub by: Option<String>,
    /// Keys, each with the only label to keep.
    pub only: Vec<(String, String)>,
    /// A label of `by`. The others are then shown as their paired differences from it.
    pub against: Option<String>,
    /// Whether each axis is logarithmic. `None` goes by its values.
    pub is_log: [Option<bool>; 2],
    /// In place of the axes' own.
    pub labels: [Option<String>; 2],
    /// Above the figure. A paper has its caption instead.
    pub title: Option<String>,
    /// One column's, 85, unless it is given. Text has 8 points at any size.
    pub width_mm: Option<f64>,
    /// `None` follows from the width.
    pub height_mm: Option<f64>,
    /// Whether to replace a file that hexpeer did not write.
    pub overwrite: bool,
}

fn refuse<T>(reason: String) -> Done<T> {
    Err(ExperimentError::Refused(reason))
}

impl Plot {
    /// With the usual look.
    pub fn new(x: impl Into<String>, y: impl Into<String>) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// Writes a file that ends in .svg, .pdf, .tex or .md. It gives what a caption should say, a sentence at a time.
    pub fn write(&self, results: &Results, file: &Path) -> Done<Vec<String>> {
        let kind = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !["svg", "pdf", "tex", "md"].contains(&&*kind) {
            return refuse(format!("{} must end in .svg, .pdf, .tex or .md", file.display()));
        }
        let is_ours = |bytes: Vec<u8>| bytes.windows(SIGNATURE.len()).any(|it| it == SIGNATURE.as_bytes());
        if !self.overwrite && file.exists() && !fs::read(file).is_ok_and(is_ours) {
            return refuse(format!(
                "hexpeer plot did not write {}; choose another name, or add --overwrite",
                file.display()
            ));
        }
        let mut grid = Grid::of(self, results)?;
        let svg = if ["svg", "pdf"].contains(&&*kind) { drawing::svg(self, &grid)? } else { String::new() };
        grid.caption.extend(
            svg.contains('…')
                .then(|| "Some text is cut short; give a larger size, or shorter labels.".into()),
        );
        let bytes = match &*kind {
            "tex" => {
                format!("% {SIGNATURE}. It needs \\usepackage{{booktabs}}.\n{}", tables::latex(self, &grid))
                    .into()
            }
            "md" => format!("<!-- {SIGNATURE} -->\n\n{}", tables::markdown(self, &grid)).into(),
            "svg" => format!("{svg}<!-- {SIGNATURE} -->\n").into(),
            _ => drawing::pdf(&svg)?,
        };
        if let Some(folder) = file.parent() {
            fs::create_dir_all(folder).map_err(failed)?;
        }
        write_atomically(file, |out| out.write_all(&bytes)).map(|()| grid.caption)
    }
}
