//! The least that each service must be allowed on Kafka.

use std::collections::{BTreeMap, BTreeSet};

use amends_core::wire::CONSOLE;
use serde::Serialize;

use crate::Manifest;

/// What one principal may do with some resources. Reading and writing each imply describing.
#[derive(Default, Serialize)]
pub(super) struct Grant {
    principal: String,
    operation: &'static str,
    topics: BTreeSet<String>,
    groups: BTreeSet<String>,
}

#[derive(clap::Args)]
pub(super) struct Principals {
    /// A service's principal, with {} for its name
    #[arg(long, value_name = "PATTERN", default_value = "User:{}", value_parser = pattern)]
    principal: String,
    /// That of its relay, which does all the writing [default: the service's own]
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    relay_principal: Option<String>,
}

impl Principals {
    /// `on_broker` puts a topic or a group into its namespace.
    pub(super) fn grants(&self, manifest: &Manifest, on_broker: impl Fn(&str) -> String) -> Vec<Grant> {
        let mut grants = BTreeMap::<_, Grant>::new();
        for topic in &manifest.topics {
            let readers = topic.readers.iter().map(|service| (service, "Read"));
            for (service, operation) in readers.chain(topic.writers.iter().map(|service| (service, "Write"))) {
                // The console's relay is inside its process.
                let relay = self.relay_principal.as_ref().filter(|_| operation == "Write" && service != CONSOLE);
                let principal = relay.unwrap_or(&self.principal).replace("{}", service);
                let grant = grants.entry((principal.clone(), operation)).or_default();
                (grant.principal, grant.operation) = (principal, operation);
                grant.topics.insert(on_broker(&topic.name));
                grant.groups.extend((operation == "Read").then(|| on_broker(service)));
            }
        }
        grants.into_values().collect()
    }
}

/// A shell script that passes its own arguments on to each `kafka-acls.sh`.
pub(super) fn script(grants: &[Grant]) -> String {
    let command = |Grant { principal, operation, topics, groups }: &Grant| {
        let principal = shlex::try_quote(principal).expect("an argument has no NUL");
        let resources = topics.iter().map(|topic| format!(" \\\n  --topic {topic}"));
        let resources: String = resources.chain(groups.iter().map(|group| format!(" \\\n  --group {group}"))).collect();
        format!("\n\nkafka-acls.sh \"$@\" --add --allow-principal {principal} --operation {operation}{resources}")
    };
    let head =
        "#!/bin/sh\n# Run it with --bootstrap-server HOST:PORT, and --command-config FILE if you need one.\nset -e";
    grants.iter().map(command).fold(head.to_owned(), |script, command| script + &command)
}

fn pattern(text: &str) -> Result<String, &'static str> {
    (text.contains("{}") && text.contains(':'))
        .then(|| text.to_owned())
        .ok_or("write it like User:{} or User:CN={}-relay")
}
