//! A trip: three bookings, one charge and an email.

use std::time::Duration;

use amends::{Never, flow};
use serde::{Deserialize, Serialize};

flow! {
    /// Books a trip, or leaves nothing booked.
    pub Trip(Request) = "trip", version 1, started by "bookings", deadline Duration::from_secs(15 * 60);
    /// Books the flight.
    Undoable Flight = "flight" in "flights"                             -> Result<Booking, Refused>;
    /// Books the hotel.
    Undoable Hotel  = "hotel"  in "hotels"                              -> Result<Booking, Refused>;
    /// Books the car.
    Undoable Car    = "car"    in "cars"                                -> Result<Booking, Refused>;
    /// Charges for all three. Once it has, the trip stands.
    Pivot    Charge = "charge" in "payments", reads [Flight, Hotel, Car] -> Result<Booking, Refused>;
    /// Tells the customer.
    Retried  Email  = "email"  in "notifications"                       -> Result<(), Never>;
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

/// 1 to 64 letters, digits, `-` and `_`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Code(String);

/// A provider's receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Booking {
    /// The provider's name for it.
    pub reference: String,
    /// What it costs.
    pub cents: u64,
}

/// A provider's final no, in its own words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused(pub String);

impl Code {
    /// The code as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Code {
    type Error = &'static str;

    fn try_from(code: String) -> Result<Self, Self::Error> {
        let valid =
            (1..=64).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        if valid { Ok(Self(code)) } else { Err("must be 1 to 64 letters, digits, `-` and `_`") }
    }
}
