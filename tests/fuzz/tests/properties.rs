//! The fuzz targets' checks, on seeded input that is close to well formed.

use std::cell::Cell;

use amends_core::wire::Action;
use amends_fuzz::{BETWEEN, HEADERS};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

/// Returns for how many inputs `check` got to its end.
fn run(inputs: impl Strategy<Value = Vec<u8>>, check: fn(&[u8]) -> bool) -> u32 {
    let (config, passed) = (
        Config { cases: 2000, rng_seed: RngSeed::Fixed(1041), failure_persistence: None, ..Config::default() },
        Cell::new(0),
    );
    let count = |bytes: Vec<u8>| {
        passed.update(|passed| passed + u32::from(check(&bytes)));
        Ok(())
    };
    TestRunner::new(config).run(&inputs, count).unwrap();
    passed.get()
}

fn text() -> impl Strategy<Value = String> + Clone {
    let known = [
        "orders",
        "dead",
        "amends.commands",
        "shop.saga-steps",
        "-1",
        "application/cloudevents+json",
        r#"{"id": "1", "source": "", "type": "t", "time": "soon", "data_base64": "="}"#,
        "\0\0\0\x01",
        "2027-03-01T09:00:00Z",
        "+200000-01-01T00:00:00Z",
        "0001-01-01T00:00:00+14:00",
        "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
    ];
    prop_oneof![4 => select(known.to_vec()).prop_map(str::to_owned), 2 => "(?s).{0,12}", 1 => "[\x00-\x1f\"\u{202e}é]{1,3}".prop_map(|bit| bit.repeat(900))]
}

fn records() -> impl Strategy<Value = Vec<u8>> {
    let value = prop_oneof![4 => text().prop_map(String::into_bytes), 1 => vec(any::<u8>(), 0..12)];
    (text(), vec((0..HEADERS.len() as u8 + 2, value), 0..10)).prop_map(|(payload, headers)| {
        payload
            .bytes()
            .chain(headers.into_iter().flat_map(|(name, value)| [vec![BETWEEN, name], value].concat()))
            .collect()
    })
}

fn commands() -> impl Strategy<Value = Vec<u8>> {
    let step = prop_oneof![6 => Just(Some("pay".to_owned())), 2 => option::of(text())];
    let parts = (select(&Action::ALL[..]), step, 1..4u32, [text(), text(), text()], any::<bool>());
    (parts, option::weighted(0.3, any::<(Index, u8)>())).prop_map(|((action, step, version, [one, two, three], happened), damage)| {
        let receipt = json!({ "happened": happened, "target": one, "observed": two, "action": three, "reference": one, "evidence": two, "limits": three });
        let command = json!({
            "id": "00000000-0000-0000-0000-000000000001", "service": "shop", "case": null, "action": action,
            "target": { "kind": "saga", "flow": "sale", "version": 1, "saga": "s", "step": step },
            "decision": { "version": version, "author": one, "reason": two, "receipt": receipt, "output": three },
        });
        let mut bytes = command.to_string().into_bytes();
        damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        bytes
    })
}

#[test]
fn an_envelope_yields_only_what_can_be_stored_and_its_record_stays_whole() {
    run(records(), |bytes| {
        amends_fuzz::envelope(bytes);
        true
    });
}

#[test]
fn a_command_is_obeyed_or_changes_nothing() {
    assert!(run(commands(), amends_fuzz::command) > 50);
}

#[test]
fn a_dead_letters_headers_stay_text_and_send_it_only_where_it_may_go() {
    assert!(run(records(), amends_fuzz::dead_letter) > 50);
}
