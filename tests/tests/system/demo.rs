//! `./dev demo`, on its stand-in for Kafka.

use demo::Launch;
use serde_json::{Value, json};

use crate::{
    Result,
    support::{Servers, succeeded},
};

/// The whole of a story, and each of its sagas with its status.
fn play(system: &str) -> Result<(Value, Value)> {
    let demo = Launch::new("demo", &["demo", system, "--json"]).with("DATABASE_URL", &Servers::shared()?.postgres);
    let story: Value = serde_json::from_str(&succeeded(demo.to_command().output()?)?)?;
    let ends = story["sagas"].as_array().unwrap().iter().map(|saga| json!([saga["id"], saga["status"]])).collect();
    Ok((story, ends))
}

#[test]
fn the_demo_plays_its_four_trips_without_java() -> Result {
    let (story, ends) = play("trips")?;
    assert_eq!(
        ends,
        json!([
            ["T-1041", "completed"],
            ["T-1042", "compensated"],
            ["T-1043", "intervention_required"],
            ["T-1044", "failed"]
        ])
    );
    let (first, case) = (&story["sagas"][0]["timeline"][0], &story["cases"][0]);
    let first = json!([first["service"], first["step"], first["state"], first["key"]]);
    assert_eq!(first, json!(["flights", "flight", "running", "trip:T-1041:flight:v1"]));
    assert_eq!(json!([case["saga"], case["step"], case["attempts"]]), json!(["T-1043", "hotel", 3]));
    Ok(())
}

#[test]
#[ignore = "slow"]
fn the_demo_tells_the_stories_of_documents_and_of_onboarding() -> Result {
    assert_eq!(
        play("documents")?.1,
        json!([["D-1", "compensated"], ["D-2", "compensated"], ["D-4", "intervention_required"]])
    );
    assert_eq!(
        play("onboarding")?.1,
        json!([["841", "completed"], ["842", "compensated"], ["843", "intervention_required"]])
    );
    Ok(())
}
