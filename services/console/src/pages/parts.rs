//! The small things that pages are made of. A state always has a sign and a word beside its colour.

use std::time::SystemTime;

use amends_core::{
    SagaId, StepState, Timestamp,
    rules::{Status, StepSummary},
    text::{self, one_line},
    wire::console::{CaseState, Page, Request, RequestOutcome, RequestState},
};
use maud::{Markup, Render, html};
use serde::Serialize;

/// How many rows a list shows.
pub(super) const ROWS: u32 = 50;

/// How something stands, the least pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    Idle,
    Good,
    Undone,
    Refused,
    Busy,
    Warn,
    Bad,
}

/// A state that can be shown as a badge.
pub(super) trait State: ToString + Copy {
    fn tone(self) -> Tone;

    fn words(self) -> String {
        self.to_string().replace('_', " ")
    }

    fn badge(self) -> Markup {
        badge(self.tone(), &self.words())
    }
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        ["idle", "good", "undone", "refused", "busy", "warn", "bad"][self as usize]
    }

    pub(super) fn sign(self) -> char {
        ['–', '✓', '↺', '✕', '→', '?', '!'][self as usize]
    }
}

impl State for StepState {
    fn tone(self) -> Tone {
        match self {
            Self::Done | Self::Confirmed => Tone::Good,
            Self::Compensated | Self::Corrected | Self::Lapsed => Tone::Undone,
            Self::Failed | Self::Omitted => Tone::Refused,
            Self::Unknown | Self::ConfirmationUnknown | Self::CompensationUnknown | Self::Residual => Tone::Warn,
            Self::Pending | Self::NotWanted | Self::Skipped => Tone::Idle,
            _ if self.is_stuck() => Tone::Bad,
            _ => Tone::Busy,
        }
    }
}

impl State for &StepSummary {
    fn tone(self) -> Tone {
        if self.is_disputed { Tone::Bad } else { self.state.tone() }
    }

    fn words(self) -> String {
        self.state.words() + if self.is_disputed { ", disputed" } else { "" }
    }
}

impl State for Status {
    fn tone(self) -> Tone {
        match self {
            Self::Completed => Tone::Good,
            Self::Compensated => Tone::Undone,
            Self::Failed => Tone::Refused,
            Self::Stopped => Tone::Idle,
            Self::PartiallyRecovered => Tone::Warn,
            Self::InterventionRequired => Tone::Bad,
            _ => Tone::Busy,
        }
    }
}

impl State for CaseState {
    fn tone(self) -> Tone {
        match self {
            Self::Open => Tone::Bad,
            Self::InHand => Tone::Busy,
            Self::Resolved | Self::Replaced => Tone::Good,
            Self::Discarded => Tone::Refused,
        }
    }
}

pub(super) fn badge(tone: Tone, words: &str) -> Markup {
    html! { span.badge.(tone.class()) { span.sign aria-hidden="true" { (tone.sign()) } (words) } }
}

pub(super) fn notice(tone: Tone, text: &str) -> Markup {
    banner(tone, &prose(text))
}

fn banner(tone: Tone, content: &Markup) -> Markup {
    html! {
        p.notice.(tone.class()) role=(if tone == Tone::Bad { "alert" } else { "status" }) {
            span.sign aria-hidden="true" { (tone.sign()) } span { (content) }
        }
    }
}

pub(super) fn card(title: &str, content: impl Render) -> Markup {
    html! { section.card { h2 { (title) } (content) } }
}

/// One of a `dl`'s pairs, if it has a value.
pub(super) fn fact(name: &str, value: Option<impl Render>) -> Markup {
    html! { @if let Some(value) = value { dt { (name) } dd { (value) } } }
}

/// A table, or `otherwise` if it has no rows. On a phone its rows are stacked.
pub(super) fn table(header: &[&str], rows: impl IntoIterator<Item = Markup>, otherwise: &str) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    html! {
        @if rows.is_empty() { p.empty { (otherwise) } } @else {
            table {
                thead { tr { @for title in header { th scope="col" { (title) } } } }
                tbody { @for row in rows { tr { (row) } } }
            }
        }
    }
}

/// A sentence whose names are between backticks.
pub(super) fn prose(text: &str) -> Markup {
    let text = one_line(text, usize::MAX);
    html! {
        @if text.matches('`').count() % 2 == 1 { (text) } @else {
            @for (place, part) in text.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } }
        }
    }
}

pub(super) fn code(text: &str) -> Markup {
    html! { code { (one_line(text, usize::MAX)) } }
}

/// Text of several lines, with all that is invisible in it spelled out.
pub(super) fn lines(text: &str) -> String {
    text.split('\n')
        .map(|line| line.split('\t').map(|part| one_line(part, usize::MAX)).collect::<Vec<_>>().join("\t"))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) fn number(number: i64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub(super) fn count(how_many: i64, thing: &str) -> String {
    format!("{} {thing}{}", number(how_many), if how_many == 1 { "" } else { "s" })
}

pub(super) fn now() -> Timestamp {
    SystemTime::now().into()
}

/// How far `moment` is from now, either way.
pub(super) fn distance(moment: Timestamp) -> String {
    match (now() - moment).num_seconds().abs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

pub(super) fn when(moment: Timestamp) -> Markup {
    let words = if moment > now() { format!("in {}", distance(moment)) } else { format!("{} ago", distance(moment)) };
    html! { time datetime=(moment.to_rfc3339()) title=(text::time(moment)) { (words) } }
}

/// A moment and how far off it is.
pub(super) fn exactly(moment: Timestamp) -> Markup {
    html! { (when(moment)) " " span.quiet.whole { (text::time(moment)) } }
}

pub(super) fn link_to(path: &str, query: &impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

pub(super) fn saga_path(flow: &str, id: &SagaId) -> String {
    link_to(&format!("/sagas/{id}"), &[("flow", flow)])
}

pub(super) fn saga_link(flow: &str, id: &SagaId) -> Markup {
    html! { a href=(saga_path(flow, id)) { (id) } }
}

/// Where in its list `page` is, and links to its neighbours. `at` gives the link for an offset.
pub(super) fn pager<T>(page: &Page<T>, offset: u32, limit: u32, at: impl Fn(u32) -> String) -> Markup {
    let end = i64::from(offset) + page.items.len() as i64;
    html! {
        @if offset > 0 || end < page.total {
            nav.pager aria-label="Pages" {
                @if !page.items.is_empty() { span.quiet { (number(i64::from(offset) + 1)) " to " (number(end)) } }
                @if offset > 0 { a.button rel="prev" href=(at(offset.saturating_sub(limit))) { "Previous" } }
                @if end < page.total { a.button rel="next" href=(at(offset.saturating_add(limit))) { "Next" } }
            }
        }
    }
}

/// What became of something that a person asked for.
pub(super) fn request(request: &Request) -> Markup {
    let reason = request.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let asked = format!("{} asked for `{}` at {}{reason}.", request.author, request.action, text::time(request.at));
    let Some(RequestOutcome { state, text }) = &request.outcome else { return notice(Tone::Idle, &asked) };
    let tone = match state {
        RequestState::Waiting | RequestState::Working => Tone::Busy,
        RequestState::Done => Tone::Good,
        RequestState::Superseded => Tone::Idle,
        RequestState::Refused => Tone::Warn,
        RequestState::Failed => Tone::Bad,
    };
    banner(tone, &html! { strong { (prose(text)) } br; (prose(&asked)) })
}
