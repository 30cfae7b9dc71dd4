//! Working many dead messages.

use amends_core::wire::console::{BulkState, CaseFilter, CaseState};
use amends_tests::{Act, Job};
use serde_json::Value;

use super::failing;
use crate::{
    Result,
    support::{Browser, Console, Raw, Rig, assert_has, becomes, failed, succeeded},
};

#[tokio::test]
#[ignore = "slow"]
async fn an_empty_console_says_so_on_every_page_and_says_when_it_is_out_of_date() -> Result {
    let rig = Rig::new().await?;
    let mut console = Console::start(&rig).await?;
    let page = Browser::at(&console.url).await?;
    page.open("/cases?overdue=true").await?;
    page.fill("[name=token]", "wrong\n").await?;
    page.sees("nobody has that token").await?;
    page.inspect("login").await?;
    page.fill("[name=token]", &format!("{}\n", Console::TOKEN)).await?;
    page.sees("No case matches").await?;
    for (name, path, words) in [
        ("queue", "/cases", "The queue is empty"),
        ("causes", "/causes", "The queue is empty"),
        ("sagas", "/sagas", "no saga yet"),
        ("flows", "/flows", "No service has declared a flow"),
        ("saga", "/sagas/T-1", "has not heard of saga T-1"),
        ("overview", "/", "Nothing needs a person"),
    ] {
        page.open(path).await?;
        page.sees(words).await?;
        page.inspect(&format!("empty-{name}")).await?;
    }

    let mut lock = console.database.pool().begin().await?;
    sqlx::query("LOCK console.heard").execute(&mut *lock).await?;
    let _running = rig.service("jobs")?;
    rig.publish([failing("late")]).await?;
    page.sees("seconds behind its events").await?;
    lock.rollback().await?;
    page.sees("1 case for a person").await?;
    console.process.kill();
    page.sees("This page is out of date").await.map(drop)
}

#[tokio::test]
#[ignore = "slow"]
async fn a_bulk_replay_has_a_dry_run_and_progress_and_takes_only_the_cases_that_it_showed() -> Result {
    let rig = Rig::new().await?;
    let ((_relay, mut service), console) = (rig.service("jobs --attempts 1")?, Console::start(&rig).await?);
    rig.publish((0..60).map(|n| failing(&format!("order-{n}")))).await?;
    rig.produce("jobs", ["a", "b"].map(|id| Raw::event(id, "{"))).await?;
    console.cases::<62>().await?;
    let page = Browser::signed_in(&console.url, &Console::token("sales")).await?;
    page.open("/causes").await?;
    page.inspect("causes").await?;
    page.follow("jobs / worker: cannot handle test.job").await?;
    page.fill("[name=q]:not(#find)", "declined\n").await?;
    page.sees("60 cases").await?;
    page.inspect("queue").await?;

    page.click("#bulk [value=all]").await?;
    page.fill("#bulk [name=per_second]", "40\n").await?;
    page.sees("60 of “jobs / worker: cannot handle test.job”: to be tried again by their owners").await?;
    page.inspect("bulk-dry-run").await?;
    rig.publish([failing("newer")]).await?;
    console.cases::<63>().await?;
    rig.sql("INSERT INTO healed SELECT name FROM tries WHERE name <> 'order-7'").await?;
    service.kill();
    page.click("[value=start]").await?;
    page.sees("In hand 60 Closed 0").await?;
    service.restart()?;
    page.sees("In hand 0 Closed 59 Passed over 0 Failed 1").await?;
    page.inspect("bulk").await?;
    assert_eq!(rig.rows("SELECT count(*), count(DISTINCT name) FROM effects").await?, ["59 59"]);
    let pace = "SELECT max(at) - min(at) > interval '0.9 s' FROM console.requests WHERE action = 'retry'";
    assert_eq!(crate::support::rows(console.database.pool(), pace).await?, ["true"]);

    page.open("/cases?q=EOF").await?;
    page.click(".queue [type=checkbox]").await?;
    page.click("#bulk [value=discard]").await?;
    page.fill("#bulk [name=reason]", "cut short\n").await?;
    page.click("[value=start]").await?;
    page.sees("Closed 1").await?;
    console.cases::<3>().await?;
    assert_has(&succeeded(console.cli("audit sales")?)?, "cut short");
    Ok(())
}

#[tokio::test]
async fn a_dead_message_is_edited_into_a_linked_copy_and_its_text_stays_text() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    let markup = r#"</textarea></pre>"><img id=planted src=x onerror="window.planted = 1">"#;
    rig.produce("jobs", [Raw::event("1", markup).header(markup, markup)]).await?;
    let ([first], page) = (console.cases().await?, Browser::signed_in(&console.url, Console::TOKEN).await?);
    page.open(&format!("/cases/{}", first.id)).await?;
    page.fill("[name=note]", markup).await?;
    page.fill("#triage [name=assignee]", "sales\n").await?;
    assert_eq!(page.sees("Assignee sales").await?.matches(markup).count(), 4);
    assert_eq!(
        page.script("return [typeof planted, document.querySelector('[name=payload]').value]").await?,
        serde_json::json!(["undefined", markup])
    );
    page.inspect("case-record").await?;

    page.take("edit", &[("payload", "{\n\"name\": 7}"), ("reason", "it was not JSON")]).await?;
    page.sees("The case is replaced").await?;
    let [copy] = console.cases().await?;
    assert_eq!(
        (copy.subject.copy_of(), console.api.payload(copy.id).await?),
        (Some(first.id), b"{\n\"name\": 7}".to_vec())
    );
    page.follow(&copy.id.to_string()).await?;
    page.sees(&format!("A copy of {}", first.id)).await?;

    let file = rig.folder.path().join("copy.json");
    let edit = |text: &str| {
        std::fs::write(&file, text)?;
        console.cli(&format!("cases edit {} --payload {} --reason typo --yes", copy.id, file.display()))
    };
    assert_has(&failed(edit("\n")?)?, "the copy is empty");
    assert_has(&failed(edit("{broken")?)?, "the copy is not");
    succeeded(edit("\u{feff}{\"name\": \"mended\"}\r\n")?)?;
    rig.effects(["mended"]).await?;
    assert_eq!(console.api.payload(first.id).await?, markup.as_bytes());

    becomes(CaseState::Replaced, async || Ok(console.api.case(copy.id).await?.state)).await?;
    rig.produce("jobs", [Raw::event("2", *b"\xff")]).await?;
    page.open(&format!("/cases/{}", console.cases::<1>().await?[0].id)).await?;
    assert_eq!(page.offers().await?, ["retry", "discard"]);
    Ok(())
}

#[tokio::test]
async fn the_command_line_triages_exports_and_works_in_bulk() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --attempts 1")?, Console::start(&rig).await?);
    let amends = |arguments: &str| succeeded(console.cli(arguments)?);
    rig.publish(["=1+1;@cmd", "two", "three"].map(|name| Job::new(name, Act::Fail(name.into())))).await?;
    let [one, ..] = console.cases::<3>().await?;
    assert_has(&amends(&format!("cases triage {} --assignee sales --note mine", one.id))?, "admin: mine");
    assert_has(&amends("cases list --assignee sales")?, &one.id.to_string());
    assert_has(&amends("cases causes --assignee nobody")?, "\n2 ");
    assert_has(&amends("cases export")?, ",'=1+1;'@cmd");
    assert_has(&amends("overview")?, "3 × jobs / worker");
    assert_has(&amends("services")?, "jobs");
    assert_has(&failed(console.cli("bulk discard --yes")?)?, "needs a reason");
    assert_has(&failed(console.cli("bulk discard --cause= --reason unset --yes")?)?, "would match every case");
    assert_has(&failed(console.cli("bulk retry --cause worker --yes")?)?, "no open case matches");
    assert_has(&amends("cases list --search test")?, &one.id.to_string());

    let dry_run: Value =
        serde_json::from_str(&amends("bulk discard --all --reason stale --per-second 1 --dry-run --json")?)?;
    let id = dry_run["id"].as_str().unwrap().parse()?;
    console.settle(&one, amends_core::wire::Action::Retry, CaseState::Open).await?;
    assert_eq!(console.api.bulk(id).await?.state, BulkState::DryRun);
    assert_eq!(console.cli(&format!("bulk start {id}"))?.status.code(), Some(5), "one case has changed");
    becomes((2, 1), async || Ok(console.api.bulk(id).await.map(|bulk| (bulk.closed, bulk.still_open))?)).await?;
    assert_has(&failed(console.cli(&format!("bulk start {id}"))?)?, "only a dry run");
    let closed = console.api.cases(&CaseFilter { closed: true, ..CaseFilter::default() }).await?.items;
    assert!(
        closed.iter().all(|case| case.state == CaseState::Discarded
            && case.request.as_ref().unwrap().reason.as_deref() == Some("stale"))
    );
    assert_eq!(console.cases::<1>().await?[0].id, one.id);
    Ok(())
}
