//! The flow layer: typed declarations, the code of steps, and the ledger.

mod answer;
mod authority;
mod book;
mod brief;
mod code;
mod context;
mod contract;
mod declare;
mod encoded;
mod endings;
mod ledger;
#[doc(hidden)]
pub mod macro_support;
mod macros;
pub(crate) mod mail;
mod news;
mod page;
pub(crate) mod pauses;
mod result;
mod saga;
mod sagas;
mod starter;
mod step;
pub(crate) mod versions;

pub use answer::Answer;
pub use authority::Ruling;
pub(crate) use book::{Book, Closed, Counted};
pub(crate) use brief::{Brief, briefs};
pub(crate) use code::Code;
pub use code::{ExternalStep, LocalStep};
pub use context::Context;
pub use contract::Contract;
pub(crate) use declare::checked;
pub use declare::{Flow, Never, Reads, Step, kind};
pub(crate) use endings::{End, Endings};
pub(crate) use news::{News, hear, hear_alone};
pub use result::{Found, StepError, StepResult, UndoResult, accepted, ask, reject};
pub use saga::Saga;
pub use sagas::Sagas;
pub use starter::{Start, Started};
pub use step::{Call, CallConfirm, CallUndo, Confirm, Run, Undo};
