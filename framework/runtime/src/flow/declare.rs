//! Declaring a flow as types.

use std::fmt::{Debug, Display};

use amends_core::{Declaration, rules::Cancelled};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::PgConnection;

use super::starter::{self, Saga, Started};
use crate::Error;

/// Declares a flow: a type for it, and one for each step. Every service in the flow uses the same
/// declaration, so it belongs in a crate that they share.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Serialize, Deserialize)] pub struct Order;
/// # #[derive(Serialize, Deserialize)] pub struct Hold;
/// # #[derive(Serialize, Deserialize)] pub struct Payment;
/// # #[derive(Debug, Serialize, Deserialize)] pub struct OutOfStock;
/// # #[derive(Debug, Serialize, Deserialize)] pub struct Declined;
/// # use std::time::Duration;
/// use amends::prelude::*;
///
/// flow! {
///     pub Checkout(Order) = "checkout", version 1, started by "orders", deadline Duration::from_secs(600);
///     Undoable Reserve = "reserve" in "stock"                           -> Result<Hold, OutOfStock>;
///     Kept     Screen  = "screen"  in "fraud",    after []              -> Result<(), Declined>;
///     Pivot    Charge  = "charge"  in "payments", after [Reserve, Screen] -> Result<Payment, Declined>;
///     Retried  Ship    = "ship"    in "shipping", reads [Reserve]       -> Result<(), Never>;
/// }
///
/// assert!(Checkout::check().is_ok());
/// ```
///
/// - A step's [`kind`] is its place around the pivot.
/// - It follows the step above it, unless `after` lists others.
/// - `reads` lists the earlier steps whose outputs it may ask its [`Context`](crate::Context) for.
/// - `deadline` is how long a saga may take before a person is told: an hour by default.
/// - `patience`, which follows it, is how long an undo waits for a silent service: 15 minutes by default.
///
/// Reading a step that has not run does not compile:
///
/// ```compile_fail,E0080
/// amends::flow! {
///     Checkout(u64) = "checkout", version 1, started by "orders";
///     Undoable Reserve = "reserve" in "stock", reads [Charge] -> Result<(), ()>;
///     Pivot    Charge  = "charge"  in "payments"              -> Result<(), ()>;
/// }
/// ```
#[macro_export]
macro_rules! flow {
    (
        $(#[$flow_attribute:meta])*
        $visibility:vis $flow:ident($input:ty) = $name:literal, version $version:literal, started by $starter:literal
            $(, deadline $deadline:expr)? $(, patience $patience:expr)?;
        $(
            $(#[$step_attribute:meta])*
            $kind:ident $step:ident = $step_name:literal in $owner:literal
                $(, after [$($after:ident),*])? $(, reads [$($read:ident),*])? -> $result:ty;
        )+
    ) => {
        $(#[$flow_attribute])*
        #[derive(Debug, Clone, Copy)]
        $visibility struct $flow;

        $(
            $(#[$step_attribute])*
            #[derive(Debug, Clone, Copy)]
            $visibility struct $step;

            impl $crate::Step for $step {
                type Flow = $flow;
                type Kind = $crate::kind::$kind;
                type Output = <$result as $crate::macro_support::Sides>::Ok;
                type Rejection = <$result as $crate::macro_support::Sides>::Err;
                const NAME: &'static str = $step_name;
            }

            $($(impl $crate::Reads<$read> for $step {})*)?
        )+

        const _: () = {
            #[allow(dead_code)]
            enum StepOfThisFlow { $($step),+ }

            const STEPS: &[$crate::macro_support::Outline] = &[$($crate::macro_support::Outline {
                name: $step_name,
                owner: $owner,
                kind: $crate::macro_support::StepKind::$kind,
                after: &[$(&[$(StepOfThisFlow::$after as usize),*])?],
                reads: &[$($(StepOfThisFlow::$read as usize),*)?],
            }),+];

            $($($(assert!(
                $crate::macro_support::comes_before(STEPS, StepOfThisFlow::$read as usize, StepOfThisFlow::$step as usize),
                concat!("step `", stringify!($step), "` reads `", stringify!($read), "`, which has not run by then"),
            );)*)?)+

            impl $crate::Flow for $flow {
                type Input = $input;

                fn declaration() -> $crate::macro_support::Declaration {
                    #[allow(unused_mut)]
                    let mut flow = $crate::macro_support::declare($name, $version, $starter, STEPS);
                    $(flow.deadline_seconds = $crate::macro_support::seconds($deadline);)?
                    $(flow.patience_seconds = $crate::macro_support::seconds($patience);)?
                    flow
                }

                fn cache() -> &'static $crate::macro_support::Cache {
                    static CACHE: $crate::macro_support::Cache = $crate::macro_support::Cache::new();
                    &CACHE
                }
            }
        };
    };
}

/// A flow. [`flow!`](crate::flow!) implements it.
///
/// Its functions are for the starter, and work in the caller's transaction on the starter's database.
pub trait Flow: Sized + 'static {
    /// What a saga is started with. Every participant sees it, so pass references to personal data.
    type Input: Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The flow as plain data.
    fn declaration() -> Declaration;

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
        starter::start::<Self>(tx, id.to_string(), input)
    }

    /// Asks a saga to stop. It does, and compensates, unless its pivot wins.
    fn cancel(
        tx: &mut PgConnection,
        id: impl Display,
        reason: &str,
    ) -> impl Future<Output = Result<Cancelled, Error>> + Send {
        starter::cancel::<Self>(tx, id.to_string(), reason)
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

/// What the code that `flow!` writes refers to.
#[allow(missing_docs)]
pub mod macro_support {
    use std::{sync::OnceLock, time::Duration};

    use amends_core::StepDeclaration;
    pub use amends_core::{Declaration, StepKind};

    pub type Cache = OnceLock<Result<amends_core::Flow, amends_core::FlowError>>;

    #[diagnostic::on_unimplemented(message = "a step's type must be `Result<Output, Rejection>`")]
    pub trait Sides {
        type Ok;
        type Err;
    }

    impl<T, E> Sides for Result<T, E> {
        type Ok = T;
        type Err = E;
    }

    pub struct Outline {
        pub name: &'static str,
        pub owner: &'static str,
        pub kind: StepKind,
        /// One list if the step has an `after`, and none if it follows the step above.
        pub after: &'static [&'static [usize]],
        pub reads: &'static [usize],
    }

    pub fn declare(name: &str, version: u32, starter: &str, steps: &[Outline]) -> Declaration {
        let declare = |(place, step): (usize, &Outline)| {
            let after = (0..steps.len()).filter(|&other| follows(steps, place, other));
            StepDeclaration {
                after: after.map(|other| steps[other].name.to_owned()).collect(),
                reads: step.reads.iter().map(|&other| steps[other].name.to_owned()).collect(),
                ..StepDeclaration::new(step.kind, step.name, step.owner, &[])
            }
        };
        Declaration {
            steps: steps.iter().enumerate().map(declare).collect(),
            ..Declaration::new(name, version, starter)
        }
    }

    pub fn seconds(duration: Duration) -> u32 {
        duration.as_secs().try_into().unwrap_or(u32::MAX).max(1)
    }

    /// Whether `early` is done by the time that `late` starts.
    pub const fn comes_before(steps: &[Outline], early: usize, late: usize) -> bool {
        assert!(steps.len() <= amends_core::MAX_STEPS, "a flow has at most 32 steps");
        let (mut reached, mut to_visit) = (0_u64, 1_u64 << late);
        while to_visit != 0 {
            let step = to_visit.trailing_zeros() as usize;
            to_visit &= to_visit - 1;
            let mut other = 0;
            while other < steps.len() {
                if reached >> other & 1 == 0 && follows(steps, step, other) {
                    reached |= 1 << other;
                    to_visit |= 1 << other;
                }
                other += 1;
            }
        }
        reached >> early & 1 == 1
    }

    const fn follows(steps: &[Outline], step: usize, other: usize) -> bool {
        let &[mut after] = steps[step].after else { return step == other + 1 };
        while let [first, rest @ ..] = after {
            if *first == other {
                return true;
            }
            after = rest;
        }
        false
    }
}
