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
-- Data for Name: flows; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.flows (service, name, version, declaration, is_dropped) FROM stdin;
cars	held-trip	1	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
cars	tour	1	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	f
cars	trip	1	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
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
qf\\230\\360\\315\\345o\\030\\372]\\316\\304o`z\\240g[\\267\\026x\\271\\302r\\005\\2707\\3219\\032^\\232	cars/amends.commands amends.commands	2027-01-02 15:10:27.055432+00	2027-01-02 15:10:27.963667+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	amends_demo_cars_52a502d9
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt) FROM stdin;
cars	trip	T-1041	car	1	intent	running	trip:T-1041:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:28.103320Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:car:v1","fingerprint":"3a392fb39dbd3488b1446a41b4726eb1"}	\N
cars	trip	T-1041	car	2	effect	done	trip:T-1041:car:v1	CR-7003	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:28.159782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:car:v1","reference":"CR-7003","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}	{"reference":"CR-7003","cents":9000}
cars	trip	T-1042	car	1	intent	running	trip:T-1042:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.161760Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:car:v1","fingerprint":"7efbb3e88d9faf6a1b453b82779215ef"}	\N
cars	trip	T-1042	car	2	rejection	failed	trip:T-1042:car:v1	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.179945Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1042:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}	"none is left"
cars	trip	T-1043	car	1	intent	running	trip:T-1043:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.840071Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:car:v1","fingerprint":"3c463d824999c45960bc6e74a5be36cf"}	\N
cars	trip	T-1043	car	2	rejection	failed	trip:T-1043:car:v1	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.890694Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1043:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}	"none is left"
cars	trip	T-1044	car	1	intent	running	trip:T-1044:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:31.214652Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:car:v1","fingerprint":"a0e3f3ef06688a43893e32caab0c894e"}	\N
cars	trip	T-1044	car	2	effect	done	trip:T-1044:car:v1	CR-7015	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:31.482180Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:car:v1","reference":"CR-7015","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}	{"reference":"CR-7015","cents":9000}
cars	trip	T-1045	car	1	intent	running	trip:T-1045:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:36.922127Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:car:v1","fingerprint":"5f7ff84bcc098d1dbe6bb602840e4642"}	\N
cars	trip	T-1045	car	2	rejection	failed	trip:T-1045:car:v1	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:36.951594Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1045:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}	"none is left"
cars	trip	T-1047	car	1	intent	running	trip:T-1047:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:44.078235Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:car:v1","fingerprint":"c1bd594d8e8fb63a9c7fade671a66017"}	\N
cars	trip	T-1047	car	2	rejection	failed	trip:T-1047:car:v1	\N	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:44.164446Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1047:car:v1","reason":"Refused(\\"none is left\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}	"none is left"
cars	trip	T-1048	car	1	intent	running	trip:T-1048:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:46.075474Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:car:v1","fingerprint":"ffc268e0f613244274cbc09546e5234c"}	\N
cars	trip	T-1048	car	2	effect	done	trip:T-1048:car:v1	CR-7026	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:46.133854Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:car:v1","reference":"CR-7026","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}	{"reference":"CR-7026","cents":9000}
cars	trip	T-1049	car	1	intent	running	trip:T-1049:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:50.062234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:car:v1","fingerprint":"8c0e609e08ac7cc080aebca19dfdec59"}	\N
cars	trip	T-1049	car	2	effect	done	trip:T-1049:car:v1	CR-7031	{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:50.090609Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:car:v1","reference":"CR-7031","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}	{"reference":"CR-7031","cents":9000}
cars	held-trip	T-1050	car	1	intent	running	held-trip:T-1050:car:v1	\N	{"service":"cars","step":"car","version":1,"clock":1,"at":"2027-01-02T15:10:50.315609Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:car:v1","fingerprint":"72819a9a47e41c1e070b382740f65048"}	\N
cars	held-trip	T-1050	car	2	effect	done	held-trip:T-1050:car:v1	CR-7033	{"service":"cars","step":"car","version":2,"clock":2,"at":"2027-01-02T15:10:50.406782Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:car:v1","reference":"CR-7033","fingerprint":"4a48b6b673689957dc986d592a7ac12b"}	{"reference":"CR-7033","cents":9000}
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:25.87847+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	24025	2027-01-02 15:10:27.183503+00	a3645023-8adf-49d7-834c-ccd7275b2c0e	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-0e8ec825b0c64bc385fd4faa7d9488d4-823789e5ef1afc90-01"}
2	24025	2027-01-02 15:10:27.18377+00	dfc2020f-213a-4c9c-9f13-83b7f3734757	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-fb6cf7df4f9a40da92dce9243104f295-860b612290c72fa2-01"}
3	24025	2027-01-02 15:10:27.183775+00	5bb533b4-368c-4466-8727-61fe8f8962d5	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-7442c178c68c4c5e9bf6ee7b08ffead4-ac57e8479b3df5c6-01"}
4	24112	2027-01-02 15:10:27.984294+00	56d9f772-5658-4a32-a39e-eaab988c1b73	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
5	24112	2027-01-02 15:10:27.984859+00	a423f614-7169-4289-831d-0b0d69bda035	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
6	24112	2027-01-02 15:10:27.985133+00	5c2b3300-bd56-4012-8d1a-02d32816dbb8	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
7	24112	2027-01-02 15:10:27.996216+00	b96e18c5-e026-4cfe-9ee8-ec513e0a2de7	amends.dead-letters	6abdd8fd-ad94-4e88-987f-3e48e8bc747d	amends.command.answered	{"command":"6abdd8fd-ad94-4e88-987f-3e48e8bc747d","case":null,"refusal":null}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
8	24155	2027-01-02 15:10:28.116871+00	57afe114-557c-4dc5-b1b7-4df6265b7f1f	cars.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:28.103320Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:28.103320Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:car:v1","fingerprint":"3a392fb39dbd3488b1446a41b4726eb1"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
9	24168	2027-01-02 15:10:28.19486+00	58e76d55-837a-458d-b400-dea1cdde6564	cars.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:28.159782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:car:v1","reference":"CR-7003","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
10	24232	2027-01-02 15:10:28.455828+00	b211ec24-9af2-4795-ac1a-1805a00789f0	cars.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:28.103320Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:car:v1","fingerprint":"3a392fb39dbd3488b1446a41b4726eb1"},{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:28.159782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:car:v1","reference":"CR-7003","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
11	24426	2027-01-02 15:10:29.164051+00	afd13254-0503-4c47-b9d2-b46d9ea68b16	cars.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:29.161760Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.135782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.161760Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:car:v1","fingerprint":"7efbb3e88d9faf6a1b453b82779215ef"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01"}
12	24432	2027-01-02 15:10:29.182732+00	bc9115ba-56cf-4368-a533-9303a332823c	cars.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.135782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.179945Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1042:car:v1","reason":"Refused(\\\\"none is left\\\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01"}
26	26668	2027-01-02 15:10:50.46326+00	1f3e12e8-91fe-4f1e-a7f7-b10fa0febe4c	cars.saga-steps	T-1050	amends.saga.changed	{"saga":{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.406782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"CR-7033"},"output":{"reference":"CR-7033","cents":9000},"held_from":"2027-01-02T15:10:50.315609Z"}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":2,"at":"2027-01-02T15:10:50.406782Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:car:v1","reference":"CR-7033","fingerprint":"4a48b6b673689957dc986d592a7ac12b"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01"}
13	24591	2027-01-02 15:10:29.854594+00	6bc784b1-0fa5-41f7-af3d-ace5ac9c07be	cars.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:29.840071Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.798087Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:29.840071Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:car:v1","fingerprint":"3c463d824999c45960bc6e74a5be36cf"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01"}
14	24599	2027-01-02 15:10:29.911185+00	ab065155-8221-49ce-9438-10115dd42b35	cars.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.798087Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:29.890694Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1043:car:v1","reason":"Refused(\\\\"none is left\\\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01"}
15	24758	2027-01-02 15:10:31.267875+00	410a17b6-36ed-4db5-a618-b46419ddc74d	cars.saga-steps	T-1044	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:31.214652Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:31.214652Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:car:v1","fingerprint":"a0e3f3ef06688a43893e32caab0c894e"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01"}
16	24772	2027-01-02 15:10:31.536239+00	9097b0a8-d5c2-427a-af46-7c3849acd413	cars.saga-steps	T-1044	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"},"output":{"reference":"CR-7015","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:31.482180Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:car:v1","reference":"CR-7015","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01"}
17	25495	2027-01-02 15:10:36.92524+00	68961c89-de2d-4d97-a1f5-a92d8fb18129	cars.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:36.922127Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:36.890494Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:36.922127Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:car:v1","fingerprint":"5f7ff84bcc098d1dbe6bb602840e4642"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01"}
18	25504	2027-01-02 15:10:36.955704+00	528473d0-8038-444a-bfe1-c8e8be240647	cars.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:36.890494Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:36.951594Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1045:car:v1","reason":"Refused(\\\\"none is left\\\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01"}
19	26035	2027-01-02 15:10:44.09571+00	b8fe9777-299b-4c72-bb3e-68167fe34967	cars.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:44.078235Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:44.026656Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:44.078235Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:car:v1","fingerprint":"c1bd594d8e8fb63a9c7fade671a66017"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01"}
20	26046	2027-01-02 15:10:44.170581+00	0ceef8eb-3a45-4957-a486-6b6976e73145	cars.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:44.026656Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:44.164446Z","happening":"rejection","state":"failed","attempts":1,"key":"trip:T-1047:car:v1","reason":"Refused(\\\\"none is left\\\\")","fingerprint":"9c6713e7dd39140d80544e8db040013c"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01"}
21	26220	2027-01-02 15:10:46.081365+00	9fe7fdc0-8452-4f3a-8575-fdd84d9dcdb0	cars.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:46.075474Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:46.075474Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:car:v1","fingerprint":"ffc268e0f613244274cbc09546e5234c"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01"}
22	26227	2027-01-02 15:10:46.158799+00	61e5f6d6-a096-447c-8c22-88f581ead3ba	cars.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:46.133854Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:car:v1","reference":"CR-7026","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01"}
23	26611	2027-01-02 15:10:50.067647+00	b4a21e84-a8c7-4c14-b6c6-1e1cdc932cd5	cars.saga-steps	T-1049	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:50.062234Z","terms":{"external":true,"repeat_seconds":2591940,"voids":true}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":5,"at":"2027-01-02T15:10:50.062234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:car:v1","fingerprint":"8c0e609e08ac7cc080aebca19dfdec59"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01"}
24	26619	2027-01-02 15:10:50.115111+00	fb079b04-5ca2-4f2f-b168-2ce3044c63f8	cars.saga-steps	T-1049	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.090609Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7031"},"output":{"reference":"CR-7031","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":2,"clock":6,"at":"2027-01-02T15:10:50.090609Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:car:v1","reference":"CR-7031","fingerprint":"f33e594d503529875b64acd8ee41e7b0"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01"}
25	26655	2027-01-02 15:10:50.321199+00	9c4e909f-a899-4430-890a-07ae9545600f	cars.saga-steps	T-1050	amends.saga.changed	{"saga":{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":1,"state":"running","since":"2027-01-02T15:10:50.315609Z","terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"cars","step":"car","version":1,"clock":1,"at":"2027-01-02T15:10:50.315609Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:car:v1","fingerprint":"72819a9a47e41c1e070b382740f65048"}]}	{"ce_source":"cars","content-type":"application/json","traceparent":"00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01"}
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
cars	amends.commands	0	de4d62d6-d72d-4afd-8e2a-86344228da83
cars	amends.commands	1	de4d62d6-d72d-4afd-8e2a-86344228da83
cars	amends.commands	2	de4d62d6-d72d-4afd-8e2a-86344228da83
cars	bookings.saga-steps	0	68f39200-b5f9-44f5-9404-e2fb3d287a2e
cars	bookings.saga-steps	1	68f39200-b5f9-44f5-9404-e2fb3d287a2e
cars	bookings.saga-steps	2	68f39200-b5f9-44f5-9404-e2fb3d287a2e
cars	flights.saga-steps	0	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
cars	flights.saga-steps	1	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
cars	flights.saga-steps	2	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
cars	hotels.saga-steps	0	a49df82b-4ad9-456c-81ea-5cb42bff047d
cars	hotels.saga-steps	1	a49df82b-4ad9-456c-81ea-5cb42bff047d
cars	hotels.saga-steps	2	a49df82b-4ad9-456c-81ea-5cb42bff047d
cars	notifications.saga-steps	0	4459eb47-214b-4c31-a12d-7aff5f50e491
cars	notifications.saga-steps	1	4459eb47-214b-4c31-a12d-7aff5f50e491
cars	notifications.saga-steps	2	4459eb47-214b-4c31-a12d-7aff5f50e491
cars	payments.saga-steps	0	ba57df85-2186-4e48-9ff0-0f1565cd4749
cars	payments.saga-steps	1	ba57df85-2186-4e48-9ff0-0f1565cd4749
cars	payments.saga-steps	2	ba57df85-2186-4e48-9ff0-0f1565cd4749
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
t	26717:26719:26717	26717:26719:26717	0	26	2027-01-02 15:10:50.781916+00	26725	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-21952-bbacb362	d4c92d88-78bc-46d4-b84d-cfb1c6fbb562	2027-01-02 15:11:00.662275+00
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at) FROM stdin;
cars	trip	1	T-1042	compensated	{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"},"output":{"reference":"HT-7007","cents":36000}}}}	00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01	2027-01-02 15:10:28.988634+00	2027-01-02 15:10:30.020356+00	\N	2027-01-02 15:10:30.020356+00
cars	trip	1	T-1041	completed	{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}}	00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01	2027-01-02 15:10:27.627243+00	2027-01-02 15:10:29.463761+00	\N	2027-01-02 15:10:29.463761+00
cars	trip	1	T-1043	intervention_required	{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928489Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:30.075483Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"sequel":{"reference":"FL-X7012","note":"the airline keeps $40.00"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}}	00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01	2027-01-02 15:10:29.660276+00	2027-01-02 15:10:30.676317+00	\N	\N
cars	trip	1	T-1044	intervention_required	{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"},"output":{"reference":"CR-7015","cents":9000}},"charge":{"version":5,"state":"stuck","since":"2027-01-02T15:10:31.609710Z","progress":{"attempts":2,"spent":2,"calls":4,"doubt_since":"2027-01-02T15:10:31.609710Z","not_before":"2027-01-02T15:10:35.509493274Z","error":"403 Forbidden: these credentials have expired: none","look":"last"},"terms":{"external":true,"repeat_seconds":2591997,"lookup":"plain","evidence":"the charge's number"},"troubles":{"forward":{"version":5,"at":"2027-01-02T15:10:35.694586Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}}	00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01	2027-01-02 15:10:30.785471+00	2027-01-02 15:10:35.739317+00	\N	\N
cars	trip	1	T-1045	compensating	{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.987324Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":4,"state":"compensation_waiting","since":"2027-01-02T15:10:37.241987Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:37.241987Z","wait":{"whom":"the airline","until":"2027-01-03T03:10:37.347729Z"},"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"},"output":{"reference":"HT-7018","cents":36000}}}}	00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01	2027-01-02 15:10:36.503645+00	2027-01-02 15:10:38.095765+00	\N	\N
cars	tour	1	T-1046	running	{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"offer":{"version":2,"state":"waiting","since":"2027-01-02T15:10:38.669232Z","progress":{"attempts":1,"spent":1,"wait":{"whom":"the customer","until":"2027-01-03T03:10:38.769730Z"}},"asked":true}}}	00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01	2027-01-02 15:10:38.304624+00	2027-01-02 15:10:39.423573+00	\N	\N
cars	trip	1	T-1047	intervention_required	{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.281024Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:44.454536Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:44.648594Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"},"output":{"reference":"HT-7022","cents":36000}}}}	00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01	2027-01-02 15:10:43.747909+00	2027-01-02 15:10:45.361756+00	\N	\N
cars	trip	1	T-1048	running	{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}}	00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01	2027-01-02 15:10:45.508362+00	2027-01-02 15:10:49.451431+00	\N	\N
cars	trip	1	T-1049	running	{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.090609Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7031"},"output":{"reference":"CR-7031","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}}	00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01	2027-01-02 15:10:49.651619+00	2027-01-02 15:10:50.090609+00	\N	\N
cars	held-trip	1	T-1050	running	{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.406782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"CR-7033"},"output":{"reference":"CR-7033","cents":9000},"held_from":"2027-01-02T15:10:50.315609Z"},"room":{"version":2,"state":"done","since":"2027-01-02T15:10:50.480870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"HT-7034"},"output":{"reference":"HT-7034","cents":36000},"held_from":"2027-01-02T15:10:50.349922Z"},"seat":{"version":2,"state":"done","since":"2027-01-02T15:10:50.455496Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"FL-7035"},"output":{"reference":"FL-7035","cents":42000},"held_from":"2027-01-02T15:10:50.361303Z"}}}	00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01	2027-01-02 15:10:50.286667+00	2027-01-02 15:10:50.591011+00	2027-01-03 03:10:50.315609+00	\N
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
f23a1bcc-ade8-65dc-a9ae-82580f55eb16	cars/held-trip@1.review	2027-01-03 03:10:50.315609+00	\N	0	f	2027-01-02 15:10:50.404764+00	\N	\N	0	held-trip	T-1050	\N	\N	\N
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 26, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 2, true);


--
-- Name: scheduled_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.scheduled_place_seq', 1, false);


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


