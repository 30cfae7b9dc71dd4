//! The trip system as a release left it, with sagas in every kind of state, runs to its right end.

mod record;

use std::{collections::BTreeMap, path::Path};

use amends_base::KafkaSettings;
use amends_core::wire::console::CaseFilter;
use amends_test::{ScratchTopics, eventually};
use amends_tests::release::Release;
use anyhow::{Context, ensure};
use demo::{Broker, Example, System, people::ON_CALL};
use providers::{Effect, Provider};
pub(super) use record::record;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    recording::Recording,
    shown::{Api, Shown},
    sidecar::{console, console_launch},
};
use crate::{
    Result,
    support::{Rig, Scene, Servers, becomes, http},
};

const FOLDER: &str = "trips";

/// What the recorder knows, and the recording does not say.
#[derive(Serialize, Deserialize)]
struct Expected {
    /// Those of every process.
    settings: BTreeMap<String, String>,
    /// By its id.
    sagas: BTreeMap<String, Fate>,
    /// The state in which each case closes, by its id.
    cases: BTreeMap<String, String>,
    /// Each customer, and how many of their requests the handler must have counted.
    loyalty: Vec<String>,
    /// The providers keep their books in memory. These requests bring empty books to where they were.
    books: Vec<Request>,
    /// What the operators, the customers and the providers do once the system is back.
    moves: Vec<Request>,
    shown: Shown,
}

#[derive(Serialize, Deserialize)]
struct Fate {
    /// How it stood when it was recorded.
    was: String,
    ends: String,
    /// All that the providers do for it, before the recording and after, sorted.
    effects: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Request {
    /// The name of a process.
    to: String,
    method: String,
    path: String,
    idempotency_key: Option<String>,
    body: Value,
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it shifts a clock by LD_PRELOAD")]
async fn every_saga_that_a_release_stored_runs_to_its_end_and_every_case_can_be_worked() -> Result {
    for release in Release::all()? {
        open(&release.path("stored")).await.with_context(|| release.to_string())?;
    }
    Ok(())
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it shifts a clock by LD_PRELOAD")]
async fn an_empty_console_gets_every_history_and_case_from_a_releases_kafka_records() -> Result {
    for release in Release::all()? {
        let recording = Recording::open(release.path("stored").join(FOLDER))?;
        let postgres = recording.postgres().await?;
        let rig = Rig::bare(Servers::with_postgres(&postgres)?).await?;
        recording.restore_topics(&rig.topics).await?;
        let Expected { shown, .. } = recording.expected(rig.topics.settings())?;
        let (_console, api) = console(&rig, console_launch(&rig, &rig.database)).await?;
        shown.of_events().is_kept_by(&api).await?;
    }
    Ok(())
}

/// Starts today's programs on the recording in `stored`, and sees everything in it through.
pub(super) async fn open(stored: &Path) -> Result {
    let recording = Recording::open(stored.join(FOLDER))?;
    let postgres = recording.postgres().await?;
    let (mut scene, expected) = restore(&recording, Servers::with_postgres(&postgres)?).await?;
    // While the services are down, nothing changes.
    for name in ["providers", "console"] {
        scene.0.replace(scene.0.launch(name).clone()).await?;
        scene.ready(name).await?;
    }
    expected.shown.is_kept_by(&api(&scene)).await?;
    for request in &expected.books {
        request.send(&scene).await?;
    }

    scene.start_all().await?;
    for request in &expected.moves {
        request.send(&scene).await?;
    }
    let api = api(&scene);
    for (id, Fate { was, ends, .. }) in &expected.sagas {
        let ended = async {
            scene.shown(&format!("/trips/{id}"), ends).await?;
            becomes(&**ends, async || Ok(api.get(&format!("sagas/{id}")).await?["status"].take())).await
        };
        ended.await.with_context(|| format!("{id}, which was {was}"))?;
    }
    for (id, state) in &expected.cases {
        let closed = becomes(&**state, async || Ok(api.get(&format!("cases/{id}")).await?["state"].take()));
        closed.await.with_context(|| format!("the case {id}"))?;
    }
    let loyalty = async || scene.rows("notifications", "SELECT * FROM loyalty ORDER BY customer").await;
    becomes(expected.loyalty, loyalty).await?;

    let effects = scene.books().await?.effects;
    for (id, fate) in &expected.sagas {
        let its_own = effects.iter().filter(|effect| effect.call.key.contains(&format!(":{id}:")));
        let mut found: Vec<_> = its_own.map(describe).collect();
        found.sort();
        assert_eq!(found, fate.effects, "{id}, which was {}", fate.was);
    }
    for (closed, cases) in [(false, 0), (true, expected.cases.len())] {
        let found = scene.console().cases(&CaseFilter { closed, ..CaseFilter::default() }).await?.items;
        assert_eq!(found.len(), cases, "{found:#?}");
    }
    Ok(())
}

/// A system with all that was stored, and no process.
async fn restore(recording: &Recording, servers: Servers) -> Result<(Scene, Expected)> {
    let topics = ScratchTopics::create(KafkaSettings::new(&servers.kafka)?, "test")?;
    recording.restore_topics(&topics).await?;
    let kafka = topics.settings().clone();
    let expected: Expected = recording.expected(&kafka)?;
    let settings: Vec<_> = expected.settings.iter().map(|(name, value)| (&**name, &**value)).collect();
    let system = System::prepare(Example::Trips, &servers.postgres, Broker::Real(topics.into()), &settings).await?;
    owners().try_for_each(|owner| recording.restore(owner, system.database(owner), &kafka))?;
    Ok((Scene(system), expected))
}

/// Those who have a database.
fn owners() -> impl Iterator<Item = &'static str> {
    Example::Trips.services().iter().copied().chain(["console"])
}

fn api(system: &System) -> Api {
    Api { url: system.url("console"), token: system.token(ON_CALL) }
}

/// A charge has its sum, which comes from the stored outputs of other services' steps.
fn describe(Effect { call, cents, .. }: &Effect) -> String {
    match call.provider {
        Provider::Bank => format!("bank {cents}"),
        provider => format!("{provider} {}", call.operation),
    }
}

impl Request {
    /// Sends it until it is taken.
    async fn send(&self, system: &System) -> Result {
        let url = system.url(&self.to) + &self.path;
        let request = http()?.request(self.method.parse()?, url).bearer_auth(system.token(ON_CALL)).json(&self.body);
        let request = self.idempotency_key.iter().fold(request, |request, key| request.header("idempotency-key", key));
        eventually(&format!("{} to take {}", self.to, self.path), async || {
            let response = request.try_clone().expect("its body is no stream").send().await?;
            ensure!(response.status().is_success(), "{}: {}", response.status(), response.text().await?);
            Ok(())
        })
        .await
    }
}
