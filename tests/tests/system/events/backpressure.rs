//! A handler whose backlog is full.

use amends_tests::{Act, Job};

use crate::{
    Result,
    support::{Rig, becomes},
};

const JOBS: usize = 400;

#[tokio::test]
async fn a_full_handlers_events_wait_in_kafka_and_hold_back_no_other_handler() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service("jobs --handlers stuck,sound --attempts 1 --backlog 1000000")?;
    let poison = Job { only: Some("stuck".to_owned()), ..Job::new("0", Act::Fail("no".to_owned())).keyed("k") };
    rig.publish([poison]).await?;
    rig.expect("SELECT count(*) FROM amends.tasks WHERE case_id IS NOT NULL", ["1"]).await?;

    // Each wave is smaller than the limit, and all of them are four times it.
    let job =
        |n: usize| Job { padding: "x".repeat(10_000).into(), ..Job::new(&n.to_string(), Act::Succeed).keyed("k") };
    let handled = |worker| format!("SELECT count(*), count(DISTINCT name) FROM effects WHERE worker = '{worker}'");
    for first in (1..JOBS).step_by(40) {
        let end = JOBS.min(first + 40);
        rig.publish((first..end).map(job)).await?;
        rig.expect(&handled("sound"), [&format!("{end} {end}")]).await?;
    }
    rig.expect("SELECT count(*) BETWEEN 40 AND 160 FROM amends.queue", ["true"]).await?;

    // The offset has waited for them, and the next process knows that the backlog is full.
    service.restart()?;
    rig.publish([job(JOBS)]).await?;
    let all = format!("{0} {0}", JOBS + 1);
    rig.expect(&handled("sound"), [&all]).await?;
    rig.expect("SELECT count(*) BETWEEN 40 AND 160 FROM amends.queue", ["true"]).await?;

    rig.heal("0").await?;
    rig.sql("UPDATE amends.tasks SET due_at = now() WHERE case_id IS NOT NULL").await?;
    rig.expect(&handled("stuck"), [&all]).await?;
    let overtaken = "
        SELECT name FROM (SELECT name, lag(name::int) OVER (PARTITION BY worker ORDER BY place) AS last FROM effects) e
        WHERE name::int <> last + 1";
    rig.expect(overtaken, []).await?;
    rig.expect(&handled("sound"), [&all]).await
}

#[tokio::test]
async fn a_topic_whose_only_handler_is_full_is_paused_and_then_read_on() -> Result {
    let rig = Rig::new().await?;
    let _relay = rig.start("outbox-relay")?;
    let (_service, url) = rig.serve(rig.launch("fixture jobs --backlog 1")).await?;
    let gauge = async |value: u8| {
        let line = format!(r#"amends_backlog_full{{worker="worker"}} {value}"#);
        becomes(true, async || Ok(reqwest::get(format!("{url}/metrics")).await?.text().await?.contains(&line))).await
    };
    rig.publish([Job::new("first", Act::Wait)]).await?;
    gauge(1).await?;
    for name in ["second", "third"] {
        rig.publish([Job::new(name, Act::Succeed).keyed("first")]).await?;
    }
    rig.arrivals("jobs", 3).await?;
    gauge(1).await?;
    rig.expect("SELECT count(*) FROM amends.queue", ["1"]).await?;

    rig.heal("first").await?;
    rig.expect("SELECT name FROM effects ORDER BY place", ["first", "second", "third"]).await?;
    gauge(0).await
}
