CREATE TABLE trips (
    number          bigint GENERATED ALWAYS AS IDENTITY (START 1041) PRIMARY KEY,
    idempotency_key text NOT NULL UNIQUE,
    request         text NOT NULL
);
