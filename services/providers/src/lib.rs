//! Simulated third parties. They keep their own books, honour idempotency keys, and misbehave on request.
//!
//! | Request | Does |
//! |---|---|
//! | `POST /{provider}/orders` | Takes an [`Order`] under an `Idempotency-Key`, and gives an [`Answer`]. |
//! | `POST /{provider}/orders/{reference}/cancellation` | Cancels it, under a key of its own. |
//! | `PUT /faults/{provider}/{operation}` | Sets a [`Fault`]. `DELETE` clears it. |
//! | `GET /books` | Returns the [`Books`]. |

mod books;
mod server;

pub use books::{Answer, Books, Call, Effect, Fault, Operation, Order, Provider, SOLD_OUT};
pub use server::routes;
