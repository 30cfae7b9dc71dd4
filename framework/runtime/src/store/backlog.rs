//! How much work waits in Postgres.

use amends_base::Database;

/// How many of a service's tasks are due, and how many wait for a person. It counts
/// tasks that this instance has no worker for, too: nobody may have.
pub(crate) async fn count_tasks(database: &Database, service: &str) -> sqlx::Result<(i64, i64)> {
    let count = "
        SELECT (SELECT count(*) FROM amends.tasks WHERE worker > $1 || '/' AND worker < $1 || '0' AND due_at <= now()),
               (SELECT count(*) FROM amends.tasks
                WHERE case_id IS NOT NULL AND due_at IS NULL AND starts_with(worker, $1 || '/'))";
    database.fetch_one(sqlx::query_as(count).bind(service)).await
}
