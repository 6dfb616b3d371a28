//! An axis fitted to its data: its ends, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::Axis;
use crate::report::words::prefix_for;
use crate::stats::{rounded, significant};

#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub is_log: bool,
    pub low: f64,
    pub high: f64,
    /// Where a logarithmic axis puts 0.
    zero_at: Option<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Covers every one of `values`, and `intervals` as far as is useful.  A logarithmic axis ends at ticks.
    pub fn fit(axis: &Axis, values: impl Iterator<Item = f64>, intervals: impl Iterator<Item = f64>) -> Self {
        let span = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (zeros, others): (Vec<_>, Vec<_>) = values.partition(|value| axis.has_zero && *value == 0.0);
        let (least, most) = others.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), span);
        let is_log = axis.prefers_log && least > 0.0 && (most >= 3.0 * least || axis.insists_on_log);
        let zero_at = (is_log && !zeros.is_empty()).then(|| least / libm::pow(most / least, 0.25));
        let intervals = intervals.map(|end| end.min(axis.ceiling.unwrap_or(end)));
        let mut log_ticks = Vec::new();
        let (low, high) = axis.ends.unwrap_or_else(|| {
            if is_log {
                let (low, high) =
                    intervals.map(|end| end.clamp(least / 3.0, most * 3.0)).fold((least, most), span);
                log_ticks = enclosing_ticks(low * axis.factor, high * axis.factor);
                let [low, high] =
                    [log_ticks[0], log_ticks[log_ticks.len() - 1]].map(|tick| tick / axis.factor);
                let margin = libm::pow(high / low, 0.025);
                (zero_at.unwrap_or(low).min(low) / margin, high * margin)
            } else {
                let floor = if least < 0.0 || axis.is_signed { f64::NEG_INFINITY } else { 0.0 };
                let (low, high) = intervals.map(|end| end.max(floor)).fold((least, most), span);
                let margin = (0.06 * (high - low)).max(1e-3 * high);
                match (low.min(0.0), high.max(0.0)) {
                    _ if axis.may_narrow && low > high / 2.0 && most > least => (low - margin, high + margin),
                    (low, high) if high > low => (low * 1.06, high * 1.06),
                    _ => (0.0, 1.0 / axis.factor),
                }
            }
        });
        let ticks = if axis.names.is_empty() {
            let (low, high) = (low * axis.factor, high * axis.factor);
            let ticks = if log_ticks.is_empty() { linear_ticks(low, high) } else { log_ticks };
            let label = |tick: f64| {
                let (size, prefix) = if high < 1e4 { (1.0, "") } else { prefix_for(tick) };
                // A narrow axis needs more than three digits.
                let exact = significant(tick / size, 8);
                let short = rounded(exact);
                let is_enough = exact.fract() == 0.0 || short.parse() == Ok(exact);
                format!("{}{prefix}", if is_enough { short } else { exact.to_string() })
            };
            let ticks = ticks.into_iter().map(|tick| (tick / axis.factor, label(tick)));
            let ticks = ticks.filter(|tick| zero_at.is_none_or(|zero| tick.0 > (zero * least).sqrt()));
            zero_at.map(|at| (at, "0".into())).into_iter().chain(ticks).collect()
        } else {
            axis.names.iter().enumerate().map(|(at, name)| (at as f64, name.clone())).collect()
        };
        Self { is_log, low, high, zero_at, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1; values beyond it stop at its ends.
    fn share(&self, value: f64) -> f64 {
        let value = if value == 0.0 { self.zero_at.unwrap_or(value) } else { value };
        let stretch = |value: f64| if self.is_log { libm::log(value.max(f64::MIN_POSITIVE)) } else { value };
        ((stretch(value) - stretch(self.low)) / (stretch(self.high) - stretch(self.low))).clamp(0.0, 1.0)
    }

    /// Drops the labels that would touch another on an axis of this length. The ends' stay.
    pub fn thin(&mut self, length: i32, room: impl Fn(&str) -> i32) {
        let spans: Vec<[f64; 2]> = self
            .ticks
            .iter()
            .map(|(at, label)| [self.share(*at) * f64::from(length), f64::from(room(label)) / 2.0])
            .collect();
        let (mut kept, last) = (0, spans.len().saturating_sub(1));
        let touches = |a: usize, b: usize| (spans[a][0] - spans[b][0]).abs() < spans[a][1] + spans[b][1];
        for at in 1..last {
            if touches(at, kept) || touches(at, last) { self.ticks[at].1.clear() } else { kept = at }
        }
    }

    pub fn label(&self, tick: f64) -> String {
        self.ticks.iter().find(|(at, _)| *at == tick).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

fn linear_ticks(low: f64, high: f64) -> Vec<f64> {
    let rough = (high - low) / 6.5;
    let decade = libm::exp10(libm::log10(rough).floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= rough).unwrap_or(10.0);
    let first = (low / step).ceil();
    (0..8).map(|at| (first + f64::from(at)) * step).filter(|tick| *tick <= high + step * 1e-9).collect()
}

/// Round numbers from one at or below `low` to one at or above `high`.
fn enclosing_ticks(low: f64, high: f64) -> Vec<f64> {
    let decades = libm::log10(high / low);
    let (power, fine) = (libm::log10(low).floor().max(-300.0) as i32, [1.0, 1.5, 2.0, 3.0, 5.0, 7.0]);
    let round = |steps: &[f64]| {
        let powers = power - 1..=libm::log10(high).ceil().min(300.0) as i32 + 1;
        powers
            .flat_map(|power| steps.iter().map(move |step| step * libm::exp10(power.into())))
            .collect::<Vec<_>>()
    };
    let ends = round(if decades < 0.7 { &fine } else { &[1.0, 2.0, 5.0] });
    let first = ends.iter().copied().rfind(|tick| *tick <= low * (1.0 + 1e-9)).unwrap_or(low);
    let last =
        ends.iter().copied().find(|tick| *tick >= high * (1.0 - 1e-9) && *tick > first).unwrap_or(high);
    let inner = if decades < 2.7 { ends } else { round(&[1.0]) };
    let inner = inner
        .into_iter()
        .filter(|tick| *tick > first && *tick < last)
        .step_by((decades / 8.0).ceil().max(1.0) as usize);
    [first].into_iter().chain(inner).chain([last]).collect()
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        first + (f64::from(last - first) * self.share(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks.iter().map(|tick| tick.0).collect()
        }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, tick: &f64) -> String {
        self.label(*tick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let scale = Scale::fit(&axis, values.iter().copied(), [].into_iter());
        assert!(values.iter().all(|value| (scale.low..=scale.high).contains(value)));
        scale.ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_interval_of_a_difference_keeps_its_negative_end() {
        let low = |is_signed| {
            Scale::fit(&Axis { is_signed, ..Axis::new("") }, [1.0].into_iter(), [-2.0, 4.0].into_iter()).low
        };
        assert!(low(true) <= -2.0 && low(false) == 0.0);
    }

    #[test]
    fn ticks_are_round_and_a_log_axis_never_hides_a_zero() {
        assert_eq!(labels(Axis::new("").log(), &[100.0, 1e6]), "100 1k 10k 100k 1M");
        assert_eq!(labels(Axis::new("").log(), &[20.0, 300.0]), "20 50 100 200 500");
        assert_eq!(labels(Axis::new("").log(), &[125.0, 4e5]), "100 1k 10k 100k 500k");
        assert_eq!(labels(Axis { may_narrow: true, ..Axis::new("") }, &[99.52, 100.0]), "99.6 99.8 100");
        assert_eq!(labels(Axis::new("").log(), &[0.0, 1e6]), "0 200k 400k 600k 800k 1M");
        let scale = Scale::fit(&Axis::new("").log_with_zero(), [0.0, 1.0, 1e4].into_iter(), [].into_iter());
        assert_eq!((&*scale.ticks[0].1, &*scale.ticks[1].1), ("0", "1"));
        assert_eq!(scale.share(0.0), scale.share(scale.ticks[0].0));
        assert_eq!(labels(Axis { factor: 100.0, ..Axis::new("") }, &[0.003, 0.021]), "0 0.5 1 1.5 2");
        assert_eq!(labels(Axis::new(""), &[0.0]), "0 0.2 0.4 0.6 0.8 1");
    }
}
