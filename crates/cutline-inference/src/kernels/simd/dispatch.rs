//! Compiles a kernel for each instruction set, and selects one at run time.

#[cfg(target_arch = "x86_64")]
use super::instruction_set::{InstructionSet, SimdLevel};

/// Evaluates `$kernel` with `$V` bound to the vector type of `$instruction_set`.
macro_rules! dispatch {
    ($instruction_set:expr, $V:ident => $kernel:expr) => {{
        use $crate::kernels::simd;
        match $instruction_set.level() {
            simd::SimdLevel::Portable => {
                type $V = simd::portable::PortableVector;
                $kernel
            }
            #[cfg(target_arch = "x86_64")]
            _ => dispatch_x86!($instruction_set, $V => $kernel),
        }
    }};
}

/// Like `dispatch!`, for a quantised `$instruction_set`: `$V` also implements `IntegerVector`.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_x86 {
    ($instruction_set:expr, $V:ident => $kernel:expr) => {{
        use $crate::kernels::simd;
        if $instruction_set.level() == simd::SimdLevel::Avx512 {
            type $V = simd::avx512::Avx512Vector;
            simd::dispatch::run_with_avx512(
                $instruction_set,
                #[inline(always)]
                || $kernel,
            )
        } else {
            type $V = simd::avx2::Avx2Vector;
            simd::dispatch::run_with_avx2(
                $instruction_set,
                #[inline(always)]
                || $kernel,
            )
        }
    }};
}

/// Defines a function that runs an inlined kernel with the target features `$features` enabled.
#[cfg(target_arch = "x86_64")]
macro_rules! define_entry_point {
    ($name:ident, $level:ident, $features:literal) => {
        pub fn $name<R>(instruction_set: InstructionSet, kernel: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            fn call_kernel<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            assert!(instruction_set.level() >= SimdLevel::$level);
            // SAFETY: an `InstructionSet` of this level exists only if these features were detected.
            unsafe { call_kernel(kernel) }
        }
    };
}

#[cfg(target_arch = "x86_64")]
define_entry_point!(run_with_avx2, Avx2, "avx2,fma");
#[cfg(target_arch = "x86_64")]
define_entry_point!(run_with_avx512, Avx512, "avx512f,avx512bw,avx512vnni");
