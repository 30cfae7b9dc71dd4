//! What services tell each other. Each message is the JSON data of a CloudEvent.

mod case;
mod command;
pub mod console;
mod envelope;
mod foreign;
mod identity;
mod record;
mod remedies;
mod saga;
mod words;

pub use case::{CaseClosed, CaseOpened, CasePart, DeadRecord, Resolution, StuckStep, Subject};
pub use command::{Action, Command, CommandAnswered, Decision, ManualReceipt, Signature, Target};
pub use envelope::{Envelope, traceparent};
pub use foreign::{ForeignRecord, is_reserved};
pub use identity::Identity;
pub use record::{Bytes, Header, Record};
pub use saga::{Entry, Happening, SagaChanged};
pub use words::Line;

/// The console's name as a service, and so its consumer group.
pub const CONSOLE: &str = "amends-console";
/// Cases, keyed by their ids.
pub const DEAD_LETTERS_TOPIC: &str = "amends.dead-letters";
/// What operators ask of the services. Only the console writes here.
pub const COMMANDS_TOPIC: &str = "amends.commands";
/// Flow declarations, compacted, keyed by `name@version`.
pub const FLOWS_TOPIC: &str = "amends.flows";
/// Every service's step topic, as a pattern.
pub const STEP_TOPICS: &str = "*.saga-steps";

/// The topic to which `service` writes its steps.
pub fn step_topic(service: &str) -> String {
    STEP_TOPICS.replace('*', service)
}

/// A message of the framework's own.
pub trait Message:
    schemars::JsonSchema + serde::Serialize + serde::de::DeserializeOwned + Send + Sync + 'static
{
    /// Its topic, or the pattern of its topics.
    const TOPIC: &'static str;
    /// Its CloudEvents type.
    const TYPE: &'static str;

    /// Its Kafka key.
    fn key(&self) -> String;
}

macro_rules! messages {
    ($($message:ty: $topic:expr, $kind:literal, |$this:ident| $key:expr;)*) => {$(
        impl Message for $message {
            const TOPIC: &'static str = $topic;
            const TYPE: &'static str = $kind;

            fn key(&self) -> String {
                let $this = self;
                $key.to_string()
            }
        }
    )*};
}

messages! {
    crate::Declaration: FLOWS_TOPIC, "amends.flow.declared", |flow| format_args!("{}@{}", flow.name, flow.version);
    SagaChanged: STEP_TOPICS, "amends.saga.changed", |change| change.saga.id;
    CaseOpened: DEAD_LETTERS_TOPIC, "amends.case.opened", |opened| opened.case;
    CasePart: DEAD_LETTERS_TOPIC, "amends.case.part", |part| part.case;
    CaseClosed: DEAD_LETTERS_TOPIC, "amends.case.closed", |closed| closed.case;
    CommandAnswered: DEAD_LETTERS_TOPIC, "amends.command.answered", |answer| answer.case.unwrap_or(answer.command);
    Command: COMMANDS_TOPIC, "amends.command", |command| command.case.unwrap_or(command.id);
}
