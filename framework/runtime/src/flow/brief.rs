//! What an attempt at a step is given, and what it leaves behind.

use amends_base::Database;
use amends_core::{
    Evidence, Flow, Phase, Saga, StepRecord,
    rules::{self, Errand, Obstacle, Outcome},
};
use parking_lot::{Mutex, MutexGuard};
use sqlx::PgConnection;
use uuid::Uuid;

use super::ledger;
use crate::{
    registry::{Registry, Role},
    tasks::Task,
};

pub(crate) struct Brief {
    pub(crate) saga: Saga,
    /// The step's name in the saga, which for an item has its number.
    pub(crate) step: String,
    pub(crate) phase: Phase,
    /// With none there is no attempt to make, as when the step is to be called off.
    pub(crate) errand: Option<Errand>,
    pub(crate) traceparent: String,
    pub(super) flow: &'static Flow,
    /// The step's whole output, for what follows it.
    pub(super) receipt: Option<String>,
    pub(super) database: Database,
    /// The task, and the lease that it is held under.
    pub(super) lease: (Uuid, Option<Uuid>),
    notes: Mutex<Notes>,
}

/// What an attempt has noted. It outlasts one that panics or runs out of time.
#[derive(Default)]
pub(crate) struct Notes {
    pub(super) evidence: Evidence,
    /// Whether it got as far as the call.
    pub(crate) called: bool,
    pub(crate) authority: Option<String>,
    pub(crate) fingerprint: Option<String>,
    pub(super) secret: Option<String>,
}

impl Brief {
    /// There is none if `saga` has no record of the task's step.
    pub(crate) fn new(
        database: &Database,
        task: &Task,
        flow: &'static Flow,
        saga: Saga,
        traceparent: String,
        receipt: Option<String>,
    ) -> Option<Self> {
        let (step, phase) = task.step().filter(|(step, _)| saga.steps.contains_key(*step))?;
        let errand = rules::errand(flow, &saga, step, phase, task.now);
        let (step, database, lease, notes) =
            (step.to_owned(), database.clone(), (task.id, task.lease), Mutex::default());
        Some(Self { saga, step, phase, errand, traceparent, flow, receipt, database, lease, notes })
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock()
    }

    pub(crate) fn record(&self) -> &StepRecord {
        &self.saga.steps[&self.step]
    }

    /// Blanks the call's capability out of all that is stored of `outcome`.
    pub(crate) fn redact(&self, outcome: &mut Outcome) {
        if let Outcome::Succeeded { output: json, .. } | Outcome::Rejected { rejection: json, .. } = outcome
            && self.notes().secret.is_some()
            && let Ok(redacted) = serde_json::from_str(&self.redacted(json.as_str()))
        {
            *json = redacted;
        }
        let texts = match outcome {
            Outcome::Succeeded { evidence, .. } => evidence.reference.iter_mut().chain(&mut evidence.note).collect(),
            Outcome::Obstructed(Obstacle::Conflict { expected, found }) => vec![expected, found],
            Outcome::Obstructed(Obstacle::NoReturn(text) | Obstacle::Refused(text))
            | Outcome::Rejected { reason: text, .. }
            | Outcome::NoReturn(text) => vec![text],
            _ => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = self.redacted(text));
    }

    pub(crate) fn redacted(&self, text: &str) -> String {
        let notes = self.notes();
        let secret = notes.secret.as_deref().filter(|secret| !secret.is_empty());
        secret.map_or_else(|| text.to_owned(), |secret| text.replace(secret, "[capability]"))
    }
}

/// The briefs of those `tasks` that are steps.
pub(crate) async fn briefs(
    tx: &mut PgConnection,
    database: &Database,
    registry: &Registry,
    tasks: &[Task],
) -> sqlx::Result<Vec<(Uuid, Brief)>> {
    let steps: Vec<_> = (tasks.iter())
        .filter_map(|task| match registry.worker(&task.worker)?.role {
            Role::Step { flow, .. } => Some((task, flow, task.step()?)),
            _ => None,
        })
        .collect();
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let read = "
        SELECT t.place - 1, s.view, s.traceparent,
               (SELECT receipt FROM amends.ledger l
                WHERE l.saga = t.saga AND l.flow = t.flow AND l.step = t.followed AND l.happening = 'effect' LIMIT 1)
        FROM unnest($2::text[], $3::text[], $4::text[]) WITH ORDINALITY t (flow, saga, followed, place), LATERAL (
            SELECT view, traceparent FROM amends.sagas WHERE id = t.saga AND flow = t.flow AND service = $1 OFFSET 0
        ) s";
    let (flows, sagas, followed): (Vec<_>, Vec<_>, Vec<_>) = (steps.iter())
        .map(|(task, flow, (step, phase))| {
            (flow.name(), task.saga.as_deref(), (*phase != Phase::Forward).then_some(*step))
        })
        .collect();
    let rows: Vec<(i64, String, String, Option<String>)> =
        sqlx::query_as(read).bind(&registry.service).bind(flows).bind(sagas).bind(followed).fetch_all(tx).await?;

    let mut briefs = Vec::new();
    for (place, view, traceparent, receipt) in rows {
        let (task, flow, _) = steps[place as usize];
        let brief = Brief::new(database, task, flow, ledger::parse(&view)?, traceparent, receipt);
        briefs.extend(brief.map(|brief| (task.id, brief)));
    }
    Ok(briefs)
}
