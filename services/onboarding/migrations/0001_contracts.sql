-- People may edit a draft's text until it is sent.
CREATE TABLE drafts (
    saga         text PRIMARY KEY,
    text         text NOT NULL,
    discarded_at timestamptz
);
