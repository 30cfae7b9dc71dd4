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
    /// No call was made, because the provider may have forgotten the key of one in doubt.
    KeyExpired,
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
            Mishap::Interruption | Mishap::KeyExpired => (false, self.suspect),
        };
        let attempts = self.attempts.saturating_add(charged.into());
        let hopeless = matches!(mishap, Mishap::Permanent | Mishap::KeyExpired);
        (Self { attempts, suspect }, hopeless || (charged && attempts >= allowed))
    }
}
