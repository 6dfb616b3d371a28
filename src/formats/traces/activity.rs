//! The activity file that SUMO writes beside an ns-2 script: `$ns_ at t "$g(i) start"`, and the same with `stop`.

use std::collections::BTreeMap;

use crate::formats::cells::numbers::number;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::text::lines;

/// For each node, when it starts and when it is gone.
pub type Activity = BTreeMap<u64, [f64; 2]>;

pub fn parse(text: &str) -> Parsed<Activity> {
    let mut nodes = BTreeMap::<u64, (u32, [Option<f64>; 2])>::new();
    for (line, whole) in lines(text).filter(|(_, words)| !words.starts_with('#')) {
        let command = whole.split('#').next().unwrap_or_default();
        let words: Vec<_> =
            command.split([' ', '\t', '"', ';']).filter(|word| !word.is_empty()).take(6).collect();
        let unknown = || {
            Fault::at(line, format!("expected `$ns_ at t \"$g(i) start\"` or `stop`, found {}", shown(whole)))
        };
        let ["$ns_" | "$ns", "at", time, node, action @ ("start" | "stop")] = words[..] else {
            return Err(unknown());
        };
        let id = node
            .split_once('(')
            .and_then(|(_, id)| id.strip_suffix(')')?.parse().ok())
            .ok_or_else(unknown)?;
        let (first_line, times_s) = nodes.entry(id).or_insert((line, [None; 2]));
        let time_s = number(time, line, "the time")?;
        if times_s[usize::from(action == "stop")].replace(time_s).is_some_and(|earlier_s| earlier_s != time_s)
        {
            return Err(Fault::at(line, format!("node {id} is given a second {action}")).against(*first_line));
        }
    }
    let stay = |(id, (line, times_s)): (u64, (u32, [Option<f64>; 2]))| match times_s {
        // SUMO leaves the stop at 0 for a vehicle that is still there in the last step.
        [Some(start_s), None | Some(0.0)] if start_s >= 0.0 => Ok((id, [start_s, f64::INFINITY])),
        [Some(start_s), Some(stop_s)] if (0.0..=stop_s).contains(&start_s) => Ok((id, [start_s, stop_s])),
        _ => Err(Fault::at(line, format!("node {id} needs a start, at 0 or later and not after its stop"))),
    };
    nodes.into_iter().map(stay).collect()
}
