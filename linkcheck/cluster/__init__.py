"""A run on a Dask cluster: `split` cuts it into parts, `part` crawls one on a worker, `spider` gathers the results."""
