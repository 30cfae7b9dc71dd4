//! Sagas that are locked, late, large, or awaited on another instance.

use std::{
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use amends::{Status, prelude::*};
use amends_tests::{Act, Order, Script};
use anyhow::{bail, ensure};
use tokio::time::{sleep, timeout};

use super::{
    STATUSES, Services,
    provider::{Payment, Provider},
};
use crate::{
    Result,
    support::{Raw, assert_has, becomes, get, pgbouncer},
};

const PATIENCE: Duration = Duration::from_secs(60);

#[tokio::test(flavor = "multi_thread")]
async fn nothing_but_its_own_saga_waits_for_a_cancel_that_has_not_committed() -> Result {
    let (mut services, provider) = (Services::new().await?, Provider::default());
    services.run(provider.serve(services.service("shop").await?));
    services.start(Payment, ["held"], &()).await?;
    provider.is_called("held").await?;
    let (rig, mut open) = (&services.rig, services.rig.pool().begin().await?);
    // Its updates come again, so that both a result and records from Kafka meet the lock.
    let updates = rig.read("shop.saga-steps")?.into_iter().filter_map(|seen| seen.payload);
    Payment::cancel(&mut open, "held", "second thoughts").await?;
    let holder: i32 = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut *open).await?;
    provider.release("held");
    let again = |payload| Raw::event("again", payload).header("ce_type", "amends.saga.changed");
    rig.produce("shop.saga-steps", updates.map(again)).await?;

    let blocked = format!("SELECT query FROM pg_stat_activity WHERE {holder} = ANY (pg_blocking_pids(pid))");
    for others in 1..=10 {
        services.start(Payment, [others], &()).await?;
        becomes([format!("completed {others}"), "running 1".to_owned()], async || {
            assert_eq!(rig.rows(&blocked).await?, [""; 0]);
            rig.rows(STATUSES).await
        })
        .await?;
    }
    open.rollback().await?;
    services.reach(["completed 11"]).await?;
    assert_eq!(provider.calls().len(), 11);
    Ok(())
}

flow! {
    Booking(()) = "booking", version 1, started by "shop";
    Hold  Seat   = "seat"   in "shop" -> Result<(), Never>;
    Pivot Charge = "charge" in "shop" -> Result<(), Never>;
}

/// It notes each time that it is asked or called.
#[derive(Clone, Default)]
struct Airline(Arc<Mutex<Vec<String>>>);

const USABLE: Duration = Duration::from_secs(3);

impl Run<Seat> for Airline {
    async fn run(&self, _: &mut PgConnection, _: &Context<Seat>) -> StepResult<Seat> {
        Ok(())
    }
}

impl Confirm<Seat> for Airline {
    fn term(&self) -> Term {
        Term::of(USABLE + Duration::from_secs(1)).margin(Duration::from_secs(1))
    }

    async fn confirm(&self, _: &mut PgConnection, _: &Context<Seat>, (): ()) -> UndoResult {
        Ok(())
    }
}

impl Call<Charge> for Airline {
    async fn authorize(&self, cx: &Context<Charge>) -> Result<Ruling, Failure> {
        self.0.lock().unwrap().push(format!("authorize {}", cx.saga_id()));
        if cx.saga_id() == "slow" {
            sleep(USABLE + Duration::from_millis(300)).await;
        }
        Ok(Ruling::default())
    }

    async fn call(&self, cx: &Context<Charge>) -> StepResult<Charge> {
        self.0.lock().unwrap().push(format!("charge {}", cx.saga_id()));
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pivot_that_has_waited_for_its_authority_or_its_turn_is_not_called_past_a_holds_margin() -> Result {
    let (mut services, airline) = (Services::new().await?, Airline::default());
    let one_at_a_time = Contract::idempotent_for(Duration::from_hours(1)).calls_in_flight(1);
    let shop = services.service("shop").await?.step(Seat, airline.clone());
    services.run(shop.external_step(Charge, airline.clone(), one_at_a_time));
    services.start(Booking, ["prompt"], &()).await?;
    services.reach(["completed 1"]).await?;

    services.start(Booking, ["slow", "waiting"], &()).await?;
    services.rig.expect("SELECT id FROM amends.sagas WHERE ended_at IS NULL", []).await?;
    let (seen, status) = (airline.0.lock().unwrap().clone(), "SELECT status FROM amends.sagas WHERE id = 'slow'");
    assert_eq!(services.rig.rows(status).await?, ["failed"]);
    // Whichever of the two has the first turn, no call follows the slow answer.
    assert_eq!(seen.last().map(String::as_str), Some("authorize slow"), "{seen:?}");
    Ok(())
}

#[tokio::test]
async fn deadlocks_are_logged_and_counted_and_endless_ones_end_as_a_case() -> Result {
    let services = Services::new().await?;
    let rig = &services.rig;
    let (shop, url) = rig.serve(rig.launch("fixture shop --attempts 1")).await?;
    let conflicts = async || -> Result<u32> {
        let metrics = get(&format!("{url}/metrics")).await?.1;
        let count =
            metrics.lines().find_map(|line| line.strip_prefix(r#"amends_conflicts_total{worker="order@1/open"} "#));
        Ok(count.unwrap_or("0").parse()?)
    };
    let open = |act| Script::from([("open".to_owned(), act)]);
    for (id, first, other) in [("left", 0, "right"), ("right", 1, "left")] {
        services.start(Order, [id], &open(Act::Cross { first, other: other.to_owned() })).await?;
    }
    rig.effects(["left", "right"]).await?;
    let deadlocks = conflicts().await?;
    assert!(deadlocks > 0);
    assert_has(&shop.log(), "deadlock detected");

    services.start(Order, ["endless"], &open(Act::ConflictAtFirst(i64::MAX))).await?;
    services.reach(["intervention_required 1", "running 2"]).await?;
    let tries = conflicts().await? - deadlocks;
    rig.expect("SELECT count(*) FROM tries WHERE name = 'endless'", [&tries.to_string()]).await?;
    assert!(tries > 1, "its first conflict has spent its one attempt");
    Ok(())
}

/// A poll alone would take half a second from the start of the wait. One prompt answer shows that there is more.
#[tokio::test(flavor = "multi_thread")]
async fn a_wait_learns_of_an_end_on_another_instance_sooner_than_by_its_slow_poll() -> Result {
    let (mut services, provider) = (Services::new().await?, Provider::default());
    services.run(provider.serve(services.service("shop").await?));
    let (_bouncer, pooled) = pgbouncer(services.rig.database.url(), "").await?;
    let mut ids = (0..).map(|number| format!("held-{number}"));
    'urls: for url in [services.rig.database.url(), &pooled] {
        let sagas = services.service_at("shop", url).await?.sagas();
        // The first wait begins to listen, and reads its saga again once it does.
        for (round, id) in ids.by_ref().take(30).enumerate() {
            services.start(Payment, [&id], &()).await?;
            provider.is_called(&id).await?;
            let (began, mut wait) = (std::time::Instant::now(), pin!(sagas.wait::<Payment>(&id, PATIENCE)));
            ensure!(timeout(Duration::from_millis(150), &mut wait).await.is_err(), "the wait ended before the saga");
            provider.release(&id);
            assert_eq!(wait.await?.status(), Status::Completed);
            if round > 0 && began.elapsed() < Duration::from_millis(450) {
                continue 'urls;
            }
        }
        bail!("every wait lasted until the slow poll");
    }
    Ok(())
}

flow! {
    Filing(String) = "filing", version 1, started by "shop";
    Undoable Stamp = "stamp" in "shop"  -> Result<(), Never>;
    Undoable Mail  = "mail"  in "depot" -> Result<(), Never>;
    Pivot    File  = "file"  in "depot" -> Result<(), ()>;
}

/// It notes the key of each attempt that was given the whole input.
#[derive(Clone)]
struct Clerk {
    input: String,
    keys: Arc<Mutex<Vec<String>>>,
}

impl Clerk {
    fn read<S: Step<Flow = Filing>, R>(&self, cx: &Context<S>) -> Result<(), amends::StepError<R>> {
        self.keys.lock().unwrap().extend((*cx.input() == self.input).then(|| cx.key().to_owned()));
        Ok(())
    }
}

impl Run<Stamp> for Clerk {
    async fn run(&self, _: &mut PgConnection, cx: &Context<Stamp>) -> StepResult<Stamp> {
        self.read(cx)
    }
}

impl Undo<Stamp> for Clerk {
    async fn undo(&self, _: &mut PgConnection, cx: &Context<Stamp>, (): ()) -> UndoResult {
        self.read(cx)
    }
}

impl Call<Mail> for Clerk {
    async fn call(&self, cx: &Context<Mail>) -> StepResult<Mail> {
        self.read(cx)
    }
}

impl CallUndo<Mail> for Clerk {
    async fn undo(&self, cx: &Context<Mail>, (): ()) -> UndoResult {
        self.read(cx)
    }
}

impl Run<File> for Clerk {
    async fn run(&self, _: &mut PgConnection, cx: &Context<File>) -> StepResult<File> {
        self.read(cx).and_then(|()| reject(()))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_input_is_stored_once_and_steps_undos_reads_and_waits_all_see_it() -> Result {
    // It does not compress, and it looks like the field that a view is stored without.
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(100_000).collect();
    let input = format!(r#""input":null,{noise}"#);
    let (mut services, clerk) = (Services::new().await?, Clerk { input: input.clone(), keys: Arc::default() });
    let (shop, onlooker) = (services.service("shop").await?, services.service("shop").await?.sagas());
    let (sagas, contract) = (shop.sagas(), Contract::idempotent_for(Duration::from_hours(1)));
    services.run(shop.step(Stamp, clerk.clone()));
    services
        .run(services.service("depot").await?.external_step(Mail, clerk.clone(), contract).step(File, clerk.clone()));
    // No space is reused while this snapshot is open, so the table's size shows all that was written.
    let mut snapshot = services.rig.pool().begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await?;

    sagas.start::<Filing>("1", &input).await?;
    services.start(Filing, ["1", "2"], &input).await?;
    let (here, elsewhere) =
        tokio::try_join!(sagas.wait::<Filing>("1", PATIENCE), onlooker.wait::<Filing>("2", PATIENCE))?;
    let read = Filing::saga(&mut *services.rig.pool().acquire().await?, "1").await?.unwrap();
    for saga in [here, elsewhere, read] {
        assert!(saga.status() == Status::Compensated && saga.input()? == input, "{saga:?}");
    }
    assert_has(&services.start(Filing, ["1"], &noise).await.unwrap_err().to_string(), "another start");
    let mut keys = clerk.keys.lock().unwrap().clone();
    keys.sort();
    let parts = ["file:v1", "mail:v1", "mail:v1:undo", "stamp:v1", "stamp:v1:undo"];
    assert_eq!(keys, ["1", "2"].map(|id| parts.map(|part| format!("filing:{id}:{part}"))).concat());

    let rows = "SELECT count(*) FROM amends.sagas WHERE length(input) > 100000 AND length(view) < 8192 AND ended_at IS NOT NULL";
    services.rig.expect(rows, ["4"]).await?;
    let size = "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = 'amends.sagas'::regclass";
    let copies = sqlx::query_scalar::<_, i64>(size).fetch_one(&mut *snapshot).await? / 100_000;
    assert_eq!(copies, 4, "there is one for each saga in each service");
    Ok(())
}
