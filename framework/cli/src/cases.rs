use std::{
    io::{IsTerminal, Write},
    time::Duration,
};

use amends_base::terminal;
use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        Action,
        console::{Case, CaseState, Decision},
    },
};
use anyhow::bail;
use serde::Serialize;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::{Client, Output, Window, client::ClientArgs, render};

/// How long to wait for a case's owner before saying that it has not finished.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Cases {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the open cases, the longest waiting first
    List(Filter),
    /// Show what happened, and what is still out there
    Show {
        /// The case's id
        id: Uuid,
        /// Write the dead record's bytes instead
        #[arg(long, conflicts_with = "json")]
        payload: bool,
    },
    /// Have the owner try again: the same handler, or the same call under the same key
    Retry(Ask),
    /// Have the owner go without a dead record, and let those behind it through
    Discard(Ask),
}

#[derive(clap::Args, Serialize)]
struct Filter {
    /// List the closed cases instead, the latest first
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    #[serde(flatten)]
    window: Window,
}

#[derive(clap::Args)]
struct Ask {
    /// The case's id
    id: Uuid,
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

impl Cases {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let console = self.console.client()?;
        match self.command {
            Command::List(filter) => output.print(&console.cases(&filter).await?, render::cases),
            Command::Show { id, payload: false } => output.print(&console.case(id).await?, render::case),
            Command::Show { id, payload: true } => write_payload(&console.payload(id).await?),
            Command::Retry(ask) => ask.run(&console, Action::Retry, output).await,
            Command::Discard(ask) => ask.run(&console, Action::Discard, output).await,
        }
    }
}

impl Ask {
    async fn run(self, console: &Client, action: Action, output: Output) -> anyhow::Result<()> {
        let seen = console.case(self.id).await?;
        if let Some(reason) = seen.subject.forbids(action) {
            bail!(reason);
        }
        if !self.yes {
            eprintln!("{}\n", render::case(&seen));
        }
        let question = if action == Action::Retry { "Try it again?" } else { "Go without this record for good?" };
        terminal::confirm(self.yes, question)?;

        let decision = Decision { version: Some(seen.version), reason: self.reason };
        let mut case = console.ask(self.id, action, &decision).await?;
        let give_up = Instant::now() + PATIENCE;
        while matches!(case.state, CaseState::Retrying | CaseState::Discarding) && Instant::now() < give_up {
            sleep(Duration::from_millis(100)).await;
            case = console.case(self.id).await?;
        }
        if let Some(refusal) = case.request.as_ref().and_then(|request| request.refusal.as_ref()) {
            bail!("{} refused: {}", one_line(&case.service, 128), one_line(refusal, MAX_ERROR_BYTES));
        }
        output.print(&case, outcome)
    }
}

fn outcome(case: &Case) -> String {
    let Case { id, service, error, .. } = case;
    let line = match case.state {
        CaseState::Resolved | CaseState::Discarded => format!("The case is {}.", case.state),
        CaseState::Open => format!("It failed again, and the case is open: {error}"),
        _ if case.request.as_ref().is_some_and(|request| request.answered) => {
            format!("{service} is trying again. Follow it with `amends cases show {id}`.")
        }
        _ => {
            format!("{service} has not answered yet, and will when it is up. Follow it with `amends cases show {id}`.")
        }
    };
    one_line(&line, 2 * MAX_ERROR_BYTES)
}

/// A pipe or a file gets the exact bytes. A terminal gets text that it will not obey.
fn write_payload(payload: &[u8]) -> anyhow::Result<()> {
    let mut stdout = std::io::stdout();
    if stdout.is_terminal() {
        terminal::print(one_line(&String::from_utf8_lossy(payload), usize::MAX))?;
    } else {
        stdout.write_all(payload)?;
        stdout.flush()?;
    }
    Ok(())
}
