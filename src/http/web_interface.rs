//! Serves the web interface: the static files of `web/assets`, compiled into the binary.

use axum::{
    Router,
    http::{HeaderMap, HeaderName, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::{MethodRouter, get},
};
use sha2::{Digest, Sha256};

use super::{headers::get_header, problem::Problem};

/// All of these serve `index.html`. `ROUTES` in `main.js` has the same paths.
const VIEW_PATHS: [&str; 9] =
    ["/", "/stories/{id}", "/people", "/people/{id}", "/duplicates", "/review", "/unnamed", "/log", "/status"];

/// Only same-origin scripts run, and trusted types prevent them from parsing a string as markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! include_asset {
    ($name:literal) => {
        include_str!(concat!("../../web/assets/", $name))
    };
}

macro_rules! route_assets {
    ($router:expr, $($media_type:literal: [$($name:literal),+ $(,)?]),+ $(,)?) => {
        $router$($(.route(concat!("/assets/", $name), serve_file($media_type, include_asset!($name))))+)+
    };
}

const INDEX_HTML: &str = include_asset!("index.html");

pub(super) fn create_router() -> Router {
    let index = serve_file("text/html", INDEX_HTML);
    let router = VIEW_PATHS.into_iter().fold(Router::new(), |router, path| router.route(path, index.clone()));
    route_assets!(router,
        "image/svg+xml": ["icon.svg"],
        "text/css": [
            "styles/base.css", "styles/controls.css", "styles/editing.css", "styles/photo.css", "styles/views.css",
        ],
        "text/javascript": [
            "api.js", "dialog.js", "dom.js", "edit-rows.js", "errors.js", "face-selection.js", "filters.js",
            "format.js", "main.js", "notices.js", "paginated-list.js", "person-picker.js", "photo.js",
            "question-panel.js", "router.js", "shortcuts.js", "tiles.js", "view-state.js", "editing/actions.js",
            "editing/conflicts.js", "editing/decisions.js", "editing/people.js", "editing/person-update.js",
            "editing/requests.js", "editing/stories.js", "uploads/batch.js", "uploads/queue.js", "uploads/uploader.js",
            "views/duplicates.js", "views/log.js", "views/not-found.js", "views/people.js", "views/person.js",
            "views/review-queue.js", "views/review.js", "views/sign-in.js", "views/status.js", "views/stories.js",
            "views/story.js", "views/unnamed.js",
        ],
    )
}

/// A browser gets the web interface, which shows its "not found" view. An API client gets a problem document.
pub(super) async fn respond_to_unknown_path(method: Method, uri: Uri, request_headers: HeaderMap) -> Response {
    let accepts_html = get_header(&request_headers, "accept").is_some_and(|types| types.contains("text/html"));
    if method != Method::GET || !accepts_html || uri.path().starts_with("/v1/") {
        return Problem::unknown_route(StatusCode::NOT_FOUND, &method, uri.path()).into_response();
    }
    (StatusCode::NOT_FOUND, build_response_headers("text/html"), INDEX_HTML).into_response()
}

/// Browsers revalidate on every use, so that an upgrade never mixes old and new files.
fn build_response_headers(media_type: &str) -> [(HeaderName, String); 4] {
    [
        (header::CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
        (header::CACHE_CONTROL, "no-cache".into()),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY.into()),
        (header::REFERRER_POLICY, "same-origin".into()),
    ]
}

fn serve_file(media_type: &str, content: &'static str) -> MethodRouter {
    let etag = format!("\"{}\"", hex::encode(&Sha256::digest(content)[..12]));
    let (response_headers, etag_header) = (build_response_headers(media_type), [(header::ETAG, etag.clone())]);
    get(move |request_headers: HeaderMap| async move {
        if get_header(&request_headers, "if-none-match").is_some_and(|etags| etags.contains(&etag)) {
            return (StatusCode::NOT_MODIFIED, response_headers, etag_header).into_response();
        }
        (response_headers, etag_header, content).into_response()
    })
}
