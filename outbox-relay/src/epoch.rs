//! A leader epoch, which lasts from taking the lease to losing it, and the ways in which it ends.

use std::time::Duration;

use amends_base::{Database, Session, SettingError, database::OWN_SETTINGS};

use crate::{lease::Lease, outbox::Prefetcher};

/// The leader's access to Postgres.
pub(crate) struct LeaderEpoch<'a> {
    pub(crate) database: &'a Database,
    pub(crate) prefetcher: &'a Prefetcher,
    pub(crate) lease: &'a Lease,
    /// How long work may take whose size follows the backlog's. It grows while epochs keep failing.
    pub(crate) time_limit: Duration,
}

/// Why an epoch ended, or could not begin.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LeaderError {
    #[error("another relay took the lease")]
    LeaseTaken,
    #[error("the row of amends.relay_lease was deleted or changed, so this relay asks for the lease again")]
    LeaseCleared,
    #[error("Kafka does not answer this relay, which leaves the lease to any that it does")]
    CutOff,
    #[error("the database was restarted, recovered from a crash or replaced")]
    Restarted,
    #[error("Postgres gave no answer within {0:?}")]
    Unanswered(Duration),
    #[error(
        "waiting for the schema `amends`, which is missing or old: start a service of this version, or run `outbox-relay migrate`"
    )]
    NoSchema,
    #[error("the schema `amends` lacks indexes, as during a restore: `outbox-relay doctor` says more")]
    Restoring,
    #[error(
        "the sequence of amends.outbox was set back, and a new event has the id of a parked one: \
        run UPDATE amends.parked SET id = id - 1e18"
    )]
    IdsReused,
    #[error(transparent)]
    Postgres(#[from] sqlx::Error),
    #[error(transparent)]
    Setting(#[from] SettingError),
}

impl LeaderEpoch<'_> {
    /// Runs `work` for at most the epoch's time limit.
    pub(crate) async fn bounded<T>(
        &self,
        work: impl Future<Output = Result<T, LeaderError>>,
    ) -> Result<T, LeaderError> {
        tokio::time::timeout(self.time_limit, work).await.map_err(|_| LeaderError::Unanswered(self.time_limit))?
    }

    /// Begins a transaction whose statements the server gives up on when this relay does.
    pub(crate) async fn begin(&self) -> sqlx::Result<Session> {
        let millis = self.time_limit.as_millis();
        let begin =
            format!("BEGIN ISOLATION LEVEL READ COMMITTED; {OWN_SETTINGS}; SET LOCAL statement_timeout = {millis}");
        self.database.begin_with(&begin).await
    }

    /// Begins a transaction that can commit only within this epoch.
    pub(crate) async fn begin_fenced(&self) -> Result<Session, LeaderError> {
        let mut tx = self.begin().await?;
        self.lease.fence(&mut tx).await?;
        Ok(tx)
    }
}
