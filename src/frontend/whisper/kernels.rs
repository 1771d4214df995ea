//! The innermost loop of an integer product, once for each family of vector instructions. All give the same sums.

pub const TILE_ROWS: usize = 6;
pub const PANEL: usize = 64;
/// With each block, so many lines of the next panel are fetched.
const PREFETCHED_LINES: usize = 8;

/// Four consecutive rows of a panel of the right factor: for each column, its four signed bytes in one word.
///
/// The first two bytes of a word sum to at most 128 in size, and so do the last two. Times 255, that still fits the
/// 16 bits through which AVX2 passes each pair.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct PackedLine(pub [u32; PANEL]);

/// What turns the integer sums of one panel back into numbers.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Columns {
    pub scales: [f32; PANEL],
    pub sums: [i32; PANEL],
    pub bias: [f32; PANEL],
}

/// Rows of unsigned bytes, `stride` apart, as many as there are scales. More bytes fill the last tile.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    pub bytes: &'a [u8],
    pub stride: usize,
    pub scales: &'a [f32],
    /// The byte that stands for 0.
    pub zero_point: i32,
}

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub lines: &'a [PackedLine],
    pub columns: &'a Columns,
    /// The lines that are multiplied next, which are fetched meanwhile.
    pub later: &'a [PackedLine],
}

/// Rows of a panel's width, `stride` apart.
pub struct Out<'a> {
    pub values: &'a mut [f32],
    pub stride: usize,
    pub write: Write,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Over,
    Add,
}

/// Only [`Kernel::available`] makes one, so the processor can run it.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// What the kernel subtracts from each byte of the left factor.
    zero_point: i32,
    run: unsafe fn(Left, Panel, Out, zero_point: i32),
}

impl Kernel {
    /// Fastest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let special = {
            use std::is_x86_feature_detected as has;
            [
                (has!("avx512f") && has!("avx512vnni")).then_some(Self { zero_point: 0, run: x86::avx512_vnni }),
                (has!("avx2") && has!("avxvnni")).then_some(Self { zero_point: 0, run: x86::avx_vnni }),
                has!("avx2").then_some(Self { zero_point: 0, run: x86::avx2 }),
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let special = [
            std::arch::is_aarch64_feature_detected!("dotprod")
                .then_some(Self { zero_point: 128, run: arm::dot_product }),
            Some(Self { zero_point: 128, run: arm::neon }),
        ];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let special: [Option<Self>; 0] = [];
        special.into_iter().flatten().chain([Self { zero_point: 0, run: portable }]).collect()
    }

    /// Writes `left · right + bias`. There is at least one row.
    #[inline]
    pub fn multiply(self, left: Left, right: Panel, out: Out) {
        let rows = left.scales.len();
        assert!(rows > 0 && out.values.len() >= (rows - 1) * out.stride + PANEL);
        assert!(left.bytes.len() >= (rows.next_multiple_of(TILE_ROWS) - 1) * left.stride + 4 * right.lines.len());
        // SAFETY: the kernel goes no further than was just checked, and its instructions are available.
        unsafe { (self.run)(left, right, out, self.zero_point) }
    }
}

/// Covers a panel with blocks of `rows` × `vectors` sums, which stay in registers all the way down it.
macro_rules! kernel {
    ($(#[$features:meta])? $name:ident, $rows:literal x $vectors:literal of $vector:ty, $spread:expr, $add_products:expr) => {
        $(#[$features])?
        pub unsafe fn $name(left: Left, right: Panel, out: Out, zero_point: i32) {
            type Sums = [$vector; $vectors];
            const WIDTH: usize = size_of::<Sums>() / 4;
            let mut offsets = right.columns.sums;
            for offset in &mut offsets {
                *offset *= zero_point - left.zero_point;
            }
            let rows = left.scales.len();
            let mut later = right.later[..right.lines.len().min(right.later.len())].chunks(PREFETCHED_LINES);
            let across = PANEL / WIDTH;
            for block in 0..rows.div_ceil($rows) * across {
                let (first_row, first_column) = (block / across * $rows, block % across * WIDTH);
                prefetch(later.next().unwrap_or_default());
                // SAFETY: blocks divide a tile evenly, lines are aligned for any vector, and the caller vouches for
                // `left` and `out`.
                unsafe {
                    let mut sums = [offsets.as_ptr().add(first_column).cast::<Sums>().read_unaligned(); $rows];
                    for (depth, line) in right.lines.iter().enumerate() {
                        let weights = line.0.as_ptr().add(first_column).cast::<Sums>().read();
                        for (row, sums) in sums.iter_mut().enumerate() {
                            let word = left.bytes.as_ptr().add((first_row + row) * left.stride + 4 * depth);
                            let quantized = $spread(word.cast::<i32>().read_unaligned());
                            for vector in 0..$vectors {
                                sums[vector] = $add_products(sums[vector], quantized, weights[vector]);
                            }
                        }
                    }
                    let sums: [[i32; WIDTH]; $rows] = std::mem::transmute_copy(&sums);
                    for row in 0..$rows {
                        if first_row + row < rows {
                            let values = out.values.as_mut_ptr().add((first_row + row) * out.stride + first_column);
                            let scale = left.scales[first_row + row];
                            finish(sums[row], scale, right.columns, first_column, &mut *values.cast(), out.write);
                        }
                    }
                }
            }
        }
    };
}

/// Turns one row of a block's sums into numbers.
#[inline(always)]
fn finish<const WIDTH: usize>(
    sums: [i32; WIDTH],
    scale: f32,
    columns: &Columns,
    first: usize,
    out: &mut [f32; WIDTH],
    write: Write,
) {
    let (scales, bias) = (&columns.scales[first..][..WIDTH], &columns.bias[first..][..WIDTH]);
    let mut values = [0.0; WIDTH];
    for at in 0..WIDTH {
        values[at] = sums[at] as f32 * scales[at] * scale + bias[at];
    }
    if write == Write::Add {
        for at in 0..WIDTH {
            values[at] += out[at];
        }
    }
    *out = values;
}

/// Starts to bring lines into the core's second cache.
#[inline(always)]
fn prefetch(_lines: &[PackedLine]) {
    #[cfg(target_arch = "x86_64")]
    for words in _lines.iter().flat_map(|line| line.0.as_chunks::<16>().0) {
        // SAFETY: every x86-64 processor has the instruction, and it reads nothing.
        unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(words.as_ptr().cast()) }
    }
}

kernel!(portable, 1 x 64 of i32, i32::to_le_bytes, |sum: i32, quantized: [u8; 4], weights: i32| {
    sum + quantized.iter().zip(weights.to_le_bytes()).map(|(a, b)| i32::from(*a) * i32::from(b as i8)).sum::<i32>()
});

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Left, Out, PANEL, PREFETCHED_LINES, Panel, finish, prefetch};

    kernel!(#[target_feature(enable = "avx512f,avx512vnni")] avx512_vnni, 6 x 4 of __m512i,
        _mm512_set1_epi32, _mm512_dpbusd_epi32);
    kernel!(#[target_feature(enable = "avx2,avxvnni")] avx_vnni, 6 x 2 of __m256i,
        _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
    kernel!(#[target_feature(enable = "avx2")] avx2, 2 x 4 of __m256i, _mm256_set1_epi32, |sums, quantized, weights| {
        _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(quantized, weights), _mm256_set1_epi16(1)))
    });
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use super::{Left, Out, PANEL, PREFETCHED_LINES, Panel, finish, prefetch};

    /// Arm multiplies signed by signed bytes, so 128 is taken from each.
    #[inline]
    #[target_feature(enable = "neon")]
    fn spread(word: i32) -> int8x16_t {
        veorq_s8(vreinterpretq_s8_s32(vdupq_n_s32(word)), vdupq_n_s8(i8::MIN))
    }

    kernel!(#[target_feature(enable = "neon,dotprod")] dot_product, 2 x 8 of int32x4_t, spread,
    |mut sums: int32x4_t, quantized: int8x16_t, weights: int32x4_t| {
        // The intrinsic for this instruction is not stable.
        std::arch::asm!("sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) sums, in(vreg) quantized, in(vreg) weights,
            options(pure, nomem, nostack));
        sums
    });
    kernel!(#[target_feature(enable = "neon")] neon, 3 x 4 of int32x4_t, spread, |sums, quantized, weights| {
        let weights = vreinterpretq_s8_s32(weights);
        let pairs = vpaddq_s16(vmull_s8(vget_low_s8(quantized), vget_low_s8(weights)), vmull_high_s8(quantized, weights));
        vpadalq_s16(sums, pairs)
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums_even_at_the_extremes() {
        const DEPTH: usize = 40;
        const STRIDE: usize = 43;
        let pairs = [[127, 1], [-127, -1], [64, 64], [-64, -64], [127, -127], [0, 0], [-90, 13]];
        let weight = |depth: usize, column: usize| -> i8 { pairs[(depth / 2 * 3 + column) % pairs.len()][depth % 2] };
        let left: Vec<u8> = (0..TILE_ROWS * STRIDE).map(|at| [255, 0, (at * 37) as u8][at / 30 % 3]).collect();
        let word = |line: usize, column| u32::from_le_bytes([0, 1, 2, 3].map(|at| weight(4 * line + at, column) as u8));
        let right: Vec<PackedLine> =
            (0..DEPTH / 4).map(|line| PackedLine(std::array::from_fn(|at| word(line, at)))).collect();
        let sums = std::array::from_fn(|column| (0..DEPTH).map(|depth| i32::from(weight(depth, column))).sum());
        let columns = Columns { scales: [1.0; PANEL], sums, bias: [0.0; PANEL] };
        for (rank, kernel) in Kernel::available().into_iter().enumerate() {
            // One row short of a tile, which must stay as it is.
            let mut values = [[7.0; PANEL]; TILE_ROWS];
            let rows = Left { bytes: &left, stride: STRIDE, scales: &[1.0; TILE_ROWS - 1], zero_point: 3 };
            let out = Out { values: values.as_flattened_mut(), stride: PANEL, write: Write::Over };
            kernel.multiply(rows, Panel { lines: &right, columns: &columns, later: &right }, out);
            assert_eq!(values[TILE_ROWS - 1], [7.0; PANEL]);
            for (row, sums) in values[..TILE_ROWS - 1].iter().enumerate() {
                let level = |depth| i32::from(left[row * STRIDE + depth]) - rows.zero_point;
                let expected = |column| {
                    (0..DEPTH).map(|depth| level(depth) * i32::from(weight(depth, column))).sum::<i32>() as f32
                };
                assert_eq!(*sums, std::array::from_fn(expected), "kernel {rank}");
            }
        }
    }
}
