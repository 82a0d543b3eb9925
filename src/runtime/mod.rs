//! Process-level infrastructure: tasks, jobs, thread pools, memory budgets, metrics and outbound HTTP.

mod http_client;
pub mod jobs;
mod memory_budget;
pub mod metrics;
mod tasks;
mod thread_pool;

pub use http_client::build_http_client;
pub use memory_budget::{MemoryBudget, MemoryReservation};
pub use tasks::Tasks;
pub use thread_pool::ThreadPool;
