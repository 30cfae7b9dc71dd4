use amends_base::{Database, terminal};
use amends_core::check_topic;
use anyhow::{Context, ensure};

use crate::adopted;

#[derive(clap::Args)]
pub(super) struct Adopt {
    /// The table, named as in SQL: outbox, or shop."Outbox"
    table: String,
    /// What goes before `aggregatetype` to make the topic's name [default: the one that the table was adopted
    /// with, or outbox.event.]
    #[arg(long, value_name = "PREFIX")]
    topic_prefix: Option<String>,
    /// Give the table back: its new rows are no longer sent
    #[arg(long, conflicts_with = "topic_prefix")]
    undo: bool,
}

impl Adopt {
    pub(super) async fn run(&self, database: &Database) -> anyhow::Result<()> {
        let find = "SELECT oid::regclass::text FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p')";
        let found = database.fetch_all::<(String,)>(sqlx::query_as(find).bind(&self.table)).await;
        let no_table = || format!("there is no table `{}`", self.table);
        let (table,) = found.with_context(no_table)?.pop().with_context(no_table)?;

        let earlier = adopted::tables(database).await?.into_iter().find(|adopted| adopted.name == table);
        ensure!(earlier.is_some() || !self.undo, "{table} is not adopted");
        let prefix = self.topic_prefix.clone().or(earlier.map(|earlier| earlier.topic_prefix));
        let prefix = prefix.as_deref().unwrap_or("outbox.event.");
        check_topic(&format!("{prefix}x")).context("--topic-prefix cannot begin a topic's name")?;

        let (change, outcome) = if self.undo {
            (
                sqlx::query("SELECT amends.unadopt($1::text::regclass)").bind(&table),
                format!("New rows of {table} are no longer sent."),
            )
        } else {
            let outcome = format!(
                "Each new row of {table} now goes to the topic {prefix}<aggregatetype>. Rows already there do not.\n\
                 To undo this, run the same command with --undo."
            );
            (sqlx::query("SELECT amends.adopt($1::text::regclass, $2)").bind(&table).bind(prefix), outcome)
        };
        // Changing a trigger waits for the table's users, and new ones wait behind it.
        let mut tx = database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '5s'").await?;
        change.execute(&mut *tx).await.with_context(|| format!("cannot change the trigger on {table}"))?;
        tx.commit().await?;
        Ok(terminal::print(outcome)?)
    }
}
