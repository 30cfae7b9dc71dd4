"""The service `stock`, which owns the step `reserve` of the flow `checkout` as docs/wire.md describes. It takes items
off a shelf, and puts them back if the saga is undone. It reads DATABASE_URL, KAFKA_BROKERS and AMENDS_NAMESPACE, and
on a database error it exits with the offset uncommitted, for a supervisor to restart."""

import json
import logging
import os
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import psycopg
from confluent_kafka import Consumer, KafkaException, Message
from psycopg.types.json import Jsonb

Json = dict[str, Any]
Database = psycopg.Connection[tuple[Any, ...]]

log = logging.getLogger(__name__)

SERVICE, STEP = "stock", "reserve"
FLOW, VERSION, PIVOT = "checkout", 1, "charge"
PARTICIPANTS = ["orders", "stock"]
KINDS = {"reserve": "undoable", "charge": "pivot"}
ANCESTORS: dict[str, set[str]] = {"reserve": set(), "charge": {"reserve"}}

CHANGED = "amends.saga.changed"
MODES = ["keep", "undo", "take_back"]
PASSED = {"done", "omitted", "confirmed", "corrected", "residual"}
SETTLED = {"skipped", "failed", "omitted", "compensated", "corrected", "lapsed", "residual"}
HAPPENINGS = {"skipped": "skip", "done": "effect", "failed": "rejection", "compensated": "counteraction"}

# A view is text because jsonb refuses the \u0000 that an input may hold.
SCHEMA = """
CREATE TABLE IF NOT EXISTS shelves (item text PRIMARY KEY, count integer NOT NULL);
INSERT INTO shelves VALUES ('lamp', 10) ON CONFLICT DO NOTHING;
CREATE TABLE IF NOT EXISTS checkouts (id text PRIMARY KEY, view text NOT NULL, receipt jsonb);
CREATE TABLE IF NOT EXISTS unreadable_records (
    topic text, partition integer, "offset" bigint, key bytea, value bytea, headers text NOT NULL, error text NOT NULL,
    PRIMARY KEY (topic, partition, "offset"));
"""


def decode(text: str | bytes) -> Any:  # noqa: ANN401
    # A float would round numbers that must be passed on to the last digit.
    return json.loads(text, parse_float=Decimal)


def encode(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(name)}:{encode(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, allow_nan=False)


def merge(ours: Json, theirs: Json) -> Json:
    steps = dict(ours.get("steps", {}))
    for name, record in theirs.get("steps", {}).items():
        if record["version"] > steps.get(name, {}).get("version", 0):
            steps[name] = record
    view = theirs | ours | {"steps": steps}
    for field in ("cancels", "links"):
        known = ours.get(field, [])
        if new := [item for item in theirs.get(field, []) if item not in known]:
            view[field] = known + new
    return view


def open_move(view: Json) -> str | None:
    """The state that the step should now come to, if any. The work may yet turn `done` into `failed`."""
    states = dict.fromkeys(KINDS, "pending") | {name: record["state"] for name, record in view["steps"].items()}
    troubled = {name for name, record in view["steps"].items() if record.get("troubles")}
    refused = {name for name, state in states.items() if state in ("failed", "skipped")}
    cancel = max((request["mode"] for request in view.get("cancels", [])), key=MODES.index, default=None)
    waits = {link["saga"] for link in view.get("links", []) if link["link"] == "waits_for"}
    waits -= {link["saga"] for link in view.get("links", []) if link["link"] == "released_by"}

    def settled(name: str) -> bool:
        if states[name] == "done":
            return KINDS[name] not in ("undoable", "correctable")
        return states[name] in SETTLED or (states[name] == "pending" and bool(ANCESTORS[name] & refused))

    if states[STEP] == "pending":
        if cancel or refused or "lapsed" in states.values():
            return "skipped"
        if not waits and all(states[name] in PASSED and name not in troubled for name in ANCESTORS[STEP]):
            return "done"
    elif states[STEP] == "done":
        pivot_off = cancel == "take_back" or bool(refused & (ANCESTORS[PIVOT] | {PIVOT}))
        keeping = cancel == "keep" and "failed" not in states.values()
        later = (name for name in KINDS if STEP in ANCESTORS[name])
        if pivot_off and not keeping and all(settled(name) or name in troubled for name in later):
            return "compensated"
    return None


def moved(view: Json, state: str, now: str) -> tuple[Json, Json]:
    """The view once the step has come to `state`, and the entry that says so."""
    before = view["steps"].get(STEP, {})
    change = {"version": before.get("version", 0) + 1, "state": state}
    steps = view["steps"] | {STEP: before | change | {"since": now}}
    entry = {"service": SERVICE, "step": STEP, **change, "at": now, "happening": HAPPENINGS[state], "attempts": 0}
    entry["clock"] = sum(record["version"] for record in steps.values())
    if state != "skipped":
        suffix = ":undo" if state == "compensated" else ""
        entry |= {"attempts": 1, "key": f"{FLOW}:{view['id']}:{STEP}:v{VERSION}{suffix}"}
    if state == "failed":
        entry["reason"] = "out of stock"
        # Rust encodes the unit struct `OutOfStock` as null.
        steps[STEP] |= {"output": None, "rejection": entry["reason"]}
    return view | {"steps": steps}, entry


def reserve(db: Database, order: Json) -> Json | None:
    """The receipt, or None if the shelf has too few."""
    receipt = {"item": order["item"], "count": order["count"]}
    if type(order["item"]) is not str or type(order["count"]) is not int or order["count"] < 0:
        raise ValueError(f"cannot reserve {receipt}")
    take = "UPDATE shelves SET count = count - %(count)s WHERE item = %(item)s AND count >= %(count)s"
    return receipt if db.execute(take, receipt).rowcount else None


def advance(db: Database, theirs: Json, trace: dict[str, str]) -> None:
    saga = theirs["id"]
    if not isinstance(saga, str):
        raise TypeError("the saga's id is not a string")
    db.execute("INSERT INTO checkouts (id, view) VALUES (%s, %s) ON CONFLICT DO NOTHING", (saga, encode(theirs)))
    [(stored, receipt)] = db.execute("SELECT view, receipt FROM checkouts WHERE id = %s FOR UPDATE", (saga,))
    view = merge(decode(stored), theirs)
    state = open_move(view)
    if state == "done":
        receipt = reserve(db, view["input"])
        state = "done" if receipt else "failed"
    elif state == "compensated":
        if receipt is None:
            raise ValueError("the step is done, but its receipt is not in this database")
        db.execute("UPDATE shelves SET count = count + %(count)s WHERE item = %(item)s", receipt)
    if state:
        view, entry = moved(view, state, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
        news = encode({"saga": view, "participants": PARTICIPANTS, "entries": [entry]})
        headers = Jsonb({"ce_source": SERVICE, "content-type": "application/json"} | trace)
        db.execute("SELECT amends.publish(%s, %s, %s, %s, %s)", (f"{SERVICE}.saga-steps", saga, CHANGED, news, headers))
    kept = Jsonb(receipt) if receipt else None
    db.execute("UPDATE checkouts SET view = %s, receipt = %s WHERE id = %s", (encode(view), kept, saga))


def handle(db: Database, message: Message) -> None:
    headers = {name: value for name, value in dict(message.headers() or []).items() if isinstance(value, bytes)}
    try:
        if headers["ce_type"] != CHANGED.encode():
            return
        view = decode(message.value() or b"")["saga"]
        if (view["flow"], view["version"]) == (FLOW, VERSION):
            trace = {name: value.decode(errors="replace") for name, value in headers.items() if name == "traceparent"}
            with db.transaction():
                advance(db, view, trace)
    # These come of what the record holds, so a restart would only meet them again.
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError, RecursionError, psycopg.DataError) as why:
        place = (message.topic(), message.partition(), message.offset())
        log.exception("keeping the unreadable record at %s", place)
        row = (*place, message.key(), message.value(), repr(message.headers()), repr(why))
        db.execute("INSERT INTO unreadable_records VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING", row)


def main() -> None:
    prefix = f"{namespace}." if (namespace := os.environ.get("AMENDS_NAMESPACE")) else ""
    settings: Json = {
        "bootstrap.servers": os.environ["KAFKA_BROKERS"],
        "group.id": prefix + SERVICE,
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        # The defaults would wait five minutes for a topic made later, and 45 seconds for a killed predecessor.
        "topic.metadata.refresh.interval.ms": 2000,
        "session.timeout.ms": 10000,
    }
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db, closing(Consumer(settings)) as consumer:
        db.execute(SCHEMA)
        consumer.subscribe([f"{prefix}{name}.saga-steps" for name in PARTICIPANTS if name != SERVICE])
        while True:
            if (message := consumer.poll(1.0)) is None:
                continue
            if (error := message.error()) is None:
                handle(db, message)
                consumer.commit(message=message, asynchronous=False)
            elif error.fatal():
                raise KafkaException(error)
            else:
                log.warning("%s", error)


if __name__ == "__main__":
    main()
