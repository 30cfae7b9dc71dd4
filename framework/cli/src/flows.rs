use amends_core::wire::Action;

use crate::{
    Output,
    asking::{self, Grounds},
    client::ClientArgs,
    render,
};

#[derive(clap::Args)]
pub(crate) struct Flows {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Args)]
pub(crate) struct Announce {
    #[command(flatten)]
    grounds: Grounds,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List each version of each flow, with how many of its sagas are in flight
    List,
    /// Make no attempt at a step or its undo, in any saga, until it is resumed
    Pause(Switch),
    /// End a step's pause
    Resume(Switch),
}

#[derive(clap::Args)]
struct Switch {
    /// The flow's name
    flow: String,
    /// The step's name
    step: String,
    #[command(flatten)]
    grounds: Grounds,
}

impl Flows {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let console = self.console.client()?;
        let (action, Switch { flow, step, grounds }) = match self.command {
            Command::List => return output.print(&console.flows().await?, render::flows),
            Command::Pause(switch) => (Action::Pause, switch),
            Command::Resume(switch) => (Action::Resume, switch),
        };
        let request = console.ask_step(&flow, &step, action, &grounds.confirm(None)?).await?;
        output.print(&asking::answer(&console, request).await?, asking::outcome)
    }
}

impl Announce {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let request = self.console.client()?.announce(&self.grounds.decision()).await?;
        output.print(&request, |_| "Every service has been asked. One that is down answers when it is up.".to_owned())
    }
}
