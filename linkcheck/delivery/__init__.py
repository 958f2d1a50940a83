"""Sending what waits in the store's outbox."""
