//! The services that take orders. Each instance runs its own relay.

use amends::{RelayOptions, Sagas, prelude::*};
use axum::{
    Router,
    extract::{Path, State},
    http::StatusCode,
    routing::post,
};
use sqlx::PgPool;

use super::{
    Charge, Confirm, NOTE, Order, Pack, Refused, Reserve, Reserved, STARTER, rejecting_step, saga_id, undo_of,
};
use crate::environment::service_of;

/// The code of every step and handler.
#[derive(Clone)]
struct Recorder {
    instance: String,
}

#[derive(Clone)]
struct Shop {
    sagas: Sagas,
    pool: PgPool,
}

pub(crate) async fn serve(instance: &str) -> anyhow::Result<()> {
    let (name, code) = (service_of(instance), Recorder { instance: instance.to_owned() });
    let service = Service::from_env(name).await?.relay(RelayOptions::default());
    let service = match name {
        STARTER => {
            let routes = Router::new().route("/orders/{number}", post(place).delete(cancel));
            let shop = Shop { sagas: service.sagas(), pool: service.pool() };
            service.starts(Order).step(Confirm, code).routes(routes.with_state(shop))
        }
        "stock" => service.step(Reserve, code.clone()).step(Pack, code),
        _ => service.batch_step(Charge, code.clone()).handler(Handler::new(NOTE, code).on::<Reserved>()),
    };
    Ok(service.run().await?)
}

/// One start in three is in a transaction of the caller's, and the others share commits.
async fn place(State(shop): State<Shop>, Path(number): Path<u32>) -> StatusCode {
    let start = async {
        if !number.is_multiple_of(3) {
            return Ok(shop.sagas.start::<Order>(saga_id(number), &number).await.map(drop)?);
        }
        let mut tx = shop.pool.begin().await?;
        Order::start(&mut tx, saga_id(number), &number).await?;
        Ok(tx.commit().await?)
    };
    status(start.await)
}

async fn cancel(State(shop): State<Shop>, Path(number): Path<u32>) -> StatusCode {
    let cancel = async {
        let mut tx = shop.pool.begin().await?;
        Order::cancel(&mut tx, saga_id(number), "the customer has asked").await?;
        Ok(tx.commit().await?)
    };
    status(cancel.await)
}

fn status(result: anyhow::Result<()>) -> StatusCode {
    if result.is_ok() { StatusCode::ACCEPTED } else { StatusCode::SERVICE_UNAVAILABLE }
}

impl Recorder {
    /// Adds the row of a step or an undo. It says whether the runtime had stored a task for it, or ran it straight from Kafka.
    async fn record(&self, tx: &mut PgConnection, number: u32, step: &str, action: &str) -> sqlx::Result<()> {
        let add =
            "INSERT INTO effects SELECT $1, $2, $3, EXISTS (SELECT FROM amends.tasks WHERE saga = $4 AND step = $5)";
        let add = sqlx::query(add).bind(i64::from(number)).bind(action).bind(&self.instance);
        add.bind(saga_id(number)).bind(step).execute(tx).await.map(drop)
    }
}

impl<S: Step<Flow = Order, Output = (), Rejection = Refused>> Run<S> for Recorder {
    /// A step that fails or rejects has added its row first, and that row must not stay.
    async fn run(&self, tx: &mut PgConnection, cx: &Context<S>) -> StepResult<S> {
        let number = *cx.input();
        self.record(tx, number, S::NAME, S::NAME).await?;
        if S::NAME == Reserve::NAME {
            amends::publish(tx, &Reserved { number }).await?;
        }
        if S::NAME == Pack::NAME && number.is_multiple_of(101) && cx.attempt() == 1 {
            sqlx::query("SELECT 1 / 0").execute(tx).await?;
        }
        if rejecting_step(number) == Some(S::NAME) { reject(Refused) } else { Ok(()) }
    }
}

impl RunBatch<Charge> for Recorder {
    /// Here too, an order that is rejected has added its row.
    async fn run_batch(&self, tx: &mut PgConnection, batch: &[Context<Charge>]) -> BatchResult<Charge> {
        let mut results = Vec::new();
        for cx in batch {
            self.record(tx, *cx.input(), Charge::NAME, Charge::NAME).await?;
            results.push(if rejecting_step(*cx.input()) == Some(Charge::NAME) { Err(Refused) } else { Ok(()) });
        }
        Ok(results)
    }
}

impl<S: Step<Flow = Order, Output = ()>> Undo<S> for Recorder {
    async fn undo(&self, tx: &mut PgConnection, cx: &Context<S>, (): ()) -> UndoResult {
        Ok(self.record(tx, *cx.input(), S::NAME, &undo_of(S::NAME)).await?)
    }
}

impl Handle<Reserved> for Recorder {
    async fn handle(&self, tx: &mut PgConnection, event: Reserved, delivery: &Delivery<'_>) -> Result<(), Failure> {
        let add = r#"INSERT INTO effects SELECT $1, $2, $3, EXISTS (SELECT FROM amends.queue WHERE partition = $4 AND "offset" = $5)"#;
        let add = sqlx::query(add).bind(i64::from(event.number)).bind(NOTE).bind(&self.instance);
        add.bind(delivery.partition()).bind(delivery.offset()).execute(tx).await?;
        Ok(())
    }
}
