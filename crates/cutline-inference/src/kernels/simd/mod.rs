//! Vectors of 16 `f32` lanes, and run-time selection of their instruction set.
//!
//! A kernel is a function that is generic over [`SimdVector`]. It and all its callees are `#[inline(always)]`, so that
//! `dispatch!` compiles them once for each instruction set. A closure that is not inlined loses the target features,
//! so kernels use loops instead.

#[macro_use]
pub(super) mod dispatch;

#[cfg(target_arch = "x86_64")]
pub(super) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(super) mod avx512;
mod instruction_set;
pub(super) mod portable;
mod vector;

pub use instruction_set::InstructionSet;
pub(super) use instruction_set::SimdLevel;
pub(super) use vector::SimdVector;
pub use vector::{Block, LANES};
#[cfg(target_arch = "x86_64")]
pub(super) use vector::{I8_CHUNK_WORDS, IntegerVector};
