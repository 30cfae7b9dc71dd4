use amends_base::terminal;
use amends_core::{rules::Status, wire::Action};
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use crate::{
    Output, Window,
    client::ClientArgs,
    render,
    request::{self, DecisionArgs},
};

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
    /// Show a saga's timeline, whom it waits for, and what can be done
    Show(Which),
    /// Stop it, and undo what is done
    Cancel(Ask),
    /// Stop it, and keep what is done
    Stop(Ask),
    /// Undo one that is completed or stopped
    TakeBack(Ask),
    /// Send the correction of a step that cannot be taken back
    Correct {
        #[command(flatten)]
        ask: Ask,
        /// The step
        step: String,
    },
    /// Erase one that has ended from the console, with its cases, payloads and notes
    Erase {
        #[command(flatten)]
        saga: Which,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The saga's id
    id: String,
    /// Its flow, if several have a saga of that id
    #[arg(long)]
    flow: Option<String>,
}

#[derive(clap::Args)]
struct Ask {
    #[command(flatten)]
    saga: Which,
    #[command(flatten)]
    decision: DecisionArgs,
}

#[derive(clap::Args, Serialize)]
struct Filter {
    /// Only those with this whole id, customer, or provider's reference
    #[arg(long = "search", value_name = "ID")]
    q: Option<String>,
    /// Only those of this flow
    #[arg(long)]
    flow: Option<String>,
    /// Only those that have this status
    #[arg(long, value_parser = PossibleValuesParser::new(Status::ALL.map(|status| status.to_string())))]
    status: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    window: Window,
}

impl Sagas {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let console = self.console.client()?;
        let (action, Ask { saga, decision }, step) = match self.command {
            Command::List(filter) => return output.print(&console.sagas(&filter).await?, render::sagas),
            Command::Show(Which { id, flow }) => {
                return output.print(&console.saga(&id, flow.as_deref()).await?, render::saga);
            }
            Command::Erase { saga, yes } => {
                let saga = console.saga(&saga.id, saga.flow.as_deref()).await?.summary;
                terminal::confirm(yes, &format!("Erase {} {} from the console for good?", saga.flow, saga.id))?;
                return output.print(&console.erase(&saga).await?, |()| {
                    "It is erased. The services and Kafka keep their own copies.".to_owned()
                });
            }
            Command::Cancel(ask) => (Action::Cancel, ask, None),
            Command::Stop(ask) => (Action::Stop, ask, None),
            Command::TakeBack(ask) => (Action::TakeBack, ask, None),
            Command::Correct { ask, step } => (Action::Correct, ask, Some(step)),
        };
        let saga = console.saga(&saga.id, saga.flow.as_deref()).await?;
        let decision =
            decision.confirm(saga.offers.iter().find(|offer| (offer.action, &offer.step) == (action, &step)))?;
        let request = console.ask_saga(&saga.summary, step.as_deref(), action, &decision).await?;
        output.print(&request::result(&console, request).await?, request::outcome)
    }
}
