"""For `scrapyd-deploy`, which would otherwise write one that leaves out the data files. See pyproject.toml."""

from setuptools import setup

setup()
