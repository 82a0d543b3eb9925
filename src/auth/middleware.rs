//! The middleware in front of every route. It rejects any request that has no access rule.

use std::sync::Arc;

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, Method, StatusCode},
    middleware::{self, Next},
    response::Response,
};

use super::{
    authenticator::Authenticator,
    credentials::{get_bearer_key, get_session_token, is_same_origin, reject_cross_origin, reject_unknown_key},
    keys::hash_key,
    sessions::authenticate_session,
};
use crate::http::{Access, AccessRules, ApiResult, Caller, Problem, Scope};

struct AccessControl {
    authenticator: Authenticator,
    rules: AccessRules,
}

impl Authenticator {
    /// Enforces `rules` on all routes of `router`.
    pub fn authorize(&self, router: Router, rules: AccessRules) -> Router {
        let access_control = Arc::new(AccessControl { authenticator: self.clone(), rules });
        router.route_layer(middleware::from_fn_with_state(access_control, enforce_access_rule))
    }
}

/// Adds the `Caller` as a request extension, unless the route is public.
async fn enforce_access_rule(
    State(access_control): State<Arc<AccessControl>>,
    pattern: MatchedPath,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let method = if request.method() == Method::HEAD { Method::GET } else { request.method().clone() };
    let Some(&access) = access_control.rules.get(&(method.clone(), pattern.as_str().into())) else {
        return Err(Problem::unknown_route(StatusCode::METHOD_NOT_ALLOWED, &method, pattern.as_str()));
    };
    if let Access::Scoped(required_scope) = access {
        let caller = authenticate_request(&access_control.authenticator, &method, request.headers()).await?;
        check_scope(&caller, required_scope)?;
        request.extensions_mut().insert(caller);
    }
    Ok(next.run(request).await)
}

async fn authenticate_request(
    authenticator: &Authenticator,
    method: &Method,
    headers: &HeaderMap,
) -> ApiResult<Caller> {
    if let Some(key) = get_bearer_key(headers) {
        return authenticator.authenticate(&hash_key(key)).await?.ok_or_else(reject_unknown_key);
    }
    let reject = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
    let token = get_session_token(headers)
        .ok_or_else(|| reject("this request needs a key; send the header `Authorization: Bearer KEY`"))?;
    // `SameSite` does not prevent CSRF from another port or a sibling domain of the same site.
    if !method.is_safe() && is_same_origin(headers) != Some(true) {
        return Err(reject_cross_origin());
    }
    authenticate_session(authenticator, token).await?.ok_or_else(|| reject("the session has ended; sign in again"))
}

fn check_scope(Caller { key_name, scope }: &Caller, required_scope: Scope) -> ApiResult<()> {
    if *scope >= required_scope {
        return Ok(());
    }
    let detail = format!(
        "this request needs a key with the scope `{required_scope}`, and the key `{key_name}` has `{scope}`; create \
         one with `cutline keys create`"
    );
    Err(Problem::new(StatusCode::FORBIDDEN, detail))
}
