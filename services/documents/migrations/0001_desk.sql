CREATE TABLE reservations (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    resource     text NOT NULL,
    document     text NOT NULL,
    -- Someone has marked what the resource holds as evidence.
    is_evidence  boolean NOT NULL DEFAULT false,
    released_at  timestamptz
);
CREATE INDEX reservations_live ON reservations (resource) WHERE released_at IS NULL;

-- A row is never changed or removed.
CREATE TABLE documents (
    saga text NOT NULL,
    name text NOT NULL,
    hash text NOT NULL
);
