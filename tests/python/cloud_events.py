"""Writes and reads Kafka records with the official CloudEvents SDK: `send TOPIC`, or `read TOPIC COUNT`."""

import json
import os
import sys
from typing import Any

from cloudevents.core.bindings.kafka import KafkaMessage, from_kafka_event, to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent
from confluent_kafka import Consumer, Producer

BROKERS = {"bootstrap.servers": os.environ["KAFKA_BROKERS"]}


def job(name: str, *, as_bytes: bool = False) -> CloudEvent:
    data: dict[str, Any] = {"name": name}
    attributes = {"type": "test.job", "source": "/sdk", "id": name, "datacontenttype": "application/json"}
    return CloudEvent(attributes, json.dumps(data).encode() if as_bytes else data)


def send(topic: str) -> None:
    producer = Producer(BROKERS)
    for message in [
        to_binary_event(job("binary")),
        to_structured_event(job("structured")),
        to_structured_event(job("base64", as_bytes=True)),
        to_structured_event(job("binary")),
        to_binary_event(job("structured")),
        to_structured_event(job("last")),
    ]:
        producer.produce(topic, message.value, key="one", headers=list(message.headers.items()))
    if producer.flush(30):
        sys.exit("Kafka did not take them all")


def read(topic: str, count: int) -> None:
    consumer = Consumer({**BROKERS, "group.id": topic, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    for record in consumer.consume(count, timeout=60):
        headers = {name: value for name, value in dict(record.headers() or []).items() if isinstance(value, bytes)}
        event = from_kafka_event(KafkaMessage(headers, record.key(), record.value() or b""))
        time = event.get_time()
        print(event.get_specversion(), event.get_type(), event.get_data(), time and time.tzname(), len(event.get_id()))
    consumer.close()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["send", topic]:
            send(topic)
        case ["read", topic, count]:
            read(topic, int(count))
        case _:
            sys.exit(__doc__)
