//! The customers who place orders.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{MissedTickBehavior, interval};

use super::is_cancelled;
use crate::{Schedule, faults::MIN_GAP, sleep_ms};

const CLIENTS: usize = 64;

/// Places each order until one of the instances at `urls` has accepted it.
///
/// Orders keep step with the trips, and are spread over the time between two faults, so that each fault meets some in flight.
pub(crate) async fn place_all(urls: &[String], schedule: &Schedule, seed: u64) -> anyhow::Result<()> {
    let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(2)).build()?;
    let mut ticks = interval(MIN_GAP * (schedule.faults + 1) / schedule.sagas);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let numbers = stream::unfold((0..schedule.orders_left.get(), ticks), async |(mut numbers, mut ticks)| {
        let number = numbers.next()?;
        while number >= schedule.accepted.get() {
            sleep_ms(20).await;
        }
        ticks.tick().await;
        Some((number, (numbers, ticks)))
    });
    let place = async |number: u32| {
        let mut random = fastrand::Rng::with_seed(seed ^ u64::from(number));
        let cancel_after = random.u64(..100);
        let mut url = || format!("{}/orders/{number}", urls[random.usize(..urls.len())]);
        while !http.post(url()).send().await.is_ok_and(|answer| answer.status().is_success()) {
            sleep_ms(100).await;
        }
        if is_cancelled(number) {
            sleep_ms(cancel_after).await;
            let _any_answer = http.delete(url()).send().await;
        }
        schedule.orders_left.update(|left| left - 1);
    };
    numbers.for_each_concurrent(CLIENTS, place).await;
    Ok(())
}
