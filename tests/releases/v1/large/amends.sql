-- Adds 10,000 rows to each table of the schema `amends` that grows with use, and to the adopted table.
CREATE TEMPORARY TABLE numbers AS SELECT n, md5(n::text)::uuid AS id FROM generate_series(1000001, 1010000) n;

INSERT INTO public.outbox SELECT id, 'order', n, 'Placed', '{}' FROM numbers;
INSERT INTO amends.outbox (event_id, topic, type) SELECT id, 'orders', 'test' FROM numbers;
INSERT INTO amends.scheduled (event_id, due_at, topic, type) SELECT id, now() + interval '1 day', 'orders', 'test' FROM numbers;
INSERT INTO amends.parked (id, created_at, event_id, topic, type, state) SELECT n, now(), id, 'later', 'test', 'waiting' FROM numbers;
INSERT INTO amends.inbox SELECT uuid_send(id), 'shop/orders', now(), now() FROM numbers;
INSERT INTO amends.tasks (id, worker) SELECT id, 'shop/orders' FROM numbers;
INSERT INTO amends.queue (task, topic, partition, "offset", headers, is_behind_horizon)
SELECT id, 'orders', 0, n, '[]', false FROM numbers;
INSERT INTO amends.sagas SELECT 'shop', 'sale', 1, n, 'completed', '{}', '', now(), now(), NULL, now() FROM numbers;
INSERT INTO amends.ledger SELECT 'shop', 'sale', n, 'ship', 1, 'effect', 'done', NULL, NULL, '{}' FROM numbers;
ANALYZE;
