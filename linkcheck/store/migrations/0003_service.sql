CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    app TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
);

-- Browsers that have signed in. A session ends with its key.
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    key INTEGER NOT NULL REFERENCES api_keys (id),
    expires_at TEXT NOT NULL
) WITHOUT ROWID;

-- The runs that the service has accepted. The row is written once the run is loaded, and before the reply is sent.
CREATE TABLE submissions (
    run INTEGER PRIMARY KEY REFERENCES runs (id),
    app TEXT NOT NULL,
    account TEXT,                       -- these two are NULL unless it came through the batch API
    batch TEXT UNIQUE,
    accepted_at TEXT NOT NULL,          -- with milliseconds
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'complete', 'cancelled'))
);
CREATE INDEX submissions_by_app ON submissions (app);
CREATE INDEX submissions_by_account ON submissions (app, account);
CREATE INDEX running_submissions ON submissions (app) WHERE state = 'running';

CREATE TRIGGER complete_submission AFTER UPDATE OF finished_at ON runs WHEN new.finished_at IS NOT NULL
BEGIN
    UPDATE submissions SET state = 'complete' WHERE run = new.id;
END;

-- A run is marked as not loaded when its deletion begins.
CREATE TRIGGER withdraw_submission AFTER UPDATE OF loaded_at ON runs WHEN new.loaded_at IS NULL
BEGIN
    DELETE FROM submissions WHERE run = new.id;
END;

-- The batch API's settings. NULL stands for the default.
CREATE TABLE batch_settings (
    app TEXT PRIMARY KEY,
    checks_per_minute INTEGER,
    user_agent TEXT
) WITHOUT ROWID;
