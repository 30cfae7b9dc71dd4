//! How far the outbox has been sent, and what becomes of that when the database moves.

use sqlx::PgConnection;

use crate::{
    epoch::{LeaderEpoch, LeaderError},
    one_row, outbox,
};

/// SQL: whether the cursor `c` was saved in this cluster, so that its transaction ids mean something.
macro_rules! is_from_this_cluster {
    () => {
        "(c.xmin = c.saved_by::xid AND c.cluster = (pg_control_system()).system_identifier)"
    };
}

/// SQL: whether the cursor `c` has passed the outbox row `o`. It holds for a cursor from another
/// cluster too, where it leaves out every row that may have been written since the move.
macro_rules! has_passed {
    () => {
        "(o.id <= c.highest_id AND o.created_at <= c.saved_at AND (pg_visible_in_snapshot(o.xid, c.sent)
          OR (o.id <= c.through_id AND pg_visible_in_snapshot(o.xid, c.sending))))"
    };
}

pub(crate) use {has_passed, is_from_this_cluster};

/// The leader's place in the outbox. The stored copy may lag, which costs duplicates at worst.
#[derive(Debug, Clone, sqlx::FromRow)]
pub(crate) struct Cursor {
    /// A snapshot whose rows have all been sent or parked.
    pub(crate) sent: String,
    /// A later snapshot, whose rows have been sent or parked up to `through_id`.
    pub(crate) sending: String,
    pub(crate) through_id: i64,
    pub(crate) highest_id: i64,
    /// It changes at each restart, failover and crash recovery, which a pooler can hide. After that, the
    /// transaction ids of a snapshot that is not yet stored may be issued again.
    pub(crate) server_epoch: String,
}

impl Cursor {
    /// Reads the stored cursor, first making it fit this cluster if it comes from another.
    pub(crate) async fn load(epoch: &LeaderEpoch<'_>) -> Result<Self, LeaderError> {
        one_row::restore(epoch.database).await?;
        if !outbox::is_indexed(epoch.database).await? {
            return Err(LeaderError::Restoring);
        }
        let mut tx = epoch.begin().await?;
        let is_local = sqlx::query_scalar(concat!("SELECT ", is_from_this_cluster!(), " FROM amends.relay_cursor c"));
        let is_local: bool = is_local.fetch_one(&mut *tx).await?;
        let stored = "
            SELECT sent::text, sending::text, through_id, highest_id, amends.current_epoch() AS server_epoch
            FROM amends.relay_cursor";
        let mut cursor: Self = sqlx::query_as(stored).fetch_one(&mut *tx).await?;
        if !is_local {
            cursor.restamp(&mut tx).await?;
            epoch.lease.fence(&mut tx).await?;
            cursor.save(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(cursor)
    }

    /// Notes that the rows of `sending` are dealt with up to `id`.
    pub(crate) fn pass(&mut self, id: i64) {
        self.through_id = id;
        self.highest_id = self.highest_id.max(id);
    }

    /// Notes that all the rows of `sending` are dealt with.
    pub(crate) fn finish_batch(&mut self) {
        self.sent.clone_from(&self.sending);
        self.through_id = 0;
    }

    /// Stores the cursor. The caller has fenced `tx`.
    pub(crate) async fn save(&self, tx: &mut PgConnection) -> Result<(), LeaderError> {
        let save = "
            UPDATE amends.relay_cursor
            SET sent = $1::text::pg_snapshot, sending = $2::text::pg_snapshot, through_id = $3, highest_id = $4,
                saved_at = DEFAULT, saved_by = DEFAULT, cluster = DEFAULT
            WHERE amends.current_epoch() = $5";
        let save = async |tx: &mut PgConnection| {
            let save = sqlx::query(save).bind(&self.sent).bind(&self.sending).bind(self.through_id);
            save.bind(self.highest_id).bind(&self.server_epoch).execute(tx).await.map(|done| done.rows_affected() == 1)
        };
        if save(tx).await? {
            return Ok(());
        }
        // If only its row has gone, what is in memory spares everything from being sent again.
        one_row::restore_in(tx).await?;
        if save(tx).await? { Ok(()) } else { Err(LeaderError::Restarted) }
    }

    /// Restamps the rows so that a snapshot of this cluster divides them as the foreign cursor did.
    /// The unsent get this transaction's id, and the sent get 2, which every snapshot sees.
    async fn restamp(&mut self, tx: &mut PgConnection) -> sqlx::Result<()> {
        // This transaction has written nothing yet, so the snapshot will not see what it writes.
        self.sending = sqlx::query_scalar("SELECT pg_current_snapshot()::text").fetch_one(&mut *tx).await?;
        self.finish_batch();
        let restamp = concat!(
            "UPDATE amends.outbox o SET xid = CASE WHEN ",
            has_passed!(),
            " THEN '2' ELSE pg_current_xact_id() END
             FROM amends.relay_cursor c
             WHERE NOT (",
            has_passed!(),
            " AND pg_visible_in_snapshot(o.xid, $1::text::pg_snapshot))"
        );
        let rows = sqlx::query(restamp).bind(&self.sent).execute(tx).await?.rows_affected();
        tracing::info!(rows, "the outbox comes from another cluster, and its rows have been restamped for this one");
        Ok(())
    }
}
