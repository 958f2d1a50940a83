-- Set from when a command takes on outputs until it has written them all.
ALTER TABLE runs ADD COLUMN owes_outputs INTEGER NOT NULL DEFAULT 0;
CREATE INDEX outbox_by_age ON outbox (kind, url, created_at);
