//! How well two sets of grades or labels agree.

use std::collections::BTreeMap;

use super::share;

/// The sums behind a correlation. They add up over speakers, so they can be resampled.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments(pub [f64; 6]);

impl Moments {
    /// A pair with a NaN is left out.
    pub fn add(&mut self, x: f64, y: f64) {
        if x.is_finite() && y.is_finite() {
            for (sum, term) in self.0.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]) {
                *sum += term;
            }
        }
    }

    pub fn correlation(self) -> Option<f64> {
        let [count, x, y, xx, yy, xy] = self.0;
        // Rounding leaves a constant series a tiny variance, which must not pass for a real one.
        let spread =
            |sum: f64, squares: f64| Some(count * squares - sum * sum).filter(|&it| it > 1e-9 * count * squares);
        Some((count * xy - x * y) / (spread(x, xx)? * spread(y, yy)?).sqrt())
    }
}

/// Pearson's correlation. Pairs with a NaN are left out.
pub fn correlation(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
    let mut moments = Moments::default();
    for (x, y) in pairs {
        moments.add(x, y);
    }
    moments.correlation()
}

/// Cohen's kappa for two raters' labels of the same items. Undefined where both use one label only.
pub fn kappa<Label: Ord>(pairs: impl IntoIterator<Item = (Label, Label)>) -> Option<f64> {
    let mut uses: BTreeMap<Label, [f64; 2]> = BTreeMap::new();
    let (mut items, mut agreed) = (0.0, 0.0);
    for (first, second) in pairs {
        items += 1.0;
        agreed += f64::from(first == second);
        uses.entry(first).or_default()[0] += 1.0;
        uses.entry(second).or_default()[1] += 1.0;
    }
    let by_chance: f64 = uses.values().map(|[first, second]| first * second).sum();
    share(agreed * items - by_chance, items * items - by_chance)
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn correlation_matches_a_worked_example() {
        // Deviations (-1, 0, 1) and (-1, 1, 0): 1 / sqrt(2 * 2).
        assert_eq!(correlation([(1.0, 1.0), (2.0, 3.0), (3.0, 2.0), (f64::NAN, 9.0)]), Some(0.5));
    }

    #[test]
    fn a_constant_series_has_no_correlation() {
        assert_eq!(correlation((0..1000).map(|x| (f64::from(x), 1.9))), None);
        assert_eq!(correlation([]), None);
    }

    #[test]
    fn kappa_matches_a_worked_example() {
        // They agree on 0.7 of the items, and would on 0.5 * 0.6 + 0.5 * 0.4 by chance.
        let cells = [(('y', 'y'), 20), (('y', 'n'), 5), (('n', 'y'), 10), (('n', 'n'), 15)];
        assert_eq!(kappa(cells.into_iter().flat_map(|(pair, count)| repeat_n(pair, count))), Some(0.4));
        assert_eq!(kappa([('y', 'y'); 4]), None);
    }
}
