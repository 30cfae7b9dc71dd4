use std::time::Duration;

use amends_base::terminal;
use amends_core::wire::{
    Action,
    console::{Bulk, BulkPlan, BulkState},
};
use anyhow::ensure;
use indicatif::ProgressBar;
use tokio::time::Instant;
use uuid::Uuid;

use crate::{Client, Output, client::ClientArgs, exit, filter::Filter, render, request::ANSWER_TIMEOUT};

#[derive(clap::Args)]
pub(crate) struct Bulks {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Retry the open cases that match. It shows a dry run first
    Retry(Plan),
    /// Discard the dead records that match. It needs --reason, and shows a dry run first
    Discard(Plan),
    /// Start a dry run of the last hour, for just the cases that it found
    Start(Which),
    /// Stop one that is running
    Stop(Which),
    /// Show its progress
    Show(Which),
    /// List those that are running
    List,
}

#[derive(clap::Args)]
struct Which {
    /// The bulk's id
    id: Uuid,
}

#[derive(clap::Args)]
struct Plan {
    /// Only these cases
    cases: Vec<Uuid>,
    #[command(flatten)]
    filter: Filter,
    /// Every open case. Without it, a bulk needs some cases or a filter
    #[arg(long, conflicts_with = "cases")]
    all: bool,
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    /// How many cases a second
    #[arg(long, default_value_t = 10)]
    per_second: u32,
    /// Only show what it would do
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, conflicts_with = "dry_run")]
    yes: bool,
}

impl Bulks {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let console = self.console.client()?;
        let has_acted = matches!(self.command, Command::Retry(_) | Command::Discard(_) | Command::Start(_));
        let bulk = match self.command {
            Command::Retry(plan) => plan.run(&console, Action::Retry).await?,
            Command::Discard(plan) => plan.run(&console, Action::Discard).await?,
            Command::Start(Which { id }) => start(&console, id).await?,
            Command::Stop(Which { id }) => console.stop_bulk(id).await?,
            Command::Show(Which { id }) => console.bulk(id).await?,
            Command::List => return output.print(&console.bulks().await?, render::bulks),
        };
        output.print(&bulk, render::bulk)?;
        let never_asked = if bulk.state == BulkState::Stopped { bulk.waiting } else { 0 };
        let open = if has_acted { bulk.still_open + never_asked } else { 0 };
        exit::unless_found(open.try_into()?, "cases that are still open")
    }
}

impl Plan {
    async fn run(self, console: &Client, action: Action) -> anyhow::Result<Bulk> {
        let Self { cases, filter, all, reason, per_second, dry_run, yes } = self;
        let bulk = console
            .plan_bulk(&BulkPlan { action, filter: filter.of(false), cases, all, reason, per_second: Some(per_second) })
            .await?;
        if dry_run {
            return Ok(bulk);
        }
        ensure!(bulk.left_out + bulk.cases > 0, "no open case matches: `amends cases causes` lists what there is");
        ensure!(bulk.cases > 0, "`{action}` is not on offer for any case that matches");
        if !yes {
            eprintln!("{}\n", render::bulk(&bulk));
        }
        terminal::confirm(yes, "Go ahead?")?;
        start(console, bulk.id).await
    }
}

/// Follows it until it has asked about every case, and for as long as answers keep coming.
async fn start(console: &Client, id: Uuid) -> anyhow::Result<Bulk> {
    let mut bulk = console.start_bulk(id).await?;
    eprintln!("It goes on if you leave. To end it: amends bulk stop {id}");
    let progress = ProgressBar::new(bulk.cases.unsigned_abs());
    let (mut unsettled, mut moved_at) = (bulk.cases, Instant::now());
    while bulk.state == BulkState::Running || (bulk.in_hand > 0 && moved_at.elapsed() < ANSWER_TIMEOUT) {
        tokio::time::sleep(Duration::from_millis(500)).await;
        bulk = console.bulk(id).await?;
        if bulk.state == BulkState::Running || bulk.waiting + bulk.in_hand != unsettled {
            (unsettled, moved_at) = (bulk.waiting + bulk.in_hand, Instant::now());
        }
        progress.set_position((bulk.cases - bulk.waiting).unsigned_abs());
    }
    progress.finish_and_clear();
    Ok(bulk)
}
