//! Carries a W3C `traceparent` from the event being handled to the events that it causes.

use uuid::Uuid;

tokio::task_local! {
    static PARENT: Option<String>;
}

/// The `traceparent` of the work in hand, or that of a new trace.
pub(crate) fn current() -> String {
    let new = || format!("00-{}-{:016x}-01", Uuid::new_v4().simple(), Uuid::new_v4().as_u64_pair().1);
    PARENT.try_with(Clone::clone).ok().flatten().unwrap_or_else(new)
}

/// Runs `work` as part of the trace `parent`.
pub(crate) fn within<F: Future>(parent: Option<String>, work: F) -> impl Future<Output = F::Output> {
    PARENT.scope(parent, work)
}
