//! What a collector is sent.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use amends::Status;
use axum::{Router, body::Bytes, routing::post};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value::Value},
    trace::v1::{Span, status::StatusCode},
};
use prost::Message;

use super::{TOO_MUCH, ends, order, shop_on};
use crate::{
    Result,
    support::{Servers, becomes},
};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";

/// The spans of [`TRACE`], each with the name of its service.
type Spans = Arc<Mutex<Vec<(String, Span)>>>;

async fn collector() -> Result<(String, Spans)> {
    let (listener, spans) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, Spans::default());
    let (url, kept) = (format!("http://{}", listener.local_addr()?), Arc::clone(&spans));
    let take = async move |body: Bytes| {
        for process in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
            let service = text(&process.resource.unwrap().attributes, "service.name");
            let spans = process.scope_spans.into_iter().flat_map(|scope| scope.spans);
            let ours = spans.filter(|span| hex::encode(&span.trace_id) == TRACE);
            kept.lock().unwrap().extend(ours.map(|span| (service.clone(), span)));
        }
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", post(take))).into_future());
    Ok((url, spans))
}

fn text(attributes: &[KeyValue], name: &str) -> String {
    match attributes.iter().find(|one| one.key == name).and_then(|one| one.value.clone()?.value) {
        Some(Value::StringValue(text)) => text,
        _ => String::new(),
    }
}

#[tokio::test]
async fn one_trace_runs_from_the_request_through_the_outbox_and_kafka_to_a_retry_and_a_compensation() -> Result {
    let (rig, (endpoint, spans)) = (shop_on(Servers::shared()?).await?, collector().await?);
    let traced =
        |line| rig.launch(line).with("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint).with("OTEL_BSP_SCHEDULE_DELAY", "100");
    let traced = |line| traced(line).with("NO_PROXY", "127.0.0.1").with("RUST_LOG", "warn");
    let _running = [rig.spawn(&traced("outbox-relay"))?, rig.spawn(&traced("stock"))?];
    let (_orders, url) = rig.serve(traced("orders")).await?;
    rig.expect("SELECT count FROM shelves", ["10"]).await?;
    rig.sql("CREATE SEQUENCE tries; ALTER TABLE shelves ADD CHECK (nextval('tries') > 1) NOT VALID").await?;

    let order = order(&url, "A-1", 1, TOO_MUCH)?.header("traceparent", format!("00-{TRACE}-{CALLER}-01"));
    ends(order, Status::Compensated).await?;

    let line = |(service, span): &(String, Span)| {
        let has_failed = span.status.as_ref().is_some_and(|status| status.code() == StatusCode::Error);
        let failure = if has_failed { format!(" {}", text(&span.attributes, "error.type")) } else { String::new() };
        format!("{service}: {} {:?}{failure}", span.name, span.kind())
    };
    let expected = BTreeSet::from([
        "orders: PUT /orders/{id} Server",
        "orders: create orders.saga-steps Producer",
        "outbox-relay: send orders.saga-steps Client",
        "stock: process orders.saga-steps Consumer",
        "stock: run checkout/reserve Internal failed",
        "stock: run checkout/reserve Internal",
        "outbox-relay: send stock.saga-steps Client",
        "orders: process stock.saga-steps Consumer",
        "orders: run checkout/charge Internal rejected",
        "stock: undo checkout/reserve Internal",
    ]);
    let expected: BTreeSet<_> = expected.into_iter().map(str::to_owned).collect();
    becomes(expected, async || Ok(spans.lock().unwrap().iter().map(line).collect::<BTreeSet<_>>())).await?;

    let spans = spans.lock().unwrap();
    for (_, span) in spans.iter() {
        let has_a_parent = spans.iter().any(|(_, other)| other.span_id == span.parent_span_id);
        assert!(has_a_parent || hex::encode(&span.parent_span_id) == CALLER, "{} is an orphan", span.name);
    }
    let (_, process) = spans.iter().find(|(_, span)| span.name == "process orders.saga-steps").unwrap();
    let names = ["system", "operation.type", "destination.name", "consumer.group.name"];
    let values = names.map(|name| text(&process.attributes, &format!("messaging.{name}")));
    assert_eq!(values, ["kafka", "process", "orders.saga-steps", "stock"]);
    Ok(())
}
