use amends_core::wire::console::{Person, Role};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::Output;

#[derive(clap::Args)]
pub(crate) struct Token {
    /// The person's name
    name: String,
    /// What they may do
    #[arg(long, default_value = "viewer", value_parser = roles())]
    role: Role,
}

#[derive(Serialize)]
struct Created {
    token: String,
    entry: String,
}

/// What lists `person` in the console's file. It holds only a hash of their token.
pub fn entry(person: &Person, token: &str) -> String {
    let (name, hash) = (toml::Value::from(&*person.name), hex::encode(Sha256::digest(token)));
    format!("[[people]]\nname = {name}\nrole = \"{}\"\ntoken_sha256 = \"{hash}\"\n", person.role)
}

impl Token {
    pub(crate) fn run(self, output: Output) -> anyhow::Result<()> {
        let token = format!("amends_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let made = Created { entry: entry(&Person { name: self.name, role: self.role }, &token), token };
        // The entry alone is the output, so that it can be appended to the file.
        output.print(&made, |Created { token, entry }| {
            eprintln!(
                "The token, which is stored nowhere: {token}\nAdd this to the console's file, and restart the console:"
            );
            format!("\n{}", entry.trim_end())
        })
    }
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(["viewer", "operator", "approver", "admin"])
        .try_map(|name| serde_json::from_value(name.into()))
}
