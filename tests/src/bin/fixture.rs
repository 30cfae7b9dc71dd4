//! A service that misbehaves as its events tell it to.

use std::{process::ExitCode, time::Duration};

use amends::{StepError, prelude::*};
use amends_base::{Database, DatabaseSettings};
use amends_tests::{Act, Done, Draft, Earmark, Job, Open, Order, Pack, Post, Reserve, Rush, Script, Ship, Timed, Wire};
use clap::Parser;
use sqlx::{AssertSqlSafe, Connection, Executor, PgPool, postgres::PgPoolOptions};
use tokio::time::sleep;

#[derive(Parser)]
struct Cli {
    /// `shop` and `depot` run steps. Any other name handles jobs.
    service: String,
    #[arg(long, value_delimiter = ',', default_value = "worker")]
    handlers: Vec<String>,
    #[arg(long, default_value_t = 2)]
    attempts: u32,
    #[arg(long, default_value_t = 20)]
    pause_ms: u64,
    #[arg(long, default_value_t = 120_000)]
    timeout_ms: u64,
    #[arg(long, default_value_t = 8)]
    concurrency: usize,
    #[arg(long, default_value_t = 3_600_000)]
    retention_ms: u64,
    /// How many bytes may wait in Postgres for each handler.
    #[arg(long, default_value_t = 128 << 20)]
    backlog: u64,
    /// Also take jobs as plain JSON from this topic.
    #[arg(long)]
    plain: Option<String>,
    /// Have a pool of its own, no logs, and the relay inside.
    #[arg(long)]
    embedded: bool,
    /// Statements for each new connection of that pool.
    #[arg(long, env = "AFTER_CONNECT")]
    after_connect: Option<String>,
}

#[derive(Clone)]
struct Actor {
    /// Its name in `tries` and `effects`. A step goes by its own.
    worker: String,
    pool: PgPool,
}

#[tokio::main]
async fn main() -> ExitCode {
    amends_base::process::exit(run(Cli::parse()).await)
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let (service, pool) = if cli.embedded {
        let (url, mut options) = (std::env::var("DATABASE_URL")?, PgPoolOptions::new());
        if let Some(statements) = cli.after_connect {
            options = options.after_connect(move |connection, _| {
                let statements = AssertSqlSafe(statements.clone());
                Box::pin(async move { connection.execute(statements).await.map(drop) })
            });
        }
        let service = Service::with_pool(&cli.service, options.connect_lazy(&url)?).await?;
        (service.relay(Default::default()), Database::connect(&DatabaseSettings::new(&url)?).await?.pool())
    } else {
        let service = Service::from_env(&cli.service).await?;
        let pool = service.pool();
        (service, pool)
    };
    let service = service.concurrency(cli.concurrency).retention(Duration::from_millis(cli.retention_ms));
    let pause = Duration::from_millis(cli.pause_ms);
    let limits =
        Limits::default().attempts(cli.attempts).backoff(pause, pause).timeout(Duration::from_millis(cli.timeout_ms));
    let actor = Actor { worker: String::new(), pool };
    let service = match &*cli.service {
        "shop" => service
            .starts(Order)
            .starts(Rush)
            .starts(Timed)
            .step_with(Reserve, actor.clone(), limits)
            .step_with(Open, actor.clone(), limits)
            .step_with(Draft, actor, limits),
        "depot" => (service.step_with(Pack, actor.clone(), limits).step_with(Post, actor.clone(), limits))
            .step_with(Earmark, actor.clone(), limits)
            .step_with(Ship, actor.clone(), limits)
            .external_step(Wire, actor, Contract::not_idempotent().limits(limits)),
        _ => cli.handlers.into_iter().fold(service, |service, worker| {
            let handler = Handler::new(&worker, Actor { worker: worker.clone(), ..actor.clone() }).on::<Job>();
            let plain = |handler: Handler<_>, topic| handler.on_json::<Job>(topic, Identity::Fields(&["padding.id"]));
            service.handler(cli.plain.iter().fold(handler, plain).limits(limits.backlog(cli.backlog)))
        }),
    };
    Ok(service.run().await?)
}

impl Actor {
    async fn perform(
        &self,
        tx: &mut PgConnection,
        name: &str,
        act: &Act,
        attempt: u32,
    ) -> Result<(), StepError<String>> {
        if matches!(act, Act::Skip) {
            return Ok(());
        }
        let company = self.write_effect(tx, name).await?;
        let (tries, healed) = self.note_try(name, attempt, company).await?;
        amends::publish(tx, &Done(name.to_owned())).await?;
        match act {
            _ if healed => {}
            Act::Reject => return reject(format!("{name} is not wanted")),
            Act::Fail(message) => return Err(message.as_str().into()),
            Act::FailAtFirst(times) if tries <= *times => return Err("not yet".into()),
            Act::FailUnsent if tries == 1 => return Err(Failure::new("connection refused").unsent().into()),
            Act::AbandonStatement => {
                tokio::time::timeout(Duration::from_millis(200), tx.execute("SELECT pg_sleep(600)")).await??;
            }
            Act::Panic => panic!("{name} is too much"),
            Act::Abort => std::process::abort(),
            Act::Wait => self.wait_for("SELECT FROM healed WHERE name = $1", name).await,
            Act::Sleep(time) => sleep(*time).await,
            Act::Sql(sql) => tx.execute(AssertSqlSafe(&**sql)).await.map(drop)?,
            Act::IgnoreErrorIn(sql) => drop(tx.execute(AssertSqlSafe(&**sql)).await),
            Act::CancelNestedBegin => {
                // The server is kept busy, or it could answer before there is time to give up.
                let moment = Duration::from_millis(10);
                let _busy = tokio::time::timeout(moment, tx.execute("SELECT pg_sleep(2)")).await;
                drop(tokio::time::timeout(moment, tx.begin()).await);
                self.write_effect(tx, name).await?;
            }
            Act::ConflictAtFirst(times) if tries <= *times => {
                let raise = "DO $$ BEGIN RAISE 'konnte Zugriff nicht serialisieren' USING ERRCODE = '40001'; END $$";
                anyhow::Context::context(tx.execute(raise).await, "cannot count")?;
            }
            Act::Cross { first, other } => {
                let bump = |id: i32| sqlx::query("UPDATE counters SET n = n + 1 WHERE id = $1").bind(id);
                bump(*first).execute(&mut *tx).await?;
                self.note_try(&format!("{name} holds"), attempt, company).await?;
                self.wait_for("SELECT FROM tries WHERE name = $1 || ' holds'", other).await;
                bump(1 - first).execute(tx).await?;
            }
            Act::Succeed | Act::Skip | Act::FailUnsent | Act::FailAtFirst(_) | Act::ConflictAtFirst(_) => {}
        }
        Ok(())
    }

    /// Returns how many others have written in this transaction.
    async fn write_effect(&self, tx: &mut PgConnection, name: &str) -> sqlx::Result<i64> {
        let write = "
            INSERT INTO effects (worker, name, tx, tenant, role)
            VALUES ($1, $2, pg_current_xact_id(), nullif(current_setting('app.tenant', true), ''), current_user)
            RETURNING (SELECT count(*) FROM effects WHERE tx = pg_current_xact_id()::text)";
        sqlx::query_scalar(write).bind(&self.worker).bind(name).fetch_one(tx).await
    }

    /// Returns how many tries there have been, and whether the name is healed.
    async fn note_try(&self, name: &str, attempt: u32, company: i64) -> sqlx::Result<(i64, bool)> {
        let note = "
            INSERT INTO tries (worker, name, attempt, company) VALUES ($1, $2, $3, $4)
            RETURNING (SELECT count(*) + 1 FROM tries WHERE worker = $1 AND name = $2),
                      EXISTS (SELECT FROM healed WHERE name = $2)";
        let note = sqlx::query_as(note).bind(&self.worker).bind(name).bind(i64::from(attempt)).bind(company);
        let mut apart = self.pool.begin().await?;
        let noted = note.fetch_one(&mut *apart).await?;
        apart.commit().await.map(|()| noted)
    }

    async fn wait_for(&self, row: &'static str, name: &str) {
        while !matches!(sqlx::query(row).bind(name).fetch_optional(&self.pool).await, Ok(Some(_))) {
            sleep(Duration::from_millis(20)).await;
        }
    }

    async fn play<S>(&self, tx: &mut PgConnection, cx: &Context<S>, part: &str) -> Result<(), StepError<String>>
    where
        S: Step<Flow: Flow<Input = Script>>,
    {
        let act = cx.input().get(part).cloned().unwrap_or_default();
        Self { worker: part.to_owned(), ..self.clone() }.perform(tx, cx.saga_id(), &act, cx.attempt()).await
    }
}

fn as_failure(error: StepError<String>) -> Failure {
    match error {
        StepError::Rejected(reason) => Failure::permanent(reason),
        StepError::Pending(_) => Failure::permanent("no act waits for an answer"),
        StepError::Failed(failure) => failure,
    }
}

impl Handle<Job> for Actor {
    async fn handle(&self, tx: &mut PgConnection, job: Job, delivery: &Delivery<'_>) -> Result<(), Failure> {
        let act = if job.only.is_none_or(|only| only == self.worker) { job.act } else { Act::Succeed };
        self.perform(tx, &job.name, &act, delivery.attempt()).await.map_err(as_failure)
    }
}

macro_rules! scripted {
    ($($step:ident: |$cx:ident| $output:expr;)*) => {$(
        impl Run<$step> for Actor {
            async fn run(&self, tx: &mut PgConnection, $cx: &Context<$step>) -> StepResult<$step> {
                self.play(tx, $cx, $step::NAME).await?;
                Ok($output)
            }
        }

        impl Undo<$step> for Actor {
            async fn undo(&self, tx: &mut PgConnection, cx: &Context<$step>, receipt: String) -> UndoResult {
                cx.note(format_args!("from the receipt {receipt}"));
                self.play(tx, cx, &format!("{}/undo", $step::NAME)).await.map_err(|error| error.map(Obstacle::Refused))
            }
        }
    )*};
}

scripted! {
    Open: |cx| cx.key().to_owned();
    Pack: |cx| cx.output::<Open>()?;
    Post: |cx| String::new();
    Draft: |cx| String::new();
    Reserve: |cx| String::new();
    Earmark: |cx| String::new();
    Ship: |cx| String::new();
}

impl Confirm<Earmark> for Actor {
    fn term(&self) -> Term {
        Term::of(Duration::from_hours(1))
    }

    async fn confirm(&self, tx: &mut PgConnection, cx: &Context<Earmark>, _: String) -> UndoResult {
        self.play(tx, cx, "earmark/confirm").await.map_err(|error| error.map(Obstacle::Refused))
    }
}

impl Call<Wire> for Actor {
    async fn call(&self, cx: &Context<Wire>) -> StepResult<Wire> {
        // Nothing rolls this connection's writes back, as nothing would a provider's.
        let mut provider = self.pool.acquire().await?;
        Ok(self.play(&mut provider, cx, Wire::NAME).await.map_err(as_failure)?)
    }
}
