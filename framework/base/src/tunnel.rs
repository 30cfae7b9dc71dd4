//! A proxy inside the process, between sqlx and Postgres, for two things that sqlx 0.9.1 gets wrong.
//!
//! - It reads only the first certificate of `sslrootcert`, and trusts the system's authorities beside it.
//! - With no statement cache, as behind a pooler, it binds a statement that the server no longer has.
//!
//! sqlx takes no socket or TLS configuration from its caller, so the options that it is given lead to a
//! Unix socket that only this process may use. That covers every pool made from them. Options with no
//! certificate file and with a statement cache need no tunnel, and get none.

mod messages;
pub(crate) mod pem;
mod tap;
mod upstream;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
pub(crate) use tap::tap;
use tokio::net::{UnixListener, UnixStream};
pub(crate) use upstream::SYSTEM_ROOTS;
use upstream::Upstream;

/// Each tunnel, with the folder of its socket. None is closed, since options can be copied anywhere.
static TUNNELS: Mutex<Vec<(Upstream, PathBuf)>> = Mutex::new(Vec::new());

/// `options`, changed to lead through a tunnel if they need one. `key_password` opens their client key.
pub(crate) fn route(options: PgConnectOptions, key_password: &str) -> sqlx::Result<PgConnectOptions> {
    let mut tunnels = TUNNELS.lock();
    if tunnels.iter().any(|(_, folder)| options.get_socket() == Some(folder)) {
        return Ok(options);
    }
    if !Upstream::needs_tunnel(&options) {
        return Ok(options);
    }
    let upstream = Upstream::of(&options, key_password);
    let folder = match tunnels.iter().find(|(known, _)| *known == upstream) {
        Some((_, folder)) => folder.clone(),
        None => {
            let folder = socket_folder()?;
            listen(&folder.join(socket_name(options.get_port())), upstream.clone())?;
            tunnels.push((upstream, folder.clone()));
            folder
        }
    };
    Ok(options.socket(folder).ssl_mode(PgSslMode::Disable))
}

fn socket_name(port: u16) -> String {
    format!(".s.PGSQL.{port}")
}

fn socket_folder() -> io::Result<PathBuf> {
    let name = format!("amends-{:016x}", fastrand::Rng::new().u64(..));
    // An abstract socket needs no writable file system, which a container may lack.
    if cfg!(target_os = "linux") {
        return Ok(format!("\0{name}").into());
    }
    let folder = std::env::temp_dir().join(name);
    std::fs::create_dir(&folder).map(|()| folder)
}

/// Serves on a thread of its own, since options outlive the runtime that they were made in.
fn listen(socket: &Path, upstream: Upstream) -> io::Result<()> {
    let (socket, upstream) = (socket.to_owned(), Arc::new(upstream));
    let (bound, result) = std::sync::mpsc::channel();
    std::thread::Builder::new().name("amends-postgres".to_owned()).spawn(move || {
        let served = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            runtime.block_on(async {
                let listener = UnixListener::bind(socket)?;
                drop(bound.send(Ok(())));
                loop {
                    match listener.accept().await {
                        Ok((client, _)) if is_this_process(&client) => {
                            tokio::spawn(messages::forward(client, Arc::clone(&upstream), ()));
                        }
                        // It must not borrow our client certificate.
                        Ok(_another_process) => {}
                        Err(_out_of_descriptors) => tokio::time::sleep(Duration::from_millis(100)).await,
                    }
                }
            })
        });
        drop(bound.send(served));
    })?;
    result.recv().map_err(io::Error::other)?
}

fn is_this_process(client: &UnixStream) -> bool {
    client.peer_cred().is_ok_and(|peer| peer.pid() == Some(std::process::id().cast_signed()))
}
