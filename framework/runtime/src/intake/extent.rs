//! Where in Kafka a batch came from, and how large it is.

use std::collections::HashMap;

use crate::events::queue::Received;

const MOST_RECORDS: usize = 500;
const MOST_BYTES: usize = 4 * 1024 * 1024;

/// A topic, and one of its partitions.
pub(super) type Partition = (String, i32);

/// The offset of the last record of each partition.
pub(super) type Offsets = HashMap<Partition, i64>;

#[derive(Default)]
pub(super) struct Extent {
    /// In the order in which they were read.
    pub(super) stretches: Vec<Stretch>,
    pub(super) records: usize,
    bytes: usize,
}

/// Records of one partition that were read in a row.
pub(super) struct Stretch {
    pub(super) partition: Partition,
    pub(super) first: i64,
    pub(super) last: i64,
}

impl Extent {
    pub(super) fn add(&mut self, Received { topic, partition, offset, record }: &Received) {
        match self.stretches.last_mut() {
            Some(stretch) if (&stretch.partition.0, stretch.partition.1) == (topic, *partition) => {
                stretch.last = *offset
            }
            _ => self.stretches.push(Stretch { partition: (topic.clone(), *partition), first: *offset, last: *offset }),
        }
        let headers = record.headers.iter().flat_map(|header| [Some(&header.name), header.value.as_ref()]);
        let parts = headers.chain([record.key.as_ref(), record.payload.as_ref()]).flatten();
        self.bytes += parts.map(|part| part.len()).sum::<usize>();
        self.records += 1;
    }

    pub(super) fn is_full(&self) -> bool {
        self.records >= MOST_RECORDS || self.bytes >= MOST_BYTES
    }

    pub(super) fn offsets(&self) -> Offsets {
        self.stretches.iter().map(|stretch| (stretch.partition.clone(), stretch.last)).collect()
    }
}
