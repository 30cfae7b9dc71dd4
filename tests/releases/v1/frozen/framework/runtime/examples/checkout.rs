//! Checks an order out for the cents given as its argument. Over 10000, the card is declined.
use amends::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Order {
    cents: i64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Declined;

flow! {
    Checkout(Order) = "checkout", version 1, started by "orders";
    Undoable Reserve = "reserve" in "stock"    -> Result<i32, Never>;
    Pivot    Charge  = "charge"  in "payments" -> Result<(), Declined>;
}

struct Stock;

impl Run<Reserve> for Stock {
    async fn run(&self, tx: &mut PgConnection, _: &Context<Reserve>) -> StepResult<Reserve> {
        Ok(sqlx::query_scalar("INSERT INTO holds DEFAULT VALUES RETURNING id").fetch_one(tx).await?)
    }
}

impl Undo<Reserve> for Stock {
    async fn undo(&self, tx: &mut PgConnection, _: &Context<Reserve>, hold: i32) -> UndoResult {
        sqlx::query("UPDATE holds SET released = true WHERE id = $1").bind(hold).execute(tx).await?;
        Ok(())
    }
}

struct Payments;

impl Run<Charge> for Payments {
    async fn run(&self, _: &mut PgConnection, cx: &Context<Charge>) -> StepResult<Charge> {
        if cx.input().cents > 10_000 { reject(Declined) } else { Ok(()) }
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    // In production each service is a process of its own, with its own database and relay.
    let orders = Service::from_env("orders").await?.starts(Checkout);
    let stock = Service::from_env("stock").await?.step(Reserve, Stock);
    let payments = Service::from_env("payments").await?.step(Charge, Payments);
    let holds = "CREATE TABLE IF NOT EXISTS holds (id serial, released bool DEFAULT false)";
    sqlx::query(holds).execute(&stock.pool()).await?;

    let (pool, id) = (orders.pool(), format!("order-{}", std::process::id()));
    let order = Order { cents: std::env::args().nth(1).map_or(Ok(500), |cents| cents.parse())? };
    let mut tx = pool.begin().await?;
    Checkout::start(&mut tx, &id, &order).await?; // It starts only if your transaction commits.
    tx.commit().await?;

    let sagas = orders.sagas();
    let end = || sagas.wait::<Checkout>(&id, std::time::Duration::from_secs(60));
    let then = || async { drop(end().await) };
    tokio::try_join!(orders.run_until(then()), stock.run_until(then()), payments.run_until(then()))?;
    println!("{id} is {}", end().await?.status());
    Ok(())
}
