mod asyncapi;
mod mermaid;

use std::path::{Path, PathBuf};

use amends_base::terminal::{self, table};
use amends_core::{
    Declaration, Flow, Risk,
    text::{one_line, without_bom},
    wire::Action,
};
use anyhow::{Context, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Output,
    client::ClientArgs,
    exit, render,
    request::{self, DecisionArgs},
};

#[derive(clap::Args)]
pub(crate) struct Flows {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Args)]
pub(crate) struct Announce {
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    console: ClientArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List each version of each flow, with how many of its sagas are in flight
    List,
    /// Draw a flow and the order of its undos, as Mermaid
    Graph(Which),
    /// Describe the topics and messages of flows, as AsyncAPI 3 in JSON
    Asyncapi(Which),
    /// Name risky designs, such as an irreversible step ahead of one that can fail
    Check {
        #[command(flatten)]
        which: Which,
        /// Accept a risk, in every step or in one
        #[arg(long, value_name = "RISK[@STEP]")]
        allow: Vec<String>,
    },
    /// Make no attempt at a step or its undo, in any saga, until it is resumed
    Pause(Switch),
    /// End a step's pause
    Resume(Switch),
}

#[derive(clap::Args)]
struct Which {
    /// Which flow [default: the latest version of each]
    #[arg(value_name = "FLOW[@VERSION]")]
    flow: Option<String>,
    /// Read declarations from this JSON, one or a list, and do not ask the console
    #[arg(long)]
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Switch {
    /// The flow's name
    flow: String,
    /// The step's name
    step: String,
    #[command(flatten)]
    decision: DecisionArgs,
}

#[derive(Serialize)]
struct Finding {
    flow: String,
    #[serde(flatten)]
    risk: Risk,
}

impl Flows {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let (action, Switch { flow, step, decision }) = match self.command {
            Command::List => return output.print(&self.console.client()?.flows().await?, render::flows),
            Command::Graph(which) => return graph(&which.find(&self.console).await?, output),
            Command::Asyncapi(which) => {
                return Ok(terminal::print_json(&asyncapi::of(&which.find(&self.console).await?))?);
            }
            Command::Check { which, allow } => return check(&which.find(&self.console).await?, &allow, output),
            Command::Pause(switch) => (Action::Pause, switch),
            Command::Resume(switch) => (Action::Resume, switch),
        };
        let console = self.console.client()?;
        let request = console.ask_step(&flow, &step, action, &decision.confirm(None)?).await?;
        output.print(&request::result(&console, request).await?, request::outcome)
    }
}

impl Announce {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let request = self.console.client()?.announce(&self.decision.decision()).await?;
        output.print(&request, |_| "Every service has been asked. One that is down answers when it is up.".to_owned())
    }
}

impl Which {
    /// There is at least one.
    async fn find(&self, console: &ClientArgs) -> anyhow::Result<Vec<Flow>> {
        let mut all = match &self.file {
            Some(path) => read(path).with_context(|| format!("cannot read flows from {}", path.display()))?,
            None => console.client()?.flows().await?.items.into_iter().map(|flow| flow.declaration).collect(),
        };
        let known: Vec<_> = all.iter().map(|flow| one_line(&label(flow), 80)).collect();
        ensure!(!known.is_empty(), "there is no flow yet: a service declares its flows when it starts");
        all.retain(|flow| self.flow.iter().all(|wanted| *wanted == flow.name || *wanted == label(flow)));
        ensure!(!all.is_empty(), "there is no such flow, only {}", known.join(", "));
        all.sort_by(|one, other| (&one.name, other.version).cmp(&(&other.name, one.version)));
        all.dedup_by(|older, latest| older.name == latest.name);
        let checked = |flow: Declaration| {
            let name = one_line(&label(&flow), 80);
            Flow::try_from(flow).with_context(|| format!("`{name}` is declared wrongly"))
        };
        all.into_iter().map(checked).collect()
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<Declaration>> {
    let mut json: Value = serde_json::from_slice(without_bom(std::fs::read_to_string(path)?.as_bytes()))?;
    // That is where `amends flows list --json` has them.
    let json = json.get_mut("items").map(Value::take).unwrap_or(json);
    let flows: Vec<_> = serde_json::from_value(if json.is_array() { json } else { json!([json]) })?;
    ensure!(!flows.is_empty(), "it has none");
    Ok(flows)
}

fn graph(flows: &[Flow], output: Output) -> anyhow::Result<()> {
    let [flow] = flows else { bail!("name one of {}", flows.iter().map(Flow::name).collect::<Vec<_>>().join(", ")) };
    let graph = mermaid::of(flow);
    output.print(&json!({ "mermaid": graph }), |_| graph.clone())
}

fn check(flows: &[Flow], allowed: &[String], output: Output) -> anyhow::Result<()> {
    let is_allowed = |Risk { kind, step, .. }: &Risk| {
        [kind.to_string(), format!("{kind}@{step}")].iter().any(|name| allowed.contains(name))
    };
    let of_flow = |flow: &Flow| {
        let (name, risks) = (label(flow.declaration()), flow.risks().into_iter());
        risks.filter(|risk| !is_allowed(risk)).map(move |risk| Finding { flow: name.clone(), risk })
    };
    let findings: Vec<_> = flows.iter().flat_map(of_flow).collect();
    output.print(&findings, |findings| {
        let row = |Finding { flow, risk }: &Finding| {
            [flow.clone(), format!("{}@{}", risk.kind, risk.step), risk.advice.clone()]
        };
        match findings.is_empty() {
            true => format!(
                "No risk in {}.",
                flows.iter().map(|flow| label(flow.declaration())).collect::<Vec<_>>().join(", ")
            ),
            false => table(["FLOW", "RISK", "WHY"], findings.iter().map(row)),
        }
    })?;
    exit::unless_found(findings.len(), "risks to mend, or to accept with --allow")
}

fn label(flow: &Declaration) -> String {
    format!("{}@{}", flow.name, flow.version)
}
