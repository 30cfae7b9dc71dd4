//! What a collector is sent.

use std::{
    collections::BTreeSet,
    process::Command,
    sync::{Arc, Mutex},
};

use amends::Status;
use amends_test::{Process, Signal, eventually, free_address};
use axum::{Router, body::Bytes, http::HeaderMap, routing::post};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value::Value},
    trace::v1::{Span, status::StatusCode},
};
use prost::Message;

use super::{TOO_MUCH, ends, order, shop_on};
use crate::{
    Result,
    support::{Raw, Rig, Servers, assert_has, becomes, succeeded},
};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";

/// The spans of [`TRACE`], each with the name of its service, and after it the request's `x-tenant` header.
type Spans = Arc<Mutex<Vec<(String, Span)>>>;

async fn collector() -> Result<(String, Spans)> {
    let (listener, spans) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, Spans::default());
    let (url, kept) = (format!("http://{}", listener.local_addr()?), Arc::clone(&spans));
    let take = async move |headers: HeaderMap, body: Bytes| {
        let tenant = headers.get("x-tenant").map_or("", |tenant| tenant.to_str().unwrap());
        for process in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
            let service = text(&process.resource.unwrap().attributes, "service.name") + tenant;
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

/// Has a service with `variables` handle one event of [`TRACE`] and stop, which exports its spans. Returns its log.
async fn handle_one(endpoint: &str, variables: &[(&str, &str)]) -> Result<String> {
    let rig = Rig::new().await?;
    let launch = rig.launch("fixture jobs").with("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).with("NO_PROXY", "127.0.0.1");
    let mut service =
        rig.spawn(&variables.iter().fold(launch, |launch, (name, value)| launch.with(&format!("OTEL_{name}"), value)))?;
    rig.produce("jobs", [Raw::job("one").header("traceparent", format!("00-{TRACE}-{CALLER}-01"))]).await?;
    rig.effects(["one"]).await?;
    service.signal(Signal::SIGTERM)?;
    assert!(service.ended().await?.success());
    Ok(service.log())
}

#[tokio::test]
async fn the_otel_variables_turn_the_export_off_and_name_its_service_and_headers() -> Result {
    let exporters = async |variables: &[(&str, &str)]| -> Result<(Vec<String>, String)> {
        let (endpoint, spans) = collector().await?;
        let log = handle_one(&endpoint, variables).await?;
        Ok((spans.lock().unwrap().iter().map(|(service, _)| service.clone()).take(1).collect(), log))
    };
    let named = [
        ("SDK_DISABLED", ""),
        ("EXPORTER_OTLP_TRACES_HEADERS", ""),
        ("EXPORTER_OTLP_HEADERS", "x-tenant=%2Fnorth"),
        ("RESOURCE_ATTRIBUTES", "service.name=night%20shift"),
    ];
    let (named, disabled, none, unsampled, grpc) = tokio::try_join!(
        exporters(&named),
        exporters(&[("SDK_DISABLED", "TRUE")]),
        exporters(&[("TRACES_EXPORTER", "none")]),
        exporters(&[("TRACES_SAMPLER", "Always_Off")]),
        exporters(&[("EXPORTER_OTLP_PROTOCOL", "grpc")]),
    )?;
    assert_eq!([&disabled, &none, &unsampled, &grpc].map(|(services, _)| services.len()), [0; 4]);
    assert_has(&grpc.1, "no traces are exported: OTEL_EXPORTER_OTLP_PROTOCOL is `grpc`");
    assert_eq!(named.0, ["night shift/north"]);
    Ok(())
}

#[tokio::test]
async fn a_trace_that_nobody_records_is_not_marked_as_sampled() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs")?;
    rig.produce("jobs", [Raw::job("untraced")]).await?;
    assert_eq!(rig.arrivals("done", 1).await?[0].header("traceparent").and_then(|it| it.get(52..)), Some("-00"));
    Ok(())
}

#[tokio::test]
async fn the_exporter_trusts_a_private_certificate_and_shows_its_own() -> Result {
    let (folder, address) = (tempfile::tempdir()?, free_address());
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        command.args(arguments.split_whitespace()).current_dir(folder.path());
        command
    };
    let make =
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    succeeded(openssl(make).output()?)?;
    // It prints the client's certificate, which comes only once the client has accepted the server's.
    let serve =
        format!("s_server -accept {address} -cert crt -key key -CAfile crt -Verify 1 -verify_return_error -quiet");
    let log = folder.path().join("collector.log");
    let _collector = Process::start(openssl(&serve), &log)?;
    eventually("it to listen", async || Ok(std::net::TcpStream::connect(address)?)).await?;

    let [certificate, key] = ["crt", "key"].map(|file| folder.path().join(file).display().to_string());
    let variables = [
        ("EXPORTER_OTLP_TRACES_CERTIFICATE", &*certificate),
        ("EXPORTER_OTLP_CLIENT_CERTIFICATE", &certificate),
        ("EXPORTER_OTLP_CLIENT_KEY", &key),
    ];
    handle_one(&format!("https://{address}"), &variables).await?;
    assert_has(&String::from_utf8_lossy(&std::fs::read(log)?), "verify return:1");
    Ok(())
}
