//! Logs, signals and exits.

use std::{error::Error, io::IsTerminal, process::ExitCode, time::Duration};

use amends_core::text::whole_error;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::{EnvFilter, fmt};

use crate::SettingError;

/// Sends logs to standard error: as text on a terminal and as JSON elsewhere, unless
/// `AMENDS_LOG_FORMAT` says which. `RUST_LOG` filters them.
///
/// It leaves alone a subscriber that the application has installed.
pub fn log_to_stderr() -> Result<(), SettingError> {
    let terminal = std::io::stderr().is_terminal();
    let json = match std::env::var("AMENDS_LOG_FORMAT").unwrap_or_default().to_lowercase().as_str() {
        "" => !terminal,
        "json" => true,
        "text" => false,
        _ => return Err(SettingError::new("AMENDS_LOG_FORMAT", "must be `json` or `text`")),
    };
    // Kafka's trouble is logged once by the health checks, where librdkafka logs each attempt.
    // `RUST_LOG` comes last, and so can turn either on.
    let wanted = std::env::var(EnvFilter::DEFAULT_ENV).unwrap_or_default();
    let filter = EnvFilter::new(format!("info,librdkafka=off,rdkafka=off,sqlx=warn,{wanted}"));
    let logs = fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(terminal);
    let _already_installed = if json { logs.json().flatten_event(true).try_init() } else { logs.try_init() };
    Ok(())
}

/// Resolves at SIGTERM or SIGINT. Both are caught from the moment of the call.
pub fn shutdown_signal() -> impl Future<Output = ()> + Send + 'static {
    let catch = |kind| signal(kind).expect("SIGTERM and SIGINT can be caught");
    let (mut terminate, mut interrupt) = (catch(SignalKind::terminate()), catch(SignalKind::interrupt()));
    async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

/// Turns a program's result into its exit code, and prints an error as a sentence.
pub fn exit(result: Result<(), impl AsRef<dyn Error>>) -> ExitCode {
    result.map_or_else(
        |error| {
            eprintln!("error: {}", whole_error(error.as_ref()));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Runs a call that blocks on Kafka, and stops waiting for it after `limit`.
///
/// It gets a thread of its own, since tokio would wait for one of its blocking pool at exit, and
/// dropping a Kafka client has no deadline.
pub async fn off_thread<T: Send + 'static>(limit: Duration, call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, result) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || done.send(call()));
    tokio::time::timeout(limit, result).await.ok()?.ok()
}
