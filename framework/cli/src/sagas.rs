use serde::Serialize;

use crate::{Output, Window, client::ClientArgs, render};

#[derive(clap::Args)]
pub(crate) struct Sagas {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List sagas, the newest first
    List(Filter),
    /// Show a saga's timeline, and whom it waits for
    Show {
        /// The saga's id
        id: String,
        /// Its flow, if several have a saga of that id
        #[arg(long)]
        flow: Option<String>,
    },
}

#[derive(clap::Args, Serialize)]
struct Filter {
    /// Only those of this flow
    #[arg(long)]
    flow: Option<String>,
    /// Only those that have this status
    #[arg(long, value_parser = ["running", "completed", "failed", "compensating", "compensated", "intervention_required"])]
    status: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    window: Window,
}

impl Sagas {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let console = self.console.client()?;
        match self.command {
            Command::List(filter) => output.print(&console.sagas(&filter).await?, render::sagas),
            Command::Show { id, flow } => output.print(&console.saga(&id, flow.as_deref()).await?, render::saga),
        }
    }
}
