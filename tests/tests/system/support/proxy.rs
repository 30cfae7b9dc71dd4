//! A TCP proxy between a process and the test's own Postgres.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use anyhow::Context;
use url::Url;

use crate::Result;

pub(crate) struct Proxy {
    url: Url,
    state: Arc<Mutex<State>>,
}

struct State {
    port: u16,
    /// Connections made in an earlier era pass nothing on, and stay open.
    era: u32,
}

impl Proxy {
    pub(crate) fn to(database_url: &str) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let mut url = Url::parse(database_url)?;
        let state = Arc::new(Mutex::new(State { port: url.port().context("the URL has no port")?, era: 0 }));
        url.set_port(Some(listener.local_addr()?.port())).ok().context("the URL takes no port")?;
        let shared = Arc::clone(&state);
        thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(connect(client, &shared))));
        Ok(Self { url, state })
    }

    pub(crate) fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Makes the traffic of every open connection vanish. New ones work.
    pub(crate) fn swallow_open_connections(&self) {
        self.state.lock().unwrap().era += 1;
    }

    /// Sends new connections to the server of another URL.
    pub(crate) fn redirect(&self, database_url: &str) -> Result {
        self.state.lock().unwrap().port = Url::parse(database_url)?.port().context("the URL has no port")?;
        Ok(())
    }
}

fn connect(client: TcpStream, state: &Arc<Mutex<State>>) -> std::io::Result<()> {
    let State { port, era } = *state.lock().unwrap();
    let server = TcpStream::connect(("127.0.0.1", port))?;
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
        let state = Arc::clone(state);
        let is_live = move || state.lock().unwrap().era == era;
        to.set_nodelay(true)?;
        thread::spawn(move || {
            let mut buffer = [0; 16 * 1024];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                if is_live() && to.write_all(&buffer[..count]).is_err() {
                    break;
                }
            }
            if is_live() { drop(to.shutdown(Shutdown::Both)) } else { std::mem::forget(to) }
        });
    }
    Ok(())
}
