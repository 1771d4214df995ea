//! What happens to one row between products.
//!
//! Plain loops that the compiler turns into vector instructions inside [`dispatch`]. Sums run over a fixed
//! number of lanes and nothing is fused, so every processor rounds alike.
//!
//! A long chain of steps that wait for each other leaves the processor idle. So a function takes one short step over a
//! whole row, or over a [`GROUP`] of rows, before the next.

use super::ENCODER_WIDTH;

pub type Row = [f32; ENCODER_WIDTH];

pub const LANES: usize = 16;
/// So many rows go through each step together.
pub const GROUP: usize = 4;
/// Adding this rounds to a whole number and leaves it in the lowest bits.
pub const ROUNDER: f32 = 12_582_912.0;

/// Runs `work` compiled for the processor's widest vectors. Only inlined code gains, so mark the closure and what it
/// calls `#[inline(always)]`.
///
/// The bound makes the closure `FnOnce`. pulp would call any other through a shim that is compiled without those
/// instructions, which costs the encoder a quarter of its speed.
#[inline(always)]
pub fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `f32::max` without its care for NaN, which makes it one instruction.
#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greatest size among the values. Sizes are ordered as their bits are, and integers compare in any order.
#[inline(always)]
pub fn peak(values: &[f32]) -> f32 {
    let mut bits = 0;
    for value in values {
        bits = value.abs().to_bits().max(bits);
    }
    f32::from_bits(bits)
}

/// The greatest value, by way of integers in the same order.
#[inline(always)]
pub fn greatest(values: &[f32]) -> f32 {
    let reflect = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let mut best = i32::MIN;
    for value in values {
        best = reflect(value.to_bits().cast_signed()).max(best);
    }
    f32::from_bits(reflect(best).cast_unsigned())
}

/// Sums `term` of each value, lane by lane. The number of values is a multiple of [`LANES`].
#[inline(always)]
pub fn lane_sums(values: &[f32], term: impl Fn(f32) -> f32) -> [f32; LANES] {
    let mut lanes = [0.0; LANES];
    for chunk in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            lanes[lane] += term(chunk[lane]);
        }
    }
    lanes
}

/// Seeing these steps, the compiler would narrow the loop that made the lanes to their width.
#[inline(never)]
pub fn total(lanes: &[f32; LANES]) -> f32 {
    let four = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    (four(0) + four(2)) + (four(1) + four(3))
}

/// Up to [`GROUP`] rows, each less its mean and over its deviation.
#[inline(always)]
pub fn normalise(rows: &[Row], out: &mut [Row]) {
    let (mut means, mut scales) = ([0.0; GROUP], [0.0; GROUP]);
    for row in 0..rows.len() {
        means[row] = total(&lane_sums(&rows[row], |value| value)) / ENCODER_WIDTH as f32;
    }
    for row in 0..rows.len() {
        let squares = lane_sums(&rows[row], |value| (value - means[row]) * (value - means[row]));
        scales[row] = 1.0 / (total(&squares) / ENCODER_WIDTH as f32 + 1e-5).sqrt();
    }
    for row in 0..rows.len() {
        let (values, out) = (&rows[row], &mut out[row]);
        for at in 0..ENCODER_WIDTH {
            out[at] = (values[at] - means[row]) * scales[row];
        }
    }
}

/// 2 to a power under 100, to 4 parts in a million. Nothing smaller than 2^-60 comes out, so nothing is subnormal.
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    let power = larger(power, -60.0);
    let whole = power + ROUNDER;
    let x = power - (whole - ROUNDER);
    let fraction = (((0.009_560_61 * x + 0.055_917_867) * x + 0.240_249_86) * x + 0.693_121_85) * x + 0.999_999_17;
    f32::from_bits(fraction.to_bits().wrapping_add(whole.to_bits() << 23))
}

/// x·Φ(x) to 3e-5, with the logit of Φ as a polynomial.
#[inline(always)]
pub fn gelu(row: &Row, out: &mut Row) {
    for at in 0..ENCODER_WIDTH {
        let x = smaller(larger(row[at], -8.0), 8.0);
        let square = x * x;
        out[at] = x * ((0.001_014_364 * square - 0.106_776_37) * square - 2.301_120_5);
    }
    for power in out.iter_mut() {
        *power = exp2(*power);
    }
    for at in 0..ENCODER_WIDTH {
        out[at] = row[at] / (1.0 + out[at]);
    }
}

#[inline(always)]
pub fn scale(row: &mut Row, factors: &Row) {
    for at in 0..ENCODER_WIDTH {
        row[at] *= factors[at];
    }
}

/// [`rotate`] multiplies the product of two rows by this.
pub const ROTATION_GAIN: f32 = 32.0;

/// A Hadamard transform over every 16th value. It spreads Whisper's few huge activations over many places, so that
/// one scale suits the whole row.
#[inline(always)]
pub fn rotate(row: &mut Row) {
    butterflies::<16>(row);
    butterflies::<64>(row);
    for low in 0..ENCODER_WIDTH / 2 {
        let high = low + ENCODER_WIDTH / 2;
        (row[low], row[high]) = (row[low] + row[high], row[low] - row[high]);
    }
}

/// The four-point Hadamard transform of values `STRIDE` apart.
#[inline(always)]
pub fn butterflies<const STRIDE: usize>(values: &mut [f32]) {
    for [a, b, c, d] in values.as_chunks_mut::<STRIDE>().0.as_chunks_mut::<4>().0 {
        for at in 0..STRIDE {
            let (p, q, r, s) = (a[at] + b[at], a[at] - b[at], c[at] + d[at], c[at] - d[at]);
            (a[at], b[at], c[at], d[at]) = (p + r, q + s, p - r, q - s);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_matches_the_normal_table() {
        let table =
            [(-30.0, 0.0), (-3.0, 0.001_35), (-1.0, 0.158_655), (0.5, 0.691_462), (2.0, 0.977_25), (900.0, 1.0)];
        for (x, probability) in table {
            let mut row = [0.0; ENCODER_WIDTH];
            gelu(&[x; ENCODER_WIDTH], &mut row);
            assert!((row[0] - x * probability).abs() < 4e-5, "{x}: {}", row[0]);
        }
    }

    #[test]
    fn rotation_keeps_products_and_flattens_an_outlier() {
        let mut rng = fastrand::Rng::with_seed(1);
        let [mut a, mut b]: [Row; 2] = [(); 2].map(|()| std::array::from_fn(|_| rng.f32() - 0.5));
        a[77] = 100.0;
        let dot = |a: &Row, b: &Row| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let before = dot(&a, &b);
        rotate(&mut a);
        rotate(&mut b);
        assert!((dot(&a, &b) / ROTATION_GAIN - before).abs() < 1e-3);
        assert!(peak(&a) / ROTATION_GAIN.sqrt() < 20.0);
    }
}
