//! The figures that a plot shows: a row for each step of its x, and a column for each group.

use std::collections::BTreeMap;

use super::{Done, Plot, refuse};
use crate::experiment::{Contrast, PointResult, Results};
use crate::metrics::Metric;
use crate::report::chart::Ranged;
use crate::report::curves::{self, Names, has_results};
use crate::report::plots::falls_short;
use crate::report::words::{self, Quantity, counted};
use crate::stats::{Estimate, rounded};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub figure: Ranged,
    /// For a difference, after Holm's correction.
    pub p: Option<f64>,
    pub fails_players: bool,
}

#[derive(Default)]
pub(super) struct Grid {
    /// In rising order, if they are numbers.
    pub steps: Vec<String>,
    pub groups: Vec<String>,
    /// By step and group.
    pub entries: BTreeMap<(usize, usize), Entry>,
    pub caption: Vec<String>,
}

/// Whether a user means this label. A number may be written in any way, and a variant without its settings.
fn is_meant(label: &str, typed: &str) -> bool {
    let (number, bare) = (crate::scenario::parse_number, |text: &str| text.replace(' ', ""));
    bare(label) == bare(typed)
        || label.split('(').next() == Some(typed)
        || number(label).is_some_and(|it| number(typed) == Some(it))
}

fn place_in(list: &mut Vec<String>, item: String) -> usize {
    list.iter().position(|it| *it == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

struct Columns<'a>(&'a Results, Vec<&'a str>);

impl<'a> Columns<'a> {
    fn find(&self, key: &str) -> Done<usize> {
        let varied = if self.1.is_empty() { "nothing".into() } else { self.1.join(", ") };
        self.1
            .iter()
            .position(|it| *it == key)
            .map_or_else(|| refuse(format!("{key} is not varied in this sweep, which varies {varied}")), Ok)
    }

    fn label(&self, column: usize, typed: &str) -> Done<&'a str> {
        let mut labels = Vec::new();
        self.0
            .points
            .iter()
            .map(|point| point.labels[column].as_str())
            .for_each(|it| labels.extend(Some(it).filter(|it| !labels.contains(it))));
        let meant: Vec<_> = labels.iter().copied().filter(|label| is_meant(label, typed)).collect();
        match (labels.iter().find(|label| **label == typed), &meant[..]) {
            (Some(label), _) | (None, [label]) => Ok(label),
            _ => refuse(format!(
                "{typed} is not just one of the values of {}: {}",
                self.1[column],
                labels.join(", ")
            )),
        }
    }

    fn are_zipped(&self, a: usize, b: usize) -> bool {
        self.0
            .manifest
            .axes
            .iter()
            .any(|axis| [a, b].iter().all(|&at| axis.iter().any(|it| it == self.1[at])))
    }
}

impl Grid {
    pub fn of(plot: &Plot, results: &Results) -> Done<Self> {
        let columns = Columns(results, results.manifest.columns().collect());
        let (x, by) = (columns.find(&plot.x)?, plot.by.as_deref().map(|key| columns.find(key)).transpose()?);
        if results.manifest.is_sampled() {
            return refuse("a sampled sweep changes every setting at once, so it has no curves; its report and sensitivity.csv rank them".into());
        }
        if Metric::named(&plot.y).is_none() {
            return refuse(format!("{} is not a metric; `hexpeer list metrics` names them", plot.y));
        }
        if by.is_some_and(|by| columns.are_zipped(x, by)) {
            return refuse(format!("--by must name another axis than that of {}", plot.x));
        }
        let only = plot
            .only
            .iter()
            .map(|(key, typed)| columns.find(key).and_then(|at| Ok((at, columns.label(at, typed)?))));
        let only = only.collect::<Done<Vec<_>>>()?;
        let is_kept = |point: &PointResult| {
            has_results(point) && only.iter().all(|&(at, label)| point.labels[at] == label)
        };
        let is_free =
            |at: &usize| !columns.are_zipped(x, *at) && only.iter().all(|it| !columns.are_zipped(it.0, *at));
        let named: Vec<usize> = by
            .into_iter()
            .chain((0..columns.1.len()).filter(|at| by.is_none_or(|by| !columns.are_zipped(by, *at))))
            .filter(is_free)
            .collect();
        let names = Names::of(results);
        let word =
            |point: &PointResult, at: usize| names.words([(columns.1[at], point.labels[at].as_str())]).pop();

        let mut grid = Self::default();
        let mut entries: Vec<(&PointResult, Entry)> = match &plot.against {
            Some(typed) => grid.differences(plot, &columns, (by.unwrap_or(x), typed), &is_kept, &word)?,
            None => {
                let entry = |point| {
                    Some((
                        point,
                        Entry {
                            figure: curves::mean(point, &plot.y)?,
                            p: None,
                            fails_players: falls_short(point),
                        },
                    ))
                };
                results.points.iter().filter(|point| is_kept(point)).filter_map(entry).collect()
            }
        };
        if entries.is_empty() {
            return refuse(format!(
                "{} has no value at any of those points: it has no meaning there, or too few runs have finished",
                plot.y
            ));
        }
        let group = |point: &PointResult| {
            named.iter().filter_map(|&at| word(point, at)).collect::<Vec<_>>().join(", ")
        };
        entries.iter().for_each(|(point, _)| _ = place_in(&mut grid.groups, group(point)));
        let number = |point: &PointResult| point.labels[x].parse::<f64>().ok().filter(|it| it.is_finite());
        let is_numeric = entries.iter().all(|it| number(it.0).is_some());
        if is_numeric {
            entries.sort_by(|a, b| number(a.0).unwrap_or(0.0).total_cmp(&number(b.0).unwrap_or(0.0)));
        }
        for &(point, entry) in &entries {
            let step = word(point, x)
                .filter(|it| !is_numeric && !it.contains(" = "))
                .unwrap_or_else(|| point.labels[x].clone());
            grid.entries
                .insert((place_in(&mut grid.steps, step), place_in(&mut grid.groups, group(point))), entry);
        }
        for shown in [x].into_iter().chain(by) {
            let others = (0..columns.1.len()).filter(|&at| at != shown && columns.are_zipped(shown, at));
            let others = words::listed(others.map(|at| columns.1[at].to_owned()));
            grid.caption.extend((!others.is_empty()).then(|| {
                format!("Note: {others} changed together with {}, and may be the cause.", columns.1[shown])
            }));
        }
        grid.explain(plot, &entries, results);
        Ok(grid)
    }

    /// Each point's difference from the one with a label, and a sentence for each. They are corrected together with all
    /// others along that axis, as in differences.csv.
    fn differences<'a>(
        &mut self,
        plot: &Plot,
        columns: &Columns<'a>,
        (along, typed): (usize, &str),
        is_kept: &dyn Fn(&PointResult) -> bool,
        word: &dyn Fn(&PointResult, usize) -> Option<String>,
    ) -> Done<Vec<(&'a PointResult, Entry)>> {
        let (label, quantity) = (columns.label(along, typed)?, Quantity(&plot.y));
        let family = Contrast::all(columns.0)
            .into_iter()
            .find(|it| it.first().is_some_and(|it| columns.are_zipped(it.column, along)));
        let Some(family) = family else {
            return refuse("differences need a sweep of 2 to 256 points, with --seeds 2 or more".into());
        };
        if family.iter().all(|it| it.against.labels[along] == family[0].against.labels[along])
            && family[0].against.labels[along] != label
            && family.iter().any(|it| it.point.labels[along] != label)
        {
            return refuse(format!(
                "{} has over 6 values, so differences are only from its first",
                columns.1[along]
            ));
        }
        let (mut entries, changes) = (Vec::new(), Contrast::changes(&family, &plot.y));
        for (contrast, &change) in family.iter().zip(&changes) {
            let (point, against, sign) = match contrast {
                it if it.against.labels[along] == label => (it.point, it.against, 1.0),
                it if it.point.labels[along] == label => (it.against, it.point, -1.0),
                _ => continue,
            };
            let Some(change) = change.filter(|_| is_kept(point)) else { continue };
            let (mean, interval) = (
                sign * change.estimate.mean,
                change.interval.map(|(low, high)| if sign > 0.0 { (low, high) } else { (-high, -low) }),
            );
            entries.push((
                point,
                Entry {
                    figure: (mean, interval),
                    p: change.p_holm,
                    fails_players: falls_short(point) || falls_short(against),
                },
            ));
            let others = (0..columns.1.len())
                .filter(|&at| !columns.are_zipped(at, along))
                .filter_map(|at| word(point, at));
            let at = Some(others.collect::<Vec<_>>().join(", "))
                .filter(|it| !it.is_empty())
                .map(|it| format!(" at {it}"))
                .unwrap_or_default();
            let verdict = match change.p_holm {
                Some(p) => format!(
                    "{}, {}",
                    words::p_value(p),
                    if p < 0.05 { "significant at 5%" } else { "not significant" }
                ),
                None => "no test".into(),
            };
            let (size, [new, old]) = (
                quantity.show_change(Estimate {
                    mean,
                    half_width: interval.map(|(low, high)| (high - low) / 2.0),
                    ..change.estimate
                }),
                [point, against].map(|it| word(it, along).unwrap_or_default()),
            );
            self.caption.push(format!("{}{at}: {new} less {old} is {size} ({verdict}).", quantity.title()));
        }
        let comparisons = changes.iter().flatten().map(|it| it.comparisons).max().unwrap_or(0);
        self.caption.push(format!("The tests are two-sided paired t-tests; p-values (Holm) and intervals (Bonferroni) are corrected for {}.", counted(comparisons, "comparison", "comparisons")));
        Ok(entries)
    }

    fn explain(&mut self, plot: &Plot, entries: &[(&PointResult, Entry)], results: &Results) {
        let counts = entries.iter().map(|it| it.0.finished().count());
        let (fewest, most) = (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0));
        let seeds = if fewest == most { rounded(most as f64) } else { format!("{fewest} to {most}") };
        let what = if plot.against.is_some() { "Mean differences" } else { "Means" };
        self.caption.push(if most > 1 {
            format!("{what} over {seeds} seeds, with 95% intervals.")
        } else {
            "One seed, so there are no intervals.".into()
        });
        if entries.iter().any(|it| it.1.fails_players) {
            self.caption.push("A cross or a dagger marks a set-up that fails its players; its delay covers only what arrives.".into());
        }
        let unfinished = results.points.iter().map(|point| point.runs.len() - point.finished().count()).sum();
        self.caption.extend(
            (unfinished > 0)
                .then(|| format!("{} missing or failed.", counted(unfinished, "run is", "runs are"))),
        );
        self.caption.extend(results.remarks().lines().into_iter().map(|note| format!("Note: {note}.")));
    }
}
