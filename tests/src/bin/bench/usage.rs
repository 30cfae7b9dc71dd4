//! What processes use, from `/proc`. Where there is none, there are no figures.

use std::{collections::HashMap, fs::read_to_string};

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
            let nanos: f64 = read_to_string(format!("{folder}/schedstat")).ok()?.split(' ').next()?.parse().ok()?;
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
    let status = read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: f64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()?;
    Some(round(kib / 1024.0))
}

/// The CPU time so far of a process, with its threads and children that have ended. It is good to 10 ms.
pub(crate) fn cpu_seconds(process: u32) -> Option<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    // utime, stime, cutime and cstime.
    let ticks = stat(process)?.get(11..15)?.iter().map(|field| field.parse::<f64>().ok()).sum::<Option<f64>>()?;
    Some(ticks / TICKS_PER_SECOND)
}

/// As [`cpu_seconds`], with its running children too.
pub(crate) fn cpu_seconds_with_children(process: u32) -> Option<f64> {
    let children = process_ids().filter(|&id| parent_of(id) == Some(process));
    Some(cpu_seconds(process)? + children.filter_map(cpu_seconds).sum::<f64>())
}

/// The postmaster of the server of `database`, if that is on this machine.
pub(crate) async fn postmaster(database: &PgPool) -> anyhow::Result<Option<u32>> {
    let (backend, name): (i32, String) =
        sqlx::query_as("SELECT pg_backend_pid(), current_database()::text").fetch_one(database).await?;
    let backend = backend.cast_unsigned();
    Ok(parent_of(backend).filter(|_| command_line(backend).contains(&name)))
}

/// The broker at `address`, if `./dev` started it on this machine.
pub(crate) fn broker(address: &str) -> Option<u32> {
    process_ids().find(|&id| {
        let command = command_line(id);
        let properties = command.split('\0').skip_while(|&word| word != "kafka.Kafka").nth(1);
        properties
            .and_then(|path| read_to_string(path).ok())
            .is_some_and(|text| text.contains(&format!("//{address},")))
    })
}

fn process_ids() -> impl Iterator<Item = u32> {
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn command_line(process: u32) -> String {
    read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default()
}

fn parent_of(process: u32) -> Option<u32> {
    stat(process)?.get(1)?.parse().ok()
}

/// The fields of `/proc/PID/stat` that follow the program's name.
fn stat(process: u32) -> Option<Vec<String>> {
    let stat = read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}
