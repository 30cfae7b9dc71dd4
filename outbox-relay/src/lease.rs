//! The right to lead, timed by the database's clock.

use std::time::Duration;

use amends_base::Database;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::term::TermError;

const LENGTH: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);

/// One term of leadership. Every write of the leader's is fenced by its token.
pub(crate) struct Lease {
    token: Uuid,
}

impl Lease {
    /// Takes the lease if it is free, has run out, or was this relay's.
    pub(crate) async fn acquire(database: &Database, relay: &str) -> sqlx::Result<Option<Self>> {
        let token = Uuid::new_v4();
        let take = "
            UPDATE amends.relay_lease SET relay = $1, token = $2, expires_at = clock_timestamp() + $3
            WHERE expires_at < clock_timestamp() OR relay = $1";
        let taken = database.execute(sqlx::query(take).bind(relay).bind(token).bind(LENGTH)).await?;
        Ok((taken == 1).then_some(Self { token }))
    }

    /// Renews the lease for as long as it can, and then says why it cannot.
    pub(crate) async fn keep(&self, database: &Database) -> TermError {
        let renew = "UPDATE amends.relay_lease SET expires_at = clock_timestamp() + $2 WHERE token = $1";
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            match database.execute(sqlx::query(renew).bind(self.token).bind(LENGTH)).await {
                Ok(0) => return TermError::Deposed,
                Ok(_) => {}
                Err(error) => return error.into(),
            }
        }
    }

    /// Makes sure that this term lasts until `tx` ends.
    pub(crate) async fn fence(&self, tx: &mut PgConnection) -> Result<(), TermError> {
        let held = sqlx::query("SELECT FROM amends.relay_lease WHERE token = $1 FOR UPDATE").bind(self.token);
        held.fetch_optional(tx).await?.map(drop).ok_or(TermError::Deposed)
    }

    pub(crate) async fn release(&self, database: &Database) -> sqlx::Result<()> {
        let release = "UPDATE amends.relay_lease SET token = NULL, expires_at = '-infinity' WHERE token = $1";
        database.execute(sqlx::query(release).bind(self.token)).await.map(drop)
    }

    /// Keeps the leader from writing until `tx` ends.
    pub(crate) async fn hold_leader_off(tx: &mut PgConnection) -> sqlx::Result<()> {
        sqlx::query("SELECT FROM amends.relay_lease FOR UPDATE").execute(tx).await.map(drop)
    }
}
