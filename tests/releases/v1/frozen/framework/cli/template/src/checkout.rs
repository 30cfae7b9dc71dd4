//! The flow. Every service in it has this same declaration.

use amends::flow;
use serde::{Deserialize, Serialize};

flow! {
    /// Sells goods that are in stock to someone who can pay.
    pub Checkout(Order) = "checkout", version 1, started by "orders";
    /// Takes the goods off the shelf. If the saga stops, its undo puts them back.
    Undoable Reserve = "reserve" in "stock" -> Result<Reserved, OutOfStock>;
    /// Decides the saga: once the card is charged, nothing is undone.
    Pivot Charge = "charge" in "orders" -> Result<(), Declined>;
}

/// What a checkout starts with. Every service sees it.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// What is wanted.
    pub item: String,
    /// How many.
    pub count: u16,
    /// The price of them all.
    pub cents: u32,
}

/// The receipt of [`Reserve`], which its undo is given.
#[derive(Serialize, Deserialize)]
pub struct Reserved {
    /// What was taken.
    pub item: String,
    /// How many.
    pub count: i32,
}

/// There are not that many.
#[derive(Debug, Serialize, Deserialize)]
pub struct OutOfStock;

/// The bank said no.
#[derive(Debug, Serialize, Deserialize)]
pub struct Declined;
