//! A quick local step that runs before the news that starts it is stored.

use std::time::{Duration, Instant};

use amends::Status;
use amends_tests::{Act, Order};
use anyhow::bail;

use super::Shop;
use crate::Result;

impl Shop {
    /// Runs plain sagas for a while, which is how a worker comes to count as quick.
    async fn trade(&self, label: &str, time: Duration) -> Result {
        let began = Instant::now();
        for id in (0..).map(|number| format!("{label}-{number}")).take_while(|_| began.elapsed() < time) {
            self.start(Order, &id, []).await?;
            self.rig.expect(&format!("SELECT count(*) FROM effects WHERE name = '{id}'"), ["3"]).await?;
        }
        Ok(())
    }

    /// A saga whose `pack` is running with no task stored. On a busy machine it takes some tries.
    async fn lent(&self) -> Result<String> {
        for id in (0..40).map(|number| format!("lent-{number}")) {
            self.trade(&format!("before-{id}"), Duration::from_millis(700)).await?;
            self.start(Order, &id, [("pack", Act::Wait)]).await?;
            self.rig
                .expect(&format!("SELECT count(*) FROM tries WHERE worker = 'pack' AND name = '{id}'"), ["1"])
                .await?;
            if self.rig.rows(&format!("SELECT FROM amends.tasks WHERE saga = '{id}'")).await?.is_empty() {
                return Ok(id);
            }
            self.rig.heal(&id).await?;
            self.reaches(&id, Status::Completed).await?;
        }
        bail!("nothing was lent")
    }
}

#[tokio::test]
async fn a_kill_during_a_step_whose_news_is_not_stored_loses_nothing() -> Result {
    let mut shop = Shop::open("").await?;
    let id = shop.lent().await?;
    // Offsets are committed every second, and later ones are ready to be.
    shop.trade("meanwhile", Duration::from_secs(3)).await?;
    shop.depot.kill();
    shop.rig.heal(&id).await?;
    shop.depot.restart()?;
    shop.reaches(&id, Status::Completed).await?;
    assert_eq!(shop.effects(&id).await?, ["open", "pack", "post"]);
    Ok(())
}

#[tokio::test]
async fn a_step_whose_news_is_not_stored_is_void_once_a_cancel_has_skipped_it() -> Result {
    let shop = Shop::open("").await?;
    let id = shop.lent().await?;
    shop.cancel(Order, &id).await?;
    shop.reaches(&id, Status::Compensated).await?;
    shop.rig.heal(&id).await?;
    let open = "SELECT count(*) FROM pg_locks WHERE relation = 'effects'::regclass AND mode = 'RowExclusiveLock'
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    shop.rig.expect(open, ["0"]).await?;
    assert_eq!(shop.effects(&id).await?, ["open", "open/undo"]);
    Ok(())
}
