//! One run of a saga, with the people that it needs.

use std::{collections::BTreeSet, panic::AssertUnwindSafe, rc::Rc};

use amends::Flow;
use amends_core::wire::{Action, Decision};
use anyhow::{Context, anyhow, bail, ensure};
use futures_util::{FutureExt, future::LocalBoxFuture};

use crate::{
    Case, Saga, World,
    world::{Code, Fault, Faults, Sharing},
};

/// It ends a run in which each answer leads to a new case.
const MOST_ANSWERS: usize = 100;

/// Plays a plan in a world, which it gives back.
pub(super) type Script<'a> =
    Box<dyn Fn(World, Vec<Fault>, Conditions) -> LocalBoxFuture<'a, anyhow::Result<(World, Trial)>> + 'a>;

/// How a plan is played.
#[derive(Clone, Default)]
pub(super) struct Conditions {
    pub(super) has_a_neighbour: bool,
    /// The code that shares no transaction.
    pub(super) isolated: Vec<Code>,
}

#[derive(Clone)]
pub(super) struct Trial {
    pub(super) plan: Vec<Fault>,
    /// Those of its faults that did not happen.
    pub(super) missed: Vec<Fault>,
    /// The faults that could have followed its last.
    pub(super) possible: Vec<Fault>,
    pub(super) reached: Vec<String>,
    /// The code that has shared a transaction.
    pub(super) shared: BTreeSet<Code>,
    pub(super) clashes: Vec<String>,
    pub(super) violation: Option<String>,
    /// It is kept only if something is wrong.
    pub(super) timeline: String,
}

impl Trial {
    pub(super) fn and(&self, fault: &Fault) -> Vec<Fault> {
        self.plan.iter().chain([fault]).cloned().collect()
    }

    pub(super) fn is_a_finding(&self) -> bool {
        self.violation.is_some() && self.missed.is_empty()
    }

    pub(super) fn size(&self) -> (usize, usize) {
        (self.plan.len(), self.timeline.lines().count())
    }
}

pub(super) fn script<'a, F: Flow, S: 'a>(
    setup: impl AsyncFn(&mut World) -> anyhow::Result<S> + 'a,
    input: &'a F::Input,
    invariant: impl AsyncFn(&World, &S, &Saga) -> anyhow::Result<()> + 'a,
) -> Script<'a> {
    let code = Rc::new((setup, invariant));
    Box::new(move |world, plan, Conditions { has_a_neighbour, isolated }| {
        let code = Rc::clone(&code);
        Box::pin(async move {
            let ((setup, invariant), mut world) = (&*code, world.reset());
            let state = setup(&mut world).await.context("the setup failed")?;
            world.faults = Faults::for_a_saga_of::<F>(plan.clone());
            world.sharing.isolated = isolated;
            let sagas = &[Faults::SAGA, Faults::NEIGHBOUR][..1 + usize::from(has_a_neighbour)];
            for id in sagas {
                world.start_saga::<F>(id, input).await?;
            }
            let check = async |world: &World, saga: &Saga| {
                let checked = AssertUnwindSafe(invariant(world, &state, saga)).catch_unwind().await;
                checked.unwrap_or_else(|panic| {
                    let text =
                        panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
                    Err(anyhow!("{}", text.unwrap_or("the invariant panicked")))
                })
            };
            let violation = play(&mut world, sagas, plan.len(), check).await.err().map(|error| format!("{error:#}"));
            let reached = world.faults.reached();
            let Faults { planned: missed, possible, .. } = std::mem::take(&mut world.faults);
            let Sharing { shared, clashes, .. } = std::mem::take(&mut world.sharing);
            let timeline = if violation.is_some() || !missed.is_empty() { world.timeline() } else { String::new() };
            Ok((world, Trial { plan, missed, possible, reached, shared, clashes, violation, timeline }))
        })
    })
}

async fn play(
    world: &mut World,
    sagas: &[&str],
    faults: usize,
    check: impl AsyncFn(&World, &Saga) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut answered, mut approvals) = (Vec::new(), amends_core::MAX_RUNS);
    world.run().await?;
    loop {
        // An approver answers in time. An operator comes only when nothing more would happen without one.
        // Either can be refused, as when a cancel gets there first.
        if let Some(review) = world.cases().iter().find(|case| case.offers(Action::Approve) && approvals > 0) {
            approvals -= 1;
            world
                .send_command(
                    review,
                    Action::Approve,
                    Decision { author: Some("an approver".to_owned()), ..Decision::default() },
                )
                .await?;
        } else if !world.skip_to_next_timer(None).await? {
            let cases = world.cases();
            for id in sagas {
                let saga = world.saga(id)?;
                ensure!(
                    saga.status.has_ended() || !cases.is_empty(),
                    "the saga is {} for good, and has no case: is a service missing?",
                    saga.status
                );
                check(world, &saga).await?;
            }
            // Each planned fault can spoil one answer. A case that outlasts one more is not of their making.
            let remedy = |case: &Case| [Action::Retry, Action::LookUp].into_iter().find(|&action| case.offers(action));
            let may_be_answered = |case: &&Case| answered.iter().filter(|&&id| id == case.id).count() <= faults;
            let next = cases.iter().filter(may_be_answered).find_map(|case| Some((case, remedy(case)?)));
            if let Some((case, action)) = next.filter(|_| answered.len() < MOST_ANSWERS) {
                answered.push(case.id);
                world.send_command(case, action, Decision::default()).await?;
            } else if let Some(Case { cause, error, .. }) =
                cases.iter().find(|case| case.comes_of_errors() && (faults == 0 || case.offers(Action::Retry)))
            {
                bail!("no retry mends `{cause}`: {error}");
            } else if let Some(Case { cause, .. }) = cases.first().filter(|_| faults == 0) {
                bail!(
                    "it stops at `{cause}`, so nothing after that would be explored: does a step need `World::answer_with`?"
                );
            } else if world.maybe_take_back().await? {
                world.run().await?;
            } else {
                return Ok(());
            }
        }
    }
}
