//! Every committed event arrives, unchanged, and in its key's order.

use std::{io::Write, process::Stdio};

use futures_util::future::try_join_all;
use sqlx::Executor;

use super::{assert_in_key_order, backlog_becomes, left_open, publish, publish_numbers};
use crate::{
    Result,
    support::{OwnKafka, Rig, assert_has, becomes, succeeded},
};

#[tokio::test]
async fn an_event_that_commits_late_still_arrives_and_delays_no_other() -> Result {
    let rig = Rig::new().await?;
    let mut relay = rig.start("outbox-relay")?;
    let mut slow = left_open(&rig, &publish("jobs", &["a:slow"])).await?;
    let mut abandoned = left_open(&rig, &publish("jobs", &["b:abandoned"])).await?;
    rig.sql(&publish("jobs", &["c:quick"])).await?;
    rig.arrive("jobs", ["quick"]).await?;
    backlog_becomes(&rig, 0, 0).await?;

    relay.restart()?;
    abandoned.execute("ROLLBACK").await?;
    slow.execute("COMMIT").await?;
    rig.arrive("jobs", ["quick", "slow"]).await
}

#[tokio::test]
async fn an_open_transaction_neither_delays_events_nor_makes_polls_read_old_rows() -> Result {
    let rig = Rig::new().await?;
    let _unrelated = left_open(&rig, "INSERT INTO healed VALUES ('writing, with an old snapshot')").await?;
    let _backfill = left_open(&rig, &publish_numbers("done", 0..5000, 10)).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.sql(&publish_numbers("jobs", 0..20_000, 100)).await?;
    rig.arrivals("jobs", 20_000).await?;

    let work = async || -> Result<(i64, i64)> {
        let work =
            "SELECT seq_scan + idx_scan, seq_tup_read + (SELECT sum(idx_tup_read)::bigint FROM pg_stat_user_indexes i
                    WHERE i.relid = t.relid) FROM pg_stat_user_tables t WHERE relname = 'outbox'";
        Ok(sqlx::query_as(work).fetch_one(rig.pool()).await?)
    };
    // Statistics come in late, so it looks for a run of polls that read next to nothing.
    becomes(true, async || {
        let (polls, rows) = work().await?;
        becomes(true, async || Ok(work().await?.0 > polls + 20)).await?;
        Ok(work().await?.1 - rows < 100)
    })
    .await
}

#[tokio::test]
async fn writers_that_take_turns_on_a_row_keep_their_keys_order() -> Result {
    let rig = Rig::new().await?;
    let _relay = rig.start("outbox-relay")?;
    // The first statement takes a transaction id before the lock, so ids say nothing of the order.
    let turn = "
        SELECT pg_current_xact_id(), pg_sleep(random() / 500);
        WITH turn AS (UPDATE counters SET n = n + 1 WHERE id = KEY RETURNING id, n)
        SELECT amends.publish('jobs', id::text, 'test', n::text) FROM turn";
    let writer = async |writer: usize| {
        for _ in 0..150 {
            rig.sql(&turn.replace("KEY", &(writer % 2).to_string())).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..8).map(writer)).await?;
    assert_eq!(rig.rows("SELECT count(*) FROM amends.outbox").await?, ["1200"]);
    assert_in_key_order(&rig.arrivals("jobs", 1200).await?);
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn a_million_waiting_events_all_arrive_in_order() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&publish_numbers("jobs", 0..1_000_000, 1000)).await?;
    let _relay = rig.start("outbox-relay")?;
    for passed in (100_000..=1_000_000).step_by(100_000) {
        rig.expect(&format!("SELECT highest_id >= {passed} FROM amends.relay_cursor"), ["true"]).await?;
    }
    assert_in_key_order(&rig.arrivals("jobs", 1_000_000).await?);
    Ok(())
}

#[tokio::test]
async fn a_key_goes_to_the_partition_that_javas_producer_picks() -> Result {
    let rig = Rig::new().await?;
    let keys: Vec<_> = (0..60).map(|n| format!("ключ-{}", "x".repeat(n))).collect();
    rig.topics.add("ours", 7, &[]).await?;
    rig.topics.add("javas", 7, &[]).await?;
    let _relay = rig.start("outbox-relay")?;
    sqlx::query("SELECT amends.publish('ours', unnest($1::text[]), 'test', '')")
        .bind(&keys)
        .execute(rig.pool())
        .await?;

    let settings = rig.topics.settings();
    let mut java = OwnKafka::java("org.apache.kafka.tools.ConsoleProducer")?;
    java.args(["--bootstrap-server", settings.brokers(), "--topic", &settings.on_broker("javas")]);
    let mut java =
        java.args(["--reader-property", "parse.key=true"]).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    java.stdin
        .take()
        .unwrap()
        .write_all(keys.iter().map(|key| format!("{key}\tvalue\n")).collect::<String>().as_bytes())?;
    succeeded(java.wait_with_output()?)?;

    let places = [rig.arrivals("ours", 60).await?, rig.read("javas")?].map(|records| {
        records.into_iter().map(|seen| (seen.key, seen.partition)).collect::<std::collections::BTreeMap<_, _>>()
    });
    assert_eq!(places[0], places[1]);
    Ok(())
}

#[tokio::test]
async fn payload_bytes_are_the_same_in_kafka_and_after_a_replay() -> Result {
    let rig = Rig::new().await?;
    let _relay = rig.start("outbox-relay")?;
    let json = r#"{"z": 1e3,  "a": 1234567890123456789012345, "nul": "\u0000", "z": "é"}"#;
    let binary = [0, 0xff, 0xfe, b'\n', 0];
    let publish =
        "SELECT amends.publish('jobs', 'k', 'json', $1::text), amends.publish('jobs', 'k', 'binary', $2::bytea),
                          amends.publish('jobs', 'k', 'empty', ''), amends.publish('jobs', 'k', 'tombstone', NULL)";
    sqlx::query(publish).bind(json).bind(binary).execute(rig.pool()).await?;
    let sent = rig.arrivals("jobs", 4).await?;
    let payloads: Vec<_> = sent.iter().map(|seen| seen.payload.as_deref()).collect();
    assert_eq!(payloads, [Some(json.as_bytes()), Some(&binary[..]), Some(&[][..]), None]);

    backlog_becomes(&rig, 0, 0).await?;
    rig.recreate("jobs", 1).await?;
    becomes(true, async || Ok(rig.run("outbox-relay replay --since 1h")?.contains("again: 4"))).await?;
    assert_eq!(rig.read("jobs")?, sent);
    Ok(())
}

#[tokio::test]
async fn publish_refuses_what_could_never_be_sent_and_says_why() -> Result {
    let rig = Rig::new().await?;
    let mistakes = [
        ("'two words', 'k', 't', 'p'", "'two words' is not a valid topic name"),
        ("'tópic', 'k', 't', 'p'", "not a valid topic name"),
        ("NULL, 'k', 't', 'p'", "not a valid topic name"),
        ("repeat('t', 250), 'k', 't', 'p'", "not a valid topic name"),
        ("'jobs', 'k', '', 'p'", "needs a type"),
        ("'jobs', repeat('k', 1025), 't', 'p'", "the key is 1025 bytes"),
        ("'jobs', 'k', 't', repeat('p', 999999)", "too large"),
        ("'jobs', 'k', 't', 'p', '[]'", "must be a JSON object"),
        (r#"'jobs', 'k', 't', 'p', '{"n": 1}'"#, "whose values are strings"),
        (r#"'jobs', 'k', 't', 'p', '{"n": ["a"]}'"#, "whose values are strings"),
        (r#"'jobs', 'k', 't', 'p', '{"ce_id": "1"}'"#, "set by the relay"),
    ];
    for (arguments, words) in mistakes {
        for call in [format!("publish({arguments})"), format!("schedule(now(), {arguments})")] {
            assert_has(&rig.sql(&format!("SELECT amends.{call}")).await.unwrap_err().to_string(), words);
        }
    }

    // The largest that it takes fits a topic with Kafka's default limit.
    let _relay = rig.start("outbox-relay")?;
    let noise = "SELECT substr(string_agg(sha512(n::text::bytea), ''), 1, 999998) FROM generate_series(1, 16000) n";
    rig.sql(&format!("SELECT amends.publish('jobs', 'k', 't', ({noise}))")).await?;
    rig.arrivals("jobs", 1).await.map(drop)
}
