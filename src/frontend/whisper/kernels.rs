//! The innermost loop of an integer product, once for each family of vector instructions. All give the same sums.

pub const TILE_ROWS: usize = 6;
pub const PANEL: usize = 64;

/// Four consecutive rows of a panel of the right factor: for each column, its four signed bytes in one word.
///
/// The first two bytes of a word sum to at most 128 in size, and so do the last two. Times 255, that still fits the
/// 16 bits through which AVX2 passes each pair.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct PackedLine(pub [u32; PANEL]);

#[repr(C, align(64))]
pub struct Tile(pub [[i32; PANEL]; TILE_ROWS]);

/// Only [`Kernel::available`] makes one, so the processor can run it.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// What the kernel subtracts from each byte of the left factor.
    pub zero_point: i32,
    run: unsafe fn(left: *const u8, stride: usize, right: &[PackedLine], tile: &mut Tile),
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

    /// Multiplies [`TILE_ROWS`] rows of unsigned bytes, `stride` apart, by one panel.
    #[inline(always)]
    pub fn multiply(self, left: &[u8], stride: usize, right: &[PackedLine], tile: &mut Tile) {
        assert!(left.len() >= (TILE_ROWS - 1) * stride + 4 * right.len());
        // SAFETY: the kernel reads no further than was just checked, and its instructions are available.
        unsafe { (self.run)(left.as_ptr(), stride, right, tile) }
    }
}

/// Covers a tile with blocks of `rows` × `vectors` sums, which stay in registers all the way down the panel.
macro_rules! kernel {
    ($(#[$features:meta])? $name:ident, $rows:literal x $vectors:literal of $vector:ty, $spread:expr, $add_products:expr) => {
        $(#[$features])?
        pub unsafe fn $name(left: *const u8, stride: usize, right: &[PackedLine], tile: &mut Tile) {
            type Sums = [$vector; $vectors];
            for first_column in (0..PANEL).step_by(size_of::<Sums>() / 4) {
                for first_row in (0..TILE_ROWS).step_by($rows) {
                    // SAFETY: blocks divide the tile evenly, lines and tiles are aligned for any vector, and the caller
                    // vouches for `left`.
                    unsafe {
                        let mut sums: [Sums; $rows] = std::mem::zeroed();
                        for (depth, line) in right.iter().enumerate() {
                            let weights = line.0.as_ptr().add(first_column).cast::<Sums>().read();
                            for (row, sums) in sums.iter_mut().enumerate() {
                                let word = left.add((first_row + row) * stride + 4 * depth).cast::<i32>();
                                let quantized = $spread(word.read_unaligned());
                                for vector in 0..$vectors {
                                    sums[vector] = $add_products(sums[vector], quantized, weights[vector]);
                                }
                            }
                        }
                        for (row, sums) in sums.into_iter().enumerate() {
                            tile.0[first_row + row].as_mut_ptr().add(first_column).cast::<Sums>().write(sums);
                        }
                    }
                }
            }
        }
    };
}

kernel!(portable, 1 x 64 of i32, i32::to_le_bytes, |sum: i32, quantized: [u8; 4], weights: i32| {
    sum + quantized.iter().zip(weights.to_le_bytes()).map(|(a, b)| i32::from(*a) * i32::from(b as i8)).sum::<i32>()
});

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{PANEL, PackedLine, TILE_ROWS, Tile};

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

    use super::{PANEL, PackedLine, TILE_ROWS, Tile};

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
        for (rank, kernel) in Kernel::available().into_iter().enumerate() {
            let mut tile = Tile([[7; PANEL]; TILE_ROWS]);
            kernel.multiply(&left, STRIDE, &right, &mut tile);
            for (row, sums) in tile.0.iter().enumerate() {
                let level = |depth| i32::from(left[row * STRIDE + depth]) - kernel.zero_point;
                let expected =
                    |column| (0..DEPTH).map(|depth| level(depth) * i32::from(weight(depth, column))).sum::<i32>();
                assert_eq!(*sums, std::array::from_fn(expected), "kernel {rank}");
            }
        }
    }
}
