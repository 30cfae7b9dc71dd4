//! Whether the rows of each adopted table still reach the outbox.
//!
//! Postgres refuses most changes that would stop them. These checks find the ones that it cannot refuse.

use amends_base::Database;

/// A table whose rows are meant to be sent, as the catalog has it now.
#[derive(sqlx::FromRow)]
pub(crate) struct Table {
    /// As SQL would name it.
    pub(crate) name: String,
    pub(crate) topic_prefix: String,
    has_trigger: bool,
    /// On the table and on all its partitions.
    is_enabled: bool,
    /// Deferred to the commit, and whatever `session_replication_role` is.
    fires_as_it_should: bool,
    missing_columns: Option<String>,
}

/// Something wrong with an adopted table.
pub(crate) struct Fault {
    pub(crate) finding: String,
    pub(crate) remedy: String,
}

/// The tables that have the trigger, that have or had an adopted name, or that inherit from one with the trigger.
pub(crate) async fn tables(database: &Database) -> sqlx::Result<Vec<Table>> {
    let tables = "
        WITH triggers AS MATERIALIZED (
            SELECT *, coalesce(pg_partition_root(tgrelid)::oid, tgrelid) AS root FROM amends.adopted_triggers()
        ), expected AS (
            SELECT root AS oid, topic_prefix, 1 AS rank FROM triggers
            UNION SELECT c.oid, a.topic_prefix, 2 FROM amends.adoptions() a
                  JOIN pg_namespace n ON n.nspname = a.schema_name::name
                  JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = a.table_name::name AND c.relkind IN ('r', 'p')
            UNION SELECT g.relation, a.topic_prefix, 2 FROM amends.adopted_guards() g JOIN amends.adoptions() a ON a.id = g.adoption
            UNION SELECT inhrelid, topic_prefix, 3 FROM triggers JOIN pg_inherits ON inhparent = tgrelid
                  WHERE pg_partition_root(inhrelid) IS NULL
        )
        SELECT DISTINCT ON (e.oid) e.oid::regclass::text AS name, e.topic_prefix, t.*, (
            SELECT string_agg(field, ', ' ORDER BY place) FROM amends.adopted_columns(e.oid)
            WHERE column_name IS NULL AND field <> 'type'
        ) AS missing_columns
        FROM expected e, LATERAL (
            SELECT count(*) > 0 AS has_trigger, bool_and(tgenabled IN ('O', 'A')) IS TRUE AS is_enabled,
                   bool_and(tgenabled = 'A' AND tginitdeferred) IS TRUE AS fires_as_it_should
            FROM triggers WHERE e.oid IN (root, tgrelid)
        ) t
        ORDER BY e.oid, e.rank";
    database.fetch_all(sqlx::query_as(tables)).await
}

impl Table {
    pub(crate) fn fault(&self) -> Option<Fault> {
        let name = &self.name;
        let adopt = format!("run `outbox-relay adopt {name}` as a role that owns both it and the schema `amends`");
        let adopt_or_undo = format!("{adopt}, or add --undo if its rows are not to be sent");
        let (finding, remedy) = match self {
            Self { has_trigger: false, .. } => (
                format!("rows of {name} are not being sent: the table was replaced, or its trigger was dropped"),
                adopt_or_undo,
            ),
            Self { is_enabled: false, .. } => {
                (format!("rows of {name} are not being sent: its trigger amends_adopted is disabled"), adopt_or_undo)
            }
            Self { missing_columns: Some(missing), .. } => (
                format!("rows of {name} are being parked: it has lost its column {missing}"),
                format!("add the column again, and {adopt}"),
            ),
            Self { fires_as_it_should: false, .. } => (
                format!(
                    "rows of {name} can be missed or sent out of order: its trigger is not deferred and enabled ALWAYS"
                ),
                adopt,
            ),
            _ => return None,
        };
        Some(Fault { finding, remedy })
    }
}
