//! A short-lived tunnel that shows what is sent through it.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::{net::UnixListener, task::JoinSet};

use super::{
    Upstream, is_this_process,
    messages::{self, Filter},
    socket_folder, socket_name,
};

const BEGIN: &[u8] = b"BEGIN ISOLATION LEVEL READ COMMITTED\0";

struct Tap<F> {
    on_sent: F,
    in_transaction: bool,
    /// The server is answering a `BEGIN` that the client did not send.
    is_beginning: AtomicBool,
}

/// `options`, changed to lead through a tunnel that shows `on_sent` each statement and its parameters.
/// It serves one connection at a time, until the second value is dropped.
///
/// With `in_transaction` it begins a transaction before any statement that would run outside one, so that a
/// pooler sends them all to the same server connection.
pub(crate) fn tap(
    options: &PgConnectOptions,
    in_transaction: bool,
    on_sent: impl Fn(&[u8]) + Send + Sync + 'static,
) -> io::Result<(PgConnectOptions, JoinSet<()>)> {
    let (folder, upstream) = (socket_folder()?, Arc::new(Upstream::of(options, "")));
    let listener = UnixListener::bind(folder.join(socket_name(options.get_port())))?;
    let mut task = JoinSet::new();
    task.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            if is_this_process(&client) {
                let tap = Tap { on_sent: &on_sent, in_transaction, is_beginning: AtomicBool::new(false) };
                let _closed = messages::forward(client, Arc::clone(&upstream), tap).await;
            }
        }
    });
    Ok((options.clone().socket(folder).ssl_mode(PgSslMode::Disable), task))
}

impl<F: Fn(&[u8])> Filter for Tap<F> {
    fn request(&self, message: Vec<u8>, is_in_transaction: bool) -> Vec<u8> {
        let [kind @ (b'Q' | b'P' | b'B'), _, _, _, _, ref body @ ..] = message[..] else { return message };
        (self.on_sent)(body);
        if !self.in_transaction || is_in_transaction || kind == b'B' {
            return message;
        }
        self.is_beginning.store(true, Ordering::Relaxed);
        [b"Q", &(BEGIN.len() as u32 + 4).to_be_bytes()[..], BEGIN, &message].concat()
    }

    fn response(&self, message: Vec<u8>) -> Vec<u8> {
        let is_ours = match message[0] {
            b'C' => self.is_beginning.load(Ordering::Relaxed),
            b'Z' => self.is_beginning.swap(false, Ordering::Relaxed),
            _ => false,
        };
        if is_ours { Vec::new() } else { message }
    }
}
