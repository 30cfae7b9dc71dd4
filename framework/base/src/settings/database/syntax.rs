//! The ways to write a connection string: as a URL, as libpq's `host=db user=app`, and as .NET's
//! `Host=db;Username=app`. Each gives a list of names and values. No error quotes any of the text.

use percent_encoding::percent_decode_str;

use super::parameters::is_known;
use crate::settings::pasted;

pub(super) type Pairs = Vec<(String, String)>;
/// What is wrong, reading on from the setting's name.
type Problem = &'static str;

const UNENCODED: Problem = "seems to have a password whose `/`, `?` or `#` is not percent-encoded: write %2F, %3F, %23";
const NOT_POSTGRES: Problem = "is not a Postgres URL: write postgres://USER:PASSWORD@HOST:PORT/NAME";
pub(super) const SEVERAL_HOSTS: Problem = "names several hosts, and Amends connects to one: give a name that follows \
                                           the primary, such as the cluster's writer endpoint or a proxy";

pub(super) fn parse(text: &str) -> Result<Pairs, Problem> {
    // Dashboards offer a whole command, or a whole line of a `.env` file, to copy.
    let lead_ins = ["export ", "DATABASE_URL=", "psql "];
    let text = lead_ins.iter().fold(pasted(text), |text, lead_in| pasted(text.strip_prefix(lead_in).unwrap_or(text)));
    let is_dotnet = text.split(';').skip(1).any(|pair| pair.split_once('=').is_some_and(|(name, _)| is_known(name)));
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('=') => url(&scheme.to_lowercase(), rest),
        _ if !text.split_once('=').is_some_and(|(name, _)| is_known(name)) => Err(NOT_POSTGRES),
        _ if is_dotnet => dotnet(text),
        _ => keywords(text),
    }
}

/// The `url` crate refuses a user with no host, and does not say so of several hosts.
fn url(scheme: &str, rest: &str) -> Result<Pairs, Problem> {
    if scheme.contains('\n') || rest.contains(['\r', '\n']) {
        return Err("has more than one line: keep only the URL");
    }
    // SQLAlchemy adds the name of its driver, as in `postgresql+psycopg`.
    let (is_jdbc, product) = (scheme.starts_with("jdbc:"), scheme.trim_start_matches("jdbc:").split('+').next());
    if !matches!(product, Some("postgres" | "postgresql")) {
        return Err(NOT_POSTGRES);
    }
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, name) = location.split_once('/').unwrap_or((location, ""));
    let (credentials, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let query: Pairs = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let is_stray_at = |(name, value): &(String, String)| name.contains('@') || value.contains('@') && !is_known(name);
    if name.contains('@') || rest.contains('#') || query.iter().any(is_stray_at) {
        return Err(UNENCODED);
    }
    let hides_a_parameter = |value: &str| {
        value.split(['?', ';']).skip(1).any(|rest| rest.split_once('=').is_some_and(|(name, _)| is_known(name)))
    };
    let mut values =
        query.iter().filter(|(name, _)| !name.to_lowercase().ends_with("password")).map(|(_, value)| &**value);
    if hides_a_parameter(name) || values.any(hides_a_parameter) {
        return Err("has a parameter after a `;` or a second `?`: put `?` before the first, and `&` before each other");
    }

    let (host, port) = host_and_port(address)?;
    let mut pairs = Pairs::new();
    let name = name.trim_start_matches('/');
    for (name, value) in [("user", user), ("password", password), ("host", host), ("port", port), ("dbname", name)] {
        let value = percent_decode_str(value).decode_utf8();
        pairs.push((name.to_owned(), value.map_err(|_| "has a `%` that is not percent-encoded: write %25")?.into()));
    }
    // To JDBC `ssl=true` means `verify-full`, where to libpq it means `require`.
    let has = |wanted: &str| query.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value);
    let is_validating = has("sslfactory").is_none_or(|factory| !factory.ends_with("NonValidatingFactory"));
    let has_ssl = has("ssl").is_some_and(|value| value.is_empty() || value.eq_ignore_ascii_case("true"));
    if is_jdbc && has_ssl && is_validating && has("sslmode").is_none() {
        pairs.push(("sslmode".to_owned(), "verify-full".to_owned()));
    }
    Ok([pairs, query].concat())
}

fn host_and_port(address: &str) -> Result<(&str, &str), Problem> {
    match address.rsplit_once(':') {
        _ if address.contains(',') => Err(SEVERAL_HOSTS),
        _ if address.ends_with(']') => Ok((address, "")),
        Some((host, _)) if host.contains(':') && !host.ends_with(']') => {
            Err("has more than one `:` in its address: write HOST:PORT, with an IPv6 address in brackets")
        }
        split => Ok(split.unwrap_or((address, ""))),
    }
}

/// A value with spaces is in single quotes, and a backslash escapes the next character.
fn keywords(mut text: &str) -> Result<Pairs, Problem> {
    const UNQUOTED: Problem = "has a word that is not NAME=VALUE: put a value that has spaces in single quotes";
    let mut pairs = Pairs::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once('=').ok_or(UNQUOTED)?;
        let (name, rest) = (name.trim_end(), rest.trim_start());
        if name.contains(char::is_whitespace) {
            return Err(UNQUOTED);
        }
        let is_quoted = rest.starts_with('\'');
        let (mut characters, mut value) = (rest[usize::from(is_quoted)..].chars(), String::new());
        loop {
            match characters.next() {
                None if is_quoted => return Err(UNCLOSED),
                None => break,
                Some('\'') if is_quoted => break,
                Some(space) if space.is_whitespace() && !is_quoted => break,
                Some('\\') => value.extend(characters.next()),
                Some(character) => value.push(character),
            }
        }
        pairs.push((name.to_owned(), value));
        text = characters.as_str().trim_start();
    }
    Ok(pairs)
}

const UNCLOSED: Problem = "has a quote that is not closed";

/// A value with a semicolon is in quotes of either kind, and a quote inside them is doubled.
fn dotnet(mut text: &str) -> Result<Pairs, Problem> {
    const UNQUOTED: Problem = "has a part that is not NAME=VALUE: put a value that has a `;` in quotes";
    let mut pairs = Pairs::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once('=').filter(|(name, _)| !name.contains(';')).ok_or(UNQUOTED)?;
        let (name, mut rest, mut value) = (name.trim(), rest.trim_start(), String::new());
        if let Some(quote) = rest.chars().next().filter(|first| matches!(first, '\'' | '"')) {
            while let Some(inside) = rest.strip_prefix(quote) {
                let (part, after) = inside.split_once(quote).ok_or(UNCLOSED)?;
                value.push_str(part);
                value.extend(after.starts_with(quote).then_some(quote));
                rest = after;
            }
        }
        let (unquoted, after) = rest.split_once(';').unwrap_or((rest, ""));
        value.push_str(unquoted.trim_end());
        if ["host", "server"].contains(&&*name.to_lowercase()) && value.matches(':').count() == 1 {
            let (host, port) = host_and_port(&value)?;
            pairs.extend([(name.to_owned(), host.to_owned()), ("port".to_owned(), port.to_owned())]);
        } else {
            pairs.push((name.to_owned(), value));
        }
        text = after.trim_start_matches(|next: char| next == ';' || next.is_whitespace());
    }
    Ok(pairs)
}
