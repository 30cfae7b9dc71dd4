CREATE TABLE loyalty (
    customer text PRIMARY KEY,
    requests bigint NOT NULL
);
