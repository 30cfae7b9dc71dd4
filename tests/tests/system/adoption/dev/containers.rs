//! The compose files and the new project's Dockerfile, as far as they go without a Docker engine.

use std::{fs, path::Path, process::Command};

use anyhow::Context;

use super::amends;
use crate::{
    Result,
    support::{assert_has, failed, from_dev, project_file, succeeded},
};

/// Each compose command reads the whole file first, as `config` does. `cargo` only says how it was called.
const STAND_INS: &str = r#"
    docker() { "$DOCKER_COMPOSE" config >config.yaml; }
    mkdir -p stand-ins && printf '#!/bin/sh\necho cargo "$@"\n' >stand-ins/cargo && chmod +x stand-ins/cargo
    PATH=$PWD/stand-ins:$PATH"#;

fn shell(folder: &Path, line: &str) -> Result<std::process::Output> {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("{STAND_INS}\n{line}")]).current_dir(folder).env_clear();
    shell.env("PATH", from_dev("PATH")?).env("DOCKER_COMPOSE", from_dev("DOCKER_COMPOSE")?);
    Ok(shell.env("HOME", folder).output()?)
}

/// Runs each command at the top of a compose file in a shell of its own, as on different days.
fn follow_first_lines(folder: &Path, file: &str) -> Result {
    let text = fs::read_to_string(folder.join(file))?;
    let commands: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("#     ")).collect();
    let shown = commands.iter().map(|line| succeeded(shell(folder, line)?)).collect::<Result<String>>()?;

    let config: serde_norway::Value = serde_norway::from_str(&fs::read_to_string(folder.join("config.yaml"))?)?;
    let token = config["services"]["console"]["environment"]["AMENDS_ADMIN_TOKEN"].as_str().context("no token")?;
    assert_eq!(token.len(), 48);
    assert_has(&shown, token);
    assert_eq!(commands.last(), Some(&"docker compose down"));
    Ok(())
}

#[test]
fn the_first_lines_of_the_trip_systems_compose_file_show_the_token_and_stop_it_again() -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("docker-compose.yml"), project_file("docker-compose.yml")?)?;
    follow_first_lines(folder.path(), "docker-compose.yml")?;
    assert_has(&project_file(".gitignore")?, ".env\n");
    assert_has(&project_file(".dockerignore")?, ".env\n");
    Ok(())
}

#[test]
fn so_do_those_of_a_new_project_and_its_image_is_built_from_its_lock_file() -> Result {
    let folder = tempfile::tempdir()?;
    succeeded(amends(folder.path(), "new shop").output()?)?;
    let project = folder.path().join("shop");
    follow_first_lines(&project, "compose.yaml")?;
    assert_has(&fs::read_to_string(project.join(".gitignore"))?, ".env\n");

    let dockerfile = fs::read_to_string(project.join("Dockerfile"))?.replace("\\\n", " ");
    let steps = dockerfile.lines().filter_map(|line| line.strip_prefix("RUN "));
    let build = steps.filter(|step| step.to_lowercase().contains("cargo")).collect::<Vec<_>>().join("\n");
    let build_with = |source: &str| {
        let other = "[[package]]\nname = \"other\"\nsource = \"git+https://example.com/other#456def\"\n";
        fs::write(project.join("Cargo.lock"), format!("[[package]]\nname = \"amends\"\n{source}\n{other}"))?;
        shell(&project, &build)
    };
    assert_has(&failed(build_with("")?)?, "must name Amends by a git URL");
    let calls = succeeded(build_with("source = \"git+https://example.com/amends.git?tag=v1#123abc\"\n")?)?;
    assert_has(&calls, "outbox-relay --git https://example.com/amends.git --rev 123abc\n");
    assert!(calls.lines().count() == 2 && calls.lines().all(|call| call.contains("--locked")), "{calls}");
    Ok(())
}
