//! Bounds-checked reads from byte slices.

/// Returns the `N` bytes at `offset`, or `None` if they are out of bounds.
pub fn read_array<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}
