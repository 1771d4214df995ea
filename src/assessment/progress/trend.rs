//! Whether a value moves over the weeks by more than chance would move it.
//!
//! Each learner gets a weighted line of their own, so it does not matter who hands in when, and the slopes are pooled.
//! The pooled slope's variance is the largest that the data allow: the stated one, that of the weeks around their
//! lines, or that of the learners around the class.

use std::collections::BTreeMap;

/// One learner's value in one week.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub week: usize,
    pub value: f64,
    /// The value's variance is at least the series' `scale` over this.
    pub weight: f64,
}

/// One learner's weeks, each at most once.
pub struct Series {
    pub points: Vec<Point>,
    pub scale: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Trend {
    /// Along the line, from the first week to the last.
    pub change: f64,
    /// How often chance gives a slope as steep, up or down. It errs on the high side.
    pub p_value: f64,
}

/// `shared_variance` is that of a week's effect on everybody. `None` where nobody has two weeks.
pub fn trend(series: &[Series], shared_variance: f64) -> Option<Trend> {
    // For each learner, the sum of squares of the weeks and their sum of products with the values.
    let (mut sums, mut stated, mut leverage) = (Vec::new(), 0.0, BTreeMap::<usize, f64>::new());
    for Series { points, scale } in series.iter().filter(|it| it.points.len() > 1) {
        let sum = |term: &dyn Fn(&Point) -> f64| points.iter().map(|it| it.weight * term(it)).sum::<f64>();
        let (mean_week, mean) = (sum(&|it| it.week as f64) / sum(&|_| 1.0), sum(&|it| it.value) / sum(&|_| 1.0));
        let offset = |point: &Point| point.week as f64 - mean_week;
        let (squares, products) = (sum(&|it| offset(it).powi(2)), sum(&|it| offset(it) * it.value));
        let residuals = sum(&|it| (it.value - mean - products / squares * offset(it)).powi(2));
        stated += squares * scale.max(residuals / (points.len() - 2).max(1) as f64);
        points.iter().for_each(|it| *leverage.entry(it.week).or_default() += it.weight * offset(it));
        sums.push((squares, products));
    }
    let weeks = leverage.last_key_value()?.0 - leverage.first_key_value()?.0;
    let (squares, products) = sums.iter().fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1));
    let (slope, learners) = (products / squares, sums.len() as f64);
    let spread =
        sums.iter().map(|own| (own.1 - slope * own.0).powi(2)).sum::<f64>() * learners / (learners - 1.0).max(1.0);
    let variance = spread.max(stated) + shared_variance * leverage.values().map(|it| it * it).sum::<f64>();
    let z = if variance > 0.0 { products.abs() / variance.sqrt() } else { 0.0 };
    // Mills' bound on the two tails of the normal distribution.
    let p_value = (std::f64::consts::FRAC_2_PI.sqrt() * (-z * z / 2.0).exp() / z).min(1.0);
    Some(Trend { change: slope * weeks as f64, p_value })
}
