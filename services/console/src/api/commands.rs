//! What operators ask for. Each request is a command to a service, which alone decides.

use amends_base::Database;
use amends_core::{
    SagaId, Timestamp, check_name, rules,
    text::one_line,
    wire::{
        Action, Command, Decision, Subject, Target,
        console::{Case, CaseState, Request},
    },
};
use axum::{
    Json,
    body::Bytes,
    extract::{
        Path, Query, State,
        rejection::{BytesRejection, PathRejection, QueryRejection},
    },
    http::StatusCode,
};
use serde::Deserialize;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Answer, Refusal, cases, sagas::find_saga};
use crate::{flows, requests};

type Body = Result<Bytes, BytesRejection>;
type Route<T> = Result<Path<T>, PathRejection>;
type Accepted = Answer<(StatusCode, Json<Request>)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Which {
    flow: Option<String>,
    step: Option<String>,
}

pub(super) async fn show(State(database): State<Database>, id: Route<Uuid>) -> Answer<Json<Request>> {
    let mut tx = database.snapshot().await?;
    let request = requests::find(&mut tx, id?.0).await?;
    tx.commit().await?;
    request.map(Json).ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "there is no such request"))
}

/// Of several made at once, the first to lock the case is the one.
pub(super) async fn on_case(State(database): State<Database>, route: Route<(Uuid, Action)>, body: Body) -> Accepted {
    let (Path((id, action)), mut decision) = (route?, decision(body)?);
    let mut tx = database.begin().await?;
    sqlx::query("SELECT FROM console.cases WHERE id = $1 FOR UPDATE").bind(id).execute(&mut *tx).await?;
    let (case, now) = (cases::find(&mut tx, id).await?, clock(&mut tx).await?);
    if let Some((flow, saga)) = case.subject.saga().filter(|_| action.cancel_mode().is_some()) {
        let command =
            for_saga(&mut tx, saga, Which { flow: Some(flow.to_owned()), step: None }, action, decision).await?;
        return send(tx, command).await;
    }
    is_open(&case, now)?;
    if *decision.version.get_or_insert(case.version) != case.version {
        return Err(conflict(format!(
            "the case has opened again since you saw it, and is now at version {}",
            case.version
        )));
    }
    let target = match &case.subject {
        Subject::Step(stuck) => {
            let (flow, saga, step) = (stuck.flow.clone(), stuck.saga.clone(), Some(stuck.step.clone()));
            // The saga's news comes by another topic than its case. Until it has, only the owner can judge.
            if let Ok((flow, mut saga)) = find_saga(&mut tx, &saga, Some(&flow)).await
                && saga.steps.get(&stuck.step).is_some_and(|record| record.version >= case.version)
            {
                rules::obey(&flow, &mut saga, (&case.service, step.as_deref()), (action, &decision), now)
                    .map_err(conflict)?;
            }
            Target::Saga { flow, version: stuck.flow_version, saga, step }
        }
        subject if subject.offers(&case.service, case.version).iter().all(|offer| offer.action != action) => {
            return Err(conflict(subject.objection()));
        }
        Subject::Paused { flow, step, .. } => Target::Step { flow: flow.clone(), step: step.clone() },
        _ => Target::Record,
    };
    send(tx, Command { id: Uuid::new_v4(), service: Some(case.service), case: Some(id), target, action, decision })
        .await
}

pub(super) async fn on_saga(
    State(database): State<Database>,
    route: Route<(SagaId, Action)>,
    which: Result<Query<Which>, QueryRejection>,
    body: Body,
) -> Accepted {
    let (Path((id, action)), Query(which), decision) = (route?, which?, decision(body)?);
    let mut tx = database.begin().await?;
    let command = for_saga(&mut tx, &id, which, action, decision).await?;
    send(tx, command).await
}

pub(super) async fn on_step(
    State(database): State<Database>,
    route: Route<(String, String, Action)>,
    body: Body,
) -> Accepted {
    let (Path((flow, step, action)), decision) = (route?, decision(body)?);
    if !matches!(action, Action::Pause | Action::Resume) {
        return Err(conflict("a step is paused or resumed"));
    }
    check_name("flow name", &flow).map_err(|invalid| Refusal::new(StatusCode::BAD_REQUEST, invalid.to_string()))?;
    let mut tx = database.begin().await?;
    let owner = flows::owner_of(&mut tx, &flow, &step).await?;
    let missing = || {
        Refusal::new(
            StatusCode::NOT_FOUND,
            format!("no service has declared a step `{}` of `{flow}`", one_line(&step, 80)),
        )
    };
    let service = Some(owner.ok_or_else(missing)?);
    send(tx, Command { id: Uuid::new_v4(), service, case: None, target: Target::Step { flow, step }, action, decision })
        .await
}

pub(super) async fn announce(State(database): State<Database>, body: Body) -> Accepted {
    let command = requests::announcement(decision(body)?);
    send(database.begin().await?, command).await
}

async fn for_saga(
    tx: &mut PgConnection,
    id: &SagaId,
    which: Which,
    action: Action,
    mut decision: Decision,
) -> Answer<Command> {
    let ((flow, mut saga), now, step) = (find_saga(tx, id, which.flow.as_deref()).await?, clock(tx).await?, which.step);
    let offer =
        rules::offers(&flow, &saga, now).into_iter().find(|offer| (offer.action, &offer.step) == (action, &step));
    if offer.as_ref().is_some_and(|offer| offer.phase.is_some()) {
        return Err(conflict("that answers a case, so ask it of the case"));
    }
    let owner = step.as_deref().and_then(|step| flow.step(step)).map_or(flow.starter(), |step| step.owner());
    decision.version = decision.version.or(offer.map(|offer| offer.version));
    let target = Target::Saga { flow: saga.flow.clone(), version: saga.version, saga: id.clone(), step: step.clone() };
    rules::obey(&flow, &mut saga, (owner, step.as_deref()), (action, &decision), now).map_err(conflict)?;
    Ok(Command { id: Uuid::new_v4(), service: Some(owner.to_owned()), case: None, target, action, decision })
}

async fn send(mut tx: amends_base::Session, command: Command) -> Accepted {
    let request = requests::send(&mut tx, &command).await?;
    tx.commit().await?;
    Ok((StatusCode::ACCEPTED, Json(request)))
}

fn decision(body: Body) -> Answer<Decision> {
    let body = body?;
    let decision: Decision = if body.is_empty() { Ok(Decision::default()) } else { serde_json::from_slice(&body) }
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, format!("the body cannot be read: {error}")))?;
    Ok(Decision { author: decision.author.or_else(|| Some("admin".to_owned())), ..decision })
}

fn is_open(case: &Case, now: Timestamp) -> Answer<()> {
    // A command can be lost with its topic. The owner obeys one for each version, so another is safe.
    let is_unheard = |request: &Request| !request.answered && (now - request.at).num_minutes() >= 5;
    match case.state {
        CaseState::Open => Ok(()),
        CaseState::InHand if case.request.as_ref().is_some_and(is_unheard) => Ok(()),
        state => Err(conflict(format!("the case is already {state}"))),
    }
}

fn conflict(reason: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::CONFLICT, reason)
}

pub(super) async fn clock(tx: &mut PgConnection) -> sqlx::Result<Timestamp> {
    sqlx::query_scalar("SELECT now()").fetch_one(tx).await
}
