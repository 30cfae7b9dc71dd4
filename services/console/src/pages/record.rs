//! A case's dead record.

use amends_core::wire::{
    Bytes, Decision, Record, Subject,
    console::{Case, Role},
};
use axum::{
    extract::Path,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use maud::{Markup, html};
use uuid::Uuid;

use super::{
    PageResult,
    context::PageContext,
    parts::{card, code, count, fact, lines},
};

const PAYLOAD_SHOWN: usize = 32 * 1024;
const HEADER_SHOWN: usize = 4 * 1024;
const HEADERS_SHOWN: usize = 100;

pub(super) async fn download(cx: PageContext, Path(id): Path<Uuid>) -> PageResult {
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename={id}.bin")),
    ];
    Ok((headers, cx.record(id).await?.payload.unwrap_or_default().0).into_response())
}

/// The payload, if a text area can hold it.
pub(super) fn editable(record: &Record) -> Option<&str> {
    let payload = record
        .payload
        .as_deref()
        .filter(|payload| payload.len() <= Decision::MAX_PAYLOAD_BYTES && !payload.contains(&0));
    str::from_utf8(payload?).ok()
}

pub(super) fn show(cx: &PageContext, case: &Case, record: Option<&Record>) -> Markup {
    let content = html! {
        dl.facts { (origin(&case.subject)) }
        @if let Some(record) = record {
            h3 { "Payload" }
            @if let Some(payload) = &record.payload {
                pre tabindex="0" { (spelled(payload, PAYLOAD_SHOWN)) }
                p { a href=(format!("/cases/{}/payload", case.id)) { "Download all " (count(payload.len() as i64, "byte")) } }
            } @else { p.quiet { "None: it is a tombstone." } }
            @if let Some(copy) = case.request.as_ref().and_then(|request| request.payload.as_ref()) {
                h3 { "The edited copy" }
                pre tabindex="0" { (spelled(copy.as_bytes(), PAYLOAD_SHOWN)) }
            }
            h3 { (count(record.headers.len() as i64, "header")) }
            dl.facts.headers {
                @for header in record.headers.iter().take(HEADERS_SHOWN) {
                    dt { (spelled(&header.name, 256)) }
                    dd { div tabindex=[header.value.as_ref().filter(|value| value.len() > 400).map(|_| 0)] { (spelled(header.value.as_ref().unwrap_or(&Bytes::default()), HEADER_SHOWN)) } }
                }
            }
            @if record.headers.len() > HEADERS_SHOWN { p.quiet { "The rest: " (code(&format!("amends cases show {} --record", case.id))) } }
        } @else if cx.is(Role::Operator) {
            p.empty { "The console has not had all of this record. Its owner keeps it whole for a retry." }
        } @else {
            p.empty { "Its headers and payload are hidden from viewers." }
        }
    };
    card("The record", content)
}

fn origin(subject: &Subject) -> Markup {
    let place = |topic: &str, partition: Option<i32>, offset: Option<i64>| {
        html! { (code(topic)) @if let Some(partition) = partition { ", partition " (partition) } @if let Some(offset) = offset { ", offset " (offset) } }
    };
    html! {
        @match subject {
            Subject::Record(dead) => {
                (fact("From", Some(place(&dead.topic, Some(dead.partition), Some(dead.offset)))))
                (fact("Handler", Some(code(&dead.handler))))
                (fact("Key", dead.key.as_deref().map(code)))
            },
            Subject::Foreign(foreign) => {
                (fact("Found on", Some(place(&foreign.topic, Some(foreign.partition), Some(foreign.offset)))))
                (fact("First on", foreign.original_topic.as_ref().map(|topic| place(topic, foreign.original_partition, foreign.original_offset))))
                (fact("Written by", foreign.written_by.as_ref()))
                (fact("Exception", foreign.exception.as_deref().map(code)))
                (fact("Key", foreign.key.as_deref().map(code)))
                (fact("No replay", foreign.no_replay.as_ref()))
            },
            _ => {}
        }
    }
}

/// Text as it is, and other bytes as escapes.
fn spelled(bytes: &[u8], most: usize) -> String {
    let text = match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => lines(&text[..text.floor_char_boundary(most)]),
        _ => bytes[..bytes.len().min(most)].escape_ascii().to_string(),
    };
    if bytes.len() > most { text + "…" } else { text }
}
