//! The orders service. It starts checkouts, and its step is external: it calls a bank.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use amends::prelude::*;

use crate::checkout::{Charge, Checkout, Declined};

/// Stands in for a bank. Like a real one, it books each idempotency key once.
#[derive(Clone, Default)]
pub struct Bank(Arc<Mutex<HashMap<String, u32>>>);

/// Gives the service its flow and its steps.
pub fn build(service: Service, bank: Bank) -> Service {
    // What the bank's documentation promises. It decides whether a call in doubt may be repeated.
    let contract = Contract::idempotent_for(Duration::from_hours(24));
    service.starts(Checkout).external_step(Charge, bank, contract)
}

impl Call<Charge> for Bank {
    async fn call(&self, cx: &Context<Charge>) -> StepResult<Charge> {
        let is_accepted = self.charge(cx.key(), cx.input().cents);
        if is_accepted { Ok(()) } else { reject(Declined) }
    }
}

impl Bank {
    /// All that it has taken.
    pub fn cents(&self) -> u32 {
        self.0.lock().unwrap().values().sum()
    }

    /// It declines anything over 10,000 cents.
    fn charge(&self, key: &str, cents: u32) -> bool {
        let is_accepted = cents <= 10_000;
        if is_accepted {
            self.0.lock().unwrap().entry(key.to_owned()).or_insert(cents);
        }
        is_accepted
    }
}
