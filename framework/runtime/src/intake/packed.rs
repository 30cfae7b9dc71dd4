//! A record in one allocation, for while its news waits.
//!
//! A record comes in some twenty pieces, which cost far more to free once they have left the cache. Its
//! bytes are needed again only for a trace, or if its news cannot be stored.

use amends_core::wire::{Bytes, Header, Record};

use crate::events::queue::Received;

/// Stands in for the length of a part that is not there.
const ABSENT: usize = usize::MAX;

pub(super) struct Packed {
    partition: i32,
    offset: i64,
    /// The topic, the key, the payload, and each header's name and value, each behind its length.
    parts: Box<[u8]>,
}

impl Packed {
    pub(super) fn of(Received { topic, partition, offset, record }: &Received) -> Self {
        let headers = record.headers.iter().flat_map(|Header { name, value }| [Some(&**name), value.as_deref()]);
        let all = [Some(topic.as_bytes()), record.key.as_deref(), record.payload.as_deref()].into_iter().chain(headers);
        let size = all.clone().map(|part| size_of::<usize>() + part.map_or(0, <[u8]>::len)).sum();
        let mut parts = Vec::with_capacity(size);
        for part in all {
            parts.extend(part.map_or(ABSENT, <[u8]>::len).to_ne_bytes());
            parts.extend(part.unwrap_or_default());
        }
        Self { partition: *partition, offset: *offset, parts: parts.into() }
    }

    pub(super) fn unpack(&self) -> Received {
        let mut rest = &*self.parts;
        let mut next = || {
            let (length, after) = rest.split_first_chunk()?;
            rest = after;
            let length = Some(usize::from_ne_bytes(*length)).filter(|&length| length != ABSENT)?;
            rest.split_off(..length).map(Bytes::from)
        };
        let topic = String::from_utf8_lossy(&next().unwrap_or_default()).into_owned();
        let (key, payload) = (next(), next());
        let headers = std::iter::from_fn(|| Some(Header { name: next()?, value: next() })).collect();
        Received { topic, partition: self.partition, offset: self.offset, record: Record { key, headers, payload } }
    }

    pub(super) fn size(&self) -> usize {
        self.parts.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_comes_back_byte_for_byte_with_what_is_absent_still_absent() {
        let parts = || [None, Some(Bytes::default()), Some(Bytes(vec![0xff; 300]))];
        let header =
            |value| [Bytes::default(), Bytes(vec![0, 0xff])].map(|name| Header { name, value: Clone::clone(&value) });
        let headers: Vec<_> = parts().into_iter().flat_map(header).collect();
        for (key, payload) in parts().into_iter().flat_map(|key| parts().map(|payload| (key.clone(), payload))) {
            for count in 0..=headers.len() {
                let record = Record { key: key.clone(), headers: headers[..count].to_vec(), payload: payload.clone() };
                let received = Received { topic: "topic".to_owned(), partition: 3, offset: 7, record };
                assert_eq!(Packed::of(&received).unpack(), received);
            }
        }
    }
}
