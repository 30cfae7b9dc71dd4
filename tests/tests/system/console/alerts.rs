use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use amends_test::eventually;
use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header::RETRY_AFTER},
    response::IntoResponse,
};
use serde_json::Value;

use super::failing;
use crate::{
    Result,
    support::{Browser, Console, Raw, Rig, assert_has, becomes, get, project_file, rows, succeeded},
};

const SECRET: &str = "whsec_c2VjcmV0cyBmb3IgdGVzdHMgYXJlIG5vbmU=";

/// An endpoint that keeps what it is sent, and takes none of it until it is up. Some paths refuse in ways of their own.
#[derive(Default)]
struct Pager {
    is_up: AtomicBool,
    calls: Mutex<Vec<Call>>,
}

#[derive(Clone)]
struct Call {
    path: String,
    headers: HeaderMap,
    body: String,
    was_taken: bool,
    at: Instant,
}

impl Pager {
    /// It, and a console's file that sends it both kinds of alert.
    async fn listen(settings: &str) -> Result<(Arc<Self>, String)> {
        let (pager, url) = Self::serve().await?;
        let file = format!(
            "url = 'https://console.example.com'\n{settings}
             [[alerts]]\nname = 'hook'\nkind = 'webhook'\nurl = '{url}/hook'\nsecret = '{SECRET}'
             [[alerts]]\nname = 'chat'\nkind = 'slack'\nurl = '{url}/chat-secret'"
        );
        Ok((pager, file))
    }

    /// It, and a console that sends an alert to each of `paths` for every record on `dead`.
    async fn with_console(paths: &[&str]) -> Result<(Arc<Self>, Rig, Console)> {
        let (rig, (pager, url)) = (Rig::new().await?, Self::serve().await?);
        rig.topics.add("dead", 1, &[]).await?;
        let alert = |path| format!("[[alerts]]\nname = '{path}'\nkind = 'slack'\nurl = '{url}/{path}?hunter2'\n");
        let file = format!("group_alerts_for = '1s'\n{}", paths.iter().map(alert).collect::<String>());
        let console = Console::start_with(&rig, "--watch dead", &file).await?;
        Ok((pager, rig, console))
    }

    /// It, and its URL.
    async fn serve() -> Result<(Arc<Self>, String)> {
        let (pager, listener) = (Arc::<Self>::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await?);
        let url = format!("http://{}", listener.local_addr()?);
        let take = async |State(pager): State<Arc<Self>>, uri: Uri, headers, body| {
            let was_taken = pager.is_up.load(SeqCst);
            pager.calls.lock().unwrap().push(Call {
                path: uri.path().to_owned(),
                headers,
                body,
                was_taken,
                at: Instant::now(),
            });
            match uri.path() {
                _ if was_taken => StatusCode::NO_CONTENT.into_response(),
                "/archived" => StatusCode::GONE.into_response(),
                "/busy" => (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "6")]).into_response(),
                "/hanging" => std::future::pending().await,
                "/working" => StatusCode::OK.into_response(),
                _ => StatusCode::BAD_GATEWAY.into_response(),
            }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(take).with_state(Arc::clone(&pager))).into_future());
        Ok((pager, url))
    }

    fn calls(&self, path: &str) -> Vec<Call> {
        self.calls.lock().unwrap().iter().filter(|call| call.path == path).cloned().collect()
    }

    async fn first(&self, path: &str, test: impl Fn(&Call) -> bool) -> Result<Call> {
        eventually(&format!("an alert at {path}"), async || {
            self.calls(path).into_iter().find(&test).context("none has come")
        })
        .await
    }
}

#[tokio::test]
async fn an_alert_is_signed_outlives_a_kill_and_an_outage_and_is_escalated_at_the_deadline() -> Result {
    let (rig, (pager, file)) =
        (Rig::new().await?, Pager::listen("respond_within = '3s'\ngroup_alerts_for = '1s'").await?);
    let (_running, mut console) = (rig.service("jobs")?, Console::start_with(&rig, "", &file).await?);
    rig.publish([failing("card 4242")]).await?;
    let [case] = console.cases().await?;
    let refused = pager.first("/hook", |_| true).await?;
    pager.first("/chat-secret", |_| true).await?;
    becomes(2, async || Ok(console.process.log().matches("will be sent again").count().min(2))).await?;
    console.process.kill();
    pager.is_up.store(true, SeqCst);
    console.process.restart()?;

    let taken = pager.first("/hook", |call| call.was_taken && call.body.contains("amends.cases.opened")).await?;
    assert_eq!((&taken.headers["webhook-id"], &taken.body), (&refused.headers["webhook-id"], &refused.body));
    standardwebhooks::Webhook::new(SECRET)?.verify(taken.body.as_bytes(), &taken.headers)?;
    let named = &serde_json::from_str::<Value>(&taken.body)?["data"]["cases"][0];
    let link = format!("https://console.example.com/cases/{}", case.id);
    assert_eq!([&named["id"], &named["cause"], &named["link"]], [&case.id.to_string(), &case.cause, &link]);
    assert_has(&pager.first("/hook", |call| call.body.contains("amends.cases.escalated")).await?.body, &link);
    assert_has(&pager.first("/chat-secret", |call| call.body.contains("Escalated")).await?.body, &link);
    assert!(pager.calls.lock().unwrap().iter().all(|call| !call.body.contains("card 4242")));
    assert!(!console.process.log().contains("chat-secret") && !console.process.log().contains(SECRET));
    Ok(())
}

#[tokio::test]
async fn a_storm_makes_a_few_alerts_that_count_every_case_and_mention_nobody() -> Result {
    let (rig, (pager, file)) = (Rig::new().await?, Pager::listen("group_alerts_for = '4s'").await?);
    pager.is_up.store(true, SeqCst);
    rig.topics.add("dead", 1, &[]).await?;
    let dead = Raw::default().header("__connect.errors.exception.class.name", "`<!channel>");
    rig.produce("dead", vec![dead; 300]).await?;
    let _console = Console::start_with(&rig, "--watch dead", &file).await?;

    let count = |call: &Call| serde_json::from_str::<Value>(&call.body).unwrap()["data"]["count"].as_u64().unwrap();
    becomes(300, async || Ok(pager.calls("/hook").iter().map(count).sum::<u64>())).await?;
    assert!(pager.calls("/hook").len() < 16);
    let chat = pager.first("/chat-secret", |_| true).await?.body;
    assert!(chat.contains("dead: '&lt;!channel&gt;`") && !chat.contains("<!"), "{chat}");
    Ok(())
}

#[tokio::test]
async fn an_endpoint_that_takes_no_alerts_is_shown_and_gets_them_once_it_works() -> Result {
    let (pager, rig, mut console) = Pager::with_console(&["archived", "working"]).await?;
    rig.produce("dead", [Raw::default()]).await?;
    let refused = pager.first("/archived", |_| true).await?;
    let url = format!("{}/metrics", console.url);
    let metrics = async || anyhow::Ok(get(&url).await?.1);
    let failing = "amends_console_alert_endpoint_failing";
    becomes(true, async || Ok(metrics().await?.contains(&format!(r#"{failing}{{endpoint="archived"}} 1"#)))).await?;
    assert_has(&metrics().await?, &format!(r#"{failing}{{endpoint="working"}} 0"#));
    assert_has(&metrics().await?, r#"amends_console_alerts_waiting{endpoint="archived"} 1"#);
    assert_has(&project_file("docs/monitoring/rules.yml")?, failing);
    let page = Browser::signed_in(&console.url, Console::TOKEN).await?;
    let mut shown = vec![succeeded(console.cli("overview")?)?];
    for path in ["/", "/cases"] {
        page.open(path).await?;
        shown.push(page.sees("archived has been failing since").await?);
    }
    page.inspect("queue-alerts-failing").await?;
    for text in shown {
        assert!(text.contains("it answered 410 Gone") && !text.contains("hunter2"), "{text}");
    }

    // However long it was to be left alone, a console that starts tries it at once.
    console.process.kill();
    sqlx::raw_sql("UPDATE console.messages SET due_at = now() + '1 h'; UPDATE console.failing_endpoints SET retry_at = now() + '1 h'")
        .execute(console.database.pool())
        .await?;
    pager.is_up.store(true, SeqCst);
    console.process.restart()?;
    assert_eq!(pager.first("/archived", |call| call.was_taken).await?.body, refused.body);
    becomes(true, async || Ok(metrics().await?.contains(&format!(r#"{failing}{{endpoint="archived"}} 0"#)))).await
}

#[tokio::test]
async fn an_endpoint_that_hangs_holds_up_no_other_and_is_shown() -> Result {
    let (pager, rig, console) = Pager::with_console(&["hanging", "working"]).await?;
    rig.produce("dead", [Raw::default()]).await?;
    pager.first("/hanging", |_| true).await?;
    rig.produce("dead", [Raw::default()]).await?;
    becomes(2, async || Ok(pager.calls("/working").len())).await?;
    assert!(!console.process.log().contains("was not taken"), "the second alert waited for the first to time out");

    becomes(true, async || Ok(succeeded(console.cli("overview")?)?.contains("timed out"))).await
}

#[tokio::test]
async fn an_endpoint_is_sent_nothing_for_as_long_as_its_retry_after_asks() -> Result {
    let (pager, rig, _console) = Pager::with_console(&["busy"]).await?;
    rig.produce("dead", [Raw::default()]).await?;
    let refused = pager.first("/busy", |_| true).await?;
    pager.is_up.store(true, SeqCst);
    rig.produce("dead", [Raw::default()]).await?;
    becomes(3, async || Ok(pager.calls("/busy").len())).await?;
    let next = &pager.calls("/busy")[1];
    assert!(next.at - refused.at >= Duration::from_secs(6), "it came after {:?}", next.at - refused.at);
    assert_eq!(next.body, refused.body);
    Ok(())
}

#[tokio::test]
async fn an_alert_is_given_up_after_three_days_and_not_before() -> Result {
    let (_pager, _rig, mut console) = Pager::with_console(&["archived"]).await?;
    console.process.kill();
    let left = "
        INSERT INTO console.messages (endpoint, body, created_at, attempts)
        SELECT endpoint, endpoint || ' ' || days, now() - make_interval(days => days), 9
        FROM unnest('{archived,removed}'::text[]) endpoint, unnest('{2,4}'::int[]) days";
    sqlx::query(left).execute(console.database.pool()).await?;
    console.process.restart()?;
    let kept = async || rows(console.database.pool(), "SELECT body FROM console.messages ORDER BY body").await;
    becomes(["archived 2", "removed 2"], kept).await?;
    becomes(2, async || Ok(console.process.log().matches("giving up alerts").count())).await
}
