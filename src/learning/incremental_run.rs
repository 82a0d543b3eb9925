//! An incremental run, which relinks the changed stories of a large archive and the stories that they affect.

use std::sync::Arc;

use cutline_core::StoryKey;
use cutline_linking::{
    Center, CenteredEmbedding, Gallery, Story, StoryPrediction, Weights, assign_clusters, find_similar_stories,
    relink_story,
};
use itertools::{Itertools, chain};
use rayon::prelude::*;
use sqlx::PgConnection;

use super::{
    pending_changes::{SnapshotChanges, list_stories_of_changed_rare_people},
    people_counts::recount_people,
    publish_links::{finalize_links, publish_links},
    report::Report,
};
use crate::{
    db::{Database, Transaction, locks::Learning},
    error::Result,
    gallery::GalleryCache,
    links::{
        Corpus, StoredStory, filter_analyzed_stories, list_pending_stories, load_corpus, statistics::recount_pairs,
    },
};

/// The gallery's read lock is released after this many stories, so that ingest can update the gallery.
const STORIES_PER_GALLERY_READ: usize = 16;

type CenteredCorpus = Corpus<CenteredEmbedding>;

/// Learns from a snapshot and `gallery`, and publishes the results in `transaction`.
pub async fn run_incremental(
    transaction: &mut Transaction<Learning>,
    database: &Database,
    gallery: &GalleryCache,
) -> Result<Report> {
    gallery.update_index().await?;
    let (changes, corpus) = load_affected_stories(database, gallery).await?;
    let (predictions, log_likelihood) = predict_links(gallery, &corpus).await?;

    let rewritten_keys = publish_links(transaction, &changes, &corpus, &predictions).await?;
    finalize_links(transaction, &changes, &rewritten_keys).await?;
    recount_statistics(transaction, &changes, &predictions).await?;
    let report = Report::from_predictions(&predictions, vec![log_likelihood]);
    Ok(Report { rewritten_story_count: rewritten_keys.len(), ..report })
}

/// Loads the changed stories, those with a similar face, and those of the rare people whom the changes affect.
async fn load_affected_stories(
    database: &Database,
    gallery: &GalleryCache,
) -> Result<(SnapshotChanges, Arc<CenteredCorpus>)> {
    let center = gallery.read_with(|gallery| gallery.center.clone()).await?;
    let mut snapshot = database.begin_snapshot().await?;
    let connection = snapshot.connection();
    let changes = SnapshotChanges::load(connection).await?;
    let changed_keys = list_pending_stories(&mut *connection).await?;
    let changed = load_centered_corpus(connection, &changed_keys, &center).await?;
    let similar_keys = map_stories(gallery, &changed, |story, _, gallery| find_similar_stories(story, gallery)).await?;
    let rare_people_keys = list_stories_of_changed_rare_people(&mut *connection).await?;
    let affected_keys = [changed_keys, similar_keys.concat(), rare_people_keys].concat();
    let affected = load_centered_corpus(connection, &affected_keys, &center).await?;
    snapshot.commit().await?;
    Ok((changes, affected))
}

/// Skips the stories that are deleted or not analysed. `story_keys` may be unordered and contain duplicates.
async fn load_centered_corpus(
    connection: &mut PgConnection,
    story_keys: &[StoryKey],
    center: &Center,
) -> Result<Arc<CenteredCorpus>> {
    let story_keys = filter_analyzed_stories(&mut *connection, story_keys).await?;
    Ok(Arc::new(load_corpus(connection, &story_keys).await?.apply_center(center)))
}

/// Relinks the stories and clusters their new faces. Also returns the total log-likelihood.
async fn predict_links(gallery: &GalleryCache, corpus: &Arc<CenteredCorpus>) -> Result<(Vec<StoryPrediction>, f64)> {
    let results = map_stories(gallery, corpus, |story, stored, gallery| {
        relink_story(story, stored.is_counted(), gallery, Weights::fitted())
    });
    let (mut predictions, log_likelihoods): (Vec<_>, Vec<f64>) = results.await?.into_iter().unzip();

    let chance_similarity = gallery.read_with(|gallery| gallery.chance_similarity(1.0)).await?;
    let corpus = corpus.clone();
    let clustering = tokio::task::spawn_blocking(move || {
        let stored_clusters = corpus.stored.iter().map(|story| story.cluster_ids().collect()).collect_vec();
        assign_clusters(&corpus.stories, &stored_clusters, &mut predictions, chance_similarity);
        predictions
    });
    Ok((clustering.await?, log_likelihoods.iter().sum()))
}

/// Applies `operation` to each story, in parallel batches of `STORIES_PER_GALLERY_READ`.
async fn map_stories<T: Send + 'static>(
    gallery: &GalleryCache,
    corpus: &Arc<CenteredCorpus>,
    operation: fn(&Story, &StoredStory, &Gallery) -> T,
) -> Result<Vec<T>> {
    let story_count = corpus.stories.len();
    let mut results = Vec::with_capacity(story_count);
    for start in (0..story_count).step_by(STORIES_PER_GALLERY_READ) {
        let (corpus, indices) = (corpus.clone(), start..story_count.min(start + STORIES_PER_GALLERY_READ));
        let batch = gallery.read_with(move |gallery| {
            let apply = |index: usize| operation(&corpus.stories[index], &corpus.stored[index], gallery);
            indices.into_par_iter().map(apply).collect::<Vec<_>>()
        });
        results.extend(batch.await?);
    }
    Ok(results)
}

/// Recounts the people and clusters that occur in `predictions`, or have lost a mention or a face.
async fn recount_statistics(
    transaction: &mut Transaction<Learning>,
    changes: &SnapshotChanges,
    predictions: &[StoryPrediction],
) -> Result<()> {
    let faces = predictions.iter().flat_map(|prediction| &prediction.faces);
    let cluster_ids = chain(faces.filter_map(|face| face.cluster), changes.iter_cluster_ids()).unique().collect_vec();
    recount_pairs(transaction, &cluster_ids).await?;

    let mentioned_ids = predictions.iter().flat_map(|prediction| &prediction.people).flatten().copied();
    let person_ids = chain(mentioned_ids, changes.iter_person_ids()).unique().collect_vec();
    recount_people(transaction, &person_ids).await?;
    transaction.invalidate_people(&person_ids);
    Ok(())
}
