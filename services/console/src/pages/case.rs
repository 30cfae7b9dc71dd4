//! One case: what happened, what is still out there, and what is safe to press.

use amends_core::{
    Cause, Phase, StepState,
    rules::{Expiry, StepSummary},
    text::time,
    wire::{
        Action, Happening, StuckStep, Subject,
        console::{Case, CaseState, Role, SagaDetail, Triage},
    },
};
use axum::{
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Redirect},
};
use maud::{Markup, html};
use uuid::Uuid;

use super::{
    PageResult,
    context::{PageContext, PostedForm},
    frame::Section,
    line_endings, offers,
    parts::{self, State, Tone, card, code, exactly, fact, lines, link_to, notice, prose, saga_link, saga_path, table},
    queue, record, saga,
};

pub(super) async fn act(Path(id): Path<Uuid>, PostedForm(cx, fields): PostedForm) -> PageResult {
    let here = format!("/cases/{id}");
    if fields.text("action") == "triage" {
        // An assignee that was not touched must not undo what someone else has set meanwhile.
        let assignee = Some(fields.text("assignee").to_owned()).filter(|name| name != fields.text("assigned"));
        cx.triage(id, Triage { assignee, respond_by: fields.moment("respond_by")?, note: fields.given("note") })
            .await?;
        return Ok(Redirect::to(&here).into_response());
    }
    let ((action, mut decision), case) = (offers::decision(&fields)?, cx.case(id).await?);
    if let Some(copy) = decision.payload.as_mut().filter(|_| cx.is(Role::Operator)) {
        *copy = line_endings::restore(record::editable(&cx.record(id).await?).unwrap_or_default(), copy);
    }
    let request = cx.request_on_case(id, action, decision).await?;
    // The answer to a request about the whole saga is shown there.
    let saga = case.subject.saga().filter(|_| action.cancel_mode().is_some());
    let next = saga.map_or(here, |(flow, saga)| format!("{}&request={}", saga_path(flow, saga), request.id));
    Ok(Redirect::to(&next).into_response())
}

pub(super) async fn show(cx: PageContext, Path(id): Path<Uuid>) -> PageResult {
    let (mut case, cx) = (cx.case(id).await?, &cx);
    cx.restore_refused_form(case.request.as_ref()).await?;
    // A case can arrive ahead of its saga's events, and of its own record.
    let saga = match case.subject.saga() {
        Some((flow, saga)) => unless_missing(cx.saga(saga, Some(flow)).await)?,
        None => None,
    };
    let has_a_record = matches!(case.subject, Subject::Record(_) | Subject::Foreign(_));
    let record = if has_a_record && cx.is(Role::Operator) { unless_missing(cx.record(id).await)? } else { None };
    let (payload, offered) = (record.as_ref().and_then(record::editable), case.offers.len());
    case.offers.retain(|offer| offer.action != Action::Edit || payload.is_some());
    let stuck = if let Subject::Step(stuck) = &case.subject { Some(&**stuck) } else { None };
    let steps = saga.as_ref().map(|saga| &saga.steps).or(stuck.map(|stuck| &stuck.steps));
    let subject = case.subject.to_string();

    let content = html! {
        div #summary.stack data-live {
            header.title { h1 { (prose(&capitalized(&subject))) } (case.state.badge()) (queue::deadline(&case)) }
            @if let Some(request) = &case.request { (parts::request(request)) }
            @if let Some(Expiry { at, outcome }) = &case.expiry {
                (notice(Tone::Warn, &format!("If nobody answers by {}, {outcome}. The console cannot put that off.", time(*at))))
            }
            @if let Some(doubt) = stuck.filter(|stuck| stuck.in_doubt && !case.state.is_closed()) { (in_doubt(doubt)) }
        }
        div.split {
            div #story.stack data-live {
                (card("What happened", facts(&case, stuck, saga.as_ref())))
                @if let Some(steps) = steps { (card("What is undone, and what remains", remains(steps))) }
            }
            div.stack.aside {
                section #offers.card data-live {
                    h2 { "What is safe to do" }
                    (offers::forms(cx, &case.offers, payload.unwrap_or_default()))
                    @if case.offers.len() < offered { p.quiet { "Its payload is not text that fits a form. " (code("amends cases edit")) " takes a copy from a file." } }
                    @if case.offers.is_empty() { p.empty { (prose(&why_no_offers(cx, &case))) } }
                }
                @if cx.is(Role::Operator) { section #triage.card data-live { (triage(cx, &case)) } }
            }
            div #evidence.stack data-live {
                @if let Some((stuck, saga)) = stuck.zip(saga.as_ref()) {
                    (card("Attempts and replies", saga::timeline(saga, |line| line.step == stuck.step)))
                }
                @if has_a_record { (record::show(cx, &case, record.as_ref())) }
            }
        }
    };
    cx.page(Section::Queue, &case.cause, content).await
}

fn unless_missing<T>(answer: crate::operations::ApiResult<T>) -> crate::operations::ApiResult<Option<T>> {
    answer.map(Some).or_else(|refusal| if refusal.status == StatusCode::NOT_FOUND { Ok(None) } else { Err(refusal) })
}

fn capitalized(text: &str) -> String {
    // An event's type is a name, and stays as it is.
    let is_a_word = text.split(' ').next().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    text.split_at_checked(1).filter(|_| is_a_word).map_or(text.to_owned(), |(first, rest)| first.to_uppercase() + rest)
}

fn in_doubt(stuck: &StuckStep) -> Markup {
    let effect =
        stuck.steps.iter().find(|step| step.step == stuck.step).and_then(|step| step.effect.reference.as_ref());
    let effect = effect.map(|reference| format!(" ({reference})")).unwrap_or_default();
    let what = if stuck.phase == Phase::Forward { "step".to_owned() } else { format!("{} of", stuck.phase.noun()) };
    let doubt = format!(
        "In doubt: the {what} `{}`{effect} may have taken effect. No answer under the key `{}` says whether it did.",
        stuck.step, stuck.key
    );
    notice(Tone::Warn, &doubt)
}

fn facts(case: &Case, stuck: Option<&StuckStep>, saga: Option<&SagaDetail>) -> Markup {
    let is_confirmed = |happening| {
        matches!(
            happening,
            Happening::Effect | Happening::Confirmation | Happening::Counteraction | Happening::Correction
        )
    };
    let last_confirmed = saga.and_then(|saga| saga.timeline.iter().rfind(|entry| is_confirmed(entry.happening)));
    let case_link = |id: &Uuid| html! { a href=(format!("/cases/{id}")) { (id) } " " };
    html! {
        p.error { (prose(&case.error)) }
        dl.facts {
            (fact("Cause", Some(html! { a href=(link_to("/cases", &[("cause", &case.cause)])) { (case.cause) } })))
            (fact("Saga", case.subject.saga().map(|(flow, id)| html! { (saga_link(flow, id)) " " @if let Some(saga) = saga { (saga.summary.status.badge()) } })))
            (fact("Customer", case.subject.customer().map(|id| html! { a href=(link_to("/sagas", &[("q", id)])) { (prose(id)) } })))
            (fact("Last confirmed", last_confirmed.map(|entry| html! { (code(&entry.step)) " " (entry.state.words()) " " (prose(&entry.evidence.to_string())) })))
            (fact("Service", Some(&case.service)))
            (fact("Attempts", (case.attempts > 0).then_some(case.attempts)))
            @if let Some(stuck) = stuck {
                (fact("Key", Some(code(&stuck.key))))
                (fact("Versions", Some(html! { "flow " (stuck.flow_version) @if let Some(policy) = &stuck.policy { ", policy " (code(policy)) } })))
                (fact("For", stuck.escalate_to.as_ref()))
            }
            (fact("Assignee", case.assignee.as_ref()))
            (fact("Opened", Some(exactly(case.opened_at))))
            (fact("A copy of", case.subject.copy_of().as_ref().map(case_link)))
            (fact("Its copies", (!case.copies.is_empty()).then(|| html! { @for copy in &case.copies { (case_link(copy)) } })))
            (fact("Case", Some(code(&case.id.to_string()))))
        }
    }
}

fn remains(steps: &[StepSummary]) -> Markup {
    let row = |step: &StepSummary| {
        html! { td { strong title=(format!("in {}", step.service)) { (step.step) } } td { (step.badge()) } td { (saga::out_there(step)) } }
    };
    let has_begun =
        |step: &&StepSummary| !matches!(step.state, StepState::Pending | StepState::NotWanted | StepState::Skipped);
    let not_run: Vec<_> = steps.iter().filter(|step| !has_begun(step)).map(|step| &*step.step).collect();
    html! {
        (table(&["Step", "State", "Out there"], steps.iter().filter(has_begun).map(row), "No step has begun."))
        @if !not_run.is_empty() { p.quiet { "Not run: " (not_run.join(", ")) "." } }
    }
}

fn why_no_offers(cx: &PageContext, case: &Case) -> String {
    match (case.state, &case.subject) {
        (CaseState::InHand, _) => "It is in hand. The case closes when its owner confirms, or opens again.".to_owned(),
        (CaseState::Open, _) if !cx.is(Role::Operator) => "A viewer takes no action.".to_owned(),
        (CaseState::Open, Subject::Step(stuck)) if stuck.cause == Cause::Approval && !cx.is(Role::Approver) => {
            "It waits for an approver.".to_owned()
        }
        (CaseState::Open, Subject::Step(_)) => "The console has yet to hear how its saga stands.".to_owned(),
        (CaseState::Open, subject) => capitalized(subject.objection(Action::Retry)) + ".",
        (state, _) => format!("The case is {state}."),
    }
}

fn triage(cx: &PageContext, case: &Case) -> Markup {
    let typed = cx.refill(&[("action", "triage")]);
    let assignee = case.assignee.as_deref().unwrap_or_default();
    let was = |name, otherwise| typed.map_or(otherwise, |typed| typed.text(name));
    html! {
        h2 { "Notes" }
        @for note in &case.notes {
            article.note { p.quiet { strong { (note.author) } " " (time(note.at)) } p { (lines(&note.text)) } }
        }
        form.stack method="post" data-kept[typed.is_some()] {
            (cx.hidden_fields())
            input type="hidden" name="assigned" value=(was("assigned", assignee));
            label { "Add a note" textarea name="note" rows="2" { "\n" (was("note", "")) } }
            @if case.state.is_closed() { input type="hidden" name="assignee" value=(was("assigned", assignee)); } @else {
                div.filters {
                    label.grow { "Assignee" input name="assignee" list="me" value=(was("assignee", assignee)); }
                    datalist #me { option value=(cx.person.name) {} }
                    label.grow {
                        (if case.expiry.is_some() { "Escalate sooner, at (UTC)" } else { "New deadline (UTC)" })
                        input type="datetime-local" name="respond_by" value=(was("respond_by", ""));
                    }
                }
            }
            button name="action" value="triage" { "Save" }
        }
    }
}
