--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: amends; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA amends;


--
-- Name: console; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA console;


--
-- Name: forward_adopted(); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.forward_adopted() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: objection(text, text, text, bytea, jsonb); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.objection(topic text, key text, type text, payload bytea, headers jsonb) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((topic IS NULL) OR (topic = ANY (ARRAY[''::text, '.'::text, '..'::text])) OR (octet_length(topic) > 249) OR ((topic COLLATE "C") ~ '[^A-Za-z0-9._-]'::text)) THEN format('%L is not a valid topic name: use 1 to 249 ASCII letters, digits and -_.'::text, "left"(topic, 80)) WHEN ((type IS NULL) OR (type = ''::text)) THEN 'an event needs a type'::text WHEN (octet_length(key) > 1024) THEN format('the key is %s bytes and the limit is 1024'::text, octet_length(key)) WHEN ((((octet_length(type) + COALESCE(octet_length(key), 0)) + COALESCE(octet_length(payload), 0)) + COALESCE(octet_length((headers)::text), 0)) > 1000000) THEN format('the record is too large: its payload is %s bytes, and the limit for payload, key, type and headers together is 1000000'::text, COALESCE(octet_length(payload), 0)) WHEN (headers IS NULL) THEN NULL::text WHEN ((jsonb_typeof(headers) <> 'object'::text) OR (headers @? 'strict $.*?(@.type() != "string")'::jsonpath)) THEN 'headers must be a JSON object whose values are strings'::text WHEN (headers ?| '{ce_id,ce_type,ce_time,ce_specversion}'::text[]) THEN 'the headers ce_id, ce_type, ce_time and ce_specversion are set by the relay'::text ELSE NULL::text END;


--
-- Name: publish(text, text, text, bytea, jsonb); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.publish(topic text, key text, type text, payload bytea, headers jsonb DEFAULT NULL::jsonb) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: publish(text, text, text, text, jsonb); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.publish(topic text, key text, type text, payload text, headers jsonb DEFAULT NULL::jsonb) RETURNS uuid
    LANGUAGE sql
    RETURN amends.publish(topic, key, type, convert_to(payload, 'UTF8'::name), headers);


--
-- Name: release_due(text, bytea, timestamp with time zone); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.release_due(text, bytea, timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $_$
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
END $_$;


--
-- Name: schedule(timestamp with time zone, text, text, text, bytea, jsonb); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.schedule(due_at timestamp with time zone, topic text, key text, type text, payload bytea, headers jsonb DEFAULT NULL::jsonb) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: schedule(timestamp with time zone, text, text, text, text, jsonb); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.schedule(due_at timestamp with time zone, topic text, key text, type text, payload text, headers jsonb DEFAULT NULL::jsonb) RETURNS uuid
    LANGUAGE sql
    RETURN amends.schedule(due_at, topic, key, type, convert_to(payload, 'UTF8'::name), headers);


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: outbox; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.outbox (
    id bigint NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    event_id uuid NOT NULL,
    topic text NOT NULL,
    key bytea,
    type text NOT NULL,
    payload bytea,
    headers json
)
WITH (autovacuum_vacuum_scale_factor='0.02');
ALTER TABLE ONLY amends.outbox ALTER COLUMN event_id SET STATISTICS 0;
ALTER TABLE ONLY amends.outbox ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY amends.outbox ALTER COLUMN payload SET STATISTICS 0;
ALTER TABLE ONLY amends.outbox ALTER COLUMN headers SET STATISTICS 0;


--
-- Name: survey(pg_snapshot, pg_snapshot, bigint, bigint, bigint); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.survey(sent pg_snapshot, upto pg_snapshot, beyond bigint, highest bigint, stretch bigint) RETURNS TABLE(snapshot text, scheduled_are_due boolean, first bigint, last bigint, bytes bigint, event amends.outbox)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '10s'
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


--
-- Name: unschedule(uuid); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.unschedule(event_id uuid) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    DELETE FROM amends.scheduled s WHERE s.event_id = unschedule.event_id;
    RETURN FOUND;
END $$;


--
-- Name: unsent(pg_snapshot, pg_snapshot, xid8[], bigint); Type: FUNCTION; Schema: amends; Owner: -
--

CREATE FUNCTION amends.unsent(sent pg_snapshot, upto pg_snapshot, since_ended xid8[], beyond bigint) RETURNS TABLE(id bigint, size integer)
    LANGUAGE sql STABLE
    AS $$
    SELECT id, octet_length(type) + coalesce(octet_length(key), 0) + coalesce(octet_length(payload), 0)
               + coalesce(octet_length(headers::text), 0)
    FROM amends.outbox
    WHERE (xid >= pg_snapshot_xmax(sent) AND xid < pg_snapshot_xmax(upto) OR xid = ANY (since_ended))
      AND pg_visible_in_snapshot(xid, upto) AND id + 0 > beyond
$$;


--
-- Name: flows; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.flows (
    service text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    declaration text NOT NULL,
    is_dropped boolean DEFAULT false NOT NULL
);


--
-- Name: horizons; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.horizons (
    stream text NOT NULL,
    horizon timestamp with time zone NOT NULL
);


--
-- Name: inbox; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.inbox (
    mark bytea NOT NULL,
    stream text NOT NULL,
    event_time timestamp with time zone,
    kept_from timestamp with time zone
);


--
-- Name: installation; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.installation (
    only_row boolean DEFAULT true NOT NULL,
    source text NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);


--
-- Name: ledger; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.ledger (
    service text NOT NULL,
    flow text NOT NULL COLLATE pg_catalog."C",
    saga text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    happening text NOT NULL,
    state text NOT NULL,
    key text,
    reference text,
    entry text NOT NULL,
    receipt text
);
ALTER TABLE ONLY amends.ledger ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY amends.ledger ALTER COLUMN entry SET STATISTICS 0;
ALTER TABLE ONLY amends.ledger ALTER COLUMN receipt SET STATISTICS 0;


--
-- Name: migrations; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: outbox_id_seq; Type: SEQUENCE; Schema: amends; Owner: -
--

ALTER TABLE amends.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME amends.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: parked; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.parked (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    event_id uuid NOT NULL,
    topic text NOT NULL,
    key bytea,
    type text NOT NULL,
    payload bytea,
    headers json,
    key_hash bytea GENERATED ALWAYS AS (sha256(key)) STORED,
    state text NOT NULL,
    error text,
    refused_at timestamp with time zone,
    retry_at timestamp with time zone,
    case_id uuid,
    CONSTRAINT parked_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'refused'::text, 'behind'::text])))
)
WITH (autovacuum_vacuum_scale_factor='0.02');


--
-- Name: partitions; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.partitions (
    service text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    topic_id uuid NOT NULL
);


--
-- Name: pauses; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.pauses (
    service text NOT NULL,
    flow text NOT NULL,
    step text NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    since timestamp with time zone,
    reason text NOT NULL,
    probe_every interval,
    probe_at timestamp with time zone
);


--
-- Name: queue; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.queue (
    task uuid NOT NULL,
    place bigint NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    key bytea,
    headers text NOT NULL,
    payload bytea,
    is_behind_horizon boolean NOT NULL,
    copy_of uuid
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');


--
-- Name: queue_place_seq; Type: SEQUENCE; Schema: amends; Owner: -
--

ALTER TABLE amends.queue ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME amends.queue_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: relay_cursor; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.relay_cursor (
    only_row boolean DEFAULT true NOT NULL,
    sent pg_snapshot DEFAULT '3:3:'::pg_snapshot NOT NULL,
    sending pg_snapshot DEFAULT '3:3:'::pg_snapshot NOT NULL,
    through_id bigint DEFAULT 0 NOT NULL,
    highest_id bigint DEFAULT 0 NOT NULL,
    saved_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    saved_by xid8 DEFAULT pg_current_xact_id() NOT NULL,
    cluster bigint DEFAULT (pg_control_system()).system_identifier NOT NULL,
    CONSTRAINT relay_cursor_only_row_check CHECK (only_row)
);


--
-- Name: relay_lease; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.relay_lease (
    only_row boolean DEFAULT true NOT NULL,
    relay text,
    token uuid,
    expires_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT relay_lease_only_row_check CHECK (only_row)
);


--
-- Name: sagas; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.sagas (
    service text NOT NULL COLLATE pg_catalog."C",
    flow text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    view text NOT NULL,
    traceparent text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    heard_at timestamp with time zone NOT NULL,
    review_at timestamp with time zone,
    ended_at timestamp with time zone
)
WITH (fillfactor='70');
ALTER TABLE ONLY amends.sagas ALTER COLUMN view SET STATISTICS 0;
ALTER TABLE ONLY amends.sagas ALTER COLUMN traceparent SET STATISTICS 0;


--
-- Name: scheduled; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.scheduled (
    event_id uuid NOT NULL,
    due_at timestamp with time zone NOT NULL,
    place bigint NOT NULL,
    topic text NOT NULL,
    key bytea,
    type text NOT NULL,
    payload bytea,
    headers json
)
WITH (autovacuum_vacuum_scale_factor='0.02');


--
-- Name: scheduled_place_seq; Type: SEQUENCE; Schema: amends; Owner: -
--

ALTER TABLE amends.scheduled ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME amends.scheduled_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: tasks; Type: TABLE; Schema: amends; Owner: -
--

CREATE TABLE amends.tasks (
    id uuid NOT NULL,
    worker text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone DEFAULT now(),
    lease uuid,
    attempts integer DEFAULT 0 NOT NULL,
    suspect boolean DEFAULT false NOT NULL,
    tried_at timestamp with time zone DEFAULT now() NOT NULL,
    last_error text,
    case_id uuid,
    case_version integer DEFAULT 0 NOT NULL,
    flow text,
    saga text,
    step text,
    phase text,
    fingerprint text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');


--
-- Name: alerts; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.alerts (
    id bigint NOT NULL,
    case_id uuid NOT NULL,
    is_escalation boolean NOT NULL
);


--
-- Name: alerts_id_seq; Type: SEQUENCE; Schema: console; Owner: -
--

ALTER TABLE console.alerts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME console.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: audit; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.audit (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    author text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail text
);


--
-- Name: audit_id_seq; Type: SEQUENCE; Schema: console; Owner: -
--

ALTER TABLE console.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME console.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: bulk_items; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.bulk_items (
    bulk uuid NOT NULL,
    place bigint NOT NULL,
    case_id uuid NOT NULL,
    version bigint NOT NULL
);


--
-- Name: bulks; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.bulks (
    id uuid NOT NULL,
    action text NOT NULL,
    state text DEFAULT 'dry_run'::text NOT NULL,
    author text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    reason text,
    per_second integer NOT NULL,
    preview text[] DEFAULT '{}'::text[] NOT NULL,
    cases bigint DEFAULT 0 NOT NULL,
    left_out bigint DEFAULT 0 NOT NULL,
    asked bigint DEFAULT 0 NOT NULL,
    next_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT bulks_state_check CHECK ((state = ANY (ARRAY['dry_run'::text, 'running'::text, 'stopped'::text, 'finished'::text])))
);


--
-- Name: case_parts; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.case_parts (
    case_id uuid NOT NULL,
    index bigint NOT NULL,
    text text NOT NULL
);


--
-- Name: cases; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.cases (
    id uuid NOT NULL,
    version bigint NOT NULL,
    state text NOT NULL,
    kind text NOT NULL,
    service text NOT NULL,
    cause text NOT NULL COLLATE pg_catalog."C",
    opened_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    respond_by timestamp with time zone NOT NULL,
    is_escalated boolean DEFAULT false NOT NULL,
    assignee text,
    attempts bigint NOT NULL,
    error text NOT NULL,
    subject text NOT NULL,
    flow text,
    saga text,
    paused text,
    copy_of uuid,
    retry_until timestamp with time zone,
    request uuid,
    words tsvector NOT NULL,
    CONSTRAINT cases_state_check CHECK ((state = ANY (ARRAY['open'::text, 'in_hand'::text, 'resolved'::text, 'replaced'::text, 'discarded'::text])))
);


--
-- Name: entries; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.entries (
    saga text NOT NULL,
    flow text NOT NULL,
    step text NOT NULL,
    version bigint NOT NULL,
    reference text,
    entry text NOT NULL
);


--
-- Name: erased; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.erased (
    mark bytea NOT NULL,
    clock bigint NOT NULL
);


--
-- Name: flows; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.flows (
    name text NOT NULL,
    version bigint NOT NULL,
    declaration text NOT NULL
);


--
-- Name: heard; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.heard (
    service text NOT NULL,
    flow text NOT NULL,
    at timestamp with time zone NOT NULL
);


--
-- Name: installation; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.installation (
    only_row boolean DEFAULT true NOT NULL,
    secret text DEFAULT ((gen_random_uuid())::text || (gen_random_uuid())::text) NOT NULL,
    has_asked boolean DEFAULT false NOT NULL,
    alerted_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);


--
-- Name: messages; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.messages (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    endpoint text NOT NULL,
    body text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);


--
-- Name: migrations; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: notes; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.notes (
    case_id uuid NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    author text NOT NULL,
    text text NOT NULL
);


--
-- Name: requests; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.requests (
    id uuid NOT NULL,
    case_id uuid,
    saga text,
    action text NOT NULL,
    author text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    reason text,
    payload text,
    answered boolean DEFAULT false NOT NULL,
    refusal text,
    replay_at timestamp with time zone
);


--
-- Name: sagas; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.sagas (
    id text NOT NULL,
    flow text NOT NULL,
    version bigint NOT NULL,
    status text NOT NULL,
    view text NOT NULL,
    customer text,
    started_at timestamp with time zone NOT NULL,
    heard_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    deadline timestamp with time zone,
    overdue_case uuid,
    awaited text[] DEFAULT '{}'::text[] NOT NULL,
    expected_at timestamp with time zone,
    undone text[] DEFAULT '{}'::text[] NOT NULL,
    undoing_since timestamp with time zone,
    unconfirmed text[] DEFAULT '{}'::text[] NOT NULL,
    unconfirmed_since timestamp with time zone
);


--
-- Name: sessions; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.sessions (
    id bytea NOT NULL,
    token bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: tallies; Type: TABLE; Schema: console; Owner: -
--

CREATE TABLE console.tallies (
    hour timestamp with time zone NOT NULL,
    what text NOT NULL,
    source text NOT NULL,
    n bigint NOT NULL
);


--
-- Data for Name: flows; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.flows (service, name, version, declaration, is_dropped) FROM stdin;
\.


--
-- Data for Name: horizons; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.horizons (stream, horizon) FROM stdin;
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.inbox (mark, stream, event_time, kept_from) FROM stdin;
\\001\\366d@\\266\\301\\266^\\211\\237\\021\\370\\010dv\\312\\262\\327r\\230\\273\\351}\\305\\013\\207\\37036k\\214$	amends-console/flows amends.flows	2027-01-02 15:10:27.07568+00	2027-01-02 15:10:27.762744+00
\\003\\374x\\273\\306\\354\\347'|s\\337:\\262S\\372p\\354\\305\\2527\\336\\276\\314\\373\\370\\301y\\353\\031Q\\204\\304	amends-console/amends.commands amends.commands	2027-01-02 15:10:27.055432+00	2027-01-02 15:10:27.762744+00
\\005(Q\\363?\\214\\023-\\331Pg\\352\\335\\031H\\207HRIh\\375"\\263\\375\\305\\233\\320\\330"\\025:a	amends-console/flows amends.flows	2027-01-02 15:10:27.18377+00	2027-01-02 15:10:27.762744+00
\\016\\217C\\324\\350\\031\\274\\357\\252\\375\\016\\203$45\\277\\311K\\335~1\\321\\237V\\302\\276\\216\\012~g\\024U	amends-console/flows amends.flows	2027-01-02 15:10:26.709379+00	2027-01-02 15:10:27.762744+00
\\033\\222x%\\335\\2378W\\311b9\\031[\\327\\037\\235\\273\\002\\017@$\\223\\333"\\222=\\357\\334\\267\\206w\\223	amends-console/flows amends.flows	2027-01-02 15:10:27.080443+00	2027-01-02 15:10:27.762744+00
"\\375N\\025\\212i\\352g~\\001\\237L\\364\\366:l*6\\351\\254\\027\\012\\310\\212\\366?\\213\\370A\\210P7	amends-console/flows amends.flows	2027-01-02 15:10:27.075676+00	2027-01-02 15:10:27.762744+00
1\\211\\210\\205|m#\\3225r\\013\\247c\\030e=\\273\\300\\232\\204\\235\\356\\021\\025./cd\\024\\301\\245\\235	amends-console/flows amends.flows	2027-01-02 15:10:27.3784+00	2027-01-02 15:10:27.762744+00
7\\271'\\023\\310\\353\\343\\345\\233\\212+)\\315C\\311A\\3610&\\201<`8m"\\262\\367\\272\\2150\\033u	amends-console/flows amends.flows	2027-01-02 15:10:27.598696+00	2027-01-02 15:10:27.762744+00
<9\\361\\272\\213\\247/\\271Dd\\026l\\2065B\\371\\253\\220\\301\\020=C\\323\\023\\336Dp\\374Ov\\014E	amends-console/flows amends.flows	2027-01-02 15:10:26.777358+00	2027-01-02 15:10:27.762744+00
Br2\\312v\\031\\364Uc\\022\\264/\\021!\\336\\016\\2270\\313zZ\\316\\365\\374\\254\\317\\010\\300@\\200#\\331	amends-console/flows amends.flows	2027-01-02 15:10:27.075535+00	2027-01-02 15:10:27.762744+00
I\\026\\327\\257\\027\\347\\310v\\320i\\250\\366j\\356\\260\\024\\022\\261\\242}\\317\\344\\257\\302-\\263X\\336h!\\361\\243	amends-console/flows amends.flows	2027-01-02 15:10:26.708205+00	2027-01-02 15:10:27.762744+00
]B-\\014\\330\\320p\\2277\\314$\\344\\204\\211d\\376\\243\\256b,\\002\\306\\254\\036\\247\\270W\\305\\357m2\\010	amends-console/flows amends.flows	2027-01-02 15:10:27.344556+00	2027-01-02 15:10:27.762744+00
_\\330\\243\\363\\231\\302\\363\\253\\2600\\215]\\231\\361\\222\\365S\\243\\0011\\0150\\005_!\\241ZQi$\\025W	amends-console/cases amends.dead-letters	2027-01-02 15:10:27.602153+00	2027-01-02 15:10:27.762744+00
kS\\335\\373\\350\\340\\206\\037\\003!\\322\\353\\334O\\177\\353Kj\\246\\0129\\013dK\\254\\326\\270\\326rZl\\017	amends-console/flows amends.flows	2027-01-02 15:10:26.709388+00	2027-01-02 15:10:27.762744+00
y\\327\\243\\257\\\\i\\266\\342 \\242\\037#\\000n\\277\\322o\\346\\371\\322\\010\\0156Hv\\364\\020\\007\\345E\\232\\021	amends-console/flows amends.flows	2027-01-02 15:10:27.381906+00	2027-01-02 15:10:27.762744+00
{\\303x?\\366\\314\\355t\\314i\\2018F\\274r\\276\\224\\242\\374\\260\\3764'`n\\356gT\\367\\376\\326\\373	amends-console/flows amends.flows	2027-01-02 15:10:27.183503+00	2027-01-02 15:10:27.762744+00
\\256O(\\256\\306\\275E\\332\\327\\012\\026\\205\\364y.\\2043k\\212\\236\\230dS)\\364\\012vy\\265\\177\\022\\225	amends-console/flows amends.flows	2027-01-02 15:10:27.598335+00	2027-01-02 15:10:27.762744+00
\\257`]L\\203\\275Rrr\\007\\304\\203\\036\\225'\\300\\030Q\\002a\\354SGN&\\015\\031:\\003\\212>\\352	amends-console/cases amends.dead-letters	2027-01-02 15:10:27.400708+00	2027-01-02 15:10:27.762744+00
\\273P\\217f\\004m&H\\310\\3619K\\273|\\315\\364\\313z\\337\\274h\\270\\245\\264\\274\\343\\223\\220T\\273\\005\\317	amends-console/flows amends.flows	2027-01-02 15:10:27.344685+00	2027-01-02 15:10:27.762744+00
\\275(q@\\313\\223\\015\\210\\27455[\\351\\332g\\365\\227\\263\\010\\350Z\\374\\245B\\227\\233q\\346\\264\\216uI	amends-console/flows amends.flows	2027-01-02 15:10:27.344678+00	2027-01-02 15:10:27.762744+00
\\322\\214Ad\\302\\0137\\320\\307|\\002\\020'\\2507\\227\\314D\\376,\\253uD014\\354=\\263\\227`\\260	amends-console/flows amends.flows	2027-01-02 15:10:27.369173+00	2027-01-02 15:10:27.762744+00
\\330\\2021A\\302E\\315\\336\\374%\\247\\320\\016\\210\\020~\\327\\320\\221\\015+o\\214m\\270\\377\\351\\314\\270\\273 s	amends-console/flows amends.flows	2027-01-02 15:10:27.080273+00	2027-01-02 15:10:27.762744+00
\\332\\212\\011\\333"\\232SH5\\331\\265\\264\\3011\\023@}\\201\\030\\021\\036r\\224\\371\\221\\315\\227\\340e\\272\\014\\021	amends-console/flows amends.flows	2027-01-02 15:10:26.777185+00	2027-01-02 15:10:27.762744+00
\\335W\\355\\317\\273\\270\\340\\016\\003\\023\\265*\\372D\\\\\\2213\\002~\\261\\313:\\030\\010\\000\\243\\011\\261\\236\\215\\000o	amends-console/flows amends.flows	2027-01-02 15:10:27.183775+00	2027-01-02 15:10:27.762744+00
\\345\\237\\300\\350\\261\\032T\\013.\\232R\\245\\\\hF4j\\304M\\013\\256\\026f\\300\\366\\037\\327o=\\347\\344^	amends-console/flows amends.flows	2027-01-02 15:10:27.595601+00	2027-01-02 15:10:27.762744+00
\\362=\\202\\362K\\362\\364\\305\\273L\\320>\\235\\362\\277\\263~\\207\\356z+^s\\225\\031}\\007\\222\\0249~Y	amends-console/flows amends.flows	2027-01-02 15:10:26.777362+00	2027-01-02 15:10:27.762744+00
\\321|\\002\\307\\356\\271\\241\\352\\016|q\\325\\232\\250\\363\\220<m\\202l\\221\\353\\000=\\231\\354\\035\\034T\\225\\023\\327	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:27.64764+00	2027-01-02 15:10:27.827539+00
n=Q\\007\\030g\\310T\\332~\\223ap\\277Hp+K\\375\\0229 \\300@\\303\\206\\330,\\344r\\365\\374	amends-console/timelines flights.saga-steps	2027-01-02 15:10:27.814744+00	2027-01-02 15:10:27.849087+00
j"\\011\\351\\377 \\006\\344\\032'\\324\\015\\344\\216\\002/}\\250\\225\\225\\207w\\204\\220J,\\355Q\\374\\201\\026\\247	amends-console/timelines flights.saga-steps	2027-01-02 15:10:27.906517+00	2027-01-02 15:10:27.949639+00
\\027\\354\\232\\320\\0221{\\253S_U$\\320#\\034\\031\\276\\216\\265\\026\\177\\331#Esh\\240\\252~|\\337\\025	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:28.000052+00	2027-01-02 15:10:28.044264+00
\\036,\\\\\\243\\241xk\\016b2f\\2756\\177\\020J\\200\\236\\341\\234^\\234\\335\\262\\037\\366\\201\\313\\354\\213MW	amends-console/cases amends.dead-letters	2027-01-02 15:10:27.933099+00	2027-01-02 15:10:28.044264+00
+\\035\\017D\\340\\305@\\032\\0351\\341\\224\\257\\014HbA\\340\\314v\\021\\026o\\236R\\301\\327;\\237\\257\\227\\210	amends-console/flows amends.flows	2027-01-02 15:10:27.985133+00	2027-01-02 15:10:28.044264+00
\\227\\230\\377\\215x\\025\\012\\301_"a\\366\\344E\\215p\\255\\345\\305\\362\\255\\305;{g3%d\\010QX\\017	amends-console/flows amends.flows	2027-01-02 15:10:27.984859+00	2027-01-02 15:10:28.044264+00
\\234\\270\\330\\224\\377\\311\\000L\\277e\\355\\212\\215\\215\\227Hj6\\342$\\327\\312`\\360\\272\\305\\226\\255|@go	amends-console/flows amends.flows	2027-01-02 15:10:27.984294+00	2027-01-02 15:10:28.044264+00
\\312\\247\\217\\340\\312\\215RA\\237\\234~\\302\\202\\214\\231\\304\\202\\305N.~\\247\\026\\246f\\031r\\226\\312\\230\\310\\332	amends-console/flows amends.flows	2027-01-02 15:10:27.897675+00	2027-01-02 15:10:28.044264+00
\\323\\251Q\\034\\327\\021\\202\\362\\\\\\222\\307\\332\\204z\\236'A\\007~\\233\\245\\215\\\\h5$ Y>\\260\\255 	amends-console/flows amends.flows	2027-01-02 15:10:27.883145+00	2027-01-02 15:10:28.044264+00
\\001\\326K\\210\\350\\215_\\017\\334\\336\\364\\305W\\347^\\220;<'D\\262&\\243\\340\\030_\\256\\224\\270\\342\\303A	amends-console/cases amends.dead-letters	2027-01-02 15:10:27.996216+00	2027-01-02 15:10:28.053987+00
"\\366d/\\273\\227Fp\\363yQ\\001\\335\\277\\213\\205\\347\\260i\\353\\370S\\006\\205b\\203\\300\\262\\314\\000\\206\\314	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:28.072841+00	2027-01-02 15:10:28.139569+00
\\023FoP\\006\\200i\\222\\251\\374\\341\\236Q4:N9!\\213\\002 \\231\\270\\274\\263\\255xp\\024"\\274e	amends-console/cases amends.dead-letters	2027-01-02 15:10:28.118038+00	2027-01-02 15:10:28.18828+00
=\\247\\373|N/\\315\\267q\\267\\353\\031C\\323\\234>-2F\\307\\255\\320\\261\\335\\202\\355\\317IH\\203\\203\\363	amends-console/flows amends.flows	2027-01-02 15:10:28.086638+00	2027-01-02 15:10:28.18828+00
Q8ER\\253\\236\\034\\3154\\311Kwj\\231=\\243xOJ\\242W\\377t\\222/\\242\\264[\\270\\007\\031)	amends-console/timelines cars.saga-steps	2027-01-02 15:10:28.116871+00	2027-01-02 15:10:28.18828+00
a2%F\\353\\243J\\370\\0223\\332\\011\\023>\\006\\016\\353\\006\\202\\206\\243g\\330\\205\\221\\326\\234;\\357[lM	amends-console/flows amends.flows	2027-01-02 15:10:28.09572+00	2027-01-02 15:10:28.18828+00
\\260\\340\\262\\020\\\\]\\337\\251\\236;[B\\265\\227\\017W\\303N\\026\\262}e\\256h\\014\\317\\031\\270c\\345\\331F	amends-console/flows amends.flows	2027-01-02 15:10:28.078395+00	2027-01-02 15:10:28.18828+00
\\030\\343\\232\\257rU'5\\005D\\253\\245\\315\\3406\\273"\\305x\\23422\\365\\252\\353\\023\\212\\331\\004\\333\\246\\234	amends-console/timelines cars.saga-steps	2027-01-02 15:10:28.19486+00	2027-01-02 15:10:28.292906+00
_D-\\271]Tc\\350\\204\\333c\\303hQ\\202\\203\\312'\\264\\235D\\260\\270\\025S\\256oR\\224\\210 \\266	amends-console/flows amends.flows	2027-01-02 15:10:28.18928+00	2027-01-02 15:10:28.356237+00
\\221ii\\205\\021\\262\\316\\201\\3070(\\305\\354\\214l\\334\\330\\025\\214\\310\\310H#\\235\\202d<t\\010)\\011\\306	amends-console/cases amends.dead-letters	2027-01-02 15:10:28.214554+00	2027-01-02 15:10:28.356237+00
\\300\\225\\220\\016\\033:R\\274\\2031\\300C(\\023/\\2406\\263\\277#\\304H\\027\\275\\321\\010g\\242||^\\345	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:28.267358+00	2027-01-02 15:10:28.356237+00
\\301\\030\\304\\260\\036\\201\\005uP,7\\022>bl\\016\\344A\\015\\2246a\\355\\353\\265\\304\\011\\332\\002\\324\\266\\232	amends-console/flows amends.flows	2027-01-02 15:10:28.190584+00	2027-01-02 15:10:28.356237+00
\\362\\256*\\211\\007\\012\\376l\\2575Y\\303\\320\\350\\021\\033\\355\\267;\\334\\006{\\321C\\234\\377\\362\\344\\014N\\273E	amends-console/flows amends.flows	2027-01-02 15:10:28.195346+00	2027-01-02 15:10:28.356237+00
\\314\\022\\210\\177\\303g%\\341nM\\310\\3540l 2\\275\\201\\246\\331L9\\023uS\\350X\\274zR\\254+	amends-console/timelines payments.saga-steps	2027-01-02 15:10:28.385109+00	2027-01-02 15:10:28.421129+00
 :F\\025\\342d\\367\\307\\023btO\\222\\242z\\\\\\347m\\302\\234m\\036\\024\\003\\014\\345\\305\\367\\263\\362\\210\\266	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:28.419211+00	2027-01-02 15:10:28.441999+00
\\346\\214\\036"f\\214\\012\\252\\217R\\356nV\\305\\377\\216\\320\\315\\375mG\\374\\0275(\\265B\\333J;\\204\\345	amends-console/timelines flights.saga-steps	2027-01-02 15:10:28.401637+00	2027-01-02 15:10:28.463484+00
C\\031\\234\\244l`\\210\\371\\021\\302`\\017\\340\\027\\301\\303\\320\\246\\032\\267f\\345\\023\\304|\\004p\\350\\330P\\273f	amends-console/timelines payments.saga-steps	2027-01-02 15:10:28.42485+00	2027-01-02 15:10:28.486231+00
\\013j:\\335\\353\\202s\\010\\277\\235ns\\361\\350\\233\\037+\\210\\211\\314\\037{K_\\203\\273U\\360,\\222\\356&	amends-console/timelines cars.saga-steps	2027-01-02 15:10:28.455828+00	2027-01-02 15:10:28.511667+00
|vU)\\033\\342v\\000\\030\\031\\377\\207\\2058\\007\\012\\214\\311p\\205\\225l\\342<%\\\\\\203\\022\\255\\253\\030\\327	amends-console/timelines payments.saga-steps	2027-01-02 15:10:28.514355+00	2027-01-02 15:10:28.536226+00
\\015\\014\\011\\230\\274=\\037\\225\\253\\252\\002Z\\246\\265\\376\\032\\240\\213\\272\\3560\\255\\220P\\277\\316p\\304V`\\247\\344	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:28.557919+00	2027-01-02 15:10:28.575432+00
$\\241P\\256\\203aj\\204\\214i\\363\\246VM\\305\\212\\334F\\025x\\2415#\\256\\326\\266w\\247\\251\\304N7	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:28.582681+00	2027-01-02 15:10:28.627198+00
\\277\\374\\330R\\362\\223I\\253\\365\\351\\326\\237\\246\\3365Qw\\334\\275r*\\345\\365w\\250B\\220\\242&\\354\\237\\345	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:28.990031+00	2027-01-02 15:10:29.002084+00
.\\205\\353\\375\\317\\3527\\240y\\317E\\274{\\333\\024<\\304r\\015.\\022Z\\313\\332!\\341\\324\\243\\000[2\\226	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.016178+00	2027-01-02 15:10:29.06075+00
\\267\\014af\\2554\\0263\\366\\035yPC\\220\\034\\230$z\\273p;\\334\\204\\221\\237\\373\\364\\362\\213\\336\\205]	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.060798+00	2027-01-02 15:10:29.080952+00
\\003Im\\267\\340C\\261\\347\\344\\217\\032\\373w\\030E\\347\\245ol\\320\\014\\236\\214\\321\\343\\351\\017\\244V\\202\\254\\236	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.102603+00	2027-01-02 15:10:29.120381+00
\\034{\\244\\311\\353}\\234\\034=\\302\\300\\336\\222\\324e\\323df\\315\\301A\\227\\324\\017+\\234H\\240\\232\\307\\304\\365	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.14654+00	2027-01-02 15:10:29.159556+00
v\\022\\033\\336^\\200\\2145\\266;L\\032}s\\235\\213\\036\\011\\027\\353>$\\264\\2355\\010\\312.x\\242\\3512	amends-console/timelines cars.saga-steps	2027-01-02 15:10:29.164051+00	2027-01-02 15:10:29.175966+00
\\275\\277\\216\\370q\\317\\255+\\326\\031\\303h\\265\\027 \\215\\276@\\253,\\202M\\310Bf\\327\\004h\\355g)h	amends-console/timelines cars.saga-steps	2027-01-02 15:10:29.182732+00	2027-01-02 15:10:29.192425+00
$\\315\\203y\\214\\003\\221)&7\\335\\316x\\026r\\021km\\011\\254D\\014k\\201}\\350Q\\255\\306\\377\\034\\336	amends-console/timelines payments.saga-steps	2027-01-02 15:10:29.198212+00	2027-01-02 15:10:29.228354+00
9B\\276\\014Z\\247\\275RD\\354C\\331\\275~B\\3034\\224\\362\\376$,\\305\\020\\342\\033\\356\\300(;\\232\\361	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:29.206895+00	2027-01-02 15:10:29.24975+00
k\\350x\\345e\\022\\276\\335\\251@gv\\254\\307\\013RS\\025\\027\\033qE\\253\\234_\\351G\\255\\366\\247\\311\\015	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.235717+00	2027-01-02 15:10:29.284139+00
Q&\\320\\225\\261\\002\\3242\\371\\217\\262\\201\\256\\335K\\271\\012%Uy\\326\\265\\030\\241Qs\\014\\021|\\256\\314\\226	amends-console/cases amends.dead-letters	2027-01-02 15:10:29.319698+00	2027-01-02 15:10:29.327857+00
\\233IQ\\276\\232\\313\\005\\242>S\\321\\214\\353\\004s\\306\\332\\024\\013\\261'"\\255\\327V\\236Y\\263\\200~\\231\\347	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.318765+00	2027-01-02 15:10:29.327857+00
\\357\\352J\\201\\2572W"t\\027\\361\\312\\2604\\276+\\234\\343t\\022\\0301\\362\\015a$!)z\\214\\230\\363	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.331682+00	2027-01-02 15:10:29.3489+00
\\033\\313\\221\\304\\023\\031\\326*VD\\357g\\245x\\0356\\257{\\034\\335\\206\\036z\\225\\211yi\\025J\\034\\263\\177	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.352012+00	2027-01-02 15:10:29.363542+00
wq\\321\\003C\\002\\267\\002.\\252\\320\\271\\031.Xj\\352\\257\\270\\342p\\007^\\320\\035. \\370-\\013P\\210	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.546089+00	2027-01-02 15:10:29.554236+00
\\361B\\354\\256\\331\\316\\352T\\035}<8GW\\376u\\015\\301\\327v8\\252\\336\\310\\200\\212\\302\\245O,\\342a	amends-console/cases amends.dead-letters	2027-01-02 15:10:29.54267+00	2027-01-02 15:10:29.554236+00
\\241f\\336\\236\\301^J\\341m\\275i\\346\\316\\021\\321nNL\\\\\\304\\342p\\252\\247\\023\\251\\230:\\230yN\\011	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:29.660969+00	2027-01-02 15:10:29.686955+00
<k\\205R\\034\\217`b\\250\\025\\202`\\211\\034\\000\\016\\240\\343\\203a\\216\\344\\351\\224>\\015\\373\\352\\327@\\274\\224	amends-console/cases amends.dead-letters	2027-01-02 15:10:29.975692+00	2027-01-02 15:10:30.019346+00
S]M\\350\\3645Z\\372e)\\371\\235(F\\223D\\207\\014MS<cp\\246\\23648+\\274F\\330\\333	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.946318+00	2027-01-02 15:10:30.019346+00
\\204\\277'4\\346\\315\\020T\\237\\236 I\\034t\\230.\\310v\\370A\\347\\245\\263\\244U\\343\\000\\351\\037=N#	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.975108+00	2027-01-02 15:10:30.019346+00
\\220y\\006/\\345\\\\Mx>#Hn\\344\\340X\\204\\310Q\\367\\034\\315\\023\\0147\\274\\027\\307\\022\\340\\330\\3609	amends-console/timelines payments.saga-steps	2027-01-02 15:10:29.948884+00	2027-01-02 15:10:30.019346+00
\\314\\210Q\\275\\012R\\177\\346\\371\\341+Y38,;\\351\\011?\\3468\\316k<\\326fV\\236'\\024+\\224	amends-console/timelines flights.saga-steps	2027-01-02 15:10:30.038555+00	2027-01-02 15:10:30.070946+00
le\\272\\230w'L\\376\\326\\345\\277\\017"\\341\\206\\032O\\237\\230\\331J\\241n\\366m\\203\\222cFX\\351\\027	amends-console/timelines flights.saga-steps	2027-01-02 15:10:30.079484+00	2027-01-02 15:10:30.109834+00
\\376\\031:\\207\\375\\350k0\\032\\351J\\244\\316n\\223H\\3609\\211\\036\\250\\367Q\\217\\366\\301\\357.\\352\\204s>	amends-console/cases amends.dead-letters	2027-01-02 15:10:29.581977+00	2027-01-02 15:10:29.590625+00
N\\257\\003c{\\253\\224\\306\\215\\306\\004\\304/\\000\\335\\351\\203\\232\\007\\333JM)\\353\\250\\232M.\\262\\317\\306T	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.579636+00	2027-01-02 15:10:29.607621+00
\\011\\251#\\324\\252\\337\\257G\\241Wt\\247M\\207:I\\211,`\\375\\354\\212\\207\\352X\\243\\274&kTn\\211	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.687662+00	2027-01-02 15:10:29.718095+00
\\252\\2635\\177U\\302q\\324a\\267mM\\217*7@'@}\\311\\321\\323\\315p\\267\\307\\253k\\001=\\0302	amends-console/timelines flights.saga-steps	2027-01-02 15:10:29.739269+00	2027-01-02 15:10:29.749623+00
\\324\\3163\\027\\035M\\357\\035\\302h\\035hg\\002\\360b\\004\\201\\023\\377\\212\\251\\243.\\2028\\222l\\367s\\304m	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.76617+00	2027-01-02 15:10:29.794497+00
\\207\\364\\322\\372PbzV1\\021{\\031\\015\\367\\004J\\343\\256\\350\\362q)\\021\\2764\\203Lg\\214 h\\342	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:29.809004+00	2027-01-02 15:10:29.83576+00
\\350\\221\\016\\016D\\000\\315\\262\\262\\354\\256\\347S\\033"Fj~\\347\\347&\\312\\342D\\233\\027y\\263\\020\\035\\376\\206	amends-console/timelines cars.saga-steps	2027-01-02 15:10:29.854594+00	2027-01-02 15:10:29.895557+00
\\276\\207\\321`\\320\\212\\233\\346#\\345\\220_HY\\007\\353\\307H/\\227\\351\\375\\223\\376,/\\312"M\\227\\341\\332	amends-console/timelines cars.saga-steps	2027-01-02 15:10:29.911185+00	2027-01-02 15:10:29.933603+00
?w4\\033Z\\256\\366O.\\260\\304p\\364XR\\007\\301+J\\177\\2665\\026\\255\\213\\354\\023\\374UAcA	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:29.934401+00	2027-01-02 15:10:30.001526+00
\\3017\\204\\021\\243^\\354|m.\\025\\342\\351\\275\\330\\316s}\\320\\260\\337\\236p\\220%\\205\\033C\\327\\2223y	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:30.786523+00	2027-01-02 15:10:30.863219+00
\\005\\346\\013H\\277\\213\\363c\\217\\321\\305\\220q:\\367|\\030\\361\\374cH(a\\363\\034\\367\\331zdzv`	amends-console/flows amends.flows	2027-01-02 15:10:30.689343+00	2027-01-02 15:10:30.889794+00
k2W\\305\\365\\002\\021\\264\\360\\022\\250Lye\\314\\377a\\362\\252\\343\\203\\217\\027\\202K\\363\\3465\\253\\375\\275\\341	amends-console/flows amends.flows	2027-01-02 15:10:30.689232+00	2027-01-02 15:10:30.889794+00
v-\\363l\\236\\360\\223R\\313\\367\\343\\334\\227O\\333Nc\\2414\\274\\037P\\025\\355\\027\\247\\251\\227\\012\\002\\256\\034	amends-console/flows amends.flows	2027-01-02 15:10:30.689347+00	2027-01-02 15:10:30.889794+00
\\246F\\362S\\027\\235\\322\\354\\356\\247\\022\\255\\240\\376\\037\\257Qi\\205[J\\253R6\\217\\003\\313\\321\\356Y3\\350	amends-console/timelines flights.saga-steps	2027-01-02 15:10:30.880859+00	2027-01-02 15:10:30.930948+00
\\265=&\\377\\010r\\013\\370n0\\322"\\223\\205\\207h\\230J]\\034S\\206\\201\\231[A8qd\\235\\374?	amends-console/timelines flights.saga-steps	2027-01-02 15:10:30.97313+00	2027-01-02 15:10:31.017375+00
\\371#VR.G(\\347\\317\\307\\263S\\026\\257\\004W\\013\\032\\206V:\\267\\372\\021\\270\\177\\245#>\\206\\301s	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:31.040678+00	2027-01-02 15:10:31.084477+00
\\360\\031\\313\\025]/\\241\\0069\\020\\247\\322\\213\\230*~\\377\\310\\357ab\\336\\347.-\\223n\\252}\\363\\323>	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:31.141743+00	2027-01-02 15:10:31.21993+00
\\036\\200\\305R\\217\\012\\215\\2463\\260IT\\212\\022]\\356\\356\\303cu\\307\\307L8,\\246\\371 H\\301s\\374	amends-console/timelines cars.saga-steps	2027-01-02 15:10:31.267875+00	2027-01-02 15:10:31.480792+00
\\276\\017X\\351\\323~2\\232\\202Z\\362\\307\\313\\216z\\241o\\221\\224\\3737\\302%\\207\\005\\200|.\\301\\310\\336C	amends-console/timelines cars.saga-steps	2027-01-02 15:10:31.536239+00	2027-01-02 15:10:31.594748+00
w\\024 \\267\\262\\366l\\250\\342\\010Z\\235\\001\\360\\215E\\274\\253\\322\\300\\327\\007X \\242o\\346*r\\376cl	amends-console/timelines payments.saga-steps	2027-01-02 15:10:31.634582+00	2027-01-02 15:10:31.683272+00
\\323\\013\\267R,X\\030\\240\\311c\\200i\\241"$\\327B5\\336\\333\\2632\\031\\022bpL,2\\364\\340T	amends-console/timelines payments.saga-steps	2027-01-02 15:10:34.667955+00	2027-01-02 15:10:34.725995+00
\\021\\240y\\313QFZ\\\\\\242\\362\\253w\\2258\\306r\\333\\367\\204\\267\\360=\\224\\357/\\250T)\\242y\\220\\236	amends-console/timelines payments.saga-steps	2027-01-02 15:10:34.928506+00	2027-01-02 15:10:34.970299+00
\\231\\231\\227f_\\323\\353\\015\\2669\\306\\311\\375\\301:c\\230\\000\\200\\260A\\311#7\\375\\243\\231t\\277\\357\\377\\201	amends-console/timelines payments.saga-steps	2027-01-02 15:10:35.03935+00	2027-01-02 15:10:35.062457+00
\\207\\213\\373-\\333\\372,\\206\\311\\267\\270\\020\\216\\343]#\\022W\\031\\206\\305\\236\\270\\321X\\344S\\214\\351\\375\\307'	amends-console/timelines payments.saga-steps	2027-01-02 15:10:35.699206+00	2027-01-02 15:10:35.731889+00
\\234>.\\032\\224:\\373\\204Bm\\022\\324\\3611\\2649\\344:W\\233\\351q/\\241le\\311H\\010\\363\\010\\205	amends-console/cases amends.dead-letters	2027-01-02 15:10:35.700337+00	2027-01-02 15:10:35.772915+00
-(\\273\\345\\300I\\210Z\\334!\\024\\267>n\\337.\\325Y\\205\\355\\216\\304>\\275\\322:\\264\\012\\330+\\253\\037	amends-console/flows amends.flows	2027-01-02 15:10:36.364596+00	2027-01-02 15:10:36.444135+00
p'A213D\\0318;)s\\0123c:I\\020_&vG^\\257\\357\\037\\347\\200r\\341\\370\\025	amends-console/flows amends.flows	2027-01-02 15:10:36.364592+00	2027-01-02 15:10:36.444135+00
\\212\\351\\013\\321\\242\\024\\243\\266f\\305\\205_\\370\\222O\\023\\311f\\012\\006\\335tu\\214b\\351\\226\\314)\\373yU	amends-console/flows amends.flows	2027-01-02 15:10:36.364455+00	2027-01-02 15:10:36.444135+00
\\321\\201\\313G\\003\\200\\255\\344%\\024\\356\\015\\233a\\250\\032mi\\341\\342\\212*\\233P\\344X\\341\\300\\023\\254\\022O	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:36.506963+00	2027-01-02 15:10:36.644755+00
\\003\\257\\251[\\236\\273\\033\\000\\320\\\\\\0202\\200\\313\\252nj\\011|a\\342\\271{\\036Sc\\361\\037\\233\\011?\\322	amends-console/timelines flights.saga-steps	2027-01-02 15:10:36.726024+00	2027-01-02 15:10:36.76131+00
ZF1\\2317\\030\\332D\\270g\\301\\233\\227\\227\\365:t\\323\\271\\370\\025K\\206j\\3207\\213\\347\\327\\375\\230\\017	amends-console/timelines flights.saga-steps	2027-01-02 15:10:36.774253+00	2027-01-02 15:10:36.811085+00
O\\277G\\234\\351\\276\\313\\262\\341\\342wu\\313)\\360G\\0272C\\255\\036\\\\\\262G,\\330-\\322\\031P\\261 	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:36.81686+00	2027-01-02 15:10:36.89019+00
\\032e\\0147e\\230\\032\\315\\307\\231\\360\\3559\\255\\007\\330\\323*\\203\\321\\244\\034\\013\\374\\035l\\375ve\\206$%	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:36.899901+00	2027-01-02 15:10:36.928715+00
\\377\\300\\027\\340\\005UM\\025\\230\\212\\340\\271\\345\\363\\317U/\\220\\336\\217\\262\\177L\\365V'|t\\342\\013\\006h	amends-console/timelines cars.saga-steps	2027-01-02 15:10:36.92524+00	2027-01-02 15:10:36.974659+00
\\221\\216,\\010}\\007\\3036l\\262\\364\\344\\002\\372\\301\\370=\\246\\021S\\233M\\006,\\007\\266..\\036\\364\\343\\312	amends-console/timelines cars.saga-steps	2027-01-02 15:10:36.955704+00	2027-01-02 15:10:36.998126+00
\\375\\3632\\231\\372S\\265\\373\\346}\\016\\377\\330\\031 B\\027\\343,\\221\\304\\027t\\032yj\\0310T\\002\\\\\\300	amends-console/timelines payments.saga-steps	2027-01-02 15:10:36.991606+00	2027-01-02 15:10:37.045968+00
\\017\\021\\266z\\3265\\264sb\\365\\004N\\004i\\361YPF\\210\\217\\021I\\204^\\340G$\\361\\365\\323\\274\\371	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:37.044828+00	2027-01-02 15:10:37.20294+00
\\027g \\224\\202\\354\\327\\237\\345\\246\\300\\344#\\255o\\247Js\\034\\257\\235\\246$r\\033\\227\\203\\217\\222\\2265+	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:36.994856+00	2027-01-02 15:10:37.20294+00
-~;y\\207\\301\\360W\\354\\223\\254\\337e\\277j1\\264Y\\264\\231b\\367b\\257\\231\\220\\010]\\037\\236\\222\\217	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:37.161216+00	2027-01-02 15:10:37.243409+00
eG\\362X\\307f;\\235\\357j\\300\\265\\214\\274x\\021d\\0269}\\035\\335\\364v\\376\\363n\\023@\\016\\320O	amends-console/timelines flights.saga-steps	2027-01-02 15:10:37.254136+00	2027-01-02 15:10:37.3943+00
R\\271F\\345\\324\\262*1\\217\\036\\001\\357\\010\\254\\035\\263k7\\237\\340Dq\\353\\313\\372\\004\\314\\357{y\\332\\263	amends-console/timelines flights.saga-steps	2027-01-02 15:10:37.382416+00	2027-01-02 15:10:37.421597+00
\\011\\3719\\225\\255\\220G\\220\\004\\005\\311b\\263\\375\\202\\245&^\\013\\361=j\\277\\001\\244\\206\\241fJ\\231\\261`	amends-console/flows amends.flows	2027-01-02 15:10:38.127509+00	2027-01-02 15:10:38.16616+00
7\\233\\212\\374<\\271\\265\\225\\013\\372\\220\\036\\251*\\225\\033\\363\\237\\246h\\341\\376\\277\\265\\265\\006\\211b\\313\\263\\375\\234	amends-console/flows amends.flows	2027-01-02 15:10:38.127627+00	2027-01-02 15:10:38.16616+00
\\211V\\216;\\254\\003xoa{1\\320\\304\\214\\371\\216\\202\\301\\226\\367\\306%\\303\\343\\017B\\324\\324\\357\\344b\\231	amends-console/flows amends.flows	2027-01-02 15:10:38.127623+00	2027-01-02 15:10:38.16616+00
\\0343C\\011\\344\\247\\214U`\\014$\\376:?\\347\\236O\\355(}g\\270\\\\B\\000|Ytk\\330\\234 	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:38.313441+00	2027-01-02 15:10:38.384737+00
w6\\323\\304\\320]IT\\354\\253\\217\\270:2\\322M.K\\364\\243T.\\243\\370\\21394?\\010\\271q\\342	amends-console/timelines flights.saga-steps	2027-01-02 15:10:38.461381+00	2027-01-02 15:10:38.500854+00
Xp\\0034\\005C\\310\\363l\\330\\037\\322@\\015ik\\334\\005\\016\\327\\206\\220\\017\\215\\301p\\002\\356\\237\\217\\223\\000	amends-console/timelines flights.saga-steps	2027-01-02 15:10:38.50348+00	2027-01-02 15:10:38.535664+00
=\\226\\326\\353\\000\\353"\\001\\266\\025g\\256\\233\\256\\314\\366\\340\\365b\\324P\\217\\242[\\315\\037c\\022e\\310\\345\\254	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:38.559233+00	2027-01-02 15:10:38.664566+00
\\251\\215\\372\\005\\312~}\\346J\\017\\265\\010\\257\\027\\013\\014\\205;_\\312\\360\\020+Z\\255\\231?`\\3528\\306\\017	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:38.606724+00	2027-01-02 15:10:38.740516+00
\\330\\3710\\3304Ww\\301\\261U\\337\\243\\325AlM\\2546h#\\026\\350 !\\267\\233\\260\\224\\231\\252L\\013	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:38.823529+00	2027-01-02 15:10:38.870859+00
=\\243\\360\\032\\240\\222aB\\013\\017\\334\\222\\314m7\\346\\340\\245\\356\\243\\243\\272\\371\\316k\\361\\3659\\273\\265\\367\\220	amends-console/flows amends.flows	2027-01-02 15:10:42.049606+00	2027-01-02 15:10:42.125901+00
\\347\\035:\\315w\\274\\374\\210\\211\\032\\301\\306|\\371\\320{\\344%l/\\223e\\211@\\004K\\020\\217\\361U\\252\\351	amends-console/flows amends.flows	2027-01-02 15:10:42.049617+00	2027-01-02 15:10:42.125901+00
\\351\\016X\\\\\\330\\230\\360\\027\\320\\334CH8\\370\\344\\340x\\253\\344\\340\\374\\207\\314\\034}\\265\\352\\017\\360\\220\\345\\267	amends-console/flows amends.flows	2027-01-02 15:10:42.049377+00	2027-01-02 15:10:42.125901+00
\\2169\\370W\\324\\315\\212U#-\\212y\\371/\\316A\\032\\026,\\3302\\377\\264\\317\\210\\255\\254\\\\\\203\\220\\315\\302	amends-console/cases amends.dead-letters	2027-01-02 15:10:42.512197+00	2027-01-02 15:10:42.55442+00
\\331\\364\\213\\313\\213\\221\\225D\\266\\377\\375\\362\\355\\004&\\312+&\\235\\205\\234\\302/(\\275\\030\\353\\253\\273\\346\\012%	amends-console/cases amends.dead-letters	2027-01-02 15:10:42.512326+00	2027-01-02 15:10:42.561303+00
\\260\\336\\025\\217\\022\\357\\330\\0052\\321\\227F\\313T\\316\\313\\244j\\267\\257\\264\\013\\320hNH\\025\\334\\030q\\223\\364	amends-console/cases amends.dead-letters	2027-01-02 15:10:42.809867+00	2027-01-02 15:10:42.841485+00
\\001\\365\\311\\3370+\\224\\016\\257\\226\\021\\247#\\300p\\371\\006\\210+\\312=\\356h\\0345\\212\\362o\\320\\320\\377\\242	amends-console/cases amends.dead-letters	2027-01-02 15:10:42.810946+00	2027-01-02 15:10:42.853471+00
\\267l\\333\\253\\233\\242p\\305\\256'f\\006\\323 \\004\\252\\311\\032\\230\\321\\334\\372['o\\336A`\\302\\225;k	amends-console/cases amends.dead-letters	2027-01-02 15:10:43.129525+00	2027-01-02 15:10:43.158624+00
S\\006\\364\\242\\232\\316\\015\\226.\\355\\323\\324\\007A\\370\\323\\006B\\273\\232\\241\\246\\2323\\3139\\213\\303=\\324P\\266	amends-console/cases amends.dead-letters	2027-01-02 15:10:43.129629+00	2027-01-02 15:10:43.165019+00
7\\317\\207^\\210%w\\177k\\327\\316X[\\366\\351,\\307\\3754d\\242T\\021\\002\\316=2\\345\\254\\027\\330\\331	amends-console/cases amends.dead-letters	2027-01-02 15:10:43.383564+00	2027-01-02 15:10:43.408216+00
\\363V\\264\\232N\\326\\260\\034\\310\\015y\\333\\267\\274\\267<\\266\\215\\225N\\374\\202\\341\\035\\237\\236\\252\\314\\374\\315x\\322	amends-console/cases amends.dead-letters	2027-01-02 15:10:43.383593+00	2027-01-02 15:10:43.419486+00
50\\200\\260)\\326\\177"\\004Y\\275\\367\\351]\\321\\365d\\022f\\273\\372c\\214"\\221\\230\\027W4<\\334\\330	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:43.756305+00	2027-01-02 15:10:43.819768+00
\\377\\266\\326\\033& \\250\\345\\026J8pn\\244\\273\\340\\302\\310[\\357H\\242!8\\005\\305Fl\\002\\212\\211\\015	amends-console/timelines flights.saga-steps	2027-01-02 15:10:43.807849+00	2027-01-02 15:10:43.868226+00
c\\202g\\016<d\\262\\000\\370\\031#\\272\\005\\272Y\\230\\024\\204-\\276\\02270\\372\\001\\213Yy\\252\\301\\011-	amends-console/timelines flights.saga-steps	2027-01-02 15:10:43.89054+00	2027-01-02 15:10:43.929959+00
0-Ra\\202d\\211_\\261R\\342\\013\\271$v\\017\\357\\327X2\\344\\003\\235\\345\\331\\017<\\220on\\352+	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:43.932415+00	2027-01-02 15:10:44.045265+00
\\376\\256\\022\\346 \\327\\011J\\304\\262\\352\\273U\\036\\005\\337`\\010\\034Z\\302h\\036\\031\\221Z\\264\\021\\024\\332\\206\\257	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:44.04756+00	2027-01-02 15:10:44.074566+00
&\\255\\2436g\\0008\\024\\222\\231\\\\\\000\\370C6u\\000\\275$G\\226:\\006\\227\\2374\\244\\272\\377\\317\\211\\341	amends-console/timelines cars.saga-steps	2027-01-02 15:10:44.09571+00	2027-01-02 15:10:44.131612+00
\\321\\354D*L\\021\\266\\304P\\034\\251ij<?o\\371\\212S\\010\\355\\024[\\225\\365\\257\\354w\\007\\305\\304\\227	amends-console/timelines flights.saga-steps	2027-01-02 15:10:51.400019+00	2027-01-02 15:10:51.441226+00
p\\376'(\\226\\206a\\364\\030'\\207:\\212\\302\\371\\007\\303/3\\336!\\257\\227T)4\\006~\\354mO\\371	amends-console/timelines flights.saga-steps	2027-01-02 15:10:51.445824+00	2027-01-02 15:10:51.500182+00
R\\344i`\\345\\331\\212\\266\\373\\317\\364~u\\021\\340\\264/\\303\\015Z\\246\\261\\212w\\263\\023fC\\262G\\2224	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:51.498638+00	2027-01-02 15:10:51.526389+00
o\\213\\376\\265\\371\\315$\\256k)\\217\\262\\000X\\032\\310\\312r\\336\\021C\\3132\\010\\216/\\372%\\360\\335\\317\\304	amends-console/timelines cars.saga-steps	2027-01-02 15:10:44.170581+00	2027-01-02 15:10:44.257241+00
\\3504&\\021\\016<6\\340\\215\\037$\\217^T8\\027\\004\\024\\335\\333$\\255\\252!\\230VH\\001\\350w\\377m	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:44.25699+00	2027-01-02 15:10:44.335495+00
O\\205\\241\\024\\372\\330h@H/,O\\376\\256\\361\\231i>R\\016\\012\\314tjcV\\204pr\\333D\\364	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:44.276138+00	2027-01-02 15:10:44.479982+00
Z'\\033\\322\\225-<\\021\\233J\\221)\\362\\325c\\255\\374\\252\\010v\\204\\311%+\\2674\\370Z\\217J\\\\\\374	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:44.35018+00	2027-01-02 15:10:44.479982+00
\\204\\273\\005we\\023\\277\\234\\337\\300\\207\\265y\\307\\014JD\\325\\025H\\200\\035\\177\\033\\220\\265aT\\036\\310y\\204	amends-console/timelines payments.saga-steps	2027-01-02 15:10:44.313878+00	2027-01-02 15:10:44.479982+00
#\\021*\\242/\\205\\267\\240\\003\\231\\223\\015\\211\\253\\017\\361bu\\211\\325A\\001l\\242\\031\\342\\177\\005N8\\250|	amends-console/flows amends.flows	2027-01-02 15:10:45.408089+00	2027-01-02 15:10:45.517469+00
\\361\\252"\\352\\236\\230D\\261\\245\\030g\\362\\333<D\\341\\217\\311\\313LeV\\206\\347i\\260\\233\\320<\\376\\240\\242	amends-console/flows amends.flows	2027-01-02 15:10:45.408204+00	2027-01-02 15:10:45.517469+00
M\\036\\327\\036\\335<#\\211\\330\\014\\370\\265\\301\\221\\203^b\\356\\361\\264\\011\\337~\\266\\254C\\200\\211\\371\\\\\\364\\204	amends-console/timelines flights.saga-steps	2027-01-02 15:10:45.649947+00	2027-01-02 15:10:45.726252+00
\\032\\213o\\275\\327\\232OK\\245"\\347\\344\\317\\307\\316YS\\253\\203\\366\\255\\374\\332\\255\\272w\\266\\354\\377@~\\036	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:46.001858+00	2027-01-02 15:10:46.041029+00
\\2771+ \\344\\320\\015V\\342\\255\\203A\\211z\\323\\207|\\3646F\\355\\031\\363%\\312l\\317\\314\\343{=\\032	amends-console/timelines cars.saga-steps	2027-01-02 15:10:46.081365+00	2027-01-02 15:10:46.114471+00
\\261,\\201\\201\\033\\371\\313\\331\\377\\326\\240Q>"\\315\\377m-\\246\\025\\350N:P\\033\\215\\336Y\\001+%N	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:49.935313+00	2027-01-02 15:10:49.966688+00
\\223/\\200\\255\\246\\213\\313\\3402\\213\\354\\021\\373I!B\\3665Cz1M}\\003\\350\\011\\332\\020\\011\\302\\025Z	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:50.022913+00	2027-01-02 15:10:50.046301+00
\\311Tq\\022$$6\\375\\227u\\376\\2500%'l\\324\\017\\255R\\264\\240\\244\\353\\022\\256-\\377^k\\207\\023	amends-console/timelines cars.saga-steps	2027-01-02 15:10:50.067647+00	2027-01-02 15:10:50.112796+00
\\030]\\223k)\\217[\\346\\351\\215\\237V\\002\\003\\200\\254I\\247\\336\\334\\000\\276\\321\\213\\012>\\302\\250t\\277\\336\\204	amends-console/timelines cars.saga-steps	2027-01-02 15:10:50.115111+00	2027-01-02 15:10:50.152378+00
\\302\\003\\212_\\314.N>4\\020\\355\\237!\\320^\\320\\003\\235W\\230N\\240\\027$8\\003\\207v\\035\\375s{	amends-console/timelines payments.saga-steps	2027-01-02 15:10:50.140389+00	2027-01-02 15:10:50.191612+00
\\375p/\\310\\002\\0156p\\211\\311\\362\\012\\223\\224\\027M#;\\036\\312m\\253\\350\\322\\3009n\\270\\321l\\032j	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:50.292507+00	2027-01-02 15:10:50.369331+00
\\022\\303T*{\\036N\\375\\030\\207\\3710v\\264\\033\\246\\206\\325\\207\\254v>m\\372_\\034B\\323\\201`\\021\\310	amends-console/timelines cars.saga-steps	2027-01-02 15:10:50.321199+00	2027-01-02 15:10:50.436599+00
\\235%\\251\\026|fT\\217\\030"9~!P\\305M\\366\\223\\203\\023\\352|\\356\\235\\355\\035x\\371\\317+\\223\\364	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:50.352994+00	2027-01-02 15:10:50.436599+00
-\\224|\\261I\\\\\\012\\277V'\\022\\240Ni\\242\\263\\364\\362\\325\\341?\\037(\\001Vf\\021\\362\\324g\\306!	amends-console/timelines flights.saga-steps	2027-01-02 15:10:50.461532+00	2027-01-02 15:10:50.524569+00
/\\260\\253T#\\261\\366\\314eh\\250e\\203\\346\\274\\370\\014\\014g9p\\000,\\025*B\\220\\\\\\004\\2031\\001	amends-console/timelines flights.saga-steps	2027-01-02 15:10:50.377981+00	2027-01-02 15:10:50.524569+00
\\000Y\\025\\313\\363x:Z\\270\\021\\010\\015\\026\\246\\255\\237\\225\\332\\243\\270+r\\337\\024W$\\231-\\256'\\356q	amends-console/cases amends.dead-letters	2027-01-02 15:10:51.225226+00	2027-01-02 15:10:51.251162+00
\\375\\024\\310O}\\325\\016\\\\\\360h(\\354\\376\\306Y\\007\\375L\\200\\036\\310o7\\2041a\\266/\\237&\\020\\334	amends-console/cases amends.dead-letters	2027-01-02 15:10:51.2274+00	2027-01-02 15:10:51.251162+00
\\015xa\\375\\221_\\236AB\\022"\\247m\\302o\\307\\226\\024,\\331\\031/\\204\\032]Q\\001\\262C\\240\\377K	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:51.371016+00	2027-01-02 15:10:51.395323+00
\\220\\026\\202R!?\\225\\362b\\215\\005\\203\\257l@\\2639\\0130\\3634\\347\\177:/k\\222Xz\\257\\013\\360	amends-console/timelines flights.saga-steps	2027-01-02 15:10:44.501702+00	2027-01-02 15:10:44.593864+00
7G)T$\\035<Wd\\312"\\315\\230}\\257\\3639\\306=\\333u\\363.:\\030\\220\\272\\210N;\\210q	amends-console/cases amends.dead-letters	2027-01-02 15:10:44.675781+00	2027-01-02 15:10:44.730294+00
\\243\\367R\\230w\\331\\01355\\236\\214\\374_|Q\\270\\3173U6w\\335\\316#\\3506\\344\\350\\000\\227\\203\\254	amends-console/timelines flights.saga-steps	2027-01-02 15:10:44.660988+00	2027-01-02 15:10:44.730294+00
\\014\\004\\275;0\\3269\\351\\223\\027}X0\\300\\035`]8="\\2721oY\\270\\271\\332v\\367\\233\\242\\273	amends-console/timelines payments.saga-steps	2027-01-02 15:10:46.290202+00	2027-01-02 15:10:46.318032+00
*\\340f\\003\\226s\\005\\222\\317\\360\\264\\351\\012\\017g\\302\\003\\337\\232(20\\244\\264\\350\\207\\226\\340\\275\\032\\363S	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:46.381537+00	2027-01-02 15:10:46.532969+00
\\233\\350\\355\\337\\253\\033\\024[\\373?hp\\035\\030B\\225m\\352s\\267\\255r\\264\\034C\\250\\272\\2313.\\206\\225	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:49.652604+00	2027-01-02 15:10:49.781764+00
\\366\\026i\\032\\273z\\302\\303/\\340\\247\\214\\024\\221\\312\\300)\\\\\\206\\024\\362\\246\\331\\013,\\277T\\026\\3423|\\375	amends-console/timelines flights.saga-steps	2027-01-02 15:10:49.821368+00	2027-01-02 15:10:49.847678+00
\\003\\255\\277H\\033\\321\\333\\223\\251\\223L:D\\332LA\\020\\275\\371\\000V\\334\\237\\254\\033\\204\\245\\033\\200\\267\\346\\320	amends-console/timelines cars.saga-steps	2027-01-02 15:10:50.46326+00	2027-01-02 15:10:50.606852+00
\\036l\\211\\222\\352\\373uLy\\205\\214\\306\\322\\204\\033\\265\\257\\200\\207\\356'\\250\\203j\\267*+\\322\\263\\251\\225\\201	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:50.529113+00	2027-01-02 15:10:50.606852+00
\\221\\031\\001\\317\\321}{cU\\322D4\\230\\376?\\263\\2214\\323w@\\2607\\034\\3751F\\312@&<\\234	amends-console/timelines bookings.saga-steps	2027-01-02 15:10:45.510051+00	2027-01-02 15:10:45.555721+00
e\\\\\\215J\\316\\032\\346\\301\\347Z\\313\\203\\031Q.q\\375\\0235-\\232\\014\\024k\\313IAC5,<\\322	amends-console/timelines flights.saga-steps	2027-01-02 15:10:45.804618+00	2027-01-02 15:10:45.839426+00
\\022\\303\\020U\\252\\356\\375\\340.\\004\\357G\\305\\216\\022^4-\\272JK\\015\\370\\203\\362\\275\\343,\\364!\\247\\014	amends-console/timelines hotels.saga-steps	2027-01-02 15:10:45.872678+00	2027-01-02 15:10:45.970286+00
5\\317l@\\237\\214?VE\\336\\343\\024\\260\\267\\202\\003\\266A!\\372yq\\350V\\245\\207\\000G\\217\\223\\201\\267	amends-console/timelines cars.saga-steps	2027-01-02 15:10:46.158799+00	2027-01-02 15:10:46.191141+00
sS\\240\\203\\251\\011\\021\\260i9\\301\\223\\2624\\023\\247,\\016\\2531F\\006\\325\\365\\010j\\200\\276\\327\\356\\312~	amends-console/timelines payments.saga-steps	2027-01-02 15:10:46.217665+00	2027-01-02 15:10:46.257163+00
=\\302\\214\\303iil\\247\\345Y\\344j\\301\\345\\336\\001\\376p=\\322\\223-&>6\\330\\352:j\\260\\243\\344	amends-console/timelines notifications.saga-steps	2027-01-02 15:10:49.410309+00	2027-01-02 15:10:49.452182+00
'JO\\336\\201\\343\\257F\\316\\237m\\304\\356\\245\\263\\001{\\372\\255Hg\\243\\305r\\334\\334\\277\\322HW\\350\\200	amends-console/timelines flights.saga-steps	2027-01-02 15:10:49.867656+00	2027-01-02 15:10:49.917137+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	amends_demo_console_d5e1d95f
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt) FROM stdin;
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:25.872859+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	24015	2027-01-02 15:10:27.055432+00	4815b35c-016c-41a2-9e3c-b3f93be6ce0f	amends.commands	6abdd8fd-ad94-4e88-987f-3e48e8bc747d	amends.command	{"id":"6abdd8fd-ad94-4e88-987f-3e48e8bc747d","service":null,"case":null,"target":{"kind":"service"},"action":"announce","decision":{"author":"amends-console","reason":"the console's database is new"}}	{"traceparent": "00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01", "content-type": "application/json"}
2	24510	2027-01-02 15:10:29.41723+00	84701428-b3b8-4f04-a48b-ca3219d6a22a	amends.commands	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	amends.command	{"id":"4c5df000-f2a4-4c6e-9533-5a9daa34994f","service":"hotels","case":"480f9fc1-e37a-e5fc-f3fc-ba6010fb599d","target":{"kind":"saga","flow":"trip","version":1,"saga":"T-1042","step":"hotel"},"action":"retry","decision":{"version":4,"author":"on-call","reason":"the password is renewed"}}	{"traceparent": "00-3236604e638a442cae6cf471bb092d9c-96c2b844281c5f81-01", "content-type": "application/json"}
3	25905	2027-01-02 15:10:42.655878+00	c54180b0-a5ba-4f51-914c-4c0cd72aecbd	amends.commands	936db564-79d1-4c58-8e8d-1d2c46e47f19	amends.command	{"id":"03413e0b-f873-4d5c-b99c-b57f23bcb801","service":"notifications","case":"936db564-79d1-4c58-8e8d-1d2c46e47f19","target":{"kind":"record"},"action":"discard","decision":{"version":1,"author":"on-call","reason":"cut short"}}	{"traceparent": "00-f04b42ac9922488c80d9a5a30ef3b61c-8d2c5a47a1c285b8-01", "content-type": "application/json"}
4	26743	2027-01-02 15:10:51.045529+00	63861c1b-23f1-4ac8-9a5a-bb74deb506e8	amends.commands	eeb8ff91-185c-4a61-8abb-e488ce11ffa9	amends.command	{"id":"eeb8ff91-185c-4a61-8abb-e488ce11ffa9","service":"hotels","case":null,"target":{"kind":"step","flow":"trip","step":"hotel"},"action":"pause","decision":{"author":"on-call","reason":"maintenance"}}	{"traceparent": "00-4b9a977fc750422fbdfa509e666793a3-a0d63da0062832cc-01", "content-type": "application/json"}
5	26839	2027-01-02 15:10:51.836233+00	0a9c94c1-bd3f-426b-a082-1d8ae2600836	amends.commands	f3f0904f-e2d2-37af-a762-e53c43db6b71	amends.command	{"id":"e42d8923-5be0-4fd7-8f3d-24ea2d3564e7","service":"flights","case":"f3f0904f-e2d2-37af-a762-e53c43db6b71","target":{"kind":"saga","flow":"trip","version":1,"saga":"T-1047","step":"flight"},"action":"retry","decision":{"version":4,"author":"on-call"}}	{"traceparent": "00-0c851ebe52334ffe9a4938cb575e5d58-a9d970d9e46610f7-01", "content-type": "application/json"}
\.


--
-- Data for Name: parked; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.parked (id, created_at, event_id, topic, key, type, payload, headers, state, error, refused_at, retry_at, case_id) FROM stdin;
\.


--
-- Data for Name: partitions; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.partitions (service, topic, partition, topic_id) FROM stdin;
amends-console	amends.commands	0	de4d62d6-d72d-4afd-8e2a-86344228da83
amends-console	amends.commands	1	de4d62d6-d72d-4afd-8e2a-86344228da83
amends-console	amends.commands	2	de4d62d6-d72d-4afd-8e2a-86344228da83
amends-console	amends.dead-letters	0	dad8192b-7e44-403d-9fef-fda1424ff943
amends-console	amends.dead-letters	1	dad8192b-7e44-403d-9fef-fda1424ff943
amends-console	amends.dead-letters	2	dad8192b-7e44-403d-9fef-fda1424ff943
amends-console	amends.flows	0	2cddb6a6-aa1e-458a-a308-d916d6b1dcc6
amends-console	bookings.saga-steps	0	68f39200-b5f9-44f5-9404-e2fb3d287a2e
amends-console	bookings.saga-steps	1	68f39200-b5f9-44f5-9404-e2fb3d287a2e
amends-console	bookings.saga-steps	2	68f39200-b5f9-44f5-9404-e2fb3d287a2e
amends-console	cars.saga-steps	0	996acdb4-807b-4996-8aed-918546f36d92
amends-console	cars.saga-steps	1	996acdb4-807b-4996-8aed-918546f36d92
amends-console	cars.saga-steps	2	996acdb4-807b-4996-8aed-918546f36d92
amends-console	flights.saga-steps	0	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
amends-console	flights.saga-steps	1	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
amends-console	flights.saga-steps	2	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
amends-console	hotels.saga-steps	0	a49df82b-4ad9-456c-81ea-5cb42bff047d
amends-console	hotels.saga-steps	1	a49df82b-4ad9-456c-81ea-5cb42bff047d
amends-console	hotels.saga-steps	2	a49df82b-4ad9-456c-81ea-5cb42bff047d
amends-console	notifications.saga-steps	0	4459eb47-214b-4c31-a12d-7aff5f50e491
amends-console	notifications.saga-steps	1	4459eb47-214b-4c31-a12d-7aff5f50e491
amends-console	notifications.saga-steps	2	4459eb47-214b-4c31-a12d-7aff5f50e491
amends-console	payments.saga-steps	0	ba57df85-2186-4e48-9ff0-0f1565cd4749
amends-console	payments.saga-steps	1	ba57df85-2186-4e48-9ff0-0f1565cd4749
amends-console	payments.saga-steps	2	ba57df85-2186-4e48-9ff0-0f1565cd4749
\.


--
-- Data for Name: pauses; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.pauses (service, flow, step, version, since, reason, probe_every, probe_at) FROM stdin;
\.


--
-- Data for Name: queue; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.queue (task, place, topic, partition, "offset", key, headers, payload, is_behind_horizon, copy_of) FROM stdin;
\.


--
-- Data for Name: relay_cursor; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_cursor (only_row, sent, sending, through_id, highest_id, saved_at, saved_by, cluster) FROM stdin;
t	26846:26846:	26846:26846:	0	5	2027-01-02 15:10:52.083463+00	26846	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-21953-af35755f	561b530a-5629-46e5-b267-9b165bcc2213	2027-01-02 15:11:01.298614+00
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at) FROM stdin;
\.


--
-- Data for Name: scheduled; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.scheduled (event_id, due_at, place, topic, key, type, payload, headers) FROM stdin;
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.tasks (id, worker, due_at, lease, attempts, suspect, tried_at, last_error, case_id, case_version, flow, saga, step, phase, fingerprint) FROM stdin;
\.


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.alerts (id, case_id, is_escalation) FROM stdin;
2	4e150b49-59b7-280d-f786-26085333c70b	f
3	0a54aaa8-92b2-98c4-84ae-9b81ce113da5	f
4	72ecfd6a-2601-47e8-a05c-8acfe948a293	f
5	936db564-79d1-4c58-8e8d-1d2c46e47f19	f
6	a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	f
7	74e8a217-1a9a-454b-b5de-c1a2b2256381	f
8	f3f0904f-e2d2-37af-a762-e53c43db6b71	f
9	28609ac3-8b36-7622-2dec-93dec574ad96	f
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.audit (id, at, author, action, target, detail) FROM stdin;
1	2027-01-02 15:10:27.027749+00	amends-console	announce		the console's database is new
2	2027-01-02 15:10:29.414678+00	on-call	retry	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	the password is renewed
3	2027-01-02 15:10:30.399426+00	on-call	assign	4e150b49-59b7-280d-f786-26085333c70b	sales
4	2027-01-02 15:10:30.400678+00	on-call	add a note	4e150b49-59b7-280d-f786-26085333c70b	\N
5	2027-01-02 15:10:42.650247+00	on-call	discard	936db564-79d1-4c58-8e8d-1d2c46e47f19	cut short
6	2027-01-02 15:10:51.031754+00	on-call	pause	trip / hotel	maintenance
7	2027-01-02 15:10:51.824379+00	on-call	retry	f3f0904f-e2d2-37af-a762-e53c43db6b71	\N
8	2027-01-02 15:10:54.902156+00	on-call	read the payload	a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	\N
9	2027-01-02 15:10:55.182106+00	on-call	read the payload	74e8a217-1a9a-454b-b5de-c1a2b2256381	\N
10	2027-01-02 15:10:55.552126+00	on-call	read the payload	936db564-79d1-4c58-8e8d-1d2c46e47f19	\N
\.


--
-- Data for Name: bulk_items; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.bulk_items (bulk, place, case_id, version) FROM stdin;
\.


--
-- Data for Name: bulks; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.bulks (id, action, state, author, at, reason, per_second, preview, cases, left_out, asked, next_at) FROM stdin;
\.


--
-- Data for Name: case_parts; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.case_parts (case_id, index, text) FROM stdin;
936db564-79d1-4c58-8e8d-1d2c46e47f19	0	{"key":"C-7","headers":[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"6c5ec8e2-d9a9-4aac-bceb-1e5e1df226fb"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:42.387453Z"}],"payload":"{"}
a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	0	{"key":"C-8","headers":[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"617a065c-e6f9-4193-9e6f-44ff3aba2118"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:43.044151Z"}],"payload":{"base64":"/wA="}}
74e8a217-1a9a-454b-b5de-c1a2b2256381	0	{"key":"C-9","headers":[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"efe95059-776d-4b68-97f7-72d9679c424d"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:43.342083Z"}],"payload":"{\\"customer\\": 9}"}
\.


--
-- Data for Name: cases; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.cases (id, version, state, kind, service, cause, opened_at, closed_at, respond_by, is_escalated, assignee, attempts, error, subject, flow, saga, paused, copy_of, retry_until, request, words) FROM stdin;
28609ac3-8b36-7622-2dec-93dec574ad96	1	open	paused	hotels	trip / hotel: paused by hand	2027-01-02 15:10:51.196709+00	\N	2027-01-02 19:10:51.196709+00	f	\N	0	paused by on-call: maintenance	{"kind":"paused","flow":"trip","step":"hotel","by_hand":true}	trip	\N	hotel	\N	\N	\N	'28609ac3':1A '2dec':4A '7622':3A '8b36':2A '93dec574ad96':5A 'by':9A,13 'call':15 'hand':10A 'hotel':7A 'hotels':11A 'maintenance':16 'on':14 'paused':8A,12 'trip':6A
f3f0904f-e2d2-37af-a762-e53c43db6b71	4	in_hand	step	flights	trip / flight compensation: attempts spent	2027-01-02 15:10:44.648594+00	\N	2027-01-02 19:10:44.648594+00	f	\N	1	403 Forbidden: these credentials have expired: none	{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1047","customer":"C-17","step":"flight","phase":"compensation","cause":"spent","key":"trip:T-1047:flight:v1:undo","in_doubt":false,"policy":null,"escalate_to":null,"respond_by":null,"retry_until":"2126-12-09T15:10:44.648594Z","steps":[{"step":"flight","service":"flights","state":"compensation_stuck","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7021"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"compensated","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7022"},"compensation":{"reference":"HT-X7023"},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"failed","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":"Refused(\\"none is left\\")","lapses_at":null,"known_limits":null,"residual":null},{"step":"charge","service":"payments","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"email","service":"notifications","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null}]}	trip	T-1047	\N	\N	2126-12-09 15:10:44.648594+00	e42d8923-5be0-4fd7-8f3d-24ea2d3564e7	'1047':13A,18 '17':15A '37af':3A '403':22 'a762':4A 'attempts':9A 'c':14A 'compensation':8A 'credentials':25 'e2d2':2A 'e53c43db6b71':5A 'expired':27 'f3f0904f':1A 'flight':7A,19 'flights':11A 'forbidden':23 'have':26 'none':28 'spent':10A 't':12A,17 'these':24 'trip':6A,16 'undo':21 'v1':20
480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	4	resolved	step	hotels	trip / hotel compensation: attempts spent	2027-01-02 15:10:29.312158+00	2027-01-02 15:10:29.618283+00	2027-01-02 17:10:29.312158+00	f	\N	1	403 Forbidden: these credentials have expired: none	{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1042","customer":"C-17","step":"hotel","phase":"compensation","cause":"spent","key":"trip:T-1042:hotel:v1:undo","in_doubt":false,"policy":"lodging/2","escalate_to":"hotel-desk","respond_by":"2027-01-02T17:10:29.312158Z","retry_until":"2126-12-09T15:10:29.312158Z","steps":[{"step":"flight","service":"flights","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7006"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"compensation_stuck","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7007"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"failed","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":"Refused(\\"none is left\\")","lapses_at":null,"known_limits":null,"residual":null},{"step":"charge","service":"payments","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"email","service":"notifications","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null}]}	trip	T-1042	\N	\N	2126-12-09 15:10:29.312158+00	4c5df000-f2a4-4c6e-9533-5a9daa34994f	'1042':13A,18 '17':15A '403':22 '480f9fc1':1A 'attempts':9A 'ba6010fb599d':5A 'c':14A 'compensation':8A 'credentials':25 'e37a':2A 'e5fc':3A 'expired':27 'f3fc':4A 'forbidden':23 'have':26 'hotel':7A,19 'hotels':11A 'none':28 'spent':10A 't':12A,17 'these':24 'trip':6A,16 'undo':21 'v1':20
4e150b49-59b7-280d-f786-26085333c70b	4	open	step	hotels	trip / hotel compensation: attempts spent	2027-01-02 15:10:29.971849+00	\N	2027-01-02 17:10:29.971849+00	f	sales	1	403 Forbidden: these credentials have expired: none	{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1043","customer":"C-17","step":"hotel","phase":"compensation","cause":"spent","key":"trip:T-1043:hotel:v1:undo","in_doubt":false,"policy":"lodging/2","escalate_to":"hotel-desk","respond_by":"2027-01-02T17:10:29.971849Z","retry_until":"2126-12-09T15:10:29.971849Z","steps":[{"step":"flight","service":"flights","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7010"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"compensation_stuck","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7011"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"failed","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":"Refused(\\"none is left\\")","lapses_at":null,"known_limits":null,"residual":null}]}	trip	T-1043	\N	\N	2126-12-09 15:10:29.971849+00	\N	'1043':14A,19 '17':16A '26085333c70b':6A '280d':4A '403':23 '4e150':1A '59b7':3A 'attempts':10A 'b49':2A 'c':15A 'compensation':9A 'credentials':26 'expired':28 'f786':5A 'forbidden':24 'have':27 'hotel':8A,20 'hotels':12A 'none':29 'spent':11A 't':13A,18 'these':25 'trip':7A,17 'undo':22 'v1':21
0a54aaa8-92b2-98c4-84ae-9b81ce113da5	5	open	step	payments	trip / charge: attempts spent	2027-01-02 15:10:35.694586+00	\N	2027-01-02 19:10:35.694586+00	f	\N	2	403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance	{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1044","customer":"C-17","step":"charge","phase":"forward","cause":"spent","key":"trip:T-1044:charge:v1","in_doubt":true,"policy":null,"escalate_to":null,"respond_by":null,"retry_until":"2027-02-01T15:10:28.609710Z","steps":[{"step":"flight","service":"flights","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7013"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7014"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"CR-7015"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"charge","service":"payments","state":"stuck","in_doubt":true,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null}]}	trip	T-1044	\N	\N	2027-02-01 15:10:28.60971+00	\N	'0a54aaa8':1A '1044':12A,17 '17':14A '403':20 '503':27 '84ae':4A '92b2':2A '98c4':3A '9b81ce113da5':5A 'attempts':8A 'c':13A 'charge':7A,18 'credentials':23 'down':30 'expired':25 'for':31 'forbidden':21 'have':24 'maintenance':32 'none':26 'payments':10A 'service':28 'spent':9A 't':11A,16 'these':22 'trip':6A,15 'unavailable':29 'v1':19
72ecfd6a-2601-47e8-a05c-8acfe948a293	1	open	overdue	amends-console	tour: overdue, waiting for bookings	2027-01-02 15:10:41.453986+00	\N	2027-01-02 19:10:41.453986+00	f	\N	0	the saga is past its deadline, and waits for bookings (step `offer` is waiting, and waits for the customer, until 2027-01-03 03:10:38Z)	{"kind":"overdue","flow":"tour","saga":"T-1046","customer":"C-17","awaited":[{"service":"bookings","step":"offer","state":"waiting","waits_for":"the customer","until":"2027-01-03T03:10:38.769730Z"}]}	tour	T-1046	\N	\N	\N	\N	'01':38 '03':39,40 '10':41 '1046':14A '17':16A '2027':37 '2601':2A '38z':42 '47e8':3A '72ecfd6a':1A '8acfe948a293':5A 'a05c':4A 'amends':11A 'and':23,31 'bookings':10A,26 'c':15A 'console':12A 'customer':35 'deadline':22 'for':9A,25,33 'is':19,29 'its':21 'offer':28 'overdue':7A 'past':20 'saga':18 'step':27 't':13A 'the':17,34 'tour':6A 'until':36 'waiting':8A,30 'waits':24,32
a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	1	open	record	notifications	notifications / loyalty: cannot handle trips.requested	2027-01-02 15:10:43.092923+00	\N	2027-01-02 19:10:43.092923+00	f	\N	1	the payload cannot be read: expected value at line 1 column 1	{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":2,"offset":6,"key":"C-8","event_type":"trips.requested"}	\N	\N	\N	\N	2126-12-09 15:10:43.092923+00	\N	'1':24,26 '491d':3A '8':14 '8bd6':4A '8cfa':2A 'a7e0d298':1A 'at':22 'b0f1f6fd4bc9':5A 'be':18 'c':13 'cannot':8A,17 'column':25 'expected':20 'handle':9A 'line':23 'loyalty':7A 'notifications':6A,12A 'payload':16 'read':19 'requested':11A 'the':15 'trips':10A 'value':21
936db564-79d1-4c58-8e8d-1d2c46e47f19	1	discarded	record	notifications	notifications / loyalty: cannot handle trips.requested	2027-01-02 15:10:42.436786+00	2027-01-02 15:10:42.856257+00	2027-01-02 19:10:42.436786+00	f	\N	1	the payload cannot be read: EOF while parsing an object at line 1 column 1	{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":0,"offset":0,"key":"C-7","event_type":"trips.requested"}	\N	\N	\N	\N	2126-12-09 15:10:42.436786+00	03413e0b-f873-4d5c-b99c-b57f23bcb801	'1':28,30 '1d2c46e47f19':6A '4c58':3A '7':15 '79d1':2A '8e8':4A '936db564':1A 'an':24 'at':26 'be':19 'c':14 'cannot':9A,18 'column':29 'd':5A 'eof':21 'handle':10A 'line':27 'loyalty':8A 'notifications':7A,13A 'object':25 'parsing':23 'payload':17 'read':20 'requested':12A 'the':16 'trips':11A 'while':22
74e8a217-1a9a-454b-b5de-c1a2b2256381	1	open	record	notifications	notifications / loyalty: cannot handle trips.requested	2027-01-02 15:10:43.366647+00	\N	2027-01-02 19:10:43.366647+00	f	\N	1	the payload cannot be read: customer: invalid type: integer `9`, expected a string at line 1 column 14	{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":2,"offset":7,"key":"C-9","event_type":"trips.requested"}	\N	\N	\N	\N	2126-12-09 15:10:43.366647+00	\N	'1':31 '14':33 '1a9a':3A '454b':4A '74e8':1A '9':15,25 'a':27 'a217':2A 'at':29 'b5de':5A 'be':19 'c':14 'c1a2b2256381':6A 'cannot':9A,18 'column':32 'customer':21 'expected':26 'handle':10A 'integer':24 'invalid':22 'line':30 'loyalty':8A 'notifications':7A,13A 'payload':17 'read':20 'requested':12A 'string':28 'the':16 'trips':11A 'type':23
\.


--
-- Data for Name: entries; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.entries (saga, flow, step, version, reference, entry) FROM stdin;
T-1041	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:27.786065Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:flight:v1","fingerprint":"ff03213cd0e8e6efca918fd70708781e"}
T-1041	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:27.964046Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:hotel:v1","policy":"lodging/2","fingerprint":"07ad99e3ab145708fb4437ab71261c47"}
T-1041	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:28.103320Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:car:v1","fingerprint":"3a392fb39dbd3488b1446a41b4726eb1"}
T-1041	trip	flight	2	FL-7001	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:27.887466Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:flight:v1","reference":"FL-7001","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1041	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:28.326076Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:charge:v1","fingerprint":"310742db7ae9fc5f7b6be119b87b57f2"}
T-1041	trip	hotel	2	HT-7002	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:28.060186Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:hotel:v1","reference":"HT-7002","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1041	trip	car	2	CR-7003	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:28.159782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:car:v1","reference":"CR-7003","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}
T-1041	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:28.544133Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:email:v1","fingerprint":"33308b603ffccc42c036de09d51a32e7"}
T-1041	trip	email	2	ML-7005	{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:28.579047Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:email:v1","reference":"ML-7005","fingerprint":"d4fed9013dc8d1b8c6fc943fd66f345a"}
T-1041	trip	charge	2	CH-7004	{"service":"payments","step":"charge","version":2,"clock":8,"at":"2027-01-02T15:10:28.467154Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:charge:v1","reference":"CH-7004","fingerprint":"4953808f5f43a54cdfc5cf861866f0d9"}
T-1042	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:29.013045Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:flight:v1","fingerprint":"19977d39e8578cecb68902dcd6fca962"}
T-1042	trip	flight	2	FL-7006	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:29.051980Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1042:flight:v1","reference":"FL-7006","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1042	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.094933Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:hotel:v1","policy":"lodging/2","fingerprint":"b45b025c1c24a592eaffa2e291e87cdd"}
T-1042	trip	hotel	2	HT-7007	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.135782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1042:hotel:v1","reference":"HT-7007","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1042	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.161760Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:car:v1","fingerprint":"7efbb3e88d9faf6a1b453b82779215ef"}
T-1042	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:29.196163Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1042	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.201383Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1042	trip	car	2	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.179945Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1042:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}
T-1042	trip	hotel	3	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.200382Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1042:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"c45dd52dcb9bd18f9cafc07da8fa5f0e"}
T-1042	trip	hotel	4	\N	{"service":"hotels","step":"hotel","version":4,"clock":10,"at":"2027-01-02T15:10:29.312158Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}
T-1042	trip	flight	3	\N	{"service":"flights","step":"flight","version":3,"clock":11,"at":"2027-01-02T15:10:29.326681Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1042:flight:v1:undo","reason":"`car` failed","fingerprint":"d2dc858da4d755b5180629b2a0fe5251"}
T-1042	trip	flight	4	FL-X7008	{"service":"flights","step":"flight","version":4,"clock":12,"at":"2027-01-02T15:10:29.347290Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1042:flight:v1:undo","reference":"FL-X7008","note":"the airline keeps $40.00","known_limits":"the airline keeps its fee","fingerprint":"cbe7ca4b10290a8d4ecad8a0a68ae119"}
T-1042	trip	hotel	5	\N	{"service":"hotels","step":"hotel","version":5,"clock":13,"at":"2027-01-02T15:10:29.541891Z","happening":"decision","state":"compensating","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"the password is renewed","policy":"lodging/2","by":{"author":"on-call","action":"retry","reason":"the password is renewed"}}
T-1042	trip	hotel	6	HT-X7009	{"service":"hotels","step":"hotel","version":6,"clock":14,"at":"2027-01-02T15:10:29.574105Z","happening":"counteraction","state":"compensated","attempts":2,"key":"trip:T-1042:hotel:v1:undo","reference":"HT-X7009","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}
T-1043	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:29.682686Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:flight:v1","fingerprint":"300276a108e80c0ea829a790bb8bb684"}
T-1043	trip	flight	2	FL-7010	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:29.731870Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1043:flight:v1","reference":"FL-7010","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1043	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.751993Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:hotel:v1","policy":"lodging/2","fingerprint":"50e64ccf39bb1520f631803dc225091e"}
T-1043	trip	hotel	2	HT-7011	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.798087Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1043:hotel:v1","reference":"HT-7011","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1043	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.840071Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:car:v1","fingerprint":"3c463d824999c45960bc6e74a5be36cf"}
T-1043	trip	car	2	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.890694Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1043:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}
T-1043	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.928966Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1043	trip	hotel	3	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.924231Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1043:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"29f001505fbcb321af38f7c926d2ff16"}
T-1043	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:29.928489Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1043	trip	flight	3	\N	{"service":"flights","step":"flight","version":3,"clock":11,"at":"2027-01-02T15:10:30.018497Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1043:flight:v1:undo","reason":"`car` failed","fingerprint":"8d735f2d25e86a40e15df27b10879792"}
T-1043	trip	hotel	4	\N	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:29.971849Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1043:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"cc21783203a7f648420e66f3b46336a9"}
T-1043	trip	flight	4	FL-X7012	{"service":"flights","step":"flight","version":4,"clock":12,"at":"2027-01-02T15:10:30.075483Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1043:flight:v1:undo","reference":"FL-X7012","note":"the airline keeps $40.00","known_limits":"the airline keeps its fee","fingerprint":"97f718a9bbc5e8f42261b9356356b3dd"}
T-1044	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:30.867406Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:flight:v1","fingerprint":"6bca6c122f67029a4564eef3d24661eb"}
T-1044	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:31.031234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:hotel:v1","policy":"lodging/2","fingerprint":"289ef60a6787c5f5e54ae5b0b522c776"}
T-1044	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:31.214652Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:car:v1","fingerprint":"a0e3f3ef06688a43893e32caab0c894e"}
T-1044	trip	flight	2	FL-7013	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:30.959113Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:flight:v1","reference":"FL-7013","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1044	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:31.609710Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:charge:v1","fingerprint":"1ee5cbff7f7ff65bc1ec5fac13699c60"}
T-1044	trip	hotel	2	HT-7014	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:31.084057Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:hotel:v1","reference":"HT-7014","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1044	trip	car	2	CR-7015	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:31.482180Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:car:v1","reference":"CR-7015","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}
T-1044	trip	charge	2	\N	{"service":"payments","step":"charge","version":2,"clock":8,"at":"2027-01-02T15:10:34.650401Z","happening":"attempt","state":"unknown","attempts":1,"key":"trip:T-1044:charge:v1","reason":"no answer within 3s","fingerprint":"ee10f41df8cd0ef124c34514b2ae0b49"}
T-1044	trip	charge	3	\N	{"service":"payments","step":"charge","version":3,"clock":9,"at":"2027-01-02T15:10:34.916416Z","happening":"attempt","state":"unknown","attempts":1,"key":"trip:T-1044:charge:v1","reason":"no answer within 3s; 503 Service Unavailable: down for maintenance"}
T-1044	trip	charge	4	\N	{"service":"payments","step":"charge","version":4,"clock":10,"at":"2027-01-02T15:10:35.015139Z","happening":"attempt","state":"unknown","attempts":2,"key":"trip:T-1044:charge:v1","reason":"403 Forbidden: these credentials have expired: none","fingerprint":"ee10f41df8cd0ef124c34514b2ae0b49"}
T-1044	trip	charge	5	\N	{"service":"payments","step":"charge","version":5,"clock":11,"at":"2027-01-02T15:10:35.694586Z","happening":"escalation","state":"stuck","attempts":2,"key":"trip:T-1044:charge:v1","reason":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}
T-1045	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:36.682292Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:flight:v1","fingerprint":"9ddd6cd569132d950541ca6e6633565b"}
T-1045	trip	flight	2	FL-7017	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:36.770562Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1045:flight:v1","reference":"FL-7017","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1045	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:36.808372Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:hotel:v1","policy":"lodging/2","fingerprint":"1ff293a29ad559fea0732dbb8618c6af"}
T-1045	trip	hotel	2	HT-7018	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:36.890494Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1045:hotel:v1","reference":"HT-7018","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1045	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:36.922127Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:car:v1","fingerprint":"5f7ff84bcc098d1dbe6bb602840e4642"}
T-1045	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:36.987324Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1045	trip	car	2	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:36.951594Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1045:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}
T-1045	trip	hotel	3	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:36.995041Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1045:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"d9d49d79ac5c5e031052919bf8fe95ec"}
T-1045	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:36.990765Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1045	trip	flight	3	\N	{"service":"flights","step":"flight","version":3,"clock":11,"at":"2027-01-02T15:10:37.241987Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1045:flight:v1:undo","reason":"`car` failed","fingerprint":"080b92711002077f3fbd7fd036f52523"}
T-1045	trip	hotel	4	HT-X7019	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:37.151264Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1045:hotel:v1:undo","reference":"HT-X7019","policy":"lodging/2","fingerprint":"20fb45c5037815011ef1659e69895ab0"}
T-1045	trip	flight	4	\N	{"service":"flights","step":"flight","version":4,"clock":12,"at":"2027-01-02T15:10:37.347729Z","happening":"wait","state":"compensation_waiting","attempts":1,"key":"trip:T-1045:flight:v1:undo","reason":"waits for the airline","fingerprint":"5cb16f01f2418556e830b0f6fb2986e9"}
T-1046	tour	flight.1	1	\N	{"service":"flights","step":"flight.1","version":1,"clock":1,"at":"2027-01-02T15:10:38.452984Z","happening":"intent","state":"running","attempts":0,"key":"tour:T-1046:flight.1:v1","fingerprint":"f891f3c268784baa592f72fa92783eb8"}
T-1046	tour	flight.1	2	FL-7020	{"service":"flights","step":"flight.1","version":2,"clock":2,"at":"2027-01-02T15:10:38.488536Z","happening":"effect","state":"done","attempts":1,"key":"tour:T-1046:flight.1:v1","reference":"FL-7020","fingerprint":"03464b32080428027be4ae6ddbdd52a1"}
T-1046	tour	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:38.538380Z","happening":"intent","state":"running","attempts":0,"key":"tour:T-1046:hotel:v1","policy":"lodging/2","fingerprint":"45999a7fb13c0c616d64c46f38dcae2c"}
T-1046	tour	offer	2	\N	{"service":"bookings","step":"offer","version":2,"clock":6,"at":"2027-01-02T15:10:38.769730Z","happening":"wait","state":"waiting","attempts":1,"key":"tour:T-1046:offer:v1","reason":"waits for the customer"}
T-1046	tour	hotel	2	\N	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:38.588018Z","happening":"rejection","state":"omitted","attempts":1,"key":"tour:T-1046:hotel:v1","reason":"Refused(\\"none is left\\")","policy":"lodging/2","fingerprint":"9c6713e7dd39140d80544e8db040013c"}
T-1047	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:43.802905Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:flight:v1","fingerprint":"18a3689bb3cd2ea6b28cf81beaf0900a"}
T-1047	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:43.912522Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:hotel:v1","policy":"lodging/2","fingerprint":"664ee35e05f85b8918dd1ee80ef8d14c"}
T-1047	trip	flight	2	FL-7021	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:43.870857Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1047:flight:v1","reference":"FL-7021","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1047	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:44.078235Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:car:v1","fingerprint":"c1bd594d8e8fb63a9c7fade671a66017"}
T-1047	trip	hotel	2	HT-7022	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:44.026656Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1047:hotel:v1","reference":"HT-7022","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1047	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:44.281024Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1047	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:44.249520Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}
T-1047	trip	flight	3	\N	{"service":"flights","step":"flight","version":3,"clock":11,"at":"2027-01-02T15:10:44.454536Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1047:flight:v1:undo","reason":"`car` failed","fingerprint":"685ee3c5247f34e75217396d629db9b8"}
T-1047	trip	hotel	4	HT-X7023	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:44.329154Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1047:hotel:v1:undo","reference":"HT-X7023","policy":"lodging/2","fingerprint":"3d216e4c8e948d440d81c36ea3f94638"}
T-1048	trip	flight	2	FL-7024	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:45.771910Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:flight:v1","reference":"FL-7024","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1048	trip	car	2	CR-7026	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:46.133854Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:car:v1","reference":"CR-7026","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}
T-1048	trip	email	1	\N	{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:46.350171Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:email:v1","fingerprint":"171528121ce78d699a6189aa94b0cf9c"}
T-1048	trip	charge	2	CH-7027	{"service":"payments","step":"charge","version":2,"clock":8,"at":"2027-01-02T15:10:46.277668Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:charge:v1","reference":"CH-7027","fingerprint":"b40dbecb152a6611150b6e0ab218ba56"}
T-1048	trip	email	2	\N	{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:49.399890Z","happening":"attempt","state":"unknown","attempts":1,"key":"trip:T-1048:email:v1","reason":"no answer within 3s","fingerprint":"544a7fa1ca1fa156a8652b8a2e237e99"}
T-1049	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:49.817475Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:flight:v1","fingerprint":"29b18c03ee58d9a72d7abdaf5ac7b9ec"}
T-1049	trip	flight	2	FL-7029	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:49.859484Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:flight:v1","reference":"FL-7029","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1049	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:49.926011Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:hotel:v1","policy":"lodging/2","fingerprint":"b2eabbeea037021020ea96d552b794d5"}
T-1049	trip	hotel	2	HT-7030	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:50.008880Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:hotel:v1","reference":"HT-7030","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1049	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:50.062234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:car:v1","fingerprint":"8c0e609e08ac7cc080aebca19dfdec59"}
T-1049	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:50.137977Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:charge:v1","fingerprint":"ff74566eff3d03b65235eb584437700d"}
T-1049	trip	car	2	CR-7031	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:50.090609Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:car:v1","reference":"CR-7031","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}
T-1050	held-trip	room	1	\N	{"service":"hotels","step":"room","version":1,"clock":1,"at":"2027-01-02T15:10:50.349922Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:room:v1","policy":"lodging/2","fingerprint":"6197962039f0de8357b9a67f12ecc01b"}
T-1047	trip	car	2	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:44.164446Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1047:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}
T-1047	trip	hotel	3	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:44.249469Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1047:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"2a412e4d1cdbf858dfb8e527355f12c0"}
T-1047	trip	flight	4	\N	{"service":"flights","step":"flight","version":4,"clock":12,"at":"2027-01-02T15:10:44.648594Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1047:flight:v1:undo","reason":"403 Forbidden: these credentials have expired: none","fingerprint":"46be9a06f30c6e46774d89b79dc0482e"}
T-1048	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:45.644051Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:flight:v1","fingerprint":"2b9774331377c102b5441a67f3dcd682"}
T-1048	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:45.852470Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:hotel:v1","policy":"lodging/2","fingerprint":"f375197b82728803e1f0453db22daf33"}
T-1048	trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:46.075474Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:car:v1","fingerprint":"ffc268e0f613244274cbc09546e5234c"}
T-1048	trip	charge	1	\N	{"service":"payments","step":"charge","version":1,"clock":7,"at":"2027-01-02T15:10:46.205704Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:charge:v1","fingerprint":"bc58cb98a29122bea34b951bd92b906b"}
T-1048	trip	hotel	2	HT-7025	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:45.980943Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:hotel:v1","reference":"HT-7025","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}
T-1051	trip	flight	1	\N	{"service":"flights","step":"flight","version":1,"clock":1,"at":"2027-01-02T15:10:51.396294Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1051:flight:v1","fingerprint":"d7316a621177464d37cd5c02a798e101"}
T-1051	trip	hotel	1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:51.476927Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1051:hotel:v1","policy":"lodging/2","fingerprint":"c926a9a1e81407d71b68cbb18c22747f"}
T-1051	trip	flight	2	FL-7036	{"service":"flights","step":"flight","version":2,"clock":2,"at":"2027-01-02T15:10:51.442076Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1051:flight:v1","reference":"FL-7036","fingerprint":"cab444550a17059e35445d8d978feaff"}
T-1050	held-trip	car	1	\N	{"service":"cars","step":"car","version":1,"clock":1,"at":"2027-01-02T15:10:50.315609Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:car:v1","fingerprint":"72819a9a47e41c1e070b382740f65048"}
T-1050	held-trip	seat	1	\N	{"service":"flights","step":"seat","version":1,"clock":1,"at":"2027-01-02T15:10:50.361303Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:seat:v1","fingerprint":"e1965ea9584ec2a7700c81ff81554a63"}
T-1050	held-trip	car	2	CR-7033	{"service":"cars","step":"car","version":2,"clock":2,"at":"2027-01-02T15:10:50.406782Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:car:v1","reference":"CR-7033","fingerprint":"4a48b6b673689957dc986d592a7ac12b"}
T-1050	held-trip	seat	2	FL-7035	{"service":"flights","step":"seat","version":2,"clock":2,"at":"2027-01-02T15:10:50.455496Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:seat:v1","reference":"FL-7035","fingerprint":"63c1146a1c31fb712ea59f4a4a978be9"}
T-1050	held-trip	room	2	HT-7034	{"service":"hotels","step":"room","version":2,"clock":2,"at":"2027-01-02T15:10:50.480870Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:room:v1","reference":"HT-7034","policy":"lodging/2","fingerprint":"0b7eda281a50f1cd8b1f649168e7994b"}
\.


--
-- Data for Name: erased; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.erased (mark, clock) FROM stdin;
\.


--
-- Data for Name: flows; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.flows (name, version, declaration) FROM stdin;
tour	1	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}
held-trip	1	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}
trip	1	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}
\.


--
-- Data for Name: heard; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.heard (service, flow, at) FROM stdin;
cars		2027-01-02 15:10:28.458804+00
cars	tour@1	2027-01-02 15:10:28.458804+00
bookings		2027-01-02 15:10:28.743506+00
payments		2027-01-02 15:10:35.805362+00
payments	held-trip@1	2027-01-02 15:10:36.455902+00
payments	tour@1	2027-01-02 15:10:36.482056+00
flights	tour@1	2027-01-02 15:10:38.584199+00
hotels	tour@1	2027-01-02 15:10:38.764565+00
bookings	tour@1	2027-01-02 15:10:42.143177+00
notifications		2027-01-02 15:10:42.571277+00
flights		2027-01-02 15:10:44.848903+00
notifications	held-trip@1	2027-01-02 15:10:45.61011+00
notifications	trip@1	2027-01-02 15:10:49.471419+00
cars	trip@1	2027-01-02 15:10:50.163789+00
payments	trip@1	2027-01-02 15:10:50.229703+00
bookings	held-trip@1	2027-01-02 15:10:50.506209+00
hotels	held-trip@1	2027-01-02 15:10:50.668938+00
cars	held-trip@1	2027-01-02 15:10:50.668938+00
flights	held-trip@1	2027-01-02 15:10:50.668938+00
hotels		2027-01-02 15:10:51.287392+00
bookings	trip@1	2027-01-02 15:10:51.4413+00
flights	trip@1	2027-01-02 15:10:51.536377+00
hotels	trip@1	2027-01-02 15:10:51.580149+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.installation (only_row, secret, has_asked, alerted_at) FROM stdin;
t	51cbd6df-fa67-4027-bf19-33d94c4c43f51d519dcb-c5b9-4dbd-b818-c4bbea39b5e2	t	2027-01-02 15:10:30.114642+00
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.messages (id, endpoint, body, created_at, due_at, attempts) FROM stdin;
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:26.169609+00
\.


--
-- Data for Name: notes; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.notes (case_id, at, author, text) FROM stdin;
4e150b49-59b7-280d-f786-26085333c70b	2027-01-02 15:10:30.399959+00	on-call	the hôtel is calling back
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.requests (id, case_id, saga, action, author, at, reason, payload, answered, refusal, replay_at) FROM stdin;
6abdd8fd-ad94-4e88-987f-3e48e8bc747d	\N	\N	announce	amends-console	2027-01-02 15:10:26.985579+00	the console's database is new	\N	t	\N	\N
4c5df000-f2a4-4c6e-9533-5a9daa34994f	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	T-1042	retry	on-call	2027-01-02 15:10:29.411717+00	the password is renewed	\N	t	\N	\N
03413e0b-f873-4d5c-b99c-b57f23bcb801	936db564-79d1-4c58-8e8d-1d2c46e47f19	\N	discard	on-call	2027-01-02 15:10:42.642161+00	cut short	\N	t	\N	\N
eeb8ff91-185c-4a61-8abb-e488ce11ffa9	\N	\N	pause	on-call	2027-01-02 15:10:50.992099+00	maintenance	\N	t	\N	\N
e42d8923-5be0-4fd7-8f3d-24ea2d3564e7	f3f0904f-e2d2-37af-a762-e53c43db6b71	T-1047	retry	on-call	2027-01-02 15:10:51.788813+00	\N	\N	f	\N	\N
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.sagas (id, flow, version, status, view, customer, started_at, heard_at, ended_at, deadline, overdue_case, awaited, expected_at, undone, undoing_since, unconfirmed, unconfirmed_since) FROM stdin;
T-1041	trip	1	completed	{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"}}}}	C-17	2027-01-02 15:10:27.627243+00	2027-01-02 15:10:28.743506+00	2027-01-02 15:10:28.743506+00	\N	\N	{}	\N	{}	\N	{}	\N
T-1042	trip	1	compensated	{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"}}}}	C-17	2027-01-02 15:10:28.988634+00	2027-01-02 15:10:29.618283+00	2027-01-02 15:10:29.618283+00	\N	\N	{}	\N	{}	\N	{}	\N
T-1043	trip	1	intervention_required	{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928489Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:30.075483Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"sequel":{"reference":"FL-X7012","note":"the airline keeps $40.00"}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}}	C-17	2027-01-02 15:10:29.660276+00	2027-01-02 15:10:30.27373+00	\N	\N	\N	{}	\N	{hotel}	2027-01-02 15:10:29.890694+00	{}	\N
T-1044	trip	1	intervention_required	{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"}},"charge":{"version":5,"state":"stuck","since":"2027-01-02T15:10:31.609710Z","progress":{"attempts":2,"spent":2,"calls":4,"doubt_since":"2027-01-02T15:10:31.609710Z","not_before":"2027-01-02T15:10:35.509493274Z","error":"403 Forbidden: these credentials have expired: none","look":"last"},"terms":{"external":true,"repeat_seconds":2591997,"lookup":"plain","evidence":"the charge's number"},"troubles":{"forward":{"version":5,"at":"2027-01-02T15:10:35.694586Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"}}}}	C-17	2027-01-02 15:10:30.785471+00	2027-01-02 15:10:35.805362+00	\N	\N	\N	{}	\N	{}	\N	{charge}	2027-01-02 15:10:31.60971+00
T-1046	tour	1	intervention_required	{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":null,"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\"none is left\\")"},"offer":{"version":2,"state":"waiting","since":"2027-01-02T15:10:38.669232Z","progress":{"attempts":1,"spent":1,"wait":{"whom":"the customer","until":"2027-01-03T03:10:38.769730Z"}},"asked":true}}}	C-17	2027-01-02 15:10:38.304624+00	2027-01-02 15:10:38.915715+00	\N	2027-01-02 15:10:39.304624+00	72ecfd6a-2601-47e8-a05c-8acfe948a293	{"bookings offer"}	2027-01-03 03:11:38.76973+00	{}	\N	{}	\N
T-1045	trip	1	compensating	{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.987324Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":4,"state":"compensation_waiting","since":"2027-01-02T15:10:37.241987Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:37.241987Z","wait":{"whom":"the airline","until":"2027-01-03T03:10:37.347729Z"},"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"}}}}	C-17	2027-01-02 15:10:36.503645+00	2027-01-02 15:10:37.452301+00	\N	2027-01-03 03:10:36.503645+00	\N	{"flights flight"}	2027-01-03 03:11:37.347729+00	{flight}	2027-01-02 15:10:36.951594+00	{flight}	2027-01-02 15:10:37.241987+00
T-1047	trip	1	intervention_required	{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.281024Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:44.454536Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:44.648594Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"}}}}	C-17	2027-01-02 15:10:43.747909+00	2027-01-02 15:10:44.893968+00	\N	\N	\N	{}	\N	{flight}	2027-01-02 15:10:44.164446+00	{}	\N
T-1048	trip	1	running	{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"}}}}	C-17	2027-01-02 15:10:45.508362+00	2027-01-02 15:10:49.471419+00	\N	2027-01-03 03:10:45.508362+00	\N	{"notifications email"}	2027-01-02 15:11:49.677837+00	{}	\N	{email}	2027-01-02 15:10:46.350171+00
T-1051	trip	1	running	{"flow":"trip","version":1,"id":"T-1051","started_at":"2027-01-02T15:10:51.366738Z","deadline":"2027-01-03T03:10:51.366738Z","customer":"C-17","input":null,"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:51.442076Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7036"}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:51.476927Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}}	C-17	2027-01-02 15:10:51.366738+00	2027-01-02 15:10:51.580149+00	\N	2027-01-03 03:10:51.366738+00	\N	{"hotels hotel"}	2027-01-02 15:11:51.580149+00	{}	\N	{}	\N
T-1049	trip	1	running	{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.090609Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7031"}},"charge":{"version":1,"state":"running","since":"2027-01-02T15:10:50.137977Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"}}}}	C-17	2027-01-02 15:10:49.651619+00	2027-01-02 15:10:50.229703+00	\N	2027-01-03 03:10:49.651619+00	\N	{"payments charge"}	2027-01-02 15:11:50.229703+00	{}	\N	{}	\N
T-1050	held-trip	1	running	{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":null,"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.406782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"CR-7033"},"held_from":"2027-01-02T15:10:50.315609Z"},"room":{"version":2,"state":"done","since":"2027-01-02T15:10:50.480870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"HT-7034"},"held_from":"2027-01-02T15:10:50.349922Z"},"seat":{"version":2,"state":"done","since":"2027-01-02T15:10:50.455496Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"FL-7035"},"held_from":"2027-01-02T15:10:50.361303Z"}}}	C-17	2027-01-02 15:10:50.286667+00	2027-01-02 15:10:50.722552+00	\N	2027-01-03 03:10:50.286667+00	\N	{"payments charge"}	2027-01-02 15:11:50.722552+00	{}	\N	{}	\N
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.sessions (id, token, expires_at) FROM stdin;
\.


--
-- Data for Name: tallies; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.tallies (hour, what, source, n) FROM stdin;
2027-01-02 15:00:00+00	case	trip / charge	1
2027-01-02 15:00:00+00	case	tour / its deadline	1
2027-01-02 15:00:00+00	case	notifications / loyalty	3
2027-01-02 15:00:00+00	undo		8
2027-01-02 15:00:00+00	counteraction		5
2027-01-02 15:00:00+00	case	trip / flight	1
2027-01-02 15:00:00+00	failed undo		3
2027-01-02 15:00:00+00	case	trip / hotel	3
2027-01-02 15:00:00+00	started		11
2027-01-02 15:00:00+00	effect		28
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 5, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 190, true);


--
-- Name: scheduled_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.scheduled_place_seq', 1, false);


--
-- Name: alerts_id_seq; Type: SEQUENCE SET; Schema: console; Owner: -
--

SELECT pg_catalog.setval('console.alerts_id_seq', 9, true);


--
-- Name: audit_id_seq; Type: SEQUENCE SET; Schema: console; Owner: -
--

SELECT pg_catalog.setval('console.audit_id_seq', 10, true);


--
-- Name: flows flows_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (service, name, version);


--
-- Name: horizons horizons_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.horizons
    ADD CONSTRAINT horizons_pkey PRIMARY KEY (stream);


--
-- Name: inbox inbox_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (mark);


--
-- Name: installation installation_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (saga, flow, step, version);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


--
-- Name: outbox outbox_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);


--
-- Name: parked parked_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY (id);


--
-- Name: partitions partitions_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (service, topic, partition);


--
-- Name: pauses pauses_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (service, flow, step);


--
-- Name: queue queue_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (task, place);


--
-- Name: relay_cursor relay_cursor_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.relay_cursor
    ADD CONSTRAINT relay_cursor_pkey PRIMARY KEY (only_row);


--
-- Name: relay_lease relay_lease_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.relay_lease
    ADD CONSTRAINT relay_lease_pkey PRIMARY KEY (only_row);


--
-- Name: sagas sagas_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.sagas
    ADD CONSTRAINT sagas_pkey PRIMARY KEY (id, flow, service);


--
-- Name: scheduled scheduled_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.scheduled
    ADD CONSTRAINT scheduled_pkey PRIMARY KEY (event_id);


--
-- Name: tasks tasks_pkey; Type: CONSTRAINT; Schema: amends; Owner: -
--

ALTER TABLE ONLY amends.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


--
-- Name: alerts alerts_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);


--
-- Name: bulk_items bulk_items_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.bulk_items
    ADD CONSTRAINT bulk_items_pkey PRIMARY KEY (bulk, place);


--
-- Name: bulks bulks_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.bulks
    ADD CONSTRAINT bulks_pkey PRIMARY KEY (id);


--
-- Name: case_parts case_parts_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.case_parts
    ADD CONSTRAINT case_parts_pkey PRIMARY KEY (case_id, index);


--
-- Name: cases cases_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.cases
    ADD CONSTRAINT cases_pkey PRIMARY KEY (id);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (saga, flow, step, version);


--
-- Name: erased erased_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (mark);


--
-- Name: flows flows_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (name, version);


--
-- Name: heard heard_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.heard
    ADD CONSTRAINT heard_pkey PRIMARY KEY (service, flow);


--
-- Name: installation installation_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);


--
-- Name: messages messages_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


--
-- Name: requests requests_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);


--
-- Name: sagas sagas_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.sagas
    ADD CONSTRAINT sagas_pkey PRIMARY KEY (id, flow);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);


--
-- Name: tallies tallies_pkey; Type: CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (hour, what, source);


--
-- Name: inbox_oldest; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX inbox_oldest ON amends.inbox USING btree (kept_from) WHERE (kept_from IS NOT NULL);


--
-- Name: outbox_xid; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX outbox_xid ON amends.outbox USING btree (xid, id);


--
-- Name: parked_key; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX parked_key ON amends.parked USING btree (topic, key_hash, state, id);


--
-- Name: parked_refused; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX parked_refused ON amends.parked USING btree (retry_at) WHERE (state = 'refused'::text);


--
-- Name: parked_waiting; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX parked_waiting ON amends.parked USING btree (topic, id) WHERE (state = 'waiting'::text);


--
-- Name: parked_without_case; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX parked_without_case ON amends.parked USING btree (refused_at) WHERE ((refused_at IS NOT NULL) AND (case_id IS NULL));


--
-- Name: sagas_closed; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX sagas_closed ON amends.sagas USING btree (service, ended_at) WHERE ((ended_at IS NOT NULL) AND (review_at IS NULL));


--
-- Name: sagas_open; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX sagas_open ON amends.sagas USING btree (service, flow, version, id) WHERE ((ended_at IS NULL) OR (review_at IS NOT NULL));


--
-- Name: scheduled_due; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX scheduled_due ON amends.scheduled USING btree (due_at, place);


--
-- Name: scheduled_key; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX scheduled_key ON amends.scheduled USING btree (key, topic, due_at);


--
-- Name: tasks_case; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX tasks_case ON amends.tasks USING btree (case_id) WHERE (case_id IS NOT NULL);


--
-- Name: tasks_due; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX tasks_due ON amends.tasks USING btree (worker, due_at) WHERE (due_at IS NOT NULL);


--
-- Name: tasks_suspect; Type: INDEX; Schema: amends; Owner: -
--

CREATE INDEX tasks_suspect ON amends.tasks USING btree (due_at) WHERE suspect;


--
-- Name: audit_author; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX audit_author ON console.audit USING btree (author, id);


--
-- Name: audit_target; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX audit_target ON console.audit USING btree (target, id);


--
-- Name: cases_cause; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_cause ON console.cases USING btree (cause, opened_at) INCLUDE (service) WHERE (closed_at IS NULL);


--
-- Name: cases_closed; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_closed ON console.cases USING btree (closed_at) WHERE (closed_at IS NOT NULL);


--
-- Name: cases_copies; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_copies ON console.cases USING btree (copy_of) WHERE (copy_of IS NOT NULL);


--
-- Name: cases_due; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_due ON console.cases USING btree (respond_by) WHERE ((closed_at IS NULL) AND (NOT is_escalated));


--
-- Name: cases_open; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_open ON console.cases USING btree (opened_at, id) INCLUDE (service, assignee, respond_by) WHERE (closed_at IS NULL);


--
-- Name: cases_paused; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_paused ON console.cases USING btree (flow) WHERE ((paused IS NOT NULL) AND (closed_at IS NULL));


--
-- Name: cases_saga; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_saga ON console.cases USING btree (saga) WHERE (saga IS NOT NULL);


--
-- Name: cases_words; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX cases_words ON console.cases USING gin (words);


--
-- Name: entries_reference; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX entries_reference ON console.entries USING btree (reference) WHERE (reference IS NOT NULL);


--
-- Name: notes_case; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX notes_case ON console.notes USING btree (case_id);


--
-- Name: requests_case; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX requests_case ON console.requests USING btree (case_id, at);


--
-- Name: requests_replay; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX requests_replay ON console.requests USING btree (replay_at) WHERE (replay_at IS NOT NULL);


--
-- Name: requests_saga; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX requests_saga ON console.requests USING btree (saga) WHERE (saga IS NOT NULL);


--
-- Name: sagas_customer; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_customer ON console.sagas USING btree (customer) WHERE (customer IS NOT NULL);


--
-- Name: sagas_deadline; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_deadline ON console.sagas USING btree (deadline) WHERE ((deadline IS NOT NULL) AND (overdue_case IS NULL));


--
-- Name: sagas_ended; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_ended ON console.sagas USING btree (ended_at) WHERE (ended_at IS NOT NULL);


--
-- Name: sagas_expected; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_expected ON console.sagas USING btree (expected_at) WHERE (expected_at IS NOT NULL);


--
-- Name: sagas_flow; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_flow ON console.sagas USING btree (flow, started_at);


--
-- Name: sagas_in_flight; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_in_flight ON console.sagas USING btree (flow, version) WHERE (ended_at IS NULL);


--
-- Name: sagas_newest; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_newest ON console.sagas USING btree (started_at);


--
-- Name: sagas_status; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_status ON console.sagas USING btree (status, started_at) INCLUDE (flow);


--
-- Name: sagas_unconfirmed; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_unconfirmed ON console.sagas USING btree (unconfirmed_since) WHERE (unconfirmed_since IS NOT NULL);


--
-- Name: sagas_undoing; Type: INDEX; Schema: console; Owner: -
--

CREATE INDEX sagas_undoing ON console.sagas USING btree (undoing_since) WHERE (undoing_since IS NOT NULL);


--
-- Name: bulk_items bulk_items_bulk_fkey; Type: FK CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.bulk_items
    ADD CONSTRAINT bulk_items_bulk_fkey FOREIGN KEY (bulk) REFERENCES console.bulks(id) ON DELETE CASCADE;


--
-- Name: entries entries_saga_flow_fkey; Type: FK CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.entries
    ADD CONSTRAINT entries_saga_flow_fkey FOREIGN KEY (saga, flow) REFERENCES console.sagas(id, flow) ON DELETE CASCADE;


--
-- Name: notes notes_case_id_fkey; Type: FK CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.notes
    ADD CONSTRAINT notes_case_id_fkey FOREIGN KEY (case_id) REFERENCES console.cases(id) ON DELETE CASCADE;


--
-- Name: requests requests_case_id_fkey; Type: FK CONSTRAINT; Schema: console; Owner: -
--

ALTER TABLE ONLY console.requests
    ADD CONSTRAINT requests_case_id_fkey FOREIGN KEY (case_id) REFERENCES console.cases(id) ON DELETE CASCADE;


--
-- Name: FUNCTION forward_adopted(); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.forward_adopted() FROM PUBLIC;


--
-- Name: FUNCTION objection(topic text, key text, type text, payload bytea, headers jsonb); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.objection(topic text, key text, type text, payload bytea, headers jsonb) FROM PUBLIC;


--
-- Name: FUNCTION publish(topic text, key text, type text, payload bytea, headers jsonb); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.publish(topic text, key text, type text, payload bytea, headers jsonb) FROM PUBLIC;


--
-- Name: FUNCTION publish(topic text, key text, type text, payload text, headers jsonb); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.publish(topic text, key text, type text, payload text, headers jsonb) FROM PUBLIC;


--
-- Name: FUNCTION release_due(text, bytea, timestamp with time zone); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.release_due(text, bytea, timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION schedule(due_at timestamp with time zone, topic text, key text, type text, payload bytea, headers jsonb); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.schedule(due_at timestamp with time zone, topic text, key text, type text, payload bytea, headers jsonb) FROM PUBLIC;


--
-- Name: FUNCTION schedule(due_at timestamp with time zone, topic text, key text, type text, payload text, headers jsonb); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.schedule(due_at timestamp with time zone, topic text, key text, type text, payload text, headers jsonb) FROM PUBLIC;


--
-- Name: FUNCTION unschedule(event_id uuid); Type: ACL; Schema: amends; Owner: -
--

REVOKE ALL ON FUNCTION amends.unschedule(event_id uuid) FROM PUBLIC;


--
-- PostgreSQL database dump complete
--


