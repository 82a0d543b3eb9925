//! A person's ids in other systems. Each identifies one person.

use std::{collections::BTreeMap, sync::LazyLock};

use cutline_core::PersonId;
use regex::Regex;
use serde_json::json;
use sqlx::types::Json;

use crate::{
    db::{Transaction, locks::PeopleExclusive},
    error::{ConflictCode, Error, Result},
};

/// The id in each system.
pub type ExternalIds = BTreeMap<String, String>;

const WIKIDATA: &str = "wikidata";

/// An item's id, alone or as the URL of its page or concept.
static WIKIDATA_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let url = r"(?:https?://)?(?:www\.|m\.)?wikidata\.org/(?:wiki|entity)/(?:Special:EntityPage/)?";
    Regex::new(&format!(r"(?i)^(?:{url})?Q([1-9][0-9]*)/?(?:[?#].*)?$")).expect("the pattern is valid")
});

/// Replaces `stored_ids` with `requested_ids`. Only the new ones are checked, so that an old fault blocks no other change.
pub async fn set_external_ids(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    stored_ids: &ExternalIds,
    requested_ids: &ExternalIds,
) -> Result<()> {
    let mut external_ids = ExternalIds::new();
    for (system, id) in requested_ids {
        let is_stored = stored_ids.get(system) == Some(id);
        let (system, id) =
            if is_stored { (system.clone(), id.clone()) } else { normalize_id(system.trim(), id.trim())? };
        if stored_ids.get(&system) != Some(&id) {
            check_unused(transaction, person_id, &system, &id).await?;
        }
        external_ids.insert(system, id);
    }
    let query = sqlx::query("update people set external_ids = $2 where id = $1");
    query.bind(person_id.0).bind(Json(external_ids)).execute(transaction.connection()).await?;
    Ok(())
}

fn normalize_id(system: &str, id: &str) -> Result<(String, String)> {
    if id.is_empty() {
        return Err(Error::Invalid(format!("the external id for {system:?} is empty; leave it out")));
    }
    if !system.eq_ignore_ascii_case(WIKIDATA) {
        return Ok((system.into(), id.into()));
    }
    match WIKIDATA_PATTERN.captures(id) {
        Some(captures) => Ok((WIKIDATA.into(), format!("Q{}", &captures[1]))),
        None => Err(Error::Invalid(format!("{id:?} is not a Wikidata id; give one such as Q42, or its URL"))),
    }
}

/// Returns `Error::PersonConflict` if somebody other than `person_id` has the id.
pub async fn check_unused(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    system: &str,
    id: &str,
) -> Result<()> {
    // The first condition is the predicate of a partial index.
    let query = sqlx::query_as(
        "select id, name from people where external_ids <> '{}' and external_ids @> $1 and merged_into is null and id <> $2",
    );
    let owner: Option<(i64, String)> =
        query.bind(json!({system: id})).bind(person_id.0).fetch_optional(transaction.connection()).await?;
    owner.map_or(Ok(()), |(owner_id, name)| {
        Err(Error::PersonConflict {
            code: ConflictCode::ExternalIdTaken,
            person_id: PersonId(owner_id),
            detail: format!("{name} already has the {system} id {id}; merge the two people, or remove that id first"),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wikidata_url_is_reduced_to_its_id() {
        for id in ["q42", "https://www.wikidata.org/wiki/Q42#sitelinks", "http://www.wikidata.org/entity/Q42"] {
            assert_eq!(normalize_id("Wikidata", id).unwrap(), ("wikidata".into(), "Q42".into()));
        }
    }

    #[test]
    fn malformed_wikidata_id_is_invalid() {
        for id in ["banana", "Q", "Q042", "P31", "42", "https://example.org/wiki/Q42", ""] {
            assert!(matches!(normalize_id("wikidata", id), Err(Error::Invalid(_))), "{id}");
        }
    }
}
