//! Temporary tables named `staged_<table>`, through which a full run replaces the rows of `<table>`.

use serde::Serialize;
use sqlx::{AssertSqlSafe, types::Json};

use crate::{db::Transaction, error::Result};

const ROWS_PER_STATEMENT: usize = 5_000;

/// Creates `staged_<table>` with the columns of `table`, and inserts `rows`, whose fields are named after the columns.
/// Columns without a field are null. The table is dropped at commit.
pub async fn stage_rows<Lock>(
    transaction: &mut Transaction<Lock>,
    table: &'static str,
    rows: Vec<impl Serialize + Send + Sync>,
) -> Result<()> {
    let create = format!("create temporary table staged_{table} on commit drop as table {table} with no data");
    transaction.execute_script(create).await?;
    for batch in rows.chunks(ROWS_PER_STATEMENT) {
        let insert = format!("insert into staged_{table} select * from jsonb_populate_recordset(null::{table}, $1)");
        let query = sqlx::query(AssertSqlSafe(insert)).persistent(false);
        query.bind(Json(batch)).execute(transaction.connection()).await?;
    }
    transaction.execute_script(format!("analyze staged_{table}")).await
}

/// Makes `table` equal to `staged_<table>`, without writing the rows that are the same in both.
pub async fn apply_staged_rows<Lock>(transaction: &mut Transaction<Lock>, table: &'static str) -> Result<()> {
    let script = format!(
        "delete from {table} as old using (table {table} except table staged_{table}) as obsolete
         where row(old.*) = row(obsolete.*);
         insert into {table} table staged_{table} except table {table}"
    );
    transaction.execute_script(script).await
}
