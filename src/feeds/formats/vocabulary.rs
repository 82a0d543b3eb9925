//! IPTC's controlled vocabularies, which both formats use.

const WITHDRAWN_STATUSES: [&str; 3] = ["canceled", "cancelled", "withheld"];
/// The description roles that can be a caption, in order of preference. Credits and writers' names have other roles.
const CAPTION_ROLES: [&str; 8] = ["caption", "", "text", "main", "description", "html", "xhtml", "summary"];

/// Returns the last segment of a QCode or a URI, since each provider has its own prefixes.
pub(super) fn extract_code(concept: &str) -> &str {
    concept.trim().rsplit([':', '/']).next().unwrap_or_default()
}

pub(super) fn is_withdrawn_status(status: &str) -> bool {
    WITHDRAWN_STATUSES.iter().any(|code| extract_code(status).eq_ignore_ascii_case(code))
}

/// Selects among pairs of a role and a text. Of two with the same role, the first is selected.
pub(super) fn select_caption<'a>(descriptions: impl Iterator<Item = (Option<&'a str>, String)>) -> Option<String> {
    let ranked = descriptions.filter(|(_, text)| !text.is_empty()).filter_map(|(role, text)| {
        let code = extract_code(role.unwrap_or_default());
        Some((CAPTION_ROLES.iter().position(|caption_role| code.eq_ignore_ascii_case(caption_role))?, text))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, text)| text)
}
