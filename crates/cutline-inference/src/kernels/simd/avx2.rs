//! [`SimdVector`] in two AVX2 registers.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::vector::{Block, I8_CHUNK_WORDS, IntegerVector, SimdVector};

/// Must be used only inside `run_with_avx2`, which checks that the CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Avx2Vector([__m256; 2]);

/// Defines methods that evaluate `$value` for each of the two registers, cast to `$register`.
macro_rules! define_registerwise_methods {
    ($register:ty: $($name:ident($a:ident $(, $b:ident)*) => $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self $(, $b: Self)*) -> Self {
            for index in 0..2 {
                let $a: $register = cast(self.0[index]);
                $(let $b: $register = cast($b.0[index]);)*
                // SAFETY: the intrinsics access no memory, and an `Avx2Vector` exists only with AVX2 and FMA.
                self.0[index] = cast(unsafe { $value });
            }
            self
        }
    )*};
}

impl SimdVector for Avx2Vector {
    const REGISTER_COUNT: usize = 8;

    define_registerwise_methods! { __m256:
        add(a, b) => _mm256_add_ps(a, b);
        sub(a, b) => _mm256_sub_ps(a, b);
        mul(a, b) => _mm256_mul_ps(a, b);
        mul_add(a, b, c) => _mm256_fmadd_ps(a, b, c);
        max(a, b) => _mm256_max_ps(a, b);
        min(a, b) => _mm256_min_ps(a, b);
        abs(a) => _mm256_andnot_ps(_mm256_set1_ps(-0.0), a);
        shift_into_exponent(a) => _mm256_slli_epi32::<23>(cast(a));
    }

    #[inline(always)]
    fn load(block: &Block) -> Self {
        Self(cast(*block))
    }

    #[inline(always)]
    fn to_block(self) -> Block {
        cast(self.0)
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: see `define_registerwise_methods`.
        Self([unsafe { _mm256_set1_ps(value) }; 2])
    }

    #[inline(always)]
    fn reduce_sum(self) -> f32 {
        self.reduce_sum_pairwise()
    }

    #[inline(always)]
    fn reduce_max(mut self) -> f32 {
        for distance in [8, 4, 2, 1] {
            self = self.max(self.swap_lanes(distance));
        }
        self.to_block()[0]
    }
}

impl IntegerVector for Avx2Vector {
    const CHUNK_WORDS: Option<usize> = Some(I8_CHUNK_WORDS);

    define_registerwise_methods! { __m256i:
        to_f32(a) => _mm256_cvtepi32_ps(a);
        pack_i16(a, b) => _mm256_packs_epi32(_mm256_cvtps_epi32(cast(a)), _mm256_cvtps_epi32(cast(b)));
        pack_i8(a, b, offsets) => _mm256_add_epi8(_mm256_packs_epi16(a, b), offsets);
        add_i16_products(sum, a, b) => _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
        add_i8_products(sum, a, b) => _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b));
        add_chunk_sum(total, chunk_sum) => _mm256_add_epi32(total, _mm256_madd_epi16(chunk_sum, _mm256_set1_epi16(1)));
    }

    #[inline(always)]
    fn swap_lanes(self, distance: usize) -> Self {
        let Self([low, high]) = self;
        // SAFETY: see `define_registerwise_methods`.
        Self(unsafe {
            match distance {
                1 => [_mm256_permute_ps::<0b10_11_00_01>(low), _mm256_permute_ps::<0b10_11_00_01>(high)],
                2 => [_mm256_permute_ps::<0b01_00_11_10>(low), _mm256_permute_ps::<0b01_00_11_10>(high)],
                4 => [_mm256_permute2f128_ps::<1>(low, low), _mm256_permute2f128_ps::<1>(high, high)],
                _ => [high, low],
            }
        })
    }
}
