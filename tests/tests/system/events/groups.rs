//! Work that shares a transaction does not share its troubles.

use std::time::Duration;

use amends_tests::{Act, Job};
use anyhow::bail;

use crate::{
    Result,
    support::{Console, Rig, assert_has, becomes},
};

/// With one transaction at a time and one attempt each, an innocent that is charged becomes a case.
const ONE_GROUP: &str = "jobs --concurrency 1 --attempts 1";

/// Publishes rounds of jobs with `act` in their midst, until it has run behind others in one
/// transaction. A group never waits to fill, so that cannot be forced. Returns how many rounds it took.
async fn in_company(rig: &Rig, act: Act, mut meanwhile: impl FnMut() -> Result) -> Result<usize> {
    for round in 1..=20 {
        let innocent = |n| Job::new(&format!("innocent {round}.{n}"), Act::Succeed);
        let culprit = Job::new(&format!("culprit {round}"), act.clone());
        rig.publish((0..8).map(innocent).chain([culprit]).chain((8..16).map(innocent))).await?;
        becomes([(16 * round).to_string()], async || {
            meanwhile()?;
            rig.rows("SELECT count(*) FROM effects WHERE name LIKE 'innocent%'").await
        })
        .await?;
        if !rig.rows("SELECT FROM tries WHERE name LIKE 'culprit%' AND company > 0").await?.is_empty() {
            return Ok(round);
        }
    }
    bail!("no group formed")
}

#[tokio::test]
async fn what_one_member_sets_does_not_reach_the_next() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service(ONE_GROUP)?;
    let act = Act::Sql("SET LOCAL app.tenant = 'acme'; SET ROLE pg_monitor".into());
    let followed = "SELECT FROM effects a JOIN effects b USING (tx) WHERE a.name LIKE 'culprit%' AND b.place > a.place";
    for round in 0.. {
        rig.publish((0..20).map(|n| Job::new(&format!("culprit {round}.{n}"), act.clone()))).await?;
        rig.expect("SELECT count(*) FROM effects", [&(20 * (round + 1)).to_string()]).await?;
        if !rig.rows(followed).await?.is_empty() {
            break;
        }
        assert!(round < 20, "no group formed");
    }
    rig.expect("SELECT DISTINCT tenant, role = session_user FROM effects", ["true"]).await?;
    rig.expect("SELECT count(*) - count(DISTINCT name) FROM tries", ["0"]).await
}

#[tokio::test]
async fn a_broken_deferred_constraint_is_charged_to_its_author_alone() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service(ONE_GROUP)?;
    let rounds = in_company(&rig, Act::Sql("INSERT INTO deferred VALUES (1), (1)".into()), || Ok(())).await?;
    let dead = "SELECT count(*) FROM amends.tasks WHERE due_at IS NULL AND last_error LIKE '%deferred_n_key%'";
    rig.expect(dead, [&rounds.to_string()]).await
}

#[tokio::test]
async fn a_member_that_aborts_the_process_costs_the_others_no_attempt() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service(ONE_GROUP)?;
    let console = Console::start(&rig).await?;
    let mut revive = || if service.exit_status().is_some() { service.restart() } else { Ok(()) };
    let rounds = in_company(&rig, Act::Abort, &mut revive).await?;

    becomes(rounds, async || {
        revive()?;
        Ok(console.api.cases(&()).await?.items.len())
    })
    .await?;
    for case in console.api.cases(&()).await?.items {
        assert_has(&case.error, "the process died");
        assert_has(&String::from_utf8(console.api.payload(case.id).await?)?, "culprit");
    }
    Ok(())
}

#[tokio::test]
async fn a_member_that_hangs_is_put_out_of_its_group_with_no_attempt_spent() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service(ONE_GROUP)?;
    let rounds = in_company(&rig, Act::Sleep(Duration::from_millis(1500)), || Ok(())).await?;
    rig.expect("SELECT count(*) FROM effects", [&(17 * rounds).to_string()]).await?;
    rig.expect("SELECT FROM effects a JOIN effects b USING (tx) WHERE a.name LIKE 'culprit%' AND a.name <> b.name", [])
        .await
}

#[tokio::test]
async fn a_quick_handler_that_turns_slow_leaves_a_transaction_to_the_others() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs --handlers a,b --concurrency 3")?;
    rig.publish((0..20).map(|n| Job::new(&format!("warm {n}"), Act::Succeed))).await?;
    rig.expect("SELECT count(*) FROM effects", ["40"]).await?;

    rig.publish((0..20).map(|n| Job { only: Some("a".into()), ..Job::new(&format!("hangs {n}"), Act::Wait) })).await?;
    rig.expect("SELECT count(*) FROM effects WHERE worker = 'b'", ["40"]).await?;
    rig.publish([Job::new("later", Act::Succeed)]).await?;
    rig.expect("SELECT worker FROM effects WHERE name = 'later'", ["b"]).await
}
