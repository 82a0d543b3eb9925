//! Estimates a [`Center`] from stories, and applies one to them.

use itertools::Itertools;

use super::{
    face::StoryFace,
    input::{RawStory, Story},
};
use crate::{
    embedding::{Center, RawEmbedding},
    math::add_scaled,
};

/// The weight of the general centre, in people. The mean of a small archive is only the faces of its own people.
const GENERAL_CENTER_WEIGHT: f32 = 300.0;

impl Center {
    pub fn apply_to_story(&self, story: RawStory) -> Story {
        let center_face = |face: StoryFace<RawEmbedding>| {
            let StoryFace { id, rect, score, quality, embedding, decision, excluded_people } = face;
            let embedding = embedding.map(|embedding| self.apply(&embedding));
            StoryFace { id, rect, score, quality, embedding, decision, excluded_people }
        };
        Story { key: story.key, mentions: story.mentions, faces: story.faces.into_iter().map(center_face).collect() }
    }

    pub fn apply_to_stories(&self, stories: Vec<RawStory>) -> Vec<Story> {
        stories.into_iter().map(|story| self.apply_to_story(story)).collect()
    }

    /// Moves this general centre towards the mean of the first face of each story.
    pub fn adapt_to(&self, stories: &[RawStory]) -> Center {
        // Stories with the same first name share a weight of 1, or the mean would be the most pictured person's face.
        let get_first_name = |story: &RawStory| story.mentions.first().map(|mention| mention.name.clone());
        let story_counts = stories.iter().map(get_first_name).counts();
        let (mut sum, mut total_weight) = (Vec::new(), GENERAL_CENTER_WEIGHT);
        add_scaled(&mut sum, GENERAL_CENTER_WEIGHT, &self.mean);
        for story in stories {
            let weight = 1.0 / story_counts[&get_first_name(story)] as f32;
            if let Some(embedding) = story.faces.first().and_then(|face| face.embedding.as_ref()) {
                add_scaled(&mut sum, weight, embedding);
                total_weight += weight;
            }
        }
        self.with_mean(sum.iter().map(|component| component / total_weight).collect())
    }

    /// Returns the centre adapted to `stories`, and the stories centred by it.
    pub fn adapt_and_apply(&self, stories: Vec<RawStory>) -> (Center, Vec<Story>) {
        let center = self.adapt_to(&stories);
        let stories = center.apply_to_stories(stories);
        (center, stories)
    }
}
