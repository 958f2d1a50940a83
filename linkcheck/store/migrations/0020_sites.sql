-- What a site's crawl did with a target.
ALTER TABLE targets ADD COLUMN page TEXT;    -- set if its links were taken: the same for all addresses of that page
ALTER TABLE targets ADD COLUMN remark TEXT;  -- what the run's notes say of it, such as why it was not followed

-- Links that join the run only once all its targets are answered, the lowest stage first.
CREATE TABLE held_links (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs (id),
    stage INTEGER NOT NULL,
    source TEXT NOT NULL,
    depth INTEGER NOT NULL,
    places BLOB NOT NULL                -- zlib of JSON: [address, line, column, input, spelling], ...
);
CREATE INDEX held_links_by_stage ON held_links (run, stage);
CREATE TRIGGER drop_held_links BEFORE DELETE ON runs BEGIN
    DELETE FROM held_links WHERE run = old.id;
END;
