//! Encodings, defaults, standbys and poolers.

use amends::{Service, Settings, prelude::*};
use amends_base::{Database, DatabaseSettings};
use amends_tests::{Act, Job};
use anyhow::Context;
use futures_util::future::try_join_all;
use sqlx::{AssertSqlSafe, Executor, Row};

use crate::{
    Result,
    support::{OwnPostgres, Raw, Rig, Servers, assert_has, failed, pgbouncer, succeeded},
};

/// A rig whose database has `encoding`.
async fn encoded(encoding: &str) -> Result<Rig> {
    let rig = Rig::bare(Servers::shared()?).await?;
    let (name, server) = (rig.database.name(), sqlx::PgPool::connect(&Servers::shared()?.postgres).await?);
    server.execute(AssertSqlSafe(format!("DROP DATABASE {name}"))).await?;
    let create = format!("CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0");
    server.execute(AssertSqlSafe(create)).await?;
    for topic in ["jobs", "done", "amends.commands", "amends.dead-letters", "amends.flows"] {
        rig.topics.add(topic, 1, &[]).await?;
    }
    Ok(rig)
}

#[tokio::test]
async fn a_consumer_refuses_a_database_that_cannot_store_every_character() -> Result {
    let rig = encoded("LATIN1").await?;
    for program in ["fixture jobs", "fixture jobs --embedded", "amends-console"] {
        let launch = rig.launch(program).with("AMENDS_ADMIN_TOKEN", "a-token-that-is-long-enough");
        let mut process = rig.spawn(&launch.with("AMENDS_LISTEN", "127.0.0.1:0"))?;
        assert!(!process.ended().await?.success());
        assert_has(&process.log(), "encoding is LATIN1");
    }
    rig.expect("SELECT to_regnamespace('amends') IS NULL", ["true"]).await
}

#[tokio::test]
async fn a_service_and_the_console_store_any_character_in_sql_ascii() -> Result {
    let rig = encoded("SQL_ASCII").await?;
    rig.run("outbox-relay migrate")?;
    rig.sql(amends_tests::TABLES).await?;
    let _running = rig.service("jobs")?;
    let console = rig.launch("amends-console").with("AMENDS_ADMIN_TOKEN", "a-token-that-is-long-enough");
    let _console = rig.serve(console).await?;
    let failing = serde_json::to_vec(&Job::new("failing", Act::Fail("€".repeat(2000))))?;
    let records =
        [Raw::job("€uro").header("note", "€"), Raw::event("failing", failing).header("note", "€"), Raw::job("next")];
    rig.produce("jobs", records).await?;
    rig.effects(["next", "€uro"]).await?;
    rig.expect("SELECT count(*) FROM console.cases", ["1"]).await
}

#[tokio::test]
async fn a_relay_sends_and_parks_in_any_encoding() -> Result {
    for encoding in ["LATIN1", "SQL_ASCII"] {
        let rig = encoded(encoding).await?;
        rig.run("outbox-relay migrate")?;
        rig.sql("CREATE TABLE own (id uuid, aggregatetype text, aggregateid text, type text, payload text)").await?;
        rig.run("outbox-relay adopt own --topic-prefix j")?;
        let _relay = rig.start("outbox-relay --case-after 0s")?;
        // No topic can have this name, and the error that says so has to shorten it.
        rig.sql("INSERT INTO own VALUES (gen_random_uuid(), 'x' || repeat('é', 124), 'k', 'test', 'parked')").await?;
        rig.arrivals("amends.dead-letters", 1).await?;
        rig.sql(r#"SELECT amends.publish('jobs', 'clé', 'créé', 'café', '{"note": "é"}')"#).await?;
        let sent = rig.arrivals("jobs", 1).await?.remove(0);
        assert_eq!((sent.key.as_deref(), &*sent.label()), (Some("clé"), "café"), "{encoding}");
        assert_eq!(sent.header("note"), Some("é"), "{encoding}");
        rig.run("outbox-relay parked list")?;
    }
    Ok(())
}

#[tokio::test]
async fn text_that_the_relay_could_not_read_is_refused_to_its_publisher() -> Result {
    for encoding in ["SQL_ASCII", "WIN1252"] {
        let rig = encoded(encoding).await?;
        rig.run("outbox-relay migrate")?;
        let unreadable = [
            r"publish('jobs', 'k', E'\x81', 'in the type')",
            r"schedule(now(), 'jobs', 'k', 'test', 'in a header', jsonb_build_object('note', E'\x81'))",
        ];
        for call in unreadable {
            let refusal = rig.sql(&format!("SELECT amends.{call}")).await.err().context(call)?;
            assert_has(&refusal.to_string(), "0x81");
        }
        rig.sql("SELECT amends.publish('jobs', 'k', 'créé', 'readable')").await?;
        assert_eq!(rig.run("outbox-relay doctor")?.contains("needs UTF8"), encoding == "WIN1252");
    }
    Ok(())
}

#[tokio::test]
async fn target_session_attrs_keeps_a_process_off_a_standby() -> Result {
    let primary = OwnPostgres::start().await?;
    let rig = Rig::on(Servers::with_postgres(&primary)?).await?;
    let standby = primary.standby().await?;
    let status = |server: &OwnPostgres, target: &str| {
        let url = format!("{}?target_session_attrs={target}", server.url(rig.database.name()));
        rig.launch("outbox-relay status").with("DATABASE_URL", &url).to_command().output()
    };
    succeeded(status(&primary, "read-write")?)?;
    succeeded(status(&standby, "any")?)?;
    assert_has(&failed(status(&standby, "read-write")?)?, "`target_session_attrs`");
    Ok(())
}

#[tokio::test]
async fn the_databases_default_isolation_level_is_the_applications_alone() -> Result {
    const LEVEL: &str = "SELECT current_setting('transaction_isolation')";
    let rig = Rig::bare(Servers::shared()?).await?;
    let alter = format!("ALTER DATABASE {} SET default_transaction", rig.database.name());
    rig.sql(&format!("{alter}_isolation = serializable; {alter}_deferrable = on; {alter}_read_only = on")).await?;
    let (_bouncer, pooled) = pgbouncer(rig.database.url(), "").await?;
    for url in [rig.database.url(), &pooled] {
        let database = Database::connect(&DatabaseSettings::new(url)?).await?;
        let mut session = database.session().await?;
        session.execute("RESET ALL").await?;
        session.give_back();
        assert_eq!(database.query(sqlx::query(LEVEL)).await?[0].get::<&str, _>(0), "read committed");
        assert_eq!(database.pool().fetch_one("SHOW transaction_isolation").await?.get::<&str, _>(0), "serializable");
    }
    Ok(())
}

#[derive(Debug, Clone, Copy, PartialEq, sqlx::Type)]
#[sqlx(type_name = "mood", rename_all = "lowercase")]
enum Mood {
    Glad,
}

#[derive(Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "diary")]
struct Diary {
    mood: Mood,
}

/// Meets each kind of type that sqlx must look up, as a result and as an argument.
async fn use_own_types(connection: &mut PgConnection) -> sqlx::Result<()> {
    for value in ["'a'::citext", "1::positive", "'{glad}'::mood[]", "c FROM counters c", "pg_current_xact_id()"] {
        sqlx::query(AssertSqlSafe(format!("SELECT {value}"))).fetch_one(&mut *connection).await?;
    }
    let echo = sqlx::query_as("SELECT $1, $2").bind(Diary { mood: Mood::Glad }).bind([Mood::Glad]);
    let echoed: (Diary, Vec<Mood>) = echo.fetch_one(connection).await?;
    assert_eq!(echoed, (Diary { mood: Mood::Glad }, vec![Mood::Glad]));
    Ok(())
}

#[tokio::test]
async fn the_applications_own_types_work_behind_a_pooler_at_the_first_attempt() -> Result {
    struct Typed;
    impl Handle<Job> for Typed {
        async fn handle(
            &self,
            tx: &mut PgConnection,
            _: Job,
            delivery: &Delivery<'_>,
        ) -> std::result::Result<(), Failure> {
            use_own_types(tx).await?;
            let note = sqlx::query("INSERT INTO tries (attempt) VALUES ($1)").bind(i64::from(delivery.attempt()));
            Ok(note.execute(tx).await.map(drop)?)
        }
    }

    let rig = Rig::new().await?;
    let (_bouncer, url) = pgbouncer(rig.database.url(), "").await?;
    let mut settings = Settings::new(&url, rig.topics.settings().brokers())?;
    settings.kafka = rig.topics.settings().clone();
    let service = Service::new("typed", settings).await?.handler(Handler::new("typed", Typed).on::<Job>());
    // As an application's migrations do, this comes after the service has connected.
    let (pool, types) = (
        service.pool(),
        "CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE diary AS (mood mood);
         CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
    );
    pool.execute(types).await?;
    use_own_types(&mut *pool.begin().await?).await?;
    // Outside a transaction, each round trip may reach another server.
    try_join_all((0..8).map(async |_| use_own_types(&mut *pool.acquire().await?).await)).await?;

    rig.produce("jobs", [Raw::job("typed")]).await?;
    let mut handled = Ok(());
    service.run_until(async { handled = rig.expect("SELECT attempt FROM tries", ["1"]).await }).await?;
    handled
}
