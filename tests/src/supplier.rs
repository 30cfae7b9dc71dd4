//! The flows that the benchmarks measure, and the services that own their steps.
#![allow(missing_docs, reason = "the steps say what they are")]

use std::time::Duration;

use amends::prelude::*;
use serde::{Deserialize, Serialize};
use sqlx::Connection;
use tokio::sync::{Mutex, Semaphore};

pub const SUPPLIERS: [&str; 3] = ["flights", "hotels", "cars"];
pub const TABLES: &str = "
    CREATE TABLE bookings (trip_id bigint, kind text, PRIMARY KEY (trip_id, kind));
    CREATE TABLE fares (number bigint PRIMARY KEY)";

flow! {
    pub Trip(u64) = "trip", version 1, started by "agency";
    Undoable Flight = "flight" in "flights" -> Result<(), Never>;
    Undoable Hotel  = "hotel"  in "hotels"  -> Result<(), Never>;
    Pivot    Car    = "car"    in "cars"    -> Result<(), NoCar>;
}

flow! {
    pub Enquiry(Reply) = "enquiry", version 1, started by "agency";
    Pivot Ask = "ask" in "flights" -> Result<(), Never>;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NoCar;

/// How the airline takes an [`Enquiry`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Reply {
    In50Millis,
    /// A person is to answer, within a week.
    ByAPerson,
    Never,
}

/// A plain event, which the airline's handler stores. It cannot handle one numbered 0.
#[derive(Serialize, Deserialize)]
pub struct Fare {
    number: i64,
}

/// What differs between measurements.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Manner {
    #[arg(long)]
    pub external: bool,
    /// With this, the airline takes enquiries, this many at once, and fares.
    #[arg(long)]
    pub calls: Option<usize>,
}

struct Local;
/// Five connections, lent as the peers' pools lend theirs: with no round trip to check one.
struct Remote {
    lent: Semaphore,
    idle: Mutex<Vec<PgConnection>>,
}
struct Desk;

/// Every tenth trip finds no car.
pub fn is_doomed(trip: u64) -> bool {
    trip.is_multiple_of(10)
}

pub async fn serve(name: &str, manner: Manner) -> anyhow::Result<()> {
    let service = Service::from_env(name).await?;
    let remote = Remote { lent: Semaphore::new(5), idle: Mutex::default() };
    let contract = Contract::idempotent_for(Duration::from_hours(24));
    let service = match (name, manner.external) {
        ("flights", false) => service.step(Flight, Local),
        ("hotels", false) => service.step(Hotel, Local),
        (_, false) => service.step(Car, Local),
        ("flights", true) => service.external_step(Flight, remote, contract.clone()),
        ("hotels", true) => service.external_step(Hotel, remote, contract.clone()),
        (_, true) => service.external_step(Car, remote, contract.clone()),
    };
    let service = match manner.calls.filter(|_| name == "flights") {
        Some(calls) => service
            .external_step(Ask, Desk, contract.calls_in_flight(calls))
            .handler(Handler::new("fares", Desk).on::<Fare>()),
        None => service,
    };
    Ok(service.run().await?)
}

impl Manner {
    pub fn arguments(self) -> impl Iterator<Item = String> {
        let calls = self.calls.map(|calls| format!("--calls={calls}"));
        self.external.then(|| "--external".to_owned()).into_iter().chain(calls)
    }
}

impl Remote {
    async fn write(&self, trip: u64, kind: &str) -> Result<(), Failure> {
        let (_turn, idle) = (self.lent.acquire().await?, self.idle.lock().await.pop());
        let mut connection = match idle {
            Some(connection) => connection,
            None => PgConnection::connect(&std::env::var("DATABASE_URL")?).await?,
        };
        write(&mut connection, trip, kind).await?;
        self.idle.lock().await.push(connection);
        Ok(())
    }
}

async fn write(database: &mut PgConnection, trip: u64, kind: &str) -> sqlx::Result<()> {
    let write = sqlx::query("INSERT INTO bookings VALUES ($1, $2) ON CONFLICT DO NOTHING");
    write.bind(trip.cast_signed()).bind(kind).execute(database).await.map(drop)
}

macro_rules! undoable {
    ($($step:ident),*) => {$(
        impl Run<$step> for Local {
            async fn run(&self, tx: &mut PgConnection, cx: &Context<$step>) -> StepResult<$step> {
                Ok(write(tx, *cx.input(), "book").await?)
            }
        }

        impl Undo<$step> for Local {
            async fn undo(&self, tx: &mut PgConnection, cx: &Context<$step>, (): ()) -> UndoResult {
                Ok(write(tx, *cx.input(), "cancel").await?)
            }
        }

        impl Call<$step> for Remote {
            async fn call(&self, cx: &Context<$step>) -> StepResult<$step> {
                Ok(self.write(*cx.input(), "book").await?)
            }
        }

        impl CallUndo<$step> for Remote {
            async fn undo(&self, cx: &Context<$step>, (): ()) -> UndoResult {
                Ok(self.write(*cx.input(), "cancel").await?)
            }
        }
    )*};
}

undoable!(Flight, Hotel);

impl Run<Car> for Local {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<Car>) -> StepResult<Car> {
        if is_doomed(*cx.input()) { reject(NoCar) } else { Ok(write(tx, *cx.input(), "book").await?) }
    }
}

impl Call<Car> for Remote {
    async fn call(&self, cx: &Context<Car>) -> StepResult<Car> {
        if is_doomed(*cx.input()) { reject(NoCar) } else { Ok(self.write(*cx.input(), "book").await?) }
    }
}

impl Call<Ask> for Desk {
    async fn call(&self, cx: &Context<Ask>) -> StepResult<Ask> {
        match cx.input() {
            Reply::In50Millis => tokio::time::sleep(Duration::from_millis(50)).await,
            Reply::ByAPerson => return ask("the airline's desk", Duration::from_hours(7 * 24)),
            Reply::Never => std::future::pending().await,
        }
        Ok(())
    }
}

impl Event for Fare {
    const TOPIC: &str = "fares";
    const TYPE: &str = "fare";

    fn key(&self) -> Option<String> {
        None
    }
}

impl Handle<Fare> for Desk {
    async fn handle(&self, tx: &mut PgConnection, fare: Fare, _: &Delivery<'_>) -> Result<(), Failure> {
        if fare.number == 0 {
            return Err(Failure::new("this fare is poisoned"));
        }
        sqlx::query("INSERT INTO fares VALUES ($1)").bind(fare.number).execute(tx).await?;
        Ok(())
    }
}
