//! Four services, and the bank and the web host that they call.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use amends::{Status, prelude::*};
use amends_test::{Saga, World};
use anyhow::ensure;
use serde::{Deserialize, Serialize};

flow! {
    pub(crate) Sale(i64) = "sale", version 1, started by "orders";
    Undoable Reserve = "reserve" in "orders", undo needs [Publish] -> Result<i32, ()>;
    Undoable Charge  = "charge"  in "payments"                     -> Result<(), ()>;
    Undoable Publish = "publish" in "site"                         -> Result<usize, ()>;
    Pivot    Ship    = "ship"    in "shipping"                     -> Result<(), ()>;
}

flow! {
    pub(crate) Careless(i64) = "careless", version 1, started by "orders";
    Undoable JustReserve = "reserve" in "orders"   -> Result<i32, ()>;
    Undoable JustPublish = "publish" in "site"     -> Result<usize, ()>;
    Pivot    JustShip    = "ship"    in "shipping" -> Result<(), ()>;
}

flow! {
    pub(crate) Till(i64) = "till", version 1, started by "till";
    Pivot Pay = "pay" in "till" -> Result<(), Never>;
}

flow! {
    pub(crate) Loan(()) = "loan", version 1, started by "library";
    Kept    Consent = "consent" in "library" -> Result<(), String>;
    Pivot   Lend    = "lend"    in "library" -> Result<(), Never>;
    Retried Remind  = "remind"  in "library" -> Result<(), ()>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bug {
    RefundIgnoresItsKey,
    ToggleAsUndo,
    UndoByName,
    GivesUpOnTheThirdTry,
    TypoInAnUndo,
}

#[derive(Default)]
pub(crate) struct Outside {
    pub(crate) bank_is_down: bool,
    /// Cents, by key.
    payments: HashMap<String, i64>,
    /// Each page's key, and whether it is live. All have one name, and the first is from long ago.
    pages: Vec<(String, bool)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shipped;

#[derive(Clone)]
struct Shop {
    outside: Arc<Mutex<Outside>>,
    bug: Option<Bug>,
}

pub(crate) async fn open(world: &mut World, bug: Option<Bug>) -> anyhow::Result<Arc<Mutex<Outside>>> {
    let outside = Arc::new(Mutex::new(Outside { pages: vec![("older".to_owned(), true)], ..Outside::default() }));
    let (shop, keyed) =
        (|| Shop { outside: Arc::clone(&outside), bug }, || Contract::idempotent_for(Duration::from_hours(24)));
    let orders = async |service: Service| {
        let tables = "CREATE TABLE holds (id serial, is_released bool DEFAULT false); CREATE TABLE mailings (at timestamptz DEFAULT now())";
        sqlx::raw_sql(tables).execute(&service.pool()).await?;
        Ok(service
            .step(Reserve, shop())
            .step(JustReserve, shop())
            .handler(Handler::new("mailings", shop()).on::<Shipped>()))
    };
    world.add("orders", orders).await?;
    world.add("payments", async |service| Ok(service.external_step(Charge, shop(), keyed()))).await?;
    world
        .add("site", async |service| {
            Ok(service.external_step(Publish, shop(), keyed()).external_step(JustPublish, shop(), keyed()))
        })
        .await?;
    world.add("shipping", async |service| Ok(service.step(Ship, shop()).step(JustShip, shop()))).await?;
    Ok(outside)
}

/// The smallest system there is.
pub(crate) async fn open_a_till(world: &mut World) -> anyhow::Result<()> {
    struct Cash;

    impl Call<Pay> for Cash {
        async fn call(&self, _: &Context<Pay>) -> StepResult<Pay> {
            Ok(())
        }
    }
    world
        .add("till", async |service| {
            Ok(service.external_step(Pay, Cash, Contract::idempotent_for(Duration::from_hours(1))))
        })
        .await
}

/// One step waits for an answer, and one goes to a person each time that it is rejected.
pub(crate) async fn open_a_library(world: &mut World) -> anyhow::Result<()> {
    struct Desk;

    impl Run<Consent> for Desk {
        async fn run(&self, _: &mut PgConnection, _: &Context<Consent>) -> StepResult<Consent> {
            ask("a parent", Duration::from_mins(1))
        }
    }

    impl Run<Lend> for Desk {
        async fn run(&self, _: &mut PgConnection, _: &Context<Lend>) -> StepResult<Lend> {
            Ok(())
        }
    }

    impl Run<Remind> for Desk {
        async fn run(&self, _: &mut PgConnection, _: &Context<Remind>) -> StepResult<Remind> {
            Ok(())
        }
    }
    world.add("library", async |service| Ok(service.step(Consent, Desk).step(Lend, Desk).step(Remind, Desk))).await
}

pub(crate) async fn is_in_order(world: &World, outside: &Arc<Mutex<Outside>>, saga: &Saga) -> anyhow::Result<()> {
    let count = "SELECT (SELECT count(*) FROM holds WHERE NOT is_released), (SELECT count(*) FROM mailings)";
    let (held, mailed): (i64, i64) = sqlx::query_as(count).fetch_one(world.pool("orders")).await?;
    let Outside { payments, pages, .. } = &*outside.lock().unwrap();
    let (paid, live) =
        (payments.values().sum::<i64>(), pages[1..].iter().filter(|(_, is_live)| *is_live).count() as i64);
    ensure!(pages[0].1, "the older page is gone");
    ensure!(!saga.status.has_ended() || live == i64::from(saga.status == Status::Completed), "the pages are {pages:?}");
    ensure!(live <= held, "a live page has no stock");
    if saga.status.has_ended() && world.cases().is_empty() {
        let sold = i64::from(saga.status == Status::Completed);
        assert_eq!((held, mailed), (sold, sold));
        ensure!(paid == 500 * sold || saga.steps.len() == 3, "the customer has paid {paid}");
    }
    Ok(())
}

impl Event for Shipped {
    const TOPIC: &str = "shipments";
    const TYPE: &str = "shop.shipped";

    fn key(&self) -> Option<String> {
        None
    }
}

impl Handle<Shipped> for Shop {
    async fn handle(&self, tx: &mut PgConnection, _: Shipped, _: &Delivery<'_>) -> Result<(), Failure> {
        Ok(sqlx::query("INSERT INTO mailings DEFAULT VALUES").execute(tx).await.map(drop)?)
    }
}

impl Call<Charge> for Shop {
    async fn call(&self, cx: &Context<Charge>) -> StepResult<Charge> {
        let outside = &mut *self.outside.lock().unwrap();
        if outside.bank_is_down {
            return Err("the bank is down".into());
        }
        outside.payments.insert(cx.key().to_owned(), *cx.input());
        Ok(())
    }
}

impl CallUndo<Charge> for Shop {
    async fn undo(&self, cx: &Context<Charge>, (): ()) -> UndoResult {
        let payments = &mut self.outside.lock().unwrap().payments;
        match self.bug {
            Some(Bug::RefundIgnoresItsKey) => payments.insert(format!("refund {}", payments.len()), -cx.input()),
            Some(Bug::GivesUpOnTheThirdTry) if cx.attempt() == 3 => None,
            _ => payments.insert(cx.key().to_owned(), -cx.input()),
        };
        Ok(())
    }
}

macro_rules! steps {
    ($reserve:ty, $publish:ty, $ship:ty) => {
        impl Run<$reserve> for Shop {
            async fn run(&self, tx: &mut PgConnection, _: &Context<$reserve>) -> StepResult<$reserve> {
                Ok(sqlx::query_scalar("INSERT INTO holds DEFAULT VALUES RETURNING id").fetch_one(tx).await?)
            }
        }

        impl Undo<$reserve> for Shop {
            async fn undo(&self, tx: &mut PgConnection, _: &Context<$reserve>, hold: i32) -> UndoResult {
                let release = match self.bug {
                    Some(Bug::TypoInAnUndo) => "UPDATE holds SET released = true WHERE id = $1",
                    _ => "UPDATE holds SET is_released = true WHERE id = $1",
                };
                Ok(sqlx::query(release).bind(hold).execute(tx).await.map(drop)?)
            }
        }

        impl Call<$publish> for Shop {
            async fn call(&self, cx: &Context<$publish>) -> StepResult<$publish> {
                let pages = &mut self.outside.lock().unwrap().pages;
                if pages.iter().all(|(key, _)| key != cx.key()) {
                    pages.push((cx.key().to_owned(), true));
                }
                Ok(pages.len() - 1)
            }
        }

        impl CallUndo<$publish> for Shop {
            async fn undo(&self, _: &Context<$publish>, page: usize) -> UndoResult {
                let pages = &mut self.outside.lock().unwrap().pages;
                match self.bug {
                    Some(Bug::ToggleAsUndo) => pages[page].1 ^= true,
                    Some(Bug::UndoByName) => {
                        pages.iter_mut().rfind(|(_, is_live)| *is_live).into_iter().for_each(|newest| newest.1 = false)
                    }
                    _ => pages[page].1 = false,
                }
                Ok(())
            }
        }

        impl Run<$ship> for Shop {
            async fn run(&self, tx: &mut PgConnection, _: &Context<$ship>) -> StepResult<$ship> {
                Ok(amends::schedule(tx, &Shipped, Duration::from_hours(24)).await.map(drop)?)
            }
        }
    };
}

steps!(Reserve, Publish, Ship);
steps!(JustReserve, JustPublish, JustShip);
