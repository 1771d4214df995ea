//! An axis for shares, and the frame that the charts have in common.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;

use super::{Area, GRID, INK, MUTED, SMALL_TEXT, TEXT, font};

#[derive(Debug, Clone)]
pub struct Axis {
    /// The first and the last are the axis's ends.
    ticks: Vec<f64>,
    is_logit: bool,
    percent: bool,
}

pub type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<Axis, Axis>>;

impl Axis {
    /// Percentages at round ticks, wide enough for `low..=high`.
    pub fn percent(low: f64, high: f64) -> Self {
        let steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2];
        let step = steps.into_iter().find(|step| 6.0 * step >= high - low - 1e-9).unwrap_or(0.2);
        let last = ((high / step - 1e-9).ceil() as i32).max(1);
        let first = ((low / step + 1e-9).floor() as i32).min(last - 1);
        Self::at(&(first..=last).map(|index| f64::from(index) * step).collect::<Vec<_>>())
    }

    pub fn at(ticks: &[f64]) -> Self {
        Self { ticks: ticks.to_vec(), is_logit: false, percent: true }
    }

    pub fn in_decimals(self) -> Self {
        Self { percent: false, ..self }
    }

    /// Stretches small shares, so that good detectors can be told apart.
    pub fn on_logit_scale(self) -> Self {
        Self { is_logit: true, ..self }
    }

    pub fn low(&self) -> f64 {
        self.ticks[0]
    }

    pub fn high(&self) -> f64 {
        self.ticks[self.ticks.len() - 1]
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.low()..=self.high()).contains(&value)
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let place = |share: f64| if self.is_logit { (share / (1.0 - share)).ln() } else { share };
        let [low, value, high] = [self.low(), value.clamp(self.low(), self.high()), self.high()].map(place);
        from + ((value - low) / (high - low) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().copied().take(hint.max_num_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low()..self.high()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let thousandths = (value * 1000.0).round();
        if self.percent { format!("{}%", thousandths / 10.0) } else { (thousandths / 1000.0).to_string() }
    }
}

/// A gridded chart. An empty title takes no room.
pub fn chart<'a, B: DrawingBackend>(
    area: &'a Area<B>,
    (x, x_title): (&Axis, &str),
    (y, y_title): (&Axis, &str),
) -> DrawResult<Chart<'a, B>, B> {
    let room = |title: &str| if title.is_empty() { 0 } else { 50 };
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .margin_right(36)
        .x_label_area_size(40 + room(x_title))
        .y_label_area_size(80 + room(y_title))
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .x_labels(x.ticks.len())
        .y_labels(y.ticks.len())
        .max_light_lines(0)
        .bold_line_style(GRID.stroke_width(2))
        .axis_style(MUTED.stroke_width(2))
        .label_style(font(SMALL_TEXT, MUTED))
        .axis_desc_style(font(TEXT, INK))
        .x_desc(x_title)
        .y_desc(y_title)
        .draw()?;
    Ok(chart)
}
