//! A short chaos run. It is a program of its own so that no other test runs beside it.

use serde_json::{Value, json};

#[test]
fn trips_come_through_one_fault_of_each_kind_with_no_violation() -> anyhow::Result<()> {
    let run = std::process::Command::new(env!("CARGO_BIN_EXE_chaos"))
        .args(["--seed", "1", "--sagas", "300", "--json"])
        .output()?;
    assert!(run.status.success(), "{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    let report: Value = serde_json::from_slice(&run.stdout)?;
    assert_eq!([&report["sagas"], &report["faults"], &report["violations"]], [&json!(300), &json!(12), &json!(0)]);
    assert_eq!(report["faults_by_kind"].as_object().unwrap().len(), 12);
    assert!(
        ["completed", "compensated"].iter().all(|status| report["statuses"][status].as_u64() > Some(0)),
        "{report}"
    );
    Ok(())
}
