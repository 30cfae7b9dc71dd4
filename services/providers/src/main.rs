//! Serves the simulated third parties.

use std::{net::SocketAddr, process::ExitCode, time::Duration};

use amends_base::{Health, health, process};
use clap::{Parser, ValueEnum};
use providers::{Provider, Webhooks};
use url::Url;

/// Simulated third parties, from an airline to a courier. They forget everything when stopped.
#[derive(Parser)]
struct Cli {
    /// Where to serve
    #[arg(long, env = "AMENDS_LISTEN", default_value = "127.0.0.1:8702", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Where providers send their webhooks
    #[arg(long, env = "WEBHOOKS", value_delimiter = ',', value_name = "PROVIDER=URL", value_parser = webhook)]
    webhooks: Vec<(Provider, Url)>,
    /// The bearer token of each webhook
    #[arg(long, env = "WEBHOOK_SECRET", hide_env_values = true, default_value = "")]
    webhook_secret: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    process::exit(serve(Cli::parse()).await)
}

async fn serve(cli: Cli) -> anyhow::Result<()> {
    amends_base::telemetry::install("providers")?;
    let http = reqwest::Client::builder().timeout(Duration::from_secs(10)).build()?;
    let routes =
        providers::routes(Webhooks { urls: cli.webhooks.into_iter().collect(), secret: cli.webhook_secret, http });
    let server = axum::serve(health::listen(cli.listen).await?, routes.merge(Health::default().routes()));
    tokio::select! {
        served = server => Ok(served?),
        () = process::shutdown_signal() => Ok(()),
    }
}

fn webhook(text: &str) -> Result<(Provider, Url), String> {
    let (provider, url) = text.split_once('=').ok_or("there is no `=`")?;
    Ok((Provider::from_str(provider, true)?, url.parse().map_err(|error| format!("{error}"))?))
}
