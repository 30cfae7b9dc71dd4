//! Three customers: one whose contract is approved, one whose is not, and one who has begun to use their account.

use amends_cli::render;
use amends_core::{
    rules::Status,
    wire::{Action, Decision},
};
use anyhow::Context;
use demo::System;
use providers::{
    Fault,
    Operation::Order,
    Provider::{Identity, Surveys},
};
use reqwest::Method;

use super::Narrator;

pub(super) async fn play(system: &mut System, narrator: &mut Narrator) -> anyhow::Result<()> {
    narrator.heading("A reply is lost, a contract is approved, and a survey is gone without")?;
    narrator.say(
        "The account is made, and its reply never comes: it is found by its key. The contract waits for an\n\
         approval, which is bound to the draft's hash. The survey is optional.",
    )?;
    system.fault(Identity, Order, Fault::LoseReply).await?;
    system.fault(Surveys, Order, Fault::Refuse).await?;
    let id = system.onboard("841", true).await?;
    let review = system.case_of(&id).await?;
    let digest = review.offers.iter().find_map(|offer| offer.digest.clone());
    system.work(&review, Action::Approve, Decision { digest, ..Decision::default() }).await?;
    narrator.show(system.at_rest(&id, Status::Completed).await?)?;
    system.recover(Identity, Order).await?;
    system.recover(Surveys, Order).await?;

    narrator.heading("The contract is refused")?;
    narrator.say("Nothing has left yet. Access is revoked first, and then the rest is undone.")?;
    let refusal = || Decision { reason: Some("the discount is too high".to_owned()), ..Decision::default() };
    let id = system.onboard("842", true).await?;
    system.work(&system.case_of(&id).await?, Action::Refuse, refusal()).await?;
    narrator.show(system.at_rest(&id, Status::Compensated).await?)?;

    narrator.heading("The contract is refused, and the customer has already used the account")?;
    narrator.say("That is the account's point of no return. Suspending it is now for a person to decide.")?;
    let id = system.onboard("843", true).await?;
    let review = system.case_of(&id).await?;
    let account = system.books().await?.effects.pop().context("there is no account")?.reference;
    system.tell_providers(Method::PUT, &format!("/identity/orders/{account}/use"), &serde_json::Value::Null).await?;
    system.work(&review, Action::Refuse, refusal()).await?;
    system.reaches(&id, "provision", amends_core::StepState::CompensationStuck).await?;
    let case = system.case_of(&id).await?;
    narrator.show(system.at_rest(&id, Status::InterventionRequired).await?)?;
    narrator.say(&format!("\n{}", render::case(&case)))
}
