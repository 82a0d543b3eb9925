//! Copies generated stories into the database as if they had been analysed, and scores their stored links.

use std::{fmt::Write, ops::Range};

use anyhow::Result;
use cutline::db::encode_embedding;
use cutline_core::{FaceQuality, Rect};
use cutline_linking::{RawStory, SURE_CONFIDENCE};
use futures_util::TryStreamExt;
use itertools::izip;
use sqlx::{Executor, PgConnection};

use crate::archive::{IDS_PER_STORY, generate_story};

const STORIES_PER_COPY: i64 = 10_000;

/// The replica role skips the foreign key checks.
const PREPARE_SESSION: &str = "
    set session_replication_role = replica;
    create temporary table staged_mentions (
        id bigint, story_key bigint, ordinal int, picturedness real, text text, normalized_name text,
        search_text text)";

/// As in ingest, an unknown name creates a person.
const INSERT_MENTIONS: &str = "
    with new as (
        select *, nextval(pg_get_serial_sequence('people', 'id')) as id from (
            select distinct normalized_name, text, search_text from staged_mentions as staged
            where not exists (select from aliases where normalized_name = staged.normalized_name and is_default)
        ) as unknown),
    inserted as (insert into people (id, name) overriding system value select id, text from new)
    insert into aliases (normalized_name, person_id, text, search_text, is_default)
    select normalized_name, id, text, search_text, true from new;
    insert into mentions (id, story_key, ordinal, text, spans, picturedness, person_id) overriding system value
    select id, story_key, ordinal, staged_mentions.text, '[]', picturedness, person_id
    from staged_mentions join aliases using (normalized_name) where is_default order by id;
    insert into pending_changes (story_key) select distinct story_key from staged_mentions;
    drop table staged_mentions;
    analyze";

const ADVANCE_SEQUENCES: &str = "
    select setval(pg_get_serial_sequence('stories', 'key'), max(key)),
           setval(pg_get_serial_sequence('mentions', 'id'), (max(key) + 1) * $1),
           setval(pg_get_serial_sequence('faces', 'id'), (max(key) + 1) * $1)
    from stories";

pub async fn insert_stories(connection: &mut PgConnection, seed: u64, keys: Range<i64>) -> Result<()> {
    connection.execute(PREPARE_SESSION).await?;
    for first_key in keys.clone().step_by(STORIES_PER_COPY as usize) {
        let mut batch = CopyBatch::default();
        for key in first_key..keys.end.min(first_key + STORIES_PER_COPY) {
            batch.add_story(&generate_story(seed, key).story)?;
        }
        batch.copy_into(connection).await?;
    }
    connection.execute(INSERT_MENTIONS).await?;
    sqlx::query(ADVANCE_SEQUENCES).bind(IDS_PER_STORY).execute(connection).await?;
    Ok(())
}

/// The rows of each table, in the text format of `COPY`.
#[derive(Default)]
struct CopyBatch {
    stories: String,
    mentions: String,
    faces: String,
    face_vectors: String,
}

impl CopyBatch {
    fn add_story(&mut self, story: &RawStory) -> Result<()> {
        let (key, name_set) = (story.key.0, story.name_set().0);
        writeln!(self.stories, "{key}\tgenerated-{key}\tdone\t{{}}\t\tnone/{key}\t\timage/jpeg\t600\t400\t{name_set}")?;
        for (ordinal, mention) in (0..).zip(&story.mentions) {
            let (id, picturedness, text) = (key * IDS_PER_STORY + ordinal, mention.picturedness, &mention.text);
            let (name, search_text) = (mention.name.as_str(), mention.name.to_search_key());
            writeln!(self.mentions, "{id}\t{key}\t{ordinal}\t{picturedness}\t{text}\t{name}\t{search_text}")?;
        }
        for (ordinal, face) in story.faces.iter().enumerate() {
            let (id, Rect { x, y, w, h }, score) = (face.id, face.rect, face.score);
            writeln!(self.faces, "{id}\t{key}\t{ordinal}\t{x}\t{y}\t{w}\t{h}\t{score}")?;
            let FaceQuality { height_px, sharpness, yaw, embedding_norm, .. } = face.quality;
            let vector = hex::encode(encode_embedding(face.embedding.as_deref().unwrap_or_default()));
            writeln!(self.face_vectors, "{id}\t{height_px}\t{sharpness}\t{yaw}\t{embedding_norm}\t\\\\x{vector}")?;
        }
        Ok(())
    }

    async fn copy_into(self, connection: &mut PgConnection) -> Result<()> {
        let copy_stories = "copy stories (key, id, status, given_names, fingerprint, photo, photo_hash, media_type,
                                          width, height, name_set_hash) from stdin";
        let copy_vectors = "copy face_vectors (face_id, height_px, sharpness, yaw, embedding_norm, vector) from stdin";
        for (statement, rows) in [
            (copy_stories, self.stories),
            ("copy staged_mentions from stdin", self.mentions),
            ("copy faces (id, story_key, ordinal, x, y, w, h, score) from stdin", self.faces),
            (copy_vectors, self.face_vectors),
        ] {
            let mut copy = connection.copy_in_raw(statement).await?;
            copy.send(rows.into_bytes()).await?;
            copy.finish().await?;
        }
        Ok(())
    }
}

/// In percent.
pub struct LinkAccuracy {
    pub f1: f64,
    pub sure_precision: f64,
}

/// Compares the stored links of the stories in `keys` with their generated labels.
pub async fn score_links(connection: &mut PgConnection, seed: u64, keys: Range<i64>) -> Result<LinkAccuracy> {
    let query = sqlx::query_as(
        "select story_key, array_agg(mention_id order by id), array_agg(confidence order by id)
         from faces where story_key >= $1 and story_key < $2 group by story_key",
    );
    let mut rows = query.bind(keys.start).bind(keys.end).fetch(connection);
    let (mut correct_count, mut predicted_count, mut expected_count) = (0, 0, 0);
    let (mut sure_count, mut sure_correct_count) = (0, 0);
    while let Some(row) = rows.try_next().await? {
        let (key, mention_ids, confidences): (i64, Vec<Option<i64>>, Vec<Option<f32>>) = row;
        for (label, predicted_id, confidence) in izip!(generate_story(seed, key).labels, mention_ids, confidences) {
            let expected_id = label.mention_index.map(|index| key * IDS_PER_STORY + index as i64);
            let is_correct = predicted_id.is_some() && predicted_id == expected_id;
            let is_sure = confidence >= Some(SURE_CONFIDENCE);
            correct_count += u32::from(is_correct);
            predicted_count += u32::from(predicted_id.is_some());
            expected_count += u32::from(expected_id.is_some());
            sure_count += u32::from(is_sure);
            sure_correct_count += u32::from(is_sure && is_correct);
        }
    }
    let to_percent = |count: u32, total: u32| 100.0 * f64::from(count) / f64::from(total);
    Ok(LinkAccuracy {
        f1: to_percent(2 * correct_count, predicted_count + expected_count),
        sure_precision: to_percent(sure_correct_count, sure_count),
    })
}
