//! Migrating a release's database while it is in use.

use std::collections::BTreeSet;

use amends_test::{Process, eventually, free_address};
use amends_tests::release::Release;
use anyhow::{Context, ensure};
use sqlx::{AssertSqlSafe, Executor};

use super::{
    pg_dump, psql,
    recording::Recording,
    sidecar::{ADOPTED, Headers, console_launch},
};
use crate::{
    Result,
    support::{Rig, Servers, get, succeeded},
};

/// SQL: the tables that `large/*.sql` has filled.
const LARGE: &str = "SELECT oid FROM pg_class WHERE relkind = 'r' AND reltuples >= 10000";
/// SQL: the tables of the framework and of the application.
const TABLES: &str = "
    SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('amends', 'console', 'public')";

/// A database of a release, and the schema in it that is under test.
struct Stored {
    rig: Rig,
    schema: &'static str,
}

/// A migration that has begun.
struct Migration {
    process: Process,
    /// Where the console serves once it has migrated. The relay's command just ends.
    url: Option<String>,
}

#[tokio::test]
async fn a_migration_rewrites_scans_and_indexes_no_large_table_and_undoes_no_grant() -> Result {
    for (release, schema, headers) in databases()? {
        let stored = Stored::restore(release, schema, headers).await?;
        let rig = &stored.rig;
        psql(rig.database.url(), &release.file(&format!("large/{schema}.sql"))?)?;
        // Postgres counts what a transaction does, and each migration ends by adding its version.
        rig.sql(&format!(
            "CREATE SCHEMA test;
             CREATE TABLE test.large AS {LARGE};
             CREATE TABLE test.work (name text, rows bigint);
             CREATE FUNCTION test.note_work() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 INSERT INTO test.work
                 SELECT relid::regclass, seq_tup_read + n_tup_ins + n_tup_upd + n_tup_del
                        + (SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(indexrelid)), 0) FROM pg_index WHERE indrelid = relid)
                 FROM pg_stat_xact_user_tables JOIN test.large ON relid = oid;
                 RETURN NULL;
             END $$;
             CREATE TRIGGER note_work AFTER INSERT ON {schema}.migrations EXECUTE FUNCTION test.note_work();
             GRANT ALL ON ALL TABLES IN SCHEMA {schema} TO pg_monitor;
             GRANT ALL ON ALL FUNCTIONS IN SCHEMA {schema} TO pg_monitor"
        ))
        .await?;
        let files = "
            SELECT oid::regclass, relfilenode FROM pg_class
            WHERE oid IN (TABLE test.large) OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid IN (TABLE test.large))";
        let grants = "
            SELECT oid::regclass::text, privilege_type FROM pg_class, aclexplode(relacl) WHERE grantee = 'pg_monitor'::regrole
            UNION SELECT oid::regprocedure::text, privilege_type FROM pg_proc, aclexplode(proacl) WHERE grantee = 'pg_monitor'::regrole";
        let (version, files_before, grants_before) =
            (stored.version().await?, stored.set(files).await?, stored.set(grants).await?);
        assert!(stored.set("TABLE test.large").await?.len() >= 9, "{release}/large/{schema}.sql fills too few tables");

        stored.migrate()?.ends().await?;
        let written: Vec<_> = stored.set(files).await?.difference(&files_before).cloned().collect();
        assert_eq!(written, [""; 0], "a migration has rewritten or built these");
        let read = rig.rows("SELECT name, max(rows) FROM test.work WHERE rows > 100 GROUP BY name").await?;
        assert_eq!(read, [""; 0], "a migration has read or written this many rows");
        assert_eq!(stored.set("TABLE test.work").await?.is_empty(), stored.version().await? == version);
        let undone: Vec<_> = grants_before.difference(&stored.set(grants).await?).cloned().collect();
        assert_eq!(undone, [""; 0], "a migration has undone these grants");
    }
    Ok(())
}

#[tokio::test]
async fn writers_get_past_a_migration_that_waits_for_an_open_transaction() -> Result {
    for (release, schema, headers) in databases()? {
        let stored = Stored::restore(release, schema, headers).await?;
        // This is the lock that INSERT, UPDATE and DELETE take.
        let writes: Vec<_> =
            stored.set(TABLES).await?.iter().map(|table| format!("LOCK {table} IN ROW EXCLUSIVE MODE;")).collect();
        let mut open = stored.rig.pool().begin().await?;
        open.execute(AssertSqlSafe(writes.concat())).await?;

        let mut migration = stored.migrate()?;
        let waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";
        eventually("the migration to wait, or to need no lock", async || {
            ensure!(!stored.set(waiting).await?.is_empty() || migration.has_ended().await?, "it has yet to begin");
            Ok(())
        })
        .await?;
        for write in &writes {
            // The transaction stays open until all have got through, so one that queued behind it would wait for ever.
            stored.rig.sql(&format!("SET LOCAL lock_timeout = '30s'; {write}")).await.context(write.clone())?;
        }
        open.commit().await?;
        migration.ends().await?;
    }
    Ok(())
}

#[tokio::test]
async fn the_printed_migrations_give_the_same_schema_as_migrate_and_as_a_fresh_install() -> Result {
    let fresh = Rig::bare(Servers::shared()?).await?;
    fresh.run("outbox-relay migrate")?;
    fresh.sql(ADOPTED).await?;
    fresh.run("outbox-relay adopt outbox")?;
    for release in Release::all()? {
        let migrated = Stored::restore(release, "amends", Headers::Json).await?;
        let version = migrated.version().await?;
        migrated.migrate()?.ends().await?;
        assert_same_schema(&migrated.rig, &fresh).await?;

        for (which, needs_the_database) in [(format!("--after {version}"), false), ("--missing".to_owned(), true)] {
            let by_hand = Stored::restore(release, "amends", Headers::Json).await?;
            let mut print = by_hand.rig.launch(&format!("outbox-relay migrate --print {which}"));
            print.environment.retain(|_, _| needs_the_database);
            let script = succeeded(print.to_command().output()?)?;
            assert_eq!(by_hand.version().await?, version, "printing has migrated");
            psql(by_hand.rig.database.url(), &script)?;
            assert_same_schema(&by_hand.rig, &fresh).await?;
            assert_eq!(by_hand.version().await?, migrated.version().await?);
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_migrated_console_has_the_same_schema_as_a_fresh_one() -> Result {
    let fresh = Stored { rig: Rig::bare(Servers::shared()?).await?, schema: "console" };
    fresh.migrate()?.ends().await?;
    for release in Release::all()? {
        let migrated = Stored::restore(release, "console", Headers::Json).await?;
        migrated.migrate()?.ends().await?;
        assert_same_schema(&migrated.rig, &fresh.rig).await?;
    }
    Ok(())
}

/// Each release's databases, by the schema that they are there to test.
fn databases() -> Result<impl Iterator<Item = (Release, &'static str, Headers)>> {
    let kinds = [("amends", Headers::Json), ("amends", Headers::Jsonb), ("console", Headers::Json)];
    Ok(Release::all()?.into_iter().flat_map(move |release| kinds.map(|(schema, headers)| (release, schema, headers))))
}

async fn assert_same_schema(upgraded: &Rig, fresh: &Rig) -> Result {
    // These are each database's own, and the schema has them in defaults and in names.
    let own = "SELECT source FROM amends.installation UNION SELECT adoption FROM amends.adopted_guards()";
    let dump = async |rig: &Rig| {
        let schema = pg_dump(rig.database.url(), &["--schema-only"])?;
        anyhow::Ok(rig.rows(own).await?.iter().fold(schema, |schema, id| schema.replace(id, "ID")))
    };
    let (upgraded, fresh) = (dump(upgraded).await?, dump(fresh).await?);
    let difference = upgraded.lines().zip(fresh.lines()).find(|(upgraded, fresh)| upgraded != fresh);
    ensure!(upgraded == fresh, "the upgraded schema and the fresh one first differ at {difference:#?}");
    Ok(())
}

impl Stored {
    async fn restore(release: Release, schema: &'static str, headers: Headers) -> Result<Self> {
        let (rig, name) = (Rig::bare(Servers::shared()?).await?, if schema == "console" { "console" } else { "shop" });
        Recording::open(release.path("stored").join(headers.folder()))?.restore(
            name,
            &rig.database,
            rig.topics.settings(),
        )?;
        Ok(Self { rig, schema })
    }

    /// Begins to migrate it as its users do.
    fn migrate(&self) -> Result<Migration> {
        if self.schema == "amends" {
            return Ok(Migration { process: self.rig.start("outbox-relay migrate")?, url: None });
        }
        let address = free_address().to_string();
        let process = self.rig.spawn(&console_launch(&self.rig, &self.rig.database).with("AMENDS_LISTEN", &address))?;
        Ok(Migration { process, url: Some(format!("http://{address}/login")) })
    }

    async fn version(&self) -> Result<String> {
        Ok(self.rig.rows(&format!("SELECT max(version) FROM {}.migrations", self.schema)).await?.concat())
    }

    async fn set(&self, query: &str) -> Result<BTreeSet<String>> {
        Ok(self.rig.rows(query).await?.into_iter().collect())
    }
}

impl Migration {
    async fn has_ended(&mut self) -> Result<bool> {
        match (self.process.exit_status(), &self.url) {
            (Some(status), _) => {
                ensure!(status.success(), "it ended with {status}: {}", self.process.log_tail());
                Ok(true)
            }
            (None, Some(url)) => Ok(get(url).await.is_ok_and(|(status, _)| status == 200)),
            (None, None) => Ok(false),
        }
    }

    async fn ends(mut self) -> Result {
        eventually("the migration to end", async || self.has_ended().await?.then_some(()).context("it has not")).await
    }
}
