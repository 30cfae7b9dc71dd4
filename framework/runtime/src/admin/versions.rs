//! The versions of flows that a service has run. A saga keeps the one that it began with, so a
//! version is never changed, and is dropped only when it has no work left.

use amends_core::Declaration;
use sqlx::PgConnection;

use crate::{
    api::publish::own_event,
    error::Error,
    registry::Registry,
    store::{Writes, flows},
};

/// Records the service's flows and publishes them, or says why it must not start with them.
pub(crate) async fn install(tx: &mut PgConnection, registry: &mut Registry) -> Result<(), Error> {
    flows::add(tx, &registry.service, registry.flows()).await?;
    for (stored, open_saga) in flows::all(tx, &registry.service).await? {
        let Declaration { name, version, .. } = &stored;
        let problem = match (registry.flow(name, *version), open_saga) {
            (Some(flow), _) if *flow.declaration() != stored => format!(
                "version {version} of `{name}` is not what it was when this service last ran it: \
                 keep it as it was, and declare the change as a new version"
            ),
            (None, Some(saga)) => format!(
                "it lacks version {version} of `{name}`, which still has work in sagas such as `{saga}`: \
                 keep that version until they have ended"
            ),
            (None, None) if registry.flows().iter().any(|flow| flow.name() == name && flow.version() > *version) => {
                flows::mark_dropped(tx, &registry.service, (name, *version)).await?;
                // What still comes for it must end as a case or a refusal, and not wait for ever.
                registry.add_message_worker(name, *version)?;
                continue;
            }
            _ => continue,
        };
        return Err(Error::Registration(problem));
    }
    let events =
        registry.flows().iter().map(|flow| own_event(&registry.service, flow.declaration()).into_row()).collect();
    Ok(Writes { events, ..Writes::default() }.run(tx, &registry.service).await?)
}
