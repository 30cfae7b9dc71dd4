//! What has come of a request: not whether its service accepted it, but how the case, the saga or the step stands now.

use amends_core::{
    Cause, Flow, Phase, Saga, StepRecord, StepState,
    rules::{self, Cancelled, Status},
    wire::{
        Action, Command, StuckStep, Subject, Target,
        console::{
            Case, CaseState, Request, RequestOutcome,
            RequestState::{self, Done, Failed, Refused, Superseded, Waiting, Working},
        },
    },
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{ApiResult, cases, sagas};
use crate::json;

/// The command of a request. Version 0.1.0 did not keep it.
pub(super) async fn command_of(tx: &mut PgConnection, request: Uuid) -> sqlx::Result<Option<Command>> {
    let find = sqlx::query_as("SELECT command, payload FROM console.requests WHERE id = $1").bind(request);
    let Some((Some(command), payload)): Option<(Option<String>, Option<String>)> = find.fetch_optional(tx).await?
    else {
        return Ok(None);
    };
    let mut command: Command = json::read(&command)?;
    command.decision.payload = payload.as_deref().map(json::read).transpose()?;
    Ok(Some(command))
}

/// `case` is the one that the request answers, if the caller has it.
pub(super) async fn of(tx: &mut PgConnection, request: &Request, case: Option<&Case>) -> ApiResult<RequestOutcome> {
    if let Some(refusal) = &request.refusal {
        if request.is_in_doubt() {
            return Ok(outcome(Failed, format!("It is in doubt: {refusal}.")));
        }
        return Ok(outcome(Refused, format!("It was refused: {refusal}.")));
    }
    if !request.answered {
        return Ok(outcome(Waiting, "There is no answer yet. A service that is down answers when it is up."));
    }
    let command = command_of(tx, request.id).await?;
    let found = match command.as_ref().and_then(|command| command.case).filter(|_| case.is_none()) {
        Some(id) => Some(cases::find(tx, id).await?),
        None => None,
    };
    if let Some(case) = case.or(found.as_ref()) {
        return of_a_case(tx, request, command.as_ref(), case).await;
    }
    Ok(match command.map(|command| command.target) {
        Some(Target::Saga { flow, saga, step, .. }) => match sagas::find(tx, &saga, Some(&flow)).await? {
            Some((flow, saga)) => on_a_saga(request.action, &flow, &saga, step.as_deref()),
            None => outcome(Superseded, "The console no longer has the saga."),
        },
        Some(Target::Step { flow, step }) => {
            let find = "
                SELECT (SELECT max(opened_at) > $3 FROM console.cases WHERE flow = $1 AND paused = $2 AND closed_at IS NULL),
                       EXISTS (SELECT FROM console.cases WHERE flow = $1 AND paused = $2 AND closed_at > $3)";
            let (is_paused_since, was_resumed_since) =
                sqlx::query_as(find).bind(flow).bind(&step).bind(request.at).fetch_one(tx).await?;
            on_a_step(request.action, &step, is_paused_since, was_resumed_since)
        }
        Some(Target::Service) => {
            outcome(Done, "Services have begun to answer. One that is down does so when it is up.")
        }
        Some(Target::Record) | None => outcome(Superseded, "Its service took it up. The page shows how things stand."),
    })
}

async fn of_a_case(
    tx: &mut PgConnection,
    request: &Request,
    command: Option<&Command>,
    case: &Case,
) -> ApiResult<RequestOutcome> {
    if case.request.as_ref().is_none_or(|latest| latest.id != request.id) {
        return Ok(outcome(Superseded, "It was carried out, and the case has moved on since."));
    }
    let saga = match &case.subject {
        Subject::Step(stuck) => sagas::find(tx, &stuck.saga, Some(&stuck.flow)).await?.map(|(_, saga)| saga),
        _ => None,
    };
    let record = |stuck: &StuckStep| saga.as_ref()?.steps.get(&stuck.step).map(|record| &**record);
    let copy = sqlx::query_scalar("SELECT EXISTS (SELECT FROM console.cases WHERE copy_of = $1)").bind(case.id);
    let receipt = command.and_then(|command| command.decision.receipt.as_ref());
    Ok(match (case.state, &case.subject, request.action) {
        (CaseState::InHand, ..) => outcome(Working, format!("`{}` is at work on it.", case.service)),
        (CaseState::Open, Subject::Step(stuck), _)
            if record(stuck).is_some_and(|record| record.has_changed_since_approval(stuck.phase)) =>
        {
            let text = "The content has changed since it was approved, so it was not sent. Review the new content before you approve it.";
            outcome(Failed, text)
        }
        (CaseState::Open, _, Action::Receipt) if receipt.is_some_and(|receipt| !receipt.happened) => {
            outcome(Superseded, "It is on record that the work did not happen. The case stays open.")
        }
        (
            CaseState::Open,
            subject,
            Action::Retry | Action::LookUp | Action::Approve | Action::Edit | Action::Correct,
        ) if !matches!(subject, Subject::Step(stuck) if matches!(stuck.cause, Cause::Contradiction | Cause::Review)) => {
            outcome(Failed, "It did not work: the case is open again.")
        }
        (CaseState::Open, ..) => outcome(Superseded, "It was carried out, and the case is open again."),
        (_, Subject::Step(stuck), action) => on_a_closed_step(action, stuck, record(stuck)),
        _ if copy.fetch_one(tx).await? => {
            outcome(Failed, "It did not work: the copy failed too, and has a case of its own.")
        }
        (state, ..) => outcome(Done, format!("It was done, and the case is {state}.")),
    })
}

/// A step's case also closes when the step is rejected or called off, and on an approval before the call is made.
fn on_a_closed_step(action: Action, stuck: &StuckStep, record: Option<&StepRecord>) -> RequestOutcome {
    let step = &stuck.step;
    let was_to_run = matches!(action, Action::Retry | Action::Approve);
    let has_worked = |record: &StepRecord| match stuck.phase {
        Phase::Forward => record.took_effect(),
        _ => !matches!(record.state, StepState::Lapsed | StepState::Residual),
    };
    match record {
        Some(record) if record.open_phases().any(|phase| phase == stuck.phase) => {
            outcome(Working, format!("The case has closed, and `{step}` has not finished yet."))
        }
        Some(record) if was_to_run && !has_worked(record) => {
            outcome(Failed, format!("It did not work: `{step}` is now {}.", record.state))
        }
        Some(record) => outcome(Done, format!("It was done, and `{step}` is now {}.", record.state)),
        None => outcome(Done, "It was done, and the case is resolved."),
    }
}

/// `corrected` is the step, if the action is a correction.
fn on_a_saga(action: Action, flow: &Flow, saga: &Saga, corrected: Option<&str>) -> RequestOutcome {
    let status = rules::status(flow, saga);
    match (corrected, status) {
        (Some(step), _) if saga.state(step) == StepState::Corrected => outcome(Done, format!("`{step}` is corrected.")),
        (Some(step), _) if saga.state(step) == StepState::Residual => {
            outcome(Failed, format!("It did not work: the correction of `{step}` was left unfinished."))
        }
        (None, _) if action != Action::TakeBack && rules::cancellation(flow, saga) == Some(Cancelled::TooLate) => {
            outcome(Failed, "It came too late: the pivot succeeded, so the saga goes to its end and nothing is undone.")
        }
        (_, Status::InterventionRequired) => outcome(Working, "It is not finished: the saga has a case for a person."),
        (None, Status::Compensating) => outcome(Working, "The saga is being undone."),
        (None, Status::PartiallyRecovered) => outcome(Superseded, "The saga has ended, and an effect of it remains."),
        (None, Status::Stopped) if action == Action::Stop => outcome(Done, "The saga is stopped."),
        (None, Status::Failed) => outcome(Done, "The saga has ended, and nothing had to be undone."),
        (None, Status::Compensated) => outcome(Done, "The saga is compensated."),
        _ => outcome(Working, "It is on record, and has not taken effect yet."),
    }
}

/// `is_paused_since` is `None` unless the step is paused, and otherwise whether that began after the request.
fn on_a_step(action: Action, step: &str, is_paused_since: Option<bool>, was_resumed_since: bool) -> RequestOutcome {
    match (action, is_paused_since) {
        (Action::Pause, Some(_)) => outcome(Done, format!("`{step}` is paused.")),
        (Action::Pause, None) if was_resumed_since => outcome(Superseded, format!("`{step}` has been resumed since.")),
        (Action::Resume, None) => outcome(Done, format!("`{step}` runs again.")),
        (Action::Resume, Some(true)) => outcome(Superseded, format!("`{step}` has been paused again since.")),
        _ => outcome(Working, "It is on record, and has not taken effect yet."),
    }
}

fn outcome(state: RequestState, text: impl Into<String>) -> RequestOutcome {
    RequestOutcome { state, text: text.into() }
}
