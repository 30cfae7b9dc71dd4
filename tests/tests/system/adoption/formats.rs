//! Records that Amends did not write, and readers that are not Amends.

use super::python;
use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, succeeded},
};

#[tokio::test]
async fn the_cloudevents_sdk_is_read_in_both_modes_and_reads_what_is_published() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs")?;
    let sdk = |arguments: &[&str]| succeeded(python(&rig, "cloud_events.py")?.args(arguments).output()?);
    let on_broker = |topic| rig.topics.settings().on_broker(topic);

    // The first two come again, each in the other mode.
    sdk(&["send", &on_broker("jobs")])?;
    let names = ["binary", "structured", "base64", "last"];
    rig.expect("SELECT name FROM effects ORDER BY place", names).await?;
    let read = sdk(&["read", &on_broker("done"), "4"])?;
    assert_eq!(read.lines().collect::<Vec<_>>(), names.map(|name| format!("1.0 test.done {name} UTC 36")));
    Ok(())
}

#[tokio::test]
async fn plain_json_is_handled_once_for_each_identity_and_a_record_with_none_is_a_case() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("plain", 1, &[]).await?;
    let (_running, console) = (rig.service("jobs --plain plain")?, Console::start(&rig).await?);
    let keyed = |key: &str, json: &str| Raw { key: Some(key.into()), payload: json.into(), ..Raw::default() };
    let nameless = r#"{"name": "nameless", "padding": {"id": null}}"#;
    let broken = keyed("c", r#"{"type": "test.job", "id": "1""#).header("content-type", "application/cloudevents+json");
    rig.produce("jobs", [broken]).await?;
    let records = [
        keyed("a", r#"{"name": "first", "padding": {"id": 1}, "act": {"FailAtFirst": 1}}"#),
        keyed("b", nameless),
        keyed("a", "\u{feff}{\"padding\": {\"id\": 1}, \"name\": \"copy\"}\r\n"),
        keyed("a", r#"{"name": "second", "padding": {"id": 2}}"#),
    ];
    rig.produce("plain", records).await?;

    rig.expect("SELECT name FROM effects ORDER BY place", ["first", "second"]).await?;
    let mut cases = console.cases::<2>().await?;
    cases.sort_by(|one, other| one.error.cmp(&other.error));
    assert_has(&cases[0].error, "no readable JSON with a `type`");
    assert_has(&cases[1].error, "no string or number at `padding.id`");
    assert_eq!(console.api.payload(cases[1].id).await?, nameless.as_bytes());
    Ok(())
}
