use amends_base::{Database, terminal};
use amends_core::check_topic;
use anyhow::{Context, ensure};
use sqlx::{AssertSqlSafe, Executor};

const COLUMNS: [&str; 5] = ["id", "aggregatetype", "aggregateid", "type", "payload"];

#[derive(clap::Args)]
pub(super) struct Adopt {
    /// The table, named as in SQL: outbox, or shop."Outbox"
    table: String,
    /// What goes before `aggregatetype` to make the topic's name
    #[arg(long, default_value = "outbox.event.", value_name = "PREFIX")]
    topic_prefix: String,
}

impl Adopt {
    pub(super) async fn run(&self, database: &Database) -> anyhow::Result<()> {
        check_topic(&format!("{}x", self.topic_prefix)).context("--topic-prefix cannot begin a topic's name")?;
        // Creating a trigger waits for the table's writers, and new writers wait behind it.
        let mut tx = database.begin_with("BEGIN; SET LOCAL lock_timeout = '5s'").await?;
        let describe = "
            SELECT c.oid::regclass::text,
                   ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped),
                   format('CREATE OR REPLACE TRIGGER amends_adopted AFTER INSERT ON %s '
                          'FOR EACH ROW EXECUTE FUNCTION amends.forward_adopted(%L)', c.oid::regclass, $2)
            FROM pg_class c WHERE c.oid = to_regclass($1) AND c.relkind IN ('r', 'p')";
        let found = sqlx::query_as(describe).bind(&self.table).bind(&self.topic_prefix).fetch_optional(&mut *tx).await;
        let no_table = || format!("there is no table `{}`", self.table);
        let (table, columns, create): (String, Vec<String>, String) =
            found.with_context(no_table)?.with_context(no_table)?;

        let missing: Vec<_> = COLUMNS.into_iter().filter(|wanted| !columns.iter().any(|has| has == wanted)).collect();
        ensure!(missing.is_empty(), "{table} lacks columns of Debezium's outbox router: {}", missing.join(", "));
        // Postgres has quoted both the name and the prefix.
        tx.execute(AssertSqlSafe(create)).await.with_context(|| format!("cannot put a trigger on {table}"))?;
        tx.commit().await?;

        Ok(terminal::print(format!(
            "Each new row of {table} now goes to the topic {}<aggregatetype>. Rows already there do not.\n\
             To undo this: DROP TRIGGER amends_adopted ON {table};",
            self.topic_prefix
        ))?)
    }
}
