//! An adopted table under the application's own migrations, and under ours.

use amends_base::{Database, DatabaseSettings, schema};

use super::{TABLE, adopted, insert};
use crate::{
    Result,
    relay::{backlog_becomes, left_open, readiness_has},
    support::{Rig, Servers, assert_has, failed},
};

#[tokio::test]
async fn a_change_to_the_table_works_or_is_refused_and_no_insert_fails() -> Result {
    let rig = adopted(Rig::new().await?).await?;
    let _relay = rig.start("outbox-relay")?;
    // One session throughout, so that it has plans from before each change.
    let mut application = left_open(&rig, "COMMIT").await?;
    let mut run =
        async |statements: &str| sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).execute(&mut application).await;
    let changes = [
        "",
        "ALTER TABLE outbox ADD created_at timestamptz",
        "ALTER TABLE outbox ALTER payload TYPE text, ALTER id TYPE text, ALTER aggregateid TYPE text",
        "ALTER TABLE outbox ALTER payload TYPE bytea USING payload::bytea",
        "ALTER TABLE outbox RENAME payload TO body",
        "ALTER TABLE outbox RENAME aggregatetype TO \"Aggregate Type\"",
        "ALTER TABLE outbox RENAME type TO event_type",
        "ALTER TABLE outbox RENAME TO events; CREATE VIEW outbox AS TABLE events",
    ];
    for (n, change) in changes.iter().enumerate() {
        run(change).await?;
        run(&insert(&n.to_string())).await?;
    }
    run("DROP VIEW outbox").await?;
    for change in ["ALTER TABLE events DROP body", "ALTER TABLE events DROP aggregateid", "DROP TABLE events"] {
        assert_has(&run(change).await.unwrap_err().to_string(), "other objects depend on it");
    }
    run("ALTER TABLE events DROP event_type CASCADE; INSERT INTO events VALUES ('8', 'order', 'k', '8')").await?;
    // A column that has the field's name wins over one that had it.
    run("ALTER TABLE events ADD payload text; INSERT INTO events VALUES ('9', 'order', 'k', 'old', NULL, '9')").await?;

    rig.arrive("outbox.event.order", ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]).await?;
    let sent = rig.read("outbox.event.order")?;
    assert_eq!((sent[7].header("ce_type"), sent[8].header("ce_type")), (Some("Changed"), Some("unknown")));
    assert_has(&rig.run("outbox-relay doctor")?, "each new row of events goes to outbox.event.<aggregatetype>");
    rig.run("outbox-relay adopt events --undo")?;
    rig.sql("DROP TABLE events").await
}

#[tokio::test]
async fn a_row_is_sent_from_a_snapshot_older_than_a_rename_and_from_a_migration_that_replaces_the_table() -> Result {
    let rig = adopted(Rig::new().await?).await?;
    let mut old = left_open(&rig, "SELECT").await?;
    rig.sql("ALTER TABLE outbox RENAME payload TO body").await?;
    sqlx::raw_sql(sqlx::AssertSqlSafe(insert("1") + "; COMMIT")).execute(&mut old).await?;
    let adopt = "SELECT amends.adopt('outbox', 'outbox.event.')";
    rig.sql(&format!("{}; {adopt}; DROP TABLE outbox CASCADE; {TABLE}; {adopt}; {}", insert("2"), insert("3"))).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("outbox.event.order", ["1", "2", "3"]).await
}

#[tokio::test]
async fn what_postgres_cannot_refuse_fails_readiness_and_the_doctor_until_it_is_adopted_again() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("shop.order", 1, &[]).await?;
    rig.sql(TABLE).await?;
    rig.run("outbox-relay adopt outbox --topic-prefix shop.")?;
    let (_relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    let doctor = || failed(rig.launch("outbox-relay doctor").to_command().output()?);
    let harms = [
        ("ALTER TABLE outbox DISABLE TRIGGER USER".to_owned(), "is disabled"),
        ("ALTER TABLE outbox DISABLE TRIGGER ALL; ALTER TABLE outbox ENABLE TRIGGER ALL".to_owned(), "can be missed"),
        ("DROP TRIGGER amends_adopted ON outbox".to_owned(), "its trigger was dropped"),
        (format!("DROP TABLE outbox CASCADE; {TABLE}"), "the table was replaced"),
        (
            format!("ALTER TABLE outbox RENAME TO old; ALTER INDEX outbox_pkey RENAME TO old_pkey; {TABLE}"),
            "the table was replaced",
        ),
    ];
    for (n, (harm, finding)) in harms.iter().enumerate() {
        rig.sql(harm).await?;
        assert_has(&doctor()?, finding);
        rig.run("outbox-relay adopt outbox")?;
        rig.sql(&insert(&n.to_string())).await?;
    }
    rig.sql("DROP TABLE old").await?;
    rig.arrive("shop.order", ["0", "1", "2", "3", "4"]).await?;

    rig.sql(
        "ALTER TABLE outbox DROP payload CASCADE; INSERT INTO outbox VALUES (gen_random_uuid(), 'order', 'kept', 't')",
    )
    .await?;
    readiness_has(&url, "adopted-tables: rows of outbox are being parked: it has lost its column payload").await?;
    backlog_becomes(&rig, 0, 1).await?;
    let parked = "SELECT convert_from(payload, 'UTF8')::json ->> 'aggregateid' FROM amends.parked";
    assert_eq!(rig.rows(parked).await?, ["kept"]);
    rig.run("outbox-relay adopt outbox --undo")?;
    readiness_has(&url, "ready").await
}

#[tokio::test]
async fn a_partitioned_table_is_adopted_with_its_later_partitions_and_renames() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("outbox.event.order", 1, &[]).await?;
    rig.sql(&format!("{TABLE} PARTITION BY HASH (id)")).await?;
    rig.run("outbox-relay adopt outbox")?;
    rig.sql("CREATE TABLE whole PARTITION OF outbox FOR VALUES WITH (MODULUS 1, REMAINDER 0)").await?;
    rig.sql(&format!(
        "ALTER TABLE outbox RENAME payload TO body; SET LOCAL session_replication_role = replica; {}",
        insert("1")
    ))
    .await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("outbox.event.order", ["1"]).await?;
    rig.run("outbox-relay doctor")?;
    rig.sql("ALTER TABLE whole DISABLE TRIGGER amends_adopted").await?;
    assert_has(&failed(rig.launch("outbox-relay doctor").to_command().output()?)?, "rows of outbox are not being sent");
    Ok(())
}

#[tokio::test]
async fn a_table_adopted_under_version_1_is_upgraded_or_reported() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    rig.topics.add("shop.order", 1, &[]).await?;
    let owner = format!("owner_{}", rig.database.name());
    rig.sql(&format!("CREATE ROLE {owner}; ALTER DATABASE {} OWNER TO {owner}", rig.database.name())).await?;
    let as_owner = format!("{}?options=-crole%3D{owner}", rig.database.url());
    let version_1 = schema::Schema { migrations: &schema::AMENDS.migrations[..1], ..schema::AMENDS };
    version_1.migrate(&Database::connect(&DatabaseSettings::new(&as_owner)?).await?).await?;
    for table in ["outbox", "anothers"] {
        rig.sql(&format!(
            "{}; CREATE TRIGGER amends_adopted AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION amends.forward_adopted('shop.')",
            TABLE.replace("outbox", table)
        ))
        .await?;
    }
    rig.sql(&format!("ALTER TABLE outbox OWNER TO {owner}")).await?;
    schema::AMENDS.migrate(&Database::connect(&DatabaseSettings::new(&as_owner)?).await?).await?;

    let mut slow = left_open(&rig, &insert("3")).await?;
    rig.sql(&insert("1").replace("outbox", "anothers")).await?;
    rig.sql(&format!("SET LOCAL session_replication_role = replica; {}", insert("2"))).await?;
    sqlx::raw_sql("COMMIT").execute(&mut slow).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("shop.order", ["1", "2", "3"]).await?;
    assert_has(&failed(rig.launch("outbox-relay doctor").to_command().output()?)?, "run `outbox-relay adopt anothers`");
    rig.run("outbox-relay adopt anothers")?;
    assert_has(&rig.run("outbox-relay doctor")?, "each new row of anothers goes to shop.<aggregatetype>");
    Ok(())
}
