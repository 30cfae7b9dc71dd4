//! Opening cases, and the deadlines that they get.

use std::{collections::HashMap, time::Duration};

use amends_core::{
    Flow, Saga, later, rules,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{CaseOpened, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::facts::Facts;
use crate::{
    batch::{column, rounds},
    json,
    operations::words,
    projections::{flows::Flows, stats::Stats, tombstones},
};

/// Opens the cases that are new, or that are reported at a later version.
pub(crate) async fn open(
    tx: &mut PgConnection,
    mut cases: Vec<CaseOpened>,
    respond_within: Duration,
) -> sqlx::Result<()> {
    tombstones::redact_cases(tx, &mut cases).await?;
    let mut stats = Stats::default();
    for round in rounds(&cases, |opened| opened.case) {
        upsert(tx, &round, respond_within, &mut stats).await?;
    }
    let sagas = sagas_of_steps(tx, &cases).await?;
    if !sagas.is_empty() {
        let views = Vec::from_iter(&sagas);
        let flows = Flows::load(tx, &views).await?;
        let views: Vec<_> = sagas.iter().filter_map(|saga| Some((flows.of(saga)?, saga))).collect();
        cap_deadlines(tx, &views).await?;
    }
    stats.save(tx).await
}

/// No case of these sagas is due later than its services wait. Either the case or the saga's event can come first.
pub(in crate::projections) async fn cap_deadlines(tx: &mut PgConnection, sagas: &[(&Flow, &Saga)]) -> sqlx::Result<()> {
    let mut caps = Vec::new();
    for &(flow, saga) in sagas {
        for (step, record) in &saga.steps {
            for (&phase, trouble) in &record.troubles {
                let Some(expiry) = rules::expiry(flow, saga, step, phase) else { continue };
                caps.push((saga.id.as_str(), &*saga.flow, &**step, i64::from(trouble.version), expiry.at));
            }
        }
    }
    if caps.is_empty() {
        return Ok(());
    }
    let cap = "
        WITH late AS MATERIALIZED (
            SELECT c.id, cap.at FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::timestamptz[]) cap (saga, flow, step, version, at),
                LATERAL (SELECT * FROM console.cases WHERE saga = cap.saga OFFSET 0) c
            WHERE (c.flow, c.version) = (cap.flow, cap.version) AND closed_at IS NULL AND respond_by > cap.at
              AND CASE WHEN kind = 'step' THEN subject::json->>'step' END = cap.step
        )
        UPDATE console.cases c SET respond_by = least(respond_by, (SELECT min(at) FROM late WHERE id = c.id))
        WHERE id = ANY (ARRAY(SELECT id FROM late))";
    let (sagas, flows, steps, versions, times): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = caps.into_iter().collect();
    sqlx::query(cap).bind(sagas).bind(flows).bind(steps).bind(versions).bind(times).execute(tx).await.map(drop)
}

async fn upsert(
    tx: &mut PgConnection,
    cases: &[&CaseOpened],
    respond_within: Duration,
    stats: &mut Stats,
) -> sqlx::Result<()> {
    // A row that was inserted, and not updated, has no `xmax`.
    let upsert = "
        WITH opened AS (
            INSERT INTO console.cases AS c (id, version, kind, service, cause, opened_at, respond_by, attempts, error, subject,
                                            flow, saga, paused, copy_of, retry_until, words, state, is_reread)
            SELECT id, version, kind, service, cause, opened_at, respond_by, attempts, error, subject, flow, saga, paused, copy_of,
                   retry_until, setweight(to_tsvector('simple', public_words), 'A') || to_tsvector('simple', private_words), 'open', true
            FROM unnest($1::uuid[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::timestamptz[], $8::bigint[],
                        $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::uuid[], $15::timestamptz[], $16::text[], $17::text[])
                 r (id, version, kind, service, cause, opened_at, respond_by, attempts,
                    error, subject, flow, saga, paused, copy_of, retry_until, public_words, private_words)
            ON CONFLICT (id) DO UPDATE
            SET version = excluded.version, state = 'open', cause = excluded.cause, opened_at = excluded.opened_at, closed_at = NULL,
                respond_by = excluded.respond_by, is_escalated = false, attempts = excluded.attempts, error = excluded.error,
                subject = excluded.subject, retry_until = excluded.retry_until, words = excluded.words
            WHERE c.version < excluded.version OR (c.id = ANY ($18) AND (c.version > excluded.version OR c.state <> 'open')
                                                   AND (SELECT answered FROM console.requests WHERE id = c.request) IS NOT FALSE)
            RETURNING id, xmax = 0 AS is_first
        ), alerts AS (INSERT INTO console.alerts (case_id, is_escalation) SELECT id, false FROM opened)
        TABLE opened";
    let describe = |opened: &&'_ CaseOpened| {
        let (service, error) = (one_line(&opened.service, 128), one_line(&opened.error, MAX_ERROR_BYTES));
        (service, opened.subject.cause(&opened.service), error)
    };
    let (services, causes, errors): (Vec<_>, Vec<_>, Vec<_>) = cases.iter().map(describe).collect();
    let facts: Vec<_> =
        cases.iter().zip(&services).map(|(opened, service)| Facts::of(&opened.subject, service, opened.at)).collect();
    let (mut public_words, mut private_words, mut deadlines) = (Vec::new(), Vec::new(), Vec::new());
    for (n, (opened, facts)) in cases.iter().zip(&facts).enumerate() {
        let (saga, customer) = (facts.saga.unwrap_or_default(), opened.subject.customer().unwrap_or_default());
        public_words
            .push(one_line(&words(&format!("{} {} {} {saga} {customer}", opened.case, causes[n], services[n])), 2048));
        private_words.push(one_line(&words(&format!("{} {}", facts.key.unwrap_or_default(), errors[n])), 4096));
        deadlines.push(facts.respond_by.unwrap_or(later(opened.at, respond_within)));
    }
    let upsert = sqlx::query_as(upsert)
        .bind(column(cases, |opened| opened.case))
        .bind(column(cases, |opened| i64::from(opened.version)))
        .bind(column(&facts, |facts| facts.kind))
        .bind(services)
        .bind(causes)
        .bind(column(cases, |opened| opened.at))
        .bind(deadlines)
        .bind(column(cases, |opened| i64::from(opened.attempts)))
        .bind(errors)
        .bind(cases.iter().map(|opened| json::write(&opened.subject)).collect::<sqlx::Result<Vec<_>>>()?)
        .bind(column(&facts, |facts| facts.flow.map(|flow| one_line(flow, 64))))
        .bind(column(&facts, |facts| facts.saga.map(|saga| one_line(saga, 256))))
        .bind(column(&facts, |facts| facts.paused.map(|step| one_line(step, 64))))
        .bind(column(cases, |opened| opened.subject.copy_of()))
        .bind(column(&facts, |facts| facts.retry_until))
        .bind(public_words)
        .bind(private_words)
        .bind(Vec::from_iter(cases.iter().filter(|opened| opened.again).map(|opened| opened.case)));
    let written: HashMap<Uuid, bool> = upsert.fetch_all(tx).await?.into_iter().collect();
    for (opened, facts) in cases.iter().zip(&facts) {
        let Some(&is_first) = written.get(&opened.case) else { continue };
        stats.count(opened.at, "case", &facts.source);
        if is_first && facts.is_a_failed_undo {
            stats.count(opened.at, "failed undo", "");
        }
    }
    Ok(())
}

/// The console's views of the sagas whose steps some of `cases` are about.
async fn sagas_of_steps(tx: &mut PgConnection, cases: &[CaseOpened]) -> sqlx::Result<Vec<Saga>> {
    let steps = cases.iter().filter(|opened| matches!(opened.subject, Subject::Step(_)));
    let (flows, ids): (Vec<_>, Vec<_>) =
        steps.filter_map(|opened| opened.subject.saga()).map(|(flow, id)| (one_line(flow, 64), id.as_str())).unzip();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let find = "
        SELECT view FROM unnest($1::text[], $2::text[]) k (id, flow),
            LATERAL (SELECT flow, view FROM console.sagas WHERE id = k.id OFFSET 0) s WHERE s.flow = k.flow";
    let views: Vec<String> = sqlx::query_scalar(find).bind(ids).bind(flows).fetch_all(tx).await?;
    views.iter().map(|view| json::read(view)).collect()
}
