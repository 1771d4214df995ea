//! Writes the Quite OK Audio format (qoaformat.org): 3.2 bits a sample, with a decoder that fits in a page's script.
//!
//! No compact format that can be written in a few milliseconds plays in every browser.

const SLICE_SAMPLES: usize = 20;
const FRAME_SLICES: usize = 256;
/// `(n + 1)` to the power 2.75.
const SCALES: [i32; 16] = [1, 7, 21, 45, 84, 138, 211, 304, 421, 562, 731, 928, 1157, 1419, 1715, 2048];
/// The sizes of a residual, in quarters of the scale.
const QUARTERS: [i32; 4] = [3, 10, 18, 28];

/// A sign-sign least-mean-squares filter.
#[derive(Clone, Copy)]
struct Predictor {
    history: [i32; 4],
    weights: [i32; 4],
}

/// One way to write a slice.
struct Slice {
    bits: u64,
    cost: i64,
    after: Predictor,
}

/// A file of one channel. There is at least one sample.
pub fn write(samples: &[i16], rate: u32) -> Vec<u8> {
    let mut file = [*b"qoaf", (samples.len() as u32).to_be_bytes()].concat();
    let (mut predictor, mut scale) = (Predictor { history: [0; 4], weights: [0, 0, -(1 << 13), 1 << 14] }, 0);
    for frame in samples.chunks(SLICE_SAMPLES * FRAME_SLICES) {
        let bytes = 24 + 8 * frame.len().div_ceil(SLICE_SAMPLES);
        file.extend((1 << 24 | rate).to_be_bytes());
        predictor.weights = predictor.weights.map(|weight| (weight as i16).into());
        let header = [[frame.len() as i32, bytes as i32].as_slice(), &predictor.history, &predictor.weights].concat();
        file.extend(header.iter().flat_map(|&value| (value as u16).to_be_bytes()));
        for samples in frame.chunks(SLICE_SAMPLES) {
            let mut best = Slice { bits: 0, cost: i64::MAX, after: predictor };
            // The last slice's scale is likely to suit, and lets the others be given up early.
            for tried in (scale..SCALES.len()).chain(0..scale) {
                if let Some(better) = slice(samples, predictor, tried, best.cost) {
                    (best, scale) = (better, tried);
                }
            }
            file.extend(best.bits.to_be_bytes());
            predictor = best.after;
        }
    }
    file
}

/// `None` if it costs `limit` or more.
fn slice(samples: &[i16], mut predictor: Predictor, scale: usize, limit: i64) -> Option<Slice> {
    let sizes = QUARTERS.map(|quarters| (SCALES[scale] * quarters + 2) / 4);
    let (mut bits, mut cost) = (scale as u64, 0);
    for &sample in samples {
        let Predictor { history: [a, b, c, d], weights } = predictor;
        let products = [(a, weights[0]), (b, weights[1]), (c, weights[2]), (d, weights[3])];
        let predicted =
            products.iter().fold(0i32, |sum, &(past, weight)| sum.wrapping_add(past.wrapping_mul(weight))) >> 13;
        let residual = i32::from(sample) - predicted;
        let size = (0..3).filter(|&at| 2 * residual.abs() > sizes[at] + sizes[at + 1]).count();
        let written = if residual < 0 { -sizes[size] } else { sizes[size] };
        let decoded = (predicted + written).clamp(i16::MIN.into(), i16::MAX.into());
        cost += i64::from(i32::from(sample) - decoded).pow(2);
        if cost >= limit {
            return None;
        }
        bits = bits << 3 | (2 * size as u64 + u64::from(residual < 0));
        let step = written >> 4;
        let weights = products.map(|(past, weight)| if past < 0 { weight - step } else { weight + step });
        predictor = Predictor { history: [b, c, d, decoded], weights };
    }
    // Weights that run away would overflow, and click.
    let excess = (predictor.weights.iter().map(|&weight| i64::from(weight).pow(2)).sum::<i64>() >> 18) - 0x8ff;
    cost += excess.max(0).pow(2) * samples.len() as i64;
    (cost < limit).then(|| Slice { bits: bits << (3 * (SLICE_SAMPLES - samples.len())), cost, after: predictor })
}
