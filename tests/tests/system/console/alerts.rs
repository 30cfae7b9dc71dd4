use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use amends_test::eventually;
use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
};
use serde_json::Value;

use super::failing;
use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, becomes},
};

const SECRET: &str = "whsec_c2VjcmV0cyBmb3IgdGVzdHMgYXJlIG5vbmU=";

/// An endpoint that keeps what it is sent, and takes none of it until it is up.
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
}

impl Pager {
    /// It, and a console's file that sends it both kinds of alert.
    async fn listen(settings: &str) -> Result<(Arc<Self>, String)> {
        let (pager, listener) = (Arc::<Self>::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await?);
        let url = format!("http://{}", listener.local_addr()?);
        let take = async |State(pager): State<Arc<Self>>, uri: Uri, headers, body| {
            let was_taken = pager.is_up.load(SeqCst);
            pager.calls.lock().unwrap().push(Call { path: uri.path().to_owned(), headers, body, was_taken });
            if was_taken { StatusCode::NO_CONTENT } else { StatusCode::BAD_GATEWAY }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(take).with_state(Arc::clone(&pager))).into_future());
        let file = format!(
            "url = 'https://console.example.com'\n{settings}
             [[alerts]]\nname = 'hook'\nkind = 'webhook'\nurl = '{url}/hook'\nsecret = '{SECRET}'
             [[alerts]]\nname = 'chat'\nkind = 'slack'\nurl = '{url}/chat-secret'"
        );
        Ok((pager, file))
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
