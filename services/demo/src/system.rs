//! A running trip system, and the handles that its user has on it.

use std::{collections::BTreeMap, net::SocketAddr, path::Path, time::Duration};

use amends_cli::Client;
use amends_core::{StepState, rules::Status, wire::console::SagaDetail};
use amends_test::{Process, ScratchDatabase, eventually, free_address};
use anyhow::{Context, anyhow, ensure};
use providers::{Books, Fault, Operation, Provider};
use serde_json::{Value, json};
use tempfile::TempDir;
use uuid::Uuid;

use crate::{Broker, Places, SERVICES, plan};

/// Dropping it kills the processes, then removes the databases and the topics.
pub struct System {
    processes: BTreeMap<String, Process>,
    databases: BTreeMap<&'static str, ScratchDatabase>,
    _broker: Broker,
    logs: TempDir,
    addresses: BTreeMap<String, SocketAddr>,
    token: String,
    http: reqwest::Client,
    console: Client,
}

impl System {
    /// Creates a database for each service on the server of `postgres_url`, starts every process,
    /// and waits until all are ready.
    pub async fn start(postgres_url: &str, broker: Broker) -> anyhow::Result<Self> {
        let mut databases = BTreeMap::new();
        for owner in SERVICES.into_iter().chain(["console"]) {
            databases.insert(owner, ScratchDatabase::create(postgres_url, &format!("amends_demo_{owner}")).await?);
        }
        let names = SERVICES.iter().flat_map(|&service| [service.to_owned(), format!("{service}-relay")]);
        let addresses: BTreeMap<_, _> =
            names.chain(["providers".to_owned(), "console".to_owned()]).map(|name| (name, free_address())).collect();
        let token = Uuid::new_v4().simple().to_string();
        let plan = plan(&Places {
            brokers: &broker.address(),
            token: &token,
            providers_url: &format!("http://{}", addresses["providers"]),
            database: &|owner| databases[owner].url().to_owned(),
            listen: &|name| addresses[name].to_string(),
        });

        let logs = tempfile::Builder::new().prefix("amends-logs-").tempdir()?;
        let mut processes = BTreeMap::new();
        for launch in plan.into_iter().map(|launch| broker.adapt(launch)) {
            let process = Process::start(launch.to_command(), &logs.path().join(format!("{}.log", launch.name)))?;
            processes.insert(launch.name, process);
        }
        let console = Client::new(&format!("http://{}", addresses["console"]), &token)?;
        let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(20)).build()?;
        let mut system = Self { processes, databases, _broker: broker, logs, addresses, token, http, console };
        for name in system.addresses.clone().into_keys() {
            system.ready(&name).await?;
        }
        Ok(system)
    }

    /// The named process.
    pub fn process(&mut self, name: &str) -> &mut Process {
        self.processes.get_mut(name).expect("the plan has a process of that name")
    }

    /// The database of a service, or of the console.
    pub fn database(&self, owner: &str) -> &ScratchDatabase {
        &self.databases[owner]
    }

    /// Where the named process serves HTTP.
    pub fn url(&self, name: &str) -> String {
        format!("http://{}", self.addresses[name])
    }

    /// The console's token.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// A client of the console.
    pub fn console(&self) -> &Client {
        &self.console
    }

    /// The folder that has each process's log.
    pub fn logs(&self) -> &Path {
        self.logs.path()
    }

    /// Posts a trip with the given class of car, and returns its id.
    pub async fn post_trip(&self, car: &str) -> anyhow::Result<String> {
        let trip = json!({ "customer": "C-17", "flight": "LX-318", "hotel": "harbour", "car": car });
        let post = self.http.post(format!("{}/trips", self.url("bookings")));
        let response = post.header("idempotency-key", Uuid::new_v4().to_string()).json(&trip).send().await?;
        let itinerary: Value = response.error_for_status()?.json().await?;
        Ok(itinerary["id"].as_str().context("the itinerary has no id")?.to_owned())
    }

    /// Makes a provider misbehave, or with `None` recover.
    pub async fn set_fault(
        &self,
        provider: Provider,
        operation: Operation,
        fault: Option<Fault>,
    ) -> anyhow::Result<()> {
        let url = format!("{}/faults/{provider}/{operation}", self.url("providers"));
        let request = fault.map_or_else(|| self.http.delete(&url), |fault| self.http.put(&url).json(&fault));
        request.send().await?.error_for_status()?;
        Ok(())
    }

    /// The providers' own records.
    pub async fn books(&self) -> anyhow::Result<Books> {
        Ok(self.http.get(format!("{}/books", self.url("providers"))).send().await?.json().await?)
    }

    /// Waits until a provider has had a request under `key`.
    pub async fn called(&self, key: &str) -> anyhow::Result<()> {
        eventually(&format!("a call under {key}"), async || {
            let calls = self.books().await?.calls;
            ensure!(calls.iter().any(|call| call.key == key), "the calls are {calls:?}");
            Ok(())
        })
        .await
    }

    /// Waits until the console has the whole of a saga that has come to rest with `status`.
    pub async fn at_rest(&self, id: &str, status: Status) -> anyhow::Result<SagaDetail> {
        eventually(&format!("{id} to be {status}"), async || {
            let saga = self.console.saga(id, None).await?;
            // Each service's news comes by its own topic, so a step's history can trail the status.
            let is_whole = saga.steps.iter().all(|step| {
                let has_no_news =
                    step.state == StepState::Pending && !saga.steps.iter().any(|step| step.rejection.is_some());
                has_no_news || saga.timeline.iter().any(|entry| (&entry.step, entry.state) == (&step.step, step.state))
            });
            let stuck = saga.awaited.iter().filter(|awaited| awaited.state.is_with_a_person()).count();
            let has_its_cases = stuck == saga.awaited.len() && stuck <= saga.cases.len();
            ensure!(saga.summary.status == status && is_whole && has_its_cases, "{}", amends_cli::render::saga(&saga));
            Ok(saga)
        })
        .await
    }

    /// Waits until the named process says that it is ready.
    pub async fn ready(&mut self, name: &str) -> anyhow::Result<()> {
        let (http, url) = (self.http.clone(), format!("{}/readyz", self.url(name)));
        let process = self.process(name);
        let what = format!("{name} to be ready");
        let ready = eventually(&what, async || {
            if let Some(status) = process.exit_status() {
                return Ok(Err(anyhow!("{name} ended with {status}")));
            }
            http.get(&url).send().await?.error_for_status()?;
            Ok(Ok(()))
        });
        ready.await.flatten().map_err(|error| anyhow!("{error:#}. Its log ends:\n{}", process.log_tail()))
    }
}
