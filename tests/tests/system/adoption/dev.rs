//! `amends new`, `amends dev`, and the commands that describe a flow.

mod containers;

use std::{path::Path, process::Command};

use amends::{Flow, Status};
use amends_test::{Process, Signal, eventually, free_address};
use anyhow::Context;
use demo::{Launch, program};
use serde_json::{Value, json};

use super::{MANIFEST, TOO_MUCH, ends, order};
use crate::{
    Result,
    support::{Browser, Rig, Servers, assert_has, becomes, code_blocks, failed, from_dev, project_path, succeeded},
};

/// Fails unless the official parser finds no error in the document that it is given.
const PARSE_ASYNCAPI: &str = "
    const { Parser } = require(process.env.ASYNCAPI_PARSER);
    new Parser().parse(require('fs').readFileSync(process.argv[1], 'utf8')).then(({ document, diagnostics }) => {
        const complaints = diagnostics.filter(one => one.severity === 0);
        if (!document || complaints.length) throw new Error(JSON.stringify(complaints));
        console.log(document.channels().all().map(channel => channel.address()).join(' '));
    })";

fn amends(folder: &Path, arguments: &str) -> Command {
    let words: Vec<_> = ["amends"].into_iter().chain(arguments.split(' ')).collect();
    let mut command = Launch::new("amends", &words).to_command();
    command.current_dir(folder);
    command
}

/// The build of the same project outside this workspace is left to `tests/install.sh`.
#[tokio::test]
async fn a_new_project_runs_under_dev_and_its_compensated_saga_is_on_the_consoles_screen() -> Result {
    let (folder, console, door) = (tempfile::tempdir()?, free_address(), free_address());
    succeeded(amends(folder.path(), "new corner-shop --git https://example.com/amends.git").output()?)?;
    assert_has(&failed(amends(folder.path(), "new corner-shop").output()?)?, "is there already");
    let project = folder.path().join("corner-shop");
    let read = |file: &str| std::fs::read_to_string(project.join(file));
    assert_has(&read("Cargo.toml")?, r#"amends-test = { git = "https://example.com/amends.git" }"#);
    assert_has(&read("src/bin/stock.rs")?, "corner_shop::stock");

    let start =
        format!(r#"if [ "$0" = orders ]; then export AMENDS_LISTEN={door}; fi; exec '{}'"$0""#, program("").display());
    let mut dev = amends(&project, &format!("dev --console {console} --"));
    dev.args(["sh", "-c", &start]);
    let mut dev = Process::start(dev, &folder.path().join("dev.log"))?;
    let played = play(&project, &format!("http://{console}"), &format!("http://{door}")).await;
    let database = read(".amends/stock.env")
        .map(|settings| settings.split("127.0.0.1").skip(1).map(|rest| rest[1..6].to_owned()).collect::<Vec<_>>());
    dev.signal(Signal::SIGINT)?;
    assert!(dev.ended().await?.success(), "{}", dev.log_tail());
    played.with_context(|| dev.log_tail())?;

    for port in database?.into_iter().chain([door.port().to_string()]) {
        assert!(std::net::TcpStream::connect(format!("127.0.0.1:{port}")).is_err(), "port {port} is still served");
    }
    assert!(read(".amends/stock.env").is_err() && read(".amends/env").is_err());
    Ok(())
}

async fn play(project: &Path, console: &str, door: &str) -> Result {
    ends(order(door, "A-1", 1, 4900)?, Status::Completed).await?;
    ends(order(door, "A-2", 1, TOO_MUCH)?, Status::Compensated).await?;
    assert_has(
        &failed(amends(project, &format!("dev --console {}", free_address())).output()?)?,
        "running in this folder",
    );
    let as_a_user = |line: &str| {
        let line = format!(". .amends/env && {}", line.replacen("amends", &program("amends").to_string_lossy(), 1));
        succeeded(Command::new("sh").args(["-c", &line]).env("NO_PROXY", "127.0.0.1").current_dir(project).output()?)
    };
    let page = Browser::signed_in(console, as_a_user("echo $AMENDS_TOKEN")?.trim()).await?;
    eventually("the console to hear of it", async || as_a_user("amends sagas show A-2")).await?;
    page.open("/sagas/A-2").await?;
    page.sees("A-2 checkout v1").await?;
    page.sees("compensated").await?;

    assert_eq!([as_a_user("amends flows graph")?], *code_blocks("docs/cli.md", "mermaid")?);
    assert_eq!(as_a_user("amends flows check")?, "No risk in checkout@1.\n");
    Ok(())
}

#[test]
fn flows_from_a_file_are_checked_and_the_official_parser_accepts_their_asyncapi() -> Result {
    let folder = tempfile::tempdir()?;
    let flows = json!([
        topics::tour::Tour::declaration(),
        amends_tests::Rush::declaration(),
        amends_tests::Timed::declaration()
    ]);
    std::fs::write(folder.path().join("flows.json"), format!("\u{feff}\r\n{flows:#}\r\n"))?;
    let run = |arguments: &str| amends(folder.path(), &format!("flows {arguments} --file flows.json")).output();

    let document = folder.path().join("asyncapi.json");
    std::fs::write(&document, succeeded(run("asyncapi")?)?)?;
    let channels = succeeded(Command::new(from_dev("NODE")?).args(["-e", PARSE_ASYNCAPI]).arg(document).output()?)?;
    assert_has(&channels, "amends.commands amends.dead-letters amends.flows bookings.saga-steps");

    let mut risky = amends_tests::Timed::declaration();
    risky.steps[0].kind = amends_core::StepKind::Kept;
    std::fs::write(folder.path().join("flows.json"), json!(risky).to_string())?;
    let checked = run("check timed@1 --json")?;
    let risks: Value = serde_json::from_slice(&checked.stdout)?;
    assert_eq!(
        (checked.status.code(), &risks[0]["kind"], &risks[0]["step"]),
        (Some(5), &json!("irreversible-too-early"), &json!("reserve"))
    );
    succeeded(run("check --allow irreversible-too-early@reserve")?)?;
    assert_has(&failed(run("graph timed@2")?)?, "only timed@1");
    Ok(())
}

#[tokio::test]
async fn plan_shows_drift_and_changes_nothing_and_exit_codes_tell_failures_apart() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    rig.topics.add("stock.saga-steps", 2, &[]).await?;
    let topics = |verb| rig.launch(&format!("amends topics {verb} {} --replication 1", project_path(MANIFEST)));
    let knows_it = async || Ok(failed(topics("plan").to_command().output()?)?.contains("partitions is 2"));
    becomes(true, knows_it).await?;
    for (verb, code, missing) in [("plan", 5, 4), ("plan", 5, 4), ("apply", 0, 0), ("plan", 5, 0)] {
        let output = topics(verb).to_command().output()?;
        let said = String::from_utf8(output.stdout)?;
        assert_eq!((output.status.code(), said.matches("missing").count()), (Some(code), missing), "{said}");
        assert!(said.contains("partitions is 2 and not 6") && !said.contains('\x1b'), "{said}");
    }
    let code = |launch: Launch| launch.to_command().output().map(|output| output.status.code());
    assert_eq!(code(topics("plan").with("KAFKA_BROKERS", ""))?, Some(2));
    let nobody = format!("http://{}", free_address());
    assert_eq!(code(rig.launch("amends overview").with("AMENDS_URL", &nobody).with("AMENDS_TOKEN", "any"))?, Some(4));
    assert_has(&rig.run("amends completions zsh")?, "asyncapi");
    Ok(())
}
