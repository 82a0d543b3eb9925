//! Feature vectors with named components.

/// Holds either the values of some features, or their weights.
pub trait FeatureVector: Copy + Default + Send + Sync {
    const LENGTH: usize;

    fn values(self) -> impl Iterator<Item = f32>;

    /// Consumes `LENGTH` items of `values`.
    fn from_values(values: &mut impl Iterator<Item = f32>) -> Self;

    fn splat(value: f32) -> Self {
        Self::from_values(&mut std::iter::repeat(value))
    }

    fn dot(&self, weights: &Self) -> f32 {
        self.values().zip(weights.values()).map(|(value, weight)| value * weight).sum()
    }
}

/// The concatenation of two vectors.
impl<A: FeatureVector, B: FeatureVector> FeatureVector for (A, B) {
    const LENGTH: usize = A::LENGTH + B::LENGTH;

    fn values(self) -> impl Iterator<Item = f32> {
        self.0.values().chain(self.1.values())
    }

    fn from_values(values: &mut impl Iterator<Item = f32>) -> Self {
        (A::from_values(values), B::from_values(values))
    }
}

/// The value of a boolean feature.
pub fn indicator(condition: bool) -> f32 {
    f32::from(condition)
}

/// Defines a struct of `f32` fields that implements [`FeatureVector`].
macro_rules! define_features {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: f32,)*
        }

        impl $crate::scoring::feature_vector::FeatureVector for $name {
            const LENGTH: usize = [$(stringify!($field)),*].len();

            fn values(self) -> impl Iterator<Item = f32> {
                [$(self.$field),*].into_iter()
            }

            fn from_values(values: &mut impl Iterator<Item = f32>) -> Self {
                Self { $($field: values.next().unwrap_or_default()),* }
            }
        }
    };
}
pub(super) use define_features;
