"""Giving a table back as a workbook, with the answers beside its links."""
