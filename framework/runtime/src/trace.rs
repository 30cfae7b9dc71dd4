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

/// The header's value, if it has the shape of a `traceparent`.
pub(crate) fn parse(header: &[u8]) -> Option<String> {
    let text = str::from_utf8(header).ok()?;
    let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
    (is_hex && text.split('-').map(str::len).eq([2, 32, 16, 2])).then(|| text.to_owned())
}
