use std::time::Duration;

use amends_base::{Database, Health, KafkaSettings, terminal};
use amends_core::{Timestamp, wire::DEAD_LETTERS_TOPIC};
use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};

use super::AS_PUBLISHED;
use crate::{
    cursor::has_passed,
    kafka::{Cluster, SendResult, Sender},
    metrics::Metrics,
    outbox::{self, Event, PAGE_BYTES, PAGE_ROWS, page_of},
};

/// SQL: whether the outbox row `o` is one to send again. What is pending or parked is the relay's.
macro_rules! is_wanted {
    ($since:literal, $topics:literal) => {
        concat!(
            "o.created_at >= ",
            $since,
            " AND (o.topic = ANY (",
            $topics,
            ") OR cardinality(",
            $topics,
            ") = 0) AND ",
            has_passed!(),
            " AND NOT EXISTS (SELECT FROM amends.parked p WHERE p.id = o.id)"
        )
    };
}

#[derive(clap::Args)]
pub(super) struct Replay {
    /// From when: a time such as 2026-03-01T08:00:00Z, a date in UTC, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Since,
    /// Only this topic. May be given more than once
    #[arg(long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Since {
    Time(Timestamp),
    Age(Duration),
}

impl Replay {
    pub(super) async fn run(&self, database: &Database, kafka: &KafkaSettings) -> anyhow::Result<()> {
        let cluster = Cluster::connect(kafka)?;
        cluster.topic_error(DEAD_LETTERS_TOPIC).await?;
        let since = self.since.resolve(database).await?;

        let poll = concat!(
            "SELECT o.topic, count(*), min(o.id), max(o.id) FROM amends.outbox o, amends.relay_cursor c WHERE ",
            is_wanted!("$1", "$2"),
            " GROUP BY o.topic"
        );
        let mut tx = database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        let topics: Vec<(String, i64, i64, i64)> =
            sqlx::query_as(poll).bind(since).bind(&self.topics).fetch_all(&mut *tx).await?;
        tx.commit().await?;
        if let Some(absent) = self.topics.iter().find(|&wanted| !topics.iter().any(|(topic, ..)| topic == wanted)) {
            bail!("the outbox has no sent event of `{absent}` since then, so nothing was sent. {AS_PUBLISHED}");
        }
        for (topic, ..) in &topics {
            if let Some(error) = cluster.topic_error(topic).await? {
                bail!("{error}, so nothing was sent: create it, or choose others with --topic");
            }
        }

        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} events, {eta} to go")?;
        let progress = ProgressBar::new(topics.iter().map(|topic| topic.1.unsigned_abs()).sum()).with_style(style);
        let source = outbox::source(database).await?;
        let mut sender = Sender::new(cluster, Health::default().check("delivery"), Metrics::new())?;
        let page = page_of!(
            "amends.outbox o, amends.relay_cursor c WHERE o.id BETWEEN $3 AND $4 AND ",
            is_wanted!("$5", "$6")
        );
        let mut next = topics.iter().map(|topic| topic.2).min().unwrap_or(1);
        let last = topics.iter().map(|topic| topic.3).max().unwrap_or(0);
        while next <= last {
            // A bounded range of ids keeps each query short, however few of its rows are wanted.
            let end = last.min(next + 16 * PAGE_ROWS);
            let page = sqlx::query_as(page).bind(PAGE_ROWS).bind(PAGE_BYTES).bind(next).bind(end);
            let events: Vec<Event> = database.fetch_all(page.bind(since).bind(&self.topics)).await?;
            for (event, result) in events.iter().zip(sender.send(&events, &[], &source).await?) {
                if let SendResult::Refused(why) | SendResult::TopicClosed(why) = result {
                    progress.abandon();
                    bail!("Kafka refused event {}: {why}. Mend that and replay again", event.event_id);
                }
            }
            progress.inc(events.len() as u64);
            next = events.last().map_or(end, |event| event.id) + 1;
        }
        progress.finish_and_clear();
        Ok(terminal::print(format!("Events sent again: {}", progress.position()))?)
    }
}

impl Since {
    async fn resolve(self, database: &Database) -> sqlx::Result<Timestamp> {
        match self {
            Self::Time(time) => Ok(time),
            Self::Age(age) => {
                let then = sqlx::query_as("SELECT now() - make_interval(secs => $1)").bind(age.as_secs_f64());
                Ok(database.fetch_one::<(_,)>(then).await?.0)
            }
        }
    }
}

fn since(text: &str) -> Result<Since, &'static str> {
    let midnight = || text.parse::<chrono::NaiveDate>().map(|date| date.and_time(chrono::NaiveTime::MIN).and_utc());
    // The second form is how psql prints a time.
    let time = text.parse().or_else(|_| chrono::DateTime::parse_from_str(text, "%F %T%.f%#z").map(Into::into));
    (time.or_else(|_| midnight()).map(Since::Time))
        .or_else(|_| humantime::parse_duration(text).map(Since::Age))
        .map_err(|_| "give a time with its zone (2026-03-01T08:00:00Z), a date in UTC (2026-03-01) or an age (2h)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_its_zone() {
        let midnight = Since::Time("2026-03-01T00:00:00Z".parse().unwrap());
        for text in ["2026-03-01", "2026-03-01T01:00:00+01:00", "2026-02-28 19:00:00.000-05"] {
            assert_eq!(since(text), Ok(midnight), "{text}");
        }
        assert_eq!(since("90m"), Ok(Since::Age(Duration::from_secs(5400))));
        assert!(since("2026-03-01 08:00:00").is_err());
    }
}
