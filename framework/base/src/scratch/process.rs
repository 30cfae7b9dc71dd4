use std::{
    collections::VecDeque,
    fs::File,
    net::{SocketAddr, TcpListener, UdpSocket},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

use anyhow::Context;
pub use nix::sys::signal::Signal;
use nix::{sys::signal::kill, unistd::Pid};
use parking_lot::Mutex;

use super::eventually;

/// A program that is running, with its output in a file. Dropping it kills it, and shows the end
/// of that file if the thread is panicking.
pub struct Process {
    command: Command,
    child: Child,
    log: PathBuf,
    started: Instant,
}

impl Process {
    /// Starts `command`, adding its output to the file `log`.
    pub fn start(mut command: Command, log: &Path) -> anyhow::Result<Self> {
        let output = File::options().create(true).append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { command, child, log: log.to_owned(), started: Instant::now() })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How long ago it was last started.
    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    /// Sends `signal`, unless it has ended.
    pub fn signal(&mut self, signal: Signal) -> anyhow::Result<()> {
        if self.exit_status().is_none() {
            kill(Pid::from_raw(self.id().try_into()?), signal)?;
        }
        Ok(())
    }

    /// Ends it with SIGKILL, and waits until it is gone.
    pub fn kill(&mut self) {
        let _already_gone = (self.child.kill(), self.child.wait());
    }

    /// Kills it if it is running, and starts the same command again.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        self.kill();
        (self.child, self.started) = (self.command.spawn()?, Instant::now());
        Ok(())
    }

    /// How it ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits for it to end.
    pub async fn ended(&mut self) -> anyhow::Result<ExitStatus> {
        eventually("the process to end", async || self.exit_status().context("it is running")).await
    }

    /// All that it has printed, restarts included.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// The last lines that it has printed.
    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().map(|line| &line[..line.floor_char_boundary(600)]).collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- {}\n{}", self.log.display(), self.log_tail());
        }
    }
}

/// A loopback address that nothing listens on, and that neither this process nor another has just been given.
///
/// Its port is below those that the system gives to outgoing connections, so it stays free while
/// a process restarts.
pub fn free_address() -> SocketAddr {
    const PORTS: u32 = 12_000;
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    /// A port is reserved by binding its UDP twin, which leaves it free for TCP.
    static RESERVED: Mutex<VecDeque<UdpSocket>> = Mutex::new(VecDeque::new());
    let next =
        || 10_000 + (std::process::id().wrapping_mul(613) % PORTS + TAKEN.fetch_add(1, Ordering::Relaxed)) % PORTS;
    let reserve =
        |address| Some((address, UdpSocket::bind(address).ok().filter(|_| TcpListener::bind(address).is_ok())?));
    let mut addresses = (0..PORTS).map(|_| SocketAddr::from(([127, 0, 0, 1], next() as u16)));
    let (address, twin) = addresses.find_map(reserve).expect("some port is free");
    let mut reserved = RESERVED.lock();
    reserved.push_front(twin);
    reserved.truncate(64);
    address
}
