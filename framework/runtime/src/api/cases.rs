use amends_core::wire::{CaseClosed, CaseOpened, CasePart, CommandAnswered};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;

/// What a service has to say about one of its cases.
pub enum CaseReport {
    /// A piece of a dead record. The pieces come before the opening.
    Part(CasePart),
    /// The case is open, or open again.
    Opened(CaseOpened),
    /// A command was carried out or refused.
    Answered(CommandAnswered),
    /// The case is over.
    Closed(CaseClosed),
}

/// Stores reports, in order, in the transaction that gave rise to them. See [`Service::keep_cases`](crate::Service::keep_cases).
pub type CaseSink =
    Box<dyn for<'a> Fn(&'a mut PgConnection, Vec<CaseReport>) -> BoxFuture<'a, sqlx::Result<()>> + Send + Sync>;
