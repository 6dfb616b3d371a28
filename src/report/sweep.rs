//! The report of a sweep.

use super::curves::{Curve, Curves, PLAYERS, has_results};
use super::page::{Page, Section};
use super::plots::Plots;
use super::points::{self, busiest};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{self, NONE, Quantity, counted};
use super::{Done, differences};
use crate::experiment::{PointResult, Requirement, Results};
use crate::metrics::Standard;
use crate::metrics::catalogue::network::UTILISATION_PEAK;
use crate::stats::rounded;

/// More curves than this are left to the table.
const MOST_SENTENCES: usize = 6;

pub(super) fn page(results: &Results) -> Done<Page> {
    let plots = Plots::new(results, []);
    let judge = Judge::of(results);
    let (finding, tone) = finding(results, plots.curves.as_ref(), &judge);
    let mut page = Page {
        kind: "Sweep",
        finding,
        tone,
        notes: results.remarks().lines(),
        sections: plots.sections()?,
        ..Page::default()
    };
    if let Some(curves) = &plots.curves {
        page.sections.extend([reach(curves, &judge), growth(curves, &plots.metrics)]);
    }
    page.sections.extend(differences::sections(results, &plots.metrics));
    page.sections.push(points::section(results, &plots.metrics));
    Ok(page)
}

/// What points are judged by: the sweep's requirements or, if it has none, the capacity of the hosts.
struct Judge {
    standard: Standard,
    words: String,
}

impl Judge {
    fn of(results: &Results) -> Self {
        let mut bounds = results.manifest.require.clone();
        if bounds.is_empty() {
            bounds.push(Requirement::at_most(UTILISATION_PEAK, 1.0));
        }
        let kept = bounds.iter().map(words::requirement).chain(["players served".into()]);
        Self { words: words::listed(kept), standard: Standard::new(&bounds) }
    }

    /// How a point fails, if it does.
    fn fault(&self, point: &PointResult) -> Option<String> {
        let (bound, value) = *point.breaches(&self.standard).first()?;
        let quantity = Quantity(bound.metric.name());
        Some(format!(
            "{}: {}",
            quantity.phrase(),
            value.map_or_else(|| "no value".into(), |it| quantity.show(it))
        ))
    }

    /// That of the requirement which a curve crosses first.
    fn bracket(&self, curve: &Curve<'_>) -> Option<[Option<f64>; 2]> {
        let start = self.fault(curve.points.first()?.1).is_none();
        let pair = curve.points.windows(2).find(|pair| self.fault(pair[1].1).is_none() != start)?;
        let (bound, _) = *pair[usize::from(start)].1.breaches(&self.standard).first()?;
        curve.bracket(&bound).filter(|_| self.standard.own().contains(&bound))
    }

    /// Where a curve passes, and where it first stops doing so.
    fn sentence(&self, curves: &Curves<'_>, curve: &Curve<'_>) -> Option<String> {
        let passes = |(_, point): &(f64, &PointResult)| self.fault(point).is_none();
        let stretches: Vec<_> = curve.points.chunk_by(|a, b| passes(a) == passes(b)).collect();
        let start = |stretch: &[(f64, &PointResult)]| curves.place(stretch[0].0);
        let end = |stretch: &[(f64, &PointResult)]| curves.place(stretch[stretch.len() - 1].0);
        let why = |(_, point): (f64, &PointResult)| {
            let busiest = busiest(point).map(|resource| format!("; busiest: {resource}")).unwrap_or_default();
            format!("({}{busiest})", self.fault(point).unwrap_or_default())
        };
        let (first, is_good) = (*stretches.first()?, passes(curve.points.first()?));
        let mut text = match (is_good, stretches.get(1)) {
            (true, None) => format!("passes all the way to {}", end(first)),
            (false, None) => format!("fails throughout, even at {} {}", start(first), why(first[0])),
            (true, Some(next)) => {
                format!("passes up to {} and fails at {} {}", end(first), start(next), why(next[0]))
            }
            (false, Some(next)) => {
                format!(
                    "fails up to {} {} and passes at {}",
                    end(first),
                    why(first[first.len() - 1]),
                    start(next)
                )
            }
        };
        let again = if is_good { "passes" } else { "fails" };
        text.extend(stretches.get(2).map(|third| format!(", but {again} again at {}", start(third))));
        let tight = stretches.get(1).map(|next| [first[first.len() - 1].0, next[0].0].map(Some));
        let wider = self.bracket(curve).filter(|ends| Some(*ends) != tight);
        text.extend(wider.map(|ends| {
            format!("; allowing for the seeds, the limit lies {}", between(ends, |x| curves.place(x)))
        }));
        Some(format!("{} {text}.", curve.name()))
    }
}

fn between(ends: [Option<f64>; 2], place: impl Fn(f64) -> String) -> String {
    match ends.map(|end| end.map(&place)) {
        [Some(low), Some(high)] => format!("between {low} and {high}"),
        [Some(low), None] => format!("anywhere above {low}"),
        [None, Some(high)] => format!("anywhere below {high}"),
        [None, None] => "anywhere".into(),
    }
}

fn finding(results: &Results, curves: Option<&Curves<'_>>, judge: &Judge) -> (Vec<String>, Tone) {
    let points: Vec<_> = results.points.iter().filter(|point| has_results(point)).collect();
    let failing: Vec<_> = points.iter().filter(|point| judge.fault(point).is_some()).collect();
    if points.is_empty() {
        return (vec!["No run has finished yet.".into()], Tone::Plain);
    }
    let is_whole = results.points.iter().all(|point| point.finished().count() == point.runs.len());
    let so_far = if is_whole { "" } else { "So far, " };
    let tone = if failing.is_empty() && is_whole { Tone::Good } else { Tone::Plain };
    let Some(curves) = curves else {
        let (passing, all) = (points.len() - failing.len(), counted(points.len(), "point", "points"));
        let verb = if passing == 1 { "keeps" } else { "keep" };
        let lead = format!("{so_far}{passing} of {all} {verb} {}.", judge.words);
        let fault = |point: &&&PointResult| {
            let place = results.manifest.describe(&point.labels);
            Some(format!("It fails for {place} ({}).", judge.fault(point)?))
        };
        let faults = failing.iter().filter(|_| failing.len() <= MOST_SENTENCES).filter_map(fault);
        return ([lead].into_iter().chain(faults).collect(), tone);
    };
    let begun: Vec<_> = curves.all.iter().filter(|curve| !curve.points.is_empty()).collect();
    let sentences = begun.iter().filter_map(|curve| judge.sentence(curves, curve));
    if curves.all.len() == 1 {
        let sentences = sentences.map(|it| if is_whole { it } else { format!("So far: {it}") });
        return (sentences.chain([format!("To pass is to keep {}.", judge.words)]).collect(), tone);
    }
    let is_sound = |curve: &&&Curve<'_>| curve.points.iter().all(|(_, point)| judge.fault(point).is_none());
    let (sound, all) = (begun.iter().filter(is_sound).count(), counted(begun.len(), "set-up", "set-ups"));
    let verb = if sound == 1 { "keeps" } else { "keep" };
    let lead = format!("{so_far}{sound} of {all} {verb} {} at every point.", judge.words);
    ([lead].into_iter().chain(sentences.filter(|_| begun.len() <= MOST_SENTENCES)).collect(), tone)
}

fn reach(curves: &Curves<'_>, judge: &Judge) -> Section {
    let row = |curve: &Curve<'_>| {
        let passing = curve.points.iter().take_while(|(_, point)| judge.fault(point).is_none());
        let failed = curve.points.get(passing.clone().count());
        let show = |x: f64| if curves.along.0 == PLAYERS { rounded(x) } else { x.to_string() };
        vec![
            Cell::text(curve.name()),
            Cell::number(passing.last().map(|(x, _)| *x), show),
            Cell::number(failed.map(|(x, _)| *x), show),
            Cell::text(judge.bracket(curve).map_or_else(|| NONE.into(), |ends| between(ends, show))),
            Cell::text(failed.and_then(|(_, point)| judge.fault(point)).unwrap_or_else(|| NONE.into())),
            Cell::text(failed.and_then(|(_, point)| busiest(point)).unwrap_or_else(|| NONE.into())),
        ]
    };
    let titles =
        ["Set-up", "Passes up to", "First fails at", "The limit lies", "What fails", "Busiest resource"];
    let text = format!(
        "In {}, judged by the mean over seeds, and for service by every seed. The limit lies between the nearest points whose 95% intervals \
         are clear of the bound; a ring on a chart shows only where the line between two means crosses it.",
        curves.along.phrase()
    );
    Section::new("How far each goes", text).with(Table::new(titles, curves.all.iter().map(row)))
}

fn growth(curves: &Curves<'_>, metrics: &[&str]) -> Section {
    let metrics: Vec<_> =
        ["deliveries"].iter().chain(metrics).filter(|name| !name.ends_with("_share")).collect();
    let row = |curve: &Curve<'_>| {
        let fits: Vec<_> = metrics.iter().map(|metric| curve.fit(metric)).collect();
        let cells = fits.iter().map(|fit| {
            let bend = fit
                .filter(|fit| !fit.is_close)
                .map(|it| format!("bends; ends at {}", words::exponent(it.last_exponent)));
            Cell::number(fit.map(|fit| fit.exponent), words::exponent).detail(bend)
        });
        fits.iter()
            .any(Option::is_some)
            .then(|| [Cell::text(curve.name())].into_iter().chain(cells).collect())
    };
    let titles = ["Set-up"].into_iter().chain(metrics.iter().map(|metric| Quantity(metric).title()));
    let text = format!(
        "The exponent of the power law in {} that fits each curve best: 0 is flat, 1 proportional, 2 quadratic. A curve \
         that strays from it by over a quarter is said to bend, and the exponent of its last step is given too.",
        curves.along.phrase()
    );
    Section::new("How fast it grows", text).with(Table::new(titles, curves.all.iter().filter_map(row)))
}
