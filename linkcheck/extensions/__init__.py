"""What surrounds a crawl: its feeds, its log and its last words."""
