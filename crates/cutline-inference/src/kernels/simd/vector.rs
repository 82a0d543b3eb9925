//! The vector operations that kernels are written against.

pub const LANES: usize = 16;

/// The in-memory form of one vector.
pub type Block = [f32; LANES];

/// A vector of [`LANES`] floats in registers.
pub trait SimdVector: Copy {
    /// How many vectors fit in the register file.
    const REGISTER_COUNT: usize;

    fn load(block: &Block) -> Self;
    fn to_block(self) -> Block;
    fn splat(value: f32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// Returns `self × factor + addend`.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// Shifts the lowest bits of each lane into its exponent field.
    fn shift_into_exponent(self) -> Self;
    fn reduce_sum(self) -> f32;
    fn reduce_max(self) -> f32;

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(Self::zero().sub(self))
    }
}

/// The number of words whose 8-bit products are summed in 16 bits.
///
/// AVX2 multiplies bytes at full speed only into 16-bit accumulators, one for each half of a word. `quantize` chooses
/// scales at which a chunk of this length cannot overflow them.
#[cfg(target_arch = "x86_64")]
pub const I8_CHUNK_WORDS: usize = 16;

/// The operations of quantised products. Each lane is a 32-bit word: one `i32`, two `i16` or four bytes.
#[cfg(target_arch = "x86_64")]
pub trait IntegerVector: SimdVector {
    /// The number of words after which a sum of 8-bit products must be passed to [`Self::add_chunk_sum`], or `None`
    /// if that sum has 32 bits.
    const CHUNK_WORDS: Option<usize>;

    /// Exchanges the lanes that are `distance` apart, which is 1, 2, 4 or 8.
    fn swap_lanes(self, distance: usize) -> Self;
    /// Converts `i32` lanes to `f32`.
    fn to_f32(self) -> Self;
    /// Rounds `f32` lanes to `i16`. Groups of four values from `self` and `other` alternate.
    fn pack_i16(self, other: Self) -> Self;
    /// Narrows `i16` values to bytes and adds `offsets`. Groups of eight values from `self` and `other` alternate.
    fn pack_i8(self, other: Self, offsets: Self) -> Self;
    fn add_i16_products(self, left: Self, right: Self) -> Self;
    /// The accumulator may wrap, but the sum of the two products in each half of a word must fit an `i16`.
    fn add_i8_products(self, unsigned: Self, signed: Self) -> Self;
    /// Adds a result of [`Self::add_i8_products`] to the `i32` lanes of `self`.
    fn add_chunk_sum(self, chunk_sum: Self) -> Self;

    /// Sums `f32` lanes in the same order on every CPU, because the last bit can change how a later value is quantised.
    #[inline(always)]
    fn reduce_sum_pairwise(mut self) -> f32 {
        for distance in [8, 4, 2, 1] {
            self = self.add(self.swap_lanes(distance));
        }
        self.to_block()[0]
    }
}
