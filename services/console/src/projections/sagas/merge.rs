//! What an event does to the console's copy of a saga. Nothing here touches the database.

use amends_core::{
    Flow, Saga, SagaError, Timestamp, rules,
    wire::{Entry, SagaChanged},
};
use uuid::Uuid;

use crate::projections::{stats::Stats, tombstones::Tombstone};

/// One saga, as a batch's events so far have left it.
#[derive(Default)]
pub(super) struct LockedSaga<'a> {
    pub(super) stored: Option<Stored>,
    pub(super) view: Option<Saga>,
    /// The view's flow, once the view differs from the stored one.
    pub(super) changed: Option<&'a Flow>,
    /// The entries that the events brought, some of which may be stored already.
    pub(super) entries: Vec<Entry>,
    /// Whether a new saga has taken the id, so that the stored entries must go.
    pub(super) is_replaced: bool,
}

/// What a saga's row has besides its view.
pub(super) struct Stored {
    /// Where the row is. It cannot move while it is locked.
    pub(super) ctid: String,
    pub(super) has_ended: bool,
    pub(super) overdue_case: Option<Uuid>,
    pub(super) expected_at: Option<Timestamp>,
}

impl<'a> LockedSaga<'a> {
    pub(super) fn apply(
        &mut self,
        flow: &'a Flow,
        event: SagaChanged,
        tombstone: Option<&mut Tombstone>,
        stats: &mut Stats,
    ) -> Result<(), SagaError> {
        let (mut saga, mut entries, is_erased) = (event.saga.without_data(), event.entries, tombstone.is_some());
        if let Some(tombstone) = tombstone {
            (saga, entries) = (tombstone.merged_with(saga)?, tombstone.later_entries(entries));
            match &self.view {
                Some(known) if known.started_at != saga.started_at => return Ok(()),
                None if !tombstone.is_reopened(flow, &saga) => {
                    tombstone.advance(saga);
                    return Ok(());
                }
                _ => {}
            }
        }
        // The services forget a closed saga sooner than the console does, and its id is then free.
        if self.view.as_ref().is_some_and(|known| known.started_at < saga.started_at) && self.has_ended() {
            (self.view, self.entries, self.is_replaced) = (None, Vec::new(), true);
        }
        let has_changed = if let Some(known) = &mut self.view {
            known.merge(&saga)?
        } else {
            if !is_erased {
                stats.count(saga.started_at, "started", "");
            }
            self.view = Some(saga);
            true
        };
        if has_changed {
            self.changed = Some(flow);
        }
        self.entries.append(&mut entries);
        Ok(())
    }

    fn has_ended(&self) -> bool {
        match self.changed.zip(self.view.as_ref()) {
            Some((flow, view)) => rules::status(flow, view).has_ended(),
            None => self.stored.as_ref().is_some_and(|stored| stored.has_ended),
        }
    }
}
