//! Handlers that run straight from Kafka, with nothing stored before.

use amends_test::eventually;
use amends_tests::{Act, Job};
use anyhow::{bail, ensure};

use crate::{
    Result,
    support::{Rig, assert_has, becomes},
};

/// Which path a job takes cannot be forced, so a test tries this often.
const ROUNDS: usize = 30;
const DEAD: &str = "SELECT last_error FROM amends.tasks WHERE due_at IS NULL ORDER BY tried_at";

/// Publishes jobs, and counts those that must each have one effect.
struct Traffic {
    rig: Rig,
    sound: usize,
}

impl Traffic {
    async fn new() -> Result<Self> {
        let rig = Rig::new().await?;
        rig.watch_direct_work().await?;
        Ok(Self { rig, sound: 0 })
    }

    fn sound_job(&mut self, act: Act) -> Job {
        self.sound += 1;
        Job::new(&format!("sound {}", self.sound), act)
    }

    /// Publishes `job` amid sound ones, and returns whether it ran straight from Kafka and behind one of them.
    async fn surround(&mut self, job: Job) -> Result<bool> {
        let (name, mut jobs) = (job.name.clone(), Vec::from_iter((0..3).map(|_| self.sound_job(Act::Succeed))));
        jobs.insert(1, job);
        self.rig.publish(jobs).await?;
        self.rig.ran_directly("worker", &name, 1).await
    }

    /// Waits until the partition is no longer new, since its first records are stored.
    async fn warm_up(&mut self) -> Result {
        eventually("work to run straight from Kafka", async || {
            self.seem_quick().await?;
            let job = self.sound_job(Act::Succeed);
            self.rig.publish([job.clone()]).await?;
            ensure!(self.rig.ran_directly("worker", &job.name, 0).await?, "it is stored first");
            Ok(())
        })
        .await
    }

    /// Runs jobs that take no time. The work of a handler that has lately been slow is stored, as on a busy machine.
    async fn seem_quick(&self) -> Result {
        self.rig.publish((0..12).map(|_| Job::new("quick", Act::Skip))).await?;
        let is_idle = "
            SELECT count(*) = (SELECT count(*) FROM amends.inbox) AND NOT EXISTS (SELECT FROM amends.tasks WHERE due_at IS NOT NULL)
            FROM amends.outbox WHERE topic = 'jobs'";
        self.rig.expect(is_idle, ["true"]).await
    }

    /// Waits until each sound job has had one effect and published one event, and no other job has.
    async fn settle(&self) -> Result {
        becomes([self.expected()], async || self.found().await).await
    }

    fn expected(&self) -> String {
        format!("{0} {0} {0}", self.sound)
    }

    async fn found(&self) -> Result<Vec<String>> {
        let counts = "
            SELECT count(*), count(DISTINCT name) FILTER (WHERE name LIKE 'sound%') AS sound,
                   (SELECT count(*) FROM amends.outbox WHERE topic = 'done') AS events
            FROM effects";
        self.rig.rows(counts).await
    }
}

/// With one attempt each, a sound job that was charged would have no effect.
async fn is_charged_alone<const N: usize>(culprits: [(Act, &str); N]) -> Result {
    let (mut traffic, mut cases) = (Traffic::new().await?, 0);
    let _running = traffic.rig.service("jobs --attempts 1 --timeout-ms 3000")?;
    traffic.warm_up().await?;
    for (act, error) in culprits {
        for round in 1.. {
            traffic.seem_quick().await?;
            cases += 1;
            let was_direct = traffic.surround(Job::new(&format!("culprit {cases}"), act.clone())).await?;
            let has_a_case = becomes(cases, async || Ok(traffic.rig.rows(DEAD).await?.len())).await;
            has_a_case.and(traffic.settle().await).map_err(|error| error.context(format!("after {act:?}")))?;
            assert_has(&traffic.rig.rows(DEAD).await?[cases - 1], error);
            if was_direct {
                break;
            }
            ensure!(round < ROUNDS, "{act:?} never ran straight from Kafka");
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_handler_that_fails_panics_or_hangs_among_others_is_charged_alone() -> Result {
    is_charged_alone([
        (Act::Fail("out of ink".into()), "out of ink"),
        (Act::Panic, "panicked"),
        (Act::IgnoreErrorIn("SELECT 1 / 0".into()), "ignored a failed statement"),
        (Act::Sql("INSERT INTO deferred VALUES (1), (1)".into()), "deferred_n_key"),
        (Act::Wait, "not finished within 3s"),
        (Act::Sql("SELECT pg_sleep(600)".into()), "not finished within 3s"),
    ])
    .await
}

#[tokio::test]
async fn a_handler_that_ends_its_transaction_among_others_keeps_no_write_and_is_charged_alone() -> Result {
    let stray = || "ROLLBACK; INSERT INTO effects (name) VALUES ('stray')".to_owned();
    is_charged_alone([
        (Act::Sql("COMMIT".into()), "must not commit"),
        (Act::Sql("ROLLBACK".into()), "ended its transaction"),
        (Act::Sql(stray()), "read-only transaction"),
        (Act::IgnoreErrorIn(stray()), "ended its transaction"),
    ])
    .await
}

#[tokio::test]
async fn a_handler_that_ends_its_own_session_among_others_becomes_a_case() -> Result {
    let end = Act::Sql("SELECT pg_terminate_backend(pg_backend_pid())".into());
    is_charged_alone([(end, "session was ended during the attempt")]).await
}

#[tokio::test]
async fn a_role_that_a_handler_sets_reaches_neither_its_neighbours_nor_the_framework() -> Result {
    let mut traffic = Traffic::new().await?;
    let _running = traffic.rig.service("jobs --attempts 1")?;
    traffic.warm_up().await?;
    let act = Act::Sql("SET app.tenant = 'acme'; SET ROLE pg_monitor".into());
    let followed = "SELECT FROM tries WHERE name = 'NAME' AND is_direct AND company > 0";
    for _ in 0..ROUNDS {
        traffic.seem_quick().await?;
        // The second follows one that has set the role, and the framework's last statement follows the second.
        let jobs = [(); 2].map(|()| traffic.sound_job(act.clone()));
        let followed = followed.replace("NAME", &jobs[1].name);
        traffic.rig.publish(jobs).await?;
        traffic.settle().await?;
        if !traffic.rig.rows(&followed).await?.is_empty() {
            return traffic.rig.expect("SELECT DISTINCT tenant, role = session_user FROM effects", ["true"]).await;
        }
    }
    bail!("the two never shared a transaction")
}

#[tokio::test]
async fn a_kill_on_either_side_of_a_commit_loses_and_repeats_nothing() -> Result {
    let mut traffic = Traffic::new().await?;
    let (_relay, mut service) = traffic.rig.service("jobs --attempts 1")?;
    traffic.warm_up().await?;
    for _ in 0..ROUNDS {
        traffic.seem_quick().await?;
        let [lost, kept, later] = [(); 3].map(|()| traffic.sound_job(Act::Succeed));
        let (rig, mut are_direct) = (&traffic.rig, true);
        let (before_commit, after_commit) = (rig.close_gate(1).await?, rig.close_gate(2).await?);
        for (gate, job) in [(&before_commit, lost), (&after_commit, kept)] {
            rig.publish([Job { act: gate.act(), ..job.clone() }]).await?;
            are_direct &= rig.ran_directly("worker", &job.name, 0).await?;
            gate.is_reached().await?;
        }
        rig.publish([later.clone()]).await?;
        if !are_direct {
            continue;
        }
        rig.expect(&format!("SELECT count(*) FROM effects WHERE name = '{}'", later.name), ["1"]).await?;
        rig.offsets_committed("jobs").await?;
        service.kill();
        before_commit.roll_back().await?;
        drop(after_commit);

        service.restart()?;
        return traffic.settle().await;
    }
    bail!("the jobs never ran straight from Kafka")
}

#[tokio::test]
async fn a_handler_that_aborts_the_process_with_nothing_stored_becomes_a_case() -> Result {
    let mut traffic = Traffic::new().await?;
    let (_relay, mut service) = traffic.rig.service("jobs --attempts 1")?;
    traffic.warm_up().await?;
    for cases in 1..=ROUNDS {
        traffic.seem_quick().await?;
        let was_direct = traffic.surround(Job::new(&format!("culprit {cases}"), Act::Abort)).await?;
        becomes((cases, vec![traffic.expected()]), async || {
            if service.exit_status().is_some() {
                service.restart()?;
            }
            Ok((traffic.rig.rows(DEAD).await?.len(), traffic.found().await?))
        })
        .await?;
        assert_has(&traffic.rig.rows(DEAD).await?[cases - 1], "the process died");
        if was_direct {
            return Ok(());
        }
        traffic.warm_up().await?;
    }
    bail!("it never ran straight from Kafka")
}
