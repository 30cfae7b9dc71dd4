//! The programs of a release's manual run on today's crates, relay and console. That they compile, and that their own
//! tests pass, is up to the package in the release's folder.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use amends_tests::release::Release;
use sha2::{Digest, Sha256};

use super::{frozen, psql, relay_manuals_sql};
use crate::{
    Result,
    adoption::python_owns_its_step,
    docs::checkout_runs,
    support::{Rig, Servers, code_blocks, from_dev, project_file, project_path, succeeded},
};

#[tokio::test]
async fn the_saga_of_each_releases_readme_runs() -> Result {
    for release in Release::all()? {
        let example = frozen(release, "framework/runtime/examples/checkout");
        assert_eq!(code_blocks(&frozen(release, "README.md"), "rust")?, [project_file(&format!("{example}.rs"))?]);
        checkout_runs(&format!("checkout-{release}"), &format!("{example}.toml")).await?;
    }
    Ok(())
}

#[tokio::test]
async fn each_releases_python_participant_owns_its_step() -> Result {
    for release in Release::all()? {
        let rig = Rig::bare(Servers::shared()?).await?;
        let manifest = project_path(&frozen(release, "framework/cli/template/topics.toml"));
        rig.run(&format!("amends topics apply {manifest} --replication 1"))?;
        rig.run("outbox-relay migrate")?;
        python_owns_its_step(rig, &frozen(release, "tests/python/stock.py"), &format!("orders-{release}")).await?;
    }
    Ok(())
}

#[tokio::test]
async fn the_sql_and_python_of_each_releases_manual_publish() -> Result {
    for release in Release::all()? {
        let rig = Rig::new().await?;
        rig.topics.add("orders", 1, &[]).await?;
        rig.sql("CREATE TABLE orders (id int PRIMARY KEY, cents int)").await?;
        psql(rig.database.url(), &relay_manuals_sql(release)?.1)?;
        let mut python = Command::new(from_dev("PYTHON")?);
        python.arg("-c").arg(code_blocks(&frozen(release, "docs/relay.md"), "python")?.concat());
        succeeded(python.env("DATABASE_URL", rig.database.url()).output()?)?;

        let _relay = rig.start("outbox-relay")?;
        let keys: Vec<_> = rig.arrivals("orders", 2).await?.into_iter().filter_map(|seen| seen.key).collect();
        assert_eq!(keys, ["41", "42"]);
    }
    Ok(())
}

#[test]
fn nothing_that_a_release_had_or_stored_has_been_edited() -> Result {
    for release in Release::all()? {
        let (listed, mut found) = (release.file("SHA256SUMS")?, BTreeMap::new());
        for folder in ["frozen", "stored"] {
            add_digests(&release.path(""), folder, &mut found)?;
        }
        for (digest, path) in listed.lines().filter_map(|line| line.split_once("  ")) {
            assert_eq!(found.remove(path).as_deref(), Some(digest), "{release}/{path} has changed: restore it");
        }
        assert!(found.is_empty(), "{release}/SHA256SUMS does not list {:?}", found.keys());
    }
    Ok(())
}

/// Adds the digest of each file at or below `path`, but for hidden ones.
fn add_digests(root: &Path, path: &str, digests: &mut BTreeMap<String, String>) -> Result {
    if root.join(path).is_file() {
        digests.insert(path.to_owned(), hex::encode(Sha256::digest(fs::read(root.join(path))?)));
        return Ok(());
    }
    for entry in fs::read_dir(root.join(path))? {
        let name = entry?.file_name().display().to_string();
        if !name.starts_with('.') {
            add_digests(root, &format!("{path}/{name}"), digests)?;
        }
    }
    Ok(())
}
