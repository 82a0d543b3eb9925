//! The cosine distance between 8-bit vectors, compiled for AVX2 where the processor has it.
//!
//! USearch's own SIMD kernels are in its `numkong` feature, which takes a ninth of a cold build.

pub fn compute_cosine_distance(a: &[i8], b: &[i8]) -> f32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor supports AVX2.
        return unsafe { compute_distance_avx2(a, b) };
    }
    compute_distance(a, b)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn compute_distance_avx2(a: &[i8], b: &[i8]) -> f32 {
    compute_distance(a, b)
}

#[inline(always)]
fn compute_distance(a: &[i8], b: &[i8]) -> f32 {
    let (mut dot_product, mut squared_norm_a, mut squared_norm_b) = (0, 0, 0);
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (i32::from(a), i32::from(b));
        dot_product += a * b;
        squared_norm_a += a * a;
        squared_norm_b += b * b;
    }
    let norm_product = (squared_norm_a as f32 * squared_norm_b as f32).sqrt();
    1.0 - dot_product as f32 / norm_product.max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_is_one_minus_cosine() {
        let alternating: Vec<i8> = (0..128).map(|index| if index % 2 == 0 { 64 } else { -64 }).collect();
        assert_eq!(compute_cosine_distance(&[-128; 128], &[-128; 128]), 0.0);
        assert_eq!(compute_cosine_distance(&[64; 128], &alternating), 1.0);
        assert_eq!(compute_cosine_distance(&[64; 128], &[-32; 128]), 2.0);
    }

    #[test]
    fn zero_vector_is_orthogonal_to_every_vector() {
        assert_eq!(compute_cosine_distance(&[0; 128], &[5; 128]), 1.0);
    }
}
