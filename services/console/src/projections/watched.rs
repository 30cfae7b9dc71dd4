//! Other people's dead letters: each record of a watched topic becomes a case.

use std::time::Duration;

use amends::prelude::*;
use amends_core::wire::{CaseOpened, CasePart, ForeignRecord, Subject};
use uuid::Uuid;

use super::{Projector, begin_batch, cases};
use crate::SERVICE;

impl HandleBatch<()> for Projector {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<((), Delivery<'_>)>) -> Result<(), Failure> {
        let (mut at, mut parts, mut opened) = (begin_batch(tx).await?, Vec::new(), Vec::new());
        for ((), delivery) in batch {
            // Its headers name topics as the broker does.
            let topic = self.0.kafka.on_broker(delivery.topic());
            let (foreign, error) =
                ForeignRecord::read((&topic, delivery.partition(), delivery.offset()), delivery.record());
            let service = foreign.consumer.clone().unwrap_or_else(|| SERVICE.to_owned());
            let (case, subject) = (Uuid::new_v4(), Subject::Foreign(foreign.into()));
            parts.extend(CasePart::all(case, delivery.record()));
            opened.push(CaseOpened { case, version: 1, service, at, attempts: 0, error, subject, again: false });
            // The queue is ordered by this.
            at += Duration::from_micros(1);
        }
        cases::add_parts(tx, &parts).await?;
        Ok(cases::open(tx, opened, self.0.config.respond_within).await?)
    }
}
