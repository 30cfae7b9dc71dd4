//! The hourly counters, and when each service was last seen. A batch adds to them once.

use std::collections::{BTreeMap, BTreeSet};

use amends::prelude::Delivery;
use amends_core::{Timestamp, text::one_line};
use sqlx::PgConnection;

const HOUR: i64 = 3600;

#[derive(Default)]
pub(super) struct Stats {
    /// By the hour's Unix time, what happened, and the step or handler that made a case.
    counts: BTreeMap<(i64, &'static str, String), i64>,
    /// Each sender, with the `name@version` of a flow that its events were of, or with nothing for cases.
    senders: BTreeSet<(Vec<u8>, String)>,
}

impl Stats {
    pub(super) fn count(&mut self, at: Timestamp, what: &'static str, source: &str) {
        *self.counts.entry((at.timestamp().div_euclid(HOUR) * HOUR, what, one_line(source, 256))).or_default() += 1;
    }

    /// Notes that the sender of `delivery` is alive.
    pub(super) fn saw(&mut self, delivery: &Delivery<'_>, flow: Option<(&str, u32)>) {
        let flow = flow.map(|(name, version)| format!("{name}@{version}"));
        self.senders.insert((delivery.source().to_vec(), flow.unwrap_or_default()));
    }

    pub(super) async fn save(self, tx: &mut PgConnection) -> sqlx::Result<()> {
        if self.counts.is_empty() && self.senders.is_empty() {
            return Ok(());
        }
        let upsert = "
            WITH senders AS (
                INSERT INTO console.heard AS h SELECT DISTINCT *, now() FROM unnest($1::text[], $2::text[])
                ON CONFLICT (service, flow) DO UPDATE SET at = now() WHERE h.at < now() - interval '1 s'
            )
            INSERT INTO console.tallies AS t
            SELECT to_timestamp(hour), what, source, n FROM unnest($3::bigint[], $4::text[], $5::text[], $6::bigint[]) c (hour, what, source, n)
            ON CONFLICT (hour, what, source) DO UPDATE SET n = t.n + excluded.n";
        let (services, flows): (Vec<_>, Vec<_>) =
            self.senders.into_iter().map(|(name, flow)| (one_line(&String::from_utf8_lossy(&name), 64), flow)).unzip();
        let ((hours, kinds, sources), counts): ((Vec<_>, Vec<_>, Vec<_>), Vec<_>) = self.counts.into_iter().unzip();
        let upsert = sqlx::query(upsert).bind(services).bind(flows);
        upsert.bind(hours).bind(kinds).bind(sources).bind(counts).execute(tx).await.map(drop)
    }
}
