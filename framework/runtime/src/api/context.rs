use std::{
    fmt::{self, Display},
    sync::Arc,
};

use amends_core::{Phase, rules::AttemptKind, text::one_line};
use serde::Serialize;
use tokio::time::Instant;

use super::{
    attempt::AttemptContext,
    flow::{Flow, Reads, Step},
};
use crate::{
    digest::fingerprint,
    error::{Failure, decode},
    store::tasks,
};

/// What an attempt at step `S`, or at what follows it, has to go on.
pub struct Context<S: Step> {
    input: <S::Flow as Flow>::Input,
    key: String,
    pub(super) attempt: Arc<AttemptContext>,
    /// The credential from the authority, and when it runs out.
    pub(super) capability: Option<(String, Instant)>,
}

impl<S: Step> Context<S> {
    /// What the saga was started with.
    pub fn input(&self) -> &<S::Flow as Flow>::Input {
        &self.input
    }

    /// The saga's id.
    pub fn saga_id(&self) -> &str {
        self.attempt.saga.id.as_str()
    }

    /// Which item of its list the step is for, from 0.
    pub fn item(&self) -> usize {
        let number = self.attempt.step.split_once('.').and_then(|(_, number)| number.parse::<usize>().ok());
        number.map_or(0, |number| number - 1)
    }

    /// The idempotency key, such as `trip:T-1043:hotel:v1`. It is the same on every attempt and
    /// after an operator's retry. An undo has its own, which ends in `:undo`, and a confirmation one
    /// that ends in `:confirm`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The key of the step itself, also in its undo.
    pub fn step_key(&self) -> String {
        self.attempt.saga.key(&self.attempt.step, Phase::Forward).to_string()
    }

    /// Whether this is the step, its confirmation or its compensation.
    pub fn phase(&self) -> Phase {
        self.attempt.phase
    }

    /// Whether this attempt only asks what became of the key.
    pub fn is_lookup(&self) -> bool {
        self.attempt.attempt_kind == Some(AttemptKind::LookUp)
    }

    /// Which attempt this is, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt.record().progress.attempts + 1
    }

    /// Why the compensation began. For a correction that a person sent, their reason.
    pub fn motive(&self) -> Option<&str> {
        self.attempt.record().progress.motive.as_deref()
    }

    /// The output of an earlier step that this one declares it `reads`. It fails for an output that
    /// was too large to share.
    ///
    /// It does not compile for a step that may not have run, or may have run more than once: use
    /// [`outputs`](Self::outputs).
    pub fn output<R: Step>(&self) -> Result<R::Output, Failure>
    where
        S: Reads<R>,
    {
        const { assert!(R::RUNS_ONCE, "that step does not run just once in every saga: read it with `outputs`") };
        self.outputs::<R>()?.pop().ok_or_else(|| Failure::permanent(format!("step `{}` has no output", R::NAME)))
    }

    /// The outputs of an earlier step: one for each item, and none if it was not wanted or was gone without.
    pub fn outputs<R: Step>(&self) -> Result<Vec<R::Output>, Failure>
    where
        S: Reads<R>,
    {
        let (AttemptContext { flow, saga, .. }, what) = (&*self.attempt, format!("the output of `{}`", R::NAME));
        let records =
            flow.step(R::NAME).into_iter().flat_map(|step| saga.names(step)).filter_map(|name| saga.steps.get(&name));
        let read = |record: &amends_core::StepRecord| match &record.output {
            Some(output) => decode(&what, output.as_str().as_bytes()),
            None => Err(Failure::permanent(format!("{what} was too large to share"))),
        };
        records.filter(|record| record.took_effect()).map(|record| read(record)).collect()
    }

    /// Names what this attempt did as its provider does, such as by a booking number. People see it
    /// in the timeline and in cases, if the attempt succeeds.
    pub fn reference(&self, reference: impl Display) {
        self.attempt.notes().evidence.reference = Some(reference.to_string());
    }

    /// Says what else people should know if the attempt succeeds, such as that a fee was kept.
    pub fn note(&self, note: impl Display) {
        self.attempt.notes().evidence.note = Some(note.to_string());
    }

    /// The credential that the [`Ruling`](crate::Ruling) gave this call, unless it has run out.
    pub fn capability(&self) -> Result<&str, Failure> {
        match &self.capability {
            Some((secret, until)) if Instant::now() < *until => Ok(secret),
            Some(_) => Err(Failure::new("the capability ran out before it was used").unsent()),
            None => Err(Failure::permanent("the authority gave this call no capability").unsent()),
        }
    }

    /// Whether a person has approved this call for `digest`.
    pub fn is_approved(&self, digest: &str) -> bool {
        self.attempt.record().progress.approved.as_deref() == Some(&one_line(digest, 128))
    }

    /// Commits a fingerprint of `request`, just before an external step sends it. If an earlier
    /// request under this key is in doubt and was another, it fails, and a person is asked.
    ///
    /// Use it where the request is made from more than the input and earlier outputs, which cannot change.
    pub async fn bind(&self, request: &(impl Serialize + Sync)) -> Result<(), Failure> {
        let (attempt, record) = (&self.attempt, self.attempt.record());
        if !record.terms.external {
            return Ok(());
        }
        let mut request = serde_json::to_value(request).map_err(|error| Failure::permanent(error).unsent())?;
        request.sort_all_objects();
        let this = fingerprint(&[&request.to_string()]);
        attempt.notes().is_binding = true;
        let bound = tasks::bind(&attempt.database, &attempt.task, &this, record.in_doubt()).await;
        attempt.notes().is_binding = false;
        match bound.map_err(Failure::interruption)? {
            None => Err(Failure::interruption("the lease was lost before the call")),
            Some(first) if first != this => Err(Failure::permanent(format!(
                "the key {} was first used for another request: its fingerprint was {first}, and is now {this}",
                self.key
            ))
            .unsent()),
            Some(_) => {
                attempt.notes().fingerprint = Some(this);
                Ok(())
            }
        }
    }

    pub(super) fn new(attempt: &Arc<AttemptContext>) -> Result<Self, Failure> {
        attempt.notes().evidence = Default::default();
        Ok(Self {
            input: decode("the saga's input", attempt.saga.input.as_str().as_bytes())?,
            key: attempt.saga.key(&attempt.step, attempt.phase).to_string(),
            attempt: Arc::clone(attempt),
            capability: None,
        })
    }

    /// The step's own output.
    pub(super) fn receipt(&self) -> Result<S::Output, Failure> {
        let receipt =
            self.attempt.receipt.as_ref().ok_or_else(|| Failure::permanent("the ledger has no receipt of the step"));
        receipt.and_then(|receipt| decode("the step's receipt", receipt.as_bytes())).map_err(Failure::unsent)
    }
}

impl<S: Step> fmt::Debug for Context<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("key", &self.key).finish_non_exhaustive()
    }
}
