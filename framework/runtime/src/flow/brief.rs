//! What an attempt at a step is given.

use amends_core::{Phase, Saga};
use sqlx::PgConnection;
use uuid::Uuid;

use super::contract::Intent;
use crate::{
    registry::{Registry, Role},
    tasks::Task,
};

pub(crate) struct Brief {
    pub(crate) saga: Saga,
    pub(crate) traceparent: String,
    pub(super) phase: Phase,
    /// The step's whole output, for its undo.
    pub(super) receipt: Option<String>,
    in_doubt: bool,
}

impl Brief {
    pub(crate) fn key_has_expired(&self, task: &Task) -> bool {
        self.in_doubt && !Intent::allows_repeat(task)
    }
}

/// The briefs of those `tasks` that are steps with an attempt to make.
pub(crate) async fn briefs(
    tx: &mut PgConnection,
    registry: &Registry,
    tasks: &[Task],
) -> sqlx::Result<Vec<(Uuid, Brief)>> {
    let steps: Vec<_> = (tasks.iter())
        .filter_map(|task| match registry.worker(&task.worker)?.role {
            Role::Step { step, phase, .. } => Some((task, step, phase)),
            _ => None,
        })
        .collect();
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let read = "
        SELECT t.place - 1, s.view, s.traceparent,
               (SELECT receipt FROM amends.ledger l
                WHERE l.saga = t.saga AND l.flow = t.flow AND l.step = t.undone AND l.state = 'done' LIMIT 1)
        FROM unnest($2::text[], $3::text[], $4::text[]) WITH ORDINALITY t (flow, saga, undone, place)
        JOIN amends.sagas s ON s.id = t.saga AND s.flow = t.flow AND s.service = $1";
    let (flows, sagas, undone): (Vec<_>, Vec<_>, Vec<_>) = (steps.iter())
        .map(|(task, step, phase)| {
            (task.flow.as_deref(), task.saga.as_deref(), (*phase == Phase::Compensation).then_some(*step))
        })
        .collect();
    let rows: Vec<(i64, String, String, Option<String>)> =
        sqlx::query_as(read).bind(&registry.service).bind(flows).bind(sagas).bind(undone).fetch_all(tx).await?;

    let mut briefs = Vec::new();
    for (place, view, traceparent, receipt) in rows {
        let (task, step, phase) = steps[place as usize];
        let saga: Saga = serde_json::from_str(&view).map_err(sqlx::Error::decode)?;
        let record =
            saga.steps.get(step).filter(|record| record.state.is_active() && record.state.phase() == Some(phase));
        if let Some(in_doubt) = record.map(|record| record.in_doubt) {
            briefs.push((task.id, Brief { saga, traceparent, phase, receipt, in_doubt }));
        }
    }
    Ok(briefs)
}
