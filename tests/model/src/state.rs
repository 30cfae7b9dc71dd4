//! The services' views, what is on its way between them, and what has really happened at the providers.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use amends_core::{
    Cancel, Declaration, Flow, Json, Lookup, Phase, Repetition, Saga, StepKind, StepRecord, Term, Terms, Timestamp,
    rules::{self, Advance, AttemptKind, Cancelled, Owner},
};

use foldhash::HashMap;

use crate::{moves::Reply, promises::Breach};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

type Records = BTreeMap<String, Arc<StepRecord>>;

/// A view, by its place among all that have been met.
pub(crate) type View = usize;
/// A phase of a step.
pub(crate) type Work = (Rc<str>, Phase);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub(crate) now: Timestamp,
    pub(crate) services: Vec<Service>,
    pub(crate) calls: BTreeMap<Work, Call>,
    pub(crate) truth: BTreeMap<Work, Truth>,
    /// Whether anything has happened that may rightly stop the saga.
    pub(crate) has_cause_to_stop: bool,
    pub(crate) disturbances: u8,
    pub(crate) answers: u8,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Service {
    pub(crate) view: View,
    pub(crate) heard_at: Timestamp,
    pub(crate) review_at: Option<Timestamp>,
    /// While it lags, the events that it has yet to hear.
    pub(crate) unheard: Option<BTreeSet<View>>,
}

/// A call whose reply is on its way back.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub(crate) attempt_kind: AttemptKind,
    pub(crate) began: Timestamp,
    pub(crate) reply: Reply,
}

/// What a provider has made of a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Truth {
    /// It has the request, and may yet carry it out.
    Underway(Timestamp),
    Done(Timestamp),
    Refused,
    /// A person did the work. A request that the provider had may still be carried out.
    ByHand {
        is_underway: bool,
    },
}

pub(crate) struct Model {
    pub(crate) flow: Rc<Flow>,
    pub(crate) services: Vec<String>,
    pub(crate) notable: BTreeSet<&'static str>,
    seed: u64,
    views: Vec<Rc<Saga>>,
    places: BTreeMap<(Records, BTreeSet<Cancel>), View>,
    merges: HashMap<(View, View), View>,
    advances: HashMap<Occasion, (View, Rc<Advance>)>,
}

/// A service, its view, the steps that it has calls in flight for, when it last heard anything, and the time.
type Occasion = (usize, View, Vec<Rc<str>>, Timestamp, Timestamp);

impl Model {
    pub(crate) fn new(declaration: Declaration, seed: u64) -> Self {
        let flow = Rc::new(Flow::try_from(declaration).unwrap());
        let services = flow.participants().map(str::to_owned).collect::<BTreeSet<_>>().into_iter().collect();
        let (notable, views, places, merges, advances) = Default::default();
        Self { flow, services, notable, seed, views, places, merges, advances }
    }

    pub(crate) fn start(&mut self, disturbances: u8) -> State {
        let counts = self.flow.declaration().steps.iter().filter_map(|step| match step.repetition {
            Repetition::Once => None,
            Repetition::When => Some((step.name.clone(), (self.seed % 2) as u32)),
            Repetition::Each => Some((step.name.clone(), 2)),
        });
        let now = Timestamp::UNIX_EPOCH;
        let view =
            self.place(Saga::start(&self.flow, "s".parse().unwrap(), Json::null(), counts.collect(), now).unwrap());
        let services = vec![Service { view, heard_at: now, review_at: None, unheard: None }; self.services.len()];
        let (calls, truth) = Default::default();
        let mut state = State { now, services, calls, truth, has_cause_to_stop: false, disturbances, answers: 2 };
        (0..self.services.len()).for_each(|service| self.react(&mut state, service, false).unwrap());
        state
    }

    /// The steps take turns at four kinds of provider.
    pub(crate) fn terms(&self, step: &str) -> Terms {
        let step = self.flow.step(step).unwrap();
        let kind =
            (self.flow.steps().iter().position(|other| other.name() == step.name()).unwrap() as u64 + self.seed) % 4;
        Terms {
            external: true,
            repeat_seconds: if kind == 3 { 0 } else { 3600 },
            lookup: matches!(kind, 1 | 3).then_some(Lookup::Plain),
            voids: kind == 2 && step.kind() == StepKind::Undoable,
            hold: (step.kind() == StepKind::Hold).then(|| Term::of(10 * MINUTE)),
            ..Terms::default()
        }
    }

    pub(crate) fn view(&self, state: &State, service: usize) -> Rc<Saga> {
        Rc::clone(&self.views[state.services[service].view])
    }

    pub(crate) fn service(&self, name: &str) -> usize {
        self.services.iter().position(|service| service == name).unwrap()
    }

    pub(crate) fn owner(&self, step: &str) -> usize {
        self.service(self.flow.step(step).unwrap().owner())
    }

    /// All that anyone knows.
    pub(crate) fn whole(&mut self, state: &State) -> Rc<Saga> {
        let whole = state.services.iter().fold(0, |whole, service| self.merge(whole, service.view));
        Rc::clone(&self.views[whole])
    }

    /// Has a service change its view, and everyone who does not lag hear of it.
    pub(crate) fn change<T>(
        &mut self,
        state: &mut State,
        service: usize,
        change: impl FnOnce(&Flow, &mut Saga) -> T,
    ) -> Result<T, Breach> {
        let before = self.view(state, service);
        let mut saga = Saga::clone(&before);
        let result = change(&self.flow, &mut saga);
        self.check_change(service, &before, &saga)?;
        let is_news = saga != *before;
        if is_news {
            (state.services[service].view, state.services[service].heard_at) = (self.place(saga), state.now);
        }
        self.react(state, service, is_news).map(|()| result)
    }

    pub(crate) fn hear(&mut self, state: &mut State, service: usize, event: View) -> Result<(), Breach> {
        let Service { view, heard_at, unheard, .. } = &mut state.services[service];
        let merged = self.merge(*view, event);
        if merged == *view {
            return Ok(());
        }
        (*view, *heard_at) = (merged, state.now);
        // What is no longer news would change nothing, whenever it came.
        unheard.iter_mut().for_each(|unheard| unheard.retain(|&event| self.merge(merged, event) != merged));
        unheard.take_if(|unheard| unheard.is_empty());
        self.react(state, service, false)
    }

    /// Lets a service make the moves that follow from its view, and tell the others.
    pub(crate) fn react(&mut self, state: &mut State, service: usize, has_news: bool) -> Result<(), Breach> {
        let Service { view, heard_at, .. } = state.services[service];
        let busy =
            state.calls.keys().map(|(step, _)| step).filter(|step| self.owner(step) == service).cloned().collect();
        let (next, advance) = self.advance((service, view, busy, heard_at, state.now))?;
        let this = &mut state.services[service];
        (this.view, this.review_at, this.heard_at) =
            (next, advance.review_at, if next == view { heard_at } else { state.now });
        // Only the patience of an undo counts from it, and states that differ in nothing else are one.
        if rules::undoing_since(&self.flow, &self.views[next]).is_none() {
            this.heard_at = Timestamp::UNIX_EPOCH;
        }
        advance.entries.iter().try_for_each(|entry| self.check_entry(state, entry, heard_at))?;
        for other in (0..self.services.len()).filter(|&other| other != service && (has_news || next != view)) {
            match &mut state.services[other].unheard {
                Some(unheard) => _ = unheard.insert(next),
                None => self.hear(state, other, next)?,
            }
        }
        Ok(())
    }

    /// The names of all that has been reached.
    pub(crate) fn words(&self) -> BTreeSet<String> {
        let mut words: BTreeSet<_> = self.notable.iter().map(|&word| word.to_owned()).collect();
        for saga in &self.views {
            words.insert(format!("saga {}", rules::status(&self.flow, saga)));
            words.extend(
                (rules::cancellation(&self.flow, saga) == Some(Cancelled::TooLate))
                    .then(|| "a cancel came too late".to_owned()),
            );
            for record in saga.steps.values() {
                words.insert(format!("step {}", record.state));
                words.extend(record.troubles.values().map(|trouble| format!("case {}", trouble.cause)));
            }
        }
        words
    }

    fn advance(&mut self, occasion: Occasion) -> Result<(View, Rc<Advance>), Breach> {
        if let Some(known) = self.advances.get(&occasion) {
            return Ok(known.clone());
        }
        let (service, view, busy, heard_at, now) = &occasion;
        let mut saga = Saga::clone(&self.views[*view]);
        let idle: Vec<_> =
            saga.steps.keys().filter(|step| !busy.iter().any(|busy| **busy == **step)).cloned().collect();
        let owner = Owner {
            service: &self.services[*service],
            terms: &|step| self.terms(step),
            idle: &idle,
            heard_at: *heard_at,
        };
        let advance = Rc::new(rules::advance(&self.flow, &mut saga, &owner, *now));
        let has_moved = advance.cancelled || !advance.entries.is_empty();
        if has_moved {
            self.check_change(*service, &self.views[*view], &saga)?;
        }
        let result = (if has_moved { self.place(saga) } else { *view }, advance);
        self.advances.insert(occasion, result.clone());
        Ok(result)
    }

    fn merge(&mut self, one: View, other: View) -> View {
        if let Some(&merged) = self.merges.get(&(one, other)).or((one == other).then_some(&one)) {
            return merged;
        }
        let mut saga = Saga::clone(&self.views[one]);
        let merged = if saga.merge(&self.views[other]).unwrap() { self.place(saga) } else { one };
        self.merges.insert((one, other), merged);
        merged
    }

    fn place(&mut self, saga: Saga) -> View {
        *self.places.entry((saga.steps.clone(), saga.cancels.clone())).or_insert_with(|| {
            self.views.push(saga.into());
            self.views.len() - 1
        })
    }
}
