use std::process::Output;

use amends_cli::Client;
use amends_core::wire::{
    Action,
    console::{Case, CaseState},
};
use amends_test::{Process, ScratchDatabase, eventually};
use anyhow::ensure;
use demo::{Launch, people};

use super::{Rig, Servers, because, becomes};
use crate::Result;

/// A console on a rig's topics, with a database of its own.
pub(crate) struct Console {
    pub(crate) api: Client,
    pub(crate) url: String,
    pub(crate) process: Process,
    pub(crate) database: ScratchDatabase,
}

impl Console {
    pub(crate) const TOKEN: &str = "a-token-for-tests";

    pub(crate) async fn start(rig: &Rig) -> Result<Self> {
        Self::start_with(rig, "", "").await
    }

    /// Its file has `settings`, and the people of the example systems.
    pub(crate) async fn start_with(rig: &Rig, arguments: &str, settings: &str) -> Result<Self> {
        let (database, file) = (
            ScratchDatabase::create(&Servers::shared()?.postgres, "console").await?,
            rig.folder.path().join("console.toml"),
        );
        std::fs::write(&file, format!("{settings}\n{}", people::console_file(Self::TOKEN)))?;
        let launch = rig
            .launch(&format!("amends-console {arguments}"))
            .with("DATABASE_URL", database.url())
            .with("AMENDS_CONFIG", &file.to_string_lossy());
        let (process, url) = rig.serve(launch.with("AMENDS_ADMIN_TOKEN", Self::TOKEN)).await?;
        Ok(Self { api: Client::new(&url, Self::TOKEN)?, url, process, database })
    }

    pub(crate) fn token(name: &str) -> String {
        people::token(Self::TOKEN, name)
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
        self.api.ask(case.id, action, &because("a test")).await?;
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
