//! Handlers and steps that share a transaction.

use amends::{Cancelled, Status, prelude::*};
use amends_test::{Exploration, World, explore};
use anyhow::ensure;
use serde::{Deserialize, Serialize};
use sqlx::Executor;

use crate::{Result, finding};

flow! {
    Close(()) = "close", version 1, started by "books";
    Pivot Lock = "lock" in "books" -> Result<(), Never>;
}

flow! {
    Survey(()) = "survey", version 1, started by "office";
    Kept North = "north" in "office" -> Result<(), Never>;
    Kept South = "south" in "office" -> Result<(), Never>;
}

#[derive(Serialize, Deserialize)]
struct Locked;

#[derive(Serialize, Deserialize)]
struct Withdrawn(String);

/// A handler or a step that runs these statements.
struct Sql(&'static str);

const TABLES: &str = "CREATE TABLE entries (tx xid8 UNIQUE)";
const PLAIN: &str = "INSERT INTO entries DEFAULT VALUES";
/// A second one in a transaction is silently dropped.
const KEYED_BY_TRANSACTION: &str = "INSERT INTO entries VALUES (pg_current_xact_id()) ON CONFLICT DO NOTHING";
/// A second one in a transaction copies the first one's row too.
const REUSES_A_TABLE: &str = "
    CREATE TEMP TABLE IF NOT EXISTS staged (tx xid8) ON COMMIT DROP;
    INSERT INTO staged DEFAULT VALUES; INSERT INTO entries TABLE staged";
/// A second one in a transaction fails.
const MAKES_A_TABLE: &str = "CREATE TEMP TABLE staged () ON COMMIT DROP; INSERT INTO entries DEFAULT VALUES";

/// One event reaches three handlers, of which two run `statements` and one is sound.
fn closing(statements: &'static str, limits: Limits) -> Exploration<'static> {
    let setup = async move |world: &mut World| {
        let books = async |service: Service| {
            service.pool().execute(TABLES).await?;
            let handler = |name, statements| Handler::new(name, Sql(statements)).on::<Locked>();
            let service = service.step(Lock, Sql("")).handler(handler("audit", PLAIN));
            Ok(service.handler(handler("fees", statements)).handler(handler("taxes", statements).limits(limits)))
        };
        world.add("books", books).await
    };
    explore(setup, Close, &(), async |world, (), _| has_entries(world, 3 * world.published::<Locked>()?.len()).await)
}

async fn has_entries(world: &World, expected: usize) -> Result {
    let found: i64 = sqlx::query_scalar("SELECT count(*) FROM entries").fetch_one(world.pool("books")).await?;
    ensure!(!world.cases().is_empty() || found == expected as i64, "there are {found} entries, and not {expected}");
    Ok(())
}

#[tokio::test]
async fn two_handlers_that_disturb_each_other_in_a_shared_transaction_are_named() -> Result {
    for (statements, entries) in [(KEYED_BY_TRANSACTION, 2), (REUSES_A_TABLE, 4)] {
        let found = finding(closing(statements, Limits::default())).await;
        assert!(found.starts_with(&format!("with no fault: there are {entries} entries, and not 3")), "{found}");
        assert!(found.contains("not with `Limits::alone` for `fees` in `books` or `taxes` in `books`. "), "{found}");
        assert!(found.contains("runs `audit`, `fees`, `taxes` in one transaction"), "{found}");
        closing(statements, Limits::default().alone()).only("none").await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_finding_that_needs_no_shared_transaction_blames_none() {
    let found = finding(closing("SELECT", Limits::default())).await;
    assert!(found.contains("in one transaction") && !found.contains("Limits::alone"), "{found}");
}

#[tokio::test]
async fn a_handler_that_fails_only_behind_another_is_listed_as_a_clash() -> Result {
    let clashes = closing(MAKES_A_TABLE, Limits::default()).only("none").await?.clashes;
    let [clash] = &clashes[..] else { panic!("{clashes:?}") };
    assert!(
        clash.starts_with("`taxes` in `books` fails behind `audit`, `fees`: ") && clash.contains("staged"),
        "{clash}"
    );
    assert_eq!(closing(PLAIN, Limits::default()).only("fail@taxes").await?.clashes, [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_step_that_disturbs_itself_is_found_with_a_neighbour() -> Result {
    let closing = || {
        let setup = async |world: &mut World| {
            let books = async |service: Service| {
                service.pool().execute(TABLES).await?;
                Ok(service.step(Lock, Sql(KEYED_BY_TRANSACTION)))
            };
            world.add("books", books).await
        };
        explore(setup, Close, &(), async |world, (), _| has_entries(world, world.published::<Locked>()?.len()).await)
    };
    closing().only("none").await?;
    let found = finding(closing().with_neighbour()).await;
    assert!(found.contains("not with `Limits::alone` for `lock` in `books`. "), "{found}");
    Ok(())
}

/// The handler has dealt with one event before the next is sent, unless its service is busy.
#[tokio::test]
async fn work_that_meets_only_in_a_busy_service_is_brought_together() -> Result {
    let setup = async |world: &mut World| {
        let books = async |service: Service| {
            service.pool().execute(TABLES).await?;
            Ok(service.handler(Handler::new("fees", Sql(KEYED_BY_TRANSACTION)).on::<Locked>()))
        };
        world.add("books", books).await?;
        let alone = Limits::default().alone();
        world.add("office", async |service| Ok(service.step(North, Sql("")).step_with(South, Sql(""), alone))).await
    };
    let with = |fault| explore(setup, Survey, &(), async |world, (), _| has_entries(world, 2).await).only(fault);
    with("delay@books.locked>books").await?;
    let found = finding(with("stall@books.locked>books")).await;
    assert!(found.starts_with("with `stall@books.locked>books`: there are 1 entries"), "{found}");
    assert!(found.contains("for `fees` in `books`. "), "{found}");
    Ok(())
}

/// The saga's start and the event arrive together, so the handler's transaction has read the saga before it runs.
#[tokio::test]
async fn a_handler_may_cancel_a_saga_that_its_own_transaction_has_locked() -> Result {
    struct Desk;

    impl Handle<Withdrawn> for Desk {
        async fn handle(&self, tx: &mut PgConnection, id: Withdrawn, _: &Delivery<'_>) -> Result<(), Failure> {
            if Close::cancel(tx, id.0, "withdrawn").await? == Cancelled::Requested {
                tx.execute(PLAIN).await?;
            }
            Ok(())
        }
    }

    let (mut world, once) = (World::new(), Limits::default().attempts(1));
    let books = async |service: Service| {
        service.pool().execute(TABLES).await?;
        let desk = Handler::new("desk", Desk).on::<Withdrawn>().limits(once);
        Ok(service.step_with(Lock, Sql(PLAIN), once).handler(desk))
    };
    world.add("books", books).await?;
    world.publish(&Withdrawn("withdrawn".to_owned()))?;
    for id in ["withdrawn", "other"] {
        world.start(Close, id, &()).await?;
    }
    world.run_until_idle().await?;

    assert!(world.timeline().contains("runs `desk`, `lock`, `lock` in one transaction"), "{}", world.timeline());
    world.assert_cases([]);
    // Either may win, and the handler's answer, the saga and the step's effect all agree on which has.
    let saga = Close::saga(&mut *world.pool("books").acquire().await?, "withdrawn").await?.unwrap();
    let (cancels, locks) = match (saga.status(), saga.cancellation()) {
        (Status::Failed, Some(Cancelled::Requested)) => (1, 1),
        (Status::Completed, None) => (0, 2),
        other => panic!("{other:?}\n{}", world.timeline()),
    };
    assert_eq!((world.saga("other")?.status, world.published::<Locked>()?.len()), (Status::Completed, locks));
    has_entries(&world, cancels + locks).await
}

impl Handle<Locked> for Sql {
    async fn handle(&self, tx: &mut PgConnection, _: Locked, _: &Delivery<'_>) -> Result<(), Failure> {
        Ok(tx.execute(self.0).await.map(drop)?)
    }
}

impl Run<Lock> for Sql {
    async fn run(&self, tx: &mut PgConnection, _: &Context<Lock>) -> StepResult<Lock> {
        tx.execute(self.0).await?;
        Ok(amends::publish(tx, &Locked).await.map(drop)?)
    }
}

impl Run<North> for Sql {
    async fn run(&self, tx: &mut PgConnection, _: &Context<North>) -> StepResult<North> {
        Ok(amends::publish(tx, &Locked).await.map(drop)?)
    }
}

impl Run<South> for Sql {
    async fn run(&self, tx: &mut PgConnection, _: &Context<South>) -> StepResult<South> {
        Ok(amends::publish(tx, &Locked).await.map(drop)?)
    }
}

impl Event for Locked {
    const TOPIC: &str = "periods";
    const TYPE: &str = "books.locked";

    fn key(&self) -> Option<String> {
        None
    }
}

impl Event for Withdrawn {
    const TOPIC: &str = "withdrawals";
    const TYPE: &str = "books.withdrawn";

    fn key(&self) -> Option<String> {
        None
    }
}
