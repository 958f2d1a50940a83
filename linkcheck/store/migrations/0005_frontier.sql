-- A row of `links` is an occurrence: one place that names a target. `target` becomes the address as it is sent, which
-- all spellings and fragments of a link share, and `spelling` the text that led to it ('' if that is the same).
DROP INDEX pending_links;
ALTER TABLE links ADD COLUMN spelling TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN written TEXT AS (iif(spelling = '', target, spelling));  -- the key of its history

-- The targets of unfinished runs that find links as they go, where a link may turn up after its target was fetched.
CREATE TABLE targets (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs (id),
    host TEXT NOT NULL,
    address TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    depth INTEGER NOT NULL,             -- pages between the run's start and it
    notable INTEGER,                    -- NULL until it is fetched; then whether it is not ok or has a warning
    answer TEXT,                        -- JSON: its result
    anchors TEXT                        -- JSON: its page's ids; NULL where they are not known
);
CREATE UNIQUE INDEX targets_by_address ON targets (run, address);
CREATE INDEX targets_by_state ON targets (run, notable);

-- Further places that name a target, packed page by page. Those that are worth reporting become rows at the run's end.
CREATE TABLE repeats (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs (id),
    source TEXT NOT NULL,
    places BLOB NOT NULL                -- zlib of JSON: [target's id, line, column, input, spelling], ...
);
CREATE INDEX repeats_by_run ON repeats (run);

ALTER TABLE watches RENAME COLUMN lane TO host_and_app;
