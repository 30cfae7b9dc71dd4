-- Forms, erasure and the audit log.

-- Under a publication, Postgres refuses to delete from a table with no replica identity. A key would rewrite this one.
ALTER TABLE console.notes REPLICA IDENTITY FULL;
