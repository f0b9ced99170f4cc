//! Plots, as SVG.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::table::{grouped, one_line};

const BLUE: RGBColor = RGBColor(0x2f, 0x6f, 0xb5);
const ORANGE: RGBColor = RGBColor(0xd9, 0x6c, 0x1e);
const GRID: RGBColor = RGBColor(0xe4, 0xe8, 0xec);
const LINE_COLORS: [RGBColor; 7] = [
    ORANGE,
    BLUE,
    RGBColor(0x2a, 0x9d, 0x6f),
    RGBColor(0xb0, 0x4a, 0x9c),
    RGBColor(0x8c, 0x6d, 0x31),
    RGBColor(0x7f, 0x8a, 0x94),
    BLACK,
];
const BAR_PIXELS: u32 = 24;
const LABEL_CHARACTERS: usize = 32;
/// The least cost that a scatter plot tells apart, in percent.
const LEAST_COST: f64 = 0.001;

/// A picture, with its caption.
pub enum Plot {
    /// Horizontal bars, from the top.
    Bars(String, Vec<Bar>),
    /// Rules by cost and benefit, on logarithmic axes. Earlier points get their names first.
    Scatter(String, Vec<Point>),
    /// Lines on logarithmic axes, where the slope is the exponent of growth.
    Growth {
        /// What stands above it.
        caption: String,
        /// The titles of the horizontal and the vertical axis.
        axes: [String; 2],
        /// The series.
        lines: Vec<Line>,
    },
}

/// One series of [`Plot::Growth`].
pub struct Line {
    /// What the legend calls it.
    pub name: String,
    /// Each as `(x, y)`.
    pub points: Vec<(f64, f64)>,
}

/// One row of [`Plot::Bars`].
pub struct Bar {
    /// What stands at its left.
    pub label: String,
    /// Its length.
    pub value: f64,
    /// How far the interval around that reaches. None is drawn for 0.
    pub error: f64,
    /// The value as it is written.
    pub text: String,
    /// Whether it is orange instead of blue.
    pub stands_out: bool,
}

/// One rule of [`Plot::Scatter`].
pub struct Point {
    /// What stands beside it.
    pub name: String,
    /// Its place along the horizontal axis.
    pub cost_percent: f64,
    /// Its place along the vertical one.
    pub functions_changed: u64,
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Plot {
    pub(crate) fn caption(&self) -> &str {
        let (Self::Bars(caption, _) | Self::Scatter(caption, _) | Self::Growth { caption, .. }) =
            self;
        caption
    }

    /// The picture alone.
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        let area = |svg, size| SVGBackend::with_string(svg, size).into_drawing_area();
        let drawn = match self {
            Self::Bars(_, bars) => {
                draw_bars(&area(&mut svg, (580, BAR_PIXELS * bars.len() as u32 + 8)), bars)
            }
            Self::Scatter(_, points) => draw_scatter(&area(&mut svg, (1000, 460)), points),
            Self::Growth { axes, lines, .. } => {
                draw_growth(&area(&mut svg, (760, 460)), axes, lines)
            }
        };
        drawn.expect("drawing into a string cannot fail");
        svg
    }
}

fn font(anchor: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", 15)).pos(Pos::new(anchor, VPos::Center))
}

fn draw_bars(area: &Area<'_>, bars: &[Bar]) -> Drawn {
    let (labels, area) = area.split_horizontally(230);
    let (area, values) = area.split_horizontally(220);
    let ends = bars.iter().flat_map(|it| [it.value - it.error, it.value + it.error]);
    let (least, most) = ends.fold((0.0, 0.0), |(least, most), it| (it.min(least), it.max(most)));
    let most = if least == most { 1.0 } else { most };
    let mut chart = ChartBuilder::on(&area)
        .margin(4)
        .build_cartesian_2d(least..most, -(bars.len() as f64)..0.0)?;
    for (bar, row) in bars.iter().zip(0..) {
        let top = -f64::from(row);
        let color = if bar.stands_out { ORANGE } else { BLUE };
        chart.draw_series([Rectangle::new(
            [(0.0, top - 0.15), (bar.value, top - 0.85)],
            color.filled(),
        )])?;
        if bar.error > 0.0 {
            let ends = [bar.value - bar.error, bar.value + bar.error];
            let caps = ends.map(|end| [(end, top - 0.3), (end, top - 0.7)]);
            let lines = caps.into_iter().chain([ends.map(|end| (end, top - 0.5))]);
            chart.draw_series(lines.map(|line| PathElement::new(line, BLACK)))?;
        }
        let middle = chart.backend_coord(&(0.0, top - 0.5)).1;
        labels.draw_text(&shortened(&bar.label), &font(HPos::Right), (226, middle))?;
        values.draw_text(&bar.text, &font(HPos::Left), (6, middle))?;
    }
    chart.draw_series([PathElement::new([(0.0, 0.0), (0.0, -(bars.len() as f64))], BLACK)])?;
    Ok(())
}

/// The end of `label`, which is where paths differ.
fn shortened(label: &str) -> String {
    let label = one_line(label);
    match label.chars().count().saturating_sub(LABEL_CHARACTERS) {
        0 => label,
        excess => "…".chars().chain(label.chars().skip(excess + 1)).collect(),
    }
}

fn draw_scatter(area: &Area<'_>, points: &[Point]) -> Drawn {
    // A logarithmic axis has no 0, so that takes the place of 0.1.
    let place = |point: &Point| {
        (
            point.cost_percent.max(LEAST_COST).log10(),
            (point.functions_changed as f64).max(0.1).log10(),
        )
    };
    let top = points.iter().map(|point| place(point).1).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .margin(10)
        .x_label_area_size(45)
        .y_label_area_size(70)
        .build_cartesian_2d(LEAST_COST.log10() - 0.1..2.6, -1.6..top + 0.3)?;
    let at_powers = |show: fn(f64) -> String| {
        move |power: &f64| {
            if power.fract() == 0.0 { show(10_f64.powf(*power)) } else { String::new() }
        }
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_labels(6)
        .y_labels(top as usize + 3)
        .label_style(("sans-serif", 15))
        .x_label_formatter(&at_powers(|percent| format!("{}%", percent as f32)))
        .y_label_formatter(&at_powers(|count| grouped(count.round() as u64)))
        .x_desc("cost, as a share of the pass")
        .y_desc("functions that change without it")
        .draw()?;
    // The left and right ends and the middle line of all that a name must not cover.
    let dots = points.iter().map(|point| chart.backend_coord(&place(point)));
    let mut taken: Vec<_> = dots.map(|(x, y)| (x - 4, x + 4, y)).collect();
    for point in points {
        let color = if point.functions_changed == 0 { ORANGE } else { BLUE };
        chart.draw_series([Circle::new(place(point), 4, color.mix(0.6).filled())])?;
        // Rules that never pay share one line, so their names go below it.
        let (x, y) = chart.backend_coord(&place(point));
        let (left, y) = if point.functions_changed == 0 { (x - 4, y + 16) } else { (x + 7, y) };
        let name = &point.name;
        let right = left + 7 * name.len() as i32;
        if !taken.iter().any(|other| left < other.1 && other.0 < right && (other.2 - y).abs() < 11)
        {
            area.draw_text(name, &font(HPos::Left).color(&color), (left, y))?;
            taken.push((left, right, y));
        }
    }
    Ok(())
}

fn draw_growth(area: &Area<'_>, [across, up]: &[String; 2], lines: &[Line]) -> Drawn {
    // A logarithmic axis has no 0, so that takes the place of 1.
    let points =
        |line: &Line| -> Vec<_> { line.points.iter().map(|(x, y)| (*x, y.max(1.0))).collect() };
    let (xs, ys): (Vec<_>, Vec<_>) = lines.iter().flat_map(points).unzip();
    let extent = |values: Vec<f64>| {
        let most = values.iter().copied().fold(1.0, f64::max);
        (values.into_iter().fold(most, f64::min) / 1.3..most * 1.3).log_scale()
    };
    area.fill(&WHITE)?;
    let (area, legend) = area.split_horizontally(620);
    let mut chart = ChartBuilder::on(&area)
        .margin(10)
        .x_label_area_size(45)
        .y_label_area_size(115)
        .build_cartesian_2d(extent(xs), extent(ys))?;
    let number = |value: &f64| grouped(value.round() as u64);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 15))
        .x_label_formatter(&number)
        .y_label_formatter(&number)
        .x_desc(across)
        .y_desc(up)
        .draw()?;
    for ((line, color), row) in lines.iter().zip(LINE_COLORS.iter().cycle()).zip(1..) {
        chart.draw_series([PathElement::new(points(line), color.stroke_width(2))])?;
        chart.draw_series(points(line).into_iter().map(|at| Circle::new(at, 3, color.filled())))?;
        legend.draw_text(&one_line(&line.name), &font(HPos::Left).color(color), (6, 22 * row))?;
    }
    Ok(())
}
