//! Connections that are few, dead, or given settings by the application.

use amends_tests::{Act, Job, Order, Script};

use super::{
    Services,
    provider::{Payment, Provider},
};
use crate::{
    Result,
    support::{OwnPostgres, Proxy, Servers, pgbouncer},
};

#[tokio::test(flavor = "multi_thread")]
async fn many_calls_on_five_connections_spend_no_attempt_and_pause_no_provider() -> Result {
    let server = OwnPostgres::start().await?;
    let (mut services, provider) = (Services::on(Servers::with_postgres(&server)?).await?, Provider::default());
    services.rig.sql("CREATE ROLE limited LOGIN CONNECTION LIMIT 5 IN ROLE postgres").await?;
    let limited = services.rig.database.url().replace("postgres@", "limited@");
    services.start(Payment, 0..200, &()).await?;
    services.run(provider.serve(services.service_at("shop", &limited).await?));

    services.reach(["completed 200"]).await?;
    assert_eq!(provider.calls().len(), 200);
    assert_eq!(services.rig.rows("SELECT entry FROM amends.ledger WHERE happening = 'attempt'").await?, [""; 0]);
    services.rig.expect("SELECT step FROM amends.pauses", []).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_that_silently_dies_costs_no_lease() -> Result {
    let (mut services, provider) = (Services::new().await?, Provider::default());
    let watch = "
        CREATE TABLE renewals (is_in_time boolean);
        CREATE FUNCTION note_renewal() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO renewals VALUES (OLD.due_at > clock_timestamp()); RETURN NULL; END';
        CREATE TRIGGER note_renewal AFTER UPDATE OF due_at ON amends.tasks FOR EACH ROW
            WHEN (OLD.lease = NEW.lease) EXECUTE FUNCTION note_renewal()";
    services.rig.sql(watch).await?;
    let proxy = Proxy::to(services.rig.database.url())?;
    services.run(provider.serve(services.service_at("shop", proxy.url()).await?));
    services.start(Payment, ["held"], &()).await?;
    provider.is_called("held").await?;
    services.rig.expect("SELECT count(*) > 0 FROM renewals", ["true"]).await?;

    proxy.swallow_open_connections();
    services.rig.sql("DELETE FROM renewals").await?;
    // The first of them may have been under way.
    services.rig.expect("SELECT count(*) > 1 FROM renewals", ["true"]).await?;
    assert_eq!(services.rig.rows("SELECT DISTINCT is_in_time FROM renewals").await?, ["true"]);
    Ok(())
}

#[tokio::test]
async fn handlers_and_steps_run_with_what_the_applications_pool_sets_also_behind_a_pooler() -> Result {
    const HOOK: &str = "SET app.tenant = 'acme'; SET TimeZone = 'Asia/Tokyo'; SET ROLE pg_monitor";
    const RIGHTS: &str = "
        GRANT USAGE ON SCHEMA amends TO pg_monitor;
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA amends TO pg_monitor;
        GRANT ALL ON effects, effects_place_seq TO pg_monitor;
        ALTER TABLE effects ADD zone text DEFAULT current_setting('TimeZone'), ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON effects USING (tenant = 'acme')";
    for is_pooled in [false, true] {
        let services = Services::new().await?;
        let rig = &services.rig;
        rig.sql(RIGHTS).await?;
        let (_bouncer, pooled) =
            pgbouncer(rig.database.url(), "ignore_startup_parameters = extra_float_digits").await?;
        // The fixture takes a second connection for each try, and PgBouncer has six.
        let start = |service| {
            let launch =
                rig.launch(&format!("fixture {service} --embedded --concurrency 1")).with("AFTER_CONNECT", HOOK);
            rig.spawn(&launch.with("DATABASE_URL", if is_pooled { &pooled } else { rig.database.url() }))
        };
        let _running = (start("jobs")?, start("shop")?);
        // What one of them resets must be there again for the next.
        rig.publish((0..30).map(|n| Job::new(&n.to_string(), Act::Sql("RESET ALL; RESET ROLE".into())))).await?;
        services.start(Order, 0..10, &Script::new()).await?;

        let seen = "SELECT worker, tenant, role, zone, count(*) FROM effects GROUP BY 1, 2, 3, 4 ORDER BY 1";
        rig.expect(seen, ["open acme pg_monitor Asia/Tokyo 10", "worker acme pg_monitor Asia/Tokyo 30"]).await?;
    }
    Ok(())
}
