//! The features of the default method. Their names are the keys of `weights.toml`.

use super::feature_vector::define_features;

define_features!(
    /// Predicts, from the photo alone, the log-odds that a caption names a face.
    NamednessFeatures {
        bias,
        /// The log of the face's height divided by that of the largest face.
        relative_size,
        /// The log of the face's height in the photo, capped.
        size,
        /// The log of the number of faces of about this size or larger.
        crowd_size,
        /// The squared horizontal distance from the centre; 1 at an edge.
        off_center,
        /// The distance below the middle of the photo.
        low_position,
        /// An edge of the photo crops the face.
        is_cropped,
        detection_score,
        sharpness,
        /// The sharpness minus that of the sharpest face: photographers focus on their subject.
        relative_sharpness,
        yaw,
        /// Grows with how clearly the face is visible.
        embedding_norm,
        /// The face is too small, blurred or doubtful for an embedding.
        lacks_embedding,
        /// Closeness to the top edge, where the background crowd is.
        high_position,
        /// `size` in a high-resolution photo, whose subject is clearly visible without being large.
        size_in_large_photo,
        /// `detection_score` in a high-resolution photo.
        detection_score_in_large_photo,
    }
);

define_features!(
    /// The evidence for a link from its story alone. The *lead* is the mention with the highest picturedness.
    /// Names that share it, as in "A, B and C attend", each get their fraction of the lead's features.
    PriorFeatures {
        bias,
        /// The log-odds of the mention's picturedness.
        picturedness,
        /// The name is in the caption, not only in a list of names.
        is_in_caption,
        /// The story names the person only as a topic: "supporters of", "the funeral of".
        is_topic,
        /// In a caption, this is usually the grammatical subject.
        is_lead,
        /// How far the highest namedness in the photo is below that of a clear subject.
        namedness_deficit,
        /// How far the face's namedness is below the highest, in log-odds.
        relative_namedness,
        /// The log of the number of faces. In a crowd the subject is often hidden.
        face_count,
        /// The face's distance below the typical height of a head.
        low_position,
        /// The mention has the second highest picturedness.
        is_second_name,
        is_only_name,
        /// The log of the number of mentions, capped.
        name_count,
        /// Another name in a list has the same last word and may be the same person. Captions have no such repeats.
        shares_surname,
        /// The log-odds of the face's namedness.
        namedness,
        /// The part of `namedness` above that of a clear subject, which adds less.
        high_namedness,
        /// For the lead, the face's horizontal distance from the centre.
        lead_off_center,
        /// The mention is the lead, and the face has the highest namedness.
        lead_is_prominent,
        /// No other face is likely to be named.
        is_only_subject,
        /// For a mention other than the lead, the expected number of named faces minus one.
        extra_subjects,
        /// The difference between the number of names and the expected number of named faces.
        count_imbalance,
        /// The agreement of caption order with left-to-right order.
        reading_order,
        /// `reading_order` for names that share the lead, which captions tend to list from the left.
        list_reading_order,
        /// The log of the probability that the face is where the mention's cue says.
        cue_fit,
        /// How many more people are probably pictured than there are subjects.
        missing_subjects,
        /// The log of how many more clear faces there are than pictured people.
        surplus_faces,
        /// The mention has a position cue, which implies that the person is pictured.
        has_cue,
    }
);

define_features!(
    /// The evidence for a link from the rest of the archive.
    GalleryFeatures {
        /// The negative log of the probability that all of the person's exemplars similar to this face are wrong.
        exemplar_match,
        /// The log of the total weight of those exemplars.
        support,
        /// The person has exemplars, and this face is not similar to them.
        mismatch,
        /// `mismatch` with several sure exemplars and a clear frontal view.
        strong_mismatch,
        /// The face is recognised as a person whom the story does not name, or names only as a topic.
        rival,
        /// `rival` with several observations.
        strong_rival,
        /// The face is recognised as another person whom the story names, whatever the caption says of them.
        named_rival,
        /// For a name in the caption, the story's own score above a cap, as far as `strong_mismatch`, `rival` or `rejection` contradicts the link. A
        /// prominent face does not make an error in the caption any less likely.
        contradicted_prior,
        /// The log of the number of observations that have a similar face and this name, linked or not.
        observations_with_name,
        /// The log of the number that have a similar face but not this name.
        observations_without_name,
        /// The log of the number of other observations that should show the person, and so have a similar face.
        expected_appearances,
        /// An editor has confirmed a similar face as this person.
        confirmation,
        /// An editor has rejected a similar face. It decays where many observations disagree with that one decision.
        rejection,
        /// The log of how much more often the person is pictured than picturedness predicts.
        pictured_ratio,
        /// A single word from a list that is part of a fuller name in the archive, and does not resolve to that person.
        is_name_fragment,
    }
);

define_features!(
    /// Predicts the log-odds that a link is correct. The marginal is overconfident where links depend on other links.
    /// Undocumented fields are those of [`GalleryFeatures`] and [`PriorFeatures`].
    ConfidenceFeatures {
        bias,
        /// The log-odds of the marginal, capped at those of `SURE_CONFIDENCE`.
        marginal,
        /// The part of those log-odds above the cap.
        high_marginal,
        /// The log-odds of the link from its story alone.
        prior,
        support,
        observations_with_name,
        observations_without_name,
        mismatch,
        is_name_fragment,
        named_rival,
        namedness,
        is_only_subject,
        is_in_caption,
        /// The log-odds of the marginal for a name in the caption.
        caption_marginal,
        /// The name is in the caption and other faces could be its subject, which is common in action photos.
        caption_with_other_subjects,
        /// `namedness_deficit` for a name in the caption: its subject may show no face.
        caption_namedness_deficit,
        /// The probability that the face is where the mention's cue says; 0 without a cue.
        cue_probability,
        shares_surname,
    }
);

define_features!(
    /// Predicts the log-odds that a face without a caption belongs to a known person.
    RecognitionFeatures {
        bias,
        similarity,
        /// The part of the similarity above what different people reach.
        high_similarity,
        /// The log-odds that one of the nearest exemplars is correctly linked.
        trust,
        /// The log of the total weight of the person's exemplars that are similar to the face.
        support,
        /// The log of the total weight of all the person's exemplars.
        total_exemplar_weight,
        reliability,
        /// An editor has rejected a similar face for this person.
        rejection,
    }
);
