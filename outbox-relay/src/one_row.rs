//! The tables that must have one row, which people delete all the same.

use amends_base::{Database, database::has_state};
use sqlx::PgConnection;

use crate::epoch::LeaderError;

/// The tables that have lost their row.
pub(crate) async fn missing(database: &Database) -> sqlx::Result<Vec<String>> {
    let missing = "
        SELECT ARRAY(
            SELECT 'amends.installation' WHERE NOT EXISTS (TABLE amends.installation)
            UNION ALL SELECT 'amends.relay_lease' WHERE NOT EXISTS (TABLE amends.relay_lease)
            UNION ALL SELECT 'amends.relay_cursor' WHERE NOT EXISTS (TABLE amends.relay_cursor)
        )";
    Ok(database.fetch_one::<(_,)>(sqlx::query_as(missing)).await?.0)
}

/// Puts back each row that is missing.
pub(crate) async fn restore(database: &Database) -> Result<(), LeaderError> {
    let restore = async {
        let mut tx = database.begin().await?;
        restore_in(&mut tx).await?;
        tx.commit().await
    };
    const NO_PRIMARY_KEY: &str = "42P10";
    database.bounded(restore).await.map_err(|error| match has_state(&error, &[NO_PRIMARY_KEY]) {
        true => LeaderError::Restoring,
        false => error.into(),
    })
}

/// As [`restore`], in the caller's transaction.
pub(crate) async fn restore_in(tx: &mut PgConnection) -> sqlx::Result<()> {
    for table in sqlx::query_scalar::<_, String>("SELECT amends.restore_rows()").fetch_all(tx).await? {
        tracing::warn!("the row of amends.{table} was deleted, and has been put back");
    }
    Ok(())
}
