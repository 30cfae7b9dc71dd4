//! Runs the orders service, which takes orders over HTTP.

use std::time::Duration;

use amends::{Error, Sagas, Service, Status};
use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::put,
};
use shop::{
    checkout::{Checkout, Order},
    orders::{self, Bank},
};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let service = orders::build(Service::from_env("orders").await?, Bank::default());
    let routes = Router::new().route("/orders/{id}", put(place)).with_state(service.sagas());
    Ok(service.routes(routes).listen_by_default(([127, 0, 0, 1], 3000)).run().await?)
}

/// The caller chooses the id, so that sending an order again places it once.
async fn place(State(sagas): State<Sagas>, Path(id): Path<String>, Json(order): Json<Order>) -> (StatusCode, String) {
    let check_out = async {
        sagas.start::<Checkout>(&id, &order).await?;
        sagas.wait::<Checkout>(&id, Duration::from_secs(20)).await
    };
    match check_out.await.map(|saga| saga.status()) {
        Ok(status @ Status::Completed) => (StatusCode::CREATED, format!("{id} is {status}\n")),
        Ok(status) if status.has_ended() => (StatusCode::CONFLICT, format!("{id} is {status}\n")),
        Ok(status) => (StatusCode::ACCEPTED, format!("{id} is {status}: send it again to see how it ends\n")),
        Err(error @ (Error::Name(_) | Error::Saga(_))) => (StatusCode::BAD_REQUEST, format!("{error}\n")),
        Err(error) => {
            eprintln!("order {id}: {error}");
            (StatusCode::SERVICE_UNAVAILABLE, "send it again\n".to_owned())
        }
    }
}
