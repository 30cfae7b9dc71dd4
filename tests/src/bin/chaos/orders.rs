//! Orders: sagas whose steps are all local, on services that each have two instances and six partitions.
//!
//! Every step, undo and handler adds a row to its service's table `effects`, which has no unique key. So work that is
//! done twice shows as two rows, and work that is lost as none.

mod audit;
mod load;
mod services;

use amends::prelude::*;
use amends_core::wire::step_topic;
use amends_test::ScratchTopics;
use anyhow::anyhow;
pub(crate) use audit::{Summary, are_all_noted, audit};
pub(crate) use load::place_all;
use rdkafka::admin::{AdminOptions, NewTopic, TopicReplication};
use serde::{Deserialize, Serialize};
pub(crate) use services::serve;

pub(crate) const STARTER: &str = "shop";
pub(crate) const SERVICES: [&str; 3] = [STARTER, "stock", "billing"];
pub(crate) const TABLES: &str = "
    CREATE TABLE effects (
        number bigint NOT NULL, action text NOT NULL, instance text NOT NULL, had_a_task boolean NOT NULL,
        at timestamptz NOT NULL DEFAULT clock_timestamp()
    )";
const PARTITIONS: i32 = 6;
const STEPS: [&str; 4] = [Reserve::NAME, Pack::NAME, Charge::NAME, Confirm::NAME];
/// The action of the handler of [`Reserved`].
const NOTE: &str = "note";

flow! {
    Order(u32) = "order", version 1, started by "shop";
    Undoable Reserve = "reserve" in "stock"   -> Result<(), Refused>;
    Undoable Pack    = "pack"    in "stock"   -> Result<(), Refused>;
    Undoable Charge  = "charge"  in "billing" -> Result<(), Refused>;
    Pivot    Confirm = "confirm" in "shop"    -> Result<(), Refused>;
}

#[derive(Debug, Serialize, Deserialize)]
struct Refused;

/// [`Reserve`] publishes this, and a plain handler of `billing` notes it.
#[derive(Serialize, Deserialize)]
struct Reserved {
    number: u32,
}

pub(crate) async fn create_topics(topics: &ScratchTopics) -> anyhow::Result<()> {
    let names = SERVICES.map(step_topic).into_iter().chain([Reserved::TOPIC.to_owned()]);
    let names: Vec<_> = names.map(|name| topics.settings().on_broker(&name)).collect();
    let copies = topics.brokers().try_into()?;
    let new: Vec<_> =
        names.iter().map(|name| NewTopic::new(name, PARTITIONS, TopicReplication::Fixed(copies))).collect();
    let results = topics.admin().create_topics(&new, &AdminOptions::new()).await?;
    results.into_iter().try_for_each(|result| result.map(drop)).map_err(|(name, error)| anyhow!("{name}: {error}"))
}

impl Event for Reserved {
    const TOPIC: &str = "reservations";
    const TYPE: &str = "stock.reserved";

    fn key(&self) -> Option<String> {
        Some((self.number % 50).to_string())
    }
}

fn saga_id(number: u32) -> String {
    format!("O-{number}")
}

/// The step that rejects this order, if one does.
fn rejecting_step(number: u32) -> Option<&'static str> {
    match number % 20 {
        1 => Some(Reserve::NAME),
        2 => Some(Charge::NAME),
        3 | 4 => Some(Confirm::NAME),
        _ => None,
    }
}

/// Whether its customer sends a cancel just after placing it.
fn is_cancelled(number: u32) -> bool {
    number % 19 == 5
}

/// The action that undoes `step`.
fn undo_of(step: &str) -> String {
    format!("undo {step}")
}
