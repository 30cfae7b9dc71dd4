//! What can be done with a case that belongs to no saga. For the others, see [`rules::offers`](crate::rules::offers).

use super::{Action, DeadRecord, Subject, is_reserved};
use crate::rules::Offer;

impl Subject {
    /// The actions that are safe, for the case of `service` at `version`.
    pub fn offers(&self, service: &str, version: u32) -> Vec<Offer> {
        let offer = |action| self.preview(action).ok().map(|preview| Offer::new(action, service, version, preview));
        Action::ALL.into_iter().filter_map(offer).collect()
    }

    /// Why `action` is not among them.
    pub fn objection(&self, action: Action) -> &str {
        self.preview(action).err().unwrap_or_default()
    }

    fn preview(&self, action: Action) -> Result<Vec<String>, &str> {
        let kept = (action == Action::Edit)
            .then(|| "The record itself stays in this case as it is, and the copy links to it.".to_owned());
        let what = if action == Action::Edit { "your copy" } else { "the record" };
        let preview = match (self, action) {
            (Self::Record(dead), Action::Retry | Action::Edit) if dead.is_behind_horizon => {
                return Err(DeadRecord::BEHIND_HORIZON);
            }
            (Self::Record(dead), Action::Edit) if is_reserved(&dead.topic) => return Err(DeadRecord::NO_EDIT),
            (Self::Record(dead), Action::Retry | Action::Edit) => {
                format!("The handler `{}` alone runs on {what}.", dead.handler)
            }
            (Self::Record(dead), Action::Discard) => {
                format!("The handler `{}` never gets the record. The later ones of its key then run.", dead.handler)
            }
            (Self::Foreign(foreign), Action::Retry | Action::Edit) => {
                match (&foreign.no_replay, &foreign.original_topic) {
                    (None, Some(topic)) => format!(
                        "The topic `{topic}` gets {what}. Every consumer group there will see it, not only the one that failed."
                    ),
                    (reason, _) => return Err(reason.as_deref().unwrap_or_default()),
                }
            }
            (Self::Foreign(_), Action::Discard) => "The case closes, and nothing is written to Kafka.".to_owned(),
            (Self::Record(_) | Self::Foreign(_), _) => return Err("a dead record is retried, edited or discarded"),
            (Self::Paused { step, .. }, Action::Resume) => format!("All that waits for `{step}` is tried at once."),
            (Self::Paused { .. }, _) => return Err("a paused step is resumed"),
            (Self::Unsent { .. }, _) => {
                return Err(
                    "the relay keeps trying this event by itself: use `outbox-relay parked` to hurry or discard it",
                );
            }
            (Self::Step(_) | Self::Overdue { .. }, _) => {
                return Err("this case closes when its saga moves on: see what the saga offers");
            }
        };
        let doubt = matches!(self, Self::Foreign(foreign) if foreign.in_doubt).then(|| {
            "In doubt: an earlier replay may have been written. Look in the topic for a record whose header \
             `amends_replay_of` has this case's id. If there is one, discard the case."
                .to_owned()
        });
        Ok(doubt.into_iter().chain([preview]).chain(kept).collect())
    }
}
