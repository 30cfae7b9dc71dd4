//! Clean-up, and the repair of key queues whose row in `amends.tasks` someone has deleted.
//!
//! Nothing else would run such records or show them, and the inbox drops any copy that comes later.

use std::{convert::Infallible, time::Duration};

use amends_base::Database;
use amends_core::text::error_chain;
use uuid::Uuid;

use super::{input::Input, route::route};
use crate::{
    record::{Received, Routed},
    registry::Registry,
    store::{queue, retention, tasks},
};

/// How many key queues one round looks at.
const PAGE: i32 = 2000;

/// Removes what has been closed for longer than `retention`, now and from then on.
pub(crate) async fn keep_house(database: &Database, registry: &Registry, retention: Duration) -> Infallible {
    let mut after = Uuid::nil();
    loop {
        match restore_tasks(database, registry, after).await {
            Ok(last) => after = last,
            Err(error) => tracing::warn!(error = error_chain(&error), "cannot check the queue now"),
        }
        if let Err(error) = retention::clean_up(database, &registry.service, retention).await {
            tracing::warn!(error = error_chain(&error), "cannot clean up now");
        }
        tokio::time::sleep((retention / 4).clamp(Duration::from_millis(250), Duration::from_secs(60))).await;
    }
}

/// Looks at the key queues whose ids follow `after`, and returns where to go on next time.
async fn restore_tasks(database: &Database, registry: &Registry, after: Uuid) -> sqlx::Result<Uuid> {
    let key_queues = queue::key_queues(database, after, PAGE).await?;
    for &(id, _) in key_queues.iter().filter(|(_, has_no_task)| *has_no_task) {
        let head = async {
            let mut tx = database.begin().await?;
            let head = queue::head(&mut tx, id).await?;
            tx.commit().await.map(|()| head)
        };
        if let Some(worker) = database.bounded(head).await?.and_then(|head| worker_of(registry, id, &head.received)) {
            tasks::restore(database, id, &worker).await?;
            tracing::warn!(task = %id, worker, "restoring a task that was deleted while it had events in amends.queue");
        }
    }
    Ok(key_queues.get(PAGE as usize - 1).map_or(Uuid::nil(), |(last, _)| *last))
}

/// A key queue's id is derived from its worker, so routing its first record again shows whose it is.
/// It may be that of another service in the same database.
fn worker_of(registry: &Registry, id: Uuid, received: &std::sync::Arc<Received>) -> Option<String> {
    let routed = route(registry, Received::clone(received)).into_iter();
    let routed = routed.filter_map(|input| if let Input::Record { routed, .. } = input { Some(routed) } else { None });
    let internal = registry.workers().map(|worker| Routed::unordered(worker.name.clone(), received));
    routed
        .chain(internal)
        .find(|routed| [routed.key_queue, routed.own_queue()].contains(&id))
        .map(|routed| routed.worker)
}
