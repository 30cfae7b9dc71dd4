//! Choosing which faults to try. [`trial`] plays one choice.

mod trial;

use std::{collections::HashSet, fmt, io::Write};

use amends::Flow;
use amends::{Phase, stepping::Site};
use amends_core::{Declaration, StepKind};
use anyhow::bail;
use futures_util::future::{LocalBoxFuture, try_join_all};

use self::trial::{Conditions, Script, Trial};
use crate::{
    Saga, World,
    world::{Code, Fault, Kind},
};

/// How many runs go on at once. Each spends half its time waiting for Postgres.
const WORLDS: usize = 3;
const REPLAY: &str = "AMENDS_REPLAY";
/// Stands for no fault, since an empty variable counts as missing.
const NONE: &str = "none";

/// Plays a saga of `flow` again and again, with every single fault in turn, and checks `invariant` each time.
///
/// Every run begins with empty databases. `setup` adds the services, and returns whatever `invariant` needs
/// besides, such as your fake providers. `invariant` is called whenever the saga is at rest: when it has
/// ended, and when it waits for a person, who then retries. It fails by an error or by a panic.
/// Whatever it says, errors that are still with a person after their retries are a finding.
///
/// The error has the shortest timeline that was found, and the command that replays it. If it needs a shared
/// transaction, it also names the handlers and steps that disturb each other there.
///
/// ```no_run
/// # use amends::prelude::*;
/// # flow! {
/// #     Checkout(u64) = "checkout", version 1, started by "orders";
/// #     Undoable Charge = "charge" in "payments" -> Result<String, ()>;
/// # }
/// # use amends_test::{Saga, World, explore};
/// # struct Bank;
/// # impl Bank { fn cents(&self) -> u64 { 0 } }
/// # async fn add_the_services(_: &mut World) -> anyhow::Result<Bank> { Ok(Bank) }
/// async fn nothing_is_kept_in_vain(_: &World, bank: &Bank, saga: &Saga) -> anyhow::Result<()> {
///     assert!(saga.status != amends::Status::Compensated || bank.cents() == 0);
///     Ok(())
/// }
///
/// # async fn test() -> anyhow::Result<()> {
/// explore(add_the_services, Checkout, &500, nothing_is_kept_in_vain).await?;
/// # Ok(()) }
/// ```
pub fn explore<'a, F: Flow, S: 'a>(
    setup: impl AsyncFn(&mut World) -> anyhow::Result<S> + 'a,
    _flow: F,
    input: &'a F::Input,
    invariant: impl AsyncFn(&World, &S, &Saga) -> anyhow::Result<()> + 'a,
) -> Exploration<'a> {
    let (script, code) = (trial::script::<F, S>(setup, input, invariant), code_of(&F::declaration()));
    Exploration { script, code, pairs: false, has_a_neighbour: false, random: None, only: None }
}

/// The site of each step, undo and confirmation.
fn code_of(flow: &Declaration) -> Vec<String> {
    let sites = flow.steps.iter().flat_map(|step| {
        let phases = [
            (Phase::Forward, true),
            (Phase::Compensation, step.kind.has_undo()),
            (Phase::Confirmation, step.kind == StepKind::Hold),
        ];
        phases.into_iter().filter(|(_, is_there)| *is_there).map(|(phase, _)| Site::name(&step.name, phase))
    });
    sites.collect()
}

/// A site, without the number of a list's item.
pub(crate) fn without_item(site: &str) -> String {
    let (run, phase) = site.split_at(site.find('/').unwrap_or(site.len()));
    [run.split('.').next().unwrap_or(run), phase].concat()
}

/// What [`explore`] is about to do. Await it.
#[must_use = "nothing is explored until it is awaited"]
pub struct Exploration<'a> {
    script: Script<'a>,
    code: Vec<String>,
    pairs: bool,
    has_a_neighbour: bool,
    random: Option<Random>,
    only: Option<String>,
}

/// What an exploration has tried.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Explored {
    /// The faults of each run, in the form that [`only`](Exploration::only) takes. Each was seen to happen.
    pub runs: Vec<String>,
    /// The steps, undos and confirmations that no run got to, such as `car/undo`. They need another input, or
    /// [an answer](World::answer_with).
    pub unreached: Vec<String>,
    /// The handlers and steps that failed behind others in a shared transaction, and then worked alone, each with its
    /// error. That spends no attempt and does no harm, but it is slow.
    pub clashes: Vec<String>,
}

#[derive(Clone, Copy)]
struct Random {
    seed: u64,
    runs: usize,
    faults: usize,
}

struct Search<'a> {
    script: Script<'a>,
    conditions: Conditions,
    idle: Vec<World>,
    explored: Explored,
}

impl Exploration<'_> {
    /// Also tries every fault that can follow each single one. That is tens of times as many runs.
    pub fn pairs(self) -> Self {
        Self { pairs: true, ..self }
    }

    /// Also makes `runs` runs of up to `faults` faults each, picked by `seed`.
    pub fn random(self, seed: u64, runs: usize, faults: usize) -> Self {
        Self { random: Some(Random { seed, runs, faults }), ..self }
    }

    /// Starts a second saga, `neighbour`, with the same input and at the same moment as `explored`. Their steps then
    /// share transactions and batches, as under load. Faults reach both, and the invariant is called for each.
    pub fn with_neighbour(self) -> Self {
        Self { has_a_neighbour: true, ..self }
    }

    /// Makes one run, with just these faults, such as `reject@charge lose-reply@hotel/undo`. So does the
    /// variable `AMENDS_REPLAY`.
    pub fn only(self, faults: &str) -> Self {
        Self { only: Some(faults.to_owned()), ..self }
    }

    async fn run(self) -> anyhow::Result<Explored> {
        let idle = (0..WORLDS).map(|_| World::new()).collect();
        let conditions = Conditions { has_a_neighbour: self.has_a_neighbour, isolated: Vec::new() };
        let explored = Explored { unreached: self.code, ..Explored::default() };
        let mut search = Search { script: self.script, conditions, idle, explored };
        let replay = || {
            // It gets past a test's capture, since a variable that is left set would pass for a whole exploration.
            let warn = |_: &String| drop(writeln!(std::io::stderr(), "{REPLAY} is set, so there is only one run"));
            std::env::var(REPLAY).ok().filter(|faults| !faults.trim().is_empty()).inspect(warn)
        };
        if let Some(faults) = self.only.or_else(replay) {
            let plan = faults
                .split_whitespace()
                .filter(|&word| word != NONE)
                .map(str::parse)
                .collect::<anyhow::Result<_>>()?;
            return search.check(vec![plan]).await.map(|_| search.explored);
        }
        let (baseline, singles) = search.singles().await?;
        for single in singles.iter().filter(|_| self.pairs) {
            search.check(single.possible.iter().map(|fault| single.and(fault)).collect()).await?;
        }
        if let Some(random) = self.random {
            search.random(&baseline, random).await?;
        }
        Ok(search.explored)
    }
}

impl<'a> IntoFuture for Exploration<'a> {
    type Output = anyhow::Result<Explored>;
    type IntoFuture = LocalBoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl Search<'_> {
    /// The run with no fault, and those with one.
    ///
    /// A saga in which nothing is refused never gets to an undo. So a rejection is a course that the saga can
    /// take, and one fault is tried on each course. Any other decision makes a course only if it leads to new code.
    async fn singles(&mut self) -> anyhow::Result<(Trial, Vec<Trial>)> {
        let baseline = self.check(vec![Vec::new()]).await?.swap_remove(0);
        let (mut courses, mut singles, mut tried) = (vec![baseline.clone()], Vec::new(), HashSet::new());
        let mut next = 0;
        while let Some(course) = courses.get(next).cloned() {
            next += 1;
            let is_main = course.plan.is_empty() || matches!(course.plan[..], [Fault { kind: Kind::Reject, .. }]);
            // What happens to an event is the same on every course.
            let mut is_wanted =
                |fault: &&Fault| tried.insert((*fault).clone()) || (is_main && !fault.kind.is_about_an_event());
            let plans = course.possible.iter().filter(&mut is_wanted).map(|fault| course.and(fault)).collect();
            let (mut decided, others): (Vec<_>, Vec<_>) = self
                .check(plans)
                .await?
                .into_iter()
                .partition(|trial| trial.plan.last().is_some_and(Fault::is_a_decision));
            decided.sort_by_key(|trial| trial.plan.last().is_some_and(|fault| fault.kind != Kind::Reject));
            singles.extend(
                others.into_iter().chain(decided.iter().filter(|trial| trial.plan[0].kind != Kind::Reject).cloned()),
            );
            courses.extend(decided);
        }
        Ok((baseline, singles))
    }

    /// Grows each run a fault at a time, so that every fault is one that can happen.
    async fn random(&mut self, baseline: &Trial, Random { seed, runs, faults }: Random) -> anyhow::Result<()> {
        let (mut rng, mut trials) = (fastrand::Rng::with_seed(seed), vec![baseline.clone(); runs]);
        for _ in 0..faults {
            let plans = trials.iter().filter_map(|trial| Some(trial.and(rng.choice(&trial.possible)?))).collect();
            trials = self.check(plans).await?;
        }
        Ok(())
    }

    /// Plays `plans`, and fails with the simplest that breaks the invariant.
    async fn check(&mut self, plans: Vec<Vec<Fault>>) -> anyhow::Result<Vec<Trial>> {
        let trials = self.play(plans).await?;
        self.explored.runs.extend(trials.iter().map(|trial| PlanText(&trial.plan).to_string()));
        for site in trials.iter().flat_map(|trial| &trial.reached).map(|site| without_item(site)) {
            self.explored.unreached.retain(|code| *code != site);
        }
        for clash in trials.iter().flat_map(|trial| &trial.clashes) {
            if !self.explored.clashes.contains(clash) {
                self.explored.clashes.push(clash.clone());
            }
        }
        if let Some(broken) = trials.iter().filter(|trial| trial.is_a_finding()).min_by_key(|trial| trial.size()) {
            let broken = self.shrink(broken.clone()).await?;
            let sharing = self.blame_sharing(&broken).await?.unwrap_or_default();
            let Trial { plan, timeline, violation, .. } = broken;
            let test = std::thread::current().name().filter(|&name| name != "main").unwrap_or_default().to_owned();
            let faults = if plan.is_empty() { "no fault".to_owned() } else { format!("`{}`", PlanText(&plan)) };
            bail!(
                "with {faults}: {}\n\n{sharing}{timeline}\n\nTo replay it: {REPLAY}='{}' cargo test {test} -- --include-ignored",
                violation.unwrap_or_default(),
                PlanText(&plan)
            );
        }
        if let Some(Trial { plan, missed, timeline, .. }) = trials.iter().find(|trial| !trial.missed.is_empty()) {
            bail!(
                "in the run with `{}`, `{}` never happened. It is misspelt, or the saga does not go the same way each time: \
                 does `setup` make everything anew?\n\n{timeline}",
                PlanText(plan),
                PlanText(missed)
            );
        }
        Ok(trials)
    }

    /// Leaves out each fault that the violation can do without.
    async fn shrink(&mut self, mut broken: Trial) -> anyhow::Result<Trial> {
        loop {
            let without = |place| [&broken.plan[..place], &broken.plan[place + 1..]].concat();
            let simpler = self.play((0..broken.plan.len()).map(without).collect()).await?;
            match simpler.into_iter().filter(Trial::is_a_finding).min_by_key(Trial::size) {
                Some(simpler) => broken = simpler,
                None => return Ok(broken),
            }
        }
    }

    /// Plays `broken` again with code kept out of shared transactions, and says so if that mends it.
    async fn blame_sharing(&mut self, broken: &Trial) -> anyhow::Result<Option<String>> {
        let shared = Vec::from_iter(broken.shared.iter().cloned());
        let mut choices = Vec::from_iter(shared.iter().map(|code| vec![code.clone()]));
        choices.extend((shared.len() > 1).then_some(shared));
        let isolating =
            |isolated: &Vec<Code>| (broken.plan.clone(), Conditions { isolated: isolated.clone(), ..self.conditions });
        let trials = self.play_under(choices.iter().map(isolating).collect()).await?;
        let is_mended = |trial: &Trial| trial.violation.is_none() && trial.missed.is_empty();
        let (single, all): (Vec<_>, Vec<_>) = (choices.into_iter().zip(trials))
            .filter_map(|(isolated, trial)| is_mended(&trial).then_some(isolated))
            .partition(|isolated| isolated.len() == 1);
        let (culprits, joint) = if single.is_empty() { (all.concat(), " and ") } else { (single.concat(), " or ") };
        let names = culprits.iter().map(Code::to_string).collect::<Vec<_>>().join(joint);
        Ok((!culprits.is_empty()).then(|| {
            format!(
                "It happens only in a shared transaction, and not with `Limits::alone` for {names}. Look for what \
                 outlasts a savepoint, such as a temporary table or the transaction's id.\n\n"
            )
        }))
    }

    async fn play(&mut self, plans: Vec<Vec<Fault>>) -> anyhow::Result<Vec<Trial>> {
        self.play_under(plans.into_iter().map(|plan| (plan, self.conditions.clone())).collect()).await
    }

    async fn play_under(&mut self, plans: Vec<(Vec<Fault>, Conditions)>) -> anyhow::Result<Vec<Trial>> {
        let (plans, script) = (std::cell::RefCell::new(plans.into_iter().enumerate()), &self.script);
        let work = async |mut world: World| {
            let mut trials = Vec::new();
            while let Some((place, (plan, conditions))) = { plans.borrow_mut().next() } {
                let trial;
                (world, trial) = script(world, plan, conditions).await?;
                trials.push((place, trial));
            }
            anyhow::Ok((world, trials))
        };
        let trials: Vec<Vec<_>>;
        (self.idle, trials) = try_join_all(self.idle.drain(..).map(work)).await?.into_iter().unzip();
        let mut trials = trials.concat();
        trials.sort_by_key(|(place, _)| *place);
        Ok(trials.into_iter().map(|(_, trial)| trial).collect())
    }
}

struct PlanText<'a>(&'a [Fault]);

impl fmt::Display for PlanText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<_> = self.0.iter().map(Fault::to_string).collect();
        f.write_str(&if faults.is_empty() { NONE.to_owned() } else { faults.join(" ") })
    }
}
