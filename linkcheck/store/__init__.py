"""The SQLite file that is both the queue and the record. All SQL lives in this package."""
