//! A console with an empty database asks the services to republish their open sagas and cases.

use amends_core::wire::{COMMANDS_TOPIC, Decision};

use super::producer::Producer;
use crate::{Console, SERVICE, operations::commands};

/// Asks once, when there is a topic to ask on. A team that only watches never has one.
pub(super) async fn request_announcement(console: &Console, kafka: &Producer) -> sqlx::Result<bool> {
    let (has_asked,) = console.database.fetch_one(sqlx::query_as("SELECT has_asked FROM console.installation")).await?;
    if has_asked || kafka.partitions(&console.kafka.on_broker(COMMANDS_TOPIC)).await.is_err() {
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
