//! Which mishaps spend an attempt, and when the work goes to a person.

/// Why an attempt at an event, a step or a compensation settled nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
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
    /// The tally after `mishap`, and whether the work now goes to a person.
    ///
    /// A first crash only casts suspicion, since it takes down much that is innocent. Suspects run
    /// one at a time, so a second crash is charged.
    pub fn after(self, mishap: Mishap, allowed: u32) -> (Self, bool) {
        let (charged, suspect) = match mishap {
            Mishap::Error | Mishap::Permanent => (true, false),
            Mishap::Crash => (self.suspect, true),
            Mishap::Interruption => (false, self.suspect),
            Mishap::Throttled => (false, false),
        };
        let attempts = self.attempts.saturating_add(charged.into());
        (Self { attempts, suspect }, mishap == Mishap::Permanent || (charged && attempts >= allowed))
    }
}
