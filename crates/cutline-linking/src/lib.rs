//! Links the names in a caption to the faces in a photo, and learns from an archive. The crate does no I/O.
//!
//! | entry point | purpose |
//! |---|---|
//! | [`link_story`] | links one story against a [`Gallery`], at ingest |
//! | [`recognize_faces`] | names faces without a caption |
//! | [`train_model`] | a full learning run |
//! | [`relink_story`], [`assign_clusters`], [`update_pairs`], [`compute_history`] | an incremental learning run |
//! | [`Evaluator`], [`fit_weights`] | score a method, and fit the weights, on labelled sets |
//!
//! Modules depend only on those before them in this list: `math`, `embedding`, `story`, `neighbors`, `matching`,
//! `statistics`, `gallery`, `identity`, `scoring`, `clustering`, `methods`, `training`, `region_check`, `evaluation`, `fitting`.
//!
//! A *similarity* is a cosine of centred embeddings, mapped to SFace's scale by [`SimilarityScale`].

mod clustering;
mod embedding;
mod evaluation;
mod fitting;
mod gallery;
mod identity;
mod matching;
pub mod math;
mod methods;
mod neighbors;
mod region_check;
mod scoring;
mod statistics;
mod story;
mod training;

pub use self::{
    embedding::{Center, CenteredEmbedding, CosineQuantiles, RawEmbedding, SimilarityScale},
    evaluation::{Accuracy, ClusterScores, Evaluator, GroundTruth, LabeledSet, LinkScores, Predictions, PreparedSet},
    fitting::{cross_validate, fit_weights},
    gallery::{Exemplar, ExemplarIndex, Gallery, IndexBatch, PersonProfile},
    identity::duplicates::{
        DuplicateCandidate, DuplicateReason, PersonPair, find_similar_names, get_survivor_key, list_display_names,
        rank_duplicates,
    },
    identity::lookup::{AliasCandidate, IndexQuery, IndexTerm, LookupPurpose, NameLookup, SearchName, look_up_name},
    identity::{
        ConfirmedPerson, MentionMatch, MergedPerson, fits_better, is_name_of_split_person, match_confirmed_face,
        resolve_region_name, resolve_typed_name,
    },
    methods::{
        Conditional, ConditionalTables, FaceSearch, GraphKind, Initialization, Method, MethodName, MethodOptions,
        OptionEnum, Scheme, SchemeLink, SearchMethod, TableCell, Update,
    },
    neighbors::{MAX_CONCURRENT_SEARCHES, Neighbor, NeighborSearch},
    region_check::has_contradicted_region,
    scoring::{Recognition, Weights, recognize_faces},
    statistics::{
        ClusterSummary, History, MentionRecord, Pair, WeightedLink, compute_history, estimate_pairs,
        summarize_clusters, update_pairs,
    },
    story::{
        Candidate, Decision, FaceIndex, FacePrediction, Link, NameSet, RawStory, Reason, SURE_CONFIDENCE, Story,
        StoryFace, StoryMention, StoryPrediction, is_same_face, is_same_face_at,
    },
    training::{
        LearnedPerson, Model, ProvisionalModel, assign_clusters, find_similar_stories, link_story, relink_story,
        train_model,
    },
};
