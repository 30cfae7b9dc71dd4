//! Every single fault, in each of the three flows.

use amends::{Answer, Status, Step};
use amends_test::{Saga, World, explore};
use anyhow::ensure;
use clap::ValueEnum;
use common::rehearsal::Providers;
use providers::{
    Operation,
    Provider::{self, Airline, Bank, CarHire, Hotel, Mail},
};
use serde_json::{from_value, json};
use topics::{
    held_trip::HeldTrip,
    tour::{Offer, Tour},
    trip::Trip,
};

use crate::Name;

async fn system(world: &mut World) -> anyhow::Result<Providers> {
    let providers = Providers::start().await?;
    for name in Name::value_variants() {
        world.add(&common::name(name), async |service| name.build(service, &providers.setup).await).await?;
    }
    Ok(providers)
}

fn trip() -> anyhow::Result<topics::trip::Request> {
    Ok(from_value(json!({ "customer": "C-1", "flight": "LX-1", "hotel": "harbour", "car": "van" }))?)
}

/// The customer has paid for just what is booked.
async fn is_all_or_nothing(all: &[Provider], providers: &Providers, saga: &Saga) -> anyhow::Result<()> {
    let standing = providers.standing().await?;
    match saga.status {
        Status::Completed => ensure!(standing == all, "a whole trip has {standing:?}"),
        Status::InterventionRequired => {
            ensure!(!standing.contains(&Bank) || all.starts_with(&standing), "it is paid for, and has {standing:?}")
        }
        status => ensure!(standing.is_empty(), "it is {status}, and has {standing:?}"),
    }
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn a_trip_is_booked_whole_or_not_at_all() -> anyhow::Result<()> {
    let all = [Airline, Hotel, CarHire, Bank, Mail];
    explore(system, Trip, &trip()?, async |_, providers, saga| is_all_or_nothing(&all, providers, saga).await)
        .await
        .map(drop)
}

#[tokio::test]
#[ignore = "slow"]
async fn a_tour_is_booked_whole_or_not_at_all() -> anyhow::Result<()> {
    let (tour, all) = (
        from_value(json!({ "customer": "C-1", "flights": ["LX-1", "LX-2"], "hotel": "harbour", "car": "van" }))?,
        [Airline, Airline, Hotel, CarHire, Bank],
    );
    let with_a_willing_customer = async |world: &mut World| {
        world.answer_with(|key| Ok((key.step == Offer::NAME).then(|| Answer::of::<Offer>(key, Ok(()))).transpose()?));
        system(world).await
    };
    let is_in_order =
        async |_: &World, providers: &Providers, saga: &Saga| is_all_or_nothing(&all, providers, saga).await;
    assert_eq!(explore(with_a_willing_customer, Tour, &tour, is_in_order).await?.unreached, [""; 0]);
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn holds_are_confirmed_just_when_they_are_paid_for() -> anyhow::Result<()> {
    let is_in_order = async |_: &World, providers: &Providers, saga: &Saga| {
        let confirmed =
            providers.effects().await?.iter().filter(|done| done.call.operation == Operation::Confirm).count();
        let is_paid = providers.standing().await?.contains(&Bank);
        ensure!(is_paid || confirmed == 0, "a hold is confirmed, and nothing is paid");
        ensure!(
            !saga.status.has_ended() || (is_paid, confirmed == 3) == (saga.status == Status::Completed, is_paid),
            "{confirmed} are confirmed"
        );
        Ok(())
    };
    explore(system, HeldTrip, &trip()?, is_in_order).await.map(drop)
}

#[tokio::test]
async fn a_hold_of_fifteen_minutes_lapses_at_once() -> anyhow::Result<()> {
    let mut world = World::new();
    let _providers = system(&mut world).await?;
    let sold_out = topics::trip::Request { car: from_value(json!(providers::SOLD_OUT))?, ..trip()? };
    world.start(HeldTrip, "T-1", &sold_out).await?;
    world.pass(std::time::Duration::from_mins(14)).await?;
    world.saga("T-1")?.assert_timeline(["seat done", "room done", "car failed"]);
    world.pass(std::time::Duration::from_mins(1)).await?;
    world.saga("T-1")?.assert_timeline(["seat done", "room done", "car failed", "seat lapsed", "room lapsed"]);
    world.assert_cases([]);
    Ok(())
}
