//! A chart as data. `draw` turns it into SVG.

mod draw;
mod labels;
mod legend;
mod scale;
mod text;
mod tips;

pub(super) use tips::Tips;

use super::words::Quantity;

pub(super) type Point = (f64, f64);
/// A figure, and its interval if it has one.
pub(super) type Ranged = (f64, Option<(f64, f64)>);

/// Okabe and Ito's colours, which readers with any common colour blindness tell apart; wine replaces their yellow,
/// which is faint on white.
pub(super) const COLOURS: [u32; 8] =
    [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x882255];
/// Light enough for black marks to show. Maps also outline their regions, so none rests on colour alone.
pub(super) const REGION_COLOURS: [u32; 11] = [
    0x77aadd, 0xee9977, 0xeedd88, 0x55bfa0, 0xffb8c6, 0xa5ddf5, 0xbfd060, 0xb9a0dc, 0xd9b68f, 0xb2e3c8,
    0xdd8fb0,
];
pub(super) const GREY: u32 = 0x666666;
pub(super) const BLACK: u32 = 0x111111;

#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    pub label: String,
    /// Values are multiplied by this for the tick labels.
    pub factor: f64,
    /// Logarithmic, if every value is above 0 and they span enough for that to help.
    pub prefers_log: bool,
    /// Logarithmic however little they span.
    pub insists_on_log: bool,
    /// A linear axis need not reach 0, if its values all lie in its upper half.
    pub may_narrow: bool,
    /// A logarithmic axis gives 0 a place of its own, a step below the least other value.
    pub has_zero: bool,
    /// Intervals may reach below 0 even if no value does.
    pub is_signed: bool,
    /// No interval reaches past this.
    pub ceiling: Option<f64>,
    /// The exact ends, in place of some that fit the data.
    pub ends: Option<(f64, f64)>,
    /// For an axis of categories, the names of 0, 1 and so on.
    pub names: Vec<String>,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), factor: 1.0, ..Self::default() }
    }

    pub fn of(quantity: Quantity<'_>) -> Self {
        let ceiling = quantity.0.ends_with("_share").then_some(1.0);
        Self { factor: quantity.unit().1, ceiling, may_narrow: true, ..Self::new(quantity.axis_label()) }
    }

    pub fn categories(names: Vec<String>) -> Self {
        Self { ends: Some((names.len() as f64 - 0.4, -0.6)), names, ..Self::new("") }
    }

    pub fn log(self) -> Self {
        Self { prefers_log: true, ..self }
    }

    pub fn log_with_zero(self) -> Self {
        Self { has_zero: true, ..self.log() }
    }

    /// A value on it, for a reader.
    fn show(&self, value: f64) -> String {
        self.names.get(value as usize).cloned().unwrap_or_else(|| crate::stats::rounded(value * self.factor))
    }

    pub fn between(self, low: f64, high: f64) -> Self {
        Self { ends: Some((low, high)), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stroke {
    #[default]
    None,
    Solid,
    Dashed,
    Dotted,
    DashDotted,
    /// Thin and pale, to stay behind the data.
    Faint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Dot,
    /// Hollow and large, to go round another marker.
    Ring,
    Cross,
}

/// How a series looks. Lines and markers differ as well as colours, for print in grey.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Style {
    pub colour: u32,
    pub stroke: Stroke,
    pub marker: Option<Marker>,
}

impl Style {
    pub const RING: Self = Self { colour: BLACK, stroke: Stroke::None, marker: Some(Marker::Ring) };

    pub fn line(colour: u32, stroke: Stroke) -> Self {
        Self { colour, stroke, marker: None }
    }

    pub fn markers(colour: u32, marker: Marker) -> Self {
        Self { colour, stroke: Stroke::None, marker: Some(marker) }
    }

    /// The style of a chart's nth set of points; the first 32 all differ.
    pub fn nth_markers(nth: usize) -> Self {
        let markers = [Marker::Circle, Marker::Square, Marker::Triangle, Marker::Diamond];
        Self::markers(COLOURS[nth % COLOURS.len()], markers[(nth + nth / COLOURS.len()) % markers.len()])
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Series {
    /// Its entry in the legend; none if empty.
    pub label: String,
    pub style: Style,
    /// A point that is not finite breaks the line.
    pub points: Vec<Point>,
    /// Each x with the two ends of its interval.
    pub band: Vec<(f64, f64, f64)>,
    /// Separate straight lines, such as error bars.
    pub whiskers: Vec<[Point; 2]>,
    /// Filled shapes, such as bars.
    pub shapes: Vec<Vec<Point>>,
}

impl Series {
    pub fn new(label: impl Into<String>, style: Style, points: Vec<Point>) -> Self {
        Self { label: label.into(), style, points, ..Self::default() }
    }

    /// A mean and its interval on each row of an axis of categories.
    pub fn rows(label: &str, style: Style, estimates: impl Iterator<Item = Option<Ranged>>) -> Self {
        let mut series = Self::new(label, style, Vec::new());
        for (row, estimate) in (0..).map(f64::from).zip(estimates) {
            series.points.extend(estimate.map(|it| (it.0, row)));
            series.whiskers.extend(estimate.and_then(|it| it.1).map(|(low, high)| [(low, row), (high, row)]));
        }
        series
    }

    /// What the axes must cover.
    fn extent(&self) -> impl Iterator<Item = Point> + Clone {
        self.points.iter().chain(self.shapes.iter().flatten()).copied().filter(is_finite)
    }

    /// What they should cover too, as far as they can.
    fn intervals(&self) -> impl Iterator<Item = Point> + Clone {
        let band = self.band.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]);
        band.chain(self.whiskers.iter().flatten().copied()).filter(is_finite)
    }
}

fn is_finite(point: &Point) -> bool {
    point.0.is_finite() && point.1.is_finite()
}

/// A line across the whole chart, named in the legend.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub label: String,
    pub style: Style,
    pub at: f64,
}

impl Rule {
    pub fn new(label: impl Into<String>, at: f64, colour: u32, stroke: Stroke) -> Self {
        Self { label: label.into(), style: Style::line(colour, stroke), at }
    }

    /// A faint upright with a marker at its top.
    pub fn event(label: &str, at: f64, colour: u32, marker: Marker) -> Self {
        Self { label: label.into(), style: Style { colour, stroke: Stroke::Faint, marker: Some(marker) }, at }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub uprights: Vec<Rule>,
    pub levels: Vec<Rule>,
    /// Shades the plot from its left edge to this x.
    pub warmup: Option<f64>,
    /// Written beside their points.
    pub names: Vec<(Point, String)>,
    /// For print: the whole chart's width and, unless that is to follow from it, its height.
    pub print_mm: Option<(f64, Option<f64>)>,
    /// The plot's height over its width, where that matters.
    pub aspect: Option<f64>,
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }

    /// Marks some points, if there are any.
    pub fn mark(&mut self, label: &str, style: Style, points: Vec<Point>) {
        if !points.is_empty() {
            self.series.push(Series::new(label, style, points));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.series.iter().all(|series| series.extent().next().is_none())
    }
}
