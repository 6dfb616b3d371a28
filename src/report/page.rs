//! What a report holds, and writing it. The template escapes all text; only charts and replays go in as they are.

use super::tone::Tone;
use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::Done;
use super::chart::{Chart, REGION_COLOURS};
use super::map::DENSITY_COLOURS;
use super::table::Table;
use super::words;
use crate::architecture::Layout;
use crate::experiment::{Edition, ExperimentError, REPORT, Replay, chart_signature, is_foreign};
use crate::text::printable;

#[derive(Default, Serialize)]
pub(super) struct Page {
    pub kind: &'static str,
    pub title: String,
    pub subtitle: String,
    /// A paragraph each; the first leads.
    pub finding: Vec<String>,
    pub tone: Tone,
    /// Further paragraphs of the finding, each with what shows it.
    pub claims: Vec<Claim>,
    pub notes: Vec<String>,
    /// Headline figures, each with its name.
    pub figures: Vec<(&'static str, String)>,
    /// What the headline delays leave out.
    pub delay_caveat: String,
    pub sections: Vec<Section>,
}

#[derive(Default, Serialize)]
pub(super) struct Claim {
    pub text: String,
    /// A [`Figure`]'s name.
    pub chart: &'static str,
    /// A moment of the replay, and a place in it.
    pub time_s: Option<f64>,
    pub at_m: Option<[f64; 2]>,
}

#[derive(Default, Serialize)]
pub(super) struct Section {
    pub title: String,
    pub text: String,
    pub figures: Vec<Figure>,
    pub tables: Vec<Table>,
    pub player: Option<Player>,
    /// Code, each piece with its heading.
    pub listings: Vec<(&'static str, String)>,
    pub is_folded: bool,
}

#[derive(Serialize)]
pub(super) struct Figure {
    /// The name of its file, without the extension. It never holds a user's text.
    pub name: String,
    pub title: String,
    pub svg: String,
    /// In JSON.
    pub tips: String,
}

/// Maps on one time slider.
#[derive(Default, Serialize)]
pub(super) struct Player {
    pub panes: usize,
    /// What the players of one host are called, and whether they are a place.
    pub part: &'static str,
    pub has_places: bool,
    pub workloads: Vec<String>,
    pub replays: Vec<Embedded>,
}

#[derive(Serialize)]
pub(super) struct Embedded {
    pub workload: usize,
    pub label: String,
    /// Numbers and fixed words only, so it is safe inside a script element.
    pub json: String,
}

impl Player {
    pub fn new(panes: usize, layout: Layout) -> Self {
        Self { panes, part: words::part(layout), has_places: words::has_places(layout), ..Self::default() }
    }
}

impl Embedded {
    pub fn new(workload: usize, label: &str, replay: &Replay) -> Done<Self> {
        Ok(Self { workload, label: label.into(), json: serde_json::to_string(replay).map_err(failed)? })
    }
}

impl Section {
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { title: title.into(), text: text.into(), ..Self::default() }
    }

    /// Adds a chart, unless it has nothing to show.
    pub fn draw(&mut self, name: impl Into<String>, chart: &Chart) -> Done<()> {
        if !chart.is_empty() {
            let (svg, tips) = chart.svg().map_err(failed)?;
            self.figures.push(Figure {
                name: name.into(),
                title: chart.title.clone(),
                svg,
                tips: serde_json::to_string(&tips).map_err(failed)?,
            });
        }
        Ok(())
    }

    pub fn with(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    pub fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    fn is_empty(&self) -> bool {
        let has_rows = self.tables.iter().any(|table| !table.is_empty());
        self.figures.is_empty() && self.listings.is_empty() && self.player.is_none() && !has_rows
    }
}

pub(super) fn failed(error: impl ToString) -> ExperimentError {
    ExperimentError::Failed(format!("the report could not be made: {}", error.to_string()))
}

impl Page {
    pub fn write(mut self, folder: &Path) -> Done<PathBuf> {
        self.sections.retain(|section| !section.is_empty());
        let is_drawn = |name: &str| self.sections.iter().flat_map(|it| &it.figures).any(|it| it.name == name);
        let has_replay = self.sections.iter().any(|it| it.player.is_some());
        for claim in &mut self.claims {
            (claim.chart, claim.time_s) =
                (if is_drawn(claim.chart) { claim.chart } else { "" }, claim.time_s.filter(|_| has_replay));
        }
        let html = self.html().map_err(failed)?;
        let (edition, [page, charts]) = (Edition::begin(folder)?, REPORT);
        edition.write(page, |out| out.write_all(printable(&html).as_bytes()))?;
        for figure in self.sections.iter().flat_map(|section| &section.figures) {
            let name = format!("{charts}/{}.svg", figure.name);
            // A chart that the user has edited is theirs. The page has the new one.
            if !is_foreign(&folder.join(&name)) {
                edition.write(&name, |out| {
                    write!(out, "{}{}", printable(&figure.svg), chart_signature(name.as_ref()))
                })?;
            }
        }
        edition.publish(&[charts]).map(|()| folder.join(page))
    }

    fn html(&self) -> Result<String, minijinja::Error> {
        let css =
            |colours: &[u32]| colours.iter().map(|it| format!("#{it:06x}")).collect::<Vec<_>>().join(" ");
        let context = context! {
            page => Serde(self),
            version => env!("CARGO_PKG_VERSION"),
            region_colours => css(&REGION_COLOURS),
            density_colours => css(&DENSITY_COLOURS),
            style => include_str!("assets/style.css"),
            table_script => include_str!("assets/table.js"),
            tips_script => include_str!("assets/tips.js"),
            save_script => include_str!("assets/save.js"),
            replay_script => include_str!("assets/replay.js"),
        };
        Environment::new().render_named_str("report.html", include_str!("assets/page.html"), context)
    }
}

/// Whether a folder has a report that hexpeer wrote.
pub fn has_report(folder: &Path) -> bool {
    folder.join(REPORT[0]).is_file() && !is_foreign(&folder.join(REPORT[0]))
}
