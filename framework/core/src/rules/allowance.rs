//! Which failures spend an attempt, and when the work goes to a person.

/// Why an attempt at an event, a step or a compensation settled nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// An error, a panic or a timeout, which the next attempt may not meet.
    Error,
    /// An error that no further attempt can mend.
    Permanent,
    /// The process died, or lost its lease, with the work in hand.
    Crash,
    /// A shutdown or an outage of the database, which says nothing about the work.
    Interruption,
    /// The provider asked for a wait.
    Throttled,
}

/// What a piece of work has used up since it began, or since a person last retried it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// The attempts spent.
    pub attempts: u32,
    /// Whether it was in hand at a crash, and has had no result since.
    pub suspect: bool,
}

impl Tally {
    /// The tally after `failure_kind`, and whether the work now goes to a person.
    ///
    /// A first crash only casts suspicion, since it takes down much that is innocent. Suspects run
    /// one at a time, so a second crash is charged.
    pub fn after(self, failure_kind: FailureKind, allowed: u32) -> (Self, bool) {
        let (charged, suspect) = match failure_kind {
            FailureKind::Error | FailureKind::Permanent => (true, false),
            FailureKind::Crash => (self.suspect, true),
            FailureKind::Interruption => (false, self.suspect),
            FailureKind::Throttled => (false, false),
        };
        let attempts = self.attempts.saturating_add(charged.into());
        (Self { attempts, suspect }, failure_kind == FailureKind::Permanent || (charged && attempts >= allowed))
    }
}
