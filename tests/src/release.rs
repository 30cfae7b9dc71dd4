//! The releases that today's code must stay compatible with. Each is a folder of `tests/releases`.

use std::{fmt, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use crate::from_dev;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/releases");

/// A release, by the number of its format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u32);

impl Release {
    /// Every release, the oldest first. There is at least one.
    pub fn all() -> Result<Vec<Self>> {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix('v')?.parse().ok();
        let mut all: Vec<_> = fs::read_dir(FOLDER)?.flatten().filter_map(number).map(Self).collect();
        ensure!(!all.is_empty(), "{FOLDER} has no release");
        all.sort();
        Ok(all)
    }

    /// A path in its folder.
    pub fn path(self, path: &str) -> PathBuf {
        format!("{FOLDER}/{self}/{path}").into()
    }

    /// The text of a file in its folder.
    pub fn file(self, path: &str) -> Result<String> {
        fs::read_to_string(self.path(path)).with_context(|| format!("cannot read tests/releases/{self}/{path}"))
    }

    /// The folder into which `./dev test --slow` has built its programs.
    pub fn programs(self) -> Result<PathBuf> {
        let cache = from_dev("RELEASED_PROGRAMS").context("only `./dev test --slow` builds the released programs")?;
        Ok(PathBuf::from(cache).join(self.file("commit")?.trim()))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}
