-- Taken first and in a service's order. Nothing below reads or rewrites any of these tables.
LOCK amends.sagas, amends.tasks, amends.queue IN ACCESS EXCLUSIVE MODE;

-- A large input is stored here and left out of `view`, so that it is written once and not with each change.
ALTER TABLE amends.sagas ADD COLUMN input text, ALTER input SET STATISTICS 0;

ALTER TABLE amends.tasks
    -- The most queued records that one lease covers. At 1 the task also gets a transaction of its own.
    -- A failure sets it to 1, and each success doubles it.
    ADD COLUMN batch_size smallint NOT NULL DEFAULT 512,
    -- No queued record of the task has a lower place. Reads start here, past the dead rows that an old snapshot keeps.
    ADD COLUMN next_place bigint NOT NULL DEFAULT 0;

ALTER TABLE amends.queue ADD COLUMN queued_at timestamptz, ALTER queued_at SET DEFAULT now();

-- One transaction of a service ------------------------------------------------------------------
--
-- It locks with the three functions below, in the message that has its BEGIN, and ends with `write_batch`. All have the
-- rights of their caller. As functions they keep their plans and their settings. These tables swing between empty and
-- huge faster than statistics follow, so each statement reaches its rows in a way that suits any size.
--
-- The rows of the first three arrive as text, so each names its kind, and times are in microseconds.

CREATE FUNCTION amends.micros(at timestamptz) RETURNS bigint LANGUAGE sql STABLE
RETURN (extract(epoch FROM at) * 1000000)::bigint;

-- One row for each saga, in order. It is `busy` if another transaction has it, and otherwise `stored` or `new`.
CREATE FUNCTION amends.lock_sagas(of_service text, flows text[], ids text[], with_receipts boolean[], waits boolean)
RETURNS TABLE (
    kind text, tid text, view text, input text, traceparent text, heard_at bigint, review_at bigint, has_ended boolean,
    receipts text, paused_steps text, horizon bigint
) LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    IF waits THEN
        PERFORM FROM unnest(flows, ids) w (flow, id), LATERAL (
            SELECT FROM amends.sagas s WHERE s.id = w.id AND s.flow = w.flow AND s.service = of_service FOR UPDATE
        ) s;
    END IF;
    RETURN QUERY
    SELECT CASE
               WHEN s.ctid IS NOT NULL THEN 'stored'
               WHEN (SELECT true FROM amends.sagas o WHERE o.id = w.id AND o.flow = w.flow AND o.service = of_service) THEN 'busy'
               -- There is no row to lock. Two that inserted it would lose a whole batch to the unique index.
               WHEN waits OR pg_try_advisory_xact_lock(1634559342, hashtext(of_service || w.flow || w.id)) THEN 'new'
               ELSE 'busy'
           END,
           s.ctid::text, s.view, s.input, s.traceparent, amends.micros(s.heard_at), amends.micros(s.review_at),
           s.ended_at IS NOT NULL,
           CASE WHEN w.with_receipts THEN (
               SELECT json_object_agg(l.step, l.receipt)::text FROM amends.ledger l
               WHERE l.saga = w.id AND l.flow = w.flow AND l.happening = 'effect' AND l.service = of_service
           ) END,
           (SELECT string_agg(p.flow || '/' || p.step, ' ') FROM amends.pauses p WHERE p.service = of_service AND p.since IS NOT NULL),
           CASE WHEN s.ctid IS NULL THEN (
               SELECT amends.micros(h.horizon) FROM amends.horizons h WHERE h.stream = of_service || '/' || w.flow
           ) END
    FROM unnest(flows, ids, with_receipts) w (flow, id, with_receipts) LEFT JOIN LATERAL (
        SELECT s.ctid, s.view, s.input, s.traceparent, s.heard_at, s.review_at, s.ended_at FROM amends.sagas s
        WHERE s.id = w.id AND s.flow = w.flow AND s.service = of_service FOR UPDATE SKIP LOCKED
    ) s ON true;
END $$;

-- Locks the tasks that are still under these leases, and returns those leases.
CREATE FUNCTION amends.lock_tasks(ids uuid[], leases uuid[]) RETURNS TABLE (kind text, lease uuid) LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '2s'
AS $$
BEGIN
    RETURN QUERY SELECT 'lease', t.lease FROM amends.tasks t WHERE t.id = ANY (ids) AND t.lease = ANY (leases) ORDER BY t.id FOR UPDATE;
END $$;

-- Adds records to the inbox. It returns the `fresh` ones, the `horizon` of each stream that has one, and those of the
-- tasks that are `queued`, behind which new records must wait.
CREATE FUNCTION amends.admit_records(marks bytea[], streams text[], times timestamptz[], tasks uuid[])
RETURNS TABLE (kind text, mark bytea, task uuid, stream text, horizon bigint) LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '2s'
AS $$
BEGIN
    RETURN QUERY
    INSERT INTO amends.inbox AS i (mark, stream, event_time, kept_from)
    SELECT m.*, CASE WHEN m.event_time IS NOT NULL THEN greatest(m.event_time, now()) END
    FROM unnest(marks, streams, times) m (mark, stream, event_time) ORDER BY m.mark
    ON CONFLICT DO NOTHING RETURNING 'fresh', i.mark, NULL::uuid, NULL, NULL::bigint;
    -- A later statement sees what the transactions that the insert waited for have queued or cleaned up.
    RETURN QUERY
    SELECT 'queued', NULL::bytea, t.id, NULL, NULL FROM amends.tasks t WHERE t.id = ANY (tasks)
    UNION ALL
    SELECT 'horizon', NULL, NULL, h.stream, amends.micros(h.horizon) FROM amends.horizons h WHERE h.stream = ANY (streams);
END $$;

-- Ends what users' code has set. It fails if that code has left the transaction, since the cursor has then gone.
CREATE FUNCTION amends.end_user_code() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    guard refcursor := 'amends_guard';
BEGIN
    CLOSE guard;
    RESET SESSION AUTHORIZATION;
    RESET ALL;
    RESET ROLE;
    SET LOCAL idle_in_transaction_session_timeout = '5s';
    RETURN true;
END $$;

-- `tid` is where the locked row was, and NULL for a new saga.
CREATE TYPE amends.saga_row AS (
    tid text, flow text, version bigint, id text, status text, view text, input text, traceparent text,
    started_at timestamptz, heard_at timestamptz, review_at timestamptz, ended_at timestamptz
);
CREATE TYPE amends.ledger_row AS (
    flow text, saga text, step text, version bigint, happening text, state text, key text, reference text, entry text, receipt text
);
CREATE TYPE amends.outbox_row AS (event_id uuid, topic text, key bytea, type text, payload bytea, headers text);
-- The task of a step or of a saga's timer.
CREATE TYPE amends.task_row AS (
    id uuid, worker text, flow text, saga text, step text, phase text, due_at timestamptz, attempts bigint, case_id uuid,
    suspect boolean, batch_size smallint
);
CREATE TYPE amends.queue_row AS (
    task uuid, worker text, topic text, partition integer, "offset" bigint, key bytea, headers text, payload bytea,
    is_behind_horizon boolean
);
-- The locked task of a key's queue, whose records from `first_place` to before `next_place` are done with.
-- With no `pause` it waits for a person.
CREATE TYPE amends.key_queue_row AS (
    id uuid, first_place bigint, next_place bigint, pause float8, attempts bigint, suspect boolean, last_error text,
    case_id uuid, case_version bigint, batch_size smallint
);
-- How many tasks a worker has room for, and how many records of each. It gets none while `step` of `flow` is paused.
CREATE TYPE amends.demand_row AS (worker text, room integer, records integer, is_local boolean, flow text, step text);

-- Writes all that a transaction has decided, and then leases the tasks that are due, the longest overdue first.
-- It returns a row for each such task, or for each of its records, with all that an attempt needs.
--
-- A task whose lease goes on is left as it is, unless it is among `released_tasks`. The leases in `held` are alive, even
-- if an outage kept them from being renewed. If `takes_suspect`, it leases one local suspect, or else any external ones.
CREATE FUNCTION amends.write_batch(
    of_service text, sagas amends.saga_row[], ledger amends.ledger_row[], events amends.outbox_row[],
    planned_tasks amends.task_row[], released_tasks uuid[], finished_tasks uuid[],
    queued amends.queue_row[], key_queues amends.key_queue_row[],
    demands amends.demand_row[], held uuid[], takes_suspect boolean, lease_time interval,
    -- For the result of `end_user_code`, which must run before this function's settings are made.
    has_ended_user_code boolean
) RETURNS TABLE (
    id uuid, worker text, lease uuid, crashed boolean, attempts integer, suspect boolean, batch_size smallint,
    tried_at timestamptz, now timestamptz, last_error text, case_id uuid, case_version integer,
    flow text, saga text, step text, phase text,
    view text, input text, traceparent text, receipt text,
    place bigint, topic text, partition integer, "offset" bigint, key bytea, headers text, payload bytea,
    is_behind_horizon boolean, copy_of uuid
) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '2s'
AS $$
#variable_conflict use_column
DECLARE
    inserted bigint := 0;
    updated  bigint := 0;
    moment   timestamptz;
BEGIN
    IF cardinality(sagas) > 0 THEN
        -- The new ones come first.
        IF (sagas[1]).tid IS NULL THEN
            INSERT INTO amends.sagas (service, flow, version, id, status, view, input, traceparent, started_at, heard_at, review_at, ended_at)
            SELECT of_service, flow, version, id, status, view, input, traceparent, started_at, heard_at, review_at, ended_at
            FROM unnest(sagas) WHERE tid IS NULL;
            GET DIAGNOSTICS inserted = ROW_COUNT;
        END IF;
        IF inserted < cardinality(sagas) THEN
            UPDATE amends.sagas s
            SET status = n.status, view = n.view, input = coalesce(n.input, s.input), heard_at = n.heard_at,
                review_at = n.review_at, ended_at = n.ended_at
            FROM unnest(sagas) n WHERE s.ctid = n.tid::tid;
            GET DIAGNOSTICS updated = ROW_COUNT;
        END IF;
        IF inserted + updated < cardinality(sagas) THEN
            RAISE object_in_use USING MESSAGE = 'a handler or step has changed a saga that its transaction had read';
        END IF;
    END IF;
    IF cardinality(ledger) > 0 THEN
        INSERT INTO amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt)
        SELECT of_service, * FROM unnest(ledger);
    END IF;
    IF cardinality(events) > 0 THEN
        INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
        SELECT event_id, topic, key, type, payload, headers::json FROM unnest(events);
    END IF;

    IF cardinality(finished_tasks) > 0 THEN
        DELETE FROM amends.tasks WHERE id = ANY (finished_tasks);
    END IF;
    IF cardinality(planned_tasks) > 0 THEN
        INSERT INTO amends.tasks AS t (id, worker, flow, saga, step, phase, due_at, attempts, case_id, suspect, batch_size)
        SELECT * FROM unnest(planned_tasks)
        ON CONFLICT (id) DO UPDATE
        SET due_at = excluded.due_at, attempts = excluded.attempts, case_id = excluded.case_id, lease = NULL,
            suspect = CASE WHEN t.lease IS NULL THEN t.suspect ELSE excluded.suspect END,
            batch_size = least(t.batch_size, excluded.batch_size)
        WHERE t.lease IS NULL OR t.id = ANY (released_tasks);
    END IF;

    IF cardinality(queued) > 0 THEN
        -- The update changes nothing but locks the task, so that it cannot be ended as empty meanwhile.
        INSERT INTO amends.tasks (id, worker) SELECT DISTINCT task, worker FROM unnest(queued) ORDER BY 1
        ON CONFLICT (id) DO UPDATE SET worker = excluded.worker WHERE false;
        INSERT INTO amends.queue (task, topic, partition, "offset", key, headers, payload, is_behind_horizon)
        SELECT task, topic, partition, "offset", key, headers, payload, is_behind_horizon FROM unnest(queued);
    END IF;
    IF cardinality(key_queues) > 0 THEN
        WITH found AS MATERIALIZED (
            SELECT k.*, (SELECT ctid FROM amends.tasks WHERE id = k.id) AS tid,
                   (SELECT min(place) FROM amends.queue WHERE task = k.id AND place >= k.next_place) AS head
            FROM unnest(key_queues) k
        ), handled AS (
            DELETE FROM amends.queue WHERE ctid = ANY (ARRAY(
                SELECT q.ctid FROM unnest(key_queues) k, LATERAL (
                    SELECT ctid FROM amends.queue WHERE task = k.id AND place >= k.first_place AND place < k.next_place OFFSET 0
                ) q
            ))
        ), emptied AS (
            DELETE FROM amends.tasks WHERE ctid = ANY (ARRAY(SELECT tid FROM found WHERE head IS NULL))
        )
        UPDATE amends.tasks t
        SET lease = NULL, next_place = f.head, due_at = clock_timestamp() + make_interval(secs => f.pause),
            attempts = f.attempts, suspect = f.suspect, last_error = f.last_error, case_id = f.case_id,
            case_version = f.case_version, batch_size = f.batch_size
        FROM found f WHERE t.ctid = f.tid AND f.head IS NOT NULL;
    END IF;

    IF cardinality(demands) = 0 THEN
        RETURN;
    END IF;
    moment := clock_timestamp();
    RETURN QUERY
    WITH demand AS (
        SELECT * FROM unnest(demands) d WHERE (
            SELECT since FROM amends.pauses p WHERE (p.service, p.flow, p.step) = (of_service, d.flow, d.step)
        ) IS NULL
    ), one_suspect AS (
        SELECT id FROM amends.tasks
        WHERE takes_suspect AND suspect AND due_at <= moment AND lease IS NULL
          AND worker || '' IN (SELECT worker FROM demand WHERE is_local)
        ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
    ), due AS (
        SELECT t.* FROM demand d, LATERAL (
            SELECT id, lease FROM amends.tasks
            WHERE worker = d.worker AND due_at <= moment AND CASE
                WHEN lease IS NOT NULL THEN lease <> ALL (held)
                WHEN suspect THEN NOT d.is_local AND takes_suspect AND NOT EXISTS (TABLE one_suspect)
                ELSE true
            END
            ORDER BY due_at LIMIT d.room FOR UPDATE SKIP LOCKED
        ) t
    ), leased AS (
        UPDATE amends.tasks t
        SET lease = gen_random_uuid(), due_at = moment + lease_time, tried_at = CASE WHEN lease IS NULL THEN moment ELSE tried_at END
        WHERE id = ANY (ARRAY(SELECT id FROM due UNION ALL SELECT id FROM one_suspect))
        RETURNING t.*, id = ANY (ARRAY(SELECT id FROM due WHERE lease IS NOT NULL)) AS crashed
    )
    SELECT t.id, t.worker COLLATE "default", t.lease, t.crashed, t.attempts, t.suspect, t.batch_size, t.tried_at, moment,
           t.last_error, t.case_id, t.case_version, t.flow, t.saga, t.step, t.phase, s.view, s.input, s.traceparent, s.receipt,
           q.place, q.topic, q.partition, q."offset", q.key, q.headers, q.payload, q.is_behind_horizon, q.copy_of
    FROM leased t
    LEFT JOIN LATERAL (
        SELECT view, input, traceparent, CASE WHEN t.phase <> 'step' THEN (
            SELECT receipt FROM amends.ledger l
            WHERE l.saga = t.saga AND l.flow = t.flow AND l.step = t.step AND l.happening = 'effect' LIMIT 1
        ) END AS receipt
        FROM amends.sagas WHERE t.step IS NOT NULL AND id = t.saga AND flow = t.flow AND service = of_service OFFSET 0
    ) s ON true
    LEFT JOIN LATERAL (
        SELECT *, sum(coalesce(octet_length(payload), 0) + octet_length(headers))
                  OVER (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
        FROM (
            SELECT * FROM amends.queue WHERE t.saga IS NULL AND task = t.id AND place >= t.next_place ORDER BY place
            LIMIT CASE WHEN t.crashed OR t.suspect OR t.attempts > 0 THEN 1
                       ELSE least(t.batch_size, (SELECT records FROM demand WHERE worker = t.worker)) END
        ) first_records
    ) q ON coalesce(q.bytes_before, 0) < 256 * 1024;
END $$;

GRANT EXECUTE ON FUNCTION amends.micros, amends.lock_sagas, amends.lock_tasks, amends.admit_records, amends.end_user_code,
    amends.write_batch TO PUBLIC;
