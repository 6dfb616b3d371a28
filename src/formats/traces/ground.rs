//! Chooses the columns of a trace table that place a player on the ground.

use super::table_format::TableFormat;
use crate::formats::cells::numbers::{Decimal, is_number};
use crate::formats::cells::units::{Dimension, is_among};
use crate::formats::cells::vectors::{self, axis_named};
use crate::formats::columns::measure::{Measure, Stated};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::{Label, best, named};
use crate::formats::table::rows::Row;

const POSITION_WORDS: &str = "pos position loc location coord coords coordinate coordinates xy xyz point \
    translation latlon latlng lonlat";
const FILLERS: &str = "pos position loc location coord coords coordinate coordinates world global map player \
    transform translation gps";
const AXES: [&str; 3] = ["x posx xpos xcoord", "y posy ypos ycoord", "z posz zpos zcoord"];
const LONGITUDE: &str = "lon lng long longitude";
const LATITUDE: &str = "lat latitude";
/// Of y and z, the height spreads at most this share of what the other does.
const FLATTEST: f64 = 1.0 / 3.0;

/// Where one coordinate is.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub column: usize,
    /// Which part of a vector.
    part: Option<usize>,
}

/// The coordinates of a table.
pub struct Ground {
    pub x: Place,
    pub y: Place,
    /// A third, if it is still open which of y and z is the height.
    pub z: Option<Place>,
    /// Then x is the longitude.
    pub in_degrees: bool,
}

/// How one coordinate is read.
pub struct Axis {
    place: Place,
    pub measure: Measure,
    /// Whether the user or the file gave its unit.
    pub has_unit: bool,
}

fn axis_columns(labels: &[Label], names: &str) -> Vec<usize> {
    // In `x_min` the last word is no unit of time.
    let is_length = |label: &Label| {
        label.unit.as_deref().is_none_or(|it| it == "m" || Dimension::Time.scale(it).is_none())
    };
    let is_plain = |label: &Label| is_among(&label.text, names);
    best(
        labels,
        &[&is_plain, &|it| it.is(names) && is_length(it), &|it| it.is_only(names, FILLERS) && is_length(it)],
    )
}

/// Whether some names are those of a table of positions.
pub fn has_position(labels: &[Label], format: &TableFormat) -> bool {
    let has = |names| !axis_columns(labels, names).is_empty();
    let has_named = |name: &str| !named(labels, name).is_empty();
    let has_axis = |given: &str, names, other| {
        if given.is_empty() { has(names) || has(other) } else { has_named(given) }
    };
    (has_axis(&format.x, AXES[0], LONGITUDE) && (has_axis(&format.y, AXES[1], LATITUDE) || has(AXES[2])))
        || has_named(&format.position) && !format.position.is_empty()
        || labels.iter().any(|label| label.is(POSITION_WORDS))
}

impl Ground {
    pub fn of(table: &Table, format: &TableFormat) -> Parsed<Self> {
        let labels = &table.labels;
        let found = |names| axis_columns(labels, names);
        let is_column = |name: &str| !named(labels, name).is_empty() || axis_named(name).is_none();
        let has_columns = match &format.x[..] {
            "" => !(found(AXES[0]).is_empty() && found(LONGITUDE).is_empty()),
            name => is_column(name),
        };
        if !format.position.is_empty() || !has_columns {
            return Self::of_vectors(table, format);
        }
        if format.x.is_empty() && labels.iter().filter(|label| label.text == "x").count() > 1 {
            refuse_wide(table)?;
        }
        let is_global = found(AXES[0]).is_empty() && format.x.is_empty();
        let choose = |given: &str, columns: Vec<usize>, setting| match given {
            "" => table.sole(&columns, setting, setting),
            name => table.required(name, setting),
        };
        let x = choose(&format.x, found(if is_global { LONGITUDE } else { AXES[0] }), "x")?;
        let seconds =
            if is_global || labels[x].mentions(LONGITUDE) { [LATITUDE; 2] } else { [AXES[1], AXES[2]] };
        let [mut ys, mut zs] =
            seconds.map(|names| found(names).into_iter().filter(|&at| at != x).collect::<Vec<_>>());
        if ys.is_empty() || ys == zs {
            ys = std::mem::take(&mut zs);
        }
        let y = choose(&format.y, ys, "y")?;
        if x == y {
            return Err(table.header_fault(format!("column {} is both x and y", table.name(x))));
        }
        let place = |column| Place { column, part: None };
        let first = table.first_row()?;
        let is_angle = |at: usize| {
            let has_sign = labels[at].unit.iter().any(|unit| Dimension::Angle.scale(unit).is_some());
            labels[at].mentions(LONGITUDE)
                || labels[at].mentions(LATITUDE)
                || has_sign
                || first.cell(at).ends_with('°')
        };
        let in_degrees =
            format.degrees.unwrap_or(format.metres_per_unit.is_none() && is_angle(x) && is_angle(y));
        let (x, y) = if in_degrees && labels[x].mentions(LATITUDE) { (y, x) } else { (x, y) };
        let z = zs.first().filter(|_| format.y.is_empty() && !in_degrees).map(|&z| place(z));
        Ok(Self { x: place(x), y: place(y), z, in_degrees })
    }

    fn of_vectors(table: &Table, format: &TableFormat) -> Parsed<Self> {
        let opening = table.opening()?;
        let vector_in = |at| {
            opening
                .iter()
                .map(|row| row.cell(at))
                .filter(|it| !is_number(it) || table.labels[at].is(POSITION_WORDS))
                .find_map(vectors::parse)
        };
        let column = if format.position.is_empty() {
            let all: Vec<_> = (0..table.width()).filter(|&at| vector_in(at).is_some()).collect();
            let named: Vec<_> =
                all.iter().copied().filter(|&at| table.labels[at].mentions(POSITION_WORDS)).collect();
            if all.is_empty() {
                refuse_wide(table)?;
                table.sole(&[], "x", "x")?;
            }
            table.sole(if named.is_empty() { &all } else { &named }, "the position", "position")?
        } else {
            table.required(&format.position, "position")?
        };
        let (label, parts) = (&table.labels[column], vector_in(column).unwrap_or_default());
        let words = label.words.concat();
        let order = words.find("lat").zip(words.find("lon").or(words.find("lng")));
        let in_degrees = format.degrees.unwrap_or(format.metres_per_unit.is_none() && order.is_some());
        let usual = match order {
            Some((latitude, longitude)) if latitude < longitude => [1, 0],
            _ if parts[1].is_none() && parts[2].is_some() => [0, 2],
            _ => [0, 1],
        };
        let place = |given: &str, usual| {
            let part = if given.is_empty() { Some(usual) } else { axis_named(given) };
            let cause = || {
                format!(
                    "{} is no part of the positions in {}; those are x, y and z",
                    shown(given),
                    table.name(column)
                )
            };
            Ok(Place { column, part: Some(part.ok_or_else(|| table.header_fault(cause()))?) })
        };
        let is_open = format.y.is_empty() && !in_degrees && parts.iter().all(Option::is_some);
        let z = is_open.then_some(Place { column, part: Some(2) });
        Ok(Self { x: place(&format.x, usual[0])?, y: place(&format.y, usual[1])?, z, in_degrees })
    }

    /// Whether y is the height, from how widely x, y and z spread.
    pub fn is_y_up(&self, table: &Table, [x, y, z]: [f64; 3]) -> Parsed<bool> {
        // If both are slight beside x, it hardly matters which is read.
        if z <= FLATTEST * y || y.max(z) <= 0.02 * x {
            return Ok(false);
        }
        if y <= FLATTEST * z {
            return Ok(true);
        }
        let [y, z] = [self.y, self.z.unwrap_or(self.y)].map(|place| place.name(table));
        Err(table.header_fault(format!(
            "either {y} or {z} may be the height, as both vary about as much; set `y` to the one that lies on the ground"
        )))
    }
}

/// A table such as `time,x1,y1,x2,y2`.
fn refuse_wide(table: &Table) -> Parsed<()> {
    let with = |axis| {
        let has_axis = |word: &String| word.len() <= 2 && word.ends_with(axis);
        (0..table.width()).filter(|&at| table.labels[at].words.iter().any(has_axis)).collect::<Vec<_>>()
    };
    if with('x').len() < 2 || with('y').len() < 2 {
        return Ok(());
    }
    Err(table.header_fault(format!(
        "has a pair of columns for each player ({}), a layout that hexpeer does not read; give each position a row of \
         time, id, x and y, or set `x` and `y` to read one player",
        table.names_of(&with('x'))
    )))
}

impl Place {
    fn name(self, table: &Table) -> String {
        self.part.map_or_else(|| table.name(self.column), |part| shown(["x", "y", "z"][part]))
    }
}

impl Axis {
    pub fn of(
        table: &Table,
        place: Place,
        in_degrees: bool,
        decimal: Decimal,
        format: &TableFormat,
    ) -> Parsed<Self> {
        let length = |scale| Measure::new(decimal, Dimension::Length, scale);
        let (measure, has_unit) = match format.metres_per_unit {
            _ if in_degrees => (Measure::new(decimal, Dimension::Angle, 1.0), true),
            Some(scale) => (Measure { given_by: Some("metres_per_unit"), ..length(scale) }, true),
            None => match Stated::of(table, place.column, Dimension::Length)? {
                Stated::Scale(scale) => (length(scale), true),
                Stated::Nothing => (length(1.0), false),
                Stated::Unsized(unit) => {
                    let name = table.name(place.column);
                    let cause = format!(
                        "column {name} is in {unit}, whose length is not known; set `metres_per_unit`"
                    );
                    return Err(table.header_fault(cause));
                }
            },
        };
        Ok(Self { place, measure, has_unit })
    }

    pub fn cell<'r>(&self, row: &'r Row) -> &'r str {
        row.cell(self.place.column)
    }

    /// In metres, or in degrees.
    #[inline]
    pub fn read(&self, row: &Row, what: &str) -> Parsed<f64> {
        let cell = self.cell(row);
        let value = match self.place.part {
            None => self.measure.read(cell, row.line, what)?,
            Some(part) => vectors::parse(cell).and_then(|vector| vector[part]).ok_or_else(|| {
                Fault::at(
                    row.line,
                    format!("the position is {}, which is not a vector with {what}", shown(cell)),
                )
            })?,
        };
        Ok(value * self.measure.scale)
    }

    /// Its column and unit, for the user to check.
    pub fn describe(&self, table: &Table, role: &str) -> String {
        let within =
            self.place.part.map(|_| format!(" of {}", table.name(self.place.column))).unwrap_or_default();
        let unit = match self.measure.dimension {
            Dimension::Angle => "degrees".into(),
            _ => format!("units of {} m", self.measure.scale),
        };
        format!("{role} {}{within} in {unit}", self.place.name(table))
    }
}
