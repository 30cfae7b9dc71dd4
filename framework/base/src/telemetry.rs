//! Logs and traces.
//!
//! Spans follow OpenTelemetry's conventions for messaging, and go through `tracing`. So they reach the
//! exporter that is installed here, or equally one that the application has installed.

mod export;

use std::{collections::HashMap, io::IsTerminal, sync::OnceLock, time::Duration};

use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span, field::Empty, subscriber::NoSubscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{EnvFilter, Layer, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use self::export::Environment;
use crate::{SettingError, process::off_thread};

/// The target of the spans that are of use only in a trace.
pub const TRACED: &str = "amends::traced";
const HEADER: &str = "traceparent";

static EXPORTER: OnceLock<SdkTracerProvider> = OnceLock::new();

/// What is done with an event.
#[derive(Debug, Clone, Copy)]
pub enum Operation {
    /// It is put into the outbox.
    Create,
    /// The relay hands it to Kafka.
    Send,
    /// A service takes it.
    Process,
}

/// Sends logs to standard error, and traces by OTLP if the `OTEL_` variables ask for that. `program`
/// is its name there, unless they give another.
///
/// It leaves alone a subscriber that the application has installed.
pub fn install(program: &str) -> Result<(), SettingError> {
    install_at(program, Level::INFO)
}

/// As [`install`], with `level` as the least that is logged unless `RUST_LOG` says otherwise.
pub fn install_at(program: &str, level: Level) -> Result<(), SettingError> {
    let terminal = std::io::stderr().is_terminal();
    let json = match variable("AMENDS_LOG_FORMAT").unwrap_or_default().to_lowercase().as_str() {
        "" => !terminal,
        "json" => true,
        "text" => false,
        _ => return Err(SettingError::new("AMENDS_LOG_FORMAT", "must be `json` or `text`")),
    };
    if tracing::dispatcher::get_default(|current| !current.is::<NoSubscriber>()) {
        return Ok(());
    }
    let logs = fmt::layer().with_writer(std::io::stderr).with_ansi(terminal && variable("NO_COLOR").is_none());
    let logs = if json { logs.json().flatten_event(true).boxed() } else { logs.boxed() };
    let mut environment = Environment::new(&variable);
    let traces = environment.provider(program)?.map(|provider| EXPORTER.get_or_init(|| provider).tracer("amends"));
    // Kafka's trouble is logged once by the health checks, where librdkafka logs each attempt.
    // `RUST_LOG` comes last, and so can turn either on.
    let (traced, wanted) = (if traces.is_some() { "info" } else { "off" }, variable("RUST_LOG").unwrap_or_default());
    let filter = EnvFilter::new(format!("{level},librdkafka=off,rdkafka=off,sqlx=warn,{TRACED}={traced},{wanted}"));
    let traces = traces.map(|tracer| tracing_opentelemetry::layer().with_tracer(tracer).with_location(false));
    let _another_was_quicker = tracing_subscriber::registry().with(logs).with(traces).with(filter).try_init();
    environment.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(())
}

/// Gives the spans that have not been exported a moment to be.
pub async fn flush() {
    if let Some(provider) = EXPORTER.get() {
        off_thread(Duration::from_secs(2), || provider.force_flush()).await;
    }
}

/// The span of one operation on one event. It is disabled unless someone listens.
pub fn messaging(operation: Operation, topic: &str) -> Span {
    let (name, kind) = match operation {
        Operation::Create => ("create", "producer"),
        Operation::Send => ("send", "client"),
        Operation::Process => ("process", "consumer"),
    };
    tracing::info_span!(
        target: TRACED,
        "event",
        otel.name = format!("{name} {topic}"),
        otel.kind = kind,
        otel.status_code = Empty,
        "error.type" = Empty,
        messaging.system = "kafka",
        messaging.operation.name = name,
        "messaging.operation.type" = name,
        messaging.destination.name = topic,
        messaging.destination.partition.id = Empty,
        messaging.consumer.group.name = Empty,
        messaging.message.id = Empty,
        messaging.kafka.offset = Empty,
        worker = Empty,
    )
}

/// Makes `span`, which must not have been entered, a child of the one that `traceparent` names.
pub fn continue_from(span: &Span, traceparent: &str) {
    if !span.is_disabled() {
        let headers = HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]);
        let _nobody_exports_it = span.set_parent(TraceContextPropagator::new().extract(&headers));
    }
}

/// What names `span` to another process, if it is part of a trace.
pub fn traceparent(span: &Span) -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&span.context(), &mut headers);
    headers.remove(HEADER)
}

/// Marks `span` as having failed. `kind` is one of a few words, and never an error's own text.
pub fn fail(span: &Span, kind: &str) {
    span.record("otel.status_code", "error").record("error.type", kind);
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn logs_are_installed_after_settings_have_been_read() {
        crate::DatabaseSettings::new("postgres://db/app").unwrap();
        super::install("test").unwrap();
        assert!(tracing::enabled!(tracing::Level::ERROR));
    }
}
