//! Which code has shared a transaction, and what came of that.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
};

use amends::stepping::Attempt;
use uuid::Uuid;

use crate::explore::without_item;

/// A handler, or a phase of a local step.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code {
    service: String,
    site: String,
}

#[derive(Default)]
pub(crate) struct Sharing {
    /// The code that gets a transaction of its own, as under `Limits::alone`.
    pub(crate) isolated: Vec<Code>,
    /// The code that has run in a transaction with other attempts.
    pub(crate) shared: BTreeSet<Code>,
    /// A line for each attempt that failed behind others, and then worked alone.
    pub(crate) clashes: Vec<String>,
    /// By task, the line of an attempt that has failed behind others and has yet to run alone.
    inconclusive: HashMap<Uuid, String>,
}

impl Code {
    fn new(service: &str, site: &str) -> Self {
        Self { service: service.to_owned(), site: without_item(site) }
    }
}

impl Sharing {
    pub(super) fn is_isolated(&self, service: &str, site: &str) -> bool {
        self.isolated.contains(&Code::new(service, site))
    }

    /// Takes in the attempts of one transaction, and returns lines for the timeline.
    pub(super) fn observe(&mut self, service: &str, attempts: &[Attempt]) -> Vec<String> {
        let mut lines = Vec::new();
        if attempts.len() > 1 {
            self.shared.extend(attempts.iter().map(|attempt| Code::new(service, &attempt.site)));
            lines.push(format!("runs {} in one transaction", sites(attempts)));
        }
        for (place, Attempt { task, site, error, is_inconclusive }) in attempts.iter().enumerate() {
            let earlier = self.inconclusive.remove(task);
            match error {
                None => self.clashes.extend(earlier),
                Some(error) if *is_inconclusive => {
                    let behind = sites(attempts[..place].iter().filter(|attempt| attempt.error.is_none()));
                    lines.push(format!("`{site}` fails behind {behind}, and is to run again alone ({error})"));
                    self.inconclusive
                        .insert(*task, format!("{} fails behind {behind}: {error}", Code::new(service, site)));
                }
                Some(_) => {}
            }
        }
        lines
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in `{}`", self.site, self.service)
    }
}

fn sites<'a>(attempts: impl IntoIterator<Item = &'a Attempt>) -> String {
    attempts.into_iter().map(|attempt| format!("`{}`", attempt.site)).collect::<Vec<_>>().join(", ")
}
