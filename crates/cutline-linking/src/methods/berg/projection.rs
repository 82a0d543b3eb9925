//! PCA and LDA. The mixture's components are isotropic, so any orthonormal basis of the subspace is equivalent.

use itertools::Itertools;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, Axis, s};

/// Keeps a covariance matrix positive definite if all points are equal.
const MIN_VARIANCE: f32 = 1e-6;

/// Projects the rows of `points` on at most `dimensions` directions of highest variance.
pub fn apply_pca(points: &Array2<f32>, dimensions: usize) -> Array2<f32> {
    points.dot(&find_principal_axes(points, dimensions))
}

/// Projects the rows of `points` on at most `dimensions` directions that best separate `classes`, which list rows.
pub fn apply_lda(points: &Array2<f32>, classes: &[Vec<usize>], dimensions: usize) -> Array2<f32> {
    let (mut means, mut deviations) = (Array2::zeros((0, points.ncols())), Array2::zeros((0, points.ncols())));
    for class in classes.iter().map(|rows| points.select(Axis(0), rows)) {
        let mean = class.sum_axis(Axis(0)) / class.nrows() as f32;
        means.push_row(mean.view()).expect("all rows have the same length");
        if class.nrows() > 1 {
            deviations.append(Axis(0), (class - mean).view()).expect("all rows have the same length");
        }
    }
    let (variances, axes) = decompose_symmetric(&estimate_covariance(&deviations));
    let whitening = axes / variances.sqrt();
    points.dot(&whitening).dot(&find_principal_axes(&means.dot(&whitening), dimensions))
}

/// Returns at most `count` directions of highest variance, as columns.
fn find_principal_axes(points: &Array2<f32>, count: usize) -> Array2<f32> {
    let (_, axes) = decompose_symmetric(&estimate_covariance(points));
    axes.slice_move(s![.., ..count.min(points.ncols())])
}

/// Returns the covariance of the rows, shrunk towards an isotropic one by one pseudo-observation for each dimension.
fn estimate_covariance(points: &Array2<f32>) -> Array2<f32> {
    let (count, dimensions) = points.dim();
    let centered = points - points.sum_axis(Axis(0)) / count.max(1) as f32;
    let scatter = centered.t().dot(&centered);
    let mean_variance = (scatter.diag().sum() / (count * dimensions).max(1) as f32).max(MIN_VARIANCE);
    (scatter + Array2::<f32>::eye(dimensions) * mean_variance * dimensions as f32) / (count + dimensions) as f32
}

/// Returns the eigenvalues of `matrix` in descending order, and its eigenvectors as columns in the same order.
fn decompose_symmetric(matrix: &Array2<f32>) -> (Array1<f32>, Array2<f32>) {
    let size = matrix.nrows();
    // nalgebra panics on an empty matrix.
    if size == 0 {
        return Default::default();
    }
    let eigen = DMatrix::from_fn(size, size, |row, column| f64::from(matrix[[row, column]])).symmetric_eigen();
    let order =
        (0..size).sorted_by(|&left, &right| eigen.eigenvalues[right].total_cmp(&eigen.eigenvalues[left])).collect_vec();
    let values = order.iter().map(|&index| eigen.eigenvalues[index] as f32).collect();
    let vectors = Array2::from_shape_fn((size, size), |(row, column)| eigen.eigenvectors[(row, order[column])] as f32);
    (values, vectors)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    /// Two classes that differ in x, with a much higher variance in y.
    fn make_points() -> Array2<f32> {
        let corners = array![[-1.0, -9.0], [-1.0, 9.0], [1.0, -9.0], [1.0, 9.0], [1.2, 11.0], [-1.2, -11.0]];
        Array2::from_shape_fn((600, 2), |(row, axis)| corners[[row % 6, axis]])
    }

    #[test]
    fn pca_keeps_the_direction_of_highest_variance() {
        let projected = apply_pca(&make_points(), 1);
        assert!((projected[[0, 0]] - projected[[1, 0]]).abs() > 17.0);
    }

    #[test]
    fn lda_keeps_the_direction_that_separates_the_classes() {
        let points = make_points();
        let (left, right): (Vec<_>, Vec<_>) = (0..600).partition(|&row| points[[row, 0]] < 0.0);
        let projected = apply_lda(&points, &[left, right], 1);
        let distance_from_first = |row: usize| (projected[[0, 0]] - projected[[row, 0]]).abs();
        assert!(distance_from_first(2) > 2.0 * distance_from_first(1));
    }
}
