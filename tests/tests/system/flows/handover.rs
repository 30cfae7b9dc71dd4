//! An undo that goes to its worker from the transaction that begins it, with no claim.

use amends::Status;
use amends_tests::{Act, Order};
use anyhow::bail;

use super::Shop;
use crate::Result;

impl Shop {
    /// A saga whose undo was stored under a lease, and is running. On a busy machine it can take some tries.
    async fn handed_over(&self) -> Result<String> {
        let watch = "
            CREATE TABLE born_leased (saga text, phase text);
            CREATE FUNCTION note_birth() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO born_leased VALUES (NEW.saga, NEW.phase); RETURN NULL; END';
            CREATE TRIGGER births AFTER INSERT ON amends.tasks FOR EACH ROW WHEN (NEW.lease IS NOT NULL) EXECUTE FUNCTION note_birth()";
        self.rig.sql(watch).await?;
        for id in (0..20).map(|number| number.to_string()) {
            self.start(Order, &id, [("pack", Act::Reject), ("open/undo", Act::Wait)]).await?;
            let tries = format!("SELECT attempt FROM tries WHERE worker = 'open/undo' AND name = '{id}'");
            self.rig.expect(&tries, ["1"]).await?;
            let leased = format!("SELECT FROM born_leased WHERE saga = '{id}' AND phase = 'compensation'");
            if !self.rig.rows(&leased).await?.is_empty() {
                return Ok(id);
            }
            self.rig.heal(&id).await?;
        }
        bail!("no undo was handed over")
    }

    /// Checks that the undo ends well, once, and from its step's receipt.
    async fn undoes(&self, id: &str) -> Result {
        self.reaches(id, Status::Compensated).await?;
        assert_eq!(self.effects(id).await?, ["open", "open/undo"]);
        let note =
            format!("SELECT entry::json->>'note' FROM amends.ledger WHERE saga = '{id}' AND state = 'compensated'");
        self.rig.expect(&note, [&format!("from the receipt order:{id}:open:v1")]).await
    }
}

#[tokio::test]
async fn an_undo_that_is_handed_over_has_its_receipt() -> Result {
    let shop = Shop::open("").await?;
    let id = shop.handed_over().await?;
    shop.rig.heal(&id).await?;
    shop.undoes(&id).await
}

#[tokio::test]
async fn a_kill_during_an_undo_that_was_handed_over_is_counted_and_the_undo_happens_once() -> Result {
    let mut shop = Shop::open("").await?;
    let id = shop.handed_over().await?;
    shop.running.1.kill();
    shop.rig.heal(&id).await?;
    shop.running.1.restart()?;
    shop.undoes(&id).await?;
    let died = format!("SELECT count(*) FROM amends.ledger WHERE saga = '{id}' AND entry LIKE '%the process died%'");
    shop.rig.expect(&died, ["1"]).await
}
