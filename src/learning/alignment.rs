//! Aligns one story's mentions and faces by a scheme of Pham et al.

use cutline_core::StoryKey;
use cutline_linking::{ConditionalTables, Scheme, SchemeLink, TableCell};
use sqlx::PgExecutor;

use super::dto::{AlignedLink, Alignment};
use crate::{db::Database, error::Result, links::load_corpus, stories::get_story_record};

pub async fn align_story(database: &Database, story_id: String, scheme: Scheme) -> Result<Alignment> {
    let story_key = get_story_record(database.pool(), &story_id).await?.key;
    let mut snapshot = database.begin_snapshot().await?;
    let mut corpus = load_corpus(snapshot.connection(), &[story_key]).await?;
    let is_learned = is_story_learned(snapshot.connection(), story_key).await?;
    let cells = load_table_cells(snapshot.connection(), story_key, is_learned).await?;
    snapshot.commit().await?;

    let (story, mention_ids) = (corpus.stories.remove(0), corpus.stored.remove(0).mention_ids);
    let links = tokio::task::spawn_blocking(move || {
        let to_aligned_link = |SchemeLink { mention_index, face_index, probability }| AlignedLink {
            face_id: face_index.map(|index| story.faces[index].id),
            mention_id: mention_index.map(|index| mention_ids[index]),
            person_id: mention_index.and_then(|index| story.mentions[index].person),
            name: mention_index.map(|index| story.mentions[index].text.clone()),
            confidence: probability,
        };
        let tables = ConditionalTables::from_cells(story.mentions.len(), story.faces.len(), &cells);
        tables.align(&story, scheme).into_iter().map(to_aligned_link).collect()
    });
    Ok(Alignment { story_id, scheme, is_learned, links: links.await? })
}

/// Whether a published run has read the story in its current state.
async fn is_story_learned(executor: impl PgExecutor<'_>, story_key: StoryKey) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select exists (select from stories where key = $1 and status = 'done')
                and not exists (select from pending_changes where story_key = $1)",
    );
    Ok(query.bind(story_key.0).fetch_one(executor).await?)
}

#[derive(sqlx::FromRow)]
struct CellRow {
    support: Option<f32>,
    linkable_count: f32,
    cluster_face_count: Option<f32>,
    link_confidence: Option<f32>,
}

/// Loads a cell for each mention and face, in row-major order. Clusters are ignored unless `is_learned`.
async fn load_table_cells(
    executor: impl PgExecutor<'_>,
    story_key: StoryKey,
    is_learned: bool,
) -> Result<Vec<TableCell>> {
    let query = sqlx::query_as(
        "select pairs.support, people.linkable_count, face_clusters.face_count::real as cluster_face_count,
                case when faces.mention_id = mentions.id then faces.confidence end as link_confidence
         from mentions join people on people.id = mentions.person_id
         join faces on faces.story_key = mentions.story_key
         left join face_clusters on face_clusters.id = faces.cluster_id and $2
         left join pairs on (pairs.person_id, pairs.cluster_id) = (people.id, face_clusters.id)
         where mentions.story_key = $1 order by mentions.ordinal, faces.id",
    );
    let rows: Vec<CellRow> = query.bind(story_key.0).bind(is_learned).fetch_all(executor).await?;
    let to_cell = |CellRow { support, linkable_count, cluster_face_count, link_confidence }| TableCell {
        support,
        person_mention_count: linkable_count,
        cluster_face_count,
        link_confidence,
    };
    Ok(rows.into_iter().map(to_cell).collect())
}
