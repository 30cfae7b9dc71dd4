//! Keeping an erased saga erased, while its services go on publishing events of it.
//!
//! Such an event is dropped, unless it shows that the saga has work again, as after late evidence. The saga then comes
//! back for that work alone: without its customer, its earlier history, or anything that was said before.

use std::collections::{HashMap, HashSet};

use amends_core::{
    CancelMode, Cause, Flow, Saga, SagaError, Timestamp, rules,
    text::{ERASED, one_line},
    wire::{CaseOpened, DeadRecord, Entry, Happening, Subject},
};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{batch::column, json};

/// What is kept of an erased saga.
pub(super) struct Tombstone {
    clock: i64,
    /// Version 0.1.0 kept only the clock.
    view: Option<Saga>,
    has_advanced: bool,
}

/// The tombstones that some sagas have.
pub(super) struct Tombstones(HashMap<Vec<u8>, Tombstone>);

/// Records that `sagas` are erased, and how far each has got.
pub(crate) async fn store(tx: &mut PgConnection, sagas: &[Saga]) -> sqlx::Result<()> {
    if sagas.is_empty() {
        return Ok(());
    }
    let upsert = "
        INSERT INTO console.erased AS e (mark, clock, view) SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::text[])
        ON CONFLICT (mark) DO UPDATE SET clock = greatest(e.clock, excluded.clock), view = excluded.view";
    let views = sagas.iter().map(|saga| json::write(&saga.clone().redacted())).collect::<sqlx::Result<Vec<_>>>()?;
    sqlx::query(upsert).bind(column(sagas, key)).bind(column(sagas, clock)).bind(views).execute(tx).await.map(drop)
}

impl Tombstones {
    pub(super) async fn load(tx: &mut PgConnection, sagas: &[&Saga]) -> sqlx::Result<Self> {
        let find = sqlx::query_as("SELECT mark, clock, view FROM console.erased WHERE mark = ANY ($1)");
        let found = find.bind(column(sagas, |saga| key(saga))).fetch_all(tx).await?;
        let read = |(key, clock, view): (Vec<u8>, i64, Option<String>)| {
            Ok((key, Tombstone { clock, view: view.as_deref().map(json::read).transpose()?, has_advanced: false }))
        };
        found.into_iter().map(read).collect::<sqlx::Result<_>>().map(Self)
    }

    pub(super) fn of(&mut self, saga: &Saga) -> Option<&mut Tombstone> {
        if self.0.is_empty() { None } else { self.0.get_mut(&key(saga)) }
    }

    /// Stores those that have advanced.
    pub(super) async fn save(self, tx: &mut PgConnection) -> sqlx::Result<()> {
        let advanced = self.0.into_values().filter(|tombstone| tombstone.has_advanced);
        let views: Vec<_> = advanced.filter_map(|tombstone| tombstone.view).collect();
        store(tx, &views).await
    }
}

impl Tombstone {
    /// Redacts a sender's view, and adds what the console knew. The sender may not have heard how the saga ended.
    pub(super) fn merged_with(&self, sent: Saga) -> Result<Saga, SagaError> {
        let mut saga = sent.redacted();
        self.view.iter().try_for_each(|view| saga.merge(view).map(drop))?;
        Ok(saga)
    }

    /// Whether the merged view shows work that has begun since.
    pub(super) fn is_reopened(&self, flow: &Flow, saga: &Saga) -> bool {
        let has_work = saga.steps.values().any(|record| !record.troubles.is_empty())
            || saga.cancels.last().is_some_and(|cancel| cancel.mode == CancelMode::TakeBack)
            || rules::status(flow, saga) == rules::Status::Compensating;
        // With only the clock, a view that is still running may just be one that has not heard of the end.
        let is_later = self.view.is_some() || (clock(saga) > self.clock && has_work);
        is_later && !rules::status(flow, saga).has_ended()
    }

    /// Keeps the merged view of an event that is dropped.
    pub(super) fn advance(&mut self, merged: Saga) {
        if self.view.as_ref().is_some_and(|view| *view != merged) {
            (self.view, self.has_advanced) = (Some(merged), true);
        }
    }

    /// Those of `entries` that are about what happened after the erasure.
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

/// Redacts those of `cases` that are of an erased saga, and deletes their dead records.
pub(super) async fn redact_cases(tx: &mut PgConnection, cases: &mut [CaseOpened]) -> sqlx::Result<()> {
    let saga_of = |opened: &CaseOpened| match &opened.subject {
        Subject::Step(stuck) => Some((opened.case, (stuck.saga.to_string(), Some(one_line(&stuck.flow, 64))))),
        Subject::Record(dead) => Some((opened.case, (one_line(saga_of_record(dead)?, 256), None))),
        _ => None,
    };
    let erased = erased_at(tx, cases.iter().filter_map(saga_of).collect()).await?;
    if erased.is_empty() {
        return Ok(());
    }
    for opened in cases {
        erased.get(&opened.case).into_iter().for_each(|&erased_at| redact(opened, erased_at));
    }
    let delete = sqlx::query("DELETE FROM console.case_parts WHERE case_id = ANY ($1)");
    delete.bind(Vec::from_iter(erased.into_keys())).execute(tx).await.map(drop)
}

/// The saga whose event a dead record is. Such events are keyed by the saga's id.
pub(super) fn saga_of_record(dead: &DeadRecord) -> Option<&str> {
    dead.key.as_deref().filter(|_| dead.topic.ends_with(".saga-steps"))
}

/// When the saga of each case was erased, if it was. A saga is given by its id and, if the case names it, its flow.
async fn erased_at(
    tx: &mut PgConnection,
    cases: Vec<(Uuid, (String, Option<String>))>,
) -> sqlx::Result<HashMap<Uuid, Timestamp>> {
    if cases.is_empty() {
        return Ok(HashMap::new());
    }
    // A case does not say when its saga began, and can come ahead of it. The audit log knows an erasure by the id.
    let find = "
        SELECT c.id, erasure.at, ARRAY(SELECT view FROM console.sagas WHERE id = c.saga AND flow <> c.flow IS NOT TRUE)
        FROM unnest($1::uuid[], $2::text[], $3::text[]) c (id, saga, flow), LATERAL (
            SELECT max(at) AS at FROM console.audit WHERE target = c.saga AND action = 'erase' AND flow <> c.flow IS NOT TRUE
        ) erasure WHERE erasure.at IS NOT NULL";
    let (ids, (sagas, flows)): (Vec<_>, (Vec<_>, Vec<_>)) = cases.into_iter().unzip();
    let found: Vec<(Uuid, Timestamp, Vec<String>)> =
        sqlx::query_as(find).bind(ids).bind(sagas).bind(flows).fetch_all(&mut *tx).await?;
    let mut present = Vec::<(Uuid, Saga)>::new();
    for (case, _, views) in &found {
        views.iter().try_for_each(|view| json::read(view).map(|saga| present.push((*case, saga))))?;
    }
    // A saga with no tombstone is a new one that has taken the id.
    let mut reused = HashSet::new();
    if !present.is_empty() {
        let sagas = column(&present, |(_, saga)| saga);
        let mut tombstones = Tombstones::load(tx, &sagas).await?;
        reused.extend(present.iter().filter(|(_, saga)| tombstones.of(saga).is_none()).map(|(case, _)| *case));
    }
    Ok(found.into_iter().filter(|(case, ..)| !reused.contains(case)).map(|(case, at, _)| (case, at)).collect())
}

fn redact(opened: &mut CaseOpened, erased_at: Timestamp) {
    if let Subject::Step(stuck) = &mut opened.subject {
        stuck.customer = None;
        for step in &mut stuck.steps {
            (step.effect, step.compensation, step.confirmation) = Default::default();
            let reasons =
                step.rejection.iter_mut().chain(step.residual.iter_mut().map(|residual| &mut residual.reason));
            reasons.for_each(|reason| ERASED.clone_into(reason));
        }
        // The error of new work quotes nothing that was erased.
        if opened.at > erased_at && !matches!(stuck.cause, Cause::Review | Cause::Contradiction) {
            return;
        }
    }
    opened.error = format!("the saga has been erased from the console: `{}` has the details", opened.service);
}

/// What an erased saga is known by.
fn key(saga: &Saga) -> Vec<u8> {
    Sha256::digest(format!("{} {} {}", saga.flow, saga.id, saga.started_at)).to_vec()
}

fn clock(saga: &Saga) -> i64 {
    saga.clock().saturating_add(saga.cancels.len() as u64).try_into().unwrap_or(i64::MAX)
}
