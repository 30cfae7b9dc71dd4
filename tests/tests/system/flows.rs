//! The flow layer, with local steps that misbehave as the saga's input says.

mod direct;
mod load;
mod time;

use amends::{Cancelled, Flow, Started, Status, StepState};
use amends_core::wire::{Action, Subject, console::CaseState};
use amends_test::{Process, Signal, eventually};
use amends_tests::{Act, Order, Pack, Rush, Script};

use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, becomes, succeeded},
};

/// The fixture's two services, with one relay and one database between them.
struct Shop {
    console: Console,
    running: (Process, Process),
    depot: Process,
    rig: Rig,
}

impl Shop {
    async fn open(arguments: &str) -> Result<Self> {
        let rig = Rig::new().await?;
        for topic in ["shop.saga-steps", "depot.saga-steps"] {
            rig.topics.add(topic, 2, &[]).await?;
        }
        let (running, depot) =
            (rig.service(&format!("shop {arguments}"))?, rig.start(&format!("fixture depot {arguments}"))?);
        Ok(Self { console: Console::start(&rig).await?, running, depot, rig })
    }

    async fn start<F: Flow<Input = Script>, const N: usize>(
        &self,
        _: F,
        id: &str,
        acts: [(&str, Act); N],
    ) -> Result<Started> {
        let mut tx = self.rig.pool().begin().await?;
        let started =
            F::start(&mut tx, id, &acts.into_iter().map(|(part, act)| (part.to_owned(), act)).collect()).await?;
        tx.commit().await?;
        Ok(started)
    }

    async fn cancel<F: Flow>(&self, _: F, id: &str) -> Result<Cancelled> {
        let mut tx = self.rig.pool().begin().await?;
        let answer = F::cancel(&mut tx, id, "changed plans").await?;
        tx.commit().await?;
        Ok(answer)
    }

    /// Waits until both the starter and the console say `status`.
    async fn reaches(&self, id: &str, status: Status) -> Result {
        let starters = format!("SELECT status FROM amends.sagas WHERE service = 'shop' AND id = '{id}'");
        self.rig.expect(&starters, [&status.to_string()]).await?;
        becomes(status, async || Ok(self.console.api.saga(id, None).await?.summary.status)).await
    }

    async fn effects(&self, id: &str) -> Result<Vec<String>> {
        self.rig.rows(&format!("SELECT worker FROM effects WHERE name = '{id}' ORDER BY place")).await
    }
}

#[tokio::test]
async fn a_saga_starts_once_and_a_late_cancel_is_told_so() -> Result {
    let shop = Shop::open("").await?;
    assert_eq!(shop.start(Order, "1", []).await?, Started::Now);
    assert_eq!(shop.start(Order, "1", []).await?, Started::Before);
    assert_has(&shop.start(Order, "1", [("pack", Act::Reject)]).await.unwrap_err().to_string(), "another start");
    assert_has(&shop.start(Order, "no spaces", []).await.unwrap_err().to_string(), "not a valid saga id");
    let huge = [("pack", Act::Fail("x".repeat(200_000)))];
    assert_has(&shop.start(Order, "2", huge).await.unwrap_err().to_string(), "the limit is 131072");

    shop.reaches("1", Status::Completed).await?;
    assert_eq!(shop.effects("1").await?, ["open", "pack", "post"]);
    assert_eq!(shop.cancel(Order, "1").await?, Cancelled::TooLate);
    Ok(())
}

#[tokio::test]
async fn a_rejected_step_leaves_no_write_or_event_and_the_earlier_ones_are_undone_from_their_receipts() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Order, "1", [("pack", Act::Reject)]).await?;
    shop.reaches("1", Status::Compensated).await?;

    assert_eq!(shop.effects("1").await?, ["open", "open/undo"]);
    shop.rig.expect("SELECT count(*) FROM amends.outbox WHERE topic = 'done'", ["2"]).await?;
    let history =
        ["open done", "open compensating", "open compensated from the receipt order:1:open:v1", "pack failed"];
    shop.rig
        .expect("SELECT step, state, entry::json->>'note' FROM amends.ledger WHERE state <> 'skipped' ORDER BY step, version", history)
        .await?;
    let saga = Order::saga(&mut *shop.rig.pool().acquire().await?, "1").await?.unwrap();
    assert_eq!(saga.rejection::<Pack>()?.as_deref(), Some("1 is not wanted"));
    Ok(())
}

#[tokio::test]
async fn spent_retries_compensate_nothing_and_a_compensation_has_its_own_allowance() -> Result {
    let shop = Shop::open("--attempts 3").await?;
    // `pack` spends one allowance, and all of a second. Its undo then needs all of its own.
    let acts = [("pack", Act::FailAtFirst(5)), ("post", Act::Reject), ("pack/undo", Act::FailAtFirst(2))];
    shop.start(Order, "1", acts).await?;
    let [case] = shop.console.cases().await?;
    shop.reaches("1", Status::InterventionRequired).await?;
    assert_eq!((case.attempts, shop.effects("1").await?), (3, vec!["open".to_owned()]));
    // The console judges a request only once the step's own news has reached it.
    let offers = async || anyhow::Ok(shop.console.api.case(case.id).await?.offers);
    becomes(true, async || Ok(offers().await?.iter().any(|offer| offer.action == Action::Retry))).await?;
    let discard = shop.console.api.ask(case.id, Action::Discard, &Default::default()).await;
    assert_has(&discard.unwrap_err().to_string(), "cannot be discarded");

    shop.console.settle(&case, Action::Retry, CaseState::Resolved).await?;
    shop.reaches("1", Status::Compensated).await?;
    assert_eq!(shop.effects("1").await?, ["open", "pack", "pack/undo", "open/undo"]);
    shop.rig.expect("SELECT attempt FROM tries WHERE worker = 'pack/undo' ORDER BY place", ["1", "2", "3"]).await
}

#[tokio::test]
async fn a_cancel_and_completion_never_both_win() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Order, "warm", []).await?;
    shop.reaches("warm", Status::Completed).await?;
    let mut answers = Vec::new();
    for id in (0..40).map(|n| n.to_string()) {
        shop.start(Order, &id, []).await?;
        // Each cancel comes one change later than the last, and then from the beginning again.
        let progress = format!("SELECT count(*) >= {} FROM amends.ledger WHERE saga = '{id}'", answers.len() % 5);
        shop.rig.expect(&progress, ["true"]).await?;
        answers.push((shop.cancel(Order, &id).await?, id));
    }

    shop.rig
        .expect("SELECT FROM amends.sagas WHERE service = 'shop' AND status IN ('running', 'compensating')", [])
        .await?;
    for (answer, id) in &answers {
        let effects = shop.effects(id).await?;
        let in_effect = |step: &str| effects.contains(&step.to_owned()) && !effects.contains(&format!("{step}/undo"));
        assert_eq!([in_effect("open"), in_effect("pack")], [*answer == Cancelled::TooLate; 2], "{id}: {effects:?}");
    }
    assert!(
        [Cancelled::TooLate, Cancelled::Requested].iter().all(|kind| answers.iter().any(|(answer, _)| answer == kind))
    );
    Ok(())
}

#[tokio::test]
async fn a_silent_owner_makes_a_case_and_holds_an_undo_only_so_long() -> Result {
    let mut shop = Shop::open("").await?;
    shop.depot.kill();
    shop.start(Rush, "1", []).await?;
    let [case] = shop.console.cases().await?;
    assert_has(&case.error, "waits for depot (step `wire` is pending)");
    assert_eq!(shop.console.api.saga("1", None).await?.summary.status, Status::InterventionRequired);

    assert_eq!(shop.cancel(Rush, "1").await?, Cancelled::Requested);
    becomes(["draft", "draft/undo"], async || shop.effects("1").await).await?;
    shop.depot.restart()?;
    shop.reaches("1", Status::Compensated).await?;
    assert_eq!(shop.console.api.case(case.id).await?.state, CaseState::Resolved);
    Ok(())
}

#[tokio::test]
async fn a_call_in_doubt_is_not_repeated_where_the_provider_has_no_keys() -> Result {
    let mut shop = Shop::open("--attempts 5").await?;
    shop.start(Rush, "error", [("wire", Act::Fail("connection reset".into()))]).await?;
    shop.start(Rush, "crash", [("wire", Act::Wait)]).await?;
    shop.rig.expect("SELECT count(*) FROM tries WHERE worker = 'wire'", ["2"]).await?;
    shop.depot.restart()?;

    for id in ["error", "crash"] {
        let stuck = async || {
            Ok(shop
                .console
                .api
                .saga(id, None)
                .await?
                .cases
                .into_iter()
                .find(|case| matches!(case.subject, Subject::Step(_))))
        };
        becomes(true, async || stuck().await.map(|case| case.is_some())).await?;
        let case = stuck().await?.unwrap();
        becomes(StepState::Stuck, async || Ok(shop.console.api.saga(id, None).await?.steps[1].state)).await?;
        let refused = shop.console.api.ask(case.id, Action::Retry, &Default::default()).await;
        assert_has(&refused.unwrap_err().to_string(), "could take effect twice");
        assert_eq!(shop.effects(id).await?, ["draft", "wire"]);
    }
    Ok(())
}

#[tokio::test]
async fn saga_news_that_is_repeated_or_unusable_stops_nothing() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Order, "1", []).await?;
    shop.reaches("1", Status::Completed).await?;
    let news = |id: &str, payload: &str| Raw::event(id, payload).header("ce_type", "amends.saga.changed");
    let old: Vec<_> = shop
        .rig
        .read("shop.saga-steps")?
        .into_iter()
        .filter_map(|seen| String::from_utf8(seen.payload?).ok())
        .collect();
    let again = old.iter().rev().enumerate().map(|(id, payload)| news(&id.to_string(), payload));
    let contradiction = news("contradiction", &old[0].replace(r#""input":{}"#, r#""input":{"a":"Panic"}"#));
    let future =
        news("future", &old[0].replace(r#""version":1"#, r#""version":2"#).replace(r#""id":"1""#, r#""id":"9""#));
    let unknown = |id: &str| old[0].replace(r#""flow":"order""#, &format!(r#""flow":"{id}""#));
    let (undeployed, foreign) =
        (news("new", &unknown("new")), news("foreign", &unknown("foreign").replace("depot", "mill")));
    shop.rig
        .produce("shop.saga-steps", again.chain([contradiction, news("noise", "[]"), future, undeployed, foreign]))
        .await?;

    shop.start(Order, "2", []).await?;
    shop.reaches("2", Status::Completed).await?;
    let kept = [
        "depot/amends.saga-news true",
        "depot/new@1.news false",
        "depot/order@1.news true",
        "depot/order@2.news false",
    ];
    let depots =
        r#"SELECT worker, due_at IS NULL FROM amends.tasks WHERE worker LIKE 'depot/%' ORDER BY worker COLLATE "C""#;
    shop.rig.expect(depots, kept).await?;
    assert_eq!(shop.effects("1").await?, ["open", "pack", "post"]);
    Ok(())
}

#[tokio::test]
async fn a_call_that_sent_nothing_may_be_repeated_under_any_contract() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Rush, "1", [("wire", Act::FailUnsent)]).await?;
    shop.reaches("1", Status::Completed).await?;
    shop.rig
        .expect("SELECT state FROM amends.ledger WHERE step = 'wire' ORDER BY version", ["running", "running", "done"])
        .await
}

#[tokio::test]
async fn an_answer_that_comes_after_its_lease_is_lost_still_settles_the_step_and_its_case() -> Result {
    let mut shop = Shop::open("").await?;
    shop.start(Rush, "1", [("wire", Act::Wait)]).await?;
    shop.rig.expect("SELECT count(*) FROM tries WHERE worker = 'wire'", ["1"]).await?;
    shop.depot.signal(Signal::SIGSTOP)?;
    let _successor = shop.rig.start("fixture depot")?;
    shop.rig.expect("SELECT due_at IS NULL FROM amends.tasks WHERE worker = 'depot/rush@1/wire'", ["true"]).await?;

    shop.rig.heal("1").await?;
    shop.depot.signal(Signal::SIGCONT)?;
    shop.reaches("1", Status::Completed).await?;
    shop.console.cases::<0>().await?;
    assert_eq!(shop.effects("1").await?, ["draft", "wire"]);
    Ok(())
}

#[tokio::test]
async fn a_saga_that_an_open_transaction_has_locked_holds_up_no_other() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Order, "locked", [("pack", Act::Wait)]).await?;
    shop.rig.expect("SELECT count(*) FROM tries WHERE worker = 'pack'", ["1"]).await?;
    let mut slow = shop.rig.pool().begin().await?;
    Order::cancel(&mut slow, "locked", "second thoughts").await?;
    shop.rig.heal("locked").await?;
    becomes(["open", "pack", "post"], async || shop.effects("locked").await).await?;

    // Among these is one whose news comes behind the locked saga's, on its partition.
    for id in ["1", "2", "3", "4"] {
        shop.start(Order, id, []).await?;
        shop.reaches(id, Status::Completed).await?;
    }
    slow.rollback().await?;
    shop.reaches("locked", Status::Completed).await
}

#[tokio::test]
async fn a_step_that_its_owner_has_forgotten_is_not_taken_for_done() -> Result {
    let shop = Shop::open("").await?;
    shop.start(Order, "1", []).await?;
    shop.reaches("1", Status::Completed).await?;
    shop.rig.expect("SELECT status FROM amends.sagas WHERE service = 'depot'", ["completed"]).await?;
    shop.rig.sql("DELETE FROM amends.sagas WHERE service = 'depot'").await?;

    let last = shop.rig.read("shop.saga-steps")?.pop().and_then(|seen| seen.payload).unwrap();
    shop.rig.produce("shop.saga-steps", [Raw::event("again", last).header("ce_type", "amends.saga.changed")]).await?;
    let complaint =
        "SELECT last_error LIKE '%was its database restored?' FROM amends.tasks WHERE worker = 'depot/order@1.news'";
    shop.rig.expect(complaint, ["true"]).await?;
    shop.rig.expect("SELECT FROM amends.sagas WHERE service = 'depot'", []).await
}

/// The saga may end before the service gets to its own announcement, which is only of open ones.
#[tokio::test]
async fn a_service_that_hears_an_open_saga_told_again_tells_its_own_history() -> Result {
    let shop = Shop::open("--attempts 1").await?;
    shop.start(Order, "1", [("pack", Act::Fail("jammed".to_owned()))]).await?;
    shop.reaches("1", Status::InterventionRequired).await?;

    let last = shop.rig.read("shop.saga-steps")?.pop().and_then(|seen| seen.payload).unwrap();
    let news = serde_json::to_vec(&amends::SagaChanged {
        again: true,
        entries: Vec::new(),
        ..serde_json::from_slice(&last)?
    })?;
    shop.rig.produce("shop.saga-steps", [Raw::event("again", news).header("ce_type", "amends.saga.changed")]).await?;
    // Once as it happened, and once in answer. An announcement of the depot's own would say `again`.
    let told = "
        SELECT count(*) > 1 FROM amends.outbox, encode(payload, 'escape') news
        WHERE topic = 'depot.saga-steps' AND news ~ 'escalation' AND news !~ '\"again\"'";
    shop.rig.expect(told, ["true"]).await
}

#[tokio::test]
async fn a_pause_opens_its_case_also_after_the_row_of_an_earlier_one_was_deleted() -> Result {
    let shop = Shop::open("").await?;
    let ask = async |action| {
        let line = format!("flows {action} order pack --yes");
        eventually("the console to know the flow", async || succeeded(shop.console.cli(&line)?)).await
    };
    ask("pause").await?;
    shop.console.cases::<1>().await?;
    ask("resume").await?;
    shop.console.cases::<0>().await?;
    // A version counts seconds.
    shop.rig.expect("SELECT now() > max(created_at) + interval '1 s' FROM amends.outbox", ["true"]).await?;
    shop.rig.sql("DELETE FROM amends.pauses").await?;

    ask("pause").await?;
    shop.console.cases::<1>().await.map(drop)
}
