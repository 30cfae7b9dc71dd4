//! The Kafka side: what the cluster has, and getting a page of events into it in order.

mod cluster;
mod envelope;
mod producer;
mod sender;

pub(crate) use cluster::Cluster;
pub(crate) use sender::{SendResult, Sender};
