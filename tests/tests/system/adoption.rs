//! The project that `amends new` writes, among the tools and languages around it.

mod acls;
mod dev;
mod formats;
mod traces;

use std::process::Command;

use amends::Status;
use amends_test::Process;
use demo::Launch;
use serde_json::json;

use crate::{
    Result,
    support::{Console, Rig, Servers, becomes, from_dev, http, project_path},
};

const MANIFEST: &str = "framework/cli/template/topics.toml";
/// More than the shop's bank accepts.
const TOO_MUCH: u32 = 50_000;

/// A database, and the shop's topics.
async fn shop_on(servers: Servers) -> Result<Rig> {
    let rig = Rig::bare(servers).await?;
    rig.run(&format!("amends topics apply {} --replication 1", project_path(MANIFEST)))?;
    rig.run("outbox-relay migrate")?;
    Ok(rig)
}

fn order(url: &str, id: &str, count: u16, cents: u32) -> Result<reqwest::RequestBuilder> {
    Ok(http()?.put(format!("{url}/orders/{id}")).json(&json!({ "item": "lamp", "count": count, "cents": cents })))
}

/// Sends an order until the shop says that it has `status`.
async fn ends(order: reqwest::RequestBuilder, status: Status) -> Result {
    let send = async || {
        Ok(order
            .try_clone()
            .unwrap()
            .send()
            .await?
            .text()
            .await?
            .trim_end()
            .split_once(" is ")
            .map(|said| said.1.to_owned()))
    };
    becomes(Some(status.to_string()), send).await
}

/// One of the programs in `tests/python`, with the settings of `rig`.
fn python(rig: &Rig, program: &str) -> Result<Command> {
    python_at(rig, &format!("tests/python/{program}"))
}

fn python_at(rig: &Rig, path: &str) -> Result<Command> {
    let (mut command, Launch { environment, .. }) = (Command::new(from_dev("PYTHON")?), rig.launch("python"));
    command.arg(project_path(path)).envs(environment);
    Ok(command)
}

#[tokio::test]
async fn a_python_service_owns_a_step_and_runs_refuses_and_compensates_it() -> Result {
    python_owns_its_step(shop_on(Servers::shared()?).await?, "tests/python/stock.py", "orders").await
}

/// Runs the Python participant at the path `stock` against the shop's starter, which is the program `orders`.
pub(crate) async fn python_owns_its_step(rig: Rig, stock: &str, orders: &str) -> Result {
    let (console, _relay) = (Console::start(&rig).await?, rig.start("outbox-relay")?);
    let mut stock = Process::start(python_at(&rig, stock)?, &rig.folder.path().join("stock.log"))?;
    let (_orders, url) = rig.serve(rig.launch(orders)).await?;

    let cases = [
        ("sold", 3, 900, Status::Completed),
        ("declined", 2, TOO_MUCH, Status::Compensated),
        ("too-many", 8, 900, Status::Failed),
    ];
    for (id, count, cents, status) in cases {
        ends(order(&url, id, count, cents)?, status).await?;
        becomes(status, async || Ok(console.api.saga(id, None).await?.summary.status)).await?;
    }
    let timeline = async || {
        Ok(console
            .api
            .saga("declined", None)
            .await?
            .timeline
            .iter()
            .map(|entry| format!("{} {}", entry.step, entry.state))
            .collect::<Vec<_>>())
    };
    becomes(["reserve done", "charge running", "charge failed", "reserve compensated"], timeline).await?;

    rig.run("outbox-relay replay --since 1h")?;
    ends(order(&url, "after-the-copies", 1, 900)?, Status::Completed).await?;
    rig.expect("SELECT count FROM shelves", ["6"]).await?;
    assert!(stock.exit_status().is_none() && console.api.cases(&()).await?.total == 0);
    Ok(())
}

#[tokio::test]
async fn a_service_runs_on_the_applications_pool_with_its_relay_inside() -> Result {
    let rig = Rig::new().await?;
    let (mut service, url) = rig.serve(rig.launch("fixture jobs --embedded")).await?;
    rig.publish([amends_tests::Job::new("inside", Default::default())]).await?;
    rig.effects(["inside"]).await?;
    rig.arrivals("done", 1).await?;
    becomes(200, async || Ok(crate::support::get(&format!("{url}/readyz")).await?.0)).await?;

    service.signal(amends_test::Signal::SIGTERM)?;
    assert!(service.ended().await?.success());
    assert_eq!(service.log(), "", "it has installed a subscriber of its own");
    rig.expect("SELECT count(*) FROM amends.relay_lease WHERE expires_at > now()", ["0"]).await
}
