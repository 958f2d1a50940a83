"""Getting a request to its host: when it may go, and by what means."""
