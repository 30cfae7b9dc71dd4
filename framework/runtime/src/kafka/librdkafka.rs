//! What librdkafka can do and its Rust wrapper cannot. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

use std::{
    collections::BTreeSet,
    ffi::{CStr, CString},
    ptr, slice,
    time::Duration,
};

use amends_core::wire::Header;
use rdkafka::{
    ClientContext,
    bindings::{
        self as c,
        rd_kafka_AclOperation_t::{RD_KAFKA_ACL_OPERATION_DESCRIBE as DESCRIBE, RD_KAFKA_ACL_OPERATION_READ as READ},
        rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR as NO_ERROR,
    },
    client::Client,
    error::RDKafkaErrorCode,
    message::BorrowedMessage,
};
use uuid::Uuid;

/// What a broker says of a topic.
pub(super) struct Topic {
    /// Nil if the broker gives none.
    pub(super) id: Uuid,
    /// Whether the broker lists what the client may do with the topic, and `Read` is not in the list.
    pub(super) is_read_denied: bool,
}

/// The headers of `message`. The wrapper's own accessors panic at a name that is not UTF-8.
pub(super) fn headers(message: &BorrowedMessage<'_>) -> Vec<Header> {
    let mut list = ptr::null_mut();
    // SAFETY: the message is alive for the borrow, and `list` is a place for one pointer.
    if unsafe { c::rd_kafka_message_headers(message.ptr(), &raw mut list) } != NO_ERROR {
        return Vec::new();
    }
    let header = |index| {
        let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
        // SAFETY: the message owns `list`. On success `name` is a C string and `value` is null or
        // `size` bytes. Both belong to the list, and are copied before the borrow ends.
        unsafe {
            (c::rd_kafka_header_get_all(list, index, &raw mut name, &raw mut value, &raw mut size) == NO_ERROR).then(
                || {
                    let value = (!value.is_null()).then(|| slice::from_raw_parts(value.cast::<u8>(), size).into());
                    Header { name: CStr::from_ptr(name).to_bytes().into(), value }
                },
            )
        }
    };
    (0..).map_while(header).collect()
}

/// Describes each of `topics`, or returns `None` if no broker answers. It blocks for up to twice `timeout`.
pub(super) fn describe_topics<C: ClientContext>(
    client: &Client<C>,
    topics: &BTreeSet<String>,
    timeout: Duration,
) -> Option<Vec<(String, Result<Topic, RDKafkaErrorCode>)>> {
    // Left to itself the request waits for the controller, though any broker that is up will do.
    let broker = client.fetch_metadata(Some(topics.first()?), timeout).ok()?;
    let broker = if broker.orig_broker_id() < 0 { broker.brokers().first()?.id() } else { broker.orig_broker_id() };
    let names: Vec<_> = topics.iter().map(|topic| CString::new(&**topic).ok()).collect::<Option<_>>()?;
    let mut pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let millis = i32::try_from(timeout.as_millis()).ok()?;
    let (client, mut complaint) = (client.native_ptr(), [0; 128]);

    // SAFETY: the client and the names outlive this block. Each object made here is destroyed once,
    // by its `Owned`, and what is read from the event is copied before the event goes.
    unsafe {
        let wanted = c::rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
        let wanted = Owned::new(wanted, c::rd_kafka_TopicCollection_destroy)?;
        let options = c::rd_kafka_AdminOptions_new(client, c::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
        let options = Owned::new(options, c::rd_kafka_AdminOptions_destroy)?;
        c::rd_kafka_AdminOptions_set_broker(options.pointer, broker, complaint.as_mut_ptr(), complaint.len());
        c::rd_kafka_AdminOptions_set_request_timeout(options.pointer, millis, complaint.as_mut_ptr(), complaint.len());
        let error = c::rd_kafka_AdminOptions_set_include_authorized_operations(options.pointer, 1);
        drop(Owned::new(error, c::rd_kafka_error_destroy));
        let queue = Owned::new(c::rd_kafka_queue_new(client), c::rd_kafka_queue_destroy)?;

        c::rd_kafka_DescribeTopics(client, wanted.pointer, options.pointer, queue.pointer);
        let event = Owned::new(c::rd_kafka_queue_poll(queue.pointer, millis + 100), c::rd_kafka_event_destroy)?;
        let result = c::rd_kafka_event_DescribeTopics_result(event.pointer);
        if result.is_null() || c::rd_kafka_event_error(event.pointer) != NO_ERROR {
            return None;
        }
        let mut count = 0;
        let descriptions = c::rd_kafka_DescribeTopics_result_topics(result, &raw mut count);
        let describe = |index| {
            let description = *descriptions.add(index);
            let name = CStr::from_ptr(c::rd_kafka_TopicDescription_name(description)).to_string_lossy().into_owned();
            let error = c::rd_kafka_error_code(c::rd_kafka_TopicDescription_error(description));
            if error != NO_ERROR {
                return (name, Err(error.into()));
            }
            let id = c::rd_kafka_TopicDescription_topic_id(description);
            let (high, low) = (c::rd_kafka_Uuid_most_significant_bits(id), c::rd_kafka_Uuid_least_significant_bits(id));
            let mut count = 0;
            let allowed = c::rd_kafka_TopicDescription_authorized_operations(description, &raw mut count);
            let allowed = if allowed.is_null() { &[] } else { slice::from_raw_parts(allowed, count) };
            // The broker has just described the topic, so a list without that right is not a real one.
            let is_read_denied = allowed.contains(&DESCRIBE) && !allowed.contains(&READ);
            (name, Ok(Topic { id: Uuid::from_u64_pair(high.cast_unsigned(), low.cast_unsigned()), is_read_denied }))
        };
        Some((0..count).map(describe).collect())
    }
}

/// The member's generation, or under the newer protocol its epoch. Zero or less is none.
pub(super) fn generation<C: ClientContext>(client: &Client<C>) -> i32 {
    // SAFETY: the client outlives this block, and the metadata is null or ours to destroy.
    unsafe {
        let metadata = c::rd_kafka_consumer_group_metadata(client.native_ptr());
        let metadata = Owned::new(metadata, c::rd_kafka_consumer_group_metadata_destroy);
        metadata.map_or(0, |metadata| c::rd_kafka_consumer_group_metadata_generation_id(metadata.pointer))
    }
}

/// An object of librdkafka's, with the function that destroys it.
struct Owned<T> {
    pointer: *mut T,
    destroy: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// `pointer` is null, or is the caller's to pass to `destroy`.
    unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        (!pointer.is_null()).then(|| Self { pointer, destroy })
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: by the terms of `new`.
        unsafe { (self.destroy)(self.pointer) }
    }
}
