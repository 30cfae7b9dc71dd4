//! Signals, exits and threads.

use std::{error::Error, process::ExitCode, time::Duration};

use amends_core::text::whole_error;
use anstyle::AnsiColor;
use tokio::signal::unix::{SignalKind, signal};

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
            let red = AnsiColor::Red.on_default().bold();
            anstream::eprintln!("{red}error:{red:#} {}", whole_error(error.as_ref()));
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
