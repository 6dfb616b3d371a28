//! Drawing a chart with plotters. It places things on whole pixels, so charts are drawn at twice their usual size.

use super::text::{Pixel, SMALL_TEXT, TEXT, WIDTH, shortened, text_width, wrapped};
use plotters::coord::Shift;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::labels::{self, Area};
use super::legend::{self, KEY_WIDTH};
use super::scale::Scale;
use super::{Chart, GREY, Marker, Point, Series, Stroke, Style, Tips, is_finite};

const TITLE: i32 = 29;
const PLOT_HEIGHT: i32 = 420;
const BELOW_PLOT: i32 = 88;
const RIGHT_OF_PLOT: i32 = 36;
/// In print, text has 8 points.
const PRINT_PER_MM: f64 = TEXT as f64 / 8.0 * 72.0 / 25.4;
const SHADE: Style = Style { colour: 0xdde2e8, stroke: Stroke::None, marker: Some(Marker::Square) };

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

fn rgb(colour: u32) -> RGBColor {
    let [_, red, green, blue] = colour.to_be_bytes();
    RGBColor(red, green, blue)
}

fn font(size: i32) -> TextStyle<'static> {
    // The SVG backend divides sizes by this.
    ("Helvetica, Arial, sans-serif", f64::from(size) * 1.24).into_font().color(&RGBColor(0x22, 0x22, 0x22))
}

impl Chart {
    pub fn svg(&self) -> Drawn<(String, Tips)> {
        let mut svg = String::new();
        let (tips, [width, height]) = self.draw(&mut svg)?;
        if self.print_mm.is_some() {
            let [wide, high] = [width, height].map(|pixels| f64::from(pixels) / PRINT_PER_MM);
            svg = svg.replacen(
                &format!("width=\"{width}\" height=\"{height}\""),
                &format!("width=\"{wide:.1}mm\" height=\"{high:.1}mm\""),
                1,
            );
        }
        Ok((svg, tips))
    }

    fn scales(&self) -> (Scale, Scale) {
        let points = self.series.iter().flat_map(Series::extent);
        let ends = self.series.iter().flat_map(Series::intervals);
        let xs = points.clone().map(|it| it.0).chain(self.uprights.iter().map(|rule| rule.at));
        let ys = points.map(|it| it.1).chain(self.levels.iter().map(|rule| rule.at));
        (Scale::fit(&self.x, xs, ends.clone().map(|it| it.0)), Scale::fit(&self.y, ys, ends.map(|it| it.1)))
    }

    /// Whether each axis came out logarithmic.
    pub fn is_log(&self) -> (bool, bool) {
        let (x, y) = self.scales();
        (x.is_log, y.is_log)
    }

    fn draw(&self, svg: &mut String) -> Drawn<(Tips, [i32; 2])> {
        let pixels = |mm: f64| (mm * PRINT_PER_MM).round() as i32;
        let width = self.print_mm.map_or(WIDTH, |(wide, _)| pixels(wide));
        let (mut x, mut y) = self.scales();
        y.ticks.iter_mut().for_each(|(_, label)| *label = shortened(label, width / 2 - 20, TEXT));
        let widest = y.ticks.iter().map(|(_, label)| text_width(label, TEXT)).max().unwrap_or(0);
        let left = if !self.y.label.is_empty() { widest.max(60) + 62 } else { widest + 24 };
        x.thin(width - 8 - left - RIGHT_OF_PLOT, |label| text_width(label, TEXT) + 12);
        let plot_height = match (self.aspect, self.y.names.len() as i32) {
            (Some(aspect), _) => (f64::from(width - 8 - left - RIGHT_OF_PLOT) * aspect) as i32,
            (None, 0) if self.print_mm.is_some() => {
                (width / 2).min(2 * PLOT_HEIGHT).max(text_width(&self.y.label, TEXT) - 24)
            }
            (None, 0) => PLOT_HEIGHT,
            (None, rows) => (rows * (22 * self.series.len() as i32).clamp(40, 180))
                .max(PLOT_HEIGHT / 2)
                .max(text_width(&self.y.label, TEXT) - 24),
        };
        let mut title = wrapped(&self.title, (width - 48) * 9 / 10, TITLE, 3);
        title.retain(|line| !line.is_empty());
        let top = if title.is_empty() { 20 } else { 32 + 36 * title.len() as i32 };
        let rules = self.levels.iter().chain(&self.uprights).map(|rule| (rule.label.as_str(), rule.style));
        let (legend, legend_height) = legend::lay_out(
            (self.series.iter().map(|series| (series.label.as_str(), series.style)))
                .chain(self.warmup.map(|_| ("Warm-up", SHADE)))
                .chain(rules),
            width,
        );
        let rest = top + BELOW_PLOT + 18 + legend_height.max(0);
        let plot_height =
            self.print_mm.and_then(|it| it.1).map_or(plot_height, |high| (pixels(high) - rest).max(100));
        y.thin(plot_height, |_| TEXT + 2);
        let legend_top = top + plot_height + BELOW_PLOT + 18;
        let height = legend_top + legend_height.max(0);

        let canvas = SVGBackend::with_string(svg, (width as u32, height as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let from_left = Pos::new(HPos::Left, VPos::Center);
        let mut bold = font(TITLE).pos(from_left);
        bold.font = bold.font.style(FontStyle::Bold);
        (0..).zip(&title).try_for_each(|(nth, line)| canvas.draw_text(line, &bold, (24, 30 + 36 * nth)))?;
        let mut plot = ChartBuilder::on(&canvas)
            .margin_top(top)
            .margin_left(8)
            .margin_right(RIGHT_OF_PLOT)
            .margin_bottom(height - top - plot_height - BELOW_PLOT)
            .x_label_area_size(BELOW_PLOT)
            .y_label_area_size(left)
            .build_cartesian_2d(x.clone(), y.clone())?;
        let described = |label: &str, scale: &Scale, room| {
            let note = if scale.is_log && self.print_mm.is_none() { ", log scale" } else { "" };
            wrapped(&format!("{label}{note}"), room, TEXT, 1).concat()
        };
        plot.configure_mesh()
            .x_desc(described(&self.x.label, &x, width - left))
            .y_desc(described(&self.y.label, &y, plot_height + 140))
            .x_label_formatter(&|tick| x.label(*tick))
            .y_label_formatter(&|tick| y.label(*tick))
            .label_style(font(TEXT))
            .axis_desc_style(font(TEXT))
            .set_all_tick_mark_size(7)
            .axis_style(rgb(0x555555).stroke_width(2))
            .bold_line_style(rgb(0xe6e6e6).stroke_width(2))
            .draw()?;

        let pixel = |point: &Point| plot.backend_coord(point);
        if let Some(end) = self.warmup {
            let corners = [(x.low, y.high), (end, y.low)].map(|it| pixel(&it));
            canvas.draw(&Rectangle::new(corners, rgb(SHADE.colour).mix(0.6).filled()))?;
        }
        self.series.iter().try_for_each(|series| fill(&canvas, series, &pixel))?;
        let uprights = self.uprights.iter().map(|rule| (rule, [(rule.at, y.low), (rule.at, y.high)]));
        let levels = self.levels.iter().map(|rule| (rule, [(x.low, rule.at), (x.high, rule.at)]));
        for (rule, ends) in uprights.chain(levels) {
            line(&canvas, ends.iter().map(pixel).collect(), rule.style, 2)?;
            marker(&canvas, pixel(&ends[1]), rule.style)?;
        }
        let named =
            |(at, name): &(Point, String)| (pixel(at), wrapped(name, width / 3, SMALL_TEXT, 1).concat());
        let names = labels::merged(self.names.iter().map(named));
        write_names(&canvas, &names, Area(pixel(&(x.low, y.high)), pixel(&(x.high, y.low))))?;
        self.series.iter().try_for_each(|series| outline(&canvas, series, &pixel))?;
        for entry in legend {
            let (x, y) = (entry.at.0, entry.at.1 + legend_top);
            if let Some(style) = entry.style {
                line(&canvas, vec![(x, y), (x + KEY_WIDTH - 10, y)], style, 4)?;
                marker(&canvas, (x + KEY_WIDTH / 2 - 5, y), style)?;
            }
            canvas.draw_text(&entry.text, &font(TEXT).pos(from_left), (x + KEY_WIDTH, y))?;
        }
        canvas.present().map(|()| (Tips::of(self, &pixel), [width, height]))
    }
}

fn write_names(canvas: &Canvas<'_>, names: &[(Pixel, String)], plot: Area) -> Drawn {
    let centred = font(SMALL_TEXT).pos(Pos::new(HPos::Center, VPos::Center));
    for ((at, name), area) in names.iter().zip(labels::lay_out(names, plot)) {
        let Some(area) = area else { continue };
        line(canvas, vec![*at, area.nearest_to(*at)], Style::line(GREY, Stroke::Faint), 2)?;
        canvas.draw_text(name, &centred, area.middle())?;
    }
    Ok(())
}

fn fill(canvas: &Canvas<'_>, series: &Series, pixel: &impl Fn(&Point) -> Pixel) -> Drawn {
    let colour = rgb(series.style.colour);
    for band in series.band.split(|(_, low, high)| !(low + high).is_finite()).filter(|band| band.len() > 1) {
        let (upper, lower) = (band.iter().map(|it| (it.0, it.2)), band.iter().rev().map(|it| (it.0, it.1)));
        canvas.draw(&Polygon::new(
            upper.chain(lower).map(|it| pixel(&it)).collect::<Vec<_>>(),
            colour.mix(0.18),
        ))?;
    }
    series
        .shapes
        .iter()
        .try_for_each(|shape| canvas.draw(&Polygon::new(shape.iter().map(pixel).collect::<Vec<_>>(), colour)))
}

fn outline(canvas: &Canvas<'_>, series: &Series, pixel: &impl Fn(&Point) -> Pixel) -> Drawn {
    let colour = rgb(series.style.colour);
    series.whiskers.iter().try_for_each(|ends| {
        let width = if series.style == Style::RING { 6 } else { 2 };
        canvas.draw(&PathElement::new(ends.each_ref().map(pixel), colour.stroke_width(width)))
    })?;
    for stretch in series.points.split(|point| !is_finite(point)) {
        match stretch {
            [alone] if series.style.marker.is_none() => {
                canvas.draw(&Circle::new(pixel(alone), 3, colour.filled()))?
            }
            _ => line(canvas, stretch.iter().map(pixel).collect(), series.style, 4)?,
        }
        stretch.iter().try_for_each(|point| marker(canvas, pixel(point), series.style))?;
    }
    Ok(())
}

fn line(canvas: &Canvas<'_>, points: Vec<Pixel>, style: Style, width: u32) -> Drawn {
    let pen = rgb(style.colour).stroke_width(width);
    match style.stroke {
        _ if points.len() < 2 => Ok(()),
        Stroke::None => Ok(()),
        Stroke::Solid => canvas.draw(&PathElement::new(points, pen)),
        Stroke::Dashed => dashed(canvas, &points, &[16.0, 10.0], pen),
        Stroke::Faint => canvas.draw(&PathElement::new(points, rgb(style.colour).mix(0.4).stroke_width(2))),
        Stroke::Dotted => dashed(canvas, &points, &[5.0, 8.0], pen),
        Stroke::DashDotted => dashed(canvas, &points, &[18.0, 7.0, 4.0, 7.0], pen),
    }
}

fn marker(canvas: &Canvas<'_>, at @ (x, y): Pixel, style: Style) -> Drawn {
    let colour = rgb(style.colour);
    let shape = |corners: &[Pixel]| {
        Polygon::new(corners.iter().map(|it| (x + it.0, y + it.1)).collect::<Vec<_>>(), colour)
    };
    match style.marker {
        None => Ok(()),
        Some(Marker::Circle) => canvas.draw(&Circle::new(at, 7, colour.filled())),
        Some(Marker::Dot) => canvas.draw(&Circle::new(at, 4, colour.filled())),
        Some(Marker::Square) => canvas.draw(&shape(&[(-7, -7), (7, -7), (7, 7), (-7, 7)])),
        Some(Marker::Triangle) => canvas.draw(&shape(&[(0, -10), (9, 7), (-9, 7)])),
        Some(Marker::Diamond) => canvas.draw(&shape(&[(0, -10), (9, 0), (0, 10), (-9, 0)])),
        Some(Marker::Ring) => canvas.draw(&Circle::new(at, 15, colour.stroke_width(3))),
        Some(Marker::Cross) => canvas.draw(&Cross::new(at, 9, colour.stroke_width(4))),
    }
}

/// plotters' own dashes are measured with the platform's `hypotf`, so their pixels could differ between platforms.
fn dashed(canvas: &Canvas<'_>, points: &[Pixel], lengths: &[f64], pen: ShapeStyle) -> Drawn {
    let mut lengths = lengths.iter().copied().cycle();
    let (mut dash, mut left) = (vec![points[0]], lengths.next().unwrap_or(f64::MAX));
    for (&(x, y), &end) in points.iter().zip(&points[1..]) {
        let (dx, dy) = (f64::from(end.0 - x), f64::from(end.1 - y));
        let (length, mut done) = ((dx * dx + dy * dy).sqrt(), 0.0);
        while length - done > left {
            done += left;
            dash.push((x + (dx * done / length).round() as i32, y + (dy * done / length).round() as i32));
            left = lengths.next().unwrap_or(f64::MAX);
            if dash.len() > 1 {
                canvas.draw(&PathElement::new(std::mem::take(&mut dash), pen))?;
            }
        }
        left -= length - done;
        if !dash.is_empty() {
            dash.push(end);
        }
    }
    if dash.len() > 1 { canvas.draw(&PathElement::new(dash, pen)) } else { Ok(()) }
}
