//! The flows that the benchmarks measure, and the services that own their steps.
#![allow(missing_docs, reason = "the steps say what they are")]

mod baseline;

use std::time::Duration;

use amends::prelude::*;
use serde::{Deserialize, Serialize};
use sqlx::Connection;
use tokio::sync::{Mutex, Semaphore};

pub const STARTER: &str = "agency";
pub const SUPPLIERS: [&str; 3] = ["flights", "hotels", "cars"];
/// A service that only handles fares.
pub const FARES: &str = "fares";
/// A consumer that does the same without Amends.
pub const BASELINE: &str = "baseline";
pub const TABLES: &str = "
    CREATE TABLE bookings (trip_id bigint, kind text, PRIMARY KEY (trip_id, kind));
    CREATE TABLE fares (number bigint PRIMARY KEY, position bigint GENERATED ALWAYS AS IDENTITY)";

flow! {
    pub Trip(Booking) = "trip", version 1, started by "agency";
    Undoable Flight = "flight" in "flights" -> Result<(), Never>;
    Undoable Hotel  = "hotel"  in "hotels"  -> Result<(), Never>;
    Pivot    Car    = "car"    in "cars"    -> Result<(), NoCar>;
}

flow! {
    pub Enquiry(Reply) = "enquiry", version 1, started by "agency";
    Pivot Ask = "ask" in "flights" -> Result<(), Never>;
}

/// A trip's number, alone or with a document that gives the input a size.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Booking {
    Bare(u64),
    WithDocument { trip: u64, document: String },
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
pub struct SupplierOptions {
    /// Make each step a call, with an intent before it and a receipt after
    #[arg(long)]
    pub external: bool,
    /// Run each local step for a batch of trips in one statement
    #[arg(long, conflicts_with = "external")]
    pub batch: bool,
    /// With this, the airline takes enquiries, this many at once, and fares.
    #[arg(long, hide = true)]
    pub calls: Option<usize>,
}

struct Local;
/// A pool of five connections. Like the peers' pools, it makes no round trip to check one.
struct Remote {
    permits: Semaphore,
    idle: Mutex<Vec<PgConnection>>,
}
struct Airline;

/// Every tenth trip finds no car.
pub fn is_doomed(trip: u64) -> bool {
    trip.is_multiple_of(10)
}

pub async fn serve(name: &str, options: SupplierOptions) -> anyhow::Result<()> {
    if name == BASELINE {
        return baseline::consume().await;
    }
    let (service, fares) = (Service::from_env(name).await?, Handler::new("fares", Airline));
    let fares = if options.batch { fares.on_batch::<Fare>() } else { fares.on::<Fare>() };
    let remote = Remote { permits: Semaphore::new(5), idle: Mutex::default() };
    let contract = Contract::idempotent_for(Duration::from_hours(24));
    let service = match (name, options.external) {
        (FARES, _) => return Ok(service.handler(fares).run().await?),
        ("flights", _) if options.batch => service.batch_step(Flight, Local),
        ("hotels", _) if options.batch => service.batch_step(Hotel, Local),
        _ if options.batch => service.batch_step(Car, Local),
        ("flights", false) => service.step(Flight, Local),
        ("hotels", false) => service.step(Hotel, Local),
        (_, false) => service.step(Car, Local),
        ("flights", true) => service.external_step(Flight, remote, contract.clone()),
        ("hotels", true) => service.external_step(Hotel, remote, contract.clone()),
        (_, true) => service.external_step(Car, remote, contract.clone()),
    };
    let service = match options.calls.filter(|_| name == "flights") {
        Some(calls) => service.external_step(Ask, Airline, contract.calls_in_flight(calls)).handler(fares),
        None => service,
    };
    Ok(service.run().await?)
}

impl Booking {
    /// With `bytes`, its JSON is that long. The document is random text, which compresses as badly as a file in Base64 does.
    pub fn new(trip: u64, bytes: Option<usize>) -> Self {
        let Some(bytes) = bytes else { return Self::Bare(trip) };
        let length = bytes.saturating_sub(format!(r#"{{"trip":{trip},"document":""}}"#).len());
        let mut random = fastrand::Rng::with_seed(trip);
        Self::WithDocument { trip, document: (0..length).map(|_| random.alphanumeric()).collect() }
    }

    fn trip(&self) -> u64 {
        let (Self::Bare(trip) | Self::WithDocument { trip, .. }) = self;
        *trip
    }
}

impl SupplierOptions {
    pub fn arguments(self) -> impl Iterator<Item = String> {
        let calls = self.calls.map(|calls| format!("--calls={calls}"));
        let flags = [self.external.then_some("--external"), self.batch.then_some("--batch")];
        flags.into_iter().flatten().map(str::to_owned).chain(calls)
    }
}

impl Remote {
    async fn write(&self, trip: u64, kind: &str) -> Result<(), Failure> {
        let (_permit, idle) = (self.permits.acquire().await?, self.idle.lock().await.pop());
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

async fn book_all(tx: &mut PgConnection, trips: impl Iterator<Item = u64>) -> sqlx::Result<()> {
    let book = sqlx::query("INSERT INTO bookings SELECT unnest($1::bigint[]), 'book' ON CONFLICT DO NOTHING");
    book.bind(trips.map(u64::cast_signed).collect::<Vec<_>>()).execute(tx).await.map(drop)
}

macro_rules! undoable {
    ($($step:ident),*) => {$(
        impl Run<$step> for Local {
            async fn run(&self, tx: &mut PgConnection, cx: &Context<$step>) -> StepResult<$step> {
                Ok(write(tx, cx.input().trip(), "book").await?)
            }
        }

        impl RunBatch<$step> for Local {
            async fn run_batch(
                &self,
                tx: &mut PgConnection,
                batch: &[Context<$step>],
            ) -> BatchResult<$step> {
                book_all(tx, batch.iter().map(|cx| cx.input().trip())).await?;
                Ok(batch.iter().map(|_| Ok(())).collect())
            }
        }

        impl Undo<$step> for Local {
            async fn undo(&self, tx: &mut PgConnection, cx: &Context<$step>, (): ()) -> UndoResult {
                Ok(write(tx, cx.input().trip(), "cancel").await?)
            }
        }

        impl Call<$step> for Remote {
            async fn call(&self, cx: &Context<$step>) -> StepResult<$step> {
                Ok(self.write(cx.input().trip(), "book").await?)
            }
        }

        impl CallUndo<$step> for Remote {
            async fn undo(&self, cx: &Context<$step>, (): ()) -> UndoResult {
                Ok(self.write(cx.input().trip(), "cancel").await?)
            }
        }
    )*};
}

undoable!(Flight, Hotel);

impl Run<Car> for Local {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<Car>) -> StepResult<Car> {
        if is_doomed(cx.input().trip()) { reject(NoCar) } else { Ok(write(tx, cx.input().trip(), "book").await?) }
    }
}

impl RunBatch<Car> for Local {
    async fn run_batch(&self, tx: &mut PgConnection, batch: &[Context<Car>]) -> BatchResult<Car> {
        let trips: Vec<_> = batch.iter().map(|cx| cx.input().trip()).collect();
        book_all(tx, trips.iter().copied().filter(|&trip| !is_doomed(trip))).await?;
        Ok(trips.into_iter().map(|trip| if is_doomed(trip) { Err(NoCar) } else { Ok(()) }).collect())
    }
}

impl Call<Car> for Remote {
    async fn call(&self, cx: &Context<Car>) -> StepResult<Car> {
        if is_doomed(cx.input().trip()) { reject(NoCar) } else { Ok(self.write(cx.input().trip(), "book").await?) }
    }
}

impl Call<Ask> for Airline {
    async fn call(&self, cx: &Context<Ask>) -> StepResult<Ask> {
        match cx.input() {
            Reply::In50Millis => tokio::time::sleep(Duration::from_millis(50)).await,
            Reply::ByAPerson => return ask("the airline's desk", Duration::from_hours(7 * 24)),
            Reply::Never => std::future::pending().await,
        }
        Ok(())
    }
}

impl Fare {
    fn check(&self) -> Result<(), Failure> {
        if self.number == 0 { Err(Failure::new("this fare is poisoned")) } else { Ok(()) }
    }

    async fn store(&self, tx: &mut PgConnection) -> sqlx::Result<()> {
        sqlx::query("INSERT INTO fares VALUES ($1)").bind(self.number).execute(tx).await.map(drop)
    }
}

impl Event for Fare {
    const TOPIC: &str = "fares";
    const TYPE: &str = "fare";

    fn key(&self) -> Option<String> {
        None
    }
}

impl Handle<Fare> for Airline {
    async fn handle(&self, tx: &mut PgConnection, fare: Fare, _: &Delivery<'_>) -> Result<(), Failure> {
        fare.check()?;
        Ok(fare.store(tx).await?)
    }
}

impl HandleBatch<Fare> for Airline {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<(Fare, Delivery<'_>)>) -> Result<(), Failure> {
        let numbers =
            batch.iter().map(|(fare, _)| fare.check().map(|()| fare.number)).collect::<Result<Vec<_>, _>>()?;
        sqlx::query("INSERT INTO fares SELECT unnest($1::bigint[])").bind(numbers).execute(tx).await?;
        Ok(())
    }
}
