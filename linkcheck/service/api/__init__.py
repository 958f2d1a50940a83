"""The service's doors for programs."""
