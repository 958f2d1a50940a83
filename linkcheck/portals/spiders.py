"""The spiders for portals."""
