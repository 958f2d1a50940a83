"""Saving what links serve, as WARC."""
