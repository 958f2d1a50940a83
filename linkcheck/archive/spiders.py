"""The spiders that archive."""
