//! The variants of the method.

use ndarray::Axis;

use crate::methods::option_enum::define_option_enum;

define_option_enum! {
    #[derive(Default)]
    Scheme {
        /// Each name is aligned to a face or null, by P(f|n)
        FacesToNames = "faces_to_names",
        /// Each face is aligned to a name or null, by P(n|f)
        NamesToFaces = "names_to_faces",
        /// Names and faces are aligned to each other or null, by P(f,n)
        #[default]
        Joint = "joint",
        /// Only the links on which both directions agree
        Intersection = "intersection",
    }
}

define_option_enum! {
    /// One of the two learned tables.
    Conditional {
        /// P(f|n)
        FaceGivenName = "face_given_name",
        /// P(n|f)
        NameGivenFace = "name_given_face",
    }
}

impl Conditional {
    /// The axis of a mentions × faces table along which the probabilities, with that of null, sum to 1.
    pub(super) fn outcome_axis(self) -> Axis {
        Axis(usize::from(self == Self::FaceGivenName))
    }

    /// Returns the value for the conditioning side, then the value for the generated side.
    pub(super) fn order_by_role<T>(self, for_name: T, for_face: T) -> (T, T) {
        if self == Self::FaceGivenName { (for_name, for_face) } else { (for_face, for_name) }
    }
}

define_option_enum! {
    #[schema(as = Initialisation)]
    Initialization {
        /// From each story's own picturedness or namedness
        Story = "story",
        /// From how often each name cluster and face cluster share a story
        Clusters = "clusters",
    }
}

define_option_enum! {
    Update {
        /// Each story separately
        Story = "story",
        /// All stories, through the clusters
        Corpus = "corpus",
    }
}
