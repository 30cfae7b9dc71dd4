//! Following sagas: their flows, their merged views and their timelines.

use std::time::Duration;

use amends::prelude::*;
use amends_core::{
    Declaration, Saga, rules,
    wire::{CaseClosed, Resolution, SagaChanged},
};

use crate::{cases, json};

pub(crate) const TIMELINES: &str = "timelines";

pub(crate) struct Follower;

pub(crate) fn flows() -> Handler<Follower> {
    Handler::new("flows", Follower).on::<Declaration>()
}

pub(crate) fn timelines() -> Handler<Follower> {
    // A saga's news can come before its flow's declaration, which is on another topic.
    let patient = Limits::default().attempts(30).backoff(Duration::from_millis(100), Duration::from_secs(60));
    Handler::new(TIMELINES, Follower).on::<SagaChanged>().limits(patient)
}

/// A version of a flow, if some service has declared it.
pub(crate) async fn flow(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<Option<amends_core::Flow>> {
    let find = sqlx::query_scalar("SELECT declaration FROM console.flows WHERE name = $1 AND version = $2");
    let found: Option<String> = find.bind(&saga.flow).bind(i64::from(saga.version)).fetch_optional(tx).await?;
    found.map(|found| json::read::<Declaration>(&found)?.try_into().map_err(sqlx::Error::decode)).transpose()
}

impl Handle<Declaration> for Follower {
    async fn handle(&self, tx: &mut PgConnection, declaration: Declaration, _: &Delivery<'_>) -> Result<(), Failure> {
        let flow = amends_core::Flow::try_from(declaration).map_err(Failure::permanent)?;
        let keep = "
            INSERT INTO console.flows VALUES ($1, $2, $3)
            ON CONFLICT (name, version) DO UPDATE SET declaration = excluded.declaration";
        let keep = sqlx::query(keep).bind(flow.name()).bind(i64::from(flow.version()));
        keep.bind(json::write(flow.declaration())?).execute(tx).await?;
        Ok(())
    }
}

impl Handle<SagaChanged> for Follower {
    async fn handle(&self, tx: &mut PgConnection, news: SagaChanged, _: &Delivery<'_>) -> Result<(), Failure> {
        let SagaChanged { mut saga, entries, .. } = news;
        let flow = flow(tx, &saga).await?.ok_or("no service has declared this version of the saga's flow")?;
        saga.check(&flow).map_err(Failure::permanent)?;

        // The empty update locks a row that is there, so that either way it is ours until the commit.
        let meet = "
            INSERT INTO console.sagas AS s (id, flow, version, status, view, started_at) VALUES ($1, $2, $3, '', $4, $5)
            ON CONFLICT (id, flow) DO UPDATE SET status = s.status RETURNING view, overdue_case";
        let meet = sqlx::query_as(meet).bind(saga.id.as_str()).bind(&saga.flow).bind(i64::from(saga.version));
        let (known, overdue_case): (String, _) =
            meet.bind(json::write(&saga)?).bind(saga.started_at).fetch_one(&mut *tx).await?;
        saga.merge(&json::read(&known)?).map_err(Failure::permanent)?;

        let status = rules::status(&flow, &saga);
        let keep = "
            WITH history AS (
                INSERT INTO console.entries SELECT $1, $2, * FROM unnest($6::text[], $7::bigint[], $8::text[])
                ON CONFLICT DO NOTHING
            )
            UPDATE console.sagas SET status = $3, view = $4, deadline = $5, heard_at = now() WHERE id = $1 AND flow = $2";
        sqlx::query(keep)
            .bind(saga.id.as_str())
            .bind(&saga.flow)
            .bind(status.to_string())
            .bind(json::write(&saga)?)
            .bind((!status.has_ended()).then(|| saga.started_at + flow.deadline()))
            .bind(entries.iter().map(|entry| &*entry.step).collect::<Vec<_>>())
            .bind(entries.iter().map(|entry| i64::from(entry.version)).collect::<Vec<_>>())
            .bind(entries.iter().map(json::write).collect::<sqlx::Result<Vec<_>>>()?)
            .execute(&mut *tx)
            .await?;
        if let Some(case) = overdue_case
            && status.has_ended()
        {
            cases::close(tx, &CaseClosed { case, resolution: Resolution::Resolved }).await?;
        }
        Ok(())
    }
}
