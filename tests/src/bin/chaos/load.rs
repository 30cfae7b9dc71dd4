//! The customers. One in ten wants a car that is sold out, and some change their minds while they wait.

use std::{cell::Cell, collections::HashSet, time::Duration};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use sqlx::PgPool;

use crate::{Schedule, sleep_ms};

const CLIENTS: usize = 6;
/// No trip is posted while this many are under way.
const IN_FLIGHT: i64 = 3000;
const CUSTOMERS: u32 = 1000;

/// A trip that was accepted. Its flight, hotel and car are named after its number, so a provider's books show whose they are.
pub(crate) struct Trip {
    pub(crate) id: String,
    pub(crate) number: u32,
    pub(crate) customer: String,
    pub(crate) request: Request,
}

/// What its customer has asked for, and so how it may end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Request {
    Possible,
    SoldOut,
    /// It was possible, and a cancel was sent.
    Cancelled,
}

/// A client of the service that starts trips.
pub(crate) struct Bookings {
    url: String,
    http: reqwest::Client,
    database: PgPool,
}

pub(crate) async fn run(bookings: &Bookings, schedule: &Schedule, seed: u64) -> anyhow::Result<Vec<Trip>> {
    let (mut random, in_flight) = (fastrand::Rng::with_seed(seed), Cell::new(0));
    let requests: Vec<_> = (0..schedule.sagas).map(|number| (number, random.u8(..10) == 0)).collect();
    let book = async |(number, is_sold_out)| {
        while !schedule.admits(number) || in_flight.get() > IN_FLIGHT {
            sleep_ms(20).await;
        }
        let trip = bookings.book(number, is_sold_out).await;
        schedule.accepted.update(|accepted| accepted + 1);
        trip
    };
    let mut cancelled = HashSet::new();
    let cancel_some = async {
        loop {
            // Those that are close to their pivot come first, since that is the race that matters.
            let running = "
                SELECT id, count(*) OVER () FROM amends.sagas WHERE service = 'bookings' AND ended_at IS NULL AND status <> 'intervention_required'
                ORDER BY status <> 'running', strpos(view, '\"cancels\"') > 0, strpos(view, '\"email\"') > 0,
                         random() - (strpos(view, '\"charge\"') > 0)::int / 10.0 LIMIT 20";
            let found: Vec<(String, i64)> =
                sqlx::query_as(running).fetch_all(&bookings.database).await.unwrap_or_default();
            in_flight.set(found.first().map_or(0, |(_, total)| *total));
            for (id, _) in found.iter().take((schedule.accepted.get() as usize / 20).saturating_sub(cancelled.len())) {
                cancelled.insert(id.clone());
                let _whatever_comes_of_it =
                    bookings.http.post(format!("{}/trips/{id}/cancel", bookings.url)).send().await;
            }
            sleep_ms(if schedule.sagas < 10_000 { 200 } else { 1000 }).await;
        }
    };
    let mut trips: Vec<Trip> = tokio::select! {
        trips = stream::iter(requests).map(book).buffer_unordered(CLIENTS).collect() => trips,
        never = cancel_some => never,
    };
    for trip in trips.iter_mut().filter(|trip| trip.request == Request::Possible && cancelled.contains(&trip.id)) {
        trip.request = Request::Cancelled;
    }
    Ok(trips)
}

impl Bookings {
    pub(crate) fn new(url: String, database: PgPool) -> anyhow::Result<Self> {
        Ok(Self { url, http: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(5)).build()?, database })
    }

    /// Posts a trip under one key until it is accepted.
    pub(crate) async fn book(&self, number: u32, is_sold_out: bool) -> Trip {
        let (customer, car) = (
            format!("C-{}", number % CUSTOMERS),
            if is_sold_out { providers::SOLD_OUT.to_owned() } else { format!("K-{number}") },
        );
        let body = json!({ "customer": customer, "flight": format!("F-{number}"), "hotel": format!("H-{number}"), "car": car });
        let post = async || {
            let post = self.http.post(format!("{}/trips", self.url)).header("idempotency-key", number).json(&body);
            post.send().await?.error_for_status()?.json::<Value>().await
        };
        loop {
            match post().await.ok().and_then(|answer| answer["id"].as_str().map(str::to_owned)) {
                Some(id) => {
                    return Trip {
                        id,
                        number,
                        customer,
                        request: if is_sold_out { Request::SoldOut } else { Request::Possible },
                    };
                }
                None => sleep_ms(100).await,
            }
        }
    }
}
