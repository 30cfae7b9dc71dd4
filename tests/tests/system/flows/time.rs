//! Deadlines, clocks and clean-up.

use std::time::Duration;

use amends::{Flow, Happening, Start, Status, StepState};
use amends_core::{
    Cause,
    wire::{Action, Decision},
};
use amends_test::Signal;
use amends_tests::{Act, Job, Order, Script, Timed};

use super::Shop;
use crate::{
    Result,
    support::{Console, Raw, Rig, Seen, assert_has, becomes, entry, from_dev, stuck},
};

impl Shop {
    async fn start_timed(&self, id: &str, deadline: Duration, acts: &[(&str, Act)]) -> Result {
        let (script, mut tx): (Script, _) = (
            acts.iter().map(|(part, act)| ((*part).to_owned(), act.clone())).collect(),
            self.rig.pool().begin().await?,
        );
        Timed::start_with(&mut tx, id, &script, Start::default().deadline(deadline)).await?;
        Ok(tx.commit().await?)
    }
}

#[tokio::test]
async fn a_step_whose_trigger_comes_after_the_compensations_is_refused() -> Result {
    let mut shop = Shop::open("").await?;
    shop.depot.kill();
    shop.start(Order, "1", []).await?;
    becomes(["open"], async || shop.effects("1").await).await?;
    shop.cancel(Order, "1").await?;
    let has_the_skip =
        |seen: &Seen| String::from_utf8_lossy(seen.payload.as_deref().unwrap_or_default()).contains("skipped");
    becomes(true, async || Ok(shop.rig.read("shop.saga-steps")?.iter().any(has_the_skip))).await?;
    let news = shop.rig.read("shop.saga-steps")?;

    // The depot hears it all in reverse, and has dealt with each before the next comes.
    let (relay, shop_service) = &mut shop.running;
    shop_service.kill();
    relay.kill();
    shop.rig.topics.clear().await?;
    for topic in ["shop.saga-steps", "depot.saga-steps", amends_core::wire::COMMANDS_TOPIC] {
        becomes(true, async || Ok(shop.rig.topics.add(topic, 1, &[]).await.is_ok())).await?;
    }
    shop.depot.restart()?;
    for (place, seen) in news.into_iter().rev().enumerate() {
        let payload = seen.payload.unwrap_or_default();
        shop.rig
            .produce(
                "shop.saga-steps",
                [Raw::event(&place.to_string(), payload).header("ce_type", "amends.saga.changed")],
            )
            .await?;
        shop.rig
            .expect(
                "SELECT step, state FROM amends.ledger WHERE service = 'depot' ORDER BY 1",
                ["pack skipped", "post skipped"],
            )
            .await?;
    }
    shop.rig.produce("shop.saga-steps", [Raw::event("last", "[]").header("ce_type", "amends.saga.changed")]).await?;
    shop.rig.expect("SELECT worker FROM amends.tasks WHERE worker LIKE 'depot/%'", ["depot/amends.saga-news"]).await?;
    assert_eq!(shop.effects("1").await?, ["open"]);
    Ok(())
}

#[tokio::test]
async fn a_deadline_and_a_success_that_land_together_have_one_outcome_and_a_late_timer_does_nothing() -> Result {
    let shop = Shop::open("").await?;
    shop.start_timed("in-time", Duration::from_hours(1), &[("reserve", Act::Wait)]).await?;
    shop.rig.tried("in-time").await?;
    shop.rig.sql("CREATE TABLE timers AS SELECT * FROM amends.tasks WHERE worker = 'shop/timed@1.review'").await?;
    shop.rig.expect("SELECT saga FROM timers", ["in-time"]).await?;
    shop.rig.heal("in-time").await?;
    shop.reaches("in-time", Status::Completed).await?;
    for step in 0..40 {
        shop.start_timed(&step.to_string(), Duration::from_millis(step * step), &[]).await?;
    }
    shop.rig.expect("SELECT FROM amends.sagas WHERE ended_at IS NULL", []).await?;
    let outcomes = "
        SELECT DISTINCT status = 'completed' AS completed,
               (SELECT count(*) FILTER (WHERE worker = 'reserve') - count(*) FILTER (WHERE worker = 'reserve/undo')
                FROM effects WHERE name = id) AS reserved,
               (SELECT count(*) FROM effects WHERE name = id AND worker = 'earmark/confirm') AS confirmed
        FROM amends.sagas WHERE service = 'shop' ORDER BY 1";
    shop.rig.expect(outcomes, ["false 0 0", "true 1 1"]).await?;
    let timers = "SELECT FROM amends.tasks WHERE worker LIKE 'shop/%'";
    shop.rig.expect(timers, []).await?;

    let all = "SELECT view FROM amends.sagas WHERE id = 'in-time' ORDER BY service";
    shop.rig.sql(r#"UPDATE amends.sagas SET view = regexp_replace(view, '"deadline":"\d{4}', '"deadline":"2000') WHERE id = 'in-time'"#).await?;
    let before = shop.rig.rows(all).await?;
    shop.rig.sql("INSERT INTO amends.tasks SELECT * FROM timers").await?;
    shop.rig.sql("UPDATE amends.tasks SET due_at = now() WHERE saga = 'in-time'").await?;
    shop.rig.expect(timers, []).await?;
    assert_eq!(shop.rig.rows(all).await?, before);
    Ok(())
}

#[tokio::test]
async fn a_near_deadline_fires_among_very_many_far_ones() -> Result {
    let mut shop = Shop::open("").await?;
    shop.depot.kill();
    shop.start_timed("far", Duration::from_hours(1), &[]).await?;
    shop.rig.expect("SELECT count(*) FROM amends.tasks WHERE worker = 'shop/timed@1.review'", ["1"]).await?;
    let many = "
        INSERT INTO amends.tasks (id, worker, flow, saga, due_at)
        SELECT gen_random_uuid(), worker, flow, saga, due_at + n * interval '1 ms' FROM amends.tasks, generate_series(1, 200000) n
        WHERE worker = 'shop/timed@1.review'";
    shop.rig.sql(many).await?;

    shop.start_timed("near", Duration::from_secs(2), &[]).await?;
    let saga = async || shop.console.api.saga("near", None).await;
    becomes(1, async || Ok(saga().await?.cancels.len())).await?;
    let saga = saga().await?;
    assert!(saga.cancels[0].at >= saga.deadline);
    shop.rig
        .expect("SELECT count(*) FROM amends.tasks WHERE saga = 'far' AND due_at > now() AND lease IS NULL", ["200001"])
        .await
}

#[tokio::test]
async fn a_step_stops_at_its_deadline_and_a_recovery_at_its_budget_of_time() -> Result {
    let shop = Shop::open("--attempts 1000 --pause-ms 300").await?;
    let failing = || Act::Fail("not now".to_owned());
    shop.start_timed("1", Duration::from_hours(1), &[("ship", failing()), ("reserve/undo", failing())]).await?;
    let [case] = shop.console.cases().await?;
    assert_eq!((&*stuck(&case).step, stuck(&case).cause), ("reserve", Cause::Budget));
    becomes(StepState::Failed, async || Ok(shop.console.api.saga("1", None).await?.steps[2].state)).await?;
    shop.reaches("1", Status::InterventionRequired).await?;
    let saga = shop.console.api.saga("1", None).await?;
    assert_has(saga.steps[2].rejection.as_deref().unwrap(), "deadline");

    // A person's retry is not held to a time that has already run out.
    shop.rig.heal("1").await?;
    shop.console.api.ask(case.id, Action::Retry, &Decision::default()).await?;
    shop.reaches("1", Status::Compensated).await
}

#[tokio::test]
async fn a_local_hold_is_confirmed_after_the_pivot() -> Result {
    let shop = Shop::open("").await?;
    shop.start_timed("1", Duration::from_hours(1), &[]).await?;
    shop.reaches("1", Status::Completed).await?;
    assert_eq!(shop.effects("1").await?, ["reserve", "earmark", "ship", "earmark/confirm"]);
    becomes(true, async || Ok(shop.console.api.saga("1", None).await?.timeline.len() == 6)).await?;
    let saga = shop.console.api.saga("1", None).await?;
    assert!(entry(&saga, "end", Happening::Completion).clock < entry(&saga, "earmark", Happening::Confirmation).clock);
    Ok(())
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it shifts a clock by LD_PRELOAD")]
async fn a_worker_whose_clock_is_ahead_takes_no_live_lease_and_fires_no_deadline() -> Result {
    let shop = Shop::open("").await?;
    shop.start_timed("1", Duration::from_mins(10), &[("reserve", Act::Wait)]).await?;
    shop.rig.tried("1").await?;
    let ahead = shop.rig.launch("fixture shop").with("LD_PRELOAD", &from_dev("FAKETIME_LIBRARY")?);
    let (ahead, _) = shop.rig.serve(ahead.with("FAKETIME", "+1h").with("FAKETIME_DONT_FAKE_MONOTONIC", "1")).await?;
    let logged: serde_json::Value = serde_json::from_str(ahead.log().lines().next().unwrap_or_default())?;
    shop.rig
        .expect(&format!("SELECT '{}' > now() + interval '50 min'", logged["timestamp"].as_str().unwrap()), ["true"])
        .await?;

    // It has been looking for work for as long as a lease lasts.
    let since = shop.rig.rows("SELECT now()").await?.concat();
    shop.rig
        .expect(
            &format!(
                "SELECT due_at > '{since}'::timestamptz + interval '12 s' FROM amends.tasks WHERE step = 'reserve'"
            ),
            ["true"],
        )
        .await?;
    shop.rig.expect("SELECT count(*) FROM tries", ["1"]).await?;
    shop.rig.heal("1").await?;
    shop.reaches("1", Status::Completed).await?;

    // And alone, it times things by the database.
    let mut shop = shop;
    shop.running.1.signal(Signal::SIGKILL)?;
    shop.start_timed("2", Duration::from_mins(10), &[]).await?;
    shop.reaches("2", Status::Completed).await?;
    shop.rig.expect("SELECT FROM amends.ledger WHERE (entry::json->>'at')::timestamptz > now()", []).await
}

#[tokio::test]
async fn an_event_whose_mark_has_been_cleaned_up_becomes_a_case_and_holds_nothing_back() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --retention-ms 1000")?, Console::start(&rig).await?);
    rig.publish([Job::new("old", Act::Succeed).keyed("k")]).await?;
    rig.produce("jobs", [Raw::event("timeless", r#"{"name": "timeless"}"#)]).await?;
    rig.effects(["old", "timeless"]).await?;
    rig.expect("SELECT kept_from FROM amends.inbox WHERE stream = 'jobs/worker jobs'", [""]).await?;

    rig.run("outbox-relay replay --since 1h --topic jobs")?;
    rig.produce("jobs", [Raw::event("timeless", r#"{"name": "timeless"}"#)]).await?;
    rig.publish([Job::new("new", Act::Succeed).keyed("k")]).await?;
    let [case] = console.cases().await?;
    assert_has(&case.error, "before the horizon");
    rig.effects(["old", "timeless", "new"]).await?;
    assert_has(
        &console.api.ask(case.id, Action::Retry, &Decision::default()).await.unwrap_err().to_string(),
        "never runs",
    );
    Ok(())
}

#[tokio::test]
async fn only_closed_sagas_are_cleaned_up_and_a_replay_of_one_never_runs() -> Result {
    let shop = Shop::open("--retention-ms 3000").await?;
    shop.start(Order, "open", [("pack", Act::Fail("no".to_owned()))]).await?;
    let [stuck] = shop.console.cases().await?;
    shop.start(Order, "closed", []).await?;
    shop.rig.expect("SELECT count(*) FROM effects WHERE name = 'closed'", ["3"]).await?;
    shop.rig.expect("SELECT id FROM amends.sagas UNION SELECT saga FROM amends.ledger", ["open"]).await?;

    shop.rig.run("outbox-relay replay --since 1h --topic shop.saga-steps")?;
    let refused = "SELECT DISTINCT worker FROM amends.tasks WHERE due_at IS NULL AND last_error LIKE '%before the horizon%' ORDER BY 1";
    shop.rig.expect(refused, ["depot/order@1.news", "shop/order@1.news"]).await?;
    shop.rig.heal("open").await?;
    shop.console.api.ask(stuck.id, Action::Retry, &Decision::default()).await?;
    becomes(["open", "pack", "post"], async || shop.effects("open").await).await?;
    assert_eq!(shop.effects("closed").await?, ["open", "pack", "post"]);
    Ok(())
}
