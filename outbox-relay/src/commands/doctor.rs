use std::{collections::BTreeSet, time::Duration};

use amends_base::{Database, schema, settings, terminal};
use amends_core::{
    check_topic,
    text::{error_chain, one_line},
    wire::DEAD_LETTERS_TOPIC,
};
use anyhow::ensure;
use uuid::Uuid;

use super::parked;
use crate::{adopted, kafka::Cluster, one_row, outbox, readiness, status::Status};

/// What the relay's role needs, by table.
const GRANTS: &[(&str, &[&str])] = &[
    ("migrations", &["SELECT"]),
    ("installation", &["SELECT"]),
    ("relay_lease", &["SELECT", "UPDATE"]),
    ("relay_cursor", &["SELECT", "UPDATE"]),
    ("scheduled", &["SELECT", "UPDATE", "DELETE"]),
    ("outbox", &["SELECT", "INSERT", "UPDATE", "DELETE"]),
    ("parked", &["SELECT", "INSERT", "UPDATE", "DELETE"]),
];

#[derive(clap::Args)]
pub(super) struct Doctor {
    /// A topic that must exist, besides those of recent events. May be given more than once
    #[arg(long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    faults: usize,
}

impl Doctor {
    pub(super) async fn run(&self, settings: &settings::Args) -> anyhow::Result<()> {
        let mut report = Report::default();
        let mut topics = BTreeSet::from_iter(self.topics.iter().cloned());
        if let Err(error) = check_postgres(settings, &mut report, &mut topics).await {
            report.fault(
                &error_chain(error.as_ref()),
                "check DATABASE_URL, and that the server takes connections from here",
            );
        }
        if let Err(error) = check_kafka(settings, &mut report, &topics).await {
            report.fault(
                &error_chain(error.as_ref()),
                "check KAFKA_BROKERS, and the TLS and SASL settings in AMENDS_KAFKA_*",
            );
        }
        terminal::print(report.lines.join("\n"))?;
        ensure!(report.faults == 0, "{} of the checks failed", report.faults);
        Ok(())
    }
}

async fn check_postgres(
    args: &settings::Args,
    report: &mut Report,
    topics: &mut BTreeSet<String>,
) -> anyhow::Result<()> {
    let settings = args.database.resolve()?;
    let database = Database::connect_in_any_encoding(&settings).await?;
    let server = "
        SELECT current_setting('server_version_num')::int / 10000, current_setting('transaction_read_only')::bool,
               quote_ident(current_user), has_schema_privilege(to_regnamespace('amends'), 'USAGE')";
    let (major, read_only, role, may_use): (i32, bool, String, Option<bool>) =
        database.fetch_one(sqlx::query_as(server)).await?;
    report.fine(&format!("PostgreSQL {major} answers at {settings}"));
    if !database.stores_any_text() {
        let encoding = database.encoding();
        report.note(&format!("the encoding is {encoding}, which suits a relay. A service or the console needs UTF8"));
    }
    if major < 15 {
        report.fault("the server is too old", "upgrade it to PostgreSQL 15 or later");
    }
    if read_only {
        report.fault("the session is read-only", "point DATABASE_URL at the primary");
    }

    let mut grants = Vec::new();
    if may_use == Some(false) {
        grants.push(format!("GRANT USAGE ON SCHEMA amends TO {role};"));
    }
    for (table, rights) in GRANTS {
        let lacking = "
            SELECT string_agg(needed, ', ') FROM pg_class c, unnest($2::text[]) needed
            WHERE c.relnamespace = to_regnamespace('amends') AND c.relname = $1 AND NOT has_table_privilege(c.oid, needed)";
        let (lacking,): (Option<String>,) =
            database.fetch_one(sqlx::query_as(lacking).bind(table).bind(rights)).await?;
        grants.extend(lacking.map(|rights| format!("GRANT {rights} ON amends.{table} TO {role};")));
    }
    if !grants.is_empty() {
        report.fault(
            &format!("the role {role} lacks grants"),
            &format!("as the schema's owner, run\n{}", grants.join("\n")),
        );
        return Ok(());
    }
    if !schema::AMENDS.is_current(&database).await? {
        report.fault("the schema `amends` is missing or out of date", "run `outbox-relay migrate`");
        return Ok(());
    }
    report.fine(&format!("the schema `amends` is up to date, and the role {role} has every grant that a relay needs"));

    check_outbox(&database, report, topics).await
}

/// Looks for evidence that events get into the outbox, and out of it.
async fn check_outbox(database: &Database, report: &mut Report, topics: &mut BTreeSet<String>) -> anyhow::Result<()> {
    for table in adopted::tables(database).await? {
        match table.fault() {
            Some(fault) => report.fault(&fault.finding, &fault.remedy),
            None => {
                report.fine(&format!("each new row of {} goes to {}<aggregatetype>", table.name, table.topic_prefix))
            }
        }
    }
    if !outbox::is_indexed(database).await? {
        report.fault(
            "the outbox lacks the index that it is read by",
            "let a restore finish, or else run\nCREATE INDEX CONCURRENTLY outbox_xid ON amends.outbox (xid, id);",
        );
    }
    let emptied = one_row::missing(database).await?;
    if !emptied.is_empty() {
        report.fault(&format!("the row of {} is gone", emptied.join(" and of ")), "start a relay, which puts it back");
        return Ok(());
    }

    let is_stale = readiness::is_cursor_stale(database).await?;
    let status = Status::read(database).await?;
    let is_led = status.leader.is_some();
    match (readiness::stall(&status).filter(|_| is_stale), status.leader) {
        (Some(stall), _) => {
            report.fault(&stall, "start a relay, or read the cause in the log or /readyz of one that runs")
        }
        (None, Some(leader)) => report.fine(&format!("{leader} leads. Pending: {}", status.pending)),
        (None, None) => report.note(&format!("no relay leads. Pending: {}", status.pending)),
    }
    if is_led && let Some(event) = locked_scheduled_event(database).await? {
        report.fault(
            &format!("the scheduled event {event} is overdue, and holds up the later events of its key"),
            "end the open transaction that has locked its row in amends.scheduled, as `amends.unschedule` does",
        );
    }
    for parked in parked::by_topic(database).await? {
        report.fault(&format!("events are parked, {parked}"), "remove the cause, or see `outbox-relay parked --help`");
        topics.insert(parked.topic);
    }
    let recent = "SELECT DISTINCT topic FROM (SELECT topic FROM amends.outbox ORDER BY id DESC LIMIT 100000) recent";
    topics.extend(database.fetch_all::<(String,)>(sqlx::query_as(recent)).await?.into_iter().map(|(topic,)| topic));
    Ok(())
}

/// The earliest scheduled event, if it is long overdue and a second does not move it.
async fn locked_scheduled_event(database: &Database) -> sqlx::Result<Option<Uuid>> {
    let earliest = "SELECT event_id FROM amends.scheduled WHERE due_at < now() - $1 ORDER BY due_at, place LIMIT 1";
    let earliest =
        async || database.fetch_all::<(Uuid,)>(sqlx::query_as(earliest).bind(readiness::STALLED_AFTER)).await;
    let before = earliest().await?;
    let Some(&(event,)) = before.first() else { return Ok(None) };
    tokio::time::sleep(Duration::from_secs(1)).await;
    Ok((earliest().await? == before).then_some(event))
}

async fn check_kafka(args: &settings::Args, report: &mut Report, topics: &BTreeSet<String>) -> anyhow::Result<()> {
    let settings = args.kafka.resolve()?;
    let cluster = Cluster::connect(&settings)?;
    let no_cases = cluster.topic_error(DEAD_LETTERS_TOPIC).await?;
    report.fine(&format!("Kafka answers at {}", settings.brokers()));
    if let Some(error) = no_cases {
        report.note(&format!("{error}, so parked events show in `status` and the metrics but open no case"));
    }
    let existing = cluster.topics().await?;
    for topic in topics {
        match if existing.contains(topic) { None } else { cluster.topic_error(topic).await? } {
            None => report.fine(&format!("topic `{}` exists", settings.on_broker(topic))),
            Some(error) if check_topic(topic).is_err() => {
                report
                    .fault(&error, "publish its events under a valid name, then `outbox-relay parked discard --topic`");
            }
            Some(error) => report.fault(&error, "create it, and allow this Kafka user to write to it"),
        }
    }
    Ok(())
}

impl Report {
    fn fine(&mut self, finding: &str) {
        self.add("ok", finding);
    }

    fn note(&mut self, finding: &str) {
        self.add("note", finding);
    }

    fn fault(&mut self, finding: &str, remedy: &str) {
        self.faults += 1;
        self.add("FAIL", finding);
        format!("To mend it, {remedy}").lines().for_each(|line| self.add("", line));
    }

    fn add(&mut self, label: &str, line: &str) {
        self.lines.push(format!("{label:5} {}", one_line(line, 2048)));
    }
}
