//! The framework's own pool, and what it learns from the application's.

use amends_base::{
    Database, DatabaseSettings,
    database::SessionSettings,
    notify::{self, Notification},
};
use futures_util::future::try_join_all;
use sqlx::{AssertSqlSafe, Executor, PgPool, Row, postgres::PgPoolOptions};
use tokio::sync::mpsc;

use crate::{
    Result,
    support::{OwnPostgres, Rig, Servers, pgbouncer},
};

const RESET: &str = "RESET SESSION AUTHORIZATION; RESET ALL; RESET ROLE";
const BACKEND: &str = "SELECT pg_backend_pid() FROM pg_sleep(0.01)";

/// How many connections serve twenty queries that all begin at once.
async fn connections_used(database: &Database) -> Result<usize> {
    let mut pids: Vec<(i32,)> = try_join_all((0..20).map(|_| database.fetch_one(sqlx::query_as(BACKEND)))).await?;
    pids.sort_unstable();
    pids.dedup();
    Ok(pids.len())
}

#[tokio::test]
async fn work_waits_for_a_connection_at_the_pools_limit_and_at_the_servers() -> Result {
    let server = OwnPostgres::start().await?;
    let rig = Rig::bare(Servers::with_postgres(&server)?).await?;
    let database = Database::connect(&DatabaseSettings::new(rig.database.url())?).await?;
    assert_eq!(connections_used(&database.with_own_pool(2)).await?, 2);

    rig.sql("CREATE ROLE limited LOGIN CONNECTION LIMIT 3").await?;
    let limited = DatabaseSettings::new(&rig.database.url().replace("postgres@", "limited@"))?;
    let database = Database::connect(&limited).await?;
    assert!(connections_used(&database).await? <= 3);
    // The first pool now has all three, and must give one up.
    assert!(connections_used(&database.with_own_pool(2)).await? <= 3);
    Ok(())
}

#[tokio::test]
async fn a_session_that_is_dropped_is_never_lent_again() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let database = Database::connect(&DatabaseSettings::new(rig.database.url())?).await?.with_own_pool(1);
    let backend = async || database.fetch_one::<(i32,)>(sqlx::query_as(BACKEND)).await;
    let first = backend().await?;
    assert_eq!(backend().await?, first);
    drop(database.begin().await?);
    assert_ne!(backend().await?, first);
    Ok(())
}

#[tokio::test]
async fn a_listener_says_when_it_may_have_missed_something() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let database = Database::connect(&DatabaseSettings::new(rig.database.url())?).await?;
    let (sender, mut received) = mpsc::unbounded_channel();
    let listen = notify::listen(&database, "news", |seen| drop(sender.send(format!("{seen:?}"))));
    let check = async {
        let mut expect = async |expected: Notification<'_>| {
            let next = tokio::time::timeout(std::time::Duration::from_secs(60), received.recv()).await;
            assert_eq!(next, Ok(Some(format!("{expected:?}"))));
        };
        expect(Notification::Listening).await;
        rig.sql("NOTIFY news, 'hello'").await?;
        expect(Notification::Payload("hello")).await;
        rig.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'").await?;
        expect(Notification::Lost).await;
        expect(Notification::Listening).await;
        Ok(())
    };
    tokio::select! { never = listen => match never {}, checked = check => checked }
}

/// A pool whose hook sets a role, and settings in each way that there is.
fn hooked_pool(url: &str) -> Result<PgPool> {
    let options = DatabaseSettings::new(url)?.options().clone().extra_float_digits(None);
    let pool = PgPoolOptions::new().after_connect(|connection, _| {
        Box::pin(async move {
            let set = r#"SET App."Tenant" = 'it''s \ é; --'; SET app.empty = ''; SET search_path = "A, b", public;
                SET work_mem = '7MB'; SET log_parameter_max_length = 9; SELECT public.sign_in()"#;
            connection.execute(set).await?;
            for name in ["app.bound", "app.a_name_whose_length_on_the_wire_reads_as_a_digit"] {
                let bound = sqlx::query("SELECT set_config($1, 'bound', false)").bind(name);
                bound.persistent(false).execute(&mut *connection).await?;
            }
            connection.execute("SELECT set_config('app.' || 'computed', 'computed', false)").await?;
            connection.execute("SET SESSION AUTHORIZATION pg_monitor; SET ROLE pg_read_all_stats").await.map(drop)
        })
    });
    Ok(pool.connect_lazy_with(options))
}

#[tokio::test]
async fn a_transaction_can_be_given_all_that_a_pools_hook_sets() -> Result {
    const STATE: &str = "
        SELECT concat_ws('|', session_user, current_user, string_agg(current_setting(name), '|'))
        FROM unnest('{app.tenant, app.empty, app.bound, app.a_name_whose_length_on_the_wire_reads_as_a_digit, app.user,
                      app.computed, search_path, work_mem, log_parameter_max_length, TimeZone, DateStyle}'::text[]) name";
    const EXPECTED: &str =
        r#"pg_monitor|pg_read_all_stats|it's \ é; --||bound|bound|ann|computed|"A, b", public|7MB|9B|UTC|ISO, MDY"#;
    let rig = Rig::bare(Servers::shared()?).await?;
    let alter = format!("ALTER DATABASE {} SET", rig.database.name());
    rig.sql(&format!("{alter} TimeZone = 'Asia/Tokyo'; {alter} DateStyle = German")).await?;
    rig.sql(
        "CREATE FUNCTION sign_in() RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.user', 'ann', false) $$;
         CREATE TABLE notes (owner text); CREATE POLICY own ON notes USING (owner = current_setting('app.computed'))",
    )
    .await?;
    let (_bouncer, pooled) = pgbouncer(rig.database.url(), "").await?;
    for url in [rig.database.url(), &pooled] {
        let database = Database::connect(&DatabaseSettings::new(url)?).await?;
        // PgBouncer now has several server connections, and sends each transaction to the next.
        assert!(connections_used(&database).await? > 1);
        let settings = SessionSettings::of(&hooked_pool(url)?).await?;
        let mut tx = database.begin_with(&format!("BEGIN; {RESET}")).await?;
        assert!(tx.fetch_all(AssertSqlSafe(settings.sql())).await?.is_empty());
        assert_eq!(tx.fetch_one(STATE).await?.get::<&str, _>(0), EXPECTED, "{url}");
        let after = "COMMIT; SELECT concat(current_setting('role'), current_setting('app.tenant'))";
        assert_eq!(tx.fetch_one(after).await?.get::<&str, _>(0), "none");
    }
    Ok(())
}

#[tokio::test]
async fn a_direct_pool_with_no_hook_has_nothing_to_restore() -> Result {
    let rig = Rig::new().await?;
    rig.sql("CREATE VIEW tenant AS SELECT current_setting('app.tenant')").await?;
    let options = DatabaseSettings::new(rig.database.url())?.options().clone();
    let pool = PgPool::connect_lazy_with(options.options([("app.tenant", "7"), ("role", "pg_monitor")]));
    assert_eq!(SessionSettings::of(&pool).await?.sql(), "");
    Ok(())
}
