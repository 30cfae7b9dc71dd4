//! Local steps that run straight from Kafka, in the transaction that takes the update which starts them.

use amends_tests::{Act, Order, Timed};
use anyhow::bail;

use super::Shop;
use crate::Result;

/// Which path a step takes cannot be forced, and a partition's first records are stored, so a test tries this often.
const ROUNDS: usize = 200;

impl Shop {
    /// Runs sagas whose steps take no time. A step that has lately been slow is stored, as on a busy machine.
    async fn seem_quick(&self, round: usize) -> Result {
        let skips =
            || ["open", "pack", "post", "reserve", "earmark", "ship", "earmark/confirm"].map(|part| (part, Act::Skip));
        for id in (0..4).map(|number| format!("quick-{round}-{number}")) {
            self.start(Order, &id, skips()).await?;
            self.start(Timed, &id, skips()).await?;
        }
        self.rig.expect("SELECT id FROM amends.sagas WHERE service = 'shop' AND ended_at IS NULL", []).await
    }

    async fn both_ran_directly(&self, id: &str) -> Result<bool> {
        Ok(self.rig.ran_directly("pack", id, 0).await? & self.rig.ran_directly("earmark", id, 0).await?)
    }
}

/// The two sagas' updates have one key, and so one partition.
#[tokio::test]
async fn a_kill_during_the_steps_of_two_flows_with_one_saga_id_loses_neither() -> Result {
    let mut shop = Shop::open("--attempts 1").await?;
    shop.rig.watch_direct_work().await?;
    for round in 0..ROUNDS {
        shop.seem_quick(round).await?;
        let (id, first, second) = (round.to_string(), shop.rig.close_gate(1).await?, shop.rig.close_gate(2).await?);
        shop.start(Order, &id, [("pack", first.act())]).await?;
        first.is_reached().await?;
        shop.start(Timed, &id, [("earmark", second.act())]).await?;
        if !shop.both_ran_directly(&id).await? {
            continue;
        }
        second.is_reached().await?;
        // Among these is one whose updates come behind theirs.
        for later in ["a", "b", "c", "d"] {
            shop.start(Order, later, []).await?;
        }
        shop.rig.expect("SELECT count(*) FROM effects WHERE worker = 'post' AND name ~ '^[a-d]$'", ["4"]).await?;
        shop.rig.offsets_committed("depot").await?;
        shop.depot.kill();
        first.roll_back().await?;
        second.roll_back().await?;

        shop.depot.restart()?;
        let statuses = format!("SELECT status FROM amends.sagas WHERE service = 'shop' AND id = '{id}'");
        shop.rig.expect(&statuses, ["completed"; 2]).await?;
        let mut effects = shop.effects(&id).await?;
        effects.sort();
        assert_eq!(effects, ["earmark", "earmark/confirm", "open", "pack", "post", "reserve", "ship"]);
        return Ok(());
    }
    bail!("the steps never ran straight from Kafka")
}
