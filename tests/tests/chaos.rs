//! Short chaos runs. They are a program of their own so that no other test runs beside them.

use std::{process::Command, sync::Mutex};

use amends_tests::{release::Release, succeeded};
use serde_json::{Value, json};

#[test]
fn trips_and_orders_come_through_one_fault_of_each_kind_with_no_violation() -> anyhow::Result<()> {
    let report = chaos(&["--sagas", "300"])?;
    assert_eq!([&report["sagas"], &report["faults"], &report["violations"]], [&json!(300), &json!(18), &json!(0)]);
    assert_eq!(report["faults_by_kind"].as_object().unwrap().len(), 18);
    let orders = &report["orders"];
    assert!(
        ["completed", "compensated", "failed"].iter().all(|end| orders["statuses"][end].as_u64() > Some(0)),
        "{orders}"
    );
    assert!(orders["effects_without_a_task"].as_u64() > Some(0), "nothing ran straight from Kafka: {orders}");
    assert!(orders["effects_by_instance"].as_object().unwrap().len() > 3, "no service had two at work: {orders}");
    Ok(())
}

#[test]
#[ignore = "slow"]
fn each_release_is_replaced_one_process_at_a_time_under_load_with_no_violation() -> anyhow::Result<()> {
    for release in Release::all()? {
        let report = chaos(&["--sagas", "800", "--upgrade-from", &release.programs()?.to_string_lossy()])?;
        let replaced = json!({ "Upgrade Console": 1, "Upgrade Relay": 6, "Upgrade Service": 6 });
        assert_eq!([&report["faults_by_kind"], &report["violations"]], [&replaced, &json!(0)], "{release}");
    }
    Ok(())
}

/// The report of a run in which some trips completed and some were compensated.
fn chaos(arguments: &[&str]) -> anyhow::Result<Value> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let run = Command::new(env!("CARGO_BIN_EXE_chaos")).args(["--seed", "1", "--json"]).args(arguments).output()?;
    let report: Value = serde_json::from_str(&succeeded(run)?)?;
    assert!(
        ["completed", "compensated"].iter().all(|status| report["statuses"][status].as_u64() > Some(0)),
        "{report}"
    );
    Ok(report)
}
