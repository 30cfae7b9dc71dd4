//! The flow layer: typed declarations, the code of steps, and the ledger.

mod action;
mod book;
mod brief;
mod context;
mod contract;
mod declare;
mod ledger;
mod starter;
mod step;

pub(crate) use action::{Action, Actions};
pub use action::{ExternalStep, LocalStep};
pub(crate) use book::{Book, News, hear, hear_alone, resume};
pub(crate) use brief::{Brief, briefs};
pub use context::Context;
pub use contract::Contract;
pub(crate) use contract::KEY_EXPIRED;
pub(crate) use declare::checked;
pub use declare::{Flow, Never, Reads, Step, kind, macro_support};
pub use starter::{Saga, Started};
pub use step::{Call, CallUndo, Run, StepError, StepResult, Undo, UndoResult, reject};
