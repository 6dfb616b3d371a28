//! BonnMotion's native format: a line of waypoints for each node.

use super::recording::{FLAT_WORLD, Recording};
use crate::formats::cells::numbers::number;
use crate::formats::error::{Fault, Parsed};
use crate::formats::text::lines;

/// How Java writes the time of a waypoint that is never reached, as after a move at speed 0.
pub const NEVER: &str = "Infinity";

pub fn parse(text: &str) -> Parsed<Recording> {
    let mut recording = Recording::of_script();
    let in_3d = lines(text).next().is_some_and(|(_, first)| first.eq_ignore_ascii_case("#3D"));
    let (stride, layout) = if in_3d { (4, "t x y z") } else { (3, "t x y (a 3-D file starts with #3D)") };
    for (node, (line, words)) in lines(text).filter(|(_, words)| !words.starts_with('#')).enumerate() {
        let player = recording.ids.index(&node.to_string(), line)?;
        let (mut waypoint, mut count, mut previous_s) = ([0.0; 4], 0, f64::NEG_INFINITY);
        for word in words.split_whitespace() {
            if word == NEVER && count > 0 && count % stride == 0 {
                break;
            }
            waypoint[count % stride] = number(word, line, ["the time", "x", "y", "z"][count % stride])?;
            count += 1;
            if count % stride == 0 {
                let [time_s, x, y, _] = waypoint;
                if time_s < previous_s {
                    let cause =
                        format!("time goes back from {previous_s} to {time_s}; waypoints are {layout}");
                    return Err(Fault::at(line, cause));
                }
                previous_s = time_s;
                recording.push(line, player, time_s, [x, y])?;
            }
        }
        if count % stride != 0 {
            return Err(Fault::at(line, format!("{count} numbers do not make whole waypoints of {layout}")));
        }
    }
    if in_3d {
        recording.warnings.push(FLAT_WORLD.into());
    }
    Ok(recording)
}
