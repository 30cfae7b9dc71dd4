//! Checks each order's rows against its end. It uses none of the framework's rules.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
};

use serde::Serialize;

use super::{NOTE, SERVICES, STARTER, STEPS, is_cancelled, rejecting_step, saga_id, undo_of};
use crate::{audit::pairs, environment::Environment};

/// What came of the orders.
#[derive(Default, Serialize)]
pub(crate) struct Summary {
    statuses: BTreeMap<String, usize>,
    /// How many steps, undos and events took effect.
    effects: usize,
    /// How many of them ran straight from Kafka, so that only an offset stood between a crash and their loss.
    effects_without_a_task: usize,
    effects_by_instance: BTreeMap<String, usize>,
}

#[derive(sqlx::FromRow)]
struct Effect {
    number: i64,
    action: String,
    instance: String,
    had_a_task: bool,
    /// All the databases are on one server, so this orders the effects of different services.
    at: amends_core::Timestamp,
}

/// Adds what is wrong with the first `orders` orders to `violations`.
pub(crate) async fn audit(env: &Environment, orders: u32, violations: &mut Vec<String>) -> anyhow::Result<Summary> {
    let mut effects = Vec::<Effect>::new();
    for service in SERVICES {
        effects.extend(sqlx::query_as("TABLE effects").fetch_all(env.pool(service)).await?);
    }
    effects.sort_by_key(|effect| effect.at);
    let (mut summary, mut actions) = (Summary::default(), HashMap::<i64, Vec<&str>>::new());
    for effect in &effects {
        actions.entry(effect.number).or_default().push(&effect.action);
        summary.effects += 1;
        summary.effects_without_a_task += usize::from(!effect.had_a_task);
        *summary.effects_by_instance.entry(effect.instance.clone()).or_default() += 1;
    }

    let statuses: HashMap<String, String> = pairs(env, STARTER, "SELECT id, status FROM amends.sagas").await?;
    let shown: HashMap<String, String> = pairs(env, "console", "SELECT id, status FROM console.sagas").await?;
    for number in 0..orders {
        let id = saga_id(number);
        let (status, shown) = (statuses.get(&id).map_or("missing", String::as_str), shown.get(&id));
        *summary.statuses.entry(status.to_owned()).or_default() += 1;
        let mut faults = judge(number, status, &actions.remove(&number.into()).unwrap_or_default());
        faults.extend((shown.map(String::as_str) != Some(status)).then(|| format!("the console shows {shown:?}")));
        violations.extend(faults.into_iter().map(|fault| format!("{id} is {status}, and {fault}")));
    }
    Ok(summary)
}

/// Whether the handler has had as many events as were published.
pub(crate) async fn are_all_noted(env: &Environment) -> sqlx::Result<bool> {
    let count = |action| format!("SELECT count(*) FROM effects WHERE action = '{action}'");
    Ok(env.count("billing", &count(NOTE)).await? >= env.count("stock", &count(STEPS[0])).await?)
}

/// What is wrong with an order that has `status`, and whose effects were `actions`, in order.
fn judge(number: u32, status: &str, actions: &[&str]) -> Vec<String> {
    let (notes, actions): (Vec<&str>, Vec<&str>) = actions.iter().partition(|&&action| action == NOTE);
    let unhindered = STEPS.iter().take_while(|&&step| rejecting_step(number) != Some(step)).count();
    let fewest = if is_cancelled(number) { 0 } else { unhindered };
    let is_possible = (fewest..=unhindered).map(history).any(|(end, history)| end == status && history == actions);
    let mut faults = Vec::from_iter((!is_possible).then(|| format!("its effects are {actions:?}")));
    let published = actions.iter().filter(|&&action| action == STEPS[0]).count();
    faults.extend(
        (notes.len() != published).then(|| format!("its {published} event(s) were handled {} time(s)", notes.len())),
    );
    faults
}

/// The status and the effects of an order that got through so many steps.
fn history(steps: usize) -> (&'static str, Vec<String>) {
    let done = STEPS[..steps].iter().map(|&step| step.to_owned());
    match steps {
        0 => ("failed", Vec::new()),
        _ if steps == STEPS.len() => ("completed", done.collect()),
        _ => ("compensated", done.chain(STEPS[..steps].iter().rev().map(|step| undo_of(step))).collect()),
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (orders, percent) =
            (self.statuses.values().sum::<usize>(), 100 * self.effects_without_a_task / self.effects.max(1));
        write!(f, "{orders} orders had {} effects, {percent}% of them straight from Kafka", self.effects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: u32 = 0;
    const DECLINED: u32 = 2;
    const CANCELLED: u32 = 5;
    const WHOLE: [&str; 5] = ["reserve", "pack", NOTE, "charge", "confirm"];

    #[test]
    fn each_possible_end_passes() {
        assert_eq!(judge(PLAIN, "completed", &WHOLE), [""; 0]);
        assert_eq!(judge(DECLINED, "compensated", &["reserve", "pack", "undo pack", "undo reserve", NOTE]), [""; 0]);
        assert_eq!(judge(CANCELLED, "completed", &WHOLE), [""; 0]);
        assert_eq!(judge(CANCELLED, "failed", &[]), [""; 0]);
    }

    #[test]
    fn an_effect_that_is_lost_repeated_out_of_order_or_at_odds_with_the_end_is_a_violation() {
        let wrong: [(u32, &str, &[&str]); 8] = [
            (PLAIN, "running", &WHOLE[..3]),
            (PLAIN, "failed", &[]),
            (PLAIN, "completed", &["reserve", "pack", "pack", NOTE, "charge", "confirm"]),
            (PLAIN, "completed", &STEPS),
            (PLAIN, "completed", &["reserve", NOTE, "pack", NOTE, "charge", "confirm"]),
            (DECLINED, "completed", &WHOLE),
            (DECLINED, "compensated", &["reserve", NOTE, "pack", "undo reserve", "undo pack"]),
            (CANCELLED, "compensated", &["reserve", NOTE, "pack", "undo pack"]),
        ];
        for (number, status, actions) in wrong {
            assert_eq!(judge(number, status, actions).len(), 1, "{status} {actions:?}");
        }
    }
}
