CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,                -- the names of its lists
    app TEXT,                           -- the service's client that sent it; NULL for a command's run
    trusted INTEGER NOT NULL,           -- its links are the user's own
    options TEXT NOT NULL,              -- JSON: those that differ from the defaults
    verdict_options TEXT NOT NULL,      -- JSON: those of them that affect a verdict
    digest TEXT,                        -- of its inputs, to tell whether a list is the same
    columns TEXT NOT NULL DEFAULT '[]', -- JSON: the names of the lists' other columns
    total INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    loaded_at TEXT,
    finished_at TEXT
);

-- One row for each input, in input order. It is pending while its verdict is NULL.
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs (id),
    source TEXT NOT NULL,
    line INTEGER NOT NULL,
    input TEXT NOT NULL,                -- with its password masked
    submitted TEXT,                     -- the input as given, where that differs
    target TEXT NOT NULL,               -- what to fetch; several forms are one to a line
    host TEXT NOT NULL,
    extra TEXT,                         -- JSON: the list's other columns
    url TEXT,
    verdict TEXT,
    reason TEXT,
    message TEXT,
    detail TEXT,
    status INTEGER,
    final_url TEXT,
    redirects TEXT,                     -- JSON; NULL for none
    warnings TEXT,                      -- JSON; NULL for none
    suggestion TEXT,
    content_type TEXT,
    size INTEGER,
    response_ms INTEGER,
    checked_at TEXT
);
CREATE INDEX links_by_run ON links (run);
CREATE INDEX pending_links ON links (run, host, target) WHERE verdict IS NULL;

-- The hosts of unfinished runs, in the order that they are started: the most links first.
CREATE TABLE run_hosts (
    run INTEGER NOT NULL REFERENCES runs (id),
    rank INTEGER NOT NULL,              -- minus the number of its links
    host TEXT NOT NULL,
    PRIMARY KEY (run, rank, host)
) WITHOUT ROWID;

-- Callbacks and webhooks that their receiver has not yet accepted.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER,
    app TEXT,
    url TEXT NOT NULL,
    rules TEXT NOT NULL,                -- JSON: the addresses that it may connect to
    headers TEXT NOT NULL,              -- JSON, with the delivery's id and signature
    body BLOB NOT NULL,
    created_at TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,        -- Unix time
    last_error TEXT
);
CREATE INDEX outbox_by_url ON outbox (url, due);
CREATE INDEX outbox_by_run ON outbox (run);

CREATE VIEW results AS
SELECT
    run, source, line, input, url, verdict, reason, message, status, final_url,
    coalesce(redirects, '[]') AS redirects, coalesce(warnings, '[]') AS warnings,
    suggestion, content_type, size, response_ms, checked_at, extra
FROM links
WHERE verdict IS NOT NULL;
