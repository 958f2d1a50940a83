-- Links that are checked again and again. Times are Unix seconds.
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    app TEXT NOT NULL,
    url TEXT NOT NULL,                  -- as it was sent, password included
    lane TEXT NOT NULL,                 -- its host and application: one lane's backlog holds up no other lane
    created REAL NOT NULL,
    due REAL,                           -- NULL once its schedule has ended
    rank INTEGER NOT NULL DEFAULT 1,    -- from 1 to 4, by popularity
    queued INTEGER NOT NULL DEFAULT 0,  -- 0, or the rank at which it waits for a check
    turn REAL NOT NULL DEFAULT 0,       -- its last check that nothing put off; the longest ago goes first
    checked REAL,
    state TEXT NOT NULL DEFAULT 'new',  -- this and the next two are of its last conclusive check
    reason TEXT,
    message TEXT,
    problem TEXT,                       -- what its last check could not find out
    memory TEXT NOT NULL DEFAULT '{}',  -- JSON: what its conditions remember
    history TEXT NOT NULL DEFAULT '[]'  -- JSON: its latest changes and alerts, oldest first
);
CREATE UNIQUE INDEX watches_by_url ON watches (app, url);
CREATE INDEX watches_by_state ON watches (app, state);
CREATE INDEX due_watches ON watches (due) WHERE queued = 0;
CREATE INDEX queued_watches ON watches (queued, lane, turn) WHERE queued > 0;

-- Digests of the parts of an application's file that stored rows depend on, to notice at a start that one was edited.
CREATE TABLE watch_apps (
    app TEXT PRIMARY KEY,
    schedule TEXT NOT NULL,
    webhook TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

ALTER TABLE outbox ADD COLUMN kind TEXT NOT NULL DEFAULT 'callback';  -- or webhook, or notice
ALTER TABLE outbox ADD COLUMN watch INTEGER;  -- a watch's deliveries to one receiver go in order
ALTER TABLE outbox ADD COLUMN about TEXT;     -- for people: the condition and the link
DROP INDEX outbox_by_url;
CREATE INDEX outbox_by_receiver ON outbox (kind, url, due);
CREATE INDEX outbox_by_watch ON outbox (watch, url) WHERE watch IS NOT NULL;
CREATE INDEX outbox_by_app ON outbox (app) WHERE app IS NOT NULL;
