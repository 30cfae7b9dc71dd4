use std::process::Output;

use amends_cli::Client;
use amends_core::wire::{
    Action, Decision,
    console::{Case, CaseState},
};
use amends_test::{Process, ScratchDatabase, eventually};
use anyhow::ensure;
use demo::Launch;

use super::{Rig, Servers, becomes};
use crate::Result;

/// A console on a rig's topics, with a database of its own.
pub(crate) struct Console {
    pub(crate) api: Client,
    pub(crate) url: String,
    pub(crate) process: Process,
    _database: ScratchDatabase,
}

impl Console {
    pub(crate) const TOKEN: &str = "a-token-for-tests";

    pub(crate) async fn start(rig: &Rig) -> Result<Self> {
        let database = ScratchDatabase::create(&Servers::shared()?.postgres, "console").await?;
        let launch = rig.launch("amends-console").with("DATABASE_URL", database.url());
        let (process, url) = rig.serve(launch.with("AMENDS_ADMIN_TOKEN", Self::TOKEN)).await?;
        Ok(Self { api: Client::new(&url, Self::TOKEN)?, url, process, _database: database })
    }

    /// Waits until just `N` cases are in the queue, all open. The oldest comes first.
    pub(crate) async fn cases<const N: usize>(&self) -> Result<[Case; N]> {
        eventually(&format!("{N} open cases"), async || {
            let cases = self.api.cases(&()).await?.items;
            ensure!(cases.iter().all(|case| case.state == CaseState::Open), "found {cases:#?}");
            cases.try_into().map_err(|cases| anyhow::anyhow!("found {cases:#?}"))
        })
        .await
    }

    /// Asks for `action`, and waits until the case is in `state`.
    pub(crate) async fn settle(&self, case: &Case, action: Action, state: CaseState) -> Result<Case> {
        self.api.ask(case.id, action, &Decision::default()).await?;
        becomes(state, async || Ok(self.api.case(case.id).await?.state)).await?;
        self.api.case(case.id).await
    }

    /// Runs `amends` with `arguments`, split at spaces.
    pub(crate) fn cli(&self, arguments: &str) -> Result<Output> {
        Self::cli_at(&self.url, Self::TOKEN, arguments)
    }

    pub(crate) fn cli_at(url: &str, token: &str, arguments: &str) -> Result<Output> {
        let words: Vec<_> = ["amends"].into_iter().chain(arguments.split_whitespace()).collect();
        Ok(Launch::new("amends", &words).with("AMENDS_URL", url).with("AMENDS_TOKEN", token).to_command().output()?)
    }
}
