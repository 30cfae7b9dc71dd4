//! What a release has promised its users: that their programs keep working, and that what they stored opens whole.
//! Each test runs for every folder of `tests/releases`, whose README says what is there.

mod migrations;
mod programs;
mod recording;
mod shown;
mod sidecar;
mod trips;

use std::{
    io::Write,
    process::{Command, Stdio},
};

use amends_tests::release::Release;

use self::sidecar::Headers;
use crate::{
    Result,
    support::{code_blocks, succeeded},
};

/// With RECORD set, as by `./dev record`, this writes the `stored` folder of the newest release.
#[tokio::test]
#[ignore = "slow"]
async fn what_the_newest_releases_programs_store_now_opens_whole() -> Result {
    let (release, scratch) = (*Release::all()?.last().expect("there is one"), tempfile::tempdir()?);
    let stored = if std::env::var_os("RECORD").is_some() { release.path("stored") } else { scratch.path().to_owned() };
    for headers in [Headers::Json, Headers::Jsonb] {
        sidecar::record(&release.programs()?, headers, &stored).await?;
        sidecar::open(release, headers, &stored).await?;
    }
    trips::record(&release.programs()?, &stored).await?;
    trips::open(&stored).await
}

/// The path from the project's root of a file as `release` had it.
fn frozen(release: Release, path: &str) -> String {
    format!("tests/releases/{release}/frozen/{path}")
}

/// The blocks of SQL in the release's manual of the relay: its grants, and the rest.
fn relay_manuals_sql(release: Release) -> Result<(String, String)> {
    let blocks = code_blocks(&frozen(release, "docs/relay.md"), "sql")?;
    let (grants, rest): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|sql| sql.contains("GRANT"));
    Ok((grants.concat(), rest.concat()))
}

/// Runs a script with psql, in one transaction.
fn psql(database_url: &str, script: &str) -> Result {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(script.as_bytes())?;
    let mut psql = Command::new("psql");
    psql.args(["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file"]).arg(file.path());
    succeeded(psql.arg(database_url).stdout(Stdio::null()).output()?).map(drop)
}

/// A dump that any psql can read into any supported server. Its times are in UTC, and its `bytea` is legible.
fn pg_dump(database_url: &str, options: &[&str]) -> Result<String> {
    let mut pg_dump = Command::new("pg_dump");
    pg_dump.env("PGOPTIONS", "-c bytea_output=escape").env("PGTZ", "UTC").arg("--no-owner").args(options);
    let dump = succeeded(pg_dump.arg(database_url).output()?)?;
    let only_recent_versions_know = ["\\restrict ", "\\unrestrict ", "SET transaction_timeout"];
    let is_needed = |line: &&str| !only_recent_versions_know.iter().any(|start| line.starts_with(start));
    Ok(dump.lines().filter(is_needed).flat_map(|line| [line, "\n"]).collect())
}
