//! The JSON API. One table makes both its routes and its OpenAPI description, so the two cannot drift.

mod table;

use std::sync::Arc;

use amends_core::{
    SagaId,
    wire::{
        Action, Decision,
        console::{AuditFilter, BulkPlan, CaseFilter, SagaFilter, Triage},
    },
};
use axum::{Router, http::Method};
use schemars::JsonSchema;
use serde::Deserialize;
use uuid::Uuid;

use self::table::{Accepted, Call, File, Nothing, Ok200, Table};
use crate::Console;

#[derive(Deserialize, JsonSchema)]
struct Id<T = Uuid> {
    id: T,
}

#[derive(Deserialize, JsonSchema)]
struct Ask<T = Uuid> {
    id: T,
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
struct AskStep {
    flow: String,
    step: String,
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// Its flow, if several have a saga of that id.
    flow: Option<String>,
    /// For a correction, the step.
    step: Option<String>,
}

pub(crate) fn routes() -> Router<Arc<Console>> {
    let mut api = Table::default();
    add_cases(&mut api);
    add_sagas(&mut api);
    api.add(Method::GET, "/me", "Whose token this is", async |call: Call| Ok(Ok200(call.ops.person)));
    api.add(Method::GET, "/overview", "How the whole system stands", async |call: Call| {
        call.ops.overview().await.map(Ok200)
    });
    api.add(Method::GET, "/audit", "What people have done (operator)", async |call: Call<Nothing, AuditFilter>| {
        call.ops.audit(&call.query).await.map(Ok200)
    });
    api.add(
        Method::GET,
        "/requests/{id}",
        "A request, and whether it has been answered (operator)",
        async |call: Call<Id>| call.ops.request(call.path.id).await.map(Ok200),
    );
    let about = "Have every service tell again of all that is open (operator)";
    api.add(Method::POST, "/announce", about, async |call: Call<Nothing, Nothing, Decision>| {
        call.ops.announce(call.body).await.map(Accepted)
    });
    api.into_router("/api/v1")
}

fn add_cases(api: &mut Table) {
    type Filtered = Call<Nothing, CaseFilter>;
    api.add(Method::GET, "/cases", "List cases", async |call: Filtered| call.ops.cases(&call.query).await.map(Ok200));
    api.add(Method::GET, "/causes", "Group cases by cause", async |call: Filtered| {
        call.ops.causes(&call.query).await.map(Ok200)
    });
    api.add(Method::GET, "/cases.csv", "Export up to 10,000 cases", async |call: Filtered| {
        call.ops.export(call.query).await.map(File::<true>)
    });
    api.add(Method::GET, "/cases/{id}", "A case, with what is safe to do", async |call: Call<Id>| {
        call.ops.case(call.path.id).await.map(Ok200)
    });
    api.add(
        Method::GET,
        "/cases/{id}/record",
        "A dead record's key, headers and value (operator)",
        async |call: Call<Id>| call.ops.record(call.path.id).await.map(Ok200),
    );
    api.add(
        Method::GET,
        "/cases/{id}/payload",
        "A dead record's value, byte for byte (operator)",
        async |call: Call<Id>| Ok(File::<false>(call.ops.record(call.path.id).await?.payload.unwrap_or_default().0)),
    );
    let about = "Assign a case, set its deadline or add a note (operator)";
    api.add(Method::PATCH, "/cases/{id}", about, async |call: Call<Id, Nothing, Triage>| {
        call.ops.triage(call.path.id, call.body).await.map(Ok200)
    });
    let about = "Take up one of a case's offers (operator, or approver to approve and refuse)";
    api.add(Method::POST, "/cases/{id}/{action}", about, async |call: Call<Ask, Nothing, Decision>| {
        call.ops.request_on_case(call.path.id, call.path.action, call.body).await.map(Accepted)
    });

    let about = "Make the dry run of a bulk retry or discard (operator)";
    api.add(Method::POST, "/bulks", about, async |call: Call<Nothing, Nothing, BulkPlan>| {
        call.ops.plan_bulk(call.body).await.map(Ok200)
    });
    api.add(Method::GET, "/bulks", "The bulks that are running (operator)", async |call: Call| {
        call.ops.bulks().await.map(Ok200)
    });
    api.add(Method::GET, "/bulks/{id}", "A bulk's progress (operator)", async |call: Call<Id>| {
        call.ops.bulk(call.path.id).await.map(Ok200)
    });
    api.add(Method::POST, "/bulks/{id}/start", "Start a bulk (operator)", async |call: Call<Id>| {
        call.ops.start_bulk(call.path.id).await.map(Accepted)
    });
    api.add(Method::POST, "/bulks/{id}/stop", "Stop a bulk (operator)", async |call: Call<Id>| {
        call.ops.stop_bulk(call.path.id).await.map(Ok200)
    });
}

fn add_sagas(api: &mut Table) {
    api.add(
        Method::GET,
        "/sagas",
        "List or find sagas. The total counts at most 100,000 beyond the offset",
        async |call: Call<Nothing, SagaFilter>| call.ops.sagas(&call.query).await.map(Ok200),
    );
    api.add(
        Method::GET,
        "/sagas/{id}",
        "A saga, with its timeline and what is safe to do",
        async |call: Call<Id<SagaId>, Which>| call.ops.saga(&call.path.id, call.query.flow.as_deref()).await.map(Ok200),
    );
    api.add(
        Method::DELETE,
        "/sagas/{id}",
        "Erase a saga that has ended (admin)",
        async |call: Call<Id<SagaId>, Which>| {
            call.ops.erase(&call.path.id, call.query.flow.as_deref(), None).await.map(Ok200)
        },
    );
    api.add(
        Method::POST,
        "/sagas/{id}/{action}",
        "Cancel, stop or take back a saga, or correct a step (operator)",
        async |call: Call<Ask<SagaId>, Which, Decision>| {
            call.ops
                .request_on_saga(
                    &call.path.id,
                    call.query.flow.as_deref(),
                    call.query.step,
                    call.path.action,
                    call.body,
                )
                .await
                .map(Accepted)
        },
    );
    api.add(Method::GET, "/flows", "Every version of every flow", async |call: Call| call.ops.flows().await.map(Ok200));
    api.add(Method::GET, "/services", "The services that have been heard from", async |call: Call| {
        call.ops.services().await.map(Ok200)
    });
    api.add(
        Method::POST,
        "/flows/{flow}/steps/{step}/{action}",
        "Pause or resume a step (operator)",
        async |call: Call<AskStep, Nothing, Decision>| {
            call.ops.request_on_step(call.path.flow, call.path.step, call.path.action, call.body).await.map(Accepted)
        },
    );
}
