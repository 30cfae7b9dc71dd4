//! Handlers and steps that take batches. In a world, all that is sent together makes one.

use amends::{Status, prelude::*};
use amends_test::{Action, Decision, Saga, World, explore};
use anyhow::ensure;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Executor};

use crate::Result;

flow! {
    Order(Fault) = "order", version 1, started by "store";
    Undoable Reserve = "reserve" in "store" -> Result<String, String>;
    Pivot    Ship    = "ship"    in "store" -> Result<(), ()>;
}

/// What an item does to its batch, after all of that has been written, unless the table `healed` has a row.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Fault {
    None,
    Error,
    Panic,
    Rejection,
    MissingResult,
}

#[derive(Serialize, Deserialize)]
struct Posted {
    name: String,
    key: String,
    fault: Fault,
}

/// The same event, in a form that the handler cannot read.
#[derive(Serialize, Deserialize)]
struct Malformed;

struct Store;

type Attempted<T = ()> = Result<T, Failure>;

/// With one attempt each, an item that is charged becomes a case.
async fn open(world: &mut World) -> Result {
    let store = async |service: Service| {
        let tables = "CREATE TABLE written (place serial, code text, name text, batch int); CREATE TABLE healed ()";
        service.pool().execute(tables).await?;
        let once = Limits::default().attempts(1);
        let ledger = Handler::new("ledger", Store).on_batch::<Posted>().limits(once);
        Ok(service.batch_step_with(Reserve, Store, once).batch_step(Ship, Store).handler(ledger))
    };
    world.add("store", store).await
}

async fn column(world: &World, query: &str) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(world.pool("store")).await?)
}

/// The names that `code` has written, in order.
async fn written(world: &World, code: &str) -> Result<Vec<String>> {
    column(world, &format!("SELECT name FROM written WHERE code = '{code}' ORDER BY place")).await
}

async fn heal_and_retry(world: &mut World) -> Result {
    world.pool("store").execute("INSERT INTO healed DEFAULT VALUES").await?;
    for case in world.cases() {
        world.work(&case, Action::Retry, Decision::default()).await?;
    }
    world.assert_cases([]);
    Ok(())
}

#[tokio::test]
async fn a_bad_event_is_charged_alone_and_holds_back_only_the_later_ones_of_its_key() -> Result {
    let mut world = World::new();
    open(&mut world).await?;
    let event = |n: usize| Posted {
        name: n.to_string(),
        key: (n % 4).to_string(),
        fault: [(21, Fault::Error), (30, Fault::Panic)].iter().find(|bad| bad.0 == n).map_or(Fault::None, |bad| bad.1),
    };
    (0..40).try_for_each(|n| world.publish(&event(n)))?;
    world.run_until_idle().await?;
    let by_key = async |world: &World| -> Result<Vec<usize>> {
        let mut all = written(world, "ledger").await?.iter().map(|name| name.parse().unwrap()).collect::<Vec<usize>>();
        all.sort_by_key(|n| n % 4);
        Ok(all)
    };
    let up_to = |ends: [usize; 4]| Vec::from_iter((0..4).flat_map(|key| (key..ends[key]).step_by(4)));

    let mut cases = Vec::from_iter(world.cases().into_iter().map(|case| (case.error, case.attempts)));
    cases.sort();
    assert_eq!(cases, [("21 is bad".to_owned(), 1), ("panicked: 30 is too much".to_owned(), 1)]);
    assert_eq!(by_key(&world).await?, up_to([40, 21, 30, 40]));
    assert_eq!(column(&world, "SELECT max(batch)::text FROM written").await?, ["20"]);

    heal_and_retry(&mut world).await?;
    assert_eq!(by_key(&world).await?, up_to([40; 4]));
    Ok(())
}

#[tokio::test]
async fn an_event_that_cannot_be_read_is_left_out_of_its_batch() -> Result {
    let mut world = World::new();
    open(&mut world).await?;
    let event = |name: &str, key: &str| Posted { name: name.to_owned(), key: key.to_owned(), fault: Fault::None };
    world.publish(&event("before", "bad"))?;
    world.publish(&Malformed)?;
    [event("behind", "bad"), event("other", "good")].iter().try_for_each(|event| world.publish(event))?;
    world.run_until_idle().await?;
    assert_eq!((written(&world, "ledger").await?, world.cases().len()), (vec!["before".into(), "other".into()], 1));
    Ok(())
}

#[tokio::test]
async fn a_bad_saga_is_charged_alone_and_a_rejected_one_leaves_no_write() -> Result {
    let mut world = World::new();
    open(&mut world).await?;
    let faults = [(3, Fault::Rejection), (11, Fault::Error), (12, Fault::Rejection), (17, Fault::MissingResult)];
    let fault = |n| faults.iter().find(|bad| bad.0 == n).map_or(Fault::None, |bad| bad.1);
    let ids = |is_wanted: &dyn Fn(Fault) -> bool| {
        Vec::from_iter((0..20).filter(|&n| is_wanted(fault(n))).map(|n| format!("{n:02}")))
    };
    for n in 0..20 {
        world.start(Order, format!("{n:02}"), &fault(n)).await?;
    }
    world.run_until_idle().await?;
    let have_run_once = async |world: &World, expected: Vec<String>| -> Result {
        for code in ["reserve", "ship"] {
            let mut names = written(world, code).await?;
            names.sort();
            assert_eq!(names, expected, "{code}");
        }
        let receipts = "SELECT receipt::json #>> '{}' FROM amends.ledger WHERE step = 'reserve' AND happening = 'effect' ORDER BY saga";
        assert_eq!(column(world, receipts).await?, expected);
        Ok(())
    };

    let mut errors = Vec::from_iter(world.cases().into_iter().map(|case| case.error));
    errors.sort();
    assert_eq!(errors, ["11 is bad", "`run_batch` gave 0 results for 1 steps"]);
    have_run_once(&world, ids(&|fault| fault == Fault::None)).await?;
    assert_eq!(column(&world, "SELECT max(batch)::text FROM written WHERE code = 'ship'").await?, ["16"]);
    for id in ids(&|fault| fault == Fault::Rejection) {
        let saga = Order::saga(&mut *world.pool("store").acquire().await?, &id).await?.unwrap();
        assert_eq!((saga.status(), saga.rejection::<Reserve>()?), (Status::Failed, Some(id)));
    }

    heal_and_retry(&mut world).await?;
    have_run_once(&world, ids(&|fault| fault != Fault::Rejection)).await
}

async fn is_in_order(world: &World, (): &(), saga: &Saga) -> Result {
    let count = async |code| anyhow::Ok(written(world, code).await?.iter().filter(|&name| *name == saga.id).count());
    let found = [count("reserve").await? - count("undo").await?, count("ship").await?, count("ledger").await?];
    let is_settled = saga.status.has_ended() && world.cases().is_empty();
    ensure!(!is_settled || found == [usize::from(saga.status == Status::Completed); 3], "{} has {found:?}", saga.id);
    Ok(())
}

#[tokio::test]
async fn faults_reach_each_member_of_a_batch() -> Result {
    let are_batches = async |world: &World, (): &(), saga: &Saga| {
        assert_eq!(column(world, "SELECT DISTINCT batch::text FROM written").await?, ["2"]);
        is_in_order(world, &(), saga).await
    };
    explore(open, Order, &Fault::None, are_batches).with_neighbour().only("none").await?;
    for faults in
        ["reject@ship#2 fail@reserve/undo", "fail@reserve crash-before-commit@ledger", "crash-before-call@ship#2"]
    {
        explore(open, Order, &Fault::None, is_in_order).with_neighbour().only(faults).await?;
    }
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn batches_survive_every_single_fault() -> Result {
    let explored = explore(open, Order, &Fault::None, is_in_order).with_neighbour().await?;
    assert_eq!((explored.unreached, explored.clashes), (vec![], vec![]));
    Ok(())
}

/// Writes a row for each item, and returns the faults that are left for the caller to act on.
async fn write(tx: &mut PgConnection, code: &str, items: Vec<(&str, Fault)>) -> Attempted<Vec<Fault>> {
    let write = "
        WITH rows AS (INSERT INTO written (code, name, batch) SELECT $1, unnest($2), cardinality($2))
        SELECT EXISTS (TABLE healed)";
    let names = Vec::from_iter(items.iter().map(|item| item.0));
    let is_healed: bool = sqlx::query_scalar(write).bind(code).bind(names).fetch_one(tx).await?;
    let act = |(name, fault)| match fault {
        _ if is_healed => Ok(Fault::None),
        Fault::Error => Err(format!("{name} is bad").into()),
        Fault::Panic => panic!("{name} is too much"),
        fault => Ok(fault),
    };
    items.into_iter().map(act).collect()
}

impl HandleBatch<Posted> for Store {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<(Posted, Delivery<'_>)>) -> Attempted {
        write(tx, "ledger", batch.iter().map(|(event, _)| (&*event.name, event.fault)).collect()).await.map(drop)
    }
}

impl RunBatch<Reserve> for Store {
    async fn run_batch(
        &self,
        tx: &mut PgConnection,
        batch: &[Context<Reserve>],
    ) -> Attempted<Vec<Result<String, String>>> {
        let faults = write(tx, "reserve", batch.iter().map(|cx| (cx.saga_id(), *cx.input())).collect()).await?;
        let result = |(cx, fault): (&Context<Reserve>, _)| match fault {
            Fault::MissingResult => None,
            Fault::Rejection => Some(Err(cx.saga_id().to_owned())),
            _ => Some(Ok(cx.saga_id().to_owned())),
        };
        Ok(batch.iter().zip(faults).filter_map(result).collect())
    }
}

impl Undo<Reserve> for Store {
    async fn undo(&self, tx: &mut PgConnection, _: &Context<Reserve>, receipt: String) -> UndoResult {
        Ok(write(tx, "undo", vec![(&receipt, Fault::None)]).await.map(drop)?)
    }
}

impl RunBatch<Ship> for Store {
    async fn run_batch(&self, tx: &mut PgConnection, batch: &[Context<Ship>]) -> Attempted<Vec<Result<(), ()>>> {
        write(tx, "ship", batch.iter().map(|cx| (cx.saga_id(), Fault::None)).collect()).await?;
        for cx in batch {
            amends::publish(tx, &Posted { name: cx.saga_id().to_owned(), key: "all".to_owned(), fault: Fault::None })
                .await?;
        }
        Ok(vec![Ok(()); batch.len()])
    }
}

impl Event for Posted {
    const TOPIC: &str = "postings";
    const TYPE: &str = "store.posted";

    fn key(&self) -> Option<String> {
        Some(self.key.clone())
    }
}

impl Event for Malformed {
    const TOPIC: &str = Posted::TOPIC;
    const TYPE: &str = Posted::TYPE;

    fn key(&self) -> Option<String> {
        Some("bad".to_owned())
    }
}
