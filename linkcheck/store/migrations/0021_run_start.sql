-- When a run began, in Unix time. `created_at` has whole seconds, too coarse to tell whether a file changed since.
ALTER TABLE runs ADD COLUMN began REAL;
CREATE TRIGGER note_run_start AFTER INSERT ON runs BEGIN
    UPDATE runs SET began = (julianday('now') - 2440587.5) * 86400 WHERE id = new.id;
END;
