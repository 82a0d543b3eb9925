//! `/v1/session`, which exchanges a key for a cookie that scripts cannot read.

use std::time::Duration;

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use utoipa_axum::routes;

use super::{
    authenticator::Authenticator,
    credentials::{build_session_cookie, get_session_token, is_same_origin, reject_cross_origin, reject_unknown_key},
    dto::{Session, SignIn},
    sessions::{SESSION_LIFETIME, create_session, end_session},
};
use crate::http::{Access, ApiResult, Caller, JsonBody, Problem, Routes, Scope, problem::MEDIA_TYPE};

pub fn create_routes(authenticator: Authenticator) -> Routes {
    Routes::default()
        // The key is in the request body.
        .route(Access::Public, routes!(sign_in))
        .route(Scope::Read, routes!(get_session, sign_out))
        .with_state(authenticator)
}

/// Sign in
///
/// Sets a session cookie that acts as the key, for seven days or until the key is revoked.
#[utoipa::path(
    post, path = "/v1/session", tag = "session", request_body = SignIn,
    responses(
        (status = 200, description = "The session, with its cookie", body = Session),
        (status = 429, description = "The key has exceeded its rate limit", body = Problem, content_type = MEDIA_TYPE),
    )
)]
async fn sign_in(
    State(authenticator): State<Authenticator>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<SignIn>,
) -> ApiResult<impl IntoResponse> {
    // Prevents login CSRF. A client that is not a browser sends no origin, and may sign in.
    if is_same_origin(&headers) == Some(false) {
        return Err(reject_cross_origin());
    }
    let (token, caller) = create_session(&authenticator, body.key.trim()).await?.ok_or_else(reject_unknown_key)?;
    Ok((build_session_cookie(&headers, &token, SESSION_LIFETIME), Json(Session::from(caller))))
}

/// Get the caller's key name and scope
#[utoipa::path(
    get, path = "/v1/session", tag = "session",
    responses((status = 200, description = "The caller", body = Session))
)]
async fn get_session(Extension(caller): Extension<Caller>) -> Json<Session> {
    Json(caller.into())
}

/// Sign out
#[utoipa::path(
    delete, path = "/v1/session", tag = "session",
    responses((status = 204, description = "The session has ended"))
)]
async fn sign_out(State(authenticator): State<Authenticator>, headers: HeaderMap) -> ApiResult<impl IntoResponse> {
    if let Some(token) = get_session_token(&headers) {
        end_session(&authenticator.database, token).await?;
    }
    Ok((StatusCode::NO_CONTENT, build_session_cookie(&headers, "", Duration::ZERO)))
}
