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
-- Name: outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.outbox (
    id uuid NOT NULL,
    aggregatetype character varying(255) NOT NULL,
    aggregateid character varying(255) NOT NULL,
    type character varying(255) NOT NULL,
    payload jsonb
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
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.installation (only_row, source) FROM stdin;
t	test_dcad52fb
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
1	2027-01-02 15:10:11.096784+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.outbox (id, xid, created_at, event_id, topic, key, type, payload, headers) FROM stdin;
1	23385	2027-01-02 15:10:11.348275+00	18874a68-028a-41e5-906b-b89a5448772b	orders	41	shop.test	sent	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
2	23386	2027-01-02 15:10:11.353427+00	eb250e47-dffd-4fd9-b344-96a47bf87cee	outbox.event.order	41	Placed	{"was": "sent"}	{"id": "eb250e47-dffd-4fd9-b344-96a47bf87cee"}
3	23387	2027-01-02 15:10:11.356422+00	566c6f2d-f1cd-4d5b-9f83-a99bf596c2f8	small	k	shop.test	ohOwAwv0lKDJA1GZigipmv15faFHFqd2KgCZQPcHcF9GGEbqYJWwCklKRbUBeuH8jGukn7bsUURtugv3nbXogpZRWr5EB5n4LrjjCI8PMApHpFELKFSm2ajlU1kQh8BOk5lQZAEFUD16oZeo1P183DO76i5RxWHVkshziyQS1gJ9ADawctaVkhD7TiUnBw0O8uINq6ADvorFkFJB8fZkEJTBQ5vrNCNJpfLwAxOveM5LBLPTQhyuqwWfd00BjGohPg1CdZXHYYwqQRysOTaY6ntQh58ST7Zmln3HWDAdrAqcXXQSctvVBCOq1FgH4AG70jVFKSSYQNHsQxUpSTiZ8rI4G3rY9xGaotVOEZ32dH2sfpRi4qGuq1D0Hxa4ekDs3NUKxWaqFYHMyLYUykoyfZ7mzL0XDWq5rqHpaZJwg6N8UGrUy6oDmw3rqJOW8q5Kv3ypPCAq38dqswba2sSxvQxPJTOgyjcsIjmpOObxEMKDBmCOWoWQnNSbtdnLpcYJk0otMl37Dt7kK37xs4bXQaoEcTSeFntcyQF00yfiGl2IYYZp7JNe4RRMgMdX4HOg4IN2hMkFRIqwYfWoZ2Zk5Gcbo5nzbqCcmjHH8SroGcVR9PQdJqKNwzLqD6Ka6P3dLBWU0LQEAz7XAm4Kbz9ujqNdSfZahwWu5fINi2T3WtlIgnLqJH1vDicgAxrh70FccDyquAOYDpDemE8Roiu8PnntQkBRfd2nNVQB3rz5AlHfbAYMNZuGOkezzq2AeCG93Ovpb7qkwGEJew618mdJlNiUjSNGZtlYrvj2pUo07ssCTbYBRXxYyDhqFQkkkrAT4R4SHpwgrgC7OmD0csfnluaEIdnhaumZA3RV8lIArU2nDU5WKaBaDOShLlaUbqyy3dOwd6Y8Qhi7nr2YQXX5NzPzxfagFg0Wf3fcmj7369PBtuv8SFuM5rYutLk5h9zs2UX15DjstaSKboGAasTZVQwp6OWpPPdUaLU1KWK31pEyEykQlmzHp3Ba7HPPEg8V6Q0kHkC72RTuB0rCEHVJkWvPoUwYuoWwBXnxN6WQCtiZL4AiYBf2Chq6SQe0s4mdp6A3sj7OBbhWyuulMjvKf4GB1T2OWCbBuC7mwDNrTRw0Jvy0R0ylkN62QwL55jgylYqf59INde00CyxA9GKQZqnO8yTxSZxdTuwLl40aZ8IcB74P7aMwLp0SV9RKYL60MjuRhupuR77QUv7SV0um49sBCgmRvz38bpxnKnNLjWdp0Nm3GnYsVx4OVPGjQSKDaCTXzZHE59QoXcZD4Njm6mdXLqa1p2HZwDefukCYxQqgDIAeR2pv5y8iUsr9oauHWz0E75meapb2pwTbM809whuwKAXeHI8S3JwDFCbuWzxmh0KIOpc4KCU1VeYnc0PDRIIaq0jZNjY694yRepEciiIxB5kKiHe3Um1WMleOVhNjLyXeU2DYJEV6N4etKG3I1P0V0Sy94AKVgD6Rp74S8sLoA9YgMVzwtiTxMKHwNIrgrr9cYLP9wT6qTWORp1EJ9yguDdg1eoAnzYfmPc2GwJOkkDpNGA07tgQrHfFypiVIZJ917rF3BxYT0Hzojh9fCGktXcGvGr0SABNFyKDVzIH2HTYOl5EwOK627lK6l25oieZhCOr2zt0CPqs4bRpTytKYggrm7WqfGVvTAA1A2vrOlkiGuUjvV4t77GoTElJD1vJg78D2dxdmrSlMfa5HG4dZoa4AaAdMiH2SrAOCxGre4LfVBAZ0tbk8fpuMQQpCYjZsq6MIAmGwNTqwHiDyE12hUksr0eY5cUmVvbojSebgmhUOyi8ovTbI8fXgKDTrBkQvhLl650dB2I1Tn6EouL53Wv3xiwe0cjUjD8krqxokbeU8TYEWs9cXaLz8zX93bWaLNvSDJioCMZVcsl8VOQmJYJVa4KNYojri3z6wpzqjTGwjAG5k2SJHTmwXMrlgJWmxOnGWV57KbqOnUjwAVehhGCRDXV2zY48E	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
4	23388	2027-01-02 15:10:11.361173+00	62c27cb8-85c9-463d-8d08-b2fb5eacdc0c	small	k	shop.test	parked behind a refused one	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
5	23389	2027-01-02 15:10:11.362681+00	950f54cc-e181-466e-9b2c-3fdd3e4cbdc2	later	k	shop.test	parked for its topic	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
6	23447	2027-01-02 15:10:12.672937+00	b1e1e5c9-cd46-49a5-8b6c-44cac39ec3ea	amends.dead-letters	871ddba3-65ff-4a10-8d3e-4ae58cdf16cc	amends.case.opened	{"case":"871ddba3-65ff-4a10-8d3e-4ae58cdf16cc","version":1,"service":"test_dcad52fb","at":"2027-01-02T15:10:12.665860Z","attempts":1,"error":"topic `test-67f33358.later` does not exist","subject":{"kind":"unsent","event":"950f54cc-e181-466e-9b2c-3fdd3e4cbdc2","topic":"later"}}	{"content-type": "application/json"}
7	23447	2027-01-02 15:10:12.673417+00	fada11a8-d1dd-4aca-adfa-6f6058e1c0d9	amends.dead-letters	67a6099a-a098-4696-89bd-24f01664df98	amends.case.opened	{"case":"67a6099a-a098-4696-89bd-24f01664df98","version":1,"service":"test_dcad52fb","at":"2027-01-02T15:10:12.665860Z","attempts":1,"error":"MessageSizeTooLarge (Broker: Message size too large)","subject":{"kind":"unsent","event":"566c6f2d-f1cd-4d5b-9f83-a99bf596c2f8","topic":"small"}}	{"content-type": "application/json"}
8	23466	2027-01-02 15:10:12.813627+00	9451decb-c3c4-44c8-8284-b25f8eec5a42	orders	41	shop.test	pending: 19,99 \\342\\202\\254	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
9	23467	2027-01-02 15:10:12.815383+00	67194042-91b5-4f25-b9e1-90e1b0b5cdeb	orders	41	shop.test	\N	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
10	23468	2027-01-02 15:10:12.816282+00	0002d8e4-da05-4110-aa0d-7b85df1ce61e	orders	\N	shop.test	\\377\\000\\\\pending, and no text	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
11	23469	2027-01-02 15:10:12.817042+00	1603e8e2-d1f8-4617-bd8a-d5972402fab0	small	k	shop.test	pending behind parked ones	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
12	23470	2027-01-02 15:10:12.81918+00	571b7514-3e4b-49da-b167-8a1b67fae129	outbox.event.order	41	Placed	{"was": "pending"}	{"id": "571b7514-3e4b-49da-b167-8a1b67fae129"}
\.


--
-- Data for Name: parked; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.parked (id, created_at, event_id, topic, key, type, payload, headers, state, error, refused_at, retry_at, case_id) FROM stdin;
4	2027-01-02 15:10:11.361173+00	62c27cb8-85c9-463d-8d08-b2fb5eacdc0c	small	k	shop.test	parked behind a refused one	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}	behind	\N	\N	\N	\N
5	2027-01-02 15:10:11.362681+00	950f54cc-e181-466e-9b2c-3fdd3e4cbdc2	later	k	shop.test	parked for its topic	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}	waiting	topic `test-67f33358.later` does not exist	2027-01-02 15:10:11.561632+00	2027-01-02 15:10:16.561632+00	871ddba3-65ff-4a10-8d3e-4ae58cdf16cc
3	2027-01-02 15:10:11.356422+00	566c6f2d-f1cd-4d5b-9f83-a99bf596c2f8	small	k	shop.test	ohOwAwv0lKDJA1GZigipmv15faFHFqd2KgCZQPcHcF9GGEbqYJWwCklKRbUBeuH8jGukn7bsUURtugv3nbXogpZRWr5EB5n4LrjjCI8PMApHpFELKFSm2ajlU1kQh8BOk5lQZAEFUD16oZeo1P183DO76i5RxWHVkshziyQS1gJ9ADawctaVkhD7TiUnBw0O8uINq6ADvorFkFJB8fZkEJTBQ5vrNCNJpfLwAxOveM5LBLPTQhyuqwWfd00BjGohPg1CdZXHYYwqQRysOTaY6ntQh58ST7Zmln3HWDAdrAqcXXQSctvVBCOq1FgH4AG70jVFKSSYQNHsQxUpSTiZ8rI4G3rY9xGaotVOEZ32dH2sfpRi4qGuq1D0Hxa4ekDs3NUKxWaqFYHMyLYUykoyfZ7mzL0XDWq5rqHpaZJwg6N8UGrUy6oDmw3rqJOW8q5Kv3ypPCAq38dqswba2sSxvQxPJTOgyjcsIjmpOObxEMKDBmCOWoWQnNSbtdnLpcYJk0otMl37Dt7kK37xs4bXQaoEcTSeFntcyQF00yfiGl2IYYZp7JNe4RRMgMdX4HOg4IN2hMkFRIqwYfWoZ2Zk5Gcbo5nzbqCcmjHH8SroGcVR9PQdJqKNwzLqD6Ka6P3dLBWU0LQEAz7XAm4Kbz9ujqNdSfZahwWu5fINi2T3WtlIgnLqJH1vDicgAxrh70FccDyquAOYDpDemE8Roiu8PnntQkBRfd2nNVQB3rz5AlHfbAYMNZuGOkezzq2AeCG93Ovpb7qkwGEJew618mdJlNiUjSNGZtlYrvj2pUo07ssCTbYBRXxYyDhqFQkkkrAT4R4SHpwgrgC7OmD0csfnluaEIdnhaumZA3RV8lIArU2nDU5WKaBaDOShLlaUbqyy3dOwd6Y8Qhi7nr2YQXX5NzPzxfagFg0Wf3fcmj7369PBtuv8SFuM5rYutLk5h9zs2UX15DjstaSKboGAasTZVQwp6OWpPPdUaLU1KWK31pEyEykQlmzHp3Ba7HPPEg8V6Q0kHkC72RTuB0rCEHVJkWvPoUwYuoWwBXnxN6WQCtiZL4AiYBf2Chq6SQe0s4mdp6A3sj7OBbhWyuulMjvKf4GB1T2OWCbBuC7mwDNrTRw0Jvy0R0ylkN62QwL55jgylYqf59INde00CyxA9GKQZqnO8yTxSZxdTuwLl40aZ8IcB74P7aMwLp0SV9RKYL60MjuRhupuR77QUv7SV0um49sBCgmRvz38bpxnKnNLjWdp0Nm3GnYsVx4OVPGjQSKDaCTXzZHE59QoXcZD4Njm6mdXLqa1p2HZwDefukCYxQqgDIAeR2pv5y8iUsr9oauHWz0E75meapb2pwTbM809whuwKAXeHI8S3JwDFCbuWzxmh0KIOpc4KCU1VeYnc0PDRIIaq0jZNjY694yRepEciiIxB5kKiHe3Um1WMleOVhNjLyXeU2DYJEV6N4etKG3I1P0V0Sy94AKVgD6Rp74S8sLoA9YgMVzwtiTxMKHwNIrgrr9cYLP9wT6qTWORp1EJ9yguDdg1eoAnzYfmPc2GwJOkkDpNGA07tgQrHfFypiVIZJ917rF3BxYT0Hzojh9fCGktXcGvGr0SABNFyKDVzIH2HTYOl5EwOK627lK6l25oieZhCOr2zt0CPqs4bRpTytKYggrm7WqfGVvTAA1A2vrOlkiGuUjvV4t77GoTElJD1vJg78D2dxdmrSlMfa5HG4dZoa4AaAdMiH2SrAOCxGre4LfVBAZ0tbk8fpuMQQpCYjZsq6MIAmGwNTqwHiDyE12hUksr0eY5cUmVvbojSebgmhUOyi8ovTbI8fXgKDTrBkQvhLl650dB2I1Tn6EouL53Wv3xiwe0cjUjD8krqxokbeU8TYEWs9cXaLz8zX93bWaLNvSDJioCMZVcsl8VOQmJYJVa4KNYojri3z6wpzqjTGwjAG5k2SJHTmwXMrlgJWmxOnGWV57KbqOnUjwAVehhGCRDXV2zY48E	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}	refused	MessageSizeTooLarge (Broker: Message size too large)	2027-01-02 15:10:11.550467+00	2027-01-02 15:10:13.650997+00	67a6099a-a098-4696-89bd-24f01664df98
\.


--
-- Data for Name: partitions; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.partitions (service, topic, partition, topic_id) FROM stdin;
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
t	23444:23464:23444,23445,23462	23444:23464:23444,23445,23462	0	7	2027-01-02 15:10:12.800966+00	23464	7726219672413222507
\.


--
-- Data for Name: relay_lease; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.relay_lease (only_row, relay, token, expires_at) FROM stdin;
t	relay-20440-5d9449db	\N	-infinity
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
5e224199-ed72-4154-a1e7-762b6523a504	2027-01-02 15:10:12.822116+00	1	orders	41	shop.test	scheduled, and due	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
e155988f-c7bb-494d-8066-31c1ac791a6e	2027-01-03 15:10:12.82437+00	2	orders	41	shop.test	scheduled	{"tenant": "Zürich \\"east\\"", "content-type": "text/plain"}
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: amends; Owner: -
--

COPY amends.tasks (id, worker, due_at, lease, attempts, suspect, tried_at, last_error, case_id, case_version, flow, saga, step, phase, fingerprint) FROM stdin;
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.outbox (id, aggregatetype, aggregateid, type, payload) FROM stdin;
eb250e47-dffd-4fd9-b344-96a47bf87cee	order	41	Placed	{"was": "sent"}
571b7514-3e4b-49da-b167-8a1b67fae129	order	41	Placed	{"was": "pending"}
\.


--
-- Name: outbox_id_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.outbox_id_seq', 12, true);


--
-- Name: queue_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.queue_place_seq', 1, false);


--
-- Name: scheduled_place_seq; Type: SEQUENCE SET; Schema: amends; Owner: -
--

SELECT pg_catalog.setval('amends.scheduled_place_seq', 2, true);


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
-- Name: outbox outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);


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
-- Name: outbox amends_adopted; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER amends_adopted AFTER INSERT ON public.outbox FOR EACH ROW EXECUTE FUNCTION amends.forward_adopted('outbox.event.');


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


