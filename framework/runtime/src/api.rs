//! What users' code implements and calls. Their typed code is boxed here once, so that the engine need not know the types.

pub(crate) mod answer;
pub(crate) mod attempt;
pub(crate) mod authority;
pub(crate) mod cases;
pub(crate) mod code;
pub(crate) mod context;
pub(crate) mod contract;
pub(crate) mod delivery;
pub(crate) mod endings;
pub(crate) mod event;
pub(crate) mod flow;
pub(crate) mod handler;
pub(crate) mod limits;
#[doc(hidden)]
pub mod macro_support;
mod macros;
pub(crate) mod message;
pub(crate) mod publish;
pub(crate) mod result;
pub(crate) mod saga;
pub(crate) mod sagas;
pub(crate) mod starter;
pub(crate) mod step;
