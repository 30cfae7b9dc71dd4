//! Whether a handler has as much waiting in Postgres as it may.

use parking_lot::Mutex;

pub(crate) struct Quota {
    worker: String,
    limit: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// There is none until it has been measured.
    bytes: Option<u64>,
    /// What this process has stored since the last measurement began.
    added: u64,
    /// What it had stored before that, until the measurement is in.
    unmeasured: u64,
    is_full: bool,
}

impl Quota {
    pub(super) fn new(worker: &str, limit: u64) -> Self {
        Self { worker: worker.to_owned(), limit, state: Mutex::default() }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.state.lock().is_full
    }

    /// Counts records that have been committed. Any sooner, a measurement could miss them and still replace the count.
    pub(crate) fn add(&self, bytes: u64) {
        let mut state = self.state.lock();
        state.added += bytes;
        self.update(&mut state);
    }

    /// Whether a measurement is needed. If so, the caller makes one.
    pub(crate) fn begin_measuring(&self) -> bool {
        let mut state = self.state.lock();
        let is_needed = state.bytes.is_none() || state.is_full || state.added + state.unmeasured > self.limit / 8;
        if is_needed {
            state.unmeasured += std::mem::take(&mut state.added);
        }
        is_needed
    }

    pub(crate) fn measured(&self, bytes: u64) {
        let mut state = self.state.lock();
        (state.bytes, state.unmeasured) = (Some(bytes), 0);
        self.update(&mut state);
    }

    fn update(&self, state: &mut State) {
        let (worker, bytes) = (&self.worker, state.bytes.unwrap_or(0) + state.unmeasured + state.added);
        // It must have some room again, or each record that it handles would cost a seek.
        let is_full = bytes >= if state.is_full { self.limit - self.limit / 8 } else { self.limit };
        match (std::mem::replace(&mut state.is_full, is_full), is_full) {
            (false, true) => {
                tracing::warn!(worker, bytes, "the handler's backlog is full, so its events wait in Kafka")
            }
            (true, false) => tracing::info!(worker, bytes, "the handler's backlog has room again"),
            _ => {}
        }
    }
}
