//! Passes the messages of Postgres's protocol through the tunnel.

use std::{
    convert::Infallible,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter},
    net::UnixStream,
};

use super::Upstream;

/// Sees each message, and returns what to pass on in its place. `()` passes on everything as it is.
pub(super) trait Filter {
    fn request(&self, message: Vec<u8>, _is_in_transaction: bool) -> Vec<u8> {
        message
    }

    fn response(&self, message: Vec<u8>) -> Vec<u8> {
        message
    }
}

impl Filter for () {}

/// Repeats the `Parse` of the unnamed statement before a `Bind` that might not find it.
///
/// sqlx sends the two in separate round trips. Between them it looks up any type that it does not know,
/// such as an enum, with a simple query, which destroys the unnamed statement. And outside a transaction
/// a pooler may send the two to different servers. sqlx ignores the additional `ParseComplete`.
#[derive(Default)]
struct UnnamedStatement {
    parse: Vec<u8>,
    is_destroyed: bool,
}

impl UnnamedStatement {
    /// What to send for the client's `message`.
    fn amend(&mut self, message: Vec<u8>, is_in_transaction: bool) -> Vec<u8> {
        // After its type and length, a `Parse` names the statement, and a `Bind` the portal and the statement.
        match message[..] {
            [b'P', _, _, _, _, 0, ..] => *self = Self { parse: message.clone(), is_destroyed: false },
            [b'Q', ..] => self.is_destroyed = true,
            [b'B', _, _, _, _, 0, 0, ..] if self.is_destroyed || !is_in_transaction => {
                return [&self.parse[..], &message].concat();
            }
            _ => {}
        }
        message
    }
}

/// Serves one connection, until either side closes it.
pub(super) async fn forward(mut client: UnixStream, upstream: Arc<Upstream>, filter: impl Filter) -> io::Result<()> {
    let (from_client, mut to_client) = client.split();
    let mut from_client = BufReader::new(from_client);
    let startup = read_after(Vec::new(), &mut from_client).await?;
    let open = async {
        let (from_server, mut to_server) = tokio::io::split(upstream.connect().await?);
        to_server.write_all(&startup).await?;
        to_server.flush().await?;
        // Under TLS 1.3 it is the first read that learns that the client's certificate was refused.
        let mut from_server = BufReader::new(from_server);
        from_server.fill_buf().await?;
        Ok((from_server, to_server))
    };
    let (from_server, to_server) = tokio::select! {
        opened = open => match opened {
            Ok(halves) => halves,
            Err(error) => return to_client.write_all(&error_response(&error)).await,
        },
        _gave_up = from_client.fill_buf() => return Ok(()),
    };

    let (mut unnamed, is_in_transaction) = (UnnamedStatement::default(), AtomicBool::new(false));
    let requests = copy(from_client, to_server, |message| {
        let is_in_transaction = is_in_transaction.load(Ordering::Relaxed);
        filter.request(unnamed.amend(message, is_in_transaction), is_in_transaction)
    });
    let responses = copy(from_server, to_client, |message| {
        if let [b'Z', _, _, _, _, status] = message[..] {
            is_in_transaction.store(status != b'I', Ordering::Relaxed);
        }
        filter.response(message)
    });
    tokio::try_join!(responses, requests).map(drop)
}

async fn copy(
    mut from: BufReader<impl AsyncRead + Unpin>,
    to: impl AsyncWrite + Unpin,
    mut amend: impl FnMut(Vec<u8>) -> Vec<u8>,
) -> io::Result<Infallible> {
    let mut to = BufWriter::new(to);
    loop {
        let kind = from.read_u8().await?;
        to.write_all(&amend(read_after(vec![kind], &mut from).await?)).await?;
        if from.buffer().is_empty() {
            to.flush().await?;
        }
    }
}

/// Appends a length, and the body that it measures, to the start of a `message`.
async fn read_after(mut message: Vec<u8>, from: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?;
    let body = length.checked_sub(4).ok_or(io::ErrorKind::InvalidData)?;
    message.reserve(length.min(64 * 1024) as usize);
    message.extend(length.to_be_bytes());
    let read = from.take(body.into()).read_to_end(&mut message).await?;
    if read < body as usize { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(message) }
}

/// Tells sqlx why there is no connection. It takes `cannot_connect_now` as a reason to try again.
fn error_response(error: &io::Error) -> Vec<u8> {
    let state = if error.kind() == io::ErrorKind::InvalidData { "28000" } else { "57P03" };
    let fields = format!("SFATAL\0VFATAL\0C{state}\0M{error}\0\0");
    [&b"E"[..], &(fields.len() as u32 + 4).to_be_bytes(), fields.as_bytes()].concat()
}
