ALTER TABLE watches ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE watches ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';          -- JSON
ALTER TABLE watches ADD COLUMN failure_text TEXT NOT NULL DEFAULT '[]';  -- JSON
ALTER TABLE watches ADD COLUMN extra TEXT NOT NULL DEFAULT '{}';         -- JSON: its row's other columns
ALTER TABLE watches ADD COLUMN fingerprint INTEGER;                      -- the same for all spellings of its link
ALTER TABLE watches ADD COLUMN searchable TEXT NOT NULL DEFAULT '';
ALTER TABLE watches ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE watches ADD COLUMN since REAL;                               -- when it entered its state
ALTER TABLE watches ADD COLUMN inconclusive INTEGER NOT NULL DEFAULT 0;  -- its last check was
ALTER TABLE watches ADD COLUMN last_check TEXT;                          -- JSON: what that check got
ALTER TABLE watches ADD COLUMN uptime TEXT NOT NULL DEFAULT '{}';        -- JSON: see store/uptime.py
ALTER TABLE watches ADD COLUMN listed_as TEXT AS (
    CASE WHEN paused THEN 'paused' WHEN inconclusive AND state IN ('ok', 'new') THEN 'unsure' ELSE state END
);
DROP INDEX watches_by_state;
CREATE INDEX watches_as_listed ON watches (app, listed_as);
CREATE INDEX watches_by_fingerprint ON watches (fingerprint);
CREATE INDEX broken_watches ON watches (app, since) WHERE listed_as = 'broken';

-- Kept by triggers, so that a page costs the same however many watches there are.
CREATE TABLE watch_counts (
    app TEXT NOT NULL,
    listed_as TEXT NOT NULL,
    watches INTEGER NOT NULL,
    PRIMARY KEY (app, listed_as)
) WITHOUT ROWID;
INSERT INTO watch_counts SELECT app, listed_as, count(*) FROM watches GROUP BY 1, 2;

-- Checks of watches since the store was made, by verdict.
CREATE TABLE watch_checks (verdict TEXT PRIMARY KEY, checks INTEGER NOT NULL) WITHOUT ROWID;

-- Changes of state, alerts and removals by a condition.
CREATE TABLE watch_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    app TEXT NOT NULL,
    watch INTEGER,                      -- NULL for a test and for the notice of a repeating run
    at REAL NOT NULL,
    event TEXT NOT NULL,                -- a state, 'removed', or 'alert: ' and the condition
    detail TEXT NOT NULL,
    about TEXT,                         -- set on those that outlive their watch: its link, masked
    is_news INTEGER NOT NULL            -- the first screen shows it
);
INSERT INTO watch_events (app, watch, at, event, detail, is_news)
SELECT app, watches.id, strftime('%s', json_extract(value, '$.at')), json_extract(value, '$.event'),
    json_extract(value, '$.detail'), json_extract(value, '$.event') NOT LIKE 'alert:%'
        AND (key > 0 OR json_extract(value, '$.event') != 'ok')
FROM watches, json_each(history) ORDER BY 3, 2, key;
ALTER TABLE watches DROP COLUMN history;
CREATE INDEX events_by_watch ON watch_events (watch);
CREATE INDEX news_by_app ON watch_events (app) WHERE is_news;
CREATE INDEX alerts_by_app ON watch_events (app) WHERE event GLOB 'alert: *';
CREATE INDEX lasting_events ON watch_events (at) WHERE about IS NOT NULL;

-- What became of each delivery of an alert.
CREATE TABLE receipts (
    delivery INTEGER PRIMARY KEY,       -- its id in the outbox, which it outlives
    event INTEGER NOT NULL,
    receiver TEXT NOT NULL,             -- for people, so without the address's secret parts
    fate TEXT,                          -- NULL while it waits
    settled REAL
);
CREATE INDEX receipts_by_event ON receipts (event);

CREATE TRIGGER forget_receipts AFTER DELETE ON watch_events
BEGIN
    DELETE FROM receipts WHERE event = old.id;
END;

CREATE TRIGGER count_added_watch AFTER INSERT ON watches
BEGIN
    INSERT INTO watch_counts VALUES (new.app, new.listed_as, 1) ON CONFLICT DO UPDATE SET watches = watches + 1;
END;

CREATE TRIGGER count_changed_watch AFTER UPDATE OF state, paused, inconclusive ON watches
WHEN old.listed_as != new.listed_as
BEGIN
    UPDATE watch_counts SET watches = watches - 1 WHERE app = old.app AND listed_as = old.listed_as;
    INSERT INTO watch_counts VALUES (new.app, new.listed_as, 1) ON CONFLICT DO UPDATE SET watches = watches + 1;
END;

CREATE TRIGGER forget_removed_watch AFTER DELETE ON watches
BEGIN
    UPDATE watch_counts SET watches = watches - 1 WHERE app = old.app AND listed_as = old.listed_as;
    DELETE FROM watch_events WHERE watch = old.id AND about IS NULL;
END;

-- Webhooks that a client has set, through the page or the API. They go through the address guard.
CREATE TABLE client_webhooks (app TEXT PRIMARY KEY, url TEXT NOT NULL, secret TEXT NOT NULL) WITHOUT ROWID;

-- The store's owner also sees the runs of commands.
ALTER TABLE api_keys ADD COLUMN owner INTEGER NOT NULL DEFAULT 0;
CREATE TABLE owner_sessions (
    hash TEXT PRIMARY KEY,
    app TEXT NOT NULL,
    opened INTEGER NOT NULL,            -- until then the hash is that of a code that signs in once
    expires_at TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX runs_of_commands ON runs (id) WHERE app IS NULL;

-- A run's results that are not ok, or that have a trend. The rest of `runs.done` are plainly ok, and cost nothing here.
CREATE TABLE run_counts (
    run INTEGER NOT NULL,
    reason TEXT NOT NULL,
    trend TEXT NOT NULL,
    links INTEGER NOT NULL,
    PRIMARY KEY (run, reason, trend)
) WITHOUT ROWID;
INSERT INTO run_counts
SELECT run, reason, coalesce(link_trend, ''), count(*) FROM links
WHERE verdict != 'ok' OR link_trend IS NOT NULL GROUP BY 1, 2, 3;
CREATE INDEX links_not_ok ON links (run, verdict) WHERE verdict != 'ok';

CREATE TRIGGER count_result AFTER UPDATE OF verdict ON links WHEN new.verdict != 'ok' OR new.link_trend IS NOT NULL
BEGIN
    INSERT INTO run_counts VALUES (new.run, new.reason, coalesce(new.link_trend, ''), 1)
    ON CONFLICT DO UPDATE SET links = links + 1;
END;

CREATE TRIGGER count_copied_result AFTER INSERT ON links WHEN new.verdict != 'ok' OR new.link_trend IS NOT NULL
BEGIN
    INSERT INTO run_counts VALUES (new.run, new.reason, coalesce(new.link_trend, ''), 1)
    ON CONFLICT DO UPDATE SET links = links + 1;
END;

-- Files that were sent to be looked at first, so that other columns can be chosen without sending them again.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    app TEXT NOT NULL,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    form TEXT NOT NULL,                 -- JSON: what else was typed on the page
    run INTEGER,                        -- the latest that was made of it
    content BLOB NOT NULL
);
CREATE INDEX uploads_by_app ON uploads (app);

-- Runs that are made again and again. Each new one takes the place of the one that it repeats.
CREATE TABLE repeating_runs (
    run INTEGER PRIMARY KEY,
    app TEXT NOT NULL,
    every TEXT NOT NULL CHECK (every IN ('day', 'week')),
    due REAL NOT NULL,
    owes_notice INTEGER NOT NULL DEFAULT 0
);

CREATE TRIGGER forget_deleted_run AFTER DELETE ON runs
BEGIN
    DELETE FROM run_counts WHERE run = old.id;
    DELETE FROM repeating_runs WHERE run = old.id;
END;
