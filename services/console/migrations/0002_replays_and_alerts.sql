-- Replays, bulks and alerts.

-- Whether the record of a watched case that named no error has been read a second time.
ALTER TABLE console.cases ADD COLUMN is_reread boolean NOT NULL DEFAULT false;

-- A console that is writing a replay sets `replay_at` to infinity, so that no other takes it. If it has not
-- recorded Kafka's answer by this time, the replay is in doubt.
ALTER TABLE console.requests ADD COLUMN claimed_until timestamptz;

-- An item that has had its turn has the request that was made, or the reason why none was.
-- Version 0.1.0 records neither. `final_outcome` is what had come of the request when its case was erased.
ALTER TABLE console.bulk_items ADD COLUMN request uuid, ADD COLUMN passed_over text, ADD COLUMN final_outcome text;

-- The alert endpoints whose last attempt failed.
CREATE TABLE console.failing_endpoints (
    name     text PRIMARY KEY,
    since    timestamptz NOT NULL DEFAULT now(),
    failures integer NOT NULL DEFAULT 1,
    error    text NOT NULL,
    -- Nothing is sent to it before this.
    retry_at timestamptz NOT NULL
);
