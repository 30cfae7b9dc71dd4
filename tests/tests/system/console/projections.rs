//! What the console makes of events, however they are batched. They are those of a recorded run of the trip system.

use std::collections::{BTreeMap, BTreeSet};

use amends_core::wire::{DEAD_LETTERS_TOPIC, FLOWS_TOPIC, SagaChanged, Subject, step_topic};
use amends_test::eventually;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, becomes, project_file, rows},
};

#[derive(Deserialize)]
struct Recorded {
    topic: String,
    key: String,
    payload: String,
}

/// A console that knows the recorded flows.
struct Replay {
    console: Console,
    rig: Rig,
    recorded: Vec<Recorded>,
}

impl Replay {
    async fn start() -> Result<Self> {
        let (rig, recording) = (Rig::new().await?, project_file("tests/releases/v1/stored/trips/kafka.jsonl")?);
        // One record of the application's is not text.
        let recorded: Vec<Recorded> = recording.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        rig.topics.add(&step_topic("trips"), 1, &[]).await?;
        let flows = recorded.iter().filter(|record| record.topic == FLOWS_TOPIC);
        rig.produce(FLOWS_TOPIC, flows.map(|flow| event("amends.flow.declared", &flow.key, &flow.payload))).await?;
        Ok(Self { console: Console::start(&rig).await?, rig, recorded })
    }

    fn saga_events(&self) -> impl DoubleEndedIterator<Item = &Recorded> {
        self.recorded.iter().filter(|record| record.topic.ends_with(".saga-steps"))
    }

    /// Sends `events` under new ids, and waits until the console has handled them.
    async fn send(&self, events: impl Iterator<Item = &Recorded>) -> Result {
        let events: Vec<_> = events.map(|record| event("amends.saga.changed", &record.key, &record.payload)).collect();
        let inbox = "SELECT count(*) FROM amends.inbox WHERE stream LIKE '%/timelines %'";
        let handled = self.rows(inbox).await?[0].parse::<usize>()? + events.len();
        self.rig.produce(&step_topic("trips"), events).await?;
        becomes([handled.to_string()], async || self.rows(inbox).await).await?;
        becomes([""; 0], async || self.rows("SELECT topic FROM amends.queue").await).await
    }

    async fn report(&self, kind: &str, report: Value) -> Result {
        let key = report["case"].as_str().unwrap();
        self.rig.produce(DEAD_LETTERS_TOPIC, [event(kind, key, &report.to_string())]).await
    }

    async fn rows(&self, query: &str) -> Result<Vec<String>> {
        rows(self.console.database.pool(), query).await
    }
}

fn event(kind: &str, key: &str, payload: &str) -> Raw {
    Raw { key: Some(key.into()), ..Raw::event(&Uuid::new_v4().to_string(), payload).header("ce_type", kind) }
}

#[tokio::test]
async fn events_in_any_order_give_the_same_sagas_and_counts_and_copies_rewrite_nothing() -> Result {
    let replay = Replay::start().await?;
    let (mut views, mut entries, mut effects) = (BTreeMap::new(), BTreeSet::new(), 0);
    for record in replay.saga_events() {
        let SagaChanged { saga, entries: added, .. } = serde_json::from_str(&record.payload)?;
        let saga = saga.without_data();
        for entry in added {
            let is_new = entries.insert(format!("{} {} {}", saga.id, entry.step, entry.version));
            effects += usize::from(is_new && entry.happening.to_string() == "effect");
        }
        views.entry(saga.id.to_string()).or_insert_with(|| saga.clone()).merge(&saga)?;
    }

    replay.send(replay.saga_events().rev().chain(replay.saga_events())).await?;
    // The others are long overdue, and get cases.
    let versions = "SELECT id, xmin::text, ctid::text FROM console.sagas WHERE ended_at IS NOT NULL ORDER BY id";
    let before = replay.rows(versions).await?;
    replay.send(replay.saga_events()).await?;
    assert_eq!(replay.rows(versions).await?, before);

    let stored = replay.rows(r#"SELECT view FROM console.sagas ORDER BY id COLLATE "C""#).await?;
    assert_eq!(stored, views.values().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>()?);
    assert_eq!(BTreeSet::from_iter(replay.rows("SELECT saga, step, version FROM console.entries").await?), entries);
    let counts = "SELECT sum(n) FROM console.tallies WHERE what IN ('effect', 'started') GROUP BY what ORDER BY what";
    assert_eq!(replay.rows(counts).await?, [effects.to_string(), views.len().to_string()]);
    Ok(())
}

#[tokio::test]
async fn an_erasure_reaches_the_sagas_late_dead_letter_and_not_another_flows_case_of_that_id() -> Result {
    let (replay, id) = (Replay::start().await?, "T-1041");
    replay.send(replay.saga_events().filter(|record| record.key == id)).await?;
    let saga = replay.console.api.saga(id, None).await?.summary;
    eventually("the erasure", async || replay.console.api.erase(&saga).await).await?;
    assert_eq!(replay.rows("SELECT step FROM console.entries").await?, [""; 0]);

    let is_a_stuck_step =
        |record: &&Recorded| record.topic == DEAD_LETTERS_TOPIC && record.payload.contains(r#""kind":"step""#);
    let mut of_another_flow: Value =
        serde_json::from_str(&replay.recorded.iter().find(is_a_stuck_step).unwrap().payload)?;
    (of_another_flow["subject"]["flow"], of_another_flow["subject"]["saga"]) = (json!("tour"), json!(id));
    replay.report("amends.case.opened", of_another_flow).await?;
    let (case, record) = (Uuid::new_v4(), json!({ "key": id, "headers": [], "payload": "confidential" }));
    replay.report("amends.case.part", json!({ "case": case, "index": 0, "text": record.to_string() })).await?;
    let subject = json!({ "kind": "record", "handler": "trip@1", "topic": step_topic("trips"), "partition": 0, "offset": 0, "key": id });
    let opened = json!({
        "case": case, "version": 1, "service": "hotels", "at": "2100-01-01T00:00:00Z", "attempts": 1, "error": "confidential", "subject": subject,
    });
    replay.report("amends.case.opened", opened).await?;

    let [stuck, dead] = replay.console.cases().await?;
    assert_eq!(replay.rows("SELECT text FROM console.case_parts").await?, [""; 0]);
    assert_has(&dead.error, "has been erased");
    assert!(matches!(stuck.subject, Subject::Step(stuck) if stuck.customer.is_some()));
    Ok(())
}
