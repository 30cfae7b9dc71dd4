//! The console's file: who may use it, whom it alerts, and how long it remembers.

use std::{collections::HashSet, hash::Hash, net::SocketAddr, path::PathBuf, time::Duration};

use amends_base::{
    SettingError,
    settings::{self, secret},
};
use amends_core::{
    check_name,
    text::one_line,
    wire::console::{Person, Role},
};
use axum::http::HeaderName;
use ipnet::IpNet;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

pub(crate) struct Config {
    /// Where people reach it, for the links in alerts.
    pub(crate) url: Url,
    pub(crate) retention: Duration,
    pub(crate) respond_within: Duration,
    pub(crate) group_alerts_for: Duration,
    /// Each with the hash of their token, if they have one.
    pub(crate) people: Vec<(Person, Option<[u8; 32]>)>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) endpoints: Vec<Endpoint>,
}

/// A single-sign-on proxy that is trusted to say who someone is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Proxy {
    pub(crate) header: String,
    pub(crate) trusted: Vec<IpNet>,
    /// The role of someone who is not among the people. With none, they are turned away.
    pub(crate) default_role: Option<Role>,
}

/// Where alerts go.
pub(crate) struct Endpoint {
    pub(crate) name: String,
    /// It may hold a secret, so it is never logged.
    pub(crate) url: Url,
    /// With none, the messages are Slack's.
    pub(crate) signer: Option<standardwebhooks::Webhook>,
    pub(crate) only_escalations: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    url: Option<String>,
    retention: Option<String>,
    respond_within: Option<String>,
    group_alerts_for: Option<String>,
    people: Vec<Listed>,
    proxy: Option<Proxy>,
    alerts: Vec<Alert>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    name: String,
    role: Role,
    token_sha256: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Alert {
    name: String,
    kind: Kind,
    url: Option<String>,
    url_file: Option<PathBuf>,
    secret: Option<String>,
    secret_file: Option<PathBuf>,
    #[serde(default)]
    only_escalations: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Webhook,
    Slack,
}

impl Config {
    pub(crate) fn load(
        path: Option<&str>,
        admin_token: Option<&str>,
        listen: SocketAddr,
    ) -> Result<Self, SettingError> {
        let wrong = |problem: String| {
            SettingError::new(
                "AMENDS_CONFIG",
                format!("or --config names {}, which cannot be used: {problem}", path.unwrap_or_default()),
            )
        };
        let text = path.map(std::fs::read_to_string).transpose().map_err(|error| wrong(error.to_string()))?;
        let config = Self::parse(&text.unwrap_or_default(), admin_token, listen).map_err(wrong)?;
        if config.proxy.is_none() && config.people.iter().all(|(_, token)| token.is_none()) {
            let problem = "is not set, and nobody else could sign in: make one with `openssl rand -hex 24`";
            return Err(SettingError::new("AMENDS_ADMIN_TOKEN", problem));
        }
        Ok(config)
    }

    /// Whoever has the token with this hash.
    pub(crate) fn holder_of(&self, hash: &[u8]) -> Option<&Person> {
        // What is compared is a hash, so the time that this takes gives no token away.
        self.people.iter().find(|(_, token)| token.is_some_and(|token| token == hash)).map(|(person, _)| person)
    }

    pub(crate) fn endpoint_names(&self) -> Vec<&str> {
        self.endpoints.iter().map(|endpoint| &*endpoint.name).collect()
    }

    fn parse(text: &str, admin_token: Option<&str>, listen: SocketAddr) -> Result<Self, String> {
        // The parser's own report quotes the line, which may hold a secret.
        let file: File = toml::from_str(text).map_err(|error| {
            let line =
                error.span().and_then(|span| text.get(..span.start)).map_or(0, |before| before.matches('\n').count());
            format!("line {}: {}", line + 1, error.message())
        })?;
        let admin = admin_token
            .map(|token| (Person { name: "admin".to_owned(), role: Role::Admin }, Some(Sha256::digest(token).into())));
        let people = file.people.into_iter().map(person).chain(admin.map(Ok)).collect::<Result<Vec<_>, _>>()?;
        let endpoints = file.alerts.into_iter().map(endpoint).collect::<Result<Vec<_>, _>>()?;
        all_differ("two people have one name", people.iter().map(|(one, _)| (one.name.to_lowercase(), &one.name)))?;
        all_differ("two people have one token", people.iter().filter_map(|(one, token)| Some(((*token)?, &one.name))))?;
        all_differ("two alerts have one name", endpoints.iter().map(|one| (&one.name, &one.name)))?;
        if let Some(proxy) = &file.proxy {
            HeaderName::try_from(&proxy.header).map_err(|_| "the proxy's `header` is not a header's name")?;
            if proxy.trusted.is_empty() || proxy.trusted.iter().any(|network| network.prefix_len() == 0) {
                return Err("the proxy's `trusted` must list its own addresses, such as \"10.0.3.7/32\"".to_owned());
            }
        }
        Ok(Self {
            url: http_url("`url`", &file.url.unwrap_or_else(|| format!("http://{listen}")))?,
            retention: duration("retention", file.retention, Duration::from_hours(90 * 24))?,
            respond_within: duration("respond_within", file.respond_within, Duration::from_hours(4))?,
            group_alerts_for: duration("group_alerts_for", file.group_alerts_for, Duration::from_secs(30))?,
            people,
            proxy: file.proxy,
            endpoints,
        })
    }
}

fn person(Listed { name, role, token_sha256 }: Listed) -> Result<(Person, Option<[u8; 32]>), String> {
    if name.trim().is_empty() || one_line(name.trim(), 64) != name {
        return Err(format!("`{}` is not a person's name: use one line of at most 64 bytes", one_line(&name, 80)));
    }
    let hash = |digits: String| hex::FromHex::from_hex(digits.trim());
    let token = token_sha256.map(hash).transpose();
    let token =
        token.map_err(|_| format!("the `token_sha256` of {name} is not 64 hex digits: make it with `amends token`"))?;
    Ok((Person { name, role }, token))
}

fn endpoint(alert: Alert) -> Result<Endpoint, String> {
    let name = alert.name;
    check_name("name for an alert", &name).map_err(|invalid| invalid.to_string())?;
    let given = |what: &str, value: Option<String>, file: Option<PathBuf>| {
        let given = secret(what, value.as_deref(), file.as_deref())
            .map_err(|error| error.to_string().replacen("_FILE", "_file", 1));
        given
            .and_then(|given| given.ok_or_else(|| format!("`{what}` is missing")))
            .map_err(|problem| format!("in the alert `{name}`, {problem}"))
    };
    let url = http_url(&format!("the `url` of the alert `{name}`"), &given("url", alert.url, alert.url_file)?)?;
    let signer = match alert.kind {
        Kind::Slack => None,
        Kind::Webhook => {
            let key = given("secret", alert.secret, alert.secret_file)?;
            let signer =
                standardwebhooks::Webhook::new(&key).ok().filter(|_| key.trim_start_matches("whsec_").len() >= 32);
            Some(signer.ok_or_else(|| {
                format!("the `secret` of the alert `{name}` must be `whsec_` and at least 24 bytes in base64")
            })?)
        }
    };
    Ok(Endpoint { name, url, signer, only_escalations: alert.only_escalations })
}

fn http_url(what: &str, text: &str) -> Result<Url, String> {
    settings::http_url(text).ok_or_else(|| format!("{what} is not an HTTP URL"))
}

fn duration(name: &str, text: Option<String>, default: Duration) -> Result<Duration, String> {
    text.map_or(Ok(default), |text| settings::duration(&text)).map_err(|problem| format!("`{name}` {problem}"))
}

/// Each value comes with the name of whoever has it.
fn all_differ<'a, T: Eq + Hash>(
    problem: &str,
    mut values: impl Iterator<Item = (T, &'a String)>,
) -> Result<(), String> {
    let mut seen = HashSet::new();
    let second = values.find_map(|(value, name)| (!seen.insert(value)).then_some(name));
    second.map_or(Ok(()), |name| Err(format!("{problem}: see `{name}`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, None, ([127, 0, 0, 1], 8700).into())
    }

    #[test]
    fn the_manuals_file_reads_the_same_however_it_was_saved() {
        let manual = include_str!("../../../docs/console.md");
        let text = manual.split("```").find_map(|block| block.strip_prefix("toml\n")).unwrap();
        for saved in [text.to_owned(), format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n"))] {
            let config = parse(&saved).unwrap();
            assert_eq!(
                (config.people.len(), config.endpoints.len(), config.retention),
                (2, 2, Duration::from_hours(90 * 24))
            );
        }
    }

    #[test]
    fn a_mistake_is_named_and_no_secret_is_quoted() {
        let alert = "[[alerts]]\nname = 'pager'\nkind = 'webhook'\nurl = 'https://example.com/hunter2'\n";
        for (text, words) in [
            ("\nretention = 'soon'", "`retention` must be a duration"),
            ("[[people]]\nname = 'a'\nrole = 'Viewer'", "line 3: unknown variant `Viewer`"),
            ("[[people]]\nname = 'a'\nrole = 'viewer'\ntoken_sha256 = 'hunter2'", "not 64 hex digits"),
            ("[[people]]\nname = 'a'\nrole = 'viewer'\n[[people]]\nname = 'A'\nrole = 'admin'", "one name: see `A`"),
            ("[proxy]\nheader = 'x-user'\ntrusted = ['0.0.0.0/0']", "its own addresses"),
            (alert, "`secret` is missing"),
            (&format!("{alert}secret = 'hunter2'"), "at least 24 bytes"),
            (&format!("{alert}secret = hunter2"), "line 5"),
        ] {
            let error = parse(text).err().unwrap();
            assert!(error.contains(words) && !error.contains("hunter2"), "{error}");
        }
    }
}
