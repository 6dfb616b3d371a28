//! The delays between sites, and how those that were not measured are filled in.

use crate::formats::error::{Fault, Parsed, listed, shown};
use crate::formats::facts::{Facts, median};
use crate::stats::rounded;

/// A pair with no measurement is routed through one of this many sites, which bounds the work.
const RELAYS: usize = 256;
/// As a sum or a minimum, an unmeasured delay then needs no special case.
pub(super) const UNMEASURED: f64 = f64::INFINITY;

/// The delay from each site to each site.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LatencyMatrix {
    /// The sites, in the order of the file's rows, and then those that are only columns. Numbers from 0 if the file
    /// has no names.
    pub names: Vec<String>,
    /// From site `a` to site `b` at `a * names.len() + b`. Only the diagonal, the delay within a site, may be 0.
    pub one_way_ms: Vec<f64>,
    /// What was understood.
    pub facts: Facts,
    /// Which delays are only routes through a third site. Empty if none is.
    pub(super) is_routed: Vec<bool>,
}

impl LatencyMatrix {
    /// Two of `sites`, or of all if it is empty, between which nothing was measured.
    pub fn unmeasured_among(&self, sites: &[&str]) -> Option<[&str; 2]> {
        let count = self.names.len();
        let is_used: Vec<_> =
            self.names.iter().map(|name| sites.is_empty() || sites.contains(&&name[..])).collect();
        let pair = (0..self.is_routed.len())
            .find(|&at| self.is_routed[at] && is_used[at / count] && is_used[at % count])?;
        Some([&self.names[pair / count], &self.names[pair % count]])
    }

    /// Adds the sites, and the median and the worst of what was measured between them.
    pub(super) fn describe(&self, facts: Facts) -> Facts {
        let sites = self.names.len();
        let more = if sites > 4 { ", ..." } else { "" };
        let facts =
            facts.with("sites", format!("{sites}, named {}{more}", listed(self.names.iter().take(4))));
        let worst = self.measured().max_by(|&a, &b| self.one_way_ms[a].total_cmp(&self.one_way_ms[b]));
        let (Some(median_ms), Some(worst)) = (self.median_ms(), worst) else { return facts };
        let [from, to] = [worst / sites, worst % sites].map(|site| shown(&self.names[site]));
        facts.with("median latency", format!("{} ms one way", rounded(median_ms))).with(
            "worst latency",
            format!("{} ms one way, from {from} to {to}", rounded(self.one_way_ms[worst])),
        )
    }

    pub(super) fn median_ms(&self) -> Option<f64> {
        median(self.measured().map(|at| self.one_way_ms[at]).collect())
    }

    fn measured(&self) -> impl Iterator<Item = usize> {
        (0..self.one_way_ms.len())
            .filter(|&at| at % (self.names.len() + 1) != 0 && self.one_way_ms[at].is_finite())
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let sites = self.names.len();
        (0..sites).flat_map(move |a| (a + 1..sites).map(move |b| (a, b)))
    }

    /// Returns how many delays it filled in. Afterwards a pair has both directions or neither.
    pub(super) fn fill_from_reverse(&mut self) -> usize {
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
    pub(super) fn fill_through_relays(&mut self, lines: &[u32]) -> Parsed<()> {
        let sites = self.names.len();
        self.is_routed = self.one_way_ms.iter().map(|delay_ms| delay_ms.is_infinite()).collect();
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
