//! Finds the names in a text, and the best faces for each.

use cutline_core::Mention;
use cutline_linking::LookupPurpose;

use super::{
    dto::{IllustratedName, Illustration, PersonFace},
    queries::list_linked_faces,
    state::SearchState,
};
use crate::{error::Result, people::find_people_by_name};

pub async fn illustrate_text(state: &SearchState, text: String, faces_per_name: i64) -> Result<Illustration> {
    state.limits.check_caption("the text", &text)?;
    let _permit = state.thread_pool.try_acquire_permit()?;
    let (analyzer, gazetteer) = (state.analyzer.clone(), state.gallery.create_gazetteer());
    let mentions =
        state.thread_pool.run(move || Ok(analyzer.caption_parser.extract_mentions(&text, &[], &gazetteer)?)).await?;

    let mut names = Vec::new();
    for Mention { text, spans, position, picturedness, .. } in mentions {
        let person_id = find_people_by_name(&state.database, &text, LookupPurpose::Illustrate).await?.pop();
        let rows = match person_id {
            Some(person_id) => list_linked_faces(state.database.pool(), person_id, None, faces_per_name).await?,
            None => Vec::new(),
        };
        let faces = rows.into_iter().map(PersonFace::from).collect();
        names.push(IllustratedName { text, person_id, spans, position, picturedness, faces });
    }
    Ok(Illustration { names })
}
