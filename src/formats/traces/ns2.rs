//! ns-2 movement scripts: start positions, `setdest` moves and timed jumps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::activity::{self, Activity};
use super::bonnmotion::NEVER;
use super::recording::{FLAT_WORLD, Recording};
use super::trace::Trace;
use crate::formats::cells::numbers::number;
use crate::formats::error::{Fault, FileError, Parsed, shown};
use crate::formats::limits;
use crate::formats::text::{lines, parse_file};

/// No command has more words than this.
const MOST_WORDS: usize = 9;

/// What goes with an ns-2 script.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ns2Format {
    /// The file in which SUMO says when each node starts and stops. Without one, nodes are online throughout.
    pub activity: PathBuf,
}

#[derive(Clone, Copy)]
enum Action {
    /// Axis 2 is the height.
    Set { axis: usize, value_m: f64 },
    Move {
        to_m: [f64; 2],
        /// BonnMotion adds one in 3-D.
        height_m: Option<f64>,
        speed_mps: f64,
    },
}

struct Command {
    line: u32,
    time_s: f64,
    action: Action,
}

#[derive(Default)]
struct Node {
    first_line: u32,
    start_m: [Option<f64>; 3],
    commands: Vec<Command>,
}

pub fn read(path: &Path, format: &Ns2Format) -> Result<Trace, FileError> {
    let given = Some(&format.activity).filter(|activity| !activity.as_os_str().is_empty());
    let activity =
        given.map(|path| parse_file(path, limits::SMALL_FILE_BYTES, activity::parse)).transpose()?;
    let (recording, start_s) = parse_file(path, limits::FILE_BYTES, |text| parse(text, activity.as_ref()))?;
    let mut trace = recording.into_trace().map_err(|fault| fault.in_file(path))?;
    // Both are in the order of the nodes' numbers. A node is already gone at the time of its stop.
    for (track, [from_s, stop_s]) in trace.tracks.iter_mut().zip(activity.iter().flat_map(Activity::values)) {
        track.online_from_s = from_s - start_s;
        track.online_until_s = (stop_s - start_s - 2.0 * limits::SAME_TIME_S).max(track.online_from_s);
    }
    Ok(trace)
}

/// Also gives the script's time that is the trace's time 0.
fn parse(text: &str, activity: Option<&Activity>) -> Parsed<(Recording, f64)> {
    let mut nodes = BTreeMap::<u64, Node>::new();
    let mut has_heights = false;
    for (line, words) in lines(text) {
        let words = words.split('#').next().unwrap_or_default();
        if words.is_empty() || words.contains("god_") {
            continue;
        }
        if words.split_whitespace().nth(2) == Some(NEVER) {
            continue;
        }
        let (id, time_s, action) = command(words, line)?;
        let node = nodes.entry(id).or_insert_with(|| Node { first_line: line, ..Node::default() });
        if let Action::Set { axis: 2, value_m } | Action::Move { height_m: Some(value_m), .. } = action {
            has_heights |= value_m != 0.0;
        }
        match (time_s, action) {
            (Some(_), Action::Set { axis: 2, .. }) => {}
            (None, Action::Set { axis, value_m }) => {
                if node.start_m[axis].replace(value_m).is_some_and(|earlier_m| earlier_m != value_m)
                    && axis < 2
                {
                    return Err(Fault::at(line, format!("node {id} is given a second start position")));
                }
            }
            _ => node.commands.push(Command { line, time_s: time_s.unwrap_or(0.0), action }),
        }
    }
    if let Some(id) = activity.iter().flat_map(|it| it.keys()).find(|id| !nodes.contains_key(id)) {
        return Err(Fault::whole(format!("has no node {id}, which the activity file names")));
    }
    let (mut recording, mut earliest_s) = (Recording::of_script(), f64::INFINITY);
    for (id, node) in nodes {
        let absent = || Fault::at(node.first_line, format!("node {id} is not in the activity file"));
        let start_s = activity.map_or(Ok(0.0), |it| it.get(&id).map(|stay| stay[0]).ok_or_else(absent))?;
        let start_s = node.commands.iter().map(|command| command.time_s).fold(start_s, f64::min);
        earliest_s = earliest_s.min(start_s);
        play(id, node, start_s, &mut recording)?;
    }
    if has_heights {
        recording.warnings.push(FLAT_WORLD.into());
    }
    Ok((recording, earliest_s))
}

/// A line's node, time if it has one, and action.
fn command(text: &str, line: u32) -> Parsed<(u64, Option<f64>, Action)> {
    let unknown = || {
        let forms = "`$node_(i) set X_ v` or `$ns_ at t \"$node_(i) setdest x y speed\"`";
        Fault::at(line, format!("expected {forms}, found {}", shown(text)))
    };
    let words =
        text.split(|c: char| c.is_whitespace() || "\";{}".contains(c)).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(MOST_WORDS + 1).collect();
    let not_negative = |word, what| match number(word, line, what)? {
        value if value < 0.0 => Err(Fault::at(line, format!("{what} is {value}, which is negative"))),
        value => Ok(value + 0.0),
    };
    let (time_s, words) = match &words[..] {
        ["$ns_" | "$ns", "at", time, rest @ ..] => (Some(not_negative(time, "the time")?), rest),
        all => (None, all),
    };
    let action = match *words {
        [_, "set", name, value] => Action::Set {
            axis: ["X_", "Y_", "Z_"].iter().position(|&axis| axis == name).ok_or_else(unknown)?,
            value_m: number(value, line, name)?,
        },
        [_, "setdest", x, y, ref height @ .., speed] if height.len() <= 1 => Action::Move {
            to_m: [number(x, line, "x")?, number(y, line, "y")?],
            height_m: height.first().map(|z| number(z, line, "z")).transpose()?,
            speed_mps: if speed == NEVER { f64::INFINITY } else { not_negative(speed, "the speed")? },
        },
        _ => return Err(unknown()),
    };
    let id = words[0].trim_start_matches('\\').strip_prefix("$node_(").and_then(|id| id.strip_suffix(')'));
    Ok((id.and_then(|id| id.parse().ok()).ok_or_else(unknown)?, time_s, action))
}

/// A straight move, or a rest if both ends are the same.
struct Leg {
    line: u32,
    from: (f64, [f64; 3]),
    to: (f64, [f64; 3]),
}

impl Leg {
    fn at(&self, time_s: f64) -> [f64; 3] {
        let ((start_s, from_m), (end_s, to_m)) = (self.from, self.to);
        if time_s >= end_s {
            return to_m;
        }
        let share = (time_s - start_s) / (end_s - start_s);
        [0, 1, 2].map(|axis| from_m[axis] + (to_m[axis] - from_m[axis]) * share)
    }
}

/// Follows a node's commands in time order. Each one ends the move that is under way.
fn play(id: u64, mut node: Node, start_s: f64, recording: &mut Recording) -> Parsed<()> {
    node.commands.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
    // A node that is first placed by timed commands waits there from the start.
    for command in &node.commands {
        let Action::Set { axis, value_m } = command.action else { break };
        node.start_m[axis].get_or_insert(value_m);
    }
    let [Some(x), Some(y), z] = node.start_m else {
        return Err(Fault::at(
            node.first_line,
            format!("node {id} has no start position (`set X_` and `set Y_`)"),
        ));
    };
    let player = recording.ids.index(&id.to_string(), node.first_line)?;
    let mut push = |line, (time_s, [x, y, _]): (f64, [f64; 3])| recording.push(line, player, time_s, [x, y]);
    let start = (start_s, [x, y, z.unwrap_or(0.0)]);
    let mut leg = Leg { line: node.first_line, from: start, to: start };
    push(leg.line, start)?;
    for Command { line, time_s, action } in node.commands {
        if leg.to.0 < time_s {
            push(leg.line, leg.to)?;
        }
        let mut at_m = leg.at(time_s);
        push(line, (time_s, at_m))?;
        let to = match action {
            Action::Set { axis, value_m } => {
                at_m[axis] = value_m;
                push(line, (time_s, at_m))?;
                (time_s, at_m)
            }
            // BonnMotion's disaster areas have a speed and a status in those places.
            Action::Move { height_m: Some(_), .. } if z.is_none() => {
                let cause =
                    "this setdest has four numbers, but the node has no `set Z_`; export it with `NSFile -d`";
                return Err(Fault::at(line, cause));
            }
            Action::Move { to_m: [x, y], height_m, speed_mps } if speed_mps > 0.0 => {
                let z = height_m.unwrap_or(at_m[2]);
                let distance_m = libm::hypot(libm::hypot(x - at_m[0], y - at_m[1]), z - at_m[2]);
                (time_s + distance_m / speed_mps, [x, y, z])
            }
            Action::Move { .. } => (time_s, at_m),
        };
        leg = Leg { line, from: (time_s, at_m), to };
    }
    push(leg.line, leg.to)
}
