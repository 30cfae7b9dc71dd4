//! Finding cases, reading them, and keeping track of who has which.

use amends_core::{
    Cause, Timestamp,
    rules::{self, Expiry, Offer},
    text::{one_line, time},
    wire::{
        Action, Record, Subject,
        console::{Case, CaseFilter, CaseState, CauseGroup, Page, Request, Role, Triage},
    },
};
use sqlx::{PgConnection, Postgres, QueryBuilder};
use uuid::Uuid;

use super::{ApiError, ApiResult, Operations, audit, clock, limit, outcome, privacy, sagas, typed, words};
use crate::json::{self, Rows};

const READING: &str = "read the payload";
const MAX_NOTE_BYTES: usize = 8 * 1024;

impl Operations {
    pub(crate) async fn cases(&self, filter: &CaseFilter) -> ApiResult<Page<Case>> {
        let (most, mut tx) = (limit(filter.limit)?, self.read().await?);
        let page = self.some_cases(&mut tx, filter, most).await?;
        Ok(tx.commit().await.map(|()| page)?)
    }

    pub(super) async fn some_cases(
        &self,
        tx: &mut PgConnection,
        filter: &CaseFilter,
        most: i64,
    ) -> ApiResult<Page<Case>> {
        let mut count = QueryBuilder::new("SELECT count(*) FROM console.cases");
        self.matching(filter, &mut count);
        let total = count.build_query_scalar().fetch_one(&mut *tx).await?;
        let order = if filter.closed { " ORDER BY closed_at DESC, id" } else { " ORDER BY opened_at, id" };
        let page = |query: &mut QueryBuilder<Postgres>| {
            self.matching(filter, query);
            query.push(order).push(" LIMIT ").push_bind(most).push(" OFFSET ").push_bind(i64::from(filter.offset));
        };
        let mut items = if total == 0 { Vec::new() } else { select(tx, page, order).await? };
        items.iter_mut().filter(|_| !self.is(Role::Operator)).for_each(privacy::hide_case);
        Ok(Page { total, items })
    }

    /// The causes of the cases that match, the commonest first.
    pub(crate) async fn causes(&self, filter: &CaseFilter) -> ApiResult<Page<CauseGroup>> {
        let mut tx = self.read().await?;
        let groups = Rows::of("SELECT cause, count(*) AS cases, min(opened_at) AS since FROM console.cases");
        let groups =
            groups.with(|query| self.matching(filter, query)).then(" GROUP BY cause ORDER BY 2 DESC, 1 LIMIT ");
        let groups: Vec<_> = groups.bind(limit(filter.limit)?).fetch(&mut tx).await?;
        tx.commit().await?;
        Ok(groups.into())
    }

    /// A case with its notes, and with what this person can safely do about it.
    pub(crate) async fn case(&self, id: Uuid) -> ApiResult<Case> {
        let mut tx = self.read().await?;
        let mut case = find(&mut tx, id).await?;
        case.notes = Rows::of("SELECT * FROM console.notes WHERE case_id = ")
            .bind(id)
            .then(" ORDER BY at")
            .fetch(&mut tx)
            .await?;
        case.copies = sqlx::query_scalar("SELECT id FROM console.cases WHERE copy_of = $1 LIMIT 20")
            .bind(id)
            .fetch_all(&mut *tx)
            .await?;
        if let Some(request) = case.request.as_mut().filter(|request| request.action == Action::Edit) {
            let copy = sqlx::query_scalar("SELECT payload FROM console.requests WHERE id = $1").bind(request.id);
            request.payload = copy.fetch_one(&mut *tx).await.and_then(|copy: String| json::read(&copy))?;
        }
        if let Some(request) = case.request.clone() {
            let outcome = Some(outcome::of(&mut tx, &request, Some(&case)).await?);
            case.request = Some(Request { outcome, ..request });
        }
        case.expiry = expiry(&mut tx, &case).await?;
        case.respond_by = case.expiry.iter().map(|expiry| expiry.at).fold(case.respond_by, Ord::min);
        if super::commands::is_open(&case, clock(&mut tx).await?).is_ok() {
            case.offers = self.allowed(offers(&mut tx, &case).await?);
        }
        tx.commit().await?;
        if !self.is(Role::Operator) {
            privacy::hide_case(&mut case);
        } else if case.request.as_ref().is_some_and(|request| request.payload.is_some()) {
            self.audit_payload_read(id).await?;
        }
        Ok(case)
    }

    pub(crate) async fn record(&self, id: Uuid) -> ApiResult<Record> {
        self.require(Role::Operator, READING, &id.to_string()).await?;
        let mut tx = self.read().await?;
        let record = record_of(&mut tx, id).await?;
        tx.commit().await?;
        self.audit_payload_read(id).await.map(|()| record)
    }

    /// Who has seen a payload is on record, once an hour.
    async fn audit_payload_read(&self, case: Uuid) -> ApiResult<()> {
        let note = "
            INSERT INTO console.audit (target, author, action) SELECT $1, $2, $3 WHERE NOT EXISTS (
                SELECT FROM console.audit WHERE target = $1 AND author = $2 AND action = $3 AND at > now() - interval '1 hour'
            )";
        let note = sqlx::query(note).bind(case.to_string()).bind(&self.person.name).bind(READING);
        Ok(self.console.database.execute(note).await.map(drop)?)
    }

    pub(crate) async fn triage(&self, id: Uuid, triage: Triage) -> ApiResult<Case> {
        self.require(Role::Operator, "triage", &id.to_string()).await?;
        self.audited("triage", &id.to_string(), self.track(id, triage)).await?;
        self.case(id).await
    }

    async fn track(&self, id: Uuid, triage: Triage) -> ApiResult<()> {
        let target = id.to_string();
        let note = triage.note.map(|note| note.trim().replace("\r\n", "\n")).filter(|note| !note.is_empty());
        if note.as_ref().is_some_and(|note| note.len() > MAX_NOTE_BYTES || note.contains('\0')) {
            return Err(ApiError::bad(format!("a note is at most {MAX_NOTE_BYTES} bytes, and has no NUL")));
        }
        let (mut tx, author) = (self.write().await?, &self.person.name);
        let case = find(&mut tx, id).await?;
        let assignee = triage.assignee.map(|name| typed(&name).map(|name| one_line(&name, 64)));
        if let Some(assignee) = assignee.filter(|assignee| *assignee != case.assignee) {
            sqlx::query("UPDATE console.cases SET assignee = $2 WHERE id = $1")
                .bind(id)
                .bind(&assignee)
                .execute(&mut *tx)
                .await?;
            audit::append(&mut tx, author, "assign", &target, Some(assignee.as_deref().unwrap_or("nobody"))).await?;
        }
        if let Some(deadline) = triage.respond_by {
            let now = clock(&mut tx).await?;
            if deadline < now || deadline > amends_core::later(now, std::time::Duration::MAX) {
                return Err(ApiError::bad("the deadline has passed, or is over a century off"));
            }
            if let Some(Expiry { at, outcome }) = expiry(&mut tx, &case).await?.filter(|expiry| expiry.at < deadline) {
                return Err(ApiError::conflict(format!(
                    "the deadline cannot be after {}, when {outcome}: the console cannot make a service wait longer",
                    time(at)
                )));
            }
            let set = sqlx::query("UPDATE console.cases SET respond_by = $2, is_escalated = false WHERE id = $1");
            set.bind(id).bind(deadline).execute(&mut *tx).await?;
            audit::append(&mut tx, author, "set the deadline", &target, Some(&time(deadline))).await?;
        }
        if let Some(note) = note {
            let add = sqlx::query("INSERT INTO console.notes (case_id, author, text) VALUES ($1, $2, $3)");
            add.bind(id).bind(author).bind(note).execute(&mut *tx).await?;
            audit::append(&mut tx, author, "add a note", &target, None).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Adds the conditions of `filter`.
    pub(super) fn matching(&self, filter: &CaseFilter, query: &mut QueryBuilder<Postgres>) {
        query.push(if filter.closed { " WHERE closed_at IS NOT NULL" } else { " WHERE closed_at IS NULL" });
        if let Some(words) = typed(&filter.q).as_deref().map(words) {
            query.push(" AND words @@ plainto_tsquery('simple', ").push_bind(words.clone()).push(")");
            // Or a viewer could read an error a word at a time.
            if !self.is(Role::Operator) {
                query.push(" AND ts_filter(words, '{a}') @@ plainto_tsquery('simple', ").push_bind(words).push(")");
            }
        }
        for (column, value) in
            [(" AND service = ", &filter.service), (" AND coalesce(assignee, 'nobody') = ", &filter.assignee)]
        {
            typed(value).into_iter().for_each(|value| _ = query.push(column).push_bind(value));
        }
        if !filter.cause.is_empty() {
            query.push(" AND cause = ").push_bind(filter.cause.replace('\0', ""));
        }
        if filter.overdue {
            query.push(" AND respond_by < now()");
        }
    }
}

pub(super) async fn find(tx: &mut PgConnection, id: Uuid) -> ApiResult<Case> {
    let found = select(tx, |query| _ = query.push(" WHERE id = ").push_bind(id), "").await?;
    found.into_iter().next().ok_or_else(|| ApiError::missing(format!("there is no case {id}")))
}

/// The cases that `which` selects, in `order`.
pub(super) async fn select(
    tx: &mut PgConnection,
    which: impl FnOnce(&mut QueryBuilder<Postgres>),
    order: &'static str,
) -> sqlx::Result<Vec<Case>> {
    let cases = "
        SELECT id, version, state, service, opened_at, attempts, cause, error, subject::json, assignee, respond_by,
               (SELECT to_json(r) FROM (SELECT id, action, author, at, reason, answered, refusal FROM console.requests WHERE id = c.request) r) AS request
        FROM console.cases c WHERE id = ANY (ARRAY(SELECT id FROM console.cases";
    let mut cases: Vec<Case> = Rows::of(cases).with(which).then("))").then(order).fetch(tx).await?;
    // Version 0.1.0 let a person set an approval's deadline later than its service waits.
    for case in &mut cases {
        case.respond_by = approval_ends(case).into_iter().fold(case.respond_by, Ord::min);
    }
    Ok(cases)
}

fn approval_ends(case: &Case) -> Option<Timestamp> {
    let Subject::Step(stuck) = &case.subject else { return None };
    stuck.respond_by.filter(|_| stuck.cause == Cause::Approval)
}

/// When the services stop waiting for an answer to the case, and what they do then.
async fn expiry(tx: &mut PgConnection, case: &Case) -> ApiResult<Option<Expiry>> {
    let (CaseState::Open, Subject::Step(stuck)) = (case.state, &case.subject) else { return Ok(None) };
    let saga = sagas::find(tx, &stuck.saga, Some(&stuck.flow)).await?;
    let foreseen = saga.and_then(|(flow, saga)| rules::expiry(&flow, &saga, &stuck.step, stuck.phase));
    // The case can come ahead of its saga's events.
    Ok(foreseen.or(approval_ends(case).map(|at| Expiry { at, outcome: "the silence counts as a refusal".to_owned() })))
}

pub(crate) async fn record_of(tx: &mut PgConnection, case: Uuid) -> ApiResult<Record> {
    let parts =
        sqlx::query_scalar("SELECT string_agg(text, '' ORDER BY index) FROM console.case_parts WHERE case_id = $1");
    let parts: Option<String> = parts.bind(case).fetch_one(tx).await?;
    let parts = parts.ok_or_else(|| ApiError::missing("there is no record in this case"))?;
    json::read(&parts).map_err(|_| {
        ApiError::missing("the console has not had all of this record, but its owner keeps it whole for a retry")
    })
}

/// The case's own offers, and then those of its saga.
async fn offers(tx: &mut PgConnection, case: &Case) -> ApiResult<Vec<Offer>> {
    let Some((flow, id)) = case.subject.saga() else { return Ok(case.subject.offers(&case.service, case.version)) };
    let Some((flow, saga)) = sagas::find(tx, id, Some(flow)).await? else { return Ok(Vec::new()) };
    let own = if let Subject::Step(stuck) = &case.subject { Some((&stuck.step, stuck.phase)) } else { None };
    let is_its_own =
        |offer: &Offer| own.is_some() && offer.step.as_ref().zip(offer.phase) == own && offer.version == case.version;
    let (for_the_saga, for_steps): (Vec<_>, Vec<_>) =
        rules::offers(&flow, &saga, clock(tx).await?).into_iter().partition(|offer| offer.step.is_none());
    Ok(for_steps.into_iter().filter(is_its_own).chain(for_the_saga).collect())
}
