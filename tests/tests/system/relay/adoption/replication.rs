//! Rows that reach an adopted table by replication, or in a session that claims to.

use super::{TABLE, adopted, insert};
use crate::{
    Result,
    support::{OwnPostgres, Rig, Servers},
};

#[tokio::test]
async fn a_row_inserted_as_a_replica_is_sent_unless_its_event_is_copied_with_it() -> Result {
    let rig = adopted(Rig::new().await?).await?;
    let copied_event = "
        INSERT INTO amends.outbox (xid, event_id, topic, type) VALUES ('2', gen_random_uuid(), 'outbox.event.order', 'Changed')";
    let replica = "SET LOCAL session_replication_role = replica";
    rig.sql(&format!("{replica}; {}; {copied_event}", insert("0"))).await?;
    rig.sql(&format!("{replica}; {}; {}", insert("1"), insert("2"))).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("outbox.event.order", ["1", "2"]).await
}

#[tokio::test]
async fn a_subscriber_sends_each_row_once_whether_or_not_it_is_given_the_outbox_too() -> Result {
    let postgres = OwnPostgres::with(&["wal_level=logical", "wal_retrieve_retry_interval=100"]).await?;
    let new = async || adopted(Rig::on(Servers::with_postgres(&postgres)?).await?).await;
    let publisher = new().await?;
    publisher.sql(&insert("1")).await?;
    let mut subscribers = Vec::new();
    for (name, tables) in [("rows_alone", "outbox"), ("with_the_outbox", "outbox, amends.outbox")] {
        publisher.sql(&format!("CREATE PUBLICATION {name} FOR TABLE {tables}")).await?;
        publisher.sql(&format!("SELECT pg_create_logical_replication_slot('{name}', 'pgoutput')")).await?;
        let (subscriber, url) = (new().await?, publisher.database.url());
        subscriber
            .sql(&format!(
                "CREATE SUBSCRIPTION {name} CONNECTION '{url}' PUBLICATION {name} WITH (create_slot = false)"
            ))
            .await?;
        subscriber.expect("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", ["true"]).await?;
        subscribers.push((name, subscriber));
    }
    publisher.sql(&insert("2")).await?;

    for (name, subscriber) in subscribers {
        subscriber.expect("SELECT count(*) FROM outbox", ["2"]).await?;
        subscriber.expect("SELECT convert_from(payload, 'UTF8') FROM amends.outbox ORDER BY id", ["1", "2"]).await?;
        subscriber.sql(&format!("DROP SUBSCRIPTION {name}")).await?;
        let _relay = subscriber.start("outbox-relay")?;
        subscriber.arrive("outbox.event.order", ["1", "2"]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn an_adopted_table_is_still_guarded_and_followed_after_a_dump_and_restore() -> Result {
    let (from, to) = (Rig::new().await?, Rig::bare(Servers::shared()?).await?);
    from.sql(&TABLE.replace("(id", "(dropped int, id")).await?;
    from.sql("ALTER TABLE outbox DROP dropped").await?;
    from.run("outbox-relay adopt outbox")?;
    from.sql(&format!("ALTER TABLE outbox RENAME payload TO body; {}", insert("1"))).await?;
    crate::relay::copy_database(from.database.url(), to.database.url())?;

    to.topics.add("outbox.event.order", 1, &[]).await?;
    to.sql(&insert("2")).await?;
    let _relay = to.start("outbox-relay")?;
    to.arrive("outbox.event.order", ["1", "2"]).await?;
    assert!(to.sql("DROP TABLE outbox").await.is_err());
    Ok(())
}
