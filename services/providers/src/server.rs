use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    routing::{get, post, put},
};
use tokio::sync::Mutex;

use crate::{Answer, Books, Call, Fault, Operation, Order, Provider, books::Request};

#[derive(Default)]
struct World {
    books: Books,
    faults: HashMap<(Provider, Operation), Fault>,
}

type Shared = State<Arc<Mutex<World>>>;
type Reply = Result<Json<Answer>, (StatusCode, &'static str)>;

/// The routes of all the providers, over empty books.
pub fn routes() -> Router {
    Router::new()
        .route("/{provider}/orders", post(order))
        .route("/{provider}/orders/{reference}/cancellation", post(cancel))
        .route("/faults/{provider}/{operation}", put(set_fault).delete(clear_fault))
        .route("/books", get(async |State(world): Shared| Json(world.lock().await.books.clone())))
        .with_state(Arc::default())
}

async fn order(world: Shared, Path(provider): Path<Provider>, headers: HeaderMap, Json(order): Json<Order>) -> Reply {
    serve(world, provider, Operation::Order, &headers, Request::Order(order)).await
}

async fn cancel(world: Shared, Path((provider, reference)): Path<(Provider, String)>, headers: HeaderMap) -> Reply {
    serve(world, provider, Operation::Cancel, &headers, Request::Cancel { reference }).await
}

async fn set_fault(State(world): Shared, Path(target): Path<(Provider, Operation)>, Json(fault): Json<Fault>) {
    world.lock().await.faults.insert(target, fault);
}

async fn clear_fault(State(world): Shared, Path(target): Path<(Provider, Operation)>) {
    world.lock().await.faults.remove(&target);
}

async fn serve(
    State(world): Shared,
    provider: Provider,
    operation: Operation,
    headers: &HeaderMap,
    request: Request,
) -> Reply {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let key = key.ok_or((StatusCode::BAD_REQUEST, "the Idempotency-Key header is missing"))?;
    let call = Call { provider, operation, key: key.trim_matches('"').to_owned() };

    let mut world = world.lock().await;
    world.books.calls.push(call.clone());
    match world.faults.get(&(provider, operation)).copied() {
        Some(Fault::Forbid) => return Err((StatusCode::FORBIDDEN, "these credentials have expired")),
        Some(Fault::Stall) => {}
        Some(Fault::LoseReply) => drop(world.books.answer(call, request, false)),
        fault @ (Some(Fault::Refuse) | None) => {
            let answer = world.books.answer(call, request, fault.is_some());
            return answer.map(Json).ok_or((StatusCode::UNPROCESSABLE_ENTITY, "this key was used for another request"));
        }
    }
    drop(world);
    std::future::pending().await
}
