mod brokers;
mod links;

use std::{collections::BTreeMap, fmt, path::Path};

use amends_core::check_name;
use rdkafka::{
    ClientConfig,
    config::RDKafkaLogLevel,
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{SettingError, given, pasted, secret_with_spaces, without_line_breaks};

const PREFIX: &str = "AMENDS_KAFKA_";
const PROTOCOL: &str = "security.protocol";

/// Properties that the promises rest on: their names, the values that agree with ours, and the reason.
const FIXED: &[(&[&str], &[&str], &str)] = &[
    (&["acks", "request.required.acks"], &["all", "-1"], "an event counts as sent only when every replica has it"),
    (&["enable.idempotence"], &["true"], "without it retries reorder events"),
    (&["enable.gapless.guarantee", "queuing.strategy"], &[], "the order of events rests on it"),
    (
        &["message.timeout.ms", "delivery.timeout.ms", "retries", "message.send.max.retries"],
        &[],
        "an event that is given up on leaves a gap in its key's order",
    ),
    (&["partitioner"], &["murmur2_random"], "a key must stay on the partition that Java's producer picks"),
    (&["transactional.id", "delivery.report.only.error"], &[], "the relay needs an acknowledgement of each event"),
    (&["enable.auto.offset.store"], &["false"], "an offset may be stored only once its record is in Postgres"),
    (&["enable.auto.commit", "auto.commit.enable"], &["true"], "stored offsets have to reach the broker"),
    (&["auto.offset.reset"], &["earliest", "smallest", "beginning"], "anything else skips events"),
    (&["isolation.level"], &["read_committed"], "an aborted event must not be handled"),
    (&["allow.auto.create.topics"], &["false"], "a mistyped topic must not swallow events"),
    (&["topic.blacklist"], &[], "it would hide events"),
    (&["group.id"], &[], "a service's consumer group is its name"),
    (&["bootstrap.servers", "metadata.broker.list"], &[], "KAFKA_BROKERS sets it"),
];

/// How to reach Kafka.
#[derive(Clone)]
pub struct KafkaSettings {
    brokers: String,
    /// The `security.protocol` that the brokers were written with.
    protocol: Option<&'static str>,
    /// Empty, or the namespace and a dot.
    prefix: String,
    properties: BTreeMap<String, String>,
}

// The flags behind `KafkaSettings`.
#[allow(missing_docs)]
#[derive(Clone)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct KafkaArgs {
    /// Kafka's bootstrap servers, as HOST:PORT,HOST:PORT. `AMENDS_KAFKA_<PROPERTY>` sets any librdkafka property
    #[cfg_attr(
        feature = "cli",
        arg(long, env = "KAFKA_BROKERS", hide_env_values = true, value_name = "BROKERS", global = true)
    )]
    kafka_brokers: Option<String>,
    /// Put NAME and a dot before every topic and consumer group, to share a cluster
    #[cfg_attr(feature = "cli", arg(long, env = "AMENDS_NAMESPACE", value_name = "NAME", global = true))]
    namespace: Option<String>,
}

impl KafkaSettings {
    /// Reads a list of `HOST:PORT`, separated by commas. A prefix such as `SASL_SSL://` sets `security.protocol`.
    pub fn new(brokers: &str) -> Result<Self, SettingError> {
        // Set up by librdkafka, OpenSSL would free its state at exit, under any client's thread that still runs.
        openssl_sys::init();
        let (brokers, protocol) =
            brokers::parse(brokers).map_err(|problem| SettingError::new("KAFKA_BROKERS", problem))?;
        let properties = protocol.iter().map(|protocol| (PROTOCOL.to_owned(), protocol.to_lowercase())).collect();
        Ok(Self { brokers, protocol, prefix: String::new(), properties })
    }

    /// Puts `namespace` and a dot before every topic and consumer group, on the broker only.
    pub fn set_namespace(&mut self, namespace: &str) -> Result<(), SettingError> {
        self.prefix = prefix(namespace)?;
        Ok(())
    }

    /// Sets a librdkafka property, unless librdkafka does not take it or it would break a promise.
    pub fn set(&mut self, property: &str, value: &str) -> Result<(), SettingError> {
        let wrong =
            |problem| SettingError::new(format!("{PREFIX}{}", property.to_uppercase().replace('.', "_")), problem);
        // librdkafka also knows each per-topic property with `topic.` before it.
        let is_named = |name: &&str| property == *name || property.strip_prefix("topic.") == Some(name);
        if let Some((_, ours, reason)) = FIXED.iter().find(|(names, ..)| names.iter().any(is_named)) {
            let agrees = ours.iter().any(|ours| ours.eq_ignore_ascii_case(value));
            return if agrees { Ok(()) } else { Err(wrong(format!("cannot be changed: {reason}"))) };
        }
        if let Some(written) =
            self.protocol.filter(|written| property == PROTOCOL && !written.eq_ignore_ascii_case(value))
        {
            return Err(wrong(format!("differs from the {written}:// in KAFKA_BROKERS: keep one")));
        }
        // librdkafka takes any mechanism here, and later knows it only in capitals.
        let value = &if property.starts_with("sasl.mechanism") { value.to_uppercase() } else { value.to_owned() };
        // librdkafka's own message quotes the value.
        match ClientConfig::new().set(property, value).create_native_config() {
            Ok(_) => {}
            Err(KafkaError::ClientConfig(_, message, ..)) if message.starts_with("No such") => {
                return Err(wrong(format!("names `{property}`, which is no librdkafka property")));
            }
            Err(KafkaError::ClientConfig(_, message, ..)) if message.starts_with("Java") => {
                let cure = "use SASL_USERNAME and SASL_PASSWORD, and SSL_CA_LOCATION with a file in PEM";
                return Err(wrong(format!("is for Java's client: after {PREFIX}, {cure}")));
            }
            Err(_) => return Err(wrong(format!("has a value that librdkafka does not take for `{property}`"))),
        }
        self.properties.insert(property.to_owned(), value.to_owned());
        Ok(())
    }

    /// The value that the user gave to a property.
    pub fn get(&self, property: &str) -> Option<&str> {
        self.properties.get(property).map(String::as_str)
    }

    /// The bootstrap servers, each with its protocol if one was written, so that no copy falls back to plaintext.
    pub fn brokers(&self) -> &str {
        &self.brokers
    }

    /// The name that a topic or a consumer group has on the broker.
    pub fn on_broker(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The name that programs use for a topic on the broker, if it is in this namespace.
    pub fn in_namespace<'a>(&self, on_broker: &'a str) -> Option<&'a str> {
        on_broker.strip_prefix(&self.prefix)
    }

    /// A client's configuration: `defaults`, and over them the user's properties.
    ///
    /// Do not print the result, since its `Debug` form shows some secrets.
    pub fn client(&self, defaults: &[(&str, &str)]) -> ClientConfig {
        let common = [
            ("bootstrap.servers", self.brokers.as_str()),
            ("client.id", "amends"),
            ("allow.auto.create.topics", "false"),
            ("socket.keepalive.enable", "true"),
            ("reconnect.backoff.max.ms", "2000"),
            ("log.connection.close", "false"),
        ];
        let users = self.properties.iter().map(|(property, value)| (property.as_str(), value.as_str()));
        let mut config = ClientConfig::new();
        for (property, value) in common.into_iter().chain(defaults.iter().copied()).chain(users) {
            config.set(property, value);
        }
        // Below this level librdkafka warns a producer of each consumer property, and the reverse.
        if self.get("debug").is_none() {
            config.set_log_level(RDKafkaLogLevel::Error);
        }
        config
    }

    /// Explains why librdkafka would not make a client from [`client`](Self::client).
    pub fn refusal(error: KafkaError) -> SettingError {
        let cause = match error {
            KafkaError::ClientConfig(_, _, property, _) => format!("`{property}` is wrong"),
            error => error.to_string(),
        };
        SettingError::new(format!("{PREFIX}*"), format!("settings do not make a working client: {cause}"))
    }

    /// What a client's error callback says of a broker, without the timings that differ each time.
    pub fn cause<'a>(error: &KafkaError, reason: &'a str) -> Option<&'a str> {
        // "All brokers are down" only follows the error that says why.
        let is_summary = error.rdkafka_error_code() == Some(RDKafkaErrorCode::AllBrokersDown);
        reason.split(" (after ").next().filter(|_| !is_summary)
    }

    /// As [`set`](Self::set), for a variable such as `AMENDS_KAFKA_SASL_USERNAME`. It passes over those that
    /// Kubernetes and Docker set to describe a neighbour.
    pub fn set_from_variable(&mut self, variable: &str, value: &str) -> Result<(), SettingError> {
        if links::describes_a_neighbour(variable, value) {
            return Ok(());
        }
        let (variable, from_file) = match variable.strip_suffix("_FILE") {
            Some(variable) => {
                let also = std::env::var(variable).ok();
                (variable, secret_with_spaces(variable, also.as_deref(), Some(Path::new(pasted(value))))?)
            }
            None => (variable, None),
        };
        let property = match variable.trim_start_matches(PREFIX).to_lowercase() {
            name if name == "log_level" => name,
            name => name.replace('_', "."),
        };
        let is_secret = ["password", "secret", "passphrase"].iter().any(|end| property.ends_with(end));
        let value = from_file.as_deref().unwrap_or(value);
        self.set(&property, if is_secret { without_line_breaks(value) } else { pasted(value) })
    }
}

impl KafkaArgs {
    pub(super) fn from_env() -> Result<Self, SettingError> {
        Ok(Self { kafka_brokers: super::variable("KAFKA_BROKERS")?, namespace: super::variable("AMENDS_NAMESPACE")? })
    }

    /// What goes before every topic and group on the broker. It needs no broker to be given.
    pub fn prefix(&self) -> Result<String, SettingError> {
        given(&self.namespace).map_or(Ok(String::new()), prefix)
    }

    /// Checks the flags, and adds the environment's `AMENDS_KAFKA_*` variables.
    pub fn resolve(&self) -> Result<KafkaSettings, SettingError> {
        let missing = || SettingError::new("KAFKA_BROKERS", "is not set: give it as HOST:PORT,HOST:PORT");
        let mut settings = KafkaSettings::new(given(&self.kafka_brokers).ok_or_else(missing)?)?;
        settings.prefix = self.prefix()?;
        for (variable, value) in std::env::vars_os() {
            let is_blank = value.to_str().is_some_and(|value| pasted(value).is_empty());
            if let Some(variable) = variable.to_str().filter(|name| name.starts_with(PREFIX) && !is_blank) {
                let value = value.to_str().ok_or_else(|| SettingError::new(variable, "is not UTF-8"))?;
                settings.set_from_variable(variable, value)?;
            }
        }
        Ok(settings)
    }
}

impl fmt::Debug for KafkaSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KafkaSettings")
            .field("brokers", &self.brokers)
            .field("prefix", &self.prefix)
            .field("properties", &self.properties.keys())
            .finish()
    }
}

fn prefix(namespace: &str) -> Result<String, SettingError> {
    let wrong = |error| SettingError::new("AMENDS_NAMESPACE", format!("is wrong: {error}"));
    check_name("namespace", namespace).map(|()| format!("{namespace}.")).map_err(wrong)
}
