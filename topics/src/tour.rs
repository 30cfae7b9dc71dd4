//! A trip with choices: any number of flights, another hotel if the first is full, and perhaps no car.

use amends::flow;
use serde::{Deserialize, Serialize};

use crate::{Code, Receipt, Refused};

flow! {
    /// Books a tour, or leaves nothing booked.
    pub Tour(Request) = "tour", version 1, started by "bookings";
    /// Books each flight.
    Undoable Flights    = "flight"      in "flights", each [|tour| tour.flights.len()] -> Result<Receipt, Refused>;
    /// Books the hotel that the customer asked for.
    Undoable Hotel      = "hotel"       in "hotels", if rejected [GoOn]                -> Result<Receipt, Refused>;
    /// Asks whether another will do.
    Kept     Offer      = "offer"       in "bookings", instead of [Hotel]              -> Result<(), Refused>;
    /// Books that one.
    Undoable OtherHotel = "other-hotel" in "hotels", instead of [Hotel]                -> Result<Receipt, Refused>;
    /// Books the car, if one is wanted.
    Undoable Car        = "car"         in "cars", when [|tour| tour.car.is_some()]    -> Result<Receipt, Refused>;
    /// Charges for whatever was booked.
    Pivot    Charge     = "charge"      in "payments", reads [Flights, Hotel, OtherHotel, Car] -> Result<Receipt, Refused>;
}

/// What a customer wants.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The customer's number.
    pub customer: Code,
    /// The flights' numbers.
    pub flights: Vec<Code>,
    /// The hotel's code.
    pub hotel: Code,
    /// The class of car.
    pub car: Option<Code>,
}
