-- JSON from events is kept as text, because jsonb refuses \u0000.

CREATE TABLE console.installation (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- What the tokens in forms are made from.
    secret     text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text,
    -- Whether the services have been asked for all that is open.
    has_asked  boolean NOT NULL DEFAULT false,
    alerted_at timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO console.installation DEFAULT VALUES;

-- Sagas -----------------------------------------------------------------------------------------

CREATE TABLE console.flows (
    name        text NOT NULL,
    version     bigint NOT NULL,
    declaration text NOT NULL,
    PRIMARY KEY (name, version)
);

-- When each service last spoke of each `name@version`, or with an empty `flow` of a case.
CREATE TABLE console.heard (
    service text NOT NULL,
    flow    text NOT NULL,
    at      timestamptz NOT NULL,
    PRIMARY KEY (service, flow)
);

CREATE TABLE console.sagas (
    id                text NOT NULL,
    flow              text NOT NULL,
    version           bigint NOT NULL,
    status            text NOT NULL,
    -- Without the input and the outputs.
    view              text NOT NULL,
    customer          text,
    started_at        timestamptz NOT NULL,
    heard_at          timestamptz NOT NULL DEFAULT now(),
    ended_at          timestamptz,
    -- NULL once it has ended, and while it is with a person.
    deadline          timestamptz,
    overdue_case      uuid,
    -- Each as `service step`, and when the first should have been heard from.
    awaited           text[] NOT NULL DEFAULT '{}',
    expected_at       timestamptz,
    undone            text[] NOT NULL DEFAULT '{}',
    undoing_since     timestamptz,
    unconfirmed       text[] NOT NULL DEFAULT '{}',
    unconfirmed_since timestamptz,
    PRIMARY KEY (id, flow)
);
CREATE INDEX sagas_newest ON console.sagas (started_at);
CREATE INDEX sagas_status ON console.sagas (status, started_at) INCLUDE (flow);
CREATE INDEX sagas_flow ON console.sagas (flow, started_at);
CREATE INDEX sagas_customer ON console.sagas (customer) WHERE customer IS NOT NULL;
CREATE INDEX sagas_in_flight ON console.sagas (flow, version) WHERE ended_at IS NULL;
CREATE INDEX sagas_ended ON console.sagas (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX sagas_deadline ON console.sagas (deadline) WHERE deadline IS NOT NULL AND overdue_case IS NULL;
CREATE INDEX sagas_expected ON console.sagas (expected_at) WHERE expected_at IS NOT NULL;
CREATE INDEX sagas_undoing ON console.sagas (undoing_since) WHERE undoing_since IS NOT NULL;
CREATE INDEX sagas_unconfirmed ON console.sagas (unconfirmed_since) WHERE unconfirmed_since IS NOT NULL;

CREATE TABLE console.entries (
    saga      text NOT NULL,
    flow      text NOT NULL,
    step      text NOT NULL,
    version   bigint NOT NULL,
    reference text,
    entry     text NOT NULL,
    PRIMARY KEY (saga, flow, step, version),
    FOREIGN KEY (saga, flow) REFERENCES console.sagas ON DELETE CASCADE
);
CREATE INDEX entries_reference ON console.entries (reference) WHERE reference IS NOT NULL;

-- A hash of each erased saga's name, and how far it had got. News that goes no further is dropped.
CREATE TABLE console.erased (
    mark  bytea PRIMARY KEY,
    clock bigint NOT NULL
);

-- How often something happened in an hour. For a case, `source` is the step or handler that made it.
CREATE TABLE console.tallies (
    hour   timestamptz NOT NULL,
    what   text NOT NULL,
    source text NOT NULL,
    n      bigint NOT NULL,
    PRIMARY KEY (hour, what, source)
);

-- Cases -----------------------------------------------------------------------------------------

CREATE TABLE console.cases (
    id           uuid PRIMARY KEY,
    version      bigint NOT NULL,
    state        text NOT NULL CHECK (state IN ('open', 'in_hand', 'resolved', 'replaced', 'discarded')),
    kind         text NOT NULL,
    service      text NOT NULL,
    cause        text COLLATE "C" NOT NULL,
    opened_at    timestamptz NOT NULL,
    closed_at    timestamptz,
    respond_by   timestamptz NOT NULL,
    is_escalated boolean NOT NULL DEFAULT false,
    assignee     text,
    attempts     bigint NOT NULL,
    error        text NOT NULL,
    subject      text NOT NULL,
    flow         text,
    saga         text,
    -- The step, if the case is that it is paused.
    paused       text,
    copy_of      uuid,
    -- Until when a retry is on offer.
    retry_until  timestamptz,
    request      uuid,
    -- What a viewer may search has the weight A.
    words        tsvector NOT NULL
);
CREATE INDEX cases_open ON console.cases (opened_at, id) INCLUDE (service, assignee, respond_by) WHERE closed_at IS NULL;
CREATE INDEX cases_cause ON console.cases (cause, opened_at) INCLUDE (service) WHERE closed_at IS NULL;
CREATE INDEX cases_closed ON console.cases (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX cases_due ON console.cases (respond_by) WHERE closed_at IS NULL AND NOT is_escalated;
CREATE INDEX cases_paused ON console.cases (flow) WHERE paused IS NOT NULL AND closed_at IS NULL;
CREATE INDEX cases_saga ON console.cases (saga) WHERE saga IS NOT NULL;
CREATE INDEX cases_copies ON console.cases (copy_of) WHERE copy_of IS NOT NULL;
CREATE INDEX cases_words ON console.cases USING gin (words);

-- In order, a case's parts spell its dead record. They come before their case.
CREATE TABLE console.case_parts (
    case_id uuid NOT NULL,
    index   bigint NOT NULL,
    text    text NOT NULL,
    PRIMARY KEY (case_id, index)
);

CREATE TABLE console.notes (
    case_id uuid NOT NULL REFERENCES console.cases ON DELETE CASCADE,
    at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    author  text NOT NULL,
    text    text NOT NULL
);
CREATE INDEX notes_case ON console.notes (case_id);

-- What operators have asked of services, and of Kafka.
CREATE TABLE console.requests (
    id        uuid PRIMARY KEY,
    case_id   uuid REFERENCES console.cases ON DELETE CASCADE,
    saga      text,
    action    text NOT NULL,
    author    text NOT NULL,
    at        timestamptz NOT NULL DEFAULT now(),
    reason    text,
    -- An edited copy's payload, as a JSON string.
    payload   text,
    answered  boolean NOT NULL DEFAULT false,
    refusal   text,
    -- For a replay to a watched record's topic, when to make it.
    replay_at timestamptz
);
CREATE INDEX requests_case ON console.requests (case_id, at);
CREATE INDEX requests_saga ON console.requests (saga) WHERE saga IS NOT NULL;
CREATE INDEX requests_replay ON console.requests (replay_at) WHERE replay_at IS NOT NULL;

CREATE TABLE console.bulks (
    id         uuid PRIMARY KEY,
    action     text NOT NULL,
    state      text NOT NULL DEFAULT 'dry_run' CHECK (state IN ('dry_run', 'running', 'stopped', 'finished')),
    author     text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    reason     text,
    per_second integer NOT NULL,
    preview    text[] NOT NULL DEFAULT '{}',
    cases      bigint NOT NULL DEFAULT 0,
    left_out   bigint NOT NULL DEFAULT 0,
    -- How many of its items have had their turn.
    asked      bigint NOT NULL DEFAULT 0,
    next_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE console.bulk_items (
    bulk    uuid NOT NULL REFERENCES console.bulks ON DELETE CASCADE,
    place   bigint NOT NULL,
    case_id uuid NOT NULL,
    version bigint NOT NULL,
    PRIMARY KEY (bulk, place)
);

-- Alerts ----------------------------------------------------------------------------------------

-- Cases that have opened or been escalated, and are in no message yet.
CREATE TABLE console.alerts (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    case_id       uuid NOT NULL,
    is_escalation boolean NOT NULL
);

CREATE TABLE console.messages (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    endpoint   text NOT NULL,
    body       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at     timestamptz NOT NULL DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0
);

-- People ----------------------------------------------------------------------------------------

-- A session lasts only while the token that began it is good. Both are kept as hashes.
CREATE TABLE console.sessions (
    id         bytea PRIMARY KEY,
    token      bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE console.audit (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    author text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail text
);
CREATE INDEX audit_author ON console.audit (author, id);
CREATE INDEX audit_target ON console.audit (target, id);
