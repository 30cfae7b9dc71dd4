//! Asking a service for something: show what it would do, confirm, send, and wait for the answer.

use std::time::Duration;

use amends_base::terminal;
use amends_core::{
    rules::Offer,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        Decision,
        console::{Request, RequestState},
    },
};
use anyhow::bail;
use tokio::time::{Instant, sleep};

use crate::{Client, exit::Exit, render};

/// How long to wait for a service before saying that it has not finished.
pub(crate) const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const POLL: Duration = Duration::from_millis(100);

/// What every request takes.
#[derive(clap::Args)]
pub(crate) struct DecisionArgs {
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    /// Do not ask first
    #[arg(long)]
    pub(crate) yes: bool,
}

impl DecisionArgs {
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
pub(crate) async fn answer(console: &Client, request: Request) -> anyhow::Result<Request> {
    let request = follow(console, request, |request| request.answered).await?;
    if request.is_in_doubt() {
        bail!(Exit::Found(outcome(&request)));
    }
    if let Some(refusal) = &request.refusal {
        bail!(Exit::Refused(format!("it was refused: {}", one_line(refusal, MAX_ERROR_BYTES))));
    }
    Ok(request)
}

/// Waits a little for what comes of `request`. One that did not work, such as a cancel that came too late, is an error.
pub(crate) async fn result(console: &Client, request: Request) -> anyhow::Result<Request> {
    let request = answer(console, request).await?;
    unless_failed(follow(console, request, |request| state(request) != Some(RequestState::Working)).await?)
}

pub(crate) fn unless_failed(request: Request) -> anyhow::Result<Request> {
    if state(&request) == Some(RequestState::Failed) {
        bail!(Exit::Refused(outcome(&request)));
    }
    Ok(request)
}

pub(crate) fn state(request: &Request) -> Option<RequestState> {
    request.outcome.as_ref().map(|outcome| outcome.state)
}

pub(crate) fn outcome(request: &Request) -> String {
    let text = match &request.outcome {
        Some(outcome) => &outcome.text,
        None if request.answered => "The service has accepted it.",
        None => "The service has not answered yet, and will when it is up.",
    };
    one_line(text, MAX_ERROR_BYTES)
}

async fn follow(
    console: &Client,
    mut request: Request,
    is_far_enough: impl Fn(&Request) -> bool,
) -> anyhow::Result<Request> {
    let give_up = Instant::now() + ANSWER_TIMEOUT;
    while !is_far_enough(&request) && Instant::now() < give_up {
        sleep(POLL).await;
        request = console.follow(request.id).await?;
    }
    Ok(request)
}
