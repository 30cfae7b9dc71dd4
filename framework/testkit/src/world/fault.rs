//! Faults, by names that stay the same from run to run: `KIND@SITE`, and `#2` for the second time round.

use std::{collections::HashMap, fmt, str::FromStr};

use amends::Flow;
use amends_base::Database;
use anyhow::Context;
use futures_util::future::LocalBoxFuture;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    pub(crate) kind: Kind,
    pub(crate) site: String,
    round: u32,
}

macro_rules! kinds {
    ($($kind:ident $name:literal $meaning:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) enum Kind { $($kind),* }

        const KINDS: &[(Kind, &str, &str)] = &[$((Kind::$kind, $name, $meaning)),*];
    };
}

kinds! {
    Reject "reject" "the step is refused for good",
    Cancel "cancel" "the starter cancels",
    TakeBack "take-back" "the starter takes the saga back",
    Fail "fail" "the attempt fails, having done nothing",
    FailForGood "fail-for-good" "the attempt fails, and no retry by itself can help",
    LoseReply "lose-reply" "the call is made, and its reply is lost",
    CrashBeforeCall "crash-before-call" "the service dies with the task in hand",
    CrashBeforeCommit "crash-before-commit" "the work is done, and the service dies before it commits the result",
    CrashAfterCommit "crash-after-commit" "the service dies just after it commits the result",
    Duplicate "duplicate" "the event comes again, late",
    Delay "delay" "the event reaches that service only when all else has happened",
    Stall "stall" "that service is busy until all else has happened, so what reaches it shares a transaction",
    CrashBeforeStoring "crash-before-storing" "its readers die before they commit the event",
    CrashAfterStoring "crash-after-storing" "its readers die after they commit the event, and read it again",
}

/// The faults of one run.
#[derive(Default)]
pub(crate) struct Faults {
    /// Those that have yet to happen.
    pub(crate) planned: Vec<Fault>,
    /// Those that could have happened since the last one that did.
    pub(crate) possible: Vec<Fault>,
    pub(crate) stop: Option<StopRequests>,
    /// How often the clock has been set with no end in sight.
    pub(super) timers: usize,
    rounds: HashMap<(Kind, String), u32>,
}

/// How to stop the saga that is being explored.
#[derive(Clone)]
pub(crate) struct StopRequests {
    pub(super) starter: String,
    pub(super) cancel: Request,
    pub(super) take_back: Request,
}

type Request = fn(Database) -> LocalBoxFuture<'static, anyhow::Result<()>>;

impl Faults {
    /// The id of the saga that is being explored.
    pub(crate) const SAGA: &str = "explored";
    /// The id of the one that may run beside it.
    pub(crate) const NEIGHBOUR: &str = "neighbour";

    pub(crate) fn for_a_saga_of<F: Flow>(planned: Vec<Fault>) -> Self {
        async fn ask<F: Flow>(database: Database, to_take_back: bool) -> anyhow::Result<()> {
            let (mut tx, reason) =
                (database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?, "an injected fault");
            if to_take_back {
                F::take_back(&mut tx, Faults::SAGA, reason).await
            } else {
                F::cancel(&mut tx, Faults::SAGA, reason).await
            }?;
            Ok(tx.commit().await?)
        }
        let (cancel, take_back): (Request, Request) =
            (|database| Box::pin(ask::<F>(database, false)), |database| Box::pin(ask::<F>(database, true)));
        Self {
            planned,
            stop: Some(StopRequests { starter: F::declaration().starter, cancel, take_back }),
            ..Self::default()
        }
    }

    /// Comes to a place where a fault can happen, and returns it if it is to.
    pub(super) fn reach(&mut self, kind: Kind, site: &str) -> Option<Fault> {
        self.stop.as_ref()?;
        let round = self.rounds.entry((kind, site.to_owned())).and_modify(|round| *round += 1).or_insert(1);
        let fault = Fault { kind, site: site.to_owned(), round: *round };
        if self.planned.extract_if(.., |planned| *planned == fault).count() == 0 {
            self.possible.push(fault);
            return None;
        }
        self.possible.clear();
        Some(fault)
    }

    /// The site of each piece of the user's code that the run has got to.
    pub(crate) fn reached(&self) -> Vec<String> {
        self.rounds.keys().filter(|(kind, _)| *kind == Kind::Fail).map(|(_, site)| site.clone()).collect()
    }

    /// Takes back the possibility just reached, since it would have changed nothing.
    pub(super) fn forget(&mut self, kind: Kind, site: &str) {
        self.possible.pop_if(|last| (last.kind, &*last.site) == (kind, site));
    }
}

impl Fault {
    /// Whether it is no accident, but sends the saga another way. A second rejection of one step leads nowhere new.
    pub(crate) fn is_a_decision(&self) -> bool {
        matches!(self.kind, Kind::Reject | Kind::Cancel | Kind::TakeBack) && self.round == 1
    }
}

impl Kind {
    pub(crate) fn is_about_an_event(self) -> bool {
        matches!(self, Self::Duplicate | Self::Delay | Self::Stall | Self::CrashBeforeStoring | Self::CrashAfterStoring)
    }

    pub(super) fn meaning(self) -> &'static str {
        KINDS[self as usize].2
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", KINDS[self.kind as usize].1, self.site)?;
        if self.round > 1 { write!(f, "#{}", self.round) } else { Ok(()) }
    }
}

impl FromStr for Fault {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let read = || {
            let (kind, rest) = text.split_once('@')?;
            let (site, round) = rest.rsplit_once('#').unwrap_or((rest, "1"));
            Some(Self {
                kind: KINDS.iter().find(|(_, name, _)| *name == kind)?.0,
                site: site.to_owned(),
                round: round.parse().ok()?,
            })
        };
        read().with_context(|| {
            let kinds = KINDS.iter().map(|(_, name, _)| *name).collect::<Vec<_>>().join(", ");
            format!("`{text}` is not a fault such as `lose-reply@hotel/undo`. The kinds are {kinds}")
        })
    }
}
