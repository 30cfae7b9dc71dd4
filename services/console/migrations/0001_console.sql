-- JSON from events is kept as text, because jsonb refuses \u0000.

CREATE TABLE console.flows (
    name        text NOT NULL,
    version     bigint NOT NULL,
    declaration text NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE console.sagas (
    id           text NOT NULL,
    flow         text NOT NULL,
    version      bigint NOT NULL,
    -- What the steps say. An open case overrides it.
    status       text NOT NULL,
    has_ended    boolean NOT NULL DEFAULT false,
    view         text NOT NULL,
    started_at   timestamptz NOT NULL,
    heard_at     timestamptz NOT NULL DEFAULT now(),
    -- NULL once it has ended, and while it is with a person.
    deadline     timestamptz,
    overdue_case uuid,
    PRIMARY KEY (id, flow)
);
CREATE INDEX sagas_newest ON console.sagas (started_at);
CREATE INDEX sagas_in_flight ON console.sagas (flow, version) WHERE NOT has_ended;
CREATE INDEX sagas_deadline ON console.sagas (deadline) WHERE deadline IS NOT NULL AND overdue_case IS NULL;

CREATE TABLE console.entries (
    saga    text NOT NULL,
    flow    text NOT NULL,
    step    text NOT NULL,
    version bigint NOT NULL,
    entry   text NOT NULL,
    PRIMARY KEY (saga, flow, step, version)
);

CREATE TABLE console.cases (
    id        uuid PRIMARY KEY,
    version   bigint NOT NULL,
    state     text NOT NULL CHECK (state IN ('open', 'in_hand', 'resolved', 'discarded')),
    service   text NOT NULL,
    opened_at timestamptz NOT NULL,
    closed_at timestamptz,
    attempts  bigint NOT NULL,
    error     text NOT NULL,
    subject   text NOT NULL,
    flow      text,
    saga      text,
    -- The step, if the case is that it is paused.
    paused    text,
    request   uuid
);
CREATE INDEX cases_open ON console.cases (opened_at, id) WHERE closed_at IS NULL;
CREATE INDEX cases_paused ON console.cases (flow) WHERE paused IS NOT NULL AND closed_at IS NULL;
CREATE INDEX cases_saga ON console.cases (saga, flow) WHERE saga IS NOT NULL;

-- In order, a case's parts spell its dead record.
CREATE TABLE console.case_parts (
    case_id uuid NOT NULL,
    index   bigint NOT NULL,
    text    text NOT NULL,
    PRIMARY KEY (case_id, index)
);

-- Everything that operators have asked for.
CREATE TABLE console.requests (
    id       uuid PRIMARY KEY,
    case_id  uuid,
    target   text NOT NULL,
    action   text NOT NULL,
    author   text NOT NULL,
    at       timestamptz NOT NULL DEFAULT now(),
    reason   text,
    answered boolean NOT NULL DEFAULT false,
    refusal  text
);
