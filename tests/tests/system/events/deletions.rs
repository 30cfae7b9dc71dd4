//! No event is lost when someone deletes rows of the runtime's tables.

use amends_test::Signal;
use amends_tests::{Act, Job};

use crate::{
    Result,
    support::{Raw, Rig},
};

#[tokio::test]
async fn queued_events_whose_tasks_were_deleted_are_handled_in_order() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs --attempts 5 --pause-ms 3600000 --retention-ms 8000")?;
    let failing = |name| Job::new(name, Act::FailAtFirst(1));
    let behind = Job::new("second", Act::Succeed).keyed("first");
    rig.publish([failing("first"), behind, Job { key: None, ..failing("keyless") }]).await?;
    rig.expect("SELECT attempts FROM amends.tasks WHERE due_at > now() + interval '40 min'", ["1", "1"]).await?;

    rig.sql("DELETE FROM amends.tasks").await?;
    rig.effects(["first", "second", "keyless"]).await?;
    rig.expect("SELECT name FROM effects WHERE name <> 'keyless' ORDER BY place", ["first", "second"]).await
}

#[tokio::test]
async fn a_recreated_topic_is_read_from_its_beginning_though_its_stored_id_was_deleted() -> Result {
    let rig = Rig::new().await?;
    rig.produce("jobs", ["old-1", "old-2"].map(Raw::job)).await?;
    let mut service = rig.spawn(&rig.launch("fixture jobs").with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "10000"))?;
    rig.effects(["old-1", "old-2"]).await?;
    rig.sql("DELETE FROM amends.partitions").await?;

    service.signal(Signal::SIGSTOP)?;
    rig.recreate("jobs", 1).await?;
    rig.produce("jobs", ["new-1", "new-2", "new-3"].map(Raw::job)).await?;
    service.signal(Signal::SIGCONT)?;
    rig.effects(["old-1", "old-2", "new-1", "new-2", "new-3"]).await
}
