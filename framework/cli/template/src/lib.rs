//! A checkout across two services.

pub mod checkout;
pub mod orders;
pub mod stock;
