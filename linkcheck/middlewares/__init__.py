"""Downloader middlewares. Each passes over a request that carries no Check."""
