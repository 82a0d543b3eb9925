//! [`SimdVector`] as an array, which the compiler auto-vectorises.

use super::vector::{Block, LANES, SimdVector};

#[derive(Clone, Copy)]
pub struct PortableVector(Block);

/// Whether `f32::mul_add` always compiles to one instruction rather than to a library call.
const HAS_FMA: bool = cfg!(target_arch = "aarch64");

/// Defines methods that evaluate `$value` for each lane.
macro_rules! define_lanewise_methods {
    ($($name:ident($a:ident $(, $b:ident)*) => $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self $(, $b: Self)*) -> Self {
            for lane in 0..LANES {
                let ($a, $($b),*) = (self.0[lane], $($b.0[lane]),*);
                self.0[lane] = $value;
            }
            self
        }
    )*};
}

impl SimdVector for PortableVector {
    const REGISTER_COUNT: usize = if HAS_FMA { 8 } else { 4 };

    define_lanewise_methods! {
        add(a, b) => a + b;
        sub(a, b) => a - b;
        mul(a, b) => a * b;
        mul_add(a, b, c) => if HAS_FMA { a.mul_add(b, c) } else { a * b + c };
        max(a, b) => if a > b { a } else { b };
        min(a, b) => if a < b { a } else { b };
        shift_into_exponent(a) => f32::from_bits(a.to_bits() << 23);
    }

    #[inline(always)]
    fn load(block: &Block) -> Self {
        Self(*block)
    }

    #[inline(always)]
    fn to_block(self) -> Block {
        self.0
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    fn reduce_sum(self) -> f32 {
        self.0.iter().sum()
    }

    #[inline(always)]
    fn reduce_max(self) -> f32 {
        self.0.into_iter().fold(f32::MIN, f32::max)
    }
}
