//! Run-time detection of CPU features.

/// An instruction set that this CPU supports.
///
/// Only feature detection constructs one, which is what makes executing its instructions sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionSet(SimdLevel);

/// Each level includes the instructions of the preceding levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SimdLevel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// Requires VNNI. CPUs with AVX-512 but without VNNI use AVX2.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl InstructionSet {
    /// Returns every supported instruction set, from the portable one to the fastest.
    pub fn detect_all() -> impl Iterator<Item = Self> {
        let levels = [
            (SimdLevel::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (SimdLevel::Avx2, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
            #[cfg(target_arch = "x86_64")]
            (SimdLevel::Avx512, is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw")),
        ];
        levels.into_iter().map_while(|(level, is_supported)| is_supported.then_some(Self(level)))
    }

    /// Returns the fastest supported instruction set.
    pub fn detect_best() -> Self {
        Self::detect_all().last().unwrap_or(Self(SimdLevel::Portable))
    }

    /// Whether some matrix products use 8-bit or 16-bit integers. If not, results equal tract's up to rounding.
    pub fn is_quantized(self) -> bool {
        self.0 != SimdLevel::Portable
    }

    pub(crate) fn level(self) -> SimdLevel {
        self.0
    }
}
