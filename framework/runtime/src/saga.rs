//! The one way in which a service changes its sagas: lock some, apply the rules, and say what is to be written.

mod batch;
mod locked;
mod output;
mod writes;

pub(crate) use batch::{SagaBatch, SagaFault, SagaUpdate};
pub(crate) use locked::LockedSaga;
pub(crate) use output::{Committed, Counted, Output};
