//! Runs a PostgreSQL server in the data directory, for installations without a database URL.
//!
//! Its files are in `postgres/`, which only the service's user can access: the `cluster` directory, `server.log`, and
//! the `lock` file that excludes a second service. The server listens only on a Unix socket in the cluster directory.

mod account;
mod binaries;
mod cluster;
mod download;
mod handle;
mod locks;
mod server;
mod socket;
mod supervisor;

pub use download::install_binaries;
pub use handle::ClusterHandle;
pub use supervisor::LocalPostgres;
