/// Declares a flow: a type for it, and one for each step. Every service in the flow uses the same
/// declaration, so it belongs in a crate that they share.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Serialize, Deserialize)] pub struct Order { lines: Vec<u64>, is_a_gift: bool }
/// # #[derive(Serialize, Deserialize)] pub struct Hold;
/// # #[derive(Serialize, Deserialize)] pub struct Payment;
/// # #[derive(Debug, Serialize, Deserialize)] pub struct No;
/// # use std::time::Duration;
/// use amends::prelude::*;
///
/// flow! {
///     pub Checkout(Order) = "checkout", version 1, started by "orders", deadline Duration::from_mins(10);
///     Undoable Reserve = "reserve" in "stock", each [|order| order.lines.len()] -> Result<Hold, No>;
///     Kept     Screen  = "screen"  in "fraud", after []                         -> Result<(), No>;
///     Pivot    Charge  = "charge"  in "payments", after [Reserve, Screen]       -> Result<Payment, No>;
///     Retried  Wrap    = "wrap"    in "stock", when [|order| order.is_a_gift]   -> Result<(), Never>;
///     Retried  Ship    = "ship"    in "shipping", reads [Reserve]               -> Result<(), Never>;
/// }
///
/// assert!(Checkout::check().is_ok());
/// ```
///
/// A step's [`kind`](crate::kind) is its place around the pivot. These may follow its owner, in any order:
///
/// | | |
/// |---|---|
/// | `after [A, B]` | What it follows. By default, the step above it. |
/// | `reads [A]` | The earlier steps whose outputs it may ask its [`Context`](crate::Context) for. |
/// | `when [\|input\| bool]` | It runs only if this holds. One that is not wanted counts as done. |
/// | `each [\|input\| count]` | It runs this many times, side by side, each with its own key and undo. |
/// | `instead of [A]` | It runs only if the saga went on without `A`. |
/// | `if rejected [POLICY]` | `Compensate` (the default before the pivot), `GoOn`, `Wait` or `Ask`. |
/// | `if spent [POLICY]` | The same, when its attempts or its time run out with no doubt left. The default is `Ask`. |
/// | `within [DURATION]` | Its deadline, from its start. |
/// | `undo after [A]` | Its *order* edges. By default, every later step. |
/// | `undo needs [A]` | Its undo waits for evidence that these have left no effect. |
/// | `undo calls [N]` | Its share of a recovery's external calls. |
/// | `undo options ["a", "b"]` | What a person picks from, to accept that its effect stays. |
///
/// These may follow the starter, each with a constant [`Duration`](std::time::Duration):
///
/// | | |
/// |---|---|
/// | `deadline` | How long a saga may take before a person is told. The default is an hour. |
/// | `cancel_after` | A deadline that also cancels the saga. |
/// | `patience` | How long an undo waits for a silent service. The default is 15 minutes. |
/// | `recovery` | How long undos may go on before they go to a person. By default, as long as their attempts last. |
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
            $(, $setting:ident $value:expr)*;
        $(
            $(#[$step_attribute:meta])*
            $kind:ident $step:ident = $step_name:literal in $owner:literal
                $(, $($word:ident)+ [$($argument:tt)*])* -> $result:ty;
        )+
    ) => {
        $(#[$flow_attribute])*
        #[derive(Debug, Clone, Copy)]
        $visibility struct $flow;

        $(
            $(#[$step_attribute])*
            #[derive(Debug, Clone, Copy)]
            $visibility struct $step;
        )+

        const _: () = {
            #[allow(dead_code)]
            enum StepOfThisFlow { $($step),+ }

            const STEPS: &[$crate::macro_support::Outline<$input>] = &[$({
                #[allow(unused_mut)]
                let mut step = $crate::macro_support::Outline::<$input>::new::<<$result as $crate::macro_support::Sides>::Err>(
                    $crate::macro_support::StepKind::$kind, $step_name, $owner,
                );
                $($crate::flow_option!(step, StepOfThisFlow, $($word)+ [$($argument)*]);)*
                step
            }),+];

            $(
                impl $crate::Step for $step {
                    type Flow = $flow;
                    type Kind = $crate::kind::$kind;
                    type Output = <$result as $crate::macro_support::Sides>::Ok;
                    type Rejection = <$result as $crate::macro_support::Sides>::Err;
                    const NAME: &'static str = $step_name;
                    const RUNS_ONCE: bool = STEPS[StepOfThisFlow::$step as usize].runs_once();
                }

                $($crate::flow_reads!($step, STEPS, StepOfThisFlow, $($word)+ [$($argument)*]);)*
            )+

            impl $crate::Flow for $flow {
                type Input = $input;

                fn declaration() -> $crate::macro_support::Declaration {
                    #[allow(unused_mut)]
                    let mut flow = $crate::macro_support::declare($name, $version, $starter, STEPS);
                    $($crate::macro_support::flow_setting::$setting(&mut flow, const { $value });)*
                    flow
                }

                fn counts(input: &$input) -> ::std::collections::BTreeMap<::std::string::String, u32> {
                    $crate::macro_support::counts(STEPS, input)
                }

                fn cache() -> &'static $crate::macro_support::Cache {
                    static CACHE: $crate::macro_support::Cache = $crate::macro_support::Cache::new();
                    &CACHE
                }
            }
        };
    };
}

/// Sets one option on the outline of a step.
#[doc(hidden)]
#[macro_export]
macro_rules! flow_option {
    ($step:ident, $all:ident, after [$($other:ident),*]) => { $step.after = Some(&[$($all::$other as usize),*]) };
    ($step:ident, $all:ident, reads [$($other:ident),*]) => { $step.reads = &[$($all::$other as usize),*] };
    ($step:ident, $all:ident, when [$test:expr]) => { $step.when = Some($test) };
    ($step:ident, $all:ident, each [$count:expr]) => { $step.each = Some($count) };
    ($step:ident, $all:ident, instead of [$other:ident]) => { $step.instead_of = Some($all::$other as usize) };
    ($step:ident, $all:ident, if rejected [$policy:ident]) => { $step.if_rejected = Some($crate::macro_support::Policy::$policy) };
    ($step:ident, $all:ident, if spent [$policy:ident]) => { $step.if_spent = Some($crate::macro_support::Policy::$policy) };
    ($step:ident, $all:ident, within [$time:expr]) => { $step.within = Some($time) };
    ($step:ident, $all:ident, undo after [$($other:ident),*]) => { $step.undo_after = Some(&[$($all::$other as usize),*]) };
    ($step:ident, $all:ident, undo needs [$($other:ident),*]) => { $step.undo_needs = &[$($all::$other as usize),*] };
    ($step:ident, $all:ident, undo calls [$share:expr]) => { $step.undo_calls = Some($share) };
    ($step:ident, $all:ident, undo options [$($option:literal),*]) => { $step.undo_options = &[$($option),*] };
    ($step:ident, $all:ident, $($unknown:tt)*) => {
        compile_error!(concat!("`", stringify!($($unknown)*), "` is no option of a step: the documentation of `flow!` lists them"))
    };
}

/// Lets a step read what it says that it does, if that has run by then.
#[doc(hidden)]
#[macro_export]
macro_rules! flow_reads {
    ($step:ident, $steps:ident, $all:ident, reads [$($read:ident),*]) => {$(
        impl $crate::Reads<$read> for $step {}

        assert!(
            $crate::macro_support::comes_before($steps, $all::$read as usize, $all::$step as usize),
            concat!("step `", stringify!($step), "` reads `", stringify!($read), "`, which has not run by then"),
        );
    )*};
    ($($another_option:tt)*) => {};
}
