//! Which cases a bulk takes, and what it says that it did.

use amends_core::wire::{
    Action,
    console::{BulkState, CaseState},
};
use serde_json::json;

use super::{Watching, from};
use crate::{
    Result,
    support::{Browser, Console, assert_has, becomes, failed, succeeded},
};

#[tokio::test]
async fn a_bulk_counts_what_it_closed_passed_over_and_failed_at_and_says_why() -> Result {
    let scene = Watching::start(10).await?;
    let Watching { rig, console } = &scene;
    let cases = console.cases::<10>().await?;
    rig.produce("dead", vec![from(rig, "missing"); 3]).await?;
    console.cases::<13>().await?;
    let id = scene.plan_retry().await?.id;
    for case in &cases[..4] {
        console.settle(case, Action::Discard, CaseState::Discarded).await?;
    }

    let output = console.cli(&format!("bulk start {id}"))?;
    becomes((BulkState::Finished, 0), async || console.api.bulk(id).await.map(|bulk| (bulk.state, bulk.in_hand)))
        .await?;
    let counts = async || console.api.bulk(id).await.map(|bulk| [bulk.closed, bulk.passed_over, bulk.failed]);
    assert_eq!((counts().await?, rig.read("orders")?.len()), ([6, 4, 3], 6));
    assert_eq!(output.status.code(), Some(5));
    let printed = failed(output)?;
    assert_has(&printed, "4 passed over: the case is already discarded");
    assert_has(&printed, "3 failed: the replay was not written: Kafka has no topic");

    let page = Browser::signed_in(&console.url, Console::TOKEN).await?;
    page.open(&format!("/bulks/{id}")).await?;
    assert_has(&page.sees("Closed 6 Passed over 4 Failed 3").await?, "Kafka has no topic");
    assert_eq!(page.script("return document.querySelector('.title .badge').className").await?, "badge bad");
    page.inspect("bulk-failed").await?;

    // What is done to its cases later is not its doing.
    succeeded(console.cli("bulk discard --service amends-console --reason gone --yes")?)?;
    assert_eq!(counts().await?, [6, 4, 3]);
    // The first release noted nothing on a bulk's items.
    let forget = "UPDATE console.bulk_items SET request = NULL, passed_over = NULL";
    sqlx::query(forget).execute(console.database.pool()).await?;
    assert_eq!(counts().await?, [6, 4, 3]);
    Ok(())
}

#[tokio::test]
async fn a_page_with_no_ticks_takes_no_case_unless_all_are_chosen() -> Result {
    let Watching { rig: _rig, console } = Watching::start(5).await?;
    let page = Browser::signed_in(&console.url, Console::TOKEN).await?;
    page.open("/cases?service=amends-console&limit=2").await?;
    page.click(".queue [type=checkbox]").await?;
    page.follow("Next").await?;
    page.sees("3 to 4").await?;
    page.click("#bulk [value=discard]").await?;
    page.fill("#bulk [name=reason]", "stale\n").await?;
    assert_has(&page.sees("no case is selected").await?, "Ticks do not carry over");
    page.inspect("queue-unticked").await?;

    // The form has kept its action and its reason, and then keeps its tick too.
    page.click(".queue [type=checkbox]").await?;
    page.click("#bulk [value=all]").await?;
    page.click("#bulk button").await?;
    page.sees("choose one or the other").await?;
    page.click("#bulk [value=ticked]").await?;
    page.click("#bulk button").await?;
    assert_has(&page.sees("Start: discard 1 case").await?, "stale");

    page.open("/cases?limit=2&offset=2").await?;
    page.click("#bulk [value=all]").await?;
    page.click("#bulk button").await?;
    page.sees("Start: retry 5 cases").await.map(drop)
}

#[tokio::test]
async fn an_empty_selection_in_the_api_or_on_the_command_line_takes_no_case() -> Result {
    let scene = Watching::start(3).await?;
    for (plan, words) in [
        (json!({ "action": "retry", "cases": [] }), "no case is selected"),
        (json!({ "action": "retry", "filter": { "cause": "", "q": " " } }), "no case is selected"),
        (json!({ "action": "retry", "filter": { "q": "dead", "limit": 1 } }), "has no `limit`"),
    ] {
        assert_has(&format!("{:?}", scene.plan(plan).await), words);
    }
    assert_has(&failed(scene.console.cli("bulk discard --reason unset --yes")?)?, "no case is selected");

    let [one, ..] = scene.console.cases::<3>().await?;
    let named = scene.plan(json!({ "action": "retry", "cases": [one.id, one.id, uuid::Uuid::nil()] })).await?;
    assert_eq!((named.cases, &*named.preview[1]), (1, "1 of those selected: left out, as closed or not found."));
    assert_has(&succeeded(scene.console.cli("bulk discard --all --reason stale --yes")?)?, "3 closed");
    Ok(())
}
