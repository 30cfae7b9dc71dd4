//! What operators ask for. Each request is a command to a service, which alone decides.

use amends_base::Session;
use amends_core::{
    SagaId, Timestamp,
    rules::{self, Offer},
    text::one_line,
    wire::{
        Action, CaseClosed, Command, CommandAnswered, Decision, Resolution, Subject, Target,
        console::{Case, CaseState, Request, Role},
    },
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{ApiError, ApiResult, Operations, audit, cases, clock, flows, outcome, sagas};
use crate::{
    json::{self, Rows},
    projections,
};

impl Operations {
    pub(crate) async fn request_on_case(&self, id: Uuid, action: Action, decision: Decision) -> ApiResult<Request> {
        let (mut tx, decision) = self.begin(action, &id.to_string(), decision).await?;
        let asked = on_case(&mut tx, id, action, decision).await;
        self.end(tx, action, &id.to_string(), asked).await
    }

    pub(crate) async fn request_on_saga(
        &self,
        id: &SagaId,
        flow: Option<&str>,
        step: Option<String>,
        action: Action,
        decision: Decision,
    ) -> ApiResult<Request> {
        let (mut tx, decision) = self.begin(action, id.as_str(), decision).await?;
        let asked = on_saga(&mut tx, (id, flow), step, action, decision).await;
        self.end(tx, action, id.as_str(), asked).await
    }

    pub(crate) async fn request_on_step(
        &self,
        flow: String,
        step: String,
        action: Action,
        decision: Decision,
    ) -> ApiResult<Request> {
        let target = format!("{flow} / {step}");
        let (mut tx, decision) = self.begin(action, &target, decision).await?;
        let versions = flows::list(&mut tx).await?.into_iter().rev().filter(|version| version.declaration.name == flow);
        let asked = match versions.flat_map(|version| version.declaration.steps).find(|declared| declared.name == step)
        {
            _ if !matches!(action, Action::Pause | Action::Resume) => {
                Err(ApiError::conflict("a step is paused or resumed"))
            }
            Some(declared) => {
                send(
                    &mut tx,
                    &command(Some(declared.owner), None, Target::Step { flow, step }, action, decision),
                    &target,
                )
                .await
            }
            None => {
                Err(ApiError::missing(one_line(&format!("no service has declared a step `{step}` of `{flow}`"), 256)))
            }
        };
        self.end(tx, action, &target, asked).await
    }

    pub(crate) async fn announce(&self, decision: Decision) -> ApiResult<Request> {
        let (mut tx, decision) = self.begin(Action::Announce, "", decision).await?;
        let asked = on_all_services(&mut tx, decision).await;
        self.end(tx, Action::Announce, "", asked).await
    }

    pub(crate) async fn request(&self, id: Uuid) -> ApiResult<Request> {
        self.require(Role::Operator, "follow a request", &id.to_string()).await?;
        let mut tx = self.read().await?;
        let mut request = request(&mut tx, id).await?;
        request.outcome = Some(outcome::of(&mut tx, &request, None).await?);
        tx.commit().await?;
        Ok(request)
    }

    /// As [`request`](Self::request), if it was made of `saga`.
    pub(crate) async fn request_of(&self, saga: &SagaId, id: Uuid) -> ApiResult<Option<Request>> {
        let find = sqlx::query_as("SELECT EXISTS (SELECT FROM console.requests WHERE id = $1 AND saga = $2)");
        let (is_its,) = self.console.database.fetch_one(find.bind(id).bind(saga.as_str())).await?;
        if is_its { self.request(id).await.map(Some) } else { Ok(None) }
    }

    /// What this person sent as `request`, if it was theirs and its service refused it.
    pub(crate) async fn refused_command(&self, request: &Request) -> ApiResult<Option<Command>> {
        if request.refusal.is_none() || request.author != self.person.name || !self.is(Role::Operator) {
            return Ok(None);
        }
        let mut tx = self.read().await?;
        let command = outcome::command_of(&mut tx, request.id).await?;
        Ok(tx.commit().await.map(|()| command)?)
    }

    /// Those of `offers` that this person's role may take up.
    pub(super) fn allowed(&self, mut offers: Vec<Offer>) -> Vec<Offer> {
        offers.retain(|offer| self.is(role_for(offer.action)));
        offers
    }

    /// Whatever the request says, its author is whoever signed in.
    async fn begin(&self, action: Action, target: &str, decision: Decision) -> ApiResult<(Session, Decision)> {
        self.require(role_for(action), &action.to_string(), target).await?;
        Ok((self.write().await?, Decision { author: Some(self.person.name.clone()), ..decision }))
    }

    async fn end(&self, tx: Session, action: Action, target: &str, asked: ApiResult<Request>) -> ApiResult<Request> {
        match asked {
            Ok(request) => Ok(tx.commit().await.map(|()| request)?),
            Err(refusal) => {
                drop(tx);
                Err(self.audit_refusal(&action.to_string(), target, refusal).await)
            }
        }
    }
}

/// Asks every service to republish its open sagas and cases.
pub(crate) async fn on_all_services(tx: &mut PgConnection, decision: Decision) -> ApiResult<Request> {
    send(tx, &command(None, None, Target::Service, Action::Announce, decision), "").await
}

/// Of several made at once, the first to lock the case is the one. A refusal has written nothing.
pub(crate) async fn on_case(
    tx: &mut PgConnection,
    id: Uuid,
    action: Action,
    mut decision: Decision,
) -> ApiResult<Request> {
    sqlx::query("SELECT FROM console.cases WHERE id = $1 FOR NO KEY UPDATE").bind(id).execute(&mut *tx).await?;
    let (case, now) = (cases::find(tx, id).await?, clock(tx).await?);
    if let Some((flow, saga)) = case.subject.saga().filter(|_| action.cancel_mode().is_some()) {
        return on_saga(tx, (saga, Some(flow)), None, action, decision).await;
    }
    is_open(&case, now)?;
    if *decision.version.get_or_insert(case.version) != case.version {
        return Err(ApiError::conflict(format!(
            "the case has opened again since you saw it, and is now at version {}",
            case.version
        )));
    }
    let target = if let Subject::Step(stuck) = &case.subject {
        // The saga's events come by another topic than its case. Until they have, only the owner can judge.
        if let Some((flow, mut saga)) = sagas::find(tx, &stuck.saga, Some(&stuck.flow)).await?
            && saga.steps.get(&stuck.step).is_some_and(|record| record.version >= case.version)
        {
            rules::apply_command(&flow, &mut saga, (&case.service, Some(&stuck.step)), (action, &decision), now)
                .map_err(ApiError::conflict)?;
        }
        Target::Saga {
            flow: stuck.flow.clone(),
            version: stuck.flow_version,
            saga: stuck.saga.clone(),
            step: Some(stuck.step.clone()),
        }
    } else {
        let offer = case.subject.offers(&case.service, case.version).into_iter().find(|offer| offer.action == action);
        decision
            .check(&offer.ok_or_else(|| ApiError::conflict(case.subject.objection(action)))?, now)
            .map_err(ApiError::bad)?;
        if let Some(copy) = decision.payload.as_deref().filter(|_| action == Action::Edit) {
            check_copy(&cases::record_of(tx, id).await?.payload.unwrap_or_default(), copy).map_err(ApiError::bad)?;
        }
        match &case.subject {
            Subject::Paused { flow, step, .. } => Target::Step { flow: flow.clone(), step: step.clone() },
            _ => Target::Record,
        }
    };
    let command = command(Some(case.service), Some(id), target, action, decision);
    match (case.subject, action) {
        // Nobody owns a watched record. Its discard is the console's own to confirm, and its replay Kafka's.
        (Subject::Foreign(_), Action::Discard) => {
            note(tx, &command, &id.to_string()).await?;
            projections::cases::answer(tx, &[CommandAnswered { command: command.id, case: Some(id), refusal: None }])
                .await?;
            projections::cases::close(tx, &[CaseClosed { case: id, resolution: Resolution::Discarded }]).await?;
        }
        (Subject::Foreign(_), _) => {
            note(tx, &command, &id.to_string()).await?;
            sqlx::query("UPDATE console.requests SET replay_at = clock_timestamp() WHERE id = $1")
                .bind(command.id)
                .execute(&mut *tx)
                .await?;
        }
        _ => return send(tx, &command, &id.to_string()).await,
    }
    request(tx, command.id).await
}

/// Catches the slips that would turn one dead record into another, or into many.
fn check_copy(original: &[u8], copy: &str) -> Result<(), String> {
    let parse = |text| serde_json::from_slice::<serde::de::IgnoredAny>(text);
    match (parse(original), parse(copy.as_bytes())) {
        _ if copy.trim().is_empty() => Err("the copy is empty".to_owned()),
        (Ok(_), Err(error)) => Err(format!("the original is JSON, and the copy is not: {error}")),
        _ => Ok(()),
    }
}

pub(super) fn is_open(case: &Case, now: Timestamp) -> ApiResult<()> {
    // A command can be lost with its topic. The owner obeys one for each version, so another is safe.
    let is_unanswered = |request: &Request| !request.answered && (now - request.at).num_minutes() >= 5;
    match (case.state, &case.subject) {
        (CaseState::Open, _) => Ok(()),
        (CaseState::InHand, Subject::Record(_) | Subject::Step(_) | Subject::Paused { .. })
            if case.request.as_ref().is_some_and(is_unanswered) =>
        {
            Ok(())
        }
        (CaseState::InHand, _) => Err(ApiError::conflict("the case is already in hand")),
        (state, _) => Err(ApiError::conflict(format!("the case is already {state}"))),
    }
}

async fn on_saga(
    tx: &mut PgConnection,
    (id, flow): (&SagaId, Option<&str>),
    step: Option<String>,
    action: Action,
    mut decision: Decision,
) -> ApiResult<Request> {
    let ((flow, mut saga), now) = (sagas::must_find(tx, id, flow).await?, clock(tx).await?);
    let offer =
        rules::offers(&flow, &saga, now).into_iter().find(|offer| (offer.action, &offer.step) == (action, &step));
    if offer.as_ref().is_some_and(|offer| offer.phase.is_some()) {
        return Err(ApiError::conflict("that answers a case, so ask it of the case"));
    }
    let owner = step.as_deref().and_then(|step| flow.step(step)).map_or(flow.starter(), |step| step.owner());
    decision.version = decision.version.or(offer.map(|offer| offer.version));
    rules::apply_command(&flow, &mut saga, (owner, step.as_deref()), (action, &decision), now)
        .map_err(ApiError::conflict)?;
    let target = Target::Saga { flow: saga.flow, version: saga.version, saga: saga.id, step };
    send(tx, &command(Some(owner.to_owned()), None, target, action, decision), id.as_str()).await
}

fn role_for(action: Action) -> Role {
    if matches!(action, Action::Approve | Action::Refuse) { Role::Approver } else { Role::Operator }
}

fn command(service: Option<String>, case: Option<Uuid>, target: Target, action: Action, decision: Decision) -> Command {
    Command { id: Uuid::new_v4(), service, case, target, action, decision }
}

async fn send(tx: &mut PgConnection, command: &Command, target: &str) -> ApiResult<Request> {
    if json::write(command)?.len() > 900_000 {
        return Err(ApiError::bad("the request is too large to travel as one event"));
    }
    note(tx, command, target).await?;
    amends::publish(tx, command).await?;
    request(tx, command.id).await
}

/// Puts a command on record, and its case in its owner's hands.
async fn note(tx: &mut PgConnection, command: &Command, target: &str) -> sqlx::Result<()> {
    let note = "
        WITH cases AS (UPDATE console.cases SET state = 'in_hand', request = $1 WHERE id = $2)
        INSERT INTO console.requests (id, case_id, saga, action, author, reason, payload, command, step)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
    let Decision { author, reason, payload, .. } = &command.decision;
    let (author, action) = (author.as_deref().unwrap_or_default(), command.action.to_string());
    sqlx::query(note)
        .bind(command.id)
        .bind(command.case)
        .bind(if let Target::Saga { saga, .. } = &command.target { Some(saga.as_str()) } else { None })
        .bind(&action)
        .bind(author)
        .bind(reason.as_deref().map(|reason| one_line(reason, 2048)))
        .bind(payload.as_ref().filter(|_| command.action == Action::Edit).map(json::write).transpose()?)
        .bind(json::write(&Command {
            decision: Decision { payload: None, ..command.decision.clone() },
            ..command.clone()
        })?)
        .bind(matches!(command.target, Target::Step { .. }).then_some(target))
        .execute(&mut *tx)
        .await?;
    audit::append(tx, author, &action, target, reason.as_deref()).await
}

async fn request(tx: &mut PgConnection, id: Uuid) -> ApiResult<Request> {
    let find =
        Rows::of("SELECT id, action, author, at, reason, answered, refusal FROM console.requests WHERE id = ").bind(id);
    find.fetch(tx).await?.pop().ok_or_else(|| ApiError::missing("there is no such request"))
}
