//! The actions that are safe now, each as a form under its preview, and the decision that such a form sends.

use amends_core::{
    rules::Offer,
    wire::{Action, Command, Decision, ManualReceipt, Target},
};
use maud::{Markup, html};

use super::{
    context::{Fields, PageContext},
    parts::{code, prose},
};
use crate::operations::{ApiError, ApiResult};

const RECEIPT: [(&str, &str); 6] = [
    ("target", "What you looked at or acted on"),
    ("observed", "The state that you found it in"),
    ("did", "What you did"),
    ("reference", "The provider's reference, or “none”"),
    ("evidence", "Where the proof is"),
    ("limits", "What remains, or could not be checked"),
];

/// `payload` is what an edit starts from. A form that was refused is open, and has what was typed.
pub(super) fn forms(cx: &PageContext, offers: &[Offer], payload: &str) -> Markup {
    let form = |offer: &Offer| {
        let step = offer.step.as_deref().unwrap_or_default();
        let typed = cx.refill(&[("action", &offer.action.to_string()), ("step", step)]);
        html! {
            details.offer id=(offer.action.to_string() + if offer.action == Action::Correct { step } else { "" }) name="offer" open[typed.is_some()] {
                summary {
                    strong { (label(offer.action)) }
                    @for sentence in &offer.preview { span.quiet { (prose(sentence)) } }
                }
                form.stack method="post" {
                    (cx.hidden_fields())
                    input type="hidden" name="step" value=(step);
                    input type="hidden" name="version" value=(offer.version);
                    (particulars(offer, payload, typed))
                    button.primary name="action" value=(offer.action) { (label(offer.action)) }
                }
            }
        }
    };
    html! { @for offer in offers { (form(offer)) } }
}

pub(super) fn decision(fields: &Fields) -> ApiResult<(Action, Decision)> {
    let (action, text) = (fields.choice("action", Action::ALL)?, |name| fields.given(name).unwrap_or_default());
    let receipt = || {
        let reference =
            fields.given("reference").ok_or_else(|| ApiError::bad("give the provider's reference, or say “none”"))?;
        ApiResult::Ok(ManualReceipt {
            happened: fields.choice("happened", [true, false])?,
            target: text("target"),
            observed: text("observed"),
            action: text("did"),
            reference: Some(reference).filter(|reference| !reference.eq_ignore_ascii_case("none")),
            evidence: text("evidence"),
            limits: text("limits"),
        })
    };
    let output = fields.given("output").map(|json| serde_json::from_str(&json)).transpose();
    let decision = Decision {
        version: fields.parsed("version")?,
        author: None,
        reason: fields.given("reason"),
        digest: fields.given("digest"),
        receipt: (action == Action::Receipt).then(receipt).transpose()?,
        output: output.map_err(|error| ApiError::bad(format!("the output is not JSON: {error}")))?,
        payload: (action == Action::Edit).then(|| fields.text("payload").to_owned()),
        option: fields.given("option"),
        review_at: fields.moment("review_at")?,
    };
    Ok((action, decision))
}

/// The form that would send `command`.
pub(super) fn fields(command: &Command) -> Fields {
    let Decision { reason, receipt, output, payload, option, review_at, version: _, author: _, digest: _ } =
        command.decision.clone();
    let (flow, step) = match command.target.clone() {
        Target::Saga { step, .. } => (None, step),
        Target::Step { flow, step } if command.case.is_none() => (Some(flow), Some(step)),
        _ => (None, None),
    };
    let mut fields = vec![("action", Some(command.action.to_string())), ("flow", flow), ("step", step)];
    if let Some(receipt) = receipt {
        fields.push(("happened", Some(receipt.happened.to_string())));
        fields.extend(
            RECEIPT.into_iter().zip(receipt.fields()).map(|((name, _), (_, text))| (name, Some(text.to_owned()))),
        );
    }
    fields.extend([
        ("output", output.map(|output| output.as_str().to_owned())),
        ("payload", payload),
        ("option", option),
        ("review_at", review_at.map(|at| at.format("%Y-%m-%dT%H:%M").to_string())),
        ("reason", reason),
    ]);
    Fields(fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
}

fn particulars(offer: &Offer, payload: &str, typed: Option<&Fields>) -> Markup {
    let was = |name| typed.map_or("", |typed| typed.text(name));
    let radio = |name, value: &str, words: &str| {
        html! { label.check { input type="radio" name=(name) value=(value) checked[was(name) == value] required; (words) } }
    };
    html! {
        @match offer.action {
            Action::Approve => @if let Some(digest) = &offer.digest {
                input type="hidden" name="digest" value=(digest);
                p { "Your approval holds only for the digest " (code(digest)) "." }
            },
            Action::Receipt => {
                fieldset { legend { "Has the work now happened?" } (radio("happened", "true", "Yes")) (radio("happened", "false", "No, and it will not by itself")) }
                @for (name, question) in RECEIPT { label { (question) input name=(name) value=(was(name)) required; } }
                @if offer.phase == Some(amends_core::Phase::Forward) {
                    label { "The step's output as JSON, if it has one" input name="output" value=(was("output")); }
                }
            },
            Action::Accept => {
                @if !offer.options.is_empty() {
                    fieldset { legend { "What becomes of it" } @for option in &offer.options { (radio("option", option, option)) } }
                }
                label { "Open the case again at (UTC, optional)" input type="datetime-local" name="review_at" value=(was("review_at")); }
            },
            // A browser drops the first line break of a text area.
            Action::Edit => label { "The copy's payload" textarea name="payload" rows="12" spellcheck="false" { "\n" (typed.map_or(payload, |typed| typed.text("payload"))) } },
            _ => {}
        }
        label {
            "Reason" @if !offer.action.needs_reason() { " (optional)" }
            input name="reason" value=(was("reason")) required[offer.action.needs_reason()];
        }
    }
}

fn label(action: Action) -> &'static str {
    match action {
        Action::Retry => "Retry",
        Action::LookUp => "Look it up",
        Action::Approve => "Approve",
        Action::Refuse => "Refuse",
        Action::Receipt => "Record a manual receipt",
        Action::Accept => "Accept a residual effect",
        Action::Correct => "Send the correction",
        Action::Edit => "Edit and retry",
        Action::Discard => "Discard",
        Action::Cancel => "Cancel the saga",
        Action::Stop => "Stop the saga, and keep what is done",
        Action::TakeBack => "Take the saga back",
        Action::Pause => "Pause",
        Action::Resume => "Resume",
        Action::Announce => "Announce",
    }
}
