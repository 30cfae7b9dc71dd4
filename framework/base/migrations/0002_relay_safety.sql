-- These locks are held until the commit, and nothing below reads or rewrites any of the tables. They are
-- taken first and in a publisher's order, so that no publisher waits for one while it holds the next.
DO $$
DECLARE
    adopted regclass;
BEGIN
    FOR adopted IN
        SELECT tgrelid FROM pg_trigger WHERE tgfoid = 'amends.forward_adopted'::regproc AND tgparentid = 0
            AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = tgrelid), 'USAGE')
    LOOP
        EXECUTE format('LOCK %s IN ACCESS EXCLUSIVE MODE', adopted);
    END LOOP;
END $$;
LOCK amends.scheduled IN ACCESS EXCLUSIVE MODE;
LOCK amends.outbox IN SHARE ROW EXCLUSIVE MODE;

-- Publishing ------------------------------------------------------------------------------------

-- Set for an event that was published, and waits here only to follow the due events of its key.
ALTER TABLE amends.scheduled ADD COLUMN published_at timestamptz;

-- The due time of the last such event, in microseconds. A sequence shows it to any snapshot, and takes no predicate lock.
CREATE SEQUENCE amends.last_queued_at;

-- amends.release_due has no caller after this, but a `publish` that is waiting for the locks above may still need it.

-- When the first scheduled event of a key is due. The range on `topic` leaves the planner only the
-- index on the key, even if statistics say that every row has the same key.
CREATE FUNCTION amends.first_due(topic text, key bytea) RETURNS TABLE (due_at timestamptz) LANGUAGE sql STABLE AS $$
    SELECT s.due_at FROM amends.scheduled s
    WHERE s.key = $2 AND s.topic >= $1 AND s.topic <= $1 ORDER BY s.topic, s.due_at LIMIT 1
$$;

CREATE OR REPLACE FUNCTION amends.publish(topic text, key text, type text, payload bytea, headers jsonb DEFAULT NULL)
RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    objection text := amends.objection(topic, key, type, payload, headers);
    key_bytes bytea := convert_to(key, 'UTF8');
    new_id    uuid := gen_random_uuid();
    moment    timestamptz := clock_timestamp();
    queued_at timestamptz := 'epoch'::timestamptz + pg_sequence_last_value('amends.last_queued_at') * interval '1 microsecond';
    must_wait boolean;
BEGIN
    IF objection IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'amends.publish: ' || objection;
    END IF;
    -- A clock that is set back, as by a failover, must not put this event ahead of one that is waiting.
    IF queued_at BETWEEN moment AND moment + interval '5 min' THEN
        moment := queued_at;
    END IF;
    -- A scheduled event counts from when it is due, even if the relay has not got to it yet.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        -- This snapshot may be too old to show what is due, and under SERIALIZABLE a look would conflict
        -- with other keys' schedules. So it asks only whether anything was ever scheduled.
        must_wait := key IS NOT NULL AND pg_sequence_last_value('amends.scheduled_place_seq') IS NOT NULL;
    ELSE
        SELECT first.due_at <= moment INTO must_wait FROM amends.first_due(topic, key_bytes) first;
    END IF;
    IF must_wait THEN
        INSERT INTO amends.scheduled (event_id, due_at, published_at, topic, key, type, payload, headers)
        VALUES (new_id, moment, clock_timestamp(), topic, key_bytes, type, payload, headers);
        PERFORM setval('amends.last_queued_at', (extract(epoch FROM moment) * 1000000)::bigint);
        RETURN new_id;
    END IF;
    INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
    VALUES (new_id, topic, key_bytes, type, payload, headers);
    RETURN new_id;
END $$;

-- An upsert finds the row, where a search would take a predicate lock on a whole page of the index and
-- so conflict with other keys' schedules. If there is no such row it makes one, which goes again at once.
CREATE OR REPLACE FUNCTION amends.unschedule(event_id uuid)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    found_at      tid;
    was_scheduled boolean;
BEGIN
    IF event_id IS NULL THEN
        RETURN false;
    END IF;
    INSERT INTO amends.scheduled AS s (event_id, due_at, topic, type) VALUES (event_id, 'infinity', '', '')
    ON CONFLICT ON CONSTRAINT scheduled_pkey DO UPDATE SET type = s.type WHERE s.published_at IS NULL
    RETURNING s.ctid, s.topic <> '' INTO found_at, was_scheduled;
    DELETE FROM amends.scheduled WHERE ctid = found_at;
    RETURN was_scheduled IS TRUE;
END $$;

-- Another encoding can hold bytes that have no meaning in UTF-8, and one such row would fail the relay's
-- every read. So `convert_to` raises its error to the publisher, as it does for a key or a payload.
DO $$
DECLARE
    events text;
BEGIN
    IF getdatabaseencoding() NOT IN ('UTF8', 'LATIN1') THEN
        FOREACH events IN ARRAY '{scheduled,outbox}'::text[] LOOP
            EXECUTE format('ALTER TABLE amends.%I ADD CONSTRAINT text_has_utf8_form
                CHECK (convert_to(concat_ws(%L, topic, type, headers), %L) IS NOT NULL) NOT VALID', events, ' ', 'UTF8');
        END LOOP;
    END IF;
END $$;

-- What a crash or a person can delete -----------------------------------------------------------

-- Crash recovery issues again the transaction ids that never reached the WAL, and may keep
-- pg_postmaster_start_time(). It also empties every unlogged table, as does a failover. So a snapshot
-- that the relay has only in memory is good for as long as this row stays the same.
CREATE UNLOGGED TABLE amends.server_epoch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    epoch    uuid NOT NULL DEFAULT gen_random_uuid()
);

CREATE FUNCTION amends.current_epoch() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN (SELECT epoch || ' ' || extract(epoch FROM pg_postmaster_start_time()) FROM amends.server_epoch);
END $$;

-- The default keeps the source, and so every event's identity, if its row is deleted.
DO $$ BEGIN
    EXECUTE format('ALTER TABLE amends.installation ALTER source SET DEFAULT %L', coalesce(
        (SELECT source FROM amends.installation), regexp_replace(current_database(), '[^A-Za-z0-9._~-]', '-', 'g')));
END $$;

-- Puts back the row of each one-row table that has lost it, and names those tables. Anyone may call
-- it, since it changes no row that is there.
CREATE FUNCTION amends.restore_rows() RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- In the middle of a restore there are no primary keys yet, so these fail and leave no row in its way.
    INSERT INTO amends.installation DEFAULT VALUES ON CONFLICT (only_row) DO NOTHING;
    IF FOUND THEN RETURN NEXT 'installation'; END IF;
    INSERT INTO amends.relay_lease DEFAULT VALUES ON CONFLICT (only_row) DO NOTHING;
    IF FOUND THEN RETURN NEXT 'relay_lease'; END IF;
    -- A new cursor has passed nothing. Transaction ids from the future show that the rows come from
    -- another cluster, and a cursor that seems to as well has the relay restamp them.
    INSERT INTO amends.relay_cursor (cluster)
    SELECT CASE WHEN (SELECT max(xid) FROM amends.outbox) >= pg_snapshot_xmax(pg_current_snapshot()) THEN 0
                ELSE (pg_control_system()).system_identifier END
    WHERE NOT EXISTS (SELECT FROM amends.relay_cursor) ON CONFLICT (only_row) DO NOTHING;
    IF FOUND THEN RETURN NEXT 'relay_cursor'; END IF;
    INSERT INTO amends.server_epoch DEFAULT VALUES ON CONFLICT (only_row) DO NOTHING;
END $$;

-- TRUNCATE ... RESTART IDENTITY would give new events the ids of parked ones, and a place ahead of them.
CREATE FUNCTION amends.keep_ids_rising() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM setval('amends.outbox_id_seq', highest)
    FROM greatest((SELECT max(id) FROM amends.parked), (SELECT highest_id FROM amends.relay_cursor)) highest
    WHERE highest >= (SELECT last_value FROM amends.outbox_id_seq);
    RETURN NULL;
END $$;
CREATE TRIGGER keep_ids_rising AFTER TRUNCATE ON amends.outbox EXECUTE FUNCTION amends.keep_ids_rising();

-- Adopted tables --------------------------------------------------------------------------------

-- The names that tables were adopted under, so that one put in the place of another is noticed.
--
-- Each also has a CHECK constraint here for every column that is read from it, named
-- `relay_reads_FIELD_ID`. These guards are always true. What counts is that Postgres makes them depend
-- on the columns: it refuses to drop such a column or its table, lets a type change, and follows a rename.
CREATE TABLE amends.adopted (
    id           text PRIMARY KEY DEFAULT left(gen_random_uuid()::text, 8),
    schema_name  text NOT NULL,
    table_name   text NOT NULL,
    topic_prefix text NOT NULL
);

CREATE FUNCTION amends.adoptions() RETURNS SETOF amends.adopted
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'TABLE amends.adopted';

CREATE FUNCTION amends.adopted_guards()
RETURNS TABLE (guard name, adoption text, field text, relation oid, attnum smallint) LANGUAGE sql STABLE AS $$
    SELECT c.conname, split_part(c.conname, '_', 4), split_part(c.conname, '_', 3), a.attrelid, a.attnum
    FROM pg_constraint c
    JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_constraint'::regclass, c.oid, 'pg_class'::regclass)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
    WHERE c.conrelid = 'amends.adopted'::regclass AND c.contype = 'c'
$$;

-- The column of a table that holds each field of Debezium's outbox router: the one with the field's name,
-- or else the one that had that name when the table was adopted. The name that it returns is today's, even
-- under a snapshot from before a rename.
CREATE FUNCTION amends.adopted_columns(adopted regclass)
RETURNS TABLE (place bigint, field text, column_name text) LANGUAGE sql STABLE AS $$
    SELECT f.place, f.field, (
        SELECT (pg_identify_object_as_address('pg_class'::regclass, relation, attnum)).object_names[3] FROM (
            SELECT 1 AS rank, attrelid AS relation, attnum FROM pg_attribute WHERE attrelid = adopted AND attname = f.field::name
            UNION ALL
            SELECT 2, g.relation, g.attnum FROM amends.adopted_guards() g
            WHERE g.field = f.field AND g.relation IN (SELECT adopted UNION SELECT pg_partition_ancestors(adopted))
            ORDER BY rank LIMIT 1
        ) found
    )
    FROM unnest('{id,aggregatetype,aggregateid,payload,type}'::text[]) WITH ORDINALITY f (field, place)
$$;

CREATE FUNCTION amends.adopted_triggers()
RETURNS TABLE (tgrelid oid, tgparentid oid, tgenabled "char", tginitdeferred boolean, topic_prefix text) LANGUAGE sql STABLE AS $$
    SELECT t.tgrelid, t.tgparentid, t.tgenabled, t.tginitdeferred, split_part(encode(t.tgargs, 'escape'), chr(92), 1)
    FROM pg_depend d JOIN pg_trigger t ON t.oid = d.objid
    WHERE (d.classid, d.refclassid, d.refobjid) = ('pg_trigger'::regclass, 'pg_proc'::regclass, 'amends.forward_adopted'::regproc)
$$;

-- Publishes one row of an adopted table. It refuses nothing: what Kafka will not take is parked.
--
-- The row is read by EXECUTE, since a cached plan would fail once a column's type has changed.
CREATE FUNCTION amends.publish_adopted(topic_prefix text, adopted_row anyelement) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    reads text[] := '{($1).id,($1).aggregatetype,($1).aggregateid,($1).payload,($1).type}';
    row_id text; id_is_uuid boolean; topic text; key text; payload text; payload_is_bytea boolean; type text;
BEGIN
    FOR attempt IN 1..2 LOOP
        BEGIN
            EXECUTE format('SELECT %1$s::text, pg_typeof(%1$s) = $2, concat($4, %2$s), %3$s::text,
                                   %4$s::text, pg_typeof(%4$s) = $3, %5$s::text', VARIADIC reads)
            INTO row_id, id_is_uuid, topic, key, payload, payload_is_bytea, type
            USING adopted_row, 'uuid'::regtype, 'bytea'::regtype, topic_prefix;
            EXIT;
        EXCEPTION WHEN undefined_column THEN
            SELECT array_agg(CASE WHEN field = 'type' AND column_name IS NULL THEN 'NULL'
                                  ELSE format('($1).%I', coalesce(column_name, field)) END ORDER BY place) INTO reads
            FROM amends.adopted_columns((SELECT typrelid FROM pg_type WHERE oid = pg_typeof(adopted_row)));
        END;
    END LOOP;
    IF topic IS NULL THEN
        -- A column was dropped with CASCADE. No topic can have this name, so the whole row is parked.
        topic := format('unreadable row of %s', pg_typeof(adopted_row));
        payload := row_to_json(adopted_row);
    END IF;
    IF octet_length(topic) > 250 THEN
        -- It stays an invalid name, and fits the index of parked events. In SQL_ASCII, `left` counts bytes.
        topic := left(regexp_replace(topic, '[^ -~]', '?', 'g'), 250);
    END IF;
    INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
    VALUES (coalesce(CASE WHEN id_is_uuid THEN row_id::uuid END, gen_random_uuid()),
            topic, convert_to(key, 'UTF8'), coalesce(nullif(type, ''), 'unknown'),
            CASE WHEN payload_is_bytea THEN payload::bytea ELSE convert_to(payload, 'UTF8') END,
            jsonb_build_object('id', row_id));
END $$;

-- A replication tool that copies the outbox brings the events of the adopted rows that it copies.
CREATE FUNCTION amends.note_copied_outbox() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('amends.outbox_is_copied', 'on', true);
    RETURN NULL;
END $$;
CREATE TRIGGER note_copied_outbox AFTER INSERT ON amends.outbox
FOR EACH ROW WHEN (NEW.xid <> pg_current_xact_id()) EXECUTE FUNCTION amends.note_copied_outbox();
ALTER TABLE amends.outbox ENABLE REPLICA TRIGGER note_copied_outbox;

-- The trigger on an adopted table. Its argument is the topic prefix.
CREATE OR REPLACE FUNCTION amends.forward_adopted()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('session_replication_role') = 'replica' THEN
        -- A subscription first copies each table in a transaction of its own.
        IF current_setting('amends.outbox_is_copied', true) = 'on'
           OR EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = 'amends.outbox'::regclass)
              AND EXISTS (SELECT FROM pg_stat_subscription WHERE pid = pg_backend_pid()) THEN
            RETURN NULL;
        END IF;
    END IF;
    PERFORM amends.publish_adopted(TG_ARGV[0], NEW);
    RETURN NULL;
END $$;

-- Gives a table back, and forgets any other that was adopted under its name.
CREATE FUNCTION amends.unadopt(adopted regclass) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    adoptions text[] := ARRAY(
        SELECT adoption FROM amends.adopted_guards() WHERE relation = adopted
        UNION SELECT id FROM amends.adopted a WHERE format('%I.%I', schema_name, table_name) = adopted::text);
    unwanted name;
BEGIN
    -- Dropping a deferred trigger would drop the rows that this transaction has inserted.
    IF EXISTS (SELECT FROM amends.adopted_triggers() WHERE tgrelid = adopted AND tginitdeferred) THEN
        EXECUTE format('SET CONSTRAINTS %s.amends_adopted IMMEDIATE', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = adopted));
    END IF;
    EXECUTE format('DROP TRIGGER IF EXISTS amends_adopted ON %s', adopted);
    FOR unwanted IN SELECT guard FROM amends.adopted_guards() WHERE adoption = ANY (adoptions) LOOP
        EXECUTE format('ALTER TABLE amends.adopted DROP CONSTRAINT %I', unwanted);
    END LOOP;
    DELETE FROM amends.adopted WHERE id = ANY (adoptions);
END $$;

CREATE FUNCTION amends.adopt(adopted regclass, topic_prefix text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    columns  jsonb;
    missing  text;
    adoption text;
    guarded  record;
BEGIN
    SELECT jsonb_object_agg(field, column_name) FILTER (WHERE column_name IS NOT NULL),
           string_agg(field, ', ' ORDER BY place) FILTER (WHERE column_name IS NULL AND field <> 'type')
    INTO columns, missing FROM amends.adopted_columns(adopted);
    IF missing IS NOT NULL THEN
        RAISE undefined_column USING MESSAGE = format('%s lacks columns of Debezium''s outbox router: %s', adopted, missing);
    END IF;
    PERFORM amends.unadopt(adopted);
    -- Deferred, it numbers the rows as their transactions commit, which is the order that Debezium sends them in.
    EXECUTE format('CREATE CONSTRAINT TRIGGER amends_adopted AFTER INSERT ON %s DEFERRABLE INITIALLY DEFERRED
                    FOR EACH ROW EXECUTE FUNCTION amends.forward_adopted(%L)', adopted, topic_prefix);
    EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER amends_adopted', adopted);
    INSERT INTO amends.adopted (schema_name, table_name, topic_prefix)
    SELECT nspname, relname, topic_prefix FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = adopted
    RETURNING id INTO adoption;
    FOR guarded IN SELECT * FROM jsonb_each_text(columns) LOOP
        EXECUTE format('ALTER TABLE amends.adopted ADD CONSTRAINT %I CHECK ((NULL::%s).%I IS NULL) NOT VALID',
                       format('relay_reads_%s_%s', guarded.key, adoption), adopted, guarded.value);
    END LOOP;
END $$;

-- Tables adopted earlier get today's trigger. One that cannot, as when another role owns it, keeps the old
-- one, and the relay reports that.
DO $$
DECLARE
    old record;
BEGIN
    FOR old IN
        SELECT tgrelid::regclass AS adopted, tgenabled, topic_prefix FROM amends.adopted_triggers() WHERE tgparentid = 0
    LOOP
        BEGIN
            PERFORM amends.adopt(old.adopted, old.topic_prefix);
            IF old.tgenabled = 'D' THEN
                EXECUTE format('ALTER TABLE %s DISABLE TRIGGER amends_adopted', old.adopted);
            END IF;
        EXCEPTION WHEN insufficient_privilege OR undefined_column THEN
            RAISE WARNING 'cannot upgrade the trigger on %: %', old.adopted, SQLERRM;
        END;
    END LOOP;
END $$;

-- Rights ----------------------------------------------------------------------------------------

-- A relay needs no grant that it did not have. None of this shows an event.
GRANT EXECUTE ON FUNCTION amends.first_due, amends.current_epoch, amends.restore_rows, amends.adoptions,
    amends.adopted_guards, amends.adopted_columns, amends.adopted_triggers TO PUBLIC;
REVOKE ALL ON FUNCTION amends.keep_ids_rising, amends.publish_adopted, amends.note_copied_outbox, amends.unadopt, amends.adopt
FROM PUBLIC;

-- The older functions run as the outbox's owner and call these, whichever role applies this migration.
DO $$
DECLARE
    object text;
BEGIN
    FOREACH object IN ARRAY '{TABLE amends.server_epoch, TABLE amends.adopted, SEQUENCE amends.last_queued_at,
        FUNCTION amends.first_due, FUNCTION amends.current_epoch, FUNCTION amends.adoptions,
        FUNCTION amends.restore_rows, FUNCTION amends.keep_ids_rising, FUNCTION amends.adopted_guards,
        FUNCTION amends.adopted_columns, FUNCTION amends.publish_adopted, FUNCTION amends.note_copied_outbox,
        FUNCTION amends.adopted_triggers, FUNCTION amends.unadopt, FUNCTION amends.adopt}'::text[]
    LOOP
        EXECUTE format('ALTER %s OWNER TO %s', object, (SELECT relowner::regrole FROM pg_class WHERE oid = 'amends.outbox'::regclass));
    END LOOP;
END $$;
