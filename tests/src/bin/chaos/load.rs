//! The customers. One in ten wants a car that is sold out, and some change their minds while they wait.

use std::{cell::Cell, collections::HashSet, time::Duration};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use sqlx::PgPool;

use crate::{Pace, pause};

const CLIENTS: usize = 6;
/// No trip is posted while this many are under way.
const IN_FLIGHT: i64 = 3000;
const CUSTOMERS: u32 = 1000;

/// A trip that was accepted. Its flight, hotel and car are named after its number, so a provider's books show whose they are.
pub(crate) struct Trip {
    pub(crate) id: String,
    pub(crate) number: u32,
    pub(crate) customer: String,
    pub(crate) wish: Wish,
}

/// What its customer has asked for, and so how it may end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wish {
    Possible,
    SoldOut,
    /// It was possible, and a cancel was sent.
    Regretted,
}

pub(crate) struct Door {
    url: String,
    http: reqwest::Client,
    bookings: PgPool,
}

pub(crate) async fn run(door: &Door, pace: &Pace, seed: u64) -> anyhow::Result<Vec<Trip>> {
    let (mut dice, in_flight) = (fastrand::Rng::with_seed(seed), Cell::new(0));
    let wishes: Vec<_> = (0..pace.sagas).map(|number| (number, dice.u8(..10) == 0)).collect();
    let book = async |(number, is_sold_out)| {
        while !pace.admits(number) || in_flight.get() > IN_FLIGHT {
            pause(20).await;
        }
        let trip = door.book(number, is_sold_out).await;
        pace.accepted.update(|accepted| accepted + 1);
        trip
    };
    let mut cancelled = HashSet::new();
    let change_minds = async {
        loop {
            // Those that are close to their pivot come first, since that is the race that matters.
            let running = "
                SELECT id, count(*) OVER () FROM amends.sagas WHERE service = 'bookings' AND ended_at IS NULL AND status <> 'intervention_required'
                ORDER BY status <> 'running', strpos(view, '\"cancels\"') > 0, strpos(view, '\"email\"') > 0,
                         random() - (strpos(view, '\"charge\"') > 0)::int / 10.0 LIMIT 20";
            let found: Vec<(String, i64)> = sqlx::query_as(running).fetch_all(&door.bookings).await.unwrap_or_default();
            in_flight.set(found.first().map_or(0, |(_, total)| *total));
            for (id, _) in found.iter().take((pace.accepted.get() as usize / 20).saturating_sub(cancelled.len())) {
                cancelled.insert(id.clone());
                let _whatever_comes_of_it = door.http.post(format!("{}/trips/{id}/cancel", door.url)).send().await;
            }
            pause(if pace.sagas < 10_000 { 200 } else { 1000 }).await;
        }
    };
    let mut trips: Vec<Trip> = tokio::select! {
        trips = stream::iter(wishes).map(book).buffer_unordered(CLIENTS).collect() => trips,
        never = change_minds => never,
    };
    for trip in trips.iter_mut().filter(|trip| trip.wish == Wish::Possible && cancelled.contains(&trip.id)) {
        trip.wish = Wish::Regretted;
    }
    Ok(trips)
}

impl Door {
    pub(crate) fn new(url: String, bookings: PgPool) -> anyhow::Result<Self> {
        Ok(Self { url, http: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(5)).build()?, bookings })
    }

    /// Posts a trip under one key until it is accepted.
    pub(crate) async fn book(&self, number: u32, is_sold_out: bool) -> Trip {
        let (customer, car) = (
            format!("C-{}", number % CUSTOMERS),
            if is_sold_out { providers::SOLD_OUT.to_owned() } else { format!("K-{number}") },
        );
        let request = json!({ "customer": customer, "flight": format!("F-{number}"), "hotel": format!("H-{number}"), "car": car });
        let post = async || {
            let post = self.http.post(format!("{}/trips", self.url)).header("idempotency-key", number).json(&request);
            post.send().await?.error_for_status()?.json::<Value>().await
        };
        loop {
            match post().await.ok().and_then(|answer| answer["id"].as_str().map(str::to_owned)) {
                Some(id) => {
                    return Trip {
                        id,
                        number,
                        customer,
                        wish: if is_sold_out { Wish::SoldOut } else { Wish::Possible },
                    };
                }
                None => pause(100).await,
            }
        }
    }
}
