//! Reads the gallery, or one story's or some people's part of it.

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, NormalizedName, PersonId, StoryKey};
use cutline_linking::{Center, Exemplar, ExemplarIndex, Gallery, History, NameSet, PersonProfile, RawEmbedding};
use futures_util::TryStreamExt;
use sqlx::FromRow;

use crate::{
    db::{Database, decode_embedding, to_raw_ids},
    error::Result,
};

/// When the last learning run that a gallery reflects was published; `None` before the first.
pub type PublishedAt = Option<DateTime<Utc>>;

/// The entries of a story or of some people.
pub struct GalleryPart {
    aliases: Vec<AliasRow>,
    exemplars: Vec<ExemplarRow>,
}

impl GalleryPart {
    pub fn add_to(self, gallery: &mut Gallery) {
        self.aliases.into_iter().for_each(|alias| alias.add_to(gallery));
        self.exemplars.into_iter().for_each(|exemplar| exemplar.add_to(gallery));
    }
}

/// An alias with its person.
#[derive(FromRow)]
struct AliasRow {
    normalized_name: String,
    is_default: bool,
    #[sqlx(try_from = "i64")]
    person_id: PersonId,
    name: String,
    is_erased: bool,
    linkable_count: f32,
    pictured_count: f32,
    expected_pictured_count: f32,
}

impl AliasRow {
    fn add_to(self, gallery: &mut Gallery) {
        let history = History {
            mention_count: self.linkable_count,
            pictured_count: self.pictured_count,
            expected_count: self.expected_pictured_count,
        };
        let create_profile = || PersonProfile::new(NormalizedName::new(&self.name), history);
        gallery.people.entry(self.person_id).or_insert_with(create_profile);
        gallery.erased_people.extend(self.is_erased.then_some(self.person_id));
        gallery.add_alias(NormalizedName::new(&self.normalized_name), self.person_id, self.is_default);
    }
}

#[derive(FromRow)]
struct ExemplarRow {
    #[sqlx(try_from = "i64")]
    face_id: FaceId,
    #[sqlx(try_from = "i64")]
    story_key: StoryKey,
    #[sqlx(try_from = "i64")]
    person_id: PersonId,
    vector: Vec<u8>,
    /// These three are null for a face that an editor has rejected for the person.
    name_set_hash: Option<i64>,
    exemplar_weight: Option<f32>,
    prior_probability: Option<f32>,
}

impl ExemplarRow {
    fn add_to(self, gallery: &mut Gallery) {
        let embedding = gallery.center.apply(&RawEmbedding::from(decode_embedding(&self.vector)));
        let (face, story) = (self.face_id, self.story_key);
        let exemplar = match (self.name_set_hash, self.exemplar_weight, self.prior_probability) {
            (Some(hash), Some(weight), Some(prior_probability)) => {
                Exemplar { face, story, name_set: NameSet(hash), weight, prior_probability, embedding }
            }
            _ => Exemplar::rejected(face, story, embedding),
        };
        gallery.add_exemplar(self.person_id, exemplar);
    }
}

macro_rules! select_aliases {
    ($filter:literal) => {
        concat!(
            "select normalized_name, is_default, person_id, name, erased_at is not null as is_erased,
                    linkable_count, pictured_count, expected_pictured_count
             from aliases join people on id = person_id and not is_removed ",
            $filter
        )
    };
}

/// A rejected face counts against each person whom its story named at the time of the rejection, and still names.
macro_rules! select_exemplars {
    ($filter:literal) => {
        concat!(
            "select * from (
                 select face_id, story_key, person_id, vector, name_set_hash, exemplar_weight, prior_probability
                 from faces join face_vectors on face_id = faces.id join stories on key = story_key
                 where exemplar_weight > 0 and vector is not null
                 union all
                 select faces.id, story_key, mentions.person_id, vector, null, null, null
                 from faces join face_vectors on face_id = faces.id join mentions using (story_key), lateral (
                     select person_id, rejected_person_ids from current_decisions where face_id = faces.id) as decision
                 where faces.id in (select face_id from decisions where person_id is null)
                       and decision.person_id is null and mentions.person_id = any(rejected_person_ids)
                       and vector is not null
             ) as exemplars ",
            $filter
        )
    };
}

/// `default_center` applies until the archive has learned its own mean embedding.
pub async fn load_gallery(
    database: &Database,
    default_center: &Center,
    index: ExemplarIndex,
) -> Result<(Gallery, PublishedAt)> {
    let mut snapshot = database.begin_snapshot().await?;
    let query = sqlx::query_as(
        "select mean_embedding, mention_count::real, (select max(finished_at) from learning_runs where status = 'done')
         from archive",
    );
    let (mean, mention_count, published_at): (Option<Vec<f32>>, _, _) = query.fetch_one(snapshot.connection()).await?;
    let center = mean.map_or_else(|| default_center.clone(), |mean| default_center.with_mean(mean));
    let mut gallery = Gallery::new(center, mention_count, index);

    let mut aliases = sqlx::query_as::<_, AliasRow>(select_aliases!("")).fetch(snapshot.connection());
    while let Some(alias) = aliases.try_next().await? {
        alias.add_to(&mut gallery);
    }
    drop(aliases);
    let mut exemplars = sqlx::query_as::<_, ExemplarRow>(select_exemplars!("")).fetch(snapshot.connection());
    while let Some(exemplar) = exemplars.try_next().await? {
        exemplar.add_to(&mut gallery);
    }
    Ok((gallery, published_at))
}

pub async fn load_story_part(database: &Database, story_key: StoryKey) -> Result<GalleryPart> {
    let mut connection = database.pool().acquire().await?;
    let query =
        sqlx::query_as(select_aliases!("where id = any(array(select person_id from mentions where story_key = $1))"));
    let aliases = query.bind(story_key.0).fetch_all(&mut *connection).await?;
    let query = sqlx::query_as(select_exemplars!("where story_key = $1"));
    Ok(GalleryPart { aliases, exemplars: query.bind(story_key.0).fetch_all(&mut *connection).await? })
}

pub async fn load_people_part(database: &Database, person_ids: &[PersonId]) -> Result<GalleryPart> {
    let (mut snapshot, raw_ids) = (database.begin_snapshot().await?, to_raw_ids(person_ids));
    let query = sqlx::query_as(select_aliases!("where id = any($1)"));
    let aliases = query.bind(&raw_ids).fetch_all(snapshot.connection()).await?;
    let query = sqlx::query_as(select_exemplars!("where person_id = any($1)"));
    Ok(GalleryPart { aliases, exemplars: query.bind(&raw_ids).fetch_all(snapshot.connection()).await? })
}
