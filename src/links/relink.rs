//! Links a stored story against the current gallery, between learning runs: load its rows, plan, and apply the plan.

use anyhow::anyhow;
use cutline_core::{PersonId, StoryKey};
use itertools::Itertools;

use super::{
    changes::record_story_change,
    corpus::filter_analyzed_stories,
    erased_faces::erase_faces_of_mentioned_people,
    identity::{add_alias, get_or_create_person},
    mention_changes::MentionChange,
    person_locks::share_people,
    plan::{LinkPlan, plan_links},
    predictions::write_predictions,
    story_rows::load_story_rows,
};
use crate::{
    db::{Cache, Invalidation, Transaction, locks::PeopleLocked, to_raw_ids},
    error::Result,
    gallery::GalleryCache,
    runtime::metrics::StageTimer,
};

/// Links the analysed ones among `story_keys`, and invalidates them all. The caller must have locked their rows.
pub async fn relink_stories(
    transaction: &mut Transaction<impl PeopleLocked>,
    gallery: &GalleryCache,
    story_keys: &[StoryKey],
) -> Result<()> {
    let analyzed_keys = filter_analyzed_stories(transaction.connection(), story_keys).await?;
    for &story_key in story_keys.iter().sorted().dedup() {
        if analyzed_keys.binary_search(&story_key).is_ok() {
            link_story(transaction, gallery, story_key).await?;
        }
        transaction.invalidate_story(story_key);
    }
    Ok(())
}

/// Locks and links `story_keys`, and writes only the stories whose predictions have changed.
pub async fn relink_changed_stories(
    transaction: &mut Transaction<impl PeopleLocked>,
    gallery: &GalleryCache,
    story_keys: &[StoryKey],
) -> Result<()> {
    let lock = sqlx::query("select from stories where key = any($1) order by key for no key update");
    lock.bind(to_raw_ids(story_keys)).execute(transaction.connection()).await?;
    let analyzed_keys = filter_analyzed_stories(transaction.connection(), story_keys).await?;
    let stories = load_story_rows(transaction.connection(), &analyzed_keys).await?;
    let plans = gallery.read_with(|gallery| stories.into_iter().map(|rows| plan_links(rows, gallery)).collect_vec());
    for mut plan in plans.await? {
        if !plan.mention_changes.is_empty() || plan.stored.differs_from(&plan.prediction) {
            lock_and_update_people(transaction, &mut plan).await?;
            apply_plan(transaction, plan).await?;
        }
    }
    Ok(())
}

/// The caller must have locked the story's row.
pub async fn link_story(
    transaction: &mut Transaction<impl PeopleLocked>,
    gallery: &GalleryCache,
    story_key: StoryKey,
) -> Result<()> {
    let _timer = StageTimer::start("link");
    let mut plan = load_and_plan(transaction, gallery, story_key).await?;
    let merged_ids = lock_and_update_people(transaction, &mut plan).await?;
    if !merged_ids.is_empty() {
        // A story that has waited for a merge can overtake its invalidation, and would see the target as a rival.
        gallery.refresh(Invalidation::People(merged_ids)).await?;
        plan = load_and_plan(transaction, gallery, story_key).await?;
        lock_and_update_people(transaction, &mut plan).await?;
    }
    apply_plan(transaction, plan).await
}

async fn load_and_plan(
    transaction: &mut Transaction<impl PeopleLocked>,
    gallery: &GalleryCache,
    story_key: StoryKey,
) -> Result<LinkPlan> {
    let rows = load_story_rows(transaction.connection(), &[story_key]).await?.pop();
    let rows = rows.ok_or_else(|| anyhow!("no rows were loaded for story {story_key}"))?;
    gallery.read_with(|gallery| plan_links(rows, gallery)).await
}

/// The plan's people must be locked.
async fn apply_plan(transaction: &mut Transaction<impl PeopleLocked>, plan: LinkPlan) -> Result<()> {
    let LinkPlan { mention_changes, story, mut stored, mut prediction, has_known_alias } = plan;
    for change in mention_changes {
        stored.mention_ids.extend(change.apply(transaction, story.key).await?);
    }
    // In the lock order of `aliases`.
    for (index, mention) in story.mentions.iter().enumerate().sorted_by(|(_, a), (_, b)| a.name.cmp(&b.name)) {
        match prediction.people[index] {
            Some(_) if has_known_alias[index] => {}
            Some(person_id) => add_alias(transaction, person_id, &mention.text).await?,
            None => prediction.people[index] = Some(get_or_create_person(transaction, &mention.text).await?),
        }
    }
    write_predictions(transaction, &[(story.key, &stored, &prediction)]).await?;

    let update = sqlx::query_scalar(
        "update stories set name_set_hash = $2 where key = $1 returning exists (
             select from mentions
             where story_key = $1 and (select erased_at from people where id = person_id) is not null)",
    );
    let mentions_erased_person = update.bind(story.key.0).bind(story.name_set().0).fetch_one(transaction.connection());
    if mentions_erased_person.await? {
        erase_faces_of_mentioned_people(transaction, story.key).await?;
    }
    record_story_change(transaction, story.key).await
}

/// The gallery is updated only after a commit, so it may still contain people who have been merged, erased or deleted.
/// Returns the mentioned people who are merged, with their targets.
async fn lock_and_update_people(
    transaction: &mut Transaction<impl PeopleLocked>,
    LinkPlan { mention_changes, prediction, .. }: &mut LinkPlan,
) -> Result<Vec<PersonId>> {
    let suggested = prediction.faces.iter().filter_map(|face| Some(face.suggestion?.person));
    let changed = mention_changes.iter().flat_map(MentionChange::list_people);
    let person_ids = prediction.people.iter().flatten().copied().chain(suggested).chain(changed).collect_vec();
    let people = share_people(transaction, &person_ids).await?;
    let mut merged_ids = Vec::new();
    for person_id in &mut prediction.people {
        let current_id = person_id.and_then(|id| people.get_current_id(id));
        if let Some((id, target_id)) = person_id.zip(current_id).filter(|(id, target_id)| id != target_id) {
            merged_ids.extend([id, target_id]);
        }
        *person_id = current_id;
    }
    for face in &mut prediction.faces {
        face.suggestion.take_if(|suggestion| people.get_visible_id(suggestion.person) != Some(suggestion.person));
    }
    Ok(merged_ids)
}
