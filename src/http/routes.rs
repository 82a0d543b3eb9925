//! A set of routes, each with its access rule. Authorisation and the OpenAPI document both derive from it.

use axum::{Router, handler::Handler, http::Method, routing::get};
use utoipa::openapi::OpenApi;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use super::{
    access::{Access, AccessRules},
    openapi,
};

/// `State` is the state that the handlers still need.
pub struct Routes<State = ()> {
    router: OpenApiRouter<State>,
    access_rules: AccessRules,
}

impl<State: Clone + Send + Sync + 'static> Default for Routes<State> {
    fn default() -> Self {
        Self { router: OpenApiRouter::new(), access_rules: AccessRules::new() }
    }
}

impl<State: Clone + Send + Sync + 'static> Routes<State> {
    /// Adds the handlers of one `utoipa_axum::routes!`.
    pub fn route(mut self, access: impl Into<Access>, handlers: UtoipaMethodRouter<State>) -> Self {
        let (access, mut router) = (access.into(), OpenApiRouter::new().routes(handlers));
        let document = router.get_openapi_mut();
        let operations = openapi::list_operations(document);
        self.access_rules.extend(operations.map(|(method, pattern, _)| ((method, pattern.into()), access)));
        if let Access::Scoped(scope) = access {
            openapi::add_security_requirement(document, scope);
        }
        Self { router: self.router.merge(router), ..self }
    }

    /// Adds a `GET` route that OpenAPI cannot describe, such as one with a wildcard parameter.
    pub fn route_undocumented<Extractors: 'static>(
        mut self,
        access: Access,
        pattern: &str,
        handler: impl Handler<Extractors, State>,
    ) -> Self {
        self.access_rules.insert((Method::GET, pattern.into()), access);
        Self { router: self.router.route(pattern, get(handler)), ..self }
    }

    pub fn with_state(self, state: State) -> Routes {
        Routes { router: self.router.with_state(state), access_rules: self.access_rules }
    }
}

impl Routes {
    pub fn merge(mut self, other: Self) -> Self {
        self.access_rules.extend(other.access_rules);
        Self { router: self.router.merge(other.router), ..self }
    }

    /// The only way to obtain a router, so that no route is served without `authorize` applied to it.
    pub(super) fn into_authorized(self, authorize: impl FnOnce(Router, AccessRules) -> Router) -> (Router, OpenApi) {
        let (router, document) = self.router.split_for_parts();
        (authorize(router, self.access_rules), openapi::complete_document(document))
    }
}
