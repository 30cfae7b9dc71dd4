use amends_core::wire;
use serde::{Serialize, de::DeserializeOwned};

/// Something that happened, which travels as JSON.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct OrderPlaced {
///     order: u64,
/// }
///
/// impl amends::Event for OrderPlaced {
///     const TOPIC: &str = "orders";
///     const TYPE: &str = "shop.order.placed";
///
///     fn key(&self) -> Option<String> {
///         Some(self.order.to_string())
///     }
/// }
/// ```
pub trait Event: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The Kafka topic. An event that is only handled, not published, may have `*.` for the first
    /// part of the name.
    const TOPIC: &'static str;
    /// The CloudEvents type. It is spelled out so that renaming the Rust type strands nothing.
    const TYPE: &'static str;

    /// Events with the same key are handled in the order published. One with no key has no order.
    fn key(&self) -> Option<String>;
}

macro_rules! messages_are_events {
    ($($message:ty),*) => {$(
        impl Event for $message {
            const TOPIC: &'static str = <Self as wire::Message>::TOPIC;
            const TYPE: &'static str = <Self as wire::Message>::TYPE;

            fn key(&self) -> Option<String> {
                Some(wire::Message::key(self))
            }
        }
    )*};
}

messages_are_events!(
    amends_core::Declaration,
    wire::SagaChanged,
    wire::CaseOpened,
    wire::CasePart,
    wire::CaseClosed,
    wire::Command,
    wire::CommandAnswered
);
