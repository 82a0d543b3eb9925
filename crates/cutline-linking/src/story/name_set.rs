//! A compact set of names.

use cutline_core::NormalizedName;

const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// The offsets of the three 6-bit fields of the hash that select a name's bits.
const HASH_SHIFTS: [u32; 3] = [16, 26, 36];

/// The names of a story, as a 64-bit Bloom filter. The value is stored, so the hash function must not change.
///
/// Stories with equal sets are one *observation*: the frames of a shoot, or a caption from a template. However they
/// are worded, they repeat one statement about who is there, so they count once and cannot confirm each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NameSet(pub i64);

impl NameSet {
    /// Hashes only the last word (FNV-1a), which most aliases of a person share.
    pub(super) fn from_name(name: &NormalizedName) -> Self {
        let bytes = name.last_word().bytes();
        let hash = bytes.fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME));
        Self(HASH_SHIFTS.iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
    }

    pub(super) fn union(self, other: NameSet) -> NameSet {
        NameSet(self.0 | other.0)
    }

    /// Whether `other` is a subset. False positives are possible.
    pub(crate) fn contains(self, other: NameSet) -> bool {
        self.union(other) == self
    }
}

impl From<i64> for NameSet {
    fn from(bits: i64) -> Self {
        Self(bits)
    }
}

impl From<NameSet> for i64 {
    fn from(name_set: NameSet) -> i64 {
        name_set.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hash_matches_stored_values() {
        assert_eq!(NameSet::from_name(&NormalizedName::new("Ana Voss")), NameSet(72_339_073_309_605_888));
    }
}
