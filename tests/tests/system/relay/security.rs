//! TLS, SASL, secrets in files, and the least privilege that will do.

use std::{
    path::Path,
    process::{Command, Output},
};

use amends_test::free_address;
use amends_tests::{Act, Job};
use anyhow::Context;
use demo::Launch;

use super::{backlog_becomes, publish};
use crate::{
    Result,
    support::{OwnKafka, OwnPostgres, Rig, Servers, assert_has, becomes, code_blocks, failed, succeeded},
};

/// Makes two authorities, `ca` and `stranger`, and `ca`'s certificates `server` and `client`.
fn make_certificates(folder: &Path) -> Result {
    let script = r#"
        key='-newkey rsa:2048 -nodes'
        for name in ca stranger; do openssl req -x509 $key -subj /CN=$name -keyout $name.key -out $name.crt; done
        echo 'subjectAltName = IP:127.0.0.1' >names
        for name in server client; do
            openssl req $key -subj /CN=$name -keyout $name.key |
                openssl x509 -req -CA ca.crt -CAkey ca.key -CAcreateserial -extfile names -out $name.crt
        done
        cat server.key server.crt >server.pem
        cat stranger.crt ca.crt >bundle.crt
        openssl rsa -in client.key -traditional -aes128 -passout pass:hunter2 -out locked.key"#;
    succeeded(Command::new("sh").args(["-ec", script]).current_dir(folder).output()?).map(drop)
}

#[tokio::test]
#[ignore = "slow"]
async fn kafka_is_reached_by_sasl_plain_scram_and_mutual_tls_and_its_acls_park_a_topic() -> Result {
    let folder = tempfile::tempdir()?;
    make_certificates(folder.path())?;
    let file = |name: &str| folder.path().join(name).display().to_string();
    let (sasl, mutual) = (free_address().to_string(), free_address().to_string());
    let properties = format!(
        "ssl.keystore.type=PEM\nssl.keystore.location={}\nssl.truststore.type=PEM\nssl.truststore.location={}\n\
         listener.name.ssl.ssl.client.auth=required\nsasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512\n\
         listener.name.sasl_ssl.plain.sasl.jaas.config={LOGIN}.plain.PlainLoginModule required \
         user_relay=\"hunter2\" user_guest=\"hunter2\";\n\
         listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={LOGIN}.scram.ScramLoginModule required;\n\
         listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={LOGIN}.scram.ScramLoginModule required;\n\
         listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL\n\
         authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n\
         super.users=User:ANONYMOUS;User:relay;User:CN=client\n",
        file("server.pem"),
        file("ca.crt"),
        LOGIN = "org.apache.kafka.common.security",
    );
    let scram =
        ["-S", "SCRAM-SHA-256=[name=relay,password=hunter2]", "-S", "SCRAM-SHA-512=[name=relay,password=hunter2]"];
    let kafka = OwnKafka::with(&format!(",SASL_SSL://{sasl},SSL://{mutual}"), &properties, &scram).await?;
    let rig = Rig::on(Servers::with_kafka(&kafka)?).await?;
    std::fs::write(file("password"), "\u{feff}hunter2\r\n")?;

    let over = |line: &str, brokers: &str, protocol: &str| {
        let launch =
            rig.launch(line).with("KAFKA_BROKERS", brokers).with("AMENDS_KAFKA_SSL_CA_LOCATION", &file("ca.crt"));
        launch.with("AMENDS_KAFKA_SECURITY_PROTOCOL", protocol)
    };
    let by_password = |line: &str, mechanism: &str| {
        let launch = over(line, &sasl, "sasl_ssl").with("AMENDS_KAFKA_SASL_MECHANISM", mechanism);
        launch.with("AMENDS_KAFKA_SASL_USERNAME", "relay").with("AMENDS_KAFKA_SASL_PASSWORD_FILE", &file("password"))
    };
    let by_certificate = |line: &str| {
        let launch = over(line, &mutual, "ssl").with("AMENDS_KAFKA_SSL_CERTIFICATE_LOCATION", &file("client.crt"));
        launch.with("AMENDS_KAFKA_SSL_KEY_PEM_FILE", &file("client.key"))
    };
    let by_prefix = by_password("outbox-relay doctor", "plain").with("AMENDS_KAFKA_SECURITY_PROTOCOL", "");
    succeeded(by_prefix.with("KAFKA_BROKERS", &format!("SASL_SSL://{sasl}")).to_command().output()?)?;
    let ways = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"].map(|mechanism| by_password("outbox-relay", mechanism));
    let _service = rig.spawn(&by_password("fixture jobs", "SCRAM-SHA-512"))?;
    for (count, launch) in (1..).zip(ways.into_iter().chain([by_certificate("outbox-relay")])) {
        rig.publish([Job::new("secured", Act::Succeed)]).await?;
        let mut relay = rig.spawn(&launch)?;
        rig.expect("SELECT count(*) FROM effects", [&count.to_string()]).await?;
        relay.signal(amends_test::Signal::SIGTERM)?;
        assert!(relay.ended().await?.success() && !relay.log().contains("hunter2"));
    }

    let diagnosis = |launch: Launch| failed(launch.to_command().output()?);
    let doctor = by_password("outbox-relay doctor", "SCRAM-SHA-512");
    assert_has(&diagnosis(doctor.clone().with("AMENDS_KAFKA_SASL_USERNAME", "nobody"))?, "Authentication failed");
    assert_has(
        &diagnosis(doctor.with("AMENDS_KAFKA_SSL_CA_LOCATION", &file("stranger.crt")))?,
        "certificate verify failed",
    );
    assert_has(&diagnosis(over("outbox-relay doctor", &mutual, "ssl"))?, "no answer from KAFKA_BROKERS");

    let allow = |operation: &str, topic: &str| {
        let mut acl = OwnKafka::java("org.apache.kafka.tools.AclCommand")?;
        acl.args(["--bootstrap-server", rig.topics.settings().brokers(), "--add", "--allow-principal", "User:guest"]);
        succeeded(acl.args(["--operation", operation, "--topic", &rig.topics.settings().on_broker(topic)]).output()?)
    };
    rig.topics.add("open", 1, &[]).await?;
    rig.topics.add("guarded", 1, &[]).await?;
    allow("Write", "open")?;
    allow("Describe", "guarded")?;
    let _guest = rig.spawn(&by_password("outbox-relay", "PLAIN").with("AMENDS_KAFKA_SASL_USERNAME", "guest"))?;
    rig.sql(&(publish("guarded", &["k:1", "k:2", "j:3"]) + &publish("open", &["k:free"]))).await?;
    rig.arrive("open", ["free"]).await?;
    backlog_becomes(&rig, 0, 3).await?;
    becomes(true, async || Ok(rig.run("outbox-relay status")?.contains("may not write to topic"))).await?;
    allow("Write", "guarded")?;
    let arrivals = rig.arrivals("guarded", 3).await?;
    assert_eq!(arrivals.iter().map(|seen| seen.label()).filter(|label| label != "3").collect::<Vec<_>>(), ["1", "2"]);
    Ok(())
}

#[tokio::test]
async fn the_manuals_grants_are_enough_over_mutual_tls_to_postgres() -> Result {
    let postgres = OwnPostgres::start().await?;
    let rig = Rig::on(Servers::with_postgres(&postgres)?).await?;
    make_certificates(rig.folder.path())?;
    let file = |name: &str| rig.folder.path().join(name);
    postgres.require_tls(&file("ca.crt"), &file("server.crt"), &file("server.key")).await?;
    rig.sql("CREATE ROLE relay LOGIN; CREATE ROLE app").await?;

    let as_relay = |line: &str, authority: &str| -> Result<Launch> {
        let [authority, certificate, key] =
            [authority, "client.crt", "client.key"].map(|name| file(name).display().to_string());
        let url = rig.database.url().replace("postgres@", "relay@");
        std::fs::write(
            file("url"),
            format!("{url}?sslmode=verify-full&sslrootcert={authority}&sslcert={certificate}&sslkey={key}\n"),
        )?;
        Ok(rig.launch(line).with("DATABASE_URL", "").with("DATABASE_URL_FILE", &file("url").display().to_string()))
    };
    assert_has(&failed(as_relay("outbox-relay", "stranger.crt")?.to_command().output()?)?, "certificate verify failed");
    let report = failed(as_relay("outbox-relay doctor", "ca.crt")?.to_command().output()?)?;
    let prescribed: Vec<_> = report.lines().map(str::trim).filter(|line| line.starts_with("GRANT")).collect();
    assert!(prescribed.len() > 5, "{report}");

    let grants = code_blocks("docs/relay.md", "sql")?.into_iter().filter(|block| block.contains("GRANT"));
    rig.sql(&grants.collect::<String>()).await?;
    succeeded(as_relay("outbox-relay doctor", "ca.crt")?.to_command().output()?)?;
    let as_app = async |statements: &str| rig.sql(&format!("SET LOCAL ROLE app; {statements}")).await;
    as_app(&(publish("later", &["k:parked", "j:discarded"]) + &publish("jobs", &["k:now"]))).await?;
    as_app("SELECT amends.schedule(now(), 'jobs', 's', 'test', 'scheduled'), amends.unschedule(gen_random_uuid())")
        .await?;
    assert_has(&as_app("SELECT FROM amends.outbox").await.unwrap_err().to_string(), "permission denied");
    // A cursor from another cluster makes the relay use its last right, to restamp rows.
    rig.sql("UPDATE amends.relay_cursor SET cluster = 0").await?;

    let _relay = rig.spawn(&as_relay("outbox-relay --retention 1s --case-after 0s", "ca.crt")?)?;
    rig.arrive("jobs", ["now", "scheduled"]).await?;
    rig.arrivals("amends.dead-letters", 1).await?;
    let event = rig.rows("SELECT event_id FROM amends.parked WHERE key = 'j'").await?.remove(0);
    for command in [&format!("parked discard {event} --yes"), "replay --since 1h", "status", "migrate"] {
        succeeded(as_relay(&format!("outbox-relay {command}"), "ca.crt")?.to_command().output()?)?;
    }
    rig.topics.add("later", 1, &[]).await?;
    rig.arrive("later", ["parked"]).await?;
    rig.expect("SELECT count(*) FROM amends.outbox", ["0"]).await?;
    rig.expect(
        "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'relay'",
        ["true"],
    )
    .await
}

/// A Postgres with TLS, whose role `relay` needs a client certificate.
struct Secured {
    rig: Rig,
    _postgres: OwnPostgres,
}

impl Secured {
    async fn start() -> Result<Self> {
        let postgres = OwnPostgres::start().await?;
        let rig = Rig::on(Servers::with_postgres(&postgres)?).await?;
        make_certificates(rig.folder.path())?;
        let file = |name: &str| rig.folder.path().join(name);
        postgres.require_tls(&file("ca.crt"), &file("server.crt"), &file("server.key")).await?;
        rig.sql("CREATE ROLE relay LOGIN SUPERUSER").await?;
        Ok(Self { rig, _postgres: postgres })
    }

    /// Runs a command among the certificates, on a system that trusts only `system_roots`.
    fn connect(&self, parameters: &str, system_roots: &str, variables: &[(&str, &str)]) -> Result<Output> {
        let launch = self.rig.launch("outbox-relay status").with("SSL_CERT_FILE", system_roots);
        let launch = launch.with("DATABASE_URL", &format!("{}?{parameters}", self.rig.database.url()));
        Ok(launch.with_all(variables).to_command().current_dir(self.rig.folder.path()).output()?)
    }
}

#[tokio::test]
async fn postgres_is_never_reached_with_less_verification_than_was_asked_for() -> Result {
    let secured = Secured::start().await?;
    let unverified = [
        ("sslMode=verify-full&sslrootcert=stranger.crt", "stranger.crt"),
        ("sslmode=require&sslrootcert=stranger.crt", "stranger.crt"),
        ("sslrootcert=stranger.crt", "stranger.crt"),
        ("sslaccept=strict", "stranger.crt"),
        ("sslrootcert=system", "stranger.crt"),
        // The file takes the place of the system's authorities.
        ("sslmode=verify-ca&sslrootcert=stranger.crt", "ca.crt"),
        ("sslmode=verify-full&sslrootcert=ca.crt&host=localhost&hostaddr=127.0.0.1", "ca.crt"),
    ];
    for (parameters, system_roots) in unverified {
        let printed = failed(secured.connect(parameters, system_roots, &[])?).context(parameters)?;
        assert_has(&printed, "certificate verify failed");
    }
    for (parameters, name) in [("channel_binding=require", "`channel_binding`"), ("sslmod=verify-full", "`sslmod`")] {
        assert_has(&failed(secured.connect(parameters, "ca.crt", &[])?)?, name);
    }
    for (name, value) in [("PGSSLMODE", "verify-fll"), ("PGCHANNELBINDING", "require")] {
        assert_has(&failed(secured.connect("", "ca.crt", &[(name, value)])?)?, name);
    }
    Ok(())
}

#[tokio::test]
async fn a_certificate_that_is_rotated_counts_from_the_next_connection() -> Result {
    let secured = Secured::start().await?;
    let (rig, file) = (&secured.rig, |name: &str| secured.rig.folder.path().join(name));
    let url = format!("{}?user=relay&sslrootcert=ca.crt&sslcert=rotated.crt&sslkey=rotated.key", rig.database.url());
    let rotate_to = |name: &str| {
        ["crt", "key"].iter().try_for_each(|end| {
            std::fs::copy(file(&format!("{name}.{end}")), file(&format!("rotated.{end}"))).map(drop)
        })
    };
    let signed_in_as =
        "SELECT DISTINCT client_dn FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'relay'";
    rotate_to("client")?;
    let mut relay = rig.launch("outbox-relay").with("DATABASE_URL", &url).to_command();
    relay.current_dir(rig.folder.path());
    let _relay = amends_test::Process::start(relay, &file("relay.log"))?;
    rig.expect(signed_in_as, ["/CN=client"]).await?;

    rotate_to("server")?;
    rig.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'relay'").await?;
    rig.expect(&format!("{signed_in_as} AND client_dn <> '/CN=client'"), ["/CN=server"]).await
}

#[tokio::test]
async fn postgres_is_verified_by_a_bundle_or_by_the_systems_authorities() -> Result {
    let secured = Secured::start().await?;
    let verified = [
        ("sslmode=verify-full&sslrootcert=bundle.crt", "stranger.crt"),
        ("sslmode=verify-ca&sslrootcert=bundle.crt&host=localhost&hostaddr=127.0.0.1", "stranger.crt"),
        ("sslrootcert=system", "ca.crt"),
        ("sslmode=verify-full", "ca.crt"),
        ("sslmode=require", "stranger.crt"),
        ("user=relay&sslmode=allow&sslcert=client.crt&sslkey=locked.key&sslpassword=hunter2", "stranger.crt"),
    ];
    for (parameters, system_roots) in verified {
        succeeded(secured.connect(parameters, system_roots, &[])?).context(parameters)?;
    }
    for (roots, system_roots) in [("bundle.crt", "stranger.crt"), ("system", "ca.crt")] {
        succeeded(secured.connect("", system_roots, &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", roots)])?)?;
    }

    // A service's handlers and the application's pool are verified too, and outlive their connections.
    let (rig, bundle) = (&secured.rig, secured.rig.folder.path().join("bundle.crt"));
    let url =
        format!("{}?sslmode=verify-full&sslrootcert={}&application_name=secured", rig.database.url(), bundle.display());
    let start = |line| rig.spawn(&rig.launch(line).with("DATABASE_URL", &url));
    let _running = (start("outbox-relay")?, start("fixture jobs")?);
    rig.publish([Job { padding: "x".repeat(900_000).into(), ..Job::new("large", Act::Succeed) }]).await?;
    rig.effects(["large"]).await?;
    let theirs = "FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'secured'";
    rig.expect(&format!("SELECT bool_and(ssl) {theirs}"), ["true"]).await?;
    rig.sql(&format!("SELECT pg_terminate_backend(pid) {theirs}")).await?;
    rig.publish([Job::new("later", Act::Succeed)]).await?;
    rig.effects(["large", "later"]).await
}
