//! Whether a consumer is in its group, fetches its partitions and commits its offsets.
//!
//! librdkafka retries most failures for ever and reports few of them. So the absence of an error proves
//! nothing, and this goes by the statistics that the client gives once a second.

use amends_core::text::one_line;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::observer::{Broker, Observed, Statistics};
use crate::store::partitions::Partition;

/// How many reports of a fault it takes to be unready. A new leader or coordinator is found in fewer.
const FAULT_REPORTS: u32 = 10;
/// The same for a rebalance, which can wait out the session of a member that has died.
const REBALANCE_REPORTS: u32 = 60;

/// What one report shows.
#[derive(Debug, PartialEq)]
pub(super) enum State {
    Working,
    Rebalancing,
    /// Something that may pass in a moment.
    Faulty(String),
    /// librdkafka has not started a partition. If it failed to read the committed offset, it never will.
    Stalled(String),
    /// The coordinator does not let the member in.
    Refused(String),
}

/// What to make of the reports so far.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Ready,
    /// A ready member stays ready, and one that has yet to work stays unready.
    Unchanged,
    Unready(String),
    /// Only a new consumer will work.
    Replace(String),
}

/// Counts the reports since the member last worked.
#[derive(Default)]
pub(super) struct Readiness {
    faults: u32,
    rebalances: u32,
}

impl Readiness {
    pub(super) fn judge(&mut self, state: State) -> Verdict {
        match state {
            State::Working => *self = Self::default(),
            State::Rebalancing => self.rebalances += 1,
            State::Faulty(_) | State::Stalled(_) => self.faults += 1,
            State::Refused(_) => {}
        }
        match state {
            State::Working => Verdict::Ready,
            State::Refused(cause) => Verdict::Unready(cause),
            State::Faulty(cause) if self.faults >= FAULT_REPORTS => Verdict::Unready(cause),
            State::Stalled(cause) if self.faults >= FAULT_REPORTS => Verdict::Replace(cause),
            State::Rebalancing if self.rebalances >= REBALANCE_REPORTS => {
                Verdict::Unready("the consumer group has been rebalancing for over a minute".to_owned())
            }
            _ => Verdict::Unchanged,
        }
    }
}

impl State {
    /// The state of a member that has not joined `group` under the newer protocol, where that takes one request.
    /// If the broker does not know the request, librdkafka tries for ever and reports no error.
    pub(super) fn without_an_epoch(group: &str, observed: &Observed) -> Self {
        match observed.refusal {
            Some(code) => Self::Refused(cannot_join(group, code)),
            None => Self::Faulty(format!(
                "cannot join group `{group}`: its coordinator does not answer, or is older than Kafka 4.0 \
                 and needs AMENDS_KAFKA_GROUP_PROTOCOL to be `classic`"
            )),
        }
    }

    /// The state of a member of `group`. `assigned` names topics as the broker does.
    pub(super) fn of(group: &str, assigned: &[Partition], statistics: &Statistics, observed: &Observed) -> Self {
        let Statistics { cgrp, brokers, topics } = statistics;
        let with_last_error = |problem: String| match &observed.last_error {
            Some(error) => format!("{problem} (last error: {})", one_line(error, 512)),
            None => problem,
        };
        match (cgrp.state == "up", cgrp.join_state == "steady", observed.refusal) {
            (true, true, _) => {}
            (_, _, Some(code)) => return Self::Refused(cannot_join(group, code)),
            (true, false, None) => return Self::Rebalancing,
            (false, _, None) => {
                return Self::Faulty(with_last_error(format!("cannot reach the coordinator of group `{group}`")));
            }
        }
        for (topic, partition) in assigned {
            let problem = || with_last_error(format!("cannot fetch partition {partition} of `{topic}`"));
            let fetcher = topics.get(topic).and_then(|topic| topic.partitions.get(partition));
            let Some(fetcher) = fetcher.filter(|fetcher| !["none", "stopped"].contains(&&*fetcher.fetch_state)) else {
                return Self::Stalled(problem());
            };
            // The "logical" broker is the connection to the coordinator.
            let is_its_leader = |broker: &&Broker| broker.nodeid == fetcher.broker && broker.source != "logical";
            let is_connected = brokers.values().filter(is_its_leader).any(|broker| broker.state == "UP");
            if fetcher.fetch_state != "active" || fetcher.hi_offset < 0 || !is_connected {
                return Self::Faulty(problem());
            }
        }
        match observed.commit_error {
            _ if observed.has_failed_to_fetch => Self::Faulty(with_last_error("cannot fetch".to_owned())),
            Some(code) => Self::Faulty(format!("cannot commit the offsets of group `{group}`: {code}")),
            None => Self::Working,
        }
    }
}

/// Why a member cannot be in `group`, with the cure if there is a usual one.
pub(super) fn cannot_join(group: &str, code: Code) -> String {
    let cure = match code {
        Code::GroupAuthorizationFailed => ": allow Read on the group, as `amends topics acls` prints",
        Code::InconsistentGroupProtocol => {
            ": its members use another assignor. Give the service a name or an AMENDS_NAMESPACE of its own, \
             or match them with AMENDS_KAFKA_PARTITION_ASSIGNMENT_STRATEGY"
        }
        Code::InvalidSessionTimeout => {
            ": set AMENDS_KAFKA_SESSION_TIMEOUT_MS, which is 6000 by default, between the broker's \
             group.min.session.timeout.ms and group.max.session.timeout.ms"
        }
        Code::UnsupportedFeature | Code::UnsupportedVersion => {
            ": the broker lacks the group protocol. Set AMENDS_KAFKA_GROUP_PROTOCOL to `classic`"
        }
        Code::FencedInstanceId | Code::UnreleasedInstanceId => {
            ": give each instance an AMENDS_KAFKA_GROUP_INSTANCE_ID of its own"
        }
        _ => "",
    };
    format!("cannot join group `{group}` ({code}){cure}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A state, and how many reports in a row show it.
    type Run = (fn() -> State, u32);

    /// The verdicts that change something.
    fn verdicts(runs: &[Run]) -> Vec<Verdict> {
        let mut readiness = Readiness::default();
        let states = runs.iter().flat_map(|&(state, count)| (0..count).map(move |_| state()));
        states.map(|state| readiness.judge(state)).filter(|verdict| *verdict != Verdict::Unchanged).collect()
    }

    fn faulty() -> State {
        State::Faulty("fault".to_owned())
    }

    #[test]
    fn a_long_rebalance_and_the_first_fetches_after_it_change_nothing() {
        let rebalancing = || State::Rebalancing;
        assert_eq!(verdicts(&[(faulty, 2), (rebalancing, 50), (faulty, 2), (|| State::Working, 1)]), [Verdict::Ready]);
    }

    #[test]
    fn trouble_that_lasts_is_reported_even_if_it_keeps_changing() {
        let turn: [Run; 2] = [(faulty, 1), (|| State::Rebalancing, 1)];
        assert_eq!(verdicts(&turn.repeat(10)), [Verdict::Unready("fault".to_owned())]);
        assert!(matches!(verdicts(&[(|| State::Rebalancing, 60)])[..], [Verdict::Unready(_)]));
    }
}
