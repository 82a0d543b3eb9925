//! Conversions of single pixels to 8-bit RGB.

/// Converts full-range ITU-R BT.601, as JPEG uses. The coefficients are scaled by 64, so that the sums fit 16-bit SIMD
/// lanes.
#[inline]
pub fn ycbcr_to_rgb(luma: u8, cb: u8, cr: u8) -> [u8; 3] {
    let (luma, cb, cr) = (i16::from(luma) * 64 + 32, i16::from(cb) - 128, i16::from(cr) - 128);
    let to_sample = |sum: i16| (sum >> 6).clamp(0, 255) as u8;
    [to_sample(luma + 90 * cr), to_sample(luma - 22 * cb - 46 * cr), to_sample(luma + 113 * cb)]
}

/// Converts without a colour profile, since hue has little effect on the models.
#[inline]
pub fn cmyk_to_rgb([cyan, magenta, yellow, black]: [u8; 4]) -> [u8; 3] {
    [cyan, magenta, yellow].map(|ink| multiply_samples(255 - ink, 255 - black))
}

/// Composites `color` over white. The transparent pixels of a cut-out may still contain the removed background, in
/// which no face must be detected.
#[inline]
pub fn blend_over_white(color: [u8; 3], alpha: u8) -> [u8; 3] {
    color.map(|sample| 255 - multiply_samples(255 - sample, alpha))
}

/// Multiplies two samples as fractions of 255.
#[inline]
fn multiply_samples(a: u8, b: u8) -> u8 {
    (u16::from(a) * u16::from(b) / 255) as u8
}
