//! The connection parameters of libpq, and of the drivers whose strings people paste. Each is honoured,
//! or refused by name with the cure.

use std::{fmt::Display, str::FromStr};

use amends_core::text::one_line;

use super::{NAME, syntax::Pairs};
use crate::{SettingError, settings::pasted};

/// The parameters that are read: libpq's name, other drivers' names, and libpq's environment variable.
/// sqlx itself reads `PGPASSWORD`, `PGPASSFILE` and `PGOPTIONS`.
const HONOURED: &[(&str, &[&str], &str)] = &[
    ("host", &["server"], "PGHOST"),
    ("hostaddr", &[], "PGHOSTADDR"),
    ("port", &[], "PGPORT"),
    ("dbname", &["database", "db"], "PGDATABASE"),
    ("user", &["username", "userid", "uid"], "PGUSER"),
    ("password", &["pwd", "psw"], ""),
    ("options", &[], ""),
    ("application_name", &[], "PGAPPNAME"),
    ("fallback_application_name", &[], ""),
    ("connect_timeout", &["logintimeout", "timeout"], "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", &["targetsessionattributes", "targetservertype"], "PGTARGETSESSIONATTRS"),
    ("statement-cache-capacity", &["statementcachesize"], ""),
    ("pgbouncer", &[], ""),
    ("sslmode", &[], "PGSSLMODE"),
    ("ssl", &["requiressl"], "PGREQUIRESSL"),
    ("sslaccept", &[], ""),
    ("sslrootcert", &["sslca", "rootcertificate"], "PGSSLROOTCERT"),
    ("sslcert", &["sslcertificate"], "PGSSLCERT"),
    ("sslkey", &[], "PGSSLKEY"),
    ("sslpassword", &[], ""),
];

/// Parameters that Amends cannot change.
struct Fixed {
    /// With spaces between. Those in capitals are environment variables.
    names: &'static str,
    /// The values that ask for what it does anyway.
    agreeing: &'static [&'static str],
    cure: &'static str,
}

const fn fixed(names: &'static str, agreeing: &'static [&'static str], cure: &'static str) -> Fixed {
    Fixed { names, agreeing, cure }
}

const OFF: &[&str] = &["0", "false", "off", "no", "disable"];
const ON: &[&str] = &["1", "true", "on", "yes"];
const VERIFY: &str = "remove it, and set `sslmode=verify-full` to be sure of the server";
const REMOVE: &str = "remove it";

const FIXED: &[Fixed] = &[
    fixed("channel_binding PGCHANNELBINDING gssencmode PGGSSENCMODE", &["disable", "prefer"], VERIFY),
    fixed("require_auth PGREQUIREAUTH requirepeer PGREQUIREPEER sslhostnameverifier", &[], VERIFY),
    fixed("TrustServerCertificate", ON, VERIFY),
    fixed("sslfactory", &["org.postgresql.ssl.NonValidatingFactory", "org.postgresql.ssl.LibPQFactory"], VERIFY),
    fixed(
        "sslcrl PGSSLCRL sslcrldir PGSSLCRLDIR CheckCertificateRevocation",
        &["false"],
        "no list of revoked certificates is read, so remove it, or connect through a proxy that reads one",
    ),
    fixed(
        "ssl_min_protocol_version PGSSLMINPROTOCOLVERSION",
        &["TLSv1", "TLSv1.1", "TLSv1.2"],
        "it uses TLS 1.2 or later, so set `ssl_min_protocol_version` on the server",
    ),
    fixed("ssl_max_protocol_version PGSSLMAXPROTOCOLVERSION", &["TLSv1.3"], REMOVE),
    fixed("sslnegotiation PGSSLNEGOTIATION", &["postgres"], REMOVE),
    fixed("sslsni PGSSLSNI uselibpqcompat Pooling", ON, REMOVE),
    fixed("sslcertmode PGSSLCERTMODE", &["allow"], "remove it: `sslcert` is sent if the server asks for it"),
    fixed("sslidentity", &[], "give the client's certificate and key as `sslcert` and `sslkey`"),
    fixed("sslcompression PGSSLCOMPRESSION sslkeylogfile replication readOnly Multiplexing", OFF, REMOVE),
    fixed("load_balance_hosts PGLOADBALANCEHOSTS", OFF, "it connects to one host, so remove it"),
    fixed(
        "krbsrvname gsslib gssdelegation PGGSSDELEGATION IntegratedSecurity scram_client_key scram_server_key \
         oauth_issuer oauth_client_id oauth_client_secret oauth_scope authenticationPluginClassName wrapperPlugins",
        OFF,
        "sign in with a password or a client certificate",
    ),
    fixed("service PGSERVICE servicefile", &[], "put the service's parameters in DATABASE_URL"),
    fixed("passfile", &[], "name the file in PGPASSFILE"),
    fixed("client_encoding Encoding", &["UTF8", "UTF-8", "unicode", "auto"], "it speaks UTF-8, so remove it"),
    fixed("min_protocol_version PGMINPROTOCOLVERSION", &["3.0"], REMOVE),
    fixed("max_protocol_version PGMAXPROTOCOLVERSION", &["3.0", "3.2", "latest"], REMOVE),
    fixed(
        "keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout tcpKeepAlive Keepalive \
         socket_timeout CommandTimeout",
        OFF,
        "it notices a dead connection by its own deadlines, so remove it",
    ),
    fixed(
        "connection_limit pool_timeout MinPoolSize MaxPoolSize MinimumPoolSize MaximumPoolSize pool_max_conns",
        &[],
        "it opens connections as its work needs them, so remove it, and see `Service::concurrency`",
    ),
    fixed("schema currentSchema search_path", &["public"], "write `options=-csearch_path=NAME` instead"),
    fixed("prepareThreshold", &[], "it notices a pooler by itself, so remove it"),
    // Supabase labels its URLs with this. It asks for nothing.
    fixed("supa", &["base-pooler.x"], REMOVE),
];

/// The parameters of one connection, in the order given.
pub(super) struct Parameters(Vec<Parameter>);

/// One of those that are honoured.
pub(super) struct Parameter {
    /// libpq's name for it.
    pub(super) name: &'static str,
    pub(super) value: String,
    origin: Origin,
}

enum Origin {
    /// The connection string, under this spelling.
    Text(String),
    Variable(&'static str),
}

impl Parameters {
    pub(super) fn new(pairs: Pairs) -> Result<Self, SettingError> {
        let (mut parameters, mut follows_password) = (Vec::new(), false);
        for (spelling, value) in pairs {
            // sqlx's way to write one setting of the session.
            let (spelling, value) = match spelling.strip_prefix("options[").and_then(|name| name.strip_suffix(']')) {
                Some(name) => {
                    ("options".to_owned(), format!("-c {name}={}", value.replace('\\', r"\\").replace(' ', r"\ ")))
                }
                None => (spelling, value),
            };
            if let Some(name) = honoured(&spelling) {
                follows_password = name.ends_with("password");
                // A template that leaves one of these empty must not turn verification off.
                if !value.is_empty() || ["sslmode", "ssl", "sslaccept", "sslrootcert"].contains(&name) {
                    parameters.push(Parameter { name, value, origin: Origin::Text(spelling) });
                }
            } else if let Some(fixed) = FIXED.iter().find(|fixed| fixed.parameters().any(|name| same(name, &spelling)))
            {
                fixed.check(&value, &Origin::Text(spelling))?;
            } else {
                return Err(unknown(&spelling, follows_password));
            }
        }
        Ok(Self(parameters))
    }

    /// Adds libpq's environment variables, for the parameters that `given` does not name.
    pub(super) fn with_environment(
        given: Pairs,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, SettingError> {
        let variable = |name| variable(name).map(|value| pasted(&value).to_owned()).filter(|value| !value.is_empty());
        for fixed in FIXED {
            // Each variable follows its parameter.
            for (parameter, name) in fixed.names().zip(fixed.names().skip(1)).filter(|(_, name)| is_variable(name)) {
                let is_overridden = given.iter().any(|(given, value)| same(given, parameter) && !value.is_empty());
                if let Some(value) = variable(name).filter(|_| !is_overridden) {
                    fixed.check(&value, &Origin::Variable(name))?;
                }
            }
        }
        let mut parameters = Self::new(given)?;
        for &(name, _, from) in HONOURED.iter().filter(|(.., from)| !from.is_empty()) {
            if let Some(value) = variable(from).filter(|_| parameters.get(name).is_none()) {
                parameters.0.push(Parameter { name, value, origin: Origin::Variable(from) });
            }
        }
        Ok(parameters)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Parameter> {
        self.0.iter()
    }

    /// The last one of that name.
    pub(super) fn get(&self, name: &str) -> Option<&Parameter> {
        self.0.iter().rfind(|parameter| parameter.name == name)
    }

    /// The value of the last one of that name, which must be `expected`.
    pub(super) fn parse<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>, SettingError> {
        let parse =
            |given: &Parameter| given.value.trim().parse().map_err(|_| given.wrong(format!("must be {expected}")));
        self.get(name).map(parse).transpose()
    }
}

impl Parameter {
    /// Whether its value is one of `values`, in any of the ways that drivers spell them.
    pub(super) fn is(&self, values: &[&str]) -> bool {
        values.iter().any(|value| same(value, &self.value))
    }

    /// Its value as a switch, if it is one.
    pub(super) fn switch(&self) -> Option<bool> {
        (self.is(ON) || self.is(OFF)).then(|| self.is(ON))
    }

    /// Says that it has `problem`, which reads on from its name and must not quote its value.
    pub(super) fn wrong(&self, problem: impl Display) -> SettingError {
        self.origin.wrong(problem)
    }
}

impl Origin {
    fn wrong(&self, problem: impl Display) -> SettingError {
        match self {
            Self::Text(spelling) => SettingError::new(NAME, format!("has `{spelling}`, which {problem}")),
            Self::Variable(variable) => SettingError::new(variable, problem),
        }
    }
}

impl Fixed {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split_whitespace()
    }

    fn parameters(&self) -> impl Iterator<Item = &'static str> {
        self.names().filter(|name| !is_variable(name))
    }

    fn check(&self, value: &str, origin: &Origin) -> Result<(), SettingError> {
        let agrees = value.is_empty() || self.agreeing.iter().any(|agreeing| agreeing.eq_ignore_ascii_case(value));
        if agrees { Ok(()) } else { Err(origin.wrong(format!("asks for what Amends does not do: {}", self.cure))) }
    }
}

/// Whether `spelling` is that of a parameter, honoured or not.
pub(super) fn is_known(spelling: &str) -> bool {
    honoured(spelling).is_some() || known_names().any(|name| same(name, spelling)) || spelling.starts_with("options[")
}

fn known_names() -> impl Iterator<Item = &'static str> {
    HONOURED.iter().map(|&(name, ..)| name).chain(FIXED.iter().flat_map(Fixed::parameters))
}

fn honoured(spelling: &str) -> Option<&'static str> {
    let is_named = |name: &&str| same(name, spelling);
    HONOURED.iter().find(|(name, others, _)| is_named(name) || others.iter().any(is_named)).map(|&(name, ..)| name)
}

fn unknown(spelling: &str, follows_password: bool) -> SettingError {
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&plain(name), &plain(spelling));
    let nearest = known_names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) >= 0.7);
    let origin = Origin::Text(one_line(spelling, 64));
    match nearest {
        Some(name) => origin.wrong(format!("is no parameter that Amends knows: did you mean `{name}`?")),
        // It may be the rest of the password.
        None if follows_password => SettingError::new(
            NAME,
            "has an unknown parameter right after a password: remove it, or, if it is part of the password, \
             write `&` as %26 in a URL and put the password in quotes elsewhere",
        ),
        None => origin.wrong("is no parameter that Amends knows: remove it"),
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with("PG")
}

/// `sslmode`, `sslMode`, `ssl-mode` and `SSL Mode` are the same.
fn same(a: &str, b: &str) -> bool {
    plain(a) == plain(b)
}

fn plain(name: &str) -> String {
    name.trim().replace(['_', '-', ' '], "").to_lowercase()
}
