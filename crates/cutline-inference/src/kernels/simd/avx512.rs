//! [`SimdVector`] in one AVX-512 register.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::vector::{Block, IntegerVector, SimdVector};

/// Must be used only inside `run_with_avx512`, which checks that the CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Avx512Vector(__m512);

/// Defines methods that evaluate `$value` on the registers of `self` (bound to `$a`) and of the arguments.
macro_rules! define_register_methods {
    ($($name:ident($a:ident $(, $b:ident)*) => $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, Self($b): Self)*) -> Self {
            let Self($a) = self;
            // SAFETY: the intrinsics access no memory, and an `Avx512Vector` exists only with AVX-512 F, BW and VNNI.
            Self(cast(unsafe { $value }))
        }
    )*};
}

impl SimdVector for Avx512Vector {
    const REGISTER_COUNT: usize = 32;

    define_register_methods! {
        add(a, b) => _mm512_add_ps(a, b);
        sub(a, b) => _mm512_sub_ps(a, b);
        mul(a, b) => _mm512_mul_ps(a, b);
        mul_add(a, b, c) => _mm512_fmadd_ps(a, b, c);
        max(a, b) => _mm512_max_ps(a, b);
        min(a, b) => _mm512_min_ps(a, b);
        shift_into_exponent(a) => _mm512_slli_epi32::<23>(cast(a));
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
        // SAFETY: see `define_register_methods`.
        Self(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    fn reduce_sum(self) -> f32 {
        self.reduce_sum_pairwise()
    }

    #[inline(always)]
    fn reduce_max(self) -> f32 {
        // SAFETY: see `define_register_methods`.
        unsafe { _mm512_reduce_max_ps(self.0) }
    }
}

impl IntegerVector for Avx512Vector {
    const CHUNK_WORDS: Option<usize> = None;

    define_register_methods! {
        to_f32(a) => _mm512_cvtepi32_ps(cast(a));
        pack_i16(a, b) => _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b));
        pack_i8(a, b, offsets) => _mm512_add_epi8(_mm512_packs_epi16(cast(a), cast(b)), cast(offsets));
        add_i16_products(sum, a, b) => _mm512_dpwssd_epi32(cast(sum), cast(b), cast(a));
        add_i8_products(sum, a, b) => _mm512_dpbusd_epi32(cast(sum), cast(a), cast(b));
        add_chunk_sum(total, chunk_sum) => _mm512_add_epi32(cast(total), cast(chunk_sum));
    }

    #[inline(always)]
    fn swap_lanes(self, distance: usize) -> Self {
        let Self(register) = self;
        // SAFETY: see `define_register_methods`.
        Self(unsafe {
            match distance {
                1 => _mm512_permute_ps::<0b10_11_00_01>(register),
                2 => _mm512_permute_ps::<0b01_00_11_10>(register),
                4 => _mm512_shuffle_f32x4::<0b10_11_00_01>(register, register),
                _ => _mm512_shuffle_f32x4::<0b01_00_11_10>(register, register),
            }
        })
    }
}
