"""Item pipelines. Each passes on, untouched, an item that is not a fresh result of a run."""
