//! Three documents: one that is withdrawn and corrected, one that is replaced meanwhile, and one that is evidence.

use amends_cli::render;
use amends_core::{
    StepState,
    rules::Status,
    wire::{Action, Decision},
};
use demo::System;
use providers::{
    Fault,
    Operation::{Cancel, Order},
    Provider::{Archive, Courier},
};

use super::Narrator;

pub(super) async fn play(system: &mut System, narrator: &mut Narrator) -> anyhow::Result<()> {
    narrator.heading("Archiving fails after the recipient has been told")?;
    narrator.say(
        "A document is delivered, announced and archived. The delivery can be withdrawn. The notification\n\
         cannot, so it gets a correction, and only once the withdrawal is certain: here its reply is lost.",
    )?;
    system.fault(Archive, Order, Fault::Refuse).await?;
    system.fault(Courier, Cancel, Fault::LoseReply).await?;
    narrator.show(system.at_rest(&system.publish("D-1", "prospectus").await?, Status::Compensated).await?)?;

    narrator.heading("A newer document replaces one that is being withdrawn")?;
    narrator.say("The withdrawal names the delivery that it expects. It finds another, and leaves that alone.")?;
    system.fault(Courier, Cancel, Fault::RateLimit("2".to_owned())).await?;
    let old = system.publish("D-2", "tariff").await?;
    system.called("document:D-2:deliver:v1:undo").await?;
    system.recover(Archive, Order).await?;
    system.at_rest(&system.publish("D-3?supersedes=D-2", "tariff").await?, Status::Completed).await?;
    system.recover(Courier, Cancel).await?;
    let receipt = amends_core::wire::ManualReceipt {
        happened: true,
        target: "tariff".to_owned(),
        observed: "replaced by D-3".to_owned(),
        action: "nothing".to_owned(),
        reference: None,
        evidence: "the courier's portal".to_owned(),
        limits: "the old one was on show until then".to_owned(),
    };
    system
        .work(&system.case_of(&old).await?, Action::Receipt, Decision { receipt: Some(receipt), ..Decision::default() })
        .await?;
    narrator.show(system.at_rest(&old, Status::Compensated).await?)?;

    narrator.heading("Releasing the resource would destroy evidence")?;
    system.fault(Archive, Order, Fault::RateLimit("1".to_owned())).await?;
    let id = system.publish("D-4", "minutes").await?;
    system.reaches(&id, "notify", StepState::Done).await?;
    sqlx::query("UPDATE reservations SET is_evidence = true WHERE document = 'minutes'")
        .execute(system.database("desk").pool())
        .await?;
    system.fault(Archive, Order, Fault::Refuse).await?;
    let case = system.case_of(&id).await?;
    system.recover(Archive, Order).await?;
    narrator.show(system.at_rest(&id, Status::InterventionRequired).await?)?;
    narrator.say(&format!("A person picks among the options that the flow declares:\n\n{}", render::case(&case)))
}
