//! Delays as a table with a row for each sender and a column for each receiver.

use super::delays::{Delays, is_unmeasured, scale_of};
use super::format::LatencyFormat;
use super::grid_layout::{self, is_word};
use super::sites::{Measured, Sites};
use crate::formats::cells::numbers::Decimal;
use crate::formats::cells::units::{self, is_among};
use crate::formats::error::{Fault, Parsed, listed, shown};
use crate::formats::table::Table;
use crate::formats::table::json::KEY;
use crate::formats::table::label::{Label, words_of};
use crate::formats::table::layout::Layout;
use crate::formats::table::rows::SPACES;
use crate::formats::table::sheets::Sheet;

/// Rows and columns that stand beside the sites.
const NO_SITES: &str = "avg average mean median min minimum max maximum total sum count samples note notes remark \
    remarks comment comments";
/// `LON` alone is London.
const PLACES: &str = "lat lon lng latitude longitude";

/// What a first pass shows of a row.
struct Outline {
    line: u32,
    /// None for a row of averages or the like.
    site: Option<usize>,
    /// Its cells after its name, up to the last that is no remark.
    length: usize,
    /// Whether the first and the last of them are 0 or blank, as a diagonal's are.
    ends_are_nil: [bool; 2],
}

/// A column of the header.
struct Head<'a> {
    column: usize,
    name: &'a str,
    unit: &'a str,
}

struct Grid<'a> {
    table: Table<'a>,
    first_column: usize,
    rows: Vec<Outline>,
    sites: Sites,
    /// For each column, how many numbers and how many words it holds.
    contents: Vec<[usize; 2]>,
}

fn is_nil(cell: &str) -> bool {
    is_unmeasured(cell)
        || Decimal::Point.parse(&units::split(cell).map_or(cell, |it| it.0).replace(',', ".")) == Some(0.0)
}

fn is_no_site(name: &str) -> bool {
    let label = Label::new(name, "");
    label.is_only(NO_SITES, "rtt latency delay ping")
}

pub fn read(sheet: &Sheet, format: &LatencyFormat) -> Parsed<Measured> {
    let (layout, rows_named) = grid_layout::find(sheet, format.numbered)?;
    let mut grid = Grid::outline(Table::of(layout.clone()), rows_named)?;
    let (mut heads, corner) = grid.heads(&layout);
    let (mut left_out, width) = (Vec::new(), heads.len());
    let has_places = heads.iter().any(|head| is_among(head.name, "lat latitude"));
    heads.retain(|head| {
        let [numbers, words] = grid.contents.get(head.column).copied().unwrap_or_default();
        let is_aside = is_no_site(head.name) || (has_places && is_among(head.name, PLACES));
        let has_delays = numbers > 0 || (words == 0 && grid.is_triangle() && !head.name.is_empty());
        let is_site = grid.sites.find(head.name).is_some() || (has_delays && !is_aside);
        if !is_site && !head.name.is_empty() {
            left_out.push(head.name);
        }
        is_site
    });
    let targets = grid.targets(&heads, format)?;
    let columns: Vec<_> = if heads.is_empty() {
        (grid.first_column..).take(targets.len()).collect()
    } else {
        heads.iter().map(|it| it.column).collect()
    };
    // JSON names the column of each value.
    let is_keyed = sheet.json.is_some() && corner == KEY;
    let is_unpadded = !is_keyed && grid.is_unpadded(&targets, heads.is_empty())?;
    grid.check_shape(&columns, width, is_unpadded)?;

    let units = heads.iter().flat_map(|head| [head.unit, layout.units.cell(head.column)]);
    let captions: Vec<_> = [corner].into_iter().chain(units).collect();
    let delays = Delays::of(&grid.table, &columns, &captions, format)?;
    let count = grid.sites.names.len();
    let (mut one_way_ms, mut outlines) = (vec![f64::NAN; count * count], grid.rows.iter());
    grid.table.for_each(|row| {
        let Some(&Outline { site: Some(from), length, .. }) = outlines.next() else { return Ok(()) };
        // The rows of an unpadded upper triangle all end in the last column.
        let skipped = if is_unpadded { targets.len() - length } else { 0 };
        for (&to, &column) in targets[skipped..].iter().zip(&columns) {
            one_way_ms[from * count + to] = delays.one_way_ms(row.cell(column), row.line)?;
        }
        Ok(())
    })?;
    let columns =
        (!left_out.is_empty()).then(|| format!("all but {}", listed(left_out))).into_iter().collect();
    Ok(Measured { sites: grid.sites, one_way_ms, delays, columns, warnings: Vec::new() })
}

impl<'a> Grid<'a> {
    fn outline(mut table: Table<'a>, rows_named: bool) -> Parsed<Self> {
        (table.is_ragged, table.names_first) = (true, false);
        let (first_column, mut rows, mut sites) = (usize::from(rows_named), Vec::new(), Sites::default());
        let mut contents = Vec::<[usize; 2]>::new();
        table.for_each(|row| {
            let name = if rows_named { row.cell(0).to_owned() } else { rows.len().to_string() };
            let is_header = || table.labels.iter().any(|label| label.text.eq_ignore_ascii_case(&name));
            let is_footnote = || row.cells.len() == 1 && table.has_header() && !is_header();
            let is_site = !rows_named || !(is_no_site(&name) || is_footnote() || row.is_rule());
            if is_site && sites.find(&name).is_some() {
                return Err(Fault::at(row.line, format!("the name {} is used twice", shown(&name))));
            }
            contents.resize(contents.len().max(row.cells.len()), [0; 2]);
            for (counts, cell) in
                contents.iter_mut().zip(&row.cells).filter(|(_, cell)| is_site && !is_unmeasured(cell))
            {
                counts[usize::from(is_word(cell))] += 1;
            }
            let cells = &row.cells[first_column..];
            let is_remark = |cell: &str| cell.is_empty() || (table.has_header() && is_word(cell));
            let cells = &cells[..cells.iter().rposition(|cell| !is_remark(cell)).map_or(0, |last| last + 1)];
            let ends_are_nil = [cells.first(), cells.last()].map(|cell| cell.is_none_or(|cell| is_nil(cell)));
            let site = is_site.then(|| sites.number(&name, row.line)).transpose()?;
            rows.push(Outline { line: row.line, site, length: cells.len(), ends_are_nil });
            Ok(())
        })?;
        if sites.names.is_empty() {
            return Err(Fault::whole("has no rows of data"));
        }
        if let Some(column) = contents
            .iter()
            .position(|&counts| counts == [0, rows.len()])
            .filter(|_| !rows_named && table.has_header())
        {
            let cause = format!(
                "column {} holds words; the sites' names must be the first column",
                table.name(column)
            );
            return Err(table.header_fault(cause));
        }
        Ok(Self { table, first_column, rows, sites, contents })
    }

    fn site_rows(&self) -> impl Iterator<Item = &Outline> + Clone {
        self.rows.iter().filter(|row| row.site.is_some())
    }

    /// Whether each row is one cell longer than the one above, or each one shorter.
    fn is_triangle(&self) -> bool {
        let steps = self.site_rows().zip(self.site_rows().skip(1));
        steps.clone().all(|(a, b)| a.length == b.length + 1)
            || steps.clone().all(|(a, b)| a.length + 1 == b.length)
    }

    /// The header's cells above the delays, and its corner.
    fn heads<'l>(&self, layout: &'l Layout) -> (Vec<Head<'l>>, &'l str) {
        let cells = &layout.header.cells;
        let widest = self.site_rows().map(|row| row.length).max().unwrap_or(0);
        let starts_with_site = self.sites.find(layout.header.cell(0)).is_some()
            || (cells.len() == widest && !layout.header.cell(0).is_empty());
        let has_corner = match self.first_column {
            0 => cells.len() == self.sites.names.len() + 1,
            _ => !starts_with_site,
        };
        let head = |(column, cell): (usize, &'l std::borrow::Cow<str>)| {
            let bracketed = cell.rsplit_once(['(', '[']).filter(
                |(_, unit)| matches!(&words_of(unit)[..], [it] if scale_of(it).is_some() && it != "us"),
            );
            let (name, unit) = bracketed.filter(|_| self.sites.find(cell).is_none()).unwrap_or((cell, ""));
            Head { column, name: name.trim_end(), unit }
        };
        let heads = (self.first_column..).zip(cells.iter().skip(usize::from(has_corner))).map(head).collect();
        (heads, if has_corner { layout.header.cell(0) } else { "" })
    }

    /// The site of each column.
    fn targets(&mut self, heads: &[Head], format: &LatencyFormat) -> Parsed<Vec<usize>> {
        let (rows, line) = (self.sites.names.len(), self.table.header_fault("").line.unwrap_or(0));
        let in_order = || Ok((0..rows).collect());
        if heads.is_empty() {
            return in_order();
        }
        if self.first_column == 0 {
            if heads.len() != rows && !(heads.len() == rows + 1 && self.is_triangle()) {
                let cause = format!("is not square: {rows} rows follow this header of {} cells", heads.len());
                return Err(Fault::at(line, cause));
            }
            self.sites = Sites::default();
        } else if heads.len() == rows && heads.iter().all(|head| self.sites.find(head.name).is_none()) {
            match format.same_sites.or(self.has_nil_diagonal(heads)?.then_some(true)) {
                Some(true) => return in_order(),
                Some(false) => {}
                None => {
                    let cause = "rows and columns share no name, and may be the same sites in order or other \
                        ones; set `same_sites` to true or false";
                    return Err(Fault::at(line, cause));
                }
            }
        }
        let targets =
            heads.iter().map(|head| self.sites.number(head.name, line)).collect::<Parsed<Vec<_>>>()?;
        let mut seen = vec![false; self.sites.names.len()];
        match targets.iter().position(|&site| std::mem::replace(&mut seen[site], true)) {
            Some(at) => Err(Fault::at(line, format!("the name {} is used twice", shown(heads[at].name)))),
            None => Ok(targets),
        }
    }

    fn has_nil_diagonal(&self, heads: &[Head]) -> Parsed<bool> {
        let mut rows = self.rows.iter();
        let other = self.table.find(|row| {
            let site = rows.next().and_then(|outline| outline.site);
            Ok(site.filter(|&site| !is_nil(row.cell(heads[site].column))))
        })?;
        Ok(other.is_none() || self.site_rows().all(|row| row.ends_are_nil[0]) && self.is_triangle())
    }

    /// Whether it is an upper triangle whose rows each start at the diagonal, or just after it.
    fn is_unpadded(&self, targets: &[usize], is_bare: bool) -> Parsed<bool> {
        let rows: Vec<_> = self.site_rows().collect();
        let (first, last) = (rows[0], rows[rows.len() - 1]);
        // A blank diagonal leaves nothing of the last row but its name.
        let shrinks = |pair: &[&Outline]| {
            pair[0].length == pair[1].length + 1 || (pair[0].length, pair[1].length) == (2, 0)
        };
        let is_upper = rows.len() > 1 && rows.windows(2).all(shrinks);
        let is_lower = rows.len() > 1 && rows.iter().zip(1..).all(|(row, length)| row.length == length);
        let lacks_nil = |end: usize| rows.iter().any(|row| !row.ends_are_nil[end]);
        // Without its diagonal, a triangle with no names reads as that of one site fewer, with every delay misplaced.
        if is_bare
            && self.first_column == 0
            && ((is_lower && lacks_nil(1)) || (is_upper && rows.len() > 2 && lacks_nil(0)))
        {
            let cause =
                "is a triangle that may lack its diagonal; add a header of names, or a diagonal of zeros";
            return Err(Fault::at(first.line, cause));
        }
        if !is_upper || !(targets.len() - 1..=targets.len()).contains(&first.length) {
            return Ok(false);
        }
        // Of two sites, a lone cell in the second row may as well be the way back, before a blank diagonal.
        if rows.len() == 2
            && last.length == 1
            && !last.ends_are_nil[0]
            && last.site == targets.last().copied()
        {
            let cause = "this lone cell may be the delay back or the one within the site; fill in the row's other cell";
            return if first.ends_are_nil[0] { Ok(false) } else { Err(Fault::at(last.line, cause)) };
        }
        Ok(true)
    }

    /// `named` is the number of the header's cells after its corner.
    fn check_shape(&self, columns: &[usize], named: usize, is_unpadded: bool) -> Parsed<()> {
        let (is_bare, width) = (named == 0, named.max(columns.len()));
        let widest = self.site_rows().map(|row| row.length).max().unwrap_or(0);
        let is_triangle = is_unpadded || (self.is_triangle() && widest + 1 >= columns.len());
        // Between spaces a blank cell leaves no mark, and those after it would shift.
        let must_be_full = !is_triangle && (self.table.separator() == SPACES || (is_bare && widest < width));
        match self.site_rows().find(|row| row.length > width || (row.length < columns.len() && must_be_full))
        {
            Some(Outline { line, length, .. }) => Err(Fault::at(
                *line,
                format!(
                    "is not square: this row has {length} values for {} sites; a list of pairs needs a header \
                     such as from,to,ms",
                    columns.len()
                ),
            )),
            None => Ok(()),
        }
    }
}
