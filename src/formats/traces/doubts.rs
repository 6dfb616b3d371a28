//! Refuses what only the finished tracks of a table show.

use super::table_format::TableFormat;
use super::trace::{Sample, Trace};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::facts::duration;
use crate::formats::limits::SAME_TIME_S;

/// A silence may be a logout if it lasts this long, and this many usual steps.
const SILENCE_S: f64 = 60.0;
const SILENT_STEPS: f64 = 20.0;
/// Degrees taken for metres make a crowd that lives within a metre and is slower than this.
const CRAWL_MPS: f64 = 0.002;

/// `may_be_degrees` says that nothing gave the unit of x and y.
pub fn refuse(trace: &Trace, format: &TableFormat, may_be_degrees: bool) -> Parsed<()> {
    if format.ids_ignore_case.is_none() {
        refuse_case_twins(trace)?;
    }
    if format.logout_gap_s.is_none() {
        refuse_silences(trace)?;
    }
    let is_on_globe =
        trace.origin_m.iter().all(|it| it.abs() <= 180.0) && trace.origin_m.iter().any(|it| it.abs() > 1.0);
    let is_tiny = trace.size_m.iter().all(|&side_m| side_m < 1.0);
    if may_be_degrees && is_on_globe && is_tiny && trace.typical_speed_mps().is_some_and(|it| it < CRAWL_MPS)
    {
        let advice = "set `degrees` to true, with the longitude as `x`, or to false";
        return Err(Fault::whole(format!("x and y change so little that they may be degrees; {advice}")));
    }
    Ok(())
}

fn refuse_silences(trace: &Trace) -> Parsed<()> {
    let usual_s = trace.typical(|from, to| Some(to.time_s - from.time_s)).unwrap_or(0.0);
    let longest_s = SILENCE_S.max(SILENT_STEPS * usual_s) + SAME_TIME_S;
    for track in &trace.tracks {
        let mut legs = trace.samples[track.samples.clone()].windows(2);
        if let Some([from, to]) = legs.find(|leg| leg[1].time_s - leg[0].time_s > longest_s) {
            let name = shown(&trace.names[track.player as usize]);
            let [silence, start, usual] = [to.time_s - from.time_s, from.time_s, usual_s].map(duration);
            return Err(Fault::whole(format!(
                "player {name} has no row for {silence}, from {start} on, where the usual step is {usual}; set \
                 `logout_gap_s` below that silence if it is a logout, or above it if the player stayed"
            )));
        }
    }
    Ok(())
}

/// Two ids that differ only in letter case may be a slip, unless they have rows at the same time.
fn refuse_case_twins(trace: &Trace) -> Parsed<()> {
    let lettered = (0..).zip(&trace.names).filter(|(_, name)| name.contains(char::is_alphabetic));
    let mut players: Vec<(String, u32)> =
        lettered.map(|(player, name)| (name.to_lowercase(), player)).collect();
    players.sort_unstable();
    for twins in players.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let [one, other] = [twins[0].1, twins[1].1].map(|player| samples_of(trace, player));
        if !one.iter().any(|own| other.binary_search_by(|it| it.time_s.total_cmp(&own.time_s)).is_ok()) {
            let [one, other] = [twins[0].1, twins[1].1].map(|player| shown(&trace.names[player as usize]));
            let advice = "set `ids_ignore_case` to true or false";
            return Err(Fault::whole(format!(
                "the ids {one} and {other} differ only in letter case; {advice}"
            )));
        }
    }
    Ok(())
}

/// Those of all its stays, which lie side by side.
fn samples_of(trace: &Trace, player: u32) -> &[Sample] {
    let start_of = |player| {
        let first = trace.tracks.get(trace.tracks.partition_point(|track| track.player < player));
        first.map_or(trace.samples.len(), |track| track.samples.start)
    };
    &trace.samples[start_of(player)..start_of(player + 1)]
}
