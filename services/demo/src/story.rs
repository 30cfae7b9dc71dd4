//! The stories of the example systems. Each is played through the real processes, and read back from them.

mod documents;
mod onboarding;
mod trips;

use amends_base::terminal;
use amends_cli::render;
use amends_core::wire::{Subject, console::SagaDetail};
use anyhow::Context;
use demo::{Example, System, people::ON_CALL};
use serde_json::{Value, json};

/// What the stories' services are told, so that nobody has to wait a quarter of an hour.
pub(crate) const SETTINGS: &[(&str, &str)] = &[("HOLD_TIME", "3s")];

/// Tells a story. When `quiet`, only its headings are shown, as progress.
struct Narrator {
    quiet: bool,
    sagas: Vec<SagaDetail>,
}

/// Plays the story of `system`, and returns its sagas.
pub(crate) async fn play(system: &mut System, quiet: bool) -> anyhow::Result<Vec<SagaDetail>> {
    let mut narrator = Narrator { quiet, sagas: Vec::new() };
    match system.example {
        Example::Trips => trips::play(system, &mut narrator).await?,
        Example::Documents => documents::play(system, &mut narrator).await?,
        Example::Onboarding => onboarding::play(system, &mut narrator).await?,
    }
    Ok(narrator.sagas)
}

impl Narrator {
    fn say(&self, text: &str) -> anyhow::Result<()> {
        Ok(if self.quiet { Ok(()) } else { terminal::print(text) }?)
    }

    fn heading(&self, text: &str) -> anyhow::Result<()> {
        let text = format!("{}. {text}", self.sagas.len() + 1);
        if self.quiet {
            eprintln!("{text}");
        }
        self.say(&format!("\n── {text} ──\n"))
    }

    /// Ends a chapter.
    fn show(&mut self, saga: SagaDetail) -> anyhow::Result<()> {
        self.say(&format!("\n{}\n\n{} is {}.", render::timeline(&saga), saga.summary.id, saga.summary.status))?;
        self.sagas.push(saga);
        Ok(())
    }
}

/// The story's result for programs, as the console has it.
pub(crate) async fn summary(system: &System, sagas: &[SagaDetail]) -> anyhow::Result<Value> {
    let saga =
        |saga: &SagaDetail| json!({ "id": saga.summary.id, "status": saga.summary.status, "timeline": saga.timeline });
    let cases = system.console().cases(&()).await?.items.into_iter().map(|case| {
        let step = if let Subject::Step(stuck) = &case.subject { Some(&stuck.step) } else { None };
        json!({ "id": case.id, "saga": case.subject.saga().map(|(_, id)| id), "step": step, "attempts": case.attempts })
    });
    Ok(json!({ "sagas": sagas.iter().map(saga).collect::<Value>(), "cases": cases.collect::<Value>() }))
}

/// What a person can try while the system stays up.
pub(crate) async fn invitation(system: &System) -> anyhow::Result<String> {
    let case = system.console().cases(&()).await?.items.pop().context("the story has left no case")?;
    let (id, saga) = (case.id, case.subject.saga().context("the case has no saga")?.1);
    let door = system.url(system.example.services()[0]);
    let (answer, start) = match system.example {
        Example::Trips => (
            format!("retry {id} --yes"),
            format!(
                r#"curl {door}/trips -w '\n' -H 'Idempotency-Key: mine-1' \
        -d '{{"customer": "C-18", "flight": "LX-318", "hotel": "harbour", "car": "{}"}}'"#,
                providers::SOLD_OUT
            ),
        ),
        Example::Documents => (
            format!("accept {id} --option keep-for-audit --reason 'needed for the inquiry' --yes"),
            format!(
                r#"curl -X PUT {door}/documents/mine -w '\n' -d '{{"name": "menu", "recipient": "R-1", "resource": "shelf"}}'"#
            ),
        ),
        Example::Onboarding => (
            format!("accept {id} --reason 'the customer keeps the trial' --yes"),
            format!(
                r#"curl -X PUT {door}/onboardings/mine -w '\n' -d '{{"customer": "C-1", "needs_approval": true}}'"#
            ),
        ),
    };
    Ok(format!(
        r#"
── Your turn ──

The providers are well, one case is open, and everything is still running. This link signs you in to
the console as `on-call`:

    {link}

Or in another terminal:

    export PATH="{programs}:$PATH" AMENDS_URL={console} AMENDS_TOKEN={token}
    amends cases show {id}
    amends cases {answer}
    amends sagas show {saga}

Start a saga of your own:

    {start}
    sleep 1; amends sagas list

The logs are in {logs}. Ctrl-C stops every process, and deletes the databases and the logs."#,
        programs = demo::program("amends").parent().context("a program is in a folder")?.display(),
        console = system.url("console"),
        token = system.token(ON_CALL),
        link = system.sign_in_link(ON_CALL),
        logs = system.logs().display(),
    ))
}
