mod browser;
mod console;
mod direct;
mod proxy;
mod rig;
mod scene;
mod topic;

use std::{fmt::Debug, process::Output};

use amends_test::eventually;
pub(crate) use amends_tests::{
    from_dev,
    kafka::OwnKafka,
    postgres::{OwnPostgres, pgbouncer},
    succeeded,
};
use anyhow::{Context, ensure};
pub(crate) use browser::Browser;
pub(crate) use console::Console;
pub(crate) use proxy::Proxy;
pub(crate) use rig::{Rig, Servers};
pub(crate) use scene::{Scene, actions, because, by_hand, entry, states, stuck};
pub(crate) use topic::{Raw, Seen, produce, read};

use crate::Result;

/// Waits until `probe` gives `expected`.
pub(crate) async fn becomes<T: PartialEq<U> + Debug, U: Debug>(
    expected: U,
    mut probe: impl AsyncFnMut() -> Result<T>,
) -> Result {
    eventually(&format!("{expected:?}"), async || {
        let found = probe().await?;
        ensure!(found == expected, "found {found:?}");
        Ok(())
    })
    .await
}

/// Each row of a query, as Postgres would print its columns with spaces between.
pub(crate) async fn rows(pool: &sqlx::PgPool, query: &str) -> Result<Vec<String>> {
    let rows = format!("SELECT (SELECT string_agg(value, ' ') FROM json_each_text(row_to_json(q))) FROM ({query}) q");
    let rows: Vec<Option<String>> = sqlx::query_scalar(sqlx::AssertSqlSafe(rows)).fetch_all(pool).await?;
    Ok(rows.into_iter().map(Option::unwrap_or_default).collect())
}

/// All that a program printed, if it failed.
pub(crate) fn failed(output: Output) -> Result<String> {
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(!output.status.success(), "it succeeded: {printed}");
    Ok(printed)
}

/// The status and body of a GET.
pub(crate) async fn get(url: &str) -> Result<(u16, String)> {
    let response = http()?.get(url).send().await?;
    Ok((response.status().as_u16(), response.text().await?))
}

pub(crate) fn http() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().build()?)
}

/// The fenced blocks of a language in one of the project's documents.
pub(crate) fn code_blocks(document: &str, language: &str) -> Result<Vec<String>> {
    let text = project_file(document)?;
    let blocks = text.split("```").skip(1).step_by(2);
    Ok(blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect())
}

pub(crate) fn project_path(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn project_file(path: &str) -> Result<String> {
    std::fs::read_to_string(project_path(path)).with_context(|| format!("cannot read {path}"))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "`{words}` is not in: {text}");
}
