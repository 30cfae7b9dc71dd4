//! The role and the settings that an application's `after_connect` hook gives its connections.
//!
//! Postgres lists every setting but the custom ones, such as `app.tenant`, which can only be asked for by name.
//! So one connection is opened through a tunnel that sees what the hook sends, and every dotted word in that is
//! tried as a name. So are those in the catalog, since the hook may call a function or compute a name.

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::Mutex;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool};

use super::{DEADLINE, within};
use crate::tunnel;

const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
const IDENTITY: [&str; 2] = ["session_authorization", "role"];

/// `SET` would quote the whole value of one of these as a single element.
const LISTS: [&str; 4] = ["search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries"];

const LISTED: &str = "
    SELECT name, current_setting(name) FROM pg_settings
    WHERE source = 'session' AND name NOT IN ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')
    ORDER BY name";

/// Code that may set or read a setting. Printing an expression locks its table, so only those are printed that
/// call `current_setting`.
const CATALOG: &str = r"
    WITH calls AS (
        SELECT ':funcid (' || string_agg(oid::text, '|') || ') ' AS pattern FROM pg_proc WHERE proname = 'current_setting'
    )
    SELECT convert_to(code, current_setting('server_encoding')) FROM (
        SELECT CASE prosrc WHEN '' THEN pg_get_functiondef(oid) ELSE prosrc END FROM pg_proc
        WHERE prosrc = '' OR prosrc ~* 'set_config|current_setting|\mset\s'
        UNION ALL SELECT concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy, calls WHERE concat(polqual, polwithcheck) ~ pattern
        UNION ALL SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef, calls WHERE adbin::text ~ pattern
        UNION ALL SELECT pg_get_ruledef(oid) FROM pg_rewrite, calls WHERE oid >= 16384 AND ev_action::text ~ pattern
    ) found (code) WHERE code IS NOT NULL";

const UNLISTED: &str = "
    SELECT name, value FROM unnest($1::text[]) WITH ORDINALITY AS given (name, place), current_setting(name, true) value
    WHERE value IS NOT NULL AND name NOT IN (SELECT lower(name) FROM pg_settings) ORDER BY place";

/// What puts a transaction into the state that a new connection of some pool has. The default changes nothing.
///
/// It may hold a secret, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct SessionSettings(Arc<str>);

/// A name and a value.
type Setting = (String, String);

impl SessionSettings {
    /// Opens one connection as `pool` would, hooks included, and notes what it has that `RESET ALL`,
    /// `RESET ROLE` and `RESET SESSION AUTHORIZATION` take away.
    pub async fn of(pool: &PgPool) -> sqlx::Result<Self> {
        let is_pooled = within(DEADLINE, is_behind_pooler(pool)).await?;
        let names = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = Arc::clone(&names);
        let (options, _tap) =
            tunnel::tap(&pool.connect_options(), is_pooled, move |sent| seen.lock().extend(dotted_words(sent)))?;
        let copy = pool.options().clone().min_connections(0).max_connections(1).connect_lazy_with(options);
        let mut connection = copy.acquire().await?.detach();
        let names = names.lock().clone();
        if !is_pooled {
            within(DEADLINE, connection.execute(BEGIN)).await?;
        }
        let settings = within(DEADLINE, read(&mut connection, names)).await?;
        connection.close().await?;
        Ok(Self(settings.iter().map(set_local).collect::<String>().into()))
    }

    /// Zero or more statements, each of which ends in `;`, returns no rows and lasts until the transaction ends.
    pub fn sql(&self) -> &str {
        &self.0
    }
}

/// Postgres has sqlx's time zone as a start-up parameter, and a pooler sets it afterwards or not at all.
async fn is_behind_pooler(pool: &PgPool) -> sqlx::Result<bool> {
    let mut connection = PgConnection::connect_with(&pool.connect_options()).await?;
    let probe = format!("{BEGIN}; SELECT FROM pg_settings WHERE name = 'TimeZone' AND source = 'client'; COMMIT");
    let found = connection.fetch_all(AssertSqlSafe(probe)).await?;
    connection.close().await.map(|()| found.is_empty())
}

/// Rolls the open transaction back, since behind a pooler the server's connection is shared.
///
/// Returns the settings in the order in which to set them: the role comes last, since it may not be allowed to set the others.
async fn read(connection: &mut PgConnection, mut names: BTreeSet<String>) -> sqlx::Result<Vec<Setting>> {
    let identity = unlisted(connection, IDENTITY).await?;
    connection.execute("RESET SESSION AUTHORIZATION; SET ROLE NONE").await?;
    let mut settings: Vec<Setting> = sqlx::query_as(LISTED).persistent(false).fetch_all(&mut *connection).await?;

    connection.execute("SET statement_timeout = 0; SET lock_timeout = 0; SET jit = off").await?;
    let catalog: Vec<Vec<u8>> = sqlx::query_scalar(CATALOG).persistent(false).fetch_all(&mut *connection).await?;
    names.extend(catalog.iter().flat_map(|code| dotted_words(code)));
    let custom = unlisted(connection, names.iter().map(String::as_str)).await?;

    connection.execute("RESET ALL; RESET ROLE").await?;
    let defaults = unlisted(connection, custom.iter().map(|(name, _)| name.as_str()).chain(IDENTITY)).await?;
    connection.execute("ROLLBACK").await?;

    // A custom setting that was reset is empty, but on a connection that never had it, reading it is an error.
    settings.extend(custom.into_iter().filter(|setting| setting.1.is_empty() || !defaults.contains(setting)));
    // Setting the session's user also resets the role.
    settings.extend(identity.into_iter().skip_while(|setting| defaults.contains(setting)));
    Ok(settings)
}

/// Those of `names` that have a value and are not in `pg_settings`.
async fn unlisted(connection: &mut PgConnection, names: impl IntoIterator<Item = &str>) -> sqlx::Result<Vec<Setting>> {
    sqlx::query_as(UNLISTED).bind(Vec::from_iter(names)).persistent(false).fetch_all(connection).await
}

/// The words of a statement, or of its parameters, that could name a custom setting.
fn dotted_words(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text).replace('"', "");
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c) || !c.is_ascii();
    // A parameter comes after its length, whose last byte can look like a letter.
    fn without_length(word: &str) -> Option<&str> {
        word.get(1..).filter(|rest| rest.len() == usize::from(word.as_bytes()[0]))
    }
    let words = text.split(|c| !is_in_name(c)).flat_map(|word| [Some(word), without_length(word)]).flatten();
    words.filter(|word| word.contains('.')).map(|word| word.trim_matches('$').to_ascii_lowercase()).collect()
}

fn set_local((name, value): &Setting) -> String {
    let value = format!("E'{}'", value.replace('\\', r"\\").replace('\'', "''"));
    if LISTS.contains(&name.as_str()) {
        return format!("SELECT WHERE pg_catalog.set_config('{name}', {value}, true) IS NULL;");
    }
    let name = name.replace('"', r#""""#).replace('.', r#"".""#);
    format!(r#"SET LOCAL "{name}" = {value};"#)
}
