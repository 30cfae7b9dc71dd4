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
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: trips; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.trips (
    number bigint NOT NULL,
    idempotency_key text NOT NULL,
    request text NOT NULL
);


--
-- Name: trips_number_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.trips ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.trips_number_seq
    START WITH 1041
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Data for Name: flows; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.flows (service, name, version, declaration, is_dropped) FROM stdin;
bookings	held-trip	1	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
bookings	tour	1	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	f
bookings	trip	1	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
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
\\261-\\237(11)C\\253bwx\\207k\\356\\030\\344\\231\\234M2{\\034W\\346W\\377\\024lf\\322k	bookings/amends.commands amends.commands	2027-01-02 15:10:27.055432+00	2027-01-02 15:10:28.119186+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	amends_demo_bookings_7a7311eb
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt) FROM stdin;
bookings	tour	T-1046	offer	2	wait	waiting	tour:T-1046:offer:v1	\N	{"service":"bookings","step":"offer","version":2,"clock":6,"at":"2027-01-02T15:10:38.769730Z","happening":"wait","state":"waiting","attempts":1,"key":"tour:T-1046:offer:v1","reason":"waits for the customer"}	\N
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:26.039621+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	24035	2027-01-02 15:10:27.344556+00	dcab15a0-2747-4f06-be41-24a7a788e25c	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-b3ec31e61f2646339916bd811b282c1e-ab35d2300c9a6e9f-01"}
2	24035	2027-01-02 15:10:27.344678+00	0b180930-de82-4e14-8d04-74b929edaf33	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-3b8dea6c671047f6950ea8d56250fc78-ab2c95493b8a85e2-01"}
3	24035	2027-01-02 15:10:27.344685+00	34109719-c664-4ed4-8277-6b1d480abc3e	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-61bd7ccf81c346a68bdf081d586950f1-8413ebc096f88187-01"}
4	24061	2027-01-02 15:10:27.64764+00	3ede35af-1d57-4fe6-b348-8cf890413d70	bookings.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01", "content-type": "application/json"}
5	24061	2027-01-02 15:10:27.657616+00	24fa1ceb-2558-46d5-b8ee-3f1752a3fe6f	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-3def8dd2e85a4a90920f18e032c3f14b-8229a555acff15c7-01", "content-type": "application/json"}
6	24181	2027-01-02 15:10:28.18928+00	568abcce-500e-4b52-93b0-f480dd54bb4a	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
7	24181	2027-01-02 15:10:28.190584+00	d6b7f655-457e-4e91-8a02-7c7b2ce2517c	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
8	24181	2027-01-02 15:10:28.195346+00	faa6db62-8d40-41da-a5f0-e858e8fc67d0	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
9	24181	2027-01-02 15:10:28.214554+00	5b6db1ea-5195-400d-9b5d-36bd6eef5010	amends.dead-letters	6abdd8fd-ad94-4e88-987f-3e48e8bc747d	amends.command.answered	{"command":"6abdd8fd-ad94-4e88-987f-3e48e8bc747d","case":null,"refusal":null}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
10	24208	2027-01-02 15:10:28.267358+00	0104b57c-cf3f-48a7-801a-54a04ea04b90	bookings.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":1,"state":"running","since":"2027-01-02T15:10:27.964046Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[],"again":true}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
11	24377	2027-01-02 15:10:28.990031+00	669180ec-29a4-4ca0-889b-110c05dd7340	bookings.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01", "content-type": "application/json"}
12	24377	2027-01-02 15:10:28.990756+00	cc75b5e6-4f7e-40af-92b6-af729fff68b6	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-ea8e000b14994ecc81bb082459bb00b8-aba251a8a1535a29-01", "content-type": "application/json"}
13	24550	2027-01-02 15:10:29.660969+00	fd3f3772-127e-4eb6-99d8-0f7b6c6d3508	bookings.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01", "content-type": "application/json"}
14	24550	2027-01-02 15:10:29.661683+00	09ea8a7c-19d4-426f-bae1-157c03c0103a	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-aa57f4afe0974fabb2fc0f5924cafe55-a12c52e391717287-01", "content-type": "application/json"}
15	24709	2027-01-02 15:10:30.786523+00	5787b4af-1f7f-4fc7-9a10-7a2e7cc18b2c	bookings.saga-steps	T-1044	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01", "content-type": "application/json"}
16	24709	2027-01-02 15:10:30.789125+00	9907ac90-ba7a-4123-95d6-411586d2f4d9	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-32f1f5e5618449ea8f14eb07a3c87b0c-adaab15229176426-01", "content-type": "application/json"}
17	25386	2027-01-02 15:10:36.506963+00	954a2e16-1982-4126-a8c9-75dcc763ca11	bookings.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01", "content-type": "application/json"}
18	25386	2027-01-02 15:10:36.510002+00	2f4aa91f-010a-45be-8d08-9a9e5d6aab85	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-a56be7ad48bf4c82a09469accb5b7861-a7c0b8340ab7cf0e-01", "content-type": "application/json"}
19	25682	2027-01-02 15:10:38.127509+00	433402e7-a878-43d3-839e-d2a199e47d90	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-eeac3fbe704e4590a221c942d2d1f167-96b86a203f2c4857-01"}
20	25682	2027-01-02 15:10:38.127623+00	10f1d6ec-b160-4fa3-96e0-8e0b9e541685	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-b7c15596311646ac9a222e0f5a064a62-9e3675ac4f0f77a8-01"}
21	25682	2027-01-02 15:10:38.127627+00	8309f59d-bd05-4b2b-b1cb-a0937d1dd121	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-c8c349be7829410487e045138c2e3005-94cc24dbaf395e03-01"}
22	25696	2027-01-02 15:10:38.313441+00	dd6a4ad0-d17f-4126-b27a-507851a81938	bookings.saga-steps	T-1046	amends.saga.changed	{"saga":{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{}},"participants":["bookings","cars","flights","hotels","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01", "content-type": "application/json"}
23	25696	2027-01-02 15:10:38.318759+00	6d7e3186-9e81-431a-9fa8-345901835a4c	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-8531acacd95d45ce936823920b6a3411-a1ee04a89dbb8e4e-01", "content-type": "application/json"}
40	26778	2027-01-02 15:10:51.371016+00	c55e68be-7b1a-4586-98eb-c0f86bb724b3	bookings.saga-steps	T-1051	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1051","started_at":"2027-01-02T15:10:51.366738Z","deadline":"2027-01-03T03:10:51.366738Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-9a9d5297c1504de284633e86618913bf-b248312af5d6690d-01", "content-type": "application/json"}
41	26778	2027-01-02 15:10:51.372824+00	057383eb-e472-4b12-9e47-cb92cb4c17b4	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-8a9e40466df445fc8797b9dd9bcc361d-bf3494e3b49d28a9-01", "content-type": "application/json"}
24	25757	2027-01-02 15:10:38.823529+00	aacbc520-5b34-4f7d-8e32-5ae0107ef1fc	bookings.saga-steps	T-1046	amends.saga.changed	{"saga":{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"offer":{"version":2,"state":"waiting","since":"2027-01-02T15:10:38.669232Z","progress":{"attempts":1,"spent":1,"wait":{"whom":"the customer","until":"2027-01-03T03:10:38.769730Z"}},"asked":true}}},"participants":["bookings","cars","flights","hotels","payments"],"entries":[{"service":"bookings","step":"offer","version":2,"clock":6,"at":"2027-01-02T15:10:38.769730Z","happening":"wait","state":"waiting","attempts":1,"key":"tour:T-1046:offer:v1","reason":"waits for the customer"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01"}
25	25858	2027-01-02 15:10:42.049377+00	4169a252-bcf5-46e1-bf64-16710ebc0dc7	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-aa6fcc905d1e4025837dd1b6643f32ea-9c4579dccfbaba77-01"}
26	25858	2027-01-02 15:10:42.049606+00	e8e31571-8741-4c85-a826-bbd0db8bf9df	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-bfcde967e1f54e5894ac5ed667b204c6-8479c7d01f776886-01"}
27	25858	2027-01-02 15:10:42.049617+00	cc68f0ea-6135-439b-8938-5df6f5978c9c	amends.flows	tour@1	amends.flow.declared	{"name":"tour","version":1,"starter":"bookings","deadline_seconds":3600,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[],"repetition":"each"},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[],"if_rejected":"go_on"},{"name":"offer","owner":"bookings","kind":"kept","after":["hotel"],"reads":[],"instead_of":"hotel"},{"name":"other-hotel","owner":"hotels","kind":"undoable","after":["offer"],"reads":[],"instead_of":"hotel"},{"name":"car","owner":"cars","kind":"undoable","after":["other-hotel"],"reads":[],"repetition":"when"},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","other-hotel","car"]}]}	{"ce_source":"bookings","content-type":"application/json","traceparent":"00-78e4dffaa1444a21b485f4518f57fd5f-9ed9cbdf673d5b7a-01"}
28	25879	2027-01-02 15:10:42.387453+00	6c5ec8e2-d9a9-4aac-bceb-1e5e1df226fb	trip-requests	C-7	trips.requested	{	\N
29	25935	2027-01-02 15:10:43.044151+00	617a065c-e6f9-4193-9e6f-44ff3aba2118	trip-requests	C-8	trips.requested	\\377\\000	\N
30	25961	2027-01-02 15:10:43.342083+00	efe95059-776d-4b68-97f7-72d9679c424d	trip-requests	C-9	trips.requested	{"customer": 9}	\N
31	25987	2027-01-02 15:10:43.667092+00	9a01144d-1433-4f81-82ab-eec51ba1b91d	trip-requests	C-9	trips.requested	{"customer": "C-9"}	\N
32	25991	2027-01-02 15:10:43.756305+00	c89ad25f-5d78-4cbf-9e80-2aee14d19cad	bookings.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01", "content-type": "application/json"}
33	25991	2027-01-02 15:10:43.758324+00	3a2445e1-5507-44ef-9839-a7f7b34a2706	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-f2da9f1c93944023a0a31f7d2bcb2f40-bfb0ba5fcc36cdb6-01", "content-type": "application/json"}
34	26161	2027-01-02 15:10:45.510051+00	e766bae1-9c7c-42a3-9af6-f3455391a28c	bookings.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01", "content-type": "application/json"}
35	26161	2027-01-02 15:10:45.516042+00	a0ab7e5c-2d31-4222-85b9-c787b3068839	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-57301c4d2b41461b86db51e5ccf94a83-87eddfc674bb1b97-01", "content-type": "application/json"}
36	26552	2027-01-02 15:10:49.652604+00	d486dd9e-99fc-40ca-89da-4122164b580b	bookings.saga-steps	T-1049	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01", "content-type": "application/json"}
37	26552	2027-01-02 15:10:49.656102+00	17164b84-3b72-4850-a687-a01d9ec48fb6	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-ba89a7c71f34446094043947f9e334c5-a2094ab3009c2256-01", "content-type": "application/json"}
38	26650	2027-01-02 15:10:50.292507+00	3819021e-701a-4e4f-ad76-ff6f8919d32f	bookings.saga-steps	T-1050	amends.saga.changed	{"saga":{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01", "content-type": "application/json"}
39	26650	2027-01-02 15:10:50.293937+00	214b08b9-bc29-436b-89f4-404090711845	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-410571cae0da430eb7b7080b8f5b2c34-895f14f4503418c0-01", "content-type": "application/json"}
42	26843	2027-01-02 15:10:51.946037+00	3387cd89-95ad-4b68-979b-a6974cf6f957	bookings.saga-steps	T-1052	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1052","started_at":"2027-01-02T15:10:51.934443Z","deadline":"2027-01-03T03:10:51.934443Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[]}	{"ce_source": "bookings", "traceparent": "00-6fe97782cb86470a9070729745d46cab-9a3456e8ab8c0807-01", "content-type": "application/json"}
43	26843	2027-01-02 15:10:51.96236+00	75943798-9d20-4522-809d-9682c75ee395	trip-requests	C-17	trips.requested	{"customer":"C-17"}	{"traceparent": "00-c86a8edf60ac47f89fa5900c5d72c8b1-96ab379007724d07-01", "content-type": "application/json"}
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
bookings	amends.commands	0	de4d62d6-d72d-4afd-8e2a-86344228da83
bookings	amends.commands	1	de4d62d6-d72d-4afd-8e2a-86344228da83
bookings	amends.commands	2	de4d62d6-d72d-4afd-8e2a-86344228da83
bookings	bookings.saga-steps	0	68f39200-b5f9-44f5-9404-e2fb3d287a2e
bookings	bookings.saga-steps	1	68f39200-b5f9-44f5-9404-e2fb3d287a2e
bookings	bookings.saga-steps	2	68f39200-b5f9-44f5-9404-e2fb3d287a2e
bookings	cars.saga-steps	0	996acdb4-807b-4996-8aed-918546f36d92
bookings	cars.saga-steps	1	996acdb4-807b-4996-8aed-918546f36d92
bookings	cars.saga-steps	2	996acdb4-807b-4996-8aed-918546f36d92
bookings	flights.saga-steps	0	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
bookings	flights.saga-steps	1	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
bookings	flights.saga-steps	2	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
bookings	hotels.saga-steps	0	a49df82b-4ad9-456c-81ea-5cb42bff047d
bookings	hotels.saga-steps	1	a49df82b-4ad9-456c-81ea-5cb42bff047d
bookings	hotels.saga-steps	2	a49df82b-4ad9-456c-81ea-5cb42bff047d
bookings	notifications.saga-steps	0	4459eb47-214b-4c31-a12d-7aff5f50e491
bookings	notifications.saga-steps	1	4459eb47-214b-4c31-a12d-7aff5f50e491
bookings	notifications.saga-steps	2	4459eb47-214b-4c31-a12d-7aff5f50e491
bookings	payments.saga-steps	0	ba57df85-2186-4e48-9ff0-0f1565cd4749
bookings	payments.saga-steps	1	ba57df85-2186-4e48-9ff0-0f1565cd4749
bookings	payments.saga-steps	2	ba57df85-2186-4e48-9ff0-0f1565cd4749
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
t	26815:26815:	26815:26815:	0	41	2027-01-02 15:10:51.597904+00	26818	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-21950-8abd8e4f	d4e72026-fc9b-4503-8925-d4c9502216d4	2027-01-02 15:10:56.641046+00
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at) FROM stdin;
bookings	trip	1	T-1041	completed	{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}}	00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01	2027-01-02 15:10:27.627243+00	2027-01-02 15:10:28.612214+00	\N	2027-01-02 15:10:28.612214+00
bookings	trip	1	T-1042	compensated	{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"},"output":{"reference":"HT-7007","cents":36000}}}}	00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01	2027-01-02 15:10:28.988634+00	2027-01-02 15:10:29.597343+00	\N	2027-01-02 15:10:29.597343+00
bookings	trip	1	T-1043	intervention_required	{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928489Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:30.075483Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"sequel":{"reference":"FL-X7012","note":"the airline keeps $40.00"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}}	00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01	2027-01-02 15:10:29.660276+00	2027-01-02 15:10:30.110146+00	\N	\N
bookings	trip	1	T-1044	intervention_required	{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"},"output":{"reference":"CR-7015","cents":9000}},"charge":{"version":5,"state":"stuck","since":"2027-01-02T15:10:31.609710Z","progress":{"attempts":2,"spent":2,"calls":4,"doubt_since":"2027-01-02T15:10:31.609710Z","not_before":"2027-01-02T15:10:35.509493274Z","error":"403 Forbidden: these credentials have expired: none","look":"last"},"terms":{"external":true,"repeat_seconds":2591997,"lookup":"plain","evidence":"the charge's number"},"troubles":{"forward":{"version":5,"at":"2027-01-02T15:10:35.694586Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}}	00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01	2027-01-02 15:10:30.785471+00	2027-01-02 15:10:35.722954+00	2027-01-03 03:10:30.785471+00	\N
bookings	trip	1	T-1045	compensating	{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.987324Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":4,"state":"compensation_waiting","since":"2027-01-02T15:10:37.241987Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:37.241987Z","wait":{"whom":"the airline","until":"2027-01-03T03:10:37.347729Z"},"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"},"output":{"reference":"HT-7018","cents":36000}}}}	00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01	2027-01-02 15:10:36.503645+00	2027-01-02 15:10:37.432892+00	\N	\N
bookings	tour	1	T-1046	running	{"flow":"tour","version":1,"id":"T-1046","started_at":"2027-01-02T15:10:38.304624Z","deadline":"2027-01-02T15:10:39.304624Z","customer":"C-17","input":{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null},"counts":{"car":0,"flight":1},"steps":{"flight.1":{"version":2,"state":"done","since":"2027-01-02T15:10:38.488536Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7020"},"output":{"reference":"FL-7020","cents":42000}},"hotel":{"version":2,"state":"omitted","since":"2027-01-02T15:10:38.588018Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"offer":{"version":2,"state":"waiting","since":"2027-01-02T15:10:38.669232Z","progress":{"attempts":1,"spent":1,"wait":{"whom":"the customer","until":"2027-01-03T03:10:38.769730Z"}},"asked":true}}}	00-68435c3953804e0391f09ff56644fcd7-9cd075903b8ca480-01	2027-01-02 15:10:38.304624+00	2027-01-02 15:10:38.76973+00	2027-01-03 03:10:38.76973+00	\N
bookings	trip	1	T-1047	intervention_required	{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.281024Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:44.454536Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:44.648594Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"},"output":{"reference":"HT-7022","cents":36000}}}}	00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01	2027-01-02 15:10:43.747909+00	2027-01-02 15:10:44.738246+00	\N	\N
bookings	trip	1	T-1048	running	{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}}	00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01	2027-01-02 15:10:45.508362+00	2027-01-02 15:10:49.451277+00	\N	\N
bookings	trip	1	T-1049	running	{"flow":"trip","version":1,"id":"T-1049","started_at":"2027-01-02T15:10:49.651619Z","deadline":"2027-01-03T03:10:49.651619Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.090609Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7031"},"output":{"reference":"CR-7031","cents":9000}},"charge":{"version":1,"state":"running","since":"2027-01-02T15:10:50.137977Z","terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:49.859484Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7029"},"output":{"reference":"FL-7029","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:50.008880Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7030"},"output":{"reference":"HT-7030","cents":36000}}}}	00-5ca3bf3fcc7a45338e1e0e7bbd949e11-be39c91ad5cbfc23-01	2027-01-02 15:10:49.651619+00	2027-01-02 15:10:50.869414+00	2027-01-03 03:10:49.651619+00	\N
bookings	held-trip	1	T-1050	running	{"flow":"held-trip","version":1,"id":"T-1050","started_at":"2027-01-02T15:10:50.286667Z","deadline":"2027-01-03T03:10:50.286667Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:50.406782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"CR-7033"},"output":{"reference":"CR-7033","cents":9000},"held_from":"2027-01-02T15:10:50.315609Z"},"room":{"version":2,"state":"done","since":"2027-01-02T15:10:50.480870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200,"hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"HT-7034"},"output":{"reference":"HT-7034","cents":36000},"held_from":"2027-01-02T15:10:50.349922Z"},"seat":{"version":2,"state":"done","since":"2027-01-02T15:10:50.455496Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","hold":{"millis":43200000,"margin_millis":8640000}},"effect":{"reference":"FL-7035"},"output":{"reference":"FL-7035","cents":42000},"held_from":"2027-01-02T15:10:50.361303Z"}}}	00-86d157e802ca4404b140a68d16726a47-a2777d13c3cb91b2-01	2027-01-02 15:10:50.286667+00	2027-01-02 15:10:51.386712+00	2027-01-03 03:10:50.286667+00	\N
bookings	trip	1	T-1051	running	{"flow":"trip","version":1,"id":"T-1051","started_at":"2027-01-02T15:10:51.366738Z","deadline":"2027-01-03T03:10:51.366738Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}}	00-9a9d5297c1504de284633e86618913bf-b248312af5d6690d-01	2027-01-02 15:10:51.366738+00	2027-01-02 15:10:51.366738+00	2027-01-03 03:10:51.366738+00	\N
bookings	trip	1	T-1052	running	{"flow":"trip","version":1,"id":"T-1052","started_at":"2027-01-02T15:10:51.934443Z","deadline":"2027-01-03T03:10:51.934443Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{}}	00-6fe97782cb86470a9070729745d46cab-9a3456e8ab8c0807-01	2027-01-02 15:10:51.934443+00	2027-01-02 15:10:51.934443+00	\N	\N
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
5a85dcc3-0f6e-3cbf-6e70-e09a07ea460e	bookings/trip@1.review	2027-01-03 03:10:30.785471+00	\N	0	f	2027-01-02 15:10:30.858603+00	\N	\N	0	trip	T-1044	\N	\N	\N
ff104a51-c824-779d-a001-3dd196c51922	bookings/tour@1.review	2027-01-03 03:10:38.76973+00	\N	0	f	2027-01-02 15:10:38.733287+00	\N	\N	0	tour	T-1046	\N	\N	\N
7494bf65-66e6-3303-aae4-61798ef4fb38	bookings/tour@1/offer	\N	\N	1	f	2027-01-02 15:10:38.654476+00	\N	\N	0	tour	T-1046	offer	step	\N
be462100-edd2-f5ee-4496-763e6c2bff10	bookings/trip@1.review	2027-01-03 03:10:49.651619+00	\N	0	f	2027-01-02 15:10:49.783595+00	\N	\N	0	trip	T-1049	\N	\N	\N
63b8aad0-3f57-7d47-6b9d-85a8d9b65f17	bookings/held-trip@1.review	2027-01-03 03:10:50.286667+00	\N	0	f	2027-01-02 15:10:50.323879+00	\N	\N	0	held-trip	T-1050	\N	\N	\N
ba72d6a7-0905-1d2c-9265-427461a64ce2	bookings/trip@1.review	2027-01-03 03:10:51.366738+00	\N	0	f	2027-01-02 15:10:51.405883+00	\N	\N	0	trip	T-1051	\N	\N	\N
\.


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	tables	2027-01-02 15:10:27.269378+00	t	\\021\\363\\225\\275\\247*\\301wn\\333&\\363\\320\\232\\011f&\\311W\\226\\244"?y[/\\356\\361@\\353\\300\\336\\340PY\\211\\003\\234\\026h9xO\\372\\020\\352n\\207	28612323
\.


--
-- Data for Name: trips; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.trips (number, idempotency_key, request) FROM stdin;
1041	24c73913-55ad-4298-b0e9-13f71690f5f6	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1042	e6765747-56d5-4233-a7ba-117b03c4db06	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"}]
1043	ea538898-94cd-4814-9823-de4752c650aa	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"}]
1044	ac804a67-a9c1-44dd-86a8-40e9c17bf5f5	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1045	33e2f0c6-241d-4a8e-a07d-a6cff425b804	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"}]
1046	71680733-7ecd-4022-a815-31820fc9599c	["tour",{"customer":"C-17","flights":["LX-1"],"hotel":"sold-out","car":null}]
1047	e2c06750-7cd9-4d4b-99ea-caca044c918d	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"}]
1048	2668a48a-e38c-4e04-8f9b-870d7f2dfb48	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1049	d8e4abb0-0366-4b4a-b6ec-d04f4c4dc799	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1050	a60d0cb1-08e9-4f22-b27e-25018f1a719a	["held-trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1051	159b9865-54ad-4be6-8eb4-ffdf34024026	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
1052	420c6ef7-e1b0-494f-9bab-e21b274d01f7	["trip",{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"}]
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 43, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 4, true);


--
-- Name: scheduled_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.scheduled_place_seq', 1, false);


--
-- Name: trips_number_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.trips_number_seq', 1052, true);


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
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: trips trips_idempotency_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.trips
    ADD CONSTRAINT trips_idempotency_key_key UNIQUE (idempotency_key);


--
-- Name: trips trips_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.trips
    ADD CONSTRAINT trips_pkey PRIMARY KEY (number);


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


