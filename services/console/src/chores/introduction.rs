//! A console with an empty database has the services tell it of all that is open.

use std::time::Duration;

use amends_base::process::off_thread;
use amends_core::wire::{COMMANDS_TOPIC, Decision};
use rdkafka::producer::{FutureProducer, Producer};

use crate::{Console, SERVICE, desk::commands};

const PATIENCE: Duration = Duration::from_secs(5);

/// Asks once, when there is a topic to ask on. A team that only watches never has one.
pub(super) async fn ask_if_new(console: &Console, kafka: &FutureProducer) -> sqlx::Result<bool> {
    let (has_asked,) = console.database.fetch_one(sqlx::query_as("SELECT has_asked FROM console.installation")).await?;
    if has_asked || !exists(kafka.clone(), console.kafka.on_broker(COMMANDS_TOPIC)).await {
        return Ok(false);
    }
    let ask = async {
        let (mut tx, mark) =
            (console.database.begin().await?, "UPDATE console.installation SET has_asked = true WHERE NOT has_asked");
        if sqlx::query(mark).execute(&mut *tx).await?.rows_affected() > 0 {
            let reason = Some("the console's database is new".to_owned());
            let decision = Decision { author: Some(SERVICE.to_owned()), reason, ..Decision::default() };
            commands::on_all_services(&mut tx, decision)
                .await
                .map_err(|refusal| sqlx::Error::Protocol(refusal.error))?;
        }
        tx.commit().await
    };
    console.database.bounded(ask).await.map(|()| false)
}

async fn exists(kafka: FutureProducer, topic: String) -> bool {
    let ask = move || {
        let found = kafka.client().fetch_metadata(Some(&topic), PATIENCE);
        found.is_ok_and(|found| found.topics().iter().any(|topic| topic.error().is_none()))
    };
    off_thread(2 * PATIENCE, ask).await.unwrap_or(false)
}
