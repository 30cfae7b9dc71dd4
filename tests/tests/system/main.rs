//! Amends as its users run it: real processes, on real Postgres and Apache Kafka. `./dev test` starts
//! the servers. Each test has databases and topics of its own.

mod adoption;
mod console;
mod demo;
mod docs;
mod documents;
mod engine;
mod events;
mod flows;
mod onboarding;
mod relay;
mod release;
mod settings;
mod support;
mod trips;

type Result<T = (), E = anyhow::Error> = anyhow::Result<T, E>;
