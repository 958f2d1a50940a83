"""The process that checks the service's links, and the API process's hold on it."""
