"""Our own Scrapy signals."""

crawl_stopping = object()  # Transfers under way should end now.
results_stored = object()  # results: list[Result], just committed.
run_finished = object()  # run: Run, whose last result is committed.
