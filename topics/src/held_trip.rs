//! A trip that never has to cancel anything: it holds all three at once, pays, and then confirms.

use std::time::Duration;

use amends::flow;

use crate::{Receipt, Refused, trip::Request};

flow! {
    /// Books a trip, or lets its holds lapse.
    pub HeldTrip(Request) = "held-trip", version 1, started by "bookings", cancel_after Duration::from_mins(15);
    /// Holds a seat.
    Hold    Seat   = "seat"   in "flights"                       -> Result<Receipt, Refused>;
    /// Holds a room.
    Hold    Room   = "room"   in "hotels", after []              -> Result<Receipt, Refused>;
    /// Holds a car.
    Hold    Car    = "car"    in "cars", after []                -> Result<Receipt, Refused>;
    /// Charges for all three, which are then confirmed.
    Pivot   Charge = "charge" in "payments", after [Seat, Room, Car], reads [Seat, Room, Car] -> Result<Receipt, Refused>;
    /// Tells the customer, once they are.
    Retried Email  = "email"  in "notifications", if spent [Wait] -> Result<Receipt, Refused>;
}
