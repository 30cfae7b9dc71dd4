//! Plays the checkout again and again, with every fault in turn: refusals, lost replies, crashes and duplicates.

use amends::Status;
use amends_test::{Saga, World, explore};
use shop::{
    checkout::{Checkout, Order},
    orders::{self, Bank},
    stock,
};

#[tokio::test]
async fn goods_and_money_move_together_or_not_at_all() -> anyhow::Result<()> {
    let order = Order { item: "lamp".to_owned(), count: 2, cents: 9800 };
    let explored = explore(setup, Checkout, &order, books_balance).await?;
    assert_eq!(explored.unreached, [""; 0]);
    Ok(())
}

/// Runs before every play, on empty databases.
async fn setup(world: &mut World) -> anyhow::Result<Bank> {
    let bank = Bank::default();
    world.add("orders", async |service| Ok(orders::build(service, bank.clone()))).await?;
    world.add("stock", stock::build).await?;
    Ok(bank)
}

/// Must hold whenever the saga is at rest.
async fn books_balance(world: &World, bank: &Bank, saga: &Saga) -> anyhow::Result<()> {
    let lamps: i32 = sqlx::query_scalar("SELECT count FROM shelves").fetch_one(world.pool("stock")).await?;
    if saga.status.has_ended() {
        let expected = if saga.status == Status::Completed { (8, 9800) } else { (10, 0) };
        assert_eq!((lamps, bank.cents()), expected, "lamps on the shelf, and cents charged");
    }
    Ok(())
}
