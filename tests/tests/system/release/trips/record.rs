//! The recorder: it leads a release's trip system into every kind of state, and says how each must end.

use std::{collections::BTreeMap, path::Path, time::Duration};

use amends::{Status, StepState};
use amends_base::KafkaSettings;
use amends_core::wire::{
    Action, Decision, Subject,
    console::{Case, CaseState, Triage},
};
use amends_test::eventually;
use anyhow::Context;
use demo::{Broker, Example, System};
use providers::{
    Effect, Fault,
    Operation::{Cancel, LookUp, Order},
    Provider::{Airline, Bank, Hotel, Mail},
    SOLD_OUT,
};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Expected, FOLDER, Fate, Request, api, owners};
use crate::{
    Result,
    release::{psql, recording::Recording, shown::Shown, sidecar::TO_JSONB},
    support::{Scene, Servers, because, becomes, states, succeeded},
};

/// Long enough that no timer runs out while a test is slow.
const SETTINGS: [(&str, &str); 4] =
    [("ANSWER_TIME", "12h"), ("CALL_TIMEOUT", "1m"), ("HOLD_TIME", "12h"), ("TRIP_DEADLINE", "12h")];
const HOLD_TIME: Duration = Duration::from_hours(12);
/// The one who books every trip.
const CUSTOMER: &str = "C-17";

/// A status, and all that the providers do on the way to it.
type End = (&'static str, &'static [&'static str]);
const BOOKED: End = ("completed", &["airline order", "hotel order", "car-hire order", "bank 87000", "mail order"]);
const UNDONE: End = ("compensated", &["airline order", "hotel order", "hotel cancel", "airline cancel"]);
const TOURED: End = ("completed", &["airline order", "hotel order", "bank 78000"]);
const CONFIRMED: End = (
    "completed",
    &[
        "airline order",
        "hotel order",
        "car-hire order",
        "bank 87000",
        "airline confirm",
        "hotel confirm",
        "car-hire confirm",
        "mail order",
    ],
);

struct Recorder {
    scene: Scene,
    sagas: BTreeMap<String, Fate>,
    cases: BTreeMap<String, String>,
    moves: Vec<Request>,
    /// What brings back the requests that a provider has only accepted.
    accepted: Vec<Request>,
}

/// Runs the programs in the folder `programs`, and writes what they stored into `stored`.
pub(in crate::release) async fn record(programs: &Path, stored: &Path) -> Result {
    let servers = Servers::shared()?;
    let broker = Broker::real(Example::Trips, KafkaSettings::new(&servers.kafka)?)?;
    let Broker::Real(topics) = &broker else { unreachable!("it was made as a real one") };
    let kafka = topics.settings().clone();
    let mut scene = Scene(System::prepare(Example::Trips, &servers.postgres, broker, &SETTINGS).await?);
    scene.use_release(programs);
    succeeded(scene.launch("hotels-relay").to_command().arg("migrate").output()?)?;
    psql(scene.database("hotels").url(), TO_JSONB)?;
    scene.start_all().await?;

    let mut recorder =
        Recorder { scene, sagas: BTreeMap::new(), cases: BTreeMap::new(), moves: Vec::new(), accepted: Vec::new() };
    recorder.ended().await?;
    recorder.stuck().await?;
    recorder.waiting().await?;
    recorder.dead_records().await?;
    recorder.cut_short().await?;
    let shown = recorder.stop().await?;

    let Recorder { scene, sagas, cases, moves, accepted } = recorder;
    let expected = Expected {
        settings: SETTINGS.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        loyalty: vec![format!("{CUSTOMER} {}", sagas.len()), "C-9 2".to_owned()],
        books: scene.books().await?.effects.iter().map(repeat).chain(accepted).collect(),
        sagas,
        cases,
        moves,
        shown,
    };
    let databases: Vec<_> = owners().map(|owner| (owner, scene.database(owner))).collect();
    Recording::write(&stored.join(FOLDER), &databases, (&kafka, &[]), &expected)
}

impl Recorder {
    async fn ended(&mut self) -> Result {
        let id = self.book("/trips", "completed", BOOKED).await?;
        self.scene.at_rest(&id, Status::Completed).await?;

        let case = self.stuck_undo("compensated, after a retry that closed its case", Hotel).await?;
        self.scene.work(&case, Action::Retry, because("the password is renewed")).await?;
        self.scene
            .at_rest(case.subject.saga().context("it has no saga")?.1.as_str(), Status::Compensated)
            .await
            .map(drop)
    }

    async fn stuck(&mut self) -> Result {
        let case = self.stuck_undo("stuck in an undo, with an open case", Hotel).await?;
        let (assignee, note) = (Some("sales".to_owned()), Some("the hôtel is calling back".to_owned()));
        self.scene.console().triage(case.id, &Triage { assignee, note, ..Triage::default() }).await?;
        self.later(&case, "retry", json!({}));

        self.scene.redeploy("payments", &[("CALL_TIMEOUT", "3s")]).await?;
        self.scene.fault(Bank, LookUp, Fault::Fail).await?;
        self.scene.fault(Bank, Order, Fault::LoseReply).await?;
        let id = self.book("/trips", "stuck in a charge that is in doubt, with an open case", BOOKED).await?;
        self.scene.called(&format!("trip:{id}:charge:v1")).await?;
        self.scene.fault(Bank, Order, Fault::Forbid).await?;
        let case = self.scene.case_of(&id).await?;
        self.closes(&case, "resolved");
        self.later(&case, "look-up", json!({}));
        self.scene.recover(Bank, LookUp).await?;
        self.scene.recover(Bank, Order).await?;
        self.scene.redeploy("payments", &SETTINGS).await
    }

    async fn waiting(&mut self) -> Result {
        self.scene.fault(Airline, Cancel, Fault::AnswerLater).await?;
        let id = self.book("/trips", "waiting for the webhook of a refund", UNDONE).await?;
        let saga = self.scene.reaches(&id, "flight", StepState::CompensationWaiting).await?;
        self.scene.recover(Airline, Cancel).await?;
        let (key, fault) = (format!("trip:{id}:flight:v1:undo"), "/faults/airline/cancel");
        let refund = request("POST providers /airline/requests", json!({ "cancel": saga.steps[0].effect.reference }));
        self.accepted.extend([
            request(&format!("PUT providers {fault}"), json!(Fault::AnswerLater)),
            Request { idempotency_key: Some(key.clone()), ..refund },
            request(&format!("DELETE providers {fault}"), Value::Null),
        ]);
        self.moves.push(request("POST providers /finish", json!({ "key": key, "refuse": false, "webhooks": 1 })));

        self.scene.redeploy("bookings", &[("TRIP_DEADLINE", "1s")]).await?;
        let tour = json!({ "customer": CUSTOMER, "flights": ["LX-1"], "hotel": SOLD_OUT });
        let id = self.scene.begin(Method::POST, "/tours", &tour).await?;
        self.ends(&id, "waiting for its customer, and overdue", TOURED);
        self.scene.reaches(&id, "offer", StepState::Waiting).await?;
        let case = self.new_case(|subject| matches!(subject, Subject::Overdue { .. })).await?;
        self.closes(&case, "resolved");
        self.moves.push(request(&format!("POST bookings /trips/{id}/other-hotel"), json!({ "yes": true })));
        self.scene.redeploy("bookings", &SETTINGS).await
    }

    async fn dead_records(&mut self) -> Result {
        let case = self.dead_record("C-7", "{").await?;
        self.scene.work(&case, Action::Discard, because("cut short")).await?;
        becomes(CaseState::Discarded, async || Ok(self.scene.console().case(case.id).await?.state)).await?;
        self.closes(&case, "discarded");

        let case = self.dead_record("C-8", r"\xff00").await?;
        self.closes(&case, "discarded");
        self.later(&case, "discard", json!({ "reason": "it is not JSON" }));

        let (case, mended) = (self.dead_record("C-9", r#"{"customer": 9}"#).await?, r#"{"customer": "C-9"}"#);
        self.closes(&case, "replaced");
        self.later(&case, "edit", json!({ "reason": "a typo", "payload": mended }));
        // This one waits behind it.
        self.publish("C-9", mended)?;
        self.scene.expect("notifications", "SELECT count(*) FROM amends.queue WHERE key = 'C-9'", ["2"]).await
    }

    /// Work that is under way when its process is killed. Each kill holds up the sagas that come after it.
    async fn cut_short(&mut self) -> Result {
        let in_hand = self.stuck_undo("stuck in an undo, with a retry that its owner has yet to read", Airline).await?;

        self.scene.redeploy("notifications", &[("CALL_TIMEOUT", "3s")]).await?;
        self.scene.fault(Mail, Order, Fault::LoseReply).await?;
        let id = self.book("/trips", "past its pivot, with an email whose outcome is unknown", BOOKED).await?;
        self.scene.reaches(&id, "email", StepState::Unknown).await?;
        self.scene.process("notifications").kill();

        self.scene.fault(Bank, Order, Fault::LoseReply).await?;
        let id = self.book("/trips", "running: killed in the middle of its charge", BOOKED).await?;
        self.scene.called(&format!("trip:{id}:charge:v1")).await?;
        self.scene.process("payments").kill();

        let id = self.book("/held-trips", "holding all three, of which payments has yet to read", CONFIRMED).await?;
        self.scene.until(&id, "to be held", |saga| states(saga)[..3] == [StepState::Done; 3]).await?;

        self.scene.console().ask_step("trip", "hotel", Action::Pause, &because("maintenance")).await?;
        let case = self.new_case(|subject| matches!(subject, Subject::Paused { .. })).await?;
        self.closes(&case, "resolved");
        self.later(&case, "resume", json!({}));
        let id = self.book("/trips", "at a step that is paused", BOOKED).await?;
        self.scene.reaches(&id, "hotel", StepState::Running).await?;

        self.scene.process("flights").kill();
        self.scene.work(&in_hand, Action::Retry, Decision::default()).await?;

        self.scene.process("bookings-relay").kill();
        self.book("/trips", "started, and still in the outbox", BOOKED).await.map(drop)
    }

    /// Kills all but the providers. Returns what the console showed once it had all that was sent.
    async fn stop(&mut self) -> Result<Shown> {
        let mut entries = 0;
        for service in Example::Trips.services() {
            self.scene.process(service).kill();
            entries += self.scene.rows(service, "SELECT FROM amends.ledger").await?.len();
        }
        self.scene.expect("console", "SELECT count(*) FROM console.entries", [&entries.to_string()]).await?;
        let shown = Shown::by(&api(&self.scene)).await?;
        self.scene.process("console").kill();
        Example::Trips.services().iter().for_each(|service| self.scene.process(&format!("{service}-relay")).kill());
        Ok(shown)
    }

    /// Books a trip that will come to `end`.
    async fn book(&mut self, path: &str, was: &str, end: End) -> Result<String> {
        let id = self.scene.book(path, if end == UNDONE { SOLD_OUT } else { "compact" }).await?;
        self.ends(&id, was, end);
        Ok(id)
    }

    /// Books a trip whose cancellation `provider` forbids, and returns its case.
    async fn stuck_undo(&mut self, was: &str, provider: providers::Provider) -> Result<Case> {
        self.scene.fault(provider, Cancel, Fault::Forbid).await?;
        let id = self.book("/trips", was, UNDONE).await?;
        self.scene
            .reaches(
                &id,
                "flight",
                if provider == Airline { StepState::CompensationStuck } else { StepState::Compensated },
            )
            .await?;
        let case = self.scene.case_of(&id).await?;
        self.closes(&case, "resolved");
        self.scene.recover(provider, Cancel).await.map(|()| case)
    }

    async fn dead_record(&self, key: &str, payload: &str) -> Result<Case> {
        self.publish(key, payload)?;
        self.new_case(|subject| matches!(subject, Subject::Record(_))).await
    }

    fn publish(&self, key: &str, payload: &str) -> Result {
        let publish = format!("SELECT amends.publish('trip-requests', '{key}', 'trips.requested', '{payload}'::bytea)");
        psql(self.scene.database("bookings").url(), &publish)
    }

    /// Waits for an open case of a kind that has yet to be given an end.
    async fn new_case(&self, is_of_the_kind: fn(&Subject) -> bool) -> Result<Case> {
        eventually("a case to open", async || {
            let is_new = |case: &Case| is_of_the_kind(&case.subject) && !self.cases.contains_key(&case.id.to_string());
            self.scene.console().cases(&()).await?.items.into_iter().find(is_new).context("there is none")
        })
        .await
    }

    fn ends(&mut self, id: &str, was: &str, (status, effects): End) {
        let mut effects: Vec<_> = effects.iter().map(|&effect| effect.to_owned()).collect();
        effects.sort();
        self.sagas.insert(id.to_owned(), Fate { was: was.to_owned(), ends: status.to_owned(), effects });
    }

    fn closes(&mut self, case: &Case, state: &str) {
        self.cases.insert(case.id.to_string(), state.to_owned());
    }

    /// Has an operator take `action` once the recording has been opened.
    fn later(&mut self, case: &Case, action: &str, decision: Value) {
        self.moves.push(request(&format!("POST console /api/v1/cases/{}/{action}", case.id), decision));
    }
}

/// `line` is a method, a process and a path.
fn request(line: &str, body: Value) -> Request {
    let [method, to, path] = line.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into().expect("three words");
    Request { to, method, path, idempotency_key: None, body }
}

/// The request that had this effect. A provider numbers its references, so the same requests in order get the same.
fn repeat(Effect { call, subject, cents, lapses_at, .. }: &Effect) -> Request {
    let body = match call.operation {
        Order => json!(providers::Request::Order(providers::Order {
            customer: CUSTOMER.to_owned(),
            item: subject.clone(),
            cents: (call.provider == Bank).then_some(*cents),
            hold: lapses_at.map(|_| HOLD_TIME),
        })),
        other => json!({ other.to_string(): subject }),
    };
    let request = request(&format!("POST providers /{}/requests", call.provider), body);
    Request { idempotency_key: Some(call.key.clone()), ..request }
}
