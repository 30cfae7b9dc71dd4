//! The harness and the explorer, on a shop that can be given the bugs that compensations often have.

mod batches;
mod sharing;
mod shop;

use std::time::Duration;

use amends::{Answer, Flow, Status, StepState};
use amends_test::{Action, Decision, Exploration, Saga, World, explore};
use shop::{Bug, Careless, Consent, Loan, Sale, Till};

type Result<T = (), E = anyhow::Error> = anyhow::Result<T, E>;

fn sale(bug: Option<Bug>) -> Exploration<'static> {
    explore(async move |world| shop::open(world, bug).await, Sale, &500, shop::is_in_order)
}

async fn finding(exploration: Exploration<'_>) -> String {
    exploration.await.expect_err("it found nothing").to_string()
}

#[tokio::test]
#[ignore = "slow"]
async fn a_sound_flow_of_four_steps_survives_every_single_fault() -> Result {
    let runs = sale(None).await?.runs;
    let expected = [
        "reject@reserve",
        "crash-before-commit@reserve",
        "crash-before-call@charge",
        "lose-reply@publish",
        "crash-after-commit@ship",
        "cancel@charge",
        "duplicate@charge:done",
        "delay@publish:done>shipping",
        "stall@start>orders",
        "crash-after-storing@start",
        "fail@mailings",
        "reject@ship fail-for-good@publish/undo",
        "reject@ship crash-before-commit@charge/undo",
        "reject@charge crash-before-commit@reserve/undo",
    ];
    for run in expected {
        assert!(runs.iter().any(|one| one == run), "`{run}` is not among {runs:#?}");
    }
    Ok(())
}

#[tokio::test]
async fn pairs_and_seeded_deeper_runs_are_tried_on_request() -> Result {
    let till = || explore(async |world| shop::open_a_till(world).await, Till, &500, async |_, (), _| Ok(()));
    let (pairs, random) = (till().pairs().await?.runs, till().random(7, 6, 5).await?.runs);
    assert!(pairs.iter().any(|run| run == "lose-reply@pay crash-before-call@pay#2"), "{pairs:#?}");
    assert!(random.iter().any(|run| run.split(' ').count() >= 4), "{random:#?}");
    assert_eq!(till().random(7, 6, 5).await?.runs, random);
    Ok(())
}

#[tokio::test]
async fn a_refund_that_ignores_its_key_is_caught_and_can_be_replayed() {
    let found = finding(sale(Some(Bug::RefundIgnoresItsKey))).await;
    let faults = found.split("AMENDS_REPLAY='").nth(1).unwrap().split('\'').next().unwrap();
    assert!(
        ["reject@publish lose-reply@charge/undo", "reject@publish crash-before-commit@charge/undo"].contains(&faults),
        "{found}"
    );
    assert!(found.contains("the customer has paid -500") && found.contains("charge compensation_unknown"), "{found}");
    assert!(
        found.ends_with("cargo test a_refund_that_ignores_its_key_is_caught_and_can_be_replayed -- --include-ignored"),
        "{found}"
    );
    assert_eq!(finding(sale(Some(Bug::RefundIgnoresItsKey)).only(faults)).await, found);
    sale(None).only(faults).await.unwrap();
}

#[tokio::test]
#[ignore = "slow"]
async fn a_toggle_that_is_used_as_an_undo_is_caught() {
    let found = finding(sale(Some(Bug::ToggleAsUndo))).await;
    assert!(found.contains("@publish/undo`: the pages are"), "{found}");
}

#[tokio::test]
#[ignore = "slow"]
async fn an_undo_that_looks_its_target_up_by_name_is_caught() {
    let found = finding(sale(Some(Bug::UndoByName))).await;
    assert!(found.contains("@publish/undo`: the older page is gone"), "{found}");
}

#[tokio::test]
async fn a_missing_needs_edge_is_caught() {
    let found = finding(explore(async |world| shop::open(world, None).await, Careless, &500, shop::is_in_order)).await;
    assert!(found.starts_with("with `reject@ship fail-for-good@publish/undo`: a live page has no stock"), "{found}");
}

#[tokio::test]
async fn an_undo_that_can_never_work_is_caught_whatever_the_invariant() {
    let setup = async |world: &mut World| shop::open(world, Some(Bug::TypoInAnUndo)).await;
    let found = finding(explore(setup, Sale, &500, async |_, _, _| Ok(())).only("reject@charge")).await;
    assert!(found.starts_with("with `reject@charge`: no retry mends `sale / reserve compensation"), "{found}");
    assert!(found.contains(r#"column "released""#), "{found}");
}

#[tokio::test]
async fn steps_behind_a_question_are_named_as_unreached_until_it_is_answered() -> Result {
    let unanswered = explore(shop::open_a_library, Loan, &(), async |_, (), _| Ok(())).await?;
    assert_eq!(unanswered.unreached, ["lend", "remind"]);

    let with_consent = async |world: &mut World| {
        world.answer_with(|key| Ok(Some(Answer::of::<Consent>(key, Ok(()))?)));
        shop::open_a_library(world).await
    };
    let answered = explore(with_consent, Loan, &(), async |_, (), _| Ok(())).await?;
    assert_eq!(answered.unreached, [""; 0]);
    let rejections = answered.runs.iter().map(|run| run.matches("reject@remind").count()).max();
    assert_eq!(rejections, Some(2), "a step that can be rejected for ever is explored only so far");
    Ok(())
}

#[tokio::test]
async fn a_saga_that_needs_a_person_with_no_fault_is_a_finding() {
    let with_a_deaf_bank = async |world: &mut World| {
        shop::open(world, None).await?.lock().unwrap().bank_is_down = true;
        Ok(())
    };
    let found = finding(explore(with_a_deaf_bank, Sale, &500, async |_, (), _| Ok(()))).await;
    assert!(found.starts_with("with no fault: no retry mends") && found.contains("AMENDS_REPLAY='none'"), "{found}");
}

#[tokio::test]
async fn an_injected_rejection_carries_the_value_that_the_test_gives() -> Result {
    let setup = async |world: &mut World| {
        world.reject_with(Consent, &"too young".to_owned())?;
        shop::open_a_library(world).await
    };
    let reads_it = async |world: &World, (): &(), saga: &Saga| {
        let saga = Loan::saga(&mut *world.pool("library").acquire().await?, &saga.id).await?.unwrap();
        assert_eq!(saga.rejection::<Consent>()?.as_deref(), Some("too young"));
        Ok(())
    };
    explore(setup, Loan, &(), reads_it).only("reject@consent").await.map(drop)
}

#[tokio::test]
async fn a_finding_is_shrunk_to_the_faults_that_it_needs() {
    let found = finding(
        sale(Some(Bug::GivesUpOnTheThirdTry))
            .only("duplicate@start reject@publish fail@charge/undo fail@charge/undo#2 duplicate@charge:compensated"),
    )
    .await;
    assert!(found.starts_with("with `reject@publish fail@charge/undo fail@charge/undo#2`"), "{found}");
}

#[tokio::test]
async fn a_fault_that_does_not_happen_is_an_error() {
    assert!(
        finding(sale(None).only("lose-reply@charge/undo")).await.contains("`lose-reply@charge/undo` never happened")
    );
    assert!(finding(sale(None).only("explode@charge")).await.contains("is not a fault"));
}

#[tokio::test]
async fn a_world_waits_out_its_retries_at_once_and_a_person_can_work_its_case() -> Result {
    let mut world = World::new();
    let outside = shop::open(&mut world, None).await?;
    outside.lock().unwrap().bank_is_down = true;
    world.start(Sale, "s-1", &500).await?;
    world.pass(Duration::from_secs(3)).await?;
    assert_eq!(
        (world.saga("s-1")?.state("charge"), world.saga("s-1")?.timeline.last().unwrap().attempts),
        (StepState::Unknown, 3)
    );

    let began = world.now();
    world.run_until_idle().await?;
    assert_eq!((world.now() - began).num_seconds(), 508);
    world.assert_cases(["sale / charge: attempts spent"]);
    let case = world.cases().remove(0);
    assert!(
        world
            .work(&case, Action::Discard, Decision::default())
            .await
            .unwrap_err()
            .to_string()
            .contains("cannot be discarded")
    );
    outside.lock().unwrap().bank_is_down = false;
    world.work(&case, Action::Retry, Decision::default()).await?;

    let saga = world.saga("s-1")?;
    saga.assert_timeline(["reserve done", "charge stuck", "charge done", "publish done", "ship done"]);
    assert_eq!((saga.status, world.published::<shop::Shipped>()?.len()), (Status::Completed, 0));
    world.pass(Duration::from_hours(24)).await?;
    let mailed: Vec<amends_core::Timestamp> =
        sqlx::query_scalar("SELECT at FROM mailings").fetch_all(world.pool("orders")).await?;
    assert_eq!((mailed, world.published::<shop::Shipped>()?.len()), (vec![world.now()], 1));
    Ok(())
}
