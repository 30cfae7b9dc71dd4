-- Adds 10,000 rows to each table of the schema `console` that grows with use.
CREATE TEMPORARY TABLE numbers AS SELECT n, md5(n::text)::uuid AS id FROM generate_series(1000001, 1010000) n;

INSERT INTO console.sagas (id, flow, version, status, view, started_at, ended_at)
SELECT n, 'sale', 1, 'completed', '{}', now(), now() FROM numbers;
INSERT INTO console.entries SELECT n, 'sale', 'ship', 1, NULL, '{}' FROM numbers;
INSERT INTO console.erased SELECT uuid_send(id), 1 FROM numbers;
INSERT INTO console.tallies SELECT date_trunc('hour', now()), 'started', n, 1 FROM numbers;
INSERT INTO console.cases (id, version, state, kind, service, cause, opened_at, closed_at, respond_by, attempts, error, subject, words)
SELECT id, 1, 'resolved', 'record', 'shop', '', now(), now(), now(), 1, '', '{}', '' FROM numbers;
INSERT INTO console.case_parts SELECT id, 0, '{}' FROM numbers;
INSERT INTO console.notes (case_id, author, text) SELECT id, 'admin', '' FROM numbers;
INSERT INTO console.requests (id, case_id, action, author, answered) SELECT id, id, 'retry', 'admin', true FROM numbers;
INSERT INTO console.bulks (id, action, state, author, per_second) VALUES (md5('')::uuid, 'retry', 'finished', 'admin', 10);
INSERT INTO console.bulk_items SELECT md5('')::uuid, n, id, 1 FROM numbers;
INSERT INTO console.audit (author, action, target) SELECT 'admin', 'retry', id FROM numbers;
ANALYZE;
