//! Keeping an erased saga erased, while its services go on telling of it.
//!
//! News of one is dropped, unless it shows that the saga has work again, as after late evidence. The saga then comes
//! back for that work alone: without its customer, its earlier history, or anything that was said before.

use amends_core::{
    CancelMode, Cause, Flow, Saga, SagaError, Timestamp, rules,
    text::ERASED,
    wire::{CaseOpened, Entry, Happening, Subject},
};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;

use crate::json;

/// What is kept of an erased saga.
pub(super) struct Tombstone {
    clock: i64,
    /// Version 0.1.0 kept only the clock.
    view: Option<Saga>,
}

/// What an erased saga is known by.
pub(super) fn mark(saga: &Saga) -> Vec<u8> {
    Sha256::digest(format!("{} {} {}", saga.flow, saga.id, saga.started_at)).to_vec()
}

/// Records that `saga` is erased, and how far it has got.
pub(crate) async fn remember(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<()> {
    let remember = "
        INSERT INTO console.erased AS e (mark, clock, view) VALUES ($1, $2, $3)
        ON CONFLICT (mark) DO UPDATE SET clock = greatest(e.clock, $2), view = $3";
    let view = json::write(&saga.clone().redacted())?;
    sqlx::query(remember).bind(mark(saga)).bind(clock(saga)).bind(view).execute(tx).await.map(drop)
}

pub(super) async fn find(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<Option<Tombstone>> {
    let find = sqlx::query_as("SELECT clock, view FROM console.erased WHERE mark = $1").bind(mark(saga));
    let found: Option<(i64, Option<String>)> = find.fetch_optional(tx).await?;
    found.map(|(clock, view)| Ok(Tombstone { clock, view: view.as_deref().map(json::read).transpose()? })).transpose()
}

impl Tombstone {
    /// Redacts a sender's view, and adds what the console knew. The sender may not have heard how the saga ended.
    pub(super) fn merged_with(&self, news: Saga) -> Result<Saga, SagaError> {
        let mut saga = news.redacted();
        self.view.iter().try_for_each(|view| saga.merge(view).map(drop))?;
        Ok(saga)
    }

    /// Whether the merged view shows work that has begun since.
    pub(super) fn is_reopened(&self, flow: &Flow, saga: &Saga) -> bool {
        let has_work = saga.steps.values().any(|record| !record.troubles.is_empty())
            || saga.cancels.last().is_some_and(|cancel| cancel.mode == CancelMode::TakeBack)
            || rules::status(flow, saga) == rules::Status::Compensating;
        // With only the clock, a view that is still running may just be one that has not heard of the end.
        let is_news = self.view.is_some() || (clock(saga) > self.clock && has_work);
        is_news && !rules::status(flow, saga).has_ended()
    }

    pub(super) fn has_a_view(&self) -> bool {
        self.view.is_some()
    }

    /// Those of `entries` that tell of what happened after the erasure.
    pub(super) fn later_entries(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        let Some(view) = &self.view else { return Vec::new() };
        entries.retain(|entry| view.steps.get(&entry.step).is_none_or(|record| record.version < entry.version));
        // These two quote the earlier record, and why the saga stopped.
        let quoting =
            entries.iter_mut().filter(|entry| matches!(entry.happening, Happening::Evidence | Happening::Intent));
        quoting.filter_map(|entry| entry.reason.as_mut()).for_each(|reason| ERASED.clone_into(reason));
        entries
    }
}

/// The case as the console may keep it, if it is of a saga that has been erased.
pub(super) async fn redacted_case(tx: &mut PgConnection, opened: &CaseOpened) -> sqlx::Result<Option<CaseOpened>> {
    let Subject::Step(stuck) = &opened.subject else { return Ok(None) };
    // A case does not say when its saga began, and can come ahead of it. The audit log knows an erasure by the id.
    let find = "
        SELECT at, (SELECT view FROM console.sagas WHERE id = $1 AND flow = $2) FROM console.audit
        WHERE target = $1 AND action = 'erase' ORDER BY id DESC LIMIT 1";
    let found: Option<(Timestamp, Option<String>)> =
        sqlx::query_as(find).bind(stuck.saga.as_str()).bind(&stuck.flow).fetch_optional(&mut *tx).await?;
    let Some((erased_at, view)) = found else { return Ok(None) };
    if let Some(view) = view
        && self::find(tx, &json::read(&view)?).await?.is_none()
    {
        return Ok(None);
    }
    let mut stuck = stuck.clone();
    stuck.customer = None;
    for step in &mut stuck.steps {
        (step.effect, step.compensation, step.confirmation) = Default::default();
        let reasons = step.rejection.iter_mut().chain(step.residual.iter_mut().map(|residual| &mut residual.reason));
        reasons.for_each(|reason| ERASED.clone_into(reason));
    }
    let quotes_the_past = opened.at <= erased_at || matches!(stuck.cause, Cause::Review | Cause::Contradiction);
    let error = if quotes_the_past {
        format!("the saga has been erased from the console: `{}` has the details in its ledger", opened.service)
    } else {
        opened.error.clone()
    };
    Ok(Some(CaseOpened { error, subject: Subject::Step(stuck), ..opened.clone() }))
}

fn clock(saga: &Saga) -> i64 {
    saga.clock().saturating_add(saga.cancels.len() as u64).try_into().unwrap_or(i64::MAX)
}
