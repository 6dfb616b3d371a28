//! OPNET trajectories: one node in each .trj file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::globe::{self, METRES_PER_DEGREE};
use super::recording::Recording;
use crate::formats::cells::numbers::number;
use crate::formats::error::{Fault, FileError, Parsed, listed, shown};
use crate::formats::limits;
use crate::formats::text::{files_in, lines, parse_file, stem_and_extension};
use crate::validate::{Checked, within};

/// In `starts_m`: every node that is not named.
const OTHERS: &str = "*";

/// What OPNET keeps in the network model, and not in a node's `relative` trajectory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OpnetFormat {
    /// Where each node starts, by its file's name without `.trj`, as in `{"node_1": (250, 0)}`. `"*"` stands for all
    /// others. Needed if there are several nodes.
    pub starts_m: BTreeMap<String, (f64, f64)>,
    /// The latitude at which trajectories in relative degrees lie.
    pub latitude_deg: Option<f64>,
}

impl OpnetFormat {
    pub(in crate::formats) fn validate(&self) -> Checked {
        let mut coordinates_m = self.starts_m.values().flat_map(|&(x, y)| [x, y]);
        coordinates_m
            .try_for_each(|it| within("starts_m", it, -limits::COORDINATE_M, limits::COORDINATE_M))?;
        within("latitude_deg", self.latitude_deg.unwrap_or(0.0), -90.0, 90.0)
    }

    fn start_m(&self, name: &str) -> Option<[f64; 2]> {
        self.starts_m.get(name).or(self.starts_m.get(OTHERS)).map(|&start_m| start_m.into())
    }

    /// Refuses to guess where relative trajectories lie.
    fn places(&self, nodes: &[(String, Trajectory)]) -> Parsed<()> {
        let relative = || nodes.iter().filter(|(_, node)| node.relative);
        if let Some(name) =
            self.starts_m.keys().find(|&it| it != OTHERS && !relative().any(|node| node.0 == *it))
        {
            return Err(Fault::whole(format!(
                "has no relative trajectory {}, which `starts_m` names",
                shown(name)
            )));
        }
        let unplaced: Vec<_> = relative()
            .map(|node| &node.0)
            .filter(|it| nodes.len() > 1 && self.start_m(it).is_none())
            .collect();
        let no_start = unplaced.first().map(|first| {
            let (names, first) = (listed(&unplaced), shown(first));
            format!(
                "the relative trajectories {names} do not say where they start; set `starts_m`, as in \
                 `starts_m: {{{first}: (250, 0), \"*\": (0, 0)}}`"
            )
        });
        let no_latitude =
            relative().find(|node| node.1.in_degrees && self.latitude_deg.is_none()).map(|node| {
                format!(
                    "{} is in relative degrees, whose width depends on the latitude; set `latitude_deg`",
                    shown(&node.0)
                )
            });
        let causes: Vec<_> = no_start.into_iter().chain(no_latitude).collect();
        if causes.is_empty() { Ok(()) } else { Err(Fault::whole(causes.join("; and "))) }
    }
}

#[derive(Default)]
struct Trajectory {
    /// Line, time and position in the file's unit.
    points: Vec<(u32, f64, [f64; 2])>,
    metres_per_unit: Option<f64>,
    in_degrees: bool,
    relative: bool,
    has_heights: bool,
    /// The older layout has one step between all points.
    step_s: Option<f64>,
    /// The line that states how many points follow, and that number.
    count: Option<(u32, f64)>,
}

impl Trajectory {
    fn is_on_globe(&self) -> bool {
        self.in_degrees && !self.relative
    }
}

pub fn read(path: &Path, format: &OpnetFormat) -> Result<Recording, FileError> {
    let files = if path.is_dir() { trajectories_in(path)? } else { vec![path.to_owned()] };
    let node =
        |file: &PathBuf| Ok((stem_and_extension(file).0, parse_file(file, limits::SMALL_FILE_BYTES, parse)?));
    let nodes = files.iter().map(node).collect::<Result<Vec<_>, FileError>>()?;
    let count = |holds: fn(&Trajectory) -> bool| nodes.iter().filter(|node| holds(&node.1)).count();
    let on_globe = count(Trajectory::is_on_globe);
    if (1..nodes.len()).contains(&on_globe) {
        return Err(Fault::whole("mixes longitudes and latitudes with other coordinates").in_file(path));
    }
    format.places(&nodes).map_err(|fault| fault.in_file(path))?;

    let mut recording = Recording::of_script();
    let first_longitude = nodes[0].1.points[0].2[0];
    for (file, (name, node)) in files.iter().zip(&nodes) {
        let player = recording.ids.index(name, 1).map_err(|fault| fault.in_file(file))?;
        let scale = node.metres_per_unit.unwrap_or(METRES_PER_DEGREE);
        let latitude = format.latitude_deg.filter(|_| node.relative && node.in_degrees).unwrap_or(0.0);
        let east_scale = libm::cos(latitude.to_radians());
        let start_m = format.start_m(name).filter(|_| node.relative).unwrap_or_default();
        for &(line, time_s, [x, y]) in &node.points {
            let x = if node.is_on_globe() { globe::beside(x, first_longitude) } else { x };
            let at_m = [start_m[0] + x * scale * east_scale, start_m[1] + y * scale];
            recording.push(line, player, time_s, at_m).map_err(|fault| fault.in_file(file))?;
        }
    }
    if on_globe > 0 {
        recording.flatten().map_err(|fault| fault.in_file(path))?;
    }
    if let with_heights @ 1.. = count(|node| node.has_heights) {
        recording
            .warnings
            .push(format!("trajectories whose heights are ignored, as the world is flat: {with_heights}"));
    }
    Ok(recording)
}

fn trajectories_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut files = files_in(folder)?;
    files.retain(|file| stem_and_extension(file).1 == "trj");
    if files.is_empty() { Err(Fault::whole("holds no .trj files").in_file(folder)) } else { Ok(files) }
}

fn parse(text: &str) -> Parsed<Trajectory> {
    let mut node = Trajectory::default();
    let mut time_s = 0.0;
    for (line, words) in lines(text).filter(|(_, words)| !words.starts_with('#')) {
        let cells: Vec<_> =
            words.split([',', ';', ' ', '\t']).filter(|cell| !cell.is_empty()).take(10).collect();
        if node.points.is_empty()
            && (words.contains(':') || cells.len() < 2 || words.starts_with(char::is_alphabetic))
        {
            read_header(&mut node, words, line)?;
            continue;
        }
        let (traverse_s, wait_s) = match (node.step_s, &cells[..]) {
            (Some(step_s), [_, _, _] | [_, _, _, _]) => {
                (if node.points.is_empty() { 0.0 } else { step_s }, 0.0)
            }
            (Some(_), _) => return Err(Fault::at(line, "expected x,y,altitude")),
            (None, [_, _, _, traverse, wait] | [_, _, _, traverse, wait, _, _, _]) => {
                (duration_s(traverse, line)?, duration_s(wait, line)?)
            }
            (None, _) => return Err(Fault::at(line, "expected x,y,altitude,traverse time,wait time")),
        };
        let at = [number(cells[0], line, "x")?, number(cells[1], line, "y")?];
        if node.is_on_globe() {
            globe::check_latitude(at[1], line)?;
        }
        node.has_heights |= number(cells[2], line, "the altitude")? != 0.0;
        if node.points.is_empty() {
            node.points.push((line, 0.0, at));
        }
        node.points.extend([(line, time_s + traverse_s, at), (line, time_s + traverse_s + wait_s, at)]);
        time_s += traverse_s + wait_s;
    }
    let found = node.points.len() / 2;
    match node.count {
        _ if found == 0 => Err(Fault::whole("holds no positions")),
        _ if node.metres_per_unit.is_none() && !node.in_degrees => {
            Err(Fault::whole("states no Position_Unit"))
        }
        Some((line, count)) if count != found as f64 => {
            Err(Fault::at(line, format!("states {count} points, but {found} follow")))
        }
        _ => Ok(node),
    }
}

/// A `Key: value` line, or one of the bare values with which the older layout opens.
fn read_header(node: &mut Trajectory, words: &str, line: u32) -> Parsed<()> {
    let words = words.to_ascii_lowercase();
    let (key, value) =
        words.split_once(':').map_or(("", words.as_str()), |(key, value)| (key.trim(), value.trim()));
    let is_numeric = value.starts_with(|c: char| c.is_ascii_digit());
    let unknown = |what: &str| Err(Fault::at(line, format!("{} is not a known {what}", shown(value))));
    match (key, value) {
        ("coordinate_count" | "", _) if is_numeric && node.count.is_none() => {
            node.count = Some((line, number(value, line, "the count")?));
        }
        ("", _) if is_numeric => node.step_s = Some(duration_s(value, line)?),
        ("coordinate_method" | "", "relative") => node.relative = true,
        ("coordinate_method" | "", "absolute" | "fixed") => node.relative = false,
        ("coordinate_method", _) => return unknown("method (relative, absolute, fixed)"),
        ("position_unit" | "", "degrees") => node.in_degrees = true,
        ("position_unit" | "", unit) => {
            node.metres_per_unit = Some(match unit {
                "meters" | "metres" => 1.0,
                "kilometers" | "kilometres" => 1000.0,
                "feet" => 0.3048,
                "miles" => 1609.344,
                _ => return unknown("unit (Meters, Kilometers, Feet, Miles, Degrees)"),
            });
        }
        _ => {}
    }
    Ok(())
}

/// `0h1m32.12s`, with any part left out, or plain seconds.
fn duration_s(word: &str, line: u32) -> Parsed<f64> {
    let fault = || Fault::at(line, format!("{} is not a time such as 0h1m32.12s", shown(word)));
    let part = |text: &str| text.parse::<f64>().ok().filter(|value| (0.0..=limits::SPAN_S).contains(value));
    let (mut rest, mut total_s) = (word, 0.0);
    for (letter, unit_s) in [('h', 3600.0), ('m', 60.0), ('s', 1.0)] {
        if let Some((amount, after)) = rest.split_once([letter, letter.to_ascii_uppercase()]) {
            total_s += part(amount).ok_or_else(fault)? * unit_s;
            rest = after;
        }
    }
    if rest.is_empty() { Ok(total_s) } else { Ok(total_s + part(rest).ok_or_else(fault)?) }
}
