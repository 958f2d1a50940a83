"""What to send and when, and what the answers add up to. Nothing here imports Scrapy."""
