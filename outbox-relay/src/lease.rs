//! The right to lead, timed by the database's clock.

use std::time::Duration;

use amends_base::Database;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{epoch::LeaderError, one_row};

const LENGTH: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);

/// The right to lead for one epoch. Every write of the leader's is fenced by its token.
pub(crate) struct Lease {
    token: Uuid,
}

impl Lease {
    /// Takes the lease if it is free, has run out, or was this relay's. One that ends later than any
    /// relay asks for, as after the clock was set back, counts as run out.
    pub(crate) async fn acquire(database: &Database, relay: &str) -> Result<Option<Self>, LeaderError> {
        let token = Uuid::new_v4();
        let take = "
            WITH taken AS (
                UPDATE amends.relay_lease SET relay = $1, token = $2, expires_at = clock_timestamp() + $3
                WHERE expires_at NOT BETWEEN clock_timestamp() AND clock_timestamp() + 2 * $3 OR relay = $1
                RETURNING true
            )
            SELECT EXISTS (TABLE taken), EXISTS (TABLE amends.relay_lease)";
        let (is_taken, has_row): (bool, bool) =
            database.fetch_one(sqlx::query_as(take).bind(relay).bind(token).bind(LENGTH)).await?;
        if !has_row {
            one_row::restore(database).await?;
        }
        Ok(is_taken.then_some(Self { token }))
    }

    /// Renews the lease for as long as it can, and then says why it cannot.
    pub(crate) async fn keep(&self, database: &Database) -> LeaderError {
        let renew = "
            WITH renewed AS (
                UPDATE amends.relay_lease SET expires_at = clock_timestamp() + $2 WHERE token = $1 RETURNING token
            )
            SELECT coalesce((TABLE renewed), (SELECT nullif(token, $1) FROM amends.relay_lease))";
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            let renewed = database.fetch_one(sqlx::query_as(renew).bind(self.token).bind(LENGTH)).await;
            if let Err(error) = renewed.map_err(LeaderError::from).and_then(|(holder,)| self.is_held_by(holder)) {
                return error;
            }
        }
    }

    /// Makes sure that this epoch lasts until `tx` ends.
    pub(crate) async fn fence(&self, tx: &mut PgConnection) -> Result<(), LeaderError> {
        let holder = sqlx::query_scalar("SELECT token FROM amends.relay_lease FOR UPDATE").fetch_optional(tx).await?;
        self.is_held_by(holder.flatten())
    }

    pub(crate) async fn release(&self, database: &Database) -> sqlx::Result<()> {
        let release = "UPDATE amends.relay_lease SET token = NULL, expires_at = '-infinity' WHERE token = $1";
        database.execute(sqlx::query(release).bind(self.token)).await.map(drop)
    }

    /// Keeps the leader from writing until `tx` ends.
    pub(crate) async fn hold_leader_off(tx: &mut PgConnection) -> sqlx::Result<()> {
        sqlx::query("SELECT FROM amends.relay_lease FOR UPDATE").execute(tx).await.map(drop)
    }

    fn is_held_by(&self, holder: Option<Uuid>) -> Result<(), LeaderError> {
        match holder {
            Some(token) if token == self.token => Ok(()),
            Some(_) => Err(LeaderError::LeaseTaken),
            None => Err(LeaderError::LeaseCleared),
        }
    }
}
