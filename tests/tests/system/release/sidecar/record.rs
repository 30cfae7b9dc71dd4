//! The recorder: it leaves a release's relay with events that are sent, parked, pending and scheduled.

use std::path::Path;

use amends_cli::Client;
use amends_core::wire::{Action, COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, Subject};
use amends_test::{ScratchDatabase, Signal, eventually};
use anyhow::{Context, ensure};

use super::{ADOPTED, Event, Expected, Headers, MISSING, REPLAYED, SMALL, TO_JSONB, WATCHED, console, console_launch};
use crate::{
    Result,
    release::{recording::Recording, shown::Shown},
    support::{Raw, Rig, Servers, because, becomes, succeeded},
};

/// Runs the programs in the folder `programs`, and writes what they stored into `stored`.
pub(in crate::release) async fn record(programs: &Path, headers: Headers, stored: &Path) -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let (shop, consoles) = (rig.pool(), ScratchDatabase::create(&Servers::shared()?.postgres, "console").await?);
    let released = |line| rig.launch(line).released(programs);
    for topic in ["orders", "outbox.event.order", WATCHED, REPLAYED, COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC] {
        rig.topics.add(topic, 2, &[]).await?;
    }
    rig.topics.add(SMALL, 1, &[("max.message.bytes", "1000")]).await?;
    succeeded(released("outbox-relay migrate").to_command().output()?)?;
    if let Headers::Jsonb = headers {
        rig.sql(TO_JSONB).await?;
    }
    rig.sql(ADOPTED).await?;
    succeeded(released("outbox-relay adopt outbox").to_command().output()?)?;

    let mut dice = fastrand::Rng::with_seed(1);
    let too_large: Vec<_> = (0..2000).map(|_| dice.alphanumeric() as u8).collect();
    let mut events = vec![
        Event::new("orders", Some("41"), Some(b"sent")).publish(shop).await?,
        Event::adopted(shop, r#"{"was": "sent"}"#).await?,
        Event::new(SMALL, Some("k"), Some(&too_large)).publish(shop).await?,
        Event::new(SMALL, Some("k"), Some(b"parked behind a refused one")).publish(shop).await?,
        Event::new(MISSING, Some("k"), Some(b"parked for its topic")).publish(shop).await?,
    ];
    let mut relay = rig.spawn(&released("outbox-relay --case-after 1s"))?;
    let watching = console_launch(&rig, &consoles).with("AMENDS_WATCH", WATCHED);
    let (mut console, api) = console(&rig, watching.released(programs)).await?;
    let dead = Raw { payload: b"\xffdeclined".to_vec(), ..Raw::default() };
    let dead = dead.header("__connect.errors.topic", rig.topics.settings().on_broker(REPLAYED));
    rig.produce(WATCHED, [dead.clone(), dead.clone()]).await?;

    let client = Client::new(&api.url, &api.token)?;
    let cases = eventually("two cases of the relay's and two dead letters", async || {
        let cases = client.cases(&()).await?.items;
        ensure!(cases.len() == 4, "found {cases:#?}");
        Ok(cases)
    });
    let (unsent, dead_letters): (Vec<_>, Vec<_>) =
        cases.await?.into_iter().partition(|case| matches!(case.subject, Subject::Unsent { .. }));
    client.ask(dead_letters[0].id, Action::Discard, &because("a duplicate")).await?;
    becomes(3, async || Ok(client.cases(&()).await?.total)).await?;
    relay.signal(Signal::SIGTERM)?;
    relay.ended().await?;

    events.extend([
        Event::new("orders", Some("41"), Some("pending: 19,99 €".as_bytes())).publish(shop).await?,
        Event::new("orders", Some("41"), None).publish(shop).await?,
        Event::new("orders", None, Some(b"\xff\x00\\pending, and no text")).publish(shop).await?,
        Event::new(SMALL, Some("k"), Some(b"pending behind parked ones")).publish(shop).await?,
        Event::adopted(shop, r#"{"was": "pending"}"#).await?,
        Event::new("orders", Some("41"), Some(b"scheduled, and due")).schedule(shop, "0 s").await?,
    ]);
    // The source is the name that the database had when the schema was installed.
    events
        .iter_mut()
        .for_each(|event| _ = event.headers.insert("ce_source".to_owned(), rig.database.name().to_owned()));
    let tomorrow = Event::new("orders", Some("41"), Some(b"scheduled")).schedule(shop, "1 day").await?;
    let expected = Expected {
        events,
        scheduled: tomorrow.headers.get("ce_id").context("it has no id")?.parse()?,
        unsent: unsent.iter().map(|case| case.id).collect(),
        dead_letter: (dead_letters[1].id, dead.payload.into()),
        shown: Shown::by(&api).await?,
    };
    console.kill();
    let databases = [("shop", &rig.database), ("console", &consoles)];
    Recording::write(&stored.join(headers.folder()), &databases, (rig.topics.settings(), &[WATCHED]), &expected)
}
