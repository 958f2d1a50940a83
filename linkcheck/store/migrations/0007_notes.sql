-- What the summary and the reports say of a run as a whole.
CREATE TABLE run_notes (
    run INTEGER NOT NULL REFERENCES runs (id),
    topic TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (run, topic)
);
