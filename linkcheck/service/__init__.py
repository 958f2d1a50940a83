"""`linkcheck serve`: an API process that accepts runs, and a supervised crawl process that checks them."""
