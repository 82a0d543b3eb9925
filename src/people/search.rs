//! Searching people by name: fetches the candidates that [`look_up_name`] chooses from.

use cutline_core::PersonId;
use cutline_linking::{AliasCandidate, IndexQuery, IndexTerm, LookupPurpose, SearchName, look_up_name};
use itertools::Itertools;
use sqlx::FromRow;

use crate::{config::Limits, db::Database, error::Result};

const MAX_ALIASES_PER_QUERY: i64 = 200;

#[derive(FromRow)]
struct AliasRow {
    person_id: i64,
    text: String,
    is_default: bool,
    has_faces: bool,
    is_erased: bool,
    mention_count: i32,
}

impl From<AliasRow> for AliasCandidate {
    fn from(AliasRow { person_id, text, is_default, has_faces, is_erased, mention_count }: AliasRow) -> Self {
        Self { person: PersonId(person_id), text, is_default, has_faces, is_erased, mention_count }
    }
}

/// [`find_people_by_name`] for a `name` that a client has sent.
pub async fn search_people(
    database: &Database,
    limits: &Limits,
    name: &str,
    purpose: LookupPurpose,
) -> Result<Vec<PersonId>> {
    limits.check_name(name)?;
    find_people_by_name(database, name, purpose).await
}

/// Returns the people that `name` refers to, best match first.
pub async fn find_people_by_name(database: &Database, name: &str, purpose: LookupPurpose) -> Result<Vec<PersonId>> {
    let name = SearchName::new(name);
    let mut candidates = fetch_candidates(database, &name, &name.list_index_queries()).await?;
    let lookup = look_up_name(&name, &candidates, purpose);
    if lookup.is_final {
        return Ok(lookup.people);
    }
    candidates.extend(fetch_candidates(database, &name, &name.list_fallback_queries()).await?);
    Ok(look_up_name(&name, &candidates, purpose).people)
}

/// For each of `queries`, fetches the aliases with the search key of `name`, then those of the most mentioned people.
/// Leaves out the people that no story mentions, unless they are erased.
async fn fetch_candidates(
    database: &Database,
    name: &SearchName,
    queries: &[IndexQuery],
) -> Result<Vec<AliasCandidate>> {
    // `offset 0` makes Postgres look up people by index, rank them, and look up mentions only up to the limit.
    let query = sqlx::query_as(
        "select *, (select true from faces where person_id = found.person_id limit 1) is not null as has_faces from (
             select distinct alias.* from unnest($1::text[]) as query, lateral (
                 select * from (
                     select person_id, text, is_default, erased_at is not null as is_erased, mention_count
                     from aliases, lateral (
                         select erased_at, mention_count from people where id = person_id offset 0) as person
                     where list_alias_terms(text, normalized_name, search_text) @@ query::tsquery and not is_removed
                     order by search_text = $2 desc, mention_count desc, person_id offset 0) as ranked
                 where is_erased or (select true from mentions where person_id = ranked.person_id limit 1)
                 limit $3) as alias) as found",
    );
    let query = query.bind(queries.iter().map(format_tsquery).collect_vec()).bind(name.to_search_key());
    let rows: Vec<AliasRow> = query.bind(MAX_ALIASES_PER_QUERY).fetch_all(database.pool()).await?;
    Ok(rows.into_iter().map(AliasCandidate::from).collect())
}

fn format_tsquery(query: &IndexQuery) -> String {
    query.iter().map(|terms| format!("({})", terms.iter().map(format_term).join(" | "))).join(" & ")
}

/// The SQL function `list_alias_terms` marks a deletion in the same way.
fn format_term(term: &IndexTerm) -> String {
    let escape = |text: &str| text.replace('\\', r"\\").replace('\'', "''");
    match term {
        IndexTerm::Word(word) => format!("'{}'", escape(word)),
        IndexTerm::Prefix(prefix) => format!("'{}':*", escape(prefix)),
        IndexTerm::Deletion(word) => format!("'~{}'", escape(word)),
    }
}
