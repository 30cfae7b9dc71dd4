use std::{
    io::{IsTerminal, Write},
    path::PathBuf,
};

use amends_base::terminal;
use amends_core::{
    Json, Timestamp,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        Action, Decision, ManualReceipt,
        console::{Case, CaseFilter, CaseState, Request, RequestState, Triage},
    },
};
use anyhow::Context;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::{
    Client, Output, Window,
    client::ClientArgs,
    filter::Filter,
    render,
    request::{self, ANSWER_TIMEOUT, DecisionArgs, POLL},
};

const BOM: &str = "\u{feff}";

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
    List {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        window: Window,
    },
    /// Count the cases of each cause
    Causes(Which),
    /// Write the cases as CSV
    Export(Which),
    /// Show what happened, what is still out there, and what is safe to do
    Show {
        /// The case's id
        id: Uuid,
        /// Write the dead record's bytes instead
        #[arg(long, conflicts_with = "json")]
        payload: bool,
        /// Write the dead record's key, headers and value instead, as JSON
        #[arg(long, conflicts_with = "payload")]
        record: bool,
    },
    /// Assign a case, set its deadline or add a note
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Triage {
        /// The case's id
        id: Uuid,
        /// Who takes it. An empty name hands it back
        #[arg(long, group = "change")]
        assignee: Option<String>,
        /// When it is escalated, such as 2027-03-01T09:00:00Z. It makes no service wait longer
        #[arg(long, group = "change", value_name = "TIME", value_parser = time)]
        respond_by: Option<Timestamp>,
        /// A note to add
        #[arg(long, group = "change")]
        note: Option<String>,
    },
    /// Have the owner try again: the same handler, or the same call under the same key
    Retry(Ask),
    /// Have the owner ask the provider what became of a call in doubt
    LookUp(Ask),
    /// Let a call that was sent to review go ahead
    Approve {
        #[command(flatten)]
        ask: Ask,
        /// The digest of what you reviewed, as the case shows it
        #[arg(long)]
        digest: String,
    },
    /// Do not let it. It needs --reason
    Refuse(Ask),
    /// Record what you did or found by hand
    Receipt(Receipt),
    /// Leave unfinished work as it is, and on record. It needs --reason
    Accept {
        #[command(flatten)]
        ask: Ask,
        /// Which of the flow's options, if it declares any
        #[arg(long)]
        option: Option<String>,
        /// When the case opens again, such as 2027-03-01T09:00:00Z
        #[arg(long, value_name = "TIME")]
        review_at: Option<Timestamp>,
    },
    /// Send a correction although what it needs gone is to stay. It needs --reason
    Correct(Ask),
    /// End a step's pause
    Resume(Ask),
    /// Try an edited copy in place of a dead record. It needs --reason
    Edit {
        #[command(flatten)]
        ask: Ask,
        /// A file with the copy's payload, as UTF-8
        #[arg(long, value_name = "FILE")]
        payload: PathBuf,
    },
    /// Go without a dead record, and let those behind it through. It needs --reason
    Discard(Ask),
}

#[derive(clap::Args)]
struct Which {
    /// The closed cases instead, the latest first
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
struct Ask {
    /// The case's id
    id: Uuid,
    #[command(flatten)]
    decision: DecisionArgs,
}

#[derive(clap::Args)]
struct Receipt {
    #[command(flatten)]
    ask: Ask,
    /// The work has not happened. This only ends the doubt about it, so that it can be retried
    #[arg(long)]
    did_not_happen: bool,
    /// What you looked at or acted on
    #[arg(long)]
    target: String,
    /// The state that you found it in
    #[arg(long)]
    observed: String,
    /// What you did
    #[arg(long)]
    action: String,
    /// The provider's name for that, or `none`
    #[arg(long)]
    reference: String,
    /// Where the proof is
    #[arg(long)]
    evidence: String,
    /// What remains as it was, or could not be checked
    #[arg(long)]
    limits: String,
    /// For a step that has an output: that, which its undo and later steps are given
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Json>(text))]
    output: Option<Json>,
}

impl Cases {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let (console, plain) = (self.console.client()?, Decision::default());
        let (action, ask, particulars) = match self.command {
            Command::List { which, window: Window { limit, offset } } => {
                let filter = CaseFilter { limit: Some(limit), offset, ..which.into() };
                return output.print(&console.cases(&filter).await?, render::cases);
            }
            Command::Causes(which) => return output.print(&console.causes(&which.into()).await?, render::causes),
            Command::Export(which) => return Ok(terminal::print(console.export(&which.into()).await?.trim_end())?),
            Command::Show { id, payload: true, .. } => return write_payload(&console.payload(id).await?),
            Command::Show { id, record: true, .. } => {
                return terminal::print_json(&console.record(id).await?).map_err(Into::into);
            }
            Command::Show { id, .. } => return output.print(&console.case(id).await?, render::case),
            Command::Triage { id, assignee, respond_by, note } => {
                return output.print(&console.triage(id, &Triage { assignee, respond_by, note }).await?, render::case);
            }
            Command::Edit { ask, payload } => {
                let text =
                    std::fs::read_to_string(&payload).with_context(|| format!("cannot read {}", payload.display()))?;
                // An editor may have added a byte order mark. One that the original has is part of the payload.
                let text = match text.strip_prefix(BOM) {
                    Some(rest) if !console.payload(ask.id).await?.starts_with(BOM.as_bytes()) => rest.to_owned(),
                    _ => text,
                };
                (Action::Edit, ask, Decision { payload: Some(text), ..plain })
            }
            Command::Retry(ask) => (Action::Retry, ask, plain),
            Command::LookUp(ask) => (Action::LookUp, ask, plain),
            Command::Approve { ask, digest } => (Action::Approve, ask, Decision { digest: Some(digest), ..plain }),
            Command::Refuse(ask) => (Action::Refuse, ask, plain),
            Command::Receipt(Receipt {
                ask,
                did_not_happen,
                target,
                observed,
                action,
                reference,
                evidence,
                limits,
                output,
            }) => {
                let reference = Some(reference).filter(|reference| !reference.eq_ignore_ascii_case("none"));
                let receipt =
                    ManualReceipt { happened: !did_not_happen, target, observed, action, reference, evidence, limits };
                (Action::Receipt, ask, Decision { receipt: Some(receipt), output, ..plain })
            }
            Command::Accept { ask, option, review_at } => {
                (Action::Accept, ask, Decision { option, review_at, ..plain })
            }
            Command::Correct(ask) => (Action::Correct, ask, plain),
            Command::Resume(ask) => (Action::Resume, ask, plain),
            Command::Discard(ask) => (Action::Discard, ask, plain),
        };
        let case = ask.run(&console, action, particulars).await?;
        output.print(&case, outcome)?;
        crate::exit::unless_found((case.state == CaseState::Open).into(), "cases that are still open")?;
        case.request.map_or(Ok(()), |request| request::unless_failed(request).map(drop))
    }
}

impl From<Which> for CaseFilter {
    fn from(which: Which) -> Self {
        which.filter.of(which.closed)
    }
}

impl Ask {
    async fn run(self, console: &Client, action: Action, particulars: Decision) -> anyhow::Result<Case> {
        let seen = console.case(self.id).await?;
        if !self.decision.yes {
            eprintln!("{}\n", render::case(&seen));
        }
        let Decision { reason, .. } = self.decision.confirm(seen.offers.iter().find(|offer| offer.action == action))?;
        let decision = Decision { version: Some(seen.version), reason, ..particulars };
        let give_up = Instant::now() + ANSWER_TIMEOUT;
        request::answer(console, console.ask(self.id, action, &decision).await?).await?;
        loop {
            let case = console.case(self.id).await?;
            // An approval closes its case before the call is made, and the case may yet open again.
            let is_working = case.request.as_ref().and_then(request::state) == Some(RequestState::Working);
            if (case.state != CaseState::InHand && !is_working) || Instant::now() > give_up {
                return Ok(case);
            }
            sleep(POLL).await;
        }
    }
}

fn outcome(case: &Case) -> String {
    let Case { id, service, error, .. } = case;
    let is_untold =
        |request: &&Request| matches!(request::state(request), Some(RequestState::Working | RequestState::Failed));
    if let Some(request) = case.request.as_ref().filter(is_untold).filter(|_| case.state.is_closed()) {
        return request::outcome(request);
    }
    let line = match case.state {
        CaseState::Resolved | CaseState::Replaced | CaseState::Discarded => format!("The case is {}.", case.state),
        CaseState::Open => format!("The case is open again: {error}"),
        CaseState::InHand if case.request.as_ref().is_some_and(|request| request.answered) => {
            format!("{service} is at work on it. Follow it with `amends cases show {id}`.")
        }
        CaseState::InHand => {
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

fn time(text: &str) -> Result<Timestamp, &'static str> {
    text.parse().map_err(|_| "give a time such as 2027-03-01T09:00:00Z")
}
