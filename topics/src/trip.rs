//! A trip: three bookings, one charge and an email.

use std::time::Duration;

use amends::flow;
use serde::{Deserialize, Serialize};

use crate::{Code, Receipt, Refused};

flow! {
    /// Books a trip, or leaves nothing booked.
    pub Trip(Request) = "trip", version 1, started by "bookings", cancel_after Duration::from_mins(15);
    /// Books the flight.
    Undoable Flight = "flight" in "flights"                              -> Result<Receipt, Refused>;
    /// Books the hotel.
    Undoable Hotel  = "hotel"  in "hotels"                               -> Result<Receipt, Refused>;
    /// Books the car.
    Undoable Car    = "car"    in "cars"                                 -> Result<Receipt, Refused>;
    /// Charges for all three. Once it has, the trip stands.
    Pivot    Charge = "charge" in "payments", reads [Flight, Hotel, Car] -> Result<Receipt, Refused>;
    /// Tells the customer.
    Retried  Email  = "email"  in "notifications", if spent [Wait]       -> Result<Receipt, Refused>;
}

/// What a customer wants. Every service sees it, so it refers to the customer and does not describe them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The customer's number.
    pub customer: Code,
    /// The flight's number.
    pub flight: Code,
    /// The hotel's code.
    pub hotel: Code,
    /// The class of car.
    pub car: Code,
}

/// A customer has asked for a trip of any kind.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Requested {
    /// The customer's number.
    pub customer: Code,
}

impl amends::Event for Requested {
    const TOPIC: &str = "trip-requests";
    const TYPE: &str = "trips.requested";

    fn key(&self) -> Option<String> {
        Some(self.customer.as_str().to_owned())
    }
}
