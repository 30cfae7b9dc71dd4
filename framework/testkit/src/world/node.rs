//! One service of a world, and its database.

use std::collections::BTreeMap;

use amends::{Service, Settings, stepping::Stepper};
use amends_base::{Database, schema};
use amends_core::Timestamp;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool, types::Json};
use uuid::Uuid;

use super::event::Published;
use crate::ScratchDatabase;

/// Postgres looks in `pg_catalog` first only if the path does not say where, so these two win.
const CLOCK: &str = r#"
    CREATE SCHEMA amends_clock;
    CREATE TABLE amends_clock.clock AS SELECT now() AS at;
    CREATE FUNCTION amends_clock.now() RETURNS timestamptz LANGUAGE plpgsql STABLE
        AS 'BEGIN RETURN (SELECT at FROM amends_clock.clock); END';
    CREATE FUNCTION amends_clock.clock_timestamp() RETURNS timestamptz LANGUAGE sql STABLE RETURN amends_clock.now();
    DO $$ BEGIN
        EXECUTE format('ALTER DATABASE %I SET search_path = "$user", public, amends_clock, pg_catalog', current_database());
        EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database());
    END $$"#;

/// The framework's functions that fix their own path.
const SHOW_THEM_THE_CLOCK: &str = "
    DO $$ DECLARE one regprocedure; BEGIN
        FOR one IN SELECT oid FROM pg_proc WHERE pronamespace = 'amends'::regnamespace AND prosecdef LOOP
            EXECUTE format('ALTER FUNCTION %s SET search_path = amends_clock, pg_catalog', one);
        END LOOP;
    END $$";

/// Empties the framework's tables, and drops all else. That is many times quicker than a new database.
const EMPTY: &str = "
    DO $$ DECLARE one text; BEGIN
        FOR one IN SELECT tablename FROM pg_tables WHERE schemaname = 'amends'
                   AND tablename NOT IN ('migrations', 'installation', 'relay_lease', 'relay_cursor') LOOP
            EXECUTE format('DELETE FROM amends.%I', one);
        END LOOP;
        FOR one IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_.*|information_schema|amends|amends_clock)$' LOOP
            EXECUTE format('DROP SCHEMA %I CASCADE', one);
        END LOOP;
        CREATE SCHEMA public;
    END $$";

pub(super) struct ServiceDatabase {
    database: Database,
    settings: Settings,
    scratch: ScratchDatabase,
}

pub(super) struct Node {
    pub(super) name: String,
    pub(super) stepper: Stepper,
    pub(super) database: Database,
    /// Whether something may be due.
    pub(super) has_work: bool,
    /// Whether it makes no transaction until all else has happened.
    pub(super) is_stalled: bool,
    /// The source of the events that name none.
    source: String,
}

impl ServiceDatabase {
    pub(super) async fn create(server: &str, name: &str) -> anyhow::Result<Self> {
        let scratch =
            ScratchDatabase::create(server, &format!("world_{}", &name[..name.floor_char_boundary(32)])).await?;
        let settings = Settings::new(scratch.url(), "no-kafka:1")?;
        PgConnection::connect_with(settings.database.options()).await?.execute(CLOCK).await?;
        let database = Database::connect(&settings.database).await?;
        schema::AMENDS.migrate(&database).await?;
        run(&database, SHOW_THEM_THE_CLOCK.to_owned()).await?;
        Ok(Self { database, settings, scratch })
    }

    pub(super) fn pool(&self) -> &PgPool {
        self.scratch.pool()
    }

    pub(super) async fn start(
        &self,
        name: &str,
        now: Timestamp,
        build: impl AsyncFnOnce(Service) -> anyhow::Result<Service>,
    ) -> anyhow::Result<Node> {
        run(&self.database, format!("{EMPTY}; UPDATE amends_clock.clock SET at = '{now}'")).await?;
        let service = build(Service::on(name, self.settings.clone(), self.database.clone())?).await?;
        let (stepper, source) = (service.stepper().await?, self.scratch.name().to_owned());
        Ok(Node {
            name: name.to_owned(),
            stepper,
            database: self.database.clone(),
            has_work: true,
            is_stalled: false,
            source,
        })
    }
}

impl Node {
    /// Does the relay's job.
    pub(super) async fn take_outbox(&self, with_scheduled: bool) -> sqlx::Result<Vec<Published>> {
        let collect = "
            WITH sent AS (DELETE FROM amends.outbox RETURNING *), due AS (DELETE FROM amends.scheduled WHERE $1 AND due_at <= now() RETURNING *)
            SELECT topic, key, event_id, type, at, payload, headers FROM (
                SELECT topic, key, event_id, type, created_at AS at, payload, headers, 0 AS queue, id AS place FROM sent
                UNION ALL SELECT topic, key, event_id, type, due_at, payload, headers, 1, place FROM due
            ) e ORDER BY queue, at, place";
        type Row =
            (String, Option<Vec<u8>>, Uuid, String, Timestamp, Option<Vec<u8>>, Option<Json<BTreeMap<String, String>>>);
        let mut session = self.database.session().await?;
        let rows: Vec<Row> = sqlx::query_as(collect).bind(with_scheduled).fetch_all(&mut *session).await?;
        session.give_back();
        let event = |(topic, key, id, kind, at, payload, headers): Row| {
            Published::new(&topic, key, (id, &self.source, &kind, at), payload, headers.unwrap_or_default().0)
        };
        Ok(rows.into_iter().map(event).collect())
    }

    pub(super) async fn next_timer(&self) -> sqlx::Result<Option<Timestamp>> {
        let next = "
            SELECT least((SELECT min(due_at) FROM amends.tasks WHERE due_at > now()), (SELECT min(due_at) FROM amends.scheduled),
                         (SELECT min(probe_at) FROM amends.pauses WHERE EXISTS (SELECT FROM amends.tasks WHERE due_at <= now())))";
        let mut session = self.database.session().await?;
        let next = sqlx::query_scalar(next).fetch_one(&mut *session).await?;
        session.give_back();
        Ok(next)
    }

    pub(super) async fn set_clock(&self, now: Timestamp) -> sqlx::Result<()> {
        run(&self.database, format!("UPDATE amends_clock.clock SET at = '{now}'")).await
    }
}

async fn run(database: &Database, statements: String) -> sqlx::Result<()> {
    let mut session = database.session().await?;
    session.execute(AssertSqlSafe(statements)).await?;
    session.give_back();
    Ok(())
}
