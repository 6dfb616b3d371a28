//! A plot as SVG and as PDF.

use svg2pdf::usvg;

use super::grid::Grid;
use super::{Done, Plot, SIGNATURE, refuse};
use crate::report::chart::{Axis, BLACK, COLOURS, Chart, GREY, Marker, Rule, Series, Stroke, Style};
use crate::report::page::failed;
use crate::report::words::Quantity;
use crate::text::printable;

const COLUMN_MM: f64 = 85.0;
const STROKES: [Stroke; 4] = [Stroke::Solid, Stroke::Dashed, Stroke::Dotted, Stroke::DashDotted];

impl Plot {
    /// Of x, and of y.
    pub(super) fn axis_labels(&self) -> [String; 2] {
        let y = Quantity(&self.y);
        let own = match (&self.against, y.unit_of_change()) {
            (None, _) => y.axis_label(),
            (Some(against), "") => format!("{}, less {against}’s", y.title()),
            (Some(against), unit) => {
                format!("{}, less {against}’s ({})", y.title(), unit.trim_start_matches("percentage "))
            }
        };
        [
            self.labels[0].clone().unwrap_or_else(|| Quantity(&self.x).axis_label()),
            self.labels[1].clone().unwrap_or(own),
        ]
    }

    fn axis(&self, at: usize, least: f64) -> Done<Axis> {
        let (name, is_signed) = ([&self.x, &self.y][at], at == 1 && self.against.is_some());
        if self.is_log[at] == Some(true) && least <= 0.0 {
            return refuse(format!("{name} is {least} at some point, which a logarithmic axis cannot show"));
        }
        let prefers_log = self.is_log[at].unwrap_or(!name.ends_with("_share") && !is_signed);
        let axis = Axis {
            label: self.axis_labels()[at].clone(),
            prefers_log,
            insists_on_log: self.is_log[at] == Some(true),
            ..Axis::of(Quantity(name))
        };
        Ok(Axis { is_signed, may_narrow: !is_signed, ceiling: axis.ceiling.filter(|_| at == 1), ..axis })
    }
}

/// Steps that are no numbers get a row each, with the metric along the bottom.
pub(super) fn svg(plot: &Plot, grid: &Grid) -> Done<String> {
    let (width_mm, groups) = (plot.width_mm.unwrap_or(COLUMN_MM), grid.groups.len());
    if !(50.0..=1000.0).contains(&width_mm) || plot.height_mm.is_some_and(|it| !(30.0..=1000.0).contains(&it))
    {
        return refuse("a figure's width must be 50 to 1,000 mm, and its height 30 to 1,000".into());
    }
    if groups > COLOURS.len() {
        return refuse(format!(
            "that makes {groups} curves, and a figure tells {} apart; keep fewer with --where KEY=VALUE, or write a table",
            COLOURS.len()
        ));
    }
    let numbers: Option<Vec<f64>> =
        grid.steps.iter().map(|step| step.parse().ok().filter(|it: &f64| it.is_finite())).collect();
    let y = plot.axis(1, grid.entries.values().map(|it| it.figure.0).fold(f64::MAX, f64::min))?;
    let mut chart = match &numbers {
        Some(numbers) => Chart::new("", plot.axis(0, numbers[0])?, y),
        None => {
            let needs_name = plot.labels[0].is_some()
                || grid.steps.iter().any(|step| step.parse::<f64>().is_ok() || step.parse::<bool>().is_ok());
            let label = if needs_name { plot.axis_labels()[0].clone() } else { String::new() };
            Chart::new("", y, Axis { label, ..Axis::categories(grid.steps.clone()) })
        }
    };
    (chart.title, chart.print_mm) =
        (plot.title.clone().unwrap_or_default(), Some((width_mm, plot.height_mm)));
    let place = |step: usize, group: usize, value: f64| match &numbers {
        Some(numbers) => (numbers[step], value),
        None => (value, step as f64 + 0.7 * ((group as f64 + 0.5) / groups as f64 - 0.5)),
    };
    for (group, name) in grid.groups.iter().enumerate() {
        let stroke = if numbers.is_some() { STROKES[group % STROKES.len()] } else { Stroke::None };
        let marker = Style::nth_markers(group + group / STROKES.len()).marker;
        let mut series = Series::new(name, Style { colour: COLOURS[group], stroke, marker }, Vec::new());
        for step in 0..grid.steps.len() {
            let (mean, interval) = grid.entries.get(&(step, group)).map_or((f64::NAN, None), |it| it.figure);
            series.points.push(place(step, group, mean));
            series
                .whiskers
                .extend(interval.map(|(low, high)| [low, high].map(|end| place(step, group, end))));
        }
        chart.series.push(series);
    }
    let failing = grid.entries.iter().filter(|(_, it)| it.fails_players);
    chart.mark(
        "Fails its players",
        Style::markers(BLACK, Marker::Cross),
        failing.map(|(&(step, group), it)| place(step, group, it.figure.0)).collect(),
    );
    let zero = plot
        .against
        .as_ref()
        .filter(|_| plot.is_log[1] != Some(true))
        .map(|_| Rule::new("", 0.0, GREY, Stroke::Solid));
    if numbers.is_some() { &mut chart.levels } else { &mut chart.uprights }.extend(zero);
    Ok(printable(&chart.svg().map_err(failed)?.0).into())
}

/// Its text is in a font that it holds, so it looks the same everywhere. Only letters which that lacks come from the system.
pub(super) fn pdf(svg: &str) -> Done<Vec<u8>> {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    fonts.load_font_data(dejavu::sans_condensed::regular().into());
    fonts.load_font_data(dejavu::sans_condensed::bold().into());
    let family = fonts
        .faces()
        .flat_map(|face| face.families.first())
        .map(|it| it.0.clone())
        .next()
        .unwrap_or_default();
    fonts.load_system_fonts();
    let svg = svg.replace(
        "font-family=\"Helvetica, Arial, sans-serif\"",
        &format!("font-family=\"{family}\" font-stretch=\"semi-condensed\""),
    );
    let tree = usvg::Tree::from_str(&svg, &options).map_err(failed)?;
    let mut pdf = svg2pdf::to_pdf(&tree, Default::default(), svg2pdf::PageOptions { dpi: options.dpi })
        .map_err(failed)?;
    // It uses nothing newer, and pdfTeX warns of any later version.
    pdf.splice(..8, *b"%PDF-1.5");
    // A comment here moves no object.
    let end = pdf.windows(9).rposition(|it| it == b"startxref").unwrap_or(pdf.len());
    pdf.splice(end..end, format!("% {SIGNATURE}\n").into_bytes());
    Ok(pdf)
}
