//! What Kafka will not take holds back as little as it can, visibly, and resumes by itself.

use amends_core::wire::{Action, Subject, console::CaseState};

use super::{assert_in_key_order, backlog_becomes, metric_becomes, publish, publish_numbers};
use crate::{
    Result,
    support::{Console, Rig, assert_has, becomes, failed},
};

/// A rig whose topic `small` refuses an event marked `!`.
async fn with_a_small_topic() -> Result<Rig> {
    let rig = Rig::new().await?;
    rig.topics.add("small", 1, &[("max.message.bytes", "5000")]).await?;
    Ok(rig)
}

#[tokio::test]
async fn a_refused_event_holds_back_only_its_key_until_the_limit_is_raised() -> Result {
    let rig = with_a_small_topic().await?;
    rig.sql(&publish("small", &["k:1!", "k:2", "other:a", ":keyless!", ":b"])).await?;
    let (mut relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    backlog_becomes(&rig, 0, 3).await?;
    relay.restart()?;
    rig.sql(&publish("small", &["k:3", "other:c"])).await?;

    rig.arrive("small", ["a", "b", "c"]).await?;
    backlog_becomes(&rig, 0, 4).await?;
    metric_becomes(&url, "amends_relay_parked 4").await?;
    assert_has(&rig.run("outbox-relay status")?, "4 for `small`: MessageSizeTooLarge");
    let parked = rig.json("outbox-relay parked list --json")?;
    let states: Vec<_> = parked.as_array().unwrap().iter().map(|event| &event["state"]).collect();
    assert_eq!(states, ["refused", "behind", "refused", "behind"]);

    rig.limit_size("small", 100_000).await?;
    let arrivals = rig.arrivals("small", 7).await?;
    let of_k: Vec<_> =
        arrivals.iter().filter(|seen| seen.key.as_deref() == Some("k")).map(|seen| seen.label()).collect();
    assert_eq!(of_k, ["1!", "2", "3"]);
    backlog_becomes(&rig, 0, 0).await
}

#[tokio::test]
async fn nothing_overtakes_a_refusal_in_the_middle_of_a_hot_key_and_the_producer_is_rebuilt() -> Result {
    let rig = with_a_small_topic().await?;
    // One event to a batch, so that many batches of the key are in flight behind the refused one.
    let relay = rig.spawn(&rig.launch("outbox-relay").with("AMENDS_KAFKA_BATCH_NUM_MESSAGES", "1"))?;
    let (before, after) = (publish_numbers("small", 0..50, 1), publish_numbers("small", 51..300, 1));
    rig.sql(&format!("{before}; {} {after}", publish("small", &["0:50#!"]))).await?;
    backlog_becomes(&rig, 0, 250).await?;
    assert_has(&relay.log(), "the producer stopped, and is being replaced");
    assert_eq!(rig.arrivals("small", 50).await?.len(), 50);

    rig.sql(&publish_numbers("jobs", 0..1000, 3)).await?;
    assert_in_key_order(&rig.arrivals("jobs", 1000).await?);
    rig.limit_size("small", 100_000).await?;
    assert_in_key_order(&rig.arrivals("small", 300).await?);
    Ok(())
}

#[tokio::test]
async fn small_events_are_not_blamed_for_their_batch() -> Result {
    let rig = with_a_small_topic().await?;
    // Together the small ones pass the limit too, though none does alone.
    let (before, after) = (publish_numbers("small", 0..500, 500), publish_numbers("small", 500..9000, 700));
    rig.sql(&format!("{before}; {} {after}", publish("small", &["large:large!"]))).await?;
    let _relay = rig.spawn(&rig.launch("outbox-relay").with("AMENDS_KAFKA_LINGER_MS", "20"))?;

    assert_in_key_order(&rig.arrivals("small", 9000).await?);
    backlog_becomes(&rig, 0, 1).await?;
    assert_eq!(rig.json("outbox-relay parked list --json")?[0]["key"], "large");
    Ok(())
}

#[tokio::test]
async fn a_missing_topic_holds_back_only_itself() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&format!("{}; {}", publish_numbers("later", 0..10_000, 7), publish("jobs", &["k:good"]))).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["good"]).await?;
    backlog_becomes(&rig, 0, 10_000).await?;
    becomes(true, async || Ok(rig.run("outbox-relay status")?.contains("later` does not exist"))).await?;

    rig.topics.add("later", 3, &[]).await?;
    for round in 0..20 {
        rig.sql(&publish_numbers("later", 10_000 + round * 50..10_050 + round * 50, 7)).await?;
        becomes(true, async || Ok(rig.json("outbox-relay status --json")?["pending"] == 0)).await?;
    }
    assert_in_key_order(&rig.arrivals("later", 11_000).await?);
    backlog_becomes(&rig, 0, 0).await
}

#[tokio::test]
async fn a_topic_that_is_deleted_under_the_relay_is_parked_like_a_missing_one() -> Result {
    let rig = Rig::new().await?;
    let _relay = rig.start("outbox-relay")?;
    rig.sql(&publish("jobs", &["k:before"])).await?;
    rig.arrive("jobs", ["before"]).await?;
    rig.delete("jobs").await?;
    becomes(true, async || Ok(rig.read("jobs").is_ok_and(|records| records.is_empty()))).await?;

    rig.sql(&(publish("jobs", &["k:1", "k:2"]) + &publish("done", &["k:unharmed"]))).await?;
    rig.arrive("done", ["unharmed"]).await?;
    backlog_becomes(&rig, 0, 2).await?;
    rig.topics.add("jobs", 1, &[]).await?;
    rig.arrive("jobs", ["1", "2"]).await
}

#[tokio::test]
async fn an_event_that_stays_refused_opens_a_case_which_a_discard_or_a_delivery_closes() -> Result {
    let rig = with_a_small_topic().await?;
    let (_relay, console) = (rig.start("outbox-relay --case-after 1s")?, Console::start(&rig).await?);
    rig.sql(&(publish("small", &["k:1!", "k:2"]) + &publish("later", &["a:1", "b:2", "c:3"]))).await?;
    let mut cases = console.cases::<2>().await?;
    cases.sort_by_key(|case| case.error.contains("does not exist"));
    let [refused, missing] = cases;
    let Subject::Unsent { event, .. } = refused.subject else { panic!("{refused:?}") };
    let by_console = console.api.ask(refused.id, Action::Discard, &Default::default()).await;
    assert_has(&by_console.unwrap_err().to_string(), "outbox-relay parked");

    let relay = |line: &str| failed(rig.launch(&format!("outbox-relay parked {line}")).to_command().output()?);
    assert_has(&relay(&format!("discard {event}"))?, "pass --yes");
    assert_has(&relay(&format!("discard {event} {} --yes", uuid::Uuid::nil()))?, "is not parked");
    assert_has(&rig.run(&format!("outbox-relay parked retry {event}"))?, "at once: 1");
    rig.run(&format!("outbox-relay parked discard {event} --yes"))?;
    rig.arrive("small", ["2"]).await?;
    becomes(CaseState::Discarded, async || Ok(console.api.case(refused.id).await?.state)).await?;

    rig.topics.add("later", 1, &[]).await?;
    becomes(CaseState::Resolved, async || Ok(console.api.case(missing.id).await?.state)).await?;
    rig.limit_size("small", 100_000).await?;
    assert_has(&rig.run("outbox-relay replay --since 1h --topic small")?, "again: 1");
    Ok(())
}

#[tokio::test]
async fn many_mistaken_topics_starve_nothing_and_one_can_be_discarded_whole() -> Result {
    let rig = Rig::new().await?;
    rig.sql("SELECT amends.publish('mistake-' || n, 'k', 'test', '') FROM generate_series(1, 60) n").await?;
    rig.sql(&format!("{}; {}", publish_numbers("mistake-1", 0..2500, 2), publish("zebra", &["k:last"]))).await?;
    let _relay = rig.start("outbox-relay")?;
    backlog_becomes(&rig, 0, 2561).await?;

    rig.topics.add("zebra", 1, &[]).await?;
    rig.arrive("zebra", ["last"]).await?;
    assert_eq!(rig.run("outbox-relay parked discard --topic mistake-1 --yes")?, "Discarded: 2501\n");
    let again = rig.launch("outbox-relay parked discard --topic mistake-1 --yes").to_command().output()?;
    assert_has(&failed(again)?, "nothing is parked for `mistake-1`");
    backlog_becomes(&rig, 0, 59).await
}

#[tokio::test]
async fn a_backlog_that_can_only_be_parked_is_passed_first_and_parked_afterwards() -> Result {
    let rig = with_a_small_topic().await?;
    let behind_a_refusal = publish("small", &["0:0#!"]) + &publish_numbers("small", 1..20_000, 1);
    rig.sql(&format!("{}; {behind_a_refusal}", publish_numbers("later", 0..30_000, 7))).await?;
    rig.sql(&(publish("jobs", &["k:good"]) + &publish("small", &["other:0"]))).await?;
    // Until this is dropped, only the first pages of each backlog can be parked.
    rig.sql("ALTER TABLE amends.parked ADD CONSTRAINT hold CHECK (id NOT BETWEEN 15000 AND 30000 AND id < 45000)")
        .await?;
    let mut relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["good"]).await?;
    rig.arrive("small", ["0"]).await?;

    relay.kill();
    rig.sql("ALTER TABLE amends.parked DROP CONSTRAINT hold").await?;
    rig.topics.add("later", 1, &[]).await?;
    relay.restart()?;
    backlog_becomes(&rig, 0, 20_000).await?;
    assert_in_key_order(&rig.arrivals("later", 30_000).await?);
    rig.limit_size("small", 1_000_000).await?;
    backlog_becomes(&rig, 0, 0).await?;
    assert_in_key_order(&rig.arrivals("small", 20_001).await?);
    Ok(())
}

#[tokio::test]
async fn a_topic_that_appears_while_its_backlog_is_being_skipped_keeps_its_order() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&publish_numbers("later", 0..40_000, 7)).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.expect("SELECT count(*) > 0 FROM amends.parked", ["true"]).await?;
    rig.topics.add("later", 2, &[]).await?;
    for round in 0..50 {
        let numbers = 40_000 + round * 100..40_100 + round * 100;
        rig.sql(&format!("{}; {}", publish_numbers("later", numbers.clone(), 7), publish_numbers("jobs", numbers, 7)))
            .await?;
    }
    backlog_becomes(&rig, 0, 0).await?;
    for (topic, count) in [("later", 45_000), ("jobs", 5000)] {
        assert_in_key_order(&rig.arrivals(topic, count).await?);
        assert_eq!(rig.read(topic)?.len(), count);
    }
    Ok(())
}

#[tokio::test]
async fn what_was_sent_of_a_key_before_it_was_blocked_is_not_parked_with_the_rest() -> Result {
    let rig = with_a_small_topic().await?;
    let (missing, refused) = (publish_numbers("later", 0..4200, 7), publish("small", &["0:50#!"]));
    let (before, after) = (publish_numbers("small", 0..50, 1), publish_numbers("small", 51..301, 1));
    rig.sql(&format!("{missing}; {before}; {missing}; {refused} {after}; {missing}; {missing}")).await?;
    let _relay = rig.start("outbox-relay")?;
    backlog_becomes(&rig, 0, 4 * 4200 + 251).await
}

#[tokio::test]
async fn thousands_of_missing_topics_hold_up_neither_a_good_one_nor_one_that_is_created() -> Result {
    let rig = Rig::new().await?;
    rig.sql("SELECT count(amends.publish('missing-' || n, 'k', 'test', n::text)) FROM generate_series(10001, 20000) n")
        .await?;
    rig.sql(&publish("jobs", &["k:good"])).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["good"]).await?;
    backlog_becomes(&rig, 0, 10_000).await?;
    rig.topics.add("missing-19999", 1, &[]).await?;
    rig.arrive("missing-19999", ["19999"]).await
}
