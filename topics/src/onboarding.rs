//! Taking a new customer on, in two versions that can be in flight side by side.

use amends::{Flow, Step};
use serde::{Deserialize, Serialize};

use crate::{Code, Receipt, Refused};

/// Who is being taken on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Customer {
    /// The customer's number.
    pub customer: Code,
    /// Whether a person must approve the contract before it is sent.
    #[serde(default)]
    pub needs_approval: bool,
}

/// A step of either version that orders something from a provider.
pub trait Ordered: Step<Flow: Flow<Input = Customer>, Output = Receipt, Rejection = Refused> {}

impl<S: Step<Flow: Flow<Input = Customer>, Output = Receipt, Rejection = Refused>> Ordered for S {}

/// The first version. It stays as it is for as long as it has sagas in flight.
#[allow(missing_docs, reason = "version 2 describes the steps")]
pub mod v1 {
    use std::time::Duration;

    use amends::{Never, flow};

    use super::{Customer, Receipt, Refused};

    flow! {
        pub Onboarding(Customer) = "onboarding", version 1, started by "crm", deadline Duration::from_hours(24);
        Undoable Record    = "record"    in "crm"                                -> Result<i64, Never>;
        Undoable Provision = "provision" in "accounts"                           -> Result<Receipt, Refused>;
        Undoable Draft     = "draft"     in "contracts", undo needs [Provision]  -> Result<(), Never>;
        Pivot    Dispatch  = "contract"  in "contracts"                          -> Result<Receipt, Refused>;
        Retried  Welcome   = "welcome"   in "mail"                               -> Result<Receipt, Refused>;
        Retried  FollowUp  = "follow-up" in "scheduler"                          -> Result<Receipt, Refused>;
    }
}

/// It waits out the scheduler, and adds a survey.
pub mod v2 {
    use std::time::Duration;

    use amends::{Never, flow};

    use super::{Customer, Receipt, Refused};

    flow! {
        /// Takes a customer on, or leaves them no access.
        pub Onboarding(Customer) = "onboarding", version 2, started by "crm", deadline Duration::from_hours(24);
        /// Makes the customer's record.
        Undoable Record    = "record"    in "crm"                                -> Result<i64, Never>;
        /// Creates their account.
        Undoable Provision = "provision" in "accounts"                           -> Result<Receipt, Refused>;
        /// Stages the contract. Access is revoked before it is discarded.
        Undoable Draft     = "draft"     in "contracts", undo needs [Provision]  -> Result<(), Never>;
        /// Sends it. Once it has gone, the customer stays.
        Pivot    Dispatch  = "contract"  in "contracts"                          -> Result<Receipt, Refused>;
        /// Welcomes them.
        Retried  Welcome   = "welcome"   in "mail"                               -> Result<Receipt, Refused>;
        /// Books a call. A person hears of trouble only when its deadline is at risk.
        Retried  FollowUp  = "follow-up" in "scheduler", if spent [Wait], within [Duration::from_mins(30)]
            -> Result<Receipt, Refused>;
        /// Invites them to a survey, if it can.
        Retried  Survey    = "survey"    in "mail", after [Welcome], if rejected [GoOn], if spent [GoOn]
            -> Result<Receipt, Refused>;
    }
}
