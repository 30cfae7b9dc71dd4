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
    headers jsonb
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
    headers jsonb,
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
    headers jsonb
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
hotels	held-trip	1	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
hotels	tour	1	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	f
hotels	trip	1	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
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
\\007 \\321\\334\\344^\\015>M\\313<];\\2107\\023\\310\\017G\\215\\266\\351\\\\{9Lc\\374\\355\\277N1	hotels/amends.commands amends.commands	2027-01-02 15:10:27.055432+00	2027-01-02 15:10:27.330367+00
\\3605\\332\\313\\211\\020\\3674\\004pX\\217\\232\\355\\362f\\357\\355\\242\\270=\\013\\210\\265\\022\\353\\245\\336\\266+\\243d	hotels/trip@1.news amends.commands	2027-01-02 15:10:29.41723+00	2027-01-02 15:10:29.530041+00
7X\\001)\\010\\366\\017\\256\\360\\255\\342Q\\240\\354\\200\\305\\224\\016\\256p\\016\\177\\222\\217LD\\264O\\252;'z	hotels/amends.commands amends.commands	2027-01-02 15:10:51.045529+00	2027-01-02 15:10:51.120668+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	amends_demo_hotels_1e9e6d79
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt) FROM stdin;
hotels	trip	T-1041	hotel	1	intent	running	trip:T-1041:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:27.964046Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:hotel:v1","policy":"lodging/2","fingerprint":"07ad99e3ab145708fb4437ab71261c47"}	\N
hotels	trip	T-1041	hotel	2	effect	done	trip:T-1041:hotel:v1	HT-7002	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:28.060186Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:hotel:v1","reference":"HT-7002","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7002","cents":36000}
hotels	trip	T-1042	hotel	1	intent	running	trip:T-1042:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.094933Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:hotel:v1","policy":"lodging/2","fingerprint":"b45b025c1c24a592eaffa2e291e87cdd"}	\N
hotels	trip	T-1042	hotel	2	effect	done	trip:T-1042:hotel:v1	HT-7007	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.135782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1042:hotel:v1","reference":"HT-7007","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7007","cents":36000}
hotels	trip	T-1042	hotel	3	intent	compensating	trip:T-1042:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.200382Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1042:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"c45dd52dcb9bd18f9cafc07da8fa5f0e"}	\N
hotels	trip	T-1042	hotel	4	escalation	compensation_stuck	trip:T-1042:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":4,"clock":10,"at":"2027-01-02T15:10:29.312158Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}	\N
hotels	trip	T-1042	hotel	5	decision	compensating	trip:T-1042:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":5,"clock":13,"at":"2027-01-02T15:10:29.541891Z","happening":"decision","state":"compensating","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"the password is renewed","policy":"lodging/2","by":{"author":"on-call","action":"retry","reason":"the password is renewed"}}	\N
hotels	trip	T-1042	hotel	6	counteraction	compensated	trip:T-1042:hotel:v1:undo	HT-X7009	{"service":"hotels","step":"hotel","version":6,"clock":14,"at":"2027-01-02T15:10:29.574105Z","happening":"counteraction","state":"compensated","attempts":2,"key":"trip:T-1042:hotel:v1:undo","reference":"HT-X7009","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}	null
hotels	trip	T-1043	hotel	1	intent	running	trip:T-1043:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.751993Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:hotel:v1","policy":"lodging/2","fingerprint":"50e64ccf39bb1520f631803dc225091e"}	\N
hotels	trip	T-1043	hotel	2	effect	done	trip:T-1043:hotel:v1	HT-7011	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.798087Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1043:hotel:v1","reference":"HT-7011","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7011","cents":36000}
hotels	trip	T-1043	hotel	3	intent	compensating	trip:T-1043:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.924231Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1043:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"29f001505fbcb321af38f7c926d2ff16"}	\N
hotels	trip	T-1043	hotel	4	escalation	compensation_stuck	trip:T-1043:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:29.971849Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1043:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"cc21783203a7f648420e66f3b46336a9"}	\N
hotels	trip	T-1044	hotel	1	intent	running	trip:T-1044:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:31.031234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:hotel:v1","policy":"lodging/2","fingerprint":"289ef60a6787c5f5e54ae5b0b522c776"}	\N
hotels	trip	T-1044	hotel	2	effect	done	trip:T-1044:hotel:v1	HT-7014	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:31.084057Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:hotel:v1","reference":"HT-7014","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7014","cents":36000}
hotels	trip	T-1045	hotel	1	intent	running	trip:T-1045:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:36.808372Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:hotel:v1","policy":"lodging/2","fingerprint":"1ff293a29ad559fea0732dbb8618c6af"}	\N
hotels	trip	T-1045	hotel	2	effect	done	trip:T-1045:hotel:v1	HT-7018	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:36.890494Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1045:hotel:v1","reference":"HT-7018","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7018","cents":36000}
hotels	trip	T-1045	hotel	3	intent	compensating	trip:T-1045:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:36.995041Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1045:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"d9d49d79ac5c5e031052919bf8fe95ec"}	\N
hotels	trip	T-1045	hotel	4	counteraction	compensated	trip:T-1045:hotel:v1:undo	HT-X7019	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:37.151264Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1045:hotel:v1:undo","reference":"HT-X7019","policy":"lodging/2","fingerprint":"20fb45c5037815011ef1659e69895ab0"}	null
hotels	tour	T-1046	hotel	1	intent	running	tour:T-1046:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:38.538380Z","happening":"intent","state":"running","attempts":0,"key":"tour:T-1046:hotel:v1","policy":"lodging/2","fingerprint":"45999a7fb13c0c616d64c46f38dcae2c"}	\N
hotels	tour	T-1046	hotel	2	rejection	omitted	tour:T-1046:hotel:v1	\N	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:38.588018Z","happening":"rejection","state":"omitted","attempts":1,"key":"tour:T-1046:hotel:v1","reason":"Refused(\\"none is left\\")","policy":"lodging/2","fingerprint":"9c6713e7dd39140d80544e8db040013c"}	"none is left"
hotels	trip	T-1047	hotel	1	intent	running	trip:T-1047:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:43.912522Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:hotel:v1","policy":"lodging/2","fingerprint":"664ee35e05f85b8918dd1ee80ef8d14c"}	\N
hotels	trip	T-1047	hotel	2	effect	done	trip:T-1047:hotel:v1	HT-7022	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:44.026656Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1047:hotel:v1","reference":"HT-7022","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7022","cents":36000}
hotels	trip	T-1047	hotel	3	intent	compensating	trip:T-1047:hotel:v1:undo	\N	{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:44.249469Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1047:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"2a412e4d1cdbf858dfb8e527355f12c0"}	\N
hotels	trip	T-1047	hotel	4	counteraction	compensated	trip:T-1047:hotel:v1:undo	HT-X7023	{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:44.329154Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1047:hotel:v1:undo","reference":"HT-X7023","policy":"lodging/2","fingerprint":"3d216e4c8e948d440d81c36ea3f94638"}	null
hotels	trip	T-1048	hotel	1	intent	running	trip:T-1048:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:45.852470Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:hotel:v1","policy":"lodging/2","fingerprint":"f375197b82728803e1f0453db22daf33"}	\N
hotels	trip	T-1048	hotel	2	effect	done	trip:T-1048:hotel:v1	HT-7025	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:45.980943Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:hotel:v1","reference":"HT-7025","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7025","cents":36000}
hotels	trip	T-1049	hotel	1	intent	running	trip:T-1049:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:49.926011Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:hotel:v1","policy":"lodging/2","fingerprint":"b2eabbeea037021020ea96d552b794d5"}	\N
hotels	trip	T-1049	hotel	2	effect	done	trip:T-1049:hotel:v1	HT-7030	{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:50.008880Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:hotel:v1","reference":"HT-7030","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}	{"reference":"HT-7030","cents":36000}
hotels	held-trip	T-1050	room	1	intent	running	held-trip:T-1050:room:v1	\N	{"service":"hotels","step":"room","version":1,"clock":1,"at":"2027-01-02T15:10:50.349922Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:room:v1","policy":"lodging/2","fingerprint":"6197962039f0de8357b9a67f12ecc01b"}	\N
hotels	held-trip	T-1050	room	2	effect	done	held-trip:T-1050:room:v1	HT-7034	{"service":"hotels","step":"room","version":2,"clock":2,"at":"2027-01-02T15:10:50.480870Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:room:v1","reference":"HT-7034","policy":"lodging/2","fingerprint":"0b7eda281a50f1cd8b1f649168e7994b"}	{"reference":"HT-7034","cents":36000}
hotels	trip	T-1051	hotel	1	intent	running	trip:T-1051:hotel:v1	\N	{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:51.476927Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1051:hotel:v1","policy":"lodging/2","fingerprint":"c926a9a1e81407d71b68cbb18c22747f"}	\N
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:25.656108+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	24009	2027-01-02 15:10:26.708205+00	7f6b4015-e866-45a6-a933-1b024d4bbc4b	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source": "hotels", "traceparent": "00-a069165f8c9e451980136230028993a6-b97a7ec5636d47ca-01", "content-type": "application/json"}
2	24009	2027-01-02 15:10:26.709379+00	f27fcdbb-ee29-45e1-97d8-9052119a38b4	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source": "hotels", "traceparent": "00-c2eb3a48edc741c5b9a35bd0ac9dab1b-8cba107c7fb8a797-01", "content-type": "application/json"}
3	24009	2027-01-02 15:10:26.709388+00	03046540-18e9-46d2-80ef-5779e37e8416	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source": "hotels", "traceparent": "00-ae9ea4bdfc3d4932b5b17e8c49aee8e7-88ff9b28c8bcee85-01", "content-type": "application/json"}
4	24040	2027-01-02 15:10:27.369173+00	d06e1964-7bbc-4274-ac0b-abcc43cb5fd0	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source": "hotels", "traceparent": "00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01", "content-type": "application/json"}
5	24040	2027-01-02 15:10:27.3784+00	24be5d6a-9160-403e-bb95-8cd949836506	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source": "hotels", "traceparent": "00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01", "content-type": "application/json"}
6	24040	2027-01-02 15:10:27.381906+00	210531b7-bf67-4279-9c42-81067c87db87	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source": "hotels", "traceparent": "00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01", "content-type": "application/json"}
7	24040	2027-01-02 15:10:27.400708+00	f75dc684-f5cd-428f-abd1-2edb7da67f69	amends.dead-letters	6abdd8fd-ad94-4e88-987f-3e48e8bc747d	amends.command.answered	{"command":"6abdd8fd-ad94-4e88-987f-3e48e8bc747d","case":null,"refusal":null}	{"ce_source": "hotels", "traceparent": "00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01", "content-type": "application/json"}
8	24118	2027-01-02 15:10:28.000052+00	f5214c9a-f007-4143-9d15-ed045679061e	hotels.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:27.964046Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:27.964046Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:hotel:v1","policy":"lodging/2","fingerprint":"07ad99e3ab145708fb4437ab71261c47"}]}	{"ce_source": "hotels", "traceparent": "00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01", "content-type": "application/json"}
16	24519	2027-01-02 15:10:29.54267+00	47eadd35-2769-4702-b2a9-58f962cf3cf6	amends.dead-letters	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	amends.command.answered	{"command":"4c5df000-f2a4-4c6e-9533-5a9daa34994f","case":"480f9fc1-e37a-e5fc-f3fc-ba6010fb599d","refusal":null}	{"ce_source": "hotels", "traceparent": "00-3236604e638a442cae6cf471bb092d9c-96c2b844281c5f81-01", "content-type": "application/json"}
9	24143	2027-01-02 15:10:28.072841+00	432d4061-be95-4f70-a906-40c6b4cad8e6	hotels.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:28.060186Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:hotel:v1","reference":"HT-7002","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01", "content-type": "application/json"}
10	24226	2027-01-02 15:10:28.419211+00	f65ea7ea-37fd-440b-aa1d-34537fd9756a	hotels.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:27.964046Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:hotel:v1","policy":"lodging/2","fingerprint":"07ad99e3ab145708fb4437ab71261c47"},{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:28.060186Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:hotel:v1","reference":"HT-7002","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01", "content-type": "application/json"}
11	24407	2027-01-02 15:10:29.102603+00	200f0c43-8c4a-4e31-a726-3e503c618f91	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:29.094933Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.094933Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1042:hotel:v1","policy":"lodging/2","fingerprint":"b45b025c1c24a592eaffa2e291e87cdd"}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
12	24419	2027-01-02 15:10:29.14654+00	cea1e682-af77-4964-8db0-0587a7da8659	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.135782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.135782Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1042:hotel:v1","reference":"HT-7007","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
13	24442	2027-01-02 15:10:29.235717+00	e27f71c5-50c4-4d72-9008-8385a089e29f	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":3,"state":"compensating","since":"2027-01-02T15:10:29.200382Z","progress":{"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.200382Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1042:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"c45dd52dcb9bd18f9cafc07da8fa5f0e"}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
14	24476	2027-01-02 15:10:29.318765+00	7c720261-accf-4043-9a46-22106af07888	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.200382Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.312158Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":4,"clock":10,"at":"2027-01-02T15:10:29.312158Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
15	24476	2027-01-02 15:10:29.319698+00	6cc72111-63f2-412f-8a12-be3cbe119d94	amends.dead-letters	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	amends.case.opened	{"case":"480f9fc1-e37a-e5fc-f3fc-ba6010fb599d","version":4,"service":"hotels","at":"2027-01-02T15:10:29.312158Z","attempts":1,"error":"403 Forbidden: these credentials have expired: none","subject":{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1042","customer":"C-17","step":"hotel","phase":"compensation","cause":"spent","key":"trip:T-1042:hotel:v1:undo","in_doubt":false,"policy":"lodging/2","escalate_to":"hotel-desk","respond_by":"2027-01-02T17:10:29.312158Z","retry_until":"2126-12-09T15:10:29.312158Z","steps":[{"step":"flight","service":"flights","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7006"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"compensation_stuck","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7007"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"failed","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":"Refused(\\\\"none is left\\\\")","lapses_at":null,"known_limits":null,"residual":null},{"step":"charge","service":"payments","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"email","service":"notifications","state":"skipped","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null}]}}	{"ce_source": "hotels", "traceparent": "00-b78d119611114d22b8a7effc21042ab0-91601fe3b89ba0e0-01", "content-type": "application/json"}
21	24582	2027-01-02 15:10:29.809004+00	737f2368-9621-4439-81b2-964551cb4416	hotels.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.798087Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:29.798087Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1043:hotel:v1","reference":"HT-7011","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01", "content-type": "application/json"}
22	24604	2027-01-02 15:10:29.946318+00	86b49e1e-2b99-4aed-aa73-f71ba15f400d	hotels.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":3,"state":"compensating","since":"2027-01-02T15:10:29.924231Z","progress":{"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:29.924231Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1043:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"29f001505fbcb321af38f7c926d2ff16"}]}	{"ce_source": "hotels", "traceparent": "00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01", "content-type": "application/json"}
17	24519	2027-01-02 15:10:29.546089+00	1f4a6ee3-2d82-494f-98f7-e5f4fbcd58f5	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":5,"state":"compensating","since":"2027-01-02T15:10:29.200382Z","progress":{"attempts":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed","retried_at":"2027-01-02T15:10:29.541891Z","asked_by":"on-call"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":5,"clock":13,"at":"2027-01-02T15:10:29.541891Z","happening":"decision","state":"compensating","attempts":1,"key":"trip:T-1042:hotel:v1:undo","reason":"the password is renewed","policy":"lodging/2","by":{"author":"on-call","action":"retry","reason":"the password is renewed"}}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
18	24529	2027-01-02 15:10:29.579636+00	be605fb9-a241-46ca-b690-245f059119a7	hotels.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":6,"clock":14,"at":"2027-01-02T15:10:29.574105Z","happening":"counteraction","state":"compensated","attempts":2,"key":"trip:T-1042:hotel:v1:undo","reference":"HT-X7009","policy":"lodging/2","fingerprint":"81f74e4fdc48ce7590c81a3e66b9f743"}]}	{"ce_source": "hotels", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
19	24529	2027-01-02 15:10:29.581977+00	5926fb71-27a7-471c-8970-bd6d5951656b	amends.dead-letters	480f9fc1-e37a-e5fc-f3fc-ba6010fb599d	amends.case.closed	{"case":"480f9fc1-e37a-e5fc-f3fc-ba6010fb599d","resolution":"resolved"}	{"ce_source": "hotels", "traceparent": "00-c7d6c604b08b4ded9c5eff7858df005d-9e7e202ede2bcdde-01", "content-type": "application/json"}
20	24576	2027-01-02 15:10:29.76617+00	ac18586d-a537-4142-9081-7bafc0305755	hotels.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:29.751993Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:29.751993Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1043:hotel:v1","policy":"lodging/2","fingerprint":"50e64ccf39bb1520f631803dc225091e"}]}	{"ce_source": "hotels", "traceparent": "00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01", "content-type": "application/json"}
23	24617	2027-01-02 15:10:29.975108+00	9ab10822-ded0-478b-9cdc-2c6040946b52	hotels.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:29.971849Z","happening":"escalation","state":"compensation_stuck","attempts":1,"key":"trip:T-1043:hotel:v1:undo","reason":"403 Forbidden: these credentials have expired: none","policy":"lodging/2","fingerprint":"cc21783203a7f648420e66f3b46336a9"}]}	{"ce_source": "hotels", "traceparent": "00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01", "content-type": "application/json"}
24	24617	2027-01-02 15:10:29.975692+00	a48f90ae-a79e-4928-8ccd-0e5f29a40538	amends.dead-letters	4e150b49-59b7-280d-f786-26085333c70b	amends.case.opened	{"case":"4e150b49-59b7-280d-f786-26085333c70b","version":4,"service":"hotels","at":"2027-01-02T15:10:29.971849Z","attempts":1,"error":"403 Forbidden: these credentials have expired: none","subject":{"kind":"step","flow":"trip","flow_version":1,"saga":"T-1043","customer":"C-17","step":"hotel","phase":"compensation","cause":"spent","key":"trip:T-1043:hotel:v1:undo","in_doubt":false,"policy":"lodging/2","escalate_to":"hotel-desk","respond_by":"2027-01-02T17:10:29.971849Z","retry_until":"2126-12-09T15:10:29.971849Z","steps":[{"step":"flight","service":"flights","state":"done","in_doubt":false,"is_disputed":false,"effect":{"reference":"FL-7010"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":"the airline keeps its fee","residual":null},{"step":"hotel","service":"hotels","state":"compensation_stuck","in_doubt":false,"is_disputed":false,"effect":{"reference":"HT-7011"},"compensation":{},"confirmation":{},"rejection":null,"lapses_at":null,"known_limits":null,"residual":null},{"step":"car","service":"cars","state":"failed","in_doubt":false,"is_disputed":false,"effect":{},"compensation":{},"confirmation":{},"rejection":"Refused(\\\\"none is left\\\\")","lapses_at":null,"known_limits":null,"residual":null}]}}	{"ce_source": "hotels", "traceparent": "00-0faee67a551147a4b0aaeb1466cea726-adc3a4394c4b72bc-01", "content-type": "application/json"}
25	24735	2027-01-02 15:10:31.040678+00	e889ac39-8148-4e22-b1a4-25e17a37bb10	hotels.saga-steps	T-1044	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:31.031234Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:31.031234Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1044:hotel:v1","policy":"lodging/2","fingerprint":"289ef60a6787c5f5e54ae5b0b522c776"}]}	{"ce_source": "hotels", "traceparent": "00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01", "content-type": "application/json"}
26	24741	2027-01-02 15:10:31.141743+00	06fdec26-bd49-434c-b35a-5a0de512e6bc	hotels.saga-steps	T-1044	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:31.084057Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1044:hotel:v1","reference":"HT-7014","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01", "content-type": "application/json"}
27	25465	2027-01-02 15:10:36.81686+00	56deabe6-ee78-406a-aa99-1d476d67293d	hotels.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:36.808372Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:36.808372Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1045:hotel:v1","policy":"lodging/2","fingerprint":"1ff293a29ad559fea0732dbb8618c6af"}]}	{"ce_source": "hotels", "traceparent": "00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01", "content-type": "application/json"}
28	25487	2027-01-02 15:10:36.899901+00	a3018569-f6cf-4367-a6bf-91339a3cc5ec	hotels.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:36.890494Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:36.890494Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1045:hotel:v1","reference":"HT-7018","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01", "content-type": "application/json"}
29	25516	2027-01-02 15:10:37.044828+00	c090932d-16e9-4276-83a8-a86f7587e207	hotels.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":3,"state":"compensating","since":"2027-01-02T15:10:36.995041Z","progress":{"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:36.995041Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1045:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"d9d49d79ac5c5e031052919bf8fe95ec"}]}	{"ce_source": "hotels", "traceparent": "00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01", "content-type": "application/json"}
30	25552	2027-01-02 15:10:37.161216+00	1d6b8012-c0b4-465e-b6d1-3e8f6690aa48	hotels.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:37.151264Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1045:hotel:v1:undo","reference":"HT-X7019","policy":"lodging/2","fingerprint":"20fb45c5037815011ef1659e69895ab0"}]}	{"ce_source": "hotels", "traceparent": "00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01", "content-type": "application/json"}
31	25730	2027-01-02 15:10:38.559233+00	95a03d51-669a-4bb3-a54e-baaca0a994f9	hotels.saga-steps	T-1046	amends.saga.changed	{"saga":{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:38.538380Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:38.538380Z","happening":"intent","state":"running","attempts":0,"key":"tour:T-1046:hotel:v1","policy":"lodging/2","fingerprint":"45999a7fb13c0c616d64c46f38dcae2c"}]}	{"ce_source": "hotels", "traceparent": "00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01", "content-type": "application/json"}
32	25736	2027-01-02 15:10:38.606724+00	9bb72151-d2fa-48a9-9ceb-9e6758f26ca7	hotels.saga-steps	T-1046	amends.saga.changed	{"saga":{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"}}},"participants":["bookings","cars","flights","hotels","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:38.588018Z","happening":"rejection","state":"omitted","attempts":1,"key":"tour:T-1046:hotel:v1","reason":"Refused(\\\\"none is left\\\\")","policy":"lodging/2","fingerprint":"9c6713e7dd39140d80544e8db040013c"}]}	{"ce_source": "hotels", "traceparent": "00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01", "content-type": "application/json"}
33	26014	2027-01-02 15:10:43.932415+00	85037067-ed5b-4090-ad7d-b4ea74092211	hotels.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:43.912522Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:43.912522Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1047:hotel:v1","policy":"lodging/2","fingerprint":"664ee35e05f85b8918dd1ee80ef8d14c"}]}	{"ce_source": "hotels", "traceparent": "00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01", "content-type": "application/json"}
34	26024	2027-01-02 15:10:44.04756+00	a61eed2b-8fa7-4492-b64e-e17d7d9a9e97	hotels.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:44.026656Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:44.026656Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1047:hotel:v1","reference":"HT-7022","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01", "content-type": "application/json"}
35	26059	2027-01-02 15:10:44.25699+00	0935ee4c-8e75-4155-acb0-7e0a32111068	hotels.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":3,"state":"compensating","since":"2027-01-02T15:10:44.249469Z","progress":{"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":3,"clock":7,"at":"2027-01-02T15:10:44.249469Z","happening":"intent","state":"compensating","attempts":0,"key":"trip:T-1047:hotel:v1:undo","reason":"`car` failed","policy":"lodging/2","fingerprint":"2a412e4d1cdbf858dfb8e527355f12c0"}]}	{"ce_source": "hotels", "traceparent": "00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01", "content-type": "application/json"}
42	26677	2027-01-02 15:10:50.529113+00	f5e42483-1cf5-474b-b5c1-c03b67a16b49	hotels.saga-steps	T-1050	amends.saga.changed	{"saga":{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"room":{"version":2,"state":"done","since":"2027-01-02T15:10:50.480870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"HT-7034"},"output":{"reference":"HT-7034","cents":36000},"held_from":"2027-01-02T15:10:50.349922Z"}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"room","version":2,"clock":2,"at":"2027-01-02T15:10:50.480870Z","happening":"effect","state":"done","attempts":1,"key":"held-trip:T-1050:room:v1","reference":"HT-7034","policy":"lodging/2","fingerprint":"0b7eda281a50f1cd8b1f649168e7994b"}]}	{"ce_source": "hotels", "traceparent": "00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01", "content-type": "application/json"}
43	26752	2027-01-02 15:10:51.225226+00	27580dc2-13be-49fc-984d-95769f2736f0	amends.dead-letters	28609ac3-8b36-7622-2dec-93dec574ad96	amends.case.opened	{"case":"28609ac3-8b36-7622-2dec-93dec574ad96","version":1,"service":"hotels","at":"2027-01-02T15:10:51.196709Z","attempts":0,"error":"paused by on-call: maintenance","subject":{"kind":"paused","flow":"trip","step":"hotel","by_hand":true}}	{"ce_source": "hotels", "traceparent": "00-4b9a977fc750422fbdfa509e666793a3-a0d63da0062832cc-01", "content-type": "application/json"}
44	26752	2027-01-02 15:10:51.2274+00	6ab7d561-4847-45c3-b8f2-91e12b31360c	amends.dead-letters	eeb8ff91-185c-4a61-8abb-e488ce11ffa9	amends.command.answered	{"command":"eeb8ff91-185c-4a61-8abb-e488ce11ffa9","case":null,"refusal":null}	{"ce_source": "hotels", "traceparent": "00-4b9a977fc750422fbdfa509e666793a3-a0d63da0062832cc-01", "content-type": "application/json"}
45	26798	2027-01-02 15:10:51.498638+00	839cb704-2d57-4426-81e5-29fbacff5cd3	hotels.saga-steps	T-1051	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1051","started_at":"2027-01-02T15:10:51.366738Z","deadline":"2027-01-03T03:10:51.366738Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:51.442076Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7036"},"output":{"reference":"FL-7036","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:51.476927Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:51.476927Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1051:hotel:v1","policy":"lodging/2","fingerprint":"c926a9a1e81407d71b68cbb18c22747f"}]}	{"ce_source": "hotels", "traceparent": "00-9a9d5297c1504de284633e86618913bf-b248312af5d6690d-01", "content-type": "application/json"}
36	26069	2027-01-02 15:10:44.35018+00	ac421758-1473-4e83-850f-1f9aa8d3ab4e	hotels.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":4,"clock":8,"at":"2027-01-02T15:10:44.329154Z","happening":"counteraction","state":"compensated","attempts":1,"key":"trip:T-1047:hotel:v1:undo","reference":"HT-X7023","policy":"lodging/2","fingerprint":"3d216e4c8e948d440d81c36ea3f94638"}]}	{"ce_source": "hotels", "traceparent": "00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01", "content-type": "application/json"}
37	26202	2027-01-02 15:10:45.872678+00	a5944bc9-d5cd-43f6-b50d-af69399f5da8	hotels.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:45.852470Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:45.852470Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:hotel:v1","policy":"lodging/2","fingerprint":"f375197b82728803e1f0453db22daf33"}]}	{"ce_source": "hotels", "traceparent": "00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01", "content-type": "application/json"}
38	26212	2027-01-02 15:10:46.001858+00	048e8127-7bdc-48d9-8bfe-d834c1cf1f11	hotels.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:45.980943Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1048:hotel:v1","reference":"HT-7025","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01", "content-type": "application/json"}
39	26584	2027-01-02 15:10:49.935313+00	273fff49-2cea-4335-a1f4-83e7b7d6c7c3	hotels.saga-steps	T-1049	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:49.926011Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":1,"clock":3,"at":"2027-01-02T15:10:49.926011Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1049:hotel:v1","policy":"lodging/2","fingerprint":"b2eabbeea037021020ea96d552b794d5"}]}	{"ce_source": "hotels", "traceparent": "00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01", "content-type": "application/json"}
40	26602	2027-01-02 15:10:50.022913+00	073d7498-95b0-47db-a7e1-887ce596adfc	hotels.saga-steps	T-1049	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"hotel","version":2,"clock":4,"at":"2027-01-02T15:10:50.008880Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1049:hotel:v1","reference":"HT-7030","policy":"lodging/2","fingerprint":"f8cb72052b81fc610e98a5282a9b2fca"}]}	{"ce_source": "hotels", "traceparent": "00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01", "content-type": "application/json"}
41	26660	2027-01-02 15:10:50.352994+00	8dcb7612-869d-4180-bbcd-031d08d38cb3	hotels.saga-steps	T-1050	amends.saga.changed	{"saga":{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"room":{"version":1,"state":"running","since":"2027-01-02T15:10:50.349922Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"hotels","step":"room","version":1,"clock":1,"at":"2027-01-02T15:10:50.349922Z","happening":"intent","state":"running","attempts":0,"key":"held-trip:T-1050:room:v1","policy":"lodging/2","fingerprint":"6197962039f0de8357b9a67f12ecc01b"}]}	{"ce_source": "hotels", "traceparent": "00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01", "content-type": "application/json"}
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
hotels	amends.commands	0	de4d62d6-d72d-4afd-8e2a-86344228da83
hotels	amends.commands	1	de4d62d6-d72d-4afd-8e2a-86344228da83
hotels	amends.commands	2	de4d62d6-d72d-4afd-8e2a-86344228da83
hotels	bookings.saga-steps	0	68f39200-b5f9-44f5-9404-e2fb3d287a2e
hotels	bookings.saga-steps	1	68f39200-b5f9-44f5-9404-e2fb3d287a2e
hotels	bookings.saga-steps	2	68f39200-b5f9-44f5-9404-e2fb3d287a2e
hotels	cars.saga-steps	0	996acdb4-807b-4996-8aed-918546f36d92
hotels	cars.saga-steps	1	996acdb4-807b-4996-8aed-918546f36d92
hotels	cars.saga-steps	2	996acdb4-807b-4996-8aed-918546f36d92
hotels	flights.saga-steps	0	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
hotels	flights.saga-steps	1	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
hotels	flights.saga-steps	2	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
hotels	notifications.saga-steps	0	4459eb47-214b-4c31-a12d-7aff5f50e491
hotels	notifications.saga-steps	1	4459eb47-214b-4c31-a12d-7aff5f50e491
hotels	notifications.saga-steps	2	4459eb47-214b-4c31-a12d-7aff5f50e491
hotels	payments.saga-steps	0	ba57df85-2186-4e48-9ff0-0f1565cd4749
hotels	payments.saga-steps	1	ba57df85-2186-4e48-9ff0-0f1565cd4749
hotels	payments.saga-steps	2	ba57df85-2186-4e48-9ff0-0f1565cd4749
\.


--
-- Data for Name: pauses; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.pauses (service, flow, step, version, since, reason, probe_every, probe_at) FROM stdin;
hotels	trip	hotel	1	2027-01-02 15:10:51.196709+00	paused by on-call: maintenance	\N	\N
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
t	26829:26829:	26829:26829:	0	45	2027-01-02 15:10:51.733675+00	26832	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-21972-6dc17b59	3d8aee3f-d0c8-4a60-9ab0-73a0760bcb89	2027-01-02 15:11:00.521634+00
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at) FROM stdin;
hotels	trip	1	T-1041	completed	{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}}	00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01	2027-01-02 15:10:27.627243+00	2027-01-02 15:10:29.455957+00	\N	2027-01-02 15:10:29.455957+00
hotels	trip	1	T-1042	compensated	{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"},"output":{"reference":"HT-7007","cents":36000}}}}	00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01	2027-01-02 15:10:28.988634+00	2027-01-02 15:10:29.574105+00	\N	2027-01-02 15:10:29.574105+00
hotels	trip	1	T-1043	intervention_required	{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928489Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:30.075483Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"sequel":{"reference":"FL-X7012","note":"the airline keeps $40.00"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}}	00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01	2027-01-02 15:10:29.660276+00	2027-01-02 15:10:30.107758+00	\N	\N
hotels	trip	1	T-1044	intervention_required	{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"},"output":{"reference":"CR-7015","cents":9000}},"charge":{"version":5,"state":"stuck","since":"2027-01-02T15:10:31.609710Z","progress":{"attempts":2,"spent":2,"calls":4,"doubt_since":"2027-01-02T15:10:31.609710Z","not_before":"2027-01-02T15:10:35.509493274Z","error":"403 Forbidden: these credentials have expired: none","look":"last"},"terms":{"external":true,"repeat_seconds":2591997,"lookup":"plain","evidence":"the charge's number"},"troubles":{"forward":{"version":5,"at":"2027-01-02T15:10:35.694586Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}}	00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01	2027-01-02 15:10:30.785471+00	2027-01-02 15:10:35.742336+00	\N	\N
hotels	trip	1	T-1045	compensating	{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.987324Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":4,"state":"compensation_waiting","since":"2027-01-02T15:10:37.241987Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:37.241987Z","wait":{"whom":"the airline","until":"2027-01-03T03:10:37.347729Z"},"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"},"output":{"reference":"HT-7018","cents":36000}}}}	00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01	2027-01-02 15:10:36.503645+00	2027-01-02 15:10:38.345744+00	\N	\N
hotels	tour	1	T-1046	running	{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"offer":{"version":2,"state":"waiting","since":"2027-01-02T15:10:38.669232Z","progress":{"attempts":1,"spent":1,"wait":{"whom":"the customer","until":"2027-01-03T03:10:38.769730Z"}},"asked":true}}}	00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01	2027-01-02 15:10:38.304624+00	2027-01-02 15:10:38.892245+00	\N	\N
hotels	trip	1	T-1047	intervention_required	{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.281024Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:44.454536Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:44.648594Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"},"output":{"reference":"HT-7022","cents":36000}}}}	00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01	2027-01-02 15:10:43.747909+00	2027-01-02 15:10:45.616906+00	\N	\N
hotels	trip	1	T-1048	running	{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}}	00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01	2027-01-02 15:10:45.508362+00	2027-01-02 15:10:49.430776+00	\N	\N
hotels	trip	1	T-1049	running	{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.090609Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7031"},"output":{"reference":"CR-7031","cents":9000}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}}	00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01	2027-01-02 15:10:49.651619+00	2027-01-02 15:10:51.170026+00	\N	\N
hotels	held-trip	1	T-1050	running	{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.406782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"CR-7033"},"output":{"reference":"CR-7033","cents":9000},"held_from":"2027-01-02T15:10:50.315609Z"},"room":{"version":2,"state":"done","since":"2027-01-02T15:10:50.480870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"HT-7034"},"output":{"reference":"HT-7034","cents":36000},"held_from":"2027-01-02T15:10:50.349922Z"},"seat":{"version":2,"state":"done","since":"2027-01-02T15:10:50.455496Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"FL-7035"},"output":{"reference":"FL-7035","cents":42000},"held_from":"2027-01-02T15:10:50.361303Z"}}}	00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01	2027-01-02 15:10:50.286667+00	2027-01-02 15:10:50.615034+00	2027-01-03 03:10:50.349922+00	\N
hotels	trip	1	T-1051	running	{"flow":"trip","version":1,"id":"T-1051","started_at":"2027-01-02T15:10:51.366738Z","deadline":"2027-01-03T03:10:51.366738Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:51.442076Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7036"},"output":{"reference":"FL-7036","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:51.476927Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}}	00-9a9d5297c1504de284633e86618913bf-b248312af5d6690d-01	2027-01-02 15:10:51.366738+00	2027-01-02 15:10:51.476927+00	\N	\N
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
c8eca184-1509-4626-057f-80fe481107a6	hotels/trip@1/hotel	\N	\N	1	f	2027-01-02 15:10:29.921352+00	\N	4e150b49-59b7-280d-f786-26085333c70b	0	trip	T-1043	hotel	compensation	cc21783203a7f648420e66f3b46336a9
28ae76f9-095e-acc0-fa16-f013e7794131	hotels/held-trip@1.review	2027-01-03 03:10:50.349922+00	\N	0	f	2027-01-02 15:10:50.462261+00	\N	\N	0	held-trip	T-1050	\N	\N	\N
22469952-4c36-fbd3-8401-96c9cf7e1497	hotels/trip@1/hotel	2027-01-02 15:10:51.476927+00	\N	0	f	2027-01-02 15:10:51.465141+00	\N	\N	0	trip	T-1051	hotel	step	\N
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 45, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 4, true);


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


