-- A store as the first release left it, dumped: see test_upgrade.py.
PRAGMA application_id = 1280199491;
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'linkcheck','0001_runs.sql','2027-01-04 15:04:12.110219+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'linkcheck','0002_history.sql','2027-01-04 15:04:12.112883+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'linkcheck','0003_service.sql','2027-01-04 15:04:12.114661+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'linkcheck','0004_watches.sql','2027-01-04 15:04:12.119076+00:00');
CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    app TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
);
INSERT INTO "api_keys" VALUES(1,'default','71b7f65acfd107b9848b7711ae028c8b9a4316fa8114762d08c32e34184d26b8','2027-01-04T15:04:18Z',NULL,NULL);
INSERT INTO "api_keys" VALUES(2,'shop','f2d0c01f821e761b2f63ae0cc5e322aea45cc9ac73ed31a41180704b08e4b3f6','2027-01-04T15:04:18Z',NULL,NULL);
CREATE TABLE batch_settings (
    app TEXT PRIMARY KEY,
    checks_per_minute INTEGER,
    user_agent TEXT
) WITHOUT ROWID;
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
INSERT INTO "latest" VALUES(1,'HTTP://SHOP.invalid/gone',NULL,NULL,'2027-01-04T15:04:12Z',2,'2027-01-04T15:04:12Z',2,6);
INSERT INTO "latest" VALUES(1,'http://me:secret@shop.invalid/a','http://me:***@shop.invalid/a','2027-01-04T15:04:12Z',NULL,0,'2027-01-04T15:04:12Z',2,7);
INSERT INTO "latest" VALUES(1,'http://shop.invalid/a',NULL,'2027-01-04T15:04:15Z',NULL,0,'2027-01-04T15:04:15Z',3,9);
INSERT INTO "latest" VALUES(1,'http://shop.invalid/a#top',NULL,'2027-01-04T15:04:12Z',NULL,0,'2027-01-04T15:04:12Z',2,5);
INSERT INTO "latest" VALUES(2,'http://shop.invalid/gone',NULL,NULL,'2027-01-04T15:04:18Z',1,'2027-01-04T15:04:18Z',4,14);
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
, last_ok TEXT, broken_since TEXT, failed_checks INTEGER, link_trend TEXT);
INSERT INTO "links" VALUES(1,1,'ads.csv',2,'http://shop.invalid/a#top',NULL,'http://shop.invalid/a#top','shop.invalid','{"Campaign":"Spring"}','http://shop.invalid/a#top','ok','ok','The server answered 200 OK.',NULL,200,'http://shop.invalid/a#top',NULL,NULL,NULL,'text/html',148,1,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',NULL,0,NULL);
INSERT INTO "links" VALUES(2,1,'ads.csv',3,'HTTP://SHOP.invalid/gone',NULL,'HTTP://SHOP.invalid/gone','shop.invalid','{"Campaign":"Été"}','http://shop.invalid/gone','broken','not_found','The server answered 404 Not Found.',NULL,404,'http://shop.invalid/gone',NULL,NULL,NULL,'text/html',0,4,'2027-01-04T15:04:12Z',NULL,'2027-01-04T15:04:12Z',1,NULL);
INSERT INTO "links" VALUES(3,1,'ads.csv',4,'http://me:***@shop.invalid/a','http://me:secret@shop.invalid/a','http://me:secret@shop.invalid/a','shop.invalid','{"Campaign":"Autumn"}','http://me:***@shop.invalid/a','ok','ok','The server answered 200 OK.',NULL,200,'http://me:***@shop.invalid/a',NULL,NULL,NULL,'text/html',148,1,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',NULL,0,NULL);
INSERT INTO "links" VALUES(4,1,'ads.csv',5,'nonsense',NULL,'nonsense','nonsense','{"Campaign":"Winter"}',NULL,'invalid','not_a_link','This is not a link: it has no scheme and no domain name.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-04T15:04:12Z',NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(5,2,'ads.csv',2,'http://shop.invalid/a#top',NULL,'http://shop.invalid/a#top','shop.invalid','{"Campaign":"Spring"}','http://shop.invalid/a#top','ok','ok','The server answered 200 OK.',NULL,200,'http://shop.invalid/a#top',NULL,NULL,NULL,'text/html',148,1,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',NULL,0,NULL);
INSERT INTO "links" VALUES(6,2,'ads.csv',3,'HTTP://SHOP.invalid/gone',NULL,'HTTP://SHOP.invalid/gone','shop.invalid','{"Campaign":"Été"}','http://shop.invalid/gone','broken','not_found','The server answered 404 Not Found.',NULL,404,'http://shop.invalid/gone',NULL,NULL,NULL,'text/html',0,2,'2027-01-04T15:04:12Z',NULL,'2027-01-04T15:04:12Z',2,'still_broken');
INSERT INTO "links" VALUES(7,2,'ads.csv',4,'http://me:***@shop.invalid/a','http://me:secret@shop.invalid/a','http://me:secret@shop.invalid/a','shop.invalid','{"Campaign":"Autumn"}','http://me:***@shop.invalid/a','ok','ok','The server answered 200 OK.',NULL,200,'http://me:***@shop.invalid/a',NULL,NULL,NULL,'text/html',148,1,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',NULL,0,NULL);
INSERT INTO "links" VALUES(8,2,'ads.csv',5,'nonsense',NULL,'nonsense','nonsense','{"Campaign":"Winter"}',NULL,'invalid','not_a_link','This is not a link: it has no scheme and no domain name.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-04T15:04:12Z',NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(9,3,'list.txt',1,'http://shop.invalid/a',NULL,'http://shop.invalid/a','shop.invalid',NULL,'http://shop.invalid/a','ok','ok','The server answered 200 OK.',NULL,200,'http://shop.invalid/a',NULL,NULL,NULL,'text/html',148,5,'2027-01-04T15:04:15Z','2027-01-04T15:04:15Z',NULL,0,NULL);
INSERT INTO "links" VALUES(10,3,'list.txt',2,'http://slow.invalid/b',NULL,'http://slow.invalid/b','slow.invalid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(11,3,'list.txt',3,'http://slow.invalid/b#one',NULL,'http://slow.invalid/b#one','slow.invalid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(12,3,'list.txt',4,'HTTP://SLOW.invalid:80/b',NULL,'HTTP://SLOW.invalid:80/b','slow.invalid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(13,3,'list.txt',5,'http://slow.invalid/gone',NULL,'http://slow.invalid/gone','slow.invalid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(14,4,'batch of account 7',1,'http://shop.invalid/gone',NULL,'http://shop.invalid/gone','shop.invalid',NULL,'http://shop.invalid/gone','broken','not_found','The server answered 404 Not Found.',NULL,404,'http://shop.invalid/gone',NULL,NULL,NULL,'text/html',0,6,'2027-01-04T15:04:18Z',NULL,'2027-01-04T15:04:18Z',1,NULL);
INSERT INTO "links" VALUES(15,4,'batch of account 7',2,'http://slow.invalid/c#x',NULL,'http://slow.invalid/c#x','slow.invalid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
, kind TEXT NOT NULL DEFAULT 'callback', watch INTEGER, about TEXT);
INSERT INTO "outbox" VALUES(1,2,NULL,'http://receiver.invalid/results','[true, false, [], [], []]','{"Content-Type": "application/json", "X-Linkcheck-Delivery": "8e57fb21-befb-4c05-82a3-18fd238bf866"}',X'7B2272756E223A322C22746F74616C223A342C22726573756C7473223A5B7B22736F75726365223A226164732E637376222C226C696E65223A352C22696E707574223A226E6F6E73656E7365222C2275726C223A6E756C6C2C2276657264696374223A22696E76616C6964222C22726561736F6E223A226E6F745F615F6C696E6B222C226D657373616765223A2254686973206973206E6F742061206C696E6B3A20697420686173206E6F20736368656D6520616E64206E6F20646F6D61696E206E616D652E222C22737461747573223A6E756C6C2C2266696E616C5F75726C223A6E756C6C2C22726564697265637473223A5B5D2C227761726E696E6773223A5B5D2C2273756767657374696F6E223A6E756C6C2C22636F6E74656E745F74797065223A6E756C6C2C2273697A65223A6E756C6C2C22726573706F6E73655F6D73223A6E756C6C2C22636865636B65645F6174223A22323032372D30312D30345431353A30343A31325A222C2243616D706169676E223A2257696E746572227D2C7B22736F75726365223A226164732E637376222C226C696E65223A332C22696E707574223A22485454503A2F2F53484F502E696E76616C69642F676F6E65222C2275726C223A22687474703A2F2F73686F702E696E76616C69642F676F6E65222C2276657264696374223A2262726F6B656E222C22726561736F6E223A226E6F745F666F756E64222C226D657373616765223A225468652073657276657220616E73776572656420343034204E6F7420466F756E642E222C22737461747573223A3430342C2266696E616C5F75726C223A22687474703A2F2F73686F702E696E76616C69642F676F6E65222C22726564697265637473223A5B5D2C227761726E696E6773223A5B5D2C2273756767657374696F6E223A6E756C6C2C22636F6E74656E745F74797065223A22746578742F68746D6C222C2273697A65223A302C22726573706F6E73655F6D73223A322C22636865636B65645F6174223A22323032372D30312D30345431353A30343A31325A222C2243616D706169676E223A22C38974C3A9227D2C7B22736F75726365223A226164732E637376222C226C696E65223A342C22696E707574223A22687474703A2F2F6D653A2A2A2A4073686F702E696E76616C69642F61222C2275726C223A22687474703A2F2F6D653A2A2A2A4073686F702E696E76616C69642F61222C2276657264696374223A226F6B222C22726561736F6E223A226F6B222C226D657373616765223A225468652073657276657220616E73776572656420323030204F4B2E222C22737461747573223A3230302C2266696E616C5F75726C223A22687474703A2F2F6D653A2A2A2A4073686F702E696E76616C69642F61222C22726564697265637473223A5B5D2C227761726E696E6773223A5B5D2C2273756767657374696F6E223A6E756C6C2C22636F6E74656E745F74797065223A22746578742F68746D6C222C2273697A65223A3134382C22726573706F6E73655F6D73223A312C22636865636B65645F6174223A22323032372D30312D30345431353A30343A31325A222C2243616D706169676E223A22417574756D6E227D2C7B22736F75726365223A226164732E637376222C226C696E65223A322C22696E707574223A22687474703A2F2F73686F702E696E76616C69642F6123746F70222C2275726C223A22687474703A2F2F73686F702E696E76616C69642F6123746F70222C2276657264696374223A226F6B222C22726561736F6E223A226F6B222C226D657373616765223A225468652073657276657220616E73776572656420323030204F4B2E222C22737461747573223A3230302C2266696E616C5F75726C223A22687474703A2F2F73686F702E696E76616C69642F6123746F70222C22726564697265637473223A5B5D2C227761726E696E6773223A5B5D2C2273756767657374696F6E223A6E756C6C2C22636F6E74656E745F74797065223A22746578742F68746D6C222C2273697A65223A3134382C22726573706F6E73655F6D73223A312C22636865636B65645F6174223A22323032372D30312D30345431353A30343A31325A222C2243616D706169676E223A22537072696E67227D5D7D','2027-01-04T15:04:12Z',1,1.79907508392018651967e+09,'The proxy answered 503, which may be its own word or that of receiver.invalid.','callback',NULL,NULL);
INSERT INTO "outbox" VALUES(2,NULL,'shop','http://receiver.invalid/alerts','[true, true, [], [], []]','{"Content-Type": "application/json", "X-Linkcheck-Delivery": "24d60dfb-3694-430a-9a95-65d0b15f208e", "X-Signature": "sha1=2e2f986a435241f3447b40b12e9da81a0a8882c6", "X-Watchbot-Signature": "sha1=2e2f986a435241f3447b40b12e9da81a0a8882c6"}',X'7B226C696E6B223A226874747025334125324625324673686F702E696E76616C6964253246676F6E65222C22636F6E646974696F6E223A2262726F6B656E222C2274696D657374616D70223A313739393037353035382C2264617461223A7B22726561736F6E223A226E6F745F666F756E64222C226D657373616765223A225468652073657276657220616E73776572656420343034204E6F7420466F756E642E222C22737461747573223A3430342C2273696E6365223A22323032372D30312D30345431353A30343A31385A227D7D','2027-01-04T15:04:18Z',2,1.79907506300203299523e+09,'The proxy answered 503, which may be its own word or that of receiver.invalid.','webhook',2,'broken: http://shop.invalid/gone');
CREATE TABLE run_hosts (
    run INTEGER NOT NULL REFERENCES runs (id),
    rank INTEGER NOT NULL,              -- minus the number of its links
    host TEXT NOT NULL,
    PRIMARY KEY (run, rank, host)
) WITHOUT ROWID;
INSERT INTO "run_hosts" VALUES(3,-4,'slow.invalid');
INSERT INTO "run_hosts" VALUES(3,-1,'shop.invalid');
INSERT INTO "run_hosts" VALUES(4,-1,'shop.invalid');
INSERT INTO "run_hosts" VALUES(4,-1,'slow.invalid');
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
, scope INTEGER REFERENCES scopes (id), reused INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'ads.csv',NULL,1,'{"file": ["ads.csv"]}','{}','43c1f27f2a359ed74f80351b8dc3867c92c1ddd93f79360d7f68884bec52651c','["Campaign"]',4,4,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',1,0);
INSERT INTO "runs" VALUES(2,'ads.csv',NULL,1,'{"callback": "http://receiver.invalid/results", "callback_wait": 1.0, "file": ["ads.csv"]}','{}','43c1f27f2a359ed74f80351b8dc3867c92c1ddd93f79360d7f68884bec52651c','["Campaign"]',4,4,'2027-01-04T15:04:12Z','2027-01-04T15:04:12Z','2027-01-04T15:04:12Z',1,0);
INSERT INTO "runs" VALUES(3,'list.txt',NULL,1,'{"file": ["list.txt"], "timeout": 600.0}','{"timeout": 600.0}','5413f94ded21a72cad8fdfbbbb7ae76a1e3cf51ce38538afcd1a7413a69e1980','[]',5,1,'2027-01-04T15:04:14Z','2027-01-04T15:04:14Z',NULL,1,0);
INSERT INTO "runs" VALUES(4,'batch of account 7','shop',0,'{"allow_private": true, "db": "linkcheck.db"}','{"allow_private": true}','386b89318d68be0e51ff14d0dbbf4a1f02895277edea841fd1559f97556f0fdb','[]',2,1,'2027-01-04T15:04:18Z','2027-01-04T15:04:18Z',NULL,2,0);
CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    app TEXT,
    trusted INTEGER NOT NULL,
    rules TEXT NOT NULL                 -- JSON: the options that say what a working link is
);
INSERT INTO "scopes" VALUES(1,NULL,1,'{}');
INSERT INTO "scopes" VALUES(2,'shop',0,'{}');
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    key INTEGER NOT NULL REFERENCES api_keys (id),
    expires_at TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE submissions (
    run INTEGER PRIMARY KEY REFERENCES runs (id),
    app TEXT NOT NULL,
    account TEXT,                       -- these two are NULL unless it came through the batch API
    batch TEXT UNIQUE,
    accepted_at TEXT NOT NULL,          -- with milliseconds
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'complete', 'cancelled'))
);
INSERT INTO "submissions" VALUES(4,'shop','7','6546a6e2-c77a-4a66-8041-e38d5a76baa6','2027-01-04T15:04:18.852Z','running');
CREATE TABLE watch_apps (
    app TEXT PRIMARY KEY,
    schedule TEXT NOT NULL,
    webhook TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
INSERT INTO "watch_apps" VALUES('shop','b4807af8e631830d18209225c9334490b4c13a9f5636898ff58782349cb30ee5','');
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
INSERT INTO "watches" VALUES(1,'shop','http://shop.invalid/a','shop.invalid shop',1.79907505882916975018e+09,1835395200.0,1,0,1.79907505893072557448e+09,1.79907505893072557448e+09,'ok','ok','The server answered 200 OK.',NULL,'{"states":{"changed":{"digest":"8c09d18ce4ba345c1e43abbc8d8a56a7","opening":"opening hours the reading room is open from nine to five on working days.","size":100,"blocks":"b51d"}}}','[{"at":"2027-01-04T15:04:18Z","event":"ok","detail":"The server answered 200 OK."}]');
INSERT INTO "watches" VALUES(2,'shop','http://shop.invalid/gone','shop.invalid shop',1.79907505882916975018e+09,1835395200.0,1,0,1.79907505896033525463e+09,1.79907505896033525463e+09,'broken','not_found','The server answered 404 Not Found.',NULL,'{"states":{"broken":{"since":"2027-01-04T15:04:18Z","failures":1}}}','[{"at":"2027-01-04T15:04:18Z","event":"broken","detail":"The server answered 404 Not Found."},{"at":"2027-01-04T15:04:18Z","event":"alert: broken","detail":"reason: not_found\nmessage: The server answered 404 Not Found.\nstatus: 404\nsince: 2027-01-04T15:04:18Z"}]');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX links_by_run ON links (run);
CREATE INDEX pending_links ON links (run, host, target) WHERE verdict IS NULL;
CREATE INDEX outbox_by_run ON outbox (run);
CREATE INDEX scopes_by_rules ON scopes (app, trusted, rules);
CREATE VIEW history AS
SELECT coalesce(masked, target) AS link, last_ok, broken_since, failed_checks, checked_at, run, app, rules
FROM latest JOIN scopes ON scopes.id = latest.scope;
CREATE VIEW results AS
SELECT
    run, source, line, input, url, verdict, reason, message, status, final_url,
    coalesce(redirects, '[]') AS redirects, coalesce(warnings, '[]') AS warnings,
    suggestion, content_type, size, response_ms, checked_at,
    last_ok, broken_since, failed_checks, link_trend, extra
FROM links
WHERE verdict IS NOT NULL;
CREATE INDEX submissions_by_app ON submissions (app);
CREATE INDEX submissions_by_account ON submissions (app, account);
CREATE INDEX running_submissions ON submissions (app) WHERE state = 'running';
CREATE TRIGGER complete_submission AFTER UPDATE OF finished_at ON runs WHEN new.finished_at IS NOT NULL
BEGIN
    UPDATE submissions SET state = 'complete' WHERE run = new.id;
END;
CREATE TRIGGER withdraw_submission AFTER UPDATE OF loaded_at ON runs WHEN new.loaded_at IS NULL
BEGIN
    DELETE FROM submissions WHERE run = new.id;
END;
CREATE UNIQUE INDEX watches_by_url ON watches (app, url);
CREATE INDEX watches_by_state ON watches (app, state);
CREATE INDEX due_watches ON watches (due) WHERE queued = 0;
CREATE INDEX queued_watches ON watches (queued, lane, turn) WHERE queued > 0;
CREATE INDEX outbox_by_receiver ON outbox (kind, url, due);
CREATE INDEX outbox_by_watch ON outbox (watch, url) WHERE watch IS NOT NULL;
CREATE INDEX outbox_by_app ON outbox (app) WHERE app IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',4);
INSERT INTO "sqlite_sequence" VALUES('outbox',2);
INSERT INTO "sqlite_sequence" VALUES('api_keys',2);
INSERT INTO "sqlite_sequence" VALUES('watches',2);
COMMIT;
