//! Checks that the service's role may still use the framework's tables, also while there is no work to show it.

use std::{convert::Infallible, time::Duration};

use amends_base::{Check, Database};

const INTERVAL: Duration = Duration::from_secs(3);

/// What taking in an event, handling it and recording the result need: a table and its privileges.
const FOR_EVENTS: [(&str, &str); 6] = [
    ("amends.inbox", "SELECT INSERT"),
    ("amends.horizons", "SELECT"),
    ("amends.partitions", "SELECT INSERT UPDATE"),
    ("amends.queue", "SELECT INSERT DELETE"),
    ("amends.tasks", "SELECT INSERT UPDATE DELETE"),
    ("amends.outbox", "INSERT"),
];
const FOR_FLOWS: [(&str, &str); 2] = [("amends.sagas", "SELECT INSERT UPDATE"), ("amends.ledger", "SELECT INSERT")];

/// Keeps `check` true to the role's privileges. It reads only the catalog, and so waits for no lock.
pub(crate) async fn keep_checking(database: &Database, has_flows: bool, check: Check) -> Infallible {
    let (tables, privileges): (Vec<&str>, Vec<&str>) =
        FOR_EVENTS.into_iter().chain(FOR_FLOWS.into_iter().filter(|_| has_flows)).unzip();
    let lacking = "
        SELECT current_user::text, string_agg(privilege || ' on ' || name, ', ')
        FROM unnest($1::text[], $2::text[]) needed (name, privileges), string_to_table(privileges, ' ') privilege
        WHERE NOT has_table_privilege(name, privilege)";
    loop {
        let lacking = sqlx::query_as::<_, (String, Option<String>)>(lacking).bind(&tables).bind(&privileges);
        match database.fetch_one(lacking).await {
            Ok((role, Some(lacking))) => check.fail(&format!("role `{role}` lacks {lacking}")),
            answer => drop(check.note(answer)),
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
