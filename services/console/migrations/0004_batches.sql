-- Cheaper writes for saga events, and erasures by flow.

-- In the order in which a running console takes them.
LOCK console.sagas, console.entries, console.audit IN ACCESS EXCLUSIVE MODE;

-- Checking this key cost more than writing the entry. The projection locks a saga before it adds entries, and the
-- trigger takes over the cascade, also for an older console's clean-up and erasures.
ALTER TABLE console.entries DROP CONSTRAINT entries_saga_flow_fkey;

CREATE FUNCTION console.delete_entries()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM console.entries WHERE saga = OLD.id AND flow = OLD.flow;
    RETURN NULL;
END $$;
CREATE TRIGGER delete_entries AFTER DELETE ON console.sagas FOR EACH ROW EXECUTE FUNCTION console.delete_entries();

-- With room on its page, an update of a running saga touches no index.
ALTER TABLE console.sagas SET (fillfactor = 60);

-- For an erasure, the saga's flow. Version 0.1.0 does not record it.
ALTER TABLE console.audit ADD flow text;
