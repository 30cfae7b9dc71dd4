use std::{path::PathBuf, time::Duration};

use amends_base::{
    SettingError,
    settings::{file_name, http_url, secret},
};
use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        Action, Decision, Record,
        console::{
            AuditFilter, AuditLine, Bulk, BulkPlan, Case, CaseFilter, CauseGroup, FlowVersion, Overview, Page, Problem,
            Request, SagaDetail, SagaSummary, ServiceSeen, Triage,
        },
    },
};
use anyhow::Context;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::{Serialize, de::DeserializeOwned};
use url::Url;
use uuid::Uuid;

use crate::exit::Exit;

/// Talks to the console's API.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: Url,
    token: String,
}

#[derive(clap::Args)]
pub(crate) struct ClientArgs {
    /// Where the console is
    #[arg(long, env = "AMENDS_URL", hide_env_values = true, default_value = "http://127.0.0.1:8700", global = true)]
    url: String,
    /// Your token
    #[arg(long, env = "AMENDS_TOKEN", hide_env_values = true, global = true)]
    token: Option<String>,
    /// A file that holds the token
    #[arg(long, env = "AMENDS_TOKEN_FILE", value_name = "FILE", value_parser = file_name(), global = true)]
    token_file: Option<PathBuf>,
}

impl ClientArgs {
    pub(crate) fn client(&self) -> anyhow::Result<Client> {
        let token = secret("AMENDS_TOKEN", self.token.as_deref(), self.token_file.as_deref())?;
        Client::new(
            &self.url,
            &token.ok_or_else(|| {
                SettingError::new("AMENDS_TOKEN", "is not set: beside `amends dev`, load .amends/env")
            })?,
        )
    }
}

impl Client {
    /// A client of the console at `url`.
    pub fn new(url: &str, token: &str) -> anyhow::Result<Self> {
        let url = http_url(url)
            .ok_or_else(|| SettingError::new("AMENDS_URL", "is not a URL such as http://127.0.0.1:8700"))?;
        let http = reqwest::Client::builder().timeout(Duration::from_secs(30));
        // A proxy could not reach this machine's console, and would be sent the token.
        let is_local = url
            .socket_addrs(|| None)
            .is_ok_and(|all| all.iter().all(|one| one.ip().is_loopback() || one.ip().is_unspecified()));
        let http = if is_local { http.no_proxy() } else { http }.build()?;
        Ok(Self { http, url, token: token.to_owned() })
    }

    /// A page of cases. `filter` becomes the query string.
    pub async fn cases(&self, filter: &impl Serialize) -> anyhow::Result<Page<Case>> {
        self.json(self.request(Method::GET, &["cases"]).query(filter)).await
    }

    /// The causes of the cases that match.
    pub async fn causes(&self, filter: &CaseFilter) -> anyhow::Result<Page<CauseGroup>> {
        self.json(self.request(Method::GET, &["causes"]).query(filter)).await
    }

    /// The cases that match, as CSV.
    pub async fn export(&self, filter: &CaseFilter) -> anyhow::Result<String> {
        Ok(self.send(self.request(Method::GET, &["cases.csv"]).query(filter)).await?.text().await?)
    }

    /// One case.
    pub async fn case(&self, id: Uuid) -> anyhow::Result<Case> {
        self.json(self.request(Method::GET, &["cases", &id.to_string()])).await
    }

    /// Assigns a case, sets its deadline or adds a note.
    pub async fn triage(&self, id: Uuid, triage: &Triage) -> anyhow::Result<Case> {
        self.json(self.request(Method::PATCH, &["cases", &id.to_string()]).json(triage)).await
    }

    /// A case's dead record.
    pub async fn record(&self, id: Uuid) -> anyhow::Result<Record> {
        self.json(self.request(Method::GET, &["cases", &id.to_string(), "record"])).await
    }

    /// The value of a case's dead record.
    pub async fn payload(&self, id: Uuid) -> anyhow::Result<Vec<u8>> {
        Ok(self.send(self.request(Method::GET, &["cases", &id.to_string(), "payload"])).await?.bytes().await?.into())
    }

    /// Asks a case's owner to do something.
    pub async fn ask(&self, id: Uuid, action: Action, decision: &Decision) -> anyhow::Result<Request> {
        self.json(self.request(Method::POST, &["cases", &id.to_string(), &action.to_string()]).json(decision)).await
    }

    /// Makes the dry run of a bulk.
    pub async fn plan_bulk(&self, plan: &BulkPlan) -> anyhow::Result<Bulk> {
        self.json(self.request(Method::POST, &["bulks"]).json(plan)).await
    }

    /// Starts a bulk.
    pub async fn start_bulk(&self, id: Uuid) -> anyhow::Result<Bulk> {
        self.json(self.request(Method::POST, &["bulks", &id.to_string(), "start"])).await
    }

    /// Stops a bulk.
    pub async fn stop_bulk(&self, id: Uuid) -> anyhow::Result<Bulk> {
        self.json(self.request(Method::POST, &["bulks", &id.to_string(), "stop"])).await
    }

    /// One bulk.
    pub async fn bulk(&self, id: Uuid) -> anyhow::Result<Bulk> {
        self.json(self.request(Method::GET, &["bulks", &id.to_string()])).await
    }

    /// The bulks that are running.
    pub async fn bulks(&self) -> anyhow::Result<Page<Bulk>> {
        self.json(self.request(Method::GET, &["bulks"])).await
    }

    /// A page of sagas. `filter` becomes the query string.
    pub async fn sagas(&self, filter: &impl Serialize) -> anyhow::Result<Page<SagaSummary>> {
        self.json(self.request(Method::GET, &["sagas"]).query(filter)).await
    }

    /// One saga. `flow` is needed only if several flows have the id.
    pub async fn saga(&self, id: &str, flow: Option<&str>) -> anyhow::Result<SagaDetail> {
        self.json(self.request(Method::GET, &["sagas", id]).query(&[("flow", flow)])).await
    }

    /// Asks something of a saga's starter, or of the owner of one of its steps.
    pub async fn ask_saga(
        &self,
        saga: &SagaSummary,
        step: Option<&str>,
        action: Action,
        decision: &Decision,
    ) -> anyhow::Result<Request> {
        let post = self.request(Method::POST, &["sagas", saga.id.as_str(), &action.to_string()]);
        self.json(post.query(&[("flow", Some(&*saga.flow)), ("step", step)]).json(decision)).await
    }

    /// Erases a saga from the console.
    pub async fn erase(&self, saga: &SagaSummary) -> anyhow::Result<()> {
        self.json(self.request(Method::DELETE, &["sagas", saga.id.as_str()]).query(&[("flow", &saga.flow)])).await
    }

    /// How the whole system stands.
    pub async fn overview(&self) -> anyhow::Result<Overview> {
        self.json(self.request(Method::GET, &["overview"])).await
    }

    /// The services that have been heard from.
    pub async fn services(&self) -> anyhow::Result<Page<ServiceSeen>> {
        self.json(self.request(Method::GET, &["services"])).await
    }

    /// A page of the audit log.
    pub async fn audit(&self, filter: &AuditFilter) -> anyhow::Result<Page<AuditLine>> {
        self.json(self.request(Method::GET, &["audit"]).query(filter)).await
    }

    /// Every version of every flow.
    pub async fn flows(&self) -> anyhow::Result<Page<FlowVersion>> {
        self.json(self.request(Method::GET, &["flows"])).await
    }

    /// Asks a step's owner to pause or resume it.
    pub async fn ask_step(
        &self,
        flow: &str,
        step: &str,
        action: Action,
        decision: &Decision,
    ) -> anyhow::Result<Request> {
        self.json(self.request(Method::POST, &["flows", flow, "steps", step, &action.to_string()]).json(decision)).await
    }

    /// Asks every service to tell again of its flows, and of all that is open.
    pub async fn announce(&self, decision: &Decision) -> anyhow::Result<Request> {
        self.json(self.request(Method::POST, &["announce"]).json(decision)).await
    }

    /// A request as it stands now.
    pub async fn follow(&self, request: Uuid) -> anyhow::Result<Request> {
        self.json(self.request(Method::GET, &["requests", &request.to_string()])).await
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(["api", "v1"]).extend(path);
        self.http.request(method, url).bearer_auth(&self.token)
    }

    async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        let answer = self.send(request).await?.json().await.map_err(reqwest::Error::without_url);
        answer.context("the answer is not the console's: check AMENDS_URL")
    }

    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let origin = self.url.origin().ascii_serialization();
        let response = request.send().await.map_err(reqwest::Error::without_url);
        let response = response
            .with_context(|| Exit::Unreachable(format!("cannot reach the console at AMENDS_URL ({origin})")))?;
        let status = response.status();
        let problem = match status {
            _ if status.is_success() => return Ok(response),
            StatusCode::UNAUTHORIZED => "the console does not accept AMENDS_TOKEN or --token".to_owned(),
            _ => match response.json().await {
                Ok(Problem { error }) => one_line(&error, MAX_ERROR_BYTES),
                Err(_) => format!("AMENDS_URL ({origin}) answered {status}"),
            },
        };
        Err(if status.is_server_error() { Exit::Unreachable(problem) } else { Exit::Refused(problem) }.into())
    }
}
