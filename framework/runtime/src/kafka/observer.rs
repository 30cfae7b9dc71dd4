//! What librdkafka tells a consumer about itself: its partitions, its errors, its commits and its statistics.

use std::{collections::HashMap, sync::Arc};

use amends_base::KafkaSettings;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rdkafka::{
    ClientContext, TopicPartitionList,
    consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code},
};
use serde::Deserialize;

use super::positions::Positions;
use crate::engine::Watermark;

/// The callbacks of a client. They run while it is polled.
#[derive(Default)]
pub(super) struct Observer {
    observed: Mutex<Observed>,
    /// By topic and partition, of those that have been read since they were last assigned.
    partitions: Mutex<HashMap<String, HashMap<i32, Progress>>>,
}

/// How far a partition has been read, and how far that has been committed to Postgres.
pub(super) struct Progress {
    pub(super) positions: Positions,
    pub(super) watermark: Arc<Watermark>,
}

#[derive(Default)]
pub(super) struct Observed {
    /// The last error of any kind, such as a failed handshake.
    pub(super) last_error: Option<String>,
    /// Why the coordinator has refused the member, since it last joined.
    pub(super) refusal: Option<Code>,
    /// Whether a broker has answered a fetch with an error, since the statistics were last taken.
    pub(super) has_failed_to_fetch: bool,
    /// Why the last commit failed, unless a rebalance explains it.
    pub(super) commit_error: Option<Code>,
    /// The latest statistics, until they are taken.
    pub(super) statistics: Option<Statistics>,
}

/// The few fields that readiness needs, by the names in librdkafka's STATISTICS.md.
#[derive(Deserialize)]
pub(super) struct Statistics {
    pub(super) cgrp: Group,
    pub(super) brokers: HashMap<String, Broker>,
    pub(super) topics: HashMap<String, Topic>,
}

#[derive(Deserialize)]
pub(super) struct Group {
    pub(super) state: String,
    pub(super) join_state: String,
}

#[derive(Deserialize)]
pub(super) struct Broker {
    pub(super) nodeid: i32,
    pub(super) source: String,
    pub(super) state: String,
}

#[derive(Deserialize)]
pub(super) struct Topic {
    pub(super) partitions: HashMap<i32, Fetcher>,
}

#[derive(Deserialize)]
pub(super) struct Fetcher {
    pub(super) broker: i32,
    pub(super) fetch_state: String,
    /// The high watermark in the last fetch response. It is negative before the first, and after one that failed.
    pub(super) hi_offset: i64,
}

impl Observer {
    pub(super) fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock()
    }

    pub(super) fn progress(&self, topic: &str, partition: i32) -> MappedMutexGuard<'_, Progress> {
        MutexGuard::map(self.partitions.lock(), |topics| {
            let new = || Progress { positions: Positions::default(), watermark: Watermark::new() };
            topics.entry(topic.to_owned()).or_default().entry(partition).or_insert_with(new)
        })
    }

    /// Each topic and partition for which `answer` gives something, with that.
    pub(super) fn filter_map<T>(&self, answer: impl Fn(&str, &mut Progress) -> Option<T>) -> Vec<(String, i32, T)> {
        let mut topics = self.partitions.lock();
        let all = topics.iter_mut().flat_map(|(topic, partitions)| partitions.iter_mut().map(move |one| (topic, one)));
        all.filter_map(|(topic, (partition, progress))| {
            answer(topic, progress).map(|answer| (topic.clone(), *partition, answer))
        })
        .collect()
    }
}

impl ClientContext for Observer {
    fn error(&self, error: KafkaError, reason: &str) {
        let mut observed = self.observed();
        if let Some(cause) = KafkaSettings::cause(&error, reason) {
            observed.last_error = Some(cause.to_owned());
        }
        observed.has_failed_to_fetch |= reason.starts_with("Fetch from broker");
        observed.refusal = error.rdkafka_error_code().filter(|&code| is_refusal(code)).or(observed.refusal);
    }

    fn stats_raw(&self, json: &[u8]) {
        match serde_json::from_slice(json) {
            Ok(statistics) => self.observed().statistics = Some(statistics),
            Err(error) => tracing::error!(%error, "cannot read librdkafka's statistics, which readiness needs"),
        }
    }
}

impl ConsumerContext for Observer {
    fn post_rebalance(&self, consumer: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        // A partition is read on from its committed offset, whatever this member had read of it before.
        if let Rebalance::Assign(moved) | Rebalance::Revoke(moved) = rebalance {
            let mut topics = self.partitions.lock();
            for moved in moved.elements() {
                topics.get_mut(moved.topic()).map(|topic| topic.remove(&moved.partition()));
            }
        }
        if let Rebalance::Assign(assigned) = rebalance {
            // librdkafka remembers a pause from the last time that this member had the partition.
            let _was_not_paused = consumer.resume(assigned);
            let mut observed = self.observed();
            (observed.refusal, observed.commit_error) = (None, None);
        }
    }

    fn commit_callback(&self, result: KafkaResult<()>, offsets: &TopicPartitionList) {
        use Code::{
            AssignmentLost, IllegalGeneration, NoOffset, RebalanceInProgress, StaleMemberEpoch, UnknownMemberId,
        };
        let error = result.err().or_else(|| offsets.elements().iter().find_map(|offset| offset.error().err()));
        match error.and_then(|error| error.rdkafka_error_code()) {
            Some(
                NoOffset | RebalanceInProgress | IllegalGeneration | UnknownMemberId | StaleMemberEpoch
                | AssignmentLost,
            ) => {}
            code => self.observed().commit_error = code,
        }
    }
}

/// Whether `code` is the coordinator's answer to a member that it does not let in.
pub(super) fn is_refusal(code: Code) -> bool {
    matches!(
        code,
        Code::GroupAuthorizationFailed
            | Code::InconsistentGroupProtocol
            | Code::InvalidSessionTimeout
            | Code::InvalidGroupId
            | Code::GroupMaxSizeReached
    )
}
