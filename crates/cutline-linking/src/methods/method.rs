//! Validates [`MethodOptions`] and fills in their defaults.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{
    berg::Berg,
    guillaumin::{EdgeWeighting, GraphKind, Guillaumin},
    options::{MethodName, MethodOptions},
    pham::{Conditional, Initialization, Pham, Scheme, Update},
    validation::{MAX_SIMILARITY, check_range},
};
use crate::{
    clustering::CLUSTER_THRESHOLD,
    neighbors::{MAX_NEIGHBORS, MIN_NEIGHBOR_SIMILARITY},
};

// Clusters and graphs are built from the neighbour lists, whose limits therefore apply.
const NEIGHBOR_COUNT_RANGE: RangeInclusive<u32> = 1..=MAX_NEIGHBORS as u32;
const SIMILARITY_RANGE: RangeInclusive<f32> = MIN_NEIGHBOR_SIMILARITY..=MAX_SIMILARITY;

const SHARE_RANGE: RangeInclusive<f32> = 0.0..=1.0;
const ITERATION_RANGE: RangeInclusive<u32> = 0..=1000;
const NULL_COST_RANGE: RangeInclusive<f32> = -1000.0..=1000.0;

const DEFAULT_ITERATIONS: u32 = 30;

/// Validated options, with every default filled in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "MethodOptions", into = "MethodOptions")]
pub struct Method {
    options: MethodOptions,
    /// `None` for the default method.
    pub(crate) published: Option<PublishedMethod>,
}

/// A method from the literature.
#[derive(Clone, Copy, Debug)]
pub enum PublishedMethod {
    Pham(Pham),
    Guillaumin(Guillaumin),
    Berg(Berg),
}

impl Method {
    pub fn is_default(&self) -> bool {
        self.published.is_none()
    }
}

impl From<Method> for MethodOptions {
    fn from(method: Method) -> Self {
        method.options
    }
}

impl TryFrom<MethodOptions> for Method {
    type Error = String;

    fn try_from(requested: MethodOptions) -> Result<Self, String> {
        // Records each option that the method reads, so that any other can be rejected.
        let mut resolved = MethodOptions { method: requested.method, ..MethodOptions::default() };
        macro_rules! resolve {
            ($name:ident or $default:expr) => {
                *resolved.$name.insert(requested.$name.unwrap_or($default))
            };
            ($name:ident or $default:expr, in $range:expr) => {
                check_range(stringify!($name), resolve!($name or $default), $range)?
            };
        }

        let published = match requested.method.unwrap_or_default() {
            MethodName::Default => None,
            MethodName::Pham => {
                let scheme = resolve!(scheme or Scheme::FacesToNames);
                Some(PublishedMethod::Pham(Pham {
                    scheme,
                    conditional: match scheme {
                        Scheme::Joint => resolve!(using or Conditional::FaceGivenName),
                        Scheme::NamesToFaces => Conditional::NameGivenFace,
                        Scheme::FacesToNames | Scheme::Intersection => Conditional::FaceGivenName,
                    },
                    use_salience: resolve!(salience or true),
                    initialization: resolve!(init or Initialization::Clusters),
                    update: resolve!(update or Update::Corpus),
                    min_name_salience: resolve!(min_pictured or 0.0, in SHARE_RANGE),
                    min_face_salience: resolve!(min_named or 0.0, in SHARE_RANGE),
                    require_link: resolve!(require_link or false),
                    use_annealing: resolve!(anneal or false),
                    cluster_threshold: resolve!(cluster_threshold or CLUSTER_THRESHOLD, in SIMILARITY_RANGE),
                    max_iterations: resolve!(iterations or DEFAULT_ITERATIONS, in ITERATION_RANGE),
                }))
            }
            MethodName::Guillaumin => Some(PublishedMethod::Guillaumin(Guillaumin {
                weighting: match resolve!(graph or GraphKind::Epsilon) {
                    GraphKind::Epsilon => EdgeWeighting::Epsilon(resolve!(epsilon or 0.4, in SIMILARITY_RANGE)),
                    GraphKind::Knn => EdgeWeighting::Knn(resolve!(k or 4, in NEIGHBOR_COUNT_RANGE)),
                    GraphKind::Linear => EdgeWeighting::Linear(resolve!(epsilon or 0.35, in SIMILARITY_RANGE)),
                },
                // Slightly negative, so that a person with one face, which has no edge, can still be linked.
                null_cost: resolve!(null_cost or -0.01, in NULL_COST_RANGE),
                max_iterations: resolve!(iterations or DEFAULT_ITERATIONS, in ITERATION_RANGE),
            })),
            MethodName::Berg => Some(PublishedMethod::Berg(Berg {
                use_pca: resolve!(pca or false),
                use_lda: resolve!(lda or false),
                null_cost: resolve!(null_cost or 0.0, in NULL_COST_RANGE),
                max_iterations: resolve!(iterations or DEFAULT_ITERATIONS, in ITERATION_RANGE),
            })),
        };

        let applicable = resolved.list_present_options();
        match requested.list_present_options().into_iter().find(|option| !applicable.contains(option)) {
            None => Ok(Self { options: resolved, published }),
            Some(option) if published.is_none() => {
                Err(format!("`{option}` is no option of the default method, which has none; set `method` too"))
            }
            Some(option) => {
                Err(format!("`{option}` does not apply with these settings, which take only {}", applicable.join(", ")))
            }
        }
    }
}
