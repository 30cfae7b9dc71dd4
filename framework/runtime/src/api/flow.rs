//! Declaring a flow as types.

use std::{
    collections::BTreeMap,
    fmt::{Debug, Display},
};

use amends_core::{CancelMode, Declaration, rules::Cancelled};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::PgConnection;

use super::{
    macro_support,
    saga::Saga,
    starter::{self, Start, Started},
};
use crate::error::Error;

/// A flow. [`flow!`](crate::flow!) implements it.
///
/// Its functions are for the starter, and work in the caller's transaction on the starter's database.
pub trait Flow: Sized + 'static {
    /// What a saga is started with. Every participant sees it, so pass references to personal data.
    type Input: Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The flow as plain data.
    fn declaration() -> Declaration;

    #[doc(hidden)]
    fn counts(input: &Self::Input) -> BTreeMap<String, u32>;

    #[doc(hidden)]
    fn cache() -> &'static macro_support::Cache;

    /// Checks the declaration, as a service does before it runs.
    fn check() -> Result<(), Error> {
        checked::<Self>().map(drop)
    }

    /// Starts a saga, if `tx` commits. Starting it again with the same input changes nothing, and
    /// with another is an error.
    fn start(
        tx: &mut PgConnection,
        id: impl Display,
        input: &Self::Input,
    ) -> impl Future<Output = Result<Started, Error>> + Send {
        Self::start_with(tx, id, input, Start::default())
    }

    /// As [`start`](Self::start), with a deadline of its own or with links to other sagas.
    fn start_with(
        tx: &mut PgConnection,
        id: impl Display,
        input: &Self::Input,
        how: Start,
    ) -> impl Future<Output = Result<Started, Error>> + Send {
        starter::start::<Self>(tx, id.to_string(), input, how)
    }

    /// Asks a saga to stop. It does, and compensates, unless its pivot wins.
    fn cancel(
        tx: &mut PgConnection,
        id: impl Display,
        reason: &str,
    ) -> impl Future<Output = Result<Cancelled, Error>> + Send {
        starter::cancel::<Self>(tx, id.to_string(), CancelMode::Undo, reason)
    }

    /// Asks a saga to stop, and to keep what is done. A step that fails meanwhile still makes it compensate.
    fn stop(
        tx: &mut PgConnection,
        id: impl Display,
        reason: &str,
    ) -> impl Future<Output = Result<Cancelled, Error>> + Send {
        starter::cancel::<Self>(tx, id.to_string(), CancelMode::Keep, reason)
    }

    /// Compensates a saga whether it is running, stopped or completed. The last needs a flow with no pivot and no holds.
    fn take_back(
        tx: &mut PgConnection,
        id: impl Display,
        reason: &str,
    ) -> impl Future<Output = Result<Cancelled, Error>> + Send {
        starter::cancel::<Self>(tx, id.to_string(), CancelMode::TakeBack, reason)
    }

    /// What the starter knows of a saga.
    fn saga(
        connection: &mut PgConnection,
        id: impl Display,
    ) -> impl Future<Output = Result<Option<Saga<Self>>, Error>> + Send {
        starter::find::<Self>(connection, id.to_string())
    }
}

/// A step of a flow. [`flow!`](crate::flow!) implements it.
pub trait Step: Send + Sync + 'static {
    /// Its flow.
    type Flow: Flow;
    /// One of the types in [`kind`].
    type Kind;
    /// Its receipt, which its undo is given.
    type Output: Serialize + DeserializeOwned + Send + 'static;
    /// Why it can be refused for good. Keep it plain data: if it is an error, `?` makes a retry of it.
    type Rejection: Debug + Serialize + DeserializeOwned + Send + 'static;
    /// Its name on the wire.
    const NAME: &'static str;
    /// Whether it has just one output by the time that a later step starts.
    const RUNS_ONCE: bool;
}

/// Says that a step may read the output of `S`.
#[diagnostic::on_unimplemented(
    message = "step `{Self}` does not declare that it reads `{S}`",
    note = "if `{S}` comes before it, add `reads [{S}]` to `{Self}` in the flow"
)]
pub trait Reads<S: Step>: Step {}

/// The rejection of a step that cannot be rejected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Never {}

/// A step's place around the pivot.
pub mod kind {
    /// Before the pivot. If the saga stops, its undo counteracts it.
    #[derive(Debug)]
    pub enum Undoable {}

    /// Before the pivot. It cannot be taken back, so its undo is a correction, and no undo can need it gone.
    #[derive(Debug)]
    pub enum Correctable {}

    /// Before the pivot. It is confirmed after the pivot, and otherwise lapses by itself.
    #[derive(Debug)]
    pub enum Hold {}

    /// Before the pivot, with no undo. If the saga stops, its effect stays.
    #[derive(Debug)]
    pub enum Kept {}

    /// Decides the saga: once it has succeeded, nothing is undone. A flow has at most one.
    #[derive(Debug)]
    pub enum Pivot {}

    /// After the pivot. It is tried until it succeeds or reaches a person.
    #[derive(Debug)]
    pub enum Retried {}
}

pub(crate) fn checked<F: Flow>() -> Result<&'static amends_core::Flow, Error> {
    let checked = F::cache().get_or_init(|| F::declaration().try_into());
    checked.as_ref().map_err(|error| Error::Flow { flow: F::declaration().name, source: error.clone() })
}
