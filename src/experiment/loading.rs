//! Reading an experiment's file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::arena::{Draw, draw};
use super::axis::{Axis, Pace, Step, range};
use super::expectation::Expectation;
use super::tolerance::Tolerances;
use super::{Experiment, Requirement};
use crate::scenario::source::Source;
use crate::scenario::syntax::Node;
use crate::scenario::{Draft, Override, ScenarioError};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename = "Experiment")]
struct File {
    name: Option<String>,
    scenario: Option<String>,
    set: Vec<(String, String)>,
    vary: Vec<AxisText>,
    seeds: Option<u64>,
    require: Vec<Requirement>,
    expect: Vec<Expectation>,
    tolerances: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
enum AxisText {
    Values { key: String, values: Vec<String> },
    Linear { key: String, from: f64, to: f64, step: f64 },
    Log { key: String, from: f64, to: f64, factor: Option<f64>, points: Option<u32> },
    Variants { name: String, variants: Vec<Variant> },
    Scenarios(Vec<String>),
    Drawn { count: Option<u32>, seed: Option<u64>, most_players: Option<u32>, maps: Option<bool> },
    Zip(Vec<AxisText>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Variant {
    label: String,
    scenario: Option<String>,
    #[serde(default)]
    set: Vec<(String, String)>,
}

impl Experiment {
    /// Reads an experiment or a scenario, from a RON file or, if there is none of that name, a preset.
    pub fn load(name: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        let mut source = Source::open(name.as_ref())?;
        if !source.is_experiment() {
            return Draft::from_source(source).map(Self::new);
        }
        let inline =
            source.outline.position("scenario").filter(|&at| source.outline.items[at].bracket.is_some());
        let inline = inline.map(|at| source.outline.items.remove(at)).map(|outline| source.part(outline));
        quote_settings(&mut source.outline)
            .map_err(|error| ScenarioError { origin: source.origin.clone(), ..error })?;
        let file: File = source.typed()?;
        let scenario = match (inline, &file.scenario) {
            (Some(_), Some(_)) => return Err(source.blame("scenario", "is given twice")),
            (Some(inline), None) => Draft::from_source(inline)?,
            (None, Some(name)) => open_scenario(&source, name, "scenario")?,
            (None, None) => Draft::load("default")?,
        };
        let mut tolerances = Tolerances::default();
        for (metric, amount) in &file.tolerances {
            tolerances
                .set(metric, amount)
                .map_err(|reason| source.blame(&format!("tolerances.{metric}"), reason.to_string()))?;
        }
        let axes =
            file.vary.into_iter().enumerate().map(|(at, text)| axis(&source, text, &format!("vary.{at}")));
        let experiment = Self {
            name: file.name.unwrap_or_else(|| source.name.clone()),
            set: overrides(&source, file.set, "set"),
            axes: axes.collect::<Result<_, _>>()?,
            seeds: file.seeds.unwrap_or(1),
            require: file.require,
            expect: file.expect,
            tolerances,
            ..Self::new(scenario)
        };
        for (at, expectation) in experiment.expect.iter().enumerate() {
            expectation.validate().map_err(|reason| source.blame(&format!("expect.{at}"), reason))?;
        }
        Ok(experiment)
    }
}

/// A setting's value has a type only once it is in a scenario, so until then it travels as a string.
fn quote_settings(node: &mut Node) -> Result<(), ScenarioError> {
    let quoted = |value: &Node| Node { line: value.line, ..Node::string(&value.to_string()) };
    match (node.key.as_deref(), node.bracket) {
        (Some("values"), Some('[')) => node.items = node.items.iter().map(quoted).collect(),
        (Some("only" | "tolerances"), Some('{')) => {
            for item in node.items.iter_mut().filter(|item| item.text().is_none()) {
                item.assign(Node::string(&item.to_string()));
            }
        }
        // A list of pairs keeps the order, which a map would lose.
        (Some("set"), Some('{')) if node.items.iter().all(|item| item.key.is_some()) => {
            let pair = |(at, item): (usize, &Node)| {
                let items = vec![Node::string(&node.step(at)), quoted(item)];
                Node { bracket: Some('('), items, line: item.line, ..Node::default() }
            };
            (node.items, node.bracket) = (node.items.iter().enumerate().map(pair).collect(), Some('['));
        }
        (Some("set"), _) => {
            let reason = "must be a map in braces, such as {\"players.count\": 1000}";
            return Err(ScenarioError::new("set", reason).at("", Some(node.line)));
        }
        _ => node.items.iter_mut().try_for_each(quote_settings)?,
    }
    Ok(())
}

fn open_scenario(source: &Source, name: &str, field: &str) -> Result<Draft, ScenarioError> {
    let opened = source.open_beside(Path::new(name));
    Draft::from_source(opened.map_err(|error| match error.line {
        Some(_) => error,
        None => source.blame(field, error.to_string()),
    })?)
}

fn written_in(source: &Source, field: &str, change: &mut Override) {
    change.written_at = Some((source.origin.clone(), source.outline.line_of(field)));
    change.folder = source.folder.clone();
}

fn overrides(source: &Source, pairs: Vec<(String, String)>, field: &str) -> Vec<Override> {
    let mut changes: Vec<_> = pairs.iter().map(|(key, value)| Override::new(key, value)).collect();
    for (at, change) in changes.iter_mut().enumerate() {
        written_in(source, &format!("{field}.{at}"), change);
    }
    changes
}

fn axis(source: &Source, text: AxisText, field: &str) -> Result<Axis, ScenarioError> {
    let located = |mut axis: Axis| {
        for (at, step) in axis.steps.iter_mut().enumerate() {
            step.set
                .iter_mut()
                .for_each(|change| written_in(source, &format!("{field}.values.{at}"), change));
        }
        axis
    };
    let ranged = |key: &str, from, to, pace| match range(from, to, pace) {
        Ok(values) => Ok(located(Axis::values(key, values))),
        Err(reason) => Err(source.blame(field, reason)),
    };
    match text {
        AxisText::Values { key, values } => Ok(located(Axis::values(&key, values))),
        AxisText::Linear { key, from, to, step } => ranged(&key, from, to, Pace::Step(step)),
        AxisText::Log { key, from, to, factor, points } => match (factor, points) {
            (Some(factor), None) => ranged(&key, from, to, Pace::Factor(factor)),
            (None, Some(points)) => ranged(&key, from, to, Pace::LogPoints(points)),
            _ => Err(source.blame(field, "needs either `factor` or `points`")),
        },
        AxisText::Variants { name, variants } => {
            let step = |(at, Variant { label, scenario, set })| {
                let field = format!("{field}.variants.{at}");
                let step = Step { set: overrides(source, set, &format!("{field}.set")), ..Step::new(label) };
                match scenario {
                    Some(name) => open_scenario(source, &name, &field).map(|draft| step.scenario(draft)),
                    None => Ok(step),
                }
            };
            Ok(Axis::new(name, variants.into_iter().enumerate().map(step).collect::<Result<_, _>>()?))
        }
        AxisText::Scenarios(names) => {
            let drafts = names.iter().map(|name| open_scenario(source, name, field));
            let steps = drafts.map(|draft| draft.map(|draft| Step::new(draft.source_name()).scenario(draft)));
            Ok(Axis::new("scenario", steps.collect::<Result<_, _>>()?))
        }
        AxisText::Drawn { count, seed, most_players, maps } => {
            let steps = draw(Draw {
                count: count.unwrap_or(30),
                seed: seed.unwrap_or(1),
                most_players,
                maps: maps.unwrap_or(true),
            });
            Ok(Axis::new("workload", steps.map_err(|error| source.blame(field, error.to_string()))?))
        }
        AxisText::Zip(parts) => {
            let mut axes = parts
                .into_iter()
                .enumerate()
                .map(|(at, part)| axis(source, part, &format!("{field}.0.{at}")));
            let first = axes.next().ok_or_else(|| source.blame(field, "zips nothing"))??;
            axes.try_fold(first, |all, next| {
                all.zip(next?).map_err(|error| source.blame(field, error.to_string()))
            })
        }
    }
}
