-- Publishing ------------------------------------------------------------------------------------

-- `source` is the CloudEvents source of events that name none. It is fixed here so that an event
-- keeps its identity when the database is renamed or restored elsewhere.
CREATE TABLE amends.installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    source   text NOT NULL
);
INSERT INTO amends.installation (source) VALUES (regexp_replace(current_database(), '[^A-Za-z0-9._~-]', '-', 'g'));

-- Append-only. The relay reads it by snapshot difference, so sending a row does not touch it.
CREATE TABLE amends.outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    xid        xid8 NOT NULL DEFAULT pg_current_xact_id(),
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    event_id   uuid NOT NULL,
    topic      text NOT NULL,
    key        bytea,
    type       text NOT NULL,
    payload    bytea,
    -- Not jsonb, which the relay would only have to print again.
    headers    json
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX outbox_xid ON amends.outbox (xid, id);

CREATE TABLE amends.scheduled (
    event_id uuid PRIMARY KEY,
    due_at   timestamptz NOT NULL,
    place    bigint GENERATED ALWAYS AS IDENTITY,
    topic    text NOT NULL,
    key      bytea,
    type     text NOT NULL,
    payload  bytea,
    headers  json
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX scheduled_due ON amends.scheduled (due_at, place);
CREATE INDEX scheduled_key ON amends.scheduled (key, topic, due_at);

-- Why an event cannot be published, or NULL. Postgres inlines this into its callers.
CREATE FUNCTION amends.objection(topic text, key text, type text, payload bytea, headers jsonb)
RETURNS text LANGUAGE sql STABLE RETURN CASE
    WHEN topic IS NULL OR topic IN ('', '.', '..') OR octet_length(topic) > 249
         OR topic COLLATE "C" ~ '[^A-Za-z0-9._-]'
        THEN format('%L is not a valid topic name: use 1 to 249 ASCII letters, digits and -_.', left(topic, 80))
    WHEN type IS NULL OR type = ''
        THEN 'an event needs a type'
    WHEN octet_length(key) > 1024
        THEN format('the key is %s bytes and the limit is 1024', octet_length(key))
    WHEN octet_length(type) + coalesce(octet_length(key), 0) + coalesce(octet_length(payload), 0)
         + coalesce(octet_length(headers::text), 0) > 1000000
        THEN format('the record is too large: its payload is %s bytes, and the limit for payload, key, type and '
                    'headers together is 1000000', coalesce(octet_length(payload), 0))
    WHEN headers IS NULL
        THEN NULL
    WHEN jsonb_typeof(headers) <> 'object' OR headers @? 'strict $.* ? (@.type() != "string")'
        THEN 'headers must be a JSON object whose values are strings'
    WHEN headers ?| '{ce_id,ce_type,ce_time,ce_specversion}'
        THEN 'the headers ce_id, ce_type, ce_time and ce_specversion are set by the relay'
END;

-- Moves the events of one key that were due by a moment into the outbox.
CREATE FUNCTION amends.release_due(text, bytea, timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    one uuid;
BEGIN
    WITH due AS (DELETE FROM amends.scheduled WHERE topic = $1 AND key = $2 AND due_at <= $3 RETURNING *)
    INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
    SELECT event_id, topic, key, type, payload, headers FROM due ORDER BY due_at, place;
EXCEPTION WHEN serialization_failure THEN
    -- The caller's snapshot is old, and some have gone since. That must not fail its transaction.
    FOR one IN SELECT event_id FROM amends.scheduled WHERE topic = $1 AND key = $2 AND due_at <= $3 ORDER BY due_at, place
    LOOP
        BEGIN
            WITH due AS (DELETE FROM amends.scheduled WHERE event_id = one RETURNING *)
            INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
            SELECT event_id, topic, key, type, payload, headers FROM due;
        EXCEPTION WHEN serialization_failure THEN
            CONTINUE;
        END;
    END LOOP;
END $$;

CREATE FUNCTION amends.publish(topic text, key text, type text, payload bytea, headers jsonb DEFAULT NULL)
RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    objection text := amends.objection(topic, key, type, payload, headers);
    key_bytes bytea := convert_to(key, 'UTF8');
    new_id    uuid := gen_random_uuid();
    moment    timestamptz := clock_timestamp();
BEGIN
    IF objection IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'amends.publish: ' || objection;
    END IF;
    -- A scheduled event counts from when it is due, even if the relay has not got to it yet.
    PERFORM FROM amends.scheduled s WHERE s.key = key_bytes AND s.topic = topic AND s.due_at <= moment;
    IF FOUND THEN
        PERFORM amends.release_due(topic, key_bytes, moment);
    END IF;
    INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
    VALUES (new_id, topic, key_bytes, type, payload, headers);
    RETURN new_id;
END $$;

CREATE FUNCTION amends.publish(topic text, key text, type text, payload text, headers jsonb DEFAULT NULL)
RETURNS uuid LANGUAGE sql RETURN amends.publish(topic, key, type, convert_to(payload, 'UTF8'), headers);

CREATE FUNCTION amends.schedule(
    due_at timestamptz, topic text, key text, type text, payload bytea, headers jsonb DEFAULT NULL
) RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    objection text := CASE WHEN isfinite(due_at) THEN amends.objection(topic, key, type, payload, headers)
                           ELSE 'an event needs a time to be due at' END;
    new_id    uuid := gen_random_uuid();
BEGIN
    IF objection IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'amends.schedule: ' || objection;
    END IF;
    INSERT INTO amends.scheduled (event_id, due_at, topic, key, type, payload, headers)
    VALUES (new_id, due_at, topic, convert_to(key, 'UTF8'), type, payload, headers);
    RETURN new_id;
END $$;

CREATE FUNCTION amends.schedule(
    due_at timestamptz, topic text, key text, type text, payload text, headers jsonb DEFAULT NULL
) RETURNS uuid LANGUAGE sql RETURN amends.schedule(due_at, topic, key, type, convert_to(payload, 'UTF8'), headers);

-- True if the event was withdrawn, and false if it had already gone to the outbox.
CREATE FUNCTION amends.unschedule(event_id uuid)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM amends.scheduled s WHERE s.event_id = unschedule.event_id;
    RETURN FOUND;
END $$;

-- The trigger of `outbox-relay adopt`, for a table with the columns of Debezium's outbox router. Its
-- argument is the topic prefix. It refuses nothing: what Kafka will not take is parked instead.
CREATE FUNCTION amends.forward_adopted()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    new_id uuid;
    bytes  bytea;
BEGIN
    IF pg_typeof(NEW.id) = 'uuid'::regtype THEN new_id := NEW.id; END IF;
    IF pg_typeof(NEW.payload) = 'bytea'::regtype THEN
        bytes := NEW.payload;
    ELSE
        bytes := convert_to(NEW.payload::text, 'UTF8');
    END IF;
    INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
    VALUES (coalesce(new_id, gen_random_uuid()), concat(TG_ARGV[0], NEW.aggregatetype),
            convert_to(NEW.aggregateid::text, 'UTF8'), coalesce(nullif(NEW.type::text, ''), 'unknown'), bytes,
            jsonb_build_object('id', NEW.id::text));
    RETURN NULL;
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA amends FROM PUBLIC;

-- The relay -------------------------------------------------------------------------------------

CREATE TABLE amends.relay_lease (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    relay      text,
    token      uuid,
    expires_at timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO amends.relay_lease DEFAULT VALUES;

-- A row has been sent or parked if its transaction is visible in `sent`, or is visible in `sending`
-- and its id is at most `through_id`. No such row has an id above `highest_id`.
--
-- Transaction ids mean something only in the cluster that issued them. A copy of this row made by a
-- dump or by logical replication gives itself away: `cluster` differs, or its xmin is not `saved_by`.
CREATE TABLE amends.relay_cursor (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    sent       pg_snapshot NOT NULL DEFAULT '3:3:',
    sending    pg_snapshot NOT NULL DEFAULT '3:3:',
    through_id bigint NOT NULL DEFAULT 0,
    highest_id bigint NOT NULL DEFAULT 0,
    saved_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    saved_by   xid8 NOT NULL DEFAULT pg_current_xact_id(),
    cluster    bigint NOT NULL DEFAULT (pg_control_system()).system_identifier
);
INSERT INTO amends.relay_cursor DEFAULT VALUES;

-- The rows that `upto` sees and `sent` does not, beyond an id. `since_ended` are the transactions that
-- were open for the one and are not for the other. Postgres inlines this into its caller.
CREATE FUNCTION amends.unsent(sent pg_snapshot, upto pg_snapshot, since_ended xid8[], beyond bigint)
RETURNS TABLE (id bigint, size integer) LANGUAGE sql STABLE AS $$
    SELECT id, octet_length(type) + coalesce(octet_length(key), 0) + coalesce(octet_length(payload), 0)
               + coalesce(octet_length(headers::text), 0)
    FROM amends.outbox
    WHERE (xid >= pg_snapshot_xmax(sent) AND xid < pg_snapshot_xmax(upto) OR xid = ANY (since_ended))
      AND pg_visible_in_snapshot(xid, upto) AND id + 0 > beyond
$$;

-- Where those rows lie: one row for each stretch of ids, and one with no stretch if there is none. A backlog
-- of more than four stretches is not measured: it comes as one range with no size, so that sending can begin
-- at once. `highest` is the cursor's. A few small rows that lie close together come themselves, each as the
-- `event` of their stretch.
--
-- It has the rights of its caller. As a function it keeps its plans and its settings, so a poll is one round trip.
CREATE FUNCTION amends.survey(sent pg_snapshot, upto pg_snapshot, beyond bigint, highest bigint, stretch bigint)
RETURNS TABLE (snapshot text, scheduled_are_due boolean, first bigint, last bigint, bytes bigint, event amends.outbox)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_generic_plan
SET lock_timeout = '10s'
AS $$
DECLARE
    -- The rows of a transaction that is still open are not so much as looked at again.
    since_ended xid8[];
    found_rows  bigint;
    few         constant integer := 256;
BEGIN
    snapshot := upto;
    scheduled_are_due := (SELECT min(due_at) FROM amends.scheduled) <= now() IS TRUE;
    IF snapshot = sent::text THEN
        RETURN NEXT;
        RETURN;
    END IF;
    since_ended := ARRAY(SELECT x FROM pg_snapshot_xip(sent) x WHERE pg_visible_in_snapshot(x, upto));
    -- Most polls end with this query, which costs far less to set up than the next.
    SELECT min(id), max(id), sum(size), count(*) INTO first, last, bytes, found_rows
    FROM (SELECT * FROM amends.unsent(sent, upto, since_ended, beyond) LIMIT few + 1) sample;
    IF first IS NULL THEN
        RETURN NEXT;
        RETURN;
    ELSIF found_rows <= few AND last - first < 2 * few AND bytes <= 512 * 1024 THEN
        RETURN QUERY SELECT snapshot, scheduled_are_due, first, last, bytes, o FROM amends.outbox o
        WHERE id BETWEEN first AND last AND pg_visible_in_snapshot(xid, upto) AND NOT pg_visible_in_snapshot(xid, sent)
        ORDER BY id;
        RETURN;
    END IF;
    FOR first, last, bytes, found_rows IN
        SELECT min(id), max(id), sum(size), sum(count(*)) OVER ()
        FROM (SELECT * FROM amends.unsent(sent, upto, since_ended, beyond) LIMIT 4 * stretch + 1) new
        GROUP BY id / stretch ORDER BY 1
    LOOP
        EXIT WHEN found_rows > 4 * stretch;
        RETURN NEXT;
    END LOOP;
    IF found_rows > 4 * stretch THEN
        -- Only a row that committed late can lie below those that have been sent, and the index finds it.
        SELECT least(min(id), greatest(highest, beyond) + 1), (SELECT max(id) FROM amends.outbox), NULL INTO first, last, bytes
        FROM (
            SELECT id FROM amends.outbox WHERE xid >= pg_snapshot_xmax(sent) AND xid < pg_snapshot_xmax(upto) AND id <= highest
            UNION ALL
            SELECT id FROM amends.outbox WHERE xid = ANY (since_ended) AND id <= highest
            OFFSET 0
        ) late WHERE id > beyond;
        RETURN NEXT;
    END IF;
END $$;

-- Copies of the outbox rows that the cursor has passed but Kafka has not taken.
CREATE TABLE amends.parked (
    id         bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    event_id   uuid NOT NULL,
    topic      text NOT NULL,
    key        bytea,
    type       text NOT NULL,
    payload    bytea,
    headers    json,
    key_hash   bytea GENERATED ALWAYS AS (sha256(key)) STORED,
    -- waiting: for its topic or its turn. refused: by Kafka. behind: earlier rows of its key.
    state      text NOT NULL CHECK (state IN ('waiting', 'refused', 'behind')),
    error      text,
    refused_at timestamptz,
    retry_at   timestamptz,
    case_id    uuid
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX parked_key ON amends.parked (topic, key_hash, state, id);
CREATE INDEX parked_waiting ON amends.parked (topic, id) WHERE state = 'waiting';
CREATE INDEX parked_refused ON amends.parked (retry_at) WHERE state = 'refused';
CREATE INDEX parked_without_case ON amends.parked (refused_at) WHERE refused_at IS NOT NULL AND case_id IS NULL;

-- Handling events -------------------------------------------------------------------------------

-- One row for each (service, handler, source, event id) taken in. `mark` is their SHA-256.
CREATE TABLE amends.inbox (
    mark       bytea PRIMARY KEY,
    -- The worker and the topic.
    stream     text NOT NULL,
    event_time timestamptz,
    -- When its retention began. An event that does not say when it happened is remembered for good,
    -- since no horizon could tell a copy of it from news.
    kept_from  timestamptz
);
CREATE INDEX inbox_oldest ON amends.inbox (kept_from) WHERE kept_from IS NOT NULL;

-- The newest event of a stream, or the newest saga of a service's flow, that has been cleaned up.
CREATE TABLE amends.horizons (
    stream  text PRIMARY KEY,
    horizon timestamptz NOT NULL
);

-- Something to do: a key's next event, a phase of a step, or another look at a saga.
CREATE TABLE amends.tasks (
    id           uuid PRIMARY KEY,
    -- The service, then the handler or step that can do it.
    worker       text COLLATE "C" NOT NULL,
    -- When to claim it. Under a lease, when that runs out. NULL while it waits for an answer or a person.
    due_at       timestamptz DEFAULT now(),
    lease        uuid,
    -- Attempts spent of the current allowance.
    attempts     integer NOT NULL DEFAULT 0,
    -- Its last attempt ended with the death of its process, which it may have caused.
    suspect      boolean NOT NULL DEFAULT false,
    tried_at     timestamptz NOT NULL DEFAULT now(),
    last_error   text,
    case_id      uuid,
    case_version integer NOT NULL DEFAULT 0,
    flow         text,
    saga         text,
    step         text,
    phase        text,
    -- Of the request that an external step has named.
    fingerprint  text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX tasks_due ON amends.tasks (worker, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_suspect ON amends.tasks (due_at) WHERE suspect;
CREATE INDEX tasks_case ON amends.tasks (case_id) WHERE case_id IS NOT NULL;

-- Records taken in and not yet handled. A row goes in the transaction that handles it.
CREATE TABLE amends.queue (
    task      uuid NOT NULL,
    place     bigint GENERATED ALWAYS AS IDENTITY,
    topic     text NOT NULL,
    partition integer NOT NULL,
    "offset"  bigint NOT NULL,
    key       bytea,
    headers   text NOT NULL,
    payload   bytea,
    is_behind_horizon boolean NOT NULL,
    -- The case of the record that this is an edited copy of.
    copy_of   uuid,
    PRIMARY KEY (task, place)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- Which incarnation of a topic each committed offset belongs to.
CREATE TABLE amends.partitions (
    service   text NOT NULL,
    topic     text NOT NULL,
    partition integer NOT NULL,
    topic_id  uuid NOT NULL,
    PRIMARY KEY (service, topic, partition)
);

-- Flows -----------------------------------------------------------------------------------------

-- JSON is kept as text here, because jsonb rewrites numbers and refuses \u0000.

-- Every version of a flow that a service has run.
CREATE TABLE amends.flows (
    service     text NOT NULL,
    name        text NOT NULL,
    version     integer NOT NULL,
    declaration text NOT NULL,
    is_dropped  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (service, name, version)
);

CREATE TABLE amends.sagas (
    service     text COLLATE "C" NOT NULL,
    flow        text COLLATE "C" NOT NULL,
    version     integer NOT NULL,
    id          text COLLATE "C" NOT NULL,
    status      text NOT NULL,
    view        text NOT NULL,
    traceparent text NOT NULL,
    started_at  timestamptz NOT NULL,
    -- When the view last changed.
    heard_at    timestamptz NOT NULL,
    -- The service's next timer for it.
    review_at   timestamptz,
    ended_at    timestamptz,
    PRIMARY KEY (id, flow, service)
) WITH (fillfactor = 70);
CREATE INDEX sagas_open ON amends.sagas (service, flow, version, id) WHERE ended_at IS NULL OR review_at IS NOT NULL;
CREATE INDEX sagas_closed ON amends.sagas (service, ended_at) WHERE ended_at IS NOT NULL AND review_at IS NULL;

-- The history of this database's own steps. No row changes, and a saga's rows go only with the saga.
CREATE TABLE amends.ledger (
    service   text NOT NULL,
    flow      text COLLATE "C" NOT NULL,
    saga      text COLLATE "C" NOT NULL,
    step      text COLLATE "C" NOT NULL,
    version   bigint NOT NULL,
    happening text NOT NULL,
    state     text NOT NULL,
    key       text,
    reference text,
    -- The whole line, as it was announced.
    entry     text NOT NULL,
    -- What the handler returned. It is not announced.
    receipt   text,
    PRIMARY KEY (saga, flow, step, version)
);

-- A step is paused while it has a `since`, and is probed if it has a `probe_at`. The row outlasts the
-- pause, so that the version of its case only rises.
CREATE TABLE amends.pauses (
    service     text NOT NULL,
    flow        text NOT NULL,
    step        text NOT NULL,
    version     bigint NOT NULL DEFAULT 1,
    since       timestamptz,
    reason      text NOT NULL,
    probe_every interval,
    probe_at    timestamptz,
    PRIMARY KEY (service, flow, step)
);

-- Statistics ------------------------------------------------------------------------------------

-- No plan reads these, and sorting them would be most of the work of each ANALYZE.
ALTER TABLE amends.outbox
    ALTER event_id SET STATISTICS 0, ALTER key SET STATISTICS 0, ALTER payload SET STATISTICS 0, ALTER headers SET STATISTICS 0;
ALTER TABLE amends.sagas ALTER view SET STATISTICS 0, ALTER traceparent SET STATISTICS 0;
ALTER TABLE amends.ledger ALTER key SET STATISTICS 0, ALTER entry SET STATISTICS 0, ALTER receipt SET STATISTICS 0;
