//! When hosts fail and recover.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::deployment::has_come;
use crate::formats::{FileError, read_outages};
use crate::hosting::HostId;
use crate::random::Purpose;
use crate::validate::{Checked, require, within};

const SPELL: Purpose = Purpose::named("time up or down");

/// A cause of host failures. Servers are numbered from 0. In `Hybrid`, host 0 is the central server, and
/// any other is the machine that is then super-peer of the region with that number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Failure {
    /// One host at a set time.
    At(FailureAt),
    /// Those of a table.
    Script(FailureScript),
    /// Every host, again and again.
    Random(RandomFailures),
}

/// One host fails at a set time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FailureAt {
    /// The host's number.
    pub host: u32,
    /// When it fails.
    pub fail_s: f64,
    /// When it works again, if ever.
    pub recover_s: Option<f64>,
}

/// A table of failures, with the columns `host`, `fail_s` and `recover_s`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FailureScript {
    /// The file.
    pub path: PathBuf,
}

/// Every host starts working, and then is up and down for exponential times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RandomFailures {
    /// The mean time to a failure.
    pub mean_up_s: f64,
    /// The mean time to recovery.
    pub mean_down_s: f64,
}

impl Default for RandomFailures {
    fn default() -> Self {
        Self { mean_up_s: 3600.0, mean_down_s: 60.0 }
    }
}

impl Failure {
    pub(super) fn validate(&self) -> Checked {
        match self {
            Self::At(FailureAt { fail_s, recover_s, .. }) => {
                within("fail_s", *fail_s, 0.0, 1e12)?;
                let recover_s = recover_s.unwrap_or(f64::INFINITY);
                require(recover_s > *fail_s, "recover_s", || {
                    format!("is {recover_s}; it must be after fail_s, {fail_s}")
                })
            }
            Self::Script(script) => {
                require(!script.path.as_os_str().is_empty(), "path", || "names no file".into())
            }
            Self::Random(random) => within("mean_up_s", random.mean_up_s, 0.1, 1e12).and(within(
                "mean_down_s",
                random.mean_down_s,
                0.1,
                1e12,
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    /// The bits of a time, which sort as the time does.
    at_bits: u64,
    fails: bool,
    host: HostId,
    /// For a random failure: its cause's place in the list, and how many changes came before it.
    random: Option<(usize, u64)>,
}

/// The failures and recoveries still to come.
pub(crate) struct Outages {
    seed: u64,
    random: Vec<RandomFailures>,
    coming: BinaryHeap<Reverse<Change>>,
    /// By host: how many causes keep it down now.
    causes: Vec<u32>,
}

impl Outages {
    pub(crate) fn new(failures: &[Failure], seed: u64, notes: &mut Vec<String>) -> Result<Self, FileError> {
        let mut outages = Self { seed, random: Vec::new(), coming: BinaryHeap::new(), causes: Vec::new() };
        for failure in failures {
            match failure {
                Failure::At(at) => outages.schedule(at.host, at.fail_s, at.recover_s),
                Failure::Script(script) => {
                    let log = read_outages(&script.path)?;
                    log.iter().for_each(|row| outages.schedule(row.host, row.fail_s, row.recover_s));
                    notes.extend(log.facts.notes(&script.path));
                }
                Failure::Random(random) => outages.random.push(random.clone()),
            }
        }
        Ok(outages)
    }

    pub(super) fn schedule(&mut self, host: HostId, fail_s: f64, recover_s: Option<f64>) {
        for (at_s, fails) in [(fail_s, true)].into_iter().chain(recover_s.map(|at_s| (at_s, false))) {
            self.add(host, at_s, fails);
        }
    }

    /// Adds a failure, or the end of one.
    pub(crate) fn add(&mut self, host: HostId, at_s: f64, fails: bool) {
        self.coming.push(Reverse(Change { at_bits: at_s.abs().to_bits(), fails, host, random: None }));
    }

    /// Takes back one failure that is still to come.
    pub(crate) fn withdraw_failure(&mut self, host: HostId, at_s: f64) {
        let mut unwanted = Some(Change { at_bits: at_s.abs().to_bits(), fails: true, host, random: None });
        self.coming.retain(|change| unwanted.take_if(|it| *it == change.0).is_none());
    }

    /// Refuses an outage of a host beyond the last of `hosts`.
    pub(crate) fn check_host(field: &str, host: HostId, hosts: u64) -> Checked {
        require(u64::from(host) < hosts, field, || {
            format!("names host {host}, but there are only hosts 0 to {}", hosts.saturating_sub(1))
        })
    }

    /// What set times and scripts have still to come, in order: when, the host, and whether it fails or recovers.
    pub(crate) fn at_set_times(&self) -> Vec<(f64, HostId, bool)> {
        let mut changes: Vec<_> =
            self.coming.iter().map(|it| it.0).filter(|it| it.random.is_none()).collect();
        changes.sort_unstable();
        changes.iter().map(|change| (f64::from_bits(change.at_bits), change.host, change.fails)).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.coming.is_empty() && self.random.is_empty()
    }

    fn draw(&mut self, host: HostId, cause: usize, changes: u64, from_s: f64) {
        let (fails, random) = (changes.is_multiple_of(2), &self.random[cause]);
        let mean_s = if fails { random.mean_up_s } else { random.mean_down_s };
        let unit = SPELL.unit(self.seed, (cause as u64) << 32 | u64::from(host), changes);
        let at_bits = (from_s - mean_s * libm::log(1.0 - unit)).to_bits();
        self.coming.push(Reverse(Change { at_bits, fails, host, random: Some((cause, changes)) }));
    }

    /// The hosts, of `hosts`, that have failed (`true`) or recovered by now, in order.
    pub(super) fn take_due(&mut self, time_s: f64, hosts: usize) -> Vec<(HostId, bool)> {
        for host in self.causes.len()..hosts {
            self.causes.push(0);
            (0..self.random.len()).for_each(|cause| self.draw(host as HostId, cause, 0, time_s));
        }
        let mut due = Vec::new();
        while let Some(&Reverse(change)) =
            self.coming.peek().filter(|next| has_come(time_s, f64::from_bits(next.0.at_bits)))
        {
            self.coming.pop();
            if let Some((cause, changes)) = change.random {
                self.draw(change.host, cause, changes + 1, f64::from_bits(change.at_bits));
            }
            let Some(causes) = self.causes.get_mut(change.host as usize) else { continue };
            let was_down = *causes > 0;
            *causes = if change.fails { *causes + 1 } else { causes.saturating_sub(1) };
            if was_down != (*causes > 0) {
                due.push((change.host, change.fails));
            }
        }
        due
    }
}
