//! Measured delays between sites.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::{Fault, FileError, Parsed, shown};
use super::limits;
use super::matrix::Matrix;
use super::numbers::{Decimal, Quantity};
use super::table::is_missing;
use super::text::parse_file;

/// A pair with no measurement is routed through one of this many sites, which bounds the work.
const RELAYS: usize = 256;
/// A median outside this range suggests the wrong unit.
const LIKELY_ONE_WAY_MS: std::ops::RangeInclusive<f64> = 0.5..=1000.0;
/// As a sum or a minimum, an unmeasured delay then needs no special case.
const UNMEASURED: f64 = f64::INFINITY;

/// The unit of a latency matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LatencyUnit {
    /// Seconds.
    Seconds,
    /// Thousandths of a second.
    #[default]
    Milliseconds,
    /// Millionths of a second.
    Microseconds,
}

/// What the numbers of a latency matrix mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LatencyFormat {
    /// The unit of the file's numbers.
    pub unit: LatencyUnit,
    /// Whether they are round trips, as ping reports, and so are halved. Otherwise they are one-way.
    pub round_trip: bool,
    /// Whether a first row and column of numbers name the sites. Needed only if the file does not show it.
    pub numbered: Option<bool>,
    /// Whether `1,234` is a little over one. Needed only if the file does not show it.
    pub decimal_comma: Option<bool>,
}

impl Default for LatencyFormat {
    fn default() -> Self {
        Self { unit: LatencyUnit::Milliseconds, round_trip: true, numbered: None, decimal_comma: None }
    }
}

impl LatencyFormat {
    fn one_way_ms(&self, value: f64) -> f64 {
        let value_ms = match self.unit {
            LatencyUnit::Seconds => value * 1000.0,
            LatencyUnit::Milliseconds => value,
            LatencyUnit::Microseconds => value / 1000.0,
        };
        if self.round_trip { value_ms / 2.0 } else { value_ms }
    }
}

/// The delay from each site to each site.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LatencyMatrix {
    /// The sites, in the order of the file's rows. Numbers from 0 if the file has no names.
    pub names: Vec<String>,
    /// From site `a` to site `b` at `a * names.len() + b`. Only the diagonal, the delay within a site, may be 0.
    pub one_way_ms: Vec<f64>,
    /// What the reader had to decide, for the user to see.
    pub warnings: Vec<String>,
}

/// Reads a square table of delays, and fills in the pairs that were not measured.
pub fn read_latency(path: &Path, format: &LatencyFormat) -> Result<LatencyMatrix, FileError> {
    parse_file(path, limits::SMALL_FILE_BYTES, |text| parse(text, format))
}

fn parse(text: &str, format: &LatencyFormat) -> Parsed<LatencyMatrix> {
    let Matrix { table, names, columns } = Matrix::of(text, format.numbered)?;
    let decimal = Decimal::of(&table, &columns, Quantity::Measure, format.decimal_comma)?;
    let sites = names.len();
    let (mut one_way_ms, mut lines) = (Vec::with_capacity(sites * sites), Vec::new());
    let (mut blanks, mut zeros) = (0, 0);
    table.for_each(|row| {
        let from = lines.len();
        lines.push(row.line);
        for (to, &column) in columns.iter().enumerate() {
            let cell = row.cell(column);
            let value = (!is_missing(cell)).then(|| decimal.cell(row, column, "a delay")).transpose()?;
            // Probing tools write -1 where no answer came.
            let delay_ms = value.filter(|&value| value != -1.0).map(|value| format.one_way_ms(value) + 0.0);
            one_way_ms.push(match delay_ms {
                Some(delay_ms) if !(0.0..=limits::LATENCY_MS).contains(&delay_ms) => {
                    let (cell, most) = (shown(cell), limits::LATENCY_MS);
                    return Err(Fault::at(
                        row.line,
                        format!("a delay is {cell}; allowed: 0 to {most} ms one way"),
                    ));
                }
                _ if from == to => delay_ms.unwrap_or(0.0),
                Some(delay_ms) if delay_ms > 0.0 => delay_ms,
                unmeasured => {
                    *(if unmeasured.is_some() { &mut zeros } else { &mut blanks }) += 1;
                    UNMEASURED
                }
            });
        }
        Ok(())
    })?;
    let mut matrix = LatencyMatrix { names, one_way_ms, warnings: table.warnings };
    if table.header.cells.is_empty() && matrix.may_lack_its_diagonal() {
        let cause = "is a triangle that may lack its diagonal; add a header of names, or a diagonal of zeros";
        return Err(Fault::at(lines[0], cause));
    }
    matrix.warn_of_unit(format.unit);
    if blanks + zeros > 0 {
        let reversed = matrix.fill_from_reverse();
        matrix.fill_through_relays(&lines)?;
        matrix.warnings.push(format!(
            "unmeasured delays between sites: {blanks} blank and {zeros} zero; {reversed} were taken from the \
             reverse direction and {} from the shortest route through a third site",
            blanks + zeros - reversed
        ));
    }
    Ok(matrix)
}

impl LatencyMatrix {
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let sites = self.names.len();
        (0..sites).flat_map(move |a| (a + 1..sites).map(move |b| (a, b)))
    }

    /// A lower triangle without its diagonal reads as that of one site fewer, with every delay misplaced.
    fn may_lack_its_diagonal(&self) -> bool {
        let sites = self.names.len();
        sites > 1
            && self.pairs().all(|(a, b)| self.one_way_ms[a * sites + b] == UNMEASURED)
            && self.one_way_ms.iter().step_by(sites + 1).any(|&delay_ms| delay_ms > 0.0)
    }

    fn warn_of_unit(&mut self, unit: LatencyUnit) {
        let sites = self.names.len();
        let least =
            |(a, b): (usize, usize)| self.one_way_ms[a * sites + b].min(self.one_way_ms[b * sites + a]);
        let mut measured_ms: Vec<_> =
            self.pairs().map(least).filter(|delay_ms| delay_ms.is_finite()).collect();
        if measured_ms.is_empty() {
            return;
        }
        let middle = measured_ms.len() / 2;
        let median_ms = *measured_ms.select_nth_unstable_by(middle, f64::total_cmp).1;
        if !LIKELY_ONE_WAY_MS.contains(&median_ms) {
            self.warnings
                .push(format!("the median delay is {median_ms} ms one way; is `unit: {unit:?}` right?"));
        }
    }

    /// Returns how many delays it filled in. Afterwards a pair has both directions or neither.
    fn fill_from_reverse(&mut self) -> usize {
        let (sites, mut filled) = (self.names.len(), 0);
        for (a, b) in self.pairs() {
            let (there, back) = (a * sites + b, b * sites + a);
            if self.one_way_ms[there].is_finite() != self.one_way_ms[back].is_finite() {
                let delay_ms = self.one_way_ms[there].min(self.one_way_ms[back]);
                (self.one_way_ms[there], self.one_way_ms[back]) = (delay_ms, delay_ms);
                filled += 1;
            }
        }
        filled
    }

    /// Routes are made of measured delays only, so the order of filling has no effect.
    fn fill_through_relays(&mut self, lines: &[u32]) -> Parsed<()> {
        let sites = self.names.len();
        let row = |site: usize| &self.one_way_ms[site * sites..][..sites];
        let mut relays: Vec<_> = (0..sites).collect();
        relays.sort_by_cached_key(|&site| row(site).iter().filter(|delay_ms| delay_ms.is_infinite()).count());
        let relays: Vec<_> = relays.iter().take(RELAYS).map(|&site| (site, row(site).to_vec())).collect();
        for (from, delays_ms) in self.one_way_ms.chunks_mut(sites).enumerate() {
            if !delays_ms.contains(&UNMEASURED) {
                continue;
            }
            let mut routes_ms = vec![UNMEASURED; sites];
            for (relay, onward_ms) in relays.iter().filter(|(relay, _)| delays_ms[*relay].is_finite()) {
                for (route_ms, onward_ms) in routes_ms.iter_mut().zip(onward_ms) {
                    *route_ms = route_ms.min(delays_ms[*relay] + onward_ms);
                }
            }
            for (delay_ms, route_ms) in delays_ms.iter_mut().zip(routes_ms) {
                *delay_ms = if delay_ms.is_finite() { *delay_ms } else { route_ms };
            }
            if let Some(to) = delays_ms.iter().position(|&delay_ms| delay_ms == UNMEASURED) {
                let (a, b) = (shown(&self.names[from]), shown(&self.names[to]));
                let cause = format!("has no delay between {a} and {b}, directly or through a third site");
                return Err(Fault::at(lines[from], cause));
            }
        }
        Ok(())
    }
}
