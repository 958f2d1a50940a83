-- Runs share a history only if one client sent them, with the same trust and the same idea of a working link.
CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    app TEXT,
    trusted INTEGER NOT NULL,
    rules TEXT NOT NULL                 -- JSON: the options that say what a working link is
);
CREATE INDEX scopes_by_rules ON scopes (app, trusted, rules);

ALTER TABLE runs ADD COLUMN scope INTEGER REFERENCES scopes (id);
ALTER TABLE runs ADD COLUMN reused INTEGER NOT NULL DEFAULT 0;

-- The link's history as it stood with this result, so that an old run always reads the same.
ALTER TABLE links ADD COLUMN last_ok TEXT;
ALTER TABLE links ADD COLUMN broken_since TEXT;
ALTER TABLE links ADD COLUMN failed_checks INTEGER;
ALTER TABLE links ADD COLUMN link_trend TEXT;

-- Each link's history as it stands now. It outlives the runs.
CREATE TABLE latest (
    scope INTEGER NOT NULL REFERENCES scopes (id),
    target TEXT NOT NULL,
    masked TEXT,                        -- what to show for a target that may hold a password
    last_ok TEXT,
    broken_since TEXT,
    failed_checks INTEGER NOT NULL,
    checked_at TEXT NOT NULL,
    run INTEGER NOT NULL,               -- with `link`, the newest result; it may have been pruned
    link INTEGER NOT NULL,
    PRIMARY KEY (scope, target)
) WITHOUT ROWID;

CREATE VIEW history AS
SELECT coalesce(masked, target) AS link, last_ok, broken_since, failed_checks, checked_at, run, app, rules
FROM latest JOIN scopes ON scopes.id = latest.scope;

DROP VIEW results;
CREATE VIEW results AS
SELECT
    run, source, line, input, url, verdict, reason, message, status, final_url,
    coalesce(redirects, '[]') AS redirects, coalesce(warnings, '[]') AS warnings,
    suggestion, content_type, size, response_ms, checked_at,
    last_ok, broken_since, failed_checks, link_trend, extra
FROM links
WHERE verdict IS NOT NULL;
