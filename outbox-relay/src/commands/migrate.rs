use amends_base::{Database, schema::AMENDS, settings, terminal};
use anyhow::{Context, ensure};

#[derive(clap::Args)]
pub(super) struct Migrate {
    /// Print the SQL, and change nothing. By itself it prints all, for a database without the schema
    #[arg(long)]
    print: bool,
    /// Print only the migrations that DATABASE_URL lacks
    #[arg(long, requires = "print", conflicts_with = "after")]
    missing: bool,
    /// Print only the migrations after this version, and connect to nothing
    #[arg(long, requires = "print", value_name = "VERSION")]
    after: Option<usize>,
}

impl Migrate {
    pub(super) async fn run(&self, settings: &settings::Args) -> anyhow::Result<()> {
        let connect = async || anyhow::Ok(Database::connect_in_any_encoding(&settings.database.resolve()?).await?);
        let version = AMENDS.version();
        if !self.print {
            let applied = AMENDS.migrate(&connect().await?).await.context("cannot install the schema `amends`")?;
            let verb = if applied == 0 { "was already" } else { "is now" };
            return Ok(terminal::print(format!("The schema `amends` {verb} at version {version}."))?);
        }
        let after = self.after.unwrap_or(0);
        ensure!(after <= version, "--after is {after}, and this program knows the versions up to {version}");
        let installed = if self.missing { AMENDS.installed(&connect().await?).await? } else { after };
        Ok(terminal::print(match installed < version {
            true => AMENDS.script(installed),
            false => format!("-- The schema `amends` lacks no migration up to version {version}."),
        })?)
    }
}
