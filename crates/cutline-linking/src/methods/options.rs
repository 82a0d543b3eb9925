//! The options of a learning run, as users give them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    guillaumin::GraphKind,
    option_enum::define_option_enum,
    pham::{Conditional, Initialization, Scheme, Update},
};

define_option_enum! {
    #[derive(Default)]
    MethodName {
        /// Cutline's own EM, which uses all available evidence
        #[default]
        Default = "default",
        /// The EM of Pham, Moens and Tuytelaars over clusters of names and of faces
        Pham = "pham",
        /// The constrained similarity clustering of Guillaumin et al.
        Guillaumin = "guillaumin",
        /// The Gaussian mixture of Berg et al.
        Berg = "berg",
    }
}

/// Defines [`MethodOptions`], with an `Option` around each type.
macro_rules! define_options {
    ($($(#[$attribute:meta])* $name:ident: $type:ident,)*) => {
        /// The settings of a learning run. Each description starts with the methods to which the option applies.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
        #[serde(deny_unknown_fields)]
        pub struct MethodOptions {
            $(
                $(#[$attribute])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )*
        }

        impl MethodOptions {
            /// Returns the names of the options that have a value.
            pub(super) fn list_present_options(&self) -> Vec<&'static str> {
                [$(self.$name.map(|_| stringify!($name))),*].into_iter().flatten().collect()
            }
        }
    };
}

define_options! {
    /// The method
    method: MethodName,
    /// pham: the likelihood of an alignment
    scheme: Scheme,
    /// pham, joint scheme: the table from which the joint probability is computed
    using: Conditional,
    /// pham: weight the likelihood by picturedness and namedness
    salience: bool,
    /// pham: how the tables are initialised
    init: Initialization,
    /// pham: the scope of the M-step's counts
    update: Update,
    /// pham: exclude names with less than this share of their story's picturedness
    min_pictured: f32,
    /// pham: exclude faces with less than this share of their photo's face area
    min_named: f32,
    /// pham: forbid the alignment without links
    require_link: bool,
    /// pham: start with deterministic annealing
    anneal: bool,
    /// pham: the minimum mean similarity at which two face clusters merge
    cluster_threshold: f32,
    /// guillaumin: how similarities become edges
    graph: GraphKind,
    /// guillaumin, epsilon and linear graphs: the minimum similarity of an edge
    epsilon: f32,
    /// guillaumin, knn graph: the number of neighbours of a face
    k: u32,
    /// guillaumin, berg: the score that a link must exceed to be preferred to null
    null_cost: f32,
    /// berg: keep only the principal components
    pca: bool,
    /// berg: project on the linear discriminants of the stories with one name and one face
    lda: bool,
    /// pham, guillaumin, berg: the maximum number of iterations; 0 links by the initialisation alone
    iterations: u32,
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;
    use crate::methods::{
        guillaumin::SearchMethod,
        option_enum::{OptionEnum, parse_option},
    };

    fn assert_names_match_json<T: OptionEnum + Serialize + PartialEq + Debug>() {
        for &value in T::ALL {
            assert_eq!(serde_json::to_value(value).unwrap(), value.as_str());
            assert_eq!(parse_option(value.as_str()), Ok(value));
        }
    }

    #[test]
    fn enum_names_match_their_json_values() {
        assert_names_match_json::<MethodName>();
        assert_names_match_json::<Scheme>();
        assert_names_match_json::<Conditional>();
        assert_names_match_json::<Initialization>();
        assert_names_match_json::<Update>();
        assert_names_match_json::<GraphKind>();
        assert_names_match_json::<SearchMethod>();
    }

    #[test]
    fn schema_uses_the_documented_names() {
        let schema = serde_json::to_string(&<MethodOptions as utoipa::PartialSchema>::schema()).unwrap();
        assert!(schema.contains("#/components/schemas/Initialisation"), "{schema}");
    }
}
