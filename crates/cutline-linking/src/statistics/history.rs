//! How often a person is named, and how often they are pictured when named.

use std::ops::{Add, AddAssign};

use cutline_core::StoryKey;
use rustc_hash::FxHashMap;

use crate::story::{NameSet, Story};

/// Totals over the stories that name a person and have at least one face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History {
    /// The number of those stories.
    pub mention_count: f32,
    /// The expected number of observations that show the person, according to the links. See [`NameSet`].
    pub pictured_count: f32,
    /// The same according to picturedness alone.
    pub expected_count: f32,
}

impl History {
    /// Approximates what a stored story's observation contributes to the history of each mention's person, by using picturedness
    /// as the link probability.
    pub(crate) fn estimate_contributions(story: &Story) -> Vec<History> {
        let picturedness = story.mentions.iter().map(|mention| mention.picturedness);
        picturedness.map(|value| History { mention_count: 1.0, pictured_count: value, expected_count: value }).collect()
    }
}

impl AddAssign for History {
    fn add_assign(&mut self, other: History) {
        self.mention_count += other.mention_count;
        self.pictured_count += other.pictured_count;
        self.expected_count += other.expected_count;
    }
}

impl Add for History {
    type Output = History;

    fn add(mut self, other: History) -> History {
        self += other;
        self
    }
}

/// One mention of a person.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MentionRecord {
    pub story: StoryKey,
    pub name_set: NameSet,
    pub story_has_faces: bool,
    pub picturedness: f32,
    /// The probability that one of the story's faces belongs to this mention.
    pub link_probability: f32,
}

/// Computes one person's history. The `mentions` of a story must be adjacent and in caption order.
pub fn compute_history(mentions: impl IntoIterator<Item = MentionRecord>) -> History {
    let mut builder = HistoryBuilder::default();
    mentions.into_iter().for_each(|mention| builder.add_mention(mention));
    builder.build()
}

/// The streaming form of [`compute_history`].
#[derive(Default)]
pub struct HistoryBuilder {
    /// The sums over the stories of each observation.
    sums: FxHashMap<NameSet, History>,
    last_story: Option<StoryKey>,
}

impl HistoryBuilder {
    /// Counts only the person's first mention in a story. A photo without faces is no evidence of who is pictured.
    pub fn add_mention(&mut self, mention: MentionRecord) {
        let is_first_in_story = self.last_story.replace(mention.story) != Some(mention.story);
        if is_first_in_story && mention.story_has_faces {
            *self.sums.entry(mention.name_set).or_default() += History {
                mention_count: 1.0,
                pictured_count: mention.link_probability,
                expected_count: mention.picturedness,
            };
        }
    }

    /// Yields what each observation contributes: the mean over its stories.
    pub fn iterate_observations(&self) -> impl Iterator<Item = (NameSet, History)> {
        self.sums.iter().map(|(&name_set, &History { mention_count, pictured_count, expected_count })| {
            let [pictured_count, expected_count] = [pictured_count, expected_count].map(|sum| sum / mention_count);
            (name_set, History { mention_count, pictured_count, expected_count })
        })
    }

    pub fn build(&self) -> History {
        self.iterate_observations().map(|(_, history)| history).fold(History::default(), History::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_record(story_key: i64) -> MentionRecord {
        MentionRecord {
            story: StoryKey(story_key),
            name_set: NameSet(story_key),
            story_has_faces: true,
            picturedness: 0.5,
            link_probability: 0.75,
        }
    }

    #[test]
    fn each_story_counts_once() {
        let expected = History { mention_count: 2.0, pictured_count: 1.5, expected_count: 1.0 };
        assert_eq!(compute_history([1, 1, 2].map(make_record)), expected);
    }

    #[test]
    fn stories_with_the_same_names_are_one_observation() {
        let records = [1, 2, 3, 4].map(|key| MentionRecord { name_set: NameSet(7), ..make_record(key) });
        assert_eq!(compute_history(records), History { mention_count: 4.0, pictured_count: 0.75, expected_count: 0.5 });
    }

    #[test]
    fn story_without_faces_does_not_count() {
        assert_eq!(compute_history([MentionRecord { story_has_faces: false, ..make_record(1) }]), History::default());
    }
}
