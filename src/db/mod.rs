//! The connection pool, typed transactions, locks, migrations and cache invalidations. Features own their queries.

mod codec;
mod commit;
mod invalidation;
pub mod locks;
mod open;
mod pool;
pub mod schema;
mod transaction;

pub(crate) use codec::define_id;
pub use codec::{RectRow, decode_embedding, encode_embedding, to_raw_ids, to_typed_ids};
pub use invalidation::{Cache, Invalidation, InvalidationListener};
pub use open::{get_embedder_id, open_archive};
pub use pool::Database;
pub use transaction::Transaction;
