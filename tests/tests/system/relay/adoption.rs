//! Taking over from Debezium's outbox router.

mod changes;
mod replication;

use sqlx::Executor;

use super::left_open;
use crate::{
    Result,
    support::{Rig, assert_has, failed},
};

const TABLE: &str = "
    CREATE TABLE outbox (id uuid PRIMARY KEY, aggregatetype varchar(255) NOT NULL,
                         aggregateid varchar(255) NOT NULL, type varchar(255) NOT NULL, payload jsonb)";

const APPLICATION: &str = r#"
    INSERT INTO outbox VALUES
        ('0b0e0a52-5f2c-4c57-9a55-0c6a4f1d0001', 'order', '41', 'Placed', '{"z": 1e3,"a":[1.50, null],  "é": "line\nbreak \"quoted\""}'),
        ('0b0e0a52-5f2c-4c57-9a55-0c6a4f1d0002', 'order', 'ключ', 'Paid', '"a bare string"'),
        ('0b0e0a52-5f2c-4c57-9a55-0c6a4f1d0003', 'order', '41', 'Erased', NULL),
        ('0b0e0a52-5f2c-4c57-9a55-0c6a4f1d0004', 'order', '', 'Nameless', 'null'),
        ('0b0e0a52-5f2c-4c57-9a55-0c6a4f1d0005', 'Customer', 'c-7', 'Joined', '{}');
    DELETE FROM outbox WHERE aggregatetype = 'Customer';
    UPDATE outbox SET type = 'Changed' WHERE aggregateid = '41'"#;

/// The partition of five, the key, the end of the `id` header, and the payload.
type Record<'a> = (i32, &'a str, &'a str, Option<&'a str>);

/// What Debezium 3.7.1 sent for those rows, with `pgoutput` and `StringConverter`.
const DEBEZIUM: [(&str, &[Record]); 2] = [
    (
        "outbox.event.order",
        &[
            (1, "", "0004", Some("null")),
            (4, "41", "0001", Some(r#"{"a": [1.50, null], "z": 1000, "é": "line\nbreak \"quoted\""}"#)),
            (4, "ключ", "0002", Some(r#""a bare string""#)),
            (4, "41", "0003", None),
        ],
    ),
    ("outbox.event.Customer", &[(2, "c-7", "0005", Some("{}"))]),
];

/// Adds the table and adopts it, with a topic for its orders.
async fn adopted(rig: Rig) -> Result<Rig> {
    rig.sql(TABLE).await?;
    rig.run("outbox-relay adopt outbox")?;
    rig.topics.add("outbox.event.order", 1, &[]).await?;
    Ok(rig)
}

/// SQL that inserts a row for one order, with the payload `number`.
fn insert(number: &str) -> String {
    format!("INSERT INTO outbox VALUES (gen_random_uuid(), 'order', 'k', 'Changed', '{number}')")
}

#[tokio::test]
async fn adopted_rows_are_sent_in_the_order_that_they_were_committed_in() -> Result {
    let rig = adopted(Rig::new().await?).await?;
    let undone = format!("SAVEPOINT s; {}; ROLLBACK TO s", insert("0"));
    let mut inserts_first = left_open(&rig, &format!("{}; {undone}; {}", insert("2"), insert("3"))).await?;
    rig.sql(&insert("1")).await?;
    inserts_first.execute("COMMIT").await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("outbox.event.order", ["1", "2", "3"]).await
}

#[tokio::test]
async fn an_adopted_table_gives_what_debezium_gave_with_no_change_to_the_application() -> Result {
    let rig = Rig::new().await?;
    rig.sql(TABLE).await?;
    for (topic, _) in DEBEZIUM {
        rig.topics.add(topic, 5, &[]).await?;
    }
    // Twice is the same as once.
    rig.run("outbox-relay adopt outbox")?;
    rig.run("outbox-relay adopt public.outbox")?;
    let _relay = rig.start("outbox-relay")?;
    // A role that has no right in the schema `amends`.
    rig.sql(&format!("GRANT ALL ON outbox TO pg_monitor; SET LOCAL ROLE pg_monitor; {APPLICATION}")).await?;

    for (topic, expected) in DEBEZIUM {
        rig.arrivals(topic, expected.len()).await?;
        let mut arrivals = rig.read(topic)?;
        arrivals.sort_by_key(|seen| seen.partition);
        let found = arrivals.iter().map(|seen| {
            let id = seen.header("id")?.strip_prefix("0b0e0a52-5f2c-4c57-9a55-0c6a4f1d")?;
            Some((
                seen.partition,
                seen.key.as_deref()?,
                id,
                seen.payload.as_deref().map(|bytes| str::from_utf8(bytes).unwrap()),
            ))
        });
        // Which of two keys on one partition comes first is promised by neither.
        let by_key = |mut records: Vec<Record<'_>>| {
            records.sort_by_key(|record| record.1.to_owned());
            format!("{records:?}")
        };
        assert_eq!(by_key(found.collect::<Option<_>>().unwrap()), by_key(expected.to_vec()));
    }
    Ok(())
}

#[tokio::test]
async fn a_table_that_is_not_debeziums_is_refused_and_a_name_stays_a_name() -> Result {
    let rig = Rig::new().await?;
    let adopt = |table: &str| rig.launch("outbox-relay adopt").to_command().arg(table).output();
    assert_has(&failed(adopt("healed")?)?, "lacks columns of Debezium's outbox router: id, aggregatetype");
    assert_has(&failed(adopt("healed; DROP TABLE healed")?)?, "there is no table");

    let odd = r#""Out box; --""#;
    rig.sql(
        &TABLE.replace("outbox", odd).replace("jsonb", "bytea").replace("uuid", "text").replace("varchar(255)", "text"),
    )
    .await?;
    assert!(adopt(odd)?.status.success());
    rig.topics.add("outbox.event.raw", 1, &[]).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.sql(&format!(r"INSERT INTO {odd} VALUES ('1', 'no topic!', 'k', 't', ''), ('2', 'raw', 'k', 't', '\xff00')"))
        .await?;
    let too_long_to_index = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)";
    rig.sql(&format!("INSERT INTO {odd} VALUES ('3', {too_long_to_index}, 'k', 't', '')")).await?;
    let sent = rig.arrivals("outbox.event.raw", 1).await?.remove(0);
    assert_eq!((sent.header("id"), sent.payload.as_deref()), (Some("2"), Some(&[0xff, 0][..])));
    super::backlog_becomes(&rig, 0, 2).await
}
