//! The relay, under its default settings. It fails if an event is lost, or first arrives out of its key's order.

use std::{
    collections::HashMap,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use amends_base::KafkaSettings;
use amends_test::{Process, ScratchDatabase, ScratchTopics, Signal, eventually_within};
use anyhow::{Context, ensure};
use demo::Launch;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{Consumer, StreamConsumer},
};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Executor};
use tokio::time::{interval, sleep, timeout};

use crate::{
    durable_database, round,
    usage::{CpuTime, peak_rss_mib},
};

const PARTITIONS: i32 = 6;
const KEYS: u64 = 10_000;
const TIMEOUT: Duration = Duration::from_secs(30);
/// SQL: about 250 bytes that begin with the number `n`.
const PAYLOAD: &str = "n || ' ' || repeat(md5(n::text), 2) || repeat('-', 180)";

struct Bench {
    relay: Process,
    database: ScratchDatabase,
    topics: ScratchTopics,
}

pub(crate) async fn measure(postgres: &str, kafka: KafkaSettings, events: u64) -> anyhow::Result<Value> {
    let database = durable_database(postgres, "amends_bench").await?;
    let topics = ScratchTopics::create(kafka, "amends-bench")?;
    let relay = |arguments: &[&str]| {
        let launch =
            Launch::new("relay", &[&["outbox-relay"], arguments].concat()).with("DATABASE_URL", database.url());
        launch.on(&topics).to_command()
    };
    ensure!(relay(&["migrate"]).output()?.status.success(), "cannot install the schema");
    let log = tempfile::NamedTempFile::new()?;
    let mut bench = Bench { relay: Process::start(relay(&[]), log.path())?, database, topics };

    bench.drain("warm-up", 200_000, KEYS).await?;
    let (drain, cpu) = bench.drain("many-keys", events, KEYS).await?;
    let (hot_key, _) = bench.drain("one-key", events, 1).await?;
    let busy = bench.delays("busy", 1000, 10_000).await?;
    let quiet = bench.delays("quiet", 10, 100).await?;
    let idle = bench.idle_cpu_percent().await?;
    let after_silence = bench.delays("rare", 0, 8).await?;
    let (plain, publishing) = bench.commit_rates().await?;

    Ok(json!({
        "events": events,
        "drain_per_s": drain.round(),
        "cpu_us_per_event": cpu.map(round),
        "hot_key_per_s": hot_key.round(),
        "busy_p50_ms": round(busy[busy.len() / 2]),
        "quiet_p50_ms": round(quiet[quiet.len() / 2]),
        "after_silence_max_ms": after_silence.last().copied().map(round),
        "idle_cpu_percent": idle.map(round),
        "plain_commits_per_s": plain.round(),
        "publishing_commits_per_s": publishing.round(),
        "peak_rss_mib": peak_rss_mib(bench.relay.id()),
    }))
}

impl Bench {
    /// Commits a backlog while the relay is frozen. Returns events a second from the thaw to the
    /// broker's last append, and the microseconds of CPU that each cost.
    async fn drain(&mut self, topic: &str, events: u64, keys: u64) -> anyhow::Result<(f64, Option<f64>)> {
        eprintln!("Draining {events} events over {keys} key(s)");
        let consumer = self.consume(topic).await?;
        consumer.pause(&consumer.assignment()?)?;
        self.relay.signal(Signal::SIGSTOP)?;
        let fill = format!(
            "DO $$ BEGIN FOR low IN 0..{events} - 1 BY 100 LOOP
                 PERFORM amends.publish('{topic}', (n % {keys})::text, 'bench', {PAYLOAD})
                 FROM generate_series(low, least(low + 100, {events}) - 1) n;
                 COMMIT;
             END LOOP; END $$"
        );
        self.database.pool().execute(AssertSqlSafe(fill)).await?;

        let (cpu_before, thawed) = (self.cpu_time().await?, SystemTime::now().duration_since(UNIX_EPOCH)?);
        self.relay.signal(Signal::SIGCONT)?;
        let name = self.topics.settings().on_broker(topic);
        eventually_within(Duration::from_secs(1800), "the backlog to drain", async || {
            let ends = (0..PARTITIONS).map(|partition| Ok(consumer.fetch_watermarks(&name, partition, TIMEOUT)?.1));
            let arrived = ends.sum::<anyhow::Result<i64>>()?;
            ensure!(arrived.unsigned_abs() >= events, "{arrived} have arrived");
            Ok(())
        })
        .await?;
        let cpu = self.cpu_time().await?.since(&cpu_before);

        consumer.resume(&consumer.assignment()?)?;
        let (mut next, mut seen, mut last_append) = (HashMap::new(), 0, 0);
        while seen < events {
            let (number, appended) = receive(&consumer).await.with_context(|| format!("only {seen} events arrived"))?;
            let expected = next.entry(number % keys).or_insert(number % keys);
            ensure!(number <= *expected, "event {number} overtook event {expected}");
            if number == *expected {
                (*expected, seen, last_append) = (number + keys, seen + 1, last_append.max(appended));
            }
        }
        let seconds = last_append as f64 / 1e3 - thawed.as_secs_f64();
        Ok((events as f64 / seconds, cpu.map(|cpu| cpu * 1e6 / events as f64)))
    }

    /// The milliseconds from each publish to a consumer, sorted. A rate of 0 is one after each silence.
    async fn delays(&self, topic: &str, per_second: u32, events: u64) -> anyhow::Result<Vec<f64>> {
        eprintln!("Timing {events} events, one at a time");
        let consumer = self.consume(topic).await?;
        // A consumer's first fetch can leave partitions out, and is held for half a second.
        sleep(Duration::from_secs(1)).await;
        let mut tick = interval(Duration::from_secs(1).checked_div(per_second).unwrap_or(Duration::from_millis(3037)));
        let publish =
            format!("SELECT amends.publish('{topic}', n::text, 'bench', {PAYLOAD}) FROM (SELECT $1::bigint) e (n)");
        let send = async {
            let (mut connection, mut sent) = (self.database.pool().acquire().await?, Vec::new());
            for number in 0..events {
                tick.tick().await;
                sent.push(Instant::now());
                sqlx::query(AssertSqlSafe(&*publish)).bind(number.cast_signed()).execute(&mut *connection).await?;
            }
            anyhow::Ok(sent)
        };
        let collect = async {
            let mut arrived = HashMap::new();
            while (arrived.len() as u64) < events {
                arrived.entry(receive(&consumer).await?.0).or_insert_with(Instant::now);
            }
            anyhow::Ok(arrived)
        };
        let (sent, arrived) = tokio::try_join!(send, collect)?;
        let mut delays: Vec<_> =
            (0..).zip(sent).map(|(number, sent)| (arrived[&number] - sent).as_secs_f64() * 1e3).collect();
        delays.sort_by(f64::total_cmp);
        Ok(delays)
    }

    async fn idle_cpu_percent(&self) -> anyhow::Result<Option<f64>> {
        eprintln!("Watching the idle relay");
        sleep(Duration::from_secs(3)).await;
        let before = self.cpu_time().await?;
        sleep(Duration::from_secs(20)).await;
        Ok(self.cpu_time().await?.since(&before).map(|seconds| seconds / 20.0 * 100.0))
    }

    /// Commits a second of one client: inserting into a plain outbox table, and publishing. The two
    /// take turns, so that the disk's moods fall on both.
    async fn commit_rates(&mut self) -> anyhow::Result<(f64, f64)> {
        eprintln!("Comparing a publish with a plain insert");
        self.relay.signal(Signal::SIGSTOP)?;
        let mut connection = self.database.pool().acquire().await?;
        connection
            .execute("CREATE TABLE plain (id uuid PRIMARY KEY, topic text, key text, type text, payload text)")
            .await?;
        let statements = [
            "INSERT INTO plain VALUES (gen_random_uuid(), 'busy', 'k', 'bench', repeat('-', 250))",
            "SELECT amends.publish('busy', 'k', 'bench', repeat('-', 250))",
        ];
        let mut seconds = [0.0; 2];
        for turn in 0..40 {
            let began = Instant::now();
            for _ in 0..1000 {
                sqlx::query(statements[turn % 2]).execute(&mut *connection).await?;
            }
            seconds[turn % 2] += began.elapsed().as_secs_f64();
        }
        Ok((20_000.0 / seconds[0], 20_000.0 / seconds[1]))
    }

    /// Creates a topic, and a consumer at its beginning.
    async fn consume(&self, topic: &str) -> anyhow::Result<StreamConsumer> {
        self.topics.add(topic, PARTITIONS, &[("message.timestamp.type", "LogAppendTime")]).await?;
        let settings = [("group.id", "bench"), ("enable.auto.commit", "false"), ("fetch.queue.backoff.ms", "10")];
        let consumer: StreamConsumer = self.topics.settings().client(&settings).create()?;
        let (name, mut partitions) = (self.topics.settings().on_broker(topic), TopicPartitionList::new());
        (0..PARTITIONS)
            .try_for_each(|partition| partitions.add_partition_offset(&name, partition, Offset::Offset(0)))?;
        let exists = async || Ok(consumer.fetch_watermarks(&name, PARTITIONS - 1, TIMEOUT)?);
        eventually_within(TIMEOUT, "the topic", exists).await?;
        consumer.assign(&partitions)?;
        Ok(consumer)
    }

    async fn cpu_time(&self) -> anyhow::Result<CpuTime> {
        CpuTime::default().and_process(self.relay.id()).and_backends(self.database.pool()).await
    }
}

/// The next event's number, and when the broker appended it.
async fn receive(consumer: &StreamConsumer) -> anyhow::Result<(u64, i64)> {
    let message = timeout(TIMEOUT, consumer.recv()).await??;
    let number =
        str::from_utf8(message.payload().unwrap_or_default())?.split(' ').next().unwrap_or_default().parse()?;
    Ok((number, message.timestamp().to_millis().unwrap_or_default()))
}
