//! What holds for every form: sent twice it acts once, and refused it keeps what was typed.

use amends::Status;
use demo::{Example, people::ON_CALL};
use providers::{Fault, Operation, Provider};
use serde_json::{Value, json};

use super::failing;
use crate::{
    Result,
    support::{Browser, Console, Raw, Rig, Scene, assert_has, becomes, rows, succeeded},
};

/// Sends the form of `button` three times, as a browser would: twice at once, and again when those have ended.
/// Returns the page that all three led to.
async fn send_thrice(page: &Browser, button: &str) -> Result<String> {
    let send = format!(
        "const button = document.querySelector({button:?}), body = new URLSearchParams(new FormData(button.form, button));
         const send = () => fetch(button.form.getAttribute('action') ?? location.href, {{ method: 'POST', body }})
             .then(answer => `${{answer.status}} ${{answer.url.slice(location.origin.length)}}`);
         return Promise.all([send(), send()]).then(async both => [...both, await send()])"
    );
    let answers: [String; 3] = serde_json::from_value(page.script(&send).await?)?;
    assert!(answers.iter().all(|answer| *answer == answers[0] && answer.starts_with("200 ")), "{button}: {answers:?}");
    Ok(answers[0]["200 ".len()..].to_owned())
}

async fn values(page: &Browser, selector: &str) -> Result<Value> {
    page.script(&format!("return [...document.querySelectorAll({selector:?})].map(field => field.value)")).await
}

/// Waits until the page has refreshed itself, which is when a region that nobody has touched is replaced.
async fn refreshes(page: &Browser) -> Result {
    let count = "return performance.getEntriesByType('resource').filter(one => one.initiatorType == 'fetch').length";
    let before = page.script(count).await?.as_u64();
    // The second begins only when the first has been applied.
    becomes(true, async || Ok(page.script(count).await?.as_u64() >= before.map(|before| before + 2))).await
}

#[tokio::test]
async fn a_form_that_is_sent_twice_acts_once_and_both_sends_report_it_as_done() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --attempts 1")?, Console::start(&rig).await?);
    rig.publish([failing("one"), failing("two")]).await?;
    let ([case, _], page) = (console.cases().await?, Browser::at(&console.url).await?);
    let (path, pool) = (format!("/cases/{}", case.id), console.database.pool());
    page.open("/login").await?;
    page.fill("[name=token]", Console::TOKEN).await?;
    send_thrice(&page, "#login button").await?;

    // The same note from a page that was loaded anew is another note.
    for _ in 0..2 {
        page.open(&path).await?;
        page.fill("[name=note]", "the same words").await?;
        send_thrice(&page, "#triage button").await?;
    }
    page.open("/cases").await?;
    page.click(".queue tr:last-child [type=checkbox]").await?;
    page.open(&send_thrice(&page, "#bulk button").await?).await?;
    send_thrice(&page, "[value=start]").await?;
    becomes(["1"], async || rows(pool, "SELECT count(*) FROM console.requests WHERE action = 'retry'").await).await?;
    page.open("/flows").await?;
    send_thrice(&page, "#announce button").await?;

    // A second click makes the browser hang up on the first, which here is still at work.
    page.open(&path).await?;
    let hold = "
        CREATE TABLE go ();
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN WHILE NOT EXISTS (TABLE public.go) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NULL; END';
        CREATE TRIGGER hold AFTER INSERT ON console.audit FOR EACH ROW WHEN (NEW.action = 'retry') EXECUTE FUNCTION hold()";
    sqlx::raw_sql(hold).execute(pool).await?;
    let one_waits_for = async |event: &str| {
        let waiting = format!(
            "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '{event}'"
        );
        becomes(["true"], async || rows(pool, &waiting).await).await
    };
    page.script(
        "const button = document.querySelector('#retry button'), body = new URLSearchParams(new FormData(button.form, button));
         window.first = new AbortController();
         window.send = signal => fetch(location.href, { method: 'POST', body, signal }).then(answer => answer.text());
         send(first.signal).catch(() => {});",
    )
    .await?;
    one_waits_for("PgSleep").await?;
    page.script("first.abort(); window.second = send()").await?;
    one_waits_for("transactionid").await?;
    sqlx::query("INSERT INTO go DEFAULT VALUES").execute(pool).await?;
    let answer = page.script("return second").await?.to_string();
    assert!(answer.contains("admin asked for") && !answer.contains("Nothing was done"), "{answer}");
    send_thrice(&page, ".person button").await?;

    let done = "SELECT action, count(*) FROM console.audit WHERE author = 'admin' AND action !~ 'read|refused' GROUP BY 1 ORDER BY min(id)";
    let expected =
        ["sign in 1", "add a note 2", "plan a bulk retry 1", "start a bulk 1", "retry 2", "announce 1", "sign out 1"];
    assert_eq!(rows(pool, done).await?, expected);
    Ok(())
}

#[tokio::test]
async fn what_was_typed_outlasts_a_refusal_the_end_of_the_session_and_the_end_of_the_case() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --attempts 1")?, Console::start(&rig).await?);
    rig.publish([failing("one")]).await?;
    let ([case], page) = (console.cases().await?, Browser::signed_in(&console.url, Console::TOKEN).await?);
    let (path, pool) = (format!("/cases/{}", case.id), console.database.pool());
    let (triage, typed) =
        ("#triage :is(textarea, input:not([type=hidden]))", json!(["two\nlines", "sales", "2001-02-03T04:05"]));
    page.open(&path).await?;
    page.fill("[name=note]", "two\nlines").await?;
    page.script("document.querySelector('[name=respond_by]').value = '2001-02-03T04:05'").await?;
    page.fill("#triage [name=assignee]", "sales\n").await?;
    page.sees("Nothing was done: the deadline has passed").await?;
    refreshes(&page).await?;
    assert_eq!(values(&page, triage).await?, typed);

    sqlx::query("DELETE FROM console.sessions").execute(pool).await?;
    page.script("document.querySelector('[name=respond_by]').value = ''").await?;
    page.click("#triage button").await?;
    page.sees("your session has ended").await?;
    page.inspect("login-with-a-form").await?;
    page.fill("[name=token]", "wrong\n").await?;
    page.sees("nobody has that token").await?;
    page.fill("[name=token]", &format!("{}\n", Console::TOKEN)).await?;
    page.sees("check it, and send it again").await?;
    assert_eq!(values(&page, triage).await?, json!(["two\nlines", "sales", ""]));
    assert!(!page.script("return document.body.innerHTML").await?.to_string().contains(Console::TOKEN));
    page.click("#triage button").await?;
    page.sees("Assignee sales").await?;

    // The database fails under a form.
    sqlx::query("ALTER TABLE console.notes RENAME TO away").execute(pool).await?;
    page.fill("[name=note]", "while it was down").await?;
    page.click("#triage button").await?;
    assert_has(&page.sees("It may not have been done").await?, "while it was down");
    sqlx::query("ALTER TABLE console.away RENAME TO notes").execute(pool).await?;
    page.click("main button").await?;
    page.sees("Add a note").await?;
    assert_eq!(rows(pool, "SELECT text FROM console.notes ORDER BY at").await?, ["two\nlines", "while it was down"]);

    page.click("#edit summary").await?;
    page.fill("#edit [name=reason]", "a long story").await?;
    succeeded(console.cli(&format!("cases discard {} --reason first --yes", case.id))?)?;
    page.click("#edit button").await?;
    page.sees("Nothing was done: the case is already").await?;
    refreshes(&page).await?;
    page.sees("reason a long story").await?;
    page.inspect("case-typed").await
}

#[tokio::test]
async fn a_receipt_that_its_service_refuses_comes_back_filled_in() -> Result {
    let scene = Scene::of(Example::Documents, &[]).await?;
    scene.fault(Provider::Courier, Operation::Order, Fault::Forbid).await?;
    let id = scene.publish("D-1", "tariff").await?;
    let (case, page) =
        (scene.case_of(&id).await?, Browser::signed_in(&scene.url("console"), &scene.token(ON_CALL)).await?);
    page.open(&format!("/cases/{}", case.id)).await?;
    let texts = [
        ("target", "the parcel"),
        ("observed", "delivered"),
        ("did", "phoned"),
        ("reference", "DL-1"),
        ("evidence", "call 12"),
        ("limits", "no signature"),
        ("output", "[7]"),
        ("reason", "they confirmed it"),
    ];
    page.take("receipt", &[&[("happened", "true")], &texts[..]].concat()).await?;
    page.sees("It was refused: the receipt needs the step's output").await?;
    let typed = json!([&["true"], &texts.map(|(_, text)| text)[..]].concat());
    becomes(typed, async || values(&page, "#receipt[open] :is(:checked, input:not([type]))").await).await?;
    page.inspect("case-refused-receipt").await?;
    scene.at_rest(&id, Status::InterventionRequired).await.map(drop)
}

#[tokio::test]
async fn an_edit_of_one_word_changes_no_line_ending() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    let payload = "\r\nfirst\r\nsecond\nthird\rfourth\r\n";
    rig.produce("jobs", [Raw::event("1", payload)]).await?;
    let ([case], page) = (console.cases().await?, Browser::signed_in(&console.url, Console::TOKEN).await?);
    page.open(&format!("/cases/{}", case.id)).await?;
    page.script(
        "const field = document.querySelector('[name=payload]'); field.value = field.value.replace('second', '2nd')",
    )
    .await?;
    page.take("edit", &[("reason", "a typo")]).await?;
    page.sees("The case is replaced").await?;
    let [copy] = console.cases().await?;
    assert_eq!(String::from_utf8(console.api.payload(copy.id).await?)?, payload.replace("second", "2nd"));
    page.sees("the copy failed too").await.map(drop)
}
