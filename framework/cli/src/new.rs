//! `amends new`: a project to start from.

use std::{
    fs,
    path::{Path, PathBuf},
};

use amends_base::SettingError;
use amends_core::check_name;
use anyhow::{Context, ensure};
use serde::Serialize;

use crate::Output;

macro_rules! template {
    ($($path:literal $(from $stored:literal)?),+ $(,)?) => {
        [$(($path, include_str!(concat!("../template/", template!(@stored $path $($stored)?))))),+]
    };
    (@stored $path:literal) => { $path };
    (@stored $path:literal $stored:literal) => { $stored };
}

/// Cargo would leave a folder with a `Cargo.toml` out of this package, and so too the hidden files.
const FILES: [(&str, &str); 14] = template![
    "Cargo.toml" from "Cargo.toml.in",
    ".gitignore" from "ignore",
    ".dockerignore" from "ignore",
    "Dockerfile",
    "README.md",
    "compose.yaml",
    "topics.toml",
    "src/lib.rs",
    "src/checkout.rs",
    "src/orders.rs",
    "src/stock.rs",
    "src/bin/orders.rs",
    "src/bin/stock.rs",
    "tests/explore.rs",
];
/// The project and what it depends on cannot share a name.
const TAKEN: [&str; 12] =
    ["alloc", "amends", "amends_test", "anyhow", "axum", "core", "explore", "serde", "sqlx", "std", "test", "tokio"];

#[derive(clap::Args)]
pub(crate) struct New {
    /// The folder to make. Its name is the crate's
    folder: PathBuf,
    /// Depend on Amends in this git repository
    #[arg(long, value_name = "URL", value_parser = git_url)]
    git: Option<url::Url>,
    /// Depend on Amends in this checkout [default: the one that this program was built from]
    #[arg(long, value_name = "FOLDER", conflicts_with = "git")]
    path: Option<PathBuf>,
}

#[derive(Serialize)]
struct Created {
    folder: String,
    /// Where Amends comes from.
    source: String,
    files: [&'static str; FILES.len()],
}

impl New {
    pub(crate) fn run(self, output: Output) -> anyhow::Result<()> {
        let Self { folder, git, path } = self;
        let name = std::path::absolute(&folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let wrong = |problem: String| SettingError::new("The folder's name", problem);
        check_name("name for a crate", &name).map_err(|invalid| wrong(format!("cannot be used: {invalid}")))?;
        let library = name.replace('-', "_");
        let is_taken = TAKEN.contains(&&*library) || syn::parse_str::<syn::Ident>(&library).is_err();
        ensure!(!is_taken, wrong(format!("cannot be `{name}`, which Rust or the project has a use for")));
        let is_free = !folder.exists() || fs::read_dir(&folder).is_ok_and(|mut files| files.next().is_none());
        ensure!(is_free, "{} is there already, and is not an empty folder", folder.display());

        let source = match &git {
            Some(url) => url.to_string(),
            None => checkout(path)?,
        };
        let dependency = |place: &str| match git {
            Some(_) => format!("{{ git = {} }}", toml::Value::from(&*source)),
            None => format!("{{ path = {} }}", toml::Value::from(format!("{source}/framework/{place}"))),
        };
        // A module of the same name would hide the crate.
        let root = if ["checkout", "orders", "stock"].contains(&&*library) { "::" } else { "" };
        for (file, text) in FILES {
            let text = text.replace("shop::", &format!("{root}{library}::")).replace("@NAME@", &name);
            let text =
                text.replace("@AMENDS@", &dependency("runtime")).replace("@AMENDS_TEST@", &dependency("testkit"));
            let path = folder.join(file);
            let write = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
            write.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let made = Created { folder: folder.display().to_string(), source, files: FILES.map(|(file, _)| file) };
        output.print(&made, |Created { folder, source, .. }| {
            format!(
                "Created `{name}`, which gets Amends from {source}. In `{folder}`:\n\n  \
                 cargo test                       tries every fault of the checkout\n  \
                 amends dev -- cargo run --bin    runs both services, with a console"
            )
        })
    }
}

fn checkout(given: Option<PathBuf>) -> Result<String, SettingError> {
    const LIBRARY: &str = "framework/runtime/Cargo.toml";
    let wrong = match &given {
        Some(path) => SettingError::new("--path", format!("names {}, which has no {LIBRARY}", path.display())),
        None => SettingError::new("--git URL", "is needed, since the checkout that this was built from is gone"),
    };
    let root = given.unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let root = root.canonicalize().ok().filter(|root| root.join(LIBRARY).is_file());
    root.map(|root| root.display().to_string()).ok_or(wrong)
}

fn git_url(text: &str) -> Result<url::Url, &'static str> {
    text.parse().map_err(|_| "Cargo needs a whole URL: https://HOST/PATH, ssh://git@HOST/PATH or file:///PATH")
}
