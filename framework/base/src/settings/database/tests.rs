use super::*;

fn read(url: &str, variables: &[(&str, &str)]) -> Result<DatabaseSettings, String> {
    let variable = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|&(_, value)| value.to_owned());
    DatabaseSettings::read(url, variable).map_err(|error| error.to_string())
}

fn mode(url: &str, variables: &[(&str, &str)]) -> String {
    format!("{:?}", read(url, variables).unwrap().asked.get_ssl_mode())
}

#[test]
fn every_way_to_write_a_connection_says_the_same() {
    let written = [
        "postgres://app:a%3B%20b'@db:6543/shop",
        "\u{feff} \"POSTGRESQL://app:a; b'@db:6543/shop\"\r\n",
        "psql 'postgresql://app:a;%20b%27@db:6543/shop?channel_binding=prefer'",
        "export DATABASE_URL=\"postgresql+psycopg://app:a;%20b'@db:6543/shop?schema=public\"",
        "jdbc:postgresql://db:6543/shop?user=app&password=a;+b'",
        "postgres://app@/other?host=db&port=6543&password=a;%20b'&dbname=shop&",
        r"host=db port = 6543 dbname=shop user=app password='a; b\''",
        "Server=db;Port=6543;Database=shop;User Id=app;Password='a; b''';",
        "Host=db:6543; Database=shop; Username=app; Password=\"a; b'\"; Trust Server Certificate=true",
    ];
    for text in written {
        let settings = read(text, &[]).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(settings.to_string(), "app@db:6543/shop", "{text}");
        assert_eq!(settings.asked.to_url_lossy().password(), Some("a%3B%20b%27"), "{text}");
        let sibling = DatabaseSettings::sibling_url(text, "copy").unwrap();
        assert_eq!(sibling, "postgres://app:a%3B%20b%27@db:6543/copy", "{text}");
    }
    let places = [
        ("postgres://app:p@ss@[::1]:1/shop", "app@[::1]:1/shop"),
        ("host=::1 port=1 user=app dbname=shop", "app@::1:1/shop"),
        ("postgres://me%40server@%2Frun%2Fpg:1/shop?sslmode=require", "me@server@/run/pg:1/shop"),
        ("postgres://:1/shop?user=me@server&host=/run/pg", "me@server@/run/pg:1/shop"),
    ];
    for (text, place) in places {
        assert_eq!(read(text, &[]).unwrap().to_string(), place);
        assert_eq!(read(&DatabaseSettings::sibling_url(text, "shop").unwrap(), &[]).unwrap().to_string(), place);
    }
}

#[test]
fn the_strictest_mode_that_is_asked_for_wins() {
    let strict = [
        "postgres://db?sslMode=VERIFY_FULL",
        "postgres://db?ssl-mode=verify-full&sslmode=disable&ssl=false",
        "postgres://db?sslmode=require&sslaccept=strict",
        "postgres://db?sslrootcert=system",
        "postgresql+asyncpg://db?ssl=verify-full",
        "jdbc:postgresql://db/shop?ssl=true",
        "Host=db;SSL Mode=VerifyFull",
    ];
    for url in strict {
        assert_eq!(mode(url, &[]), "VerifyFull", "{url}");
    }
    assert_eq!(mode("postgres://db?ssl=true", &[]), "Require");
    assert_eq!(
        mode("jdbc:postgresql://db?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", &[]),
        "Require"
    );
    assert_eq!(mode("postgres://db", &[("PGSSLMODE", "verify-full\r")]), "VerifyFull");
    let overridden = [("PGSSLMODE", "verify-full"), ("PGCHANNELBINDING", "require")];
    assert_eq!(mode("postgres://db?sslmode=disable&channel_binding=disable", &overridden), "Disable");
}

#[test]
fn what_is_not_honoured_is_refused_for_its_real_fault_and_no_password_shows() {
    let mistakes = [
        ("postgres://db?password=hunter2&sslmod=verify-full", "did you mean `sslmode`"),
        ("postgres://db?stringtype=unspecified", "`stringtype`"),
        ("postgres://db?password=a&hunter2=b", "right after a password"),
        ("postgres://app:1?hunter2=x@db/shop", "not percent-encoded"),
        ("postgres://app:hunter2#@db/shop", "not percent-encoded"),
        ("postgres://app:hunter2%ff@db/shop", "%25"),
        ("postgres://app:hunter2/shop", "`port`"),
        ("host=db password=a hunter2 user=app", "single quotes"),
        ("Host=db;Password=a;hunter2;Port=1", "in quotes"),
        ("host=db password='hunter2", "not closed"),
        ("postgres://db?sslmode=", "verify-full"),
        ("postgres://db?application_name=shop?sslmode=verify-full", "a second `?`"),
        ("postgres://db?application_name=shop;sslmode=verify-full", "a second `?`"),
        ("jdbc:postgresql://db/shop;ssl=true", "a second `?`"),
        ("host=/run/pg hostaddr=127.0.0.1 sslmode=verify-full", "cannot go with a Unix socket"),
        ("postgres://db?sslmode=require&sslrootcert=", "`sslrootcert`"),
        ("postgres://db?sslmode=require&sslrootcert=system", "needs `sslmode=verify-full`"),
        ("postgres://db?sslcert=ca.pem", "goes in `sslrootcert`"),
        ("postgres://db?sslcrl=list", "`sslcrl`"),
        ("postgres://db?currentSchema=shop", "search_path"),
        ("postgres://db?target_session_attrs=standby", "Amends writes"),
        ("postgres://app:hunter2@one:1,two:2/shop", "several hosts"),
        ("host=one,two", "several hosts"),
        ("postgres://::1:5432/shop", "brackets"),
        ("# The shop\npostgres://db", "more than one line"),
    ];
    for (url, cause) in mistakes {
        let error = read(url, &[]).unwrap_err();
        assert!(error.starts_with(NAME) && error.contains(cause) && !error.contains("hunter2"), "{url}: {error}");
    }
    for variable in ["PGSSLMODE", "PGCHANNELBINDING", "PGREQUIREAUTH", "PGSSLCRL", "PGSERVICE", "PGPORT", "PGHOSTADDR"]
    {
        assert!(read("postgres://db", &[(variable, "hunter2")]).unwrap_err().starts_with(variable));
    }
}

#[test]
fn every_parameter_of_libpq_is_known() {
    let names = "host hostaddr port dbname user password passfile require_auth channel_binding connect_timeout \
        client_encoding options application_name fallback_application_name keepalives keepalives_idle \
        keepalives_interval keepalives_count tcp_user_timeout replication gssencmode sslmode requiressl sslnegotiation \
        sslcompression sslcert sslkey sslkeylogfile sslpassword sslcertmode sslrootcert sslcrl sslcrldir sslsni \
        requirepeer ssl_min_protocol_version ssl_max_protocol_version min_protocol_version max_protocol_version \
        krbsrvname gsslib gssdelegation scram_client_key scram_server_key service target_session_attrs \
        load_balance_hosts oauth_issuer oauth_client_id oauth_client_secret oauth_scope";
    for name in names.split_whitespace() {
        assert!(parameters::is_known(name), "{name}");
    }
}
