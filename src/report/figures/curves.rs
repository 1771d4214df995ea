//! FA/FR curves: one large pair of charts, or a small chart per phone.

use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, Chart, chart};
use super::{Area, Drawn, Figure, INK, MUTED, SMALL_TEXT, TEXT, anchored, colour, text_width};

const X_TITLE: &str = "FRR: correct phones flagged";
const Y_TITLE: &str = "FAR: errors let through";
const WIDTH: u32 = 2000;
const LEGEND_LINE: u32 = 44;

#[derive(Debug, Clone)]
pub struct Curve {
    pub name: String,
    pub colour: usize,
    pub dashed: bool,
    /// FRR and FAR, from nothing flagged to everything.
    pub points: Vec<(f64, f64)>,
    /// Where the detector's own threshold lies.
    pub operating: Option<(f64, f64)>,
}

/// A result without a curve: the verdict's, or a paper's on its own corpus.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub name: &'static str,
    pub frr: f64,
    pub far: f64,
    pub is_ours: bool,
}

impl Mark {
    /// Ours is a ring, which leaves a detector's dot at the same place visible.
    fn draw<B: DrawingBackend>(&self, chart: &Chart<B>) -> Drawn<B> {
        let (area, place) = (chart.plotting_area(), EmptyElement::at((self.frr, self.far)));
        if self.is_ours {
            let label = Text::new(self.name, (-14, 34), anchored(SMALL_TEXT, INK, HPos::Right));
            area.draw(&(place + Circle::new((0, 0), 19, INK.stroke_width(4)) + label))
        } else {
            let label = Text::new(self.name, (0, 26), anchored(SMALL_TEXT, MUTED, HPos::Center));
            area.draw(&(place + Cross::new((0, 0), 8, MUTED.stroke_width(3)) + label))
        }
    }
}

/// The same curves on plain and on stretched axes.
pub struct Curves {
    pub curves: Vec<Curve>,
    pub marks: Vec<Mark>,
}

impl Figure for Curves {
    fn size(&self) -> (u32, u32) {
        (WIDTH, 840 + Legend::new(&self.curves).height())
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        let (charts, below) = area.split_vertically(840);
        Legend::new(&self.curves).draw(&below)?;
        let operating = self.curves.iter().filter_map(|curve| curve.operating);
        let points = operating.chain(self.marks.iter().map(|mark| (mark.frr, mark.far))).collect_vec();
        let widest = points.iter().map(|&(frr, _)| frr).fold(0.2, f64::max);
        let tallest = points.iter().map(|&(_, far)| far).fold(0.3, f64::max);
        let plain = (Axis::percent(0.0, widest), Axis::percent(0.0, (tallest + 0.15).min(1.0)));
        let ticks = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8];
        let stretched = (Axis::at(&ticks[..9]).on_logit_scale(), Axis::at(&ticks).on_logit_scale());
        for (area, (x, y)) in charts.split_evenly((1, 2)).iter().zip([plain, stretched]) {
            let mut chart = chart(area, (&x, X_TITLE), (&y, Y_TITLE))?;
            draw_curves(&mut chart, (&x, &y), &self.curves, 4)?;
            for mark in self.marks.iter().filter(|mark| x.holds(mark.frr) && y.holds(mark.far)) {
                mark.draw(&chart)?;
            }
        }
        Ok(())
    }
}

/// A titled chart for each set of curves.
pub struct Panels(pub Vec<(String, Vec<Curve>)>);

impl Panels {
    const COLUMNS: usize = 5;
    const ROW_HEIGHT: u32 = 340;
    const TITLES: u32 = 50;

    fn rows(&self) -> usize {
        self.0.len().div_ceil(Self::COLUMNS)
    }

    fn legend(&self) -> Legend<'_> {
        Legend::new(self.0.first().map_or(&[], |(_, curves)| curves))
    }
}

impl Figure for Panels {
    fn size(&self) -> (u32, u32) {
        (WIDTH, self.legend().height() + self.rows() as u32 * Self::ROW_HEIGHT + Self::TITLES)
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        let (top, rest) = area.split_vertically(self.legend().height());
        self.legend().draw(&top)?;
        let height = self.rows() as i32 * Self::ROW_HEIGHT as i32;
        let title = anchored(TEXT, INK, HPos::Center);
        rest.draw_text(X_TITLE, &title, (WIDTH as i32 / 2, height + 20))?;
        rest.draw_text(Y_TITLE, &title.transform(FontTransform::Rotate270), (24, height / 2))?;
        let (x, y) = (Axis::at(&[0.0, 0.1, 0.2, 0.3]), Axis::at(&[0.0, 0.25, 0.5, 0.75, 1.0]));
        let cells = rest.margin(0, Self::TITLES, Self::TITLES, 0).split_evenly((self.rows(), Self::COLUMNS));
        for (cell, (name, curves)) in cells.iter().zip(&self.0) {
            cell.draw_text(name, &anchored(SMALL_TEXT, INK, HPos::Left), (96, 22))?;
            let cell = cell.margin(28, 0, 0, 0);
            draw_curves(&mut chart(&cell, (&x, ""), (&y, ""))?, (&x, &y), curves, 3)?;
        }
        Ok(())
    }
}

fn draw_curves<B: DrawingBackend>(
    chart: &mut Chart<B>,
    (x, y): (&Axis, &Axis),
    curves: &[Curve],
    width: u32,
) -> Drawn<B> {
    for curve in curves {
        let style = colour(curve.colour).stroke_width(width);
        let points =
            clipped(&curve.points, x, y).into_iter().dedup_by(|a, b| chart.backend_coord(a) == chart.backend_coord(b));
        let points: Vec<_> = points.collect();
        if curve.dashed {
            chart.draw_series(DashedLineSeries::new(points, 12, 10, style))?;
        } else {
            chart.draw_series(LineSeries::new(points, style))?;
        }
    }
    for curve in curves {
        let Some(point) = curve.operating.filter(|&(frr, far)| x.holds(frr) && y.holds(far)) else { continue };
        let ink = colour(curve.colour);
        let dot = EmptyElement::at(point)
            + Circle::new((0, 0), 11, ink.filled())
            + Circle::new((0, 0), 6, if curve.dashed { WHITE } else { ink }.filled());
        chart.plotting_area().draw(&dot)?;
    }
    Ok(())
}

/// The part of a falling curve that lies within the axes.
fn clipped(points: &[(f64, f64)], x: &Axis, y: &Axis) -> Vec<(f64, f64)> {
    let mut inside = Vec::new();
    for (&(x0, y0), &(x1, y1)) in points.iter().tuple_windows() {
        if x1 < x.low() || x0 > x.high() || y1 > y.high() || y0 < y.low() {
            continue;
        }
        // A level or upright piece divides by zero here, and `max` and `min` pass over the result.
        let enters = ((x.low() - x0) / (x1 - x0)).max((y0 - y.high()) / (y0 - y1)).max(0.0);
        let leaves = ((x.high() - x0) / (x1 - x0)).min((y0 - y.low()) / (y0 - y1)).min(1.0);
        if enters <= leaves {
            inside.extend([enters, leaves].map(|part| (x0 + part * (x1 - x0), y0 + part * (y1 - y0))));
        }
    }
    inside
}

/// Each curve's name with its left edge and line.
struct Legend<'a>(Vec<(&'a Curve, i32, i32)>);

impl<'a> Legend<'a> {
    const LEFT: i32 = 146;

    fn new(curves: &'a [Curve]) -> Self {
        let (mut left, mut line) = (Self::LEFT, 0);
        let place = |curve: &'a Curve| {
            let width = text_width(&curve.name, TEXT) + 84;
            if left + width > WIDTH as i32 {
                (left, line) = (Self::LEFT, line + 1);
            }
            left += width;
            (curve, left - width, line)
        };
        Self(curves.iter().map(place).collect())
    }

    fn height(&self) -> u32 {
        self.0.last().map_or(0, |&(_, _, line)| (line as u32 + 1) * LEGEND_LINE + 16)
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        for &(curve, left, line) in &self.0 {
            let y = 28 + line * LEGEND_LINE as i32;
            let strokes: &[_] = if curve.dashed { &[(0, 16), (28, 44)] } else { &[(0, 44)] };
            for (from, to) in strokes {
                area.draw(&Rectangle::new([(left + from, y - 3), (left + to, y + 3)], colour(curve.colour).filled()))?;
            }
            area.draw_text(&curve.name, &anchored(TEXT, INK, HPos::Left), (left + 54, y))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_is_cut_where_it_crosses_the_frame() {
        let axis = Axis::at(&[0.0, 0.5]);
        let points = [(0.0, 1.0), (0.0, 0.25), (1.0, 0.0)];
        assert_eq!(clipped(&points, &axis, &axis), [(0.0, 0.5), (0.0, 0.25), (0.0, 0.25), (0.5, 0.125)]);
    }
}
