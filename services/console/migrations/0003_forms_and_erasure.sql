-- Forms, erasure and the audit log.

-- Under a publication, Postgres refuses to delete from a table with no replica identity. A key would rewrite this one.
ALTER TABLE console.notes REPLICA IDENTITY FULL;

-- The command as it was sent, but for an edited copy's payload. It says what the request was about, and fills its
-- form in again if it is refused.
ALTER TABLE console.requests ADD command text;
-- For a pause or a resume, `flow / step`, as the audit log names it.
ALTER TABLE console.requests ADD step text;

-- The erased saga's states and versions, with which later news is merged to see whether it has work again.
ALTER TABLE console.erased ADD view text;

-- The forms that have been carried out, each by a hash of all that was sent, with the page that it led to.
CREATE TABLE console.sent_forms (
    id       bytea PRIMARY KEY,
    at       timestamptz NOT NULL DEFAULT now(),
    location text NOT NULL DEFAULT ''
);

-- The audit log names a case, and outlasts it. This keeps which saga a case was of, once the case has gone.
CREATE TABLE console.former_cases (
    saga    text NOT NULL,
    case_id uuid NOT NULL,
    flow    text,
    PRIMARY KEY (saga, case_id)
);

-- A trigger, so that the clean-up and the erasures of an older console keep it too.
CREATE FUNCTION console.keep_former_case()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO console.former_cases SELECT OLD.saga, OLD.id, OLD.flow
    WHERE EXISTS (SELECT FROM console.audit WHERE target = OLD.id::text) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_former_case AFTER DELETE ON console.cases
FOR EACH ROW WHEN (OLD.saga IS NOT NULL) EXECUTE FUNCTION console.keep_former_case();
