//! Traces with a row for each position.

use super::globe::{self, METRES_PER_DEGREE};
use super::ground::{Axis, Ground, has_position};
use super::players::{self, id_column};
use super::recording::Recording;
use super::table_format::{ANY, TableFormat};
use super::tracks::{Presence, Rules, SameTime};
use crate::formats::cells::numbers::has_lost_digits;
use crate::formats::cells::{is_missing, is_total};
use crate::formats::columns::clock::{self, Clock, may_be_time};
use crate::formats::columns::measure::{DECIMAL_ADVICE, decimal_of};
use crate::formats::columns::series::Groups;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::{Label, named};
use crate::formats::table::rows::Row;
use crate::formats::table::sheets::Sheet;

/// Columns whose every value has a clock of its own.
const ROUND_WORDS: &str = "round match matchid game episode trial run half period heat scene";

/// The columns of a table, and how each is read.
struct Columns {
    clock: Clock,
    id: Option<usize>,
    axes: [Axis; 2],
    /// A third coordinate, which may turn out to lie on the ground.
    z: Option<Axis>,
    in_degrees: bool,
}

/// Also tells whether the unit of x and y is a mere default.
pub fn parse(sheets: &[Sheet], format: &TableFormat) -> Parsed<(Recording, bool)> {
    let is_header = |labels: &[Label]| {
        let has_time = if format.time.is_empty() {
            labels.iter().any(may_be_time)
        } else {
            !named(labels, &format.time).is_empty()
        };
        has_time && has_position(labels, format)
    };
    let mut table = Table::open(sheets, &format.header, &is_header)?;
    table.keep_only(&format.only)?;
    table.names_first = players::are_first(&table, &format.id);
    let ground = Ground::of(&table, format)?;
    let mut columns = Columns::of(&table, &ground, format)?;
    table.names_first = columns.id == Some(0);
    if !format.one_clock {
        columns.refuse_rounds(&table)?;
    }
    let (mut recording, spreads) = columns.record(&table, format)?;
    if let Some(z) = columns.z.take()
        && ground.is_y_up(&table, spreads)?
    {
        drop(recording);
        columns.axes[1] = z;
        recording = columns.record(&table, format)?.0;
    }
    if format.id == ANY {
        recording.ids.refuse_cut_short()?;
    }
    recording.ids.ignore_case = format.ids_ignore_case == Some(true);
    let [x, y] = &columns.axes;
    let id = columns.id.map_or_else(|| "one player".into(), |id| format!("player {}", table.name(id)));
    recording.columns =
        vec![columns.clock.describe(&table), id, x.describe(&table, "x"), y.describe(&table, "y")];
    Ok((recording, !x.has_unit && format.degrees.is_none()))
}

impl Columns {
    fn of(table: &Table, ground: &Ground, format: &TableFormat) -> Parsed<Self> {
        let places: Vec<_> =
            [ground.x, ground.y].into_iter().chain(ground.z).map(|place| place.column).collect();
        let given_id = (!["", ANY].contains(&&format.id[..])).then(|| named(&table.labels, &format.id));
        let times = match &format.time[..] {
            "" => clock::candidates(table, &[places.clone(), given_id.unwrap_or_default()].concat())?,
            name => vec![table.required(name, "time")?],
        };
        let numbers = [&times[..], &places].concat();
        let decimal = decimal_of(table, &numbers, false, format.decimal_comma, DECIMAL_ADVICE)?;
        let clock = Clock::among(table, &times, decimal, format.times())?;
        let time = clock.columns.iter().rev().copied();
        let id = id_column(table, &format.id, &time.chain(numbers).collect::<Vec<_>>())?;
        let axis = |place| Axis::of(table, place, ground.in_degrees, decimal, format);
        let mut axes = [axis(ground.x)?, axis(ground.y)?];
        let mut z = ground.z.map(axis).transpose()?;
        // A unit that is given once, as in `x (cm),y`, is that of the whole position.
        if let Some(measure) = axes.iter().find(|axis| axis.has_unit).map(|axis| axis.measure) {
            for axis in axes.iter_mut().chain(&mut z).filter(|axis| !axis.has_unit) {
                (axis.measure, axis.has_unit) = (measure, true);
            }
        }
        Ok(Self { clock, id, axes, z, in_degrees: ground.in_degrees })
    }

    fn refuse_rounds(&self, table: &Table) -> Parsed<()> {
        let is_round =
            |&at: &usize| table.labels[at].is_only(ROUND_WORDS, "id no nr num number") && Some(at) != self.id;
        for column in (0..table.width()).filter(is_round).filter(|at| !self.clock.columns.contains(at)) {
            let mut rounds = Groups::default();
            table.for_each(|row| self.clock.read(row).map(|time| _ = rounds.add(row.cell(column), time)))?;
            if let Some([one, other]) = rounds.overlapping() {
                let (name, one, other) = (table.name(column), shown(one), shown(other));
                return Err(table.header_fault(format!(
                    "the clock restarts: {one} and {other} of column {name} cover the same times; set \
                     `only: {{{name}: {one}}}` to play one, or `one_clock: true` if they ran together in one world"
                )));
            }
        }
        Ok(())
    }

    /// Also gives the standard deviations of x, y and z, if there is a z.
    fn record(&self, table: &Table, format: &TableFormat) -> Parsed<(Recording, [f64; 3])> {
        let rules = Rules {
            presence: Presence::WhileSampled { logout_gap_s: format.logout_gap_s },
            same_time: SameTime::Settle(format.duplicates),
            may_restart: !format.one_clock,
        };
        let mut recording = Recording::new(rules, self.clock.seconds_per_unit());
        recording.expect(table.lines());
        let (mut skipped, mut spread, mut first_longitude) = (0, Spread::default(), None);
        let [x, y] = &self.axes;
        table.for_each(|row| {
            let time = self.clock.read(row)?;
            let mut at = match (x.read(row, "x"), y.read(row, "y")) {
                (Ok(x), Ok(y)) => [x, y],
                (Err(fault), _) | (_, Err(fault)) if !is_missing(x.cell(row)) && !is_missing(y.cell(row)) => {
                    return Err(fault);
                }
                _ if format.skip_missing => {
                    skipped += 1;
                    return Ok(());
                }
                _ => {
                    return Err(Fault::at(
                        row.line,
                        "x or y has no value; set `skip_missing` to leave such rows out",
                    ));
                }
            };
            if self.in_degrees {
                globe::check_latitude(at[1], row.line)?;
                at[0] = globe::beside(at[0], *first_longitude.get_or_insert(at[0]));
                at = at.map(|degrees| degrees * METRES_PER_DEGREE);
            }
            if let Some(z) =
                self.z.as_ref().filter(|z| !z.cell(row).is_empty()).and_then(|z| z.read(row, "z").ok())
            {
                spread.add([at[0], at[1], z]);
            }
            let known = recording.ids.len();
            let id = self.id.map_or(Ok("0"), |column| id_in(row, column))?;
            let player = recording.ids.index(id, row.line)?;
            if player as usize == known {
                check_new_id(id, row.line, format)?;
            }
            recording.push(row.line, player, time, at)
        })?;
        if self.in_degrees {
            recording.flatten()?;
        }
        if skipped > 0 {
            recording.warnings.push(format!("rows left out for having no x or y: {skipped}"));
        }
        Ok((recording, spread.deviations()))
    }
}

/// The sums for the standard deviations of three coordinates, taken from the first position to keep their digits.
#[derive(Default)]
struct Spread {
    first: Option<[f64; 3]>,
    count: f64,
    sums: [[f64; 2]; 3],
}

impl Spread {
    fn add(&mut self, at: [f64; 3]) {
        let first = *self.first.get_or_insert(at);
        self.count += 1.0;
        for (axis, [sum, squares]) in self.sums.iter_mut().enumerate() {
            let offset = at[axis] - first[axis];
            (*sum, *squares) = (*sum + offset, *squares + offset * offset);
        }
    }

    fn deviations(&self) -> [f64; 3] {
        let count = self.count.max(1.0);
        self.sums.map(|[sum, squares]| ((squares - sum * sum / count) / count).max(0.0).sqrt())
    }
}

/// The id, without the apostrophe that keeps a spreadsheet from running it as a formula.
fn id_in<'r>(row: &'r Row, column: usize) -> Parsed<&'r str> {
    match row.cell(column) {
        "" => Err(Fault::at(row.line, "the id is blank")),
        id => Ok(id.strip_prefix('\'').filter(|id| id.starts_with(['=', '+', '-', '@', '\''])).unwrap_or(id)),
    }
}

fn check_new_id(id: &str, line: u32, format: &TableFormat) -> Parsed<()> {
    let cause = if has_lost_digits(id) {
        "has lost digits, as a spreadsheet rounded it, so players may be merged; set `id` to another column, or \
         export the ids as text"
    } else if is_total(id) && format.id == ANY {
        "may mark a row of totals; remove the row, or name the column in `id` if this is a player"
    } else {
        return Ok(());
    };
    Err(Fault::at(line, format!("the id {} {cause}", shown(id))))
}
