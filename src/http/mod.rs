//! HTTP infrastructure: the router, the server, problem documents, pagination, body limits and OpenAPI.
//! Features own their routes.

mod access;
pub mod body;
pub mod headers;
pub mod multipart;
mod openapi;
mod pagination;
pub mod problem;
mod request_log;
mod router;
mod routes;
mod server;
pub mod urls;
mod web_interface;

pub use access::{Access, AccessRules, Caller, Scope};
pub use body::JsonBody;
pub use pagination::{DEFAULT_PAGE_SIZE, Page, Pagination, check_page_size};
pub use problem::{ApiResult, Problem};
pub use router::{create_api_router, create_worker_router};
pub use routes::Routes;
pub use server::Server;
