ALTER TABLE links ADD COLUMN terms TEXT;      -- JSON: what this row's verdict depends on besides its target's answer
ALTER TABLE runs ADD COLUMN notified INTEGER; -- how many results it had when --notify last told of it

-- The lists whose rows can be given back with their answers.
CREATE TABLE run_lists (
    run INTEGER NOT NULL REFERENCES runs (id),
    source TEXT NOT NULL,
    layout TEXT NOT NULL,               -- JSON: its tables, and where their links stand
    content BLOB,                       -- zlib of the file; NULL if it is too large to keep
    UNIQUE (run, source)
);
CREATE TRIGGER lists_go_with_their_run AFTER DELETE ON runs BEGIN
    DELETE FROM run_lists WHERE run = old.id;
END;
