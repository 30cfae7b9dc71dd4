//! The checker. It uses none of the framework's rules, and none of its keys: it knows a provider's effect by what
//! was ordered, and reads the services' tables with plain SQL.

use std::collections::{BTreeMap, HashMap, HashSet};

use providers::{
    Effect, Operation,
    Provider::{self, Airline, Bank, CarHire, Hotel, Mail},
};

use crate::{
    environment::Environment,
    load::{Request, Trip},
};

/// Each step in order: its provider, and the service that owns it.
const STEPS: [(Provider, &str); 5] =
    [(Airline, "flights"), (Hotel, "hotels"), (CarHire, "cars"), (Bank, "payments"), (Mail, "notifications")];

/// What the books have for one step of one trip.
#[derive(Default)]
struct Transactions<'a> {
    orders: Vec<&'a str>,
    /// Where in the books each cancellation is.
    cancels: Vec<usize>,
}

/// What a service's ledger has for its step of one trip.
#[derive(sqlx::FromRow)]
struct LedgerSummary {
    saga: String,
    reference: Option<String>,
    was_with_a_person: bool,
}

/// Before anyone has retried anything: each saga that has not ended has a case in the console.
pub(crate) async fn left_without_a_case(env: &mut Environment) -> anyhow::Result<Vec<String>> {
    let mut violations =
        Vec::from_iter((!env.wait_until_idle().await?).then(|| "there is work that nobody does".to_owned()));
    let with_a_case: HashSet<String> =
        column(env, "console", "SELECT saga FROM console.cases WHERE state = 'open' AND saga IS NOT NULL").await?;
    let mut unended = Vec::new();
    for starter in env.starters() {
        unended.extend(column::<Vec<_>>(env, starter, "SELECT id FROM amends.sagas WHERE ended_at IS NULL").await?);
    }
    violations.extend(
        unended.iter().filter(|id| !with_a_case.contains(*id)).map(|id| format!("{id} has not ended, and has no case")),
    );
    Ok(violations)
}

/// At the end. Returns how many trips have each status, and the violations.
pub(crate) async fn run(env: &Environment, trips: &[Trip]) -> anyhow::Result<(BTreeMap<String, usize>, Vec<String>)> {
    let effects = env.system.books().await?.effects;
    let (books, mut violations) = read_books(&effects, trips);
    let statuses: HashMap<String, String> = pairs(env, "bookings", "SELECT id, status FROM amends.sagas").await?;
    let shown: HashMap<String, String> = pairs(env, "console", "SELECT id, status FROM console.sagas").await?;
    let mut ledgers = Vec::new();
    for (_, service) in STEPS {
        let summaries = "
            SELECT saga, min(reference) FILTER (WHERE happening = 'effect') AS reference, bool_or(happening = 'escalation') AS was_with_a_person
            FROM amends.ledger GROUP BY saga";
        let summaries: Vec<LedgerSummary> = sqlx::query_as(summaries).fetch_all(env.pool(service)).await?;
        ledgers.push(summaries.into_iter().map(|summary| (summary.saga.clone(), summary)).collect::<HashMap<_, _>>());
    }

    let mut counts = BTreeMap::<String, usize>::new();
    for (trip, transactions) in trips.iter().zip(&books) {
        let status = statuses.get(&trip.id).map_or("missing", String::as_str);
        *counts.entry(status.to_owned()).or_default() += 1;
        let summaries: Vec<_> = ledgers.iter().map(|ledger| ledger.get(&trip.id)).collect();
        let mut faults = judge(trip.request, status, transactions, &summaries);
        faults.extend(
            (shown.get(&trip.id).map(String::as_str) != Some(status))
                .then(|| format!("the console shows {:?}", shown.get(&trip.id))),
        );
        violations.extend(faults.into_iter().map(|fault| format!("{} is {status}, and {fault}", trip.id)));
    }
    let accepted = trips.iter().map(|trip| &trip.id).collect::<HashSet<_>>().len();
    violations.extend(
        (accepted != trips.len() || statuses.len() > accepted)
            .then(|| format!("{} requests made {} sagas", trips.len(), statuses.len())),
    );

    let counted: HashMap<String, i64> = pairs(env, "notifications", "SELECT customer, requests FROM loyalty").await?;
    let mut asked = BTreeMap::<&str, i64>::new();
    trips.iter().for_each(|trip| *asked.entry(&trip.customer).or_default() += 1);
    let miscounted = asked.into_iter().filter(|(customer, trips)| counted.get(*customer) != Some(trips));
    violations.extend(miscounted.map(|(customer, trips)| {
        format!("{customer} asked for {trips} trips, and the handler counted {:?}", counted.get(customer))
    }));
    let open = "SELECT concat('a case is still open: ', saga, ' ', cause, ': ', error) FROM console.cases WHERE closed_at IS NULL";
    violations.extend(column::<Vec<_>>(env, "console", open).await?);
    Ok((counts, violations))
}

/// For each trip, its dealings with each provider. It also returns the effects that belong to no trip.
fn read_books<'a>(effects: &'a [Effect], trips: &[Trip]) -> (Vec<[Transactions<'a>; 5]>, Vec<String>) {
    let names = |(place, Trip { id, number, .. }): (usize, &Trip)| {
        ["F", "H", "K"]
            .map(|letter| format!("{letter}-{number}"))
            .into_iter()
            .chain([id.clone()])
            .map(move |name| (name, place))
    };
    let mut owners: HashMap<String, usize> = trips.iter().enumerate().flat_map(names).collect();
    let (mut books, mut strays): (Vec<[Transactions<'_>; 5]>, _) =
        (trips.iter().map(|_| Default::default()).collect(), Vec::new());
    for (place, Effect { call, reference, subject, .. }) in effects.iter().enumerate() {
        let Some((&trip, step)) =
            owners.get(subject).zip(STEPS.iter().position(|(provider, _)| *provider == call.provider))
        else {
            strays.push(format!("{reference} is for {subject}, which nobody asked for"));
            continue;
        };
        if call.operation == Operation::Order {
            books[trip][step].orders.push(reference);
            owners.insert(reference.clone(), trip);
        } else {
            books[trip][step].cancels.push(place);
        }
    }
    (books, strays)
}

fn judge(
    request: Request,
    status: &str,
    transactions: &[Transactions<'_>; 5],
    summaries: &[Option<&LedgerSummary>],
) -> Vec<String> {
    let mut faults = match (request, status) {
        (Request::Possible, "compensated" | "failed") => vec!["nobody had refused or cancelled it".to_owned()],
        (Request::SoldOut, "completed") => vec!["its car was sold out".to_owned()],
        _ => Vec::new(),
    };
    for (step, ((provider, service), Transactions { orders, cancels })) in STEPS.iter().zip(transactions).enumerate() {
        let mut fault_if = |is_so: bool, fault: &str| faults.extend(is_so.then(|| format!("the {provider} {fault}")));
        fault_if(
            orders.len() > 1 || cancels.len() > 1,
            &format!("has {} orders and {} cancellations", orders.len(), cancels.len()),
        );
        match status {
            "completed" => fault_if(orders.is_empty() || !cancels.is_empty(), "has nothing booked"),
            "compensated" | "failed" => fault_if(orders.len() > cancels.len(), "still has its order"),
            _ => fault_if(step == 0, "waits for the end"),
        }
        let recorded = summaries[step].and_then(|summary| summary.reference.as_deref());
        fault_if(
            recorded.is_some_and(|recorded| !orders.contains(&recorded)),
            &format!("has never heard of what {service} has in its ledger"),
        );
        fault_if(
            step > 0 && !orders.is_empty() && transactions[step - 1].orders.is_empty(),
            "was asked before its turn",
        );
        // An undo waits for the later steps' undos, unless one of those is with a person.
        let is_excused = summaries[step + 1..].iter().flatten().any(|summary| summary.was_with_a_person);
        let is_early = transactions[step + 1..].iter().any(|later| {
            !later.orders.is_empty() && later.cancels.first().is_none_or(|then| Some(then) > cancels.first())
        });
        fault_if(!cancels.is_empty() && is_early && !is_excused, "cancelled ahead of a later step");
    }
    faults
}

async fn column<C: FromIterator<String>>(env: &Environment, owner: &str, query: &'static str) -> sqlx::Result<C> {
    Ok(sqlx::query_scalar::<_, String>(query).fetch_all(env.pool(owner)).await?.into_iter().collect())
}

pub(crate) async fn pairs<V>(env: &Environment, owner: &str, query: &'static str) -> sqlx::Result<HashMap<String, V>>
where
    V: for<'r> sqlx::Decode<'r, sqlx::Postgres> + sqlx::Type<sqlx::Postgres> + Send + Unpin,
{
    Ok(sqlx::query_as(query).fetch_all(env.pool(owner)).await?.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges a trip whose steps each have so many orders, and cancellations at these places in the books.
    fn faults(request: Request, status: &str, steps: &[(usize, &[usize])]) -> Vec<String> {
        let transactions = std::array::from_fn(|step| {
            let (orders, cancels) = steps.get(step).copied().unwrap_or_default();
            Transactions { orders: vec!["R"; orders], cancels: cancels.to_vec() }
        });
        judge(request, status, &transactions, &[None; 5])
    }

    #[test]
    fn a_whole_trip_and_a_clean_recovery_pass() {
        assert_eq!(faults(Request::Cancelled, "completed", &[(1, &[][..]); 5]), [""; 0]);
        assert_eq!(faults(Request::SoldOut, "compensated", &[(1, &[2]), (1, &[1])]), [""; 0]);
    }

    #[test]
    fn each_kind_of_violation_is_named() {
        let (whole, undone) = ([(1, &[][..]); 5], "compensated");
        let found = [
            (faults(Request::SoldOut, undone, &[(2, &[1, 2])]), "has 2 orders and 2 cancellations"),
            (faults(Request::SoldOut, undone, &[(1, &[])]), "still has its order"),
            (faults(Request::SoldOut, undone, &[(1, &[1]), (1, &[2])]), "cancelled ahead of a later step"),
            (faults(Request::SoldOut, undone, &[(0, &[]), (1, &[1])]), "was asked before its turn"),
            (faults(Request::Possible, "completed", &whole[..4]), "has nothing booked"),
            (faults(Request::Possible, "missing", &[]), "waits for the end"),
            (faults(Request::Possible, undone, &[(1, &[1])]), "nobody had refused or cancelled it"),
            (faults(Request::SoldOut, "completed", &whole), "its car was sold out"),
        ];
        for (faults, expected) in found {
            assert!(matches!(&faults[..], [only] if only.ends_with(expected)), "{faults:?} is not `{expected}`");
        }
    }
}
