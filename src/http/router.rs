//! Assembles the features' routes into the router that a process serves.

use axum::{
    Extension, Router,
    http::{HeaderValue, StatusCode, header},
    middleware,
};
use tower_http::{catch_panic::CatchPanicLayer, set_header::SetResponseHeaderLayer};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{
    access::AccessRules,
    body,
    problem::{self, Problem},
    request_log,
    routes::Routes,
    web_interface,
};
use crate::config::Limits;

/// Serves `routes`, their documentation and the web interface. `authorize` adds the layer that enforces the rules.
pub fn create_api_router(
    routes: Routes,
    limits: Limits,
    authorize: impl FnOnce(Router, AccessRules) -> Router,
) -> Router {
    let (router, document) = routes.into_authorized(authorize);
    // By default, Swagger UI sends the document to an external validator.
    let docs = SwaggerUi::new("/docs").url("/openapi.json", document).config(Config::default().validator_url("none"));
    let router = router.layer(Extension(limits)).merge(docs).merge(web_interface::create_router());
    add_common_layers(router.fallback(web_interface::respond_to_unknown_path))
}

/// Serves `routes` only, for a process with the role `worker`.
pub fn create_worker_router(routes: Routes, authorize: impl FnOnce(Router, AccessRules) -> Router) -> Router {
    let fallback =
        async || Problem::new(StatusCode::NOT_FOUND, "this process is a worker; call one with the role `api` or `all`");
    add_common_layers(routes.into_authorized(authorize).0.fallback(fallback))
}

/// The last layer is the outermost.
pub(super) fn add_common_layers(router: Router) -> Router {
    router
        .layer(CatchPanicLayer::custom(problem::respond_to_panic))
        .layer(middleware::map_response(problem::convert_plain_error))
        .layer(middleware::from_fn(body::drain_rejected_body))
        .layer(SetResponseHeaderLayer::overriding(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")))
        .layer(middleware::from_fn(request_log::log_request))
}
