//! What cannot be handled is kept whole, and a person decides.

use amends_core::wire::{Action, DEAD_LETTERS_TOPIC, Decision, Subject, console::CaseState};
use amends_tests::{Act, Job};
use serde_json::{Value, json};

use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, because, becomes, failed, get, http, succeeded},
};

fn failing(name: &str) -> Job {
    Job::new(name, Act::Fail("broken".into()))
}

#[tokio::test]
async fn a_malformed_record_becomes_a_case_with_its_bytes_and_its_partition_goes_on() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    let nested = format!(r#"{{"name": "deep", "padding": {}{}}}"#, "[".repeat(200_000), "]".repeat(200_000));
    let payloads = [b"\xff\x00 not JSON".to_vec(), br#"{"name": 7}"#.to_vec(), nested.into_bytes(), Vec::new()];
    let records = payloads.iter().enumerate().map(|(id, payload)| Raw::event(&id.to_string(), payload.clone()));
    rig.produce("jobs", records.chain([Raw::job("sound")])).await?;
    rig.effects(["sound"]).await?;

    for case in console.cases::<4>().await? {
        let Subject::Record(dead) = &case.subject else { panic!("{case:?}") };
        let offset = usize::try_from(dead.offset)?;
        assert_has(&case.error, ["expected value", "name: invalid type", "recursion limit", "EOF"][offset]);
        assert_eq!(case.attempts, 1);
        assert_eq!(console.cli(&format!("cases show {} --payload", case.id))?.stdout, payloads[offset]);
    }
    Ok(())
}

#[tokio::test]
async fn the_largest_record_with_a_long_error_is_kept_and_replayed_whole() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    let job = Job { padding: "\"".repeat(249_500).into(), ..Job::new("large", Act::Fail("e".repeat(500_000))) };
    let payload = serde_json::to_vec(&job)?;
    assert!((999_000..1_000_000).contains(&payload.len()));
    rig.publish([job]).await?;

    let [case] = console.cases().await?;
    assert!(console.api.payload(case.id).await? == payload);
    rig.heal("large").await?;
    console.settle(&case, Action::Retry, CaseState::Resolved).await?;
    rig.effects(["large"]).await
}

#[tokio::test]
#[ignore = "slow"]
async fn a_record_that_fails_two_hundred_replays_does_not_grow() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --attempts 1")?, Console::start(&rig).await?);
    rig.publish([failing("stubborn")]).await?;
    let [first] = console.cases().await?;
    let payload = console.api.payload(first.id).await?;
    for version in 2..=201 {
        assert_eq!(console.settle(&first, Action::Retry, CaseState::Open).await?.version, version);
    }

    let [last] = console.cases().await?;
    assert_eq!((last.id, &last.error, &last.subject), (first.id, &first.error, &first.subject));
    assert_eq!(console.api.payload(last.id).await?, payload);
    let letters = rig.read(DEAD_LETTERS_TOPIC)?;
    let parts: Vec<_> = letters.iter().filter(|seen| seen.header("ce_type") == Some("amends.case.part")).collect();
    assert!(parts.len() >= 201 && parts.iter().all(|part| part.payload == parts[0].payload));
    Ok(())
}

#[tokio::test]
async fn a_replay_runs_only_the_handler_that_failed() -> Result {
    let rig = Rig::new().await?;
    let _running = (rig.service("north --handlers a,b")?, rig.start("fixture south --handlers c")?);
    let console = Console::start(&rig).await?;
    rig.publish([Job { only: Some("b".into()), ..failing("shared") }]).await?;
    let [case] = console.cases().await?;
    rig.expect("SELECT worker FROM effects ORDER BY worker", ["a", "c"]).await?;

    rig.heal("shared").await?;
    console.settle(&case, Action::Retry, CaseState::Resolved).await?;
    rig.expect("SELECT worker FROM effects ORDER BY worker", ["a", "b", "c"]).await?;
    rig.expect("SELECT worker FROM tries WHERE worker <> 'b' ORDER BY worker", ["a", "c"]).await?;
    assert_eq!(rig.read("jobs")?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn of_two_retries_and_a_discard_at_once_one_wins() -> Result {
    let rig = Rig::new().await?;
    let ((_relay, mut service), console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish((0..10).map(|n| failing(&n.to_string()))).await?;
    let cases = console.cases::<10>().await?;
    service.kill();

    for case in cases {
        let seen = Decision { version: Some(case.version), ..because("all at once") };
        let ask = |action| console.api.ask(case.id, action, &seen);
        let answers = <[_; 3]>::from(tokio::join!(ask(Action::Retry), ask(Action::Discard), ask(Action::Retry)));
        let refusals: Vec<_> = answers.into_iter().filter_map(Result::err).map(|error| error.to_string()).collect();
        assert_eq!(refusals.len(), 2);
        refusals.iter().for_each(|refusal| assert_has(refusal, "the case is already"));
    }
    Ok(())
}

#[tokio::test]
async fn the_owner_refuses_a_stale_command() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([failing("moved on")]).await?;
    let [case] = console.cases().await?;
    console.settle(&case, Action::Retry, CaseState::Open).await?;
    let stale = Decision { version: Some(1), ..Decision::default() };
    assert_has(&console.api.ask(case.id, Action::Discard, &stale).await.unwrap_err().to_string(), "opened again");

    let command = json!({
        "id": uuid::Uuid::nil(), "service": "jobs", "case": case.id, "target": { "kind": "record" },
        "action": "discard", "decision": { "version": 1, "reason": "late" },
    });
    rig.produce("amends.commands", [Raw::event("late", command.to_string()).header("ce_type", "amends.command")])
        .await?;
    let refusals = "SELECT count(*) FROM amends.outbox WHERE encode(payload, 'escape') LIKE '%has changed since%'";
    rig.expect(refusals, ["1"]).await?;
    rig.expect("SELECT count(*) FROM amends.queue WHERE topic = 'jobs'", ["1"]).await
}

#[tokio::test]
async fn events_behind_a_dead_letter_wait_for_it_and_do_not_fill_the_intake() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([failing("retried"), failing("discarded"), failing("left")]).await?;
    let behind = |key: &str| Job::new(&format!("behind {key}"), Act::Succeed).keyed(key);
    rig.publish(["retried", "discarded"].map(behind)).await?;
    rig.sql(
        "SELECT amends.publish('jobs', 'left', 'test.job', '{\"name\": \"parked\"}') FROM generate_series(1, 5000)",
    )
    .await?;
    rig.publish([Job::new("free", Act::Succeed)]).await?;
    let cases = console.cases::<3>().await?;
    rig.effects(["free"]).await?;

    let case = |key: &str| {
        cases.iter().find(|case| matches!(&case.subject, Subject::Record(dead) if dead.key.as_deref() == Some(key)))
    };
    rig.heal("retried").await?;
    console.settle(case("retried").unwrap(), Action::Retry, CaseState::Resolved).await?;
    rig.effects(["free", "retried", "behind retried"]).await?;

    let discarded = case("discarded").unwrap().id;
    assert_has(&failed(console.cli(&format!("cases discard {discarded}"))?)?, "pass --yes");
    succeeded(console.cli(&format!("cases discard {discarded} --yes --reason duplicate"))?)?;
    rig.expect("SELECT name FROM effects ORDER BY place", ["free", "retried", "behind retried", "behind discarded"])
        .await?;
    becomes(CaseState::Discarded, async || Ok(console.api.case(discarded).await?.state)).await?;
    assert_has(&succeeded(console.cli(&format!("cases show {discarded}"))?)?, "(duplicate). It was done");
    assert!(!console.api.payload(discarded).await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn the_console_keeps_its_own_failures_without_the_topic_that_it_reads() -> Result {
    let rig = Rig::new().await?;
    let mut console = Console::start(&rig).await?;
    let forged = Raw::event("forged", "{}").header("ce_type", "amends.case.opened");
    rig.produce(DEAD_LETTERS_TOPIC, [Raw { payload: b"\x1b[2Jnoise".to_vec(), ..Raw::default() }, forged]).await?;
    console.cases::<2>().await?;
    console.process.restart()?;

    for case in console.cases::<2>().await? {
        assert_eq!(case.service, "amends-console");
        console.settle(&case, Action::Discard, CaseState::Discarded).await?;
    }
    assert_eq!(rig.read(DEAD_LETTERS_TOPIC)?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn the_api_needs_its_token_and_the_terminal_gets_only_text() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([Job::new("\x1b]0;key\x07", Act::Fail("\x1b[2Jerror".into()))]).await?;
    let [case] = console.cases().await?;

    for path in ["cases", "sagas", &format!("cases/{}/payload", case.id), "nothing"] {
        assert_eq!(get(&format!("{}/api/v1/{path}", console.url)).await?.0, 401);
    }
    let discard = http()?.post(format!("{}/api/v1/cases/{}/discard", console.url, case.id));
    assert_eq!(discard.bearer_auth("a-token-for-test").send().await?.status(), 401);
    assert_has(&failed(Console::cli_at(&console.url, "wrong", "cases list")?)?, "AMENDS_TOKEN");

    let list: Value = serde_json::from_str(&succeeded(console.cli("cases list --json")?)?)?;
    assert_eq!((&list["total"], &list["items"][0]["id"]), (&json!(1), &json!(case.id)));
    for command in ["cases list", &format!("cases show {}", case.id)] {
        let text = succeeded(console.cli(command)?)?;
        assert!(text.contains(r"\u{1b}[2Jerror") && !text.contains('\x1b'), "{text}");
    }
    Ok(())
}
