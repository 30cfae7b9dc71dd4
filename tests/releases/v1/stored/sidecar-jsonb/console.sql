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
:\\212`\\324\\000~\\007\\353\\270\\355}\\340:K\\003J]\\020\\210\\253\\2775/\\205\\336\\247\\372\\231\\007\\006$:	amends-console/watched payments.DLT	\N	\N
\\302}\\23635\\224\\262R\\202yj\\265\\035\\312\\362zR\\270\\227\\204\\021\\022N\\377#S\\266\\331\\324\\340@\\341	amends-console/amends.commands amends.commands	2027-01-02 15:10:11.878219+00	2027-01-02 15:10:12.193807+00
\\364}\\341\\211H\\005\\030\\026z\\253R\\226\\313#\\017\\314}\\265h\\265\\241\\324)\\327?\\024\\271^\\253\\203t\\015	amends-console/watched payments.DLT	\N	\N
$\\207\\2612\\206\\300\\270\\301\\275=\\233\\274l\\270`\\223\\326%;\\266\\300(\\321\\341\\2124\\3648\\3601B\\226	amends-console/cases amends.dead-letters	2027-01-02 15:10:12.672937+00	2027-01-02 15:10:12.701006+00
v\\\\|\\271x\\261\\222\\372\\371\\236&\\272\\344y\\\\\\002\\017\\346\\361\\217\\244\\015\\300\\036\\020F\\372d~\\230\\306Y	amends-console/cases amends.dead-letters	2027-01-02 15:10:12.673417+00	2027-01-02 15:10:12.701006+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	console_1d530231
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
1	2027-01-02 15:10:11.448304+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	23403	2027-01-02 15:10:11.878219+00	4fb5f7c7-ec30-4a57-9992-54c97a86dacb	amends.commands	642e3a3f-dc0a-476f-a7c4-5bcdd2c5c5b5	amends.command	{"id":"642e3a3f-dc0a-476f-a7c4-5bcdd2c5c5b5","service":null,"case":null,"target":{"kind":"service"},"action":"announce","decision":{"author":"amends-console","reason":"the console's database is new"}}	{"traceparent": "00-f37c6a90e55e4099b20a2050dbb15a11-974c69362c5dc38d-01", "content-type": "application/json"}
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
amends-console	amends.commands	0	0837ff02-8e49-42a9-a1fc-fab110004509
amends-console	amends.commands	1	0837ff02-8e49-42a9-a1fc-fab110004509
amends-console	amends.dead-letters	0	ef21bbe6-ce28-4aad-9296-b10c636637e3
amends-console	amends.dead-letters	1	ef21bbe6-ce28-4aad-9296-b10c636637e3
amends-console	amends.flows	0	d43a6039-6d4e-4b61-96ce-9f7bb551abfc
amends-console	amends.flows	1	d43a6039-6d4e-4b61-96ce-9f7bb551abfc
amends-console	payments.DLT	0	143531a1-f36f-4583-9b76-8ccdf7fe013c
amends-console	payments.DLT	1	143531a1-f36f-4583-9b76-8ccdf7fe013c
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
t	23402:23435:23402,23409	23402:23435:23402,23409	0	1	2027-01-02 15:10:12.321829+00	23436	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-20441-a49b8ac2	9d684b9f-d2ea-4bce-bc23-7471df59a4d1	2027-01-02 15:10:18.03935+00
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
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.audit (id, at, author, action, target, detail) FROM stdin;
1	2027-01-02 15:10:11.871481+00	amends-console	announce		the console's database is new
2	2027-01-02 15:10:12.770035+00	admin	discard	baab2326-5db4-43da-ac4b-a3b6d5e2e0ad	a duplicate
3	2027-01-02 15:10:13.166542+00	admin	read the payload	b70fa866-c96d-498a-92ab-e5c4a93d3458	\N
4	2027-01-02 15:10:13.466652+00	admin	read the payload	baab2326-5db4-43da-ac4b-a3b6d5e2e0ad	\N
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
baab2326-5db4-43da-ac4b-a3b6d5e2e0ad	0	{"key":null,"headers":[{"name":"__connect.errors.topic","value":"test-67f33358.payments"}],"payload":{"base64":"/2RlY2xpbmVk"}}
b70fa866-c96d-498a-92ab-e5c4a93d3458	0	{"key":null,"headers":[{"name":"__connect.errors.topic","value":"test-67f33358.payments"}],"payload":{"base64":"/2RlY2xpbmVk"}}
\.


--
-- Data for Name: cases; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.cases (id, version, state, kind, service, cause, opened_at, closed_at, respond_by, is_escalated, assignee, attempts, error, subject, flow, saga, paused, copy_of, retry_until, request, words) FROM stdin;
b70fa866-c96d-498a-92ab-e5c4a93d3458	1	open	foreign	amends-console	test-67f33358.payments.DLT: dead letter	2027-01-02 15:10:12.290916+00	\N	2027-01-02 19:10:12.290916+00	f	\N	0	its headers name no error	{"kind":"foreign","topic":"test-67f33358.payments.DLT","partition":0,"offset":1,"key":null,"written_by":"Kafka Connect","original_topic":"test-67f33358.payments","original_partition":null,"original_offset":null,"consumer":null,"exception":null,"no_replay":null,"copy_of":null}	\N	\N	\N	\N	2126-12-09 15:10:12.290916+00	\N	'498a':3A '67f33358':7A '92ab':4A 'amends':12A 'b70fa866':1A 'c96d':2A 'console':13A 'dead':10A 'dlt':9A 'e5c4a93d3458':5A 'error':18 'headers':15 'its':14 'letter':11A 'name':16 'no':17 'payments':8A 'test':6A
871ddba3-65ff-4a10-8d3e-4ae58cdf16cc	1	open	unsent	test_dcad52fb	test_dcad52fb: Kafka refuses events for later	2027-01-02 15:10:12.66586+00	\N	2027-01-02 19:10:12.66586+00	f	\N	1	topic `test-67f33358.later` does not exist	{"kind":"unsent","event":"950f54cc-e181-466e-9b2c-3fdd3e4cbdc2","topic":"later"}	\N	\N	\N	\N	\N	\N	'4a10':3A '4ae58cdf16cc':5A '65ff':2A '67f33358':17 '871ddba3':1A '8d3e':4A 'dcad52fb':7A,14A 'does':19 'events':10A 'exist':21 'for':11A 'kafka':8A 'later':12A,18 'not':20 'refuses':9A 'test':6A,13A,16 'topic':15
67a6099a-a098-4696-89bd-24f01664df98	1	open	unsent	test_dcad52fb	test_dcad52fb: Kafka refuses events for small	2027-01-02 15:10:12.66586+00	\N	2027-01-02 19:10:12.66586+00	f	\N	1	MessageSizeTooLarge (Broker: Message size too large)	{"kind":"unsent","event":"566c6f2d-f1cd-4d5b-9f83-a99bf596c2f8","topic":"small"}	\N	\N	\N	\N	\N	\N	'24f01664df98':5A '4696':3A '67a6099a':1A '89bd':4A 'a098':2A 'broker':16 'dcad52fb':7A,14A 'events':10A 'for':11A 'kafka':8A 'large':20 'message':17 'messagesizetoolarge':15 'refuses':9A 'size':18 'small':12A 'test':6A,13A 'too':19
baab2326-5db4-43da-ac4b-a3b6d5e2e0ad	1	discarded	foreign	amends-console	test-67f33358.payments.DLT: dead letter	2027-01-02 15:10:12.258124+00	2027-01-02 15:10:12.76315+00	2027-01-02 19:10:12.258124+00	f	\N	0	its headers name no error	{"kind":"foreign","topic":"test-67f33358.payments.DLT","partition":0,"offset":0,"key":null,"written_by":"Kafka Connect","original_topic":"test-67f33358.payments","original_partition":null,"original_offset":null,"consumer":null,"exception":null,"no_replay":null,"copy_of":null}	\N	\N	\N	\N	2126-12-09 15:10:12.258124+00	086a3ca5-0ab7-48cf-8157-61cfb91d2077	'43da':3A '5db4':2A '67f33358':7A 'a3b6d5e2e0ad':5A 'ac4b':4A 'amends':12A 'baab2326':1A 'console':13A 'dead':10A 'dlt':9A 'error':18 'headers':15 'its':14 'letter':11A 'name':16 'no':17 'payments':8A 'test':6A
\.


--
-- Data for Name: entries; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.entries (saga, flow, step, version, reference, entry) FROM stdin;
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
\.


--
-- Data for Name: heard; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.heard (service, flow, at) FROM stdin;
test_dcad52fb		2027-01-02 15:10:12.715941+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.installation (only_row, secret, has_asked, alerted_at) FROM stdin;
t	4843def1-1840-4d5e-ac18-e634b64029aa2329e065-56ae-41dd-9e60-d070a837946a	t	2027-01-02 15:10:12.98983+00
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
1	2027-01-02 15:10:11.629573+00
\.


--
-- Data for Name: notes; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.notes (case_id, at, author, text) FROM stdin;
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.requests (id, case_id, saga, action, author, at, reason, payload, answered, refusal, replay_at) FROM stdin;
642e3a3f-dc0a-476f-a7c4-5bcdd2c5c5b5	\N	\N	announce	amends-console	2027-01-02 15:10:11.866971+00	the console's database is new	\N	t	\N	\N
086a3ca5-0ab7-48cf-8157-61cfb91d2077	baab2326-5db4-43da-ac4b-a3b6d5e2e0ad	\N	discard	admin	2027-01-02 15:10:12.76315+00	a duplicate	\N	t	\N	\N
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: console; Owner: -
--

COPY console.sagas (id, flow, version, status, view, customer, started_at, heard_at, ended_at, deadline, overdue_case, awaited, expected_at, undone, undoing_since, unconfirmed, unconfirmed_since) FROM stdin;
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
2027-01-02 15:00:00+00	case	test-67f33358.payments.DLT	2
2027-01-02 15:00:00+00	case	test_dcad52fb / its relay	2
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 1, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 6, true);


--
-- Name: scheduled_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.scheduled_place_seq', 1, false);


--
-- Name: alerts_id_seq; Type: SEQUENCE SET; Schema: console; Owner: -
--

SELECT pg_catalog.setval('console.alerts_id_seq', 4, true);


--
-- Name: audit_id_seq; Type: SEQUENCE SET; Schema: console; Owner: -
--

SELECT pg_catalog.setval('console.audit_id_seq', 4, true);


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


