//! The topics and messages of some flows, as AsyncAPI 3. The schemas are made from the types that the services use.

use std::collections::{BTreeMap, BTreeSet};

use amends_core::{
    Declaration, Flow, Repetition, Step,
    wire::{
        COMMANDS_TOPIC, CONSOLE, CaseClosed, CaseOpened, CasePart, Command, CommandAnswered, DEAD_LETTERS_TOPIC,
        FLOWS_TOPIC, Message, SagaChanged, step_topic,
    },
};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

struct Document {
    schemas: SchemaGenerator,
    messages: Map<String, Value>,
    /// The names of each topic's messages.
    channels: BTreeMap<String, BTreeSet<String>>,
    operations: Map<String, Value>,
}

pub(super) fn of(flows: &[Flow]) -> Value {
    let schemas = SchemaSettings::draft07().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (messages, channels, operations) = Default::default();
    let mut document = Document { schemas: schemas.into_generator(), messages, channels, operations };
    document.add_own::<Declaration>();
    document.add_own::<CaseOpened>();
    document.add_own::<CasePart>();
    document.add_own::<CaseClosed>();
    document.add_own::<CommandAnswered>();
    document.add_own::<Command>();
    document.add_operations(CONSOLE, "send", [COMMANDS_TOPIC]);
    document.add_operations(CONSOLE, "receive", [DEAD_LETTERS_TOPIC, FLOWS_TOPIC]);
    flows.iter().for_each(|flow| document.add_flow(flow));

    let channel = |(topic, names): (&String, &BTreeSet<String>)| {
        let messages: Map<_, _> =
            names.iter().map(|name| (name.clone(), reference("components/messages", name))).collect();
        (topic.clone(), json!({ "address": topic, "messages": messages }))
    };
    let each = |part: fn(&Flow) -> String| flows.iter().map(part).collect::<Vec<_>>().join(", ");
    json!({
        "asyncapi": "3.0.0",
        "info": {
            "title": each(|flow| flow.name().to_owned()),
            "version": each(|flow| flow.version().to_string()),
            "description": "Sagas by choreography on Kafka. Every message is a CloudEvent in binary mode.",
        },
        "defaultContentType": "application/json",
        "channels": document.channels.iter().map(channel).collect::<Map<_, _>>(),
        "operations": document.operations,
        "components": { "messages": document.messages, "schemas": document.schemas.take_definitions(true) },
    })
}

impl Document {
    fn add_own<M: Message>(&mut self) {
        let payload = self.schemas.subschema_for::<M>().to_value();
        self.messages.insert(M::TYPE.to_owned(), message::<M>(&payload));
        self.channels.entry(M::TOPIC.to_owned()).or_default().insert(M::TYPE.to_owned());
    }

    fn add_flow(&mut self, flow: &Flow) {
        let run = |step: &Step| match step.declaration().repetition {
            Repetition::Each => format!(r"{}\.[0-9]+", step.name()),
            Repetition::Once | Repetition::When => step.name().to_owned(),
        };
        let runs = flow.steps().iter().map(run).collect::<Vec<_>>().join("|");
        let saga = json!({
            "flow": { "const": flow.name() },
            "version": { "const": flow.version() },
            "steps": { "propertyNames": { "pattern": format!("^({runs})$") } },
        });
        let any = self.schemas.subschema_for::<SagaChanged>();
        let payload = json!({ "allOf": [any, { "properties": { "saga": { "properties": saga } } }] });
        let name = format!("{}.v{}.changed", flow.name(), flow.version());
        self.messages.insert(name.clone(), message::<SagaChanged>(&payload));

        let services: BTreeSet<_> = flow.participants().collect();
        for &service in &services {
            let topic = step_topic(service);
            self.channels.entry(topic.clone()).or_default().insert(name.clone());
            self.add_operations(service, "send", [&topic, DEAD_LETTERS_TOPIC, FLOWS_TOPIC]);
            self.add_operations(service, "receive", [COMMANDS_TOPIC]);
            let readers = services.iter().copied().filter(|&reader| reader != service || reader == flow.starter());
            readers.chain([CONSOLE]).for_each(|reader| self.add_operations(reader, "receive", [&*topic]));
        }
    }

    fn add_operations<const N: usize>(&mut self, service: &str, action: &str, topics: [&str; N]) {
        for topic in topics {
            let operation =
                json!({ "action": action, "channel": reference("channels", topic), "tags": [{ "name": service }] });
            self.operations.insert(format!("{service}.{action}.{topic}"), operation);
        }
    }
}

fn message<M: Message>(payload: &Value) -> Value {
    let text = json!({ "type": "string" });
    json!({
        "name": M::TYPE,
        "payload": payload,
        "headers": {
            "type": "object",
            "required": ["ce_specversion", "ce_id", "ce_source", "ce_type"],
            "properties": {
                "ce_specversion": { "const": "1.0" },
                "ce_id": text,
                "ce_source": text,
                "ce_type": { "const": M::TYPE },
                "ce_time": { "type": "string", "format": "date-time" },
                "traceparent": text,
            },
        },
        "bindings": { "kafka": { "key": text } },
    })
}

fn reference(section: &str, name: &str) -> Value {
    json!({ "$ref": format!("#/{section}/{name}") })
}
