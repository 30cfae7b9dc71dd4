//! What processes use, from `/proc`. Where there is none, there are no figures.

use std::collections::HashMap;

use sqlx::PgPool;

use crate::round;

/// The CPU time so far of some threads, in seconds.
#[derive(Default)]
pub(crate) struct CpuTime(HashMap<String, f64>);

impl CpuTime {
    /// Adds the threads of a process.
    pub(crate) fn and_process(mut self, id: u32) -> Self {
        let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
        let seconds = |folder: String| {
            let nanos: f64 =
                std::fs::read_to_string(format!("{folder}/schedstat")).ok()?.split(' ').next()?.parse().ok()?;
            Some((folder, nanos / 1e9))
        };
        self.0.extend(threads.filter_map(|thread| seconds(thread.path().display().to_string())));
        self
    }

    /// Adds the backends of a database.
    pub(crate) async fn and_backends(self, database: &PgPool) -> anyhow::Result<Self> {
        let list = "
            SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'";
        let backends: Vec<i32> = sqlx::query_scalar(list).fetch_all(database).await?;
        Ok(backends.into_iter().map(i32::cast_unsigned).fold(self, Self::and_process))
    }

    pub(crate) fn since(&self, before: &Self) -> Option<f64> {
        let spent = self.0.iter().map(|(thread, seconds)| seconds - before.0.get(thread).unwrap_or(&0.0));
        (!self.0.is_empty()).then(|| spent.sum())
    }
}

pub(crate) fn peak_rss_mib(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: f64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()?;
    Some(round(kib / 1024.0))
}
