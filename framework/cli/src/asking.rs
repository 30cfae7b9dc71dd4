//! Asking a service for something: show what it would do, confirm, send, and wait for the answer.

use std::time::Duration;

use amends_base::terminal;
use amends_core::{
    rules::Offer,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{Decision, console::Request},
};
use anyhow::bail;
use tokio::time::{Instant, sleep};

use crate::{Client, exit::Exit, render};

/// How long to wait for a service before saying that it has not finished.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
pub(crate) const POLL: Duration = Duration::from_millis(100);

/// What every request takes.
#[derive(clap::Args)]
pub(crate) struct Grounds {
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    /// Do not ask first
    #[arg(long)]
    pub(crate) yes: bool,
}

impl Grounds {
    /// Shows what `offer` would do, and has the operator confirm it. Without one the console will say why not.
    pub(crate) fn confirm(&self, offer: Option<&Offer>) -> anyhow::Result<Decision> {
        if let Some(offer) = offer.filter(|_| !self.yes) {
            eprintln!("{}\n", render::preview(offer));
        }
        terminal::confirm(self.yes, "Go ahead?")?;
        Ok(Decision { version: offer.map(|offer| offer.version), ..self.decision() })
    }

    pub(crate) fn decision(&self) -> Decision {
        Decision { reason: self.reason.clone(), ..Decision::default() }
    }
}

/// Waits a little for the answer to `request`. A refusal is an error.
pub(crate) async fn answer(console: &Client, mut request: Request) -> anyhow::Result<Request> {
    let give_up = Instant::now() + PATIENCE;
    while !request.answered && Instant::now() < give_up {
        sleep(POLL).await;
        request = console.follow(request.id).await?;
    }
    if let Some(refusal) = &request.refusal {
        bail!(Exit::Refused(format!("it was refused: {}", one_line(refusal, MAX_ERROR_BYTES))));
    }
    Ok(request)
}

pub(crate) fn outcome(request: &Request) -> String {
    let text = if request.answered {
        "The service has accepted it."
    } else {
        "The service has not answered yet, and will when it is up."
    };
    text.to_owned()
}
