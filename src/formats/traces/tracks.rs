//! Makes tracks of one player's samples: sorts them, settles those of one time, and parts them into stays.

use std::ops::Range;

use super::trace::{Sample, Trace, Track};
use crate::formats::columns::Duplicates;
use crate::formats::columns::restarts::{self, Restarts, length};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::limits::SAME_TIME_S;

const RESTART_ADVICE: &str = "pick one round with `only`, as in `only: {\"round\": \"1\"}`";

/// When a format's players are online.
#[derive(Clone, Copy)]
pub enum Presence {
    Throughout,
    WhileSampled { logout_gap_s: Option<f64> },
}

/// What a format means by several positions of one player at one time.
#[derive(Clone, Copy)]
pub enum SameTime {
    Jump,
    /// The format has no other way to move at once, but it may be a slip.
    JumpAndWarn,
    Settle(Duplicates),
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub presence: Presence,
    pub same_time: SameTime,
    /// Whether rows out of order may be rounds, each with its own clock.
    pub may_restart: bool,
}

/// Works through `trace.samples`, which hold each player's in turn, and closes the gaps that settling leaves.
pub struct Tracker<'a> {
    trace: Trace,
    rules: Rules,
    /// The line of a player's nth row.
    line_of: &'a dyn Fn(u32, usize) -> u32,
    kept: usize,
    clashes: usize,
    restarts: Restarts,
    /// The first player whose clock goes back, and the row at which it does.
    first_turn: Option<(u32, usize)>,
    /// The samples of the player at hand in the file's order, if that is not the order of time.
    as_written: Vec<Sample>,
}

fn points(samples: &[Sample]) -> impl Iterator<Item = restarts::Point> + Clone {
    samples.iter().map(|sample| (sample.time_s, sample.at_m))
}

impl<'a> Tracker<'a> {
    pub fn new(trace: Trace, rules: Rules, line_of: &'a dyn Fn(u32, usize) -> u32) -> Self {
        let (restarts, as_written) = (Restarts::default(), Vec::new());
        Self { trace, rules, line_of, kept: 0, clashes: 0, restarts, first_turn: None, as_written }
    }

    /// `rows` are the player's samples, in the file's order.
    pub fn add(&mut self, player: u32, rows: Range<usize>) -> Parsed<()> {
        let (own, start) = (&mut self.trace.samples[rows.clone()], self.kept);
        let mut turns = None;
        self.as_written.clear();
        if !own.is_sorted_by_key(|sample| sample.time_s) {
            turns = restarts::turns(points(own)).filter(|_| self.rules.may_restart);
            self.as_written.extend_from_slice(own);
            // Stable, as the file's order decides between positions of one time.
            own.sort_by_key(|sample| sample.time_s.to_bits());
        }
        let mut next = rows.start;
        while next < rows.end {
            let rest = &self.trace.samples[next..rows.end];
            let count =
                1 + rest.windows(2).take_while(|pair| pair[1].time_s - pair[0].time_s < SAME_TIME_S).count();
            if !self.settle(next..next + count) {
                return Err(self.clash(player, rows.start, next..next + count, turns));
            }
            next += count;
        }
        if let Some((at, turns)) = turns {
            let as_sorted = length(points(&self.trace.samples[start..self.kept]));
            self.restarts.add(rows.len(), turns, length(points(&self.as_written)), as_sorted);
            self.first_turn.get_or_insert((player, at));
        }
        self.part_into_stays(player, start..self.kept);
        Ok(())
    }

    /// Keeps one sample for a time, or two for a jump. Returns false if the rules allow neither.
    #[inline]
    fn settle(&mut self, moment: Range<usize>) -> bool {
        let moment = &self.trace.samples[moment];
        let (mut first, mut second) = (moment[0], None);
        if moment[1..].iter().any(|sample| sample.at_m != first.at_m) {
            self.clashes += 1;
            if let SameTime::Settle(rule) = self.rules.same_time {
                let [Some(x), Some(y)] =
                    [0, 1].map(|axis| rule.settle(moment.iter().map(|it| it.at_m[axis])))
                else {
                    return false;
                };
                // A mean can round to just outside the box.
                first.at_m = [x.min(self.trace.size_m[0]), y.min(self.trace.size_m[1])];
            } else {
                second = Some(Sample { at_m: moment[moment.len() - 1].at_m, ..first });
            }
        }
        for sample in [first].into_iter().chain(second) {
            self.trace.samples[self.kept] = sample;
            self.kept += 1;
        }
        true
    }

    fn clash(
        &self,
        player: u32,
        first_row: usize,
        moment: Range<usize>,
        turns: Option<(usize, usize)>,
    ) -> Fault {
        let samples = &self.trace.samples;
        let other =
            moment.clone().find(|&at| samples[at].at_m != samples[moment.start].at_m).unwrap_or(moment.start);
        let [first, other] = [moment.start, other].map(|at| {
            let row = self.as_written.iter().position(|sample| *sample == samples[at]);
            (self.line_of)(player, row.unwrap_or(at - first_row))
        });
        let name = shown(&self.trace.names[player as usize]);
        let advice = format!("{}, or `id` if these are two players", Duplicates::ADVICE);
        let cause = if turns.is_some_and(|(_, turns)| restarts::are_few(turns, self.as_written.len())) {
            format!(
                "the clock restarts, so player {name} has two positions at one time; {RESTART_ADVICE}; for one \
                 round, {advice}"
            )
        } else {
            format!("player {name} has two positions at one time; {advice}")
        };
        Fault::at(other, cause).against(first)
    }

    fn part_into_stays(&mut self, player: u32, own: Range<usize>) {
        let Presence::WhileSampled { logout_gap_s } = self.rules.presence else {
            return self.trace.tracks.push(Track {
                player,
                samples: own,
                online_from_s: 0.0,
                online_until_s: f64::INFINITY,
            });
        };
        let (longest_s, mut start) = (logout_gap_s.unwrap_or(f64::INFINITY) + SAME_TIME_S, own.start);
        for stay in self.trace.samples[own].chunk_by(|a, b| b.time_s - a.time_s <= longest_s) {
            let (online_from_s, online_until_s) = (stay[0].time_s, stay[stay.len() - 1].time_s);
            self.trace.tracks.push(Track {
                player,
                samples: start..start + stay.len(),
                online_from_s,
                online_until_s,
            });
            start += stay.len();
        }
    }

    pub fn finish(mut self) -> Parsed<Trace> {
        if let Some((player, row)) = self.first_turn.filter(|_| self.restarts.are_likely()) {
            let name = shown(&self.trace.names[player as usize]);
            return Err(Fault::at(
                (self.line_of)(player, row),
                format!(
                    "the clock restarts here for player {name}, and sorting by time would shuffle the rounds together; \
                 {RESTART_ADVICE}, or set `one_clock: true` if the rows are only unsorted"
                ),
            ));
        }
        self.trace.samples.truncate(self.kept);
        self.trace.samples.shrink_to_fit();
        let treatment = match self.rules.same_time {
            SameTime::Jump => None,
            SameTime::JumpAndWarn => Some("read as jumps".to_owned()),
            SameTime::Settle(rule) => Some(format!("settled by `duplicates: {rule:?}`")),
        };
        if let Some(treatment) = treatment.filter(|_| self.clashes > 0) {
            let warning =
                format!("times with several positions for one player, {treatment}: {}", self.clashes);
            self.trace.warnings.push(warning);
        }
        Ok(self.trace)
    }
}
