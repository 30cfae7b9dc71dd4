//! The console's pages, on a database that is filled with copies of two real trips: one that completed, and
//! one whose compensation is in doubt and with a person.

use std::time::Instant;

use amends::Status;
use amends_base::KafkaSettings;
use anyhow::{Context, ensure};
use demo::{Broker, Example, System, people::ON_CALL};
use providers::{Fault, Operation, Provider, SOLD_OUT};
use reqwest::{header, redirect::Policy};
use serde_json::{Map, Value, json};
use sqlx::{AssertSqlSafe, Executor};

use crate::{round, usage::peak_rss_mib};

const LOADS: usize = 11;

pub(crate) async fn measure(postgres: &str, kafka: KafkaSettings, sagas: u32, cases: u32) -> anyhow::Result<Value> {
    ensure!((1..=sagas).contains(&cases), "there must be a case, and a saga for each");
    let mut system = System::start(Example::Trips, postgres, Broker::real(Example::Trips, kafka)?, &[]).await?;
    let done = system.book("/trips", "compact").await?;
    system.at_rest(&done, Status::Completed).await?;
    system.fault(Provider::Hotel, Operation::Cancel, Fault::Fail).await?;
    let stuck = system.book("/trips", SOLD_OUT).await?;
    let case = system.case_of(&stuck).await?.id;

    eprintln!("Filling the console with {sagas} sagas and {cases} open cases");
    for statement in fill(&done, &stuck, sagas, cases) {
        system.database("console").pool().execute(AssertSqlSafe(statement)).await?;
    }

    let (url, http) = (system.url("console"), reqwest::Client::builder().no_proxy().redirect(Policy::none()).build()?);
    let signed_in = http.post(format!("{url}/login")).body(format!("token={}", system.token(ON_CALL))).send().await?;
    let cookie = signed_in.headers()[header::SET_COOKIE].to_str()?.split(';').next().context("no cookie came")?;
    let pages = [
        "/".to_owned(),
        "/cases".to_owned(),
        format!("/cases?offset={}", cases.saturating_sub(50)),
        "/cases?q=unavailable".to_owned(),
        "/cases?q=B-7".to_owned(),
        "/cases?service=hotels&assignee=nobody&overdue=true".to_owned(),
        "/cases?cause=cause+7".to_owned(),
        "/cases?closed=true".to_owned(),
        "/causes".to_owned(),
        "/causes?q=unavailable".to_owned(),
        format!("/cases/{case}"),
        "/sagas".to_owned(),
        "/sagas?offset=50000".to_owned(),
        "/sagas?status=intervention_required&flow=trip".to_owned(),
        "/sagas?q=C-7".to_owned(),
        "/sagas?q=R-7".to_owned(),
        format!("/sagas/{stuck}"),
        "/flows".to_owned(),
        "/audit".to_owned(),
    ];
    let (mut medians, mut slowest) = (Map::new(), 0.0_f64);
    for page in pages {
        let mut times = Vec::new();
        for _ in 0..LOADS {
            let began = Instant::now();
            http.get(format!("{url}{page}"))
                .header(header::COOKIE, cookie)
                .send()
                .await?
                .error_for_status()?
                .bytes()
                .await?;
            times.push(began.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        slowest = slowest.max(times[LOADS - 1]);
        medians.insert(page.replace(&case.to_string(), "ID").replace(&stuck, "ID"), round(times[LOADS / 2]).into());
    }
    ensure!(system.console().overview().await?.cases == i64::from(cases) + 1, "the console does not count every case");
    let memory = peak_rss_mib(system.process("console").id());
    Ok(
        json!({ "sagas": sagas, "cases": cases, "median_ms": medians, "slowest_ms": round(slowest), "peak_rss_mib": memory }),
    )
}

/// Each copy has its own id, time and provider's reference, and one line of history. The cases have 50 causes.
fn fill(done: &str, stuck: &str, sagas: u32, cases: u32) -> [String; 5] {
    let (every, ago) = (sagas / cases, format!("({sagas} - n) * interval '1 s'"));
    [
        format!(
            "INSERT INTO console.sagas (id, flow, version, status, view, customer, started_at, ended_at, undone, undoing_since,
                                        unconfirmed, unconfirmed_since)
             SELECT 'B-' || n, flow, version, status, replace(view, id, 'B-' || n), 'C-' || n % 100000, started_at - {ago},
                    ended_at - {ago}, undone, undoing_since - {ago}, unconfirmed, unconfirmed_since - {ago}
             FROM generate_series(1, {sagas}) n JOIN (SELECT * FROM console.sagas WHERE id IN ('{done}', '{stuck}') OFFSET 0) s
                  ON id = CASE WHEN n % {every} = 0 AND n / {every} <= {cases} THEN '{stuck}' ELSE '{done}' END"
        ),
        format!(
            "INSERT INTO console.entries SELECT 'B-' || n, flow, step, version, 'R-' || n, entry
             FROM (SELECT * FROM console.entries WHERE saga = '{done}' AND reference IS NOT NULL LIMIT 1) e, generate_series(1, {sagas}) n"
        ),
        format!(
            "INSERT INTO console.cases (id, version, state, kind, service, cause, opened_at, respond_by, is_escalated, attempts, error,
                                        subject, flow, saga, retry_until, words)
             SELECT gen_random_uuid(), version, state, kind, service, 'cause ' || k % 50, opened_at - {ago}, respond_by - {ago}, true,
                    attempts, error, replace(subject, saga, 'B-' || n), flow, 'B-' || n, retry_until,
                    words || setweight(to_tsvector('simple', 'B ' || n), 'A') || to_tsvector('simple', 'unavailable')
             FROM (SELECT * FROM console.cases OFFSET 0) c, generate_series(1, {cases}) k, LATERAL (SELECT k * {every} AS n) copy"
        ),
        format!("INSERT INTO console.audit (author, action, target) SELECT 'on-call', 'retry', gen_random_uuid() FROM generate_series(1, {cases})"),
        // Autovacuum would have got to rows that came over days.
        "VACUUM ANALYZE".to_owned(),
    ]
}
