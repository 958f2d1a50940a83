"""Finding the links in documents and pages, and checking those that stay on disk."""
