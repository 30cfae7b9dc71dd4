//! Simulated third parties. They keep their own books, honour idempotency keys, and misbehave on request.
//!
//! | Request | Does |
//! |---|---|
//! | `POST /{provider}/requests` | Takes a [`Request`] under an `Idempotency-Key`, and gives an [`Answer`]. |
//! | `GET /{provider}/requests/{key}` | Looks a key up: its [`Answer`], or `null`. |
//! | `GET /{provider}/orders/{reference}/use` | Whether the customer has used it. `PUT` says that they have. |
//! | `POST /authority/grants` | A [`Grant`] for the `Idempotency-Key`. The courier takes nothing without one. |
//! | `PUT /faults/{provider}/{operation}` | Sets a [`Fault`]. `DELETE` clears it. |
//! | `POST /finish` | Ends a request that was only accepted, as a [`Finish`] says. |
//! | `POST /forget` | Forgets every idempotency key. A lookup still finds what was done. |
//! | `GET /books` | Returns the [`Books`]. |

mod books;
mod protocol;
mod server;

pub use books::{Books, Call, Effect, SOLD_OUT};
pub use protocol::{Answer, Fault, Finish, Grant, Operation, Order, Provider, Request, Webhook};
pub use server::{Webhooks, routes};
