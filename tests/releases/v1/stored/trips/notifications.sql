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
-- Name: loyalty; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.loyalty (
    customer text NOT NULL,
    requests bigint NOT NULL
);


--
-- Data for Name: flows; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.flows (service, name, version, declaration, is_dropped) FROM stdin;
notifications	held-trip	1	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
notifications	trip	1	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	f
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
\\213\\213pa\\033\\232\\214\\206\\273\\212\\364x0\\242\\030mu\\321d \\272\\220\\007!\\2103\\322O\\263\\330J\\247	notifications/loyalty trip-requests	2027-01-02 15:10:27.657616+00	2027-01-02 15:10:27.832344+00
\\256\\341l\\262\\353\\005\\257q \\252\\361Sw\\305\\252\\230\\235\\237\\372\\032\\017\\312z\\351\\3703\\210\\325\\332i\\011?	notifications/amends.commands amends.commands	2027-01-02 15:10:27.055432+00	2027-01-02 15:10:27.832344+00
\\200\\231C\\271\\240\\335\\273\\270z\\236\\306\\211\\312\\267!9\\306\\364D\\227\\313K\\264\\340\\230>&\\015\\275\\333;\\333	notifications/loyalty trip-requests	2027-01-02 15:10:28.990756+00	2027-01-02 15:10:29.012858+00
\\362\\331\\270\\357\\340j\\303\\031\\215\\255\\321\\277:D\\322\\360\\312\\354\\337\\034\\205N\\205\\327\\006\\353ix\\352\\262y|	notifications/loyalty trip-requests	2027-01-02 15:10:29.661683+00	2027-01-02 15:10:29.67533+00
\\270\\215\\331\\210\\366G\\357\\334\\006\\370\\214\\022\\257\\210\\256\\3705\\001\\242kZ\\037dT\\342M~!\\242CC\\341	notifications/loyalty trip-requests	2027-01-02 15:10:30.789125+00	2027-01-02 15:10:30.853566+00
KZ\\314\\300\\200\\3375\\002z\\256\\231\\012\\340\\267\\213r})\\276\\024u\\354\\256\\247h\\356\\224\\340\\177M\\343\\276	notifications/loyalty trip-requests	2027-01-02 15:10:36.510002+00	2027-01-02 15:10:36.662444+00
\\373\\0170\\332,\\225(\\025\\255x\\333\\262I\\004\\206p\\303\\302\\365\\202\\335\\323\\336~\\336\\252o\\012\\3010&\\366	notifications/loyalty trip-requests	2027-01-02 15:10:38.318759+00	2027-01-02 15:10:38.406288+00
\\204\\317\\015\\246{\\371l\\2050\\355\\245\\243\\343\\357\\361\\3020C\\017\\331\\235\\036S|\\235[\\2038A\\303k\\371	notifications/loyalty trip-requests	2027-01-02 15:10:42.387453+00	2027-01-02 15:10:42.418596+00
=^\\272\\355Wc\\340\\002\\323\\222\\266\\343\\005\\374\\331\\327\\343\\221\\377\\016\\307*\\306\\274\\024\\014\\274\\237x\\026Oe	notifications/amends.commands amends.commands	2027-01-02 15:10:42.655878+00	2027-01-02 15:10:42.772351+00
\\025\\251\\362\\337\\300H\\355\\235\\202=\\330-*\\001hC\\264\\344\\253Ud)\\255z\\023~\\204\\352\\036\\034H\\036	notifications/loyalty trip-requests	2027-01-02 15:10:43.044151+00	2027-01-02 15:10:43.074192+00
\\306\\015\\212P\\237\\361\\200\\027\\016!2l\\024%a\\367\\202\\235\\314\\210\\345\\236k\\263OYDp\\266\\306i\\323	notifications/loyalty trip-requests	2027-01-02 15:10:43.342083+00	2027-01-02 15:10:43.360251+00
\\013\\014 G\\215[\\023\\220\\002S\\331\\316\\201\\\\Z\\317\\375\\310\\270?*\\216\\231\\266\\225\\\\\\266\\210\\215_)\\315	notifications/loyalty trip-requests	2027-01-02 15:10:43.667092+00	2027-01-02 15:10:43.704864+00
:\\351 \\220"\\337\\303\\326\\2164\\372\\263\\\\\\237\\376\\006\\212l\\2430\\201\\301/\\201\\222\\326\\366h\\324\\367\\237\\004	notifications/loyalty trip-requests	2027-01-02 15:10:43.758324+00	2027-01-02 15:10:43.785143+00
g\\332\\006\\217C\\002\\344E\\244\\\\\\246\\343\\311\\243\\370\\001\\\\2\\352\\253 '\\357\\210\\016\\012\\012\\324\\000\\344%\\326	notifications/loyalty trip-requests	2027-01-02 15:10:45.516042+00	2027-01-02 15:10:45.661593+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	amends_demo_notifications_3708d278
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt) FROM stdin;
notifications	trip	T-1041	email	1	intent	running	trip:T-1041:email:v1	\N	{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:28.544133Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:email:v1","fingerprint":"33308b603ffccc42c036de09d51a32e7"}	\N
notifications	trip	T-1041	email	2	effect	done	trip:T-1041:email:v1	ML-7005	{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:28.579047Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:email:v1","reference":"ML-7005","fingerprint":"d4fed9013dc8d1b8c6fc943fd66f345a"}	{"reference":"ML-7005","cents":0}
notifications	trip	T-1042	email	1	skip	skipped	\N	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.201383Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}	\N
notifications	trip	T-1043	email	1	skip	skipped	\N	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.928966Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}	\N
notifications	trip	T-1045	email	1	skip	skipped	\N	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:36.990765Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}	\N
notifications	trip	T-1047	email	1	skip	skipped	\N	\N	{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:44.249520Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}	\N
notifications	trip	T-1048	email	1	intent	running	trip:T-1048:email:v1	\N	{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:46.350171Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:email:v1","fingerprint":"171528121ce78d699a6189aa94b0cf9c"}	\N
notifications	trip	T-1048	email	2	attempt	unknown	trip:T-1048:email:v1	\N	{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:49.399890Z","happening":"attempt","state":"unknown","attempts":1,"key":"trip:T-1048:email:v1","reason":"no answer within 3s","fingerprint":"544a7fa1ca1fa156a8652b8a2e237e99"}	\N
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.migrations (version, applied_at) FROM stdin;
1	2027-01-02 15:10:26.24089+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	24023	2027-01-02 15:10:27.080273+00	d5d41269-1d8a-4137-9f61-dcaa19f163c3	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-1878b235898b4d6888d16dcdc42bb260-902ef58de07ea61b-01"}
2	24023	2027-01-02 15:10:27.080443+00	ca66229d-14ca-479f-b29b-d13ddc764c7f	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-f7692b28c7474407b5cbd1e014bd0695-ac94c9d65c21dca5-01"}
3	24091	2027-01-02 15:10:27.883145+00	1adb6ddb-840e-4f3d-974a-f7083241a700	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
4	24091	2027-01-02 15:10:27.897675+00	fb805489-18ca-4eca-ae70-22663f812dfd	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
5	24091	2027-01-02 15:10:27.933099+00	8112e645-8ced-405f-93d4-e72b1874366d	amends.dead-letters	6abdd8fd-ad94-4e88-987f-3e48e8bc747d	amends.command.answered	{"command":"6abdd8fd-ad94-4e88-987f-3e48e8bc747d","case":null,"refusal":null}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-bae6c92cd9b94496a3d2f9297c38b46c-aa7bcf798b3c9bbb-01"}
6	24268	2027-01-02 15:10:28.557919+00	534d5db3-192a-426c-897d-dcb2f6e21bf5	notifications.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":1,"state":"running","since":"2027-01-02T15:10:28.544133Z","terms":{"external":true,"repeat_seconds":2591940}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:28.544133Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1041:email:v1","fingerprint":"33308b603ffccc42c036de09d51a32e7"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
7	24280	2027-01-02 15:10:28.582681+00	ca982757-5021-4137-96c5-8701791fe9b2	notifications.saga-steps	T-1041	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:28.579047Z","happening":"effect","state":"done","attempts":1,"key":"trip:T-1041:email:v1","reference":"ML-7005","fingerprint":"d4fed9013dc8d1b8c6fc943fd66f345a"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01"}
8	24444	2027-01-02 15:10:29.206895+00	e0b2038d-90d0-42a6-a63c-934707bc7a5c	notifications.saga-steps	T-1042	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.051980Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.135782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"output":{"reference":"HT-7007","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.201383Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01"}
9	24606	2027-01-02 15:10:29.934401+00	04817791-2ebb-41ff-a086-d51dee420594	notifications.saga-steps	T-1043	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:29.731870Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:29.798087Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:29.928966Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01"}
10	25514	2027-01-02 15:10:36.994856+00	dbe58009-9b9e-4397-be61-dc8913b18f88	notifications.saga-steps	T-1045	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:36.770562Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:36.890494Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"output":{"reference":"HT-7018","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:36.990765Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01"}
11	25883	2027-01-02 15:10:42.512197+00	7fd092af-9a0a-445e-8e45-12fbc38e9003	amends.dead-letters	936db564-79d1-4c58-8e8d-1d2c46e47f19	amends.case.part	{"case":"936db564-79d1-4c58-8e8d-1d2c46e47f19","index":0,"text":"{\\\\"key\\\\":\\\\"C-7\\\\",\\\\"headers\\\\":[{\\\\"name\\\\":\\\\"ce_specversion\\\\",\\\\"value\\\\":\\\\"1.0\\\\"},{\\\\"name\\\\":\\\\"ce_id\\\\",\\\\"value\\\\":\\\\"6c5ec8e2-d9a9-4aac-bceb-1e5e1df226fb\\\\"},{\\\\"name\\\\":\\\\"ce_source\\\\",\\\\"value\\\\":\\\\"amends_demo_bookings_7a7311eb\\\\"},{\\\\"name\\\\":\\\\"ce_type\\\\",\\\\"value\\\\":\\\\"trips.requested\\\\"},{\\\\"name\\\\":\\\\"ce_time\\\\",\\\\"value\\\\":\\\\"2027-01-02T15:10:42.387453Z\\\\"}],\\\\"payload\\\\":\\\\"{\\\\"}"}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-d1978e4f4f6840589b9afe1af75dd257-828f9858d2d67a22-01"}
12	25883	2027-01-02 15:10:42.512326+00	90e36493-51f4-4a7b-ad31-a500e2f38909	amends.dead-letters	936db564-79d1-4c58-8e8d-1d2c46e47f19	amends.case.opened	{"case":"936db564-79d1-4c58-8e8d-1d2c46e47f19","version":1,"service":"notifications","at":"2027-01-02T15:10:42.436786Z","attempts":1,"error":"the payload cannot be read: EOF while parsing an object at line 1 column 1","subject":{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":0,"offset":0,"key":"C-7","event_type":"trips.requested"}}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-27c7a18023cb4f08891b2482d5e7c62d-aff95797c2316812-01"}
13	25909	2027-01-02 15:10:42.809867+00	10b36353-99aa-48f9-896b-228007434d7e	amends.dead-letters	936db564-79d1-4c58-8e8d-1d2c46e47f19	amends.case.closed	{"case":"936db564-79d1-4c58-8e8d-1d2c46e47f19","resolution":"discarded"}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-f04b42ac9922488c80d9a5a30ef3b61c-8d2c5a47a1c285b8-01"}
14	25909	2027-01-02 15:10:42.810946+00	af6bbad3-0abf-4bd1-b985-e9c37e20ab78	amends.dead-letters	936db564-79d1-4c58-8e8d-1d2c46e47f19	amends.command.answered	{"command":"03413e0b-f873-4d5c-b99c-b57f23bcb801","case":"936db564-79d1-4c58-8e8d-1d2c46e47f19","refusal":null}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-f04b42ac9922488c80d9a5a30ef3b61c-8d2c5a47a1c285b8-01"}
15	25939	2027-01-02 15:10:43.129525+00	cce01077-2982-43bb-a8e8-2028863fd52c	amends.dead-letters	a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	amends.case.part	{"case":"a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9","index":0,"text":"{\\\\"key\\\\":\\\\"C-8\\\\",\\\\"headers\\\\":[{\\\\"name\\\\":\\\\"ce_specversion\\\\",\\\\"value\\\\":\\\\"1.0\\\\"},{\\\\"name\\\\":\\\\"ce_id\\\\",\\\\"value\\\\":\\\\"617a065c-e6f9-4193-9e6f-44ff3aba2118\\\\"},{\\\\"name\\\\":\\\\"ce_source\\\\",\\\\"value\\\\":\\\\"amends_demo_bookings_7a7311eb\\\\"},{\\\\"name\\\\":\\\\"ce_type\\\\",\\\\"value\\\\":\\\\"trips.requested\\\\"},{\\\\"name\\\\":\\\\"ce_time\\\\",\\\\"value\\\\":\\\\"2027-01-02T15:10:43.044151Z\\\\"}],\\\\"payload\\\\":{\\\\"base64\\\\":\\\\"/wA=\\\\"}}"}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-b0f389fc48234ca9bac376c26fec18b0-a1f9211172a4e22d-01"}
16	25939	2027-01-02 15:10:43.129629+00	e67fdbd1-9e15-4a79-a9e2-96657bdf56c6	amends.dead-letters	a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	amends.case.opened	{"case":"a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9","version":1,"service":"notifications","at":"2027-01-02T15:10:43.092923Z","attempts":1,"error":"the payload cannot be read: expected value at line 1 column 1","subject":{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":2,"offset":6,"key":"C-8","event_type":"trips.requested"}}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-6475fc425b3b4a6d81620e6d5bc58beb-9a60595c1b3a5abd-01"}
17	25964	2027-01-02 15:10:43.383564+00	ffd695f5-3a70-4c10-9a98-8c27dca9fb6c	amends.dead-letters	74e8a217-1a9a-454b-b5de-c1a2b2256381	amends.case.part	{"case":"74e8a217-1a9a-454b-b5de-c1a2b2256381","index":0,"text":"{\\\\"key\\\\":\\\\"C-9\\\\",\\\\"headers\\\\":[{\\\\"name\\\\":\\\\"ce_specversion\\\\",\\\\"value\\\\":\\\\"1.0\\\\"},{\\\\"name\\\\":\\\\"ce_id\\\\",\\\\"value\\\\":\\\\"efe95059-776d-4b68-97f7-72d9679c424d\\\\"},{\\\\"name\\\\":\\\\"ce_source\\\\",\\\\"value\\\\":\\\\"amends_demo_bookings_7a7311eb\\\\"},{\\\\"name\\\\":\\\\"ce_type\\\\",\\\\"value\\\\":\\\\"trips.requested\\\\"},{\\\\"name\\\\":\\\\"ce_time\\\\",\\\\"value\\\\":\\\\"2027-01-02T15:10:43.342083Z\\\\"}],\\\\"payload\\\\":\\\\"{\\\\\\\\\\\\"customer\\\\\\\\\\\\": 9}\\\\"}"}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-1c2aec01c4dc446c94d247d91c1948c2-bdf874a52a1452b7-01"}
18	25964	2027-01-02 15:10:43.383593+00	b368627b-59b8-4676-8208-caef70ef607c	amends.dead-letters	74e8a217-1a9a-454b-b5de-c1a2b2256381	amends.case.opened	{"case":"74e8a217-1a9a-454b-b5de-c1a2b2256381","version":1,"service":"notifications","at":"2027-01-02T15:10:43.366647Z","attempts":1,"error":"the payload cannot be read: customer: invalid type: integer `9`, expected a string at line 1 column 14","subject":{"kind":"record","handler":"loyalty","topic":"trip-requests","partition":2,"offset":7,"key":"C-9","event_type":"trips.requested"}}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-2e0fa6b1ab7e45dca64573cded9fd9fd-b08a7f64ed577b61-01"}
19	26061	2027-01-02 15:10:44.276138+00	27984d84-d013-4517-a624-e8fe7c15934a	notifications.saga-steps	T-1047	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\\\"none is left\\\\")","output":"none is left"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:43.870857Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:44.026656Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"output":{"reference":"HT-7022","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":7,"at":"2027-01-02T15:10:44.249520Z","happening":"skip","state":"skipped","attempts":0,"key":null,"reason":"`car` failed"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01"}
20	26160	2027-01-02 15:10:45.408089+00	0a457dfb-0e56-4d3d-b596-103b24020f96	amends.flows	trip@1	amends.flow.declared	{"name":"trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"flight","owner":"flights","kind":"undoable","after":[],"reads":[]},{"name":"hotel","owner":"hotels","kind":"undoable","after":["flight"],"reads":[]},{"name":"car","owner":"cars","kind":"undoable","after":["hotel"],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["car"],"reads":["flight","hotel","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-5435b7f7ed1145b3807381b7c2a30dd9-8aba2cb8716f9bf3-01"}
21	26160	2027-01-02 15:10:45.408204+00	05667340-d4ea-42d8-9231-0e9eaeb1f138	amends.flows	held-trip@1	amends.flow.declared	{"name":"held-trip","version":1,"starter":"bookings","deadline_seconds":900,"deadline_cancels":true,"patience_seconds":900,"steps":[{"name":"seat","owner":"flights","kind":"hold","after":[],"reads":[]},{"name":"room","owner":"hotels","kind":"hold","after":[],"reads":[]},{"name":"car","owner":"cars","kind":"hold","after":[],"reads":[]},{"name":"charge","owner":"payments","kind":"pivot","after":["seat","room","car"],"reads":["seat","room","car"]},{"name":"email","owner":"notifications","kind":"retried","after":["charge"],"reads":[],"if_spent":"wait"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-2d9a005fbf784777adc504c30a47726c-bbf5b3dbeda5f13a-01"}
22	26256	2027-01-02 15:10:46.381537+00	274ad850-a087-4b50-9243-89dccb77f512	notifications.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":1,"state":"running","since":"2027-01-02T15:10:46.350171Z","terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":1,"clock":9,"at":"2027-01-02T15:10:46.350171Z","happening":"intent","state":"running","attempts":0,"key":"trip:T-1048:email:v1","fingerprint":"171528121ce78d699a6189aa94b0cf9c"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01"}
23	26518	2027-01-02 15:10:49.410309+00	43872d6c-b531-4b4b-9df5-f4536d9da53b	notifications.saga-steps	T-1048	amends.saga.changed	{"saga":{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}},"participants":["bookings","cars","flights","hotels","notifications","payments"],"entries":[{"service":"notifications","step":"email","version":2,"clock":10,"at":"2027-01-02T15:10:49.399890Z","happening":"attempt","state":"unknown","attempts":1,"key":"trip:T-1048:email:v1","reason":"no answer within 3s","fingerprint":"544a7fa1ca1fa156a8652b8a2e237e99"}]}	{"ce_source":"notifications","content-type":"application/json","traceparent":"00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01"}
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
notifications	amends.commands	0	de4d62d6-d72d-4afd-8e2a-86344228da83
notifications	amends.commands	1	de4d62d6-d72d-4afd-8e2a-86344228da83
notifications	amends.commands	2	de4d62d6-d72d-4afd-8e2a-86344228da83
notifications	bookings.saga-steps	0	68f39200-b5f9-44f5-9404-e2fb3d287a2e
notifications	bookings.saga-steps	1	68f39200-b5f9-44f5-9404-e2fb3d287a2e
notifications	bookings.saga-steps	2	68f39200-b5f9-44f5-9404-e2fb3d287a2e
notifications	cars.saga-steps	0	996acdb4-807b-4996-8aed-918546f36d92
notifications	cars.saga-steps	1	996acdb4-807b-4996-8aed-918546f36d92
notifications	cars.saga-steps	2	996acdb4-807b-4996-8aed-918546f36d92
notifications	flights.saga-steps	0	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
notifications	flights.saga-steps	1	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
notifications	flights.saga-steps	2	bf3ceaac-0fdf-43b6-82b9-e740906a7d91
notifications	hotels.saga-steps	0	a49df82b-4ad9-456c-81ea-5cb42bff047d
notifications	hotels.saga-steps	1	a49df82b-4ad9-456c-81ea-5cb42bff047d
notifications	hotels.saga-steps	2	a49df82b-4ad9-456c-81ea-5cb42bff047d
notifications	payments.saga-steps	0	ba57df85-2186-4e48-9ff0-0f1565cd4749
notifications	payments.saga-steps	1	ba57df85-2186-4e48-9ff0-0f1565cd4749
notifications	payments.saga-steps	2	ba57df85-2186-4e48-9ff0-0f1565cd4749
notifications	trip-requests	0	a1485037-2627-4002-8d04-ec35b37db5b2
notifications	trip-requests	1	a1485037-2627-4002-8d04-ec35b37db5b2
notifications	trip-requests	2	a1485037-2627-4002-8d04-ec35b37db5b2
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
8cdb2f89-e713-e512-efe7-c51fc82be652	11	trip-requests	2	6	C-8	[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"617a065c-e6f9-4193-9e6f-44ff3aba2118"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:43.044151Z"}]	\\377\\000	f	\N
bfba031d-c327-4e09-b097-2c9367cdd1b5	12	trip-requests	2	7	C-9	[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"efe95059-776d-4b68-97f7-72d9679c424d"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:43.342083Z"}]	{"customer": 9}	f	\N
bfba031d-c327-4e09-b097-2c9367cdd1b5	13	trip-requests	2	8	C-9	[{"name":"ce_specversion","value":"1.0"},{"name":"ce_id","value":"9a01144d-1433-4f81-82ab-eec51ba1b91d"},{"name":"ce_source","value":"amends_demo_bookings_7a7311eb"},{"name":"ce_type","value":"trips.requested"},{"name":"ce_time","value":"2027-01-02T15:10:43.667092Z"}]	{"customer": "C-9"}	f	\N
\.


--
-- Data for Name: relay_cursor; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_cursor (only_row, sent, sending, through_id, highest_id, saved_at, saved_by, cluster) FROM stdin;
t	26549:26553:26549	26549:26553:26549	0	23	2027-01-02 15:10:49.700917+00	26553	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-21978-2587b29f	64529036-220d-47b9-bd88-281916a7c762	2027-01-02 15:11:00.877207+00
\.


--
-- Data for Name: sagas; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at) FROM stdin;
notifications	trip	1	T-1041	completed	{"flow":"trip","version":1,"id":"T-1041","started_at":"2027-01-02T15:10:27.627243Z","deadline":"2027-01-03T03:10:27.627243Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:28.159782Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7003"},"output":{"reference":"CR-7003","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:28.467154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7004"}},"email":{"version":2,"state":"done","since":"2027-01-02T15:10:28.579047Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940},"effect":{"reference":"ML-7005"}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:27.887466Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7001"},"output":{"reference":"FL-7001","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:28.060186Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7002"},"output":{"reference":"HT-7002","cents":36000}}}}	00-fc80d5fbf3b74c31b4a7477aae08cdaa-95336d9deb40fd9c-01	2027-01-02 15:10:27.627243+00	2027-01-02 15:10:28.579047+00	\N	2027-01-02 15:10:28.579047+00
notifications	trip	1	T-1042	compensated	{"flow":"trip","version":1,"id":"T-1042","started_at":"2027-01-02T15:10:28.988634Z","deadline":"2027-01-03T03:10:28.988634Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.179945Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.196163Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.201383Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:29.347290Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7006"},"sequel":{"reference":"FL-X7008","note":"the airline keeps $40.00"},"output":{"reference":"FL-7006","cents":42000}},"hotel":{"version":6,"state":"compensated","since":"2027-01-02T15:10:29.574105Z","progress":{"attempts":2},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7007"},"sequel":{"reference":"HT-X7009"},"output":{"reference":"HT-7007","cents":36000}}}}	00-a425ca70aa124d619ca08e0603a64ef8-a4fca9421452b889-01	2027-01-02 15:10:28.988634+00	2027-01-02 15:10:30.291017+00	\N	2027-01-02 15:10:30.291017+00
notifications	trip	1	T-1043	intervention_required	{"flow":"trip","version":1,"id":"T-1043","started_at":"2027-01-02T15:10:29.660276Z","deadline":"2027-01-03T03:10:29.660276Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:29.890694Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928489Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:29.928966Z"},"flight":{"version":4,"state":"compensated","since":"2027-01-02T15:10:30.075483Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7010"},"sequel":{"reference":"FL-X7012","note":"the airline keeps $40.00"},"output":{"reference":"FL-7010","cents":42000}},"hotel":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:29.924231Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7011"},"output":{"reference":"HT-7011","cents":36000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:29.971849Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}}}}	00-f47b74db6b444eb29b3131ae567cbeff-b16b196aae95e4bc-01	2027-01-02 15:10:29.660276+00	2027-01-02 15:10:30.715058+00	\N	\N
notifications	trip	1	T-1044	intervention_required	{"flow":"trip","version":1,"id":"T-1044","started_at":"2027-01-02T15:10:30.785471Z","deadline":"2027-01-03T03:10:30.785471Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:31.482180Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7015"},"output":{"reference":"CR-7015","cents":9000}},"charge":{"version":5,"state":"stuck","since":"2027-01-02T15:10:31.609710Z","progress":{"attempts":2,"spent":2,"calls":4,"doubt_since":"2027-01-02T15:10:31.609710Z","not_before":"2027-01-02T15:10:35.509493274Z","error":"403 Forbidden: these credentials have expired: none","look":"last"},"terms":{"external":true,"repeat_seconds":2591997,"lookup":"plain","evidence":"the charge's number"},"troubles":{"forward":{"version":5,"at":"2027-01-02T15:10:35.694586Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none; 503 Service Unavailable: down for maintenance"}}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:30.959113Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7013"},"output":{"reference":"FL-7013","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:31.084057Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7014"},"output":{"reference":"HT-7014","cents":36000}}}}	00-0803042372184aa9b0a2aacd4de0c898-84b074e5dc54c8ff-01	2027-01-02 15:10:30.785471+00	2027-01-02 15:10:35.750918+00	\N	\N
notifications	trip	1	T-1045	compensating	{"flow":"trip","version":1,"id":"T-1045","started_at":"2027-01-02T15:10:36.503645Z","deadline":"2027-01-03T03:10:36.503645Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:36.951594Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.987324Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:36.990765Z"},"flight":{"version":4,"state":"compensation_waiting","since":"2027-01-02T15:10:37.241987Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:37.241987Z","wait":{"whom":"the airline","until":"2027-01-03T03:10:37.347729Z"},"motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7017"},"output":{"reference":"FL-7017","cents":42000}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:37.151264Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7018"},"sequel":{"reference":"HT-X7019"},"output":{"reference":"HT-7018","cents":36000}}}}	00-4c4ca60326724e8f818d114b7933b9f8-82aecf4fd682a78c-01	2027-01-02 15:10:36.503645+00	2027-01-02 15:10:38.338333+00	\N	\N
notifications	trip	1	T-1047	intervention_required	{"flow":"trip","version":1,"id":"T-1047","started_at":"2027-01-02T15:10:43.747909Z","deadline":"2027-01-03T03:10:43.747909Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"sold-out"},"steps":{"car":{"version":2,"state":"failed","since":"2027-01-02T15:10:44.164446Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"rejection":"Refused(\\"none is left\\")","output":"none is left"},"charge":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.281024Z"},"email":{"version":1,"state":"skipped","since":"2027-01-02T15:10:44.249520Z"},"flight":{"version":4,"state":"compensation_stuck","since":"2027-01-02T15:10:44.454536Z","progress":{"attempts":1,"spent":1,"calls":1,"error":"403 Forbidden: these credentials have expired: none","motive":"`car` failed"},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7021"},"output":{"reference":"FL-7021","cents":42000},"troubles":{"compensation":{"version":4,"at":"2027-01-02T15:10:44.648594Z","cause":"spent","detail":"403 Forbidden: these credentials have expired: none"}}},"hotel":{"version":4,"state":"compensated","since":"2027-01-02T15:10:44.329154Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7022"},"sequel":{"reference":"HT-X7023"},"output":{"reference":"HT-7022","cents":36000}}}}	00-4dedc8fa17da4729bde89f735b9c2e40-b3596033a3946908-01	2027-01-02 15:10:43.747909+00	2027-01-02 15:10:46.760681+00	\N	\N
notifications	trip	1	T-1048	running	{"flow":"trip","version":1,"id":"T-1048","started_at":"2027-01-02T15:10:45.508362Z","deadline":"2027-01-03T03:10:45.508362Z","customer":"C-17","input":{"customer":"C-17","flight":"LX-318","hotel":"harbour","car":"compact"},"steps":{"car":{"version":2,"state":"done","since":"2027-01-02T15:10:46.133854Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"voids":true},"effect":{"reference":"CR-7026"},"output":{"reference":"CR-7026","cents":9000}},"charge":{"version":2,"state":"done","since":"2027-01-02T15:10:46.277668Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"the charge's number"},"effect":{"reference":"CH-7027"}},"email":{"version":2,"state":"unknown","since":"2027-01-02T15:10:46.350171Z","progress":{"attempts":1,"spent":1,"calls":1,"doubt_since":"2027-01-02T15:10:46.350171Z","not_before":"2027-01-02T15:10:49.677837588Z","error":"no answer within 3s"},"terms":{"external":true,"repeat_seconds":2591997}},"flight":{"version":2,"state":"done","since":"2027-01-02T15:10:45.771910Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","evidence":"a booking reference","known_limits":"the airline keeps its fee"},"effect":{"reference":"FL-7024"},"output":{"reference":"FL-7024","cents":42000}},"hotel":{"version":2,"state":"done","since":"2027-01-02T15:10:45.980943Z","progress":{"attempts":1},"terms":{"external":true,"repeat_seconds":2591940,"lookup":"plain","policy":"lodging/2","escalate_to":"hotel-desk","respond_seconds":7200},"effect":{"reference":"HT-7025"},"output":{"reference":"HT-7025","cents":36000}}}}	00-93c09a530d8c431eba74987563b7d5c1-aed202ed338a4166-01	2027-01-02 15:10:45.508362+00	2027-01-02 15:10:49.39989+00	2027-02-01 15:10:43.350171+00	\N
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
8cdb2f89-e713-e512-efe7-c51fc82be652	notifications/loyalty	\N	\N	1	f	2027-01-02 15:10:43.092923+00	the payload cannot be read: expected value at line 1 column 1	a7e0d298-8cfa-491d-8bd6-b0f1f6fd4bc9	1	\N	\N	\N	\N	\N
bfba031d-c327-4e09-b097-2c9367cdd1b5	notifications/loyalty	\N	\N	1	f	2027-01-02 15:10:43.366647+00	the payload cannot be read: customer: invalid type: integer `9`, expected a string at line 1 column 14	74e8a217-1a9a-454b-b5de-c1a2b2256381	1	\N	\N	\N	\N	\N
187603de-29c3-6abb-8bee-d6483896b4d1	notifications/trip@1.review	2027-02-01 15:10:43.350171+00	\N	0	f	2027-01-02 15:10:49.395568+00	\N	\N	0	trip	T-1048	\N	\N	\N
6e67ee28-7d86-59e0-e46c-deae90c1c93c	notifications/trip@1/email	2027-01-02 15:10:49.677837+00	\N	1	f	2027-01-02 15:10:46.335139+00	\N	\N	0	trip	T-1048	email	step	544a7fa1ca1fa156a8652b8a2e237e99
\.


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	tables	2027-01-02 15:10:27.061017+00	t	\\222!\\350\\357\\246\\357\\335\\011m\\333\\237iz\\364bb\\225\\354\\022-\\252p\\301\\220@[\\361\\035K\\260\\323\\026I]\\335/\\203\\221Km\\3440\\177\\020\\321b\\355\\367	5731454
\.


--
-- Data for Name: loyalty; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.loyalty (customer, requests) FROM stdin;
C-17	8
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 23, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 15, true);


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
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: loyalty loyalty_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.loyalty
    ADD CONSTRAINT loyalty_pkey PRIMARY KEY (customer);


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


